"""The SymPy number for a real with no closed form."""

from contextlib import suppress
from typing import Any

import sympy as sp
from sympy.core.evalf import evalf_table

from symcal.errors import Undecided


class Enclosure(sp.Expr):  # type: ignore[misc]
    """A real number between the rationals `low` and `high`.

    If there is an `equation`, a Lambda, the number is its one zero between them.
    """

    is_commutative = True
    is_number = True
    is_real = True

    def __new__(cls, low: sp.Rational, high: sp.Rational, *equation: sp.Lambda) -> "Enclosure":
        number: Enclosure = sp.Expr.__new__(cls, sp.S(low), sp.S(high), *equation)
        return number

    @property
    def low(self) -> sp.Rational:
        return self.args[0]

    @property
    def high(self) -> sp.Rational:
        return self.args[1]

    @property
    def equation(self) -> sp.Lambda | None:
        return self.args[2] if len(self.args) > 2 else None

    def _eval_evalf(self, prec: int) -> sp.Float:
        value, _, known, _ = _digits(self, prec, {})
        return sp.Float._new(value, max(known, 1))

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> "Enclosure":
        return self

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.evalf(12)}..."

    def _latex(self, printer: Any) -> str:
        return printer._print(self.evalf(12)) + r"\ldots"  # type: ignore[no-any-return]


def _known_bits(low: sp.Rational, high: sp.Rational, most: int) -> int:
    return most if low == high else min(most, int(abs(low + high) / (high - low)).bit_length() - 1)


def _digits(number: Enclosure, bits: int, options: Any) -> tuple[Any, None, int, None]:
    """The value, and how many of its bits are right. A root is narrowed as far as is asked."""
    from symcal.reals.questions import enclose

    low, high = number.low, number.high
    if number.equation is not None and _known_bits(low, high, bits) < bits:
        with suppress(Undecided):
            low, high = enclose(number, bits + 8)
    # With no bit known, SymPy reads the value as the size of the error.
    return ((low + high) / 2 or high)._as_mpf_val(bits + 8), None, _known_bits(low, high, bits), None


# SymPy takes a number that is not in this table to have every digit that it asks for.
evalf_table[Enclosure] = _digits
