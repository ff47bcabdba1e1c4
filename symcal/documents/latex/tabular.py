"""Tables that stay on the page: text wraps, formulas break, and what is still too large is cut into several tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.text import Tex, escape
from symcal.documents.latex.textbook import size
from symcal.documents.latex.width import least_width, math_width, text_width
from symcal.proof.steps import Statement

_COLUMN_GAP = 1.25
_NARROWEST_FORMULA = 7.0
_WIDEST_TERM = 16.0
_MOST_ROWS = 14


def _widths(layout: LineBreaker, cell: Any) -> tuple[float, float]:
    """What a cell would like, and what it cannot do without."""
    if isinstance(cell, str):
        return text_width(escape(cell)), least_width(escape(cell))
    natural = math_width(layout.printer.small(cell)) + 0.6
    terms = cell.terms if isinstance(cell, Statement) else [cell]
    if not all(isinstance(term, sp.Expr) for term in terms) or sum(map(size, terms)) < 9:
        return natural, natural
    least = min(layout.unbroken_width(cell), _WIDEST_TERM) if len(terms) == 1 else 0
    return natural, min(natural, max(least, _NARROWEST_FORMULA * len(terms)))


def _shared(total: float, wanted: Sequence[float], needed: Sequence[float]) -> list[float]:
    """Column widths under the highest common cap that fits, none below what it needs."""
    cap = max(wanted)
    while True:
        widths = [min(asked, max(cap, least)) for asked, least in zip(wanted, needed, strict=True)]
        if sum(widths) <= total or cap < 1:
            return widths
        cap = min(cap - 0.25, total)


def _ruled(specification: str, lines: list[str], has_header: bool) -> list[str]:
    head = [lines.pop(0) + r" \\", r"\midrule"] if has_header else []
    tall = [any(mark in line for mark in (r"\displaystyle", r"\begin", r"\frac")) for line in lines]
    lines = [line + r" \\" + r" \addlinespace" * any(tall[k : k + 2]) for k, line in enumerate(lines)]
    result = []
    for start in range(0, len(lines), _MOST_ROWS):
        result += [rf"\begin{{center}}\begin{{tabular}}{{{specification}}}", r"\toprule", *head]
        result += [*lines[start : start + _MOST_ROWS], r"\bottomrule", r"\end{tabular}\end{center}"]
    return result


def _set(layout: LineBreaker, grid: Sequence[Sequence[Any]], has_header: bool, page: float, keys: int) -> list[str]:
    sizes = [[_widths(layout, cell) for cell in column] for column in zip(*grid, strict=True)]
    wanted, needed = ([max(pair[k] for pair in column) for column in sizes] for k in (0, 1))
    room = page - _COLUMN_GAP * len(sizes)
    if sum(needed) > room and len(sizes) > keys + 1:
        cut = (keys + 1 + len(sizes)) // 2
        halves = [row[:cut] for row in grid], [[*row[:keys], *row[cut:]] for row in grid]
        return [line for half in halves for line in _set(layout, half, has_header, page, keys)]
    widths = _shared(room, wanted, needed)
    wraps = [given < asked for given, asked in zip(widths, wanted, strict=True)]

    def cell(content: Any, column: int) -> str:
        latex = escape(content).strip() if isinstance(content, str) else layout.cell(content, widths[column])
        return r"\symcalragged " * wraps[column] + latex

    columns = (
        rf"p{{{given / page:.3f}\linewidth}}" if wrap else "l" for given, wrap in zip(widths, wraps, strict=True)
    )
    lines = [" & ".join(cell(content, column) for column, content in enumerate(row)) for row in grid]
    return _ruled("".join(columns), lines, has_header)


def _whole_groups(rows: list[list[Any]]) -> Iterator[list[list[Any]]]:
    """Rows for one table each. A row with an empty first cell belongs to the one above, and none loses its name."""
    while len(rows) > _MOST_ROWS:
        cut = next((k for k in range(_MOST_ROWS, 0, -1) if rows[k][0] != ""), _MOST_ROWS)
        yield rows[:cut]
        rows = [[rows[cut][0] or rows[0][0], *rows[cut][1:]], *rows[cut + 1 :]]
    yield rows


def tabular(
    layout: LineBreaker,
    header: Sequence[Any],
    rows: Sequence[Sequence[Any]],
    *,
    width: float | None = None,
    keys: int = 1,
) -> Tex:
    """A string is text, and any other cell is mathematics. The first `keys` columns repeat if the table is cut."""
    if not rows:
        return Tex("")
    head = [list(map(layout.recorded, header))] if header else []
    body = [list(map(layout.recorded, row)) for row in rows]
    parts = _whole_groups(body) if keys > 1 else [body]
    page = width or layout.width
    return Tex("\n".join(line for part in parts for line in _set(layout, head + part, bool(header), page, keys)))
