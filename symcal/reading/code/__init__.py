"""Read a loss from Python, NumPy or PyTorch code, by running it on symbols."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from symcal.model.loss import Loss, Prediction
from symcal.model.vector_loss import VectorLoss
from symcal.reading.code.loading import load

__all__ = ["load", "trace"]


def trace(
    function: Callable[..., Any],
    *,
    prediction: Prediction | None = None,
    labels: tuple[int, int] | None = None,
    label: str | None = None,
    params: Mapping[Any, Any] | None = None,
    scores: tuple[sp.Expr, sp.Expr] | None = None,
    classes: int | None = None,
) -> Loss | VectorLoss:
    """The loss that a function, a class or a module computes. `label` names the argument that takes the label."""
    from symcal.reading.code.tracing import read_code  # NumPy is slow to import, and `load` does without it.

    negative_first = None if labels is None else (int(min(labels)), 1)
    return read_code(function, prediction, negative_first, label, params or {}, scores, classes)
