"""What is known about the least value of a risk."""

from dataclasses import dataclass, replace

import sympy as sp

from symcal.convex.affine import Vector


@dataclass(frozen=True)
class Optimum:
    """Bounds on the Bayes risk, and a prediction whose risk lies between them. It is optimal if they are equal.

    An infinite score stands for a limit. `others` are further optimal predictions, with other classes on top.
    """

    low: sp.Expr
    high: sp.Expr
    prediction: Vector | None = None
    others: tuple[Vector, ...] = ()

    @property
    def exact(self) -> bool:
        return bool(self.low == self.high)

    def scaled(self, factor: sp.Expr, constant: sp.Expr) -> "Optimum":
        return replace(self, low=factor * self.low + constant, high=factor * self.high + constant)


def exactly(risk: sp.Expr, prediction: Vector | None = None, others: tuple[Vector, ...] = ()) -> Optimum:
    return Optimum(risk, risk, prediction, others)
