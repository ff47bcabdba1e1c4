"""The gap H_wrong - H, interval by interval, and its least ratio to a power of theta = |2 eta - 1|."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.lower_envelope import Envelope
from symcal.binary.regret.chords import least_ratio
from symcal.binary.regret.extrema import Least, least, lowest
from symcal.binary.regret.tangents import Span, spans_of
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.substitution import composed
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare, point_between, sign
from symcal.runtime.record import Record


class Gap(Record):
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


def gaps_of(best: Envelope, wrong: Envelope, side: int) -> Iterator[Gap]:
    for span in spans_of(best):
        for rival in spans_of(wrong) if (sign(2 * span.low - 1) >= 0) == (side > 0) else ():
            low = span.low if compare(span.low, rival.low) >= 0 else rival.low
            high = span.high if compare(span.high, rival.high) <= 0 else rival.high
            if compare(low, high) < 0:
                yield Gap(side, Span(low, high, rival.candidate), Span(low, high, span.candidate))


def certainty(analysis: Analysis, side: int) -> Form:
    """The eta at which theta is 1."""
    return analysis.field.number((1 + side) // 2)


def least_gap_ratio(analysis: Analysis, wrong: dict[int, Envelope], power: int) -> Least:
    """The infimum of gap/theta^power, for the envelopes of the `wrong` predictions on each side of 1/2."""

    def on(gap: Gap) -> Least:
        if (found := optional(partial(gap.ratio, power))) is not None:
            form, along = found
            if (exact := optional(lambda: least(form, *along.extent, along.eta))) is not None:
                return exact
        return least_ratio(gap.wrong, gap.best, gap.side, power)

    minima = [
        on(gap) for side, envelope in wrong.items() for gap in list(gaps_of(analysis.envelope, envelope, side))[::side]
    ]
    for side, envelope in wrong.items():
        certain = certainty(analysis, side)
        worse = envelope.risk(certain)
        minima.append(Least(worse if isinstance(worse, float) else worse - analysis.envelope.risk(certain), certain))
    return lowest(minima)
