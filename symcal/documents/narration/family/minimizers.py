"""The best predictions in one case: put in order by the lemma of ordering.py, or else found and listed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import ordering, shape
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.envelope.monotone_pieces import MonotonePiece
from symcal.binary.envelope.partition import LABELS, Piece
from symcal.documents.narration.binary.optimum import NarratedRegime, regimes_of
from symcal.documents.narration.binary.stationary import contenders_of, runs_of
from symcal.documents.narration.binary.terms import (
    LONGEST_CELL,
    LONGEST_FORMULA,
    LONGEST_NUMBER,
    cell,
    equation,
    number,
)
from symcal.documents.narration.family.cases import CaseWriter
from symcal.documents.narration.family.inequalities import signed
from symcal.documents.narration.family.partial_losses import stationary
from symcal.errors import Undecided
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import value_at
from symcal.reals.algebra.to_sympy import interval, joined_sets
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, point_between
from symcal.symbolic.symbols import eta

FIRST_INDEX = 3  # eta_1 and eta_2 are the probabilities of two classes


def increases(analysis: Analysis) -> bool:
    return optional(lambda: ordering.increasing(analysis)) is not None


def _falling_difference(writer: CaseWriter, piece: Piece) -> tuple[Step, ...]:
    """The slope of pos - neg, or both slopes if that is easier to follow."""
    ends = piece.low, piece.high
    whole = signed(writer, "difference'", (piece.pos - piece.neg).derivative(), *ends)
    slopes = {label: getattr(piece, label).derivative() for label in LABELS}
    is_easy = whole["by_hand"] and size(whole["claim"].terms[1]) <= LONGEST_CELL
    if is_easy or [_signs(slope, *ends) for slope in slopes.values()] != [(-1,), (1,)]:
        return (whole,)
    apart = tuple(signed(writer, f"{label}'", slope, *ends) for label, slope in slopes.items())
    return apart if all(part["by_hand"] for part in apart) else (whole,)


def _signs(form: Form, low: Bound, high: Bound) -> tuple[int, ...] | None:
    table = optional(partial(sign_rules.table, form, low, high))
    return None if table is None else table.signs


def by_ordering(writer: CaseWriter) -> Step:
    """The three functions that follow check the hypotheses, each with its own cases."""
    if not ordering.is_ordered(writer.analysis):
        raise Undecided("the best predictions could not be put in order")
    return step("ordered", increases=increases(writer.analysis))


def falling_difference(writer: CaseWriter) -> Step:
    pieces = writer.analysis.partition.pieces
    slopes = tuple(slope for piece in pieces for slope in _falling_difference(writer, piece))
    return step("signs", signs=slopes, has_breakpoints=len(pieces) > 1)


def end_limits(writer: CaseWriter) -> Step:
    first, last = (writer.analysis.partition.pieces[k] for k in (0, -1))
    ends = (
        step("near", at=number(end), side=side, limit=number(limit(stationary(piece), end, side)))
        for piece, end, side in ((first, first.low, 1), (last, last.high, -1))
    )
    return step("limits", ends=tuple(ends))


def curvature(writer: CaseWriter) -> Step:
    """Strict convexity of both partial losses makes h rise wherever it lies between 0 and 1."""
    pieces = writer.analysis.partition.pieces
    bends = (_signs(getattr(p, label).derivative().derivative(), p.low, p.high) for p in pieces for label in LABELS)
    return step("convex" if all(bend == (1,) for bend in bends) else "computed")


def rising(writer: CaseWriter) -> Step:
    """Why h rises wherever it lies between 0 and 1."""
    slopes = []
    for piece in writer.analysis.partition.pieces:
        slope, ends = simplified(stationary(piece).derivative()), (piece.low, piece.high)
        if _signs(slope, *ends) != (1,):
            return curvature(writer)
        slopes.append(signed(writer, "stationary'", slope, *ends))
    if not all(slope["by_hand"] for slope in slopes) and (by_shape := curvature(writer)).rule == "convex":
        return by_shape
    return step("signs", signs=tuple(slopes), has_breakpoints=len(slopes) > 1)


class Names:
    """Numbers as they are written. One with no short formula is named by what it is, or else gets a letter."""

    def __init__(self, writer: CaseWriter) -> None:
        self.variable = writer.variable
        self.letters: dict[Bound, sp.Symbol] = writer.analysis.field.cache("letters")
        self.aliases: dict[Bound, sp.Expr] = writer.analysis.field.cache("aliases")

    def __call__(self, value: Bound, kind: sp.Symbol) -> sp.Expr:
        if value in self.aliases:
            return self.aliases[value]
        if value not in self.letters:
            if (exact := optional(lambda: number(value))) is not None and size(exact) <= LONGEST_CELL:
                return exact
            count = sum(letter.name.startswith(f"{kind.name}_") for letter in self.letters.values())
            self.letters[value] = sp.Symbol(f"{kind.name}_{FIRST_INDEX + count}", real=True)
        return self.letters[value]

    def image(self, curve: MonotonePiece) -> sp.Set:
        """The probabilities that are stationary on a curve. A long end is written as a value of h."""
        for side, end in ((1, curve.low), (-1, curve.high)):
            value, at = curve.probability_towards(side), self(end, self.variable)
            exact = optional(partial(number, value))
            is_long = self.are_in(at) if exact is None else size(exact) > LONGEST_NUMBER
            if is_long and curve.ends_inside_span(side):
                self.aliases.setdefault(value, Named("stationary", at if exact is None else exact, at))
        return self.window(Window(*curve.image, False, False))

    def between(self, low: Bound, high: Bound) -> sp.Set:
        return interval(self(low, self.variable), self(high, self.variable))

    def window(self, window: Window) -> sp.Set:
        if not compare(window.low, window.high):
            return sp.FiniteSet(self(window.low, eta))
        return interval(self(window.low, eta), self(window.high, eta), not window.low_closed, not window.high_closed)

    def described(self, candidate: Candidate) -> Step:
        low, high = candidate.extent
        if candidate.stretch is not None:
            return step(candidate.kind, region=self.between(low, high))
        return step(candidate.kind, at=self(low, self.variable), side=candidate.place[1])

    def are_in(self, thing: sp.Basic) -> bool:
        return bool(thing.free_symbols & set(self.letters.values()))


def _stretch(writer: CaseWriter, names: Names, stretch: MonotonePiece, is_convex: bool) -> Step:
    ends, region = (stretch.low, stretch.high), names.between(stretch.low, stretch.high)
    facts = {"region": region, "pos": stretch.pos_sign, "neg": stretch.neg_sign, "turn": stretch.turn}
    if stretch.kind == "straight":
        tie = value_at(stretch.probability, point_between(*ends, stretch.probability))
        return step("straight", **facts, tie=names(tie, eta))
    if stretch.kind not in ("arc", "ridge"):
        return step(stretch.kind, **facts)
    formula = slope = None
    where = {writer.variable: region}
    if not names.are_in(region):
        formula = writer.general("stationary", writer.function(stretch.probability, *ends), where)
        formula = (
            None
            if size(formula) > LONGEST_FORMULA / 2
            else equation("stationary", formula, writer.variable, where=where)
        )
        if not is_convex:
            slope = optional(lambda: signed(writer, "stationary'", stretch.probability.derivative(), *ends))
    derivative = None
    if slope is not None and slope.rule != "too_long":
        derivative = equation("stationary'", slope["claim"].terms[1], writer.variable, where=where)
    return step(
        stretch.kind,
        **facts,
        formula=formula,
        derivative=derivative,
        by_hand=slope is not None and slope["by_hand"],
        notes=slope["notes"] if slope is not None and slope["by_hand"] else (),
        rises=stretch.w_sign > 0,
        image=names.image(stretch),
    )


def _row(names: Names, regime: NarratedRegime) -> Step:
    """`fixed` is the set of the minimizers that stay put, and `others` are on curves or only approached."""
    values, cells, others = names.window(regime.window), [], []
    for winner in [winner for winner in regime.winners if not winner.only_ends_a_flat] or regime.winners:
        candidate, position = winner.candidate, winner.position
        if candidate.kind not in ("arc", "limit"):
            low, high = (names(end, names.variable) for end in candidate.extent)
            cells.append((low, high, candidate.kind == "point"))
        elif position is None or names.are_in(values) or regime.segment.is_point:
            others.append(names.described(candidate))
        else:
            others.append(step("formula", claim=cell("g", position, eta, where={eta: regime.inside})))
    fixed: sp.Basic | Statement | None = None
    if cells:
        fixed = cells[0][0] if len(cells) == 1 and cells[0][2] else joined_sets(cells)
        if not names.are_in(fixed) and not names.are_in(values):
            fixed = cell("g", fixed, eta, where={eta: regime.inside})
    return step("row", range=values, fixed=fixed, others=tuple(others), finite=regime.segment.finite)


def _favours_the_likelier(analysis: Analysis) -> bool:
    """Whether the loss is its own mirror image, with pos < neg above the boundary."""
    partition, boundary = analysis.partition, analysis.boundary
    above = [piece for piece in partition.pieces if compare(piece.high, boundary) > 0]
    lines = [knot.line for knot in partition.knots if knot.line and compare(knot.at, boundary) > 0]
    starts = [boundary, *(piece.low for piece in above[1:])]
    return (
        analysis.mirrored
        and all(compare(*line) < 0 for line in lines)
        and all(_signs(p.pos - p.neg, start, p.high) == (-1,) for p, start in zip(above, starts, strict=False))
    )


def _contests(analysis: Analysis, names: Names, regime: NarratedRegime) -> Iterator[Step]:
    winner = min(regime.winners, key=lambda contender: contender.risk is None)
    half, boundary = analysis.field.one / 2, analysis.boundary
    for rival in contenders_of(analysis):
        shared = regime.window.meet(rival.candidate.window)
        infinite = rival.candidate.kind != "arc" and any(isinstance(cost, float) for cost in rival.candidate.line)
        if rival in regime.winners or infinite or rival.only_ends_a_flat or compare(shared.low, shared.high) >= 0:
            continue
        low, high = rival.candidate.extent
        wrong = (compare(shared.low, half) >= 0 > compare(high, boundary)) or (
            compare(shared.high, half) <= 0 < compare(low, boundary)
        )
        if wrong and optional(lambda: _favours_the_likelier(analysis)):
            yield step("mirror")
            continue
        region = names.window(Window(shared.low, shared.high, False, False))
        claim: Statement | None = None
        if rival.risk is not None and winner.risk is not None and not names.are_in(region):
            claim = chain(rival.risk, ">", winner.risk, where={eta: region})
        yield step("contest", range=region, loser=names.described(rival.candidate), claim=claim)


def by_listing(writer: CaseWriter) -> Step:
    """A convex risk has no rival minima, so its slope alone gives the table."""
    analysis, names = writer.analysis, Names(writer)
    names.letters.clear()
    names.aliases.clear()
    regimes = regimes_of(analysis)
    is_convex = bool(optional(lambda: shape.concavity(analysis) is None))
    shown = [stretch for stretch, _ in runs_of(analysis) if stretch.kind == "arc" or not is_convex]
    stretches = tuple(_stretch(writer, names, stretch, is_convex) for stretch in shown)
    rows = tuple(_row(names, regime) for regime in regimes)
    spans = [regime for regime in regimes if not regime.segment.is_point and regime.segment.finite and not is_convex]
    contests = [contest for regime in spans for contest in _contests(analysis, names, regime)]
    letters = list(names.letters.values())
    return step(
        "listed",
        is_convex=is_convex,
        stretches=stretches,
        by_mirror=step("mirror") in contests,
        contests=tuple(contest for contest in contests if contest.rule != "mirror"),
        rows=rows,
        unnamed_predictions=tuple(letter for letter in letters if not letter.name.startswith("eta")),
        unnamed_probabilities=tuple(letter for letter in letters if letter.name.startswith("eta")),
    )


def names_in_the_list(writer: CaseWriter) -> Names:
    """A part of a case must give its letters the meanings that they have in the list."""
    if not (names := Names(writer)).letters:
        by_listing(writer)
    return names


def holds_the_boundary(analysis: Analysis) -> bool:
    knots = analysis.partition.knots
    return compare(knots[0].at, analysis.boundary) < 0 < compare(knots[-1].at, analysis.boundary)


def attainment(writer: CaseWriter) -> Step:
    """Whether one prediction is best for all but a few probabilities, so that a formula can give it."""
    is_sole = increases(writer.analysis) or all(map(sole_minimizer, writer.analysis.envelope.segments[1::2]))
    return step("sole" if is_sole else "not_sole")


def minimizers(writer: CaseWriter) -> Step:
    if increases(writer.analysis) and holds_the_boundary(writer.analysis):
        return by_ordering(writer)
    return by_listing(writer)
