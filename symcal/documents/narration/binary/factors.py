"""The sign of a function, shown factor by factor."""

from __future__ import annotations

import sympy as sp

from symcal.documents.narration.binary.terms import LONGEST_FORMULA, RELATION, function, span
from symcal.proof.steps import Named, Step, chain, step
from symcal.reals import sign_of, sign_table
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression, factored_expression
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import point_between


def _evident(formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> int | None:
    """The sign on the open interval, if a reader sees it at a glance."""
    if not formula.has(x):
        return optional(lambda: sign_of(formula))
    if isinstance(formula, sp.exp | sp.cosh | sp.erfc):
        return 1
    if isinstance(formula, sp.log | sp.atan | sp.sinh | sp.tanh | sp.erf):
        return _evident(formula.args[0] - int(isinstance(formula, sp.log)), x, low, high)
    if formula.is_Pow:
        base = _evident(formula.base, x, low, high)
        return None if not base else base ** abs(int(formula.exp)) if formula.exp.is_Integer else 1
    if formula.is_polynomial(x) and not formula.diff(x).has(x):
        table = optional(lambda: sign_table(formula, x, low, high))
        return table.cells[0].sign if table and len(table.cells) == 1 else None
    signs = [_evident(part, x, low, high) for part in formula.args]
    if formula.is_Mul and all(signs):
        return -1 if signs.count(-1) % 2 else 1
    if formula.is_Add:
        squares = [sign is None and bool(part.is_nonnegative) for sign, part in zip(signs, formula.args, strict=True)]
        others = {sign for sign, is_square in zip(signs, squares, strict=True) if not is_square}
        return others.pop() if others == {1} or (others == {-1} and not any(squares)) else None
    return None


def _factor_sign(factor: sp.Expr, x: sp.Symbol, low: Bound, high: Bound) -> Step | None:
    """None for a factor that needs no comment: an even power, or one that is evidently positive."""
    base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
    ends = expression(low), expression(high)
    if not exponent.is_odd or (evident := _evident(base, x, *ends)) == 1:
        return None
    where = {x: span(low, high)}
    if evident:
        return step("evident", claim=chain(base, "<", 0, where=where))
    table = optional(lambda: sign_table(base, x, *ends))
    if table is None or not (table.only(0, 1) or table.only(0, -1)):
        return step("unexplained")
    relation = (">" if table.only(0, 1) else "<") + "=" * (len(table.cells) > 1)
    rule = "intervals" if table.by_intervals else "polynomial" if base.is_polynomial(x) else "algebra"
    return step(rule, claim=chain(base, relation, 0, where=where), is_short=size(base) <= 12)


def proved_sign(
    role: str, form: Form, x: sp.Symbol, low: Bound, high: Bound, direction: int, *, strict: bool = True
) -> Step:
    """The engine has proved the sign. This shows the function as a product, and why each factor has its sign."""
    where, relation = {x: span(low, high)}, RELATION[direction] + "=" * (not strict and direction != 0)
    product = optional(lambda: factored_expression(form, x, point_between(low, high, form)))
    if product is None or size(product) > LONGEST_FORMULA:
        product = function(form, x, low, high)
    named = Named(role, product, x)
    if size(product) > LONGEST_FORMULA:
        return step("too_long", claim=chain(named, relation, 0, where=where), region=where[x])
    if product == 0:
        return step("constant", claim=chain(named, "=", 0, where=where), region=where[x])
    if not product.has(x):
        return step("constant", claim=chain(named, "=", product, relation[0], 0, where=where), region=where[x])
    claim = chain(named, "=", product, relation, 0, where=where)
    factors = [factor for factor in sp.Mul.make_args(product) if factor.has(x)]
    notes = tuple(filter(None, (_factor_sign(factor, x, low, high) for factor in factors)))
    if any(note.rule == "unexplained" for note in notes):
        return step("as_a_whole", claim=claim, region=where[x])
    constant = sp.Mul(*(factor for factor in sp.Mul.make_args(product) if not factor.has(x)))
    negated = optional(lambda: sign_of(constant)) == -1
    return step("factored", claim=claim, region=where[x], notes=notes, negated=negated, strict=strict)
