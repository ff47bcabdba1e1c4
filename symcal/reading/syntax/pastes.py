"""Signs that a paste from a PDF has lost an exponent or a pair of brackets, and so changed the formula."""

import math
from collections.abc import Collection

from symcal.reading.syntax.tokens import Source, Token, at, full_name, opening
from symcal.reading.syntax.vocabulary import GREEK, LABELS


def check_e(tokens: list[Token], source: Source) -> None:
    """A paste from a PDF turns an exponential into `e-z` or `ez`."""
    for index, each in enumerate(tokens):
        if each != "e" or each.type != "NAME" or each.subscript or at(tokens, index - 1) == "_":
            continue
        last = index + 1
        if at(tokens, last) == "-" and not at(tokens, last + 1).spaced:
            last += 1
        if at(tokens, last).type == "NUMBER" and at(tokens, last + 1).type == "NAME":
            last += 1
        if at(tokens, last).type == "NAME" or (at(tokens, last).type == "OPEN" and tokens[last] in ("(", "|")):
            power = source.between(tokens[index + 1].start, tokens[last].end) + "..." * (tokens[last].type == "OPEN")
            cause = f"probably an exponent was lost in a paste from a PDF: write e^({power})"
            raise source.error(f"{cause}, or exp(1) for the number e", each.start)


def check_exponents(tokens: list[Token], source: Source, known: Collection[str]) -> None:
    """A coefficient comes first. A parameter that touches the prediction from behind was probably its exponent."""
    for index, each in enumerate(tokens if not source.latex else ()):
        before = at(tokens, index - 1)
        if each.type != "NAME" or each.spaced or not (full_name(each) in known or each in GREEK):
            continue
        if before.type == "NAME" or before in (")", "|") and before.type == "CLOSE":
            start = opening(tokens, index - 1)
            names = {full_name(other) for other in tokens[start:index] if other.type == "NAME" and other not in LABELS}
            if full_name(each) not in names and names.difference(known, GREEK):
                base = source.between(tokens[start].start, before.end)
                cause = f"ambiguous: {base}*{each}, or {base}^{each} with its exponent lost in a paste"
                raise source.error(cause, each.start)


def check_brackets(tokens: list[Token], source: Source) -> None:
    """Nobody means to divide by 1, or to take the logarithm of 1 or the root of 4, before going on with a sum."""
    for index, each in enumerate(tokens):
        if each.type != "NUMBER" or at(tokens, index + 1).type != "SIGN" or not each.isdigit() or len(each) > 4:
            continue
        start = index - 1
        if at(tokens, base := opening(tokens, start) - 1).type == "SUB" and at(tokens, base - 1).type == "FUNCTION":
            start = base - 1
        before = at(tokens, start)
        takes_one = before.type == "FUNCTION" or before == "/" or (before == "^" and at(tokens, start - 1) == "e")
        if (each == "1" and takes_one) or (before == "sqrt" and math.isqrt(int(each)) ** 2 == int(each)):
            written = source.between(before.start, tokens[index - 1].end)
            cause = f"probably brackets were lost: write {written}({each} {tokens[index + 1]} ...)"
            raise source.error(cause, each.start)
