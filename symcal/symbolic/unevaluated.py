"""Expressions built as they stand. SymPy simplifies maxima and case distinctions by heuristics that take minutes."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

Row = tuple[sp.Expr, sp.Basic]

_SLOW = (sp.Max, sp.Min, sp.Piecewise, ExprCondPair, sp.Rel, sp.And, sp.Or, sp.Not, sp.Integral)


def piecewise(*rows: Row) -> sp.Expr:
    return sp.Basic.__new__(sp.Piecewise, *(sp.Basic.__new__(ExprCondPair, *row) for row in rows))


def integral(slope: sp.Expr, bound: sp.Symbol, start: sp.Expr, end: sp.Expr) -> sp.Expr:
    """The constructor of Integral would fold every case distinction in the slope into one."""
    result = sp.Integral(bound, (bound, start, end))
    result._args = (slope, *result.args[1:])
    result._mhash = None
    return result


def replaced(part: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Like `xreplace`, but it decides no comparison and drops no branch."""
    if not part.has(*_SLOW):
        return part.xreplace(values)
    args = [replaced(each, values) for each in part.args]
    is_plain = (part.is_Add or part.is_Mul or part.is_Pow) and not (part.is_Pow and part.base.is_Piecewise)
    return part.func(*args) if is_plain else _as_it_stands(type(part), args)


def taken_apart(part: sp.Basic) -> Any:
    """A form that can be pickled. An expression itself would go through its constructors again when it is loaded."""
    return (type(part), [taken_apart(each) for each in part.args]) if part.args else part


def put_together(parts: Any) -> sp.Basic:
    return _as_it_stands(parts[0], [put_together(each) for each in parts[1]]) if isinstance(parts, tuple) else parts


def _as_it_stands(kind: Any, args: Sequence[sp.Basic]) -> sp.Basic:
    if kind in (sp.Piecewise, ExprCondPair):
        return sp.Basic.__new__(kind, *args)
    if kind is sp.Integral and len(args) == 2 and len(args[1].args) == 3:
        return integral(args[0], *args[1].args)
    if issubclass(kind, (sp.Add, sp.Mul, sp.Pow, sp.Function, sp.Max, sp.Min, sp.Rel, sp.And, sp.Or, sp.Not)):
        return kind(*args, evaluate=False)
    return kind(*args)
