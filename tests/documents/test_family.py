import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import mpmath as mp
import pytest
import sympy as sp

import symcal
from symcal.documents import derivation, read_options
from symcal.documents.conversion import convert
from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.notation import Notation
from symcal.documents.latex.structures import Printer
from symcal.proof.steps import Named
from tests.documents.brute_force import Meanings
from tests.documents.checks import compile_with_pdflatex, evaluate, recheck

pytestmark = pytest.mark.slow

FOCAL = "-(1-q)^gamma*log(q)"
FAMILIES = {
    "focal": (FOCAL, None, {"gamma": ">= 0"}),
    "poly-1": ("-log(q) + epsilon*(1 - q)", None, {"epsilon": sp.Reals}),
    "ridge-hinge": ("max(0, 1 - t) + c*t^2", None, {"c": ">= 0"}),
    "class-weight": ("w*log(1 + exp(-t))", "log(1 + exp(t))", {"w": "> 0"}),
    "correntropy": ("1 - exp(-(1 - t)^2/(2*sigma^2))", None, {"sigma": "> 0"}),
    "capped": ("min(exp(-t), c)", None, {"c": "> 0"}),
    "two-weights": ("a*log(1 + exp(-t))", "b*log(1 + exp(t))", {"a": "> 0", "b": "> 0"}),
    "weighted-focal": (f"alpha*({FOCAL})", "-(1-alpha)*q^gamma*log(1-q)", {"alpha": "0 < alpha < 1", "gamma": ">= 0"}),
}
SHOWN = {
    "focal": [r"Strictly proper & $\gamma = 0$ & $\gamma > 0$", r"needs the bound $\log q \ge", "tends to $-1 \\ne 0$"],
    "poly-1": [r"$\epsilon \ne 0$", r"calibrated & $\epsilon > -2$ & $\epsilon \le -2$", r"Case 3:} $\epsilon > -2$"],
    "ridge-hinge": [r"$c \ge 1/6$ & $0 \le c < 1/6$", r"Case 3:} $c \ge 1/2$", r"needs $\eta_{1} > 1/3$"],
    "class-weight": [r"$w = 1$ & $w \ne 1$", r"by Lemma~\ref{criterion} the loss is not classification-calibrated"],
    "correntropy": [r"Unique minimizer & $\sigma \ge 1$", "beaten by its mirror image", r"the root in $(-1, 1)$"],
    "capped": [r"$c \ge 2\sqrt{2}$", "The conclusions are those of Case 1"],
    "two-weights": ["Not decided for", "classification-calibrated exactly when this is $1/2$"],
    "weighted-focal": [r"$\alpha = 1/2$ and $\gamma = 0$", r"$\eta = 1 - \alpha$"],
}


@cache
def report_of(name):
    pos, neg, params = FAMILIES[name]
    return symcal.analyze(pos, neg=neg, params=params, timeout=None)


@cache
def document_of(name):
    return derivation(report_of(name))


def recheck_member(report, document, values):
    """The statements whose range has these values, with each name checked against a search on that member."""
    statements = []
    for statement in document.statements:
        where = dict(statement.where)
        if all(symbol in where and where[symbol].contains(value) for symbol, value in values.items()):
            where |= {symbol: sp.FiniteSet(value) for symbol, value in values.items()}
            statements.append(replace(statement, where=tuple(where.items())))
    loss = report._family.member(values)
    regions = [span for s in statements for x, span in s.where if x == loss.variable and isinstance(span, sp.Interval)]
    with mp.workdps(50):
        marks = {evaluate(end.xreplace(values), {}) for span in regions for end in span.args[:2]}
        return recheck(statements, samples=1, meanings=Meanings(loss, marks))


@pytest.mark.parametrize("name", FAMILIES)
def test_the_proposition_is_proved_by_hand_and_every_statement_is_true(name):
    document = document_of(name)
    assert [phrase for phrase in SHOWN[name] if phrase not in document.tex] == []
    assert "computer" not in document.tex
    assert "computation alone" not in document.tex
    assert recheck(document) >= 8


@pytest.mark.parametrize("name", FAMILIES)
def test_every_statement_carries_the_range_of_its_case(name):
    parameters = {parameter.symbol for parameter in report_of(name).loss.parameters}
    assert [s for s in document_of(name).statements if not parameters <= dict(s.where).keys()] == []


@pytest.mark.parametrize(
    ("name", "value"), [("focal", "1/2"), ("ridge-hinge", "1/6"), ("ridge-hinge", "1/2"), ("capped", "3")]
)
def test_the_names_mean_what_a_search_finds_for_one_member(name, value):
    report = report_of(name)
    assert recheck_member(report, document_of(name), {report.loss.parameters[0].symbol: sp.Rational(value)}) >= 5


def test_a_root_that_moves_with_the_parameter_is_named_by_its_equation():
    document = derivation(symcal.analyze("max(0, 1 - t) + c*exp(t) + t^2", params={"c": "0 < c < 1"}, timeout=None))
    assert "with no short formula" in document.tex
    assert "computation alone" not in document.tex
    assert recheck(document) >= 5


def theorem_on(name, only, **options):
    document = derivation(report_of(name), read_options(only=only, **options))
    assert set(re.findall(r"\\(?:eq)?ref\{(.*?)\}", document.tex)) <= set(re.findall(r"\\label\{(.*?)\}", document.tex))
    assert r"\section{" not in document.tex
    return document


@pytest.mark.parametrize(
    ("name", "only", "shown", "left_out"),
    [
        ("ridge-hinge", "calibrated", [r"\phi'(0) = -1 < 0", "Theorem~2 of Bartlett"], ["tabular", "one-versus-rest"]),
        ("class-weight", "calibrated", ["if and only if $w = 1$", r"\ne 0$"], ["best score"]),
        ("capped", "calibrated", ["never rises", "follow as for $0 < c < 1$"], ["tabular"]),
        ("ridge-hinge", "ovr_consistent", [r"for $K = 3$ if and only if $c \ge 1/6$"], ["calibrated"]),
        ("ridge-hinge", "psi", [r"H^{-}(\eta) = 1$", "Their risk"], ["other values", "unique"]),
        ("ridge-hinge", "minimizer", [r"\frac{2\eta - 1}{2c}"], ["other values", "Their risk"]),
        ("ridge-hinge", "threshold", ["the threshold is $1/2$"], ["tabular"]),
        ("ridge-hinge", "symmetric", ["it is not symmetric"], [r"\eta", "convex"]),
        ("class-weight", "threshold", ["change sides of $0$"], ["calibrated"]),
        ("focal", "bayes_risk", [r"For $\gamma = 0$, the slopes", "For the other values we have no closed form"], []),
        ("focal", "strictly_proper", [r"if and only if $\gamma = 0$"], [r"\begin{lemma}"]),
    ],
)
def test_one_finding_is_a_theorem_with_just_what_it_needs(name, only, shown, left_out):
    document = theorem_on(name, only)
    assert [phrase for phrase in shown if phrase not in document.tex] == []
    assert [phrase for phrase in left_out if phrase in document.tex] == []
    assert recheck(document, samples=1) >= 1


def test_the_convex_test_is_proved_only_on_request():
    proofs = [theorem_on("ridge-hinge", "calibrated", self_contained=flag).tex for flag in (False, True)]
    assert [tex.count(r"\begin{proof}") for tex in proofs] == [1, 2]


def test_a_linear_family_is_unbounded_and_has_no_threshold_where_it_is_constant():
    report = symcal.analyze("1 - c*t", params={"c": ">= 0"}, timeout=None)
    assert r"\phi \to -\infty" in derivation(report, read_options(only="calibrated")).tex
    assert derivation(report, read_options(only="threshold,bayes_risk")).tex.count("change sides") == 1


def test_a_finding_that_a_family_lacks_is_refused():
    with pytest.raises(symcal.InputError, match="nothing on regret; it has bayes_risk, calibrated"):
        theorem_on("ridge-hinge", "regret")


def test_a_comparison_of_risks_has_its_reason():
    assert "the left side exceeds the right by" in document_of("capped").tex


def test_a_jump_at_an_end_is_compared_on_its_own():
    report = symcal.analyze("Piecewise((a, q == 1), ((1 - q)^2, True))", params={"a": "[-2, -1]"})
    tex = derivation(report).tex
    assert r"\ell_{+}(1) = a < 1 = \ell_{-}(1)" in tex and "one formula inside the range" in tex


def test_a_common_denominator_is_no_decimal():
    t, printer = sp.Symbol("t"), Printer(Notation({}, ()), "s")
    assert printer(sp.Mul(sp.Rational(1, 200), 3 + 7 * t, evaluate=False)) == r"\frac{3 + 7t}{200}"
    assert printer(t / 200) == "0.005t"


def test_a_function_with_a_letter_gets_no_second_name():
    t, layout = sp.Symbol("t"), LineBreaker(Printer(Notation({}, ()), "s"), 20)
    long = sum(sp.exp(k * t) for k in range(1, 12))
    shown = [layout.display(sp.log(long)), layout.show(Named("B_1", long, t)), layout.show(Named("B_1'", 1, t))]
    assert layout.with_definitions("\n\n".join(shown)).endswith("A_{1}(t)\n\nA_{1}'(t)")
    assert layout.show(Named("B_1", 1 + t, t)) == "B_{1}(t)"


def test_cases_with_one_proof_are_merged():
    tex = document_of("focal").tex
    assert "Case 1" not in tex
    assert tex.count("We check the hypotheses") == 1


def test_only_one_parameter_with_several_ranges_gets_a_strip():
    assert [len(document_of(name).drawings) for name in ("poly-1", "focal", "weighted-focal")] == [2, 1, 1]


def test_a_lower_bound_of_zero_is_printed_only_if_the_engine_proves_it(monkeypatch):
    assert r"$\phi \ge 0$" in theorem_on("ridge-hinge", "calibrated").tex
    monkeypatch.setattr("symcal.documents.narration.family.calibration.signs_on", lambda *_: None)
    assert r"$\phi$ is bounded below, since" in theorem_on("ridge-hinge", "calibrated").tex


def test_the_convex_test_has_every_hypothesis_checked():
    assert r"$\phi$ is continuous, and its left and right slopes" in theorem_on("ridge-hinge", "calibrated").tex
    assert "same lower bound and the opposite slope" in theorem_on("poly-1", "calibrated").tex
    lopsided = symcal.analyze("exp(-t) + c*t^2", params={"c": ">= 0"}, scores=(-1, 2), timeout=None)
    assert "both are bounded below" in derivation(lopsided, read_options(only="calibrated")).tex


def test_a_formula_is_not_read_under_the_condition_of_another():
    report = symcal.analyze("max(0, 1 - t)^2 + c*abs(t)", params={"c": "0 <= c < 2"}, timeout=None)
    tex = derivation(report, read_options(only="threshold,minimizer")).tex
    assert tex.index("The best score is") < tex.index("the threshold is")
    assert "same formula as before" not in tex
    assert tex.count("The risk is convex") == 1


def test_a_single_stretch_needs_no_table_and_a_flat_no_limits():
    report = symcal.analyze("c/(1 + exp(t))", params={"c": "> 0"}, timeout=None)
    tex = derivation(report, read_options(only="minimizer")).tex
    assert tex.count(r"\begin{tabular}") == 1
    assert tex.count(r"t \to \infty") == 1


@pytest.mark.parametrize("name", ["focal", "ridge-hinge"])
def test_it_compiles_with_pdflatex(name):
    assert compile_with_pdflatex(document_of(name)).startswith(b"%PDF")


def test_it_compiles_with_typst():
    assert convert(document_of("focal"), ".pdf").startswith(b"%PDF")


def test_a_fragment_with_another_notation_fits_a_plain_article():
    options = read_options("poly.tex", fragment=True, notation={"eta": "p", "q": "z"})
    tex = derivation(report_of("poly-1"), options).tex
    assert r"\label{poly:regimes}" in tex
    assert r"\eta" not in tex
    assert "(q)" not in tex
    compile_with_pdflatex(
        rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}{tex}\end{{document}}"
    )


def test_with_no_time_every_claim_is_said_to_be_undecided():
    tex = derivation(symcal.analyze(FOCAL, params={"gamma": ">= 0"}, timeout=1e-9)).tex
    assert tex.count(r"& --- & --- & all $\gamma \ge 0$") == 9


def test_the_command_writes_the_same_tex_in_another_process(tmp_path):
    command = [
        sys.executable,
        "-m",
        "symcal",
        "derive",
        FOCAL,
        "--param",
        "gamma>=0",
        "--timeout",
        "600",
        "-o",
        "f.tex",
    ]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True, capture_output=True)
    assert (tmp_path / "f.tex").read_text(encoding="utf-8") == document_of("focal").tex
