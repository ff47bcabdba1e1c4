"""Tables that compare losses. Every cell is derived."""

from __future__ import annotations

import csv
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from symcal.errors import InputError
from symcal.model import catalog
from symcal.model.loss import Loss
from symcal.model.target import Target, is_classification
from symcal.model.vector_loss import VectorLoss
from symcal.reading.loss_text import loss_text
from symcal.reading.meaning.evaluation import substitute
from symcal.reading.sharing import with_shared
from symcal.report.analyze import analyze
from symcal.report.tables.columns import COLUMNS, NOT_APPLICABLE, Cell, cell, chosen, in_cases
from symcal.runtime.memo import lazy
from symcal.runtime.record import Record
from symcal.symbolic.symbols import t
from symcal.wording.plain_text import plain
from symcal.wording.reason import Reason
from symcal.wording.target_words import in_words

__all__ = ["COLUMNS", "Table", "table"]

TERMINAL_WIDTH = 120

_OF_SCORES = ("minimizer", "bayes_risk", "psi", "convex", "calibrated", "noise_tolerant", "ovr_consistent")
_GROUPS = {
    "Margin losses": ("pos", *_OF_SCORES),
    "Other losses of a score": ("pos", "neg", *_OF_SCORES),
    "Proper scoring rules": ("pos", "neg", "bayes_risk", "weight", "divergence", "canonical_link", "pinsker_constant"),
    "Other losses of a probability": ("pos", "neg", "minimizer", "bayes_risk", "calibrated", "proper", "distortion"),
    "Losses of a probability": (
        "pos",
        "neg",
        "minimizer",
        "bayes_risk",
        "psi",
        "calibrated",
        "noise_tolerant",
        "proper",
    ),
    "Multiclass losses": ("calibrated", "noise_tolerant", "psi", "psi_lower", "transfer_bound"),
}


class LossRow(Record):
    """`name` is None for a formula that was given none."""

    name: str | None
    loss: Loss | VectorLoss
    classes: int | str
    target: Target
    cells: dict[str, Cell]
    cases: dict[str, list[str]]

    @property
    def label(self) -> str:
        return self.name or loss_text(self.loss)


class Group(Record):
    title: str
    columns: tuple[str, ...]
    rows: tuple[LossRow, ...]


class Table:
    """Its cells are computed on first use. `str` gives plain text."""

    def __init__(
        self,
        reports: list[tuple[str | None, Any]],
        columns: tuple[str, ...] | None,
        progress: Callable[[str], object] | None,
    ) -> None:
        self._reports, self._columns, self._progress = reports, columns, progress
        self._classes = next((r.classes for _, r in reports if isinstance(r.loss, Loss)), None) or reports[0][1].classes

    @lazy
    def _groups(self) -> list[Group]:
        """With no choice of columns, each kind of loss has a table of its own."""
        rows: dict[str, list[LossRow]] = {title: [] for title in (*_GROUPS, "")}
        for name, report in self._reports:
            if self._progress is not None:
                self._progress(name or loss_text(report.loss))
            title = "" if self._columns else _kind(report)
            # A proper rule may miss another target.
            columns = self._columns or _GROUPS[title] + ("calibrated",) * (not is_classification(report._target))
            cells = {column: cell(report, column) for column in dict.fromkeys(columns)}
            cases = {column: in_cases(report, column, value) for column, value in cells.items()}
            rows[title].append(LossRow(name, report.loss, report.classes, report._target, cells, cases))
        groups = ((title, members) for title, members in rows.items() if members)
        return [Group(title, self._columns or _applying(members), tuple(members)) for title, members in groups]

    @property
    def rows(self) -> list[dict[str, Cell]]:
        """For each loss its "name" and its cells: SymPy expressions, or words such as "yes" and "no closed form"."""
        return [
            {"name": row.label, **{name: row.cells[name] for name in group.columns}}
            for group in self._groups
            for row in group.rows
        ]

    def write(self, path: str | os.PathLike[str], **options: Any) -> None:
        """As .csv, or as a document: .pdf, .tex, .html or .md, with the options of `Report.write`."""
        from symcal.documents import save
        from symcal.documents.options import SUFFIXES, read_options
        from symcal.runtime.files import check_target, write_files

        target = Path(path)
        if target.suffix.lower() not in (*SUFFIXES, ".csv"):
            raise InputError(f"cannot tell the format of {target}: its name must end in {', '.join(SUFFIXES)} or .csv")
        if target.suffix.lower() == ".csv":
            if given := [name for name, value in options.items() if value]:
                raise InputError(f"{given[0]} applies to a document, not to a .csv file")
            check_target(target)
            write_files({target: self._csv().encode()})
            return
        from symcal.documents.table import document

        checked = read_options(path, **options)
        check_target(target)
        save(document(self._groups, self._classes, checked), path)

    def _csv(self) -> str:
        rows, text = self.rows, io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows({name: _inert(_text(value)) for name, value in row.items()} for row in rows)
        return text.getvalue()

    def __str__(self) -> str:
        parts = [*map(_text_of_target, targets_of(self._groups)), *map(_lines, self._groups)]
        return "\n\n".join(map("\n".join, parts))

    __repr__ = __str__

    def _repr_markdown_(self) -> str:
        from symcal.documents.table import markdown

        return markdown(self._groups)


def targets_of(groups: Sequence[Group]) -> list[tuple[dict[str, Reason], list[str]]]:
    """Each target other than the default in words, with the losses that have it unless all do."""
    rows, names = [row for group in groups for row in group.rows], defaultdict(list)
    for row in rows:
        if not is_classification(row.target):
            names[tuple(in_words(row.target, row.loss).items())].append(row.label)
    return [(dict(parts), own if len(own) < len(rows) else []) for parts, own in names.items()]


def _text_of_target(target: tuple[dict[str, Reason], list[str]]) -> Iterator[str]:
    parts, names = target
    yield from [f"For {_text(', '.join(names))}:"] if names else []
    yield from (f"{part.capitalize()}: {_text(words)}" for part, words in parts.items())


def _applying(rows: list[LossRow]) -> tuple[str, ...]:
    """With another target some of the usual columns say nothing, and a lower bound may only repeat psi."""
    idle = {"psi_lower"} if all(row.cells.get("psi_lower") == row.cells.get("psi") for row in rows) else set()
    idle |= {name for name in rows[0].cells if all(row.cells[name] == NOT_APPLICABLE for row in rows)}
    return tuple(name for name in rows[0].cells if name not in idle)


def _kind(report: Any) -> str:
    margin, pair, proper, other, with_target, multiclass = _GROUPS
    if isinstance(loss := report.loss, VectorLoss):
        return multiclass
    if loss.prediction == "score":
        return margin if loss.neg == substitute(loss.pos, {t: -t}) else pair
    if not is_classification(report._target):
        return with_target
    return proper if report.proper.holds else other


def _text(value: Cell) -> str:
    text = value if isinstance(value, str) else plain(value)
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _inert(text: str) -> str:
    """A spreadsheet would evaluate these; an apostrophe marks them as text."""
    return f"'{text}" if text.startswith(("-", "=", "+", "@")) else text


def _lines(group: Group) -> Iterator[str]:
    """A grid if it fits a terminal, and else one block for each loss."""
    grid = [["name", *group.columns]]
    texts = [{name: row.cases[name] or [_text(row.cells[name])] for name in group.columns} for row in group.rows]
    grid += [[_text(row.label), *map("; ".join, own.values())] for row, own in zip(group.rows, texts, strict=True)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    yield from [group.title, ""] if group.title else []
    if sum(widths) + 2 * len(widths) - 2 <= TERMINAL_WIDTH:
        grid.insert(1, ["-" * width for width in widths])
        yield from ("  ".join(map(str.ljust, line, widths)).rstrip() for line in grid)
        return
    width = max(map(len, group.columns))
    for index, ((label, *_), own) in enumerate(zip(grid[1:], texts, strict=True)):
        yield from ["", label] if index else [label]
        for name, lines in own.items():
            yield from (f"  {'' if place else name:{width}}  {line}" for place, line in enumerate(lines))


def table(
    losses: Any = (),
    *more: Any,
    columns: str | Iterable[str] | None = None,
    classes: int | str | None = None,
    timeout: float | None = 10,
    progress: Callable[[str], object] | None = None,
    **read_arguments: Any,
) -> Table:
    """A comparison of losses.

    Args:
        losses: A list of anything that `read` takes, or a mapping from names to those. By default, the binary catalog.
        more: Further losses.
        columns: Names such as "minimizer" and "calibrated". By default each kind of loss has columns of its own.
        classes: K, for multiclass losses and the column "ovr_consistent".
        timeout: Seconds for each cell.
        progress: Called with the name of each loss before its cells are computed.
        read_arguments: As for `read`. Each of the `params` goes to the losses that have it.

    >>> table(["logistic", "hinge"], columns="psi").rows[1]
    {'name': 'hinge', 'psi': theta}
    """
    names = None if columns is None else chosen(columns)
    sources: list[tuple[str | None, Any]]
    if isinstance(losses, Mapping):
        sources = [(str(name), source) for name, source in losses.items()]
    else:
        is_list = isinstance(losses, Iterable) and not isinstance(losses, str | bytes) and not callable(losses)
        sources = [(None, source) for source in (losses if is_list else [losses])]
    sources += [(None, source) for source in more]
    sources = sources or [(None, entry.name) for entry in catalog.entries() if entry.kind != "multiclass"]
    shared = (read_arguments.pop("params", None) or {}) if len(sources) > 1 else {}
    arguments = {"classes": classes, "timeout": timeout, **read_arguments}
    reports, spares = [], []
    for index, (name, source) in enumerate(sources, 1):
        try:
            report, spare = with_shared(analyze, source, arguments, shared)
        except InputError as error:
            raise InputError(f"loss {index} of {len(sources)}: {error}" if len(sources) > 1 else str(error)) from None
        reports.append((name or report.loss.name, report))
        spares.append(set(spare))
    if unused := set.intersection(*spares):
        raise InputError(f"none of the losses has a parameter {min(unused)}")
    return Table(reports, names, progress)
