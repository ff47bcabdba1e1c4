"""FLINT's precision is shared by all threads and with the caller, so it is only ever borrowed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

SERIES_LENGTH = 128

_lock = threading.RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Keep these sections short: other threads wait for them."""
    with _lock:
        saved = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = bits, SERIES_LENGTH
        try:
            yield
        finally:
            ctx.prec, ctx.cap = saved
