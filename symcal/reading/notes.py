"""The sentences that say which judgements a reading needed."""

import re
from collections.abc import Mapping

import sympy as sp

from symcal.model.loss import Loss
from symcal.model.vector_loss import VectorLoss
from symcal.wording.reason import Reason, joined, say

REWARD = "Larger was better, so the loss is minus the formula."
BATCH_DROPPED = "The sum or mean over the examples was dropped."
FIRST_CASE = "Where two cases overlap, the first was taken."
STATED_RANGE = "The range of scores in the text was taken, and not that of the option."
LAST_OF_EQUALS = say("Of the formulas joined by $=$, the last was read.")
POSITIVE_PART = say("The $+$ after a bracket was read as the positive part, $(x)_+ = max(0, x)$.")
NORMAL = say("$Phi$ was read as the standard normal distribution function.")
RANKED = "A subscript in square brackets was read as a rank, counted from the largest entry."
SIGNED_LABEL = say("The label is $1$ at the true class and $-1$ at the others.")
RENUMBERED = say("The text numbers the classes from $0$; here they run from $1$ to $K$.")


def _named(name: str) -> sp.Symbol | str:
    """A name such as `w.x + b` is no symbol, and stays text."""
    return sp.Symbol(name, real=True) if name.isidentifier() else name


def label_and_prediction(label: str, negative: int, variable: str, prediction: str) -> Reason:
    wording = "The label {label} takes the values ${negative}$ and $1$, and {variable} is a {prediction}."
    return say(wording, label=_named(label), negative=negative, variable=_named(variable), prediction=prediction)


def renamed(name: str, fresh: str) -> Reason:
    wording = "The parameter {name} is written {fresh}, since {name} has another meaning here."
    return say(wording, name=_named(name), fresh=_named(fresh))


def by_given_name(loss: Loss | VectorLoss) -> dict[str, sp.Symbol]:
    """The free parameters, by the names that they had before any was renamed."""
    found = {}
    for symbol in (parameter.symbol for parameter in loss.parameters):
        name = re.sub(r"_0+$", "", symbol.name)
        found[name if renamed(name, symbol.name) in loss.notes else symbol.name] = symbol
    return found


def unused(name: str) -> Reason:
    return say("The value of {name} is not used, since the formula has no {name}.", name=_named(name))


def in_proportion(name: str) -> Reason:
    return say("The entries of {name} are any positive numbers, divided by their sum.", name=_named(name))


def counted_by_sum(classes: int) -> Reason:
    return say("The upper end of a sum was taken to be the last class, so $K = {classes}$.", classes=classes)


def defaults(values: Mapping[str, sp.Expr | sp.Set | str]) -> Reason:
    settings = (joined("$ = $", [_named(key), value]) for key, value in values.items())
    return say("Default parameters: {settings}.", settings=joined(", ", settings))


def integrated(variable: sp.Symbol, origin: sp.Expr) -> Reason:
    wording = "The formulas are derivatives; each partial loss is taken to be $0$ at ${variable} = {origin}$."
    return say(wording, variable=variable, origin=origin)
