"""Questions about SymPy expressions in one real symbol. Each answer is proved, or Undecided is raised."""

from __future__ import annotations

import sympy as sp

from symcal.errors import Undecided
from symcal.proof.signs import NumberSign, SignProof
from symcal.reals import pieces
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression, rational
from symcal.reals.calculus import limits
from symcal.reals.cells import Cell, NotReal, Pieces, open_cell, point_cell, signed
from symcal.reals.pieces import bound
from symcal.reals.signs import constants, sign_rules
from symcal.reals.signs.evidence import proof_of, proof_of_number
from symcal.runtime.memo import recall
from symcal.runtime.record import Record


class MovingNumber(sp.Dummy):  # type: ignore[misc]
    """Stands for a number that depends on a parameter and has no closed form. Two of them may or may not be equal."""


def written_number(number: Bound) -> sp.Expr:
    """In SymPy, with nothing lost: `read_number` gives the same number back."""
    if isinstance(number, float) or not any(atom.kind == "root" and atom.parametric for atom in number.all_atoms()):
        return expression(number)
    names = number.field.cache("moving numbers")
    return recall(names, number, lambda: MovingNumber(f"root_{len(names) + 1}", real=True))


def read_number(number: sp.Expr, field: Field) -> Bound:
    number = sp.S(number)
    if not number.has(MovingNumber):
        return bound(number, field)
    forms: list[Form] = [form for form, name in field.cache("moving numbers").items() if name == number]
    if not forms:
        raise Undecided("a number that depends on the parameter has no closed form")
    return forms[0]


class SignCell(Record):
    """A point, or an open interval that is not empty. Its ends do not tell which, since they are only written."""

    low: sp.Expr
    high: sp.Expr
    sign: int
    is_point: bool


def sign_cell(cell: Cell, sign: int) -> SignCell:
    low = written_number(cell.low)
    return SignCell(low, low if cell.is_point else written_number(cell.high), sign, cell.is_point)


class SignTable(Record):
    """`proofs` has one for each analytic piece and each point between two, in order. They are written when read."""

    cells: tuple[SignCell, ...]
    by_intervals: bool
    proofs: tuple[SignProof | NumberSign, ...]

    def only(self, *allowed: int) -> bool:
        return all(cell.sign in allowed for cell in self.cells)


def _inside(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Pieces:
    field = Field()
    return pieces.pieces(sp.S(formula), x, [open_cell(read_number(low, field), read_number(high, field), field)])


def sign_table(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> SignTable:
    """On the open interval."""
    parts = _inside(formula, x, low, high)
    runs: list[tuple[Cell, int]] = []
    for cell, sign in signed(parts):
        if len(runs) > 1 and not cell.is_point and runs[-2][1] == runs[-1][1] == sign:
            runs[-2:] = [(Cell(runs[-2][0].low, cell.high, cell.form), sign)]
        else:
            runs.append((cell, sign))
    by_intervals = any(sign_rules.table(cell.form, cell.low, cell.high).by_intervals for cell in parts)
    proofs = (proof_of_number(c.form) if c.is_point else proof_of(c.form, c.low, c.high, x) for c in parts)
    return SignTable(tuple(sign_cell(cell, sign) for cell, sign in runs), by_intervals, tuple(proofs))


def sign_of(number: sp.Expr) -> int:
    return constants.sign(read_number(number, Field()))


def enclose(number: sp.Expr, bits: int = 64) -> tuple[sp.Rational, sp.Rational]:
    value = read_number(number, Field())
    if isinstance(value, float) or value.parametric:
        raise Undecided(f"{number} is not one finite number")
    low, high = constants.enclosure(value, bits)
    return rational(low), rational(high)


def rational_between(low: sp.Expr, high: sp.Expr) -> sp.Rational:
    """The simplest one, strictly between."""
    field = Field()
    return rational(constants.rational_between(read_number(low, field), read_number(high, field)))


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
    start, stop = read_number(low, field), read_number(high, field)
    first, last = ([] if limits_at_ends or isinstance(end, float) else [point_cell(end)] for end in (start, stop))
    pieces.pieces(sp.S(formula), x, [*first, open_cell(start, stop, field), *last])
