"""The costs for which a loss is calibrated, and what lies beyond the range of its link."""

from __future__ import annotations

from symcal.binary.analysis import Analysis
from symcal.binary.claims.calibration import threshold
from symcal.binary.claims.shape import jumps
from symcal.binary.regret.inverse_link import readings
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.signs.constants import compare


def cost_ratio(analysis: Analysis) -> Form | None:
    """The cost of a missed positive over that of a false alarm, if the loss is calibrated for some such costs.

    With the ratio r, the best decision is positive iff eta > 1/(1 + r).
    """
    envelope, crossing = analysis.envelope, threshold(analysis)
    if crossing is None:
        return None
    for segment in envelope.segments:
        side = compare(segment.low, crossing) or int(not segment.is_point)
        if side and not (segment.finite and all(envelope.side(candidate) == side for candidate in segment.optimal)):
            return None
    return (1 - crossing) / crossing


def _link_range(analysis: Analysis) -> tuple[Bound, Bound]:
    """The ends of the range of an increasing minimizer."""
    arcs = readings(analysis).arcs
    return arcs[0].low, arcs[-1].high


def clipping_is_safe(analysis: Analysis) -> bool:
    """For an increasing minimizer: True only if clipping a prediction to its range raises neither partial loss.

    At the top of the range pos is already at its infimum H(1), so it is enough that neg does not fall beyond it.
    """
    if any(jumps(analysis, ends=True)):
        return False
    low, high = _link_range(analysis)
    for end, label, eta in ((high, "pos", analysis.field.one), (low, "neg", analysis.field.zero)):
        if isinstance(end, Form) and compare(
            getattr(analysis.partition.line_at(end), label), analysis.envelope.risk(eta)
        ):
            return False
    return not any(
        (compare(stretch.high, high) > 0 and stretch.neg_sign < 0)
        or (compare(stretch.low, low) < 0 and stretch.pos_sign > 0)
        for stretch in analysis.monotone_pieces.stretches
    )
