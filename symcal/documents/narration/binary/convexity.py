"""Why a piecewise function is convex: no piece bends down, and the slope falls at no joint."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symcal.binary.claims import shape
from symcal.documents.narration.binary.factors import proved_sign
from symcal.documents.narration.binary.terms import TermWriter, number
from symcal.proof.steps import Named, Step, chain, step
from symcal.reals.algebra.normal import simplified
from symcal.reals.calculus.limits import limit
from symcal.reals.cells import Cell
from symcal.reals.signs.constants import compare


def convexity(role: str, x: sp.Symbol, cells: Sequence[Cell]) -> Step:
    """The engine has proved it. `cells` are open, and each ends where the next begins."""
    bends, corners, start = [], [], cells[0].low
    for cell, following in zip(cells, (*cells[1:], None), strict=True):
        if following is not None and following.form == cell.form:
            continue
        slope = cell.form.derivative()
        bends.append(proved_sign(role + "''", simplified(slope.derivative()), x, start, cell.high, 1, strict=False))
        if following is not None:
            left, right = limit(slope, cell.high, -1), limit(following.form.derivative(), cell.high, 1)
            order = chain(number(left), "<" if compare(left, right) else "=", number(right))
            corners.append((Named(role, sp.S.Zero), number(start := cell.high), order))
    return step("convexity", bends=tuple(bends), corners=tuple(corners))


def end_jumps(writer: TermWriter, label: str, relation: str) -> tuple[Step, ...]:
    """The ends of the range at which the value is below the limit, or above it. Only the first breaks convexity."""
    knots, role = writer.analysis.partition.knots, writer.role(label)
    return tuple(
        step(
            "jumps",
            name=Named(role, sp.S.Zero),
            at=number(jump.at),
            order=chain(number(jump.value), relation, number(jump.limit)),
        )
        for jump in shape.jumps(writer.analysis, ends=True)
        if jump.label == label and any(jump.at is end.at for end in (knots[0], knots[-1]))
        if (compare(jump.value, jump.limit) < 0) == (relation == "<")
    )
