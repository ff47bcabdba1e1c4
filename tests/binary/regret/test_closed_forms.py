"""Formulas in the form that a textbook gives them."""

import pytest
import sympy as sp

import symcal
from symcal import eta, q, theta
from symcal.reals.algebra.shortest_form import size

QUARTER = sp.Rational(1, 4)


def is_as_short_as(formula, textbook):
    points = [{eta: sp.Rational(a, 10), q: sp.Rational(b, 10), theta: sp.Rational(a, 10)} for a, b in ((2, 7), (9, 4))]
    assert all(abs((formula - textbook).subs(point).evalf(30)) < 1e-20 for point in points)
    return size(formula) <= size(textbook)


def test_divergences():
    norm = sp.sqrt(q**2 + (1 - q) ** 2)
    spherical = sp.sqrt(eta**2 + (1 - eta) ** 2) - (eta * q + (1 - eta) * (1 - q)) / norm
    assert is_as_short_as(symcal.analyze("spherical").regret.divergence, spherical)
    boosting = symcal.analyze("3*sqrt((1 - q)/q)").regret.divergence
    square = (sp.sqrt(eta) * sp.sqrt(1 - q) - sp.sqrt(q) * sp.sqrt(1 - eta)) ** 2
    assert is_as_short_as(boosting, 3 * square / (sp.sqrt(q) * sp.sqrt(1 - q)))


def test_an_arcsine_is_written_as_one():
    assert symcal.analyze("arcsine").canonical_link.formula == sp.asin(2 * eta - 1)


def test_psi_keeps_the_shape_of_the_bayes_risk():
    textbook = 1 - 16 * (1 - theta**2) / ((1 + theta) ** QUARTER + (1 - theta) ** QUARTER) ** 4
    assert is_as_short_as(symcal.analyze("arc-x4", timeout=120).psi.formula, textbook)


@pytest.mark.parametrize(
    ("source", "psi"), [("(1 - t)^2/(1 + (1 - t)^2)", theta / 2), ("(2 - t)^2/(1 + (2 - t)^2)", 4 * theta / 5)]
)
def test_psi_is_a_chord_below_a_gap_that_has_no_closed_form(source, psi):
    assert symcal.analyze(source, timeout=120).psi.formula == psi
