"""Check that the loss of a batch is a sum over its examples, and find the weight that each label has in that sum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symcal.reading.code.calling import Caller, CallForm, Failed, Numbers
from symcal.reading.code.float_constants import simplest_near

# The last is larger than the number of hard examples that mining usually keeps.
_SIZES = (5, 7, 11, 17, 601)
# NumPy code may compute in single precision.
_TOLERANCE = 2e-6


class Coupled(Exception):
    """The examples of a batch do not contribute separately."""


@dataclass(frozen=True)
class Weights:
    """The loss of an example is `factors[label]` times the output on copies of it."""

    factors: dict[int, sp.Expr]
    normalized: bool = False


def agree(a: Any, b: Any) -> bool:
    return bool(np.allclose(a, b, rtol=_TOLERANCE, atol=1e-11))


def separate(caller: Caller, points: Sequence[Any], labels: Sequence[int]) -> Weights:
    """Raises Coupled, or Failed if the code does not take a batch of this form."""
    layout = caller.layout
    table = _Table(caller, points, labels)
    if not table.points:
        table.points = points
        if layout.batched and np.isfinite(table.run(*table.draw(_SIZES[-2], 0))).all():
            raise Coupled  # It needs both classes in a batch.
        for label in labels:
            caller.values([points[0]] * layout.copies, [label] * layout.copies)
        raise Failed("it returns nan or an infinity")
    if not layout.batched:
        return Weights(dict.fromkeys(labels, sp.S.One))
    points = table.points
    batches = [table.draw(size, seed) for seed, size in enumerate(_SIZES) if size != layout.classes]
    outputs = [table.run(*batch) for batch in batches]
    if outputs[0].size > 1:
        for (rows, columns), output in zip(batches, outputs, strict=True):
            if output.size % len(rows) or not agree(output.reshape(len(rows), -1).mean(1), table.alone[rows, columns]):
                raise Coupled
        return Weights(dict.fromkeys(labels, sp.S.One))
    doubled = np.array([caller.value(points[0], label, 2 * layout.copies) for label in labels])
    more = np.array([caller.value(points[-1], label, 2 * layout.copies) for label in labels])
    adds = [agree([doubled[k], more[k]], 2 * table.alone[k, [0, -1]]) for k in range(len(labels))]
    factors = [sp.Rational(1, layout.copies) if added else sp.S.One for added in adds]
    means = np.array([table.alone[batch].mean() for batch in batches])
    totals = [output.item() for output in outputs]
    if agree(totals, means):
        return Weights(dict.fromkeys(labels, sp.S.One))
    if agree(totals, means * [len(rows) / layout.copies for rows, _ in batches]):
        return Weights(dict.fromkeys(labels, sp.Rational(1, layout.copies)))
    table.alone *= np.array(factors, dtype=float)[:, None]
    weights = _label_weights(table, batches)
    return Weights({label: a * b for label, a, b in zip(labels, factors, weights, strict=True)}, normalized=True)


class _Table:
    """The output on each example alone, by label and point."""

    def __init__(self, caller: Caller, points: Sequence[Any], labels: Sequence[int]) -> None:
        alone = np.array([[caller.value(point, label) for point in points] for label in labels])
        finite = np.isfinite(alone).all(axis=0)
        self.caller, self.labels, self.alone = caller, labels, alone[:, finite]
        self.points: Sequence[Any] = [point for point, kept in zip(points, finite, strict=True) if kept]

    def draw(self, size: int, seed: int) -> tuple[Any, Any]:
        random = np.random.default_rng(seed)
        rows = random.integers(len(self.labels), size=size)
        rows[: len(self.labels)] = np.arange(len(self.labels))[:size]
        return rows, random.integers(len(self.points), size=size)

    def run(self, rows: Any, columns: Any) -> Numbers:
        output = self.caller.values([self.points[k] for k in columns], [self.labels[k] for k in rows])
        return np.array(output.mean()) if self.caller.layout.as_pixels else output


def _label_weights(table: _Table, batches: list[tuple[Any, Any]]) -> list[sp.Expr]:
    """The weights in a sum that is divided by something that depends only on the labels, such as a weighted mean.

    One example at a time would miss them: its weight cancels.
    """
    count = len(table.labels)
    found = []
    for rows, _ in [table.draw(count + 1, 0), table.draw(3 * count + 2, 1), batches[-1]]:
        draws = [table.draw(len(rows), seed)[1] for seed in range(10, 14 + count)]
        sums = np.array([np.bincount(rows, table.alone[rows, columns], count) for columns in draws])
        outputs = np.array([table.run(rows, columns).item() for columns in draws])
        if not np.isfinite(outputs).all():
            raise Coupled
        weights = np.linalg.lstsq(sums, outputs)[0]
        if not agree(sums @ weights, outputs) or weights.min() <= 0:
            raise Coupled
        found.append(weights / weights.min())
    if not agree(found[1:], found[0]):
        raise Coupled  # The weights follow the frequencies of the classes in the batch.
    return [simplest_near(weight, 1e-11, 10**5) or sp.Rational(f"{weight:.9g}") for weight in found[0]]


def couples_along(caller: Caller, layouts: Sequence[CallForm], points: Sequence[Any], labels: Sequence[int]) -> bool:
    """Whether the code takes examples laid out as the pixels of one image, and then always couples them.

    Dice per image treats its rows separately, so a batch of one-pixel images does not give it away.
    """
    coupled = False
    for layout in layouts:
        try:
            separate(replace(caller, layout=layout), points, labels)
        except Coupled:
            coupled = True
        except Failed:
            continue
        else:
            return False
    return coupled
