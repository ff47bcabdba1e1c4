"""Whether a loss of probabilities is least at the truth."""

from dataclasses import replace
from functools import partial

from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.scoring_rules import better_report, holder, smooth_rule
from symcal.multiclass.reductions.to_binary import as_two_classes
from symcal.multiclass.rules import answer, first_if_any, stated
from symcal.multiclass.theorems.separable_properness import separable_properness
from symcal.proof.multiclass import Answer
from symcal.proof.multiclass_properness import BetterReport, EqualReport, Properness, StrictlyProper
from symcal.proof.rules import NotDecided
from symcal.wording.multiclass import NOT_SHOWN_PROPER, NOT_SHOWN_STRICT

THEOREMS = [
    replace(theorem, find=partial(Problem.once, find=theorem))
    for theorem in (separable_properness, holder, smooth_rule)
]


def by_theorem(problem: Problem) -> Properness | None:
    return first_if_any(THEOREMS, problem)


def proper(problem: Problem, *, strictly: bool) -> Answer | NotDecided:
    claim, theorem = "strictly_proper" if strictly else "proper", by_theorem(problem)
    if theorem is not None and theorem.proper and strictly:
        if theorem.strict is None:
            return NotDecided(NOT_SHOWN_STRICT)
        argument = StrictlyProper(theorem) if theorem.strict else EqualReport(theorem, example=theorem.example)
        return stated(claim, problem, argument)
    if theorem is not None and (theorem.proper or not problem.concrete):
        return stated(claim, problem, theorem)
    searches = (better_report, as_two_classes(claim)) if problem.concrete else ()
    # The failures of the theorems are remembered, and may say best why the claim stays undecided.
    found = answer(claim, problem, (*searches, *(THEOREMS if theorem is None else ())), NOT_SHOWN_PROPER)
    if isinstance(found, Answer) and isinstance(found.argument, BetterReport):
        return replace(found, argument=replace(found.argument, theorem=theorem))
    return found
