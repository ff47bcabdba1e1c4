"""The numbers of a list and the indices of a data frame, which would otherwise be read as part of a formula."""

import re

from symcal.errors import InputError

# What cannot continue a formula after a number, except as a factor. In `1. - q` and `1  if t < 0 else 0` one goes on.
_OPERAND = r"(?![-+−]\s|[\s*/^<>=!+,×·⋅]|(?:if|for|when)\b|\\(?:cdot|times|over|text|quad|[,;! ]))(?=.)"
_MARKED = re.compile(
    rf"""(?: \d+ (?:\.?\)|\.?\ *\t|[:;]|,(?!\d|\s*(?:if|for|when|\\text)\b)) \s* (?=.)  # 1) and 1:, or a first column
        | (?:[A-Za-z]|[ivx]+) [.)] \s+ | [*•◦‣] \s+
        | (?:\d+\.|\(\d+\)|\[\d+\]|\([a-h]\)) \s+ {_OPERAND}
        | \d+\. (?![eE][-+]?\d) (?=[A-Za-z\\(])
        | \d+ \ {{2,}} {_OPERAND} )""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"([(\[]?)(\d{1,18})([.)\]](?!\d)|\s\s|\s)\s*(?=[^\s*/^])")
_FIRST_OF_A_COUNT = re.compile(rf"[01] {_OPERAND}")


class Numbering:
    """Follows the lines of a file: `4. - log(q)` is an item of a list after `3. hinge`, but may be a sum on its own."""

    def __init__(self) -> None:
        self._style: tuple[str, str] | None = None
        self._count: int | None = None

    def without_number(self, line: str) -> str:
        numbered = _NUMBERED.match(line)
        style = numbered and (numbered[1], numbered[3])
        counted, self._count = self._count, None
        if marked := _MARKED.match(line):
            self._style = style if style != ("", " ") else None
            return line[marked.end() :]
        if numbered and style == self._style:
            return line[numbered.end() :]
        self._style = None
        if not numbered:
            return line
        number, rest = int(numbered[2]), line[numbered.end() :]
        if style == ("", " ") and (number - 1 == counted or _FIRST_OF_A_COUNT.match(line)):
            self._count = number
            if number == 1 and rest[0] not in "-+−":
                return line  # As a factor, it changes nothing.
        elif style != ("", ".") or not re.match(r"\d+\.\s+[-−]", line):
            return line
        raise InputError(
            f"{number} may number this line or belong to the formula; write {number}) before an item of a list, "
            "or put the whole formula in parentheses"
        )
