"""A multiclass claim that is answered through another problem."""

from __future__ import annotations

from dataclasses import field

import sympy as sp

from symcal.proof.binary_evidence import LowerEnvelope
from symcal.proof.multiclass import Answer, Fails, Holds, Vector, VectorArgument
from symcal.proof.rules import Conclusion, Rule


class SoftmaxReduction(Rule):
    """The loss is `formula` at p = softmax(scale*s), plus `penalty` at t = log(sum(exp(scale*s))).

    The formula is continuous up to the edge of the simplex, and the penalty is bounded below.
    """

    scale: sp.Expr
    formula: sp.Expr
    penalty: sp.Expr


class Centred(Rule):
    """Adding one number to all scores does not change the loss, so they may be taken to add up to zero."""


class Reduced(VectorArgument):
    """The reduction keeps the order of the entries and the regret, so the inner answer is the answer."""

    reduction: SoftmaxReduction | Centred
    inner: Answer

    @property
    def holds(self) -> bool | None:
        return self.inner.holds


class WeightedForm(Rule):
    """Up to a constant for each label, the loss is `weights[y] >= 0` times one that treats all classes alike."""

    weights: Vector


class LogitForm(Rule):
    """Up to a constant for each label, the loss is `weights[y]` times the cross-entropy of `scale*s + offsets`."""

    scale: sp.Expr
    weights: Vector
    offsets: Vector


class LevelTilt(Holds):
    """The loss chooses the largest `tilt[k]*eta[k]`, and the tilt is constant. `unweighted` is calibrated."""

    form: WeightedForm | LogitForm
    unweighted: Answer | None
    tilt: Vector


class Tilt(Fails):
    """The loss chooses the largest `tilt[k]*eta[k]`, and the tilt is not constant. `unweighted` is calibrated."""

    form: WeightedForm | LogitForm
    unweighted: Answer | None
    tilt: Vector


class BinaryForm(Rule):
    """A binary loss in x, and what is optimal for it at each probability, unless that was not needed."""

    pos: sp.Expr
    neg: sp.Expr
    x: sp.Symbol
    is_family: bool
    envelope: LowerEnvelope | None = field(compare=False)


class OneVersusRest(BinaryForm):
    """Up to a constant, the loss is `pos(s_y) + sum_{k != y} neg(s_k)`."""


class BinaryOrdered(Holds):
    """H is finite, and each optimal score of a likeliest class lies above each of a less likely one."""

    form: OneVersusRest


class BinaryDisordered(Fails):
    """The optimal scores are out of order with so many classes, and more classes only allow more pairs."""

    form: OneVersusRest
    classes: int


class FewestFailing(Fails):
    """The loss is calibrated exactly if there are fewer than `above.classes` classes."""

    below: BinaryOrdered
    above: BinaryDisordered


class BinaryClash(Fails):
    """Each score of the example is optimal for the binary loss at the probability of its class."""

    form: OneVersusRest


class TwoClasses(BinaryForm):
    """Every prediction is as good as `point` for some x, where labels 1 and 2 have the losses pos and neg."""

    point: Vector


class BinaryClaim(VectorArgument):
    """The claim is true of the loss if and only if it is true of the binary loss."""

    form: TwoClasses
    claim: str
    is_true: bool
    binary: Conclusion = field(compare=False)

    @property
    def holds(self) -> bool:
        return self.is_true
