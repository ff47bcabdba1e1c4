"""What the witness of a refuted claim about a binary loss asserts, as far as evaluation can tell."""

from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any

from symcal.report.self_check.conflict import conflict
from symcal.report.self_check.costs import BinaryCosts
from symcal.report.self_check.evaluation import number, vector
from symcal.report.self_check.numbers import HALF, Number, Vector, is_finite

Witness = Mapping[str, Any]


def require_distribution(eta: Vector) -> None:
    if any(entry < 0 for entry in eta) or sum(eta) != 1:
        raise conflict("{eta} are not probabilities that add up to 1", eta=eta)


def _probability(value: Any) -> Number:
    eta = number(value)
    require_distribution((eta, 1 - eta))
    return eta


def _in_range(costs: BinaryCosts, *predictions: Any) -> Vector:
    for x in (points := vector(predictions)):
        if x < costs.low or x > costs.high:
            raise conflict("the prediction {x} is out of range", x=x)
    return points


def _jump(costs: BinaryCosts, witness: Witness) -> None:
    (x,) = _in_range(costs, witness["prediction"])
    values, limits = costs.at(x), costs.at(x, int(witness["side"]))
    labels = [int(witness["label"] == -1)] if "label" in witness else [0, 1]
    if all(values[label] == limits[label] for label in labels):
        raise conflict("the loss does not jump at {x}", x=x)
    for key, found in (("value", values), ("limit", limits)):
        if key in witness and number(witness[key]) != found[labels[0]]:
            raise conflict("the {key} of the loss at {x} is {found}", key=key, x=x, found=found[labels[0]])


def _above_chord(costs: BinaryCosts, witness: Witness) -> None:
    a, b, middle = _in_range(costs, *witness["chord"], witness["prediction"])
    if a >= middle or middle >= b or costs.excesses_over_chord(a, middle, b)[int(witness["label"] == -1)] <= 0:
        raise conflict("at {x} the loss is not above its chord from {a} to {b}", x=middle, a=a, b=b)


def _different_sums(costs: BinaryCosts, witness: Witness) -> None:
    a, b = _in_range(costs, *witness["prediction"])
    if a == b or costs.risk(HALF, a) == costs.risk(HALF, b):
        raise conflict("the partial losses have the same sum at {a} and at {b}", a=a, b=b)


def _wrong_side(costs: BinaryCosts, witness: Witness) -> None:
    eta, x, side = _probability(witness["eta"]), number(witness["prediction"]), int(witness.get("side", 0))
    costs.require_optimal(eta, x, [side])
    lead = side if x == costs.boundary else x - costs.boundary
    # Where the risk has no value it may fall without bound, which refutes the claim on either side.
    if eta == HALF or (lead * (2 * eta - 1) > 0 and is_finite(costs.risk(eta, x, side))):
        raise conflict("at $eta = {eta}$, the prediction {x} is no error", eta=eta, x=x)


def _no_increasing_minimizer(costs: BinaryCosts, witness: Witness) -> None:
    """Two optima that do not rise with eta, two at one eta, a jump, or an optimum that is only approached."""
    match witness:
        case {"eta": (_, _) as etas, "prediction": (_, _) as predictions}:
            (low, high), (a, b) = map(_probability, etas), vector(predictions)
            costs.require_optimal(low, a)
            costs.require_optimal(high, b)
            if low >= high or a < b:
                raise conflict("the optimum does rise from $eta = {low}$ to $eta = {high}$", low=low, high=high)
        case {"prediction": (first, second)}:
            _two_optima(costs, _probability(witness["eta"]), number(first), number(second), (0,))
        case {"prediction": first, "limit": second}:
            _two_optima(costs, _probability(witness["eta"]), number(first), number(second), (0, -1, 1))
        case _:
            eta, x, side = _probability(witness["eta"]), number(witness["prediction"]), int(witness.get("side", 0))
            costs.require_optimal(eta, x, [side])
            if is_finite(x) and is_finite(own := costs.risk(eta, x)) and (not side or own <= costs.risk(eta, x, side)):
                raise conflict("at $eta = {eta}$, the least risk is attained at {x}", eta=eta, x=x)


def _two_optima(costs: BinaryCosts, eta: Number, a: Number, b: Number, sides_of_b: tuple[int, ...]) -> None:
    costs.require_optimal(eta, a)
    costs.require_optimal(eta, b, sides_of_b)
    if a == b or all(costs.risk(eta, a) != costs.risk(eta, b, side) for side in sides_of_b):
        raise conflict("at $eta = {eta}$, {a} and {b} are not two optima", eta=eta, a=a, b=b)


def _broken_hypothesis(costs: BinaryCosts, witness: Witness) -> None:
    (_no_increasing_minimizer if "eta" in witness else _jump)(costs, witness)


def _wrong_order(costs: BinaryCosts, witness: Witness) -> None:
    require_distribution(vector(witness["eta"]))
    rows = zip(witness["eta"], witness["prediction"], witness.get("side", repeat(0)), strict=False)
    classes = [(number(eta), number(x), int(side)) for eta, x, side in dict.fromkeys(rows)]
    for eta, x, side in classes:
        costs.require_optimal(eta, x, [side])
    # Where a risk has no value it may fall without bound, which refutes the claim in any order.
    for top, highest, whence in classes if all(is_finite(costs.risk(*each)) for each in classes) else ():
        others = [(eta, x, side) for eta, x, side in classes if not eta == top]  # noqa: SIM201
        if all(eta < top and (x < highest or (x == highest and side < whence)) for eta, x, side in others):
            raise conflict("the likeliest class, at {top}, does get the highest prediction", top=top)


def _better_report(costs: BinaryCosts, witness: Witness, *, or_equal: bool = False) -> None:
    eta, (report,) = _probability(witness["eta"]), _in_range(costs, witness["prediction"])
    lie, truth = costs.risk(eta, report), costs.risk(eta, eta)
    if report == eta or lie > truth or (lie >= truth and not or_equal):
        raise conflict("at $eta = {eta}$, the report {report} does not beat the truth", eta=eta, report=report)


WITNESS_CHECKS: dict[str, Callable[[BinaryCosts, Witness], None]] = {
    "continuous": _jump,
    "convex": _above_chord,
    "symmetric": _different_sums,
    "calibrated": _wrong_side,
    "minimizer_unique": _no_increasing_minimizer,
    "minimizer_increasing": _no_increasing_minimizer,
    "ovr_consistent": _wrong_order,
    "ovr_hypotheses": _broken_hypothesis,
    "proper": _better_report,
    "strictly_proper": lambda costs, witness: _better_report(costs, witness, or_equal=True),
}
