"""What a loss is a surrogate for: costs, a decoder, the noise on the labels, and what is assumed of their distribution.

Labels, outcomes, the entries of a prediction (its outputs) and actions are different things, and are counted apart.
Here all are places, counted from 0. The labels of a binary loss are negative, positive.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.errors import PastLimit
from symcal.model.costs import Costs, TopK, ZeroOne
from symcal.model.decoders import Argmax, Decoder, ExtraEntry, LargestEntries, PositiveCount
from symcal.model.loss import Prediction
from symcal.model.regions import EVERYWHERE, Matrix, Region, Vector, dot, preimage, region_of, transposed, unit
from symcal.runtime.record import Record

MAX_ACTIONS = 128
MAX_COUNTED = 10


class _Share(sp.Symbol):  # type: ignore[misc]
    """It differs from a parameter of the same name, such as a rate of noise `eta_1`."""


# What an assumption is written in, besides `share(k)`.
LARGEST_SHARE, LEAST_SHARE = _Share("eta_max", real=True), _Share("eta_min", real=True)


def share(label: int) -> sp.Symbol:
    """The probability of a label, counted from 1."""
    return _Share(f"eta_{label}", real=True)


class Assumption(Record):
    """A condition on the probabilities of the clean labels. `text` is as it was typed."""

    text: str
    condition: sp.Basic

    def region(self, labels: int) -> Region:
        shares = [share(label) for label in range(1, labels + 1)]
        ends = {LARGEST_SHARE: sp.Max(*shares, evaluate=False), LEAST_SHARE: sp.Min(*shares, evaluate=False)}
        with sp.evaluate(False):
            written_out = self.condition.xreplace(ends)
        return region_of(written_out, shares)


class Target(Record):
    """`noise` is a rate, spread evenly over the other labels, or a matrix with one row for each true label.

    Any number in it may hold free parameters. They are listed among those of the loss.
    """

    costs: Costs = ZeroOne()
    decoder: Decoder = Argmax()
    noise: sp.Expr | Matrix | None = None
    assumption: Assumption | None = None

    def outcomes(self, labels: int) -> int:
        return self.costs.outcomes(labels)

    def outputs(self, labels: int) -> int:
        return self.decoder.outputs(labels)

    def actions(self, labels: int) -> int:
        return self.costs.actions(labels)

    def cost_matrix(self, labels: int) -> Matrix:
        if (actions := self.actions(labels)) > MAX_ACTIONS:
            raise PastLimit(f"writing out the target is limited to {MAX_ACTIONS} actions, and here there are {actions}")
        return self.costs.matrix(labels)

    def regions(self, labels: int) -> tuple[Region, ...]:
        """For each action, the predictions that stand for it."""
        if isinstance(self.decoder, PositiveCount) and labels > MAX_COUNTED:
            raise PastLimit(f"writing out the decoder count is limited to {MAX_COUNTED} classes")
        return self.decoder.regions(labels, self.cost_matrix(labels))

    def binary_regions(self, prediction: Prediction) -> tuple[Region, ...]:
        """The same for the one number that a binary loss takes. As a vector it is (1 - q, q), or (0, t)."""
        if self.outputs(2) == 1:
            return self.regions(2)
        first = sp.Integer(prediction == "probability")
        return tuple(preimage(region, ((-first,), (sp.S.One,)), (first, sp.S.Zero)) for region in self.regions(2))

    def noise_matrix(self, labels: int) -> Matrix:
        if isinstance(self.noise, tuple):
            return self.noise
        rate, size = sp.S(self.noise or 0), self.outcomes(labels)
        return tuple(tuple(1 - rate if z == k else rate / (size - 1) for k in range(size)) for z in range(size))

    def observed(self, eta: Sequence[sp.Expr], labels: int) -> Vector:
        """The distribution of the recorded outcomes."""
        if self.noise is None:
            return tuple(eta)
        return tuple(dot(column, eta) for column in transposed(self.noise_matrix(labels)))

    def allowed(self, labels: int) -> Region:
        """The distributions of the clean outcomes that meet the assumption."""
        if self.assumption is None:
            return EVERYWHERE
        marginals = tuple(unit(label, labels) * (self.outcomes(labels) // labels) for label in range(labels))
        return preimage(self.assumption.region(labels), marginals)

    def shown_action(self, action: int, labels: int) -> sp.Expr | Vector:
        """As a witness has it: the row of the costs, or for top-k the classes, counted from 1."""
        if isinstance(self.costs, TopK):
            return tuple(sp.Integer(label + 1) for label in self.costs.choices(labels)[action])
        return sp.Integer(action + 1)

    def with_values(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Target":
        target: Target = _with_values(self, values) if values else self
        return target

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        """Its parameters, and the shares that the assumption names."""
        return _symbols(self)


def _with_values(part: Any, values: Mapping[sp.Symbol, sp.Expr]) -> Any:
    if isinstance(part, Record):
        return replace(part, **{name: _with_values(value, values) for name, value in vars(part).items()})
    if isinstance(part, tuple):
        return tuple(_with_values(entry, values) for entry in part)
    return part.xreplace(values) if isinstance(part, sp.Basic) else part


def _symbols(part: Any) -> set[sp.Symbol]:
    if isinstance(part, Record | tuple):
        return set().union(*map(_symbols, part if isinstance(part, tuple) else vars(part).values()))
    return set(part.free_symbols) if isinstance(part, sp.Basic) else set()


CLASSIFICATION = Target()


def is_classification(target: Target) -> bool:
    """The likeliest label is wanted and the largest entry is chosen, with no noise and no assumption."""
    return target == CLASSIFICATION


def reads_order(target: Target) -> bool:
    """The action depends only on which entries are larger than which."""
    return isinstance(target.decoder, Argmax | ExtraEntry | LargestEntries)


def is_noiseless(target: Target) -> bool:
    return target.noise is None


def any_target(target: Target) -> bool:
    return True
