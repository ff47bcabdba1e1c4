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
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.pieces import bound
from symcal.reals.signs.constants import compare, enclosure, sign
from symcal.runtime.record import Record

PLACES = range(3, 9)
# Moodle compares doubles, with 14 digits.
MOST_UNITS = 10**11
MOST_CHOICES = 5


class Posed(Record):
    """One variant of an exercise: its facts as in exercises.py, and its loss if that is one binary loss."""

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
    return decimal(digits(value))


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
    """With places for two significant digits. A slip is listed if no earlier answer could be taken for it."""
    for places in PLACES:
        right = _accepted(value, places)
        if right is not None and (not sign(value) or abs(right.centre) >= 20 * right.tolerance):
            break
    else:
        return
    answers, taken = [QuizAnswer(right)], [right]
    for fault, slipped in slips:
        wrong = None if slipped is None else _accepted(slipped, places)
        if wrong is not None and not any(map(wrong.meets, taken)):
            answers.append(QuizAnswer(wrong, fault))
            taken.append(wrong)
    yield QuizQuestion("numerical", step(task, places=places, value=shown(value), **facts), tuple(answers))


def multichoice(task: str, right: Step, wrong: Iterable[QuizAnswer], **facts: Any) -> Iterator[QuizQuestion]:
    if len(answers := (QuizAnswer(right), *wrong)[:MOST_CHOICES]) > 1:
        yield QuizQuestion("multichoice", step(task, **facts), answers)
