"""Separable losses of scores that sum to zero: the family of Lee, Lin and Wahba (2004, "Multicategory support vector
machines"), and a relative that fails."""

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.model.target import is_classification
from symcal.multiclass.problem import Problem, padded
from symcal.multiclass.rules import covering
from symcal.proof.multiclass import Counterexample
from symcal.proof.multiclass_theorems import Constrained, TrueClassOnly
from symcal.reals.shape import Corner, Shape


def _is_harmless(h: Shape, corner: Corner, classes: int | None) -> bool:
    """A tie at a corner c > 0 pushes another score down to -2c/(K - 2), where the slope may be too small to hold it."""
    side = compare(corner.place, sp.S.Zero)
    if side <= 0 or classes == 2:
        return side != 0
    lowest = sp.S.Zero if classes is None else -2 * corner.place / (classes - 2)
    return compare(2 * h.slopes(lowest)[1], corner.left) <= 0


@covering(is_classification)
def constrained(problem: Problem) -> Constrained | None:
    """`sum_{k != y} h(s_k)` is calibrated if h is convex, h'(0) > 0, and no two classes can tie on top at a corner."""
    loss = problem.separable if problem.domain == "zero sum" else None
    if loss is None or loss.own != 0 or not (loss.h.curved(1) and loss.h.bounded_below):
        return None
    h = loss.h
    slope = h.slopes(sp.S.Zero)[0]
    if compare(slope, sp.S.Zero) <= 0 or not all(_is_harmless(h, corner, problem.classes) for corner in h.corners):
        return None
    corners = tuple((corner.place, corner.left, corner.right) for corner in h.corners)
    high = tuple(corner.place for corner in h.corners if compare(corner.place, sp.S.Zero) > 0)
    return Constrained(h.formula, loss.constant, h.facts("h", 2), corners, slope, high)


@covering(is_classification)
def true_class_only(problem: Problem) -> TrueClassOnly | None:
    """A loss of s_y alone fails for K >= 3: a class of probability zero pays for a tie between the other two."""
    loss = problem.separable if problem.domain == "zero sum" else None
    if loss is None or loss.other != 0 or problem.classes == 2 or not loss.regular:
        return None
    example = Counterexample(padded((sp.Rational(3, 5), sp.Rational(2, 5)), problem.labels))
    if not problem.loss.parameters and (place := loss.pos.place_of_infimum()) is not None:
        size = sp.sign(place) if place.is_infinite else place
        scores = padded((size, size, -2 * size), problem.outputs)
        wrong = 2 if compare(size, sp.S.Zero) >= 0 else 3
        example = Counterexample(example.eta, wrong, *((None, scores) if place.is_infinite else (scores, None)))
    return TrueClassOnly(loss.own + loss.constant, example=example)
