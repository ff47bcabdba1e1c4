"""A binary loss with a target: its actions, the proofs of calibration and noise tolerance, and psi."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

import sympy as sp

from symcal.binary.envelope.branches import risk_of
from symcal.binary.envelope.lower_envelope import simplest_of
from symcal.binary.regret import psi_transform
from symcal.binary.regret.extrema import constant
from symcal.binary.regret.gap_graph import gap_graph
from symcal.binary.regret.mistakes import (
    Mistake,
    all_mistakes,
    flat_until,
    largest_regret,
    mistakes_of,
    segments_within,
)
from symcal.binary.regret.transfer import transfer
from symcal.documents.narration.binary import terms as write
from symcal.documents.narration.binary.bounds import SAMPLES, short_branches
from symcal.documents.narration.binary.shortcuts import by_convexity, stationary_witness
from symcal.documents.narration.binary.terms import LONGEST_SOLUTION, TermWriter, digits, number, span
from symcal.errors import NotDefined
from symcal.model.costs import CostMatrix
from symcal.model.target import Target
from symcal.proof import binary_targets as rules
from symcal.proof.binary import FailsThroughout, UnboundedRisk
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Step, chain, step
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import compare, sign
from symcal.symbolic.symbols import eta, theta
from symcal.wording.binary_targets import advised, as_set, deed


def deeds(target: Target) -> tuple[str, ...]:
    return tuple(deed(action, not isinstance(target.costs, CostMatrix)) for action in range(target.actions(2)))


def _sets(intervals: Iterable[rules.Interval]) -> tuple[sp.Set, ...]:
    return tuple(map(as_set, intervals))


def _table(proof: rules.OptimalWhereChosen) -> Step:
    rows = tuple((_sets(row.predictions), _sets(row.zero_gap), _sets(row.optimal)) for row in proof.table.rows)
    return step("fits", rows=rows)


def _optimum(proof: UnboundedRisk | rules.ChosenNotOptimal) -> Step:
    return step("limit" if proof.side else "point", at=proof.prediction, side=proof.side)


def calibration(proof: Conclusion) -> Step:
    if isinstance(proof, rules.OptimalWhereChosen):
        return _table(proof)
    if isinstance(proof, FailsThroughout):
        return step("throughout", range=as_set(rules.Interval(proof.low, proof.high, False, False)))
    if isinstance(proof, UnboundedRisk):
        return step("unbounded", eta=proof.eta, best=_optimum(proof), only_at_ends=proof.only_at_ends)
    if not isinstance(proof, rules.ChosenNotOptimal):
        return step("unproved")
    return step(
        "misleads",
        **{name: proof[name] for name in ("eta", "action", "rival", "is_tie", "only_at_ends")},
        best=_optimum(proof),
        costs=chain(proof.costs[0], ">", proof.costs[1]),
        decoder=proof.advice and advised(proof.advice),
        remedy=proof.advice and _table(proof.advice.proof),
    )


def _at_the_threshold(writer: TermWriter, proof: rules.OptimalWhereChosen) -> Step | None:
    """For two actions, one on each side of a threshold and best on that side of some probability."""
    rows = proof.table.rows
    if len(rows) != 2 or any(len(row.predictions) != 1 or len(row.optimal) != 1 for row in rows):
        return None
    for lower, upper in ((0, 1), (1, 0)):
        (below,), (above,), (best,) = rows[lower].predictions, rows[upper].predictions, rows[upper].optimal
        if below.high == above.low and best.high == 1 and best.low not in (0, 1):
            found = optional(partial(by_convexity, writer, above.low, best.low))
            return found and step(found.rule, **dict(found.items), lower=lower)
    return None


def by_slopes(writer: TermWriter, proof: Conclusion) -> Step:
    """For a convex loss, the arguments for the `verdict` and the `remedy` that need no list of minimizers, if any."""
    if isinstance(proof, rules.OptimalWhereChosen):
        return step("slopes", verdict=_at_the_threshold(writer, proof), remedy=None)
    if not isinstance(proof, rules.ChosenNotOptimal):
        return step("none")
    witness = None if proof.side else optional(partial(stationary_witness, writer, proof))
    return step("slopes", verdict=witness, remedy=proof.advice and _at_the_threshold(writer, proof.advice.proof))


def best_predictions(mistake: Mistake) -> Iterator[tuple[sp.Set, Step, sp.Expr | None]]:
    """For each range of eta, a best prediction of the action and its risk, if that is short."""
    window = mistake.window
    if mistake.is_infinite:
        yield write.window_set(window), step("point", at=number(mistake.predictions.low)), None
    elif not mistake.is_wide:
        best = simplest_of(mistake.envelope.at(window.low).optimal)
        yield write.window_set(window), write.described(best), number(best.risk(window.low))
    parts = segments_within(mistake.envelope, window.low, window.high) if mistake.is_wide else []
    for best, group in groupby(parts, lambda part: simplest_of(part[0].optimal)):
        run = list(group)
        form, low, high = risk_of(run[0][0]), run[0][1], run[-1][2]
        risk = None if form is None else write.function(form, eta, low, high)
        risk = risk if best.kind == "arc" else write.line_risk(best.line)
        yield span(low, high), write.described(best), None if risk is None or size(risk) > LONGEST_SOLUTION else risk


def psi(writer: TermWriter) -> Step:
    analysis = writer.analysis
    try:
        mistakes = mistakes_of(analysis)
    except NotDefined:
        return step("undefined")
    rows = tuple(
        (mistake.action, expression(mistake.regret.at(analysis.field.x), eta), *row)
        for mistake in sorted(mistakes, key=lambda each: (each.action, by_value(each.window.low)))
        for row in best_predictions(mistake)
    )
    reach, top, found = gap_graph(analysis).reach, largest_regret(analysis), psi_transform.transform_if_quick(analysis)
    branches = () if found is None else short_branches("psi", found.psi)
    places = [reach * analysis.number(share) for share in SAMPLES] if sign(reach) and not branches else []
    values = ((at, optional(lambda: psi_transform.psi_value(analysis, at))) for at in places)  # noqa: B023
    bound = optional(lambda: transfer(analysis))
    is_bound = bound is not None and sign(bound.ratio.value) and not isinstance(bound.ratio.value, float)
    return step(
        "hull",
        rows=rows,
        mirrored=len(mistakes) < len(list(all_mistakes(analysis))),
        top=number(top),
        reach=number(reach) if compare(reach, top) else None,
        flat=number(flat_until(analysis)),
        branches=branches,
        at_end=None
        if found is None or found.at_end is None
        else write.equation("psi", number(found.at_end), number(reach)),
        values=tuple((number(at), write.cell("psi", digits(value), number(at))) for at, value in values if value),
        bound=(constant(bound.ratio.value), theta**bound.power) if bound and is_bound else None,
    )
