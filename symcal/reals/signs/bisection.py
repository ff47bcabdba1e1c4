"""Sign tables by interval arithmetic: expansions settle the two ends, and Taylor enclosures the boxes between."""

from __future__ import annotations

from flint import arb, fmpq

from symcal.errors import Undecided
from symcal.reals.algebra import substitution
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.calculus import limits
from symcal.reals.enclosures.balls import PRECISIONS, ball, ball_sign, nonzero, taylor
from symcal.reals.enclosures.interval_bounds import dominant_sign, well_conditioned
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs import constants, roots
from symcal.reals.signs.tables import Signs, joined
from symcal.runtime.deadline import check_time

ORDER = 7
MAX_BOXES = 6000


class ExactZero(Exception):
    """No box around a multiple zero can be decided, so a rational zero becomes an end."""

    def __init__(self, point: fmpq) -> None:
        self.point = point


def by_bisection(form: Form, low: Bound, high: Bound) -> Signs:
    field = form.field
    try:
        if constants.sign(low) < 0 < constants.sign(high):
            cut = field.zero
        else:
            return _on_one_side(form, low, high)
    except ExactZero as zero:
        cut = field.number(zero.point)
    sign = constants.sign(substitution.value_at(form, cut))
    return joined(by_bisection(form, low, cut), [(cut, sign, by_bisection(form, cut, high))])


def _on_one_side(form: Form, low: Bound, high: Bound) -> Signs:
    middle = constants.generic_between(low, high)
    start, stop = _inner_end(form, low, 1, middle), _inner_end(form, high, -1, middle)
    far = stop if isinstance(high, float) else start if isinstance(low, float) else middle
    boxes = _Boxes(well_conditioned(form, form.field.number(far)))
    first = boxes.sign_at(start)
    zeros, signs = [], [first]
    for a, b, rising in boxes.crossings(start, stop):
        if rising == signs[-1]:
            raise AssertionError("the signs of neighbouring boxes contradict each other")
        zeros.append(roots.root(form, form.field.number(a), form.field.number(b), rising))
        signs.append(rising)
    return Signs(tuple(zeros), tuple(signs), by_intervals=True)


def _inner_end(form: Form, end: Bound, side: int, middle: fmpq) -> fmpq:
    """A rational from which there is no zero up to the end."""
    if isinstance(end, Form):
        for start in (2**8, 2**24):
            cut = limits.cut_point(end, side, start)
            with working_precision(128):
                clear = ball_sign(ball(form, ball(end).union(arb(cut))))
            if clear and side * (middle - cut) > 0:
                return cut
    return limits.settled(form, end, side, middle)


class _Boxes:
    def __init__(self, form: Form) -> None:
        self.form, self.bits = form, 96
        self.tested: set[tuple[int, int]] = set()

    def sign_at(self, point: fmpq) -> int:
        value = nonzero(lambda: ball(self.form, arb(point)), tuple(bits + point.height_bits() for bits in PRECISIONS))
        if value is None:
            self._look_for_zero(point)
            raise Undecided("a function is too close to zero to find its sign")
        return ball_sign(value)

    def crossings(self, start: fmpq, stop: fmpq) -> list[tuple[fmpq, fmpq, int]]:
        """Boxes that hold one simple zero each, in order. There is no other zero."""
        found, waiting = list[tuple[fmpq, fmpq, int]](), [(start, stop, 0)]
        for _ in range(MAX_BOXES):
            if not waiting:
                return found
            check_time()
            a, b, depth = waiting.pop()
            wide = min(abs(a), abs(b)) > 2 and b - a > 4
            if wide and dominant_sign(self.form, a, b):
                continue
            value, slope = self._signs_on(a, b)
            if value:
                continue
            if slope:
                if self.sign_at(a) != self.sign_at(b):
                    found.append((a, b, slope))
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

    def _signs_on(self, a: fmpq, b: fmpq) -> tuple[int, int]:
        """The signs of the form and of its slope on [a, b]; 0 where the enclosure does not tell."""
        while True:
            with working_precision(self.bits + max(a.height_bits(), b.height_bits())):
                terms = taylor(self.form, arb((a + b) / 2), ORDER)
                if self.bits > 2000 or max(terms[0].rel_accuracy_bits(), terms[1].rel_accuracy_bits()) > 24:
                    terms.append(taylor(self.form, arb(a).union(arb(b)), ORDER + 1)[ORDER])
                    radius = arb((b - a) / 2)
                    slopes = [k * term for k, term in enumerate(terms)][1:]
                    return _sign_of_polynomial(terms, radius), _sign_of_polynomial(slopes, radius)
            self.bits *= 2


def _sign_of_polynomial(terms: list[arb], radius: arb) -> int:
    sign, reach, power = ball_sign(terms[0]), arb(0), arb(1)
    for k, term in enumerate(terms[1:], 1):
        power *= radius
        if k % 2 or not term * sign >= 0:
            reach += abs(term) * power
    return sign if terms[0] * sign > reach else 0


def _cut(a: fmpq, b: fmpq) -> fmpq:
    """Near the middle, or the geometric middle of a box that spans many magnitudes; never a friendly number."""
    if a < 0:
        return -_cut(-b, -a)
    if a > 0 and b > 16 * a:
        b = a * 2 ** ((b / a).floor().bit_length() // 2 + 1)
    grid = fmpq(2) ** ((b - a).p.bit_length() - (b - a).q.bit_length() - 10)
    return (((a + b) / 2 / grid).floor() + fmpq(3, 7)) * grid
