"""Sums of losses of scores that two moves prove calibrated: swapping two scores, and splitting a tie on top.

If each move lowers one part, the second to first order, and raises no other part to that order, it lowers the sum.
"""

from dataclasses import replace

import sympy as sp

from symcal.model.verdict import Verdict
from symcal.multiclass.forms.recognition import pairwise
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.forms.symmetric_form import OTHER, OWN, Rest, formula_of_form, terms_of
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.exchange import order_test
from symcal.multiclass.rules import Attempts
from symcal.multiclass.theorems.cross_entropy import reduction
from symcal.multiclass.theorems.pairwise import smooth_pairwise
from symcal.proof.steps import step
from symcal.symbolic.symbols import t


def _part(problem: Problem, form: sp.Expr) -> Problem:
    return Problem(replace(problem.loss, formula=formula_of_form(form)), problem.classes, problem.size)


def _through_softmax(problem: Problem) -> Verdict | None:
    """The order test, where it needs only first derivatives."""
    if problem.softmax is None or problem.softmax[0].penalty != 0:
        return None
    loss, verdict = problem.softmax[1].separable, order_test(problem.softmax[1])
    if loss is None or verdict is None or verdict.steps[-1]["flats"] or verdict.steps[-1]["level"] != 0:
        return None
    # Splitting a tie moves the other probabilities to second order, which a cusp could raise to first order.
    corners = (*loss.pos.corners, *loss.h.corners)
    steep = any(slope.is_infinite for corner in corners for slope in (corner.left, corner.right))
    return None if steep else replace(verdict, steps=(reduction(*problem.softmax), *verdict.steps))


def softmax_plus_pairwise(problem: Problem) -> Verdict | None:
    if problem.form is None or problem.domain == "simplex":
        return None
    terms = terms_of(problem.form, OWN)
    compared = [term for term in terms if pairwise(term) is not None]
    if not 0 < len(compared) < len(terms):
        return None
    first = _part(problem, sp.Add(*(term for term in terms if term not in compared)))
    second = _part(problem, sp.Add(*compared))
    if (one := _through_softmax(first)) is None or (other := smooth_pairwise(second)) is None:
        return None
    form = step("sum_form", first=first.loss.formula, second=second.loss.formula)
    reason = "it is a loss of softmax(s) plus a smooth pairwise loss, and the same moves of the scores lower both"
    return Verdict(True, reason, steps=(form, *one.steps, step("second_part"), *other.steps, step("sum_of_parts")))


def penalized(problem: Problem) -> Verdict | None:
    """A penalty `sum_k r(s_k)` that grows in both directions gives the risk a minimizer, and resists neither move."""
    if problem.form is None or problem.domain == "simplex":
        return None
    sums, penalty = sp.S.Zero, sp.S.Zero
    terms = terms_of(problem.form, OWN)
    for term in terms:
        for rest in term.atoms(Rest):
            if not (term / rest).has(OWN, Rest) and not rest.args[0].has(OWN, Rest):
                sums, penalty = sums + term, penalty + term / rest * rest.args[0].xreplace({OTHER: t})
    shape = Shape(penalty, t, -sp.oo, sp.oo)
    if penalty == 0 or not (shape.differentiable and shape.at_low == sp.oo and shape.at_high == sp.oo):
        return None
    remainder = sp.Add(*terms) - sums - sp.Add(*terms_of(penalty.xreplace({t: OWN}), OWN))
    base = _part(problem, remainder)
    verdict = Attempts().first((smooth_pairwise, _through_softmax, softmax_plus_pairwise), base)
    if verdict is None:
        return None
    reason = "it is a smooth calibrated loss plus a smooth penalty that treats all scores alike"
    form = step("penalty_form", penalty=penalty, base=base.loss.formula)
    return Verdict(True, reason, steps=(form, *verdict.steps, step("penalty")))
