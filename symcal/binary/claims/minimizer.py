"""The set g(eta) of minimizers: whether it is one point, and whether that point grows with eta."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims.calibration import unbounded
from symcal.binary.claims.evidence import describe, envelope_steps, friendliest, spoken, witness_at
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression, union
from symcal.reals.signs.constants import point_between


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


def minimizer_unique(analysis: Analysis) -> Verdict:
    segment, steps = ambiguity(analysis), envelope_steps(analysis)
    if segment is None:
        reason = f"For every eta in (0, 1), exactly one {analysis.loss.variable} has the least risk."
        return Verdict(True, reason, steps=(*steps, step("one_minimizer")))
    refutation = not_one_minimizer(analysis, segment)
    return replace(refutation, steps=(*steps, *refutation.steps))


def not_one_minimizer(analysis: Analysis, segment: Segment) -> Verdict:
    """The refutation from a segment that has no minimizer, or several."""
    eta, attained = segment.sample, segment.attained
    witness: dict[str, Any]
    if not attained:
        witness = witness_at(eta, segment.optimal[0])
        reason = f"At eta = {spoken(eta)} there is no minimizer: {describe(analysis, segment.optimal[0], eta)}."
        reason = reason if segment.finite else unbounded(analysis, segment)
        return Verdict(False, reason, witness, (step("no_minimizer", **witness),))
    first, second = attained[0].position(eta), attained[-1].position(eta)
    if len(attained) == 1:
        second = point_between(first, attained[0].extent[1], eta)
    witness = {"eta": expression(eta), "prediction": (expression(first), expression(second))}
    name = analysis.loss.variable
    reason = f"At eta = {spoken(eta)}, both {name} = {spoken(first)} and {name} = {spoken(second)} are optimal."
    return Verdict(False, reason, witness, (step("several_minimizers", **witness),))


@dataclass(frozen=True)
class NoIncrease:
    """Where g fails to be continuous and strictly increasing. For a jump, `neighbour` lies on the `side`."""

    kind: Literal["ambiguous", "flat", "falling", "jump"]
    segment: Segment
    neighbour: Candidate | None = None
    side: int = 0


def stall(analysis: Analysis) -> NoIncrease | None:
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


def minimizer_increasing(analysis: Analysis) -> Verdict:
    found, steps = stall(analysis), envelope_steps(analysis)
    name = analysis.loss.variable
    if found is None:
        reason = f"The optimal {name} is unique, continuous and strictly increasing in eta."
        return Verdict(True, reason, steps=(*steps, step("increasing_arcs")))
    if found.kind == "ambiguous":
        return minimizer_unique(analysis)
    segment, candidate = found.segment, found.segment.attained[0]
    eta = segment.sample
    if found.neighbour is not None:
        near = found.neighbour.extent[found.side < 0]
        witness = {**witness_at(eta, candidate), "limit": expression(near)}
        ends = f"{spoken(near)} and {spoken(witness['prediction'])}"
        reason = f"At eta = {spoken(eta)} the optimal {name} jumps between {ends}."
        return Verdict(False, reason, witness, (*steps, step("minimizer_jumps", **witness)))
    etas = eta, point_between(eta, segment.high, eta)
    first, second = (candidate.position(each) for each in etas)
    witness = {"eta": tuple(map(expression, etas)), "prediction": (expression(first), expression(second))}
    if found.kind == "flat":
        reason = (
            f"The optimal {name} stays at {spoken(first)} for eta from {spoken(segment.low)} to {spoken(segment.high)}."
        )
    else:
        reason = (
            f"The optimal {name} falls from {spoken(first)} to {spoken(second)} "
            f"as eta grows from {spoken(etas[0])} to {spoken(etas[1])}."
        )
    return Verdict(False, reason, witness, (*steps, step("minimizer_does_not_grow", **witness)))
