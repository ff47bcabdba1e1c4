"""The open ranges over which free parameters vary during a computation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import sympy as sp

from symcal.runtime.record import Record


class Range(Record):
    """An open interval, and a rational in it at which to find signs that are known not to change."""

    low: sp.Expr
    high: sp.Expr
    sample: sp.Rational


class Split(Exception):
    """A sign changes inside the range of `symbol`: start again between `points`, and at each of them."""

    def __init__(self, symbol: sp.Symbol, points: tuple[sp.Expr, ...]) -> None:
        super().__init__(f"the answer depends on {symbol}")
        self.symbol, self.points = symbol, points


_ranges: ContextVar[Mapping[sp.Symbol, Range] | None] = ContextVar("ranges", default=None)


def ambient_ranges() -> Mapping[sp.Symbol, Range]:
    return _ranges.get() or {}


@contextmanager
def ranging(ranges: Mapping[sp.Symbol, Range]) -> Iterator[None]:
    token = _ranges.set({**ambient_ranges(), **ranges})
    try:
        yield
    finally:
        _ranges.reset(token)
