"""The slopes, continuity, convexity and symmetry of the losses in one case. A failure is shown for the whole case."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import shape
from symcal.binary.envelope.partition import LABELS, Piece
from symcal.documents.narration.binary.convexity import end_jumps
from symcal.documents.narration.binary.terms import LONGEST_FORMULA, cell, equation, number, weighted
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.inequalities import product_of, signed
from symcal.proof.steps import Named, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import value_at
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit, sign_near
from symcal.reals.signs.constants import compare, point_between, sign
from symcal.symbolic.symbols import eta


def inner_points(piece: Piece) -> list[Form]:
    """A few plain points of a piece."""
    middle = point_between(piece.low, piece.high, piece.pos)
    return [middle, point_between(middle, piece.high, middle), point_between(piece.low, middle, middle)]


def holds_the_boundary(analysis: Analysis) -> bool:
    knots = analysis.partition.knots
    return compare(knots[0].at, analysis.boundary) < 0 < compare(knots[-1].at, analysis.boundary)


def stationary(piece: Piece) -> Form:
    """The probability at which a prediction is stationary."""
    pos, neg = piece.pos.derivative(), piece.neg.derivative()
    return neg / (neg - pos)


def slopes(writer: CaseWriter) -> Step:
    pieces, v, rows = writer.analysis.partition.pieces, writer.variable, []
    shown = cell if len(pieces) > 1 else equation
    for piece in pieces:
        where = writer.on(piece.low, piece.high)
        pos, neg = (writer.function(getattr(piece, label).derivative(), piece.low, piece.high) for label in LABELS)
        risk = min(weighted(pos, neg), sp.expand(eta * pos + (1 - eta) * neg), key=size)
        both = shown("pos'", pos, v, where=where), shown("neg'", neg, v, where=where)
        rows.append((where[v], *both, *([cell("C'", risk, eta, v, where=where)] if len(pieces) > 1 else ())))
    return step("pieces", rows=tuple(rows)) if len(pieces) > 1 else step("smooth", formulas=rows[0][1:])


def continuity(writer: CaseWriter) -> Step:
    if (jump := shape.first_jump(writer.analysis)) is None:
        return step("pieces_meet", has_breakpoints=len(writer.analysis.partition.pieces) > 1)
    claim = equation(writer.role(jump.label), number(jump.value), number(jump.at))
    return step("jump", claim=claim, limit=number(jump.limit))


def _corner(writer: CaseWriter, label: str, index: int) -> Step:
    partition = writer.analysis.partition
    at = partition.knots[index].at
    left, right = (limit(getattr(piece, label).derivative(), at, side) for piece, side in partition.sides(index))
    order = chain(number(left), ">" if compare(left, right) > 0 else "<=", number(right))
    return step(
        "corner",
        name=Named(writer.role(label), sp.S.Zero),
        at=number(at),
        order=order,
        is_smooth=not compare(left, right),
    )


def _dent(writer: CaseWriter, flaw: shape.Concavity) -> Step:
    partition, role = writer.analysis.partition, writer.role(flaw.label) + "''"
    for piece in partition.pieces:
        bend = getattr(piece, flaw.label).derivative().derivative()
        places = [
            step("near", at=number(end), side=side)
            for end, side in ((piece.low, 1), (piece.high, -1))
            if optional(partial(sign_near, bend, end, side)) == -1
        ]
        inside = [flaw.at] if compare(piece.low, flaw.at) < 0 < compare(piece.high, flaw.at) else []
        for point in () if places else (*inner_points(piece), *inside):
            if isinstance(point, Form) and optional(partial(sign, value := value_at(bend, point))) == -1:
                claim = chain(Named(role, number(value), number(point)), "=", number(value), "<", 0)
                return step("concave_at", claim=claim)
        if places:
            formula = product_of(writer, role, bend, piece.low, piece.high)
            claim = equation(role, formula, writer.variable, where=writer.on(piece.low, piece.high))
            shown = claim if size(formula) <= LONGEST_FORMULA else None
            return step("concave_near", name=Named(role, sp.S.Zero), claim=shown, place=places[0])
    if inner := [jump for jump in shape.jumps(writer.analysis) if not compare(jump.at, flaw.at)]:
        return step("jumps", name=Named(writer.role(inner[0].label), sp.S.Zero), at=number(flaw.at), order=None)
    for label in LABELS:
        for end in end_jumps(writer, label, "<"):
            return end
    return _corner(
        writer, flaw.label, next(k for k, knot in enumerate(partition.knots) if not compare(knot.at, flaw.at))
    )


def _bend(writer: CaseWriter, role: str, bend: Form, low: Bound, high: Bound) -> Step:
    formula, v = product_of(writer, role, bend, low, high), writer.variable
    if formula.has(v):
        return signed(writer, role, bend, low, high)
    links = ("=", formula, ">=", 0) if formula != 0 else ("=", 0)
    claim = chain(Named(role, formula, v), *links, where=writer.on(low, high))
    return step("constant", claim=claim, region=writer.on(low, high)[v], notes=())


def convexity(writer: CaseWriter) -> Step:
    if (flaw := shape.concavity(writer.analysis)) is not None:
        return _dent(writer, flaw)
    pieces, bends, corners = writer.analysis.partition.pieces, [], []
    labels = LABELS[: 1 if writer.is_mirrored else 2]
    for label in labels:
        start = pieces[0].low
        for index, piece in enumerate(pieces, 1):
            if index < len(pieces) and getattr(pieces[index], label) == getattr(piece, label):
                continue
            bend = getattr(piece, label).derivative().derivative()
            bends.append(_bend(writer, writer.role(label) + "''", bend, start, piece.high))
            corners += [_corner(writer, label, index)] if index < len(pieces) else []
            start = piece.high
    raised = tuple(end for label in labels for end in end_jumps(writer, label, ">"))
    return step("convex", signs=tuple(bends), corners=tuple(corners), raised=raised)


def _sum_at(writer: CaseWriter, point: Form) -> tuple[Bound, Step] | None:
    line = writer.analysis.partition.line_at(point)
    if not isinstance(line.pos, Form) or not isinstance(line.neg, Form):
        return None
    total = Terms(*(Named(name, number(cost), number(point)) for name, cost in zip(LABELS, line, strict=True)))
    return line.pos + line.neg, step("at", claim=chain(total, "=", number(line.pos + line.neg)))


def _sums(writer: CaseWriter) -> Iterator[tuple[Bound, Step]]:
    """Values of pos + neg at a few points, and its limits at the ends."""
    partition = writer.analysis.partition
    points = [point for piece in partition.pieces for point in optional(partial(inner_points, piece)) or ()]
    for point in (*(knot.at for knot in partition.knots if isinstance(knot.at, Form)), *points):
        if found := optional(partial(_sum_at, writer, point)):
            yield found
    for piece, end, side in (
        (partition.pieces[0], partition.knots[0], 1),
        (partition.pieces[-1], partition.knots[-1], -1),
    ):
        if (value := optional(partial(limit, piece.pos + piece.neg, end.at, side))) is not None:
            yield value, step("near", at=number(end.at), side=side, limit=number(value))


def symmetry(writer: CaseWriter) -> Step:
    is_constant, sums = shape.asymmetry(writer.analysis) is None, list(_sums(writer))
    if is_constant:
        return step("constant_sum", value=number(sums[0][0]))
    if infinite := [place for value, place in sums if isinstance(value, float)]:
        return step("unbounded_sum", place=infinite[0])
    for (first, one), (second, other) in combinations(sums, 2):
        if optional(partial(compare, first, second)):
            return step("different_sums", places=(one, other))
    return step("slopes_differ")
