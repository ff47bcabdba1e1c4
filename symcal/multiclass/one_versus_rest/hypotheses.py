"""The hypotheses of the one-versus-rest theorem, on a closed interval I of probabilities.

If the partial losses are continuous on all of J, each eta in I has one minimizer g(eta) in J, g is strictly increasing,
and no infinite end of J is optimal too, then one-versus-rest is consistent over vectors with entries in I.
They are sufficient and not necessary: `binary/consistency.py` has the exact criterion.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims.calibration import unbounded
from symcal.binary.claims.evidence import describe, friendliest, spoken, witness_at
from symcal.binary.claims.minimizer import not_one_minimizer, sole_minimizer
from symcal.binary.claims.shape import jumps
from symcal.binary.envelope.candidates import Window
from symcal.binary.envelope.lower_envelope import Segment
from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import compare, point_between


@dataclass(frozen=True)
class Hypothesis:
    name: str
    holds: bool | None
    reason: str


def _segments_in(analysis: Analysis, interval: Window) -> list[Segment]:
    """The envelope, cut down to an interval that may be open at an end."""
    envelope = analysis.envelope

    def cut(segment: Segment, low: Form, high: Form) -> Segment:
        return Segment(low, high, segment.optimal, segment.finite)

    inside = Window(interval.low, interval.high, False, False)
    parts = [(segment, segment.window.meet(inside)) for segment in envelope.segments]
    inner = [s if s.is_point else cut(s, window.low, window.high) for s, window in parts if not window.is_empty]
    first, last = (cut(envelope.at(end), end, end) for end in (interval.low, interval.high))
    return [*[first] * interval.low_closed, *inner, *[last] * interval.high_closed]


def _continuous(analysis: Analysis, interval: Window) -> Verdict:
    if (jump := next(jumps(analysis, ends=True), None)) is None:
        return Verdict(True, "Both partial losses equal their limits at every point of J.")
    reason = (
        f"The loss jumps between {spoken(jump.limit)} and {spoken(jump.value)} "
        f"at {analysis.loss.variable} = {spoken(jump.at)}."
    )
    return Verdict(False, reason, {"prediction": expression(jump.at), "side": sp.Integer(jump.side)})


def _unique(analysis: Analysis, interval: Window) -> Verdict:
    name = analysis.loss.variable
    bad = [segment for segment in _segments_in(analysis, interval) if not (segment.finite and sole_minimizer(segment))]
    if not bad:
        return Verdict(True, f"For each eta in I, exactly one {name} in J has the least risk.")
    # A failure inside (0, 1) says more about the loss than one at an end.
    segment = friendliest([s for s in bad if s.sample.rational not in (0, 1)] or bad)
    if not segment.finite:
        return Verdict(False, unbounded(analysis, segment), witness_at(segment.sample, segment.optimal[0]))
    return not_one_minimizer(analysis, segment)


def _increasing(analysis: Analysis, interval: Window) -> Verdict:
    sole = [(s, candidate) for s in _segments_in(analysis, interval) if (candidate := sole_minimizer(s))]
    stalls = [
        (s.sample, candidate, point_between(s.sample, s.high, s.low), candidate)
        for s, candidate in sole
        if not (s.is_point or candidate.rising)
    ]
    stalls += [
        (before.sample, left, after.sample, right)
        for (before, left), (after, right) in pairwise(sole)
        if right.place < left.place
    ]
    if stalls:
        low, left, high, right = stalls[0]
        etas, places = (low, high), (left.position(low), right.position(high))
        outcome = (
            f"falls from {spoken(places[0])} to {spoken(places[1])}"
            if compare(*places)
            else f"stays at {spoken(places[0])}"
        )
        reason = f"The optimal {analysis.loss.variable} {outcome} as eta grows from {spoken(low)} to {spoken(high)}."
        return Verdict(
            False, reason, {"eta": tuple(map(expression, etas)), "prediction": tuple(map(expression, places))}
        )
    if (unique := _unique(analysis, interval)).holds is False:
        return Verdict(False, "Without a unique minimizer, g is not a function on all of I.", unique.witness)
    return Verdict(True, f"The optimal {analysis.loss.variable} rises with eta throughout I.")


def _confined(analysis: Analysis, interval: Window) -> Verdict:
    if analysis.loss.low.is_finite and analysis.loss.high.is_finite:
        return Verdict(True, "J is compact.")
    for segment in _segments_in(analysis, interval):
        for candidate in segment.optimal:
            if candidate.kind == "limit" and isinstance(candidate.extent[0], float):
                eta = segment.sample
                reason = f"At eta = {spoken(eta)}, {describe(analysis, candidate, eta)}."
                return Verdict(False, reason, witness_at(eta, candidate))
    return Verdict(True, "Towards an infinite end of J the risk stays above H.")


_TESTS = {"continuous": _continuous, "unique": _unique, "increasing": _increasing, "confined": _confined}


def _ends_at_fault(analysis: Analysis, interval: Window) -> tuple[sp.Expr, ...]:
    """Those of 0 and 1 that alone break the hypotheses, which then hold on any closed interval without them."""
    for ends in ((0,), (1,), (0, 1)):
        inner = Window(
            interval.low, interval.high, interval.low.rational not in ends, interval.high.rational not in ends
        )
        if all(test(analysis, inner).holds for test in _TESTS.values()):
            return tuple(map(sp.Integer, ends))
    return ()


def hypotheses(analysis: Analysis, low: sp.Expr, high: sp.Expr) -> Verdict:
    """Its one step lists every hypothesis with its own answer."""
    interval = Window(analysis.number(low), analysis.number(high))
    found = {}
    for name, test in _TESTS.items():
        try:
            found[name] = test(analysis, interval)
        except Undecided as failure:
            found[name] = Verdict(None, f"Not decided: {failure}.")
    checks = tuple(Hypothesis(name, verdict.holds, verdict.reason) for name, verdict in found.items())
    is_refuted = any(check.holds is False for check in checks)
    ends = (optional(lambda: _ends_at_fault(analysis, interval)) or ()) if is_refuted else ()
    steps = (step("one_versus_rest_hypotheses", low=low, high=high, checks=checks, ends_at_fault=ends),)
    remedy = f"It holds if eta is kept away from {' and '.join(map(str, ends))}."
    for answer in (False, None):
        for verdict in found.values():
            if verdict.holds is answer:
                return Verdict(answer, remedy if ends else verdict.reason, verdict.witness, steps)
    reason = (
        f"The loss is continuous, and for eta from {spoken(low)} to {spoken(high)} "
        f"its one optimal {analysis.loss.variable} is strictly increasing."
    )
    return Verdict(True, reason, None, steps)
