"""A multiclass derivation in the shape that a copy of the first release's `vector/derivation.tex` reads."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.documents.narration.multiclass import NarratedCase, Region
from symcal.documents.options import DocumentOptions
from symcal.documents.plots.simplex import simplex_picture
from symcal.errors import Undecided
from symcal.model.vector_loss import K, VectorLoss
from symcal.multiclass.closed_forms import bayes_source
from symcal.multiclass.problem import Problem
from symcal.report.workbench import Workbench

TEMPLATE = "vector/derivation.tex"

_WORDS = {True: "yes", False: "no", None: "not decided"}


def uses_copy(options: DocumentOptions, context: dict[str, Any]) -> bool:
    """Whether the user has such a copy, and none of its successor, and it has room for all that must be said."""
    folder = options.templates
    if folder is None or not (folder / TEMPLATE).is_file() or (folder / "multiclass/derivation.tex").is_file():
        return False
    lacks = {
        "a target": context["target"],
        "a choice of findings": options.only,
        "the terms of this loss": context["arrays"] or context["has_simplex"],
    }
    if lack := next((words for words, is_needed in lacks.items() if is_needed), None):
        warnings.warn(f"{folder / TEMPLATE} has no place for {lack}, so multiclass/ sets this document", stacklevel=2)
    return lack is None


def _ranges(report: Any, regions: list[Region]) -> dict[str, Any]:
    """The answers by the values of one symbol. With none listed, the template speaks of all values, or of some."""
    if len(regions) == 1:
        free = [(each.symbol, each.range) for each in report.loss.parameters]
        regions = [(regions[0][0], (*free, *[(K, sp.Interval(2, sp.oo))] * (report.classes == "K")))]
    symbols = {symbol for _, conditions in regions for symbol, _ in conditions}
    if len(symbols) != 1 or any(len(conditions) != 1 for _, conditions in regions):
        return {"variable": None, "regions": ()}
    sets = {word: [where[0][1] for holds, where in regions if holds is answer] for answer, word in _WORDS.items()}
    return {"variable": symbols.pop(), "regions": [(word, sp.Union(*parts)) for word, parts in sets.items() if parts]}


def _told_once(cases: tuple[NarratedCase, ...], told: set[str]) -> Iterator[NarratedCase]:
    """Here a rule is new once in the document, and not once in each theorem."""
    for case in cases:
        steps = []
        for rule, facts, _ in case.steps:
            steps.append((rule, facts, rule not in told))
            told.add(rule)
        yield replace(case, steps=tuple(steps))


def released_context(report: Any, context: dict[str, Any], member: VectorLoss) -> dict[str, Any]:
    """`context` is that of `multiclass/derivation.tex`, and `member` is the loss with a value for each parameter."""
    claims = {}
    for claim in context["claims"]:
        found = claim.counterexample
        claims[claim.name] = vars(claim) | _ranges(report, claim.regions) | {"verdict": getattr(report, claim.name)}
        if found and found["side"]:
            claims[claim.name]["counterexample"] = found | {"prediction": None}
    told: set[str] = set()
    parts = [claims[each.claim.name] | {"cases": tuple(_told_once(each.cases, told))} for each in context["proofs"]]
    sources: tuple[str, ...] = ()
    if context["bayes_risk"] is not None:
        with suppress(Undecided), Workbench(report).working():
            sources = bayes_source(Problem(member, Workbench(report).problem.classes))
    picture = context["picture"] and vars(context["picture"]) | {"is_numeric": True}
    if report.calibrated.holds and report.classes in (3, "K"):
        picture = vars(simplex_picture(Problem(member, 3), None, (), is_calibrated=True)) | {"is_numeric": False}
    views = {"claims": list(claims.values()), "parts": parts, "sources": sources, "picture": picture}
    return {name: value for name, value in context.items() if name != "proofs"} | views
