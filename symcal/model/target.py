"""What a loss is a surrogate for: the cost of each action, and the action that a prediction stands for.

Labels, the entries of a prediction (its outputs) and actions are three different things, and are counted apart.
Here all three are places, counted from 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Costs(ABC):
    @abstractmethod
    def actions(self, labels: int) -> int: ...

    @abstractmethod
    def expected(self, action: int, eta: Sequence[sp.Expr]) -> sp.Expr:
        """The cost of the action where the labels have these probabilities."""


@dataclass(frozen=True)
class Decoder(ABC):
    @abstractmethod
    def outputs(self, labels: int) -> int: ...

    @abstractmethod
    def choices(self, prediction: Sequence[sp.Expr]) -> list[int]:
        """The actions that a rational prediction may stand for. A tie counts as each."""


@dataclass(frozen=True)
class ZeroOne(Costs):
    """An action names a label, and costs 1 if that is wrong."""

    def actions(self, labels: int) -> int:
        return labels

    def expected(self, action: int, eta: Sequence[sp.Expr]) -> sp.Expr:
        return 1 - eta[action]


@dataclass(frozen=True)
class Argmax(Decoder):
    """A prediction has one entry for each label, and the largest is chosen."""

    def outputs(self, labels: int) -> int:
        return labels

    def choices(self, prediction: Sequence[sp.Expr]) -> list[int]:
        largest = max(prediction)
        return [place for place, entry in enumerate(prediction) if entry == largest]


@dataclass(frozen=True)
class Target:
    costs: Costs
    decoder: Decoder

    def wrong_choice(self, eta: Sequence[sp.Expr], prediction: Sequence[sp.Expr]) -> int | None:
        """The dearest action that the prediction may stand for, unless no action is cheaper. All is rational."""
        costs = [self.costs.expected(action, eta) for action in range(self.costs.actions(len(eta)))]
        worst = max(self.decoder.choices(prediction), key=costs.__getitem__)
        return worst if costs[worst] > min(costs) else None


CLASSIFICATION = Target(ZeroOne(), Argmax())


def is_classification(target: Target) -> bool:
    """The likeliest label is wanted, and the largest entry is chosen."""
    return target == CLASSIFICATION


def has_entry_per_label(target: Target) -> bool:
    """Whatever the costs are, a prediction can be compared with the truth."""
    return target.decoder == Argmax()
