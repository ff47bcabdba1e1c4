"""The numbers of a list and the indices of a data frame, which would otherwise be read as part of a formula."""

import re
from copy import copy

from symcal.errors import InputError

# What cannot continue a formula after a number, except as a factor. In `1. - q` and `1  if t < 0 else 0` one goes on.
_OPERAND = r"(?![-+−]\s|[\s*/^<>=!+,×·⋅]|(?:if|else|for|when|otherwise)\b|\\(?:cdot|times|over|text|quad|[,;! ]))(?=.)"
_MARKED = re.compile(
    rf"""(?: \d+ (?:\.?\)|\.?\ *\t|[:;]|,(?!\d|\s*(?:if|for|when|\\text)\b)) \s* (?=.)  # 1) and 1:, or a first column
        | (?:[A-Za-z]|[ivx]+|\d+[a-h]|\d+(?:\.\d+)+) [.)] \s+ | [*•◦‣▪●○·] \s+
        | (?:\d+\.|0\d+|\(\d+\)|\[\d+\]|\((?:[a-hA-H]|i+|iv|vi+|ix)\)) \s+ {_OPERAND}
        | \d+\. (?![eE][-+]?\d) (?=[A-Za-z\\(])
        | \d+ \ {{2,}} {_OPERAND} )""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"([(\[]?)(\d{1,18})([.)\]](?!\d)|\s\s|\s)\s*(?=[^\s*/^])")
# A bracket belongs to the number only if it closes right after it: `(1 - t)^2` starts no count.
_LEADING_NUMBER = re.compile(r"(?:[(\[](?=\d+\.?\s*[)\]]))?(\d{1,18})(?!\d|\s*[*/^])(.*)", re.DOTALL)
# What may stand between the number of an item and the item, but also within a formula.
_DASH = re.compile(r"\s*[-–—]\s")
_SEPARATOR = re.compile(rf"{_DASH.pattern}|[.)\]](?!\d|\s*[*/^+])|\s{_OPERAND}")
_FIRST_OF_A_COUNT = re.compile(rf"[01] {_OPERAND}")
_DOUBTFUL = re.compile(rf"\d+\.\s+[-−]|0 {_OPERAND}|1 [-−]\S")
_COLUMNS = re.compile(rf"[\w)\]}}] *\t\s*(?=[-\w(\\]){_OPERAND}")


class Numbering:
    """Follows the lines of a file: `4. - log(q)` is an item of a list after `3. hinge`, but may be a sum on its own."""

    def __init__(self) -> None:
        self._style: tuple[str, str] | None = None
        self._is_first, self._follows_mark = True, False
        # The number that would continue a count, and what came after the last one.
        self._next: tuple[int, str] | None = None

    def without_number(self, text: str, below: str = "") -> str:
        """`below` is the next line, which may show that this one starts a count."""
        line = re.sub(r"[^\S\t\n]", " ", text)
        end = self._end_of_mark(line)
        number = _LEADING_NUMBER.match(line)
        is_counted = self._is_counted(number, is_marked=end > 0)
        if below and not end:
            is_counted |= copy(self)._is_counted(_LEADING_NUMBER.match(below), is_marked=False)
        if number and not end and (is_counted or _DOUBTFUL.match(line)):
            raise InputError(
                f"{number[1]} may number this line or belong to the formula; "
                f"write {number[1]}) before an item of a list, or put the whole formula in parentheses"
            )
        if _COLUMNS.search(line[end:]) and r"\begin" not in line:
            raise InputError("a tab divides this line into columns; add a header in which one of them is named loss")
        return text[end:]

    def _end_of_mark(self, line: str) -> int:
        numbered = _NUMBERED.match(line)
        style = numbered and (numbered[1], numbered[3])
        mark = _MARKED.match(line) or (numbered if style == self._style else None)
        self._style = style if mark and style != ("", " ") else None
        return mark.end() if mark else 0

    def _is_counted(self, number: re.Match[str] | None, *, is_marked: bool) -> bool:
        """Whether it goes on from the line above. A list does not repeat itself, so `1 - t`, `2 - t` is no count."""
        expected, is_first, follows_mark = self._next, self._is_first, self._follows_mark
        self._next, self._is_first, self._follows_mark = None, False, is_marked
        if number is None or not (is_marked or follows_mark or _SEPARATOR.match(number[2])):
            return False
        if expected and _DASH.match(expected[1]) and not (follows_mark or _DASH.match(number[2])):
            expected = None
        is_counted = expected is not None and int(number[1]) == expected[0] and number[2] != expected[1]
        if is_marked or is_counted or is_first or _FIRST_OF_A_COUNT.match(number[0]):
            self._next = int(number[1]) + 1, number[2]
        self._follows_mark |= follows_mark and is_counted
        return is_counted
