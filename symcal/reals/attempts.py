"""Trying one rule after another. A rule returns None where it does not apply, and raises where it cannot tell."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from symcal.errors import NotApplicable, PastLimit, Undecided
from symcal.reals.parameter_ranges import Split
from symcal.runtime.deadline import check_time

Result = TypeVar("Result")

_WEIGHTS: dict[type[Exception], int] = {Split: 3, PastLimit: 2, NotApplicable: 0}


def first_found(
    attempts: Iterable[Callable[[], Result | None]], *, obstacles: tuple[type[Exception], ...] = (Undecided, Split)
) -> Result | None:
    """The first result. If there is none, the most telling of the `obstacles` that were met is raised again."""
    met: list[Exception] = []
    for attempt in attempts:
        check_time()
        try:
            if (found := attempt()) is not None:
                return found
        except obstacles as obstacle:
            met.append(obstacle)
    if met:
        raise max(met, key=lambda obstacle: _WEIGHTS.get(type(obstacle), 1))
    return None


def optional(attempt: Callable[[], Result]) -> Result | None:
    """None if the attempt decides nothing, or decides nothing for the whole range of a parameter."""
    try:
        return attempt()
    except (Undecided, Split):
        return None
