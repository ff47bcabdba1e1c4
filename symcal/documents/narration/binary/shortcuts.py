"""Arguments for and against calibration that need no minimizer, and the threshold.

The test for a convex loss is that of Bartlett, Jordan and McAuliffe. The comparison with the mirror image is Lin's.
"""

from __future__ import annotations

from itertools import groupby
from math import inf

import sympy as sp

from symcal.binary.claims.calibration import threshold as crossing
from symcal.binary.claims.shape import jumps
from symcal.binary.envelope.partition import LABELS, Label, RiskLine, same_line
from symcal.documents.narration.binary.factors import length, proved_sign
from symcal.documents.narration.binary.terms import TermWriter, equation, line_risk, number
from symcal.proof import binary as rules
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, sign
from symcal.symbolic.symbols import HALF, eta


def _slopes_at(writer: TermWriter, point: Form) -> dict[int, RiskLine]:
    """Of both partial losses, on the left (-1) and on the right (1) of the point, as far as the range goes."""
    return {
        side: RiskLine(*(limit(getattr(piece, label).derivative(), point, side) for label in LABELS))
        for piece in writer.analysis.partition.pieces
        for side, near, far in ((-1, piece.high, piece.low), (1, piece.low, piece.high))
        if compare(near, point) * side <= 0 < compare(far, point) * side
    }


def _at_the_boundary(writer: TermWriter) -> dict[str, object] | None:
    """If the partial losses have slopes there that cancel, and that of pos is negative."""
    sides, edge = _slopes_at(writer, writer.analysis.boundary), number(writer.analysis.boundary)
    if len(sides) < 2 or not same_line(sides[-1], sides[1]):
        return None
    pos, neg = sides[1]
    if not isinstance(pos, Form) or not isinstance(neg, Form) or sign(pos) >= 0 or compare(pos, -neg):
        return None
    named = Named(writer.role("pos") + "'", number(pos), edge)
    other = () if writer.is_margin else (equation("neg'", number(neg), edge),)
    tilt = equation("C'", Factors(2 * eta - 1, named), eta, edge)
    return {"slopes": (chain(named, "=", named.value, "<", 0), *other), "tilt": tilt}


def _end(writer: TermWriter, label: Label, side: int) -> tuple[Bound, Step]:
    """The limit of a partial loss at the lower end, which is approached from `side` 1, or at the upper end."""
    pieces = writer.analysis.partition.pieces
    piece, at = (pieces[0], pieces[0].low) if side > 0 else (pieces[-1], pieces[-1].high)
    value = limit(getattr(piece, label), at, side)
    return value, step("limit", role=writer.role(label), at=number(at), side=side, value=number(value))


def _by_convexity(writer: TermWriter) -> Step | None:
    ends = [_end(writer, "pos", -1), *([] if writer.is_mirrored else [_end(writer, "neg", 1)])]
    if (facts := _at_the_boundary(writer)) is None or any(value == -inf for value, _ in ends):
        return None
    return step("convex", **facts, ends=tuple(shown for _, shown in ends), mirrored=writer.is_mirrored)


def _negative(writer: TermWriter, role: str, parts: list[tuple[Form, Bound, Bound]], strict: bool) -> list[Step] | None:
    for form, low, high in parts:
        table = sign_rules.table(form, low, high)
        if 1 in table.signs or (strict and (table.zeros or 0 in table.signs)):
            return None
    return [proved_sign(role, form, writer.variable, low, high, -1, strict=strict) for form, low, high in parts]


def _never_rises(writer: TermWriter) -> Step | None:
    runs = [list(run) for _, run in groupby(writer.analysis.partition.pieces, lambda piece: piece.pos)]
    parts = [(simplified(run[0].pos.derivative()), run[0].low, run[-1].high) for run in runs]
    signs = _negative(writer, writer.role("pos") + "'", parts, strict=False)
    return None if signs is None else step("never_rises", signs=tuple(signs))


def _right_costs_less(writer: TermWriter) -> Step | None:
    edge, partition = writer.analysis.boundary, writer.analysis.partition
    right = [piece for piece in partition.pieces if compare(piece.high, edge) > 0]
    parts = [(simplified(p.pos - p.neg), p.low if k else edge, p.high) for k, p in enumerate(right)]
    joints: list[Statement] = []
    for piece in right[1:]:
        assert isinstance(piece.low, Form)
        pos, neg = partition.line_at(piece.low)
        if not isinstance(pos, Form) or not isinstance(neg, Form) or compare(pos, neg) >= 0:
            return None
        joints.append(chain(Named("difference", value := number(pos - neg), number(piece.low)), "=", value, "<", 0))
    signs = _negative(writer, "difference", parts, strict=True)
    return None if signs is None else step("difference", signs=tuple(signs), joints=tuple(joints))


def _by_reflection(writer: TermWriter) -> Step | None:
    if not writer.is_mirrored or any(jumps(writer.analysis, ends=True)):
        return None
    # Just right of the boundary the slope of the risk is a line in eta, which must be negative on (1/2, 1].
    pos, neg = line = _slopes_at(writer, writer.analysis.boundary)[1]
    if not isinstance(pos, Form) or not isinstance(neg, Form) or sign(pos) >= 0 or sign(pos + neg) > 0:
        return None
    tilt = chain(line_risk(line), "<", 0, where={eta: sp.Interval.Lopen(HALF, 1)})
    (low, first), (high, last) = _end(writer, "pos", 1), _end(writer, "pos", -1)
    middle = writer.analysis.partition.line_at(writer.analysis.boundary).pos
    end_is_worse = high != -inf and (low == inf or min(compare(low, middle), compare(high, middle)) >= 0)
    if not end_is_worse and (high == -inf or compare(low, high) <= 0):
        return None
    ways = [way for way in (optional(lambda: _never_rises(writer)), optional(lambda: _right_costs_less(writer))) if way]
    best = min(ways, key=lambda way: sum(map(length, way["signs"])), default=None)
    if best is None or inf in map(length, best["signs"]):
        return None
    return step("reflection", slope=number(pos), tilt=tilt, ends=(first, last), end_is_worse=end_is_worse, order=best)


def _stationary_witness(writer: TermWriter, found: rules.OptimalOnTheWrongSide) -> Step | None:
    """A convex risk is least where its slope changes sign."""
    share, slopes = writer.analysis.number(found.eta), {}
    for side, line in _slopes_at(writer, writer.analysis.number(found.prediction)).items():
        if (slope := line.risk(share)) is None:
            return None
        slopes[side] = number(slope) if compare(slope, share.field.zero) else sp.S.Zero
    return step("stationary", left=slopes.get(-1), right=slopes.get(1))


def shortest_argument(writer: TermWriter, proof: Conclusion | None, is_convex: bool) -> Step:
    """If there is no shorter one, the step is "own": the grounds that the conclusion has itself."""
    found = None
    if isinstance(proof, rules.OptimalOnTheRightSide | rules.OrderedOptima):
        found = optional(lambda: _by_convexity(writer)) if is_convex else None
        if found is None and isinstance(proof, rules.OptimalOnTheRightSide):
            found = optional(lambda: _by_reflection(writer))
    elif isinstance(proof, rules.OptimalOnTheWrongSide) and is_convex and not proof.side:
        found = optional(lambda: _stationary_witness(writer, proof))
    return found or step("own")


def threshold(writer: TermWriter) -> Step:
    if (found := crossing(writer.analysis)) is None:
        return step("no_threshold")
    envelope = writer.analysis.envelope
    return step("threshold", at=number(found), rises=envelope.side(envelope.segments[1].optimal[0]) < 0)
