"""The time limit on reading code. A formula needs none, since its size is bounded before any work is done."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

from symcal.errors import InputError, OutOfTime
from symcal.runtime.deadline import check_time, time_limit

# A short limit is meant for the findings, and the first reading also has to import its tracer.
_LEAST_SECONDS = 3.0
LIBRARIES = frozenset(("numpy", "scipy", "torch", "sympy", "mpmath", "symcal"))
_is_limited = ContextVar("is_limited", default=False)


@contextmanager
def time_to_read(seconds: float | None, *sources: object) -> Iterator[None]:
    """Limits the reading of `sources`, if one of them is code."""
    limit = max(seconds, _LEAST_SECONDS) if seconds and any(map(callable, sources)) else None
    token = _is_limited.set(limit is not None)
    try:
        with time_limit(limit):
            yield
    except OutOfTime as stop:
        raise InputError(f"the loss could not be read: {stop}; a longer timeout (--timeout) may be enough") from None
    finally:
        _is_limited.reset(token)


@contextmanager
def interruptible() -> Iterator[None]:
    """Checks the time at each line of the user's code, which may loop for ever on an input that it never expected."""

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        check_time()
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        return None if package in LIBRARIES or package in sys.stdlib_module_names else on_line

    if not _is_limited.get() or sys.gettrace() is not None:  # A debugger may have the hook.
        yield
        return
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(None)
