"""The tables of a TOML file, read so that a mistake gets the file, the key and the cause."""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from symcal.documents.handouts import own_latex
from symcal.documents.latex.text import Tex
from symcal.errors import InputError, Undecided, hint
from symcal.runtime.record import Record

_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}
# Between double quotes, TOML reads the start of \beta, \frac, \rho, \theta or \nu as a control character.
_ESCAPES = {"\b": "b", "\f": "f", "\r": "r", "\t": "t", "\n": "n"}
_SWALLOWED = re.compile(r"[\b\f\r][A-Za-z]*|\t[a-z]+|\n(?:u|e|eq|eg|abla|ot|otin|oindent|ewline|ewcommand|ewpage)\b")
_QUOTING = "put LaTeX in single quotes, as '...' or '''...'''"
_SLIPS = {
    "^```": "remove the lines of backticks",
    r"=\s*'[^']*\w'\w": "text with an apostrophe goes between three quotes, as '''it's'''",
    r"\\": _QUOTING,
    "[“”‘’]": "use straight quotes",
    "\xa0": "the line has a no-break space",
    r"=[^\"']*\d/\d": 'put a fraction in quotes, as "1/3"',
    r"=\s*(?:True|False|TRUE|FALSE|yes|no)\s*$": "write true or false",
    r"=\s*\d+,\d+\s*(?:$|}|,)": "write a decimal with a point, as 0.3",
    r",\s*}": "no comma may come before }",
    r"\{[^}]*$": "what stands between { and } must be on one line",
    r"=[\s\[]*(?!true|false)[A-Za-z(]": "put names and formulas in quotes",
}


class Fields(Record):
    """`path` says where in the file `origin` it stands, and `source` is that file's text."""

    origin: str
    path: str
    values: dict[str, Any]
    source: str

    def place(self, key: str | None = None) -> str:
        return f"{self.origin}: {'.'.join(filter(None, (self.path, key)))}".removesuffix(": ")

    def fault(self, key: str | None, cause: str) -> InputError:
        return InputError(f"{self.place(key)}: {cause}")

    @contextmanager
    def blamed(self, key: str | None = None) -> Iterator[None]:
        try:
            yield
        except (InputError, Undecided) as error:
            if str(error).startswith(self.place()):
                raise
            kind = type(error) if isinstance(error, Undecided) else InputError
            cause = str(error).removeprefix(f"{self.path}: ")
            raise kind(f"{self.place(key)}: {cause}") from None

    def allow(self, keys: Collection[str], what: str) -> None:
        for key in self.values:
            if key not in keys:
                raise self.fault(key, f"{what} has no such key; {hint(key, keys)}")

    def get(self, key: str, *kinds: type, required: bool = False) -> Any:
        if key not in self.values:
            if required:
                raise self.fault(key, "this key is missing")
            return None
        value = self.values[key]
        if type(value) not in kinds:
            wanted = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS)
            raise self.fault(key, f"it must be {wanted}, not {_KINDS.get(type(value), value)}")
        for text in value if isinstance(value, list) else [value]:
            for found in _SWALLOWED.findall(text) if isinstance(text, str) else ():
                if (typed := f"\\{_ESCAPES[found[0]]}{found[1:]}") in self.source and found not in self.source:
                    raise self.fault(key, f"between double quotes, TOML does not keep {typed}; {_QUOTING}")
        return value

    def text(self, key: str) -> str | None:
        value = self.get(key, str, int, datetime.date)
        return None if value is None else str(value)

    def latex(self, key: str, *, required: bool = False) -> Tex | None:
        value = self.get(key, str, required=required)
        with self.blamed(key):
            return None if value is None else own_latex.checked(value, is_preamble=key == "macros")

    def table(self, key: str) -> Fields:
        return self._child(key, self.get(key, dict) or {})

    def tables(self, key: str) -> list[Fields]:
        """They are counted from 1."""
        items = self.values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            heading = re.sub(r"\[\d+\]", "", f"{self.path}.{key}").lstrip(".")
            raise self.fault(key, f"start each one with the line [[{heading}]]")
        return [self._child(f"{key}[{number}]", item) for number, item in enumerate(items, 1)]

    def _child(self, name: str, values: dict[str, Any]) -> Fields:
        return Fields(self.origin, f"{self.path}.{name}".lstrip("."), values, self.source)


def parsed(source: str, origin: str) -> Fields:
    try:
        return Fields(origin, "", tomllib.loads(source), source)
    except RecursionError:
        raise InputError(f"{origin} is not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = source.split("\n")[int(number[1]) - 1].strip() if number else ""
        advice = next((f"; {words}" for slip, words in _SLIPS.items() if re.search(slip, line)), "")
        advice = "; a key or table is given twice" if re.search("overwrite|twice", str(error)) else advice
        advice = advice or "; a comma or a ] is missing, here or on the line above" * ("Unclosed array" in str(error))
        shown = f", in `{line[:60]}`" if line else ""
        raise InputError(f"{origin} is not valid TOML: {error}{shown}{advice}") from None
