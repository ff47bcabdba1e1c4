"""Powers and functions that are undefined somewhere.

SymPy turns exp(log(t)) into t and t/t into 1, so each adds itself to `risky`, to be checked if it does not survive.
"""

from collections.abc import Callable, Iterator

import sympy as sp

from symcal.errors import InputError
from symcal.reading.meaning.growth import INFINITE, check_power, exponential, is_constant
from symcal.symbolic.unevaluated import piecewise
from symcal.wording.plain_text import plain


def power(risky: list[sp.Expr], base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return exponential(exponent)
    if base.is_Piecewise:
        # SymPy would do the same, and then simplify the conditions.
        risky += [] if exponent.is_Integer and exponent >= 0 else [sp.Pow(base, exponent, evaluate=False)]
        for value, _ in base.args:
            check_power(value, exponent)
        return piecewise(*((value**exponent, holds) for value, holds in base.args))
    check_power(base, exponent)
    if exponent.is_Integer and exponent.is_even and base.is_Add and all(map(_has_minus, base.args)):
        base = -base
    if exponent.is_Integer and exponent >= 0:
        return base**exponent
    if exponent.is_Integer and not is_constant(base):
        risky += [sp.Pow(factor, -1, evaluate=False) for factor in _vanishing_factors(base)]
        return base**exponent
    if base == 0 and exponent.is_number and exponent.is_negative:
        raise InputError("the formula divides by zero")
    return partial_call(risky, sp.Pow, base, exponent)


def partial_call(risky: list[sp.Expr], function: Callable[..., sp.Expr], *arguments: sp.Expr) -> sp.Expr:
    written = function(*arguments, evaluate=False)
    first = arguments[0]
    if function is sp.log and first.is_Pow and first.exp == -1:
        return -partial_call(risky, function, first.base)
    # With a base of unknown sign, SymPy would answer for complex numbers.
    result = written if first.has(sp.Piecewise, sp.Max, sp.Min) and function is not sp.Pow else function(*arguments)
    is_bad = result.has(sp.I, sp.re, sp.im, sp.arg, *INFINITE)
    if is_constant(written):
        is_root_of_negative = function is sp.Pow and not arguments[1].is_Integer and first.is_negative
        if is_bad or is_root_of_negative or result.is_real is False:
            raise InputError(f"{plain(written)} is not {'finite' if result in INFINITE else 'real'}")
    if not (first.is_Rational and first > 0):
        risky.append(written)
    return written if is_bad else result


def _vanishing_factors(product: sp.Expr) -> Iterator[sp.Expr]:
    for factor in sp.Mul.make_args(product):
        if factor.is_Pow and factor.exp.is_Rational:
            yield from _vanishing_factors(factor.base) if factor.exp > 0 else ()
        elif not is_constant(factor) and not isinstance(factor, sp.exp):
            yield factor


def cancelled(risky: list[sp.Expr], survivor: sp.Basic) -> list[sp.Expr]:
    if not risky:
        return []
    visible, stack = set(), [survivor]
    while stack:
        part = stack.pop()
        visible.add(part)
        if part.is_Pow and part.exp.is_Rational and part.exp < 0:
            visible.add(sp.Pow(part.base, -1, evaluate=False))
        # What stands in one branch says nothing about the others.
        stack += part.args[0].args[1:] if part.is_Piecewise else part.args
    return [part for part in dict.fromkeys(risky) if part not in visible]


def _has_minus(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)
