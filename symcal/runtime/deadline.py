"""A cooperative time limit. Signals would not work in threads, in notebooks or on Windows."""

import math
import numbers
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from time import monotonic

from symcal.errors import InputError, OutOfTime

_limit: ContextVar[tuple[float, float] | None] = ContextVar("limit", default=None)


class Overrun(BaseException):
    """Unwinds to the innermost limit, which raises OutOfTime. Like KeyboardInterrupt, no rule can swallow it."""


def checked_seconds(timeout: object) -> float | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return None if math.isinf(timeout) else float(timeout)


@contextmanager
def _until(limit: tuple[float, float] | None) -> Iterator[None]:
    token = _limit.set(limit)
    try:
        yield
    except Overrun as overrun:
        raise OutOfTime(*overrun.args) from None
    finally:
        _limit.reset(token)


def time_limit(seconds: float | None) -> AbstractContextManager[None]:
    """Raises OutOfTime at the first `check_time` after `seconds`. An inner limit never extends an outer one."""
    limits = [_limit.get(), None if seconds is None else (monotonic() + seconds, seconds)]
    return _until(min(filter(None, limits), default=None))


def time_share(fraction: float = 1.0) -> AbstractContextManager[None]:
    """Allow a part of the time that is left, to a step that may be done without. An error names the whole limit."""
    limit, now = _limit.get(), monotonic()
    return _until(None if limit is None else (now + (limit[0] - now) * fraction, limit[1]))


def overtime() -> AbstractContextManager[None]:
    """At least one more second, for writing down what was decided before the limit ran out."""
    limit = _limit.get()
    return _until(None if limit is None else (max(limit[0], monotonic() + 1), limit[1]))


def check_time() -> None:
    limit = _limit.get()
    if limit is not None and monotonic() > limit[0]:
        raise Overrun(f"the time limit of {limit[1]:g} s ran out")
