"""The LaTeX of all questions as HTML with formulas for MathJax, in one run of pandoc."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import Item
from symcal.documents.handouts.quiz.moodle import BankEntry
from symcal.documents.latex.text import Tex
from symcal.documents.pandoc import FOLDER, pandoc
from symcal.errors import InputError
from symcal.runtime.scratch import NoScratchSpace, scratch_folder


def refuse_outer_references(item: Item) -> None:
    owners = [owner for owner in (item.whole, item) if owner is not None]
    labels = re.findall(r"\\label\{(.*?)\}", " ".join(text for owner in owners for text in owner.latex.values()))
    for owner in owners:
        for key, text in owner.latex.items():
            if outer := [label for label in re.findall(r"\\(?:eq)?ref\{(.*?)\}", text) if label not in labels]:
                raise owner.table.fault(key, f"a question of the quiz stands alone, so it cannot refer to {outer[0]}")


def _with_texts(entry: BankEntry, change: Callable[[str], str]) -> BankEntry:
    text, solution = change(entry.text), change(entry.solution)
    answers = [(change(given) if isinstance(given, str) else given, change(why)) for given, why in entry.answers]
    return replace(entry, text=text, solution=solution, answers=answers)


def _converted(course: Course, pieces: Sequence[str]) -> list[str]:
    """quiz.lua turns each quotation into HTML of its own."""
    quotations = "\n\n".join(f"\\begin{{quote}}\n{piece}\n\\end{{quote}}" for piece in pieces)
    latex = course.render("paragraph.tex", text=Tex(quotations)).tex
    with scratch_folder() as folder:
        try:
            found: list[str] = json.loads(pandoc(latex, "markdown", folder, f"--lua-filter={FOLDER / 'quiz.lua'}"))
        except InputError as error:
            # Another engine would help the PDFs alone.
            raise InputError(re.sub(": [^:]*pdflatex engine", ", so a quiz cannot show it", str(error))) from None
    if len(found) != len(pieces):
        raise InputError("an environment that begins here must end here too")
    return found


def _blame_own_latex(course: Course) -> None:
    for table, key, latex in course.plan.own_latex:
        if table.path.startswith("exercises"):
            with table.blamed(key):
                _converted(course, [re.sub(r"\\(eq)?ref\{[^{}]*\}", "1", latex)])


def in_html(course: Course, entries: list[BankEntry]) -> list[BankEntry]:
    pieces: list[str] = []

    def collect(number: int, latex: str) -> str:
        pieces.append(re.sub(r"\\(label|ref|eqref)\{", lambda command: f"{command[0]}question{number}:", latex))
        return latex

    for number, entry in enumerate(entries):
        _with_texts(entry, partial(collect, number))
    try:
        converted = iter(_converted(course, pieces))
    except NoScratchSpace:
        raise
    except InputError:
        _blame_own_latex(course)
        raise
    return [_with_texts(entry, lambda _: next(converted)) for entry in entries]
