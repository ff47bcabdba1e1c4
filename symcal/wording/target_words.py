"""A target in words, and as the arguments of `analyze` that read back as it."""

from typing import Any

import sympy as sp

from symcal.model import costs, decoders
from symcal.model.loss import Loss
from symcal.model.regions import Matrix
from symcal.model.target import Target
from symcal.model.vector_loss import VectorLoss
from symcal.wording import numbers
from symcal.wording.plain_text import plain
from symcal.wording.reason import Reason, joined, say

_NAMES: dict[type, str] = {
    costs.ZeroOne: "zero-one",
    costs.CostSensitive: "cost",
    costs.BalancedError: "balanced",
    costs.TopK: "top",
    costs.Abstention: "abstain",
    costs.Deferral: "defer",
    decoders.Argmax: "argmax",
    decoders.ExtraEntry: "extra",
    decoders.Threshold: "threshold",
    decoders.RejectionBand: "band",
    decoders.LeastConfidence: "confidence",
    decoders.LeastLead: "margin",
    decoders.PlugIn: "plug-in",
    decoders.PositiveCount: "count",
    decoders.NearestClass: "round",
}


def _texts(rows: Matrix) -> list[list[str]]:
    return [[plain(entry) for entry in row] for row in rows]


def argument(part: costs.Costs | decoders.Decoder) -> Any:
    """The value of `target=` or `decode=`, such as "threshold(-log(3))". None is for the decoder of top-k."""
    match part:
        case costs.CostMatrix():
            return _texts(part.rows)
        case costs.OrdinalError():
            return "absolute" if part.power == 1 else "squared"
        case decoders.GivenRegions():
            return list(part.conditions)
        case decoders.LargestEntries():
            return None
    values = part.priors if isinstance(part, costs.BalancedError) else tuple(vars(part).values())
    is_bare = not values or part == costs.Deferral()
    return _NAMES[type(part)] + ("" if is_bare else f"({', '.join(plain(sp.S(value)) for value in values)})")


def arguments(target: Target) -> dict[str, Any]:
    noise, assumption = target.noise, target.assumption
    return {
        "target": argument(target.costs),
        "decode": argument(target.decoder),
        "noise": None if noise is None else _texts(noise) if isinstance(noise, tuple) else plain(noise),
        "assume": assumption and assumption.text,
    }


def _rows(rows: Matrix) -> Reason:
    return joined(", ", (say("$({row})$", row=joined("$, $", map(numbers.formula, row))) for row in rows))


def costs_in_words(aim: costs.Costs) -> Reason:
    match aim:
        case costs.CostSensitive(false_positive=cost):
            return say("a false positive costs {cost}, and a false negative {rest}", cost=cost, rest=1 - cost)
        case costs.BalancedError():
            return say("the balanced error, for the priors {priors}", priors=_rows((aim.priors,)))
        case costs.TopK():
            return say("{k} classes are chosen, and it costs 1 if the label is not among them", k=aim.k)
        case costs.Abstention():
            return say("an error costs 1, and abstaining costs {fee}", fee=aim.fee)
        case costs.Deferral():
            fee = say(", and asking the expert costs {fee} more", fee=aim.fee) if aim.fee != 0 else ""
            return say("an error costs 1, whether it is the model's or the expert's{fee}", fee=fee)
        case costs.OrdinalError():
            kind = "" if aim.power == 1 else "square of the "
            return say("the cost is the {kind}distance from the chosen class to the label", kind=kind)
        case costs.CostMatrix():
            return say("under each label in turn, the actions cost {rows}", rows=_rows(aim.rows))
    return say("an error costs 1")


def decoder_in_words(target: Target, loss: Loss | VectorLoss) -> Reason:
    decoder, is_binary = target.decoder, isinstance(loss, Loss)
    entry = loss.prediction
    last = {costs.Abstention: "abstain", costs.Deferral: "defer"}.get(type(target.costs), "take the last action")
    facts: dict[str, Any] = {"entry": entry, "last": last, **vars(decoder)}
    if isinstance(loss, Loss):
        facts |= {"v": loss.variable, "boundary": sp.S.Half if entry == "probability" else sp.S.Zero}
    match decoder:
        case decoders.GivenRegions():
            listed = (say("action {k} if {text}", k=k, text=text) for k, text in enumerate(decoder.conditions, 1))
            return joined("; ", listed)
        case decoders.Threshold():
            wording = "positive if ${v} > {level}$"
        case decoders.RejectionBand():
            wording = "negative if ${v} < {low}$, positive if ${v} > {high}$, and {last} in between"
        case decoders.PlugIn():
            wording = "the action that would be cheapest if the prediction were the truth"
        case decoders.LeastConfidence():
            wording = "the class with the largest {entry}, but {last} if that is below {level}"
        case decoders.LeastLead():
            wording = "the class with the largest {entry}, but {last} if it leads by less than {level}"
        case decoders.ExtraEntry():
            wording = "the class with the largest {entry}, but {last} if entry $K + 1$ is the largest"
        case decoders.LargestEntries():
            wording = "the classes with the {k} largest " + ("scores" if entry == "score" else "probabilities")
        case decoders.NearestClass():
            wording = "the class nearest to the score"
        case decoders.PositiveCount() if not is_binary:
            wording = "one plus the number of positive scores"
        case _:
            wording = "positive if ${v} > {boundary}$" if is_binary else "the class with the largest {entry}"
    return say(wording, **facts)


def noise_in_words(noise: sp.Expr | Matrix, *, is_binary: bool) -> Reason:
    if isinstance(noise, tuple):
        order = "the negative and the positive label are" if is_binary else "the labels are"
        return say("{order} recorded with the chances {rows}", order=order, rows=_rows(noise))
    change = "flipped" if is_binary else "replaced by one of the others, at random,"
    return say("each label is {change} with probability {rate}", change=change, rate=noise)


def in_words(target: Target, loss: Loss | VectorLoss) -> dict[str, Reason]:
    """The parts that there are, by name."""
    parts = {"target": costs_in_words(target.costs), "decoder": decoder_in_words(target, loss)}
    if isinstance(target.costs, costs.CostSensitive) and isinstance(loss, VectorLoss):
        parts["target"] = say("{costs}; class 2 is the positive one", costs=parts["target"])
    if target.noise is not None:
        parts["noise"] = noise_in_words(target.noise, is_binary=isinstance(loss, Loss))
    if target.assumption is not None:
        parts["assumption"] = say("{text}", text=target.assumption.text)
    return parts
