"""Other writings of a formula in probabilities, which treat p and 1 - p alike. The caller keeps the shortest."""

from __future__ import annotations

import sympy as sp

from symcal.reals.algebra.shortest_form import size

LONGEST_TO_FACTOR = 120


def _split(formula: sp.Expr, p: sp.Symbol, share: sp.Expr, rest: sp.Expr) -> sp.Expr:
    return formula.xreplace({1 - p: rest, p - 1: -rest, p: share})


def in_halves(formula: sp.Expr, p: sp.Symbol, distance: sp.Expr) -> sp.Expr:
    """The formula at p = (1 + distance)/2, with the halves gathered in front."""
    above, below = sp.Dummy(positive=True), sp.Dummy(positive=True)
    gathered = sp.factor_terms(_split(formula, p, above / 2, below / 2))
    if gathered.is_Mul and {above, below} <= set(gathered.args):
        gathered = gathered / (above * below) * (1 - distance**2)
    return gathered.xreplace({above: 1 + distance, below: 1 - distance})


def mixture(p: sp.Symbol, first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """p*first + (1 - p)*second, with a term or a denominator that both have written once."""
    shared = sp.Add(*set(sp.Add.make_args(first)) & set(sp.Add.make_args(second)))
    first, second = first - shared, second - shared
    (top, below), (other_top, other_below) = sp.fraction(first), sp.fraction(second)
    if below != other_below or below.is_number:
        return shared + p * first + (1 - p) * second
    side = -1 if top.could_extract_minus_sign() else 1
    return shared + side * sp.Mul(p * (side * top) + (1 - p) * (side * other_top), 1 / below)


def factored_in_roots(formula: sp.Expr, *probabilities: sp.Symbol) -> sp.Expr:
    """As a product, if it is a rational function of the square roots of each p and 1 - p."""
    if size(formula) > LONGEST_TO_FACTOR or any(not p.exp.is_Rational or abs(p.exp) > 4 for p in formula.atoms(sp.Pow)):
        return formula
    # Positive roots would erase a function that jumps at 0 or 1, such as sign(p).
    if formula.has(sp.Function, sp.Min, sp.Max):
        return formula
    squares, both, back = formula, formula, dict[sp.Symbol, sp.Expr]()
    for p in probabilities:
        share, rest = sp.Dummy(positive=True), sp.Dummy(positive=True)
        squares, both = squares.xreplace({p: share**2}), _split(both, p, share**2, rest**2)
        back |= {share: sp.sqrt(p), rest: sp.sqrt(1 - p)}
    products = (sp.factor(inner).xreplace(back) for inner in (both, squares) if inner.is_rational_function())
    return min(products, key=size, default=formula)
