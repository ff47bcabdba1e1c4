"""One-versus-rest consistency, for every number of classes K at once.

It holds iff the Bayes risk is finite and, whenever a > b are the largest and another entry of a probability vector,
the lowest optimal candidate at a lies strictly above the highest at b. Such a and b are those with b >= 0, a + b <= 1
and (K - 1) a + b >= 1, so a loss that fails for K fails for every larger K.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims.calibration import unbounded
from symcal.binary.claims.evidence import envelope_steps, friendliest, spoken
from symcal.binary.envelope.candidates import Window
from symcal.binary.envelope.lower_envelope import Segment
from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.signs.constants import compare, enclosure, point_between
from symcal.runtime.deadline import check_time

MAX_WITNESS_CLASSES = 100_000


@dataclass(frozen=True)
class Clash:
    """Some optimal prediction for any b in `other` is at least as high as one for any a > b in `top`."""

    top: Segment
    other: Segment

    def tops(self, classes: int | None) -> Window:
        """The a in `top` that have a b in `other`; for some K, if `classes` is None."""
        b, one = self.other.window, self.top.low.field.one
        window = self.top.window.meet(Window(b.low, 1 - b.low, False, b.low_closed))
        if classes is None or window.is_empty:
            return window
        window = window.meet(Window(one / classes, one, False))
        return window if window.is_empty else window.meet(Window((1 - b.high) / (classes - 1), one, b.high_closed))

    def others(self, a: Form, classes: int) -> Window:
        return self.other.window.meet(Window(1 - a * (classes - 1), 1 - a)).meet(Window(a.field.zero, a, True, False))

    def fewest_classes(self) -> int:
        highest = self.tops(None).high
        bound = enclosure(1 / highest, 64 + enclosure(1 / highest)[1].floor().bit_length())[0]
        classes = max(2, int(bound.floor()))
        while self.tops(classes).is_empty:
            classes += 1
        return classes


def clashes(analysis: Analysis) -> Iterator[Clash]:
    """Those that occur for some K, intervals before single probabilities."""
    segments = analysis.envelope.segments
    lower = [segment for segment in segments if compare(segment.low, analysis.field.one / 2) < 0]
    found = []
    for index, top in enumerate(segments):
        check_time()
        lowest = top.optimal[0]
        for other in lower[: index + (not top.is_point)]:
            highest = other.optimal[-1]
            if lowest.place < highest.place or (lowest is highest and not lowest.rising):
                found.append(Clash(top, other))
    found.sort(key=lambda clash: clash.top.is_point + clash.other.is_point)
    return (clash for clash in found if not clash.tops(None).is_empty)


def inconsistency(analysis: Analysis, classes: int | None) -> Segment | Clash | None:
    """For K classes, or for some K."""
    if infinite := [segment for segment in analysis.envelope.segments if not segment.finite]:
        return friendliest(infinite)
    return next((clash for clash in clashes(analysis) if not clash.tops(classes).is_empty), None)


def fewest_failing_classes(analysis: Analysis) -> int | None:
    if isinstance(inconsistency(analysis, None), Segment):
        return 2
    return min((clash.fewest_classes() for clash in clashes(analysis)), default=None)


def ovr_consistent(analysis: Analysis, classes: int | str) -> Verdict:
    """`classes` is K, or "K" for all K at once."""
    if isinstance(classes, str):
        return _for_every_number_of_classes(analysis)
    found, steps = inconsistency(analysis, classes), envelope_steps(analysis)
    if found is None:
        reason = f"With {classes} classes, the likeliest class always has the one highest optimal prediction."
        return Verdict(True, reason, steps=(*steps, step("optimal_predictions_ordered", classes=sp.Integer(classes))))
    if classes > MAX_WITNESS_CLASSES:
        raise Undecided(f"a counterexample with more than {MAX_WITNESS_CLASSES} classes is too long to write")
    if isinstance(found, Segment):
        witness = _witness(analysis, found.sample, 1 - found.sample, classes)
        return Verdict(False, unbounded(analysis, found), witness, (*steps, step("unbounded_risk", **witness)))
    a = _inside(found.tops(classes))
    b = _inside(found.others(a, classes))
    witness = _witness(analysis, a, b, classes)
    first, second = map(spoken, witness["prediction"][:2])
    outcome = f"both get {first}" if first == second else f"get {first} and {second}, in the wrong order"
    reason = f"With {classes} classes, a likeliest class at {spoken(a)} and another at {spoken(b)} can {outcome}."
    return Verdict(False, reason, witness, (*steps, step("optimal_predictions_clash", **witness)))


def _inside(window: Window) -> Form:
    return point_between(window.low, window.high, window.low) if compare(window.low, window.high) else window.low


def _witness(analysis: Analysis, a: Form, b: Form, classes: int) -> dict[str, Any]:
    """The classes at a get their lowest optimal prediction, and all others their highest."""
    rest = (1 - a - b) / max(classes - 2, 1)
    entries = []
    for eta in (a, b, rest):
        optimal = analysis.envelope.at(eta).optimal
        entries.append((expression(eta), expression(optimal[-1 if compare(eta, a) else 0].position(eta))))
    etas, predictions = zip(*entries[:2], *entries[2:] * (classes - 2), strict=True)
    return {"eta": etas, "prediction": predictions}


def _for_every_number_of_classes(analysis: Analysis) -> Verdict:
    fewest = fewest_failing_classes(analysis)
    if fewest is None:
        reason = "For every number of classes, the likeliest class always has the one highest optimal prediction."
        steps = (*envelope_steps(analysis), step("optimal_predictions_ordered", classes=sp.oo))
        return Verdict(True, reason, None, steps, sp.Range(2, sp.oo), sp.S.EmptySet)
    extent = {2: "for no K", 3: "only for K = 2"}.get(fewest, f"only for K <= {fewest - 1}")
    holds_on, fails_on = sp.Range(2, fewest) if fewest > 2 else sp.S.EmptySet, sp.Range(fewest, sp.oo)
    if fewest > MAX_WITNESS_CLASSES:
        witness = {"classes": sp.Integer(fewest)}
        return Verdict(False, f"It holds {extent}.", witness, envelope_steps(analysis), holds_on, fails_on)
    first = ovr_consistent(analysis, fewest)
    reason = f"It holds {extent}: {first.reason[0].lower()}{first.reason[1:]}"
    witness = {**(first.witness or {}), "classes": sp.Integer(fewest)}
    return Verdict(False, reason, witness, first.steps, holds_on, fails_on)
