"""Questions on a verdict. Their choices exclude each other, so the proof of the right one refutes the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp

from symcal.binary.targets.actions import actions_of
from symcal.documents.handouts.quiz.questions import (
    Posed,
    QuizAnswer,
    QuizQuestion,
    holds,
    multichoice,
    numerical,
    shown,
)
from symcal.proof.steps import Step, step
from symcal.reals import rational_between
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.cells import by_value
from symcal.reals.pieces import bound
from symcal.reals.signs.constants import point_between
from symcal.symbolic.symbols import HALF, exact


def one_of(task: str, claims: Sequence[str], true: str, **facts: Any) -> Iterator[QuizQuestion]:
    wrong = (
        QuizAnswer(step(claim), step(f"not_{task}", claim=claim, true=true, **facts))
        for claim in claims
        if claim != true
    )
    return multichoice(f"is_{task}", step(true), wrong)


def _excess(task: str, name: str, risk: Bound, least: Bound) -> Iterator[QuizQuestion]:
    if isinstance(risk, Form) and isinstance(least, Form):
        slips: list[tuple[Step, Bound]] = [
            (step(name), risk),
            (step("least_alone"), least),
            (step("reversed"), least - risk),
        ]
        yield from numerical(task, risk - least, slips)


def calibration(posed: Posed) -> Iterator[QuizQuestion]:
    subject, probability = posed.subject, exact(posed.asked["eta"])
    sides = actions_of(subject.analysis)[0 if probability > HALF else 1].predictions
    wrong = subject.analysis.envelope_on(*sides[0]).risk(subject.at(probability)) if sides else float("inf")
    least, is_so = subject.bayes_risk(probability), subject.facts["verdicts"]["calibrated"].holds
    true = "calibrated" if is_so else "no_gap_here" if posed.answer["fails"] else "gap_here_only"
    claims = "calibrated", "no_gap_here", "gap_here_only", "negative_gap"
    yield from one_of("calibrated", claims, true, wrong=shown(wrong), least=shown(least))
    yield from _excess("gap_at", "wrong_alone", wrong, least)


def properness(posed: Posed) -> Iterator[QuizQuestion]:
    subject, probability = posed.subject, exact(posed.asked["eta"])
    at, verdicts = subject.at(probability), subject.facts["verdicts"]
    honest, least = subject.analysis.partition.risk_at(at, at), subject.bayes_risk(probability)
    claims = {
        "strictly_proper": verdicts["strictly_proper"].holds,
        "merely_proper": verdicts["proper"].holds,
        "beaten_here": posed.answer["is_beaten"],
        "beaten_elsewhere": True,
    }
    true = next(claim for claim, is_so in claims.items() if is_so)
    yield from one_of("proper", list(claims), true, honest=shown(honest), least=shown(least))
    yield from _excess("regret_at", "honest_alone", honest, least)


def parameter(posed: Posed) -> Iterator[QuizQuestion]:
    """The verdict is known at each of the `points`, and two ranges differ if they hold different ones of those."""
    right, whole, field = posed.answer["holds_on"], posed.asked["loss"]["whole"][0][posed.asked["symbol"]], Field()
    boundaries = [each["value"] for each in posed.answer["boundaries"]]
    edges = boundaries or [rational_between(whole.inf, whole.sup)]
    ends = sorted((bound(end, field) for end in {whole.inf, *edges, whole.sup}), key=by_value)
    places = [*ends, *(point_between(low, high, field.zero) for low, high in pairwise(ends))]
    points = [place for place in places if isinstance(place, Form) and holds(whole, place)]
    slips = [("boundary", right ^ sp.FiniteSet(edge)) for edge in boundaries]
    slips.append(("complement", posed.answer["fails_on"]))
    slips += [("", whole & ray) for ray in (sp.Interval(edges[0], sp.oo), sp.Interval(-sp.oo, edges[0]))]
    slips += [("", whole), ("", sp.S.EmptySet)]
    seen, wrong = [truth := [holds(right, point) for point in points]], []
    for name, values in slips:
        is_written = all(isinstance(part, sp.Interval | sp.FiniteSet) for part in sp.Union.make_args(values))
        if (is_written or values.is_empty) and (held := [holds(values, point) for point in points]) not in seen:
            seen.append(held)
            at, is_so = next((point, b) for point, a, b in zip(points, held, truth, strict=True) if a != b)
            fault = step("wrong_range", names=name.split(), at=expression(at), holds=is_so)
            wrong.append(QuizAnswer(step("values", range=values, is_whole=all(held)), fault))
    yield from multichoice("which_values", step("values", range=right, is_whole=right == whole), wrong)
