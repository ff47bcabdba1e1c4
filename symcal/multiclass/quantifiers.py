"""Verdicts for every number of classes, and for every value of a free parameter."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symcal.errors import OutOfTime, Undecided
from symcal.model.loss import Parameter
from symcal.model.vector_loss import K, VectorLoss, with_values
from symcal.model.verdict import Verdict
from symcal.multiclass.merged_cases import covers, grouped
from symcal.multiclass.problem import Problem
from symcal.proof.steps import Step, step
from symcal.reals import Case, union_of
from symcal.reals.case_split import split_range, split_ranges
from symcal.runtime.deadline import time_share

Claim = Callable[[Problem], Verdict]

# Where no theorem covers every K, these are decided one by one.
SMALL_CLASSES = (3, 4, 5)
_SIZE = Parameter(sp.Symbol("K", real=True), sp.Interval(3, sp.oo))


def _attempt(claim: Claim, problem: Problem) -> Verdict:
    """One case that runs out of time does not lose the others."""
    try:
        with time_share():
            return claim(problem)
    except OutOfTime as error:
        return Verdict(None, str(error))


def _case(symbol: sp.Symbol, values: sp.Set, verdict: Verdict) -> Step:
    return step("case", symbol=symbol, values=values, holds=verdict.holds, reason=verdict.reason, steps=verdict.steps)


def _integers(values: sp.Set) -> sp.Set:
    """The whole numbers in an interval or a finite set."""
    if isinstance(values, sp.FiniteSet):
        return sp.FiniteSet(*(value for value in values if value.is_Integer))
    return _from_to(sp.floor(values.start) + 1, sp.ceiling(values.end) - 1)


def _from_to(first: sp.Expr, last: sp.Expr) -> sp.Set:
    return sp.Range(first, last + 1) if last - first > 8 else sp.FiniteSet(*range(first, last + 1))


def _joined(parts: Sequence[sp.Set]) -> sp.Set:
    """The union of runs of integers that are given in order."""
    runs: list[list[sp.Expr]] = []
    for part in parts:
        if runs and runs[-1][1] + 1 == part.inf:
            runs[-1][1] = part.sup
        else:
            runs.append([part.inf, part.sup])
    return sp.Union(*(_from_to(*run) for run in runs))


def _spoken(symbol: sp.Symbol, values: sp.Set) -> str:
    if isinstance(values, sp.Union):
        return " or ".join(_spoken(symbol, part) for part in values.args)
    if isinstance(values, sp.FiniteSet):
        return f"{symbol} = {', '.join(map(str, values))}"
    low, high = (" < " if getattr(values, side, False) else " <= " for side in ("left_open", "right_open"))
    if values.sup == sp.oo:
        return f"every {symbol}" if values.inf == -sp.oo else f"{symbol}{low.replace('<', '>')}{values.inf}"
    return f"{symbol}{high}{values.sup}" if values.inf == -sp.oo else f"{values.inf}{low}{symbol}{high}{values.sup}"


def _summary(symbol: sp.Symbol, cases: Sequence[tuple[sp.Set, Verdict]], sets: dict[bool | None, sp.Set]) -> Verdict:
    """True if all cases are proved, and False if any is refuted."""
    holds = False if sets[False] else None if sets[None] else True
    deciding = [verdict for _, verdict in cases if verdict.holds is holds]
    words = {True: "proved", False: "refuted", None: "undecided"}
    ranges = ", ".join(f"{words[answer]} for {_spoken(symbol, values)}" for answer, values in sets.items() if values)
    steps = tuple(_case(symbol, values, verdict) for values, verdict in cases)
    return Verdict(holds, f"{ranges}: {deciding[-1 if holds else 0].reason}", None, steps, sets[True], sets[False])


def _for_three_or_more(loss: VectorLoss, claim: Claim) -> list[tuple[sp.Set, Verdict]]:
    problem = Problem(loss, None)
    if not (loss.formula.has(K) and problem.form is not None):
        found = _attempt(claim, problem)
        if found.holds_on is None:
            return [(sp.Range(3, sp.oo), found)]
        below = Verdict(True, "with fewer classes than that, no two probabilities clash", steps=found.steps)
        return [(found.holds_on, below), (found.fails_on, found)]
    # The theorems hold for any number of classes, so the K in the formula can be treated as a real parameter.
    cases = split_range(_SIZE, lambda size: claim(Problem(loss, None, size)))
    partial = Verdict(None, "the answer depends on K both in the formula and as the number of classes")
    found_on = [(values, _result(case)) for case in cases if (values := _integers(case.values))]
    return [(values, found if found.holds_on is None else partial) for values, found in found_on]


def _result(case: Case[Verdict]) -> Verdict:
    return Verdict(None, case.reason or "") if case.result is None else case.result


def _inherited(loss: VectorLoss, fewer: int, verdict: Verdict) -> Verdict | None:
    """More classes of probability zero add the same to the cost of two reports, if the rule is separable."""
    rule = Problem(loss, None).separable if loss.prediction == "probability" and not loss.formula.has(K) else None
    if rule is None or verdict.holds is not False or verdict.steps[-1].rule not in ("better_report", "equal_report"):
        return None
    if rule.own.has(K) or rule.other.has(K) or not rule.h.at_low.is_finite:
        return None
    reason = f"the counterexample for K = {fewer} still works when classes of probability zero are added"
    return Verdict(False, reason, steps=(step("padding", classes=fewer),))


def for_every_size(loss: VectorLoss, claim: Claim) -> Verdict:
    many = _for_three_or_more(loss, claim)
    cases = [(sp.FiniteSet(2), _attempt(claim, Problem(loss, 2))), *many]
    if all(verdict.holds is None for _, verdict in many):
        cases[1:] = [(sp.FiniteSet(size), _attempt(claim, Problem(loss, size))) for size in SMALL_CLASSES]
        beyond = _inherited(loss, SMALL_CLASSES[-1], cases[-1][1])
        cases.append((sp.Range(SMALL_CLASSES[-1] + 1, sp.oo), many[-1][1] if beyond is None else beyond))
    merged = cases[-1:]
    for values, verdict in reversed(cases[:-1]):
        later, general = merged[0]
        if covers(general, verdict, {_SIZE.symbol: values.inf} if values.inf == values.sup else {}):
            merged[0] = _joined([values, later]), general
        else:
            merged.insert(0, (values, verdict))
    sets = {
        holds: _joined([values for values, found in merged if found.holds is holds]) for holds in (True, False, None)
    }
    summary = _summary(K, merged, sets)
    if summary.holds is not False:
        return summary
    size = int(sets[False].inf)
    found = next((verdict for values, verdict in cases if values == sp.FiniteSet(size)), None)
    found = _attempt(claim, Problem(loss, size)) if found is None or not found.witness else found
    reason = f"{summary.reason.partition(': ')[0]}: for K = {size}, {found.reason}"
    return replace(summary, reason=reason, witness=(found.witness or {}) | {"classes": sp.Integer(size)})


def for_every_value(loss: VectorLoss, decide: Callable[[VectorLoss], Verdict], *, regions: bool) -> Verdict:
    """`regions` asks for the sets on which the claim holds and fails, which only one free parameter has."""
    cases = split_ranges(loss.parameters, lambda values: decide(with_values(loss, values)))
    results = [_result(case) for case in cases]
    if len(loss.parameters) == 1:
        sets = {
            holds: union_of([case for case, found in zip(cases, results, strict=True) if found.holds is holds])
            for holds in (True, False, None)
        }
        symbol = loss.parameters[0].symbol
        by_value = [(case.values, found) for case, found in zip(cases, results, strict=True)]
        summary = _summary(symbol, grouped(symbol, by_value), sets)
        summary = summary if regions else replace(summary, holds_on=None, fails_on=None)
    else:
        summary = _over_boxes(loss, cases, results)
    if summary.holds is not False:
        return summary
    for case, found in sorted(
        zip(cases, results, strict=True), key=lambda pair: not any(not part.is_point for part in pair[0].box.values())
    ):
        if found.holds is False:
            values = {symbol: stretch.sample for symbol, stretch in case.box.items()}
            try:
                with time_share():
                    member = decide(with_values(loss, values))
            except Undecided:
                continue
            if member.holds is False:
                named = {symbol.name: value for symbol, value in values.items()}
                sample = step("sample", values=tuple(values.items()), reason=member.reason, steps=member.steps)
                at = ", ".join(f"{name} = {value}" for name, value in named.items())
                ranges = summary.reason.partition(": ")[0] if len(values) == 1 else "refuted for some values"
                witness = (member.witness or {}) | {"parameters": named}
                reason = f"{ranges}: for {at}, {member.reason}"
                return replace(summary, reason=reason, witness=witness, steps=(*summary.steps, sample))
    return summary


def _over_boxes(loss: VectorLoss, cases: Sequence[Case[Verdict]], results: Sequence[Verdict]) -> Verdict:
    answers = [found.holds for found in results]
    holds = False if False in answers else None if None in answers else True
    reason = results[answers.index(holds)].reason
    if holds is None:
        reason += f"; fix all but one of {', '.join(parameter.symbol.name for parameter in loss.parameters)}"
    steps = tuple(
        step(
            "box",
            ranges=tuple((symbol, part.values) for symbol, part in case.box.items()),
            holds=found.holds,
            reason=found.reason,
            steps=found.steps,
        )
        for case, found in zip(cases, results, strict=True)
    )
    return Verdict(holds, reason, steps=steps)


def verdict_of(loss: VectorLoss, classes: int | None, claim: Claim) -> Verdict:
    """`classes=None` asks about every K >= 2."""

    def decide(member: VectorLoss) -> Verdict:
        return for_every_size(member, claim) if classes is None else claim(Problem(member, classes))

    return for_every_value(loss, decide, regions=classes is not None) if loss.parameters else decide(loss)
