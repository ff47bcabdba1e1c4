"""What all reports share: findings that are computed once, under a time limit, and their JSON and documents."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.verdict import Verdict
from symcal.report import serialize
from symcal.runtime.deadline import time_limit

if TYPE_CHECKING:
    from symcal.model.vector_loss import VectorLoss

SCHEMA = 1

Value = TypeVar("Value")


class finding(Generic[Value]):
    """A read-only attribute of a report. Undecided is remembered too, so that asking again costs nothing."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, report: Report, value: object) -> None:
        raise AttributeError(f"{self.name} is a finding, and cannot be set")

    def __get__(self, report: Report, owner: type | None = None) -> Value:
        if report is None:
            return self
        value: Value = report._once(self.name, lambda: self.compute(report))
        return value


class verdict_finding(finding[Verdict]):
    """A finding whose Undecided becomes an undecided Verdict."""

    def __get__(self, report: Report, owner: type | None = None) -> Verdict:
        try:
            return super().__get__(report, owner)
        except Undecided as failure:
            return undecided(failure)


def undecided(failure: Undecided) -> Verdict:
    return Verdict(None, f"Not decided: {str(failure).rstrip('.')}.")


class Report:
    """The findings about one loss. Each is computed on first use, and has `timeout` seconds."""

    _claims: tuple[str, ...] = ()
    _curves: tuple[str, ...] = ()
    _numbers: tuple[str, ...] = ()

    def __init__(self, loss: Loss | VectorLoss, *, classes: int | str = 3, timeout: float | None = 10) -> None:
        self.loss: Any = loss
        self.classes, self._timeout = classes, timeout
        self._found: dict[str, Any] = {}
        self._lock = threading.RLock()

    @contextmanager
    def _working(self) -> Iterator[None]:
        """All computation on a report goes through here, since its findings share their caches."""
        if self.loss._doubt:
            raise Undecided(self.loss._doubt)
        with self._lock, time_limit(self._timeout):
            try:
                yield
            except RecursionError:
                raise Undecided("the formula is nested too deeply to analyse") from None

    def _once(self, name: str, compute: Callable[[], Any]) -> Any:
        with self._lock:
            if name not in self._found:
                try:
                    with self._working():
                        self._found[name] = compute()
                except Undecided as failure:
                    self._found[name] = failure.with_traceback(None)
            if isinstance(found := self._found[name], Undecided):
                raise type(found)(*found.args)
            return found

    def _applicable(self, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        """Each of these findings that applies, or its Undecided."""
        for name in names:
            try:
                yield name, getattr(self, name)
            except Undecided as failure:
                yield name, failure
            except InputError:
                continue

    def _verdicts(self) -> dict[str, Verdict]:
        found = self._applicable(self._claims)
        return {name: undecided(value) if isinstance(value, Undecided) else value for name, value in found}

    def to_dict(self) -> dict[str, Any]:
        """What `symcal check --json` prints. A number that is not decided is left out of "values"."""
        curves = self._applicable(self._curves)
        numbers = self._applicable(self._numbers)
        return {
            "schema": SCHEMA,
            "loss": serialize.loss(self.loss),
            "classes": self.classes,
            "verdicts": {name: serialize.verdict(verdict) for name, verdict in self._verdicts().items()},
            "formulas": {name: serialize.value(getattr(curve, "formula", None)) for name, curve in curves},
            "values": {name: serialize.value(value) for name, value in numbers if not isinstance(value, Undecided)},
        }

    def write(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Writes the derivation as .pdf, .tex, .html or .md."""
        from symcal.documents import write

        write(self, path, **options)

    def _repr_markdown_(self) -> str:
        from symcal.documents.notebook import report_markdown

        return report_markdown(self)

    def __repr__(self) -> str:
        from symcal.reading.loss_text import loss_text

        return f"<Report on {self.loss.name or loss_text(self.loss)}>"
