"""Arguments for and against calibration that need no minimizer, and the threshold.

The test for a convex loss is that of Bartlett, Jordan and McAuliffe. The comparison with the mirror image is Lin's.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby
from math import inf

import sympy as sp

from symcal.binary.claims.calibration import threshold as crossing
from symcal.binary.claims.shape import jumps
from symcal.binary.envelope.partition import LABELS, Label, RiskLine, same_line
from symcal.documents.narration.binary.factors import length, renamed
from symcal.documents.narration.binary.lower_bounds import NamedFunction
from symcal.documents.narration.binary.rivals import by_rivals
from symcal.documents.narration.binary.terms import TermWriter, equation, line_risk, number
from symcal.documents.narration.binary.wrong_optimum import wrong_optimum
from symcal.proof import binary as rules
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors, Ratio, Terms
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


def _at_the_border(writer: TermWriter, border: Form, level: Form) -> dict[str, object] | None:
    """If the partial losses have slopes there that cancel at eta = `level`, and that of pos is negative."""
    sides, edge = _slopes_at(writer, border), number(border)
    if len(sides) < 2 or not same_line(sides[-1], sides[1]):
        return None
    pos, neg = sides[1]
    if not isinstance(pos, Form) or not isinstance(neg, Form) or sign(pos) >= 0:
        return None
    if compare(level * pos, (level - 1) * neg):
        return None
    named = Named(writer.role("pos") + "'", number(pos), edge)
    other = () if writer.is_margin and edge == 0 else (equation("neg'", number(neg), edge),)
    lean = eta * number(1 / (1 - level)) - number(level / (1 - level))
    slopes, tilt = (chain(named, "=", named.value, "<", 0), *other), equation("C'", Factors(lean, named), eta, edge)
    return {"slopes": slopes, "tilt": tilt, "border": edge, "level": number(level)}


def _end(writer: TermWriter, label: Label, side: int) -> tuple[Bound, Step]:
    """The limit of a partial loss at the lower end, which is approached from `side` 1, or at the upper end."""
    pieces = writer.analysis.partition.pieces
    piece, at = (pieces[0], pieces[0].low) if side > 0 else (pieces[-1], pieces[-1].high)
    value = limit(getattr(piece, label), at, side)
    return value, step("limit", role=writer.role(label), at=number(at), side=side, value=number(value))


def _limits_at_best(writer: TermWriter) -> tuple[Step, ...] | None:
    """Of each partial loss at the end that favours its label; None if one of them is minus infinity."""
    ends = [_end(writer, "pos", -1), *([] if writer.is_mirrored else [_end(writer, "neg", 1)])]
    return None if any(value == -inf for value, _ in ends) else tuple(shown for _, shown in ends)


def by_convexity(writer: TermWriter, border: sp.Expr | None = None, level: sp.Expr = HALF) -> Step | None:
    """A convex risk is least above the `border` if eta is above the `level`, which is in (0, 1), and below if below."""
    analysis = writer.analysis
    facts = _at_the_border(
        writer, analysis.boundary if border is None else analysis.number(border), analysis.number(level)
    )
    if facts is None or (ends := _limits_at_best(writer)) is None:
        return None
    return step("convex", **facts, ends=ends, mirrored=writer.is_mirrored)


def _negative(writer: TermWriter, role: str, parts: list[tuple[Form, Bound, Bound]], strict: bool) -> list[Step] | None:
    signs = [NamedFunction(role, form, writer.variable, a, b).signed(-1, strict=strict) for form, a, b in parts]
    return [proof for proof in signs if proof] if all(signs) else None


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


def stationary_witness(writer: TermWriter, found: rules.AtAnOptimum) -> Step | None:
    """A convex risk is least where its slope changes sign."""
    share, slopes = writer.analysis.number(found.eta), {}
    for side, line in _slopes_at(writer, writer.analysis.number(found.prediction)).items():
        if (slope := line.risk(share)) is None:
            return None
        slopes[side] = number(slope) if compare(slope, share.field.zero) else sp.S.Zero
    return step("stationary", left=slopes.get(-1), right=slopes.get(1))


def _by_honesty(writer: TermWriter) -> Step | None:
    """The slope of the risk is q - eta times a positive function."""
    analysis, q, signs = writer.analysis, writer.variable, []
    if writer.loss.prediction != "probability" or (writer.loss.low, writer.loss.high) != (0, 1):
        return None
    for piece in analysis.partition.pieces:
        pos, neg, x = piece.pos.derivative(), piece.neg.derivative(), analysis.field.x
        if not sign_rules.is_zero(pos * x + neg * (1 - x), piece.low, piece.high):
            return None
        proof = NamedFunction("C'", simplified(neg / x), q, piece.low, piece.high).signed(1, strict=False)
        if proof is None or length(proof) == inf or sign_rules.is_zero(neg, piece.low, piece.high):
            return None
        weight = proof["claim"].terms[0].value
        signs.append(renamed(proof, Ratio(Named("C'", (q - eta) * weight, eta, q), Terms(q, -eta))))
    if (ends := _limits_at_best(writer)) is None or any(jumps(analysis, ends=True)):
        return None
    has_zeros = any(proof["claim"].relations[-1] == ">=" for proof in signs)
    return step("honest", signs=tuple(signs), ends=ends, has_zeros=has_zeros)


def shortest_argument(writer: TermWriter, proof: Conclusion | None, is_convex: bool, is_alone: bool = False) -> Step:
    """If there is no shorter one, the step is "own": the grounds that the conclusion has itself.

    Some arguments are shorter only if the finding `is_alone`, without the list of all minimizers.
    """
    ways: list[tuple[bool, Callable[[TermWriter], Step | None]]] = []
    if isinstance(proof, rules.OptimalOnTheRightSide):
        ways = [(is_alone, _by_honesty), (is_convex, by_convexity), (True, _by_reflection), (is_alone, by_rivals)]
    elif isinstance(proof, rules.OrderedOptima):
        ways = [(is_convex, by_convexity)]
    elif isinstance(proof, rules.OptimalOnTheWrongSide):
        ways = [(is_convex and not proof.side, partial(stationary_witness, found=proof)), (is_alone, wrong_optimum)]
    found = (optional(partial(way, writer)) for applies, way in ways if applies)
    return next(filter(None, found), step("own"))


def threshold(writer: TermWriter) -> Step:
    if (found := crossing(writer.analysis)) is None:
        return step("no_threshold")
    envelope = writer.analysis.envelope
    return step("threshold", at=number(found), rises=envelope.side(envelope.segments[1].optimal[0]) < 0)
