"""A formula with a case for each range of the parameters."""

from collections.abc import Mapping
from typing import Any

import sympy as sp


class Piecewise(sp.Piecewise):  # type: ignore[misc]
    """It prints and compares as SymPy's, but values are put only into the cases that can hold for them.

    Another case may divide by zero there, which SymPy refuses inside a comparison or a minimum.
    """

    def _xreplace(self, rule: Mapping[Any, Any]) -> tuple[sp.Expr, bool]:
        if self in rule:
            return rule[self], True
        cases = []
        for formula, condition in self.args:
            if (holds := condition.xreplace(rule)) is not sp.false:
                cases.append((formula.xreplace(rule), holds))
            if holds is sp.true:
                break
        if cases == [case.args for case in self.args]:
            return self, False
        return self.func(*cases) if cases else sp.nan, True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sp.Piecewise) and bool(self.args == other.args)

    __hash__ = sp.Piecewise.__hash__
