"""Formulas and statements that keep the shape in which they were written, for showing one step at a time."""

import sympy as sp

from symcal.proof.steps import Named, Statement


class Written(sp.Expr):  # type: ignore[misc]
    is_commutative = True
    is_number = False

    def __new__(cls, *parts: sp.Expr | int) -> "Written":
        written: Written = sp.Expr.__new__(cls, *(sp.sympify(part, strict=True) for part in parts))
        return written


class Terms(Written):
    """`Terms(a, -b)` is shown as a - b. A term that is itself a sum keeps its brackets."""


class Factors(Written):
    """`Factors(2, 1 - t)` is shown as 2(1 - t). A factor 1 is left out, and a leading -1 is a sign."""


class Ratio(Written):
    """`Ratio(a, b)` is shown as a over b."""


class LastTerm(Statement):
    """For a cell of a table, whose heading says the rest: only the last term is shown."""


class SignOnly(Statement):
    """For a table of signs: a comparison with 0, shown as +, - or 0."""


def plain(expression: sp.Basic) -> sp.Basic:
    """The ordinary SymPy expression: names give way to their values, and written shapes are evaluated."""
    if isinstance(expression, Named):
        return plain(expression.value)
    if not expression.has(Named, Written):
        return expression
    parts = [plain(part) for part in expression.args]
    if isinstance(expression, Ratio):
        return parts[0] / parts[1]
    return {Terms: sp.Add, Factors: sp.Mul}.get(type(expression), expression.func)(*parts)
