"""Why a decoder suits a binary loss, which one would suit it, or why none can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from math import inf

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.targets.actions import Action, Predictions, actions_of, allowed, common, inside
from symcal.binary.targets.decoders import USUAL_ORDERS, fitting_levels, plainest
from symcal.binary.targets.zero_gap import flaws, zero_gap
from symcal.documents.narration.binary.terms import number, span, window_set
from symcal.proof.steps import Step, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import compare, point_between


def _is_wide(window: Window | None) -> bool:
    return window is not None and compare(window.low, window.high) < 0


def _leaders(analysis: Analysis) -> list[tuple[Form, Action]]:
    """The actions that are best on a range, with its start, as eta grows. Of equal actions, only the first."""
    wide = [(each.optimal.low, each) for each in actions_of(analysis) if each.optimal and _is_wide(each.optimal)]
    wide.sort(key=lambda pair: by_value(pair[0]))
    return wide[:1] + [right for left, right in pairwise(wide) if compare(left[0], right[0])]


def switches(analysis: Analysis) -> list[tuple[Form, Action, Action]]:
    """Each eta at which the best action changes, with the actions below and above it."""
    return [(at, below, above) for (_, below), (at, above) in pairwise(_leaders(analysis))]


def regions(actions: Sequence[Action]) -> tuple[tuple[sp.Set, ...], ...]:
    return tuple(tuple(span(*ends, True, True) for ends in action.predictions) for action in actions)


def _cuts(analysis: Analysis, actions: Sequence[Action]) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """Each eta at which the best action changes, with the minimizer there, if the decoder changes at just those."""
    found = []
    for at, below, above in switches(analysis):
        lower, upper = actions[below.place].predictions, actions[above.place].predictions
        if len(lower) != 1 or len(upper) != 1 or compare(level := lower[0].high, upper[0].low):
            return ()
        if any(not each.attained or compare(each.position(at), level) for each in analysis.envelope.at(at).optimal):
            return ()
        found.append((number(at), number(level)))
    return tuple(found) if sum(bool(action.predictions) for action in actions) == len(found) + 1 else ()


def _chosen_at(analysis: Analysis, action: Action) -> list[Window]:
    """Of a decoder that fits. An end that the costs or the assumption also give keeps their exact form."""
    best = common(filter(None, [action.optimal]), allowed(analysis))
    return common(best, zero_gap(analysis, action))


def why_it_fits(analysis: Analysis, actions: Sequence[Action], rises: bool) -> Step:
    """Each of the `rows` has an action's predictions, and the allowed eta at which its gap is 0.

    A minimizer that `rises` strictly may give a shorter proof, by its `cuts`.
    """
    free = (tuple(map(window_set, _chosen_at(analysis, action))) for action in actions)
    rows = tuple(zip(regions(actions), free, strict=True))
    return step("fits", rows=rows, cuts=_cuts(analysis, actions) if rises else ())


def _cut_at(analysis: Analysis, order: Sequence[int], levels: Sequence[Bound]) -> list[Action]:
    knots = analysis.partition.knots
    shares = {
        place: Predictions(max(low, knots[0].at, key=by_value), min(high, knots[-1].at, key=by_value))
        for place, (low, high) in zip(order, pairwise((-inf, *levels, inf)), strict=True)
    }
    kept = {place: (share,) for place, share in shares.items() if compare(*share) <= 0}
    return [Action(each.place, kept.get(each.place, ()), each.cost, each.optimal) for each in actions_of(analysis)]


def remedy(analysis: Analysis, rises: bool) -> Step | None:
    """A decoder that fits. Its `levels` are given if it is a threshold or a band.

    The advice of a verdict has to be typed in again. This one may leave an action out, or cut at a root.
    """
    rising = [action.place for _, action in _leaders(analysis)]
    needed = [place for place in rising if _is_needed(analysis, place)] or rising
    for order in (tuple(needed), tuple(needed[::-1])):
        if (rooms := fitting_levels(analysis, order).rooms) is None:
            continue
        levels = [plainest(room, analysis.boundary) for room in rooms]
        if any(compare(*pair) > 0 for pair in pairwise(levels)):
            continue
        actions = _cut_at(analysis, order, levels)
        if next(flaws(analysis, actions, allowed(analysis)), None) is None:
            named = tuple(map(number, levels)) if order == USUAL_ORDERS.get(len(actions)) else ()
            return step("remedy", levels=named, **dict(why_it_fits(analysis, actions, rises).items))
    return None


def _is_needed(analysis: Analysis, place: int) -> bool:
    """Whether no other leader is best at some allowed eta."""
    others = [each.optimal for _, each in _leaders(analysis) if each.optimal and each.place != place]
    own = common(filter(None, [actions_of(analysis)[place].optimal]), allowed(analysis))
    return any(_is_wide(window) or not common(others, [window]) for window in own)


def _fixed_optima(analysis: Analysis) -> Iterator[tuple[Candidate, Form, Action]]:
    """Each prediction or limit that is optimal on a range of eta, with an eta at which just one action is best."""
    actions = actions_of(analysis)
    for segment in (segment for segment in analysis.envelope.segments if segment.finite):
        for action in actions:
            windows = common([segment.window.meet(action.optimal)], inside(analysis)) if action.optimal else []
            for window in filter(_is_wide, windows):
                at = point_between(window.low, window.high, window.low)
                if all(compare(rival.cost.at(at), action.cost.at(at)) > 0 for rival in actions if rival is not action):
                    yield from ((each, at, action) for each in segment.optimal if each.kind != "arc")


def shared_optimum(analysis: Analysis) -> Step | None:
    """One optimum for two probabilities that call for different actions, which no decoder can tell apart."""
    optima = sorted(_fixed_optima(analysis), key=lambda found: not found[0].attained)
    for (optimum, low, first), (other, high, second) in combinations(optima, 2):
        if optimum is other and first is not second:
            best = step(
                "point" if optimum.attained else "limit", at=number(optimum.position(low)), side=optimum.place[1]
            )
            return step("shared_optimum", best=best, needs=((number(low), first.place), (number(high), second.place)))
    return None
