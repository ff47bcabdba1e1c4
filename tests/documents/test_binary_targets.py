"""Derivations of binary losses for other targets."""

import pytest

import symcal
from symcal.documents import derivation
from symcal.documents.options import DocumentOptions
from tests.documents.checks import compile_with_pdflatex, recheck

UNEVEN = [["9/10", "1/10"], ["3/10", "7/10"]]
PROBLEMS = {
    "cost": ("logistic", {"target": "cost(1/4)"}),
    "band": ("max(0, 1 - t, 1 - 3*t)", {"target": "abstain(1/4)", "decode": "band(-1/2, 1/2)"}),
    "noise": ("-log(q)", {"noise": "1/5"}),
    "tolerant": ("sigmoid", {"noise": "1/5"}),
    "limit": ("sigmoid", {"noise": UNEVEN, "target": [[0, 2], [1, 0]]}),
    "assumed": ("(1 - t)**2", {"assume": "abs(2*eta - 1) >= 1/5"}),
    "unbounded": ("exp(-t) - t", {"target": "cost(1/2)"}),
    "no formula": ("exp(-t)", {"target": "abstain(1/4)", "decode": "band(-1, 1)"}),
    "infinite": ("-log(q)", {"target": "cost(0)", "decode": "threshold(0)"}),
    "rate": ("hinge", {"noise": "rho", "params": {"rho": "[0, 1]"}}),
    "level": ("logistic", {"target": "cost(c)", "decode": "threshold(x)", "params": {"c": "(0, 1)", "x": "real"}}),
}


def document(name, *only):
    loss, options = PROBLEMS[name]
    return derivation(symcal.analyze(loss, timeout=60, **options), DocumentOptions(only=only))


@pytest.mark.slow
@pytest.mark.parametrize("name", PROBLEMS)
def test_its_statements_hold_and_it_compiles(name):
    shown = document(name)
    assert "classification-calibrated" not in shown.tex and "excess error" not in shown.tex
    recheck(shown)
    compile_with_pdflatex(shown)


def test_a_refutation_is_followed_by_the_decoder_that_fits():
    shown = " ".join(document("cost", "calibrated").tex.split())
    assert r"stands for predicting negative" in shown and r"as $1/4 > 1/6$" in shown
    assert r"With the threshold at $t = -\log 3$ instead, the loss is calibrated." in shown
    assert "transform" not in shown


def test_a_claim_of_shape_is_not_proved_for_the_noisy_loss_in_place_of_the_given_one():
    with pytest.raises(symcal.InputError, match="leave the noise out"):
        document("noise", "convex")


@pytest.mark.parametrize(
    ("loss", "options", "phrases"),
    [
        ("hinge", {}, ["its slope is $-2/5$ just left and $1/5$ just right of $t = -1$"]),
        ("logistic", {}, [r"$0$ at $t = \log \frac{2}{3}$", r"\frac{3\eta - 1}{2}\,\phi'(-\log 2)$ is negative"]),
        (
            "exp(-t)",
            {"decode": "threshold(-log(2)/2)"},
            [r"\ell_{-}'\left(-\frac{\log 2}{2}\right) = \frac{\sqrt{2}}{2}"],
        ),
        ("-log(q)", {"noise": "1/5"}, [r"no $q \le 2/5$ does better"]),
        ("logistic", {"target": [[1, 0], [0, 2]]}, [r"not best there is action 2, and only $t \le"]),
        ("(1 - t)**2", {"target": "cost(1/sqrt(2))"}, ["lies above its tangent"]),
    ],
)
@pytest.mark.slow
def test_the_slopes_of_a_convex_loss_settle_a_threshold_without_the_minimizers(loss, options, phrases):
    report = symcal.analyze(loss, timeout=60, **{"target": "cost(1/3)"} | options)
    shown = derivation(report, DocumentOptions(only=("calibrated",)))
    text = " ".join(shown.tex.split())
    assert [phrase for phrase in phrases if phrase not in text] == [] and r"\label{cases}" not in text
    recheck(shown)
