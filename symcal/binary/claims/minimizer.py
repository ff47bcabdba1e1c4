"""The set g(eta) of minimizers: whether it is one point, and whether that point grows with eta."""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import evidence, ordering
from symcal.binary.claims.evidence import at_an_optimum, friendliest
from symcal.binary.claims.record import Claim, Decision
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.proof import binary as rules
from symcal.proof.rules import Conclusion
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression, union
from symcal.reals.signs.constants import point_between
from symcal.runtime.record import Record


def sole_minimizer(segment: Segment) -> Candidate | None:
    attained = segment.attained
    return attained[0] if len(attained) == 1 and attained[0].kind in ("point", "arc") else None


def minimizer_set(segment: Segment, eta: Form) -> sp.Set:
    cells: list[tuple[Bound, Bound]] = []
    for candidate in segment.attained:
        cells.append((position := candidate.position(eta), position) if candidate.kind == "arc" else candidate.extent)
    return union(cells)


def ambiguity(analysis: Analysis) -> Segment | None:
    bad = [segment for segment in analysis.envelope.segments[1:-1] if sole_minimizer(segment) is None]
    return friendliest(bad) if bad else None


def _one_minimizer(analysis: Analysis) -> Conclusion:
    return rules.OneMinimizer(evidence.envelope(analysis), analysis.loss.variable)


def none_or_several(analysis: Analysis, segment: Segment) -> Conclusion:
    """The refutation from a segment that has no minimizer, or several."""
    eta, attained = segment.sample, segment.attained
    if not attained:
        return rules.NoMinimizer(*at_an_optimum(analysis, eta, segment.optimal[0]), not segment.finite)
    first, second = attained[0].position(eta), attained[-1].position(eta)
    if len(attained) == 1:
        second = point_between(first, attained[0].extent[1], eta)
    both = expression(first), expression(second)
    return rules.SeveralMinimizers(evidence.envelope(analysis), analysis.loss.variable, expression(eta), both)


class NoIncrease(Record):
    """Where g fails to be continuous and strictly increasing. For a jump, `neighbour` lies on the `side`."""

    kind: Literal["ambiguous", "flat", "falling", "jump"]
    segment: Segment
    neighbour: Candidate | None = None
    side: int = 0

    @property
    def low(self) -> Form:
        return self.segment.low

    @property
    def high(self) -> Form:
        return self.segment.high


def failure_to_increase(analysis: Analysis) -> NoIncrease | None:
    if (ambiguous := ambiguity(analysis)) is not None:
        return NoIncrease("ambiguous", ambiguous)
    inner = analysis.envelope.segments[1:-1]
    for segment in inner[::2]:
        if not (candidate := segment.attained[0]).rising:
            return NoIncrease("falling" if candidate.kind == "arc" else "flat", segment)
    for k in range(1, len(inner), 2):
        here = inner[k].attained[0]
        for side in (-1, 1):
            # An arc that is still optimal at this eta would be a second minimizer, so it has ended, at its own end.
            if (arc := inner[k + side].attained[0]) is not here and arc.place[0] - side != here.place[0]:
                return NoIncrease("jump", inner[k], arc, side)
    return None


def _increasing(analysis: Analysis) -> Conclusion:
    return rules.IncreasingArcs(evidence.envelope(analysis), analysis.loss.variable)


def _not_increasing(analysis: Analysis, found: NoIncrease) -> Conclusion:
    if found.kind == "ambiguous":
        return none_or_several(analysis, found.segment)
    eta, candidate = found.segment.sample, found.segment.attained[0]
    if found.neighbour is not None:
        near = found.neighbour.extent[found.side < 0]
        return rules.MinimizerJumps(*at_an_optimum(analysis, eta, candidate), expression(near))
    later = point_between(eta, found.high, eta)
    return rules.MinimizerDoesNotGrow(
        evidence.envelope(analysis),
        analysis.loss.variable,
        (expression(eta), expression(later)),
        (expression(candidate.position(eta)), expression(candidate.position(later))),
        (expression(found.low), expression(found.high)) if found.kind == "flat" else None,
    )


CLAIMS = (
    Claim(
        "minimizer_unique",
        "unique minimizer",
        "For every eta in (0, 1) the minimizer is one finite point.",
        Decision(ambiguity, _one_minimizer, none_or_several, ordering.increasing),
        rank=60,
        label="minimizer unique",
    ),
    Claim(
        "minimizer_increasing",
        "increasing minimizer",
        "The minimizer is unique, continuous and strictly increasing.",
        Decision(failure_to_increase, _increasing, _not_increasing, ordering.increasing),
        rank=70,
        label="minimizer increasing",
    ),
)
