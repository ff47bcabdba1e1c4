"""Edited copies of the first release's templates, which the archive holds as they were released."""

import re
import zipfile
from functools import cache
from pathlib import Path

import pytest

import symcal
from symcal.documents import derivation, read_options
from symcal.documents.conversion import convert
from symcal.documents.options import TEMPLATES
from symcal.errors import InputError
from tests.documents.checks import compile_with_pdflatex, pdf_text, recheck
from tests.multiclass.test_losses import report_on

with zipfile.ZipFile(Path(__file__).parents[1] / "cases" / "files" / "first-release-templates.zip") as archive:
    RELEASED = {name: archive.read(name).decode() for name in archive.namelist()}

# For each loss, macros of vector/ that tell its proofs.
TOLD_BY = {
    "weighted-focal": "weighted_form order_test tilt better_report",
    "log-loss": "stationary positive_weight",
    "flat-weight": "flat_weight equal_report",
    "cubic-rule-3": "outweighed",
    "weighted-brier": "tangent quadratic_rule proper_is_calibrated",
    "weston-watkins": "pairwise_corner",
    "pairwise-logistic": "smooth_pairwise",
    "max-logistic": "max_margin_form max_margin_convex",
    "constrained-harmless-corner": "constrained",
    "true-class-hinge": "true_class_only",
    "one-versus-all-hinge-3": "one_versus_rest binary_clash",
    "adversarial": "arrangement vertex_certificates",
    "earth-mover": "optimal_vertex",
    "constrained-corner": "subgradient",
}


def edited(name):
    """Each sentence that opens a line is marked with its macro, or else with its file."""
    lines, mark = [], Path(name).stem
    for line in re.sub(r"(?s)<#.*?#>\n?", "", RELEASED[name]).split("\n") if name.endswith(".tex") else ():
        mark = found[1] if (found := re.match(r"<% macro (\w+)", line)) else mark
        lines.append(f"Edit:{mark.replace('_', '-')}. {line}" if re.match(r"[A-Z][a-z]* [a-z$<]", line) else line)
        mark = Path(name).stem if "endmacro" in line else mark
    return "\n".join(lines) or RELEASED[name]


def copied(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(edited(name), encoding="utf-8")
    return folder


def edits(text):
    return {mark.replace("-", "_") for mark in re.findall(r"Edit:([\w-]+)", text)}


def whole(report, folder, **options):
    """The document, in which each reference has one label."""
    document = derivation(report, read_options(templates=folder, **options))
    labels = re.findall(r"\\label\{(.*?)\}", document.tex)
    assert len(set(labels)) == len(labels) and set(re.findall(r"ref\{(.*?)\}", document.tex)) <= set(labels)
    assert "None" not in document.tex
    return document


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return copied(tmp_path_factory.mktemp("templates"), *RELEASED)


@cache
def analyzed(loss, **ranges):
    return symcal.analyze(loss, params=ranges or None, timeout=None)


@pytest.mark.parametrize(
    "name", [name if name == "weighted-focal" else pytest.param(name, marks=pytest.mark.slow) for name in TOLD_BY]
)
def test_the_whole_folder_tells_a_multiclass_proof(everything, name):
    report = report_on(name)
    document = whole(report, everything)
    assert {"derivation", *TOLD_BY[name].split()} <= edits(document.tex)
    assert recheck(document, samples=2, probabilities=report.loss.prediction == "probability")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "name", "edit"),
    [
        ("derivation", "log-loss", "derivation"),
        ("separable", "log-loss", "order_test"),
        ("properness", "weighted-brier", "tangent"),
        ("softmax", "weighted-focal", "tilt"),
        ("comparisons", "weston-watkins", "pairwise_corner"),
        ("certificates", "earth-mover", "optimal_vertex"),
        ("binary", "one-versus-all-hinge-3", "one_versus_rest"),
    ],
)
def test_one_multiclass_copy_alone(tmp_path, file, name, edit):
    assert edit in edits(whole(report_on(name), copied(tmp_path, f"vector/{file}.tex")).tex)


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [("signs", "<< display(", "Mine: << display("), ("steps", "<< family[rule]", "Mine: << family[rule]")],
)
def test_the_copies_without_prose_are_used_too(tmp_path, file, before, after):
    copy = copied(tmp_path, f"vector/{file}.tex") / "vector" / f"{file}.tex"
    copy.write_text(copy.read_text().replace(before, after))
    text = whole(report_on("weighted-focal"), tmp_path).tex
    assert "Mine: " in text and "f'(q)" in text and r"\begin{lemma}" in text


@pytest.mark.slow
def test_a_newer_argument_comes_with_its_lemmas(everything):
    document = whole(report_on("dice"), everything)
    assert "compliant" in document.tex and r"\label{lemma-exchange}" in document.tex
    compile_with_pdflatex(document)


@pytest.mark.slow
def test_the_ranges_of_a_multiclass_family(everything):
    text = whole(analyzed("-log(p[y]) + c*(1 - p[y])", c=">= -5"), everything).tex
    assert r"yes for $c > -2$; no for $-5 \le c \le -2$" in text
    text = whole(symcal.analyze("softmax", classes="K"), everything).tex
    assert r"yes for $K \ge 2$" in text and "dashed lines" in text and "on a grid" not in text


def test_a_table_that_is_said_to_have_all_vertices_has_them(tmp_path):
    report = symcal.analyze("sum(max(0, 1 + s[k], 3*s[k]) for k in classes if k != y)", sum_to_zero=True)
    text = whole(report, copied(tmp_path, "vector/certificates.tex")).tex
    assert "optimal_vertex" in edits(text)
    rows = text.partition("Loss of each label & Risk")[2].partition(r"\bottomrule")[0].count("&")
    assert rows == min(12, len(report.calibrated.proof.argument.risks)) > 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "only", "said"),
    [
        ("(1/s[y] if s[y] != 0 else 0) + sum(s[k]**2 for k in classes)", "calibrated", r"(0, 0, 0) + d \cdot (-1, "),
        (
            "(1/s[y] if s[y] != 0 else 0) + sum(exp(s[k]) for k in classes if k != y)",
            "calibrated",
            r"with $-1/d$ in place of $-\infty$",
        ),
        ("-log(softmax(s)[y]) + log(sum(exp(s[k]) for k in classes))**2", "bayes_risk", "minimized on its own"),
    ],
)
def test_a_step_that_a_copy_would_misstate_is_told_without_it(tmp_path, loss, only, said):
    assert (
        said in whole(analyzed(loss), copied(tmp_path, "vector/certificates.tex", "vector/softmax.tex"), only=only).tex
    )


def test_a_layout_with_no_place_for_the_request_is_set_aside(tmp_path):
    with pytest.warns(UserWarning, match="no place for a choice of findings"):
        document = whole(report_on("weighted-focal"), copied(tmp_path, "vector/derivation.tex"), only="calibrated")
    assert r"\begin{theorem}" in document.tex


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "ranges", "folders"),
    [
        ("(1 - t)^2", {}, ("binary", "scoring", "one_versus_rest")),
        ("max(0, 1 - t) + c*t^2", {"c": ">= 0"}, ("family",)),
    ],
)
def test_binary_copies_alone_and_together(tmp_path, everything, loss, ranges, folders):
    report = analyzed(loss, **ranges)
    together = whole(report, everything)
    assert {"results", "shape"} <= edits(together.tex) and recheck(together, samples=2)
    alone = [whole(report, copied(tmp_path / name, name)).tex for name in RELEASED if name.startswith(folders)]
    assert len(edits(together.tex) & edits("".join(alone))) >= 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "needed"),
    [("setting", "The least risk of a wrong decision is"), ("derivation", r"\section{The $\psi$-transform}")],
)
def test_what_an_older_family_template_lacks_is_added(tmp_path, file, needed):
    report = analyzed("max(0, 1 - t) + c*t^2", c=">= 0")
    assert whole(report, copied(tmp_path, f"family/{file}.tex")).tex.count(needed) == 1


@pytest.mark.slow
def test_an_excerpt_is_refused_rather_than_printed_with_a_part_twice(everything):
    with pytest.raises(InputError, match="mark no passages"):
        whole(analyzed("max(0, 1 - t) + c*t^2", c=">= 0"), everything, only="calibrated")


@pytest.mark.slow
def test_the_other_formats_a_table_and_a_handout(tmp_path, everything):
    document = whole(report_on("weighted-focal"), everything)
    assert "Edit:tilt" in pdf_text(convert(document, ".pdf")) and b"Edit:tilt" in convert(document, ".html")
    symcal.table(["hinge"], timeout=None).write(tmp_path / "table.tex", templates=everything)
    assert "table" in edits((tmp_path / "table.tex").read_text())
    symcal.handout("surrogate-calibration", tmp_path / "week", templates=everything, timeout=None)
    assert {"multiclass", "softmax_reduction", "cross_entropy"} <= edits(
        (tmp_path / "week" / "handout.tex").read_text()
    )


@pytest.mark.slow
def test_a_solution_on_a_parameter_starts_no_section(tmp_path, everything):
    (tmp_path / "week.toml").write_text(
        "version = 1\n[losses]\nshifted = { loss = '(t - a)^2', params = { a = '[-1, 1]' } }\n"
        "[[exercises]]\nkind = 'parameter'\nloss = 'shifted'"
    )
    symcal.handout(tmp_path / "week.toml", tmp_path / "week", templates=everything)
    solutions = (tmp_path / "week" / "solutions.tex").read_text()
    assert "convex" in solutions and "The shape of the loss" not in solutions


def test_only_the_bridge_reads_the_earlier_folder():
    readers = {path.name for path in TEMPLATES.rglob("*.tex") if '"vector/' in path.read_text("utf-8")}
    assert readers == {"copies.tex", "steps.tex", "signs.tex"}
