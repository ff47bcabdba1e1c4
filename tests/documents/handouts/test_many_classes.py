"""The exercise on a loss of a whole vector. Its answers are checked on a grid, with formulas of the test's own."""

from itertools import product

import numpy as np
import pytest

from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from symcal.errors import InputError
from tests.documents.checks import compile_with_pdflatex, recheck

pytestmark = pytest.mark.slow

SCORES = np.array(list(product(np.linspace(-3, 3, 31), repeat=3)))
SIMPLEX = np.array([(a, b, 200 - a - b) for a in range(201) for b in range(201 - a)]) / 200
ZERO_SUM = SCORES[abs(SCORES.sum(axis=1)) < 1e-9]


def others(s, y):
    return np.delete(s, y, axis=1)


LOSSES = {
    "softmax": (SCORES, lambda s, y: np.log(np.exp(s).sum(axis=1)) - s[:, y]),
    "balanced-softmax": (SCORES, lambda s, y: np.log(np.exp(s) @ [100, 20, 5] / [100, 20, 5][y]) - s[:, y]),
    "ovr-logistic": (SCORES, lambda s, y: np.log1p(np.exp(s)).sum(axis=1) - s[:, y]),
    "multiclass-brier": (SIMPLEX, lambda p, y: ((p - np.eye(3)[y]) ** 2).sum(axis=1)),
    "(1 - p[y])^2": (SIMPLEX, lambda p, y: (1 - p[:, y]) ** 2),
    "crammer-singer": (SCORES, lambda s, y: np.maximum(0, 1 + others(s, y).max(axis=1) - s[:, y])),
    "weston-watkins": (SCORES, lambda s, y: np.maximum(0, 1 + others(s, y) - s[:, [y]]).sum(axis=1)),
    "lee-lin-wahba": (ZERO_SUM, lambda s, y: np.maximum(0, 1 + others(s, y)).sum(axis=1)),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_no_point_of_a_grid_beats_the_prediction_and_a_failure_is_shown(plan_file, loss):
    plan = read_plan(plan_file(f'[[exercises]]\nkind = "multiclass"\nloss = "{loss}"\npoints = 5'))
    course, (grid, cost), seen = Course(plan, read_options(), 1, None), LOSSES[loss], set()
    for variant in range(2):
        ((asked, answer),) = course.exercises(variant)
        eta, point = (np.array(vector, dtype=float) for vector in (asked["eta"], answer["prediction"]))
        risks = sum(eta[y] * cost(np.vstack([point, grid]), y) for y in range(3))
        assert risks[0] == pytest.approx(risks.min()) == float(answer["least"].terms[0].value)
        top = np.flatnonzero(point > point.max() - 1e-12)
        assert tuple(top + 1) == answer["best"]["top"] and answer["holds"] == (list(top) == [eta.argmax()])
        assert np.allclose(20 * eta, np.round(20 * eta))
        if answer["rule"] is not None:
            assert [float(answer["rule"].subs("eta_k", share)) for share in eta] == pytest.approx(point)
        assert sum(points for points, _ in answer["marks"]) == 5
        seen.add(asked["eta"])
    assert len(seen) == 2
    recheck(course.documents()["solutions"], samples=2, probabilities=True)


@pytest.mark.parametrize(
    ("loss", "eta", "is_given"),
    [
        ("1 - p[y]", [0.4, 0.4, 0.2], True),
        ("1 - p[y]", [0.5, 0.3, 0.2], False),
        ("y*(1 - p[y])", [0.6, 0.3, 0.1], True),
        ("(1 - p[y])^2", [0.6, 0.3, 0.1], False),
        ("softmax", [0.6, 0.3, 0.1], False),
    ],
)
def test_one_of_several_best_predictions_is_given_in_the_question(written, loss, eta, is_given):
    sheet = written(f'[[exercises]]\nkind = "multiclass"\nloss = "{loss}"\neta = {eta}')["exercises"].tex
    assert ("Show that $p =" in sheet, "Find a prediction" in sheet) == (is_given, not is_given)


@pytest.mark.parametrize(
    ("table", "working"),
    [
        ('loss = "multiclass-log"', r"\frac{\partial C}{\partial p_{1}} = -\frac{\eta_{1}}{p_{1}}"),
        ('loss = "ovr-logistic"', "These slopes vanish at $s_k = \\log"),
        ('loss = "sum((1 + s[k])^2 for k in classes if k != y)", sum_to_zero = true', "These add up to 0 for"),
    ],
)
def test_the_equations_are_written_out(written, table, working):
    text = f'[losses]\nmine = {{ {table} }}\n[[exercises]]\nkind = "multiclass"\nloss = "mine"\neta = [0.5, 0.25, 0.25]'
    assert working in written(text)["solutions"].tex


def test_a_negative_entry_is_not_the_root_of_a_negative_number(written):
    table = 'loss = "-s[y] + sum(s[k]^4 for k in classes)/4", sum_to_zero = true'
    item = 'kind = "multiclass"\nloss = "mine"\neta = ["11/24", "1/3", "5/24"]'
    assert "(0.5, 0, -0.5)" in written(f"[losses]\nmine = {{ {table} }}\n[[exercises]]\n{item}")["solutions"].tex


def test_a_loss_with_no_example_by_hand_gets_the_general_proof_and_a_warning(written):
    losses = ("multiclass-log", "crammer-singer", "multiclass-focal")
    with pytest.warns(UserWarning, match=r"exercises\[3\].loss: .* general proof"):
        found = written("".join(f'[[exercises]]\nkind = "multiclass"\nloss = "{x}"\npoints = 4\n' for x in losses))
    assert found["solutions"].tex.count("It is classification-calibrated, for every") == 1
    assert "It is" not in found["exercises"].tex and "not class" not in found["exercises"].tex
    compile_with_pdflatex(found["solutions"])


def test_the_lecturers_probabilities_are_used_or_refused(written):
    text = '[[exercises]]\nkind = "multiclass"\nloss = "{}"\neta = {}'
    assert "One example proves nothing" in written(text.format("crammer-singer", [0.7, 0.2, 0.1]))["solutions"].tex
    with pytest.raises(InputError, match="eta: .* at most 4 positive fractions"):
        written(text.format("softmax", [0.7, 0.3, 0]))
    with pytest.raises(InputError, match="eta: at these probabilities"):
        written(text.format("multiclass-focal", [0.7, 0.2, 0.1]))
