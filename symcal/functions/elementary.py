"""The elementary functions. To add one, add its record."""

from fractions import Fraction
from typing import Any

import sympy as sp

from symcal.functions.record import Formula, Function

_PRIMITIVES = (
    Function(
        "exp", ("Exp",), slope=lambda m, u: m.exp(u), is_positive=True, is_monotone=True, grows_exponentially=True
    ),
    Function("log", ("ln", "Log", "Ln"), r"\log", slope=lambda m, u: 1 / u, is_total=False, is_monotone=True, zero=1),
    Function("atan", ("arctan",), r"\arctan", slope=lambda m, u: 1 / (1 + u * u), is_monotone=True, zero=0),
    Function(
        "erfc",
        slope=lambda m, u: -2 * m.exp(-u * u) * m.power(m.pi, Fraction(-1, 2)),
        is_positive=True,
        is_monotone=True,
    ),
    Function("sin", latex=r"\sin", inverse="asin", slope=lambda m, u: m.cos(u)),
    Function("cos", latex=r"\cos", inverse="acos", slope=lambda m, u: -m.sin(u)),
)

_TOTAL = (
    Function("erf", definition=lambda m, u: 1 - m.erfc(u), is_monotone=True, zero=0),
    Function(
        "sinh",
        latex=r"\sinh",
        inverse="asinh",
        definition=lambda m, u: (m.exp(u) - m.exp(-u)) / 2,
        is_monotone=True,
        grows_exponentially=True,
        zero=0,
    ),
    Function(
        "cosh",
        latex=r"\cosh",
        inverse="acosh",
        definition=lambda m, u: (m.exp(u) + m.exp(-u)) / 2,
        is_positive=True,
        grows_exponentially=True,
    ),
    Function(
        "tanh",
        ("Tanh",),
        r"\tanh",
        "atanh",
        definition=lambda m, u: 1 - 2 / (1 + m.exp(2 * u)),
        is_monotone=True,
        zero=0,
    ),
    Function("sech", definition=lambda m, u: 2 / (m.exp(u) + m.exp(-u)), is_positive=True),
    Function(
        "asinh",
        ("arcsinh", "arsinh"),
        r"\operatorname{arsinh}",
        definition=lambda m, u: m.log(u + m.sqrt(u**2 + 1)),
        has_branches=True,
        is_monotone=True,
        zero=0,
    ),
)


def _partial(name: str, spellings: tuple[str, ...], latex: str | None, definition: Formula, **facts: Any) -> Function:
    return Function(name, spellings, latex, definition=definition, is_total=False, has_branches=True, **facts)


def _ratio(above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """SymPy would turn it back into a tangent."""
    return sp.Mul(above, 1 / below, evaluate=False)


_PARTIAL = (
    _partial("tan", (), r"\tan", lambda m, u: _ratio(m.sin(u), m.cos(u)), inverse="atan"),
    _partial("cot", (), None, lambda m, u: _ratio(m.cos(u), m.sin(u))),
    _partial("coth", (), None, lambda m, u: _ratio(m.cosh(u), m.sinh(u))),
    _partial("asin", ("arcsin",), r"\arcsin", lambda m, u: 2 * m.atan(u / (1 + m.sqrt(1 - u**2)))),
    _partial("acos", ("arccos",), r"\arccos", lambda m, u: m.pi / 2 - m.asin(u, evaluate=False)),
    _partial("acosh", ("arccosh", "arcosh"), r"\operatorname{arcosh}", lambda m, u: m.log(u + m.sqrt(u**2 - 1))),
    _partial("atanh", ("arctanh", "artanh"), r"\operatorname{artanh}", lambda m, u: (m.log(1 + u) - m.log(1 - u)) / 2),
)

ELEMENTARY = {function.name: function for function in (*_PRIMITIVES, *_TOTAL, *_PARTIAL)}
_BY_CLASS = {function.symbolic: function for function in ELEMENTARY.values()}


def function_of(call: sp.Basic) -> Function | None:
    """The record of the outermost function of a SymPy expression."""
    return _BY_CLASS.get(type(call))
