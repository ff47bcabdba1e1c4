"""Unicode mathematics, as it is pasted from a PDF or a web page, rewritten as LaTeX."""

import re
import unicodedata

_COMMANDS = {
    "≤⩽≦": "le", "≥⩾≧": "ge", "≠": "ne", "∈∊": "in", "±": "pm", "∞": "infty", "∑Σ": "sum", "∏": "prod", "∫": "int",
    "√": "sqrt", "∨": "vee", "∧": "wedge", "¬": "neg", "≔≜≝≡": "coloneqq", "↦": "mapsto", "→": "to", "⊤⊺": "top",
    "⟨〈〈": "langle", "⟩〉〉": "rangle", "⟦": "llbracket", "⟧": "rrbracket", "⌊": "lfloor", "⌋": "rfloor",
    "⌈": "lceil", "⌉": "rceil", "‖∥": "Vert", "ℓ": "ell", "ℝ": "mathbb{R}", "𝟙𝟏𝟭": "mathbb{1}", "𝕀": "mathbb{I}",
    "𝔼": "mathbb{E}", "∀": "forall", "≈": "approx", "…⋯": "dots", "∪": "cup", "∖": "setminus", "∂": "partial",
    "∇": "nabla",
}  # fmt: skip
_PLAIN = {"−–‐‑‒—﹣": "-", "·⋅∙•×∗⨯\u2062": "*", "÷∕⁄": "/", "∣│": "|", "′’": "'", "＼": "\\", "ˆ": "^"}
_SIGNS = {
    **{sign: f"\\{name}\0" for signs, name in _COMMANDS.items() for sign in signs},
    **{sign: plain for signs, plain in _PLAIN.items() for sign in signs},
    **dict.fromkeys("\ufeff\u200b\u200c\u200d\u2060\u2061\u00ad\u200e\u200f\ufe0e\ufe0f", ""),
    **dict.fromkeys("\u0085\u2028\u2029", "\n"),
    "∛": "\\sqrt[3]",
}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u20d7": "vec"}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER ([A-Z]+)")
# A PDF often yields the accent beside its letter: "ˆp", "pˆ".
_LOOSE_HAT = re.compile(r"(?<![\w)\]}])ˆ ?([pqy])|([pqy])ˆ(?![\w({-])")


def to_latex(text: str) -> str:
    text = _LOOSE_HAT.sub(lambda match: (match[1] or match[2]) + "\u0302", text)
    parts: list[str] = []
    level = ""
    for character in text:
        # Scripts come before any folding, which would turn e⁻ᵗ into e−t.
        script = _script_of(character)
        if script != level:
            parts.append(("}" if level else "") + (script + "{" if script else ""))
            level = script
        if character in _ACCENTS and parts:
            parts[-1] = f"\\{_ACCENTS[character]}{{{parts[-1].strip()}}}"
        else:
            parts.append(_character(character))
    return "".join(parts) + ("}" if level else "")


def _script_of(character: str) -> str:
    kind = unicodedata.decomposition(character)
    return "^" if kind.startswith("<super>") else "_" if kind.startswith("<sub>") else ""


def _character(character: str) -> str:
    if character.isascii():
        return character
    if character in _SIGNS:
        return _SIGNS[character]
    folded = unicodedata.normalize("NFKD", character)
    if unicodedata.decomposition(character).startswith("<fraction>"):
        return "\\frac{{{}}}{{{}}}".format(*folded.split("⁄"))
    if len(folded) == 2 and folded[1] in _ACCENTS and folded[0].isalpha():
        return f"\\{_ACCENTS[folded[1]]}{{{_character(folded[0]).strip()}}}"
    if greek := _GREEK.fullmatch(unicodedata.name(folded[0], "")):
        name = greek[2].lower().replace("lamda", "lambda")
        # The filler ends the command without adding a space.
        return "\\" + (name if greek[1] == "SMALL" else name.title()) + "\0"
    return folded if folded.isascii() else _SIGNS.get(folded, character)
