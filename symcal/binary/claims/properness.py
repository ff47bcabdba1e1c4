"""A rule is proper iff q = eta is always an attained optimal candidate, and strictly so iff it is the only one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from flint import fmpq

from symcal.binary.analysis import Analysis
from symcal.binary.claims.evidence import envelope_steps, spoken
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.envelope.lower_envelope import Segment
from symcal.binary.envelope.partition import Piece
from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.substitution import value_at
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import first_found, optional
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import approximately, compare, enclosure, point_between, sign, simplest
from symcal.runtime.deadline import time_share


@dataclass(frozen=True)
class Impropriety:
    """Honesty is not optimal at the point `window`, or at all but isolated points of it."""

    window: Window


def lapse(analysis: Analysis) -> Impropriety | None:
    """A slope at q = eta refutes without the envelope."""
    sloping = [partial(_not_stationary, piece) for piece in analysis.layout.pieces]
    return first_found([*sloping, partial(_not_optimal, analysis)])


def _not_stationary(piece: Piece) -> Impropriety | None:
    field = piece.pos.field
    slope = field.x * piece.pos.derivative() + (1 - field.x) * piece.neg.derivative()
    if sign_rules.is_zero(slope, piece.low, piece.high):
        return None
    return Impropriety(Window(field.number(piece.low), field.number(piece.high), False, False))


def _not_optimal(analysis: Analysis) -> Impropriety | None:
    segments = sorted(analysis.envelope.segments, key=lambda segment: segment.is_point)
    return first_found(partial(_lapse_in, analysis, segment) for segment in segments)


def _lapse_in(analysis: Analysis, segment: Segment) -> Impropriety | None:
    route, field = analysis.route, analysis.field
    optimal = {candidate.place: candidate for candidate in segment.attained}
    ends = [field.number(site.at) for site in route.sites]
    windows = [(2 * k + 1, Window(a, b, False, False)) for k, (a, b) in enumerate(zip(ends, ends[1:], strict=False))]
    for place, reports in (*windows, *((2 * k, Window(end, end)) for k, end in enumerate(ends))):
        if not (window := segment.window.meet(reports)).is_empty:
            candidate = optimal.get((place, 0))
            if candidate is None or not _is_honest(candidate, window):
                return Impropriety(window)
    return None


def _is_honest(candidate: Candidate, window: Window) -> bool:
    if candidate.kind != "arc" or (stretch := candidate.stretch) is None:
        return True
    shift = stretch.probability - candidate.field.x
    return (
        not sign(value_at(shift, window.low))
        if window.low_closed
        else sign_rules.is_zero(shift, stretch.low, stretch.high)
    )


def proper(analysis: Analysis) -> Verdict:
    if (found := lapse(analysis)) is None:
        steps = (*envelope_steps(analysis), step("honest"))
        return Verdict(True, "For every eta, reporting q = eta has the least risk.", steps=steps)
    for eta in _probabilities(found.window):
        honest = analysis.layout.risk_at(eta, eta)
        for report in _rival_reports(analysis, eta):
            if optional(partial(compare, risk := analysis.layout.risk_at(eta, report), honest)) == -1:
                witness = {"eta": expression(eta), "prediction": expression(report)}
                reason = f"At eta = {spoken(eta)}, reporting q = {spoken(report)} costs less than the truth."
                last = step("honesty_beaten", **witness, honest=expression(honest), risk=expression(risk))
                return Verdict(False, reason, witness, (last,))
    raise Undecided("the rule is not proper, but no exact report was found that beats the truth")


def _probabilities(window: Window) -> Iterator[Form]:
    if window.low_closed:
        yield window.low
        return
    eta = window.high
    for _ in range(6):
        yield (eta := point_between(window.low, eta, eta))


def _rival_reports(analysis: Analysis, eta: Form) -> Iterator[Form]:
    """Near the best report if that is found soon, and else ever nearer the truth."""
    try:
        with time_share(0.5):
            best = analysis.envelope.at(eta).optimal[0]
            best.position(eta)
    except Undecided:
        steps = (min(eta, 1 - eta, key=approximately) * fmpq(side, 4**k) for k in range(1, 40) for side in (1, -1))
        return (eta + shift for shift in steps)
    return _reports_near(best, eta)


def _reports_near(candidate: Candidate, eta: Form) -> Iterator[Form]:
    """Ever closer rationals, so that the witness is as plain as it can be."""
    position = eta.field.number(candidate.position(eta))
    if candidate.attained and (candidate.kind != "arc" or position.rational is not None):
        yield position
    for digits in (*range(1, 16), 20, 30, 60, 120):
        low, high = enclosure(position, 4 * digits + 64)
        reach, side = fmpq(1, 2 * 10**digits), candidate.place[1]
        low, high = (
            (high, high + reach) if side > 0 else (low - reach, low) if side < 0 else (low - reach, high + reach)
        )
        yield eta.field.number(simplest(max(low, fmpq(0)), min(high, fmpq(1))))


def shared_optimum(analysis: Analysis) -> Impropriety | Segment | None:
    if (found := lapse(analysis)) is not None:
        return found
    shared = [segment for segment in analysis.envelope.segments if sole_minimizer(segment) is None]
    return min(shared, key=lambda segment: segment.is_point, default=None)


def strictly_proper(analysis: Analysis) -> Verdict:
    if isinstance(found := shared_optimum(analysis), Impropriety):
        return proper(analysis)
    steps = envelope_steps(analysis)
    if found is None:
        reason = "For every eta, q = eta is the only report with the least risk."
        return Verdict(True, reason, steps=(*steps, step("honest"), step("one_minimizer")))
    eta = found.sample
    reports = [candidate.position(eta) for candidate in found.attained]
    reports += [point_between(eta, c.extent[1], eta) for c in found.attained if compare(eta, c.extent[1]) < 0]
    report = next(report for report in reports if compare(report, eta))
    witness = {"eta": expression(eta), "prediction": expression(report)}
    reason = f"At eta = {spoken(eta)}, reporting q = {spoken(report)} costs no more than the truth."
    return Verdict(False, reason, witness, (*steps, step("honesty_tied", **witness)))
