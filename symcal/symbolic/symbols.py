"""The SymPy symbols of all formulas, and exact numbers from what users pass."""

import numbers
import re
from fractions import Fraction

import sympy as sp

from symcal.errors import InputError

t, q, eta, theta, eps = sp.symbols("t q eta theta eps", real=True)

HALF = sp.Rational(1, 2)

_INFINITIES = {"oo": sp.oo, "inf": sp.oo, "infinity": sp.oo}
_HUGE_EXPONENT = re.compile(r"e[-+]?[\d_]{4,}", re.IGNORECASE)


def exact(number: object, what: str = "the number") -> sp.Expr:
    """An exact real or an infinity: 0.3 means 3/10. `what` names the value in an error."""
    if isinstance(number, sp.Expr) and not number.is_Float:
        if number.is_number and number.is_extended_real:
            return number.xreplace({part: exact(part) for part in number.atoms(sp.Float)})
    elif isinstance(number, str | numbers.Real | sp.Float) and not isinstance(number, bool):
        text = str(number).strip().replace("\N{MINUS SIGN}", "-")
        if (infinity := _INFINITIES.get(text.lstrip("+-").lower())) is not None:
            return -infinity if text.startswith("-") else infinity
        try:
            if not _HUGE_EXPONENT.search(text):
                return sp.Rational(Fraction(text))
        except (ValueError, ZeroDivisionError):
            pass
    raise InputError(f"{what} must be a real number such as 2, 0.3 or 3/10, not {number!r}")
