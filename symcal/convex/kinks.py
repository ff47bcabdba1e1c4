"""The parts of a formula in several variables that choose between formulas."""

import sympy as sp
from sympy.core.relational import Relational

from symcal.convex.rewriting import rebuilt


def first_kink(formula: sp.Basic) -> tuple[sp.Basic, sp.Expr] | None:
    """An innermost part that chooses between formulas, and the expression on whose sign the choice depends."""
    for node in sp.postorder_traversal(formula):
        if isinstance(node, sp.Max | sp.Min):
            return node, node.args[0] - node.args[1]
        if isinstance(node, sp.Abs | sp.sign):
            return node, node.args[0]
        if isinstance(node, Relational):
            return node, node.lhs - node.rhs
    return None


def branch(node: sp.Basic, sign: int) -> sp.Basic:
    """What a part found by `first_kink` equals where its test has the given sign."""
    if isinstance(node, sp.Max | sp.Min):
        first_wins = (sign >= 0) == isinstance(node, sp.Max)
        return rebuilt(node, [node.args[0 if first_wins else 1], *node.args[2:]])
    if isinstance(node, sp.Abs):
        return sign * node.args[0]
    return sp.Integer(sign) if isinstance(node, sp.sign) else node.func(sign, 0)
