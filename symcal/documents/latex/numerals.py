"""Numbers as LaTeX."""

from decimal import ROUND_DOWN, Context, Decimal

import sympy as sp

_LONGEST = 10**20


def _positional(number: Decimal, tail: str = "") -> str:
    if -5 <= number.adjusted() < (5 if tail else 12):
        return f"{number:f}{tail}"
    mantissa, exponent = f"{number:e}".split("e")
    return rf"{mantissa}{tail} \times 10^{{{int(exponent)}}}"


def leading_digits(number: sp.Expr) -> str:
    """0.56714...: digits that are cut off rather than rounded, so that an equals sign before them is true."""
    fraction = number if number.is_Rational else sp.Rational(number.evalf(20))
    return _positional(Context(prec=5, rounding=ROUND_DOWN).divide(fraction.p, fraction.q), r"\ldots")


def floating(number: sp.Float) -> str:
    return _positional(Decimal(str(number)).normalize())


def without_fraction(number: sp.Rational) -> str | None:
    """An integer, a decimal that was surely typed as one, or the first digits of a huge fraction."""
    if max(abs(number.p), number.q) >= _LONGEST:
        short = Context(prec=12).divide(number.p, number.q).normalize()
        return _positional(short) if sp.Rational(*short.as_integer_ratio()) == number else leading_digits(number)
    if number.q == 1:
        return str(number.p)
    if number.q >= 100 and number.q % 5 == 0 and 10**12 % number.q == 0:
        return _positional(Context(prec=40).divide(number.p, number.q).normalize())
    return None
