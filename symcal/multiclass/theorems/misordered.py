"""Two ways in which `f(p_y) + sum_k h(p_k)` fails. They rest on signs alone, and so hold for every K."""

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.model.target import is_classification
from symcal.multiclass.problem import Problem, padded
from symcal.multiclass.procedures.small_fractions import spread, unit
from symcal.multiclass.rules import covering
from symcal.proof.multiclass import Counterexample, Fails
from symcal.proof.multiclass_theorems import EarlyMinimum, ReversedOrder
from symcal.symbolic.symbols import HALF


@covering(is_classification)
def misordered(problem: Problem) -> Fails | None:
    loss = problem.separable if problem.domain == "simplex" else None
    if loss is None or not loss.regular:
        return None
    f, count = loss.f, problem.labels
    if f.monotone(1):
        eta = spread([sp.Rational(2, count + 1)], count)
        return ReversedOrder(loss.stated, f.facts("f", 1), example=Counterexample(eta, 2))
    if loss.other != 0:
        return None
    lower, upper = f.on(sp.S.Zero, HALF), f.on(HALF, sp.S.One)
    if not upper.monotone(1) and compare(lower.infimum, upper.infimum) > 0:
        return None
    place = None if problem.loss.parameters else lower.place_of_infimum()
    example = Counterexample(unit(0, count), 2, None if place is None else padded((place, 1 - place), problem.outputs))
    return EarlyMinimum(loss.stated, f.facts("f", 1), place, example=example)
