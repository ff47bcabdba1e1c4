"""The best constant c in psi(theta) >= c theta^k, for k = 1 or 2.

c theta^k is convex, so it lies below psi iff it lies below the gap H_wrong - H, with theta = |2 eta - 1|.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from symcal.binary.analysis import Analysis, remembered
from symcal.binary.claims.calibration import miscalibration
from symcal.binary.envelope.lower_envelope import Envelope
from symcal.binary.regret.bregman import weight
from symcal.binary.regret.chords import least_ratio
from symcal.binary.regret.extrema import Least, least, lowest
from symcal.binary.regret.pinsker import least_weight
from symcal.binary.regret.psi_transform import wrong_envelopes
from symcal.binary.regret.tangents import Span, spans_of
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.substitution import composed
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare, point_between, sign


@dataclass(frozen=True)
class Gap:
    """An interval of eta on one `side` of 1/2, with the best wrong prediction and the best of all."""

    side: int
    wrong: Span
    best: Span

    def at(self, eta: Form) -> Bound:
        wrong, best = (span.value(span.risk(span.eta), eta) for span in (self.wrong, self.best))
        return wrong if isinstance(wrong, float) else wrong - best

    def slope_at(self, eta: Form) -> Bound:
        """With respect to theta."""
        wrong, best = (span.value(span.pos - span.neg, eta) for span in (self.wrong, self.best))
        return eta.field.number(wrong - best) * self.side / 2

    @property
    def near(self) -> Form:
        """The end that is closer to 1/2."""
        return self.best.low if self.side > 0 else self.best.high

    def ratio(self, power: int) -> tuple[Form, Span] | None:
        """The gap over theta^power, in the variable of one of the spans; None if neither has a closed form."""
        for along, other, order in ((self.best, self.wrong, -1), (self.wrong, self.best, 1)):
            if other.arc is None:
                gap = (along.risk(along.eta) - other.risk(along.eta)) * order
                return gap / self.near.field.power((2 * along.eta - 1) * self.side, power), along
        for along, other, order in ((self.best, self.wrong, -1), (self.wrong, self.best, 1)):
            if other.arc is not None and other.arc.risk is not None:
                risk = composed(other.arc.risk, along.eta, point_between(*along.extent, along.eta))
                gap = (along.risk(along.eta) - risk) * order
                return gap / self.near.field.power((2 * along.eta - 1) * self.side, power), along
        return None


def _gaps(best: Envelope, wrong: Envelope, side: int) -> Iterator[Gap]:
    for span in spans_of(best):
        for rival in spans_of(wrong) if (sign(2 * span.low - 1) >= 0) == (side > 0) else ():
            low = span.low if compare(span.low, rival.low) >= 0 else rival.low
            high = span.high if compare(span.high, rival.high) <= 0 else rival.high
            if compare(low, high) < 0:
                yield Gap(side, Span(low, high, rival.candidate), Span(low, high, span.candidate))


@dataclass(frozen=True)
class Transfer:
    """`ratio` is the infimum of gap/theta^power. It is zero, for the power 2, if neither bound exists.

    `argument` is "convex" if the gap is convex and starts at zero, "weight" if the Pinsker bound is already the best,
    and else "ratio".
    """

    power: int
    ratio: Least
    argument: Literal["convex", "weight", "ratio"]


@remembered
def transfer(analysis: Analysis) -> Transfer | None:
    """None if the loss is not classification-calibrated."""
    if miscalibration(analysis) is not None:
        return None
    half, wrong = analysis.field.one / 2, wrong_envelopes(analysis)
    sides = [list(_gaps(analysis.envelope, envelope, side))[::side] for side, envelope in wrong.items()]
    gaps = tuple(gap for side in sides for gap in side)
    # A wrong prediction that is optimal at 1/2 gives a gap that starts at zero; if it stays the best, a convex one.
    starts = [Least(side[0].slope_at(half), half) for side in sides if not sign(side[0].at(half))]
    convex = len(starts) == len(sides) and all(
        gap.wrong.arc is None and gap.wrong.candidate is side[0].wrong.candidate for side in sides for gap in side
    )
    convex &= not any(envelope.jumps_at(_certain(analysis, side)) for side, envelope in wrong.items())
    if all(sign(start.value) for start in starts):
        if convex:
            return Transfer(1, lowest(starts), "convex")
        return Transfer(1, _least_ratio(analysis, wrong, gaps, 1), "ratio")
    if convex and not any(sign(start.value) for start in starts):
        curvature = lowest(Least(side[0].best.value(weight(side[0].best), half), half) for side in sides)
        everywhere = optional(lambda: least_weight(analysis)) if sign(curvature.value) else curvature
        if everywhere is not None and optional(lambda: compare(everywhere.value, curvature.value)) == 0:
            return Transfer(2, replace(everywhere, value=curvature.value / 8, eta=half), "weight")
    return Transfer(2, _least_ratio(analysis, wrong, gaps, 2), "ratio")


def _certain(analysis: Analysis, side: int) -> Form:
    """The eta at which theta is 1."""
    return analysis.field.number((1 + side) // 2)


def _least_ratio(analysis: Analysis, wrong: dict[int, Envelope], gaps: tuple[Gap, ...], power: int) -> Least:
    def on(gap: Gap) -> Least:
        if (found := optional(partial(gap.ratio, power))) is not None:
            form, along = found
            if (exact := optional(lambda: least(form, *along.extent, along.eta))) is not None:
                return exact
        return least_ratio(gap.wrong, gap.best, gap.side, power)

    minima = list(map(on, gaps))
    for side, envelope in wrong.items():
        certain = _certain(analysis, side)
        worse = envelope.risk(certain)
        minima.append(Least(worse if isinstance(worse, float) else worse - analysis.envelope.risk(certain), certain))
    return lowest(minima)
