"""A reason as LaTeX: its words escaped, and its mathematics typeset in the document's notation."""

import re
from itertools import groupby

from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.notation import Notation, scripted
from symcal.documents.latex.structures import RELATIONS
from symcal.documents.latex.text import Tex, escape
from symcal.wording.reason import Formula, Part, Reason, Rounded, Symbols, Words

_TOKEN = re.compile(
    r"(?P<mantissa>[\d.]+)e\+?(?P<exponent>-?\d+)|(?P<name>[A-Za-z]+(?:_\w+)?'*)(?:\[(?P<entry>\w+)\])?"
    r"|\^(?P<power>\d+)|[<>!]=|\.\.\.|."
)
_SPELT = RELATIONS | {"oo": r"\infty", "*": "", "...": r"\ldots", "%": r"\%", "{": r"\{", "}": r"\}"}
_SPELT |= {name: f"\\{name}" for name in ("log", "exp", "min", "max", "inf", "sup", "sum")}


def reason_latex(reason: str, layout: LineBreaker) -> Tex:
    if not isinstance(reason, Reason):
        return escape(reason)
    runs = groupby(_with_approx(reason.parts), key=lambda part: isinstance(part, Words))
    return Tex(
        "".join(
            escape("".join(part.text for part in run)) if is_words else _mathematics(list(run), layout)
            for is_words, run in runs
        )
    )


def _with_approx(parts: tuple[Part, ...]) -> list[Part]:
    """An equation with a rounded side needs no note."""
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, Rounded) and isinstance(kept[-2], Symbols) and kept[-2].text.endswith(" = "):
            kept[-2] = Symbols(kept[-2].text.removesuffix("= ") + "~ ")
        else:
            kept.append(part)
    return kept


def _mathematics(parts: list[Part], layout: LineBreaker) -> str:
    pieces = []
    for is_typed, run in groupby(parts, key=lambda part: isinstance(part, Symbols)):
        if is_typed:
            typed = "".join(part.text for part in run)
            pieces.append(_TOKEN.sub(lambda token: _token(token, layout.printer.notation), typed))
        else:
            pieces += [layout.inline(part.value) for part in run if isinstance(part, Formula)]
    # A command such as \le must not run into the letter after it.
    latex = "".join(piece + " " * bool(re.search(r"\\[A-Za-z]+$", piece)) for piece in pieces)
    return " " * parts[0].text.startswith(" ") + f"${latex.strip()}$" + " " * parts[-1].text.endswith(" ")


def _token(token: re.Match[str], notation: Notation) -> str:
    if token[0] in _SPELT:
        return _SPELT[token[0]] or " "
    if token["mantissa"]:
        return rf"{token['mantissa']} \times 10^{{{int(token['exponent'])}}}"
    if token["power"]:
        return f"^{{{token['power']}}}"
    if token["name"]:
        name = notation.name(token["name"])
        return scripted(name, "_", notation.name(token["entry"])) if token["entry"] else name
    return token[0]
