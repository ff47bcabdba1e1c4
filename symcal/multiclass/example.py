"""A worked example: what a loss predicts at given probabilities, and what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symcal.convex import certified_minimum
from symcal.convex.curvature import shown_that
from symcal.convex.exact_order import by_size, compare
from symcal.convex.optimum import Optimum, exactly
from symcal.decision.actions import regrets
from symcal.decision.inequalities import holds_along
from symcal.errors import Undecided
from symcal.model.costs import ZeroOne
from symcal.model.decoders import Argmax, ExtraEntry
from symcal.model.target import reads_order
from symcal.multiclass.bayes_risk import as_number, optimum
from symcal.multiclass.decoding import Ties, decode, preferred_actions
from symcal.multiclass.forms.expansion import Vector, same
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.counterexamples import convex_bound


@dataclass(frozen=True)
class VectorExample:
    """`prediction` is optimal if `exact`; otherwise its risk is the Bayes risk to 12 digits. -oo stands for a limit.

    `decoded` is its top class, counted from 1, and that of some optimum. `excess` is `max(eta) - eta[decoded]`.
    For another target they are the action, or for top-k the classes, and what it costs more than the cheapest.
    """

    eta: Vector
    prediction: Vector
    exact: bool
    bayes_risk: sp.Expr
    ties: tuple[int, ...]
    decoded: Any
    excess: sp.Expr


def example(problem: Problem, eta: Vector, ties: Ties, best: Optimum | None = None) -> VectorExample:
    """Of several optimal predictions that are known, it shows one on which the tie rule does worst."""
    order, actions = preferred_actions(problem.target, problem.labels, ties)
    best = best or optimum(problem, eta)
    best = best.to_twelve_digits() or best
    if best.prediction is None:
        raise Undecided("no optimal prediction was found at these probabilities: the least risk may only be approached")
    if best.exact:
        known = (best.prediction, *best.others)
    elif isinstance(problem.target.decoder, Argmax | ExtraEntry):
        known = (_with_proved_top(problem, eta, best, order),)
    else:
        known = (_with_proved_action(problem, eta, best, actions),)
    decoded = [(decoded_action(problem, point, actions), point) for point in known]
    excesses = _regrets(problem, eta)
    action, prediction = max(decoded, key=lambda pair: by_size(excesses[pair[0]]))
    shown = prediction if best.exact else tuple(sp.Float(as_number(exactly(entry)), 15) for entry in prediction)
    return VectorExample(eta, shown, best.exact, as_number(best), order, decoded_as(problem, action), excesses[action])


def _regrets(problem: Problem, eta: Vector) -> list[sp.Expr]:
    if not isinstance(problem.target.costs, ZeroOne):
        return regrets(problem.target, problem.labels, eta)
    largest = max(eta, key=by_size)
    return [largest - entry for entry in eta]


def decoded_action(problem: Problem, point: Vector, actions: Sequence[int]) -> int:
    """The first of the actions that the prediction stands for. Infinite scores run away at the same speed."""
    if isinstance(problem.target.decoder, Argmax | ExtraEntry):
        return decode(point, [action + 1 for action in actions]) - 1
    start = problem.placed(tuple(sp.S.Zero if entry.is_infinite else entry for entry in point))
    move = problem.placed(tuple(sp.sign(entry) if entry.is_infinite else sp.S.Zero for entry in point))
    regions = problem.target.regions(problem.labels)
    return next(action for action in actions if holds_along(regions[action], start, move, far=True))


def decoded_as(problem: Problem, action: int) -> int | tuple[int, ...]:
    shown = problem.target.shown_action(action, problem.labels)
    return tuple(map(int, shown)) if isinstance(shown, tuple) else int(shown)


def _with_proved_action(problem: Problem, eta: Vector, best: Optimum, actions: Sequence[int]) -> Vector:
    """The approximate optimum, once the predictions of every other action are shown to cost more."""
    assert best.prediction is not None
    action, seen = decoded_action(problem, best.prediction, actions), problem
    if problem.softmax and problem.softmax[0].penalty == 0 and reads_order(problem.target):
        seen = problem.softmax[1]
    others = [
        sides for k, region in enumerate(problem.target.regions(problem.labels)) if k != action for sides in region
    ]
    if seen.outputs > certified_minimum.MAX_CLASSES or not seen.convex or convex_bound(seen, eta, others) <= best.high:
        raise Undecided("the action that the optimum stands for was not proved")
    return best.prediction


def _with_proved_top(problem: Problem, eta: Vector, best: Optimum, order: Sequence[int]) -> Vector:
    """The approximate optimum, once an optimal prediction is shown to decode to the same class.

    The risk may treat some classes as it does the top one. If no other is ever on top, the first of them can be.
    """
    point = best.prediction
    assert point is not None
    top = decode(point, order) - 1
    alike = [label - 1 for label in order if _interchangeable(problem, eta, top, label - 1)]
    no_shifts = (sp.S.Zero,) * len(point)
    rival = next((k for k in range(len(point)) if k not in alike and not best.outranked(k, no_shifts)), None)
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
    if first == second:
        return True
    if problem.symmetric:
        return compare(eta[first], eta[second]) == 0
    risk = problem.table.risk(eta)
    return same(risk, problem.table.swapped(risk, first, second))


def _as_good(problem: Problem, eta: Vector, point: Vector, best: Optimum) -> bool:
    risk = problem.risk_at(eta, point)
    return not risk.has(sp.nan, sp.zoo, sp.oo, -sp.oo) and bool(Optimum(best.low, risk).to_twelve_digits())
