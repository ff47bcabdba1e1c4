"""What a section on a target shows of losses of a whole vector. The proofs are those of a derivation."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.decision.inequalities import contains
from symcal.documents.derivations.one_versus_rest import decimals
from symcal.documents.handouts import variants
from symcal.documents.narration.multiclass import Narrator
from symcal.documents.narration.multiclass_loss import defined_loss
from symcal.documents.narration.multiclass_target import described, remedies
from symcal.model.regions import Vector, dot
from symcal.model.verdict import Verdict
from symcal.multiclass.problem import Problem
from symcal.reals.attempts import optional
from symcal.report.workbench import Workbench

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
        "costs": decimals(tuple(costs)),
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


def problem(report: Any, repeat: int) -> Facts:
    """The `example` is worked in the section, and the one that is `asked` in its question."""
    found = Workbench(report).problem
    examples, is_rate = _examples(found), isinstance(found.target.noise, sp.Expr)
    return {
        "target": described(found),
        "recorded": found.target.observed(_one_and_the_rest(found.labels), found.labels)[0].expand()
        if is_rate
        else None,
        "example": examples[0] if examples else None,
        "asked": variants.chosen(examples[1:], 4 * repeat + 3) if examples[1:] else None,
    }


def _steps(report: Any, verdict: Verdict) -> tuple[Any, ...]:
    assert verdict.proof is not None
    return tuple(
        part for case in Narrator(working=Workbench(report).working).cases(verdict.proof) for part in case.steps
    )


def study(report: Any) -> Facts:
    """The names are those that the templates in vector/ use."""
    found, loss, verdict = Workbench(report).problem, report.loss, report.calibrated
    witness = verdict.witness or {}
    cures = remedies(report, verdict.proof)
    bound = optional(lambda: report.transfer_bound) if verdict.holds else None
    return {
        **defined_loss(loss, found.classes),
        "loss": loss,
        "outputs": found.outputs,
        "on_simplex": loss.prediction == "probability",
        "target": described(found),
        "steps": _steps(report, verdict),
        "tolerance_steps": None if found.target.noise is None else _steps(report, report.noise_tolerant),
        "fails_at": witness.get("eta"),
        "remedies": cures,
        "remedy": any(cure["kind"] == "advice" for cure in cures),
        "shared": None,
        "psi": None,
        "bound": bound.formula or None if bound else None,
    }
