"""Separable losses of scores that sum to zero: the family of Lee, Lin and Wahba, and its relatives."""

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.scalar_hypotheses import Corner, Shape
from symcal.multiclass.problem import Problem, padded, shown, witness
from symcal.multiclass.procedures.exchange import separable_form
from symcal.proof.steps import step
from symcal.symbolic.symbols import t


def _is_harmless(h: Shape, corner: Corner, classes: int | None) -> bool:
    """A tie at a corner c > 0 pushes another score down to -2c/(K - 2), where the slope may be too small to hold it."""
    side = compare(corner.place, sp.S.Zero)
    if side <= 0 or classes == 2:
        return side != 0
    lowest = sp.S.Zero if classes is None else -2 * corner.place / (classes - 2)
    return compare(2 * h.slopes(lowest)[1], corner.left) <= 0


def constrained(problem: Problem) -> Verdict | None:
    """`sum_{k != y} h(s_k)` is calibrated if h is convex, h'(0) > 0, and no two classes can tie on top at a corner."""
    loss = problem.separable if problem.domain == "zero sum" else None
    if loss is None or loss.own != 0 or not (loss.h.curved(1) and loss.h.bounded_below):
        return None
    h = loss.h
    slope = h.slopes(sp.S.Zero)[0]
    if compare(slope, sp.S.Zero) <= 0 or not all(_is_harmless(h, corner, problem.classes) for corner in h.corners):
        return None
    proof = step(
        "constrained",
        h=h.formula,
        constant=loss.constant,
        curvature=h.facts("h", 2),
        corners=tuple(h.corners),
        slope=slope,
        high_corners=tuple(corner.place for corner in h.corners if compare(corner.place, sp.S.Zero) > 0),
    )
    reason = "the loss is a sum of h(s[k]) over k != y, with h convex, h'(0) > 0, and no corner that holds a tie"
    return Verdict(True, reason, steps=(proof,))


def constrained_order_test(problem: Problem) -> Verdict | None:
    """`f(s_y) + sum_k h(s_k)` is calibrated if both are differentiable, f' < 0, and h grows without bound."""
    loss = problem.separable if problem.domain == "zero sum" else None
    if loss is None or not (loss.regular and loss.pos.differentiable and loss.h.differentiable):
        return None
    f = loss.f
    if loss.h.at_high != sp.oo or not f.monotone(-1):
        return None
    # The top score is never negative, so only there must the slope be strictly negative.
    if any(cell.sign == 0 and compare(cell.high, sp.S.Zero) >= 0 for cell in f.cells(1)):
        return None
    if any(
        compare(f.end(piece, 1, 1), sp.S.Zero) == 0 and compare(piece.high, sp.S.Zero) >= 0 for piece in f.pieces[:-1]
    ):
        return None
    reason = "the loss is f(s[y]) + sum h(s[k]) on scores of sum zero, with f decreasing and both differentiable"
    return Verdict(True, reason, steps=(separable_form(loss), step("constrained_order", slopes=f.facts("f", 1))))


def true_class_only(problem: Problem) -> Verdict | None:
    """A loss of s_y alone fails for K >= 3: a class of probability zero pays for a tie between the other two."""
    loss = problem.separable if problem.domain == "zero sum" else None
    if loss is None or loss.other != 0 or problem.classes == 2 or not loss.regular:
        return None
    count = problem.count
    eta = padded((sp.Rational(3, 5), sp.Rational(2, 5)), count)
    place = None if problem.loss.parameters else loss.pos.place_of_infimum()
    found = witness(eta, None)
    if place is not None:
        size = sp.sign(place) if place.is_infinite else place
        scores = padded((size, size, -2 * size), count)
        wrong = 1 if compare(size, sp.S.Zero) >= 0 else 2
        found = witness(eta, wrong, direction=scores) if place.is_infinite else witness(eta, wrong, scores)
    reason = f"the loss depends on s[y] alone, so at eta = {shown(eta)} classes 1 and 2 can share the best score"
    return Verdict(False, reason, found, (step("true_class_only", f=loss.own + loss.constant, x=t, eta=eta),))
