import re
import subprocess
import sys
import tomllib
from functools import cache
from math import inf
from pathlib import Path

import pytest
import sympy as sp

import symcal
from symcal.documents import derivation, read_options
from symcal.documents.conversion import convert
from symcal.documents.latex.notation import ROLES, Notation
from symcal.documents.latex.structures import Printer
from symcal.documents.narration.binary.factors import proved_sign, reasons_for
from symcal.documents.narration.binary.glance import Glance
from symcal.documents.narration.binary.terms import digits
from symcal.proof.steps import Named, chain
from symcal.reals.algebra.field import Field
from symcal.reals.cells import open_cell
from symcal.reals.pieces import bound, pieces
from tests.documents.asserted_signs import signs_of
from tests.documents.brute_force import meanings_for
from tests.documents.checks import compile_with_pdflatex, recheck

KEY = tomllib.loads((Path(__file__).parents[1] / "cases" / "binary.toml").read_text(encoding="utf-8"))
CASES = {case["id"]: case for case in KEY["case"]} | {"new": {"pos": "log(1 + exp(-t)) + (1 - t)^2/10"}}
CASES["late-jump"] = {"pos": "0 if q == 1 else 1 + q", "neg": "-log(1 - q)"}
CASES["wavy"] = {"pos": "exp(-t) + cos(t)/4 - t/2 + sqrt(1 + t^2)"}
CASES["two-bowls"] = {"pos": "min((1 - t)^2, 1/4 + (t - 3)^2/2)"}
CASES["bump"] = {"pos": "log(1 + exp(-t)) + exp(-t^2)/10 + t^2/20"}
CASES["lopsided"] = {"pos": "min(exp(-t), 3)", "neg": "min(exp(t), 4)"}
CASES["side-well"] = {"pos": "min(log(1 + exp(-t)), (t + 3)^2)"}
CASES["flat-weight"] = {"pos": "1/3 - q + 5*q^2/2 - 8*q^3/3 + q^4", "neg": "q^2/2 - 4*q^3/3 + q^4"}

# What each derivation must show. Together they reach every kind of step.
SHOWN = {
    "logistic": [r"g(\eta) = \log \frac{\eta}{1 - \eta}", r"H(\eta) = -\eta \log \eta - (1 - \eta)\log(1 - \eta)"],
    "exponential": [r"g(\eta) = \frac{1}{2}\log \frac{\eta}{1 - \eta}", r"H(\eta) = 2\sqrt{\eta (1 - \eta)}"],
    "squared": [r"g(\eta) = 2\eta - 1", r"H(\eta) = 4\eta (1 - \eta)", r"\psi(\theta) = \theta^{2}"],
    "hinge": [r"\operatorname{sign}(2\eta - 1)", r"2\min(\eta, 1 - \eta)", r"$\eta = 1/2$ & $[-1, 1]$ & $1$"],
    "new": ["no short closed form", "is a zero of", "traces the Bayes risk", r"\le \frac{9}{28}"],
    "focal-rule-2": ["beats the truth", "Each term of this sum is positive"],
    "zero-one": [r"(-\infty, 0) \cup (0, \infty)", "not continuous"],
    "double-well": [r"\{-1, 1\}", "local maximum"],
    "capped-exponential": [r"\eta = 4/13", r"none; approached as $t \to -\infty$", "rules out the candidates below"],
    "unhinged": ["bounded below", r"$\psi$ is not defined"],
    "perceptron": ["counting a tie as wrong"],
    "nonconvex-psi-tilde": ["The gap is not convex"],
    "class-weighted-logistic": ["is wrong, yet it has the least risk", "bounds the excess error only by"],
    "proper-not-strictly": ["does as well as the truth"],
    "flat-below-one-tenth": ["cannot tell these two probabilities apart"],
    "late-jump": [r"\psi(1) = \log 2"],
    "two-bowls": [r"\phi(t) = \min", r"(1 - \eta)\frac{19 + 12t + 2t^{2}}{4}", "loses by", "just the real roots"],
    "bump": ["We show that $A_{1}(t) > 0$.", "e^{2t}.\n", "Interval arithmetic proves", r"(t)}{79t} < 2", "3 boxes"],
    "reversed-sign": ["it can fall"],
}


def analyzed(name, **options):
    case = CASES[name]
    return symcal.analyze(case["pos"], neg=case.get("neg"), scores=case.get("scores"), **options)


report_of = cache(analyzed)


@pytest.mark.parametrize("name", SHOWN)
@pytest.mark.slow
def test_a_derivation_shows_its_results_and_every_statement_is_true(name):
    report = report_of(name)
    document = derivation(report)
    assert [phrase for phrase in SHOWN[name] if phrase not in document.tex] == []
    assert "Not decided" not in document.tex
    assert "by computer" not in document.tex
    assert recheck(document, samples=3, meanings=meanings_for(report.loss, document)) > 10


@pytest.mark.parametrize(
    ("formula", "low", "high", "rules"),
    [
        ("(t - 1) + 2*t*log(t)", 0, 1, ["sum"]),
        ("2 + 2*t + t**2", -sp.oo, sp.oo, ["square"]),
        ("3 - 3*exp(t) + exp(2*t)", -sp.oo, sp.oo, ["square"]),
        ("t**3 - t - 1", 2, sp.oo, ["roots", "same_sign"]),
        ("sqrt(2 + t**2) - t - 1", 1, sp.oo, ["squaring"]),
        ("t - sqrt(4 + t**2)", -sp.oo, sp.oo, ["larger_root"]),
        ("1 + t - exp(t)", 0, sp.oo, ["goal", "quotient", "derivative", "anchors", "signs"]),
        ("t - atan(t)", 0, sp.oo, ["goal", "derivative", "anchors", "signs"]),
        ("2*log(1 + t**2) - log(3 + t**4)", 0, 1, ["goal", "definition", "increasing_map", "signs"]),
    ],
)
def test_a_sign_is_told_by_its_simplest_argument(formula, low, high, rules):
    t, field = sp.Symbol("t", real=True), Field()
    glance = Glance(t, bound(sp.S(low), field), bound(sp.S(high), field), field)
    lines = next(reasons_for(glance, sp.sympify(formula, locals={"t": t})))["lines"]
    assert [line.rule for line in lines] == rules
    assert recheck([fact for line in lines for name, fact in line.items if name == "claim"])


@pytest.mark.parametrize("multiple", [sp.Rational(1, 2), -3])
def test_a_sign_shown_for_a_multiple_names_the_multiple(multiple):
    t, field = sp.Symbol("t", real=True), Field()
    formula = multiple * (t**3 - t - 1)
    first, *_, last = next(reasons_for(Glance(t, field.number(2), float("inf"), field), formula))["lines"]
    whole, product = first["claim"].terms
    assert whole == formula and product.args == (abs(multiple), sp.sign(multiple) * (t**3 - t - 1))
    assert last["claim"].terms[0] == product.args[1] and last["relation"] == (">" if multiple > 0 else "<")


def test_a_factor_of_the_denominator_stays_there():
    t, field = sp.Symbol("t", real=True), Field()
    formula = 1 - (t**3 + t**2) / (t**3 - t - 1)
    first, *_ = next(reasons_for(Glance(t, field.number(2), float("inf"), field), formula))["lines"]
    assert Printer(Notation())(first["claim"].terms[1]).count("t^{3}") == 1
    assert recheck([first["claim"]])


def test_a_jump_at_an_end_is_not_denied():
    report = symcal.analyze("Piecewise((3, q == 0), ((1 - q)^2, True))")
    tex = derivation(report, read_options(only="continuous,convex")).tex
    assert r"& 0 < q \le 1 \end{cases}" in tex and r"& 0 \le q < 1 \end{cases}" in tex
    assert "equals its limit" not in tex and "above its limit, $3 > 1$" in tex


def test_a_margin_formula_is_defined_at_minus_each_score():
    report = symcal.analyze("Piecewise((5, t < -3), (4, t < -1), (1 - t, True))", scores=(0, 2))
    tex = derivation(report, read_options(only="convex")).tex
    assert r"{4}, & -2 \le t < -1 \\ {1 - t}, & -1 \le t \le 2" in tex and "{5}" not in tex


@pytest.mark.parametrize(
    ("name", "argument"),
    [
        ("hinge", "By Theorem~2 of Bartlett"),
        ("new", "By Theorem~2 of Bartlett"),
        ("capped-exponential", "its mirror image does better"),
        ("focal-rule-2", "lies above its tangent"),
        ("class-weighted-logistic", "the risk is convex, and its slope is"),
        ("unhinged", "falls without bound"),
        ("side-well", r"The score $3$ is wrong, and $\ell_{-}(3) = 0$"),
        ("candidates-cross-twice", "is wrong, and $C(1/4, 3) = 37/50$"),
        ("zero-one", "beaten by their mirror images"),
        ("lopsided", r"For $\eta < 1/2$ the first cost is"),
        ("spherical", r"falls up to $q = \eta$"),
        ("flat-weight", "vanishes only at isolated points"),
    ],
)
@pytest.mark.slow
def test_calibration_alone_takes_the_shortest_argument(name, argument):
    report = report_of(name)
    document = derivation(report, read_options(only="calibrated"))
    assert argument in document.tex and "minimizer" not in document.tex and r"\section{" not in document.tex
    assert recheck(document, samples=2, meanings=meanings_for(report.loss, document))


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("hinge", "convex minimizer_increasing bayes_risk psi threshold"),
        ("focal-rule-2", "continuous symmetric proper"),
    ],
)
@pytest.mark.slow
def test_each_finding_alone_is_a_proposition_that_names_its_loss(name, findings):
    report = report_of(name)
    for finding in findings.split():
        latex = derivation(report, read_options(only=finding)).tex
        statements = re.findall(r"\\begin\{proposition\}.*?\\end\{proposition\}", latex, re.DOTALL)
        assert statements and all(r"\eqref{binary-loss}" in statement for statement in statements), finding
        assert set(re.findall(r"ref\{(.*?)\}", latex)) <= set(re.findall(r"label\{(.*?)\}", latex)), finding


@pytest.mark.parametrize(
    ("formula", "low", "high", "direction"),
    [
        ("(q - 1)/q", 1, 2, 1),
        ("(q - 1)*exp(q)", 0, 1, -1),
        ("(-1 - q)/q", -2, -1, -1),
        ("(1 - log(3))*exp(q)", 0, 1, -1),
    ],
)
def test_the_factors_in_the_text_are_those_on_the_page(formula, low, high, direction):
    field = Field()
    ends = bound(sp.S(low), field), bound(sp.S(high), field)
    (cell,) = pieces(sp.sympify(formula, locals={"q": symcal.q}), symcal.q, [open_cell(*ends, field)])
    proof = proved_sign("pos", cell.form, symcal.q, *ends, direction)
    printer = Printer(Notation())
    shown, negative = printer(proof["claim"].terms[1]), [note["claim"].terms[0] for note in proof["notes"]]
    assert proof["negated"] is shown.startswith("-")
    assert (-1) ** (proof["negated"] + len(negative)) == direction
    assert all(printer(factor) in shown for factor in negative)


def test_a_curve_that_was_solved_half_by_half_is_told_once():
    report = symcal.analyze("3*(sqrt(4 + t^2) - t)", neg="2*(sqrt(4 + t^2) + t)", timeout=120)
    document = derivation(report, read_options(only="minimizer"))
    assert document.tex.count("putting the root") == document.tex.count("has one root") == 1
    assert recheck(document, samples=3, meanings=meanings_for(report.loss, document)) > 5


def test_the_bound_has_its_terms_and_hypotheses():
    tex = derivation(report_of("hinge"), read_options(only="psi")).tex
    phrases = [r"(a)_{+} = \max(a, 0)", r"\emph{excess loss}", "nonnegative", "present loss is bounded below"]
    assert [phrase for phrase in phrases if phrase not in tex] == []


@pytest.mark.parametrize(
    ("name", "finding", "phrase"),
    [
        ("lopsided-scores", "psi", r"\psi''(\theta) = 2 > 0"),
        ("capped-exponential", "psi", r"Take $\eta = 1$. For $t < -\log 3$"),
        ("spherical", "transfer_bound", r"\psi(\theta) - "),
        ("double-well", "pinsker_constant", "$G$ is least"),
    ],
)
@pytest.mark.slow
def test_a_lesser_result_has_its_reason_too(name, finding, phrase):
    report = report_of(name)
    document = derivation(report, read_options(only=finding))
    assert phrase in document.tex and "he computer" not in document.tex
    assert recheck(document, samples=2, meanings=meanings_for(report.loss, document))


def test_the_base_of_a_positive_square_is_shown_not_to_vanish():
    field, t = Field(), symcal.t
    (cell,) = pieces((2 + 2 * t + t**2) ** 2, t, [open_cell(-inf, inf, field)])
    strict, weak = (proved_sign("pos", cell.form, t, -inf, inf, 1, strict=strict) for strict in (True, False))
    assert [line.rule for note in strict["notes"] for line in note["lines"]] == ["square"]
    assert weak["notes"] == ()


@pytest.mark.parametrize(
    ("pos", "neg", "phrase"), [("max(0, -2*t)", "(1 + t)^2", "less strict"), ("(1 - t)^2", "max(0, 2*t)", "so do")]
)
def test_a_tie_is_wrong_in_every_text_if_the_negative_class_is_likelier(pos, neg, phrase):
    assert phrase in derivation(symcal.analyze(pos, neg=neg), read_options(only="calibrated")).tex


@pytest.mark.slow
def test_dots_are_explained_only_where_there_are_some():
    assert "end in dots" not in derivation(report_of("hinge")).tex
    assert "end in dots" in derivation(report_of("new"), read_options(only="minimizer")).tex


@pytest.mark.slow
def test_a_sign_is_proved_once():
    tex = derivation(report_of("bump")).tex
    assert tex.count("We show that $A_{1}(t) > 0$.") == tex.count("We showed above that") == 1


def test_no_ranges_are_compared_where_there_is_only_one():
    assert "ends of the ranges" not in derivation(symcal.analyze("(1 - t^2)^2"), read_options(only="minimizer")).tex


@pytest.mark.slow
def test_few_signs_are_only_asserted():
    """On the losses that this file derives anyway. tests/benchmarks/documents.py counts over the whole key."""
    counts = [signs_of(report_of(name)) for name in (*SHOWN, "brier", "spherical", "log-plus-brier", "beta-0-1")]
    assert sum(asserted for asserted, _ in counts) < 0.05 * sum(total for _, total in counts)


def test_no_promise_is_made_for_a_loss_that_is_not_calibrated():
    assert "does not promise" in derivation(report_of("hinge")).tex
    assert "does not promise" not in derivation(report_of("perceptron")).tex


def test_a_claim_that_holds_without_the_envelope_has_its_own_proof():
    document = derivation(analyzed("wavy"))
    assert r"\begin{lemma}\label{ordering}" in document.tex and r"By Lemma~\ref{ordering}" in document.tex
    assert recheck(document) > 2


def test_a_tiny_difference_is_shown_with_true_digits():
    report = report_of("logistic")
    tiny = digits(report._analysis.number(sp.log(1 + sp.exp(-100))))
    assert Printer(Notation())(tiny) == r"3.7200\ldots \times 10^{-44}"


def test_the_recheck_knows_what_the_names_mean():
    report = report_of("squared")
    meanings = meanings_for(report.loss, derivation(report))
    for role in ("H", "g"):
        with pytest.raises(AssertionError, match="is not"):
            recheck([chain(Named(role, symcal.eta, symcal.eta), "=", symcal.eta)], meanings=meanings)


@pytest.mark.parametrize("name", ["hinge", "new", "flat-just-past-one-third"])
@pytest.mark.slow
def test_both_engines_set_it(name):
    document = derivation(report_of(name))
    assert convert(document, ".pdf").startswith(b"%PDF")
    compile_with_pdflatex(document)


@pytest.mark.slow
def test_two_derivations_fit_in_one_paper(tmp_path):
    for name in ("hinge", "focal-rule-2"):
        report_of(name).write(tmp_path / f"{name}.tex", fragment=True)
    body = "".join(file.read_text(encoding="utf-8") for file in sorted(tmp_path.iterdir()))
    compile_with_pdflatex(
        rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}{body}\end{{document}}"
    )


@pytest.mark.parametrize("name", ["capped-exponential", "focal-rule-2"])
@pytest.mark.slow
def test_no_template_spells_a_symbol(name):
    renamed = {role: rf"\mathrm{{zz{k}}}" for k, (role, latex) in enumerate(ROLES.items()) if "<" not in latex}
    body = derivation(report_of(name), read_options(notation=renamed)).tex.partition(r"\begin{document}")[2]
    formulas = re.findall(r"\$.*?\$|\\\[.*?\\\]|\\begin\{equation\}.*?\\end\{equation\}", body, re.DOTALL)
    bare = re.sub(r"\\(mathrm|text|label|begin|end|operatorname|mathbb)\{.*?\}|\[t\]", " ", " ".join(formulas))
    assert set(re.findall(r"\\[A-Za-z]+|[A-Za-z]", bare)) & set(ROLES.values()) == set()


@pytest.mark.slow
def test_the_same_input_gives_the_same_bytes(tmp_path):
    script = "import sys, symcal; symcal.analyze('Min(exp(-t), 3)').write(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.tex"], check=True)
    report = analyzed("capped-exponential")
    assert report.psi(0.3) > 0
    report.write(tmp_path / "b.tex")
    assert (tmp_path / "a.tex").read_bytes() == (tmp_path / "b.tex").read_bytes()


@pytest.mark.slow
def test_a_strictly_wrong_optimum_is_not_blamed_on_a_tie():
    report = symcal.analyze("1 - log(q)", neg="q/(1 - q) + (q > 0)")
    text = derivation(report, read_options(only="calibrated")).tex
    assert "We show that no report" in text and "depends on counting a tie" not in text


def test_a_sum_is_not_said_to_be_positive_because_its_one_factor_is():
    report = symcal.analyze("2*log(1 + exp(-t)) + (t < -5)", neg="log(1 + exp(t))")
    text = derivation(report, read_options(only="calibrated")).tex
    assert "some term is positive" in text and "Every factor is positive" not in text


def test_a_risk_of_minus_infinity_is_not_marked_as_a_minimum():
    assert "is not classification-calibrated" in derivation(symcal.analyze("log(1 - q)")).tex


def test_what_is_undecided_is_said_plainly():
    document = derivation(analyzed("new", timeout=1e-9))
    assert "not decided" in document.tex and "time limit" in document.tex
    assert "& yes &" not in document.tex and "The loss is classification-calibrated" not in document.tex
    assert convert(document, ".pdf").startswith(b"%PDF")
