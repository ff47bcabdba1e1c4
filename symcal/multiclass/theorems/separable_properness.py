"""Properness of `f(p_y) + sum_k h(p_k)`, from `u = q f' + h'` and the weight `w = -f'`.

The truth is a stationary point of the risk if and only if u is constant (K >= 3) or symmetric about 1/2 (K = 2). It is
then a minimum if and only if `sum_k w(p_k) d_k**2 >= 0` for all p and all d of sum zero.
"""

from dataclasses import dataclass

import sympy as sp

from symcal.convex.exact_order import by_size, compare
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.forms.recognition import Separable
from symcal.multiclass.forms.scalar_hypotheses import Shape, tidy
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.exchange import separable_form
from symcal.multiclass.procedures.small_fractions import spread
from symcal.proof.steps import Step, step
from symcal.reals import is_zero, rational_between
from symcal.symbolic.symbols import HALF, q


@dataclass(frozen=True)
class Properness:
    """`strict` is None where it is not known. `tie` is an eta and another prediction that is as good."""

    proper: bool
    strict: bool | None
    reason: str
    steps: tuple[Step, ...]
    tie: tuple[Vector, Vector] | None = None


def _drift(loss: Separable) -> list[tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """The function u, piece by piece."""
    return [
        (q * sp.diff(own.formula - other.formula, q) + sp.diff(other.formula, q), other.low, other.high)
        for own in loss.pos.pieces
        for other in loss.h.on(own.low, own.high).pieces
    ]


def separable_properness(problem: Problem) -> Properness | None:
    loss = problem.separable
    if loss is None or not (loss.regular and loss.pos.differentiable and loss.h.differentiable):
        return None
    if problem.classes == 2:
        return _for_two_classes(loss)
    form, pieces = separable_form(loss), _drift(loss)
    for drift, low, high in pieces:
        if not is_zero(sp.diff(drift, q), q, low, high):
            reason = (
                "the function q*f'(q) + h'(q) is not constant, so the truth is not even a stationary point of the risk"
            )
            return Properness(False, False, reason, (form, step("drifting", u=tidy(drift), low=low, high=high)))
    f = loss.f
    steps = (form, step("stationary", slopes=f.facts("f", 1)))
    if not f.monotone(-1):
        return _with_negative_weight(problem, loss, steps)
    flats = [cell for cell in f.cells(1) if cell.sign == 0 and not cell.is_point and compare(cell.low, HALF) < 0]
    reason = "the regret is a sum of Bregman divergences, one for each class"
    if not flats:
        return Properness(True, True, reason, (*steps, step("positive_weight")))
    tie = None
    if problem.concrete:
        first = rational_between(flats[0].low, min(flats[0].high, HALF, key=by_size))
        second = rational_between(flats[0].low, first)
        tie = spread([first, second], problem.count), spread([second, first], problem.count)
    return Properness(True, False, reason, (*steps, step("flat_weight", low=flats[0].low, high=flats[0].high)), tie)


def _for_two_classes(loss: Separable) -> Properness:
    """The loss is then one function F of p_y."""
    whole = Shape(loss.own + loss.other.xreplace({q: 1 - q}), q, 0, 1)
    form = step("two_class_form", f=whole.formula + loss.constant)
    for piece in whole.on(sp.S.Zero, HALF).pieces:
        for mirrored in whole.on(1 - piece.high, 1 - piece.low).pieces:
            drift = q * sp.diff(piece.formula, q) - (q * sp.diff(mirrored.formula, q)).xreplace({q: 1 - q})
            if not is_zero(drift, q, 1 - mirrored.high, 1 - mirrored.low):
                reason = "the slope of the risk at the truth is not always zero"
                return Properness(False, False, reason, (form, step("two_class_drift", slope=tidy(drift))))
    steps = (form, step("two_class_weight", slopes=whole.facts("F", 1)))
    if not whole.monotone(-1):
        return Properness(False, False, "where the loss rises in p[y], the truth is a local maximum of the risk", steps)
    reason = "the risk falls until p reaches eta and rises after it"
    flats = [cell for cell in whole.cells(1) if cell.sign == 0 and not cell.is_point]
    tie = None
    if flats and not sp.Tuple(flats[0].low, flats[0].high).free_symbols:
        first = rational_between(flats[0].low, flats[0].high)
        tie = spread([first], 2), spread([rational_between(flats[0].low, first)], 2)
    return Properness(True, not flats, reason, steps, tie)


def _with_negative_weight(problem: Problem, loss: Separable, steps: tuple[Step, ...]) -> Properness | None:
    """One negative weight w(q) is outweighed if and only if w(q) * sum(1/w(p_k)) >= -1 over the other classes."""
    f = loss.f
    rising = [cell for cell in f.cells(1) if cell.sign > 0]
    if compare(rising[0].low, HALF) < 0:
        reason = "the function f rises somewhere below 1/2, and with two classes there the truth is no minimum"
        return Properness(False, False, reason, (*steps, step("two_negative_weights", low=rising[0].low)))
    weight, room = -sp.diff(f.pieces[0].formula, q), 1 - rising[0].low
    if problem.classes is None or len(f.pieces) > 1 or any(cell.sign >= 0 for cell in f.on(sp.S.Zero, room).cells(1)):
        return None
    inverse, others = Shape(1 / weight, q, 0, room), problem.classes - 1
    if inverse.at_low == sp.oo:
        reason = "a class of small probability has too little weight to make up for a negative one"
        return Properness(False, False, reason, (*steps, step("vanishing_weight", low=rising[0].low)))
    convex = inverse.curved(1)
    if convex:
        largest = inverse.formula.xreplace({q: 1 - q}) + (others - 1) * inverse.at_low
    elif inverse.curved(-1):
        largest = others * inverse.formula.xreplace({q: (1 - q) / others})
    else:
        return None
    tests = [Shape(1 + weight * largest, q, cell.low, cell.high) for cell in rising]
    signs = {cell.sign for test in tests for cell in test.cells(0)}
    facts = tuple(fact for test in tests for fact in test.facts("M", 0))
    proof = step(
        "outweighed", weight=tidy(weight), room=room, convex=convex, largest=largest, facts=facts, holds=-1 not in signs
    )
    if -1 in signs:
        return Properness(
            False, False, "the risk of the truth is not concave near a vertex of the simplex", (*steps, proof)
        )
    reason = (
        f"with {problem.classes} classes the positive weights outweigh the negative one, so the Bayes risk is concave"
    )
    return Properness(True, True if signs == {1} else None, reason, (*steps, proof))
