"""The SymPy form of a condition, built as it stands."""

from collections.abc import Callable

import sympy as sp

from symcal.errors import InputError
from symcal.reading.meaning.growth import INFINITE
from symcal.reading.syntax.tree import MISPLACED, Node
from symcal.wording.plain_text import plain

_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "==": sp.Eq, "!=": sp.Ne}


def truth(node: Node, value_of: Callable[[Node], sp.Expr]) -> sp.Basic:
    if node.op == "true":
        return sp.true
    if node.op == "not":
        inner = truth(node.args[0], value_of)
        return inner.negated if inner.is_Relational else sp.Not(inner, evaluate=not inner.args)
    if node.op in ("and", "or"):
        neutral, kind = (sp.true, sp.And) if node.op == "and" else (sp.false, sp.Or)
        parts = [part for each in node.args if (part := truth(each, value_of)) is not neutral]
        if ~neutral in parts:
            return ~neutral
        return kind(*parts, evaluate=False) if len(parts) > 1 else parts[0] if parts else neutral
    if node.op == "one_of":
        return truth(Node("or", *(Node("==", node.args[0], member) for member in node.args[1:])), value_of)
    if node.op in MISPLACED:
        raise InputError(MISPLACED[node.op])
    if node.op not in _RELATIONS:
        value = value_of(node)
        if value not in (0, 1):
            raise InputError(f"{plain(value)} stands where a condition, such as t < 0, is needed")
        return sp.true if value else sp.false
    left, right = map(value_of, node.args)
    if any(side.has(*INFINITE) and side not in (sp.oo, -sp.oo) for side in (left, right)):
        raise InputError("a side of a comparison is not finite")
    if left in INFINITE or right in INFINITE:
        left, right = (side if side in INFINITE else sp.S.Zero for side in (left, right))
    return _RELATIONS[node.op](left, right, evaluate=bool(left.is_Number and right.is_Number) or left == right)
