"""Exercises on costs, abstention and many classes."""

import pytest

import symcal
from symcal.documents.handouts.exercises import exercise
from symcal.documents.handouts.plan import read_plan
from symcal.documents.handouts.subjects import Subjects
from symcal.errors import InputError

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("loss", ["logistic", "matsushita", "(1 - q)^3"])
@pytest.mark.parametrize(
    ("kind", "target", "decoder"), [("costs", "cost", "threshold"), ("abstention", "abstain", "band")]
)
def test_the_engine_proves_that_the_cuts_fit_the_costs(plan_file, loss, kind, target, decoder):
    (item,) = read_plan(plan_file(f'[[exercises]]\nkind = "{kind}"\nloss = "{loss}"\ncost = "1/5"')).exercises
    cuts = ", ".join(str(cut.terms[0].value) for cut in exercise(item, Subjects(), 0, [], set())[1]["cuts"])
    assert symcal.analyze(loss, target=f"{target}(1/5)", decode=f"{decoder}({cuts})", timeout=None).calibrated.holds


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('kind = "abstention"\nloss = "logistic"\ncost = 0.5', r"cost: it must lie strictly between 0 and 1/2"),
        ('kind = "costs"\nloss = "logistic"\ncost = 0', r"cost: it must lie strictly between 0 and 1"),
        ('kind = "costs"\nloss = "logistic"\ncost = [1]', r"exercises\[1\].cost"),
        ('kind = "costs"\nloss = "hinge"', "needs a loss with an increasing minimizer"),
        ('kind = "multiclass"\nloss = "hinge"', "needs a loss of a whole vector"),
        ('kind = "multiclass"\nloss = "-log(p[y]) - log(p[K + 1])"', "one entry for each class"),
        ('loss = "hinge"\nparts = [{kind = "multiclass"}]', "an exercise of its own"),
    ],
)
def test_an_exercise_without_an_answer_is_refused(written, keys, message):
    with pytest.raises(InputError, match=message):
        written(f"[[exercises]]\n{keys}")


@pytest.mark.parametrize("kind", ["costs", "abstention"])
def test_the_variants_prefer_cuts_that_are_fractions(plan_file, kind):
    (item,) = read_plan(plan_file(f'[[exercises]]\nkind = "{kind}"\nloss = "matsushita"')).exercises
    subjects = Subjects()
    cuts = {cut.terms[0].value for turn in range(10) for cut in exercise(item, subjects, turn, [], set())[1]["cuts"]}
    assert {abs(float(cut)) for cut in cuts} == {3 / 4, 4 / 3}


def test_the_lecturer_is_told_if_a_section_proves_the_same(written):
    with pytest.warns(UserWarning, match="students can look up the answer"):
        written("".join(f'[[{key}]]\nkind = "multiclass"\nloss = "softmax"\n' for key in ("sections", "exercises")))
