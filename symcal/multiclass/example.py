"""A worked example: what a loss predicts at given probabilities, and what that costs."""

from dataclasses import dataclass

import sympy as sp

from symcal.convex.exact_order import by_size
from symcal.errors import Undecided
from symcal.multiclass.bayes_risk import as_number, optimum
from symcal.multiclass.decoding import Ties, decode, tie_order
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem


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
    prediction = min((best.prediction, *best.others), key=lambda point: by_size(eta[decode(point, order) - 1]))
    if not best.exact:
        # Entries that the search could not tell apart count as tied.
        decoded = decode(tuple(entry if entry.is_infinite else (10**6 * entry).round() for entry in prediction), order)
        prediction = tuple(sp.N(entry, 15) for entry in prediction)
    else:
        decoded = decode(prediction, order)
    return VectorExample(
        eta, prediction, best.exact, as_number(best), order, decoded, max(eta, key=by_size) - eta[decoded - 1]
    )
