"""The SymPy number for a real with no closed form."""

from typing import Any

import sympy as sp


class Enclosure(sp.Expr):  # type: ignore[misc]
    """A real number between the rationals `low` and `high`, which agree to about 40 digits.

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
        return ((self.low + self.high) / 2)._eval_evalf(prec)

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> "Enclosure":
        return self

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.evalf(12)}..."

    def _latex(self, printer: Any) -> str:
        return printer._print(self.evalf(12)) + r"\ldots"  # type: ignore[no-any-return]
