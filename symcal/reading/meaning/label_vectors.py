"""For a label with an entry for each class: what it is at the wrong classes, and whether these are classes at all."""

import math

from symcal.errors import InputError
from symcal.reading.meaning.approximation import approximate
from symcal.reading.meaning.entries import REDUCTIONS
from symcal.reading.meaning.labels import Labelled, has_factor
from symcal.reading.syntax.tree import COMPARISONS, ONE, OVER, ZERO, Node, name
from symcal.reading.syntax.vocabulary import EXAMPLE_INDICES, LABELS, PROBABILITIES

_Coding = tuple[Node, Node]
_ONE_HOT, _SIGNED = (ZERO, ONE), (-ONE, ONE)
_ENTRY = "y[k]"
_FEW_CLASSES = 10


def label_coding(formula: Node, vector: str, stated: _Coding | None, *, label_is_class: bool) -> _Coding:
    """The entries at a wrong class and at the true one. A test such as `y_k == -1` must tell the two apart."""

    def marked(node: Node) -> Node:
        is_entry = node.args[0].is_label if node.op == "at" else node.is_label and not label_is_class
        return name(_ENTRY) if is_entry else node.map(marked)

    def fits(coding: _Coding) -> bool:
        if any(each.names for each in coding):
            return True
        wrong, right = ({_ENTRY: approximate(each, {})} for each in coding)
        return all(approximate(test, wrong) != approximate(test, right) for test in tests)

    entries = marked(formula)
    tests = [node for node in entries.walk() if node.op in COMPARISONS and node.names == {_ENTRY}]
    is_margin = vector not in PROBABILITIES and _has_margins(formula, vector)
    coding = next(filter(fits, [stated] if stated else [_SIGNED] if is_margin else [_ONE_HOT, _SIGNED]), None)
    if coding is None:
        raise InputError("a test on the entries of the label does not tell the true class from the others")
    if not stated and coding is _ONE_HOT and _looks_signed(entries):
        raise InputError("ambiguous label coding: add y_k in {0, 1} or y_k in {-1, 1}")
    return coding


def _looks_signed(entries: Node) -> bool:
    """Whether `1 + y_k` is halved or stands beside `1 - y_k`. Alone, it may weigh the true class."""

    def is_halved(product: Node) -> bool:
        factors = Node("mul", *(each for each in product.args if each.names <= {_ENTRY}))
        return all(math.isclose(abs(approximate(factors, {_ENTRY: y})), (1 + y) / 2) for y in (-1, 0, 1))

    labelled = Labelled(entries, "", _ENTRY, {})
    is_complement = any(is_halved(node) for node in entries.walk() if node.op == "mul")
    return has_factor(labelled, 1) and (is_complement or has_factor(labelled, -1))


def check_not_examples(formula: Node, count: int) -> None:
    """`\\sum_{i=1}^{32}` of a binary loss is as likely to run over a batch. Of `y_i` times anything, it cannot."""
    only, *others = (node for node in formula.walk() if node.op in (*OVER, *REDUCTIONS, "norm"))
    if count <= _FEW_CLASSES or others or only.op != "sum_over" or only.value.letter not in EXAMPLE_INDICES:
        return
    body = only.args[0]
    if body.names & LABELS and not (body.op == "mul" and any(map(_is_label, body.args))):
        raise InputError(
            f"ambiguous: {only.value} runs over the examples or the classes; end the sum at n for the first, and "
            "call the index k for the second"
        )


def _has_margins(formula: Node, vector: str) -> bool:
    """Whether the label only ever multiplies the scores inside a function, as in `sum(exp(-y_k*s_k))`.

    A one-hot label would then leave out every wrong class, which it does not in `exp(s_k - m*y_k*s_k)`.
    """

    def uses(node: Node, is_summed: bool, is_inside: bool) -> list[bool]:
        if node.op in (*REDUCTIONS, *OVER):
            return uses(node.args[0], True, node.op not in ("sum", "mean", "sum_over"))
        if node.op == "mul" and vector in node.names and any(_is_label(part) for part in node.args):
            return [is_summed and is_inside]
        is_shifted = node.op == "add" and any(each.op in ("at", "name") and vector in each.names for each in node.args)
        if _is_label(node) or (is_shifted and is_inside and node.names & LABELS):
            return [False]
        parts = node.args[:1] if node.op == "at" else node.args
        return [use for part in parts for use in uses(part, is_summed, is_inside or node.op not in ("add", "mul"))]

    return set(uses(formula, False, False)) == {True}


def _is_label(node: Node) -> bool:
    """Also with an index, a sign or a constant factor."""
    return (
        bool(node.names)
        and node.names <= LABELS
        and node.op in ("name", "at", "mul")
        and not any(part.op == "add" for part in node.walk())
    )
