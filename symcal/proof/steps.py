"""Proofs as data. Nothing here is LaTeX, and everything here can be re-checked numerically."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from sympy.core.symbol import Str


class Named(sp.Expr):  # type: ignore[misc]
    """A quantity that is shown by name, as in `H(eta)`, and checked by its value.

    `Named("H", value, eta)`. The name is a role that a notation may rename; trailing primes mark derivatives.
    """

    is_commutative = True
    is_number = False

    def __new__(cls, role: str | Str, value: sp.Expr, *arguments: sp.Expr) -> "Named":
        named: Named = sp.Expr.__new__(cls, Str(str(role)), sp.S(value), *map(sp.S, arguments))
        return named

    @property
    def role(self) -> str:
        return str(self.args[0])

    @property
    def value(self) -> sp.Expr:
        return self.args[1]

    @property
    def arguments(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[2:])


@dataclass(frozen=True)
class Statement:
    """A chain such as `a = b <= c`, true for all values of the symbols in the sets of `where`."""

    terms: tuple[sp.Expr, ...]
    relations: tuple[str, ...]
    where: tuple[tuple[sp.Symbol, sp.Set], ...] = ()


def chain(*parts: Any, where: Mapping[sp.Symbol, sp.Set] | None = None) -> Statement:
    """`chain(a, "=", b, "<=", c)`. The relations are =, !=, <, <=, >, >= and ~ (equal to the digits shown)."""
    return Statement(tuple(map(sp.S, parts[::2])), parts[1::2], tuple((where or {}).items()))


@dataclass(frozen=True)
class Step:
    """One application of a rule, with the objects that it was applied to."""

    rule: str
    items: tuple[tuple[str, Any], ...] = field(default=())

    def __getitem__(self, name: str) -> Any:
        return dict(self.items)[name]


def step(rule: str, **facts: Any) -> Step:
    """The facts are SymPy objects, statements, frozen dataclasses, or tuples of those."""
    return Step(rule, tuple(facts.items()))
