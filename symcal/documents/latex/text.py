"""Users' text as LaTeX that prints exactly that text."""

import unicodedata


class Tex(str):
    """Finished LaTeX. Any other string is text, and is escaped on its way into a document."""

    __slots__ = ()


_GREEK_NAMES = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega varepsilon vartheta varphi varrho varsigma
"""
GREEK = frozenset(_GREEK_NAMES.split())

_SPECIAL = {
    **{character: "\\" + character for character in "%&_#${}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    '"': r"\textquotedbl{}",
    "`": r"\`{}",
}
_SIGN_NAMES = r"\le \ge \ne \approx \infty - \in \to \ell ' \surd \Sigma"
_AS_MATH = dict(zip("≤≥≠≈∞−∈→ℓ′√∑", _SIGN_NAMES.split(), strict=True))
# What LaTeX's T1 encoding can set: Latin-1, most of Latin Extended-A, and common punctuation.
_LATIN = (set(map(chr, range(0xA1, 0x17F))) - set("ĦħĸĿŀŉŦŧ")) | set("ȘșȚț–—‘’‚“”„†‡•…‰‹›€™")
_LONGEST_WORD = 24

NO_GLYPH = r"\symcalchar{[U+"


def greek_name(character: str) -> str | None:
    """The LaTeX name of a Greek letter, if it has one."""
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if len(words) != 4 or words[0] != "GREEK":
        return None
    name = words[3].lower() if words[1] == "SMALL" else words[3].capitalize()
    return name if name in GREEK else None


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if " " <= character <= "~" or character in _LATIN:
        return character
    if unicodedata.category(character) in ("Cc", "Co", "Cs", "Cn"):
        return ""
    # The first argument is for pdflatex, whose fonts lack the character; every other engine takes the second.
    if name := greek_name(character):
        return rf"\symcalchar{{$\{name}$}}{{{character}}}"
    if character in _AS_MATH:
        return rf"\symcalchar{{${_AS_MATH[character]}$}}{{{character}}}"
    return f"{NO_GLYPH}{ord(character):04X}]}}{{{character}}}"


def _word(word: str) -> str:
    parts = []
    is_long = max(map(len, word.split("-", 1))) > _LONGEST_WORD  # a line may end at a hyphen
    for position, character in enumerate(word):
        if position and character in "-'," and word[position - 1] == character:
            parts.append("{}")  # TeX would join the pair into a dash or a quotation mark
        if is_long and position and position % 4 == 0 and word[position - 1].isascii():
            parts.append(r"\allowbreak{}")
        parts.append(_character(character))
    return "".join(parts)


def escape(text: str) -> Tex:
    """LaTeX for one paragraph of text, whatever it contains."""
    if isinstance(text, Tex):
        return text
    spaced = "".join(" " if character.isspace() else character for character in unicodedata.normalize("NFC", text))
    return Tex(" ".join(map(_word, spaced.split(" "))))
