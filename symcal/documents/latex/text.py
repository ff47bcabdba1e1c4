"""Users' text as LaTeX that prints exactly that text."""

import re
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
_SIGN_NAMES = r"""
    ≤\le ≥\ge ≠\ne ≈\approx ∞\infty −- ∈\in →\to ℓ\ell ′' √\surd ∑\Sigma ∏\Pi ∫\int ∂\partial ∇\nabla ∀\forall ∃\exists
    ∉\notin ⊂\subset ⊆\subseteq ∪\cup ∩\cap ∅\emptyset ←\leftarrow ↦\mapsto ⇒\Rightarrow ⇔\Leftrightarrow ≡\equiv ∼\sim
    ∝\propto ⋅\cdot ∗* ⟨\langle ⟩\rangle ‖\| ✓\checkmark ℝ\mathbb{R} ℕ\mathbb{N} ℤ\mathbb{Z} ℙ\mathbb{P} 𝔼\mathbb{E}
    ϕ\phi ϵ\epsilon ς\varsigma ₀{}_0 ₁{}_1 ₂{}_2 ₃{}_3 ₊{}_+ ₋{}_- ⁺{}^+ ⁻{}^-
"""
_AS_MATH = {entry[0]: entry[1:] for entry in _SIGN_NAMES.split()}
# What LaTeX's T1 encoding can set: Latin-1, most of Latin Extended-A, and common punctuation.
_LATIN = (set(map(chr, range(0xA1, 0x17F))) - set("ĦħĸĿŀŉŦŧ")) | set("ȘșȚț–—‘’‚“”„†‡•…‰‹›€™")
_LONGEST_WORD = 24

# What LaTeX takes letter for letter.
VERBATIM = re.compile(
    r"\\verb\*?(?P<fence>[^A-Za-z*\s]).*?(?P=fence)|(?s:\\begin\{verbatim\}.*?\\end\{verbatim\})|\\(?:url|href)\{[^{}]*\}"
)


def greek_name(character: str) -> str | None:
    """The LaTeX name of a Greek letter, if it has one."""
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if len(words) != 4 or words[0] != "GREEK":
        return None
    name = words[3].lower() if words[1] == "SMALL" else words[3].capitalize()
    return name if name in GREEK else None


def for_pdflatex(character: str) -> str | None:
    """What stands in for a character that pdflatex has no font for, in text and in formulas alike."""
    if character.isascii() or character in _LATIN or character == "\xa0":
        return None
    if sign := _AS_MATH.get(character) or ((name := greek_name(character)) and "\\" + name):
        return rf"\ensuremath{{{sign}}}"
    number = f"U+{ord(character):04X}"
    stand_in = rf"\mbox{{[{number}]\typeout{{Missing character: {number} is in none of its fonts}}}}"
    return {"Zs": r"\ ", "Cf": ""}.get(unicodedata.category(character), stand_in)


def is_other_script(character: str) -> bool:
    """Whether it is none of the Latin and Greek letters and the signs that every engine prints."""
    return "[U+" in (for_pdflatex(character) or "")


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
    return rf"\symcalchar{{[U+{ord(character):04X}]}}{{{character}}}"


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
