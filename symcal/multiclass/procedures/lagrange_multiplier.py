"""The Bayes risk of a separable loss of probabilities, by a Lagrange multiplier.

For every m, the Bayes risk is at least `m + sum_k inf (c_k(q) - m*q)`, where c_k is the share of class k. Floats choose
m and balls evaluate the bound. It is tight if the shares are convex; otherwise the range of one entry is split in two.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from flint import arb, fmpq

from symcal.convex.affine import Vector
from symcal.convex.ball_gradient import BITS, Program, ball
from symcal.convex.curvature import shown_that
from symcal.convex.exact_order import by_size, compare
from symcal.convex.optimum import Optimum, exactly
from symcal.errors import PastLimit, Undecided
from symcal.multiclass.forms.recognition import Separable
from symcal.multiclass.procedures.small_fractions import rounded
from symcal.reals import enclose
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.branch_and_bound import LeastValue, branch_and_bound
from symcal.reals.enclosures.balls import ends
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.shape import Shape
from symcal.runtime.deadline import check_time
from symcal.symbolic.symbols import q

MAX_DISTINCT = 100
_MAX_SPLITS = 300
_SMALLEST = fmpq(1, 10**4)
_TOLERANCE, _FINE_TOLERANCE = fmpq(1, 10**13), fmpq(1, 10**24)


@dataclass(frozen=True, eq=False)
class _Arc:
    """A stretch on which a share is convex, or concave."""

    program: Program
    convex: bool
    low: arb
    high: arb
    end_values: tuple[arb, arb]

    def lowest(self, multiplier: float) -> tuple[arb, float]:
        """A lower bound of the share minus multiplier*q, and about where it is least."""
        from scipy.optimize import brentq

        if not self.convex:
            first, last = (
                value - multiplier * end for value, end in zip(self.end_values, (self.low, self.high), strict=True)
            )
            return first.min(last), float(self.low if first.mid() < last.mid() else self.high)

        def slope(place: float) -> float:
            return float(self.program([arb(place)])[1][0] - multiplier)

        start, stop = max(math.nextafter(float(self.low), 2), 1e-40), math.nextafter(float(self.high), -1)
        if start > stop:
            raise Undecided("a piece of the loss is too short for the search in floats")
        if slope(start) >= 0:
            place, best = arb(start), float(self.low)
        elif slope(stop) <= 0:
            place, best = arb(stop), float(self.high)
        else:
            # The best entry may be tiny, and the slope there is sensitive to its relative error.
            def inside(logarithm: float) -> float:
                return min(max(math.exp(logarithm), start), stop)

            span = math.log(start) - 1e-9, math.log(stop) + 1e-9
            best = inside(brentq(lambda u: slope(inside(u)), *span, xtol=1e-17, rtol=1e-15, disp=False))
            place = self._polished(arb(best), multiplier)
        value, (derivative,) = self.program([place])
        first, last = (value + derivative * (end - place) - multiplier * end for end in (self.low, self.high))
        return first.min(last), best

    def _polished(self, place: arb, multiplier: float) -> arb:
        """One step of Newton's method, since the bound from a tangent has only as many digits as its place."""
        step = place / 2**70
        here, there = (self.program([point])[1][0] for point in (place, place + step))
        better = (place - (here - multiplier) * step / (there - here)).mid()
        return better if self.low < better < self.high else place


Share = tuple[_Arc, ...]


def _arcs(shape: Shape) -> Share:
    arcs = []
    for piece in shape.pieces:
        program = Program(piece.formula, [q])
        for cell in shape.on(piece.low, piece.high).cells(2):
            if not cell.is_point:
                convex = cell.sign > 0
                first, last = (arb(0) if convex else ball(shape.at(end)) for end in (cell.low, cell.high))
                arcs.append(_Arc(program, convex, ball(cell.low), ball(cell.high), (first, last)))
    return tuple(arcs)


@working_precision(BITS)
def _halves(share: Share, place: float) -> tuple[Share, Share]:
    left, right = [], []
    for arc in share:
        if arc.low < place - 1e-14 and arc.high > place + 1e-14:
            value = arc.program([arb(place)])[0]
            left.append(replace(arc, high=arb(place), end_values=(arc.end_values[0], value)))
            right.append(replace(arc, low=arb(place), end_values=(value, arc.end_values[1])))
        else:
            (left if float(arc.low + arc.high) < 2 * place else right).append(arc)
    return tuple(left), tuple(right)


@working_precision(BITS)
def _relaxed(shares: list[Share], multiplier: float) -> tuple[arb, list[float]]:
    check_time()
    solved = {share: _lowest(share, multiplier) for share in dict.fromkeys(shares)}
    return sum((solved[share][0] for share in shares), arb(multiplier)), [solved[share][1] for share in shares]


def _lowest(share: Share, multiplier: float) -> tuple[arb, float]:
    options = [arc.lowest(multiplier) for arc in share]
    if not all(bound.is_finite() for bound, _ in options):
        raise Undecided("the risk could not be evaluated in interval arithmetic")
    return min(bound.lower() for bound, _ in options), min(options, key=lambda option: option[0].mid())[1]


class _Relaxation:
    """The predictions whose entries lie in the given shares.

    `bound` is the best bound on their risk, `point` nearly meets it, and `jumping` is the entry that is least settled.
    """

    def __init__(self, shares: list[Share]) -> None:
        from scipy.optimize import brentq

        def excess(multiplier: float) -> float:
            return math.fsum(_relaxed(shares, multiplier)[1]) - 1

        reach = next((4.0**power for power in range(25) if excess(-(4.0**power)) <= 0 <= excess(4.0**power)), None)
        best = 0.0 if reach is None else brentq(excess, -reach, reach, xtol=1e-17, rtol=1e-15, maxiter=300, disp=False)
        self.shares = shares
        self.bound, self.point = _relaxed(shares, best)
        margin = 1e-14 * (abs(best) + 0.1)
        below, above = (_relaxed(shares, best + side * margin)[1] for side in (-1, 1))
        jumps = [high - low for low, high in zip(below, above, strict=True)]
        places = sorted(range(len(jumps)), key=lambda place: -jumps[place])
        self.jumping = places[0]
        if jumps[self.jumping] > 1e-12:
            # The best entries jump past a sum of 1 at this multiplier, so only some of them take the jump.
            self.point, missing = below, 1 - math.fsum(below)
            for place in places:
                added = max(min(missing, jumps[place]), 0)
                self.point[place] += added
                missing -= added
                if added > 1e-12:
                    self.jumping = place

    def halves(self) -> list["_Relaxation"]:
        share, place = self.shares[self.jumping], self.point[self.jumping]
        if len(share) > 1:
            # Part the arcs before cutting any: a jump from one to another would survive a cut inside either.
            place = float(share[(len(share) - 1) // 2].high)
        parts = _halves(share, place)
        before, after = self.shares[: self.jumping], self.shares[self.jumping + 1 :]
        return _feasible([[*before, part, *after] for part in parts]) if all(parts) else [self]


def _feasible(choices: list[list[Share]]) -> list[_Relaxation]:
    """Without those whose entries cannot add up to 1."""
    return [
        _Relaxation(shares)
        for shares in choices
        if all(shares) and not (sum(s[0].low for s in shares) > 1 or sum(s[-1].high for s in shares) < 1)
    ]


def _on_simplex(point: list[float]) -> Vector:
    entries = [sp.Integer(round(entry * 2**100)) for entry in point]
    total = sum(entries)
    return tuple(entry / total for entry in entries)


def separable_optimum(
    loss: Separable, eta: Vector, floor: tuple[int, sp.Expr] | None = None, tolerance: fmpq = _TOLERANCE
) -> Optimum:
    """With a `floor`, only the predictions that give that class about that much or more count."""
    if len(set(eta)) > MAX_DISTINCT:
        raise PastLimit(f"the Bayes risk of this loss is limited to {MAX_DISTINCT} different probabilities")
    arcs = {weight: _arcs(loss.shape(loss.share(weight))) for weight in set(eta)}
    root = [arcs[weight] for weight in eta]
    if floor is not None:
        root[floor[0]] = _halves(root[floor[0]], float(enclose(floor[1])[0]) - 1e-9)[1]

    def estimate(box: _Relaxation) -> tuple[fmpq, list[tuple[fmpq, Vector]]]:
        risk = loss.risk_at(eta, candidate := _on_simplex(box.point))
        samples = [] if risk == sp.oo else [(ends(ball(risk))[1], candidate)]
        return ends(box.bound)[0] + ends(ball(loss.constant))[0], samples

    search = LeastValue(estimate)
    found = branch_and_bound(search, _feasible([root]), _Relaxation.halves, tolerance, _MAX_SPLITS, _SMALLEST)
    if found is None or (prediction := search.place) is None:
        raise Undecided("no prediction with a finite risk was found")
    simple = rounded(prediction, 2000, sp.S.One)
    close = floor is None and all(abs(one - other) < 1e-11 for one, other in zip(simple, prediction, strict=True))
    if close and shown_that(lambda: is_optimal(loss, eta, simple)):
        return exactly(loss.risk_at(eta, simple), simple)
    finer = partial(separable_optimum, loss, eta, floor, _FINE_TOLERANCE)
    return Optimum(rational(found.lower), rational(found.upper), prediction, finer=finer)


def multiplier_at(loss: Separable, eta: Vector, point: Vector) -> sp.Expr:
    """The slope from the left of the share of the largest entry, or its chord at a vertex."""
    entry = max(point, key=by_size)
    share = loss.shape(loss.share(eta[point.index(entry)])).on(sp.S.Zero, entry)
    if entry == 1 and not share.curved(1):
        return share.at_high - share.at_low
    return share.end(share.pieces[-1], 1, 1)


def is_optimal(loss: Separable, eta: Vector, point: Vector) -> bool:
    """True only if one multiplier makes every entry of the point minimize its own share."""
    multiplier = multiplier_at(loss, eta, point)
    if multiplier.has(sp.oo, -sp.oo, sp.nan):
        return False
    tilted = [
        (loss.shape(loss.share(weight) - multiplier * q), entry) for weight, entry in set(zip(eta, point, strict=True))
    ]
    return all(compare(shape.infimum, shape.at(entry)) == 0 for shape, entry in tilted)
