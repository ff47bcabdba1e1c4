"""The documents: every rule has its prose, and every statement shown is true."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import symcal
from symcal import proof
from symcal.documents import derivation, read_options
from symcal.documents.plots.simplex import simplex_picture
from symcal.documents.rendering import TEMPLATES
from symcal.proof.rules import Conclusion, Rule
from symcal.wording.verdicts import clause
from tests.documents.checks import compile_with_pdflatex, recheck
from tests.multiclass.test_losses import CASES, report_on

SHOWN = """softmax-cross-entropy-3 ranked-probability-4 cubic-rule-4 flat-spot-cubic-3 true-class-square-2 sparsemax-4
weston-watkins one-versus-all-logistic-4 logit-adjusted-3 pairwise-square-4 adversarial class-margins z-loss score-decay
max-logistic-2 constrained-harmless-corner pseudo-spherical mean-only weighted-pairwise adjusted-focal dice
entropy-plus-pairwise"""


@pytest.mark.parametrize("name", SHOWN.split())
def test_statements_are_true(name):
    report = report_on(name)
    document = derivation(report)
    assert recheck(document, probabilities=report.loss.prediction == "probability")
    assert document.tex.index("Is it classification-calibrated?") < document.tex.index(r"\begin{proof}")


def test_every_rule_has_a_macro_and_every_conclusion_a_wording():
    modules = [import_module(f"symcal.proof.{path.stem}") for path in Path(proof.__path__[0]).glob("multiclass*.py")]
    rules = {kind for m in modules for kind in vars(m).values() if getattr(kind, "__module__", "") == m.__name__}
    rules = {kind for kind in rules if issubclass(kind, Rule) and not kind.__subclasses__()}
    names = {object.__new__(kind).rule for kind in rules}
    macros = "".join(path.read_text() for path in (TEMPLATES / "vector").glob("*.tex"))
    untold = {"answer", "same_argument", "reduced", "of_softmax", "strictly_proper", "fewest_failing"}
    assert len(names) > 40 and names - set(re.findall(r"macro (\w+)\(", macros)) == untold
    for kind in (kind for kind in rules if issubclass(kind, Conclusion)):
        import_module(kind.__module__.replace(".proof.", ".wording."))
        assert kind in clause.registry


def test_a_family_is_proved_case_by_case_and_keeps_its_letter():
    document = derivation(symcal.analyze("-log(p[y]) + c*(1 - p[y])", params={"c": ">= -5"}))
    assert recheck(document, probabilities=True)
    assert "classification-calibrated for $c > -2$" in document.tex
    assert r"\bar{c}" in document.tex
    assert compile_with_pdflatex(document).startswith(b"%PDF")


@pytest.mark.parametrize("name", ["sparsemax-4", "adjusted-focal", "entropy-plus-pairwise"])
def test_long_formulas_stay_on_the_page(name):
    assert compile_with_pdflatex(derivation(report_on(name))).startswith(b"%PDF")


def test_the_example_that_is_asked_for(tmp_path):
    report = report_on("one-versus-all-hinge-3")
    assert "chooses class 3" in derivation(report, read_options(eta="0.25,0.4,0.35", ties="last")).tex
    symcal.analyze(CASES["softmax-cross-entropy-3"]["loss"], classes="K").write(tmp_path / "softmax.pdf")
    assert (tmp_path / "softmax.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "has_wrong"), [("crammer-singer-3", True), ("adversarial", False), ("brier-3", False)]
)
def test_the_simplex_is_dark_only_where_a_wrong_class_is_chosen(name, has_wrong):
    assert simplex_picture(report_on(name)._problem, None, None, ()).has_wrong is has_wrong
