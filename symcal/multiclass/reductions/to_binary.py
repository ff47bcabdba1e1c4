"""Multiclass losses that the binary engine decides: one-versus-rest, and any loss of two classes in one variable."""

from collections.abc import Callable

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import one_versus_rest
from symcal.binary.claims.evidence import envelope_steps
from symcal.binary.claims.registry import claims_of
from symcal.binary.envelope import branches
from symcal.convex.exact_order import by_size
from symcal.model.loss import Loss
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Optimum, Problem, exactly, shown, unbounded, witness
from symcal.proof.steps import Step, step
from symcal.reals.algebra.to_sympy import expression
from symcal.symbolic import symbols
from symcal.symbolic.symbols import q, t


def _clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")


def _each_class(problem: Problem) -> Analysis | None:
    loss = problem.separable if problem.domain == "scores" else None
    if loss is None:
        return None
    return Analysis(Loss("score", loss.own, loss.other, -sp.oo, sp.oo, problem.loss.parameters))


def _binary_step(rule: str, analysis: Analysis, **facts: Vector) -> Step:
    loss = analysis.loss
    # Under a free parameter the envelope is not one fixed table.
    slopes, envelope = (None, None) if loss.parameters else envelope_steps(analysis)
    return step(rule, pos=loss.pos, neg=loss.neg, x=loss.variable, slopes=slopes, envelope=envelope, **facts)


def _sides(analysis: Analysis, eta: Vector) -> Vector:
    """Whence each score of a clash is approached. Likeliest classes have their lowest optimum, others their highest."""
    sides = {}
    for entry in set(eta):
        at = analysis.number(entry)
        best = analysis.envelope.at(at).optimal[0 if entry == eta[0] else -1]
        sides[entry] = sp.Integer(0 if best.attained or expression(best.position(at)).is_infinite else best.place[1])
    return tuple(sides[entry] for entry in eta)


def as_one_versus_rest(problem: Problem) -> Verdict | None:
    analysis = problem.once(_each_class)
    if analysis is None:
        return None
    form = _binary_step("one_versus_rest", analysis)
    if one_versus_rest.inconsistency(analysis, problem.classes) is None:
        reason = "it is a one-versus-rest loss in which the likeliest class always has the one highest optimal score"
        return Verdict(True, reason, steps=(form, step("binary_ordered")))
    if problem.concrete:
        found = one_versus_rest.ovr_consistent(analysis, problem.count)
        eta, scores = ((found.witness or {})[key] for key in ("eta", "prediction"))
        if found.steps[-1].rule == "unbounded_risk":
            return unbounded(eta, direction=tuple(sp.sign(s) if s.is_infinite else sp.S.Zero for s in scores))
        sides = _sides(analysis, eta)
        wrong = max((k for k in range(len(eta)) if eta[k] != eta[0]), key=lambda k: (by_size(scores[k]), sides[k]))
        side = sides if any(sides) else None
        reason = f"it is a one-versus-rest loss, and {_clause(found.reason)}"
        proof = step("binary_clash", eta=eta, prediction=scores, side=side)
        return Verdict(False, reason, witness(eta, wrong, scores, side=side), (form, proof))
    reason = "it is a one-versus-rest loss in which a less likely class can have the highest optimal score"
    if one_versus_rest.inconsistency(analysis, problem.count) is not None:
        return Verdict(False, reason, steps=(form, step("binary_disordered", classes=problem.count)))
    fewest = None if problem.loss.parameters else one_versus_rest.fewest_failing_classes(analysis)
    if fewest is None:
        return None
    steps = (form, step("binary_disordered", classes=fewest))
    return Verdict(False, reason, None, steps, sp.Range(3, fewest), sp.Range(fewest, sp.oo))


def _best(analysis: Analysis, probability: sp.Expr) -> tuple[sp.Expr, Vector]:
    """The binary Bayes risk, and the lowest and highest optimal predictions unless they are one-sided limits."""
    at = analysis.number(probability)
    optimal = analysis.envelope.at(at).optimal
    places = [(candidate, expression(candidate.position(at))) for candidate in (optimal[0], optimal[-1])]
    usable = tuple(place for candidate, place in places if candidate.attained or place.is_infinite)
    return expression(analysis.envelope.risk(at)), usable


def one_versus_rest_optimum(problem: Problem, eta: Vector) -> Optimum | None:
    analysis = problem.once(_each_class)
    if analysis is None or problem.separable is None:
        return None
    best = {entry: _best(analysis, entry) for entry in set(eta)}
    risk = problem.separable.constant + sp.Add(*(best[entry][0] for entry in eta))
    if risk == -sp.oo or not all(places for _, places in best.values()):
        return exactly(risk)
    top = max(eta, key=by_size)
    favourable, adverse = (tuple(best[entry][1][-((entry == top) == side)] for entry in eta) for side in (True, False))
    return exactly(risk, favourable, (adverse,))


def one_versus_rest_share(problem: Problem) -> Callable[[sp.Expr], sp.Expr] | None:
    """The binary Bayes risk in closed form."""
    analysis = problem.once(_each_class)
    formula = None if analysis is None else branches.bayes_risk_formula(analysis)
    return None if formula is None else lambda entry: formula.xreplace({symbols.eta: entry})


def _two_classes(problem: Problem) -> Analysis | None:
    if problem.classes != 2 or len(problem.chart.free) != 1:
        return None
    simplex = problem.domain == "simplex"
    pos, neg = (problem.table.at(loss, problem.chart.point([q if simplex else t])) for loss in problem.table.losses)
    low, high = (sp.S.Zero, sp.S.One) if simplex else (-sp.oo, sp.oo)
    return Analysis(Loss(problem.loss.prediction, pos, neg, low, high, problem.loss.parameters))


def two_class_claim(problem: Problem, claim: str = "calibrated") -> Verdict | None:
    analysis = problem.once(_two_classes)
    if analysis is None:
        return None
    binary, form = (
        claims_of(analysis.loss, 2)[claim],
        _binary_step("two_classes", analysis, point=problem.chart.point([analysis.loss.variable])),
    )
    if not problem.concrete:
        holds = binary.flaw(analysis) is None
        reason = f"with two classes it is a binary loss, which is {'' if holds else 'not '}{claim.replace('_', ' ')}"
        return Verdict(holds, reason, steps=(form, step("binary_claim", claim=claim, holds=holds, reason=None)))
    found = binary.verdict(analysis)
    witness = found.witness and found.witness | {
        "eta": (found.witness["eta"], 1 - found.witness["eta"]),
        "prediction": problem.chart.point([found.witness["prediction"]]),
    }
    variable = analysis.loss.variable
    if witness and "side" in witness:
        witness["side"] = tuple(witness["side"] * sp.sign(entry.diff(variable)) for entry in form["point"])
    reason = (
        f"it is a binary loss of the prediction {shown(problem.chart.point([variable]))}, and {_clause(found.reason)}"
    )
    proof = step("binary_claim", claim=claim, holds=found.holds, reason=found.reason)
    return Verdict(found.holds, reason, witness, (form, proof))


def two_class_optimum(problem: Problem, eta: Vector) -> Optimum | None:
    analysis = problem.once(_two_classes)
    if analysis is None:
        return None
    risk, places = _best(analysis, eta[0])
    points = [problem.chart.point([place]) for place in places if risk != -sp.oo]
    return exactly(risk, points[0], tuple(points[1:])) if points else exactly(risk)
