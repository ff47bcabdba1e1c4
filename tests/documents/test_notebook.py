import symcal


def test_results_are_typeset():
    report = symcal.analyze("max(0, 1 - t)")
    assert r"H(\eta) = 2\min(\eta, 1 - \eta)" in report._repr_markdown_()
    assert "| classification-calibrated | **Proved.**" in report._repr_markdown_()
    assert report.ovr_consistent._repr_markdown_().startswith("**Refuted.**")
    assert report.psi._repr_latex_() == r"$\displaystyle \theta$"
    assert "(1 - t)_{+}" in report.loss._repr_latex_()
