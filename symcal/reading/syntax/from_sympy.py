"""A SymPy expression as a formula tree, so that it is checked like a text."""

from functools import cache

import sympy as sp

from symcal.errors import InputError
from symcal.model.vector_loss import Entry, KthOver, MaxOver, MinOver, Share, SimplexMax, SumOver
from symcal.reading.syntax import functions
from symcal.reading.syntax.tree import EVERY_CLASS, TRUE, Binder, Node, index, name, number
from symcal.symbolic.symbols import exact

_OPERATIONS = {
    sp.Add: "add", sp.Mul: "mul", sp.Pow: "pow", sp.Max: "max", sp.Min: "min", sp.Abs: "abs", sp.And: "and",
    sp.Or: "or", sp.Not: "not", sp.Lt: "<", sp.Le: "<=", sp.Gt: ">", sp.Ge: ">=", sp.Eq: "==", sp.Ne: "!=",
    Entry: "entry", Share: "share", SimplexMax: "simplex_max",
}  # fmt: skip
_REDUCTIONS = {SumOver: "sum_over", MaxOver: "max_over", MinOver: "min_over"}


def from_sympy(expression: sp.Basic) -> Node:
    @cache
    def convert(part: sp.Basic) -> Node:
        if part.is_Symbol:
            return name(part.name)
        if part.is_Float:
            return number(exact(part))
        if part is sp.true or part is sp.false:
            return TRUE if part else Node("not", TRUE)
        if part.is_Atom and not part.args:
            if not part.is_extended_real:
                raise InputError(f"{part} is not a real number")
            return number(part)
        kind = type(part)
        if kind is sp.Piecewise:
            return Node("piecewise", *[convert(each) for row in part.args for each in row.args])
        if kind is sp.Integral and len(part.limits) == 1 and len(part.limits[0]) == 3:
            bound, start, end = part.limits[0]
            return functions.integral(convert(part.function), bound.name, convert(start), convert(end))
        if kind is KthOver:
            return Node("kth", convert(part.args[3]), convert(MaxOver(*part.args[:3])))
        if kind in _REDUCTIONS:
            body, bound, condition = part.args
            binder = Binder(bound.name)
            body, condition = (convert(each).replace({bound.name: index(binder)}) for each in (body, condition))
            return Node(_REDUCTIONS[kind], body, Node("and", EVERY_CLASS, condition), value=binder)
        if kind is sp.ITE:
            test, then, otherwise = map(convert, part.args)
            return Node("or", Node("and", test, then), Node("and", Node("not", test), otherwise))
        if kind is sp.UnevaluatedExpr:
            return convert(part.args[0])
        if kind in _OPERATIONS:
            return Node(_OPERATIONS[kind], *[convert(each) for each in part.args])
        if not kind.__module__ or not kind.__module__.startswith("sympy.functions"):
            raise InputError(f"unknown function {kind.__name__}")
        return functions.apply(kind.__name__.lower(), [convert(each) for each in part.args])

    return convert(expression)
