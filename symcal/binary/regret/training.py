"""What an optimizer meets: the slopes at the ends, negative curvature, and a rule given with the wrong sign."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.partition import LABELS, Label
from symcal.binary.regret.bregman import is_proper
from symcal.reals.algebra.forms import Bound
from symcal.reals.algebra.to_sympy import union
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, sign
from symcal.runtime.record import Record


class EndSlope(Record):
    """The limit of the slope of one partial loss at one end. At the `wrong` end the other class is predicted."""

    label: Label
    end: Bound
    wrong: bool
    slope: Bound


def end_slopes(analysis: Analysis) -> list[EndSlope]:
    first, last = analysis.partition.pieces[0], analysis.partition.pieces[-1]
    return [
        EndSlope(label, end, (label == "pos") == (side > 0), limit(getattr(piece, label).derivative(), end, side))
        for label in LABELS
        for piece, end, side in ((first, first.low, 1), (last, last.high, -1))
    ]


def negative_hessian(analysis: Analysis, label: Label) -> sp.Set:
    """Where the second derivative exists and is negative."""
    cells: list[tuple[Bound, Bound]] = []
    for index, piece in enumerate(analysis.partition.pieces):
        curvature = getattr(piece, label).derivative().derivative()
        for low, high, side in sign_rules.table(curvature, piece.low, piece.high).cells(piece.low, piece.high):
            if side < 0:
                if cells and low is piece.low and not compare(cells[-1][1], low) and _is_smooth(analysis, index, label):
                    cells.append((low, low))
                cells.append((low, high))
    return union(cells)


def _is_smooth(analysis: Analysis, index: int, label: Label) -> bool:
    """Whether a breakpoint between two concave pieces has a negative second derivative itself."""
    knot, sides = analysis.partition.knots[index], analysis.partition.sides(index)
    forms, expected = [getattr(piece, label) for piece, _ in sides], getattr(knot.line, label)
    for order in range(3):
        left, right = (limit(form, knot.at, side) for form, (_, side) in zip(forms, sides, strict=True))
        if isinstance(left, float) or compare(left, right) or (not order and compare(left, expected)):
            return False
        forms = [form.derivative() for form in forms]
    return sign(left) < 0


def proper_if_negated(analysis: Analysis) -> bool:
    """Then the formula is probably a reward."""
    loss = analysis.loss
    if loss.prediction != "probability" or is_proper(analysis):
        return False
    if any(stretch.pos_sign < 0 or stretch.neg_sign > 0 for stretch in analysis.monotone_pieces.stretches):
        return False
    return is_proper(Analysis(replace(loss, pos=-loss.pos, neg=-loss.neg)))
