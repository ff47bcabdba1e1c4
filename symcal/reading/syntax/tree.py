"""A formula exactly as it was written. SymPy would simplify it, and so hide where it is undefined."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy as sp

from symcal.errors import InputError
from symcal.reading import size_limits
from symcal.reading.syntax.vocabulary import LABELS
from symcal.runtime.record import Record

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = frozenset({*COMPARISONS, "and", "or", "not", "true", "one_of", "among", "in_space"})
# The value of a "sum" or a "mean" that is known not to run over the classes.
OVER_EXAMPLES = "the examples"
# The values of a sigmoid that was written as sigma. Of a whole vector, that may be the softmax.
SIGMA, SIGMA_OF_ENTRY, SIGMA_OF_ENTRY_OR_EXAMPLE = SIGMAS = "sigma(z)", "sigma(z_k)", "sigma(z_i)"
OVER = ("sum_over", "max_over", "min_over")
# Why a node that is left in a formula has no value.
MISPLACED = {
    "list": "a list of several values stands where one is needed",
    "plus_minus": "ambiguous: a plus-or-minus sign gives two formulas",
    "vector_max": "max needs two or more arguments",
    "vector_min": "min needs two or more arguments",
    "one_hot": "e_y is a vector, and needs a norm or a sum around it",
    **dict.fromkeys(("from", "to", "members"), "a sum with an index can stand only in the loss itself"),
    "among": "a run such as {1, ..., K} is read only for the classes of a multiclass loss",
    "in_space": "this is a vector, and has no class to refer to",
    "len": "a length is read only as the size of the batch, or as the number of classes of a multiclass loss",
    "dots": "dots (...) cannot be read; write the sum with an index",
}


class Binder(Record, eq=False):
    """The index of one sum. It equals only itself, so no other sum can capture it, whatever its letter."""

    letter: str

    def __str__(self) -> str:
        return self.letter


class Node:
    """An operation on `args`. The leaves are "number" and "name", with a `value`.

    "piecewise" and "cases" alternate values and conditions; the first takes the first row that applies, and in the
    second, rows that overlap must agree. "one_of" holds an element and the members of a set, "among" an element and
    the ends of a run of integers, and "in_space" an element and the dimension of its space.

    A reduction in `OVER` has a `Binder`, a body, and an "and" of its limits: conditions, and perhaps its ends "from"
    and "to", or its "members". "kth" holds a rank, and a maximum whose values it ranks. In the body of a "simplex_max",
    a "share" is an entry of the distribution.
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

    @property
    def is_label(self) -> bool:
        return self.op == "name" and self.value in LABELS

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

    def at_index(self, binder: Binder, value: "Node") -> "Node":
        if self.value is binder:
            # A definition that is used twice puts a whole copy of its sum inside itself.
            return value if self.op == "index" else self
        return self.map(lambda part: part.at_index(binder, value))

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


def index(binder: Binder) -> Node:
    return Node("index", value=binder)


ZERO, ONE, TWO, TRUE = number(0), number(1), number(2), Node("true")
# The limit of a reduction that is stated to run over the classes.
EVERY_CLASS = Node("true")
