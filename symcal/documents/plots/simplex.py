"""The simplex of three classes, shaded by the class that an optimal prediction chooses. An illustration, in floats."""

from itertools import groupby
from typing import Any

import numpy as np
import sympy as sp

from symcal.documents.plots.drawing import WHITE, Colour, Drawing, Label, Path, Point
from symcal.multiclass.problem import Problem
from symcal.runtime.record import Record

_ROWS = 36
_SIDE, _LEFT, _BOTTOM = 190.0, 45.0, 6.0
_HEIGHT = _SIDE * 3**0.5 / 2
SIZE = _SIDE + 2 * _LEFT, _HEIGHT + 22
_WRONG = 3
# Three tints and a dark shade, which stay apart when printed in grey.
TINTS: tuple[Colour, ...] = ((0.99, 0.96, 0.84), (0.8, 0.89, 0.96), (0.7, 0.82, 0.7))
DARK: Colour = (0.55, 0.16, 0.16)


class Picture(Record):
    drawing: Drawing
    has_wrong: bool
    wrong_percent: int
    has_dot: bool
    setting: tuple[Any, ...]


def in_triangle(eta: Any) -> Point:
    """Class 1 is at the lower left corner, class 2 at the lower right one, and class 3 at the top."""
    return _LEFT + _SIDE * float(eta[1] + eta[2] / 2), _BOTTOM + _HEIGHT * float(eta[2])


def corner_labels() -> list[Label]:
    places = (
        ((_LEFT - 6, _BOTTOM), "r"),
        ((_LEFT + _SIDE + 6, _BOTTOM), "l"),
        ((_LEFT + _SIDE / 2, _BOTTOM + _HEIGHT + 5), "b"),
    )
    return [Label(at, sp.Eq(sp.Symbol(f"eta_{k}"), 1), anchor) for k, (at, anchor) in enumerate(places, 1)]


def _predictions(problem: Problem) -> Any:
    """Points of a lattice, which holds exact ties."""
    if problem.polyhedral is not None:
        return np.array([[float(entry) for entry in point] for point in problem.polyhedral.vertices.values()])
    if problem.domain == "simplex":
        return np.array([(i, j, 120 - i - j) for i in range(121) for j in range(121 - i)]) / 120
    if len(problem.chart.free) == 3:
        line = np.arange(-21, 22) / 6
        return np.stack(np.meshgrid(line, line, line), axis=-1).reshape(-1, 3)
    line = np.arange(-72, 73) / 16
    points = np.stack(np.meshgrid(line, line, [0.0]), axis=-1).reshape(-1, 3)
    return points - points.mean(axis=1, keepdims=True) * (problem.domain == "zero sum")


def _choices(problem: Problem, etas: Any) -> Any:
    points = _predictions(problem)
    inside = np.clip(points, 1e-12, 1 - 1e-12) if problem.domain == "simplex" else points
    with np.errstate(all="ignore"):
        functions = [sp.lambdify(problem.table.variables, loss, ["scipy", "numpy"]) for loss in problem.table.losses]
        losses = np.array([function(*inside.T) + np.zeros(len(points)) for function in functions])
    losses = np.nan_to_num(losses, nan=1e30, posinf=1e30)
    on_top = [losses[:, points[:, k] >= points.max(axis=1) - 1e-12] for k in range(3)]
    blocks = np.array_split(etas, 40)
    least = np.stack(
        [np.concatenate([(block @ part).min(axis=1, initial=1e30) for block in blocks]) for part in on_top], axis=1
    )
    optimal = least <= least.min(axis=1, keepdims=True) + 1e-9
    wrong = (optimal & (etas < etas.max(axis=1, keepdims=True) - 1e-9)).any(axis=1)
    return np.where(wrong, _WRONG, least.argmin(axis=1))


def _off_the_ties(etas: Any) -> Any:
    """Give the likeliest class a lead that the lattice of predictions can resolve."""
    ordered = np.sort(etas, axis=1)
    pushed = etas + np.eye(3)[etas.argmax(axis=1)] * np.maximum(0.03 - (ordered[:, 2] - ordered[:, 1]), 0)[:, None]
    return pushed / pushed.sum(axis=1, keepdims=True)


def simplex_picture(problem: Problem, mark: Any, setting: tuple[Any, ...], *, is_calibrated: bool = False) -> Picture:
    """`mark` is a counterexample, or None."""
    rows = [[_triangle(row, place) for place in range(2 * (_ROWS - row) - 1)] for row in range(_ROWS)]
    etas = _off_the_ties(np.array([triangle.mean(axis=0) for row in rows for triangle in row]))
    centre, corners = np.full(3, 1 / 3), np.eye(3)
    middles = (1 - corners) / 2
    paths = [
        Path(tuple(map(in_triangle, (corners[k], middles[k - 1], centre, middles[k - 2]))), None, fill=TINTS[k])
        for k in range(3)
    ]
    choices = etas.argmax(axis=1) if is_calibrated else _choices(problem, etas)
    remaining = iter(choices)
    for row in rows:
        for wrong, cells in groupby(row, key=lambda _: next(remaining) == _WRONG):
            run = list(cells)
            if wrong:
                left, right = (sorted(side, key=lambda corner: corner[2]) for side in (run[0][:2], run[-1][1:]))
                paths.append(Path(tuple(map(in_triangle, (*left, *reversed(right)))), DARK, 0.3, fill=DARK))
    paths += [Path((in_triangle(centre), in_triangle(middle)), dash=(3, 2)) for middle in middles]
    paths.append(Path(tuple(map(in_triangle, (*corners, corners[0]))), thickness=0.8))
    if mark is not None:
        across, up = in_triangle(mark)
        ring = tuple((across + 3 * np.cos(angle), up + 3 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 17))
        paths.append(Path(tuple((float(a), float(b)) for a, b in ring), thickness=1, fill=WHITE))
    labels = corner_labels()
    for k in range(3):
        spot = 0.13 + 0.61 * corners[k]
        if choices[np.abs(etas - spot).sum(axis=1).argmin()] != _WRONG:
            labels.append(Label(in_triangle(spot), f"class {k + 1}"))
    drawing = Drawing(*SIZE, tuple(paths), tuple(labels))
    percent = int(np.ceil(100 * (choices == _WRONG).mean()))
    return Picture(drawing, percent > 0, percent, mark is not None, setting)


def _triangle(row: int, place: int) -> Any:
    """The corners, from left to right, of a triangle in a row. Those at even places point up."""

    def corner(position: int) -> tuple[int, int, int]:
        along, height = position // 2, row + position % 2
        return _ROWS - along - height, along, height

    return np.array([corner(place + offset) for offset in range(3)]) / _ROWS
