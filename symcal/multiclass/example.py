"""A worked example: what a loss predicts at given probabilities, and what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symcal.convex.curvature import shown_that
from symcal.convex.exact_order import by_size, compare
from symcal.convex.optimum import Optimum, exactly
from symcal.errors import Undecided
from symcal.multiclass.bayes_risk import as_number, optimum
from symcal.multiclass.decoding import Ties, decode, tie_order
from symcal.multiclass.forms.expansion import Vector, same
from symcal.multiclass.problem import Problem


@dataclass(frozen=True)
class VectorExample:
    """`prediction` is optimal if `exact`; otherwise its risk is the Bayes risk to 12 digits. -oo stands for a limit.

    `decoded` is its top class, counted from 1, and that of some optimum. `excess` is `max(eta) - eta[decoded]`.
    """

    eta: Vector
    prediction: Vector
    exact: bool
    bayes_risk: sp.Expr
    ties: tuple[int, ...]
    decoded: int
    excess: sp.Expr


def example(problem: Problem, eta: Vector, ties: Ties) -> VectorExample:
    """Of several optimal predictions that are known, it shows one on which the tie rule does worst."""
    order = tie_order(ties, len(eta))
    best = optimum(problem, eta)
    best = best.to_twelve_digits() or best
    if best.prediction is None:
        raise Undecided("no optimal prediction was found at these probabilities: the least risk may only be approached")
    known = (best.prediction, *best.others) if best.exact else (_with_proved_top(problem, eta, best, order),)
    prediction = min(known, key=lambda point: by_size(eta[decode(point, order) - 1]))
    decoded = decode(prediction, order)
    shown = prediction if best.exact else tuple(sp.Float(as_number(exactly(entry)), 15) for entry in prediction)
    excess = max(eta, key=by_size) - eta[decoded - 1]
    return VectorExample(eta, shown, best.exact, as_number(best), order, decoded, excess)


def _with_proved_top(problem: Problem, eta: Vector, best: Optimum, order: Sequence[int]) -> Vector:
    """The approximate optimum, once an optimal prediction is shown to decode to the same class.

    The risk may treat some classes as it does the top one. If no other is ever on top, the first of them can be.
    """
    point = best.prediction
    assert point is not None
    top = decode(point, order) - 1
    alike = [label - 1 for label in order if _interchangeable(problem, eta, top, label - 1)]
    no_shifts = (sp.S.Zero,) * len(eta)
    rival = next((k for k in range(len(eta)) if k not in alike and not best.outranked(k, no_shifts)), None)
    if rival is not None:
        if best.finer and (closer := replace(best.finer(), finer=None).to_twelve_digits()):
            return _with_proved_top(problem, eta, closer, order)
        first, second = sorted((top + 1, rival + 1))
        raise Undecided(f"classes {first} and {second} are too close to tell which is on top")
    mean = sp.Add(*(point[k] for k in alike)) / len(alike)
    level = tuple(mean if k in alike else entry for k, entry in enumerate(point))
    if len(alike) > 1 and decode(level, order) - 1 in alike and shown_that(lambda: _as_good(problem, eta, level, best)):
        return level
    swap = {top: alike[0], alike[0]: top}
    return tuple(point[swap.get(k, k)] for k in range(len(point)))


def _interchangeable(problem: Problem, eta: Vector, first: int, second: int) -> bool:
    """True only if swapping the two entries of a prediction never changes its risk."""
    if first == second or problem.symmetric:
        return compare(eta[first], eta[second]) == 0
    risk = problem.table.risk(eta)
    return same(risk, problem.table.swapped(risk, first, second))


def _as_good(problem: Problem, eta: Vector, point: Vector, best: Optimum) -> bool:
    risk = problem.risk_at(eta, point)
    return not risk.has(sp.nan, sp.zoo, sp.oo, -sp.oo) and bool(Optimum(best.low, risk).to_twelve_digits())
