"""What symcal must know of a function of one real argument."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symcal.runtime.record import Record

# Takes a namespace of functions, which is SymPy or the engine's `Field`, and the argument.
Formula = Callable[[Any, Any], Any]


class Function(Record):
    """`name` is its name in SymPy, in FLINT and, unless a spelling starts with "arc", in NumPy.

    A function has a `definition` in terms of others, or else it is a primitive of the engine and has a `slope`.
    A primitive other than the logarithm is analytic on the whole line. Where it needs them, its identities are a
    method of `Field` with its name, and its growth at infinity a method of `Expander`.
    """

    name: str
    spellings: tuple[str, ...] = ()
    latex: str | None = None
    inverse: str | None = None
    slope: Formula | None = None
    definition: Formula | None = None
    # Real and finite for every real argument.
    is_total: bool = True
    # The definition takes a logarithm or a root, or divides by what may vanish, so its signs have to be checked.
    has_branches: bool = False
    is_positive: bool = False
    is_monotone: bool = False
    grows_exponentially: bool = False
    # f(u) has the sign of u - zero.
    zero: int | None = None

    @property
    def symbolic(self) -> Any:
        return getattr(sp, self.name)

    @property
    def numpy_name(self) -> str:
        return next((spelling for spelling in self.spellings if spelling.startswith("arc")), self.name)

    def enclose(self, ball: Any) -> Any:
        """Of a ball of FLINT or, for a primitive, of a series of balls."""
        return getattr(ball, self.name)()
