"""A proof is a tree of rules. A rule is a record: the rules among its fields are its premises."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy as sp

from symcal.runtime.record import Record


class Rule(Record):
    """One inference, with all that a reader needs to check it. The docstring of a subclass states it."""

    @property
    def rule(self) -> str:
        """Such as "lower_envelope" for `LowerEnvelope`. Templates choose their words by it."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type(self).__name__).lower()

    @property
    def items(self) -> tuple[tuple[str, Any], ...]:
        return tuple((name, getattr(self, name)) for name in self.__dataclass_fields__)

    def __getitem__(self, name: str) -> Any:
        return dict(self.items)[name]

    @property
    def premises(self) -> tuple[Rule, ...]:
        return tuple(_rules_in(tuple(value for _, value in self.items)))

    @property
    def steps(self) -> tuple[Rule, ...]:
        """The tree as a list, with each premise before its use."""
        return (*(step for premise in self.premises for step in premise.steps), self)


def _rules_in(value: Any) -> Iterator[Rule]:
    if isinstance(value, Rule):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _rules_in(part)


class Conclusion(Rule):
    """A rule that answers a claim."""

    @property
    def holds(self) -> bool | None:
        raise NotImplementedError

    @property
    def witness(self) -> dict[str, Any] | None:
        return None

    @property
    def regions(self) -> tuple[sp.Set, sp.Set] | None:
        """Where the claim is proved and where it is refuted, if it depends on one parameter."""
        return None


class Proved(Conclusion):
    @property
    def holds(self) -> bool:
        return True


class Refuted(Conclusion):
    @property
    def holds(self) -> bool:
        return False


class NotDecided(Conclusion):
    """`obstacle` is the message of an Undecided."""

    obstacle: str

    @property
    def holds(self) -> None:
        return None
