"""Losses on which the engine once erred or gave up, each with its right answer."""

import pytest
import sympy as sp

import symcal
from symcal import eta, q, reals, t
from symcal.binary.regret import psi_transform
from tests.soundness.formulas import Formula, mp, mpf
from tests.soundness.oracle import Oracle, Problem
from tests.soundness.properties import analyzed
from tests.soundness.referee import CLAIMS, Referee, claims_of, close

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("pos", "neg", "at", "risk"),
    [
        ("0 if q == 1 else 1 - log(q)", None, "1", 0),
        ("-log(q)", "0 if q == 0 else 1 + q", "0", 0),
        ("-log(q)", "log(q) + q", "0.5", 0),
    ],
)
def test_the_closed_form_of_h_holds_at_the_edge_of_its_domain(pos, neg, at, risk):
    report = symcal.analyze(pos, neg=neg)
    assert report.bayes_risk(at) == Formula(report.bayes_risk.formula, eta.name)(mpf(at)) == risk


def test_weighted_minima_cross_at_an_exact_probability():
    pos = "atan((1 - t)**2/(1 + (1 - t)**2))"
    report = symcal.analyze(pos, neg=pos.replace("- t", "+ t") + "/4")
    assert report.threshold == sp.Rational(1, 5)
    assert report.psi(0.6) == 0


def test_arcs_that_trace_the_same_costs_tie():
    # The loss sees t only through t^3 - t, which takes every small value on both sides of 0.
    assert symcal.analyze("(1 - t**3 + t)**2").calibrated.holds is False


@pytest.mark.parametrize(
    "loss",
    [
        sp.sqrt(1 + t**2) - t, -sp.asinh(t), -sp.atan(t), sp.exp(-(t**2)) - t, sp.erfc(t), 1 - sp.tanh(t),
        -q * sp.log(q), sp.sqrt((1 - q) / q),
    ],
    ids=str,
)  # fmt: skip
def test_a_loss_and_its_gradient_get_the_same_findings(loss):
    (variable,) = loss.free_symbols
    direct, integrated = symcal.analyze(loss), symcal.analyze(loss.diff(variable), gradient=True)
    for claim in CLAIMS:
        assert bool(getattr(integrated, claim)) == bool(getattr(direct, claim))
    offset = loss.subs(variable, 0 if variable is t else sp.S.Half)
    for probability in (0, 0.3, 0.5):
        expected = float(direct.bayes_risk(probability) - offset)
        assert float(integrated.bayes_risk(probability)) == pytest.approx(expected, rel=1e-12)


def test_angles_that_add_up_to_pi_are_not_zero():
    # At a modest precision the ball of 1/tiny is the whole line.
    tiny = sp.exp(sp.Rational(1, 10**70)) - 1
    angles = sp.atan(tiny, evaluate=False) + sp.atan(1 / tiny, evaluate=False)
    assert (reals.sign_of(angles + sp.pi / 2), reals.sign_of(angles - sp.pi / 2)) == (1, 0)


@pytest.mark.parametrize("exponent", [sp.Rational(3, 2), sp.Rational(123, 100), sp.Rational(-5, 2)])
def test_a_radical_meets_a_level_in_closed_form(exponent):
    level = sp.S.Half if exponent > 0 else sp.S(2)
    _, zero, _ = reals.sign_table((1 - q) ** exponent - level, q, 0, 1).cells
    assert sp.simplify(zero.low - 1 + level ** (1 / exponent)) == 0


def test_logarithms_of_conjugate_surds_cancel_inside_a_product():
    assert reals.sign_of(sp.log(sp.sqrt(13) - 3) ** 2 - (sp.log(4) - sp.log(sp.sqrt(13) + 3)) ** 2) == 0


@pytest.mark.parametrize(
    "problem",
    [
        Problem("max(abs(t)*sqrt(4 + t**2)/4, exp(-t))"),
        Problem("q**2 + 0.37*(1 - erf(q))", variable="q"),
        Problem("1 - exp(-(asinh(t) - 1)**2)"),
        Problem("tanh(max(abs(1 - t)**3, 2))"),
        Problem("log(1 + (1 - q)**1.23)", variable="q"),
        Problem("1 - q", "max(-sqrt(q)*log(1 - q), erfc(1 - q)) if q > 0.1 else 3", "q"),
        Problem("abs(1/2 - q**(3/2))", variable="q"),
        Problem(
            "0 if t > 0.3 else (asinh(2*t + 3/2) - 1)**2",
            "0 if t < -0.3 else (asinh(3/2 - 2*t) - 1)**2/4",
            scores=("-1/2", "1/2"),
        ),
    ],
    ids=lambda problem: problem.pos,
)
def test_exact_ties_are_proved(problem):
    referee = Referee(problem, analyzed(problem, 60), thorough=False)
    for claim in claims_of(problem):
        referee.verdict(claim)


def test_psi_may_leave_zero_only_at_its_last_point():
    # q = 1 is free for a sure positive, and infinitely dear at any other eta.
    psi = symcal.analyze("0 if q == 1 else 1 + q", neg="-log(1 - q)").psi
    assert psi(0.99) == 0 and float(psi(1)) == pytest.approx(float(sp.log(2)), rel=1e-12)
    assert psi.formula.subs(symcal.theta, 1) == sp.log(2)


def test_the_last_point_of_psi_follows_the_parameter():
    report = symcal.analyze("0 if q == 1 else c - log(q)", neg="0 if q == 0 else 1 - log(1 - q)", params={"c": "> 0"})
    for c in (mpf("0.25"), mpf(4)):
        assert close(Formula(report.psi.formula, "theta", c=c)(mpf(1)), min(c, 1) + mp.log(2))


def test_a_value_of_psi_does_not_wait_for_a_closed_form(monkeypatch):
    monkeypatch.setattr(psi_transform, "CLOSED_FORM_SHARE", 0.001)
    problem = Problem("abs(1 - t)", "erfc(-t)")
    value, upper = analyzed(problem, 60).psi(0.1), Oracle(problem).hull(mpf("0.1"), 11)
    assert upper - 1e-4 < float(value) < upper + 1e-12


def test_psi_sees_a_shallow_start_of_the_gap():
    problem = Problem("abs((asinh(t) - 1)**2 - 0.37)", "exp(t) if t >= 2 else pi/2 + atan(t + 1/2)")
    value, upper = analyzed(problem, 60).psi(0.6), Oracle(problem).hull(mpf("0.6"), 7)
    assert upper - 1e-5 < float(value) < upper + 1e-12
