"""Calibration of a piecewise-linear loss: no vertex may be optimal where one of its top classes is wrong."""

from itertools import product

import sympy as sp
from flint import fmpq

from symcal.convex.linear_programs import fraction, nonnegative_solution
from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.expansion import Vector, wrong_on_top
from symcal.multiclass.problem import Optimum, Problem, exactly, shown, unbounded, witness
from symcal.multiclass.procedures.piecewise_linear import Polyhedral, Row, decreasing, expected
from symcal.multiclass.procedures.small_fractions import probabilities, unit
from symcal.proof.steps import step
from symcal.reals.algebra.to_sympy import rational


def _exact(row: Row) -> Vector:
    return tuple(map(rational, row))


def vertex_test(problem: Problem) -> Verdict | None:
    found = problem.polyhedral if problem.concrete else None
    if found is None:
        return None
    count = problem.count
    if found.descent:
        label, direction = found.descent
        return unbounded(unit(label, count), direction=direction)
    for eta in probabilities(count, problem.symmetric):
        if (verdict := _refuted(found, eta)) is not None:
            return verdict
    slack = [tuple(fmpq(-(row == column)) for column in range(count)) for row in range(count)]
    certificates = []
    for (losses, tops), point in found.vertices.items():
        if problem.symmetric and not decreasing(point):
            continue
        gaps = [tuple(a - b for a, b in zip(losses, other, strict=True)) for other in found.frontier]
        for top, rival in product(tops, range(count)):
            if top == rival:
                continue
            # If sum(weight*gap) >= e_rival - e_top, then eta_rival <= eta_top wherever the vertex is optimal.
            difference = tuple(fmpq((place == rival) - (place == top)) for place in range(count))
            weights = nonnegative_solution([*gaps, *slack], difference)
            if weights is None:
                return _counterexample(found, gaps, difference)
            used = tuple(
                (rational(weight), _exact(found.frontier[place]))
                for place, weight in weights.items()
                if place < len(gaps) and weight
            )
            certificates.append((_exact(point), _exact(losses), top + 1, rival + 1, used))
    proof = step(
        "vertex_certificates",
        hyperplanes=found.arrangement.size,
        frontier=tuple(map(_exact, found.frontier)),
        certificates=tuple(certificates),
        symmetric=problem.symmetric,
    )
    reason = (
        "the loss is piecewise linear, and each of its vertices is optimal only where its top classes are likeliest"
    )
    return Verdict(True, reason, steps=(proof,))


def _refuted(found: Polyhedral, eta: Vector) -> Verdict | None:
    row = tuple(map(fraction, eta))
    least, points = found.optimal(row)
    for point in map(_exact, points):
        if (wrong := wrong_on_top(eta, point)) is not None:
            risks = sorted((expected(row, losses), losses) for losses in found.frontier)
            proof = step(
                "optimal_vertex",
                hyperplanes=found.arrangement.size,
                eta=eta,
                prediction=point,
                wrong=wrong + 1,
                risk=rational(least),
                risks=tuple((_exact(losses), rational(risk)) for risk, losses in risks),
            )
            reason = f"at eta = {shown(eta)} the prediction {shown(point)} is optimal and has class {wrong + 1} on top"
            return Verdict(False, reason, witness(eta, wrong, point), (proof,))
    return None


def _counterexample(found: Polyhedral, gaps: list[Row], difference: Row) -> Verdict:
    """By Farkas' lemma there are weights >= 0 on the labels with gap.eta <= 0 for every gap, and difference.eta = 1."""
    rows = len(gaps) + 1
    columns = [[*(gap[label] for gap in gaps), entry] for label, entry in enumerate(difference)]
    slack = [[fmpq(row == column) for row in range(rows)] for column in range(len(gaps))]
    weights = nonnegative_solution(columns + slack, [*[fmpq(0)] * len(gaps), fmpq(1)])
    if weights is not None:
        masses = [rational(weights.get(label, fmpq(0))) for label in range(len(difference))]
        if (verdict := _refuted(found, tuple(mass / sp.Add(*masses) for mass in masses))) is not None:
            return verdict
    raise Undecided("a linear program was too badly scaled for its answer to be confirmed in exact arithmetic")


def best_vertex(problem: Problem, eta: Vector) -> Optimum | None:
    found = problem.polyhedral if all(entry.is_Rational for entry in eta) else None
    if found is None:
        return None
    row = tuple(map(fraction, eta))
    if not found.bounded(row):
        return exactly(-sp.oo)
    least, points = found.optimal(row)
    return exactly(rational(least), _exact(points[0]), tuple(map(_exact, points[1:])))
