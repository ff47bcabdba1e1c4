"""A loss with its target. The decoder says how many outputs the loss has, and both may share parameters."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.errors import InputError, Undecided, UnknownParameter
from symcal.model import catalog, costs, decoders
from symcal.model.loss import Loss
from symcal.model.target import Target, is_classification
from symcal.model.vector_loss import K, VectorLoss, expert
from symcal.multiclass.forms.expansion import expand
from symcal.reading import notes
from symcal.reading.options import check_order_of_labels, checked_outputs
from symcal.reading.reader import read
from symcal.reading.sharing import with_shared
from symcal.reading.targets.choices import MAX_LISTED_CLASSES, check_size, named, read_costs, read_decoder, read_noise
from symcal.reading.targets.conditions import left_out, read_assumption, read_regions, shown_point
from symcal.reading.targets.numbers import Numbers, listed
from symcal.runtime.record import Record

DEFAULT_CLASSES = 3
_OUTPUTS = {"extra": K + 1, "count": K - 1, "round": sp.S.One}
_ONLY_BINARY = ("threshold", "band")
_ONLY_MULTICLASS = {"extra": "-log(p[y]) - log(p[K + 1])/2", "round": "abs(s[1] - y)"}


class TargetOptions(Record):
    """As they were given."""

    target: Any = None
    decode: Any = None
    noise: Any = None
    assume: Any = None


def read_with_target(
    source: Any, options: TargetOptions, classes: int | str | None, arguments: Mapping[str, Any]
) -> tuple[Loss | VectorLoss, Target]:
    """The parameters of the target join those of the loss. A multiclass loss gets the K that the target fixes."""
    arguments = dict(arguments)
    if not isinstance(params := arguments.pop("params", None) or {}, Mapping):
        raise InputError(f'params must map names to values or ranges, as in {{"gamma": 2}}, not {params!r}')
    decode = listed(options.decode, "decode")
    if decode is None and isinstance(options.target, str) and re.match(r"\s*defer\b", options.target, re.I):
        decode = "extra"
    name, texts = ("list", []) if isinstance(decode, list) else named("argmax" if decode is None else decode, "decoder")
    stated = checked_outputs(arguments.pop("outputs", None))
    outputs = _OUTPUTS.get(name, stated)
    loss, unused = with_shared(read, source, {**arguments, "classes": classes, "outputs": outputs}, params)
    if decode is None and isinstance(loss, VectorLoss) and loss.outputs == K + 1:
        name = "extra"
    entry = catalog.find(source) if isinstance(source, str) else None
    usual = 2 if isinstance(loss, Loss) else classes or loss.classes or DEFAULT_CLASSES
    numbers = Numbers({**(entry.defaults if entry else {}), **params}, loss, None if isinstance(usual, str) else usual)
    try:
        aim, noise = read_costs(options.target, numbers), read_noise(options.noise, numbers)
        labels = _labels(loss, classes, aim, noise)
        if isinstance(decode, list):
            decoder: decoders.Decoder = _listed_decoder(decode, loss, labels, numbers)
        else:
            _check_kind(name, loss, aim)
            decoder = read_decoder(name, texts, numbers)
        if isinstance(aim, costs.TopK) and decode is None:
            decoder = decoders.LargestEntries(aim.k)
        elif isinstance(aim, costs.TopK) and name not in ("plug-in", "list"):
            # For k = K - 1 there are as many sets as classes, so the sizes alone would not show the misfit.
            raise InputError(
                f"top({aim.k}) chooses {aim.k} classes, and the decoder {name} only one; "
                f"leave decode out to take the {aim.k} largest entries"
            )
        is_binary = isinstance(loss, Loss)
        assumed = None if options.assume is None else read_assumption(options.assume, labels, is_binary, numbers)
    except Undecided as failure:
        raise InputError(str(failure)) from None
    if stray := sorted(unused.keys() - numbers.used):
        raise UnknownParameter(f"neither the loss nor the target has a parameter {stray[0]}", stray[0])
    target = Target(aim, decoder, noise, assumed)
    check_fit(loss, target, labels, stated)
    if isinstance(loss, Loss) and not is_classification(target):
        check_order_of_labels(arguments.get("labels"))
    if isinstance(loss, VectorLoss) and stated is not None and loss.outputs == labels:
        # One entry for each class, however that was said.
        loss = replace(loss, outputs=K, classes=labels)
    loss = replace(loss, parameters=tuple(numbers.free.values()), notes=(*loss.notes, *numbers.notes))
    if isinstance(loss, VectorLoss) and (aim.labels or isinstance(noise, tuple) or isinstance(decode, list)):
        loss = replace(loss, classes=labels)
    return loss, target


def _labels(loss: Loss | VectorLoss, classes: int | str | None, aim: costs.Costs, noise: Any) -> int | None:
    """None stands for every K."""
    if isinstance(loss, Loss) and classes not in (None, 2):
        raise InputError(
            "with a target, a binary loss has two classes; for one-versus-rest, write the multiclass loss, as in "
            "log(1 + exp(-s[y])) + sum(log(1 + exp(s[k])) for k in classes if k != y)"
        )
    labels = 2 if isinstance(loss, Loss) else classes or loss.classes
    for what, size in (("target", aim.labels), ("noise", len(noise) if isinstance(noise, tuple) else None)):
        if size and labels not in (None, size):
            found = "every K is asked for" if labels == "K" else f"the loss has {labels}"
            raise InputError(f"the {what} is for {size} classes, but {found}")
        labels = labels or size
    return None if isinstance(labels, str) else labels or DEFAULT_CLASSES


def _listed_decoder(
    texts: list[Any], loss: Loss | VectorLoss, labels: int | None, numbers: Numbers
) -> decoders.GivenRegions:
    check_size(texts, "decode")
    if labels is None:
        raise InputError("a list of conditions is for one number of classes, but every K is asked for")
    size = 1 if isinstance(loss, Loss) else int(loss.outputs.subs(K, labels))
    decoder = read_regions(texts, loss, labels, size, numbers)
    whole = Target(decoder=decoder)

    def covers(values: Mapping[sp.Symbol, sp.Expr]) -> bool:
        regions = whole.with_values(values).decoder.regions(labels, ())
        if (point := left_out(regions, loss, size)) is not None:
            raise InputError(f"the conditions of decode leave out the prediction {shown_point(point)}")
        return True

    numbers.throughout(whole.free_symbols, covers, "the conditions of decode must cover every prediction")
    return decoder


def _check_kind(decoder: str, loss: Loss | VectorLoss, aim: costs.Costs) -> None:
    if isinstance(loss, Loss):
        if isinstance(aim, costs.Deferral):
            raise InputError("defer needs a multiclass loss with K + 1 entries, and this loss is binary")
        if decoder in _ONLY_MULTICLASS:
            raise InputError(f"the decoder {decoder} needs a multiclass loss, such as {_ONLY_MULTICLASS[decoder]}")
        if decoder in ("confidence", "margin") and loss.prediction == "score":
            raise InputError(f"the decoder {decoder} is not for a binary loss of a score; use threshold or band")
    elif decoder in _ONLY_BINARY:
        raise InputError(
            f"the decoder {decoder} is for binary losses; for many classes there are confidence and margin"
        )
    if decoder == "plug-in" and (loss.prediction != "probability" or isinstance(aim, costs.Deferral)):
        raise InputError("the decoder plug-in needs a loss of the probabilities of the classes, such as -log(p[y])")
    if decoder == "round" and notes.RENUMBERED in loss.notes:
        raise InputError(
            "the decoder round takes the nearest of the classes 1 to K, and this loss counts them from 0; "
            "write it for classes from 1, as in abs(s[1] - y)"
        )
    if decoder in ("count", "round") and loss.prediction != "score":
        raise InputError(f"the decoder {decoder} reads scores, and this loss takes probabilities")


def check_fit(loss: Loss | VectorLoss, target: Target, labels: int | None, stated: sp.Expr | None = None) -> None:
    """Raises InputError unless the sizes of the loss, the costs and the decoder agree."""
    aim, decoder = target.costs, target.decoder
    if isinstance(aim, costs.Deferral) and target.noise is not None:
        raise InputError("noise cannot be combined with defer")
    if isinstance(aim, costs.TopK) and labels is not None and aim.k >= labels:
        raise InputError(f"top({aim.k}) needs more than {aim.k} classes, and there are {labels}")
    size = labels or 5 + getattr(aim, "k", 0)
    if (chosen := decoder.actions(size, aim)) != (actions := target.actions(size)):
        ways = "band(x1, x2)" if isinstance(loss, Loss) else "confidence(x), margin(x) or extra"
        hint = f"; say when to abstain, with the decoder {ways}" if actions == size + 1 and chosen == size else ""
        counts = f"the target has {actions} actions, but the decoder chooses among {chosen}"
        raise InputError((counts if labels else f"for K = {size}, {counts}") + hint)
    if isinstance(loss, Loss):
        if stated not in (None, 1):
            raise InputError("a binary loss has one output")
        return
    if loss.formula.has(expert) and not isinstance(aim, costs.Deferral):
        raise InputError("the loss uses expert, so it needs the target defer")
    if loss.sum_to_zero and target.outputs(labels or 2) == 1:
        raise InputError(f"sum_to_zero needs two or more scores, and for {labels or 2} classes there is only one")
    if labels is None and target.outputs(size) != target.outputs(size + 1):
        for outputs in (loss.outputs, stated):
            if outputs is not None and outputs.is_Integer:
                raise InputError(f"outputs={outputs} is for one number of classes, but every K is asked for")
    for outputs in (loss.outputs, stated):
        if outputs is not None and outputs.subs(K, size) != (read := target.outputs(size)):
            raise InputError(
                f"the loss has {outputs.subs(K, size)} outputs for {size} classes, but the decoder reads {read}; "
                "choose a decoder that fits: extra, count, round, or a list of conditions"
            )
    if target.outputs(size) < size <= MAX_LISTED_CLASSES:
        # This names an entry that the loss uses and does not have.
        with suppress(Undecided):
            expand(loss, size)
