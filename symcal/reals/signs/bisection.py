"""Sign tables by interval arithmetic: expansions settle the two ends, and Taylor enclosures the boxes between."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from flint import arb, fmpq

from symcal.errors import Undecided
from symcal.proof.signs import Box, Subdivision, Tail
from symcal.reals.algebra import substitution, to_sympy
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.calculus import limits
from symcal.reals.enclosures.balls import PRECISIONS, ball, ball_sign, ends, nonzero, taylor
from symcal.reals.enclosures.interval_bounds import dominant_sign, well_conditioned
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs import constants, roots
from symcal.reals.signs.tables import ProvedSigns, Signs, glued
from symcal.runtime.deadline import check_time

if TYPE_CHECKING:
    from symcal.reals.calculus.scales import Scale
    from symcal.reals.signs.evidence import Transcriber

ORDER = 7
MAX_BOXES = 6000


class ExactZero(Exception):
    """No box around a multiple zero can be decided, so a rational zero becomes an end."""

    def __init__(self, point: fmpq) -> None:
        self.point = point


class _Enclosed(NamedTuple):
    """The form, or its slope, times `sign` is at least `margin` on the box, and is positive."""

    low: Bound
    high: Bound
    derivative: int
    sign: int
    margin: arb

    def written(self, w: Transcriber) -> Box:
        return Box(w(self.low), w(self.high), self.derivative, self.sign, _round_below(self.margin))


class _Expanded(NamedTuple):
    """The form is close to its leading term from `end` to `cut`."""

    end: Bound
    side: int
    cut: Form
    scale: Scale
    coefficient: Form

    def written(self, w: Transcriber) -> Tail:
        large = -self.side * w.variable if isinstance(self.end, float) else self.side / (w.variable - w(self.end))
        low, high = (w(self.end), w(self.cut))[:: self.side]
        return Tail(low, high, w(self.coefficient) * _growth(self.scale, large, w))


def _growth(scale: Scale, large: sp.Expr, w: Transcriber) -> sp.Expr:
    if scale.depth is None:
        return sp.Mul(*(sp.exp(w(weight) * _growth(part, large, w)) for part, weight in scale.parts.items()))
    for _ in range(scale.depth):
        large = sp.log(large)
    return large


def _round_below(margin: arb) -> sp.Rational:
    """A decimal with one digit, or 0 if it would be unwieldy."""
    if not margin > 1e-30:
        return sp.S.Zero
    least = to_sympy.rational(ends(margin)[0]) if margin < 1e30 else sp.S(10**29)
    unit = sp.Rational(10) ** (len(str(least.p * 10**31 // least.q)) - 32)
    return (sp.ceiling(least / unit) - 1) * unit or unit * 9 / 10


def by_bisection(form: Form, low: Bound, high: Bound) -> ProvedSigns:
    field = form.field
    try:
        if constants.sign(low) < 0 < constants.sign(high):
            cut = field.zero
        else:
            return _on_one_side(form, low, high)
    except ExactZero as zero:
        cut = field.number(zero.point)
    constants.sign(value := substitution.value_at(form, cut))
    return glued(form, [by_bisection(form, low, cut), by_bisection(form, cut, high)], [value])


def _on_one_side(form: Form, low: Bound, high: Bound) -> ProvedSigns:
    middle = constants.generic_between(low, high)
    (start, before), (stop, after) = _inner_end(form, low, 1, middle), _inner_end(form, high, -1, middle)
    far = stop if isinstance(high, float) else start if isinstance(low, float) else middle
    boxes = _Boxes(well_conditioned(form, form.field.number(far)))
    first = boxes.sign_at(start)
    zeros, signs = [], [first]
    for a, b, rising in boxes.crossings(start, stop):
        if rising == signs[-1]:
            raise AssertionError("the signs of neighbouring boxes contradict each other")
        zeros.append(roots.root(form, form.field.number(a), form.field.number(b), rising))
        signs.append(rising)
    cells = [before, *boxes.decided, after]
    result = Signs(tuple(zeros), tuple(signs), by_intervals=True)
    return result.proved(form, low, high, lambda w: Subdivision(tuple(cell.written(w) for cell in cells)))


def _inner_end(form: Form, end: Bound, side: int, middle: fmpq) -> tuple[fmpq, _Enclosed | _Expanded]:
    """A rational from which there is no zero up to the end, and why."""
    if isinstance(end, Form):
        for start in (2**8, 2**24):
            cut = limits.cut_point(end, side, start)
            with working_precision(128):
                value = ball(form, ball(end).union(arb(cut)))
                clear, margin = ball_sign(value), value.abs_lower()
            if clear and side * (middle - cut) > 0:
                low, high = (end, form.field.number(cut))[::side]
                return cut, _Enclosed(low, high, 0, clear, margin)
    cut = limits.settled(form, end, side, middle)
    return cut, _Expanded(end, side, form.field.number(cut), *limits.leading_term(form, end, side))


class _Boxes:
    def __init__(self, form: Form) -> None:
        self.form, self.bits = form, 96
        self.tested: set[tuple[int, int]] = set()
        self.decided: list[_Enclosed] = []

    def sign_at(self, point: fmpq) -> int:
        value = nonzero(lambda: ball(self.form, arb(point)), tuple(bits + point.height_bits() for bits in PRECISIONS))
        if value is None:
            self._look_for_zero(point)
            raise Undecided("a function is too close to zero to find its sign")
        return ball_sign(value)

    def crossings(self, start: fmpq, stop: fmpq) -> list[tuple[fmpq, fmpq, int]]:
        """Boxes that hold one simple zero each, in order. There is no other zero."""
        found, waiting = list[tuple[fmpq, fmpq, int]](), [(start, stop, 0)]
        number = self.form.field.number
        for _ in range(MAX_BOXES):
            if not waiting:
                return found
            check_time()
            a, b, depth = waiting.pop()
            wide = min(abs(a), abs(b)) > 2 and b - a > 4
            sign = dominant_sign(self.form, a, b) if wide else 0
            derivative, sign, margin = (0, sign, arb(0)) if sign else self._enclosed(a, b)
            if sign:
                self.decided.append(_Enclosed(number(a), number(b), derivative, sign, margin))
                if derivative and self.sign_at(a) != self.sign_at(b):
                    found.append((a, b, sign))
                continue
            if depth >= 2:
                self._look_for_zero(constants.simplest(a, b))
            if (b - a) * 2**160 < min(abs(a), abs(b)):
                break
            cut = _cut(a, b)
            waiting += [(cut, b, depth + 1), (a, cut, depth + 1)]
        near = float(a) if a.height_bits() < 900 else a
        raise Undecided(f"interval arithmetic could not separate a function from zero near {near}")

    def _look_for_zero(self, point: fmpq) -> None:
        key = int(point.p), int(point.q)
        if key not in self.tested and point.height_bits() < 48:
            self.tested.add(key)
            looks_zero = nonzero(lambda: ball(self.form, arb(point)), (128,)) is None
            if looks_zero and constants.provably_zero(substitution.value_at(self.form, self.form.field.number(point))):
                raise ExactZero(point)

    def _enclosed(self, a: fmpq, b: fmpq) -> tuple[int, int, arb]:
        """Which derivative, 0 or 1, keeps its sign on [a, b], that sign, and its margin. The sign is 0 if none."""
        while True:
            with working_precision(self.bits + max(a.height_bits(), b.height_bits())):
                terms = taylor(self.form, arb((a + b) / 2), ORDER)
                if self.bits > 2000 or max(terms[0].rel_accuracy_bits(), terms[1].rel_accuracy_bits()) > 24:
                    terms.append(taylor(self.form, arb(a).union(arb(b)), ORDER + 1)[ORDER])
                    radius = arb((b - a) / 2)
                    if (value := _sign_of_polynomial(terms, radius))[0]:
                        return 0, *value
                    return 1, *_sign_of_polynomial([k * term for k, term in enumerate(terms)][1:], radius)
            self.bits *= 2


def _sign_of_polynomial(terms: list[arb], radius: arb) -> tuple[int, arb]:
    sign, reach, power = ball_sign(terms[0]), arb(0), arb(1)
    for k, term in enumerate(terms[1:], 1):
        power *= radius
        if k % 2 or not term * sign >= 0:
            reach += abs(term) * power
    margin = terms[0] * sign - reach
    return sign if margin > 0 else 0, margin


def _cut(a: fmpq, b: fmpq) -> fmpq:
    """Near the middle, or the geometric middle of a box that spans many magnitudes; never a friendly number."""
    if a < 0:
        return -_cut(-b, -a)
    if a > 0 and b > 16 * a:
        b = a * 2 ** ((b / a).floor().bit_length() // 2 + 1)
    grid = fmpq(2) ** ((b - a).p.bit_length() - (b - a).q.bit_length() - 10)
    return (((a + b) / 2 / grid).floor() + fmpq(3, 7)) * grid
