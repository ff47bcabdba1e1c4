"""A formula in floating point. It helps to choose between readings, and never decides a verdict."""

import itertools
import math
import operator
from collections.abc import Callable, Mapping

from symcal.functions import ELEMENTARY
from symcal.reading.syntax.tree import Node
from symcal.reading.syntax.vocabulary import LABELS

_OPERATIONS: dict[str, Callable[..., float]] = {
    **{op: getattr(math, op, function.symbolic) for op, function in ELEMENTARY.items()}, "pow": math.pow,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "add": lambda *terms: sum(terms), "mul": lambda *factors: math.prod(factors), "abs": abs, "max": max, "min": min,
    "sign": lambda x: (x > 0) - (x < 0), "and": lambda *parts: all(parts), "or": lambda *parts: any(parts),
    "one_of": lambda x, *members: x in members, "not": operator.not_, "true": lambda: True,
}  # fmt: skip


def approximate(node: Node, values: Mapping[str, float]) -> float:
    """nan where the formula is undefined."""
    try:
        if node.op == "number":
            return float(node.value)
        if node.op == "name":
            return values[node.value]
        if node.op in ("piecewise", "cases"):
            for value, condition in zip(node.args[::2], node.args[1::2], strict=True):
                if (holds := approximate(condition, values)) != 0:
                    return approximate(value, values) if holds == 1 else math.nan
            return math.nan
        arguments = [approximate(each, values) for each in node.args]
        if node.op == "mul" and 0 in arguments:
            return 0.0
        if node.op not in _OPERATIONS or any(map(math.isnan, arguments)):
            return math.nan
        return float(_OPERATIONS[node.op](*arguments))
    except OverflowError:
        return math.inf
    except (ValueError, ZeroDivisionError, TypeError):
        return math.nan


def seem_equal(first: Node, second: Node) -> bool:
    """Whether two formulas in the same names agree at some points inside and outside [0, 1]."""
    names = sorted((first.names | second.names) - {"e", "pi"})
    if any(name not in first.names or name not in second.names for name in names):
        return False
    pairs = []
    for label, x in itertools.product((1, 0, -1), (-3.7, -1.3, -0.4, 0.0, 0.21, 0.58, 0.96, 1.0, 1.6, 2.9)):
        values = {name: label if name in LABELS else x * (1 - k / 17) for k, name in enumerate(names)}
        values |= {"e": math.e, "pi": math.pi}
        pairs.append((approximate(first, values), approximate(second, values)))
    return agree([pair for pair in pairs if not math.isnan(sum(pair))])


def agree(pairs: list[tuple[float, float]]) -> bool:
    defined = [(a, b) for a, b in pairs if not (math.isnan(a) and math.isnan(b))]
    return bool(defined) and all(math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-10) for a, b in defined)
