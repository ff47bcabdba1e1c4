"""How far the optimal reports lie from the truth, and whether they keep its order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from symcal.binary.analysis import Analysis, remembered
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.binary.regret.extrema import Least, least, lowest
from symcal.binary.regret.tangents import Span
from symcal.reals.algebra.forms import Form
from symcal.reals.attempts import optional
from symcal.runtime.record import Record


@remembered
def distortion(analysis: Analysis) -> Least:
    """The supremum of |q - eta| over all optimal q. A report that is only approached counts too."""
    worst = lowest(_shortfalls(analysis))
    return replace(worst, value=-worst.value)


def _shortfalls(analysis: Analysis) -> Iterator[Least]:
    """The infima of q - eta and of eta - q."""
    segments = analysis.envelope.segments
    mirrored = optional(lambda: analysis.mirrored)
    for segment in (s for s in reversed(segments) if not mirrored or analysis.envelope.best_side(s) >= 0):
        for candidate in segment.optimal:
            if candidate.kind != "arc":
                low, high = map(analysis.field.number, candidate.extent)
                yield Least(low - segment.high, segment.high)
                yield Least(segment.low - high, segment.low)
            elif segment.is_point:
                shift = analysis.field.number(candidate.position(segment.low)) - segment.low
                yield from (Least(shift * side, segment.low) for side in (1, -1))
            else:
                span = Span(segment.low, segment.high, candidate)
                yield from (least((analysis.field.x - span.eta) * side, *span.extent, span.eta) for side in (1, -1))


class Tie(Record):
    """One prediction is optimal for every eta between `low` and `high`."""

    prediction: Candidate
    low: Form
    high: Form


class Ranking(Record):
    """If kept, a larger eta always has a larger prediction; if tied, never a smaller, but the same in `tie`."""

    kind: Literal["kept", "tied", "reversed", "lost"]
    tie: Tie | None = None


def ranking(analysis: Analysis) -> Ranking:
    """The Bayes risk must be finite inside (0, 1)."""
    segments = analysis.envelope.segments
    if not _is_monotone(segments, 1):
        return Ranking("reversed" if _is_monotone(segments, -1) else "lost")
    flats = [segment for segment in segments[1::2] if segment.optimal[0].kind != "arc"]
    if not flats:
        return Ranking("kept")
    shared = [segment for segment in flats if segment.optimal == flats[-1].optimal]
    return Ranking("tied", Tie(shared[0].optimal[0], shared[0].low, shared[-1].high))


def _is_monotone(segments: tuple[Segment, ...], direction: int) -> bool:
    for segment in segments[1::2]:
        first, *others = segment.optimal
        if others or first.kind == "level" or (first.kind == "arc" and first.rising != (direction > 0)):
            return False
    return all(a.optimal[-1].place <= b.optimal[0].place for a, b in pairwise(segments[::direction]))
