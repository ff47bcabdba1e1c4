"""Questions about SymPy expressions in one real symbol. Each answer is proved, or Undecided is raised."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symcal.errors import Undecided
from symcal.reals import pieces
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression, rational
from symcal.reals.calculus import limits
from symcal.reals.cells import NotReal, Pieces, open_cell, point_cell, signed
from symcal.reals.pieces import bound
from symcal.reals.signs import constants, sign_rules


@dataclass(frozen=True)
class SignCell:
    """An open interval, or a point if the ends are equal."""

    low: sp.Expr
    high: sp.Expr
    sign: int


@dataclass(frozen=True)
class SignTable:
    cells: tuple[SignCell, ...]
    by_intervals: bool

    def only(self, *allowed: int) -> bool:
        return all(cell.sign in allowed for cell in self.cells)


def _inside(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Pieces:
    field = Field()
    return pieces.pieces(sp.S(formula), x, [open_cell(bound(sp.S(low), field), bound(sp.S(high), field), field)])


def sign_table(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> SignTable:
    """On the open interval."""
    return table_of(_inside(formula, x, low, high))


def table_of(parts: Pieces) -> SignTable:
    runs: list[tuple[Bound, Bound, int]] = []
    for cell, sign in signed(parts):
        if len(runs) > 1 and not cell.is_point and runs[-2][2] == runs[-1][2] == sign:
            runs[-2:] = [(runs[-2][0], cell.high, sign)]
        else:
            runs.append((cell.low, cell.high, sign))
    by_intervals = any(sign_rules.table(cell.form, cell.low, cell.high).by_intervals for cell in parts)
    return SignTable(tuple(SignCell(_shown(low), _shown(high), sign) for low, high, sign in runs), by_intervals)


def _shown(point: Bound) -> sp.Expr:
    if isinstance(point, Form) and (moving := [a for a in point.all_atoms() if a.kind == "root" and a.parametric]):
        return sp.Symbol(f"root_{moving[-1].order}", real=True)
    return expression(point)


def sign_of(number: sp.Expr) -> int:
    return constants.sign(bound(sp.S(number), Field()))


def enclose(number: sp.Expr, bits: int = 64) -> tuple[sp.Rational, sp.Rational]:
    value = bound(sp.S(number), Field())
    if isinstance(value, float) or value.parametric:
        raise Undecided(f"{number} is not one finite number")
    low, high = constants.enclosure(value, bits)
    return rational(low), rational(high)


def rational_between(low: sp.Expr, high: sp.Expr) -> sp.Rational:
    """The simplest one, strictly between."""
    field = Field()
    return rational(constants.rational_between(bound(sp.S(low), field), bound(sp.S(high), field)))


def limit(formula: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int) -> sp.Expr:
    """From above for `side` +1, from below for -1."""
    point = sp.S(point)
    for reach in (sp.S.One, sp.Rational(1, 16), sp.Rational(1, 2**40)):
        other = -side / reach if point.is_infinite else point + side * reach
        try:
            cell = _inside(formula, x, point, other)[0] if side > 0 else _inside(formula, x, other, point)[-1]
        except NotReal:
            continue
        return expression(limits.limit(cell.form, cell.low if side > 0 else cell.high, side))
    raise Undecided(f"{formula} is not real near {point}")


def is_zero(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> bool:
    """Identically, on the open interval."""
    return all(sign_rules.is_zero(cell.form, cell.low, cell.high) for cell in _inside(formula, x, low, high))


def check_real(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, *, limits_at_ends: bool) -> None:
    """Raises NotReal unless the formula is real and finite on [low, high], or between them with `limits_at_ends`."""
    field = Field()
    start, stop = bound(sp.S(low), field), bound(sp.S(high), field)
    first, last = ([] if limits_at_ends or isinstance(end, float) else [point_cell(end)] for end in (start, stop))
    pieces.pieces(sp.S(formula), x, [*first, open_cell(start, stop, field), *last])
