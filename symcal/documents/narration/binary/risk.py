"""The loss, its pieces, and its conditional risk."""

from __future__ import annotations

import sympy as sp

from symcal.binary.envelope.partition import LABELS, same_line
from symcal.documents.narration.binary.terms import LONGEST_FORMULA, TermWriter, cell, equation, number, span, weighted
from symcal.model.loss import boundary
from symcal.proof.steps import Named, Step, chain, step
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import interval
from symcal.reals.pieces import may_jump
from symcal.symbolic.symbols import eta

MOST_CASES = 10


def is_showable(formula: sp.Expr) -> bool:
    """A display cannot run over several pages."""
    return sum(len(cases.args) for cases in formula.atoms(sp.Piecewise)) <= MOST_CASES


def definition(writer: TermWriter) -> Step:
    loss, v = writer.loss, writer.variable
    # A margin formula is also read at minus the score.
    reach = sp.Max(-loss.low, loss.high)
    inside = {v: interval(*((-reach, reach) if writer.is_margin else (loss.low, loss.high)), False, False)}
    partials = {"phi": loss.pos} if writer.is_margin else {"pos": loss.pos, "neg": loss.neg}
    shown = all(map(is_showable, partials.values()))
    return step(
        "margin" if writer.is_margin else loss.prediction,
        formulas=tuple(equation(role, value, v, where=inside) for role, value in partials.items()) if shown else (),
        range=interval(loss.low, loss.high, False, False),
        is_whole_line=(loss.low, loss.high) == (-sp.oo, sp.oo),
        boundary=boundary(loss),
        mirror_image=2 * boundary(loss) - v,
        has_positive_part=any(
            len(part.args) == 2 and 0 in part.args for value in partials.values() for part in value.atoms(sp.Max)
        ),
        may_jump=may_jump(loss.pos, v) or may_jump(loss.neg, v),
    )


def conditional_risk(writer: TermWriter) -> Step:
    loss, v = writer.loss, writer.variable
    neg = Named("phi", loss.neg, -v) if writer.is_margin else Named("neg", loss.neg, v)
    by_name = weighted(Named(writer.role("pos"), loss.pos, v), neg)
    parts = [Named("C", by_name, eta, v), "=", by_name]
    if not loss.pos.has(sp.Piecewise) and not loss.neg.has(sp.Piecewise) and size(loss.pos) < LONGEST_FORMULA / 2:
        parts += ["=", weighted(loss.pos, loss.neg)]
    return step("conditional_risk", formula=chain(*parts, where={v: interval(loss.low, loss.high)}))


def pieces(writer: TermWriter) -> Step:
    """A breakpoint joins the first neighbouring piece whose formulas give its costs, and else has its own row."""
    partition, v = writer.analysis.partition, writer.variable
    homes = [
        next((side for piece, side in partition.sides(k) if same_line(knot.line, piece.line_towards(knot.at, side))), 0)
        if knot.line
        else None
        for k, knot in enumerate(partition.knots)
    ]
    rows = []
    for k, knot in enumerate(partition.knots):
        if homes[k] == 0 and knot.line:
            costs = (cell(label, number(cost), number(knot.at)) for label, cost in zip(LABELS, knot.line, strict=True))
            rows.append((span(knot.at, knot.at), *costs))
        if k < len(partition.pieces):
            piece = partition.pieces[k]
            ends = piece.low, piece.high
            formulas = {label: writer.function(getattr(piece, label), *ends) for label in LABELS}
            costs = (cell(label, formula, v, where=writer.on(*ends)) for label, formula in formulas.items())
            rows.append((span(*ends, homes[k] == 1, homes[k + 1] == -1), *costs))
    return step("pieces", rows=tuple(rows))
