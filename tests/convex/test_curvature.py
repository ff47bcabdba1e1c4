"""The rules of composition must never call a function convex that is not."""

import pytest
import sympy as sp

from symcal.convex.affine import chart, ignores_shifts
from symcal.convex.certified_minimum import minimum
from symcal.convex.curvature import Space
from symcal.multiclass.forms.expansion import entries

a, b, c = VARIABLES = entries("s", 3)
LOG_SUM = sp.log(sp.exp(a) + sp.exp(b) + sp.exp(c))


@pytest.mark.parametrize(
    ("formula", "convex"),
    [
        (LOG_SUM - a, True),
        (sp.Max(0, 1 + sp.Max(b, c) - a) ** 2, True),
        (sp.sqrt(1 + a**2 + (b - c) ** 2), True),
        (a**2 + a * b + b**2 + sp.exp(c), True),
        (sp.Max(0, a - b) ** 2 - sp.Max(0, a - b - 1) ** 2, True),
        (a**2 + 3 * a * b + b**2, False),
        ((sp.Max(a, b) - 1) ** 2, False),
        (LOG_SUM**2, False),
        (sp.log(1 + a**2 + b**2), False),
        (sp.Min(sp.exp(a), sp.exp(b)), False),
        (sp.Max(0, a) * sp.Max(0, b), False),
        (sp.sqrt(sp.Abs(a) + sp.Abs(b)), False),
        (sp.Piecewise((a**2, a < 1), (a**2 + 1, True)) + b, False),
    ],
)
def test_convexity(formula, convex):
    assert Space(VARIABLES, "scores").curved(formula) is convex


@pytest.mark.parametrize(
    ("formula", "ignores"),
    [(LOG_SUM - a, True), (sp.exp(a) / (sp.exp(b) + sp.exp(c)), True), (LOG_SUM - 2 * a, False), (a * (b - c), False)],
)
def test_shifts(formula, ignores):
    assert ignores_shifts(formula, VARIABLES) is ignores


@pytest.mark.parametrize(
    ("formula", "conditions", "least"),
    [
        (LOG_SUM - (2 * a + b + c) / 4, (), 3 * sp.log(2) / 2),
        (LOG_SUM - (2 * a + b + c) / 4, (b - a,), sp.log(4) / 4 + 3 * sp.log(sp.Rational(8, 3)) / 4),
        (sp.Abs(a - b - 1) + sp.Abs(b - c) + sp.exp(c - a), (), sp.exp(-1)),
        (sp.cosh(a - 700) + b**2 + sp.Abs(c), (), 1),
    ],
)
def test_the_bracket_holds_the_least_value(formula, conditions, least):
    found = minimum(formula, chart([formula], VARIABLES, "scores"), conditions)
    assert found.low <= sp.N(least, 60) <= found.high < found.low + 1e-13


def test_an_infimum_that_is_only_approached_gets_no_false_bound():
    formula = sp.exp(a - c) + (b - c) ** 2
    assert minimum(formula, chart([formula], VARIABLES, "scores")).low <= 0
