"""The best predictions in one case, found stretch by stretch and listed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import shape
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.envelope.monotone_pieces import MonotonePiece
from symcal.binary.envelope.partition import LABELS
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
from symcal.documents.narration.family.comparisons import cheaper_above, favours_the_likelier, margin
from symcal.documents.narration.family.inequalities import signed
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.forms import Bound
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import value_at
from symcal.reals.algebra.to_sympy import interval, joined_sets
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare, point_between
from symcal.symbolic.symbols import eta

FIRST_INDEX = 3  # eta_1 and eta_2 are the probabilities of two classes


class Names:
    """Numbers as they are written. One with no short formula is named by what it is, or else gets a letter."""

    def __init__(self, writer: CaseWriter) -> None:
        self.variable = writer.variable
        self.parameters = writer.analysis.field.ranges.keys()
        self.letters: dict[Bound, sp.Symbol] = writer.analysis.field.cache("letters")
        self.aliases: dict[Bound, sp.Expr] = writer.analysis.field.cache("aliases")

    def __call__(self, value: Bound, kind: sp.Symbol) -> sp.Expr:
        if value in self.aliases:
            return self.aliases[value]
        if value not in self.letters:
            if (exact := optional(lambda: number(value))) is not None and size(exact) <= LONGEST_CELL:
                return exact
            letters = (sp.Symbol(f"{kind.name}_{place}", real=True) for place in count(FIRST_INDEX))
            taken = {*self.letters.values(), *self.parameters}
            self.letters[value] = next(letter for letter in letters if letter not in taken)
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


def _slope_notes(writer: CaseWriter, stretch: MonotonePiece) -> Iterator[Step]:
    """The signs of pos' and neg' that take more than solving for the prediction."""
    for label in LABELS:
        slope = getattr(stretch.piece, label).derivative()
        proof = optional(partial(signed, writer, f"{label}'", slope, stretch.low, stretch.high))
        if proof is not None and any(
            [line.rule for line in note["lines"]] != ["comparison"] for note in proof["notes"]
        ):
            yield proof


def _stretch(writer: CaseWriter, names: Names, stretch: MonotonePiece, is_convex: bool) -> Step:
    ends, region = (stretch.low, stretch.high), names.between(stretch.low, stretch.high)
    facts = {"region": region, "pos": stretch.pos_sign, "neg": stretch.neg_sign, "turn": stretch.turn}
    is_written = not is_convex and not names.are_in(region)
    facts["slope_notes"] = tuple(_slope_notes(writer, stretch)) if is_written else ()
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
        by_hand=slope is not None and slope.rule == "factored",
        notes=() if slope is None else slope["notes"],
        rises=stretch.w_sign > 0,
        image=names.image(stretch),
    )


def _least_risk(analysis: Analysis, regime: NarratedRegime) -> Statement | None:
    if not regime.segment.is_point:
        least = next((winner.risk for winner in regime.winners if winner.risk is not None), None)
        return None if least is None else cell("H", least, eta, where={eta: regime.inside})
    at = regime.segment.low
    return optional(lambda: cell("H", number(analysis.envelope.risk(at)), number(at)))


def _row(analysis: Analysis, names: Names, regime: NarratedRegime) -> Step:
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
    # The limit along an unbounded interval of minimizers says nothing new.
    ends = {end for low, high, _ in cells for end in (low, high) if end.is_infinite}
    others = [other for other in others if other.rule != "limit" or other["at"] not in ends]
    fixed: sp.Basic | Statement | None = None
    if cells:
        fixed = cells[0][0] if len(cells) == 1 and cells[0][2] else joined_sets(cells)
        if not names.are_in(fixed) and not names.are_in(values):
            fixed = cell("g", fixed, eta, where={eta: regime.inside})
    risk = None if names.are_in(values) or not regime.segment.finite else _least_risk(analysis, regime)
    return step("row", range=values, fixed=fixed, others=tuple(others), finite=regime.segment.finite, risk=risk)


def _contests(writer: CaseWriter, names: Names, regime: NarratedRegime) -> Iterator[Step]:
    analysis = writer.analysis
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
        if wrong and optional(lambda: favours_the_likelier(analysis)):
            yield step("mirror")
            continue
        region = names.window(Window(shared.low, shared.high, False, False))
        claim = why = None
        is_image = compare(shared.high, half) <= 0 and bool(optional(lambda: analysis.mirrored))
        if rival.risk is not None and winner.risk is not None and not names.are_in(region):
            claim = chain(rival.risk, ">", winner.risk, where={eta: region})
            why = None if is_image else margin(writer, rival.candidate, winner.candidate, shared.low, shared.high)
        yield step(
            "contest", range=region, loser=names.described(rival.candidate), claim=claim, margin=why, is_image=is_image
        )


def by_listing(writer: CaseWriter) -> Step:
    """A convex risk has no rival minima, so its slope alone gives the table."""
    analysis, names = writer.analysis, Names(writer)
    names.letters.clear()
    names.aliases.clear()
    regimes = regimes_of(analysis)
    is_convex = bool(optional(lambda: shape.concavity(analysis) is None))
    shown = [stretch for stretch, _ in runs_of(analysis) if stretch.kind == "arc" or not is_convex]
    stretches = tuple(_stretch(writer, names, stretch, is_convex) for stretch in shown)
    rows = tuple(_row(analysis, names, regime) for regime in regimes)
    spans = [regime for regime in regimes if not regime.segment.is_point and regime.segment.finite and not is_convex]
    contests = [contest for regime in spans for contest in _contests(writer, names, regime)]
    letters = list(names.letters.values())
    return step(
        "listed",
        is_convex=is_convex,
        stretches=stretches,
        by_mirror=step("mirror") in contests,
        cheaper=optional(lambda: cheaper_above(writer)) if step("mirror") in contests else None,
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
