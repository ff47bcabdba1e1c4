"""Continuity, convexity and symmetry: claims about the partial losses themselves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import inf

import sympy as sp
from flint import fmpq

from symcal.binary.analysis import Analysis
from symcal.binary.claims.evidence import spoken
from symcal.binary.envelope.partition import LABELS, Label, Piece
from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.substitution import value_at
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import first_found, optional
from symcal.reals.calculus.limits import limit, settled, sign_near
from symcal.reals.parameter_ranges import Split
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, enclosure, generic_between, point_between, sign

_WHOSE = {"pos": "the loss for a positive label", "neg": "the loss for a negative label"}


@dataclass(frozen=True)
class Jump:
    label: Label
    at: Bound
    side: int
    value: Bound
    limit: Bound


def jumps(analysis: Analysis, *, ends: bool = False) -> Iterator[Jump]:
    """Every one-sided limit that differs from the value, inside the range of predictions or at its ends too."""
    layout = analysis.layout
    for index, knot in enumerate(layout.knots):
        if knot.line is not None and (ends or 0 < index < len(layout.pieces)):
            for label, value in zip(LABELS, knot.line, strict=True):
                for piece, side in () if label in knot.seamless else layout.sides(index):
                    if compare(near := limit(getattr(piece, label), knot.at, side), value):
                        yield Jump(label, knot.at, side, value, near)


def first_jump(analysis: Analysis) -> Jump | None:
    return next(jumps(analysis), None)


def continuous(analysis: Analysis) -> Verdict:
    breakpoints = tuple(expression(knot.at) for knot in analysis.layout.knots[1:-1])
    if (jump := first_jump(analysis)) is None:
        reason = "The pieces meet at every breakpoint." if breakpoints else "The loss is one smooth formula."
        return Verdict(True, reason, steps=(step("pieces_meet", breakpoints=breakpoints),))
    at, value, near = map(expression, (jump.at, jump.value, jump.limit))
    reason = (
        f"At {analysis.loss.variable} = {spoken(at)} {_WHOSE[jump.label]} is {spoken(value)}, "
        f"but it tends to {spoken(near)} from {'below' if jump.side < 0 else 'above'}."
    )
    witness = {
        "prediction": at,
        "label": _code(jump.label),
        "side": sp.Integer(jump.side),
        "value": value,
        "limit": near,
    }
    return Verdict(False, reason, witness, (step("jump", label=jump.label, at=at, value=value, limit=near),))


def _code(label: Label) -> sp.Integer:
    return sp.Integer(1 if label == "pos" else -1)


@dataclass(frozen=True)
class Concavity:
    """A partial loss fails to be convex at a point; or with a `side`, on the last stretch of a piece before it."""

    label: Label
    at: Bound
    piece: Piece | None = None
    side: int = 0


def first_dent(analysis: Analysis) -> Concavity | None:
    layout = analysis.layout
    bends = [partial(_concave_part, piece, label) for label in LABELS for piece in layout.pieces]
    corners = [partial(_concave_corner, analysis, k, label) for label in LABELS for k in range(1, len(layout.pieces))]
    return first_found([*bends, partial(_concave_jump, analysis), *corners])


def _concave_part(piece: Piece, label: Label) -> Concavity | None:
    curvature = getattr(piece, label).derivative().derivative()
    try:
        table = sign_rules.table(curvature, piece.low, piece.high)
    except (Undecided, Split):
        if (dent := _concave_somewhere(piece, label)) is None:
            raise
        return dent
    cell = next((cell for cell in table.cells(piece.low, piece.high) if cell[2] < 0), None)
    return None if cell is None else Concavity(label, point_between(cell[0], cell[1], curvature))


def _concave_somewhere(piece: Piece, label: Label) -> Concavity | None:
    """One point or one tail refutes convexity, even where the whole table is out of reach."""
    curvature = getattr(piece, label).derivative().derivative()
    for end, side in ((piece.low, 1), (piece.high, -1)):
        if optional(partial(sign_near, curvature, end, side)) == -1:
            return Concavity(label, end, piece, side)
    points = [piece.low, piece.high]
    for _ in range(4):
        middles = [point_between(a, b, curvature) for a, b in zip(points, points[1:], strict=False)]
        for point in middles:
            if optional(partial(sign, value_at(curvature, point))) == -1:
                return Concavity(label, point)
        points = [*(point for pair in zip(points, middles, strict=False) for point in pair), piece.high]
    return None


def _concave_jump(analysis: Analysis) -> Concavity | None:
    """A convex function may jump only at an end, and only upwards."""
    ends = analysis.layout.knots[0].at, analysis.layout.knots[-1].at
    for jump in jumps(analysis, ends=True):
        if not any(jump.at is end for end in ends) or compare(jump.value, jump.limit) < 0:
            return Concavity(jump.label, jump.at)
    return None


def _concave_corner(analysis: Analysis, index: int, label: Label) -> Concavity | None:
    at = analysis.layout.knots[index].at
    left, right = (limit(getattr(piece, label).derivative(), at, side) for piece, side in analysis.layout.sides(index))
    return Concavity(label, at) if compare(left, right) > 0 else None


def convex(analysis: Analysis) -> Verdict:
    layout = analysis.layout
    if (dent := first_dent(analysis)) is None:
        pieces = tuple((expression(piece.low), expression(piece.high)) for piece in layout.pieces)
        reason = "The second derivative is never negative" + (
            ", and the slope never drops at a breakpoint." if len(pieces) > 1 else "."
        )
        return Verdict(True, reason, steps=(step("curvature", pieces=pieces),))
    points = _above_chord(analysis, dent)
    a, m, b = map(expression, points)
    values = tuple(expression(getattr(layout.line_at(point), dent.label)) for point in points)
    reason = (
        f"At {analysis.loss.variable} = {spoken(m)} {_WHOSE[dent.label]} lies above its chord "
        f"from {spoken(a)} to {spoken(b)}."
    )
    witness = {"prediction": m, "label": _code(dent.label), "chord": (a, b)}
    return Verdict(False, reason, witness, (step("above_chord", label=dent.label, points=(a, m, b), values=values),))


def _above_chord(analysis: Analysis, dent: Concavity) -> tuple[Form, Form, Form]:
    """Three equally spaced predictions, the middle one costing more than the mean of the others."""
    layout, centre = analysis.layout, dent.at
    if dent.piece is not None:
        curvature = getattr(dent.piece, dent.label).derivative().derivative()
        centre = analysis.field.number(
            settled(curvature, dent.at, dent.side, generic_between(dent.piece.low, dent.piece.high))
        )
    assert isinstance(centre, Form)
    for digits in (*range(40), *range(40, 1000, 24)):
        h = fmpq(1, (1, 2, 4)[digits] if digits < 3 else 10 ** (digits - 2))
        rounded = analysis.field.number((enclosure(centre, 4 * digits + 64)[0] / h).round() * h)
        for middle in dict.fromkeys((rounded, centre, centre + h, centre - h)):
            points = middle - h, middle, middle + h
            if compare(points[0], layout.knots[0].at) >= 0 >= compare(points[2], layout.knots[-1].at):
                a, m, b = (getattr(layout.line_at(point), dent.label) for point in points)
                if isinstance(m, float) or inf in (a, b):
                    continue
                if -inf in (a, b) or optional(partial(sign, 2 * m - a - b)) == 1:
                    return points
    raise Undecided("the loss is not convex, but no three points were found to show it")


def asymmetry(analysis: Analysis) -> int | None:
    """The index of a piece on which pos + neg varies, or next to which it changes."""
    layout = analysis.layout

    def varies(index: int) -> int | None:
        piece = layout.pieces[index]
        return None if sign_rules.is_zero((piece.pos + piece.neg).derivative(), piece.low, piece.high) else index

    def changes(index: int) -> int | None:
        piece = layout.pieces[index]
        level = _total(analysis, point_between(piece.low, piece.high, piece.pos))
        ends = [knot.at for knot in layout.knots[index : index + 2] if isinstance(knot.at, Form)]
        return index if any(compare(_total(analysis, end), level) for end in ends) else None

    return first_found([partial(test, index) for test in (varies, changes) for index in range(len(layout.pieces))])


def _total(analysis: Analysis, point: Form) -> Bound:
    """pos + neg is twice the risk at one half."""
    return 2 * analysis.layout.risk_at(analysis.field.one / 2, point)


def symmetric(analysis: Analysis) -> Verdict:
    layout, index = analysis.layout, asymmetry(analysis)
    piece = layout.pieces[index or 0]
    first = point_between(piece.low, piece.high, piece.pos)
    if index is None:
        level = _total(analysis, first)
        reason = f"The two partial losses always add up to {spoken(level)}."
        return Verdict(True, reason, steps=(step("constant_sum", value=expression(level)),))
    pairs = chain(_friendly_pairs(analysis), ((first, second) for second in _probes(piece, first)))
    for pair in pairs:
        totals = [_total(analysis, point) for point in pair]
        if optional(partial(compare, *totals)):
            points, sums = tuple(map(expression, pair)), tuple(map(expression, totals))
            reason = (
                f"The two partial losses add up to {spoken(sums[0])} at {analysis.loss.variable} = "
                f"{spoken(points[0])}, but to {spoken(sums[1])} at {spoken(points[1])}."
            )
            return Verdict(False, reason, {"prediction": points}, (step("different_sums", points=points, sums=sums),))
    raise Undecided("the sum of the partial losses varies, but no two points were found to show it")


def _friendly_pairs(analysis: Analysis) -> Iterator[tuple[Form, Form]]:
    centre, knots = analysis.boundary, analysis.layout.knots
    for shift in (1, 2, fmpq(1, 4), 3):
        if compare(knots[0].at, centre) < 0 < compare(knots[-1].at, centre + shift):
            yield centre, centre + shift


def _probes(piece: Piece, start: Form) -> Iterator[Form]:
    below = above = start
    for _ in range(8):
        yield (above := point_between(above, piece.high, start))
        yield (below := point_between(piece.low, below, start))
    yield from (end for end in (piece.low, piece.high) if isinstance(end, Form))
    yield start.field.number(generic_between(piece.low, piece.high))
