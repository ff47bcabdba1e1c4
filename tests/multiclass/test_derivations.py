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


def is_closed(latex):
    """Every reference has its label, and every lemma is used."""
    labels, references = (set(re.findall(rf"\\{command}\{{([^}}]*)", latex)) for command in ("label", "(?:eq)?ref"))
    return references <= labels and {label for label in labels if label.startswith("lemma")} <= references


def text(report, **options):
    latex = derivation(report, read_options(**options)).tex
    assert is_closed(latex)
    return " ".join(latex.split())


@pytest.mark.parametrize("name", SHOWN.split())
@pytest.mark.slow
def test_statements_are_true(name):
    report = report_on(name)
    document = derivation(report)
    assert recheck(document, probabilities=report.loss.prediction == "probability")
    assert document.tex.index("Is it classification-calibrated?") < document.tex.index(r"\begin{proof}")
    assert is_closed(document.tex) and "by computer" not in document.tex


@pytest.mark.parametrize(
    ("loss", "options", "steps"),
    [
        ("softmax", {}, [r"T''(\theta) - 1 = \frac{\theta^{2}}{(1 + \theta)(1 - \theta)} > 0"]),
        ("(1 - p[y])**3", {}, ["F_{2}(q) = -3q^{2}(1 - q)", "with the limit $-0.432$"]),
        ("sum(log(1 + exp(s[k] - s[y])) for k in classes)", {}, [r"\frac{(1 - e^{t})^{2}}{4(1 + e^{t})^{2}} \ge 0"]),
        ("sum(log(1 + exp(s[k])) for k in classes if k != y)", {"sum_to_zero": True}, [r"F_{1}(t) \ge 13/50"]),
        ("(1 - p[y])**3", {"classes": 2}, ["$1/2 < a < 1$ & $2a - 1$ & $1/2$ & $1/8$"]),
        ("(1 - p[y])**3", {"classes": 2, "assume": "max(eta) >= 3/4"}, ["that do not occur by chords"]),
        ("-y*log(p[y])", {"classes": 2}, [r"\psi_{2}''(\theta) = \frac{4}{(1 + \theta)(1 - \theta)(3 - \theta)}"]),
    ],
)
@pytest.mark.slow
def test_regret_transfer_argues_its_inequalities(loss, options, steps):
    report = symcal.analyze(loss, timeout=None, **{"classes": 3} | options)
    shown = text(report, only="psi")
    assert all(step in shown for step in steps) and "computer" not in shown
    assert recheck(derivation(report), probabilities=report.loss.prediction == "probability")


NORMALIZED = "log(p[y])/sum(log(p[k]) for k in classes)"
ABSTAINING = {"classes": "K", "target": "abstain(1/4)"}


@pytest.mark.parametrize(
    ("loss", "options", "steps"),
    [
        (NORMALIZED, {}, [r"Inside the simplex, $\log p_{1} \le 0$"]),
        (NORMALIZED, {"noise": "1/5"}, [r"quotient of \[ \frac{7}{10}\log p_{1} \]", "tends to $1/10$ as $h$"]),
        ("a*exp(-s[y] - s[1])", {"params": {"a": "> 0"}}, ["F'(t) = -2a e^{-2t} < 0", "which is $0$"]),
        ("exp(-s[y]) + expert*exp(-s[K + 1])", {"target": "defer"}, ["F'(t) = -e^{-t} < 0"]),
        ("softmax", ABSTAINING | {"decode": "margin(1)"}, ["this is strictly proper", "scores so low"]),
        ("-log(p[y]) - log(p[K + 1])/2", ABSTAINING, ["$b = 0$ and $c = 1/2$", "those of the largest weight"]),
    ],
)
@pytest.mark.slow
def test_a_refutation_by_a_limit_or_by_fewer_classes_shows_its_steps(loss, options, steps):
    shown = text(symcal.analyze(loss, timeout=None, **{"classes": 3} | options), only="calibrated")
    assert all(step in shown for step in steps) and "computer" not in shown


def test_every_rule_has_a_macro_and_every_conclusion_a_wording():
    modules = [import_module(f"symcal.proof.{path.stem}") for path in Path(proof.__path__[0]).glob("multiclass*.py")]
    rules = {kind for m in modules for kind in vars(m).values() if getattr(kind, "__module__", "") == m.__name__}
    rules = {kind for kind in rules if issubclass(kind, Rule) and not kind.__subclasses__()}
    names = {object.__new__(kind).rule for kind in rules}
    macros = "".join(path.read_text() for path in (TEMPLATES / "multiclass").glob("*.tex") if path.stem != "lemmas")
    untold = {"answer", "same_argument", "reduced", "strictly_proper", "fewest_failing"}
    assert len(names) > 40 and names - set(re.findall(r"macro (\w+)\(", macros)) == untold
    for kind in (kind for kind in rules if issubclass(kind, Conclusion)):
        import_module(kind.__module__.replace(".proof.", ".wording."))
        assert kind in clause.registry


@pytest.mark.slow
def test_a_family_is_proved_case_by_case_and_keeps_its_letter():
    document = derivation(symcal.analyze("-log(p[y]) + c*(1 - p[y])", params={"c": ">= -5"}))
    assert recheck(document, probabilities=True)
    assert "classification-calibrated for $c > -2$" in document.tex
    assert "at its vertex this quadratic is" in document.tex and "by computer" not in document.tex
    assert r"\bar{c}" in document.tex
    assert compile_with_pdflatex(document).startswith(b"%PDF")


@pytest.mark.parametrize("name", ["sparsemax-4", "adjusted-focal", "entropy-plus-pairwise"])
@pytest.mark.slow
def test_long_formulas_stay_on_the_page(name):
    assert compile_with_pdflatex(derivation(report_on(name))).startswith(b"%PDF")


def test_the_example_that_is_asked_for(tmp_path):
    report = report_on("one-versus-all-hinge-3")
    assert "chooses class~3" in derivation(report, read_options(eta="0.25,0.4,0.35", ties="last")).tex
    symcal.analyze(CASES["softmax-cross-entropy-3"]["loss"], classes="K").write(tmp_path / "softmax.pdf")
    assert (tmp_path / "softmax.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "has_wrong"), [("crammer-singer-3", True), ("adversarial", False), ("brier-3", False)]
)
def test_the_simplex_is_dark_only_where_a_wrong_class_is_chosen(name, has_wrong):
    assert simplex_picture(report_on(name)._problem, None, ()).has_wrong is has_wrong


@pytest.mark.parametrize(
    ("finding", "theorems", "has", "lacks"),
    [
        ("calibrated", 1, r"\liminf", "proper"),
        ("proper", 1, "is strictly proper", "calibrated"),
        ("strictly_proper", 1, "Savage (1971)", "on top"),
        ("bayes_risk", 2, "the Bayes risk $H(\\eta)$ of the loss", "regret"),
        ("regret", 2, r"\begin{corollary}", "calibrated"),
    ],
)
def test_only_prints_a_finding_and_what_it_rests_on(finding, theorems, has, lacks):
    shown = text(report_on("brier-3"), only=finding)
    assert shown.count(r"\begin{theorem}") == theorems and has in shown and lacks not in shown
    assert r"\section{" not in shown and "self-contained" not in shown


def test_only_says_what_is_absent():
    assert "No closed form was found for the regret" in text(report_on("dice"), only="regret")
    with pytest.raises(symcal.InputError, match="nothing on proper"):
        text(report_on("weston-watkins"), only="proper")


@pytest.mark.slow
def test_a_lemma_is_credited_and_proved_on_request():
    report = report_on("pairwise-exponential-3")
    assert "Compare Zhang (2004)" in text(report) and "A split changes" not in text(report)
    assert "A split changes" in text(report, self_contained=True)
    assert "A split changes" in text(report, only="calibrated")


@pytest.mark.parametrize(
    ("loss", "has"),
    [
        ("min(0, 2/5 - p[y]) - p[y]", "Neither slope jumps upward"),
        ("(2/5 - p[y])**3 - sum(p[k]**2 for k in classes)", r"+ 2 h^{(m)}(c)$ for even $m$"),
        ("min(1, 3 - 3*p[y])", "just above $b$"),
    ],
)
def test_each_variant_of_the_falling_entry_is_proved(loss, has):
    assert has in text(symcal.analyze(loss, classes=3), only="calibrated")


@pytest.mark.slow
def test_a_member_that_is_a_known_loss_is_no_case_of_its_own():
    report = symcal.analyze(
        "sum(log(1 + a*exp(s[k] - s[y])) for k in classes if k != y)", classes=2, params={"a": "> 0"}
    )
    shown = text(report)
    assert r"\emph{Let}" not in shown and "softmax" not in shown and "figure" not in shown


def test_a_symmetric_table_of_vertices_is_whole():
    loss = "sum(max(0, 1 + s[k] - s[y], 2*(s[k] - s[y])) for k in classes if k != y) + max(0, 1 - s[y])"
    shown = text(symcal.analyze(loss, classes=3, sum_to_zero=True), only="calibrated")
    assert "$(1/3, 1/3, -2/3)$ & $(5/3, 5/3, 17/3)$ & $8/3$" in shown and "$(0, 3, 8)$" in shown
    assert "$(3, 0, 8)$" not in shown and "These are the first" not in shown and "shift" not in shown


def test_a_claim_that_always_fails_is_not_said_to_fail_sometimes():
    shown = text(symcal.analyze("(1 - p[y]**r)/r", classes="K", params={"r": "(0, 1]"}), only="proper")
    assert r"For every $K \ge 2$ and for $0 < r \le 1$, the loss \eqref{loss} is not proper" in shown
    assert "h(" not in shown and "h'" not in shown


def test_a_piecewise_linear_proof_lists_its_vertices():
    shown = text(report_on("structured-hinge"), only="calibrated")
    assert "$(0, 1, 0)$ & $(2, 0, 2)$ & $13/10$" in shown


def test_rounding_makes_no_tie():
    shown = text(symcal.analyze("logsumexp(s) - s[y] + 10**6*sum(s[k]**2 for k in classes)", classes=3))
    assert r"(1.333 \times 10^{-7}," in shown and "ties go to" not in shown


@pytest.mark.parametrize(("sign", "moves"), [("-", "rises"), ("+", "falls")])
def test_the_table_of_optimal_scores_says_which_way_they_move(sign, moves):
    loss = f"max(0, 1 {sign} s[y])**2 + sum(exp(-({sign}s[k])) for k in classes if k != y)"
    shown = text(symcal.analyze(loss, classes=3), only="calibrated")
    assert f"$1/3 < a < 1$ & one point, which {moves} strictly" in shown


@pytest.mark.slow
def test_a_stated_conjugate_and_a_list_of_weights_are_printed():
    assert r"\in \Delta" in text(symcal.analyze("entmax", timeout=None))
    assert "is entry $k$ of $(1, 2, 4)$" in text(
        symcal.analyze("-w[y]*log(p[y])", params={"w": [1, 2, 4]}, timeout=None)
    )
