"""Proper rules from a concave H or a weight w >= 0, and links from increasing functions. All live on (0, 1)."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import sympy as sp

from symcal.binary.regret.unit_integrals import closed_primitive
from symcal.errors import InputError
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import vanishes
from symcal.reals.algebra.substitution import Singular, value_at
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.calculus.integrals import antiderivative
from symcal.reals.calculus.inverse import inverse
from symcal.reals.calculus.limits import limit
from symcal.reals.cells import Cell, Pieces, open_cell
from symcal.reals.pieces import pieces
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, point_between
from symcal.symbolic.symbols import HALF, q
from symcal.wording import numbers


def on_unit_interval(formula: sp.Expr) -> Pieces:
    field = Field()
    return pieces(formula, q, [open_cell(field.zero, field.one, field)])


def as_expression(cells: Pieces, variable: sp.Symbol) -> sp.Expr:
    """A point has a row of its own only where neither neighbour reaches its value."""
    rows: list[tuple[Cell, bool]] = []
    for k, cell in enumerate(cells):
        if not cell.is_point:
            rows = rows[:-1] if rows and not rows[-1][0].is_point and _continues(cells, k) else rows
            rows.append((cell, False))
        elif _reaches(cells[k - 1], cell, -1):
            rows[-1] = rows[-1][0], True
        elif not _reaches(cells[k + 1], cell, 1):
            rows.append((cell, True))
    formulas = [expression(cell.form, variable, cell.inner_point()) for cell, _ in rows]
    limits = [
        (sp.Le if closed else sp.Lt)(variable, expression(cell.high), evaluate=False) for cell, closed in rows[:-1]
    ]
    return sp.Piecewise(*zip(formulas, [*limits, True], strict=True), evaluate=False) if limits else formulas[0]


def _continues(cells: Pieces, k: int) -> bool:
    return vanishes(cells[k].form - cells[k - 2].form) and _reaches(cells[k], cells[k - 1], 1)


def _reaches(cell: Cell, point: Cell, side: int) -> bool:
    try:
        return not compare(value_at(cell.form, cell.form.field.number(point.low), "continuous"), point.form)
    except Singular:
        return False


def _joints(cells: Pieces) -> Iterator[tuple[Cell, Cell, Cell]]:
    return zip(cells[::2], cells[1::2], cells[2::2], strict=False)


def _check_continuous(cells: Pieces, what: str) -> None:
    for before, point, after in _joints(cells):
        if any(compare(limit(cell.form, point.low, side), point.form) for cell, side in ((before, -1), (after, 1))):
            raise InputError(f"{what}, but it jumps at {numbers.number(point.low)}")


def _check_sign(cell: Cell, form: Form, allowed: tuple[int, ...], fault: str) -> None:
    for low, high, sign in sign_rules.table(form, cell.low, cell.high).cells(cell.low, cell.high):
        if sign not in allowed:
            raise InputError(f"{fault} between {numbers.number(low)} and {numbers.number(high)}")


def rule_of_bayes_risk(cells: Pieces) -> tuple[sp.Expr, sp.Expr]:
    """The tangent of H at q, at eta = 1 and at eta = 0. At a kink it has the mean of the two slopes."""
    _check_continuous(cells, "a Bayes risk must be concave")
    slopes = [cell.form.derivative() for cell in cells]
    for cell, slope in zip(cells[::2], slopes[::2], strict=True):
        _check_sign(cell, slope.derivative(), (-1, 0), "a Bayes risk must be concave, but this one is convex")
    for k in range(1, len(cells), 2):
        left, right = (limit(slopes[k + side], cells[k].low, side) for side in (-1, 1))
        if compare(left, right) < 0:
            raise InputError(f"a Bayes risk must be concave, but its slope rises at {numbers.number(cells[k].low)}")
        slopes[k] = cells[k].form.field.number(left + right) / 2

    def partial(label: int) -> sp.Expr:
        places = (cell.low if cell.is_point else cell.form.field.x for cell in cells)
        tangents = zip(cells, slopes, places, strict=True)
        return as_expression([cell.holding(cell.form + slope * (label - at)) for cell, slope, at in tangents], q)

    return partial(1), partial(0)


def rule_of_weight(weight: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """pos' = -(1 - q) w and neg' = q w. Each is 0 for a perfect report, or at 1/2 if it has no lower bound."""
    cells = on_unit_interval(weight)[::2]
    for cell in cells:
        _check_sign(cell, cell.form, (0, 1), "a weight cannot be negative, but this one is")
    return _integrated(weight, cells, 1), _integrated(weight, cells, 0)


def _integrated(weight: sp.Expr, cells: Pieces, label: int) -> sp.Expr:
    field, dummy = cells[0].form.field, sp.Symbol("s", real=True)
    parts: Pieces = []
    is_closed = True
    for cell in cells:
        slope, at = (field.x - label) * cell.form, point_between(cell.low, cell.high, cell.form)
        found = closed_primitive(slope, cell.low, cell.high, at)
        is_closed &= found is not None
        form = antiderivative(slope, at) if found is None else found
        if parts:
            before, after = limit(parts[-1].form, cell.low, -1), limit(form, cell.low, 1)
            if isinstance(before, float) or isinstance(after, float):
                raise InputError(f"a weight must be integrable inside (0, 1), but not so at {numbers.number(cell.low)}")
            form += before - after
            parts.append(Cell(cell.low, cell.low, before))
        parts.append(cell.holding(form))
    level = limit(parts[-1].form, field.one, -1) if label else limit(parts[0].form, field.zero, 1)
    if not is_closed:
        start = HALF if isinstance(level, float) else sp.Integer(label)
        return sp.Integral((dummy - label) * weight.xreplace({q: dummy}), (dummy, start, q))
    if isinstance(level, float):
        middle = next(part for part in parts if not part.is_point and compare(part.high, field.one / 2) >= 0)
        level = limit(middle.form, field.one / 2, -1)
    return as_expression([part.holding(part.form - level) for part in parts], q)


def check_increasing(cells: Pieces, what: str) -> tuple[Bound, Bound]:
    """The ends of the range of a function that must be continuous and strictly increasing."""
    _check_continuous(cells, f"{what} must be continuous")
    for cell in cells[::2]:
        _check_sign(cell, cell.form.derivative(), (1,), f"{what} must be strictly increasing, but this one is not")
    return limit(cells[0].form, cells[0].low, 1), limit(cells[-1].form, cells[-1].high, -1)


def inverted(link: Pieces) -> Pieces:
    """The inverse of an increasing link. It is solved between the zeros of its slope, and if need be its own."""
    field, cells = link[0].form.field, list[Cell]()
    for cell in link[::2]:
        for low, high, _ in sign_rules.table(cell.form.derivative(), cell.low, cell.high).cells(cell.low, cell.high):
            zeros = () if _solved(cell.form, low, high) else sign_rules.table(cell.form, low, high).zeros
            for start, stop in pairwise((low, *zeros, high)):
                if (solved := _solved(cell.form, start, stop)) is None:
                    raise InputError("no closed form was found for the inverse of this link; give it as a formula in t")
                if cells:
                    cells.append(Cell(cells[-1].high, cells[-1].high, field.number(start)))
                cells.append(Cell(cells[-1].high, solved.high, solved.form) if cells else solved)
    return cells


def _solved(link: Form, low: Bound, high: Bound) -> Cell | None:
    image: Any = limit(link, low, 1), limit(link, high, -1)
    solved = optional(lambda: inverse(link, low, high, (image,)))
    form = None if solved is None else solved.pull(link.field.x)
    return None if form is None else Cell(image[0], image[1], form)
