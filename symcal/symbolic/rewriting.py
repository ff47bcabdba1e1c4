"""Substitution that leaves maxima as they are. SymPy would compare their arguments in pairs, which is slow."""

from collections.abc import Mapping, Sequence

import sympy as sp

from symcal.convex.exact_order import by_size


def extreme(kind: type[sp.Max] | type[sp.Min], parts: Sequence[sp.Expr]) -> sp.Expr:
    flat = {inner for part in parts for inner in (part.args if isinstance(part, kind) else [part])}
    numbers = {part for part in flat if part.is_number}
    if sp.nan in numbers or sp.zoo in numbers:
        return sp.nan
    kept = flat - numbers
    if numbers and (number := (max if kind is sp.Max else min)(numbers, key=by_size)) != kind.identity:
        kept = {number} if number == kind.zero else kept | {number}
    return kept.pop() if len(kept) == 1 else kind(*kept, evaluate=False)


def rebuilt(node: sp.Basic, parts: Sequence[sp.Basic]) -> sp.Basic:
    return extreme(node.func, parts) if isinstance(node, sp.Max | sp.Min) else node.func(*parts)


def substituted(formula: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    known = dict(values)

    def visit(node: sp.Basic) -> sp.Basic:
        if node not in known:
            parts = tuple(map(visit, node.args))
            known[node] = node if parts == node.args else rebuilt(node, parts)
        return known[node]

    return visit(formula)
