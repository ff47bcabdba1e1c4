import pytest
import sympy as sp

import symcal
from symcal import composite, eta, from_bayes_risk, from_weight, q, t

R = sp.Rational


@pytest.mark.parametrize(
    ("build", "source", "pos"),
    [
        (from_bayes_risk, "eta*(1 - eta)", (1 - q) ** 2),
        (from_bayes_risk, "-p*log(p) - (1 - p)*log(1 - p)", -sp.log(q)),
        (from_bayes_risk, 2 * sp.sqrt(eta * (1 - eta)), sp.sqrt((1 - q) / q)),
        (from_weight, 2, (1 - q) ** 2),
        (from_weight, "1/(eta*(1 - eta))", -sp.log(q)),
        (from_weight, "1/(2*(q*(1 - q))^(3/2))", sp.sqrt((1 - q) / q)),
    ],
)
def test_the_classic_rules(build, source, pos):
    assert build(source).pos == pos


@pytest.mark.parametrize(
    "weight", ["exp(q)", "exp(-q^2)", "1/(1 + q^2)", "abs(2*q - 1)", "1/(q*(1 - q))^2", "1/sqrt(q*(1 - q))"]
)
def test_a_rule_has_the_weight_that_it_was_built_from(weight):
    report = symcal.analyze(from_weight(weight))
    assert report.strictly_proper
    expected = symcal.read(weight, prediction="probability").pos.subs(q, R(3, 10))
    assert float(report.weight(0.3)) == pytest.approx(float(expected), rel=1e-13)


def test_a_kinked_bayes_risk_gives_a_rule_that_is_proper_but_not_strictly():
    report = symcal.analyze(from_bayes_risk("min(2*eta, 1 - eta)"))
    assert (report.proper.holds, report.strictly_proper.holds) == (True, False)
    assert report.bayes_risk("1/4") == R(1, 2)


@pytest.mark.parametrize(
    ("rule", "link", "options", "pos"),
    [
        ("log", "logit", {}, sp.log(1 + sp.exp(-t))),
        ("log", "canonical", {}, sp.log(1 + sp.exp(-t))),
        ("boosting", "log(q/(1 - q))/2", {}, sp.exp(-t)),
        ("boosting", "sigmoid(a*t)", {"params": {"a": 2}}, sp.exp(-t)),
        ("brier", "(1 + t)/2", {"scores": (-1, 1)}, (1 - t) ** 2 / 4),
        ("power", "2*q - 1", {"params": {"beta": 2}}, (1 - t) ** 2 / 2),
        ("brier", "identity", {}, (1 - q) ** 2),
    ],
)
def test_composite_losses(rule, link, options, pos):
    assert composite(rule, link, **options).pos == pos


@pytest.mark.parametrize("rule", ["spherical", "boosting"])
def test_the_canonical_link_makes_a_rule_convex(rule):
    report = symcal.analyze(composite(rule, "canonical"))
    assert report.convex
    assert float(report.minimizer(0.8)) == pytest.approx(float(symcal.analyze(rule).canonical_link(0.8)), rel=1e-13)


def test_splitting_and_composing_undo_each_other():
    report = symcal.analyze("weighted-log")
    assert composite(report.proper_rule, report.minimizer.formula) == report.loss


def test_a_rule_with_no_closed_form_takes_a_link():
    report = symcal.analyze(composite(from_weight("exp(-q^2)"), "logit"))
    assert report.minimizer.formula == sp.log(eta / (1 - eta))


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (from_bayes_risk, ["eta^2"], "must be concave, but this one is convex"),
        (from_bayes_risk, ["abs(2*eta - 1)"], "slope rises at 1/2"),
        (from_bayes_risk, ["1 if eta < 1/2 else 0"], "jumps at 1/2"),
        (from_bayes_risk, ["log"], "names a loss"),
        (from_weight, ["q - 1/2"], "cannot be negative"),
        (from_weight, [None], "must be a formula"),
        (composite, ["focal", "logit"], "must be proper"),
        (composite, ["hinge", "logit"], "loss of a probability"),
        (composite, ["log", "logti"], "unknown link"),
        (composite, ["log", "-q"], "strictly increasing"),
        (composite, ["log", "2*q - 1"], "infinite at t = -1"),
        (composite, ["brier", "(1 + t)/2"], "must give probabilities"),
        (composite, ["log", "q + exp(q)"], "give it as a formula in t"),
    ],
)
def test_bad_parts_are_refused(build, arguments, message):
    with pytest.raises(symcal.InputError, match=message):
        build(*arguments)
