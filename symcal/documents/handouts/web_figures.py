"""Which interactive figures the web page has. Each comes once, at the end of the first section that explains it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.giveaways import MINIMIZING, answering, is_same
from symcal.documents.handouts.plan import Item, TitledLoss
from symcal.documents.plots import interactive
from symcal.documents.plots.selection import has_simplex
from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.target import Target
from symcal.model.vector_loss import Entry, K, SumOver, VectorLoss, index, y
from symcal.report.analyze import analyze
from symcal.runtime.record import Record
from symcal.symbolic.unevaluated import replaced

# Exercises that ask for nothing that a figure shows.
_NOT_SHOWN = ("psi", "divergence", "text")


class Tab(Record):
    """`kind` names the macro of web/figures.html that says what to try."""

    kind: str
    title: str | None
    loss: TitledLoss
    report: Callable[[], Any]
    target: Target | None = None

    def repeats(self, other: Tab) -> bool:
        return (self.kind, self.target) == (other.kind, other.target) and is_same(self.loss, other.loss)


def _for_three_classes(loss: VectorLoss) -> Any:
    return analyze(loss, classes=3, timeout=None)


def _against_the_rest(loss: Loss) -> Any:
    k = index("k")
    own, other = replaced(loss.pos, {loss.variable: Entry(y)}), replaced(loss.neg, {loss.variable: Entry(k)})
    return _for_three_classes(VectorLoss("score", own + SumOver(other, k, sp.Ne(k, y))))


def _has_free_scores(loss: Loss) -> bool:
    """A loss of a vector has no bounds on its scores, and no integral in its formula."""
    is_whole_line = (loss.low, loss.high) == (-sp.oo, sp.oo)
    return is_whole_line and not loss.pos.has(sp.Integral) and not loss.neg.has(sp.Integral)


def _of_a_target(item: Item, facts: dict[str, Any]) -> Iterator[Tab]:
    for given, posed, study in zip(item.losses, item.posed, facts["studies"], strict=True):
        if facts["is_binary"] or has_simplex(study["report"]):
            kind = "binary_target" if facts["is_binary"] else "vector_target"
            yield Tab(kind, study["title"], given, partial(study.get, "report"), posed.target)


def _of_classification(course: Course, item: Item) -> Iterator[Tab]:
    for given in item.losses:
        loss = given.loss
        if isinstance(loss, VectorLoss):
            if item.kind == "multiclass" and loss.classes in (None, 3) and loss.outputs == K:
                yield Tab("multiclass", given.title, given, partial(_for_three_classes, loss))
            continue
        subject = course.subjects[given]
        if item.kind in (*MINIMIZING, "summary"):
            yield Tab("binary", subject.title, given, partial(getattr, subject, "report"))
        if item.kind in ("ranking", "common-mistake") and _has_free_scores(loss):
            yield Tab("one_versus_rest", subject.title, given, partial(_against_the_rest, loss))


def _warn_of_answers(course: Course, found: dict[int, list[tuple[Tab, str]]]) -> None:
    """A figure has values at every probability, so it can answer what the text of its section does not."""
    sections, causes = course.plan.sections, dict[str, Item]()
    for item in (item for item in course.items if item.kind not in _NOT_SHOWN):
        fresh = [loss for loss in item.losses if not answering(item, loss, sections)]
        for place, tabs in found.items():
            if any(is_same(tab.loss, loss) for tab, _ in tabs for loss in fresh):
                causes.setdefault((item.whole or item).table.place("loss"), sections[place])
    for key, source in causes.items():
        figure = f"the web page's figure in {source.table.path} ({source.kind})"
        warnings.warn(f"{key}: students can read values off {figure}, which has the same loss", stacklevel=5)


def figures(course: Course) -> dict[int, list[tuple[Tab, str]]]:
    """The HTML of each, by the place of its section. One that cannot be made is left out with a warning."""
    found: dict[int, list[tuple[Tab, str]]] = {}
    tried: list[Tab] = []
    for place, item in enumerate(course.plan.sections):
        for tab in _of_a_target(item, course.sections[place]) if item.posed else _of_classification(course, item):
            if any(map(tab.repeats, tried)):
                continue
            tried.append(tab)
            only = ("risk", "minimizer") if tab.kind == "binary_target" else ()
            options = replace(course.options, title=tab.title, only=only)
            try:
                with course.in_time(item):
                    figure = interactive.figure(tab.report(), options, is_embedded=True)
                found.setdefault(place, []).append((tab, figure))
            except (InputError, Undecided) as failure:
                warnings.warn(f"{failure}; the web page lacks a figure of {tab.title or 'this loss'}", stacklevel=4)
    _warn_of_answers(course, found)
    return found
