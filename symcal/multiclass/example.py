"""A worked example: what a loss predicts at given probabilities, and what that costs."""

from dataclasses import dataclass
from functools import partial

import sympy as sp

from symcal.convex.curvature import shown_that
from symcal.convex.exact_order import by_size, compare
from symcal.convex.optimum import Optimum, exactly
from symcal.errors import Undecided
from symcal.multiclass.bayes_risk import as_number, optimum
from symcal.multiclass.decoding import Ties, decode, tie_order
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem

# Two predictions are told apart if their risks differ by this many widths of the bracket on the Bayes risk.
_MARGIN = 1000


@dataclass(frozen=True)
class VectorExample:
    """`prediction` is optimal if `exact`; otherwise its risk is the Bayes risk to 12 digits. -oo stands for a limit.

    `decoded` is its top class, counted from 1, and `excess` is `max(eta) - eta[decoded]`.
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
    if best.prediction is None:
        raise Undecided("no optimal prediction was found at these probabilities: the least risk may only be approached")
    known = (best.prediction, *best.others) if best.exact else (_with_ties(problem, eta, best, best.prediction),)
    prediction = min(known, key=lambda point: by_size(eta[decode(point, order) - 1]))
    decoded = decode(prediction, order)
    shown = prediction if best.exact else tuple(sp.Float(as_number(exactly(entry)), 15) for entry in prediction)
    excess = max(eta, key=by_size) - eta[decoded - 1]
    return VectorExample(eta, shown, best.exact, as_number(best), order, decoded, excess)


def _with_ties(problem: Problem, eta: Vector, best: Optimum, point: Vector) -> Vector:
    """Levels the top entries of an approximate optimum, as far as the search could not tell them apart by their risk.

    Between equally likely classes that is a tie. Between others, which is on top would be a guess.
    """
    ceiling = best.high + _MARGIN * (best.high - best.low)
    levelled = point
    for level in sorted(set(point) - {-sp.oo}, key=by_size, reverse=True)[1:]:
        top = [k for k, entry in enumerate(point) if compare(entry, level) >= 0]
        mean = sp.Add(*(point[k] for k in top)) / len(top)
        tied = tuple(mean if k in top else entry for k, entry in enumerate(point))
        if not shown_that(partial(_costs_at_most, problem, eta, tied, ceiling)):
            break
        if others := [k for k in top if compare(eta[k], eta[top[0]])]:
            raise Undecided(f"classes {top[0] + 1} and {others[0] + 1} are too close to tell which is on top")
        levelled = tied
    return levelled


def _costs_at_most(problem: Problem, eta: Vector, point: Vector, ceiling: sp.Expr) -> bool:
    risk = problem.risk_at(eta, point)
    return not risk.has(sp.nan, sp.zoo, sp.oo, -sp.oo) and compare(risk, ceiling) <= 0
