"""The stops of an interactive figure. Each holds all that is shown at one eta, so that a page only looks it up."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims.minimizer import minimizer_set
from symcal.binary.envelope.lower_envelope import Segment
from symcal.binary.targets.actions import actions_of, allowed
from symcal.binary.targets.zero_gap import zero_gap
from symcal.documents.plots import actions, optima, selection
from symcal.documents.plots.binary_loss import open_ends
from symcal.documents.plots.curves import Axes, Plot, PlotLine, dot
from symcal.documents.plots.drawing import BLACK, WHITE, Path, Point
from symcal.documents.plots.family_members import runs_of
from symcal.documents.plots.panels import Panels
from symcal.documents.plots.simplex import SIZE, in_triangle
from symcal.errors import Undecided
from symcal.model.costs import CostMatrix
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import numeric
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import approximately, compare
from symcal.report.workbench import Workbench
from symcal.runtime.deadline import check_time
from symcal.runtime.record import Record
from symcal.wording.binary_targets import deed
from symcal.wording.numbers import decimal

_STEPS = 100
# A prediction whose risk is right to 12 digits is itself right to about half as many.
_DIGITS, _KNOWN_DIGITS, _ROUGH_DIGITS = 4, 12, 6
_FIRST_STEP, _FIRST_COUNTS = 70, (9, 7, 4)
_GUIDE = (0.45, 0.45, 0.45)
_MOVES = {"ArrowLeft": [(1, -1, 0)], "ArrowRight": [(-1, 1, 0)]}
_MOVES |= {"ArrowUp": [(-1, 0, 1), (0, -1, 1)], "ArrowDown": [(1, 0, -1), (0, 1, -1)]}


class Stop(Record):
    """`marks` and `spots` go by the name of a panel. A pointer near the spot picks this stop; so may a key, by `moves`.

    The spots of a binary loss have no height.
    """

    facts: Mapping[str, Any]
    marks: Mapping[str, list[Path]]
    spots: Mapping[str, tuple[float, ...]]
    moves: Mapping[str, int]


class Scene(Record):
    """`figures` are what stays still."""

    figures: Mapping[str, selection.Figure]
    stops: list[Stop]
    first: int


def written(number: sp.Expr, digits: int = _DIGITS) -> str:
    """Exactly if that is short, and else rounded after a sign that says so. A large number keeps two decimals."""
    if number.is_infinite:
        return "∞" if number > 0 else "−∞"
    if number.is_Rational and 10**digits % number.q == 0 and abs(number) < 10**9:
        text = format(Decimal(number.p) / number.q, "f")
    elif number.is_Rational and abs(number.p) < 1000 and number.q < 1000:
        text = str(number)
    else:
        size = abs(float(number))
        digits = max(digits, len(str(int(size))) + 2) if size < 10**9 else digits
        text = f"≈{decimal(sp.Rational(number) if number.is_Float else number, digits)}"
    return text.replace("-", "−")


def written_apart(numbers: Sequence[sp.Expr], most: int = _KNOWN_DIGITS) -> list[str]:
    """With more digits for those that differ and would read as equal, if `most` digits tell them apart."""

    text = cache(written)

    def read(number: sp.Expr, digits: int) -> Fraction:
        return Fraction(text(number, digits).lstrip("≈").replace("−", "-"))

    alike = defaultdict(list)
    for number in {number for number in numbers if not number.is_infinite}:
        alike[read(number, _DIGITS)].append(number)
    digits = {}
    for group in (group for group in alike.values() if len(group) > 1):
        for number in group:
            rivals = [other for other in group if read(other, most) != read(number, most)]
            enough = (n for n in range(_DIGITS, most + 1) if all(read(x, n) != read(number, n) for x in rivals))
            digits[number] = next(enough)
    return [text(number, digits.get(number, _DIGITS)) for number in numbers]


def _minimizers(segment: Segment, at: Form) -> list[str]:
    runs = runs_of(minimizer_set(segment, at))
    runs = sorted(runs, key=lambda run: float(run[0])) if len(runs) > 1 else runs
    ends = written_apart([end for run in runs for end in run[:2]])
    return [
        first if low == high else f"{'[('[open_low]}{first}, {last}{'])'[open_high]}"
        for (low, high, open_low, open_high), first, last in zip(runs, ends[::2], ends[1::2], strict=True)
    ]


def _binary_facts(analysis: Analysis, at: Form, chosen: Mapping[int, Any]) -> dict[str, Any]:
    segment, are_labels = analysis.envelope.at(at), not isinstance(analysis.target.costs, CostMatrix)
    # The open end of an interval of minimizers is a limit too, and says nothing new.
    filled = [candidate.stretch for candidate in segment.attained]
    limits = [c for c in segment.optimal if not c.attained and not any(c.beside[0][0] is each for each in filled)]
    best = [action.place for action in actions_of(analysis) if action.optimal and action.optimal.holds(at)]
    taken = [place for place, windows in chosen.items() if any(window.holds(at) for window in windows)]
    return {
        "is_assumed": any(window.holds(at) for window in allowed(analysis)),
        "minimizers": _minimizers(segment, at),
        "limits": [(written(numeric(candidate.position(at))), candidate.place[1]) for candidate in limits],
        "risk": written(numeric(analysis.envelope.risk(at))),
        "is_unbounded": not segment.finite,
        "best": [deed(place, are_labels) for place in best],
        "taken": [deed(place, are_labels) for place in taken],
        "is_wrong": not set(taken) <= set(best),
    }


def _on_the_minimizer(segment: Segment, at: Form, axes: Axes) -> PlotLine:
    share, (low, high) = approximately(at), (y for _, y in axes.upright(0))
    runs = [(float(first), float(last)) for first, last, *_ in runs_of(minimizer_set(segment, at))]
    bars = tuple(((share, max(a, low)), (share, min(b, high))) for a, b in runs if a < b and a < high and low < b)
    return PlotLine(bars, dots=tuple((share, a) for a, b in runs if a == b), holes=open_ends(segment, at))


def _on_the_bayes_risk(analysis: Analysis, segment: Segment, at: Form) -> PlotLine:
    """The risk of an optimal prediction lies above H and touches it. The extreme ones are the one-sided tangents."""
    if not segment.finite:
        return PlotLine(())
    costs = [tuple(map(approximately, candidate.line_at(at))) for candidate in segment.optimal]
    lines = sorted({(pos - neg, pos, neg) for pos, neg in costs if math.isfinite(pos - neg)})
    sides = (lines[:1] if at.rational != 1 else []) + (lines[-1:] if at.rational != 0 else [])
    tangents = tuple(((0.0, neg), (1.0, pos)) for _, pos, neg in dict.fromkeys(sides))
    return PlotLine(tangents, dots=((approximately(at), approximately(analysis.envelope.risk(at))),))


def _probabilities(analysis: Analysis) -> list[Form]:
    """Even steps, and each eta at which the optimum or the best action changes."""
    changes = [segment.low for segment in analysis.envelope.segments[::2]]
    changes += [action.optimal.low for action in actions_of(analysis) if action.optimal]
    found: list[Form] = []
    for at in sorted([*(analysis.field.one * step / _STEPS for step in range(_STEPS + 1)), *changes], key=by_value):
        found += [at] if not found or compare(found[-1], at) else []
    return found


def of_a_binary_loss(report: Any, figures: Mapping[str, selection.Figure], panels: Panels) -> Scene:
    bench, still, curves = Workbench(report), dict(figures), selection.risk_curves(report)
    with bench.working():
        analysis, shares = bench.analysis, _probabilities(bench.analysis)
        labels = dict(zip(shares, written_apart(list(map(numeric, shares))), strict=True))
        chosen = {action.place: zero_gap(analysis, action) for action in actions_of(analysis)}
        if isinstance(plot := still.get("risk"), Plot):
            wide = curves.at(sp.Rational(tenths, 10) for tenths in (0, 2, 5, 8, 10))
            heights = [y for line in wide.lines for run in line.strokes for _, y in run]
            flat = (min(heights, default=0) - 0.5, max(heights, default=0) + 0.5)
            still["risk"] = replace(wide, y_label=plot.y_label, lines=(), y_range=wide.y_range or flat)
        if isinstance(plot := still.get("bayes_risk"), Plot):
            (_, low), (_, high) = panels.axes(plot).upright(0)  # Tangents need room above the curve.
            still["bayes_risk"] = replace(plot, y_range=(low, high + (high - low) / 4))
        first = min(range(len(shares)), key=lambda place: abs(approximately(shares[place]) - _FIRST_STEP / _STEPS))
    axes = {name: panels.axes(plot) for name, plot in still.items() if isinstance(plot, Plot)}

    def stop(at: Form) -> Stop:
        segment, share = analysis.envelope.at(at), approximately(at)
        marks = {"risk": axes["risk"].paths(curves.line(at), 0)} if "risk" in axes else {}
        moving = {"bayes_risk": _on_the_bayes_risk(analysis, segment, at)} if "bayes_risk" in axes else {}
        moving |= {"minimizer": _on_the_minimizer(segment, at, axes["minimizer"])} if "minimizer" in axes else {}
        for name, line in moving.items():
            guide = Path(tuple(map(axes[name].place, axes[name].upright(share))), _GUIDE)
            marks[name] = [guide, *axes[name].paths(line, 1)]
        spots = {name: axes[name].place((share, 0))[:1] for name in moving}
        return Stop({"eta": labels[at], **_binary_facts(analysis, at, chosen)}, marks, spots, {})

    def stop_or_reason(at: Form) -> Stop:
        try:
            with bench.working():
                check_time()
                return stop(at)
        except Undecided as failure:
            return Stop({"eta": labels[at], "reason": str(failure)}, {}, {}, {})

    with optima.time_for_all_points(report):
        return Scene(still, list(map(stop_or_reason, shares)), first)


def _vector(entries: Sequence[sp.Expr], *, is_exact: bool = True) -> str:
    return f"({', '.join(written_apart(entries, _KNOWN_DIGITS if is_exact else _ROUGH_DIGITS))})"


def _lattice_facts(report: Any, point: optima.LatticePoint) -> dict[str, Any]:
    target, optimum = Workbench(report).target, point.optimum
    best = [optima.action_name(target, target.shown_action(action, 3)) for action in point.best]
    facts = {"eta": _vector(point.eta), "is_assumed": point.is_assumed, "best": best}
    facts |= {} if point.risk is None else {"risk": written(point.risk), "is_unbounded": point.is_unbounded}
    if optimum is None:
        return facts | ({"reason": point.reason} if point.reason else {})
    infinite = {entry for entry in optimum.prediction if entry.is_infinite}
    return facts | {
        "prediction": _vector(optimum.prediction, is_exact=optimum.exact),
        "is_exact": optimum.exact,
        "is_limit": bool(infinite),
        "needs_shift": len(infinite) == 1 and Workbench(report).problem.domain == "zero sum",
        "taken": [optima.action_name(target, optimum.decoded)],
        "is_wrong": optimum.excess != 0,
        "excess": written(optimum.excess),
    }


def of_three_classes(report: Any, figures: Mapping[str, selection.Figure]) -> Scene:
    errors, points = selection.known_errors(report), optima.lattice(report)
    drawing = actions.of_actions(Workbench(report).target, points.values(), errors)
    places, stops = {counts: place for place, counts in enumerate(points)}, []
    for counts, point in points.items():
        across, up = in_triangle(point.eta)
        spot: Point = across, up + drawing.height - SIZE[1]
        moves = {}
        for key, steps in _MOVES.items():
            # Going up or down by turns to the left and to the right keeps the point on one vertical.
            ordered = steps[::-1] if (counts[2] + (key == "ArrowDown")) % 2 else steps
            near = [tuple(a + b for a, b in zip(counts, step, strict=True)) for step in ordered]
            moves[key] = next((places[each] for each in near if each in places), places[counts])
        ring = [dot(spot, BLACK, WHITE, 5), dot(spot, BLACK, BLACK, 2.5)]
        stops.append(Stop(_lattice_facts(report, point), {"simplex": ring}, {"simplex": spot}, moves))
    return Scene({"simplex": drawing, **figures}, stops, places[_FIRST_COUNTS])
