"""The exercise on a free parameter: for which of its values does a claim hold?"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import shape
from symcal.binary.family import Box, sample_boxes
from symcal.documents.handouts import parameter_working as ways
from symcal.documents.handouts.marks import shared_out
from symcal.documents.handouts.plan import Item
from symcal.documents.narration import binary
from symcal.documents.narration.binary.terms import LONGEST_CELL, TermWriter, span
from symcal.documents.narration.binary.witnesses import worked
from symcal.documents.narration.family import conclusions, partial_losses
from symcal.documents.narration.family.calibration import Criterion, require
from symcal.documents.narration.family.cases import CaseWriter, Part, Prover, in_order, widened, within
from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Written
from symcal.reals import Case, Enclosure
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import interval
from symcal.reals.case_split import fixed_in, union_of
from symcal.report.analyze import analyze
from symcal.report.workbench import Workbench
from symcal.wording.numbers import where

Facts = dict[str, Any]

MOST_CASES, MOST_LISTS, MOST_MEMBERS_TRIED, MOST_REGIONS = 5, 3, 6, 5

_BY_ODDS, _BY_PROBABILITY = partial(ways.growth, "G"), partial(ways.growth, "stationary")
_CRITERIA: dict[str, tuple[Criterion, ...]] = {
    "calibrated": (ways.convex_test, ways.listing(conclusions.calibrated, ("right_side",))),
    "convex": (ways.convexity,),
    "proper": (ways.lie_at_a_third, ways.honesty, ways.listing(conclusions.honesty, ("tied", "honest"))),
    "minimizer_increasing": (_BY_ODDS, _BY_PROBABILITY, ways.listing(conclusions.monotone, ("increasing",))),
}


def _tidied(thing: Any) -> Any:
    """q^(r - 1) for q^r/q, as a student would differentiate it."""
    if isinstance(thing, Statement):
        return replace(thing, terms=_tidied(thing.terms))
    if isinstance(thing, Step):
        return replace(thing, items=_tidied(thing.items))
    if isinstance(thing, tuple):
        return tuple(map(_tidied, thing))
    if isinstance(thing, sp.Expr) and not thing.has(Named, Written, sp.Piecewise, sp.exp):
        return sp.powsimp(thing, combine="exp")
    return thing


def _parts(prover: Prover, cases: Sequence[Case[Step]]) -> tuple[Part, ...]:
    return tuple(replace(part, proof=_tidied(part.proof)) for part in prover.joined(in_order(cases)))


def _confirmed(criterion: Criterion, holds: bool, writer: CaseWriter) -> Step:
    require((proof := criterion(writer))["holds"] is holds and ways.is_by_hand(proof))
    return proof


def _argued(prover: Prover, criteria: Iterable[Criterion], verdicts: Sequence[Case[bool]]) -> list[Case[Step]]:
    """Each case by the first criterion that explains its verdict. One that none does has no result."""
    found: list[Case[Step]] = []
    for holds in (True, False):
        left = [case.box for case in verdicts if case.result is holds]
        for criterion in criteria:
            cases = prover.cases(partial(_confirmed, criterion, holds), widened(left))
            found += [case for case in cases if case.result]
            left = [case.box for case in cases if not case.result]
        found += [Case(box, None) for box in left]
    return in_order(found)


def _criteria(prover: Prover, claim: str, verdicts: Sequence[Case[bool]]) -> tuple[Criterion, ...]:
    """The criteria in the order in which to try them."""

    def covers(criterion: Criterion) -> bool:
        return all(case.result for case in _argued(prover, [criterion], [each for each in verdicts if each.result]))

    if claim == "minimizer_increasing":
        # Where the odds do not serve for some values, one factoring of the slope is better than two.
        found = _argued(prover, (_BY_ODDS, _BY_PROBABILITY), verdicts)
        if any(case.result and case.result["role"] != "G" for case in found):
            return _BY_PROBABILITY, *_CRITERIA[claim]
    # The test for a falling loss needs a hint, so it is used only if it does what the convex test cannot.
    is_worth_a_hint = claim == "calibrated" and not covers(ways.plain_convex_test) and covers(ways.falling_test)
    return (ways.falling_test,) * is_worth_a_hint + _CRITERIA[claim]


def _is_boundary(verdicts: Sequence[Case[bool]], place: int) -> bool:
    """A single value at which the verdict changes."""
    case = verdicts[place]
    near = [other for other in verdicts[max(place - 1, 0) : place + 2] if not fixed_in(other.box)]
    touching = [other for other in near if case.sample in (other.values.start, other.values.end)]
    return bool(fixed_in(case.box)) and len({each.result for each in (case, *touching)}) > 1


def _definition(loss: Loss, ranges: Any = None) -> Facts:
    definition = binary.definition(TermWriter(Analysis(loss)))
    if not definition["formulas"]:
        raise InputError("this loss has too many pieces for a handout")
    noun = "score" if loss.prediction == "score" else "report"
    return {"definition": within(definition, ranges or {}), "v": loss.variable, "noun": noun}


def _whole_range(loss: Loss) -> dict[sp.Symbol, sp.Set]:
    return {p.symbol: interval(-sp.oo, sp.oo) if p.range is sp.S.Reals else p.range for p in loss.parameters}


def stated(loss: Loss) -> Facts:
    """What the sheet says of a family."""
    return _definition(loss, _whole_range(loss)) | {"whole": (_whole_range(loss),)}


def _risk_slopes(writer: TermWriter, probability: sp.Expr) -> tuple[tuple[sp.Set, Statement], ...]:
    """On each piece, if they are few and short. Next to a jump they would not tell where the risk is least."""
    if any(shape.jumps(writer.analysis, ends=True)):
        return ()
    at, rows = writer.analysis.number(probability), []
    for piece in writer.analysis.partition.pieces:
        ends = piece.low, piece.high
        slope = writer.function(simplified((at * piece.pos + (1 - at) * piece.neg).derivative()), *ends)
        named = Named("C'", slope, probability, writer.variable)
        rows.append((span(*ends), chain(named, "=", slope, where=writer.on(*ends))))
    is_short = len(rows) <= MOST_REGIONS and all(size(claim.terms[1]) <= LONGEST_CELL for _, claim in rows)
    return tuple(rows) if is_short else ()


def _witness(loss: Loss, claim: str, value: sp.Expr) -> Step:
    report = analyze(loss, timeout=None)
    if (verdict := getattr(report, claim)).holds is not False:
        raise Undecided(verdict.reason)
    writer = TermWriter(Workbench(report).analysis)
    facts = dict((working := worked(writer, verdict.proof)).items)
    at = facts.get("eta") if claim != "proper" else None
    slopes = _risk_slopes(writer, at) if isinstance(at, sp.Rational) else ()
    formulas = binary.definition(writer)["formulas"]
    return step("witness", value=value, formulas=formulas, working=working, slopes=slopes, reason=verdict.reason)


def _effort(witness: Step) -> int:
    claim = dict(witness["working"].items).get("claim")
    terms = [witness["value"], *(claim.terms if claim else ())]
    numbers = [number for term in terms for number in term.atoms(sp.Rational, Enclosure)]
    digits = sum(40 if isinstance(x, Enclosure) else len(str(abs(x.p) * x.q)) for x in set(numbers))
    return digits + 4 * (not witness["value"].is_Integer) + 2 * bool(witness["value"] == 0)


def _plainest_witness(member: Callable[[Box], Loss], claim: str, failing: Sequence[Box]) -> Step:
    """Inside the failing ranges, if there are any, since a boundary has a line of its own."""
    boxes = [box for box in widened(failing) if not fixed_in(box)] or failing
    members = [sample for box in boxes for sample in sample_boxes(box)][:MOST_MEMBERS_TRIED]
    return min((_witness(member(box), claim, *fixed_in(box).values()) for box in members), key=_effort)


def _groundwork(prover: Prover, claim: str, cases: Sequence[Case[Step]]) -> Facts:
    """The formulas that the cases share, each for the values that need it."""

    def needed(prove: Criterion, *rules: str) -> tuple[Part, ...]:
        boxes = [case.box for case in cases if case.result is not None and case.result.rule in rules]
        return _parts(prover, prover.cases(prove, widened(boxes)))

    def everywhere(prove: Criterion, *rules: str) -> tuple[Part, ...]:
        """One formula for all values reads better than the same one with a condition."""
        some = needed(prove, *rules)
        whole = _parts(prover, prover.cases(prove, widened([case.box for case in cases]))) if some else ()
        return whole if len(whole) == 1 and ways.is_by_hand(whole[0].proof) else some

    def factored(role: str) -> tuple[Part, ...]:
        boxes = [case.box for case in cases if case.result and dict(case.result.items).get("role") == role]
        return _parts(prover, prover.cases(partial(ways.balance, role), widened(boxes)))

    by_growth, by_truth = ("rises", "never_rises", "falls_short"), ("honest", "dishonest")
    slopes = partial(ways.slopes, of_both=claim in ("proper", "minimizer_increasing"))
    found = {
        "slopes": everywhere(slopes, "shape", "convex_test", *by_growth, *by_truth),
        "bends": needed(ways.bends, "shape"),
        "convexity": needed(partial_losses.convexity, "convex_test"),
        "truth": needed(ways.slope_at_the_truth, *by_truth),
        "balance": factored("G") + factored("stationary"),
    }
    if not all(ways.is_by_hand(part.proof) for parts in found.values() for part in parts):
        raise InputError("the derivatives of this loss are too long for an exercise")
    return found


def _closed_form(prover: Prover, holding: Sequence[Box]) -> Facts:
    """If one short formula gives the minimizer for all these values."""
    parts = _parts(prover, prover.cases(ways.minimizer, widened(holding)))
    if len(parts) != 1 or parts[0].proof.rule == "undecided":
        return {"minimizer": None}
    solving = _parts(prover, prover.cases(ways.solving, parts[0].boxes))
    return {
        "minimizer": parts[0].proof["claim"],
        "solving": solving[0].proof if len(solving) == 1 else step("unsolved"),
    }


def _verdicts(report: Any, claim: str) -> list[Case[bool]]:
    if claim == "proper" and report.loss.prediction != "probability":
        raise InputError("to be proper or not, it must be a loss of a probability q, such as (1 - q)^a")
    verdict, cases = getattr(report, claim), Workbench(report).cases(claim)
    if verdict.holds is None:
        raise Undecided(verdict.reason)
    if undecided := [case for case in cases if case.result is None]:
        values = where(report.loss.parameters[0].symbol, union_of(undecided))
        raise Undecided(f"the claim is not decided for {values}; narrow the range")
    return cases


def parameter(item: Item, loss: Loss) -> tuple[Facts, Facts]:
    report, claim, (symbol,) = analyze(loss, timeout=None), item.claim, _whole_range(loss)
    bench, verdicts = Workbench(report), _verdicts(report, claim)
    holds, fails = ([case for case in verdicts if case.result is answer] for answer in (True, False))
    boundaries = [case for place, case in enumerate(verdicts) if _is_boundary(verdicts, place)]
    if any(case.sample.has(Enclosure) for case in boundaries):
        raise InputError("the answer changes at a value with no closed form, which only a computer would find")
    prover = Prover(bench.family, bench.working)
    criteria = _criteria(prover, claim, verdicts)
    inner = _argued(prover, criteria, [case for case in verdicts if case not in boundaries])
    # A prover of its own knows no formula in the parameter, and so writes the boundary's in numbers.
    edges = [_argued(Prover(bench.family, bench.working), criteria, [case])[0] for case in boundaries]
    if left := [case for case in in_order([*inner, *edges]) if case.result is None]:
        cause = f"for {where(symbol, union_of(left))}, symcal has no proof that can be done by hand"
        raise InputError(f"{cause}; narrow the range, or ask about another claim")
    parts = _parts(prover, inner)
    if len(parts) > MOST_CASES or sum(part.proof.rule == "listed" for part in parts) > MOST_LISTS:
        raise InputError(f"the solution needs {len(parts)} cases, which is too many for an exercise; narrow the range")

    def member(box: Box) -> Loss:
        return bench.family.member(fixed_in(box))

    answer = {
        "holds_on": union_of(holds),
        "fails_on": union_of(fails),
        "holds_within": union_of([case for case in holds if case not in boundaries]),
        "fails_within": union_of([case for case in fails if case not in boundaries]),
        "boundaries": [
            {"value": case.sample, "formulas": _definition(member(case.box))["definition"]["formulas"], "part": part}
            for case in in_order(edges)
            for part in _parts(prover, [case])
        ],
        "parts": parts,
        "witness": _plainest_witness(member, claim, [case.box for case in fails]) if fails else None,
        "has_breakpoints": any(part.has(sp.Piecewise, sp.Max, sp.Min, sp.Abs) for part in (loss.pos, loss.neg)),
        "is_mirrored": prover.whole.is_mirrored,
        "scope": f"exercise{item.number}{item.letter}",
        **_groundwork(prover, claim, in_order([*inner, *edges])),
        **_closed_form(prover, [case.box for case in holds] if claim == "minimizer_increasing" else []),
    }
    stages = [
        ("derivatives", 2, True),
        ("holding", 3, any(part.proof["holds"] for part in parts)),
        ("failing", 2, not all(part.proof["holds"] for part in parts)),
        ("boundaries", 1, boundaries),
        ("closed_form", 2, answer["minimizer"]),
        ("witness", 1, fails),
    ]
    marks = shared_out(item.points, [(name, weight) for name, weight, due in stages if due]) if item.points else []
    rules = {each.rule for case in (*inner, *edges) for each in ways.steps_in(case.result)}
    if len(parts) + len(edges) == 1 and rules & {"factored", "concave_near"}:
        answer["bends"] = ()  # The one case displays the second derivative itself.
    return {
        "claim": claim,
        "symbol": symbol,
        "extent": "some" if holds and fails else "all" if holds else "none",
        "has_hint": "falling_test" in rules,
        "wants_formula": answer["minimizer"] is not None,
    }, answer | {"marks": marks}
