"""The hypotheses of the one-versus-rest theorem, for probabilities in I = [low, high] and predictions in J."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symcal.proof.binary import AtAnOptimum
from symcal.proof.binary_evidence import LowerEnvelope, PartialLosses
from symcal.proof.rules import Conclusion, Proved, Refuted


class ContinuousUpToTheEnds(Proved):
    """At each breakpoint, and each finite end of J with a value, both partial losses equal their limits."""

    loss: PartialLosses


class OneMinimizerThroughout(Proved):
    """Each regime that meets I is finite. Just one of its choices is attained, and that is a point or an arc."""

    envelope: LowerEnvelope
    variable: sp.Symbol


class IncreasingThroughout(Proved):
    """On each interval that meets I the one minimizer is on an arc with W > 0, and no regime's lies below the last."""

    unique: OneMinimizerThroughout


class MinimizerIsNoFunction(Refuted):
    """Somewhere in I there is no minimizer, or more than one."""

    cause: Conclusion

    @property
    def witness(self) -> dict[str, Any] | None:
        return self.cause.witness


class CompactRange(Proved):
    """Both ends of J are finite."""

    low: sp.Expr
    high: sp.Expr


class NoOptimumAtInfinity(Proved):
    """No regime that meets I has an infinite end of J among its choices."""

    envelope: LowerEnvelope


class OptimumAtInfinity(AtAnOptimum):
    """The prediction is an infinite end of J."""


class OneVersusRestHypotheses(Conclusion):
    """They hold if all four do. `ends_at_fault` are those of 0 and 1 without which they would."""

    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    continuous: Conclusion
    unique: Conclusion
    increasing: Conclusion
    confined: Conclusion
    ends_at_fault: tuple[sp.Expr, ...]

    @property
    def checks(self) -> dict[str, Conclusion]:
        return {name: value for name, value in self.items if isinstance(value, Conclusion)}

    @property
    def decisive(self) -> Conclusion | None:
        """The first that is refuted, or else the first that is not decided."""
        return next((each for answer in (False, None) for each in self.checks.values() if each.holds is answer), None)

    @property
    def holds(self) -> bool | None:
        return True if self.decisive is None else self.decisive.holds

    @property
    def witness(self) -> dict[str, Any] | None:
        return None if self.decisive is None else self.decisive.witness
