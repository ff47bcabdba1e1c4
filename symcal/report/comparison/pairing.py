"""Reading two losses with one set of options, and putting them on the same predictions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Loss, Parameter
from symcal.model.vector_loss import VectorLoss, with_symbols
from symcal.multiclass.forms.expansion import ExpandedLoss, entries, expand
from symcal.reading import read
from symcal.reading.meaning.evaluation import substitute
from symcal.reading.members import member
from symcal.reading.notes import by_given_name, renamed
from symcal.reading.options import checked_classes
from symcal.reading.parameters import parameter_name
from symcal.reading.sharing import with_shared
from symcal.reading.stated import is_function
from symcal.symbolic.symbols import q, t

AnyLoss = Loss | VectorLoss


def read_both(first: Any, second: Any, gradient: bool, arguments: Mapping[str, Any]) -> tuple[AnyLoss, AnyLoss]:
    """Each parameter reaches the losses that have it, and `label` those that are functions."""
    if "neg" in arguments:
        raise InputError("with two losses, write each with its label, or as pos(t) = ...; neg(t) = ...")
    params = arguments.get("params") or {}
    if not isinstance(params, Mapping):
        raise InputError(f'params must map names to values or ranges, as in {{"gamma": 2}}, not {params!r}')
    losses: list[AnyLoss] = []
    unused = set(map(parameter_name, params))
    for place, source in (("first", first), ("second", second)):
        own = {**arguments, "params": None, "gradient": gradient and place == "second"}
        if callable(first) != callable(second) and not callable(source):
            own.pop("label", None)
        reader: Callable[..., AnyLoss] = read
        if own["gradient"] and isinstance(losses[0], VectorLoss) and is_function(source):
            reader, own["classes"] = _gradient_code, losses[0].classes or own.get("classes")
        try:
            loss, spare = with_shared(reader, source, own, params)
        except InputError as error:
            raise InputError(f"in the {place} loss: {error}") from None
        losses.append(loss)
        unused &= spare.keys()
    if unused:
        raise InputError(f"neither loss has a parameter {min(unused)}")
    if isinstance(losses[0], Loss) != isinstance(losses[1], Loss):
        kinds = ["binary" if isinstance(loss, Loss) else "multiclass" for loss in losses]
        raise InputError(f"the first loss is {kinds[0]} and the second is {kinds[1]}, so they cannot be compared")
    return _in_step(losses[0], losses[1]), _in_step(losses[1], losses[0])


def _in_step(loss: AnyLoss, other: AnyLoss) -> AnyLoss:
    """A parameter that was renamed in the other loss alone, where an index has its letter, is renamed here too."""
    own, theirs = by_given_name(loss), by_given_name(other)
    for name in sorted(own.keys() & theirs.keys()):
        if theirs[name].name in (name, own[name].name):
            continue
        if isinstance(loss, Loss) or own[name].name != name or theirs[name] in own.values():
            raise InputError(f"the parameter {name} has another meaning here; give it another name")
        loss = with_symbols(loss, {own[name]: theirs[name]}, [renamed(name, theirs[name].name)])
    return loss


def _gradient_code(source: Any, params: Any = None, label: str | None = None, classes: Any = None, **_: Any) -> AnyLoss:
    from symcal.reading.code.tracing import CodeOptions, read_vector_gradient

    if classes == "K":
        raise InputError("code is checked for one number of classes, not for every K")
    return read_vector_gradient(source, CodeOptions(params or {}, label, classes=checked_classes(classes)))


def shared_parameters(first: AnyLoss, second: AnyLoss) -> tuple[Parameter, ...]:
    found: dict[sp.Symbol, Parameter] = {}
    for parameter in (*first.parameters, *second.parameters):
        if found.setdefault(parameter.symbol, parameter) != parameter:
            raise InputError(f"the two losses give {parameter.symbol} different ranges")
    return tuple(found.values())


def slopes(loss: Loss) -> Loss:
    """The formulas of a loss that was read as a gradient, as they were given."""

    def integrand(partial: sp.Expr) -> sp.Expr:
        if not isinstance(partial, sp.Integral):
            return partial
        return substitute(partial.function, {partial.limits[0][0]: loss.variable})

    return replace(loss, pos=integrand(loss.pos), neg=integrand(loss.neg))


def of_logit(loss: Loss, scores: Loss) -> Loss:
    """A loss of a probability, given the sigmoid of a score."""
    if loss.prediction == "score":
        return loss
    low, high = (scores.low, scores.high) if scores.prediction == "score" else (-sp.oo, sp.oo)
    return replace(member(loss, {q: 1 / (1 + sp.exp(-t))}), prediction="score", low=low, high=high)


def table_of(loss: VectorLoss, other: VectorLoss, classes: int, logits: bool) -> ExpandedLoss:
    """With `logits`, a loss of probabilities is given the softmax of scores."""
    table = expand(loss, classes)
    if not logits or loss.prediction == "score":
        return table
    scores = entries("s", classes)
    shares = [sp.exp(score) / sp.Add(*map(sp.exp, scores)) for score in scores]
    return ExpandedLoss(
        "zero sum" if other.sum_to_zero else "scores", scores, tuple(table.at(f, shares) for f in table.losses)
    )
