"""Arguments on a free parameter that a student can find, put together from the narration of families.

The verdict on each range is the engine's. A criterion only says why, and raises Undecided where it does not apply.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from math import inf
from typing import Any

import sympy as sp

from symcal.binary.claims import shape
from symcal.binary.envelope.partition import LABELS, Piece
from symcal.documents.handouts.solving import solved_by_hand
from symcal.documents.narration.binary.stationary import contenders_of
from symcal.documents.narration.binary.terms import (
    LONGEST_CELL,
    LONGEST_SOLUTION,
    SHORT_FORMULA,
    UNIT,
    equation,
    number,
)
from symcal.documents.narration.family import calibration, conclusions, minimizers, partial_losses
from symcal.documents.narration.family.calibration import Criterion, require
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.inequalities import signed, signs_on
from symcal.documents.narration.family.listing import by_listing
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import value_at
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, sign
from symcal.symbolic.symbols import eta

_COMPUTED = ("computed", "too_long", "undecided")


def steps_in(thing: Any) -> Iterator[Step]:
    if isinstance(thing, Step):
        yield thing
        yield from steps_in(thing.items)
    elif isinstance(thing, tuple):
        for part in thing:
            yield from steps_in(part)


def is_by_hand(proof: Step) -> bool:
    return not any(each.rule in _COMPUTED or dict(each.items).get("by_hand") is False for each in steps_in(proof))


def _absorbed(formula: sp.Expr) -> Iterator[sp.Expr]:
    """(q/(1 - q))^(a - 1) for (1 - q) (q/(1 - q))^a/q, which SymPy takes for three unrelated factors."""
    for power in sp.Mul.make_args(formula):
        if power.is_Pow and not power.exp.is_number and size(formula) <= LONGEST_CELL:
            rest = formula / power
            others = sp.Tuple(rest, power.base)
            if not others.has(sp.Function) and all(each.exp in (-2, -1, 2) for each in others.atoms(sp.Pow)):
                yield from (sp.factor(rest / power.base**k) * power.base ** (power.exp + k) for k in (-1, 1))


def _formulas(writer: CaseWriter, role: str, of: Callable[[Piece], Form]) -> tuple[tuple[sp.Set, Statement], ...]:
    """A function on each region on which it has one formula. No region holds a jump, where there is no slope."""
    rows, jumps = [], [jump.at for jump in shape.jumps(writer.analysis)]

    def key(piece: Piece) -> tuple[Form, int]:
        return simplified(of(piece)), sum(compare(at, piece.low) <= 0 for at in jumps)

    for (form, _), same in groupby(writer.analysis.partition.pieces, key=key):
        run = list(same)
        where = writer.on(run[0].low, run[-1].high)
        formula = writer.function(form, run[0].low, run[0].high)
        if formula != 0:
            formula = writer.general(role, min(formula, sp.expand_mul(formula), *_absorbed(formula), key=size), where)
        require(size(formula) <= LONGEST_SOLUTION)
        rows.append((where[writer.variable], equation(role, formula, writer.variable, where=where)))
    return tuple(rows)


def slopes(writer: CaseWriter, *, of_both: bool) -> Step:
    def rows(label: str) -> Any:
        return _formulas(writer, writer.role(label) + "'", lambda piece: getattr(piece, label).derivative())

    if writer.is_margin and writer.is_mirrored:
        return step("formulas", functions=(rows("pos"),))
    return step("formulas", functions=tuple(map(rows, LABELS[: 2 if of_both or not writer.is_mirrored else 1])))


def bends(writer: CaseWriter) -> Step:
    def rows(label: str) -> Any:
        return _formulas(writer, writer.role(label) + "''", lambda p: getattr(p, label).derivative().derivative())

    return step("formulas", functions=tuple(map(rows, LABELS[: 1 if writer.is_mirrored else 2])))


def slope_at_the_truth(writer: CaseWriter) -> Step:
    x = writer.analysis.field.x
    rows = _formulas(writer, "excess", lambda piece: x * piece.pos.derivative() + (1 - x) * piece.neg.derivative())
    return step("formulas", functions=(rows,))


def convexity(writer: CaseWriter) -> Step:
    proof = partial_losses.convexity(writer)
    require(proof.rule != "concave_near" or proof["claim"] is not None)
    return step("shape", holds=proof.rule == "convex", proof=proof)


def _without_limits(proof: Step) -> Step:
    """Which limits a loss has does not matter as long as none is -oo, and would only make more cases."""
    bounds = tuple(step("bounded", name=each["name"], is_plain=not each["limits"]) for each in proof["bounds"])
    return step(proof.rule, **dict(proof.items) | {"bounds": bounds})


def convex_test(writer: CaseWriter) -> Step:
    proof = calibration.by_convexity(writer)
    require(is_by_hand(partial_losses.convexity(writer)))
    return step("convex_test", holds=proof["holds"], proof=_without_limits(proof))


def plain_convex_test(writer: CaseWriter) -> Step:
    """Only where the sign of the second derivative is seen at a glance."""
    proof = convex_test(writer)
    require(not any(sign["notes"] for sign in partial_losses.convexity(writer)["signs"]))
    return proof


def falling_test(writer: CaseWriter) -> Step:
    """The plainest case of the test by mirror images: a loss that never rises, and falls at the boundary."""
    proof = calibration.by_mirror_images(writer)
    require(proof["costlier"].rule == "falls" and proof["better"].rule == "slope")
    return step("falling_test", holds=True, proof=_without_limits(proof))


def lie_at_a_third(writer: CaseWriter) -> Step:
    """One short number that shows the slope at the truth, for all the values that fail."""
    piece, *others = writer.analysis.partition.pieces
    require(not others)
    at, x = writer.analysis.number(third := sp.Rational(1, 3)), writer.analysis.field.x
    value = value_at(x * piece.pos.derivative() + (1 - x) * piece.neg.derivative(), at)
    require(size(shown := writer.general("slope at a third", number(value), {})) <= SHORT_FORMULA and sign(value) != 0)
    claim = chain(Named("excess", shown, third), "=", shown, "!=", 0)
    return step("dishonest", holds=False, proof=step("slope_at", claim=claim))


def honesty(writer: CaseWriter) -> Step:
    if (proof := conclusions.honesty(writer)).rule in ("slope_near", "slope_at"):
        require(proof.rule == "slope_near" or size(proof["claim"].terms[1]) <= SHORT_FORMULA)
        return step("dishonest", holds=False, proof=proof)
    pieces = writer.analysis.partition.pieces
    require(proof.rule in ("inverse", "honest") and not any(shape.jumps(writer.analysis, ends=True)))
    require(all(signs_on((piece.pos - piece.neg).derivative(), piece.low, piece.high) == (-1,) for piece in pieces))
    return step("honest", holds=True, proof=minimizers.falling_difference(writer))


def _balance(writer: CaseWriter, role: str) -> tuple[Piece, Form]:
    """For a smooth loss, the odds at which a prediction is stationary if the role is G, and else the probability."""
    piece, *others = writer.analysis.partition.pieces
    require(not others and not any(shape.jumps(writer.analysis, ends=True)))
    pos, neg, ends = piece.pos.derivative(), piece.neg.derivative(), (piece.low, piece.high)
    if role == "G":
        require({_strict_sign(pos, *ends), _strict_sign(neg, *ends)} == {-1, 1})
        return piece, simplified(-neg / pos)
    require(_strict_sign(pos - neg, *ends) != 0)
    return piece, partial_losses.stationary(piece)


def _strict_sign(form: Form, low: Bound, high: Bound) -> int:
    """0 unless it has one sign throughout."""
    table = sign_rules.table(form, low, high)
    return 0 if table.zeros else table.signs[0]


def balance(role: str, writer: CaseWriter) -> Step:
    _, function = _balance(writer, role)
    return step(role, functions=(_formulas(writer, role, lambda _: function),))


def growth(role: str, writer: CaseWriter) -> Step:
    """The function of `_balance` must rise through all odds or probabilities."""
    (piece, function), field = _balance(writer, role), writer.analysis.field
    ends, slope = (piece.low, piece.high), simplified(function.derivative())
    require(signs_on(slope, *ends) in ((-1,), (0,), (1,)))
    facts = {"role": role, "turn": signed(writer, role + "'", slope, *ends)}
    if signs_on(slope, *ends) != (1,):
        return step("never_rises", holds=False, **facts)
    low, high = limit(function, piece.low, 1), limit(function, piece.high, -1)
    limits = tuple(
        step("near", at=number(end), side=side, limit=number(value))
        for end, side, value in ((piece.low, 1, low), (piece.high, -1, high))
    )
    if compare(low, field.zero) > 0 or compare(high, inf if role == "G" else field.one) < 0:
        return step("falls_short", holds=False, limits=limits, **facts)
    name, factor = ("pos'", piece.pos) if role == "G" else ("difference'", piece.pos - piece.neg)
    require(_strict_sign(factor.derivative(), *ends) < 0)
    return step("rises", holds=True, limits=limits, factor=signed(writer, name, factor.derivative(), *ends), **facts)


def minimizer(writer: CaseWriter) -> Step:
    arcs = [each for each in contenders_of(writer.analysis) if each.candidate.kind == "arc"]
    require(len(arcs) == 1 and arcs[0].position is not None and size(arcs[0].position) <= LONGEST_CELL)
    formula = writer.general("g", arcs[0].position, {eta: UNIT})
    return step("minimizer", claim=equation("g", formula, eta, where={eta: UNIT}))


def solving(writer: CaseWriter) -> Step:
    (arc,) = (each for each in contenders_of(writer.analysis) if each.candidate.kind == "arc")
    assert arc.candidate.stretch is not None
    return solved_by_hand(writer, arc.candidate.stretch, arc.position) or step("unsolved")


def listing(read: Callable[[CaseWriter], Step], holding: tuple[str, ...]) -> Criterion:
    """The last resort: all best predictions, and what they say about the claim."""

    def criterion(writer: CaseWriter) -> Step:
        table, reading = by_listing(writer), read(writer)
        require(not table["unnamed_predictions"] and not table["unnamed_probabilities"])
        require(all(each["is_image"] or (each["claim"] and each["margin"]) for each in table["contests"]))
        require(not table["by_mirror"] or table["cheaper"] is not None)
        require(reading.rule not in ("slope", "slope_at", "slope_near", "inverse"))
        slope = partial_losses.slopes(writer)
        return step("listed", holds=reading.rule in holding, slopes=slope, table=table, reading=reading)

    return criterion
