"""A few predictions that could refute a proved claim about a binary loss."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from flint import fmpq

from symcal.reals.case_split import stretches
from symcal.report.self_check.conflict import conflict
from symcal.report.self_check.costs import BinaryCosts
from symcal.report.self_check.evaluation import number
from symcal.report.self_check.numbers import HALF, Number, to_sympy
from symcal.wording.reason import joined

_ETAS = (fmpq(1, 10), fmpq(3, 10), fmpq(7, 10), fmpq(9, 10))

# Some predictions that are optimal for an eta, or seem to be.
Optima = Callable[[fmpq], Sequence[Number]]
# The values of eta at which such optima contradict a claim.
Doubts = Callable[[BinaryCosts, Any, Optima], Iterator[tuple[fmpq, ...]]]


def _continuous(costs: BinaryCosts, report: Any) -> None:
    for x in costs.breakpoints:
        for side in (-1, 1):
            if any(value != limit for value, limit in zip(costs.at(x), costs.at(x, side), strict=True)):
                raise conflict("the loss jumps at {x}", x=x)


def _convex(costs: BinaryCosts, report: Any) -> None:
    for a, middle, b in zip(costs.probes, costs.probes[1:], costs.probes[2:], strict=False):
        if any(excess > 0 for excess in costs.excesses_over_chord(a, middle, b)):
            raise conflict("at {x} the loss is above its chord from {a} to {b}", x=middle, a=a, b=b)


def _symmetric(costs: BinaryCosts, report: Any) -> None:
    for a, b in zip(costs.probes, costs.probes[1:], strict=False):
        if costs.risk(HALF, a) != costs.risk(HALF, b):
            raise conflict("the partial losses have different sums at {a} and at {b}", a=a, b=b)


def _proper(costs: BinaryCosts, report: Any, *, strictly: bool = False) -> None:
    for eta in _ETAS:
        costs.require_optimal(eta, eta)
        for x in costs.best_probes(eta) if strictly else ():
            if x != eta and costs.risk(eta, x) <= costs.risk(eta, eta):
                raise conflict("at $eta = {eta}$, the report {x} costs no more than the truth", eta=eta, x=x)


def _on_the_wrong_side(costs: BinaryCosts, report: Any, optima: Optima) -> Iterator[tuple[fmpq, ...]]:
    for eta in _ETAS:
        if any((x - costs.boundary) * (2 * eta - 1) <= 0 for x in optima(eta)):
            yield (eta,)


def _several(costs: BinaryCosts, report: Any, optima: Optima) -> Iterator[tuple[fmpq, ...]]:
    for eta in (HALF, *_ETAS):
        if any(a != b for a, b in combinations(optima(eta), 2)):
            yield (eta,)


def _not_rising(
    costs: BinaryCosts, report: Any, optima: Optima, counts: Callable[[fmpq, fmpq], bool] = lambda low, high: True
) -> Iterator[tuple[fmpq, ...]]:
    for low, high in combinations(_ETAS, 2):
        if counts(low, high) and any(a >= b for a in optima(low) for b in optima(high)):
            yield low, high


def _misordered(costs: BinaryCosts, report: Any, optima: Optima) -> Iterator[tuple[fmpq, ...]]:
    """Only pairs that can be another and the largest entry of a probability vector count."""
    return _not_rising(costs, report, optima, lambda low, high: low + high <= 1 <= (report.classes - 1) * high + low)


def _against_hypotheses(costs: BinaryCosts, report: Any, optima: Optima) -> Iterator[tuple[fmpq, ...]]:
    first, last = map(number, report.probabilities)
    return _not_rising(costs, report, optima, lambda low, high: first <= low and high <= last)


def _about_optima(doubts: Sequence[Doubts], costs: BinaryCosts, report: Any) -> None:
    """No probe is known to be optimal. So if the best ones raise a doubt, the report is asked for its own optima."""
    for doubt in doubts:
        if any(doubt(costs, report, costs.best_probes)) and (etas := next(doubt(costs, report, costs.leaning), ())):
            reported = defaultdict(list, {eta: _reported_optima(costs, report, eta) for eta in etas})
            if any(doubt(costs, report, reported.__getitem__)):
                where = joined(" and ", map(to_sympy, etas))
                raise conflict("the optimal predictions at $eta$ = {where} say otherwise", where=where)


def _reported_optima(costs: BinaryCosts, report: Any, eta: fmpq) -> list[Number]:
    found = [number(part.sample) for part in stretches(report.minimizers(to_sympy(eta)))]
    for x in found:
        costs.require_optimal(eta, x)
    return [*found, *(x for x in costs.best_probes(eta) if found and costs.risk(eta, x) <= costs.risk(eta, found[0]))]


def _hypotheses(costs: BinaryCosts, report: Any) -> None:
    _continuous(costs, report)
    _about_optima([_against_hypotheses], costs, report)


PROBES: dict[str, Callable[[BinaryCosts, Any], None]] = {
    "continuous": _continuous,
    "convex": _convex,
    "symmetric": _symmetric,
    "calibrated": partial(_about_optima, [_on_the_wrong_side]),
    "minimizer_unique": partial(_about_optima, [_several]),
    "minimizer_increasing": partial(_about_optima, [_several, _not_rising]),
    "ovr_consistent": partial(_about_optima, [_misordered]),
    "ovr_hypotheses": _hypotheses,
    "proper": _proper,
    "strictly_proper": partial(_proper, strictly=True),
}
