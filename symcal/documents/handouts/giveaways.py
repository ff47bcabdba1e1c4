"""Exercises that the handout itself would answer, because a section works through the same loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symcal.documents.handouts.plan import Item, TitledLoss
from symcal.model.costs import Abstention, CostSensitive, ZeroOne
from symcal.model.loss import Loss

MINIMIZING = ("ranking", "bayes-risks", "proper-rule")

# The other kinds of exercise turn on a vector, and get one that the handout does not show.
_ANSWERED_BY = {
    "minimizer": (*MINIMIZING, "links", "summary", "target"),
    "regions": (*MINIMIZING, "summary", "target"),
    "bayes-risk": ("bayes-risks", "proper-rule", "summary"),
    "psi": ("psi",),
    "calibration": ("convex-test", "psi", "explicit-bound", "common-mistake"),
    "properness": ("proper-rule", "links", "summary"),
    "divergence": ("proper-rule",),
    "multiclass": ("multiclass",),
}


def is_same(first: TitledLoss, second: TitledLoss) -> bool:
    """Whatever they are called: "hinge" is "max(0, 1 - t)"."""
    a, b = first.loss, second.loss
    if not isinstance(a, Loss) or not isinstance(b, Loss):
        return bool(a == b)
    return (a.pos, a.neg, a.low, a.high) == (b.pos, b.neg, b.low, b.high)


def _has_same_numbers(exercise: Item, section: Item) -> bool:
    """Whether a section on a target solves an exercise whose cost or noise is fixed."""
    if not section.posed or (target := section.posed[0].target).assumption is not None:
        return False
    if target.noise is not None and exercise.kind == "noise":
        (_, up), (down, _) = target.noise_matrix(2)
        return target.costs == ZeroOne() and exercise.flips == (down, up)
    asked = {"costs": CostSensitive, "abstention": Abstention}.get(exercise.kind)
    return asked is not None and target.noise is None and target.costs == asked(exercise.cost)


def answering(exercise: Item, loss: TitledLoss, sections: Sequence[Item]) -> Item | None:
    """The section in which students could look up this exercise for this loss."""
    for section in sections:
        if any(is_same(loss, shown) for shown in section.losses):
            if section.kind in _ANSWERED_BY.get(exercise.kind, ()) or _has_same_numbers(exercise, section):
                return section
            summaries = [s for s in sections if s.kind == "takeaway"]
            if exercise.kind == "calibration" and summaries and section.kind != "target":
                return summaries[0]
    return None


def with_fresh_losses(exercises: Sequence[Item], sections: Sequence[Item]) -> list[Item]:
    """Each list of losses without those that are given away, unless none would be left.

    A loss leaves all lists at once, so exercises that share a list still get the same loss.
    """
    spent = [loss for item in exercises for loss in item.losses if answering(item, loss, sections)]

    def fresh(item: Item) -> tuple[TitledLoss, ...]:
        unspent = tuple(loss for loss in item.losses if not any(is_same(loss, other) for other in spent))
        parts = [part for part in exercises if part.number == item.number]
        unanswered = tuple(loss for loss in item.losses if not any(answering(part, loss, sections) for part in parts))
        return unspent or unanswered or item.losses

    return [replace(item, losses=fresh(item)) for item in exercises]
