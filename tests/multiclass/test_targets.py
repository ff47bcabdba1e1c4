"""A rule sees only the targets that it declares."""

from dataclasses import dataclass

import pytest
import sympy as sp

from symcal.model.target import CLASSIFICATION, Argmax, Costs, Decoder, Target, ZeroOne
from symcal.multiclass.calibration import METHODS, calibrated
from symcal.multiclass.problem import Problem
from symcal.multiclass.properness import proper
from tests.multiclass.test_losses import report_on

R = sp.Rational


@dataclass(frozen=True)
class Abstaining(Costs):
    def actions(self, labels):
        return labels + 1

    def expected(self, action, eta):
        return 1 - eta[action] if action < len(eta) else R(1, 4)


@dataclass(frozen=True)
class LastIgnored(Decoder):
    def outputs(self, labels):
        return labels + 1

    def choices(self, prediction):
        return Argmax().choices(prediction[:-1])


OTHER_COSTS, OTHER_DECODER = Target(Abstaining(), Argmax()), Target(ZeroOne(), LastIgnored())


@pytest.mark.parametrize("target", [OTHER_COSTS, OTHER_DECODER])
def test_no_theorem_on_the_largest_entry_fires_on_another_target(target):
    assert not any(method.covers(target) for method in METHODS)
    for name in ("softmax-cross-entropy-3", "brier-3", "weston-watkins-3", "weighted-focal"):
        assert calibrated(Problem(report_on(name).loss, 3, target=target)).holds is None


def test_properness_ignores_the_costs_but_needs_an_entry_for_each_label():
    loss = report_on("brier-3").loss
    assert proper(Problem(loss, 3, target=OTHER_COSTS), strictly=True).holds is True
    assert proper(Problem(loss, 3, target=OTHER_DECODER), strictly=True).holds is None


def test_a_reduced_problem_keeps_the_target():
    assert Problem(report_on("softmax-focal").loss, 3, target=OTHER_COSTS).softmax[1].target == OTHER_COSTS
    assert Problem(report_on("weighted-focal").loss, 3, target=OTHER_COSTS).weighted[1].target == OTHER_COSTS


def test_labels_outputs_and_actions_are_counted_apart():
    problems = [Problem(report_on("brier-3").loss, 3, target=target) for target in (OTHER_COSTS, OTHER_DECODER)]
    assert [(problem.labels, problem.outputs, problem.actions) for problem in problems] == [(3, 3, 4), (3, 4, 3)]


def test_a_tie_counts_as_its_worst_choice():
    eta = (R(1, 2), R(3, 10), R(1, 5))
    assert [CLASSIFICATION.wrong_choice(eta, scores) for scores in ((1, 0, 0), (1, 1, 0), (0, 0, 0))] == [None, 1, 2]
    assert OTHER_COSTS.wrong_choice(eta, (1, 0, 0)) == 0
