import re

import pytest
import sympy as sp

from symcal.documents import read_options
from symcal.documents.handouts import built_in_names
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.exercises import exercise
from symcal.documents.handouts.giveaways import answering
from symcal.documents.handouts.plan import EXERCISE_KEYS, SECTION_KEYS, read_plan
from symcal.documents.handouts.sections import section
from symcal.documents.handouts.subjects import Subjects
from tests.documents.checks import compile_with_pdflatex, recheck

pytestmark = pytest.mark.slow

TAUGHT = {
    "costs-and-noise": [r"-\log 3", "No other decoder helps", "symmetric", "only with another decoder"],
    "one-versus-rest": ["-0.8473", "-1.3863", "0.4 - 0.25 = 0.15", r"\ge 2\varepsilon^{2}", "A common mistake"],
    "surrogate-calibration": ["bounded below", "Kullback", "Pinsker", "covariance", r"1 - \sqrt{1 - \theta^{2}}"],
}


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_handout_is_true_and_fits_its_pages(name):
    plan = read_plan(name)
    found = Course(plan, read_options(**plan.options), 1, None).documents()
    assert [words for words in TAUGHT[name] if words not in found["handout"].tex] == []
    assert found["handout"].drawings
    for document in found.values():
        recheck(document, samples=3)
        compile_with_pdflatex(document)


def test_the_built_in_handouts_use_every_kind():
    plans = list(map(read_plan, built_in_names()))
    assert {item.kind for plan in plans for item in plan.sections} == set(SECTION_KEYS) - {"text", "summary"}
    assert {item.kind for plan in plans for item in plan.exercises} == set(EXERCISE_KEYS) - {"multiclass"}


@pytest.mark.parametrize(
    ("loss", "said", "not_said"),
    [
        ("hinge", ["moves only in jumps", "safe with two classes", "Yet the conclusion fails"], ["is strictly incr"]),
        ("exponential", ["is strictly increasing", "for any number of classes", "does pick"], ["conclusion fails"]),
        ("(1 + t)^2", ["falls from", "even with two classes", "even the premise fails"], ["premise holds"]),
        ("sigmoid", ["only approached", "This vector was decoded correctly"], ["is strictly incr"]),
        ("-log(q)", ["highest report", "does pick"], ["conclusion fails"]),
    ],
)
def test_the_prose_follows_the_loss(written, loss, said, not_said):
    kinds = ("ranking", "separation", "common-mistake")
    sections = "".join(f'[[sections]]\nkind = "{kind}"\nloss = "{loss}"\n' for kind in kinds)
    handout = written(f'{sections}[[sections]]\nkind = "bayes-risks"\nlosses = ["{loss}"]\n')["handout"]
    assert [words for words in said if words not in handout.tex] == []
    assert [words for words in not_said if words in handout.tex] == []
    recheck(handout, samples=2)


def test_one_line_swaps_a_loss_of_a_built_in_handout(plan_file):
    plan = read_plan(plan_file('extends = "one-versus-rest"\n[losses]\nthird = "perceptron"'))
    titles = [loss.title for item in plan.sections for loss in item.losses]
    assert titles.count("Perceptron loss") == 2 and "Hinge loss" not in titles
    assert plan.options["title"] == read_plan("one-versus-rest").options["title"]


LOSSES = {"properness": "1 - q", "divergence": "brier", "minimizer": "squared", "psi": "squared"}
LOSSES |= {"costs": "logistic", "abstention": "squared", "noise": "logistic"}


@pytest.mark.parametrize("kind", sorted(set(EXERCISE_KEYS) - {"text", "multiclass", "parameter"}))
def test_variants_differ_from_the_next_and_never_change(plan_file, kind):
    (item,) = read_plan(plan_file(f'[[exercises]]\nkind = "{kind}"\nloss = "{LOSSES.get(kind, "hinge")}"')).exercises
    subjects = Subjects()
    questions = [exercise(item, subjects, turn, [], set())[0] for turn in range(12)]
    assert all(first != second for first, second in zip(questions, questions[1:], strict=False))
    assert exercise(item, Subjects(), 7, [], set())[0] == questions[7]


def test_hinge_counterexamples_are_easy_telling_and_not_the_handouts(plan_file):
    (item,) = read_plan(plan_file('[[exercises]]\nkind = "counterexample"\nloss = "hinge"')).exercises
    subjects, shown, vectors = Subjects(), tuple(map(sp.Rational, ("0.25", "0.35", "0.4"))), []
    for turn in range(8):
        asked, answer = exercise(item, subjects, turn, [], {shown})
        vector = [sp.Rational(str(entry)) for entry in answer["example"]["eta"]]
        assert sum(vector) == 1 and len(set(vector)) == 3 and all(20 % entry.q == 0 for entry in vector)
        assert vector[asked["ties"][0] - 1] < max(vector) < sp.Rational(1, 2)
        assert tuple(sorted(vector)) != shown and vector[asked["wrong"] - 1] not in shown[:2]
        vectors.append(vector)
    assert all(first != second for first, second in zip(vectors, vectors[1:], strict=False))


def test_no_answer_reaches_the_students(written):
    found = written(r"""
        [[sections]]
        kind = "text"
        text = 'We keep 5\% for the exam. % the answer is 42'

        [[exercises]]
        kind = "minimizer"
        loss = "(3 - t)^2"
        eta = 0.95

        [[exercises]]
        kind = "text"
        text = "How many? % 42"
        solution = "There are 42."
    """)
    assert "2.7" in found["solutions"].tex and "There are 42." in found["solutions"].tex
    assert r"We keep 5\% for the exam." in found["handout"].tex
    for name in ("handout", "exercises"):
        assert not re.search(r"42|2\.7|Solution", found[name].tex)


WORKED = '[[sections]]\nkind = "ranking"\nloss = "squared"\n'


def test_exercises_pass_over_a_loss_that_the_handout_works_through(written):
    lists = "".join(
        f'[[exercises]]\nkind = "{kind}"\nloss = ["(1 - t)^2", "exp(-t)"]\n' for kind in ("minimizer", "decode")
    )
    for variant in (1, 2):
        sheet = written(WORKED + lists, variant)["exercises"].tex
        assert "e^{-t}" in sheet and "(1 - t)^{2}" not in sheet and "Take the loss of Exercise~1 again" in sheet


def test_the_lecturer_is_told_if_the_handout_answers_an_exercise(written):
    with pytest.warns(UserWarning, match=r"exercises\[1\].loss: students can look up the answer in sections\[1\]"):
        written(WORKED + '[[exercises]]\nkind = "minimizer"\nloss = "(1 - t)^2"')


@pytest.mark.parametrize("name", built_in_names())
def test_no_variant_of_a_built_in_handout_is_given_away(name):
    plan = read_plan(name)
    assert not any(answering(item, loss, plan.sections) for item in plan.exercises for loss in item.losses)


def test_a_risk_is_minimized_only_once(written):
    handout = written(f'{WORKED}[[sections]]\nkind = "bayes-risks"\nlosses = ["squared"]\n{WORKED}')["handout"]
    assert handout.tex.count("Setting the slope to zero") == 1 and r"4\eta (1 - \eta)" in handout.tex
    recheck(handout, samples=2)


def test_each_multiclass_loss_keeps_the_letter_of_its_prediction(written):
    losses = ("-log(p[y])", "logsumexp(s) - s[y]", "-log(p[y])")
    sections = "".join(f'[[sections]]\nkind = "multiclass"\nloss = "{loss}"\n' for loss in losses)
    shown = written(sections)["handout"].tex
    assert shown.count(r"L(y, p) = -\log p_{y}") == 2
    assert r"L(y, s) = \log\left(\sum_{j} e^{s_{j}}\right) - s_{y}" in shown


def test_each_loss_of_a_plot_runs_across_it_or_to_the_end_of_its_range(plan_file):
    losses = '["logistic", "hinge", "clipped"]'
    clipped = '[losses]\nclipped = { loss = "squared", scores = [-1, 5] }\n'
    (item,) = read_plan(plan_file(f"{clipped}[[sections]]\nkind = 'surrogate-risk'\nlosses = {losses}")).sections
    (plot,) = section(item, Subjects(), [])["plots"]
    spans = [(line.strokes[0][0][0], line.strokes[-1][-1][0]) for line in plot.lines[:3]]
    assert plot.x_range == (-3, 3)
    assert [(max(round(low, 2), -3), min(round(high, 2), 3)) for low, high in spans] == [(-3, 3), (-3, 3), (-1, 3)]


def test_a_proper_rule_defines_what_no_earlier_section_did(written):
    def rule(loss):
        return f"[[sections]]\nkind = 'proper-rule'\nloss = '{loss}'\n"

    text = written(rule("brier") + rule("(1 - q)^3"))["handout"].tex
    assert text.count(r"\emph{predictor}") == text.count(r"\emph{inverse link}") == 1


def test_with_two_classes_calibration_is_the_reason(written):
    text = written("[[sections]]\nkind = 'common-mistake'\nloss = 'hinge'\nclasses = 2")["handout"].tex
    assert "and so with two classes it picks a likeliest one" in text and "is not the reason" not in text
