"""Fenchel-Young losses `F*(s) - s_y` whose F is quadratic, however the conjugate F* was written out.

The family is that of Blondel, Martins and Niculae (2020, "Learning with Fenchel-Young losses"), and this member is the
sparsemax loss of Martins and Astudillo. The other members with a formula reduce to softmax (entropy), to
one-versus-rest (no constraint on p), or to a piecewise-linear loss (polyhedral F).
"""

from collections.abc import Iterator
from itertools import pairwise

import sympy as sp

from symcal.convex.affine import affine
from symcal.convex.kinks import branch, first_kink
from symcal.convex.linear_programs import in_cone
from symcal.convex.optimum import Optimum, exactly
from symcal.convex.rewriting import substituted
from symcal.model.target import is_classification
from symcal.multiclass.forms.expansion import Vector, require_at_most, same
from symcal.multiclass.problem import Problem, padded
from symcal.multiclass.procedures.small_fractions import unit
from symcal.multiclass.rules import covering
from symcal.proof.multiclass_theorems import FenchelYoung
from symcal.reals.pieces import may_jump
from symcal.runtime.deadline import check_time

MAX_CLASSES = 8


def _pieces(formula: sp.Expr, walls: list[Vector], variables: Vector) -> Iterator[sp.Expr]:
    """The formulas that apply on the polyhedron where all the affine walls are >= 0."""
    check_time()
    kink = first_kink(formula)
    test = None if kink is None else affine(kink[1], variables)
    if kink is None or test is None:
        yield formula
        return
    sides = {sign: tuple(sign * entry for entry in test) for sign in (1, -1)}
    implied = next((sign for sign, side in sides.items() if in_cone(walls, side)), None)
    for sign in sides if implied is None else [implied]:
        narrower = [*walls, sides[sign]] if implied is None else walls
        yield from _pieces(substituted(formula, {kink[0]: branch(kink[0], sign)}), narrower, variables)


def recognised(problem: Problem) -> FenchelYoung | None:
    if not problem.concrete or problem.domain == "simplex":
        return None
    table = problem.table
    scores, count = table.variables, problem.labels
    difference = affine(sp.expand_mul(table.losses[1] - table.losses[0]), scores)
    if difference is None or not (difference[0].is_Rational and difference[0] > 0) or not table.symmetric:
        return None
    factor = difference[0]
    conjugate = table.losses[0] / factor + scores[0]
    if may_jump(conjugate, *scores) or not same(table.losses[1] / factor + scores[1], conjugate):
        return None
    # Near equal scores every class is in the support, which gives the one candidate for the strength.
    small = sp.Rational(1, 10**6)
    rise = table.value(conjugate, padded((small, -small), count)) - table.value(conjugate, padded((), count))
    if not (rise.is_Rational and rise > 0):
        return None
    require_at_most(count, MAX_CLASSES, "recognising a Fenchel-Young loss")
    strength, constants = small**2 / rise, set()
    for support in range(1, count + 1):
        threshold = (sp.Add(*scores[:support]) - strength) / support
        order = pairwise([*scores[:support], threshold, *scores[support:]])
        walls = [unit(count, count + 1), *(affine(higher - lower, scores) or () for higher, lower in order)]
        value = threshold + sp.Add(*((score - threshold) ** 2 for score in scores[:support])) / (2 * strength)
        constants |= {sp.expand(piece - value) for piece in _pieces(conjugate, walls, scores)}
        if len(constants) > 1 or sp.Tuple(*constants).has(*scores):
            return None
    return FenchelYoung(factor, strength, factor * constants.pop())


@covering(is_classification)
def fenchel_young(problem: Problem) -> FenchelYoung | None:
    return problem.once(recognised)


def fenchel_young_optimum(problem: Problem, eta: Vector) -> Optimum | None:
    loss = problem.once(recognised)
    if loss is None:
        return None
    risk = loss.constant - loss.factor * loss.strength * sp.Add(*(entry**2 for entry in eta)) / 2
    return exactly(risk, problem.placed(tuple(loss.strength * entry for entry in eta)))
