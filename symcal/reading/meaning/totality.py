"""A proof by inspection that a formula is real and finite. It settles most losses without a sign table."""

from collections.abc import Mapping

import sympy as sp

from symcal.functions import function_of
from symcal.model.vector_loss import Entry, Over, SumOver, y

_LOGIC = (sp.Rel, sp.And, sp.Or, sp.Not, sp.logic.boolalg.BooleanAtom)

# What is known of a real value, in rising order.
_REAL, _NONNEGATIVE, _POSITIVE = range(3)


def is_plainly_real(expression: sp.Expr, ranges: Mapping[sp.Expr, sp.Set]) -> bool:
    """False only means that inspection is not enough. `ranges` holds the values of each symbol."""
    return _inspect(expression, ranges) is not None


def _inspect(part: sp.Basic, ranges: Mapping[sp.Expr, sp.Set]) -> int | None:
    if part.is_Rational or part.is_NumberSymbol:
        return _POSITIVE if part > 0 else _NONNEGATIVE if part == 0 else _REAL
    if (affine := _affine(part, ranges)) is not None:
        return affine
    if part.is_Piecewise:
        rows = [_inspect(each, ranges) for row in part.args for each in row.args]
        return None if None in rows or part.args[-1].cond is not sp.true else min(sign or _REAL for sign in rows[::2])
    found = [_inspect(each, ranges) for each in part.args]
    signs = [sign for sign in found if sign is not None]
    if len(signs) < len(found):
        return None
    if part.is_Add:
        return _REAL if min(signs) == _REAL else max(signs)
    if part.is_Mul or isinstance(part, sp.Min):
        return min(signs)
    if part.is_Pow:
        if signs[0] == _POSITIVE:
            return _POSITIVE
        if part.exp.is_Integer and part.exp >= 0:
            return _NONNEGATIVE if part.exp.is_even else signs[0]
        return _NONNEGATIVE if signs == [_NONNEGATIVE, _POSITIVE] else None
    if isinstance(part, sp.log):
        return _REAL if signs[0] == _POSITIVE else None
    if (function := function_of(part)) is not None:
        return None if not function.is_total else _POSITIVE if function.is_positive else _REAL
    if isinstance(part, sp.Abs | sp.Max):
        return max(*signs, _NONNEGATIVE if isinstance(part, sp.Abs) else _REAL)
    if isinstance(part, Over):
        # Only then is it plain that some class takes part.
        is_nonempty = part.args[2] is sp.true or part.args[2] in (sp.Ne(part.args[1], y), sp.Ne(y, part.args[1]))
        return signs[0] if is_nonempty else min(signs[0], _NONNEGATIVE) if isinstance(part, SumOver) else None
    return _REAL if part.is_Symbol or isinstance(part, (sp.sign, *_LOGIC, Entry)) else None


def _affine(part: sp.Basic, ranges: Mapping[sp.Expr, sp.Set]) -> int | None:
    """The sign of a + b*x, read off the ends of the range of x."""
    if not isinstance(part, sp.Expr):
        return None
    offset, rest = part.as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    values = ranges.get(symbol)
    if not isinstance(values, sp.Interval):
        return None
    end, is_open = (values.start, values.left_open) if slope > 0 else (values.end, values.right_open)
    least = offset + slope * end
    if not least.is_Rational or least < 0:
        return _REAL
    return _POSITIVE if least > 0 or is_open else _NONNEGATIVE
