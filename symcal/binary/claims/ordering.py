"""A test that orders the optimal predictions without finding them, for losses whose envelope is out of reach.

Let both partial losses be differentiable and bounded below, let D = pos - neg have D' < 0, and let neither end of the
range be optimal for any eta in (0, 1). If u is optimal at a and v at b < a, then (a - b)(D(u) - D(v)) <= 0, so u >= v.
A shared interior optimum would have pos' = neg' = 0, so u > v: one-versus-rest is consistent for every K. If the loss
is its own mirror image, so is the set of optima at 1/2, and the loss is calibrated too. If instead every
stationary point is a strict local minimum, there is just one for each eta, and it moves continuously.
"""

from __future__ import annotations

from math import inf

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import evidence
from symcal.binary.claims.shape import jumps
from symcal.binary.envelope.partition import LABELS, Piece
from symcal.proof.binary import OrderedOptima
from symcal.reals.algebra.forms import Bound
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare


def is_ordered(analysis: Analysis) -> bool:
    """False only means that the test does not apply."""
    partition = analysis.partition
    if any(jumps(analysis, ends=True)):
        return False
    for index in range(1, len(partition.pieces)):
        at = partition.knots[index].at
        left, right = (
            [limit(getattr(piece, label).derivative(), at, side) for label in LABELS]
            for piece, side in partition.sides(index)
        )
        if any(isinstance(slope, float) for slope in left) or any(map(compare, left, right)) or compare(*left) >= 0:
            return False
    for piece in partition.pieces:
        if sign_rules.table((piece.pos - piece.neg).derivative(), piece.low, piece.high).signs != (-1,):
            return False
    first, last = partition.pieces[0], partition.pieces[-1]
    return _repels(first, first.low, 1) and _repels(last, last.high, -1)


def _repels(piece: Piece, end: Bound, side: int) -> bool:
    """The slope of the risk is (neg' - pos') (eta(v) - eta), so eta(v) must leave (0, 1) at the end."""
    pos, neg = piece.pos.derivative(), piece.neg.derivative()
    edge = pos.field.number(int(side < 0))
    return -inf not in piece.line_towards(end, side) and compare(edge, limit(neg / (neg - pos), end, side)) * side >= 0


def increasing(analysis: Analysis) -> OrderedOptima | None:
    if not is_ordered(analysis) or any(s.kind not in ("arc", "slope") for s in analysis.monotone_pieces.stretches):
        return None
    return OrderedOptima(None, evidence.falling_difference(analysis), evidence.slope_signs(analysis))


def calibrated(analysis: Analysis) -> OrderedOptima | None:
    if not (analysis.mirrored and is_ordered(analysis)):
        return None
    return OrderedOptima(None, evidence.falling_difference(analysis), mirrored=True)


def ovr_consistent(analysis: Analysis, classes: sp.Expr) -> OrderedOptima | None:
    return OrderedOptima(classes, evidence.falling_difference(analysis)) if is_ordered(analysis) else None
