"""Convex pairwise losses `sum_{k != y} phi(s_y - s_k)` that fail at a corner, for every K.

The hinge gives the loss of Weston and Watkins, whose failure Tewari and Bartlett showed (2007, "On the consistency of
multiclass classification methods").
"""

import sympy as sp

from symcal.convex.exact_order import by_size, compare
from symcal.model.target import is_classification
from symcal.multiclass.problem import Problem, padded
from symcal.multiclass.rules import covering
from symcal.proof.multiclass import Counterexample, Fails
from symcal.proof.multiclass_theorems import PairwiseCorner, PairwiseTieAtZero
from symcal.reals import rational_between, sign_of
from symcal.reals.shape import Shape

ZERO = sp.S.Zero


@covering(is_classification)
def cornered_pairwise(problem: Problem) -> Fails | None:
    """A convex, nonincreasing phi fails if it is flat or has a corner at 0, and for K >= 3 at most other corners."""
    phi = problem.pairwise.linear if problem.pairwise else None
    if phi is None or not (phi.curved(1) and phi.monotone(-1) and phi.bounded_below):
        return None
    left, right = phi.slopes(ZERO)
    if sign_of(right) == 0 or compare(left, right):
        return _tie_of_all(problem, phi, left, right)
    return _tie_of_leaders(problem, phi, -right) if phi.corners and problem.classes != 2 else None


def _normalized(weights: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    total = sp.Add(*weights)
    return tuple(weight / total for weight in weights)


def _tie_of_all(problem: Problem, phi: Shape, left: sp.Expr, right: sp.Expr) -> Fails:
    count = problem.labels
    ratio = sp.Integer(2) if sign_of(right) == 0 else (1 + left / right) / 2
    eta = _normalized(padded((ratio,), count, sp.S.One))
    example = Counterexample(eta, 2, padded((), problem.outputs))
    return PairwiseTieAtZero(phi.formula, left, right, ratio, example=example)


def _tie_of_leaders(problem: Problem, phi: Shape, central: sp.Expr) -> Fails | None:
    """K - 1 classes lead the last one by the place of the corner, whose slack absorbs small differences among them."""
    place = phi.corners[-1].place
    lead = place * sign_of(place)
    (ahead_high, ahead_low), (behind_high, behind_low) = ([-slope for slope in phi.slopes(u)] for u in (lead, -lead))
    if sign_of(ahead_high) == 0:
        # Nothing pushes the last class as far back as the corner.
        return None
    low, high = ahead_low / behind_high, ahead_high / behind_low
    exact = not sp.Tuple(low, high, central).free_symbols
    last = rational_between(low, high) if exact else (low + high) / 2
    room = min(
        (last * behind_high - ahead_low) / (central + ahead_low),
        (ahead_high - last * behind_low) / (central + ahead_high),
        key=by_size,
    )
    tilt = rational_between(ZERO, room) if exact else room / 2
    count = problem.labels
    eta = _normalized((*padded((1 + tilt / (count - 1), 1 - tilt / (count - 1)), count - 1, sp.S.One), last))
    scores = problem.placed((*[lead] * (count - 1), ZERO))
    ahead, behind = (ahead_low, ahead_high), (behind_low, behind_high)
    return PairwiseCorner(phi.formula, lead, central, ahead, behind, last, tilt, example=Counterexample(eta, 2, scores))
