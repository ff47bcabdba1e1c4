"""Every record obeys the same laws, against mpmath."""

import pytest
import sympy as sp
from flint import arb, fmpq

import symcal
from symcal.functions import ELEMENTARY
from symcal.reals import enclose
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.to_sympy import expression

x = sp.Symbol("x", real=True)
POINTS = [sp.Rational(n, 7) for n in (-30, -9, -3, 2, 5, 11, 26)]
TINY = sp.Rational(1, 10**25)
every = pytest.mark.parametrize("function", ELEMENTARY.values(), ids=ELEMENTARY)


def values(function):
    found = {point: function.symbolic(point).evalf(30) for point in POINTS}
    return {point: value for point, value in found.items() if value.is_real}


@every
def test_the_engine_and_flint_agree_with_mpmath(function):
    for point, value in values(function).items():
        low, high = enclose(function.symbolic(point, evaluate=False))
        assert low - TINY <= sp.Rational(value) <= high + TINY and high - low < 1e-12
        assert float(function.enclose(arb(fmpq(point.p, point.q)))) == pytest.approx(float(value))


@every
def test_its_stated_facts_hold(function):
    found = values(function)
    assert function.is_total == (len(found) == len(POINTS)) or function.name in ("tan", "cot", "coth")
    assert not function.is_positive or min(found.values()) > 0
    assert not function.is_monotone or sorted(found.values()) in (list(found.values()), list(found.values())[::-1])
    assert function.zero is None or all((value > 0) == (point > function.zero) for point, value in found.items())
    assert (function.slope is None) != (function.definition is None)
    if function.slope:
        field = Field()
        assert sp.simplify(expression(function.slope(field, field.x), x) - function.symbolic(x).diff(x)) == 0


@every
def test_each_spelling_is_read(function):
    shift = 2 if function.name == "acosh" else sp.Rational(1, 4)
    for name in (function.name, *function.spellings):
        loss = symcal.read(f"{name}({shift} + q/2)")
        assert float(loss.pos.subs(symcal.q, 1)) == pytest.approx(float(function.symbolic(shift + sp.S.Half)))
