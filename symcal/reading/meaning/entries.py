"""Give each name of a multiclass formula its one type, and each use of a vector its class."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import sympy as sp

from symcal.errors import InputError
from symcal.model.vector_loss import K
from symcal.reading.meaning.approximation import approximate
from symcal.reading.meaning.series import is_class_index
from symcal.reading.syntax.from_sympy import from_sympy
from symcal.reading.syntax.tree import COMPARISONS, ONE, OVER, OVER_EXAMPLES, ZERO, Binder, Node, index, name, number
from symcal.reading.syntax.vocabulary import LABELS

REDUCTIONS = {"sum": "sum_over", "mean": "sum_over", "vector_max": "max_over", "vector_min": "min_over"}
_Y, _K = name("y"), name("K")
_FROM_ONE = "classes are numbered from 1 to K, so there is no class {}; to count from 0, add y in {{0, ..., K - 1}}"


def is_vector(node: Node, *vectors: str) -> bool:
    if node.op in ("at", "norm", "len", *REDUCTIONS, *OVER):
        return False
    return node.value in vectors if node.op == "name" else any(is_vector(part, *vectors) for part in node.args)


def uses_label_as_class(node: Node, in_vector: bool = False) -> bool:
    """As in `s[y]` and `k != y`, and unlike `y_k` and `sum(y*log(p))`."""
    if node.op == "at":
        return uses_label_as_class(node.args[0], True) or uses_label_as_class(node.args[1])
    if node.op in ("one_hot", "len") or _compares_classes(node):
        return node.op != "len" and not LABELS.isdisjoint(node.names)
    if node.op == "name":
        return node.value in LABELS and not in_vector
    return any(uses_label_as_class(part, in_vector or node.op in ("norm", *REDUCTIONS)) for part in node.args)


def past_count(node: Node, counts: Collection[str]) -> int | None:
    """The n of K + n."""
    if not node.names or not node.names.issubset(counts):
        return None
    first, *others = (approximate(node, dict.fromkeys(counts, count)) - count for count in (5, 7, 12))
    return int(first) if first in (-1, 0, 1) and others == [first, first] else None


def _is_class(node: Node) -> bool:
    return node.op == "index" or node.is_label


def _compares_classes(node: Node) -> bool:
    """An entry of a one-hot vector is never compared with an index, with K, or with 2."""
    if node.op in ("one_of", "among"):
        return _is_class(node.args[0])
    return (
        node.op in COMPARISONS
        and all(_is_class(side) or side.op == "number" or side.value == "K" for side in node.args)
        and any(
            side.op == "index" or side.value == "K" or (side.op == "number" and side.value > 1) for side in node.args
        )
    )


def _joined(op: str, *terms: Node) -> Node:
    return terms[0] if len(terms) == 1 else Node("add" if op == "sum_over" else op.removesuffix("_over"), *terms)


@dataclass
class Resolver:
    """The result has `entry` nodes for the vector, y for the label and K for the count. Its classes run from 1.

    `first` is the number that the text gives the first class, and `coding` the label's entries at a wrong class and
    at the true one. `counts` are the names of K, and `fixed` the values of parameters. An index runs over the
    classes, but a reduction of the bare vector runs over all of its `outputs`. Each use of one of the `arrays` of
    parameters becomes a "lookup".
    """

    vector: str
    counts: Collection[str]
    first: int
    coding: tuple[Node, Node]
    label_is_class: bool
    fixed: Mapping[str, float]
    outputs: sp.Expr = K
    arrays: Mapping[str, Node] = field(default_factory=dict)
    largest_class: int = 0
    _firsts: dict[Binder, int] = field(default_factory=dict)

    def resolve(self, node: Node, current: Node | None = None) -> Node:
        """Inside `sum(exp(s))` or `softmax(s)[y]`, `current` is the class that a bare vector is taken at."""
        if _is_class(node) and (current is None or node.op == "index"):
            return self._class(node) - ONE if self._first(node) == 0 else self._class(node)
        if node.op == "name":
            return self._name(node, current)
        if node.op == "one_hot" and current is not None:
            return Node("==", current, _Y)
        if node.op == "at":
            return self._at(*node.args)
        if node.op == "mul" and current is not None and (product := self._matrix_product(node, current)):
            return product
        if node.op == "share":
            return Node("share", self._class(node.args[0]))
        if node.op == "norm":
            return self._norm(node.args[0], self.resolve(node.args[1]))
        if node.op in REDUCTIONS:
            return self._reduction(node)
        if node.op in OVER:
            return self._over(node, current)
        if node.op == "len":
            return self._length(node)
        if node.op in COMPARISONS and any(map(_is_class, node.args)) and (current is None or _compares_classes(node)):
            return self._comparison(node)
        if node.op == "and" and node.value == "interval" and _is_class(node.args[0].args[1]):
            raise InputError("ambiguous: these brackets hold two classes, or all between them; write a set in braces")
        if node.op == "one_of":
            place = None if _compares_classes(node) else current
            return self.resolve(Node("or", *(Node("==", node.args[0], each) for each in node.args[1:])), place)
        if node.op == "among":
            each, low, high = node.args
            return self.resolve(Node("and", Node(">=", each, low), Node("<=", each, high)))
        return node.map(lambda part: self.resolve(part, current))

    def _first(self, node: Node) -> int:
        return self._firsts.get(node.value, self.first)

    def _class(self, node: Node) -> Node:
        """A class as the text numbers it, counted from 1."""
        if _is_class(node):
            return node if node.op == "index" else _Y
        if (past := past_count(node, self.counts)) is not None:
            return _K + number(past + 1 - self.first)
        if node.op != "number" or not node.value.is_Integer:
            raise InputError("a subscript must be the label, an index, the number of a class, or K + 1")
        if node.value < self.first:
            raise InputError(_FROM_ONE.format(node.value) if self.first else f"there is no class {node.value}")
        self.largest_class = max(self.largest_class, int(node.value) + 1 - self.first)
        return number(node.value + 1 - self.first)

    def _comparison(self, node: Node) -> Node:
        subject = next(side for side in node.args if _is_class(side))
        first = self._first(subject)
        for place, side in enumerate(node.args):
            is_named = not side.names or (side.names <= self.fixed.keys() and node.op in ("==", "!="))
            if is_named and subject.value not in self._firsts:
                # `y < 1` asks for class 0 as much as `y == 0` does.
                value = approximate(side, self.fixed)
                lowest = math.ceil(value) - 1 if node.op == "><"[place] and math.isfinite(value) else value
                if lowest < first:
                    raise InputError(_FROM_ONE.format(f"{lowest:g}") if first else f"there is no class {lowest:g}")
        return node.map(lambda side: self.resolve(side) if first else self.resolve(side) + ONE)

    def _name(self, node: Node, current: Node | None) -> Node:
        key = node.value
        if key == self.vector and current is not None:
            return Node("entry", current)
        if key in self.arrays:
            return Node("lookup", *filter(None, [current]), value=key)
        if (parts := key.rpartition("_"))[0] in self.arrays and parts[2].isdigit():
            return self._at(name(parts[0]), number(int(parts[2])))
        if key in LABELS and current is not None:
            if self.label_is_class:
                raise InputError(
                    f"ambiguous: {key} is the number of a class in one place, and stands beside a vector in another; "
                    f"write the sum with an index, and (k == {key}) for the one-hot vector"
                )
            return self._label_entry(current)
        if numbered := re.fullmatch(rf"{re.escape(self.vector)}_(\d{{1,6}})", key):
            return Node("entry", self._class(number(int(numbered[1]))))
        return _K if key in self.counts else node

    def _label_entry(self, place: Node) -> Node:
        wrong, right = map(self.resolve, self.coding)
        return wrong + (right - wrong) * Node("==", place, _Y)

    def _at(self, whole: Node, place: Node) -> Node:
        if whole.is_label:
            return self._label_entry(self._class(place))
        if whole.op == "at" and whole.args[0].value in self.arrays:
            return Node("lookup", self._class(whole.args[1]), self._class(place), value=whole.args[0].value)
        if not is_vector(whole, self.vector, *self.arrays):
            shown = whole.value if whole.op == "name" else "an expression"
            raise InputError(f"{shown} has a subscript, but no entry for each class")
        return self.resolve(whole, self._class(place))

    def _matrix_product(self, node: Node, place: Node) -> Node | None:
        """One entry of a matrix of parameters, or of its transpose, times a vector."""
        left, right = node.args[0], node.args[-1]
        is_transposed = left.op == "pow" and left.args[1].value in ("top", "T")
        key = (left.args[0] if is_transposed else left).value
        if len(node.args) != 2 or key not in self.arrays or self.arrays[key].args[0].op != "list":
            return None
        is_quotient = right.op == "pow" and right.args[1].value == -1
        if self.outputs != K or is_quotient or not is_vector(right, self.vector):
            return None
        k = index(Binder("k"))
        weight = Node("lookup", *((k, place) if is_transposed else (place, k)), value=key)
        return Node("sum_over", weight * self.resolve(right, k), Node("and"), value=k.value)

    def _norm(self, whole: Node, order: Node) -> Node:
        if order.value == sp.oo:
            return self.resolve(Node("vector_max", Node("abs", whole)))
        body = whole if order.value == 2 else Node("abs", whole)
        return self.resolve(Node("sum", body**order)) ** (ONE / order)

    def _reduction(self, node: Node) -> Node:
        if not is_vector(node.args[0], self.vector, *self.arrays):
            raise InputError(
                f"{node.op.removeprefix('vector_')}(...) needs a vector, or an index as in (... for k in classes)"
            )
        if self.vector in node.names and not is_vector(node.args[0], self.vector):
            raise InputError(
                f"ambiguous: this {node.op.removeprefix('vector_')} runs over the examples or over the classes; "
                "give each vector of parameters its subscript, as in w[y]"
            )
        if node.value == OVER_EXAMPLES:
            raise InputError(f"this {node.op} runs over the examples, so {self.vector} has no class to refer to")
        op, binder = REDUCTIONS[node.op], Binder("j")
        outputs = self.outputs if is_vector(node.args[0], self.vector) else K
        if outputs.is_Integer:
            places = range(1, int(outputs) + 1)
            total = _joined(op, *(self.resolve(node.args[0], number(place)) for place in places))
        else:
            limits = [Node("<", index(binder), _K)] * (outputs == K - 1)
            total = Node(op, self.resolve(node.args[0], index(binder)), Node("and", *limits), value=binder)
        if outputs == K + 1:
            total = _joined(op, total, self.resolve(node.args[0], _K + ONE))
        return total / from_sympy(outputs) if node.op == "mean" else total

    def _over(self, node: Node, current: Node | None) -> Node:
        start = next((each.args[0] for each in node.args[1].args if each.op == "from"), None)
        if start is not None and start.op == "number" and not is_class_index(node):
            # It only counts terms, so it says nothing about how the classes are numbered.
            self._firsts[node.value] = int(start.value != 0)
        shift = ZERO if self._first(node) else ONE
        limits = [
            Node(each.op, self.resolve(each.args[0]) + shift)
            if each.op in ("from", "to")
            else self.resolve(each, current)
            for each in node.args[1].args
            if each.op not in ("from", "to") or not self._takes_every_class(node)
        ]
        body = self.resolve(node.args[0], current)
        ends = [each for each in limits if each.op == "to" and past_count(each.args[0], {"K"}) == 1]
        if not ends or self.outputs != K + 1:
            return Node(node.op, body, Node("and", *limits), value=node.value)
        # The extra entry is no class, so its term stands apart.
        limits = [each for each in limits if each is not ends[0]]
        if not all(
            each.op in ("from", "true") or (each.op == "!=" and all(map(_is_class, each.args))) for each in limits
        ):
            raise InputError("an index that runs to K + 1 may leave out only a class; write the last entry apart")
        last = body.at_index(node.value, _K + ONE)
        return _joined(node.op, Node(node.op, body, Node("and", *limits), value=node.value), last)

    def _takes_every_class(self, node: Node) -> bool:
        """K terms are all the classes, however they are numbered, so long as the index is never used as a number."""
        ends = {each.op: each.args[0] for each in node.args[1].args if each.op in ("from", "to")}
        if len(ends) < 2 or ends["from"].value != 1 - self.first or not ends["to"].names.issubset(self.counts):
            return False
        length = ends["to"] - ends["from"] + ONE
        uses = [part for part in node.walk() if any(each.value is node.value for each in part.args)]
        return all(approximate(length, dict.fromkeys(self.counts, count)) == count for count in (5, 7)) and all(
            part.op == "at" or (part.op in ("==", "!=") and all(map(_is_class, part.args))) for part in uses
        )

    def _length(self, node: Node) -> Node:
        """Only where the formula is plainly that of one example does a length count the classes."""
        if node.value != "classes" and not (self.label_is_class and node.args and is_vector(node.args[0], self.vector)):
            raise InputError("ambiguous: this length counts the examples or the classes; leave it out, or write K")
        return from_sympy(self.outputs)
