import re
from dataclasses import replace
from pathlib import Path

import pytest

from symcal.documents import read_options
from symcal.documents.handouts import built_in_names
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.marks import marking_scheme
from symcal.documents.handouts.plan import EXERCISE_KEYS, read_plan
from symcal.errors import InputError
from tests.documents.checks import compile_with_pdflatex, recheck

MANUAL = Path(__file__).parents[3] / "docs" / "handouts.md"


@pytest.mark.parametrize("kind", sorted(set(EXERCISE_KEYS) - {"text", "parameter", "multiclass"}))
def test_a_marking_scheme_gives_out_every_point_and_drops_no_stage(kind):
    stages = [name for _, names in marking_scheme(kind, 100, minimizes=True, finds_risk=True) for name in names]
    for points in range(1, 15):
        rows = marking_scheme(kind, points, minimizes=True, finds_risk=True)
        assert sum(share for share, _ in rows) == points and all(share > 0 for share, _ in rows)
        assert [name for _, names in rows for name in names] == stages


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('kind = "psi"\nloss = "hinge"\npoints = 0', r"exercises\[1\].points: it must be 1 or more"),
        ('kind = "psi"\nloss = "hinge"\npoints = 1.5', "must be a whole number"),
        ('parts = [{kind = "psi"}]', r"exercises\[1\].loss: this key is missing"),
        ('parts = [{kind = "psi", loss = "hinge"}]', r"parts\[1\].loss: all parts share one loss"),
        ('loss = "hinge"\npoints = 3\nparts = [{kind = "psi"}]', "each part has this key"),
        ("parts = []", "between 1 and 26"),
        ('parts = ["psi"]', r"\[\[exercises.parts\]\]"),
        ('kind = "psi"\nloss = "hinge"\nproofs = false', "this key is for the whole file"),
    ],
)
def test_a_mistake_is_named(plan_file, keys, message):
    with pytest.raises(InputError, match=message):
        read_plan(plan_file(f"[[exercises]]\n{keys}"))


def test_a_loss_may_be_called_proofs(plan_file):
    plan = read_plan(plan_file('[losses]\nproofs = "hinge"\n[[exercises]]\nkind = "psi"\nloss = "proofs"'))
    assert plan.exercises[0].losses[0].title == "Hinge loss"


@pytest.mark.slow
def test_the_manuals_exam_has_its_points_and_a_marking_scheme(written):
    found = written(re.search(r'version = 1\n(title = "Midterm".*?)```', MANUAL.read_text(), re.S)[1])
    sheet, solutions = found["exercises"].tex, found["solutions"].tex
    assert all(words in sheet for words in ("Total: 15 points", "[{9 points}]", r"\textbf{(c)} (1 point)"))
    assert sheet.count("Consider") == 2 and "Marking" not in sheet
    schemes = re.findall(r"Marking scheme & Points(.*?)\\bottomrule", solutions, re.S)
    assert [sum(map(int, re.findall(r"& (\d+) \\\\", scheme))) for scheme in schemes] == [5, 3, 6]
    assert "H(0.2) = 0.4" in schemes[1] and "slope" not in schemes[1] and "from Exercise~1(a)" in solutions
    recheck(found["solutions"], samples=2)
    compile_with_pdflatex(found["exercises"])
    compile_with_pdflatex(found["solutions"])


@pytest.mark.slow
def test_a_text_part_states_the_loss_but_minimizes_nothing(written):
    text = '{kind = "text", text = "Sketch it.", solution = "A parabola."}'
    found = written(f"""
        [[exercises]]
        loss = "squared"
        parts = [{text}]
        [[exercises]]
        loss = "squared"
        parts = [{text}, {{kind = "minimizer"}}]
    """)["solutions"].tex
    assert "Take the loss of Exercise~1 again" in found and "Setting the slope to zero" in found


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_a_handout_without_proofs_keeps_its_theorems_and_refers_to_no_proof(written, name):
    handout = written(f'extends = "{name}"\nproofs = false\nexercises = []')["handout"]
    assert (
        re.search(r"begin\{(theorem|proposition)", handout.tex)
        and "proof" not in handout.tex.partition(r"\begin{document}")[2]
    )
    compile_with_pdflatex(handout)


def test_a_section_overrules_the_file_and_own_proofs_stay(written):
    handout = written(r"""
        proofs = false
        sections = [
            {kind = "convex-test", proofs = true},
            {kind = "psi", after = '\begin{proof}Mine.\end{proof}'},
        ]
    """)["handout"].tex
    assert "has a corner at" in handout and "Jensen" not in handout and "Mine." in handout


@pytest.mark.slow
def test_the_summary_gives_results_without_working(written):
    handout = written('sections = [{kind = "summary", losses = ["exponential", "hinge", "sigmoid"]}]')["handout"]
    assert r"2\sqrt{\eta (1 - \eta)}" in handout.tex and "[-1, 1]" in handout.tex and "slope" not in handout.tex
    recheck(handout, samples=2)
    compile_with_pdflatex(handout)


@pytest.mark.slow
def test_a_summary_that_is_cut_keeps_the_loss_and_probability_of_each_row(written):
    losses = ["hinge", "logistic", "sigmoid", "ramp", "exponential", "squared", "dwd", "arcsine", "arc-x4", "madaboost"]
    handout = written(f'sections = [{{kind = "summary", losses = {losses}}}]')["handout"].tex
    tables = re.findall(r"\\toprule\n(.*?)\\midrule\n(.*?)&", handout.partition("Here are")[2], re.S)
    assert len(tables) > 2
    for head, name in tables:
        assert "Probability" in head and name.replace(r"\symcalragged", "").strip()


def test_a_title_that_asks_gets_no_full_stop(written):
    part = '{kind = "text", title = "50% & why?", text = "Say.", solution = "So."}'
    assert r"(a) 50\% \& why?}" in written(f"exercises = [{{parts = [{part}]}}]")["exercises"].tex


def test_an_older_template_may_not_drop_the_points_in_silence(plan_file, tmp_path):
    (tmp_path / "handouts").mkdir()
    (tmp_path / "handouts" / "tasks.tex").write_text("<% macro exercise(it, wording) %>The whole marks.<% endmacro %>")
    plan = read_plan(plan_file('exercises = [{kind = "text", text = "Why?", solution = "So.", points = 2}]'))
    options = read_options(templates=tmp_path)
    with pytest.raises(InputError, match=r"exercises\[1\].points: .*tasks.tex would ignore this"):
        Course(plan, options, 1, None).documents()
    unmarked = replace(plan, exercises=[replace(plan.exercises[0], points=None)])
    assert "The whole marks." in Course(unmarked, options, 1, None).documents()["exercises"].tex


def test_an_exam_keeps_its_title_and_forgotten_points_are_named(written):
    essay = '{kind = "text", text = "Why?", solution = "So."'
    with pytest.warns(UserWarning, match=r"exercises\[2\]: it has no points"):
        sheet = written(f'title = "Midterm"\nexercises = [{essay}, points = 2}}, {essay}}}]')["exercises"].tex
    assert "Midterm" in sheet and "Exercises:" not in sheet


def test_the_bayes_risk_earns_points_where_it_is_asked_for(written):
    parts = '{kind = "regions", points = 5}, {kind = "bayes-risk", points = 3}, {kind = "psi", points = 3}'
    solutions = written(f'exercises = [{{loss = "hinge", parts = [{parts}]}}]')["solutions"].tex
    schemes = re.findall(r"Marking scheme & Points(.*?)\\bottomrule", solutions, re.S)
    assert ["the Bayes risk" in scheme for scheme in schemes] == [False, True, False]
