"""The exercises as a bank of questions for Moodle: a category for each, with several variants."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.quiz import formulas, predictions, vectors, verdicts
from symcal.documents.handouts.quiz.markup import in_html, refuse_outer_references
from symcal.documents.handouts.quiz.moodle import BankEntry, bank
from symcal.documents.handouts.quiz.questions import Accepted, Posed, QuizQuestion
from symcal.documents.handouts.variants import chosen
from symcal.documents.latex.notation import Notation, scripted
from symcal.documents.latex.structures import Printer
from symcal.documents.latex.text import Tex
from symcal.errors import InputError
from symcal.proof.steps import step

VARIANTS, MOST_TRIED = 5, 10

BUILDERS: dict[str, Callable[[Posed], Iterator[QuizQuestion]]] = {
    "minimizer": formulas.minimizer,
    "regions": predictions.regions,
    "bayes-risk": formulas.bayes_risk,
    "psi": formulas.psi,
    "calibration": verdicts.calibration,
    "properness": verdicts.properness,
    "divergence": formulas.divergence,
    "costs": formulas.costs,
    "abstention": formulas.abstention,
    "noise": formulas.noise,
    "parameter": verdicts.parameter,
    "decode": predictions.decode,
    "counterexample": predictions.counterexample,
    "multiclass": vectors.multiclass,
    "text": lambda posed: iter([QuizQuestion("essay", step("essay"))]),
}
_FORMS = {"multichoice": "Multiple choice", "numerical": "Numerical", "essay": "Essay"}
_PIECE = re.compile(r"^%piece$", re.MULTILINE)


def _posed(course: Course, place: int, variant: int) -> Posed:
    """As if no exercise came before it."""
    try:
        item, (asked, answer) = course.items[place], course.exercise(place, variant)
    except InputError as error:
        raise InputError(f"{error} (in variant {variant}, which is part of the quiz)") from None
    subject: Any = course.subjects[chosen(item.losses, variant - 1)] if "loss" in answer else None
    answer = answer | {"solved_in": None, "had_risk": False}
    return Posed(asked | {"same_as": None}, answer, subject, place + variant - 1)


def _pieces(course: Course, posed: Posed, variant: int, **context: Any) -> list[str]:
    """Choices are shuffled, so they are printed `in_full`, without abbreviations that another would define."""
    parameters = [each.symbol for item in course.items for given in item.losses for each in given.loss.parameters]
    notation = partial(Notation, course.options.notation, parameters)
    printer = Printer(notation())
    # Looked up apart, or psi would count as printed and clash with a symbol renamed to it.
    printer.rename("psi_inverse", scripted(notation()["psi"], "^", "-1"))
    context |= {"is_quiz": True, "variant": variant, "asked": posed.asked, "it": posed.answer}
    document = course.render("quiz.tex", in_full=lambda formula: Tex(printer(formula)), **context)
    return _PIECE.split(document.tex)[1:]


def _entries(course: Course, place: int) -> list[BankEntry]:
    """Their texts are still LaTeX."""
    item = course.items[place]
    titles = item.whole.title if item.whole else None, item.title or item.kind.replace("-", " ").capitalize()
    number = item.label.zfill(len(item.label) + len(str(course.items[-1].number)) - len(str(item.number)))
    heading = f"{number} {': '.join(filter(None, titles))}"
    found: dict[tuple[str, ...], BankEntry] = {}
    counts, met, repeats = Counter[str](), list[dict[str, Any]](), 0
    for variant in range(course.variant, course.variant + MOST_TRIED):
        if (counts and min(counts.values()) >= VARIANTS) or repeats >= max(len(item.losses), 1):
            break
        if (posed := _posed(course, place, variant)).asked in met:
            repeats += 1
            continue
        met, repeats = [*met, posed.asked], 0
        with course.in_time(item):
            questions = [each for each in BUILDERS[item.kind](posed) if counts[each.form] < VARIANTS]
        solution = None
        for question in questions:
            text, closing, *rest = _pieces(course, posed, variant, question=question)
            if (key := (text, *rest[:1])) in found:
                continue
            solution = solution or _pieces(course, posed, variant, question=None)[0]
            answers = [
                (answer.given if isinstance(answer.given, Accepted) else given, feedback)
                for answer, given, feedback in zip(question.answers, rest[::2], rest[1::2], strict=True)
            ]
            counts[question.form] += 1
            category = course.options.title or "Losses for classification", heading, _FORMS[question.form]
            name = f"{heading} (variant {variant})"
            found[key] = BankEntry(category, name, question.form, item.points or 1, text, closing + solution, answers)
    if not found:
        raise item.table.fault(None, "a quiz needs one answer that a student can enter, and this exercise has none")
    entries = sorted(found.values(), key=lambda entry: entry.form)
    return entries if len(counts) > 1 else [replace(entry, category=entry.category[:-1]) for entry in entries]


def contents(course: Course, path: Path) -> dict[Path, bytes]:
    for item in course.items:
        refuse_outer_references(item)
    entries = [entry for place in range(len(course.items)) for entry in _entries(course, place)]
    return {path: bank(in_html(course, entries))}
