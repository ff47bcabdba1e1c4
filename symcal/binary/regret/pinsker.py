"""The best constant c in a bound of Pinsker's type, regret >= c (eta - q)^2, where q is what a prediction stands for.

Each such prediction gives a line that meets F = -H - c eta^2 at q, and the bound says that F lies above these lines.
Along an arc that needs w >= 2c, by Taylor's theorem, and then F is convex there. On a flat (straight) piece of H no
prediction stands for one probability, so w = 0 does not matter. F is concave on it, so only its ends count. If the
lines at the ends of a run of flat pieces and inside it pass that test, then F with each run replaced by its convex
envelope is convex, and all other lines pass too.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from symcal.binary.analysis import Analysis, remembered
from symcal.binary.envelope.partition import RiskLine
from symcal.binary.regret.bregman import is_proper, weight
from symcal.binary.regret.distortion import distortion
from symcal.binary.regret.extrema import Least, least, lowest
from symcal.binary.regret.tangents import Span, is_finite, spans_of
from symcal.errors import Undecided
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.attempts import optional
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, point_between, sign
from symcal.runtime.record import Record


class Quotient(Record):
    """The limit of regret/(eta - q)^2 at an end `eta` of a flat piece, for a line that touches H at q."""

    q: Form
    eta: Form
    value: Form


class Pinsker(Record):
    """`constant` is the least of half the `weight` and the `quotients`. It may be 0."""

    constant: Bound
    weight: Least
    quotients: tuple[Quotient, ...] = ()


def _least_on(analysis: Analysis, spans: list[Span]) -> Least:
    field = analysis.field
    if optional(lambda: analysis.mirrored):
        spans = [span for span in spans if sign(2 * span.low - 1) >= 0]
    for span in spans:
        if span.arc is None:
            return Least(field.zero, point_between(span.low, span.high, span.low))
    for span in spans:
        for end in (span.low, span.high):
            if optional(partial(span.value, weight(span), end)) == field.zero:
                return Least(field.zero, end)
    return lowest(least(weight(span), *span.extent, span.eta) for span in spans)


@remembered
def least_weight(analysis: Analysis) -> Least | None:
    """The infimum of w on (0, 1), apart from its point masses. None if H is not finite."""
    return _least_on(analysis, spans_of(analysis.envelope)) if is_finite(analysis) else None


@remembered
def best_bound(analysis: Analysis) -> Pinsker | None:
    """For q the report of a proper rule, and else the inverse link. None if there is no such q, or H is not finite."""
    if not is_finite(analysis):
        return None
    spans = spans_of(analysis.envelope)
    arcs = [span for span in spans if span.arc is not None]
    if len(arcs) == len(spans) or is_proper(analysis):
        floor = least_weight(analysis)
        return None if floor is None else Pinsker(floor.value / 2, floor)
    if not arcs:
        return None
    floor = _least_on(analysis, arcs)
    if not sign(floor.value):
        return Pinsker(floor.value, floor)
    quotients = tuple(_quotients(analysis, spans))
    candidates = [Least(floor.value / 2, floor.eta), *(Least(each.value, each.eta) for each in quotients)]
    return Pinsker(lowest(candidates).value, floor, quotients)


def _quotients(analysis: Analysis, spans: list[Span]) -> Iterator[Quotient]:
    for _, run in groupby(spans, key=lambda span: span.arc is None):
        if (flats := list(run))[0].arc is not None:
            continue
        ends = {end: flat.risk(end) for flat in flats for end in (flat.low, flat.high)}
        for q in ends:
            for line in _lines_at(analysis, spans, q):
                for eta, height in ends.items():
                    if eta is not q and isinstance(risk := line.risk(eta), Form):
                        yield Quotient(q, eta, (risk - height) / ((eta - q) * (eta - q)))


def _lines_at(analysis: Analysis, spans: list[Span], q: Form) -> Iterator[RiskLine]:
    """The extreme lines of the predictions that stand for q, and the limits of those along an arc that ends at q."""
    for span in spans:
        if span.arc is not None and not (compare(span.low, q) and compare(span.high, q)):
            yield RiskLine(span.value(span.pos, q), span.value(span.neg, q))
    here = analysis.envelope.at(q)
    elsewhere = {candidate for other in analysis.envelope.segments if other is not here for candidate in other.optimal}
    for candidate in here.attained if here.finite else ():
        if candidate.kind == "straight" and candidate.stretch is not None:
            yield from map(candidate.stretch.line_towards, (1, -1))
        elif candidate.kind == "arc" or candidate not in elsewhere:
            yield candidate.line_at(q)


def pinsker_constant(analysis: Analysis) -> Bound | None:
    """A score is read through the inverse link. A probability is taken as it stands, so it must be honest."""
    if analysis.loss.prediction == "probability" and not is_proper(analysis):
        crooked = any(span.arc is None or _is_crooked(span) for span in spans_of(analysis.envelope))
        if crooked or not is_finite(analysis) or sign(distortion(analysis).value):
            return None
        raise Undecided("the rule is proper but for isolated reports, and the Pinsker bound at those is not known")
    found = best_bound(analysis)
    return found.constant if found is not None and sign(found.constant) else None


def _is_crooked(span: Span) -> bool:
    return not sign_rules.is_zero(span.eta - span.low.field.x, *span.extent)
