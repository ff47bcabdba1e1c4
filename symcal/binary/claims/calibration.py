"""A loss is classification-calibrated iff, for every eta other than 1/2, the Bayes risk is finite and every optimal
candidate, attained or not, lies strictly on the side of the likelier class."""

from __future__ import annotations

from symcal.binary.analysis import Analysis
from symcal.binary.claims.evidence import describe, envelope_steps, friendliest, spoken, witness_at
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Form
from symcal.reals.signs.constants import compare


def likelier(segment: Segment) -> int:
    """+1 above 1/2, -1 below, 0 at it."""
    half = segment.low.field.one / 2
    return compare(segment.low, half) if segment.is_point else 1 if compare(segment.low, half) >= 0 else -1


def mistaken(analysis: Analysis, segment: Segment) -> list[Candidate]:
    """The optimal candidates on the wrong side or on the boundary, the worst first."""
    envelope, side = analysis.envelope, likelier(segment)
    wrong = [candidate for candidate in segment.optimal if side and envelope.side(candidate) != side]
    return sorted(wrong, key=lambda candidate: (envelope.side(candidate) == 0, not candidate.attained))


def miscalibration(analysis: Analysis) -> Segment | None:
    segments = analysis.envelope.segments
    bad = [segment for segment in segments if likelier(segment) and (not segment.finite or mistaken(analysis, segment))]
    return friendliest(bad) if bad else None


def calibrated(analysis: Analysis) -> Verdict:
    segment, steps = miscalibration(analysis), envelope_steps(analysis)
    name, boundary = analysis.loss.variable, spoken(analysis.boundary)
    if segment is None:
        reason = f"Every optimal {name} is above {boundary} when eta > 1/2, and below {boundary} when eta < 1/2."
        return Verdict(True, reason, steps=(*steps, step("optimal_on_the_right_side")))
    eta = segment.sample
    if not segment.finite:
        witness = witness_at(eta, segment.optimal[0])
        return Verdict(False, unbounded(analysis, segment), witness, (*steps, step("unbounded_risk", **witness)))
    candidate = mistaken(analysis, segment)[0]
    fault = "predicts the less likely class" if analysis.envelope.side(candidate) else "is a tie, counted as an error"
    reason = f"At eta = {spoken(eta)}, {describe(analysis, candidate, eta)}, which {fault}."
    witness = witness_at(eta, candidate)
    return Verdict(False, reason, witness, (*steps, step("optimal_on_the_wrong_side", **witness)))


def unbounded(analysis: Analysis, segment: Segment) -> str:
    return (
        f"At eta = {spoken(segment.sample)} the risk falls without bound "
        f"as {analysis.loss.variable} tends to {spoken(segment.optimal[0].extent[0])}."
    )


def threshold(analysis: Analysis) -> Form | None:
    """The one eta below which all optimal predictions are on one side, and above which on the other."""
    envelope = analysis.envelope
    inner = envelope.segments[1:-1]
    sides = [{envelope.side(candidate) for candidate in segment.optimal} for segment in inner]
    for k, segment in enumerate(inner):
        if segment.is_point and sides[k - 1] != sides[k + 1]:
            below, above = set().union(*sides[:k]), set().union(*sides[k + 1 :])
            return segment.low if (below, above) in (({-1}, {1}), ({1}, {-1})) else None
    return None
