"""The exercises. Each has what is `asked`, which students see, and apart from that its `answer`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any

import sympy as sp

from symcal.binary.claims.minimizer import minimizer_set, sole_minimizer
from symcal.binary.envelope.lower_envelope import Envelope
from symcal.binary.regret.psi_transform import psi_value
from symcal.binary.targets.actions import actions_of
from symcal.documents.derivations.one_versus_rest import decimal, decimals, worked
from symcal.documents.handouts import parameters, variants
from symcal.documents.handouts.giveaways import is_same
from symcal.documents.handouts.many_classes import many_classes
from symcal.documents.handouts.marks import marking_scheme
from symcal.documents.handouts.noise import noise
from symcal.documents.handouts.plan import Item
from symcal.documents.handouts.subjects import Subject, Subjects, decided, evaluated
from symcal.documents.handouts.variants import PROBABILITIES, chosen, easiest
from symcal.documents.narration.binary.terms import described, number
from symcal.errors import InputError
from symcal.model.loss import Loss
from symcal.multiclass.one_versus_rest.examples import counterexamples
from symcal.proof.steps import Step, step
from symcal.proof.written import plain
from symcal.reals.algebra.forms import Bound
from symcal.reals.signs.constants import compare, sign
from symcal.runtime.record import Record
from symcal.symbolic.symbols import HALF, eta

Facts = dict[str, Any]
Exercise = tuple[Facts, Facts]

MOST_VECTORS = 8
# These cannot be answered without a formula for the Bayes risk. The solutions of some others give one too.
_ABOUT_BAYES_RISK = ("bayes-risk", "psi", "divergence")
_WITH_BAYES_RISK = (*_ABOUT_BAYES_RISK, "regions", "calibration", "properness")


class ExerciseSetting(Record):
    """`turn` grows by 1 from one variant to the next.

    `shown` holds the vectors of the handout, each sorted. One entry alone is an eta at which an action changes.
    """

    item: Item
    subject: Subject
    turn: int
    shown: Collection[tuple[sp.Expr, ...]]

    def probability(self, answer: Callable[[sp.Expr], Bound], suits: Callable[[sp.Expr], Any] = bool) -> sp.Expr:
        """The lecturer's own, or else an easy one that keeps the point of the exercise."""
        if self.item.eta is not None:
            if not suits(self.item.eta):
                raise self.item.table.fault("eta", "the exercise has no single answer at this probability")
            return self.item.eta
        if not (choices := easiest([each for each in PROBABILITIES if suits(each)], answer)):
            raise InputError("no simple probability suits this loss and this kind of exercise")
        return chosen(choices, self.turn)


def _needs(present: Any, what: str) -> None:
    if not present:
        raise InputError(f"this kind of exercise needs {what}")


def _minimizer(task: ExerciseSetting) -> Exercise:
    subject, envelope = task.subject, task.subject.analysis.envelope
    formula = subject.facts["results"]["minimizer"]
    _needs(formula, "a loss whose minimizer has a short closed form")

    def position(probability: sp.Expr) -> Bound:
        return envelope.at(at := subject.at(probability)).attained[0].position(at)

    at = task.probability(position, lambda each: sole_minimizer(envelope.at(subject.at(each))))
    is_single = all(
        sole_minimizer(part) for part in envelope.segments if not part.is_point or part.low.rational not in (0, 1)
    )
    return {"eta": decimal(at), "is_single": is_single}, {"value": evaluated("g", formula, position(at), at)}


def _bayes_risk(task: ExerciseSetting) -> Exercise:
    formula = task.subject.facts["results"]["bayes_risk"]
    _needs(formula, "a loss whose Bayes risk has a short closed form")
    at = task.probability(task.subject.bayes_risk)
    return {"eta": decimal(at)}, {"value": evaluated("H", formula, task.subject.bayes_risk(at), at)}


def _regions(task: ExerciseSetting) -> Exercise:
    subject = task.subject
    regions = subject.facts["minima"]["regions"]
    _needs(regions, "a loss that is made of several pieces, such as max(0, 1 - t)")
    at = task.probability(subject.bayes_risk)
    slopes = [(part["region"], part["slope"].terms[-1]) for part in regions]
    best = minimizer_set(subject.analysis.envelope.at(subject.at(at)), subject.at(at))
    return {"eta": decimal(at)}, {
        "slopes": [(region, decimal(sp.expand(plain(slope).xreplace({eta: at})))) for region, slope in slopes],
        "best": None if best is sp.S.EmptySet else best,
        "value": evaluated("H", subject.facts["results"]["bayes_risk"], subject.bayes_risk(at), at),
    }


def _psi(task: ExerciseSetting) -> Exercise:
    subject = task.subject
    psi = decided(subject.facts["psi"])
    _needs(psi.rule != "zero" and psi["branches"], "a loss whose psi is not zero and has a short closed form")

    def value(error: sp.Expr) -> Bound:
        return psi_value(subject.analysis, subject.at(error))

    bounded = [error for error in PROBABILITIES if sign(value(error))]
    small = [error for error in bounded if error < HALF]
    at = task.probability(value, (small if len(small) > 1 else bounded).__contains__)
    formula = psi["branches"][0][1] if len(psi["branches"]) == 1 else None
    return {"error": decimal(at)}, {"value": evaluated("psi", formula, value(at), at)}


def _wrong_side(subject: Subject, probability: sp.Expr) -> Envelope | None:
    wrong = actions_of(subject.analysis)[0 if probability > HALF else 1]
    return subject.analysis.envelope_on(*wrong.predictions[0]) if wrong.predictions else None


def _best_wrong(subject: Subject, probability: sp.Expr) -> Step | None:
    """A wrong prediction, or a limit of them, whose risk is the least among those."""
    envelope, at = _wrong_side(subject, probability), subject.at(probability)
    if envelope is None or not (segment := envelope.at(at)).finite or not segment.optimal:
        return None
    if not segment.attained:
        return described(segment.optimal[0])
    return step("point", at=decimal(number(segment.attained[-1].position(at))))


def _calibration(task: ExerciseSetting) -> Exercise:
    subject = task.subject
    facts = subject.facts
    decided(facts["proofs"]["calibrated"])

    def wrong(probability: sp.Expr) -> Bound:
        envelope = _wrong_side(subject, probability)
        return float("inf") if envelope is None else envelope.risk(subject.at(probability))

    def fails(probability: sp.Expr) -> bool:
        return not compare(wrong(probability), subject.bayes_risk(probability))

    # For a loss that is not calibrated, the numbers should show it.
    telling = task.item.eta is None and sum(map(fails, PROBABILITIES)) > 1
    at = task.probability(subject.bayes_risk, lambda each: each != HALF and (not telling or fails(each)))
    is_finite = not isinstance(subject.bayes_risk(at), float)
    return {"eta": decimal(at)}, {
        "best": evaluated("H", facts["results"]["bayes_risk"] if is_finite else None, subject.bayes_risk(at), at),
        "wrong": evaluated("H_wrong", None, wrong(at), at),
        "best_wrong": _best_wrong(subject, at),
        "fails": fails(at),
        "is_unbounded": not is_finite,
    }


def _properness(task: ExerciseSetting) -> Exercise:
    subject, analysis = task.subject, task.subject.analysis
    _needs(subject.loss.prediction == "probability", "a loss of a probability q, such as 1 - q")
    facts = subject.facts
    for part in (facts["verdicts"]["proper"], facts["verdicts"]["strictly_proper"], facts["proofs"]["strictly_proper"]):
        decided(part)

    def honest(probability: sp.Expr) -> Bound:
        return analysis.partition.risk_at(subject.at(probability), subject.at(probability))

    def is_beaten(probability: sp.Expr) -> bool:
        return compare(honest(probability), subject.bayes_risk(probability)) > 0

    telling = task.item.eta is None and sum(map(is_beaten, PROBABILITIES)) > 1
    at = task.probability(subject.bayes_risk, lambda each: not telling or is_beaten(each))
    risk = facts["risk"]["formula"]
    return {"eta": decimal(at)}, {
        "honest": evaluated("C", risk, honest(at), at, at),
        "least": evaluated("H", facts["results"]["bayes_risk"], subject.bayes_risk(at), at),
        "best": minimizer_set(analysis.envelope.at(subject.at(at)), subject.at(at)) or None,
        "is_beaten": is_beaten(at),
    }


def _divergence(task: ExerciseSetting) -> Exercise:
    subject, analysis = task.subject, task.subject.analysis
    _needs(subject.facts["verdicts"]["minimizer_increasing"].holds, "a loss with an increasing minimizer")
    regret: Step = decided(subject.scoring["regret"])
    _needs(regret.rule == "bregman" and regret["divergence"], "a loss whose divergence has a short closed form")

    def reported(probability: sp.Expr) -> sp.Expr:
        return HALF if probability != HALF else sp.Rational(1, 4)

    def value(probability: sp.Expr) -> Bound:
        at = subject.at(reported(probability))
        prediction = analysis.envelope.at(at).attained[0].position(at)
        risk = analysis.partition.risk_at(subject.at(probability), analysis.field.number(prediction))
        return analysis.field.number(risk) - subject.bayes_risk(probability)

    at = task.probability(value)
    truth, report = decimals((at, reported(at)))
    asked = {"eta": truth, "report": report, "p": regret["p"], "is_direct": regret["proper"]}
    asked["has_corner"] = bool(regret["masses"])
    return asked, {"regret": regret, "value": evaluated("D", regret["divergence"], value(at), at, reported(at))}


def _cuts(task: ExerciseSetting) -> Exercise:
    """The cheapest action changes at eta = cost and, with abstention, at 1 - cost too."""
    subject, abstains = task.subject, task.item.kind == "abstention"
    formula = subject.facts["results"]["minimizer"]
    _needs(subject.facts["verdicts"]["minimizer_increasing"].holds, "a loss with an increasing minimizer")
    _needs(formula, "a loss whose minimizer has a short closed form")

    def position(probability: sp.Expr) -> Bound:
        return subject.analysis.envelope.at(at := subject.at(probability)).attained[0].position(at)

    costs = [each for each in PROBABILITIES if (each < HALF or not abstains) and (each,) not in task.shown]
    rational = [each for each in costs if number(position(each)).is_Rational]
    cost = task.item.cost or task.probability(position, (rational if len(rational) > 1 else costs).__contains__)
    levels = (cost, 1 - cost) if abstains else (cost,)
    shown = dict(zip(("cost", "rest"), decimals((cost, 1 - cost)), strict=True))
    return shown, {"cuts": [evaluated("g", formula, position(level), level) for level in levels]}


def _tie_rule(order: Sequence[int]) -> Facts:
    natural = tuple(sorted(order))
    return {"ties": tuple(order), "favours": {natural: "first", natural[::-1]: "last"}.get(tuple(order))}


def _caveats(example: Step) -> Facts:
    """A question must not speak of "the best score" where there is none, or more than one."""
    return {name: example[name] for name in ("has_limit", "has_choice", "is_one_sided")}


def _decode(task: ExerciseSetting) -> Exercise:
    item, report = task.item, task.subject.report
    order, vector = item.ties or tuple(range(1, item.classes + 1)), item.eta
    if vector is None:
        fresh = [each for each in variants.vectors(item.classes) if tuple(sorted(each)) not in task.shown]
        fresh.sort(key=lambda each: (max(entry.q for entry in each) > 10, -min(each)))
        plain_ones = [each for each in fresh if all(_is_settled(task.subject, entry) for entry in each)]
        vector = variants.rotated(
            chosen(plain_ones[:MOST_VECTORS] if len(plain_ones) > 1 else fresh, task.turn), task.turn + 1
        )
    example = worked(report, report.example(vector, ties=order))
    asked = {"eta": decimals(vector), "classes": item.classes, **_tie_rule(order), **_caveats(example)}
    return asked, {"example": example}


def _is_settled(subject: Subject, probability: sp.Expr) -> bool:
    return len(subject.analysis.envelope.at(subject.at(probability)).optimal) == 1


def _counterexample(task: ExerciseSetting) -> Exercise:
    item, subject = task.item, task.subject
    order = item.ties or variants.rotated(range(1, item.classes + 1), task.turn)
    found = list(islice(counterexamples(subject.analysis, order), 6 * MOST_VECTORS))
    _needs(found, f"a loss that fails with {item.classes} classes, and this one is consistent")
    # With its classes renumbered, a counterexample of the handout would answer for any of its lesser entries.
    answered = {entry for each in found if (vector := tuple(sorted(each.eta))) in task.shown for entry in vector[:-1]}
    fresh = [example for example in found if example.eta[example.decoded - 1] not in answered]
    found = fresh if len({example.eta[example.decoded - 1] for example in fresh}) > 1 else found
    for is_good in (
        lambda vector: tuple(sorted(vector)) not in task.shown,
        lambda vector: vector.count(max(vector)) == 1 and min(vector) > 0,
        lambda vector: all(_is_settled(subject, entry) for entry in vector),
        lambda vector: all(entry.is_Rational and 20 % entry.q == 0 for entry in vector),
    ):
        good = [example for example in found if is_good(example.eta)]
        found = good if len(good) > 1 else found
    # The question gives the probability of the class that is wrongly chosen, so each is taken once.
    found = list({example.eta[example.decoded - 1]: example for example in reversed(found)}.values())[::-1]
    example = chosen(found[:MOST_VECTORS], task.turn)
    given = decimals(example.eta)[example.decoded - 1]
    asked = {"classes": item.classes, "wrong": example.decoded, "probability": given, **_tie_rule(order)}
    shown = worked(subject.report, example)
    return asked | _caveats(shown), {"example": shown}


_BUILDERS: dict[str, Callable[[ExerciseSetting], Exercise]] = {
    "minimizer": _minimizer,
    "regions": _regions,
    "bayes-risk": _bayes_risk,
    "psi": _psi,
    "calibration": _calibration,
    "properness": _properness,
    "divergence": _divergence,
    "costs": _cuts,
    "abstention": _cuts,
    "noise": lambda task: noise(task.item, task.subject, task.turn),
    "decode": _decode,
    "counterexample": _counterexample,
}


def _whole(whole: Item, number: int, earlier: Sequence[Item]) -> Facts:
    """The exercise that a part belongs to."""
    before = sum(other.number == number for other in earlier)
    ends = {"starts": before == 0, "ends": before + 1 == len(whole.table.values["parts"])}
    return {"title": whole.title, "latex": whole.latex, "points": whole.points, **ends}


def exercise(
    item: Item, subjects: Subjects, turn: int, earlier: Sequence[Item], shown: Collection[tuple[sp.Expr, ...]]
) -> Exercise:
    """What the exercise sheet may know, and what only the solutions may."""
    latex = {key: text for key, text in item.latex.items() if key != "solution"}
    asked: Facts = {"macro": item.kind.replace("-", "_"), "title": item.title, "latex": latex, "points": item.points}
    asked |= {"letter": item.letter, "whole": item.whole and _whole(item.whole, item.number, earlier)}
    if not item.losses:
        return asked, {"solution": item.latex.get("solution", ""), "marks": []}
    if item.kind == "multiclass":
        question, answer = many_classes(item, chosen(item.losses, turn), turn)
        return asked | question, answer
    given = chosen(item.losses, turn)
    same = [other for other in earlier if other.losses and is_same(chosen(other.losses, turn), given)]
    if isinstance(given.loss, Loss) and given.loss.parameters:
        asked |= {"loss": parameters.stated(given.loss), "same_as": None}
        if item.kind == "text":
            return asked, {"solution": item.latex.get("solution", ""), "marks": []}
        question, answer = parameters.parameter(item, given.loss)
        return asked | question, answer
    subject = subjects[given]
    facts = subject.facts if item.kind in ("calibration", "text") else subject.bounded_facts
    asked["loss"] = {name: facts[name] for name in ("definition", "v", "noun")}
    asked["same_as"] = next((other.number for other in same if other.number != item.number), None)
    if item.kind == "text":
        return asked, {"solution": item.latex.get("solution", ""), "marks": []}
    question, answer = _BUILDERS[item.kind](ExerciseSetting(item, subject, turn + 3 * len(earlier), shown))
    # A solution points back to the one that minimized the same risk.
    needs_risk = item.kind in _WITH_BAYES_RISK
    with_risk = [other for other in same if needs_risk and other.kind in _WITH_BAYES_RISK]
    solved_in = next((other.label for other in (*with_risk, *same) if other.kind != "text"), None)
    answer |= {"loss": facts, "solved_in": solved_in, "needs_risk": needs_risk, "had_risk": bool(with_risk)}
    finds_risk = item.kind in _ABOUT_BAYES_RISK and not any(other.kind in _ABOUT_BAYES_RISK for other in same)
    work = {"minimizes": solved_in is None, "finds_risk": finds_risk}
    return asked | question, answer | {"marks": marking_scheme(item.kind, item.points, **work) if item.points else []}
