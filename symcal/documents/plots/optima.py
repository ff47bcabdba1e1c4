"""Three classes: the engine's optimum at each point of a lattice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import gcd
from typing import Any

import sympy as sp

from symcal.convex.exact_order import by_size, compare
from symcal.convex.linear_programs import fraction
from symcal.convex.optimum import Optimum, exactly
from symcal.decision.actions import regrets
from symcal.decision.inequalities import contains
from symcal.documents.plots.polygons import vertices_of
from symcal.errors import Undecided
from symcal.model import costs
from symcal.model.decoders import Argmax
from symcal.model.target import Target
from symcal.multiclass.bayes_risk import as_number, optimum
from symcal.multiclass.example import VectorExample, example
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.optimal_regions import exact
from symcal.reals.algebra.to_sympy import rational
from symcal.report.workbench import Workbench
from symcal.runtime.deadline import check_time, time_limit, time_share
from symcal.runtime.record import Record

STEPS = 20
_LIMITS_FOR_ALL = 3

Counts = tuple[int, int, int]


class LatticePoint(Record):
    """`best` are the cheapest actions, from 0. `reason` says why no optimum was proved; the `risk` may be known."""

    eta: tuple[sp.Expr, ...]
    ties: tuple[int, ...]
    best: tuple[int, ...]
    is_assumed: bool
    optimum: VectorExample | None = None
    risk: sp.Expr | None = None
    reason: str = ""

    @property
    def is_unbounded(self) -> bool:
        return self.risk is sp.S.NegativeInfinity


def action_name(target: Target, shown: Any) -> str:
    """`shown` is the action from 1, or for top-k its classes."""
    if isinstance(shown, tuple):
        return f"class{'es' * (len(shown) > 1)} {' and '.join(map(str, shown))}"
    if isinstance(target.costs, costs.CostMatrix):
        return f"action {shown}"
    return "abstain" if shown > 3 else f"class {shown}"


@contextmanager
def time_for_all_points(report: Any) -> Iterator[None]:
    """A few findings' worth, and less than is left, since what was found must still be drawn."""
    timeout = Workbench(report).timeout
    with time_share(0.8), time_limit(timeout and timeout * _LIMITS_FOR_ALL):
        yield


def _unsolved(target: Target, counts: Counts) -> LatticePoint:
    """Ties go to the costliest action, so that they hide no error."""
    eta = tuple(sp.Rational(count, STEPS) for count in counts)
    excesses = regrets(target, 3, eta)
    harm = [-share for share in eta] if isinstance(target.costs, costs.TopK) else excesses
    ties = sorted(range(1, len(harm) + 1), key=lambda place: by_size(-harm[place - 1]))
    best = tuple(action for action, excess in enumerate(excesses) if compare(excess, sp.S.Zero) == 0)
    return LatticePoint(eta, tuple(ties), best, contains(target.allowed(3), eta))


def unsolved_lattice(target: Target) -> dict[Counts, LatticePoint]:
    counts = ((STEPS - j - k, j, k) for k in range(STEPS + 1) for j in range(STEPS + 1 - k))
    return {each: _unsolved(target, each) for each in counts}


def _optimum(problem: Problem, eta: tuple[sp.Expr, ...]) -> Optimum:
    """The vertices come first, since they show every action that an optimum can stand for."""
    if (found := vertices_of(problem)) is None:
        best = optimum(problem, eta)
        return best.to_twelve_digits() or best
    least, (first, *others) = found.optimal(tuple(map(fraction, eta)))
    return exactly(rational(least), exact(first), tuple(map(exact, others)))


def _solved(bench: Workbench[Any], point: LatticePoint) -> LatticePoint:
    try:
        with bench.working(), time_share(0.5):
            check_time()
            problem, eta = bench.problem_at(point.eta)
            point = replace(point, risk=as_number(best := _optimum(problem, eta)))
            return point if point.is_unbounded else replace(point, optimum=example(problem, eta, point.ties, best))
    except Undecided as failure:
        return replace(point, reason=str(failure))


def _relabelled(solved: LatticePoint, point: LatticePoint) -> LatticePoint:
    """From the optimum of a symmetric loss at the same probabilities in rising order."""
    point = replace(point, risk=solved.risk, reason=solved.reason)
    if (found := solved.optimum) is None:
        return point
    rising = sorted(range(3), key=point.eta.__getitem__)
    prediction = tuple(found.prediction[rising.index(label)] for label in range(3))
    moved = replace(found, eta=point.eta, prediction=prediction, ties=point.ties, decoded=rising[found.decoded - 1] + 1)
    return replace(point, optimum=moved)


def lattice(report: Any) -> dict[Counts, LatticePoint]:
    """Coarser lattices come first, so that what a time limit leaves out is spread evenly."""
    bench, target = Workbench(report), Workbench(report).target
    with bench.working():
        points = unsolved_lattice(target)
        is_plain = isinstance(target.costs, costs.ZeroOne) and isinstance(target.decoder, Argmax)
        is_symmetric = is_plain and bench.problem.mixed.symmetric
    sources = {each: tuple(sorted(each)) if is_symmetric else each for each in points}
    needed = sorted((each for each in points if sources[each] == each), key=lambda each: (0 in each, -gcd(*each)))
    with time_for_all_points(report):
        solved: dict[tuple[int, ...], LatticePoint] = {each: _solved(bench, points[each]) for each in needed}
    return {each: solved.get(each) or _relabelled(solved[sources[each]], points[each]) for each in points}
