"""Derivations of multiclass losses for other targets, and where else a target must be named."""

import re

import pytest

import symcal
from symcal.documents import derivation, read_options
from tests.answer_keys import cases
from tests.documents.checks import compile_with_pdflatex, recheck
from tests.multiclass.test_derivations import is_closed, text

KEY = {case.id: case.values[0] for case in cases("targets")}
SAMPLE = """mae-top-2 binary-encoded-abstain focal-abstain-confidence gce-defer-fee all-threshold-zero-one log-noise-psi
forward-correction-matrix softmax-scores-confidence samme-positive"""
# Each of these may stand only after its definition.
TERMS = ("stands for", "gap", "on top", "classification-calibrated", "strictly proper", "allowed", "recorded", "regret")
ABSTAINING = {"target": "abstain(1/4)", "decode": "confidence(1/2)"}


def analyzed(loss, **options):
    return symcal.analyze(loss, timeout=60, **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLE.split())
def test_a_case_of_the_key_defines_its_terms_and_compiles(name):
    report = analyzed(KEY[name]["loss"], **KEY[name]["options"])
    for only in (None, "calibrated"):
        shown = derivation(report, read_options(only=only))
        assert is_closed(shown.tex) and "finds a likeliest class" not in shown.tex and "picture}" not in shown.tex
        for term in TERMS:
            assert not re.search(rf"\b{term}\b", shown.tex.partition(rf"\emph{{{term}}}")[0]), term
    # The first statement only names the loss, and the checker draws K entries for it.
    if statements := shown.statements[1:]:
        recheck(statements)
    compile_with_pdflatex(derivation(report))


def test_a_refutation_is_followed_by_the_decoder_that_fits():
    shown = text(analyzed("-log(p[y])", **ABSTAINING), only="calibrated")
    assert "Action $4$ abstains, and costs $1/4$" in shown and "is not calibrated." in shown
    assert "abstain if that is below $3/4$. \\begin{proposition}" in shown
    assert "classification-calibrated" not in shown and shown.count("no integral in the lemma is negative") == 1


@pytest.mark.slow
def test_a_failure_that_needs_a_zero_is_followed_by_the_proof_without_zeros():
    shown = text(analyzed("exp(-s[y])", sum_to_zero=True))
    assert "fails only where a probability is 0" in shown and "By assumption every class is possible" in shown


@pytest.mark.slow
def test_noise_tolerance_is_a_theorem_of_its_own():
    report = analyzed("1 - p[y]", classes="K", noise="1/5")
    shown = text(report, only="noise_tolerant")
    assert r"For every $K \ge 2$, the loss \eqref{loss} is noise-tolerant" in shown and "calibrated" not in shown
    with pytest.raises(symcal.InputError, match="leave the noise out"):
        text(report, only="proper")


@pytest.mark.slow
def test_the_bayes_risk_under_noise_is_that_of_the_recorded_labels():
    shown = text(analyzed("-log(p[y])", noise="1/5"), only="bayes_risk")
    assert r"this risk with $\tilde{\eta}$ for $\eta$" in shown and "By Theorem" not in shown


@pytest.mark.slow
def test_a_family_is_proved_for_its_target_and_from_the_fewest_classes_that_it_has():
    report = analyzed("(1 - p[y]**r)/r", classes="K", target="top(2)", params={"r": "[-1, 0)"})
    shown = text(report, only="calibrated")
    assert r"For every $K \ge 3$" in shown and "the 2 largest entries" in shown and "wrong class $j$" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["pdf", "html", "md"])
def test_it_is_written_in_every_format(tmp_path, suffix):
    report = analyzed("-log(p[y])", noise=[["3/5", "2/5", 0], [0, 1, 0], [0, 0, 1]], assume="eta > 0")
    report.write(path := tmp_path / f"noise.{suffix}", self_contained=True)
    assert (b"%PDF" if suffix == "pdf" else b"recorded") in path.read_bytes()


def test_a_copy_of_the_template_for_the_zero_one_error_is_not_used(tmp_path):
    (tmp_path / "multiclass").mkdir()
    (tmp_path / "multiclass" / "derivation.tex").write_text("The likeliest class is found.")
    assert "likeliest" not in text(analyzed("1 - p[y]", target="top(2)"), only="calibrated", templates=tmp_path)


def test_notebooks_and_tables_name_the_target():
    table = symcal.table(["hinge"], columns="calibrated", target="cost(1/4)", timeout=60)
    notebook = analyzed("hinge", target="cost(1/4)")._repr_markdown_()
    for shown in (str(table), table._repr_markdown_(), notebook):
        assert "Target: a false positive costs 1/4" in shown and "classification-calibrated" not in shown


NORMALIZER = "log(sum(exp(s[k]) for k in classes))"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "options", "shown", "absent"),
    [
        (f"{NORMALIZER} - s[y] + {NORMALIZER}**2/10", {}, r"The loss has a part $\frac{t^{2}}{10}$", "by computer"),
        (
            f"(1 + (y == 1))*({NORMALIZER} - s[y])",
            {"target": [[0, 1, 1], [2, 0, 1], [2, 1, 0]]},
            r"\begin{proof} Let $p_{k}$ be proportional to $e^{s_{k}}$",
            "has a part",
        ),
        ("(1 - p[y])**2", {}, r"if $\tau > 3/5$, use the fall from $2/5$ to $3/5$", "h'"),
        ("(1 - p[y])**3", {"classes": 2}, r"G'(q) = \frac{2q (1 - q)}", "q (1 - 2q)"),
    ],
)
def test_a_proof_of_regret_transfer_leaves_out_no_step(loss, options, shown, absent):
    proof = text(analyzed(loss, **options), only="psi")
    assert shown in proof and absent not in proof


def test_a_sum_without_a_range_is_refused_in_the_users_terms():
    with pytest.raises(symcal.InputError, match=r"^a term stands outside.*for k in classes"):
        symcal.analyze("sum(p[k]**2) - 2*p[y]")
