"""The levels at which a decoder must cut the predictions, if its intervals stand for the actions in a given order.

The intervals are closed. So each optimum must lie strictly between the two cuts around a run of best actions.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, permutations
from math import inf
from typing import NamedTuple

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.regret.tangents import Span
from symcal.binary.targets.actions import actions_of, allowed, common
from symcal.binary.targets.zero_gap import bottomless
from symcal.model.decoders import Decoder, GivenRegions, PlugIn, RejectionBand, Threshold
from symcal.model.regions import HalfSpace
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.cells import by_value
from symcal.reals.enclosures.enclosure import Enclosure
from symcal.reals.signs.constants import compare, point_between
from symcal.wording.plain_text import plain

# The actions of a threshold and of a band, from left to right.
USUAL_ORDERS = {2: (0, 1), 3: (0, 2, 1)}


class Edge(NamedTuple):
    """A bound on a level, which may equal it unless it is `strict`."""

    at: Bound
    strict: bool


class Room(NamedTuple):
    """The values that one level may have."""

    low: Edge = Edge(-inf, True)
    high: Edge = Edge(inf, True)

    @property
    def is_empty(self) -> bool:
        is_open = self.low.strict or self.high.strict or isinstance(self.low.at, float)
        return compare(self.high.at, self.low.at) < is_open


class Levels(NamedTuple):
    """Levels that do not fall fit if each is in its room. If `exact`, no others do. With no `rooms`, none fit."""

    rooms: tuple[Room, ...] | None
    exact: bool


def fitting_levels(analysis: Analysis, order: Sequence[int]) -> Levels:
    if next(bottomless(analysis, allowed(analysis)), None):
        return Levels(None, True)
    rooms, exact = (Room(),) * (len(order) - 1), True
    for runs, optima in sorted(_demands(analysis, order), key=lambda demand: len(demand[0])):
        narrowed = [_narrowed(rooms, run, *optima) for run in runs]
        ways = [way for way in narrowed if not any(room.is_empty for room in way)]
        if not ways:
            return Levels(None, exact)
        rooms, exact = ways[0], exact and len(ways) == 1
    return Levels(rooms, exact)


def _demands(analysis: Analysis, order: Sequence[int]) -> Iterator[tuple[list[list[int]], tuple[Edge, Edge]]]:
    """Connected sets of optima, each after the runs of turns whose actions are best there."""
    windows = [actions_of(analysis)[action].optimal for action in order]
    for piece in common(_pieces(filter(None, windows)), allowed(analysis)):
        is_best = [window is not None and not window.meet(piece).is_empty for window in windows]
        runs = [list(turns) for best, turns in groupby(range(len(order)), is_best.__getitem__) if best]
        for segment in analysis.envelope.segments:
            for window in common([segment.window], [piece]):
                yield from ((runs, _extent(candidate, window)) for candidate in segment.optimal)


def _pieces(windows: Iterator[Window]) -> list[Window]:
    """The points and open intervals into which their ends cut [0, 1]."""
    ends = sorted({end: None for window in windows for end in (window.low, window.high)}, key=by_value)
    spans = [Window(low, high, False, False) for low, high in pairwise(ends) if compare(low, high)]
    return [*spans, *(Window(end, end) for end in ends)]


def _extent(candidate: Candidate, window: Window) -> tuple[Edge, Edge]:
    """What a level must be below, and what above, to keep clear of these optima."""
    if candidate.kind == "arc":
        span = Span(window.low, window.high, candidate)
        (low, high), reached = span.extent, (window.low_closed, window.high_closed)[:: span.direction]
        return Edge(low, reached[0]), Edge(high, reached[1])
    (low, high), side = candidate.extent, candidate.place[1]
    is_point = candidate.stretch is None
    return Edge(low, is_point and side <= 0), Edge(high, is_point and side >= 0)


def _narrowed(rooms: tuple[Room, ...], run: list[int], least: Edge, most: Edge) -> tuple[Room, ...]:
    """The cuts before the run lie below the optima, and those after it above them."""
    return tuple(
        Room(
            _tighter(room.low, most, 1) if k >= run[-1] else room.low,
            _tighter(room.high, least, -1) if k < run[0] else room.high,
        )
        for k, room in enumerate(rooms)
    )


def _tighter(first: Edge, second: Edge, way: int) -> Edge:
    order = compare(second.at, first.at) * way
    return second if order > 0 else first if order < 0 else Edge(first.at, first.strict or second.strict)


def decoders_to_try(analysis: Analysis) -> Iterator[Decoder]:
    """The plainest first. Whether one fits is still to be proved."""
    if analysis.loss.prediction == "probability":
        yield PlugIn()
    for order in _orders(analysis):
        cuts = [plainest(room, analysis.boundary) for room in fitting_levels(analysis, order).rooms or ()]
        if cuts and all(compare(*pair) <= 0 for pair in pairwise(cuts)):
            levels = [expression(cut) for cut in cuts]
            if not any(level.has(Enclosure) for level in levels):
                yield _decoder(analysis.loss.variable, order, levels)


def _orders(analysis: Analysis) -> list[tuple[int, ...]]:
    """Of a few actions all, and of more those in which they are best as eta grows, and as it falls."""
    actions = actions_of(analysis)
    if (usual := USUAL_ORDERS.get(len(actions))) is not None:
        return list(permutations(usual))
    rising = tuple(action.place for action in sorted(actions, key=lambda action: by_value(-action.cost.slope)))
    return [rising, rising[::-1]]


def plainest(room: Room, model: Form) -> Bound:
    return point_between(room.low.at, room.high.at, model) if compare(room.low.at, room.high.at) else room.low.at


def _decoder(variable: sp.Symbol, order: tuple[int, ...], levels: list[sp.Expr]) -> Decoder:
    if order in USUAL_ORDERS.values():
        return Threshold(*levels) if len(levels) == 1 else RejectionBand(*levels)
    texts, regions = [], []
    for turn in map(order.index, range(len(order))):
        ends = [(levels[k], way) for k, way in ((turn - 1, 1), (turn, -1)) if 0 <= k < len(levels)]
        texts.append(" and ".join(f"{variable} {'>=' if way > 0 else '<='} {plain(level)}" for level, way in ends))
        regions.append((tuple(HalfSpace((sp.Integer(way),), -way * level) for level, way in ends),))
    return GivenRegions(tuple(texts), 1, tuple(regions))
