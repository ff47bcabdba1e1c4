import pytest
import sympy as sp

from symcal import eta, theta
from symcal.binary.claims import one_versus_rest, ordering
from symcal.report.workbench import Workbench
from tests.answer_keys import cases, formula, report_of
from tests.proof import binary_checker, sign_checker


def check_the_sufficient_condition(case, report):
    """It never contradicts the envelope."""
    analysis = Workbench(report).analysis
    is_ordered = ordering.is_ordered(analysis)
    assert not is_ordered or one_versus_rest.fewest_failing_classes(analysis) is None
    assert ordering.calibrated(analysis) is None or case["claims"]["calibrated"]
    assert ordering.increasing(analysis) is None or report.minimizer_increasing.holds
    if case["id"] in ("logistic", "focal-rule-2", "dwd", "hinge"):
        assert is_ordered is (case["id"] != "hinge")


@pytest.mark.parametrize("case", cases("binary"))
def test_claims_values_and_formulas(case):
    report = report_of(case)
    for name, expected in case["claims"].items():
        verdict = getattr(report, name)
        assert verdict.holds is expected, f"{name}: {verdict.reason}"
        assert bool(verdict.witness) is not expected
    binary_checker.check({name: getattr(report, name).proof for name in case["claims"]}, report.loss)
    sign_checker.check(*(getattr(report, name).proof for name in case["claims"]))
    check_the_sufficient_condition(case, report)
    for classes, expected in case.get("ovr", {}).items():
        assert report_of(case, classes=int(classes)).ovr_consistent.holds is expected
    for name, variable in (("minimizer", eta), ("bayes_risk", eta), ("psi", theta)):
        curve = getattr(report, name)
        for place, expected in case.get("values", {}).get(name, {}).items():
            assert float(curve(place)) == pytest.approx(expected, rel=1e-10, abs=1e-14)
            if curve.formula is not None:
                found = curve.formula.subs(variable, sp.Rational(place)).evalf(30)
                assert float(found) == pytest.approx(expected, rel=1e-10, abs=1e-14)
        if name in case.get("closed", {}):
            difference = curve.formula - formula(case["closed"][name], "eta", "theta")
            for k in (7, 41, 59, 93):
                assert abs(difference.subs(variable, sp.Rational(k, 101)).evalf(30, chop=True)) < 1e-20


@pytest.mark.parametrize("case", cases("field"))
def test_questions_from_the_field(case):
    report = report_of(case)
    assert {name: getattr(report, name).holds for name in case["claims"]} == case["claims"]
    for name, table in case.get("values", {}).items():
        assert {place: float(getattr(report, name)(place)) for place in table} == pytest.approx(table, rel=1e-10)
    for name in {"threshold", "distortion"} & case.keys():
        assert float(getattr(report, name)) == pytest.approx(case[name], rel=1e-10)
