"""Why one local minimum of the risk loses to another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symcal.binary.analysis import Analysis
from symcal.binary.claims import shape
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.partition import LABELS, Piece
from symcal.documents.narration.binary.terms import LONGEST_CELL, number
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.inequalities import signed, signs_on
from symcal.errors import Undecided
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare
from symcal.symbolic.symbols import eta


def falling(writer: CaseWriter, piece: Piece, low: Bound) -> tuple[Step, ...]:
    """The slope of pos - neg from `low` on, or both slopes if that is easier to follow."""
    ends = low, piece.high
    whole = signed(writer, "difference'", (piece.pos - piece.neg).derivative(), *ends)
    slopes = {"pos'": piece.pos.derivative(), "neg'": piece.neg.derivative()}
    is_easy = whole["by_hand"] and not whole["notes"] and size(whole["claim"].terms[1]) <= LONGEST_CELL
    if is_easy or [signs_on(slope, *ends) for slope in slopes.values()] != [(-1,), (1,)]:
        return (whole,)
    apart = tuple(signed(writer, role, slope, *ends) for role, slope in slopes.items())
    is_shorter = (
        not whole["by_hand"] or size(whole["claim"].terms[1]) > LONGEST_CELL or not any(p["notes"] for p in apart)
    )
    return apart if is_shorter and all(part["by_hand"] for part in apart) else (whole,)


def above_the_boundary(analysis: Analysis) -> list[tuple[Piece, Bound]]:
    """The pieces above the boundary, each with its start."""
    pieces = [piece for piece in analysis.partition.pieces if compare(piece.high, analysis.boundary) > 0]
    return [(piece, piece.low if k else analysis.boundary) for k, piece in enumerate(pieces)]


def favours_the_likelier(analysis: Analysis) -> bool:
    """Whether the loss is its own mirror image, with pos < neg above the boundary."""
    lines = [knot.line for knot in analysis.partition.knots if knot.line and compare(knot.at, analysis.boundary) > 0]
    return (
        analysis.mirrored
        and all(compare(*line) < 0 for line in lines)
        and all(signs_on(p.pos - p.neg, start, p.high) == (-1,) for p, start in above_the_boundary(analysis))
    )


def cheaper_above(writer: CaseWriter) -> Step:
    """Why pos < neg above the boundary: by the sign of their difference, or by its slope if that is easier."""
    analysis, above = writer.analysis, above_the_boundary(writer.analysis)
    if not favours_the_likelier(analysis):
        raise Undecided("a prediction may be as good as its mirror image")
    signs = tuple(signed(writer, "difference", p.pos - p.neg, start, p.high) for p, start in above)
    falls = all(signs_on((p.pos - p.neg).derivative(), start, p.high) == (-1,) for p, start in above)
    if not all(proof["by_hand"] for proof in signs) and falls and not any(shape.jumps(analysis, ends=True)):
        slopes = tuple(proof for piece, start in above for proof in falling(writer, piece, start))
        return step("by_slope", signs=slopes, has_breakpoints=len(above) > 1)
    return step("by_value", signs=signs, has_breakpoints=len(above) > 1, at_jumps=tuple(_at_jumps(analysis)))


def _at_jumps(analysis: Analysis) -> Iterator[Statement]:
    """The two costs where the formulas of the pieces do not give them."""
    jumps = [jump.at for jump in shape.jumps(analysis, ends=True)]
    for knot in analysis.partition.knots:
        if knot.line and any(knot.at is at for at in jumps) and compare(knot.at, analysis.boundary) > 0:
            pos, neg = (Named(y, number(cost), number(knot.at)) for y, cost in zip(LABELS, knot.line, strict=True))
            yield chain(pos, "=", pos.value, "<", neg.value, "=", neg)


def _risk(candidate: Candidate, x: Form) -> Form | None:
    if candidate.kind == "arc":
        return None if candidate.stretch is None else candidate.stretch.risk
    pos, neg = candidate.line
    return x * pos + (1 - x) * neg if isinstance(pos, Form) and isinstance(neg, Form) else None


def margin(writer: CaseWriter, loser: Candidate, winner: Candidate, low: Bound, high: Bound) -> Step | None:
    """Why the risk of the loser, minus that of the winner, is positive for eta between `low` and `high`."""
    larger, smaller = (_risk(candidate, writer.analysis.field.x) for candidate in (loser, winner))
    if larger is None or smaller is None or signs_on(larger - smaller, low, high) != (1,):
        return None
    proof = optional(lambda: signed(writer, "excess", larger - smaller, low, high, eta))
    if proof is None or proof.rule != "factored":
        return None
    claim = proof["claim"]
    is_linear = loser.kind != "arc" and winner.kind != "arc"
    return step(
        "margin",
        claim=replace(claim, terms=claim.terms[1:], relations=claim.relations[1:]),
        is_linear=is_linear,
        notes=proof["notes"],
    )
