"""The SymPy form of a condition, built as it stands."""

from collections.abc import Callable
from contextlib import suppress

import sympy as sp

from symcal.errors import InputError
from symcal.model.vector_loss import Entry, y
from symcal.reading.meaning.growth import INFINITE
from symcal.reading.syntax.tree import MISPLACED, Node
from symcal.symbolic.symbols import q, t
from symcal.wording.plain_text import plain

_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "==": sp.Eq, "!=": sp.Ne}
_SAMPLES = [sp.Rational(k, 8) for k in (*range(-24, 25), -80, 80, -8000, 8000)]


def truth(node: Node, value_of: Callable[[Node], sp.Expr]) -> sp.Basic:
    if node.op == "true":
        return sp.true
    if node.op == "not":
        inner = truth(node.args[0], value_of)
        return inner.negated if inner.is_Relational else sp.Not(inner, evaluate=not inner.args)
    if node.op in ("and", "or"):
        neutral, kind = (sp.true, sp.And) if node.op == "and" else (sp.false, sp.Or)
        parts = [part for each in node.args if (part := truth(each, value_of)) is not neutral]
        if node.value == "comma" and not _can_all_hold(parts):
            raise InputError('ambiguous: the comma between two conditions that never hold together is "and" or "or"')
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


def _can_all_hold(parts: list[sp.Basic]) -> bool:
    """Whether a sample meets them all. Only between disjoint ranges, as in `t < -1, t > 1`, may a comma mean "or"."""
    whole, x = sp.Tuple(*parts), sp.Dummy(real=True)
    subjects = whole.atoms(Entry) or whole.free_symbols & {t, q, y} or whole.free_symbols
    if len(subjects) > 1:
        return True
    whole = whole.xreplace(dict.fromkeys(subjects, x))
    # A parameter in a bound is a width or a margin.
    whole = whole.xreplace(dict.fromkeys(whole.free_symbols - {x}, sp.Rational(3, 7)))
    gaps = [each.lhs - each.rhs for each in whole.atoms(sp.Rel)]
    roots = {-gap.subs(x, 0) / slope for gap in gaps if (slope := gap.diff(x)).is_number and slope != 0}
    for point in [*((a + b) / 2 for a in roots for b in roots), *_SAMPLES]:
        with suppress(TypeError, ValueError):  # It is not real there.
            if all(part.subs(x, point) is sp.true for part in whole):
                return True
    return False
