"""What a question is, and which answers a numerical one accepts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import sympy as sp

from symcal.documents.derivations.one_versus_rest import decimal
from symcal.documents.handouts.subjects import Subject
from symcal.documents.narration.binary.terms import digits
from symcal.proof.steps import Step, step
from symcal.reals import Enclosure
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.attempts import optional
from symcal.reals.pieces import bound
from symcal.reals.signs.constants import compare, enclosure, sign
from symcal.runtime.record import Record
from symcal.symbolic.symbols import exact

PLACES, MOST_EXTRA_PLACES = range(3, 9), 2
# Moodle compares doubles, with 14 digits.
MOST_UNITS = 10**11
MOST_CHOICES = 5


class Posed(Record):
    """One variant of an exercise: its facts as in exercises.py, and its loss if that is one binary loss.

    `turn` picks among the slips. It differs from one variant to the next, and from one exercise to the next.
    """

    asked: dict[str, Any]
    answer: dict[str, Any]
    subject: Subject
    turn: int


class Accepted(Record):
    """The numbers within `tolerance` of `centre`."""

    centre: Decimal
    tolerance: Decimal

    def meets(self, other: Accepted) -> bool:
        return abs(self.centre - other.centre) <= self.tolerance + other.tolerance


class QuizAnswer(Record):
    """The steps name macros: a choice one of quiz.tex, and the `fault` of a wrong answer one of slips.tex."""

    given: Step | Accepted
    fault: Step | None = None


class QuizQuestion(Record):
    """`form` is Moodle's type, and `task` names a macro of quiz.tex. The first answer is the right one."""

    form: str
    task: Step
    answers: tuple[QuizAnswer, ...] = ()


def shown(value: Bound) -> sp.Expr:
    """A simple fraction as that, even where its formula hides it."""
    if isinstance(found := digits(value), Enclosure) and isinstance(value, Form):
        simple = found.low.limit_denominator(1000)
        if found.low <= simple <= found.high and optional(lambda: not compare(value, bound(simple, value.field))):
            found = simple
    return decimal(found)


def holds(values: sp.Set, point: Form) -> bool:
    """Whether a point is in a set, by the engine's order of numbers."""

    def side(end: sp.Expr) -> int:
        return compare(point, bound(end, point.field))

    if isinstance(values, sp.Union):
        return any(holds(part, point) for part in values.args)
    if isinstance(values, sp.Interval):
        return side(values.start) >= bool(values.left_open) and -side(values.end) >= bool(values.right_open)
    return any(not side(member) for member in values.args)


def _accepted(value: Bound, places: int) -> Accepted | None:
    """All that rounds as `value` does. Half way between two roundings, both are right."""
    if not isinstance(value, Form):
        return None
    low, high = (rational(end) * 10**places for end in enclosure(value, 128))
    if abs(low) > MOST_UNITS:
        return None
    first, last = int(sp.ceiling(low - sp.S.Half)), int(sp.floor(high + sp.S.Half))
    return Accepted((Decimal(first + last) / 2).scaleb(-places), Decimal(5).scaleb(-places - 1))


def numerical(
    task: str, value: Bound, slips: Iterable[tuple[Step, Bound | None]], **facts: Any
) -> Iterator[QuizQuestion]:
    """With places for two significant digits, and a few more if that tells a slip from the answer."""
    slipped, options = [(fault, each) for fault, each in slips if each is not None], []
    for places in PLACES:
        right = _accepted(value, places)
        if right is not None and (not sign(value) or abs(right.centre) >= 20 * right.tolerance):
            wrong = [(fault, given) for fault, each in slipped if (given := _accepted(each, places))]
            options.append((sum(right.meets(given) for _, given in wrong), places, right, wrong))
            if not options[-1][0] or len(options) > MOST_EXTRA_PLACES:
                break
    if not options:
        return
    _, places, right, wrong = min(options, key=lambda option: option[0])
    answers, taken = [QuizAnswer(right)], [right]
    for fault, given in wrong:
        if not any(map(given.meets, taken)):
            answers.append(QuizAnswer(given, fault))
            taken.append(given)
    key, in_full = f"{right.centre:f}", shown(value)
    is_rounded = not in_full.is_Number or exact(in_full) != sp.Rational(key)
    facts |= {"places": places, "value": in_full, "rounded": key if is_rounded else None}
    yield QuizQuestion("numerical", step(task, **facts), tuple(answers))


def multichoice(task: str, right: Step, wrong: Iterable[QuizAnswer], **facts: Any) -> Iterator[QuizQuestion]:
    if len(answers := (QuizAnswer(right), *wrong)[:MOST_CHOICES]) > 1:
        yield QuizQuestion("multichoice", step(task, **facts), answers)
