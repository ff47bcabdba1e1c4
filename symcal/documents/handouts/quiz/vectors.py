"""Questions on a loss of a whole vector. A wrong prediction has an exact risk above the least one."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symcal.documents.handouts.many_classes import plainly
from symcal.documents.handouts.quiz.questions import Posed, QuizAnswer, QuizQuestion, multichoice, numerical, shown
from symcal.documents.handouts.quiz.verdicts import one_of
from symcal.model.regions import Vector
from symcal.proof.steps import step
from symcal.reals import NotReal, sign_of
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound
from symcal.reals.pieces import bound
from symcal.reals.signs.constants import compare
from symcal.report.analyze import analyze
from symcal.report.workbench import Workbench


def _slips(probabilities: Vector, best: Vector, are_scores: bool, sums_to_zero: bool) -> dict[str, Vector]:
    """Each is a prediction that the loss allows."""
    order, classes = sorted(range(len(best)), key=probabilities.__getitem__), len(best)
    opposite = dict(zip(order, reversed(order), strict=True))
    found = {
        "own_probabilities": probabilities,
        "opposite_order": tuple(best[opposite[k]] for k in range(classes)),
        "all_on_likeliest": tuple(sp.S(int(k == order[-1])) for k in range(classes)),
        "factor": tuple(2 * entry for entry in best) if are_scores else best,
        "all_alike": (sp.S.Zero if are_scores else sp.Rational(1, classes),) * classes,
    }
    if sums_to_zero:
        return {name: tuple(entry - sum(point) / classes for entry in point) for name, point in found.items()}
    return found


def multiclass(posed: Posed) -> Iterator[QuizQuestion]:
    if posed.asked["eta"] is None:
        claims = "always_on_top", "not_always_on_top"
        yield from one_of("vector_calibrated", claims, claims[not posed.answer["holds"]])
        return
    loss, best, field = posed.asked["vector_loss"], posed.answer["best"], Field()
    problem = Workbench(analyze(loss, classes=posed.asked["classes"], timeout=None)).problem

    def risk(point: Vector) -> Bound | None:
        try:
            value = problem.risk_at(best["eta"], point)
            return None if value.has(sp.nan, sp.zoo) else bound(value, field)
        except NotReal:
            return None

    least, seen = bound(problem.risk_at(best["eta"], best["point"]), field), list[Vector]()
    choices, numbers = [], []
    for name, point in _slips(best["eta"], best["point"], loss.prediction != "probability", loss.sum_to_zero).items():
        is_new = all(any(sign_of(a - b) for a, b in zip(point, other, strict=True)) for other in seen)
        if is_new and (value := risk(point)) is not None and compare(value, least) > 0:
            seen.append(point)
            fault = step("higher_risk", names=(name,), risk=shown(value), least=shown(least))
            choices.append(QuizAnswer(step("vector", entries=plainly(point)), fault))
            numbers.append((step("risk_of", names=(name,), entries=plainly(point)), value))
    yield from multichoice("which_prediction", step("vector", entries=posed.answer["prediction"]), choices)
    yield from numerical("least_risk", least, numbers)
