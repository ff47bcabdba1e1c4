"""Antiderivatives on (0, 1), where the roots of q and 1 - q can be substituted away before the general method is tried.

SymPy's integral of the rational function suggests a closed form, and differentiating it back proves it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import lcm

import sympy as sp

from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.substitution import composed, value_at
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.calculus.antiderivatives import elementary
from symcal.reals.calculus.integrals import antiderivative
from symcal.reals.cells import NotReal, open_cell
from symcal.reals.pieces import pieces
from symcal.reals.signs import sign_rules
from symcal.symbolic.symbols import q

MAX_DEGREE = 24

_DUMMY = sp.Symbol("s", real=True)


def closed_primitive(slope: Form, low: Bound, high: Bound, at: Form) -> Form | None:
    """On a cell inside (0, 1) that holds `at`."""
    simple = antiderivative(slope, at)
    if not any(atom.kind == "integral" for atom in simple.all_atoms()):
        return simple
    for inner, back in _substitutions(slope, at):
        if (found := optional(partial(_by_substitution, slope, inner, back, low, high, at))) is not None:
            return found
    return optional(partial(elementary, slope, at))


def _substitutions(slope: Form, at: Form) -> Iterator[tuple[Form, Form]]:
    """q as a function of u, and u as a function of q. They rationalize the roots of q, of 1 - q or of their ratio."""
    field, x = slope.field, slope.field.x
    degree = lcm(*(e.denominator for monomial in simplified(slope).terms for _, e in monomial))
    if degree == 1:
        yield x, x
    elif degree <= 4:
        power = field.power(x, degree)
        for inner, base in ((power, x), (1 - power, 1 - x), (power / (1 + power), x / (1 - x))):
            yield inner, field.power(base, Fraction(1, degree), at)


def _by_substitution(slope: Form, inner: Form, back: Form, low: Bound, high: Bound, at: Form) -> Form | None:
    from sympy.integrals.rationaltools import ratint

    integrand = expression(composed(slope, inner, value_at(back, at)) * inner.derivative(), _DUMMY)
    scale, integrand = integrand.as_independent(_DUMMY, as_Add=False)
    if integrand.has(sp.Function, sp.NumberSymbol) or any(not p.exp.is_Integer for p in integrand.atoms(sp.Pow)):
        return None
    above, below = (sp.Poly(part, _DUMMY) for part in sp.fraction(sp.together(integrand)))
    if max(above.degree(), below.degree()) > MAX_DEGREE or any(f.degree() > 2 for f, _ in below.factor_list()[1]):
        return None
    guess = scale * ratint(above.as_expr() / below.as_expr(), _DUMMY, real=True)
    guess = guess.replace(sp.log, lambda argument: sp.log(argument**2, evaluate=False) / 2)
    with suppress(NotReal):
        cells = pieces(guess, _DUMMY, [open_cell(low, high, slope.field).holding(back)])
        if len(cells) == 1 and sign_rules.is_zero(cells[0].form.derivative() - slope, low, high):
            return cells[0].form
    return None


def primitive(slope: Form, at: Form, value: Form) -> sp.Expr:
    """The function of q on (0, 1) with this slope, and this value at `at`."""
    field = slope.field
    if (found := closed_primitive(slope, field.zero, field.one, at)) is not None:
        return expression(found - value_at(found, at) + value, q, at)
    return expression(value) + sp.Integral(expression(slope, _DUMMY, at), (_DUMMY, expression(at), q))
