"""Pairwise comparison losses `T(sum_{k != y} phi(s_y - s_k))`, for every K."""

import sympy as sp

from symcal.convex.affine import affine
from symcal.convex.exact_order import by_size, compare
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.recognition import Pairwise
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.problem import Problem, padded, shown, witness
from symcal.proof.steps import Statement, step
from symcal.reals import rational_between, sign_of
from symcal.symbolic.symbols import t

ZERO = sp.S.Zero


def _linear(loss: Pairwise) -> Shape | None:
    """phi, with the factor of an affine T taken in."""
    form = affine(loss.outer, (t,))
    return None if form is None else loss.phi if form[0] == 1 else Shape(form[0] * loss.phi.formula, t, -sp.oo, sp.oo)


def _outer_facts(loss: Pairwise) -> tuple[Statement, ...] | None:
    """T must rise smoothly and without bound over all the values that the sum can take."""
    outer = Shape(loss.outer, t, 0, sp.oo)
    if compare(loss.phi.at_high, ZERO) < 0 or len(outer.pieces) > 1 or any(cell.sign <= 0 for cell in outer.cells(1)):
        return None
    return outer.facts("T", 1) if outer.bounded_below and outer.at_high == sp.oo else None


def smooth_pairwise(problem: Problem) -> Verdict | None:
    """Calibrated if phi is bounded below, continuous and nonincreasing, falls at 0, and has no convex corner."""
    loss = problem.pairwise
    if loss is None:
        return None
    linear = _linear(loss)
    phi = linear or loss.phi
    if not (phi.continuous and phi.monotone(-1) and phi.bounded_below):
        return None
    if not all(corner.right != -sp.oo and compare(corner.right, corner.left) < 0 for corner in phi.corners):
        return None
    slope = phi.slopes(ZERO)[1]
    outer = () if linear else _outer_facts(loss)
    if sign_of(slope) >= 0 or outer is None:
        return None
    proof = step(
        "smooth_pairwise",
        phi=phi.formula,
        outer=t + loss.outer.xreplace({t: ZERO}) if linear else loss.outer,
        slopes=phi.facts("phi", 1),
        slope=slope,
        corners=tuple(corner.place for corner in phi.corners),
        outer_slopes=outer,
    )
    reason = "the loss compares pairs of scores through a nonincreasing phi that falls at 0 and has no convex corner"
    return Verdict(True, reason, steps=(proof,))


def cornered_pairwise(problem: Problem) -> Verdict | None:
    """A convex, nonincreasing phi fails if it is flat or has a corner at 0, and for K >= 3 at most other corners."""
    phi = _linear(problem.pairwise) if problem.pairwise else None
    if phi is None or not (phi.curved(1) and phi.monotone(-1) and phi.bounded_below):
        return None
    left, right = phi.slopes(ZERO)
    if sign_of(right) == 0 or compare(left, right):
        return _tie_of_all(problem, phi, left, right)
    return _tie_of_leaders(problem, phi, -right) if phi.corners and problem.classes != 2 else None


def _normalized(weights: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    total = sp.Add(*weights)
    return tuple(weight / total for weight in weights)


def _tie_of_all(problem: Problem, phi: Shape, left: sp.Expr, right: sp.Expr) -> Verdict:
    count = problem.count
    ratio = sp.Integer(2) if sign_of(right) == 0 else (1 + left / right) / 2
    eta = _normalized(padded((ratio,), count, sp.S.One))
    proof = step("pairwise_tie_at_zero", phi=phi.formula, left=left, right=right, ratio=ratio)
    reason = f"the pairwise loss phi is flat or has a corner at 0, so equal scores are optimal at eta = {shown(eta)}"
    return Verdict(False, reason, witness(eta, 1, padded((), count)), (proof,))


def _tie_of_leaders(problem: Problem, phi: Shape, central: sp.Expr) -> Verdict | None:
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
    count = problem.count
    eta = _normalized((*padded((1 + tilt / (count - 1), 1 - tilt / (count - 1)), count - 1, sp.S.One), last))
    scores = problem.placed((*[lead] * (count - 1), ZERO))
    proof = step(
        "pairwise_corner",
        phi=phi.formula,
        lead=lead,
        central=central,
        ahead=(ahead_low, ahead_high),
        behind=(behind_low, behind_high),
        last=last,
        tilt=tilt,
        eta=eta,
        prediction=scores,
    )
    reason = f"at eta = {shown(eta)} the scores {shown(scores)} are optimal, as the pairwise loss has a corner there"
    return Verdict(False, reason, witness(eta, 1, scores), (proof,))
