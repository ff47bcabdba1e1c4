"""The order of exact numbers, by proof."""

from functools import cmp_to_key

import sympy as sp

from symcal.reals import sign_of


def compare(first: sp.Expr, second: sp.Expr) -> int:
    """The sign of first - second, for numbers that may be infinite."""
    if first == second:
        return 0
    if isinstance(first, sp.Rational) and isinstance(second, sp.Rational):
        return 1 if first > second else -1
    if first == sp.oo or second == -sp.oo:
        return 1
    if first == -sp.oo or second == sp.oo:
        return -1
    return sign_of(first - second)


by_size = cmp_to_key(compare)
