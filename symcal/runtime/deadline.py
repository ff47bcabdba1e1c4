"""A cooperative time limit. Signals would not work in threads, in notebooks or on Windows."""

import math
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from symcal.errors import InputError, OutOfTime

_limit: ContextVar[tuple[float, float] | None] = ContextVar("limit", default=None)


def checked_seconds(timeout: object) -> float | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return None if math.isinf(timeout) else float(timeout)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Make `check_time` raise after `seconds`. An inner limit never extends an outer one."""
    limits = [_limit.get(), None if seconds is None else (monotonic() + seconds, seconds)]
    token = _limit.set(min(filter(None, limits), default=None))
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def time_share(fraction: float) -> Iterator[None]:
    """Allow only a part of the time that is left. An error still names the whole limit."""
    limit, now = _limit.get(), monotonic()
    token = _limit.set(None if limit is None else (now + (limit[0] - now) * fraction, limit[1]))
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def overtime() -> Iterator[None]:
    """At least one more second, for writing down what was decided before the limit ran out."""
    limit = _limit.get()
    token = _limit.set(None if limit is None else (max(limit[0], monotonic() + 1), limit[1]))
    try:
        yield
    finally:
        _limit.reset(token)


def check_time() -> None:
    limit = _limit.get()
    if limit is not None and monotonic() > limit[0]:
        raise OutOfTime(f"the time limit of {limit[1]:g} s ran out")
