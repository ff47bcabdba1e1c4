"""Numbers, formulas and ranges as they stand in a plain sentence."""

from __future__ import annotations

import mpmath
import sympy as sp

from symcal.binary.regret.extrema import constant
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import numeric
from symcal.reals.enclosures.enclosure import Enclosure
from symcal.reals.signs.constants import compare
from symcal.wording.plain_text import plain

LONGEST_EXACT = 16
WHOSE = {"pos": "a positive label", "neg": "a negative label"}

_IN_WORDS = {"=": "of", ">": "above"}


def _digits(exact: sp.Expr, count: int) -> str:
    return str(mpmath.nstr(mpmath.mpf(str(sp.N(exact, 30))), count))


def _is_short(exact: sp.Expr) -> bool:
    return not exact.has(Enclosure) and len(plain(exact)) <= LONGEST_EXACT


def number(value: Bound | sp.Expr) -> str:
    """Exact if that is short, with its digits if it is irrational."""
    exact = value if isinstance(value, sp.Expr) else constant(value)
    if exact.is_infinite:
        return "+oo" if exact == sp.oo else "-oo"
    digits = _digits(exact, 5)
    if not _is_short(exact):
        return f"about {digits}"
    return plain(exact) if exact.is_Rational else f"{plain(exact)} (about {digits})"


def stated(variable: sp.Symbol, value: Bound | sp.Expr, relation: str = "=") -> str:
    """Such as "t = 1/2", "t of about 1.3387" or "t above about 0.21265"."""
    text = number(value)
    return f"{variable} {_IN_WORDS[relation] if text.startswith('about') else relation} {text}"


def _rounded(share: Form, digits: int) -> str:
    return f"{float(f'{100 * float(numeric(share)):.{digits}g}'):.15g}%"


def percents(first: Form, second: Form) -> tuple[str, str]:
    """Rounded, but never so far that they look like each other, or like 50% or 100%, without being so."""
    shares = list(dict.fromkeys((first, second)))
    marks = [mark for mark in (first.field.one, first.field.one / 2) if all(compare(mark, s) for s in shares)]
    distinct = 1 + bool(compare(first, second)) + len(marks)
    digits = next((d for d in range(2, 14) if len({_rounded(s, d) for s in shares + marks}) == distinct), 14)
    return _rounded(first, digits), _rounded(second, digits)


def percent(share: Form) -> str:
    return percents(share, share)[0]


def condition(variable: sp.Symbol, values: sp.Set) -> str:
    """Such as "-1 <= t <= 1". An end with no short closed form is rounded, and the text says so."""
    parts = sorted(values.args, key=_start) if isinstance(values, sp.Union) else [values]
    ends = (end for part in parts for end in (part.args if isinstance(part, sp.FiniteSet) else part.args[:2]))
    return " or ".join(_within(variable, part) for part in parts) + ("" if all(map(_is_short, ends)) else " (rounded)")


def _within(variable: sp.Symbol, values: sp.Set) -> str:
    if isinstance(values, sp.FiniteSet):
        return " or ".join(f"{variable} = {_end(point)}" for point in values.args)
    low, high = values.args[:2]
    below = "" if low == -sp.oo else f"{_end(low)} {'<' if values.left_open else '<='} "
    if high == sp.oo:
        return f"{variable} {'>' if values.left_open else '>='} {_end(low)}" if below else f"every {variable}"
    return f"{below}{variable} {'<' if values.right_open else '<='} {_end(high)}"


def _start(part: sp.Set) -> float:
    return float(part.args[0])


def _end(point: sp.Expr) -> str:
    return plain(point) if _is_short(point) else _digits(point, 6)
