"""Numbers as LaTeX."""

from collections.abc import Sequence
from decimal import ROUND_DOWN, Context, Decimal
from typing import Any

import sympy as sp

from symcal.reals import Enclosure

_LONGEST = 10**20
_DIGITS = 5


def _positional(number: Decimal, tail: str = "") -> str:
    if -5 <= number.adjusted() < (5 if tail else 12):
        return f"{number:f}{tail}"
    mantissa, exponent = f"{number:e}".split("e")
    return rf"{mantissa}{tail} \times 10^{{{int(exponent)}}}"


def leading_digits(number: sp.Expr) -> str:
    """0.56714...: digits that are cut off rather than rounded, so that an equals sign before them is true.

    A number that may be 0.1 or just below it has no such digits, and is written with its error.
    """
    low, high = _bounds(number)
    first, last = (Context(prec=_DIGITS, rounding=ROUND_DOWN).divide(end.p, end.q) for end in (low, high))
    if first == last:
        return _positional(first, r"\ldots")
    centre = Decimal(0) if low * high <= 0 else max(first, last, key=abs).normalize()
    error = max(abs(end - sp.Rational(*centre.as_integer_ratio())) for end in (low, high))
    return rf"({_positional(centre)} \pm 10^{{{Context().divide(error.p, error.q).adjusted() + 1}}})"


def _bounds(number: sp.Expr) -> tuple[sp.Rational, sp.Rational]:
    if isinstance(number, Enclosure):
        return number.low, number.high
    if isinstance(number, sp.CRootOf):
        error = sp.Rational(1, 10**40)
        middle = number.eval_rational(error)
        return middle - error, middle + error
    return number, number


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


def alike(entries: Sequence[Any]) -> list[Any]:
    """If one entry is printed as a decimal, so are all that can be: (0.645, 0.22), not (0.645, 11/50)."""
    fractions = [entry for entry in entries if isinstance(entry, sp.Rational) and entry.q > 1]
    if any(map(without_fraction, fractions)) and all(10**12 % each.q == 0 and abs(each) < 10**6 for each in fractions):
        return [sp.Float(entry, 20) if entry in fractions else entry for entry in entries]
    return list(entries)
