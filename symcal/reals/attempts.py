"""Trying one way after another."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from symcal.errors import OutOfTime, Undecided
from symcal.reals.parameter_ranges import Split

Result = TypeVar("Result")


def optional(attempt: Callable[[], Result]) -> Result | None:
    """None if the attempt decides nothing, or decides nothing for the whole range of a parameter."""
    try:
        return attempt()
    except OutOfTime:
        raise
    except (Undecided, Split):
        return None


def first_found(attempts: Iterable[Callable[[], Result | None]]) -> Result | None:
    """The first result. None only if every attempt finished and found nothing."""
    failure: Exception | None = None
    for attempt in attempts:
        try:
            if (found := attempt()) is not None:
                return found
        except OutOfTime:
            raise
        except (Undecided, Split) as error:
            if failure is None or (isinstance(error, Split) and not isinstance(failure, Split)):
                failure = error
    if failure is not None:
        raise failure
    return None
