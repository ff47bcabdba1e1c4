"""Calibration of `f(p_y) + sum_k h(p_k)`, by two moves that lower the risk of a prediction with a wrong class on top.

Swapping the wrong class with a likeliest one helps if f is larger at the smaller entry. If they tie at c, then
1/K <= c <= 1/2, and moving mass to the likelier class helps if f'(c) < 0.
"""

import sympy as sp

from symcal.convex.curvature import shown_that
from symcal.convex.exact_order import compare
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.recognition import ENTRY, NORMALIZER, Separable, with_normalizer
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.problem import Problem, padded, shown, witness
from symcal.multiclass.procedures.small_fractions import spread, unit
from symcal.proof.steps import Statement, Step, step
from symcal.reals import sign_of
from symcal.symbolic.symbols import HALF, q, t

_HIGHEST_ORDER = 15


def separable_form(loss: Separable) -> Step:
    return step("separable_form", x=loss.x, f=loss.f.formula, h=loss.other, constant=loss.constant)


def _regular(problem: Problem) -> Separable | None:
    loss = problem.separable if problem.domain == "simplex" else None
    return loss if loss is not None and loss.regular else None


def order_test(problem: Problem) -> Verdict | None:
    loss = _regular(problem)
    if loss is None:
        return None
    f = loss.f
    falling = f.monotone(-1)
    if not falling and not f.on(sp.S.Zero, HALF).monotone(-1):
        return None
    mirror = () if falling else _mirror_facts(loss)
    start = sp.Rational(1, problem.classes) if problem.classes else sp.S.Zero

    # If f starts out level and h = 0, a prediction that stays on that level has the highest risk of all.
    drop = next((cell.low for cell in f.cells(1) if cell.sign < 0), sp.S.Zero)
    level = drop if falling and loss.other == 0 else sp.S.Zero

    def can_tie(low: sp.Expr, high: sp.Expr) -> bool:
        return compare(low, HALF) <= 0 and compare(high, start) >= 0 and compare(high, level) > 0

    doubtful = [cell for cell in f.cells(1) if cell.sign >= 0 and can_tie(cell.low, cell.high)]
    if mirror is None or not all(cell.is_point for cell in doubtful):
        return None
    joints = {
        piece.high for part in (loss.pos, loss.h) for piece in part.pieces[:-1] if can_tie(piece.high, piece.high)
    }
    if not all(_joint_is_harmless(loss, place) for place in joints):
        return None
    flats = tuple((cell.low, _order_of_flat_spot(loss, cell.low)) for cell in doubtful)
    if any(order is None for _, order in flats):
        return None
    proof = step(
        "order_test",
        slopes=(f if falling else f.on(sp.S.Zero, HALF)).facts("f", 1),
        mirror=mirror,
        flats=flats,
        level=level,
        joints=tuple(sorted(joints, key=sp.default_sort_key)),
    )
    reason = (
        "the loss is f(p[y]) + sum h(p[k]) with f decreasing, so moving probability to a likelier class lowers the risk"
    )
    if mirror:
        reason = "the loss is f(p[y]) + sum h(p[k]) with f decreasing up to 1/2 and f(q) > f(1 - q) below 1/2"
    return Verdict(True, reason, steps=(separable_form(loss), proof))


def _mirror_facts(loss: Separable) -> tuple[Statement, ...] | None:
    """Facts which show that f(q) > f(1 - q) on [0, 1/2)."""
    gap = Shape(loss.f.formula - loss.f.formula.xreplace({q: 1 - q}), q, 0, HALF)
    if shown_that(lambda: gap.monotone(-1, strictly=True)):
        return gap.facts("D", 1)
    positive = (
        all(cell.sign > 0 for cell in gap.cells(0))
        and all(sign_of(gap.at(piece.high)) > 0 for piece in gap.pieces[:-1])
        and (loss.pos.at_low == sp.oo or compare(gap.at_low, sp.S.Zero) > 0)
    )
    return gap.facts("D", 0) if positive else None


def _joint_is_harmless(loss: Separable, place: sp.Expr) -> bool:
    """A concave corner only adds to the gain from splitting a tie."""
    slopes = [part.slopes(place) for part in (loss.pos, loss.h)]
    if not all(slope.is_finite for pair in slopes for slope in pair):
        return False
    (own_left, own_right), (left, right) = slopes
    falls = sign_of(own_left - left) < 0 or sign_of(own_right - right) < 0
    return falls and sign_of(own_right - own_left) <= 0 and sign_of(right - left) <= 0


def _order_of_flat_spot(loss: Separable, place: sp.Expr) -> int | None:
    """Where f'(c) = 0, the order of the first term in d by which splitting a tie into c + d, c - d lowers the risk."""
    f, h = (part.on(place, sp.S.One).pieces[0].formula for part in (loss.f, loss.h))
    for order in range(2, _HIGHEST_ORDER + 1):
        # As f decreases, its first nonzero derivative has odd order. The odd terms of h cancel.
        sign = sign_of(sp.diff(f if order % 2 else h, q, order).xreplace({q: place}))
        if sign:
            return order if sign < 0 else None
    return None


def order_failure(problem: Problem) -> Verdict | None:
    """Two ways to fail that rest on signs alone, and so hold for every K and for whole ranges of a parameter."""
    loss = _regular(problem)
    if loss is None:
        return None
    f, count = loss.f, problem.count
    if f.monotone(1):
        eta = spread([sp.Rational(2, count + 1)], count)
        reason = "the loss is f(p[y]) + sum h(p[k]) with f nondecreasing, so a wrong class on top costs nothing"
        return Verdict(
            False,
            reason,
            witness(eta, 1),
            (separable_form(loss), step("reversed_order", slopes=f.facts("f", 1), eta=eta)),
        )
    if loss.other != 0:
        return None
    lower, upper = f.on(sp.S.Zero, HALF), f.on(HALF, sp.S.One)
    if not upper.monotone(1) and compare(lower.infimum, upper.infimum) > 0:
        return None
    eta, place = unit(0, count), None if problem.loss.parameters else lower.place_of_infimum()
    prediction = None if place is None else padded((place, 1 - place), count)
    reason = f"the loss is least at some p[y] <= 1/2, so at eta = {shown(eta)} another class can be on top at no cost"
    proof = step("early_minimum", slopes=f.facts("f", 1), place=place, eta=eta)
    return Verdict(False, reason, witness(eta, 1, prediction), (separable_form(loss), proof))


def normalized_order_test(problem: Problem) -> Verdict | None:
    """`A(S) + B(S) f(p_y)` with `S = sum(p**r)`. Both moves leave S alone, the second to first order."""
    found = (
        with_normalizer(problem.form, problem.size)
        if problem.domain == "simplex" and problem.form is not None
        else None
    )
    if found is None:
        return None
    power, written = found
    offset, moving = written.as_independent(ENTRY, as_Add=True)
    factor, own = sp.factor_terms(sp.together(moving)).as_independent(ENTRY, as_Add=False)
    if own.has(NORMALIZER):
        return None
    added, scale = (Shape(part.xreplace({NORMALIZER: t}), t, 0, sp.oo) for part in (offset, factor))
    signs = {cell.sign for cell in scale.cells(0)}
    if signs not in ({1}, {-1}):
        return None
    (sign,) = signs
    f = Shape(sign * own.xreplace({ENTRY: q}), q, 0, 1)
    smooth = all(len(part.pieces) == 1 for part in (added, scale, f))
    if not (smooth and f.bounded_below and all(cell.sign < 0 for cell in f.cells(1))):
        return None
    proof = step(
        "normalized_order",
        power=power,
        added=added.formula,
        scale=sign * scale.formula,
        f=f.formula,
        slopes=f.facts("f", 1),
    )
    reason = (
        "the loss falls in p[y] when its symmetric normalizer is held fixed, so a likelier class gets more probability"
    )
    return Verdict(True, reason, steps=(proof,))
