"""Where a product of atoms is above a level: an increasing function is undone on both sides."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import sympy as sp

from symcal.functions import ELEMENTARY
from symcal.proof.signs import IncreasingMap
from symcal.reals.algebra import to_sympy
from symcal.reals.algebra.forms import Atom, Bound, Exponent, Form, Monomial
from symcal.reals.signs import constants, polynomials, sign_rules
from symcal.reals.signs.tables import ProvedSigns, constant, known_positive, product, sum_of

_U = sp.Symbol("u", real=True)


def mapped(
    form: Form, scale: Form, outer: Callable[[sp.Expr], sp.Expr], left: Form, right: Form, difference: ProvedSigns
) -> ProvedSigns:
    """`form` is scale * (outer(left) - outer(right)), and `difference` is the table of left - right."""
    return (difference if constants.sign(scale) > 0 else -difference).proved(
        form,
        difference.low,
        difference.high,
        lambda w: IncreasingMap(w.number(scale), sp.Lambda(_U, outer(_U)), w(left), w(right), w.table(difference)),
    )


def above(generator: Monomial, level: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    """The table of `generator - level`."""
    field = level.field
    if len(generator) == 1 and generator[0][0].kind != "exp":
        atom, exponent = generator[0]
        return atom_above(atom, level, low, high) if exponent == 1 else _power_above(atom, exponent, level, low, high)
    direction, term = constants.sign(level), field.term(generator)
    if any(factor.zeros for factor, _ in sign_rules.powers(generator, low, high)):
        return None
    alone = sign_rules.table(term, low, high)
    if (side := alone.signs[0]) != direction:
        return sum_of(term - level, low, high, [alone, constant(-level, low, high)])
    left, right = field.log(term * side, constants.point_between(low, high, level)), field.log(level * side)
    if side < 0:
        left, right = right, left
    return mapped(term - level, field.one, sp.exp, left, right, sign_rules.table(left - right, low, high))


def _power_above(atom: Atom, exponent: Exponent, level: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    field, direction = level.field, constants.sign(level)
    base, power = field.of(atom), field.of(atom, exponent)
    odd = exponent.denominator == 1 and exponent % 2
    if not odd and direction <= 0:
        alone = sign_rules.table(power, low, high)
        return sum_of(power - level, low, high, [alone, constant(-level, low, high)]) if direction else alone
    root = field.power(level * direction, 1 / Fraction(exponent)) * direction
    if (difference := atom_above(atom, root, low, high)) is None:
        return None
    if not odd and exponent.denominator == 1:
        if (lower := atom_above(atom, -root, low, high)) is None:
            return None
        base, root, exponent = base * base, root * root, exponent // 2
        difference = product(base - root, low, high, [(difference, 1), (lower, 1)])
    return mapped(power - level, field.one, lambda u: u ** to_sympy.rational(exponent), base, root, difference)


def atom_above(atom: Atom, level: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    field, inner = level.field, atom.argument
    value = field.of(atom)

    def undone(outer: Callable[[sp.Expr], sp.Expr], scale: int, threshold: Form) -> ProvedSigns:
        difference = sign_rules.table(inner - threshold, low, high)
        return mapped(value - level, field.number(scale), outer, inner, threshold, difference)

    def beyond(bound: Form, side: int) -> ProvedSigns | None:
        """The level is at or past the bound of the atom's values on that side."""
        room = known_positive((bound - value) * side, low, high)
        short = product(value - bound, low, high, [(constant(field.number(-side), low, high), 1), (room, 1)])
        return sum_of(value - level, low, high, [short, constant(bound - level, low, high)])

    match atom.kind:
        case "variable":
            return polynomials.line(value - level, field.one, level).within(low, high)
        case "base":
            return sign_rules.table(inner - level, low, high)
        case "log":
            return undone(sp.log, 1, field.exp(level))
        case "atan":
            side = constants.sign(level)
            if side and constants.sign(2 * level * side - field.pi) >= 0:
                return beyond(field.pi * side / 2, side)
            return undone(sp.atan, 1, field.tan(level))
        case "erfc":
            if constants.sign(level) <= 0:
                return beyond(field.zero, -1)
            if constants.sign(level - 2) >= 0:
                return beyond(field.number(2), 1)
            return None if constants.sign(level - 1) else undone(lambda u: -sp.erfc(u), -1, field.zero)
    function = ELEMENTARY[atom.kind]
    if function.zero is None or not function.is_monotone or constants.sign(level):
        return None
    return undone(function.symbolic, 1, field.number(function.zero))
