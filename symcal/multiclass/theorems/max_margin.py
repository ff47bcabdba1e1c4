"""Losses `phi(s_y - max_{k != y} s_k)` with phi nonincreasing up to 0: the family of Crammer and Singer (2001).

With class j on top by u >= 0, the risk is least when all others tie, so its infimum is G(eta_j), where
G(a) = inf a*phi(u) + (1 - a)*phi(-u). G is concave and starts at phi(0), so the loss is calibrated if and only if
G(a) < phi(0) for every a > 1/K.
"""

import sympy as sp

from symcal.convex.exact_order import by_size, compare
from symcal.convex.optimum import Optimum, exactly
from symcal.model.target import is_classification
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem, padded
from symcal.multiclass.procedures.small_fractions import spread
from symcal.multiclass.rules import covering
from symcal.proof import multiclass_theorems as rules
from symcal.proof.multiclass import Counterexample, VectorArgument
from symcal.reals.shape import Shape
from symcal.symbolic.symbols import HALF, t


def _margin_loss(problem: Problem) -> Shape | None:
    phi = problem.max_margin
    if phi is None or not phi.bounded_below:
        return None
    behind = phi.on(-sp.oo, sp.S.Zero)
    return phi if behind.monotone(-1) and compare(behind.at_high, phi.at(sp.S.Zero)) >= 0 else None


def _lead_risk(phi: Shape, top: sp.Expr) -> Shape:
    return Shape(top * phi.formula + (1 - top) * phi.formula.xreplace({t: -t}), t, 0, sp.oo)


@covering(is_classification)
def max_margin(problem: Problem) -> VectorArgument | None:
    phi = _margin_loss(problem)
    if phi is None:
        return None
    level = phi.at(sp.S.Zero)
    form = rules.MaxMarginForm(phi.formula, phi.on(-sp.oo, sp.S.Zero).facts("phi", 1), level)
    if problem.classes != 2 and phi.curved(1):
        return rules.MaxMarginConvex(form, phi.facts("phi", 2), example=_equal_scores(problem, HALF))
    if compare(phi.at_low, level) == 0 and compare(phi.at_high, level) < 0:
        return rules.MaxMarginCapped(form, phi.at_high)
    uniform = sp.Rational(1, problem.labels)
    if problem.classes and compare(least := _lead_risk(phi, uniform).infimum, level) < 0:
        return rules.MaxMarginLead(form, uniform, least)
    for top in (HALF, *(uniform * (1 + sp.Rational(1, parts)) for parts in (5, 50, 1000))):
        if top > uniform and compare((risk := _lead_risk(phi, top)).infimum, level) >= 0:
            return rules.MaxMarginTie(form, top, risk.formula, example=_equal_scores(problem, top))
    return None


def _equal_scores(problem: Problem, top: sp.Expr) -> Counterexample:
    return Counterexample(spread([top], problem.labels), 2, padded((), problem.outputs))


def best_lead(problem: Problem, eta: Vector) -> Optimum | None:
    phi = _margin_loss(problem)
    if phi is None:
        return None
    top = max(eta, key=by_size)
    risk, level = _lead_risk(phi, top), phi.at(sp.S.Zero)
    if compare(risk.infimum, level) >= 0:
        return exactly(level, padded((), len(eta)))
    lead = risk.place_of_infimum() if phi.continuous else None
    scores = tuple(lead if place == eta.index(top) else sp.S.Zero for place in range(len(eta)))
    return exactly(risk.infimum, None if lead is None else problem.placed(scores))
