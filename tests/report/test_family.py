import math
import time

import pytest
import sympy as sp

import symcal
from symcal.binary.claims import calibration
from symcal.runtime.deadline import check_time
from tests.answer_keys import cases, formula, report_of
from tests.proof import binary_checker, sign_checker


@pytest.mark.parametrize("case", cases("parametric"))
def test_regions_of_the_answer_key(case):
    def values(condition):
        return sp.Reals if condition == "True" else formula(condition, case["parameter"]).as_set()

    allowed = values(case["range"])
    report = report_of(case, params={case["parameter"]: allowed})
    for name, condition in case["regions"].items():
        verdict = getattr(report, name)
        expected = sp.S.EmptySet if condition == "False" else values(condition) & allowed
        assert (verdict.holds_on, verdict.fails_on) == (expected, allowed - expected), name
        assert verdict.holds is (expected == allowed)
    binary_checker.check({name: getattr(report, name).proof for name in case["regions"]}, report.loss)
    sign_checker.check(*(getattr(report, name).proof for name in case["regions"]))


@pytest.mark.parametrize(
    ("loss", "claim", "expected"),
    [
        ("c*max(0, 1 - t) + max(0, 1 - t)^2", "ovr_consistent", sp.Interval.Lopen(0, 4)),
        ("min(exp(-t), c)", "ovr_consistent", sp.Interval(2 * sp.sqrt(2), sp.oo)),
        ("(1 - q)^c", "proper", sp.FiniteSet(2)),
        ("log(1 + (1 - t)^2/c^2)", "minimizer_unique", sp.Interval(1, sp.oo)),
    ],
)
def test_boundaries_are_exact(loss, claim, expected):
    assert getattr(symcal.analyze(loss, params={"c": "> 0"}), claim).holds_on == expected


def test_a_refutation_names_a_member_and_its_witness():
    witness = symcal.analyze("-log(q) + c*(1 - q)", params={"c": sp.Reals}).calibrated.witness
    assert witness["parameters"]["c"] <= -2
    member = symcal.analyze("-log(q) + c*(1 - q)", params=witness["parameters"])
    assert float(member.minimizer(witness["eta"])) == pytest.approx(float(witness["prediction"]))


def test_closed_forms_hold_the_parameter():
    report = symcal.analyze("-w*log(q)", neg="-log(1 - q)", params={"w": "> 0"})
    w, eta = report.loss.parameters[0].symbol, symcal.eta
    assert sp.simplify(report.minimizer.formula - w * eta / (w * eta + 1 - eta)) == 0
    assert report.threshold == 1 / (1 + w)
    with pytest.raises(symcal.InputError, match="give a value"):
        report.minimizer(0.3)


def test_closed_forms_split_by_case():
    report = symcal.analyze("max(0, 1 - t) + c*t^2", params={"c": ">= 0"})
    c = report.loss.parameters[0].symbol
    for value in ("0", "1/4", "1/2", "3"):
        member = symcal.analyze("max(0, 1 - t) + c*t^2", params={"c": value})
        for name in ("minimizer", "bayes_risk"):
            for eta in ("1/10", "2/5"):
                found = getattr(report, name).formula.subs(c, sp.Rational(value)).subs(symcal.eta, sp.Rational(eta))
                assert found == getattr(member, name)(eta)


def test_two_parameters():
    report = symcal.analyze(
        "-alpha*(1 - q)^gamma*log(q)",
        neg="-(1 - alpha)*q^gamma*log(1 - q)",
        params={"alpha": "0 < alpha < 1", "gamma": ">= 0"},
    )
    assert str(report.threshold) == "1 - alpha"
    assert report.minimizer_increasing.holds is True
    assert report.calibrated.holds is False and report.calibrated.holds_on is None


def test_two_parameters_that_compete():
    report = symcal.analyze("exp(-a*t)", neg="exp(b*t)", params={"a": "> 0", "b": "> 0"})
    assert report.minimizer_increasing.holds is True
    assert report.calibrated.holds is False
    assert report.calibrated.witness["parameters"] == {"a": 2, "b": 1}
    assert "give a or b a value" in report.calibrated.reason


def test_optima_can_be_ordered_where_they_cannot_be_found():
    report = symcal.analyze("log(1 + c*log(1 + exp(-t)))", params={"c": "> 0"})
    assert report.calibrated.holds and report.ovr_consistent.holds


def test_a_slope_at_the_truth_refutes_properness_where_the_envelope_is_hard():
    verdict = symcal.analyze("-log(q) + c*(1 - q)^2 + (1 - q)", params={"c": sp.Reals}).proper
    assert verdict.fails_on == sp.Reals


def test_a_parameter_that_enters_linearly_is_decided_by_intervals():
    holds_on = symcal.analyze("exp(-t^3) + c*exp(-t)", params={"c": ">= 0"}, timeout=60).convex.holds_on
    # The largest value of -(d/dt)^2 exp(-t^3) / exp(-t).
    best = max((6 * t - 9 * t**4) * math.exp(t - t**3) for t in (k / 10**5 for k in range(10**5)))
    assert float(holds_on.start) == pytest.approx(best, rel=1e-8) and holds_on.end == sp.oo


def test_what_was_decided_survives_a_case_that_overruns(monkeypatch):
    choose = calibration.friendliest

    def stuck_below_zero(flaws):
        if flaws[0].low.field.ranges:
            time.sleep(2.1)
            check_time()
        return choose(flaws)

    monkeypatch.setattr(calibration, "friendliest", stuck_below_zero)
    verdict = symcal.analyze("exp(-c*t)", params={"c": sp.Reals}, timeout=2).calibrated
    assert verdict.holds is None
    assert "is not decided for" in verdict.reason and verdict.holds_on is not None


@pytest.mark.parametrize(("name", "a", "value"), [("minimizer", -1, 0), ("psi", -1, 0), ("bayes_risk", 0, 1)])
def test_a_case_that_divides_by_zero_is_left_alone_where_it_does_not_hold(name, a, value):
    report = symcal.analyze("max(0, 1 - t, 1 - a*t)", params={"a": "real"})
    formula = getattr(report, name).formula
    values = {symbol: sp.S(a if symbol.name == "a" else "1/7") for symbol in formula.free_symbols}
    assert type(formula) is sp.Piecewise and formula.subs(values) == value


def test_a_printed_table_gives_the_cases_in_words_and_a_csv_as_one_formula(tmp_path):
    table = symcal.table(["max(0, 1 - a*t)"], params={"a": "real"}, columns="psi")
    assert str(table).endswith("for a <= 0: 0; for a > 0: theta")
    table.write(tmp_path / "psi.csv")
    assert "Piecewise((0, a <= 0), (theta, a > 0))" in (tmp_path / "psi.csv").read_text()
    table.write(tmp_path / "psi.tex")
    assert r"\begin{cases}" in (tmp_path / "psi.tex").read_text()
