"""The arguments of `read`, checked and made exact."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.model.vector_loss import K
from symcal.reading.parameters import (
    is_range_of_two,
    may_be_array,
    parameter_name,
    parameter_value,
    read_constant,
    read_number,
)
from symcal.runtime.record import Record
from symcal.wording.plain_text import plain

MAX_OUTPUTS = 25


class ReadOptions(Record):
    """`negative_label` is 0 or -1. `every_count` is set by `classes="K"`.

    `arrays` are the parameters that have an entry for each class, as they were given. Those that may be a range
    instead are in `params` too, until the formula shows which they are.
    """

    prediction: Prediction | None = None
    scores: tuple[sp.Expr, sp.Expr] | None = None
    params: Mapping[str, sp.Expr | sp.Set] = field(default_factory=dict)
    arrays: Mapping[str, Any] = field(default_factory=dict)
    negative_label: int | None = None
    reward: bool = False
    gradient: bool = False
    classes: int | None = None
    every_count: bool = False
    sum_to_zero: bool = False
    outputs: sp.Expr | None = None


def checked_prediction(prediction: object) -> Prediction | None:
    if prediction is None:
        return None
    if not isinstance(prediction, str) or prediction not in ("score", "probability"):
        raise InputError(f'prediction must be "score" or "probability", not {prediction!r}')
    return "score" if prediction == "score" else "probability"


def checked_scores(scores: object, params: Collection[object] = ()) -> tuple[sp.Expr, sp.Expr] | None:
    """An end may be a formula in the `params`. Their order is then checked with the loss."""
    if scores is None:
        return None
    names = set(map(parameter_name, params))
    if isinstance(scores, sp.Interval):
        scores = (scores.start, scores.end)
    low, high = (read_number(end, "an end of the scores", names) for end in _pair(scores, "scores", "(-1, 1)"))
    if low.free_symbols or high.free_symbols:
        return low, high
    if low == high or not (high - low).is_extended_positive:
        raise InputError(f"the range of scores must run from low to high, not from {plain(low)} to {plain(high)}")
    return low, high


def checked_labels(labels: object) -> int | None:
    if labels is None:
        return None
    values = {read_constant(label, "a label") for label in _pair(labels, "labels", "(0, 1)")}
    if values not in ({0, 1}, {-1, 1}):
        raise InputError(f"labels must be (0, 1) or (-1, 1), not {labels!r}")
    return int(min(values))


def check_order_of_labels(labels: object) -> None:
    """The larger label is read as the positive one. Costs, noise and assumptions tell the two apart."""
    if isinstance(labels, Sequence | sp.Tuple) and read_constant(labels[0], "a label") == 1:
        raise InputError("the label 1 is the positive one, so it comes second: labels must be (0, 1) or (-1, 1)")


def checked_params(params: Mapping[Any, object]) -> dict[str, sp.Expr | sp.Set]:
    return {parameter_name(key): parameter_value(parameter_name(key), value) for key, value in params.items()}


def with_params(options: ReadOptions, params: Mapping[Any, object]) -> ReadOptions:
    named = {parameter_name(key): value for key, value in params.items()}
    arrays = {key: value for key, value in named.items() if may_be_array(value)}
    numbers = {key: value for key, value in named.items() if key not in arrays or is_range_of_two(key, value)}
    return replace(options, params=checked_params(numbers), arrays=arrays)


def checked_classes(classes: object) -> int | None:
    if classes is None or (isinstance(classes, str) and classes == "K"):
        return None
    if isinstance(classes, bool) or not str(classes).isascii() or not str(classes).isdigit() or int(str(classes)) < 2:
        raise InputError(f'classes must be a whole number from 2 up, or "K", not {classes!r}')
    return int(str(classes))


def checked_outputs(outputs: object) -> sp.Expr | None:
    if outputs is None:
        return None
    text = str(outputs).replace(" ", "")
    if text in (formulas := {"K": K, "K+1": K + 1, "K-1": K - 1}):
        return formulas[text]
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= MAX_OUTPUTS):
        raise InputError(f'outputs must be a whole number from 1 to {MAX_OUTPUTS}, "K + 1" or "K - 1", not {outputs!r}')
    return sp.Integer(text)


def _pair(given: object, what: str, example: str) -> Sequence[object]:
    if isinstance(given, str | bytes) or not isinstance(given, Sequence | set | sp.Tuple) or len(given) != 2:
        raise InputError(f"{what} must be two numbers, such as {example}, not {given!r}")
    return list(given)
