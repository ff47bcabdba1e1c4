import pytest

from symcal.binary.analysis import Analysis
from symcal.binary.claims.ordering import calibrated, increasing, is_ordered
from tests.answer_keys import cases, report_of


@pytest.mark.parametrize("case", cases("binary"))
def test_the_sufficient_test_never_contradicts_the_envelope(case):
    report = report_of(case, classes="K")
    analysis = Analysis(report.loss)
    assert not is_ordered(analysis) or report.ovr_consistent.holds
    assert calibrated(analysis) is None or case["claims"]["calibrated"]
    assert increasing(analysis) is None or report.minimizer_increasing.holds
    if case["id"] in ("logistic", "focal-rule-2", "dwd", "hinge"):
        assert is_ordered(analysis) is (case["id"] != "hinge")
