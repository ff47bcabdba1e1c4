"""The Bayes risk and an optimal prediction: a closed form, the least vertex, or a certified bracket."""

from dataclasses import replace
from functools import reduce

import sympy as sp

from symcal.convex import certified_minimum
from symcal.convex.affine import chart, dot
from symcal.errors import Undecided
from symcal.multiclass.forms.expansion import Vector, require_at_most
from symcal.multiclass.forms.recognition import TOTALS
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.problem import Optimum, Problem, exactly
from symcal.multiclass.procedures.counterexamples import escaping_optimum
from symcal.multiclass.procedures.lagrange_multiplier import separable_optimum
from symcal.multiclass.procedures.polyhedral import best_vertex
from symcal.multiclass.procedures.quadratic import quadratic_optimum
from symcal.multiclass.procedures.small_fractions import rounded
from symcal.multiclass.procedures.subgradients import Subgradients
from symcal.multiclass.properness import by_theorem
from symcal.multiclass.reductions.offsets import offset_softmax
from symcal.multiclass.reductions.to_binary import one_versus_rest_optimum, two_class_optimum
from symcal.multiclass.reductions.weights import logit_optimum, tilted
from symcal.multiclass.rules import Attempts
from symcal.multiclass.theorems.fenchel_young import fenchel_young_optimum
from symcal.multiclass.theorems.max_margin import best_lead
from symcal.reals import enclose, sign_of
from symcal.symbolic.symbols import t

_FOR_A_DIFFERENCE = 1e-24


def _truthful(problem: Problem, eta: Vector) -> Optimum | None:
    found = by_theorem(problem) if problem.domain == "simplex" else None
    if found is None or not found.proper:
        return None
    if problem.power_norm and not problem.separable:
        rule = problem.power_norm
        return exactly(
            rule.constant - rule.factor * sp.Add(*(entry**rule.power for entry in eta)) ** (1 / rule.power), eta
        )
    return exactly(problem.risk_at(eta, eta), eta)


def _of_softmax(problem: Problem, eta: Vector) -> Optimum | None:
    if problem.softmax is None:
        return None
    found, inner = problem.softmax
    best = optimum(inner, eta)
    penalty = Shape(found.penalty, t, -sp.oo, sp.oo)
    level = sp.S.Zero if found.penalty == 0 else penalty.place_of_infimum()
    scores = None
    if best.prediction is not None and level is not None and not level.is_infinite:
        scores = tuple(score + level / found.scale for score in problem.scores_of(best.prediction))
    return Optimum(best.low, best.high, scores).scaled(sp.S.One, penalty.infimum)


def _with_weights(problem: Problem, eta: Vector) -> Optimum | None:
    if problem.weighted is None or any(sign_of(weight) < 0 for weight in problem.weighted[0].weights):
        return None
    found, base = problem.weighted
    total, constant = dot(found.weights, eta), dot(found.constants, eta)
    return exactly(constant) if total == 0 else optimum(base, tilted(found.weights, eta)).scaled(total, constant)


def _with_offsets(problem: Problem, eta: Vector) -> Optimum | None:
    found = problem.once(offset_softmax)
    if found is None:
        return None
    best = optimum(found.centred, eta)
    return Optimum(best.low, best.high, best.prediction and found.scores(best.prediction))


def _separable(problem: Problem, eta: Vector) -> Optimum | None:
    loss = problem.separable if problem.domain == "simplex" else None
    return _sharp(separable_optimum(loss, eta)) if loss is not None and loss.regular else None


def _convex(problem: Problem, eta: Vector) -> Optimum | None:
    require_at_most(problem.count, certified_minimum.MAX_CLASSES, "the Bayes risk of a general loss")
    table, space = problem.table, problem.space
    risk = table.risk(eta)
    if not (problem.convex or space.curved(risk)):
        return None
    # An impossible class whose score only adds to the risk is sent to -oo, where the infimum is approached.
    free = problem.domain == "scores" or (
        problem.domain == "zero sum" and chart(table.losses, table.variables, "scores").entries[-1] == 0
    )
    absent = [
        v for v, weight in zip(table.variables, eta, strict=True) if free and weight == 0 and space.rises(risk, v)
    ]
    reduced = reduce(space.without, absent, risk)
    if not absent or reduced.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return _sharp(_snapped(problem, eta, certified_minimum.minimum(risk, problem.chart)))
    present = tuple(variable for variable in table.variables if variable not in absent)
    best = _sharp(certified_minimum.minimum(reduced, chart([reduced], present, "scores")))
    if best is None or best.prediction is None:
        return best
    scores = dict(zip(present, best.prediction, strict=True))
    return replace(best, prediction=tuple(scores.get(variable, -sp.oo) for variable in table.variables))


def _snapped(problem: Problem, eta: Vector, best: Optimum) -> Optimum:
    """The exact optimum, if a simple point next to the approximate one can be proved to be it."""
    if best.prediction is None or not problem.convex:
        return best
    point = rounded(best.prediction, 200, TOTALS[problem.domain])
    close = all(abs(one - other) < 1e-6 for one, other in zip(point, best.prediction, strict=True))
    return (
        exactly(problem.risk_at(eta, point), point) if close and Subgradients(problem, point).optimal_at(eta) else best
    )


def _sharp(best: Optimum) -> Optimum | None:
    return best if best.exact or best.high - best.low < 5e-13 * abs(best.high) else None


_RULES = (
    _truthful,
    one_versus_rest_optimum,
    _of_softmax,
    logit_optimum,
    best_lead,
    _separable,
    best_vertex,
    _with_weights,
    _with_offsets,
    quadratic_optimum,
    fenchel_young_optimum,
    two_class_optimum,
    _convex,
    escaping_optimum,
)


def optimum(problem: Problem, eta: Vector) -> Optimum:
    attempts = Attempts()
    best: Optimum | None = attempts.first(_RULES, problem, eta)
    if best is None:
        raise Undecided(attempts.reason("no lower bound on the risk was proved that meets the best prediction found"))
    return best


def as_number(best: Optimum) -> sp.Expr:
    """An exact rational or infinity, or a float that is right to 12 digits."""
    if best.exact and (best.low.is_Rational or best.low.is_infinite):
        return best.low
    if best.exact and sign_of(best.low) == 0:
        return sp.S.Zero
    return sp.Float((enclose(best.low)[0] + enclose(best.high)[1]) / 2, 15 if best.exact else 13)


def regret(problem: Problem, eta: Vector, prediction: Vector) -> sp.Expr:
    best, risk = optimum(problem, eta), problem.risk_at(eta, prediction)
    if risk == sp.oo or best.high == -sp.oo:
        return sp.oo

    def excess(bounds: Optimum) -> Optimum | None:
        low, high = risk - bounds.high, risk - bounds.low
        return _sharp(Optimum(low, high) if bounds.exact else Optimum(enclose(low, 96)[0], enclose(high, 96)[1]))

    found = excess(best)
    if found is None and problem.count <= certified_minimum.MAX_CLASSES and problem.convex:
        # The digits that the risk shares with the Bayes risk cancel, so more are needed.
        finer = certified_minimum.minimum(problem.table.risk(eta), problem.chart, tolerance=_FOR_A_DIFFERENCE)
        found = excess(finer) if finer.low.is_finite else None
    if found is None:
        raise Undecided("the prediction is so nearly optimal that its regret is not known to 12 digits")
    return as_number(found)
