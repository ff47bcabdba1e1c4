import symcal


def test_results_are_typeset():
    report = symcal.analyze("max(0, 1 - t)")
    assert r"H(\eta) = 2\min(\eta, 1 - \eta)" in report._repr_markdown_()
    assert "| classification-calibrated | **Proved.**" in report._repr_markdown_()
    assert report.ovr_consistent._repr_markdown_().startswith("**Refuted.**")
    assert report.psi._repr_latex_() == r"$\displaystyle \theta$"
    assert "(1 - t)_{+}" in report.loss._repr_latex_()


def test_a_verdict_on_a_family_names_its_witness_and_no_empty_set():
    shown = symcal.analyze("max(0, 1 - a*t)", params={"a": "a > 0"}).minimizer_unique._repr_markdown_()
    assert shown.endswith("parameters a = $1$.") and "emptyset" not in shown
