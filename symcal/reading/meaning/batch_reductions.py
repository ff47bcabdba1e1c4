"""A final sum or mean over the examples of a batch is dropped; any other use of one is refused."""

from collections.abc import Collection

from symcal.errors import InputError
from symcal.reading.notes import BATCH_DROPPED
from symcal.reading.syntax.tree import ONE, OVER_EXAMPLES, Node
from symcal.reading.syntax.vocabulary import BATCH_SIZES


def per_example(formula: Node, constants: Collection[str]) -> tuple[Node, tuple[str, ...]]:
    """The loss of one example, and a note if something was dropped. `constants` are the names of parameters."""
    reductions = [node for node in formula.walk() if node.op in ("sum", "mean")]
    if not reductions:
        return _without_norms(formula), ()
    ranges = {node.value for node in reductions}
    sets = ranges - {None, "?", OVER_EXAMPLES}
    if len(sets) > 1 or (len(ranges) > 1 and not sets <= BATCH_SIZES):
        raise InputError("the sums run over different examples; give the loss of one example and its label")
    counts = sets & BATCH_SIZES or (BATCH_SIZES | sets) - set(constants)
    counts -= {name for node in reductions for name in node.args[0].names}

    def varies(node: Node) -> bool:
        return node.op != "len" and (
            not node.names.issubset({*constants, *counts}) and (not node.args or any(map(varies, node.args)))
        )

    def is_count(node: Node) -> bool:
        node = node.args[0] if node.op == "abs" else node
        return (node.op == "len" and node.value is None) or (node.op == "name" and node.value in counts)

    def strip(node: Node) -> tuple[Node, set[int]]:
        """Also the power of the batch size that each term grows with."""
        if is_count(node):
            return ONE, {1}
        if node.op in ("sum", "mean"):
            if any(part.op in ("sum", "mean") for part in node.args[0].walk()):
                raise InputError(
                    "a sum over the batch inside another couples the examples: this is not a per-example loss; if the "
                    "inner one is over the classes, write it as in sum((p[k] - y[k])**2 for k in classes)"
                )
            return node.args[0], {int(node.op == "sum")}
        if not any(map(is_count, node.walk())) and not varies(node):
            return node, {0} if node is not formula else set()
        if node.op == "pow" and not varies(node) and node.args[1].op == "number" and node.args[1].value == -1:
            base, growth = strip(node.args[0])
            return base ** node.args[1], {-power for power in growth}
        if node.op == "add":
            if any(not varies(term) and any(map(is_count, term.walk())) for term in node.args):
                raise InputError("the size of the batch is a term of its own, so this is not a per-example loss")
            terms = [strip(term) for term in node.args]
            growths = [growth for term, (_, growth) in zip(node.args, terms, strict=True) if varies(term)]
            return Node("add", *(term for term, _ in terms)), set().union(*growths)
        if node.op == "mul" and sum(map(varies, node.args)) <= 1:
            factors = [strip(factor) for factor in node.args]
            growth = {0}
            for _, powers in factors:
                growth = {old + new for old in growth for new in powers or {0}}
            return Node("mul", *(factor for factor, _ in factors)), growth
        for part in (node, *node.args) if node.op == "mul" else (node,):
            if not varies(part) or any(each.op in ("sum", "mean") for each in part.walk()):
                continue
            if any(name.startswith("#") for name in part.names):  # These hide the entries of a vector.
                raise InputError(
                    "a term stands outside the sum over the examples: put brackets around all that is summed, or, "
                    "if the sum is over the classes, write it as in sum(p[k]**2 for k in classes)"
                )
            raise InputError(
                f"{min(part.names, default='the size of the batch')} stands outside the sum over the examples: put "
                "brackets around all that is summed, and leave out any penalty on the weights"
            )
        is_ratio = any(part.op == "pow" and part.args[1].value == -1 and varies(part) for part in node.walk())
        what = "a ratio of sums" if is_ratio else "a function of a sum"
        raise InputError(f"{what} over the batch couples the examples: this is not a per-example loss")

    stripped, growth = strip(formula)
    if not growth <= {0} and not growth <= {1}:
        raise InputError(
            "sums and means over the batch are mixed, so the loss of one example depends on the batch size"
        )
    return _without_norms(stripped), (BATCH_DROPPED,)


def outside_sums(node: Node) -> frozenset[str]:
    if node.op in ("sum", "mean"):
        return frozenset()
    return frozenset().union(*map(outside_sums, node.args)) if node.args else node.names


def _without_norms(node: Node) -> Node:
    """The norm of a number is its absolute value."""
    if not any(part.op == "norm" for part in node.walk()):
        return node
    if node.op == "norm" and node.args[1].op == "number" and node.args[1].value <= 0:
        raise InputError("the order of a norm must be positive; to count what is not zero, write (x != 0)")
    return Node("abs", _without_norms(node.args[0])) if node.op == "norm" else node.map(_without_norms)
