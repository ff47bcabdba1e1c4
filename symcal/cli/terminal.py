"""Printing: results go to standard output, and all else to standard error."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import click

from symcal.cli.row import Row

_LABEL_WIDTH = 28
_LONGEST_WORD = 10
_UNBREAKABLE = re.compile(r" (?:[<>]=?|=|->) |\([^()]{1,24}\)")
_BAR = 30
_COLOURS = {"yes": "green", "no": "red", "undecided": "yellow", "warning": "yellow"}


def harmless(text: str) -> str:
    """The user's text stays text: a control character in it cannot steer the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def say(text: str = "") -> None:
    click.echo(harmless(text))


def tell(text: str) -> None:
    click.echo(harmless(text), err=True)


def width() -> int:
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 140))


def show(*rows: Row) -> None:
    for row in rows:
        click.echo(_laid_out(row))


def _laid_out(row: Row) -> str:
    opening = f"  {harmless(row.label):<{_LABEL_WIDTH - 1}} " if row.label else ""
    answer, text = harmless(row.answer), harmless(row.text)
    if row.dispensable and len(opening) + len(answer) + len(text) + 3 >= width():
        text = ""
    indent = " " * (len(opening) or 2)
    if len(answer) > _LONGEST_WORD and not text.startswith("("):
        printed = "\n".join(_wrapped(answer, opening, indent) + _wrapped(text, indent, indent))
    else:
        aligned = indent + " " * 5 if row.label and 0 < len(answer) <= 3 else indent
        printed = "\n".join(_wrapped(f"{answer:<3}  {text}" if answer else text, opening, aligned))
    if answer and row.tone in _COLOURS and _in_colour():
        return opening + printed[len(opening) :].replace(answer, click.style(answer, _COLOURS[row.tone]), 1)
    return printed


def _wrapped(text: str, opening: str, indent: str) -> list[str]:
    """No line ends inside a comparison or a short bracket."""
    glued = _UNBREAKABLE.sub(lambda part: part[0].replace(" ", "\0"), text)
    wrapper = textwrap.TextWrapper(width() - 1, opening, indent, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in wrapper.wrap(glued)]


def _in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Progress:
    """A bar on standard error, if that is a terminal. It steps aside while anything else is printed."""

    def __init__(self, total: int | None) -> None:
        self._total, self._done, self._start = total, 0, monotonic()
        self._visible, self._length = sys.stderr.isatty(), 0

    def __enter__(self) -> "Progress":
        self._draw(self._text())
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    @contextmanager
    def step(self) -> Iterator[None]:
        self._draw("")
        yield
        self._done += 1
        self._draw(self._text())

    def _text(self) -> str:
        if not self._total:
            return f"{self._done} done"
        filled = _BAR * self._done // self._total
        text = f"[{'#' * filled:-<{_BAR}}] {self._done}/{self._total}"
        left = round((monotonic() - self._start) * (self._total / self._done - 1)) if self._done else 0
        return f"{text}, {left // 60}:{left % 60:02} left" if left > 0 else text

    def _draw(self, text: str) -> None:
        if self._visible:
            click.echo(f"\r{'':{self._length}}\r{text}", err=True, nl=False)
            self._length = len(text)
