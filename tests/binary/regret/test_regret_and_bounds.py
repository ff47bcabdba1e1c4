from functools import cache

import pytest
import sympy as sp

import symcal
from symcal import eps, eta, q, t
from symcal.report import serialize
from symcal.wording.plain_text import plain
from tests.binary.regret import brute_force

pytestmark = pytest.mark.slow

R = sp.Rational

# The last three are not in the catalog.
RULES = {
    "log": ("log", None),
    "brier": ("brier", None),
    "spherical": ("spherical", None),
    "boosting": ("boosting", None),
    "logistic": ("logistic", None),
    "exponential": ("exponential", None),
    "squared": ("squared", None),
    "savage": ("savage", None),
    "madaboost": ("madaboost", None),
    "focal": ("focal", None),
    "log plus brier": ("-log(q) + 3*(1 - q)^2", None),
    "lopsided": ("(1 - q)^2 + (1 - q)^3", "5*q^2/2 - q^3"),
    "quartic": ("max(0, 1 - t)^4", None),
}

NARROW_WELL = "log(1 + exp(-t)) - 5*max(0, 1 - 2*10^6*abs(t + 22/7))"


@cache
def report(source, neg=None):
    return symcal.analyze(source, neg=neg, timeout=None)


@pytest.mark.parametrize("name", RULES)
def test_the_regret_is_a_bregman_divergence_and_each_bound_is_valid_and_tight(name):
    found = report(*RULES[name])
    assert found.minimizer_increasing
    brute = brute_force.BruteForce(found.loss)
    for check in brute_force.CHECKS:
        check(found, brute)


@pytest.mark.parametrize(
    ("source", "grid", "checks"),
    [
        ("lum", {"reach": 64}, ["pinsker"]),
        ("cauchy", {}, ["transfer"]),
        ("symmetric-cross-entropy", {}, ["transfer"]),
        ("cost-weighted", {}, ["regret"]),
        ("normalized-cross-entropy", {}, ["regret"]),
        (NARROW_WELL, {"probes": (-22 / 7, 22 / 7)}, ["derivatives", "regret", "pinsker"]),
        ("0 if t < -50 else log(1 + exp(-t))", {"reach": 64}, ["derivatives", "regret", "pinsker"]),
    ],
)
def test_losses_that_mislead_a_plain_grid(source, grid, checks):
    brute = brute_force.BruteForce(report(source).loss, **grid)
    for name in checks:
        getattr(brute_force, f"check_{name}")(report(source), brute)


@pytest.mark.parametrize("name", ["hinge", "dwd", "sigmoid", "correntropy", "cost-weighted"])
def test_losses_with_kinks_agree_with_brute_force(name):
    brute = brute_force.BruteForce(report(name).loss)
    for check in (brute_force.check_inverse_link, brute_force.check_transfer, brute_force.check_hessian):
        check(report(name), brute)


@pytest.mark.parametrize(
    ("source", "name", "multiple"),
    [
        ("log", "Kullback-Leibler divergence", 1),
        ("-log(q)/log(2)", "Kullback-Leibler divergence", 1 / sp.log(2)),
        ("probit", "Kullback-Leibler divergence", 1),
        ("brier", "squared distance", 1),
        ("modified-huber", "squared distance", 4),
        ("boosting", None, None),
        ("dwd", None, None),
        ("-log(q) + (1 - q)^2/10^60", None, None),
    ],
)
def test_a_divergence_is_named_only_if_it_is_a_multiple(source, name, multiple):
    assert (report(source).regret.name, report(source).regret.multiple) == (name, multiple)


def test_the_itakura_saito_divergence_has_the_weight_that_names_it():
    found = symcal.analyze(symcal.from_weight("1/q^2 + 1/(1 - q)^2"))
    assert found.regret.name == "Itakura-Saito divergence"
    value = found.regret.divergence.subs({eta: R(1, 3), q: R(4, 5)})
    assert float(value) == pytest.approx(float(found.regret("1/3", "4/5")), rel=1e-13)


def test_the_completed_square_holds_beyond_the_range_of_the_link():
    regret = report("squared").regret
    assert sp.expand(regret.formula - (t - (2 * eta - 1)) ** 2) == 0
    assert regret.formula.is_Pow
    assert regret("3/4", 3) == R(25, 4)
    assert report("squared-hinge").regret("3/4", 3) == R(13, 4)


def test_regret_at_the_ends():
    assert report("log").regret(0, 0) == 0
    assert report("log").regret("1/2", 0) == sp.oo
    with pytest.raises(symcal.InputError, match=r"q must lie in \[0, 1\]"):
        report("log").regret(0.5, 2)
    with pytest.raises(ValueError, match="no regret"):
        report("unhinged").regret(0.7, 1)


def test_the_regret_formula_keeps_an_isolated_value_at_an_end():
    dearer, cheaper = report("5 if q == 0 else (1 - q)^2"), report("0 if q == 1 else 1 - log(q)")
    assert dearer.regret.formula.subs({eta: R(1, 2), q: 0}) == dearer.regret("1/2", 0) == R(9, 4)
    assert (dearer.regret.name, cheaper.regret.name) == ("squared distance", None)
    assert cheaper.regret.formula.subs(q, R(1, 2)).subs(eta, 1) == 1 + sp.log(2)


def test_the_proper_rule_takes_the_value_of_the_loss_at_a_jump():
    found = report("(1 - t)^2 + (t <= 0)", "(1 + t)^2 + (t > 0)")
    assert [partial.subs(q, R(1, 2)) for partial in (found.proper_rule.pos, found.proper_rule.neg)] == [2, 1]
    assert found.regret.divergence.subs({eta: R(9, 10), q: R(1, 2)}) == found.regret(0.9, 0)


def test_a_tiny_ridge_rules_out_a_linear_transfer_bound():
    # The gap is at most the maximum of theta*t/4 - t^2/10^9, a parabola in theta that is too narrow for a grid.
    found = report("1/(1 + exp(t)) + t^2/10^9")
    assert found.transfer_bound.power == 2
    least_loss = brute_force.BruteForce(found.loss, reach=32).bayes_risk(1)
    assert float(found.transfer_bound.constant) == pytest.approx(0.5 - least_loss, rel=1e-9)


def test_the_transfer_bound_sees_a_wrong_report_that_is_cheap_only_for_a_certain_label():
    bound = report("1/100 if q == 0 else 1 - q", "q + max(0, 1/(10*q) - 1)").transfer_bound
    assert (bound.constant, bound.power) == (R(1, 100), 1)


def test_a_kink_is_a_point_mass_of_the_weight():
    found = report("cost-weighted")
    assert (found.weight.formula, found.weight.point_masses) == (0, {R(3, 10): 1})
    assert found.regret("1/2", "1/5") == R(1, 5)
    with pytest.raises(ValueError, match="point mass of 1"):
        found.weight(0.3)
    with pytest.raises(ValueError, match="jumps from -7/10 to 3/10"):
        found.canonical_link(0.3)
    assert report("log").weight(0) == sp.oo


@pytest.mark.parametrize(
    ("source", "constant"),
    [
        ("log", 2),
        ("logistic", 2),
        ("brier", 1),
        ("spherical", R(1, 2)),
        ("madaboost", R(27, 16)),
        ("dwd", 1),
        ("correntropy", 8 * sp.exp(-16)),
        ("hinge", None),
        ("focal", None),
        ("unhinged", None),
        ("(1 - q)^3*(1 + 3*q)", None),
    ],
)
def test_pinsker_constants(source, constant):
    assert report(source).pinsker_constant == constant


def test_a_narrow_dip_of_the_weight_sets_the_constant():
    rule = symcal.from_weight("min(2, 1/10 + 10^9*abs(q - 1/7))")
    assert symcal.analyze(rule).pinsker_constant == R(1, 20)


@pytest.mark.parametrize(
    ("source", "constant", "power"),
    [
        ("hinge", 1, 1),
        ("zero-one", 1, 1),
        ("sigmoid", R(1, 2), 1),
        ("dwd", R(1, 2), 1),
        ("logistic", R(1, 2), 2),
        ("squared", 1, 2),
        ("spherical", 1 - sp.sqrt(2) / 2, 2),
        ("cauchy", sp.log(2), 2),
    ],
)
def test_transfer_constants(source, constant, power):
    bound = report(source).transfer_bound
    assert (sp.expand(bound.constant - constant), bound.power) == (0, power)


def test_the_textbook_transfer_bounds():
    assert report("hinge").transfer_bound.formula == eps
    assert report("logistic").transfer_bound.formula.doit() == sp.sqrt(2 * eps)
    assert report("logistic").transfer_bound("1/8") == R(1, 2)
    with pytest.raises(symcal.InputError, match="cannot be negative"):
        report("logistic").transfer_bound(-1)


def test_there_may_be_no_transfer_constant():
    assert report("perceptron").transfer_bound is None
    flat = symcal.analyze(symcal.from_weight("(2*q - 1)^2"))
    assert flat.calibrated
    assert flat.transfer_bound is None


def test_two_competing_minima_with_no_closed_form_are_enclosed():
    found = report("(t^2 - 1)^2 - t")
    brute_force.check_transfer(found, brute_force.BruteForce(found.loss))
    constant = found.transfer_bound.constant
    assert constant.high - constant.low < 1e-12
    assert float(constant) == pytest.approx(float(found.psi("1e-7")) * 1e7, rel=1e-6)


@pytest.mark.parametrize(
    ("source", "rule", "link"),
    [
        ("logistic", -sp.log(q), sp.log(eta / (1 - eta))),
        ("exponential", sp.sqrt((1 - q) / q), sp.log(eta / (1 - eta)) / 2),
    ],
)
def test_the_split_into_a_rule_and_a_link(source, rule, link):
    found = report(source)
    assert (found.proper_rule.pos, found.minimizer.formula) == (rule, link)
    assert symcal.analyze(found.proper_rule).strictly_proper


def test_where_there_is_no_rule_to_give():
    assert report("hinge").proper_rule is None
    assert report("log").proper_rule is report("log").loss
    with pytest.raises(symcal.Undecided, match="no closed form"):
        _ = report("focal").proper_rule


def test_a_loss_given_by_its_gradient_has_a_rule():
    found = symcal.analyze("-1/(1 + exp(t))", gradient=True)
    assert sp.expand_log(found.proper_rule.pos + sp.log(2 * q), force=True).expand() == 0
    assert (found.pinsker_constant, found.transfer_bound.constant) == (2, R(1, 2))


@pytest.mark.parametrize(
    ("pos", "neg", "constant"),
    [
        ("min((1 - t)^2, 3)", None, 4),
        ("min(log(1 + exp(-t)), 2)", None, 2),
        ("(1 - t)^2 if t < 1/2 else 1/4", "(1 + t)^2 if t < 1/2 else 9/4", None),
        ("(1 - t)^2 if t < 1/5 else 3/5", "(1 + t)^2 if t < 1/5 else 3/2", R(1, 4)),
        ("(1 - t)^2 if abs(t) > 1/2 else 3/4", "(1 + t)^2 if abs(t) > 1/2 else 3/4", 4),
        ("(1 - t)^2 if abs(t) >= 1/2 else 6/5", "(1 + t)^2 if abs(t) >= 1/2 else 6/5", None),
        ("min((1 - t)^2, 3)", "min((1 + t)^2, 5/2)", 4),
    ],
)
def test_a_flat_part_behind_a_kink_leaves_a_pinsker_bound(pos, neg, constant):
    found = symcal.analyze(pos, neg=neg, timeout=120)
    assert found.pinsker_constant == constant
    assert float(constant or 0) == pytest.approx(brute_force.least_quotient(found.loss), abs=0.01, rel=0.02)


@pytest.mark.parametrize("source", ["1 - t", "max(-t, -2*t)", "max(-t, 1 - 3*t, -2*t + 1)", "-t^2"])
def test_the_formula_of_the_bayes_risk_says_where_it_is_minus_infinity(source):
    curve = symcal.analyze(source, timeout=120).bayes_risk
    assert all(curve.formula.subs(eta, R(k, 12)) == curve(R(k, 12)) for k in range(13))


@pytest.mark.parametrize("source", ["3^(-t)", "7^(-t) + 1/3"])
def test_numbers_of_thousands_of_digits_are_written(source):
    found = symcal.analyze(source, scores=(-10000, 10000), timeout=120)
    assert sp.sympify(serialize.value(found.bayes_risk(1))) == found.bayes_risk(1)
    assert sp.sympify(plain(found.bayes_risk(1))) == found.bayes_risk(1)
