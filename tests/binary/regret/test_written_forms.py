"""Shorter writings of the regret and of psi keep their values."""

import sympy as sp

import symcal
from symcal.symbolic.symbols import eta, q, theta

POS = "2/sqrt(q) + 2*sqrt(q) - 4"


def test_a_regret_in_the_roots_of_the_probabilities_is_a_square():
    regret = symcal.analyze(POS, neg="2*sqrt(q)", timeout=120).regret
    assert regret.formula == 2 * (sp.sqrt(eta) - sp.sqrt(q)) ** 2 / sp.sqrt(q)


def test_factoring_keeps_a_jump_at_an_end():
    regret = symcal.analyze(POS, neg="2*sqrt(q)*(2 - sign(1 - q))", timeout=120).regret
    assert regret.formula.subs({eta: 0, q: 1}) == regret(0, 1) == 4


def test_constants_cancel_in_psi():
    assert symcal.analyze("acos(sqrt(q))", timeout=120).psi.formula == sp.pi * theta / 4
