"""Refuse a loss that is not one real function on all of its interval."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symcal.errors import Undecided
from symcal.model.doubt import with_doubt
from symcal.model.loss import Loss
from symcal.reading.meaning.evaluation import Evaluated
from symcal.reading.meaning.totality import is_plainly_real
from symcal.reading.notes import FIRST_CASE
from symcal.runtime.deadline import time_limit
from symcal.wording.plain_text import plain
from symcal.wording.reason import Formula, Reason, say

_SECONDS = 3


def check_domain(loss: Loss, partials: Sequence[Evaluated], names: Sequence[str]) -> Loss:
    """`partials` are pos and perhaps neg, and `names` what the user calls the variable in each. Notes may be added."""
    interval = sp.Interval(loss.low, loss.high, *[loss.prediction == "probability"] * 2)
    ranges = {loss.variable: interval, **{parameter.symbol: parameter.range for parameter in loss.parameters}}
    notes: list[str] = []
    doubted: list[sp.Expr] = []
    for position, (partial, name) in enumerate(zip(partials, names, strict=False)):
        parts = [part for part in (partial.expression, *partial.hidden) if not is_plainly_real(part, ranges)]
        if not parts and not partial.cases:
            continue
        from symcal.reading.meaning.undefined_places import DomainSearch

        search = DomainSearch(loss, parts, partial.cases, name, "for the negative label, " * position)
        try:
            with time_limit(_SECONDS):
                search.for_all_parameters()
        except Undecided:
            search.overlaps = bool(partial.cases)
            doubted += [part for part in parts if part in partial.hidden]
        else:
            doubted += [part for part in parts if part in partial.hidden and _is_only_sampled(part, loss)]
        notes += [FIRST_CASE] if search.overlaps else []
    return with_doubt(replace(loss, notes=tuple(dict.fromkeys([*loss.notes, *notes]))), doubt_about(doubted))


def doubt_about(hidden: Sequence[sp.Expr], vector: str = "s") -> str | None:
    """The analysis proves the loss itself real, but never sees the parts that simplified away."""
    if not hidden:
        return None
    part = Reason([Formula(plain(hidden[0], vector), hidden[0])])
    return say("we could not show that {part}, a part of the formula, is real", part=part)


def _is_only_sampled(part: sp.Expr, loss: Loss) -> bool:
    return sum(part.has(parameter.symbol) for parameter in loss.parameters) > 1
