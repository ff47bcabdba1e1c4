import pytest

import symcal
from symcal.documents.latex.notation import Notation
from symcal.documents.latex.prose import prose


def test_results_are_typeset():
    report = symcal.analyze("max(0, 1 - t)")
    assert r"H(\eta) = 2\min(\eta, 1 - \eta)" in report._repr_markdown_()
    assert "| classification-calibrated | **Proved.**" in report._repr_markdown_()
    assert report.ovr_consistent._repr_markdown_().startswith("**Refuted.**")
    assert report.psi._repr_latex_() == r"$\displaystyle \theta$"
    assert "(1 - t)_{+}" in report.loss._repr_latex_()


@pytest.mark.parametrize(
    ("sentence", "latex"),
    [
        ("At eta = 1/2, 3 classes can't tie.", r"At $\eta = 1/2$, 3 classes can't tie."),
        ("It is sqrt(2)/2 (or 2^(1/3)).", r"It is $\sqrt{2}/2$ (or $2^{1/3}$)."),
        ("eta in (0, 1), one-versus-rest", r"$\eta$ in $(0, 1)$, one-versus-rest"),
        ("It is 1/5 + 2*log(2), or exp(-1).", r"It is $1/5 + 2 \log(2)$, or $e^{- 1}$."),
        ("It is exp(t)^2.", r"It is $\exp(t)^{2}$."),
        ("It is 1/2*log(3).", r"It is $1/2 \cdot \log(3)$."),
        ("y_true is 50% of t)", r"y\_true is 50\% of $t$)"),
    ],
)
def test_mathematics_in_a_sentence(sentence, latex):
    assert prose(sentence, Notation()) == latex
