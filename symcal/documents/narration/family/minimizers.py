"""The best predictions in one case: put in order by the lemma of ordering.py, or else found and listed."""

from __future__ import annotations

from symcal.binary.analysis import Analysis
from symcal.binary.claims import ordering
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.envelope.partition import LABELS
from symcal.documents.narration.binary.stationary import runs_of
from symcal.documents.narration.binary.terms import (
    equation,
    number,
)
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.comparisons import falling
from symcal.documents.narration.family.inequalities import signed, signs_on
from symcal.documents.narration.family.listing import by_listing
from symcal.documents.narration.family.partial_losses import holds_the_boundary, stationary
from symcal.errors import Undecided
from symcal.proof.steps import Step, step
from symcal.reals.algebra.normal import simplified
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit


def increases(analysis: Analysis) -> bool:
    return optional(lambda: ordering.increasing(analysis)) is not None


def by_ordering(writer: CaseWriter) -> Step:
    """The three functions that follow check the hypotheses, each with its own cases."""
    if not ordering.is_ordered(writer.analysis):
        raise Undecided("the best predictions could not be put in order")
    return step("ordered", increases=increases(writer.analysis))


def falling_difference(writer: CaseWriter) -> Step:
    pieces = writer.analysis.partition.pieces
    slopes = tuple(slope for piece in pieces for slope in falling(writer, piece, piece.low))
    return step("signs", signs=slopes, has_breakpoints=len(pieces) > 1)


def end_limits(writer: CaseWriter) -> Step:
    first, last = (writer.analysis.partition.pieces[k] for k in (0, -1))
    ends = (
        step("near", at=number(end), side=side, limit=number(limit(stationary(piece), end, side)))
        for piece, end, side in ((first, first.low, 1), (last, last.high, -1))
    )
    return step("limits", ends=tuple(ends))


def curvature(writer: CaseWriter) -> Step:
    """Strict convexity of both partial losses makes h rise wherever it lies between 0 and 1.

    A linear h needs no such argument.
    """
    pieces = writer.analysis.partition.pieces
    if all(simplified(stationary(piece).derivative()).derivative() == piece.pos.field.zero for piece in pieces):
        return step("computed")
    bends = (signs_on(getattr(p, label).derivative().derivative(), p.low, p.high) for p in pieces for label in LABELS)
    return step("convex" if all(bend == (1,) for bend in bends) else "computed")


def rising(writer: CaseWriter) -> Step:
    """Why h rises wherever it lies between 0 and 1."""
    pieces = writer.analysis.partition.pieces
    spans = [(simplified(stationary(piece).derivative()), piece.low, piece.high) for piece in pieces]
    if not (everywhere := all(signs_on(*span) == (1,) for span in spans)):
        if (by_shape := curvature(writer)).rule == "convex":
            return by_shape
        arcs = [stretch for stretch, _ in runs_of(writer.analysis) if stretch.kind == "arc"]
        spans = [(simplified(arc.probability.derivative()), arc.low, arc.high) for arc in arcs]
    slopes = [signed(writer, "stationary'", *span) for span in spans]
    if not all(slope["by_hand"] for slope in slopes) and (by_shape := curvature(writer)).rule == "convex":
        return by_shape
    return step("signs", signs=tuple(slopes), has_breakpoints=len(slopes) > 1 or not everywhere)


def inverse_link(writer: CaseWriter) -> Step:
    """The formula of h on each piece."""
    formulas = []
    for piece in writer.analysis.partition.pieces:
        where = writer.on(piece.low, piece.high)
        formula = writer.general("stationary", writer.function(stationary(piece), piece.low, piece.high), where)
        formulas.append((where[writer.variable], equation("stationary", formula, writer.variable, where=where)))
    return step("inverse_link", formulas=tuple(formulas))


def attainment(writer: CaseWriter) -> Step:
    """Whether one prediction is best for all but a few probabilities, so that a formula can give it."""
    is_sole = increases(writer.analysis) or all(map(sole_minimizer, writer.analysis.envelope.segments[1::2]))
    return step("sole" if is_sole else "not_sole")


def minimizers(writer: CaseWriter) -> Step:
    if increases(writer.analysis) and holds_the_boundary(writer.analysis):
        return by_ordering(writer)
    return by_listing(writer)
