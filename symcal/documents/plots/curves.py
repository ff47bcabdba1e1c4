"""Plots of curves. They illustrate and prove nothing, so floating point is enough."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import mpmath
import sympy as sp

from symcal.documents.plots.drawing import WHITE, Colour, Drawing, Label, Path, Point
from symcal.errors import Undecided
from symcal.proof.written import plain
from symcal.runtime.record import Record

Stroke = tuple[Point, ...]

# Lines differ in dashes and in darkness as well as in hue, so they can be told apart in grey.
_STYLES: tuple[tuple[Colour, tuple[float, ...]], ...] = (
    ((0.05, 0.2, 0.5), ()),
    ((0.8, 0.35, 0.0), (5, 2.5)),
    ((0.0, 0.45, 0.3), (1.2, 1.8)),
    ((0.5, 0.15, 0.5), (6, 2, 1.2, 2)),
    ((0.55, 0.55, 0.55), ()),
    ((0.0, 0.0, 0.0), (9, 3)),
)
_GRID: Colour = (0.85, 0.85, 0.85)
_SHADE: Colour = (0.72, 0.78, 0.88)
_LABEL_SIZE = 9.0


class PlotLine(Record):
    """Unbroken strokes, filled `dots`, open `holes` and shaded `areas`. `label` is text or mathematics.

    Each of the `minima` is a point, marked by a triangle below it, or the ends of an interval, marked by a band.
    """

    strokes: tuple[Stroke, ...]
    label: Any = None
    dots: tuple[Point, ...] = ()
    holes: tuple[Point, ...] = ()
    areas: tuple[Stroke, ...] = ()
    minima: tuple[Stroke, ...] = ()


class Plot(Record):
    """A range that is left out is taken from the lines. `omitted` names the losses that it should show and does not."""

    x_label: Any
    y_label: Any
    lines: tuple[PlotLine, ...]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    omitted: tuple[Any, ...] = ()


def numeric(expression: sp.Expr, variable: sp.Symbol) -> Callable[[float], float]:
    """The formula as a function of a float, which is nan where it has no real value."""
    formula = plain(sp.sympify(expression, strict=True))
    inexact = {n: sp.Float(float(n)) for n in formula.atoms() if n.is_number and not (n.is_Number or n.is_NumberSymbol)}
    rough = {"quad": partial(mpmath.quad, maxdegree=2)}
    compiled = sp.lambdify(variable, formula.xreplace(inexact), [rough, "mpmath"], dummify=True, docstring_limit=0)

    def value(x: float) -> float:
        try:
            return float(compiled(mpmath.mpf(x)))
        except (ArithmeticError, TypeError, ValueError):
            return math.nan

    return value


def strokes(points: Iterable[Point]) -> tuple[Stroke, ...]:
    """The runs of finite points."""
    runs: list[list[Point]] = [[]]
    for point in points:
        if all(map(math.isfinite, point)):
            runs[-1].append(point)
        else:
            runs.append([])
    return tuple(tuple(run) for run in runs if len(run) > 1)


def spread(low: float, high: float, count: int = 48) -> list[float]:
    """Points strictly inside an interval, crowded towards its ends, where curves are steepest."""
    shares = [1e-7, *((1 - math.cos(math.pi * step / count)) / 2 for step in range(1, count)), 1 - 1e-7]
    return [low + (high - low) * share for share in shares]


def sample(
    function: Callable[[float], Any], low: float, high: float, breaks: Iterable[float] = (), count: int = 48
) -> tuple[Stroke, ...]:
    """The graph of a function, with the pen lifted at each break and wherever there is no value."""

    def value(x: float) -> float:
        try:
            return float(function(x))
        except (ArithmeticError, TypeError, ValueError, Undecided):
            return math.nan

    cuts = [low, *sorted({x for x in breaks if low < x < high}), high]
    return tuple(run for a, b in pairwise(cuts) for run in strokes((x, value(x)) for x in spread(a, b, count)))


def _extent(values: Sequence[float], margin: float) -> tuple[float, float]:
    low, high = min(values, default=0.0), max(values, default=1.0)
    pad = (high - low) * margin if high - low > 1e-9 * max(abs(low), abs(high), 1e-200) else max(abs(low), 1.0) / 2
    return low - pad, high + pad


def _ticks(low: float, high: float) -> list[tuple[float, sp.Expr]]:
    unit = sp.Integer(10) ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / float(unit * factor) <= 5.5)
    multiples = range(math.ceil(low / float(step) - 1e-4), math.floor(high / float(step) + 1e-4) + 1)
    return [(float(step * multiple), sp.Float(step * multiple, 12)) for multiple in multiples]


def _clipped(stroke: Stroke, box: tuple[Point, Point]) -> Iterator[Stroke]:
    """The parts of a stroke inside a box, given as its range on each axis."""
    run: list[Point] = []
    for start, end in pairwise(stroke):
        enter, leave = 0.0, 1.0
        for a, b, (low, high) in zip(start, end, box, strict=True):
            if a != b:
                first, second = sorted(((low - a) / (b - a), (high - a) / (b - a)))
                enter, leave = max(enter, first), min(leave, second)
            elif not low <= a <= high:
                leave = -1.0
        if enter <= leave:
            ends = [(start[0] + s * (end[0] - start[0]), start[1] + s * (end[1] - start[1])) for s in (enter, leave)]
            run += ends[bool(run) :]
        if leave < 1 and run:
            yield tuple(run)
            run = []
    if run:
        yield tuple(run)


def _thinned(points: Sequence[Point]) -> Stroke:
    """Without the points that lie within a tenth of a pt of the line through their neighbours."""
    (x0, y0), (x1, y1) = points[0], points[-1]
    length = math.hypot(x1 - x0, y1 - y0)
    offsets = [
        abs((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) / length if length else math.hypot(x - x0, y - y0)
        for x, y in points
    ]
    if max(offsets) < 0.1:
        return points[0], points[-1]
    farthest = offsets.index(max(offsets))
    return _thinned(points[: farthest + 1]) + _thinned(points[farthest:])[1:]


def dot(centre: Point, colour: Colour, fill: Colour, radius: float = 2) -> Path:
    angles = [math.pi * step / 6 for step in range(12)]
    x, y = centre
    return Path(tuple((x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles), colour, fill=fill)


def _minimum(points: Stroke, colour: Colour) -> Path:
    (left, y), (right, _) = points[0], points[-1]
    return Path(
        ((left, y), (right, y), (right + 3, y - 5), (left - 3, y - 5)), colour, fill=colour if left == right else _SHADE
    )


class Axes:
    """Where the points of a plot go on the page. `measure` gives the width of a label in em."""

    def __init__(self, plot: Plot, width: float, measure: Callable[[Any], float], height: float = 84) -> None:
        points = [point for line in plot.lines for run in (*line.strokes, line.dots, line.holes) for point in run]
        self._plot, self._width, self._measure = plot, width, measure
        self._x_range = plot.x_range or _extent([x for x, _ in points], 0)
        self._y_range = plot.y_range or _extent([y for _, y in points], 0.06)
        self._left = 8 + _LABEL_SIZE * max(2.0, *(measure(text) for _, text in _ticks(*self._y_range)))
        self._right, self._bottom = width - 10, 26.0
        self._top = self._bottom + min(width * height / 200, height)

    def place(self, point: Point) -> Point:
        ranges = self._x_range, self._y_range
        x, y = ((value - low) / (high - low) for value, (low, high) in zip(point, ranges, strict=True))
        return self._left + x * (self._right - self._left), self._bottom + y * (self._top - self._bottom)

    def upright(self, x: float) -> Stroke:
        """A line across the plot, in the plot's own units."""
        return (x, self._y_range[0]), (x, self._y_range[1])

    def paths(self, line: PlotLine, style: int) -> list[Path]:
        """All of a line but its areas."""
        left, right, bottom, top = self._left - 1, self._right + 1, self._bottom - 1, self._top + 1
        colour, dash = _STYLES[style % len(_STYLES)]
        marks = [tuple(map(self.place, run)) for run in line.minima]
        paths = [_minimum(mark, colour) for mark in marks if bottom < mark[0][1] < top]
        for stroke in line.strokes:
            for run in _clipped(stroke, (self._x_range, self._y_range)):
                paths.append(Path(_thinned(list(map(self.place, run))), colour, 1.1, dash))
        for centres, fill in ((line.holes, WHITE), (line.dots, colour)):
            inside = [p for p in map(self.place, centres) if left < p[0] < right and bottom < p[1] < top]
            paths += [dot(centre, colour, fill) for centre in inside]
        return paths

    def _legend(self) -> dict[int, Point]:
        """Where each named line has its entry. They read from the top down, and end beside the name of the axis."""
        names = {style: line.label for style, line in enumerate(self._plot.lines) if line.label is not None}
        rows: list[dict[int, float]] = [{}]
        starts = [max(self._left, 12 + _LABEL_SIZE * self._measure(self._plot.y_label))]
        for style, name in reversed(names.items()):
            length = 23 + _LABEL_SIZE * self._measure(name)
            if starts[-1] + sum(rows[-1].values()) + length > self._width:
                rows, starts = [*rows, {}], [*starts, self._left]
            rows[-1] = {style: length} | rows[-1]
        return {
            style: (x, self._top + 10 + 13 * level)
            for level, (row, start) in enumerate(zip(rows, starts, strict=True))
            for style, x in zip(row, accumulate(row.values(), initial=start), strict=False)
        }

    def drawing(self) -> Drawing:
        """Axes, curves and a legend above them."""
        plot, left, right, bottom, top = self._plot, self._left, self._right, self._bottom, self._top
        paths, labels = [], [Label(((left + right) / 2, 0), plot.x_label, "b"), Label((2, top + 10), plot.y_label, "l")]
        for value, text in _ticks(*self._x_range):
            x = self.place((value, 0))[0]
            paths.append(Path(((x, bottom), (x, top)), _GRID, 0.3))
            labels.append(Label((x, bottom - 4), text, "t"))
        for value, text in _ticks(*self._y_range):
            y = self.place((0, value))[1]
            paths.append(Path(((left, y), (right, y)), _GRID, 0.3))
            labels.append(Label((left - 3, y), text, "r"))
        paths.append(Path(((left, top), (left, bottom), (right, bottom))))
        legend = self._legend()
        for style, line in enumerate(plot.lines):
            for area in line.areas:
                corners = (self.place((x, max(self._y_range[0], min(self._y_range[1], y)))) for x, y in area)
                paths.insert(0, Path(tuple(corners), None, fill=_SHADE))
            paths += self.paths(line, style)
            if line.label is not None:
                (x, y), (colour, dash) = legend[style], _STYLES[style % len(_STYLES)]
                paths.append(Path(((x, y), (x + 14, y)), colour, 1.1, dash))
                labels.append(Label((x + 16, y), line.label, "l"))
        height = max((y for _, y in legend.values()), default=top + 10) + 8
        return Drawing(self._width, round(height), tuple(paths), tuple(labels))
