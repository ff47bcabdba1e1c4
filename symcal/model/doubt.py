"""Why nothing may be concluded about a loss: a part of its source simplified away, and was not shown to be real."""

from dataclasses import replace
from typing import TypeVar

from symcal.model.loss import Loss
from symcal.model.vector_loss import VectorLoss

_AnyLoss = TypeVar("_AnyLoss", bound=Loss | VectorLoss)


def doubt_of(*sources: object) -> str | None:
    """The first doubt about any of these that is a loss."""
    return next((each._doubt for each in sources if isinstance(each, Loss | VectorLoss) and each._doubt), None)


def with_doubt(loss: _AnyLoss, doubt: str | None) -> _AnyLoss:
    return replace(loss, _doubt=doubt)
