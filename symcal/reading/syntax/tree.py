"""A formula exactly as it was written. SymPy would simplify it, and so hide where it is undefined."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy as sp

from symcal.errors import InputError
from symcal.reading import size_limits

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = frozenset({*COMPARISONS, "and", "or", "not", "true"})


class Node:
    """An operation on `args`. The leaves are "number" and "name", with a `value`.

    "piecewise" and "cases" alternate values and conditions; the first takes the first row that applies, and in the
    second, rows that overlap must agree.
    """

    __slots__ = ("args", "depth", "names", "op", "size", "value")

    def __init__(self, op: str, *args: "Node", value: Any = None) -> None:
        self.op, self.args, self.value = op, args, value
        self.names: frozenset[str] = frozenset({value} if op == "name" else ()).union(*(arg.names for arg in args))
        self.size: int = 1 + sum(arg.size for arg in args)
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        if self.size > size_limits.SIZE:
            raise InputError(f"the formula is too large: the limit is {size_limits.SIZE:,} operations and operands")
        if self.depth > size_limits.DEPTH:
            raise InputError(
                f"the formula is nested too deeply: the limit is {size_limits.DEPTH} operations in one another"
            )

    def walk(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(node.args)

    def map(self, change: Callable[["Node"], "Node"]) -> "Node":
        return Node(self.op, *map(change, self.args), value=self.value) if self.args else self

    def replace(self, values: Mapping[str, "Node"]) -> "Node":
        if self.names.isdisjoint(values):
            return self
        if self.op == "name":
            return values[self.value]
        return Node(self.op, *[arg.replace(values) for arg in self.args], value=self.value)

    def __add__(self, other: "Node") -> "Node":
        return Node("add", self, other)

    def __neg__(self) -> "Node":
        return number(-self.value) if self.op == "number" else Node("mul", number(-1), self)

    def __sub__(self, other: "Node") -> "Node":
        return self + -other

    def __mul__(self, other: "Node") -> "Node":
        return Node("mul", self, other)

    def __truediv__(self, other: "Node") -> "Node":
        return self * other ** number(-1)

    def __pow__(self, other: "Node") -> "Node":
        return Node("pow", self, other)


def number(value: object) -> Node:
    return Node("number", value=sp.Integer(value) if isinstance(value, int) else value)


def name(text: str) -> Node:
    return Node("name", value=str(text))


ZERO, ONE, TWO, TRUE = number(0), number(1), number(2), Node("true")
