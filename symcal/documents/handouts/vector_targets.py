"""What a section on a target shows of losses of a whole vector. The proofs are those of a derivation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.decision.inequalities import contains
from symcal.documents.derivations.one_versus_rest import decimals
from symcal.documents.handouts import variants
from symcal.documents.latex.numerals import alike
from symcal.documents.narration.multiclass import Narrator
from symcal.documents.narration.multiclass_loss import defined_loss
from symcal.documents.narration.multiclass_target import described, remedies
from symcal.model.regions import Vector, dot
from symcal.multiclass.problem import Problem
from symcal.multiclass.reductions.every_size import truthful
from symcal.multiclass.reductions.shifts import Softmax
from symcal.multiclass.rules import answer
from symcal.proof.multiclass import Answer
from symcal.proof.rules import Conclusion, NotDecided
from symcal.proof.steps import chain
from symcal.reals.attempts import optional
from symcal.report.workbench import Workbench
from symcal.wording.multiclass import NOT_SHOWN_CALIBRATED

Facts = dict[str, Any]

_MOST_ACTIONS = 10
_EXPERT_RIGHT = sp.Rational(7, 10)


def _costs_at(problem: Problem, eta: Vector) -> Facts:
    """Actions are counted from 1. For top-k, the `actions` are sets of classes."""
    target, labels = problem.target, problem.labels
    costs = [dot(row, eta) for row in target.cost_matrix(labels)]
    cheapest = [place for place, cost in enumerate(costs) if all(compare(cost, other) <= 0 for other in costs)]
    shown = (target.shown_action(place, labels) for place in range(len(costs)))
    actions = [sp.FiniteSet(*action) if isinstance(action, tuple) else action for action in shown]
    return {
        "eta": decimals(eta),
        "recorded": decimals(target.observed(eta, labels)),
        "actions": actions,
        "costs": alike(decimals(costs)),
        "cheapest": [actions[place] for place in cheapest],
        "is_telling": len(cheapest) == 1 and cheapest[0] != eta.index(max(eta)) % labels,
    }


def _examples(problem: Problem) -> list[Facts]:
    """Friendly distributions, first those at which the cheapest action is not to name the likeliest class."""
    target, labels = problem.target, problem.labels
    if problem.actions > _MOST_ACTIONS:
        return []
    vectors = [variants.rotated(vector, turn) for vector in variants.vectors(labels) for turn in range(labels)]
    if target.outcomes(labels) > labels:
        vectors = [tuple(share * x for share in (1 - _EXPERT_RIGHT, _EXPERT_RIGHT) for x in each) for each in vectors]
    region = target.allowed(labels)
    found = [_costs_at(problem, vector) for vector in vectors if contains(region, vector)]
    return sorted(found, key=lambda example: (len(example["cheapest"]), not example["is_telling"]))


def _one_and_the_rest(labels: int) -> Vector:
    share = sp.Symbol("eta_k", real=True)
    return share, 1 - share, *[sp.S.Zero] * (labels - 2)


def problem(studies: Sequence[Facts], repeat: int) -> Facts:
    """The `example` is worked in the section, and the one that is `asked` in its question."""
    found = Workbench(studies[0]["report"]).problem
    examples, is_rate = _examples(found), isinstance(found.target.noise, sp.Expr)
    return {
        "target": described(found),
        "recorded": found.target.observed(_one_and_the_rest(found.labels), found.labels)[0].expand()
        if is_rate
        else None,
        "example": examples[0] if examples else None,
        "asked": variants.chosen(examples[1:], 4 * repeat + 3) if examples[1:] else None,
    }


def _steps(report: Any, proof: Conclusion) -> tuple[Any, ...]:
    return tuple(part for case in Narrator(working=Workbench(report).working).cases(proof) for part in case.steps)


def _by_properness(found: Problem) -> Answer | NotDecided:
    """The engine tries its most general rules first, but this one has the proof to give in a lecture."""
    return answer("calibrated", found, (truthful, Softmax.then(_by_properness)), NOT_SHOWN_CALIBRATED)


def _failure(found: Problem, witness: Facts) -> Facts | None:
    """The distribution of a counterexample, with the cost of its action and of a cheapest one if it names an action."""
    if "eta" not in witness:
        return None
    at, action = _costs_at(found, witness["eta"]) if found.actions <= _MOST_ACTIONS else None, witness.get("action")
    action = sp.FiniteSet(*action) if isinstance(action, tuple) else action
    if at is None or action not in at["actions"] or action in at["cheapest"]:
        return {"eta": witness["eta"], "action": None}
    costs = [dot(row, witness["eta"]) for row in found.target.cost_matrix(found.labels)]
    dear, least = (costs[at["actions"].index(each)] for each in (action, at["cheapest"][0]))
    return {"eta": witness["eta"], "action": action, "rival": at["cheapest"][0], "costs": chain(dear, ">", least)}


def study(report: Any) -> Facts:
    """The names are those that the templates in multiclass/ use."""
    found, loss, verdict = Workbench(report).problem, report.loss, report.calibrated
    short = _by_properness(found) if verdict.holds else None
    cures = remedies(report, verdict.proof)
    bound = optional(lambda: report.transfer_bound) if verdict.holds else None
    return {
        **defined_loss(loss, found.classes),
        "loss": loss,
        "outputs": found.outputs,
        "on_simplex": loss.prediction == "probability",
        "target": described(found),
        "steps": _steps(report, short if short is not None and short.holds else verdict.proof),
        "tolerance_steps": None if found.target.noise is None else _steps(report, report.noise_tolerant.proof),
        "failure": _failure(found, verdict.witness or {}),
        "remedies": cures,
        "remedy": any(cure["kind"] == "advice" for cure in cures),
        "shared": None,
        "is_hopeless": False,
        "psi": None,
        "bound": bound.formula or None if bound else None,
    }
