"""An array that meets itself in another shape, as in `f.unsqueeze(1) - f`, is broadcast over pairs of its entries."""

import re
from collections.abc import Collection, Iterator, Mapping

from symcal.errors import InputError
from symcal.reading.syntax.tree import OVER, Node

# Their result does not have the shape of their arguments.
_REDUCING = ("at", "sum", "mean", "norm", "len", "vector_max", "vector_min", *OVER)


def added_axis(method: str, arguments: str) -> str:
    """Where a method puts a new axis, or "" for none. One in front changes no broadcast, and counts as none."""
    last = re.findall(r"-?\w+", arguments)[-1:]
    if method == "unsqueeze" and last != ["0"]:
        return "".join(last).lstrip("-")
    return "1" if method in ("view", "reshape") and "," in arguments and last == ["1"] else ""


def arrays_in(node: Node) -> Iterator[Node]:
    """The names that are combined entry by entry into this value."""
    if node.op == "name":
        yield node
    for part in () if node.op in _REDUCING else node.args:
        yield from arrays_in(part)


def check_unpaired(formula: Node, added_axes: Mapping[Node, str], scalars: Collection[str]) -> None:
    """`added_axes` tells each occurrence of a name from the others."""
    for part in (formula, *(each for node in formula.walk() if node.op in _REDUCING for each in node.args)):
        axes: dict[str, str] = {}
        for array in arrays_in(part):
            axis = added_axes.get(array, "")
            if axes.setdefault(array.value, axis) != axis and array.value not in (*scalars, "e", "pi"):
                raise InputError(
                    f"{array.value} has two shapes, which pairs the examples: this is not a per-example loss"
                )
