"""What one handout file teaches: the facts of its sections and exercises, from which every output is written."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from string import ascii_letters
from typing import Any

import sympy as sp

from symcal.documents.handouts import own_latex
from symcal.documents.handouts.exercises import Exercise, exercise
from symcal.documents.handouts.giveaways import answering, with_fresh_losses
from symcal.documents.handouts.plan import Item, Plan
from symcal.documents.handouts.sections import section
from symcal.documents.handouts.subjects import Subjects
from symcal.documents.latex.text import Tex
from symcal.documents.narration.multiclass import defined
from symcal.documents.options import DocumentOptions
from symcal.documents.rendering import Document, Page, render
from symcal.errors import InputError, Undecided
from symcal.proof.steps import Named, Statement
from symcal.runtime.deadline import check_time, time_limit
from symcal.runtime.decoding import decode
from symcal.symbolic.symbols import exact


def _scoped(latex: Tex, scope: str) -> Tex:
    """A part that may occur several times gets labels of its own."""
    return Tex(re.sub(r"\\(label|ref|eqref)\{", lambda command: f"{command[0]}{scope}:", latex))


def _without_proofs(latex: Tex) -> Tex:
    return Tex(re.sub(r"\\begin\{proof\}.*?\\end\{proof\}", "", latex, flags=re.DOTALL))


def _refuse_older_templates(plan: Plan, templates: list[Path]) -> None:
    """A copy from before a key existed would ignore it, and print an exam without its points.

    A copy that knows the key has the `mark` in its code. No mark is a word, which an edit might have added.
    """
    kinds, posed = [item.kind for item in plan.sections], [item for item in plan.sections if item.posed]
    unproved = [item for item in plan.sections if not item.proofs]
    asked_about = [item for item in unproved if item.kind == "consistency-theorem" and "questions" in kinds]
    for names, mark, key, items in (
        (("handout.tex",), ".proofs", "proofs", unproved),
        (("review.tex",), ".proofs", "proofs", asked_about),
        (("handout.tex",), ".heading(", "kind", [item for item in plan.sections if item.kind == "summary"]),
        (("handout.tex", *["closing.tex"] * ("takeaway" in kinds)), "targets.tex", "kind", posed),
        (("tasks.tex",), ".whole", "parts", [item.whole for item in plan.exercises if item.whole]),
        (("tasks.tex", "solutions.tex"), "marks.tex", "points", [item for item in plan.exercises if item.points]),
    ):
        for path in templates if items else ():
            is_copy = path.name in names and path.parent.name == "handouts"
            if is_copy and mark not in decode(path.read_bytes(), str(path)):
                table = items[0].table if key in items[0].table.values else plan.top
                cause = "would ignore this, as a copy from an earlier release does; edit a fresh copy of that template"
                raise table.fault(key, f"{path} {cause}")


def _rearranged(stationary: Statement) -> Statement:
    """h(t) = formula, with the probability that it stands for on the left."""
    formula = stationary.terms[-1]
    return Statement((Named("eta", stationary.terms[0]), formula), ("=",), stationary.where)


def _vectors_in(sections: list[dict[str, Any]]) -> set[tuple[sp.Expr, ...]]:
    examples = [part.get("example") for part in sections]
    examples += [loss["ovr"]["counterexample"] for part in sections for loss in part["losses"] if "ovr" in loss]
    shown = (example["eta"] for example in examples if example is not None and example.rule == "example")
    thresholds = {(at,) for part in sections for at, _ in part.get("problem", {}).get("ties", ())}
    return {tuple(sorted(map(exact, vector))) for vector in shown if vector} | thresholds


def preamble(plan: Plan) -> Tex:
    return own_latex.preamble(plan.macros, (latex for _, key, latex in plan.own_latex if key != "macros"))


class Course:
    """`templates` grows by those that each document reads."""

    def __init__(self, plan: Plan, options: DocumentOptions, variant: int, timeout: float | None) -> None:
        self.plan, self.options, self.variant, self._timeout = plan, options, variant, timeout
        self.subjects = Subjects()
        self.templates: list[Path] = []
        self.sections: list[dict[str, Any]] = []
        for place, item in enumerate(plan.sections):
            with self.in_time(item):
                self.sections.append(section(item, self.subjects, plan.sections[:place]))
        self.items = with_fresh_losses(plan.exercises, plan.sections)

    @contextmanager
    def in_time(self, item: Item) -> Iterator[None]:
        """Derivations do without what they cannot find in time. Here that would change the text, so it is an error."""
        with item.table.blamed(), time_limit(self._timeout):
            try:
                yield
            except (InputError, Undecided):
                check_time()
                raise
            check_time()

    def exercise(self, place: int, variant: int) -> Exercise:
        with self.in_time(item := self.items[place]):
            return exercise(item, self.subjects, variant - 1, self.items[:place], _vectors_in(self.sections))

    def exercises(self, variant: int) -> list[Exercise]:
        """One for each of `items`."""
        return [self.exercise(place, variant) for place in range(len(self.items))]

    def render(self, template: str, page: Page | None = None, **context: Any) -> Document:
        renamed = self.options.notation.values()
        shared: Mapping[str, Any] = {
            "topic": self.options.title or "Losses for classification",
            "macros": preamble(self.plan),
            "scoped": _scoped,
            "without_proofs": _without_proofs,
            "defined": defined,
            "rearranged": _rearranged,
            "letter": {name: Tex(rf"\bar{{{name}}}" if name in renamed else name) for name in ascii_letters},
        }
        losses = [loss.loss for item in self.plan.sections for loss in item.losses]
        losses += [loss.loss for item in self.items for loss in item.losses if loss.loss.parameters]
        # Students get the proofs of the general theorems too.
        untitled = replace(self.options, title=None, self_contained=True)
        document = render(f"handouts/{template}", {**shared, **context}, untitled, losses=losses, page=page)
        self.templates += document.inputs
        _refuse_older_templates(self.plan, self.templates)
        return document

    def documents(self) -> dict[str, Document]:
        """The handout, the exercise sheet and its solutions."""
        exercises = self.exercises(self.variant)
        for item in self.items:
            if item.losses and (source := answering(item, item.losses[0], self.plan.sections)):
                cause = (
                    f"students can look up the answer in {source.table.path} ({source.kind}), which has the same loss"
                )
                warnings.warn(f"{(item.whole or item).table.place('loss')}: {cause}", stacklevel=3)
        unmarked = [item for item in self.items if item.points is None]
        has_points = len(unmarked) < len(self.items)
        if has_points and unmarked:
            cause = "it has no points, unlike others, so the total leaves it out"
            warnings.warn(f"{unmarked[0].table.place()}: {cause}", stacklevel=3)
        sheet = {"variant": self.variant, "is_exam": has_points and self.options.title and not self.sections}
        contexts: dict[str, dict[str, Any]] = {
            "handout": {"sections": self.sections},
            "exercises": {**sheet, "exercises": [asked for asked, _ in exercises]},
            "solutions": {**sheet, "exercises": exercises, "sections": self.sections},
        }
        return {name: self.render(f"{name}.tex", **context) for name, context in contexts.items()}
