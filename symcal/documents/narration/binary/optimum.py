"""The best of the local minima for each eta: the minimizer and the Bayes risk."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.envelope.branches import bayes_risk_formula, minimizer_formula
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.envelope.compare_risks import risk_form
from symcal.binary.envelope.lower_envelope import Segment
from symcal.documents.narration.binary import terms as write
from symcal.documents.narration.binary.factors import proved_sign
from symcal.documents.narration.binary.stationary import Contender, contenders_of
from symcal.documents.narration.binary.terms import (
    LONGEST_CELL,
    LONGEST_FORMULA,
    TermWriter,
    cell,
    digits,
    number,
    span,
    weighted,
    window_set,
)
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import Singular, value_at
from symcal.reals.algebra.to_sympy import joined_sets
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare, point_between
from symcal.runtime.record import Record
from symcal.symbolic.symbols import HALF, eta

SAMPLES = tuple(map(sp.Rational, ("1/10", "1/4", "2/5", "3/4", "9/10")))
MOST_BRANCHES = 5


class NarratedRegime(Record):
    """A range of eta on which the same contenders win. `segment` is one of the engine's, open if the range is."""

    window: Window
    winners: tuple[Contender, ...]
    segment: Segment

    @property
    def inside(self) -> sp.Set:
        return span(self.window.low, self.window.high)

    @property
    def sole(self) -> Contender | None:
        attained = [winner for winner in self.winners if winner.candidate.attained]
        return attained[0] if len(attained) == 1 and attained[0].candidate.kind in ("point", "arc") else None


def _formulas_hold(winners: tuple[Contender, ...], probability: Form) -> bool:
    for winner in winners:
        if (arc := winner.candidate.stretch) is not None and arc.kind == "arc" and arc.solved is not None:
            try:
                for form in (arc.risk, arc.solved.pull(probability.field.x)):
                    if form is not None:
                        value_at(form, probability, "continuous")
            except Singular:
                return False
        elif winner.risk is None and winner.candidate.kind != "arc":
            return False
    return True


def regimes_of(analysis: Analysis) -> list[NarratedRegime]:
    owner = {member: contender for contender in contenders_of(analysis) for member in contender.members}
    regimes: list[NarratedRegime] = []
    for segment in analysis.envelope.segments:
        winners = tuple(dict.fromkeys(owner[candidate] for candidate in segment.optimal))
        last = regimes[-1] if regimes else None
        alike = last is not None and (last.winners, last.segment.finite) == (winners, segment.finite)
        if last and alike and (not segment.finite or _formulas_hold(winners, segment.low)):
            window = replace(last.window, high=segment.high, high_closed=segment.is_point)
            regimes[-1] = NarratedRegime(window, winners, last.segment if segment.is_point else segment)
        else:
            regimes.append(NarratedRegime(segment.window, winners, segment))
    return regimes


def _fixed_set(candidates: list[Candidate], probability: Form) -> sp.Set:
    cells = []
    for candidate in candidates:
        is_point = candidate.kind in ("point", "arc")
        low, high = (candidate.position(probability),) * 2 if is_point else candidate.extent
        cells.append((number(low), number(high), is_point))
    return joined_sets(cells)


def _ends(limit: Candidate, flat: tuple[Bound, Bound]) -> bool:
    return not compare(limit.extent[0], flat[limit.place[1] < 0])


def _row(regime: NarratedRegime) -> Step:
    """`fixed` holds the minimizers that stay put, and `moving` those on a curve, which may lack a formula.

    The `lone_limits` are not approached along minimizers.
    """
    segment, where = regime.segment, {eta: regime.inside}
    attained = [winner for winner in regime.winners if winner.candidate.attained]
    arcs = [] if segment.is_point else [winner for winner in attained if winner.candidate.kind == "arc"]
    fixed = _fixed_set([c for c in segment.attained if segment.is_point or c.kind != "arc"], segment.low)
    limits = [winner for winner in regime.winners if not winner.candidate.attained]
    flats = [c.extent for c in segment.attained if c.kind in ("straight", "level")]
    if isinstance(fixed, sp.FiniteSet) and len(fixed) == 1:
        fixed = fixed.args[0]
    if not segment.finite:
        risk = -sp.oo
    elif segment.is_point:
        risk = number(min(segment.optimal, key=lambda candidate: candidate.kind == "arc").risk(segment.low))
    else:
        risk = next((winner.risk for winner in regime.winners if winner.risk is not None), None)
        risk = None if arcs and risk is not None and size(risk) > LONGEST_CELL else risk
    return step(
        "regime",
        range=window_set(regime.window),
        fixed=None if fixed is sp.S.EmptySet else cell("g", fixed, eta, where=where),
        moving=tuple(
            (arc.described, None if arc.position is None else cell("g", arc.position, eta, where=where)) for arc in arcs
        ),
        limits=tuple(winner.described for winner in limits),
        lone_limits=tuple(each.described for each in limits if not any(_ends(each.candidate, flat) for flat in flats)),
        risk=None if risk is None else cell("H", risk, eta, where=where),
    )


def _risk(candidate: Candidate) -> Form:
    risk = candidate.stretch.risk if candidate.kind == "arc" and candidate.stretch else risk_form(candidate.line)
    assert risk is not None
    return risk


def _excess(loser: Candidate, winner: Candidate, window: Window) -> Step | None:
    """The difference of two risks with closed forms, if the reader can be shown its sign."""
    proof = proved_sign("excess", simplified(_risk(loser) - _risk(winner)), eta, window.low, window.high, 1)
    if proof.rule != "constant" and (proof.rule != "factored" or any(n.rule == "computed" for n in proof["notes"])):
        return None
    claim = proof["claim"]
    return step("excess", claim=replace(claim, terms=claim.terms[1:], relations=claim.relations[1:]), proof=proof)


def _contests(analysis: Analysis, regime: NarratedRegime) -> Iterator[Step]:
    """Each local minimum that loses on an interval: by formulas, or else at one probability of that interval."""
    winner = min(regime.winners, key=lambda contender: contender.risk is None)
    for rival in contenders_of(analysis):
        shared = regime.window.meet(rival.candidate.window)
        infinite = rival.risk is None and rival.candidate.kind != "arc"
        if rival in regime.winners or infinite or rival.only_ends_a_flat or compare(shared.low, shared.high) >= 0:
            continue
        region, at, excess, is_linear = span(shared.low, shared.high), None, None, False
        if rival.risk is not None and winner.risk is not None:
            claim = chain(rival.risk, ">", winner.risk, where={eta: region})
            is_linear = "arc" not in (rival.candidate.kind, winner.candidate.kind)
            excess = None if is_linear else optional(partial(_excess, rival.candidate, winner.candidate, shared))
        else:
            sample = point_between(shared.low, shared.high, shared.low)
            at, worse, best = number(sample), rival.candidate.risk(sample), analysis.envelope.risk(sample)
            claim = chain(digits(worse), ">", digits(best))
            if isinstance(worse, Form) and isinstance(best, Form) and write.are_close(worse, best):
                least = Named("H", digits(best), at)
                claim = chain(Terms(least, digits(worse - best)), ">", least)
        facts = {"at": at, "is_linear": is_linear, "excess": excess}
        is_below = compare(rival.candidate.extent[1], analysis.boundary) < 0
        yield step("contest", range=region, loser=rival.described, claim=claim, is_below=is_below, **facts)


def _position(arc: Candidate, probability: Form) -> Bound:
    """At an end of the window too."""
    for edge, end in zip((arc.window.low, arc.window.high), arc.extent[:: 1 if arc.rising else -1], strict=True):
        if not compare(probability, edge):
            return end
    return arc.position(probability)


def _substitution(writer: TermWriter, regime: NarratedRegime) -> Step | None:
    """The Bayes risk along a curve: with the minimizer put in, or else with the prediction as a parameter."""
    winner, window, v = regime.winners[0], regime.window, writer.variable
    if regime.segment.is_point or winner.candidate.kind != "arc" or (arc := winner.candidate.stretch) is None:
        return None
    forms = arc.piece.pos, arc.piece.neg
    if winner.risk is not None and (solved := arc.solved) is not None:
        start = window.low, point_between(window.low, window.high, window.low)
        pos, neg = (write.function(solved.pull(form) or form, eta, *start) for form in forms)
        middle = ["=", weighted(pos, neg)] if size(pos) + size(neg) < LONGEST_FORMULA / 2 else []
        claim = chain(Named("H", winner.risk, eta), *middle, "=", winner.risk, where={eta: regime.inside})
        return step("substituted", range=regime.inside, claim=claim)
    low, high = [_position(winner.candidate, end) for end in (window.low, window.high)][:: arc.w_sign]
    pos, neg, share = (writer.function(form, low, high) for form in (*forms, arc.probability))
    probability = Named("stationary", share, v)
    value = weighted(Named("pos", pos, v), Named("neg", neg, v), probability)
    claim = write.equation("H", value, probability, where=writer.on(low, high))
    return step("parametric", range=regime.inside, claim=claim, region=span(low, high))


def _values(analysis: Analysis) -> Iterator[tuple[sp.Expr, Statement | None, Statement]]:
    for probability in SAMPLES:
        at = analysis.number(probability)
        sole = sole_minimizer(analysis.envelope.at(at))
        position = None if sole is None else cell("g", digits(sole.position(at)), probability)
        yield probability, position, cell("H", digits(analysis.envelope.risk(at)), probability)


def optimum(writer: TermWriter) -> Step:
    analysis = writer.analysis
    regimes = regimes_of(analysis)
    spans = [regime for regime in regimes if not regime.segment.is_point and regime.segment.finite]
    half = analysis.envelope.at(analysis.number(HALF))
    implicit = any(w.candidate.kind == "arc" and None in (w.position, w.risk) for r in spans for w in r.winners)
    contests = [(regime, tuple(_contests(analysis, regime))) for regime in spans]
    substitutions = [(regime, _substitution(writer, regime)) for regime in spans]
    # What lies below 1/2 mirrors what lies above.
    told = [regime for regime in spans if not writer.is_mirrored or compare(regime.window.high, half.low) > 0]
    return step(
        "optimum",
        contests=tuple(contest for _, found in contests for contest in found),
        told_contests=tuple(contest for regime, found in contests if regime in told for contest in found),
        told_substitutions=tuple(found for regime, found in substitutions if found and regime in told),
        by_intervals=any(segment.by_intervals for segment in analysis.envelope.segments),
        substitutions=tuple(found for _, found in substitutions if found),
        has_ties=any(len(regime.winners) > 1 for regime in spans),
        rows=tuple(map(_row, regimes)),
        even=None if any(r.segment is half for r in regimes) else _row(NarratedRegime(half.window, (), half))["fixed"],
        values=tuple(_values(analysis)) if implicit else (),
    )


def _brief(formula: sp.Expr | None) -> sp.Expr | None:
    if formula is None or size(formula) > LONGEST_FORMULA:
        return None
    return None if isinstance(formula, sp.Piecewise | sp.Min) and len(formula.args) > MOST_BRANCHES else formula


def closed_results(writer: TermWriter) -> Step:
    """The formulas for the first page."""
    analysis = writer.analysis
    regimes = regimes_of(analysis)
    spans = [regime for regime in regimes if not regime.segment.is_point]
    single = [regime for regime in spans if regime.sole is not None]
    finite = [regime for regime in spans if regime.segment.finite]
    position = _brief(optional(lambda: minimizer_formula(analysis))) if single else None
    risk = _brief(optional(lambda: bayes_risk_formula(analysis))) if finite else None
    implicit = None
    if len(spans) == 1 and (winner := spans[0].sole) is not None and (arc := winner.candidate.stretch) is not None:
        position, risk = winner.position, winner.risk
        formula = _brief(writer.function(arc.probability, arc.low, arc.high))
        implicit = formula and write.equation(
            "stationary", formula, writer.variable, where=writer.on(arc.low, arc.high)
        )
    if isinstance(position, sp.Piecewise) and len(single) == len(spans) == 2 and spans[0].inside.end == HALF:
        below, above = position.args[0].expr, position.args[-1].expr
        if above.is_number and below == -above and (len(position.args) == 2 or position.args[1].expr == 0):
            position = above * sp.sign(2 * eta - 1, evaluate=False)

    def stated(role: str, formula: sp.Expr | None, among: list[NarratedRegime]) -> Statement | None:
        where = {eta: sp.Union(*(regime.inside for regime in among), evaluate=False)}
        return None if formula is None else write.equation(role, formula, eta, where=where)

    return step(
        "results",
        minimizer=stated("g", position, single),
        implicit=implicit,
        never_attained=not any(regime.segment.attained for regime in spans),
        bayes_risk=stated("H", risk, finite),
        finite_inside=len(finite) == len(spans),
        never_finite=not finite,
    )


def minimizer_slopes(writer: TermWriter) -> Step:
    """The derivative of an increasing minimizer, on each range where it has a closed form."""
    slopes = []
    for regime in regimes_of(writer.analysis):
        winner, window = regime.sole, regime.window
        arc = None if winner is None or winner.position is None or regime.segment.is_point else winner.candidate.stretch
        if arc is not None and arc.solved is not None and (form := arc.solved.pull(window.low.field.x)) is not None:
            slope = proved_sign("g'", simplified(form.derivative()), eta, window.low, window.high, 1)
            is_brief = slope.rule == "factored" and all(
                note.rule != "computed" and len(note["lines"]) < 2 for note in slope["notes"]
            )
            if (slope.rule == "constant" or is_brief) and size(slope["claim"].terms[1]) < LONGEST_FORMULA / 3:
                slopes.append(slope)
    return step("slopes", slopes=tuple(slopes))
