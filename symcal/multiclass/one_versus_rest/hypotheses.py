"""The hypotheses of the one-versus-rest theorem, on a closed interval I of probabilities.

If the partial losses are continuous on all of J, each eta in I has one minimizer g(eta) in J, g is strictly increasing,
and no infinite end of J is optimal too, then one-versus-rest is consistent over vectors with entries in I.
They are sufficient and not necessary: `binary/claims/one_versus_rest.py` has the exact criterion.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import evidence
from symcal.binary.claims.calibration import unbounded_risk
from symcal.binary.claims.minimizer import none_or_several, sole_minimizer
from symcal.binary.claims.shape import jumps
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.envelope.lower_envelope import Segment
from symcal.errors import Undecided
from symcal.proof import one_versus_rest as rules
from symcal.proof.binary import Jump, MinimizerDoesNotGrow
from symcal.proof.rules import Conclusion, NotDecided
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.signs.constants import compare, point_between


def _segments_in(analysis: Analysis, interval: Window) -> list[Segment]:
    """The envelope, cut down to an interval that may be open at an end."""
    envelope = analysis.envelope

    def cut(segment: Segment, low: Form, high: Form) -> Segment:
        return Segment(low, high, segment.optimal, segment.finite)

    inside = Window(interval.low, interval.high, False, False)
    parts = [(segment, segment.window.meet(inside)) for segment in envelope.segments]
    inner = [s if s.is_point else cut(s, window.low, window.high) for s, window in parts if not window.is_empty]
    first = [cut(envelope.at(interval.low), interval.low, interval.low)] if interval.low_closed else []
    last = [cut(envelope.at(interval.high), interval.high, interval.high)] if interval.high_closed else []
    return [*first, *inner, *last]


def _continuous(analysis: Analysis, interval: Window) -> Conclusion:
    loss = evidence.partial_losses(analysis)
    if (jump := next(jumps(analysis, ends=True), None)) is None:
        return rules.ContinuousUpToTheEnds(loss)
    at, value, near = map(expression, (jump.at, jump.value, jump.limit))
    return Jump(loss, analysis.loss.variable, jump.label, at, jump.side, value, near)


def _unique(analysis: Analysis, interval: Window) -> Conclusion:
    bad = [segment for segment in _segments_in(analysis, interval) if not (segment.finite and sole_minimizer(segment))]
    if not bad:
        return rules.OneMinimizerThroughout(evidence.envelope(analysis), analysis.loss.variable)
    # A failure inside (0, 1) says more about the loss than one at an end.
    segment = evidence.friendliest([s for s in bad if s.sample.rational not in (0, 1)] or bad)
    return none_or_several(analysis, segment) if segment.finite else unbounded_risk(analysis, segment)


def _increasing(analysis: Analysis, interval: Window) -> Conclusion:
    sole = [(s, candidate) for s in _segments_in(analysis, interval) if (candidate := sole_minimizer(s))]
    for segment, candidate in sole:
        if not (segment.is_point or candidate.rising):
            later = point_between(segment.sample, segment.high, segment.low)
            return _does_not_grow(analysis, segment.sample, candidate, later, candidate)
    for (before, left), (after, right) in pairwise(sole):
        if right.place < left.place:
            return _does_not_grow(analysis, before.sample, left, after.sample, right)
    unique = _unique(analysis, interval)
    if isinstance(unique, rules.OneMinimizerThroughout):
        return rules.IncreasingThroughout(unique)
    return rules.MinimizerIsNoFunction(unique)


def _does_not_grow(analysis: Analysis, low: Form, left: Candidate, high: Form, right: Candidate) -> Conclusion:
    first, second = left.position(low), right.position(high)
    etas, places = (expression(low), expression(high)), (expression(first), expression(second))
    flat = None if compare(first, second) else etas
    return MinimizerDoesNotGrow(evidence.envelope(analysis), analysis.loss.variable, etas, places, flat)


def _confined(analysis: Analysis, interval: Window) -> Conclusion:
    if analysis.loss.low.is_finite and analysis.loss.high.is_finite:
        return rules.CompactRange(analysis.loss.low, analysis.loss.high)
    for segment in _segments_in(analysis, interval):
        for candidate in segment.optimal:
            if candidate.kind == "limit" and isinstance(candidate.extent[0], float):
                return rules.OptimumAtInfinity(*evidence.at_an_optimum(analysis, segment.sample, candidate))
    return rules.NoOptimumAtInfinity(evidence.envelope(analysis))


def _all_four(analysis: Analysis, interval: Window) -> list[Conclusion]:
    def decided(hypothesis: Callable[[Analysis, Window], Conclusion]) -> Conclusion:
        try:
            return hypothesis(analysis, interval)
        except Undecided as failure:
            return NotDecided(failure.args[0])

    return list(map(decided, (_continuous, _unique, _increasing, _confined)))


def _ends_at_fault(analysis: Analysis, interval: Window) -> tuple[sp.Expr, ...]:
    """Those of 0 and 1 that alone break the hypotheses, which then hold on any closed interval without them."""
    low, high = interval.low, interval.high
    for ends in ((0,), (1,), (0, 1)):
        inner = Window(low, high, low.rational not in ends, high.rational not in ends)
        if all(found.holds for found in _all_four(analysis, inner)):
            return tuple(map(sp.Integer, ends))
    return ()


def hypotheses(analysis: Analysis, low: sp.Expr, high: sp.Expr) -> rules.OneVersusRestHypotheses:
    interval = Window(analysis.number(low), analysis.number(high))
    continuous, unique, increasing, confined = found = _all_four(analysis, interval)
    ends = _ends_at_fault(analysis, interval) if any(each.holds is False for each in found) else ()
    variable = analysis.loss.variable
    return rules.OneVersusRestHypotheses(variable, low, high, continuous, unique, increasing, confined, ends)
