"""Questions on which predictions are best, and on the class that they choose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import sympy as sp

from symcal.binary.claims.minimizer import minimizer_set
from symcal.documents.derivations.one_versus_rest import decimals
from symcal.documents.handouts import variants
from symcal.documents.handouts.quiz.formulas import bayes_risk_at
from symcal.documents.handouts.quiz.questions import (
    Posed,
    QuizAnswer,
    QuizQuestion,
    holds,
    multichoice,
    numerical,
    shown,
)
from symcal.documents.handouts.subjects import Subject
from symcal.documents.narration.binary.terms import number, span
from symcal.multiclass.example import VectorExample
from symcal.proof.steps import Step, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import compare, point_between
from symcal.symbolic.symbols import HALF, exact

MOST_VECTORS = 40


def _optimal(subject: Subject, probability: sp.Expr) -> list[tuple[Bound, Bound]]:
    """Closed intervals that hold all minimizers, and all limits along which the least risk is approached."""
    segment = subject.analysis.envelope.at(at := subject.at(probability))
    return [(c.position(at), c.position(at)) if c.kind == "arc" else c.extent for c in segment.optimal]


def _one_best(subject: Subject, probability: sp.Expr) -> Bound:
    segment = subject.analysis.envelope.at(at := subject.at(probability))
    return (segment.attained or segment.optimal)[0].position(at)


def _wrong_sets(subject: Subject, probability: sp.Expr, turn: int) -> Iterator[tuple[str, sp.Set]]:
    analysis, other = subject.analysis, subject.at(1 - probability)
    yield "swapped", minimizer_set(analysis.envelope.at(other), other)
    parts = analysis.partition.pieces
    corners = [("corner", span(part.high, part.high)) for part in parts[:-1]]
    regions = [("whole_region", span(part.low, part.high, True, True)) for part in parts]
    # Those next to the minimizers are the likeliest slips.
    near = _optimal(subject, probability)[0][0]
    yield from (each for each in regions if isinstance(near, Form) and holds(each[1], near))
    yield from variants.rotated([*corners, *regions], turn)


def regions(posed: Posed) -> Iterator[QuizQuestion]:
    """Two sets differ if they hold different ones of the `points`, and a wrong one holds a point of higher risk."""
    subject, probability = posed.subject, exact(posed.asked["eta"])
    at, partition, least = subject.at(probability), subject.analysis.partition, subject.bayes_risk(probability)
    segment, swapped = (subject.analysis.envelope.at(subject.at(each)) for each in (probability, 1 - probability))
    best = [candidate.position(at) for candidate in segment.attained]
    places = [*best, *(c.position(1 - at) for c in swapped.attained), *(knot.at for knot in partition.knots)]
    places += [point_between(part.low, part.high, at) for part in partition.pieces]
    points = [place for place in places if isinstance(place, Form)]
    right = minimizer_set(segment, at)
    seen, wrong = [[holds(right, point) for point in points]], []
    if best:
        fault = step("has_minimizer", at=shown(best[0]), least=shown(least))
        wrong.append(QuizAnswer(step("minimizers", range=sp.S.EmptySet), fault))
    for name, values in _wrong_sets(subject, probability, posed.turn):
        held = [holds(values, point) for point in points]
        risks = ((point, partition.risk_at(at, point)) for point, is_in in zip(points, held, strict=True) if is_in)
        if held not in seen and (worse := next((pair for pair in risks if compare(pair[1], least) > 0), None)):
            seen.append(held)
            fault = step("not_minimal", names=(name,), at=shown(worse[0]), risk=shown(worse[1]), least=shown(least))
            wrong.append(QuizAnswer(step("minimizers", range=values), fault))
    yield from multichoice("which_minimizers", step("minimizers", range=right), wrong)
    yield from bayes_risk_at(posed)


def _top(predictions: Sequence[Bound], ties: Sequence[int]) -> int:
    return max(ties, key=lambda label: by_value(predictions[label - 1]))


def _decoded(predictions: Sequence[Bound], label: int) -> Step:
    entries = tuple(map(number, predictions))
    return step("decoded", predictions=decimals(entries), label=label)


def decode(posed: Posed) -> Iterator[QuizQuestion]:
    """Written as its point, a limit from one side would mislead. A consistent loss has no excess error to ask for."""
    subject, vector = posed.subject, tuple(map(exact, posed.asked["eta"]))
    example = subject.report.example(vector, ties=posed.asked["ties"])
    if example.exact:
        yield from _which_class(posed, example)
    if not posed.asked["has_choice"] and not (example.exact and subject.facts["verdicts"]["ovr_consistent"].holds):
        error = 1 - subject.at(vector[example.decoded - 1])
        slips = [(step("likeliest_taken"), subject.at(sp.S.Zero)), (step("whole_error", label=example.decoded), error)]
        yield from numerical("excess_error", subject.at(example.excess), slips)


def _which_class(posed: Posed, example: VectorExample) -> Iterator[QuizQuestion]:
    """A choice is wrong by an entry that is not optimal, or by a class that its entries do not predict."""
    subject, ties, vector = posed.subject, example.ties, example.eta
    best: list[Bound] = [float(entry) if entry.is_infinite else subject.at(entry) for entry in example.prediction]
    wrong, seen, labels = [], [best], {example.decoded, _top(best, ties)}
    for name, label in (("likeliest", _top([*map(subject.at, vector)], ties)), ("tie_rule", _top(best, ties[::-1]))):
        if label not in labels:
            labels.add(label)
            wrong.append(QuizAnswer(_decoded(best, label), step("wrong_class", names=(name,), label=example.decoded)))
    swapped = [_one_best(subject, 1 - entry) for entry in vector]
    scale = subject.at(sp.S(2) if posed.turn % 2 and subject.loss.prediction == "score" else HALF)
    scaled = [[each if isinstance(each, float) else each * scale for each in row] for row in (best, swapped)]
    slips: dict[str, list[Bound]] = {"swapped": swapped, "factor": scaled[0], "swapped factor": scaled[1]}
    slips["probability"] = list(map(subject.at, vector))
    for names, predictions in slips.items():
        faulty = [
            label
            for label, (entry, given) in enumerate(zip(vector, predictions, strict=True), 1)
            if all(compare(given, low) < 0 or compare(given, high) > 0 for low, high in _optimal(subject, entry))
        ]
        if faulty and all(any(map(compare, predictions, other)) for other in seen):
            seen.append(predictions)
            k = faulty[0] - 1
            facts = {"label": k + 1, "given": shown(predictions[k]), "best": shown(best[k])}
            fault = step("wrong_entry", names=tuple(names.split()), **facts)
            wrong.append(QuizAnswer(_decoded(predictions, _top(predictions, ties)), fault))
    yield from multichoice("which_class", _decoded(best, example.decoded), wrong)


def _outscored(subject: Subject, vector: Sequence[sp.Expr], label: int, ties: Sequence[int]) -> Step | None:
    """Why this class is never predicted: each optimal prediction of another class beats each of its own."""
    ends = [sorted(chain(*_optimal(subject, entry)), key=by_value) for entry in vector]
    own = ends[label - 1]
    for rival in ties:
        if compare((other := ends[rival - 1])[0], own[-1]) > 0:
            spread = {"own_varies": bool(compare(own[0], own[-1])), "rival_varies": bool(compare(other[0], other[-1]))}
            return step("outscored", rival=rival, lowest=shown(other[0]), highest=shown(own[-1]), **spread)
    return None


def counterexample(posed: Posed) -> Iterator[QuizQuestion]:
    subject, label, ties = posed.subject, posed.asked["wrong"], posed.asked["ties"]
    right = tuple(exact(row["eta"]) for row in posed.answer["example"]["rows"])
    wrong: dict[tuple[sp.Expr, ...], Step] = {}
    others = [right, *islice(variants.vectors(len(right)), MOST_VECTORS)]
    turned = (variants.rotated(each, start) for start in range(len(right)) for each in others)
    # Vectors with the same entry for this class come first, so that no entry gives the answer away.
    ranked = sorted(turned, key=lambda each: each[label - 1] != right[label - 1])
    for vector in ranked:
        is_error = any(compare(subject.at(entry), subject.at(vector[label - 1])) > 0 for entry in vector)
        if len(wrong) < 2 and is_error and (fault := _outscored(subject, vector, label, ties)):
            wrong[vector] = fault
    # Not always the right vector, which would stand out as the one that occurs in two orders.
    exchanged = list(variants.chosen([right, *wrong], posed.turn))
    top = max(range(len(right)), key=lambda k: by_value(subject.at(exchanged[k])))
    exchanged[label - 1], exchanged[top] = exchanged[top], exchanged[label - 1]
    wrong[tuple(exchanged)] = step("no_error")
    answers = (QuizAnswer(step("vector", entries=decimals(vector)), fault) for vector, fault in wrong.items())
    yield from multichoice("which_vector", step("vector", entries=decimals(right)), answers)
