import pytest
import sympy as sp

import symcal
from symcal.report.comparison import formulas
from symcal.report.comparison.equations import read_equation, verdict_on

CUBIC = "t^4/4 + t^2/2 - t"
ROOT = "sqrt((eta - 1/2)^2 + 1/27)"


def verdict(loss, claim, **options):
    report = symcal.analyze(loss, **options)
    return verdict_on(read_equation(claim, report.loss), report)


@pytest.mark.parametrize(
    ("loss", "claim"),
    [
        ("squared", "minimizer = 2*eta - 1"),
        ("squared", "t^*(p) = 2p - 1"),
        ("logistic", r"$g(\eta) = \log\frac{\eta}{1-\eta}$"),
        ("logistic", "g = 2*atanh(2*eta - 1)"),
        ("(2*atan(t) - 1)^2", "g = tan((2*eta - 1)/2)"),
        ("hinge", "g = sign(2*eta - 1)"),
        ("hinge", "g = (2*eta - 1)/abs(2*eta - 1)"),
        ("zero-one", "g = eta if eta >= 1/2 else -3"),
        ("hinge", "bayes_risk = 1 - abs(2*eta - 1)"),
        ("exponential", "H = 2*sqrt(eta*(1 - eta))"),
        ("exponential", "ψ(θ) = 1 - sqrt(1 - θ^2)"),
        ("max(0, -t)", "psi = 0"),
    ],
)
def test_right_formulas(loss, claim):
    assert verdict(loss, claim).holds is True


@pytest.mark.parametrize(
    "formula",
    ["2/sqrt(3)*sinh(asinh(3*sqrt(3)*(2*eta - 1)/2)/3)", f"cbrt(eta - 1/2 + {ROOT}) + cbrt(eta - 1/2 - {ROOT})"],
)
def test_a_minimizer_of_which_we_have_no_closed_form(formula):
    assert symcal.analyze(CUBIC).minimizer.formula is None
    assert verdict(CUBIC, f"g = {formula}").holds is True
    assert verdict(CUBIC, f"g = {formula} + (eta > 0.999)/10^20").holds is False


@pytest.mark.parametrize(("head", "formula"), [("H", "4*eta*(1 - eta)"), ("psi", "theta^2")])
def test_h_and_psi_need_no_closed_form_of_ours(monkeypatch, head, formula):
    closed = formulas.risk_of
    monkeypatch.setattr(formulas, "risk_of", lambda span: None if span.optimal[0].kind == "arc" else closed(span))
    monkeypatch.setattr(formulas.psi_transform, "transform", lambda analysis: None)
    assert verdict("squared", f"{head}(x) = {formula.replace('theta', 'x').replace('eta', 'x')}").holds is True
    assert verdict("squared", f"{head} = {formula} if {formula} > 1/100 else 0").holds is False


@pytest.mark.parametrize(
    ("loss", "claim", "curve"),
    [
        ("squared", "g = 2*eta", "minimizer"),
        ("squared", "g = 2*eta - 1 if eta < 0.99 else 1", "minimizer"),
        ("hinge", "g = 2*eta - 1", "minimizer"),
        ("focal", "g = eta", "minimizer"),
        ("(1 - t^2)^2 - t", "g = 0", "minimizer"),
        ("hinge", "H = 2*min(eta, 1 - eta) if eta != 1/3 else 7", "bayes_risk"),
        ("logistic", "H = -eta*log2(eta) - (1 - eta)*log2(1 - eta)", "bayes_risk"),
        ("exponential", "psi = theta^2/2", "psi"),
        ("focal", "psi = theta^2", "psi"),
    ],
)
def test_a_wrong_formula_has_a_true_witness(loss, claim, curve):
    found, report = verdict(loss, claim), symcal.analyze(loss)
    equation = read_equation(claim, report.loss)
    at = found.witness[equation.variable.name]
    assert found.holds is False
    assert float(found.witness["claimed"]) == pytest.approx(float(equation.formula.subs(equation.variable, at)))
    assert float(found.witness["actual"]) == pytest.approx(float(getattr(report, curve)(at)))
    assert float(found.witness["claimed"]) != pytest.approx(float(found.witness["actual"]))


@pytest.mark.parametrize(
    ("loss", "claim", "reason"),
    [
        ("zero-one", "g = 2*eta - 1", "At eta = 1/2 the formula gives 0"),
        ("zero-one", "g = 1 if eta >= 1/2 else 1/100 - eta", "the minimizers are t < 0"),
        ("sigmoid", "g = eta", "there is no minimizer"),
        ("squared", "g = log(2*eta - 1)", "no real value"),
        ("1 - t", "H = 0", "-oo"),
    ],
)
def test_other_ways_to_be_wrong(loss, claim, reason):
    found = verdict(loss, claim)
    assert found.holds is False and reason in found.reason


def test_a_formula_with_a_parameter():
    assert verdict("-w*log(q)", "g = w*eta/(w*eta + 1 - eta)", neg="-log(1 - q)", params={"w": "> 0"}).holds is True
    found = verdict("focal", "g = eta", params={"gamma": ">= 0"})
    assert (found.holds, found.holds_on, found.fails_on) == (False, sp.FiniteSet(0), sp.Interval.open(0, sp.oo))


@pytest.mark.parametrize(("loss", "claim"), [("hinge", "risk = 1"), ("hinge", "g = x"), ("-log(p[y])", "H = 0")])
def test_refusals(loss, claim):
    with pytest.raises(symcal.InputError):
        verdict(loss, claim)
