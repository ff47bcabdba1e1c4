"""Stop a number or a formula that would grow past the limits, before SymPy starts to work it out."""

import math

import sympy as sp

from symcal.errors import InputError
from symcal.model.vector_loss import Entry
from symcal.reading import size_limits
from symcal.wording.plain_text import plain

INFINITE = (sp.oo, -sp.oo, sp.zoo, sp.nan)

_LARGEST_ROOT = 100_000
_TOO_LARGE = f"a number in the formula is too large: the limit is {2 * size_limits.DIGITS} digits"


def is_constant(expression: sp.Expr) -> bool:
    return not expression.has(sp.Symbol, Entry)


def _digits(value: sp.Rational) -> float:
    return float(max(value.p.bit_length(), value.q.bit_length()) - 1) * math.log10(2)


def short(value: sp.Expr) -> sp.Expr:
    for term in sp.Add.make_args(value):
        if (coefficient := term.as_coeff_Mul()[0]).is_Rational and _digits(coefficient) > 2 * size_limits.DIGITS:
            raise InputError(_TOO_LARGE)
    return value


def moderate(exponent: sp.Expr) -> sp.Expr:
    if exponent.has(*INFINITE):
        raise InputError("an exponent is not finite")
    if is_constant(exponent) and abs(exponent.evalf(5)) > size_limits.EXPONENT:
        shown = plain(exponent) if len(plain(exponent)) < 30 else plain(exponent)[:27] + "..."
        raise InputError(f"the exponent {shown} is too large: the limit is {size_limits.EXPONENT:,}")
    return exponent


def exponential(exponent: sp.Expr) -> sp.Expr:
    """SymPy rewrites exp(c*log(x)) as a power, so the limits on powers hold for it."""
    for term in sp.Add.make_args(moderate(exponent)):
        for factor in sp.Mul.make_args(term):
            if isinstance(factor, sp.log):
                check_power(factor.args[0], sp.Mul(*(other for other in sp.Mul.make_args(term) if other is not factor)))
    return sp.exp(exponent)


def check_power(base: sp.Expr, exponent: sp.Expr) -> None:
    if base.has(*INFINITE):
        raise InputError("a power of infinity is not finite")
    power = moderate(exponent.as_coeff_Add()[0] if not is_constant(exponent) else exponent)
    size = abs(base.evalf(5)) if is_constant(base) and is_constant(exponent) else sp.S.Zero
    if size != 0 and abs((power * sp.log(size, 10)).evalf(5)) > 2 * size_limits.DIGITS:
        raise InputError(_TOO_LARGE)
    for factor in sp.Mul.make_args(base) if power.is_Rational else ():
        root, inner = factor.as_base_exp()
        if root.is_Rational and inner.is_Rational and abs(root) != 1 and root != 0:
            if _digits(root) * abs(inner * power) > 2 * size_limits.DIGITS:
                raise InputError(_TOO_LARGE)
            # To simplify 12^(p/q), SymPy builds an integer with about q digits.
            if (inner * power).q > _LARGEST_ROOT and not all(map(_is_even_handed, (abs(root.p), root.q))):
                raise InputError(f"the exponent of {root} has too many digits: the limit for such a power is 5")


def _is_even_handed(integer: int) -> bool:
    """Whether all its prime factors occur equally often, so that its roots are cheap."""
    return integer < 10**12 and len(set(sp.factorint(integer).values())) <= 1


def check_size(expression: sp.Expr) -> None:
    pieces = 0

    def degree(part: sp.Basic) -> float:
        nonlocal pieces
        if isinstance(part, sp.Max | sp.Min | sp.Piecewise | sp.Abs | sp.sign):
            pieces += max(1, len(part.args) - 1)
        degrees = [degree(each) for each in part.args]
        if part.is_Pow and part.exp.is_Rational:
            return degrees[0] * abs(float(moderate(part.exp)))
        return sum(degrees) if part.is_Mul else max(degrees, default=float(part.is_Symbol))

    if degree(expression) > size_limits.DEGREE:
        raise InputError(f"the exponents multiply to too high a degree: the limit is {size_limits.DEGREE:,}")
    if pieces >= size_limits.PIECES:
        raise InputError(f"the formula has too many pieces: {pieces + 1:,}, and the limit is {size_limits.PIECES}")
