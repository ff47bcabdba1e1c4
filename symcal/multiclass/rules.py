"""Trying rules in turn. A rule returns None where it does not apply, and raises Undecided where it cannot tell."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.multiclass.problem import NO_TABLE
from symcal.reals import NotReal
from symcal.runtime.deadline import check_time

Result = TypeVar("Result")


class Attempts:
    """Remembers what stopped the rules, so that an undecided answer can say it."""

    def __init__(self) -> None:
        self._obstacles: list[str] = []

    def first(self, rules: Iterable[Callable[..., Result | None]], *arguments: Any) -> Result | None:
        for rule in rules:
            check_time()
            try:
                result = rule(*arguments)
            except (Undecided, NotReal) as obstacle:
                self._obstacles.append(str(obstacle))
                continue
            if result is not None:
                return result
        return None

    def reason(self, summary: str) -> str:
        limits = [obstacle for obstacle in self._obstacles if "is limited to" in obstacle]
        obstacles = limits or [obstacle for obstacle in self._obstacles if obstacle != NO_TABLE]
        return f"{summary}: {obstacles[0]}" if obstacles else summary

    def undecided(self, summary: str) -> Verdict:
        return Verdict(None, self.reason(summary))
