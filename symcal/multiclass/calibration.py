"""Calibration of a loss of a whole vector: the family theorems, then the exact procedures, then the search."""

from contextlib import suppress
from dataclasses import replace

from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.multiclass.bayes_risk import optimum
from symcal.multiclass.decoding import decode
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.counterexamples import convex_search, escape, separable_search, tie_at_a_kink
from symcal.multiclass.procedures.exchange import normalized_order_test, order_failure, order_test
from symcal.multiclass.procedures.polyhedral import vertex_test
from symcal.multiclass.procedures.quadratic import quadratic_test
from symcal.multiclass.properness import by_theorem
from symcal.multiclass.reductions.offsets import offset_error
from symcal.multiclass.reductions.to_binary import as_one_versus_rest, two_class_claim
from symcal.multiclass.reductions.weights import logit_test, tilt_test
from symcal.multiclass.rules import Attempts
from symcal.multiclass.theorems.cross_entropy import cross_entropy, reduction
from symcal.multiclass.theorems.fenchel_young import fenchel_young
from symcal.multiclass.theorems.lee_lin_wahba import constrained, constrained_order_test, true_class_only
from symcal.multiclass.theorems.max_margin import max_margin_test
from symcal.multiclass.theorems.pairwise import cornered_pairwise, smooth_pairwise
from symcal.multiclass.theorems.swap_and_split import penalized, softmax_plus_pairwise
from symcal.proof.steps import step
from symcal.reals import sign_of
from symcal.runtime.deadline import time_share


def _strictly_proper(problem: Problem) -> Verdict | None:
    found = by_theorem(problem) if problem.domain == "simplex" else None
    if found is None or not found.strict:
        return None
    reason = "the rule is strictly proper and continuous, so a nearly optimal report is close to eta"
    return Verdict(True, reason, steps=(*found.steps, step("proper_is_calibrated")))


def _of_softmax(problem: Problem) -> Verdict | None:
    if problem.softmax is None:
        return None
    found, inner = problem.softmax
    verdict = calibrated(inner)
    if verdict.holds is None:
        return None
    witness = verdict.witness and dict(verdict.witness)
    if witness and "prediction" in witness:
        report = witness.pop("prediction")
        if found.penalty == 0:
            witness["prediction"] = problem.scores_of(report)
    reason = f"with p = softmax({'s' if found.scale == 1 else f'{found.scale}*s'}), {verdict.reason}"
    return Verdict(verdict.holds, reason, witness, (reduction(found, inner), *verdict.steps))


def _centred(problem: Problem) -> Verdict | None:
    """A loss that ignores shifts, such as one of the scores less their mean, may as well have scores of sum zero."""
    if problem.domain != "scores" or problem.form is None or problem.separable:
        return None
    inner = Problem(replace(problem.loss, sum_to_zero=True), problem.classes, problem.size)
    if inner.separable is None or problem.classes == 2 or len(problem.chart.free) == problem.count:
        return None
    verdict = Attempts().first((constrained, constrained_order_test, true_class_only), inner)
    return None if verdict is None else replace(verdict, steps=(step("centred"), *verdict.steps))


def _with_weights(problem: Problem) -> Verdict | None:
    if problem.weighted is None:
        return None
    found, base = problem.weighted
    if any(sign_of(weight) < 0 for weight in found.weights) or not (verdict := calibrated(base)).holds:
        return None
    form = step("weighted_form", weights=found.weights, base=base.table.losses[0])
    return tilt_test(problem, found.weights, (form, *verdict.steps))


_RULES = (
    cross_entropy,
    smooth_pairwise,
    cornered_pairwise,
    max_margin_test,
    order_test,
    order_failure,
    _strictly_proper,
    normalized_order_test,
    as_one_versus_rest,
    _of_softmax,
    constrained,
    constrained_order_test,
    true_class_only,
    _centred,
    penalized,
    softmax_plus_pairwise,
    logit_test,
    vertex_test,
    _with_weights,
    offset_error,
    quadratic_test,
    fenchel_young,
    two_class_claim,
    tie_at_a_kink,
    escape,
    separable_search,
    convex_search,
)


def _with_prediction(problem: Problem, verdict: Verdict) -> Verdict:
    """Some proofs show only that a wrong optimum exists. Name it, where it is known exactly."""
    witness = verdict.witness or {}
    if not problem.concrete or set(witness) != {"eta", "wrong_class"}:
        return verdict
    with suppress(Undecided), time_share():
        best, wrong = optimum(problem, witness["eta"]), int(witness["wrong_class"])
        if best.exact and best.prediction and decode(best.prediction, [wrong, *range(1, problem.count + 1)]) == wrong:
            return replace(verdict, witness=witness | {"prediction": best.prediction})
    return verdict


def calibrated(problem: Problem) -> Verdict:
    attempts = Attempts()
    verdict = attempts.first(_RULES, problem)
    if verdict is not None:
        return _with_prediction(problem, verdict)
    if not problem.concrete:
        return attempts.undecided("no theorem covers this loss for a whole range of K or of a parameter")
    return attempts.undecided("no theorem shows this loss to be calibrated, and no counterexample was found")
