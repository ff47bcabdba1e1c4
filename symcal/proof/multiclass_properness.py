"""Whether a loss of a vector of probabilities is least at the truth."""

from __future__ import annotations

from dataclasses import field

import sympy as sp

from symcal.proof.multiclass import Answer, Fails, Holds, SeparableForm, Signs, VectorArgument
from symcal.proof.rules import Rule


class Properness(VectorArgument):
    """`strict` is None where it is not known. The example of a proper rule is a report that is as good as the truth."""

    proper: bool = field(default=False, kw_only=True)
    strict: bool | None = field(default=False, kw_only=True)

    @property
    def holds(self) -> bool:
        return self.proper


class Drifting(Properness):
    """`u = q*f' + h'` is not constant from `low` to `high`, so for K >= 3 the truth is not always stationary."""

    form: SeparableForm
    u: sp.Expr
    low: sp.Expr
    high: sp.Expr


class Stationary(Rule):
    """`q*f' + h'` is constant. So the regret is the sum of the integrals of `(q - eta_k)*w` up to p_k, with w = -f'."""

    form: SeparableForm
    slopes: Signs


class PositiveWeight(Properness):
    """w >= 0, and it vanishes on no interval below 1/2."""

    stationary: Stationary


class FlatWeight(Properness):
    """w >= 0, and it vanishes from `low` < 1/2 to `high`."""

    stationary: Stationary
    low: sp.Expr
    high: sp.Expr


class TwoNegativeWeights(Properness):
    """w < 0 just above `low` < 1/2, where two classes can be at once."""

    stationary: Stationary
    low: sp.Expr


class VanishingWeight(Properness):
    """w < 0 just above `low`, and w tends to 0 at 0."""

    stationary: Stationary
    low: sp.Expr


class Outweighed(Properness):
    """The rule is proper iff `1 + w(q)*largest >= 0` wherever w(q) < 0. `facts` has the signs of that.

    `largest` is the greatest sum of 1/w over the other entries, which are below `room`, where 1/w is convex or concave.
    """

    stationary: Stationary
    weight: sp.Expr
    room: sp.Expr
    convex: bool
    largest: sp.Expr
    facts: Signs


class TwoClassForm(Rule):
    """With two classes, the loss is f(p_y)."""

    f: sp.Expr


class TwoClassDrift(Properness):
    """The `slope` of the risk at the truth is not always zero."""

    form: TwoClassForm
    slope: sp.Expr


class TwoClassWeight(Properness):
    """The truth is stationary, so the rule is proper iff f never rises, and strictly so iff f falls strictly."""

    form: TwoClassForm
    slopes: Signs


class Holder(Properness):
    """The loss is `constant - factor*(p_y/|p|)**(power - 1)`, in the norm of that power: Hoelder's inequality."""

    constant: sp.Expr
    factor: sp.Expr
    power: sp.Expr


class ConcaveRule(Properness):
    """The risk of a report is the tangent plane there of the concave `value` = C(p, p)."""

    value: sp.Expr


class QuadraticRule(ConcaveRule):
    """The `regret` is then a sum of squares."""

    regret: sp.Expr


class StrictlyProper(Holds):
    """The theorem shows that only the truth is optimal."""

    theorem: Properness


class EqualReport(Fails):
    """The theorem shows that the rule is proper, and that some other report costs no more than the truth."""

    theorem: Properness


class BetterReport(Fails):
    """The example has the risk `cost`, below the `honest` risk of the truth. A theorem may have foretold it."""

    theorem: Properness | None
    cost: sp.Expr
    honest: sp.Expr


class Padding(Fails):
    """The rule is separable with h(0) finite, so classes of probability zero can be added to a counterexample."""

    fewer: Answer
    classes: int


class ProperIsCalibrated(Holds):
    """The rule is strictly proper and continuous, so a nearly optimal report is close to the truth."""

    theorem: Properness
