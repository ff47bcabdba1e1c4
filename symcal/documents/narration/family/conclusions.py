"""What the best predictions of one case say about each claim."""

from __future__ import annotations

from functools import partial

import sympy as sp

from symcal.binary.claims import calibration, minimizer, one_versus_rest, properness
from symcal.binary.envelope.candidates import Window
from symcal.binary.envelope.lower_envelope import Segment
from symcal.documents.narration.binary.optimum import regimes_of
from symcal.documents.narration.binary.terms import number
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.listing import names_in_the_list
from symcal.documents.narration.family.minimizers import falling_difference, increases
from symcal.documents.narration.family.partial_losses import holds_the_boundary, inner_points, stationary
from symcal.errors import Undecided
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.substitution import value_at
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, sign
from symcal.symbolic.symbols import HALF, eta


def threshold(writer: CaseWriter) -> Step:
    """For ordered minimizers."""
    analysis = writer.analysis
    if optional(lambda: analysis.mirrored):
        return step("mirrored")
    if not (increases(analysis) and holds_the_boundary(analysis)):
        raise Undecided("the minimizer at 1/2 was not found")
    piece = next(piece for piece in analysis.partition.pieces if compare(piece.high, analysis.boundary) > 0)
    crossing = limit(stationary(piece), analysis.boundary, 1)
    named = Named("stationary", number(crossing), number(analysis.boundary))
    try:
        is_off = compare(crossing, analysis.number(HALF))
    except Undecided:
        return step("criterion", claim=chain(named, "=", named.value))
    if is_off:
        return step("off_centre", claim=chain(named, "=", named.value, "!=", HALF))
    return step("centred", claim=chain(named, "=", HALF))


def _at(writer: CaseWriter, rule: str, segment: Segment) -> Step:
    """A failure on the probabilities of one segment."""
    return step(rule if segment.finite else "unbounded", range=names_in_the_list(writer).window(segment.window))


def _crossing(writer: CaseWriter) -> Statement | None:
    """The probability for which the boundary is best, if it is so as a root of h and the list has no row for it."""
    analysis, at = writer.analysis, writer.analysis.boundary
    for regime in regimes_of(analysis):
        for winner in regime.winners:
            arc = winner.candidate.stretch
            if arc is not None and arc.kind == "arc" and compare(arc.low, at) < 0 < compare(arc.high, at):
                value = number(limit(arc.probability, at, 1))
                return chain(Named("stationary", value, number(at)), "=", value)
    return None


def crossing(writer: CaseWriter) -> Step:
    """For listed minimizers."""
    if (value := calibration.threshold(writer.analysis)) is None:
        return step("none")
    return step("crossing", value=number(value), claim=_crossing(writer))


def calibrated(writer: CaseWriter) -> Step:
    segment = calibration.miscalibration(writer.analysis)
    return step("right_side", claim=_crossing(writer)) if segment is None else _at(writer, "wrong_side", segment)


def monotone(writer: CaseWriter) -> Step:
    """Uniqueness and growth at once."""
    if (failure := minimizer.failure_to_increase(writer.analysis)) is None:
        return step("increasing")
    return _at(writer, failure.kind if failure.segment.attained else "missing", failure.segment)


def consistent(writer: CaseWriter, classes: int | None) -> Step:
    analysis, names = writer.analysis, names_in_the_list(writer)
    if isinstance(found := one_versus_rest.inconsistency(analysis, classes), Segment):
        return _at(writer, "unbounded", found)
    if found is not None:
        return step("clash", top=names.window(found.tops(classes)), other=names.window(found.other.window))
    if not (clashes := list(one_versus_rest.clashes(analysis))):
        return step("in_order")
    assert classes is not None
    highest = clashes[0].tops(None).high
    for clash in clashes:
        highest = clash.tops(None).high if compare(clash.tops(None).high, highest) > 0 else highest
    if compare(highest, analysis.field.one / classes) <= 0:
        top, least = names(highest, eta), sp.Rational(1, classes)
        claim = None if names.are_in(top) else chain(top, "<=", least)
        return step("too_small", top=top, least=least, claim=claim)
    pairs: list[tuple[Window, Window]] = [(clash.tops(None), clash.other.window) for clash in clashes]
    return step("excluded", pairs=tuple((names.window(a), names.window(b)) for a, b in pairs))


def honesty(writer: CaseWriter) -> Step:
    """Proper and strictly proper at once. A slope at the truth refutes both, with no need of the minimizers."""
    analysis = writer.analysis
    x = analysis.field.x
    for piece in analysis.partition.pieces:
        slope = x * piece.pos.derivative() + (1 - x) * piece.neg.derivative()
        if sign_rules.is_zero(slope, piece.low, piece.high):
            continue
        for end, side in ((piece.low, 1), (piece.high, -1)):
            value = optional(partial(limit, slope, end, side))
            direction = None if value is None else optional(partial(sign, value))
            if value is not None and direction:
                return step("slope_near", at=number(end), side=side, limit=number(value))
        for point in inner_points(piece):
            if optional(partial(sign, value := value_at(slope, point))):
                named = Named("C'", number(value), number(point), number(point))
                return step("slope_at", claim=chain(named, "=", named.value, "!=", 0))
        return step("slope")
    if (improper := properness.impropriety(analysis)) is not None:
        return step("beaten", range=names_in_the_list(writer).window(improper.window))
    if isinstance(shared := properness.shared_optimum(analysis), Segment):
        return _at(writer, "tied", shared)
    return step("inverse", falling=falling_difference(writer)) if increases(analysis) else step("honest")
