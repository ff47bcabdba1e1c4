"""An expectation is dropped as a mean over the examples, so it must be one: over all of them, and over nothing else."""

import re
from collections.abc import Collection, Sequence

from symcal.reading.syntax.tokens import Source, Token
from symcal.reading.syntax.vocabulary import OUTPUTS, PROBABILITIES, SCORES

_PREDICTIONS = (PROBABILITIES | OUTPUTS | SCORES | {"eta"}) - {"x"}
_NAME = re.compile(r"(?:\\(?:wide)?(hat|tilde) *)?\\?([A-Za-z]+)(?: *_ *\\?(\w+))?")
_FONTS = re.compile(r"\\math(?:cal|bb|scr)\W*\w|\\(?:math[a-z]+|text[a-z]*|rm|bm|boldsymbol)\b|[{}\0]")
_WEIGHTS = ("theta", "w", "phi")


def check_expectations(
    places: Sequence[tuple[int, int]], tokens: list[Token], source: Source, known: Collection[str]
) -> None:
    """`places` hold what stands below each. A data distribution p is told from a model `p_\\theta`."""
    names = [each for each in tokens if each.type in ("WORD", "NAME")]
    written = {(str(each), each.subscript) for each in names}
    written |= {(str(each), "") for each in names if each.subscript not in _WEIGHTS}
    written |= {(each[1], "") for each in names if len(each) == 2 and each[0] == "y"}
    seen = set()
    for start, end in places:
        below = _FONTS.sub(" ", source.text[start:end])
        seen.add(re.sub(r"[\s\0{}]", "", source.text[start:end]))
        if len(seen) > 1 or re.search(r"[|=+]|\\mid", below):
            cause = "this expectation runs over some of the examples only; give the loss of one example and its label"
            raise source.error(cause, start)
        drawn, sign, law = below.replace("\\sim", "~").rpartition("~")
        for accent, letter, subscript in _NAME.findall(law):
            key = f"{letter}_{accent}" if accent else letter
            if (key, subscript) in written and key in (_PREDICTIONS if sign else PROBABILITIES) and key not in known:
                cause = f"this expectation is taken under the prediction {key}, so it is no mean over the examples"
                raise source.error(f"{cause}; write it as a sum over the classes", start)
        for _, letter, _ in _NAME.findall(drawn):
            if letter in known and (letter, "") in written:
                raise source.error(f"this expectation runs over the parameter {letter}, and is not read", start)
