"""When the cheapest error is the one between two classes at (1 + eps)/2 and (1 - eps)/2, whatever K is.

With w = -H'', the Jensen gap around m has the slope: the integral of w(m + x) - w(m - x) for x from 0 to eps/2.
It is never positive for m <= 1/2 if H' is continuous, w never rises on (0, 1/2), and w(1 - x) <= w(x) there.
"""

from __future__ import annotations

from itertools import pairwise

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.branches import risk_cells
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.substitution import composed
from symcal.reals.calculus.limits import limit
from symcal.reals.cells import Cell, by_value
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import compare, point_between


def _never_positive(form: Form, low: Bound, high: Bound) -> bool:
    return compare(low, high) >= 0 or max(sign_rules.table(form, low, high).signs) <= 0


def _at_joint(before: Cell, after: Cell) -> int:
    return compare(limit(after.form, after.low, 1), limit(before.form, before.high, -1))


def flattest_at_half(analysis: Analysis) -> bool:
    """From the closed form of H. False only means that this test does not show it."""
    if not (cells := risk_cells(analysis.envelope)):
        return False
    field = analysis.field
    half = field.one / 2
    slopes = [cell.holding(cell.form.derivative()) for cell in cells]
    if any(_at_joint(*pair) for pair in pairwise(slopes)):
        return False
    weights = [cell.holding(-cell.form.derivative()) for cell in slopes]
    lower = [Cell(c.low, min(c.high, half, key=by_value), c.form) for c in weights]
    lower = [cell for cell in lower if compare(cell.low, half) < 0]
    if any(_at_joint(*pair) > 0 for pair in pairwise(lower)):
        return False
    if not all(_never_positive(cell.form.derivative(), cell.low, cell.high) for cell in lower):
        return False
    if analysis.mirrored:
        return True
    for cell in lower:
        for twin in weights:
            start, stop = 1 - field.number(twin.high), 1 - field.number(twin.low)
            low, high = max(cell.low, start, key=by_value), min(cell.high, stop, key=by_value)
            if compare(low, high) < 0:
                reflected = composed(twin.form, 1 - field.x, point_between(low, high, half))
                if not _never_positive(reflected - cell.form, low, high):
                    return False
    return True


def flattest_along_arc(analysis: Analysis) -> bool:
    """The same test for a mirrored loss whose H has no closed form: w = -D'(v)/eta'(v) along its one arc below 1/2."""
    first = analysis.envelope.segments[1]
    arc = first.optimal[0]
    if not (analysis.mirrored and arc.rising and arc.stretch and first.high == analysis.field.one / 2):
        return False
    if compare(arc.stretch.high, analysis.boundary) or compare(arc.window.high, first.high):
        return False
    stretch = arc.stretch
    if compare(*stretch.piece.line_towards(stretch.high, -1)):  # then H has a corner at 1/2
        return False
    inverse_weight = simplified(stretch.probability.derivative() / (stretch.piece.neg - stretch.piece.pos).derivative())
    return _never_positive(-inverse_weight.derivative(), stretch.low, stretch.high)
