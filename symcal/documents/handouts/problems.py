"""The keys of a section of the kind `target`, read as `analyze` reads its arguments."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from symcal.documents.handouts.fields import Fields
from symcal.errors import InputError
from symcal.model.loss import Loss
from symcal.model.target import Target, is_classification
from symcal.model.vector_loss import VectorLoss
from symcal.reading.targets.together import DEFAULT_CLASSES
from symcal.report.analyze import read_problem
from symcal.runtime.record import Record

_TYPES = {"target": (str, list), "decode": (str, list), "noise": (str, list, float, int), "assume": (str,)}


class PosedLoss(Record):
    """A loss as its target reads it: the decoder can change the number of its outputs."""

    loss: Loss | VectorLoss
    target: Target
    classes: int


def implied_options(table: Fields) -> dict[str, int]:
    """Without its decoder, (s[1] - y)^2 could be a binary loss."""
    return {"outputs": 1} if table.values.get("decode") == "round" else {}


def _posed(table: Fields, source: str, arguments: Mapping[str, Any]) -> PosedLoss:
    try:
        loss, target = read_problem(source, **arguments)
    except InputError as error:
        raise table.fault(None, re.sub(r"add --param (\S+?)=.*", r"write a number for \1", str(error))) from None
    if loss.parameters:
        raise table.fault(None, f"{loss.parameters[0].symbol.name} has a range, but a handout needs one value for it")
    if is_classification(target):
        cause = "this is the 0-1 error, for which there are other kinds of section"
        raise table.fault("target", f"{cause}; give another target, or one of decode, noise and assume")
    classes = 2 if isinstance(loss, Loss) else arguments["classes"] or loss.classes or DEFAULT_CLASSES
    return PosedLoss(loss, target, classes)


def posed_losses(table: Fields, sources: Sequence[tuple[str, Mapping[str, Any]]]) -> tuple[PosedLoss, ...]:
    """`sources` has the text of each loss, and the options with which it is read."""
    if ("loss" in table.values) == ("losses" in table.values):
        raise table.fault("losses", "give either loss or losses")
    arguments = {key: table.get(key, *kinds) for key, kinds in _TYPES.items()} | {"classes": table.get("classes", int)}
    first, *others = found = tuple(_posed(table, source, {**options, **arguments}) for source, options in sources)
    for other in others:
        if isinstance(other.loss, Loss) != isinstance(first.loss, Loss):
            raise table.fault("losses", "binary losses and losses of a whole vector need a section each")
        if _question(other) != _question(first):
            raise table.fault("losses", "these losses bring different targets or classes, so they need a section each")
    return found


def _question(posed: PosedLoss) -> tuple[Any, ...]:
    return posed.classes, posed.target.costs, posed.target.noise, posed.target.assumption
