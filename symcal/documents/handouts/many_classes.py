"""The exercise on a loss of a whole vector: its best prediction at plain probabilities, and what that shows."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice, permutations
from typing import Any

import sympy as sp

from symcal.convex.affine import Vector
from symcal.documents.derivations.one_versus_rest import approximated, decimal, decimals
from symcal.documents.handouts import variants, vector_working
from symcal.documents.handouts.marks import shared_out
from symcal.documents.handouts.plan import Item, TitledLoss
from symcal.documents.handouts.sections import multiclass
from symcal.documents.handouts.subjects import decided
from symcal.errors import InputError
from symcal.model.vector_loss import K, y
from symcal.multiclass.bayes_risk import optimum
from symcal.multiclass.problem import Problem
from symcal.proof.steps import Named, Step, chain, step
from symcal.proof.written import Factors, Terms
from symcal.reals import sign_of
from symcal.reals.algebra.shortest_form import size
from symcal.reals.attempts import optional
from symcal.report.analyze import analyze
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import HALF, eta

Facts = dict[str, Any]

MOST_CLASSES, MOST_TRIED, MOST_MISSES = 4, 16, 4
LARGEST_NUMBER, LONGEST_ENTRY = 400, 10


def _on_top(point: Vector) -> tuple[int, ...]:
    return tuple(k for k, entry in enumerate(point, 1) if all(sign_of(entry - other) >= 0 for other in point))


def plainly(point: Vector) -> Vector:
    """log(0.2) for -log(5), as it comes out of the equations."""
    if any(entry.has(sp.log) for entry in point) and all(sp.exp(entry).is_Rational for entry in point):
        return tuple(sp.log(inside, evaluate=inside == 1) for inside in decimals([sp.exp(entry) for entry in point]))
    return decimals(point)


def _largest_number(best: Step) -> int:
    return max(max(abs(int(x.p)), int(x.q)) for x in sp.Tuple(*best["eta"], *best["point"]).atoms(sp.Rational))


def _is_friendly(best: Step) -> bool:
    return max(map(size, best["point"])) <= LONGEST_ENTRY and _largest_number(best) <= LARGEST_NUMBER


def _decoded(probabilities: Vector, point: Vector) -> Step:
    wrong = tuple(k for k in _on_top(point) if k not in _on_top(probabilities))
    return step("best", eta=probabilities, point=point, top=_on_top(point), wrong=wrong)


def _best(problem: Problem, probabilities: Vector) -> Step | None:
    """Of the best predictions that the engine knows exactly, one that errs if any does."""
    best = optional(partial(optimum, problem, probabilities))
    if best is None or not best.exact or best.prediction is None:
        return None
    points = [point for point in (best.prediction, *best.others) if all(entry.is_finite for entry in point)]
    found = [_decoded(probabilities, point) for point in points]
    return max(found, key=lambda each: bool(each["wrong"]), default=None)


def _working(problem: Problem, best: Step) -> Step | None:
    ways = vector_working.by_slopes, vector_working.by_lower_bounds
    return next(filter(None, (optional(partial(way, problem, best["eta"], best["point"])) for way in ways)), None)


def _candidates(problem: Problem, holds: bool) -> Iterator[Step]:
    """With round numbers first. For a loss that is not calibrated, only those that show it."""
    misses = 0
    for vector in sorted(variants.vectors(problem.labels), key=lambda each: (max(x.q for x in each) > 10, max(each))):
        for probabilities in [vector] if problem.symmetric or holds else permutations(vector):
            if (best := _best(problem, probabilities)) is None and (misses := misses + 1) >= MOST_MISSES:
                return
            if best is not None and _is_friendly(best) and (holds or best["wrong"]):
                yield best


def _example(item: Item, problem: Problem, holds: bool, turn: int) -> Step | None:
    if item.eta is not None:
        return _best(problem, item.eta)

    def effort(best: Step) -> tuple[bool, int]:
        """At 1/2 a hinge has several best predictions, and on an edge of the simplex equations do not suffice."""
        is_on_an_edge = problem.domain == "simplex" and 0 in best["point"]
        return is_on_an_edge or (not holds and HALF in best["eta"]), _largest_number(best)

    found = sorted(islice(_candidates(problem, holds), MOST_TRIED), key=effort)[: variants.FEWEST_CHOICES]
    if not found:
        return None
    best = variants.chosen(found, turn)
    return _decoded(*(variants.rotated(best[key], turn) for key in ("eta", "point"))) if problem.symmetric else best


def _least_risk(problem: Problem, best: Step, is_written_out: bool) -> Any:
    costs = [problem.table.value(loss, best["point"]) for loss in problem.table.losses]
    least = problem.risk_at(best["eta"], best["point"])
    named = Named("H", least, eta)
    if is_written_out:
        return chain(named, "=", Terms(*map(Factors, decimals(best["eta"]), costs)), "=", decimal(least))
    return approximated(named, decimal(least))


def _general_proof(item: Item, given: TitledLoss) -> tuple[Facts, Facts]:
    if item.eta is not None:
        raise item.table.fault("eta", "at these probabilities, symcal cannot find a best prediction by hand")
    found = multiclass(given)
    cause = "symcal has no example of this loss that can be worked by hand, so the solution is a general proof"
    warnings.warn(f"{item.table.place('loss')}: {cause}; read it before you set the exercise", stacklevel=2)
    marks = shared_out(item.points, [("argument", 3), ("verdict", 1)]) if item.points else []
    answer = {name: found[name] for name in ("holds", "reason", "steps")}
    return {"classes": found["classes"], "eta": None}, answer | {"scope": f"exercise{item.number}", "marks": marks}


def many_classes(item: Item, given: TitledLoss, turn: int) -> tuple[Facts, Facts]:
    loss: Any = given.loss
    if loss.outputs != K:
        raise InputError("this kind of exercise needs a loss of one entry for each class")
    if item.eta and (len(item.eta) > MOST_CLASSES or not all(entry.is_Rational and entry > 0 for entry in item.eta)):
        raise item.table.fault("eta", f"to be worked by hand, it must be at most {MOST_CLASSES} positive fractions")
    report = analyze(loss, classes=len(item.eta) if item.eta else loss.classes or 3, timeout=None)
    problem, holds = Workbench(report).problem, bool(decided(report.calibrated).holds)
    argument = sp.Symbol("p" if loss.prediction == "probability" else "s")
    asked = {"vector_loss": loss, "definition": chain(Named("L", loss.formula, y, argument), "=", loss.formula)}
    asked["has_positive_part"] = any(len(part.args) == 2 and 0 in part.args for part in loss.formula.atoms(sp.Max))
    best = _example(item, problem, holds, turn) if problem.labels <= MOST_CLASSES else None
    if best is None or (working := _working(problem, best)) is None:
        question, answer = _general_proof(item, given)
        return asked | question, answer
    is_smooth, point = working.rule == "slopes", plainly(best["point"])
    rule = vector_working.in_general(problem, best["eta"]) if is_smooth and holds else None
    stages = [("vector_risk", 1), ("gradient" if is_smooth else "lower_bound", 2), ("best_vector", 2), ("on_top", 1)]
    stages += [("any_probabilities", 2)] * (rule is not None)
    asked |= {"classes": problem.labels, "eta": decimals(best["eta"]), "shown_best": None if is_smooth else point}
    # Of several best predictions, a student might find one that teaches nothing.
    asked["one_of_several"] = point if is_smooth and not working["is_sole"] else None
    return asked | {"wants_rule": rule is not None, "wants_lesson": bool(best["wrong"])}, {
        "holds": holds,
        "best": best,
        "prediction": point,
        "variables": problem.table.variables,
        "likeliest": _on_top(best["eta"]),
        "risk": vector_working.written_risk(problem, best["eta"]),
        "working": working,
        "least": _least_risk(problem, best, not is_smooth),
        "ignores_shifts": vector_working.ignores_shifts(problem),
        "rule": rule,
        "general_slope": None if rule is None else vector_working.general_slope(problem),
        "marks": shared_out(item.points, stages) if item.points else [],
    }
