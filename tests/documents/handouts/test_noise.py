"""The exercise on label noise."""

import numpy as np
import pytest

from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from symcal.errors import InputError
from tests.documents.checks import compile_with_pdflatex, recheck

SCORES = np.linspace(-3, 3, 60001)
MARGINS = {"logistic": lambda t: np.log1p(np.exp(-t)), "squared": lambda t: (1 - t) ** 2}


def best_on_a_grid(phi, probability, asked):
    up, down = float(asked["pos_flip"]), float(asked["neg_flip"])
    if_positive = (1 - up) * phi(SCORES) + up * phi(-SCORES)
    if_negative = (1 - down) * phi(-SCORES) + down * phi(SCORES)
    return SCORES[np.argmin(probability * if_positive + (1 - probability) * if_negative)]


@pytest.mark.parametrize("loss", MARGINS)
@pytest.mark.parametrize("keys", ["", "noise = 0.2", "noise = [[0.4, 0.6], [0, 1]]"])
def test_the_answers_are_those_of_training_on_flipped_labels(plan_file, loss, keys):
    plan = read_plan(plan_file(f'[[exercises]]\nkind = "noise"\nloss = "{loss}"\n{keys}'))
    course, phi = Course(plan, read_options(), 1, None), MARGINS[loss]
    for variant in range(4):
        ((asked, answer),) = course.exercises(variant)
        for probability, found in ((float(asked["eta"]), answer["value"]), (0.5, answer["cuts"][0])):
            assert float(found.terms[-1]) == pytest.approx(best_on_a_grid(phi, probability, asked), abs=2e-4)
        low, high = answer["wrong_between"] or (0, 0)
        for probability in np.arange(0.013, 1, 0.05):
            assert (best_on_a_grid(phi, probability, asked) * (probability - 0.5) < 0) == (low < probability < high)
        assert keys or answer["side"] == -answer["clean_side"]


@pytest.mark.parametrize(
    ("matrix", "wrong"),
    [
        ([[0.4, 0.6], [0, 1]], r"0 \le \eta < 1/2"),
        ([[0.5, 0.5], [0, 1]], r"0 < \eta < 1/2"),
        ([[1, 0], [0.5, 0.5]], r"1/2 < \eta < 1"),
        ([[1, 0], [0.6, 0.4]], r"1/2 < \eta \le 1"),
    ],
)
def test_a_label_that_is_mostly_flipped_misleads_even_where_it_is_certain(written, matrix, wrong):
    found = written(f'[[exercises]]\nkind = "noise"\nloss = "squared"\nnoise = {matrix}\npoints = 9')
    assert found["solutions"].tex.count(f"for ${wrong}$") == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('loss = "logistic"\nnoise = 0.5', "noise: the chances .* less than 1"),
        ('loss = "logistic"\nnoise = 0', "noise: the chances .* more than 0"),
        ('loss = "logistic"\nnoise = "rho"', "noise: rho has no value$"),
        ('loss = "logistic"\nnoise = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]', "two rows of two"),
        ('loss = "hinge"', "whose minimizer increases"),
        ('loss = "weighted-logistic"', "needs a calibrated loss"),
    ],
)
def test_noise_that_leaves_no_question_is_refused(written, keys, message):
    with pytest.raises(InputError, match=message):
        written(f'[[exercises]]\nkind = "noise"\n{keys}')


@pytest.mark.slow
def test_the_rows_of_a_matrix_are_the_true_labels_with_the_negative_one_first(written):
    found = written('[[exercises]]\nkind = "noise"\nloss = "log"\nnoise = [[0.9, 0.1], [0.3, 0.7]]\npoints = 6')
    assert "a positive label is flipped with probability $0.3$" in found["exercises"].tex
    recheck(found["solutions"])
    compile_with_pdflatex(found["solutions"])
