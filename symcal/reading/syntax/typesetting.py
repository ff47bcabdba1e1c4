"""Take out the LaTeX that only changes the look of a formula. Every position stays where it was."""

import re

from symcal.reading.syntax.tokens import FILLER, blank, closing_brace

_END = r"(?![A-Za-z])"
_COMMENT = re.compile(r"(?<![\\])%.*")
_DISPLAYS = "equation|align|aligned|alignat|gather|gathered|multline|split|eqnarray|displaymath|math|flalign|dmath"
_SPACE = re.compile(
    r"\\\\(?:\[[-\d.]+\s*[a-z]{2}\])?"  # A line break is matched first, so that its second backslash starts nothing.
    rf"|(?P<space>\\[,;:> \n]|\\[\[\]()]|\$|\\(?:begin|end)\{{(?:{_DISPLAYS})\*?\}}"
    r"|\\(?:(?:display|text|script|scriptscript)style|nonumber|notag|thinspace|enspace|hfill|small|allowbreak)"
    rf"{_END})|(?P<nothing>\\!|\\(?:left|right)\s*\.|\\(?:[Bb]igg?m?|middle|(?:no)?limits|rm|bf|it|cal|sf){_END})"
)
_DROPPED = re.compile(r"\\(?:label|tag|[hv]space|[hv]?phantom|(?:text)?color)\*?\s*(?=\{)")
_ANNOTATED = re.compile(r"\\(?:under|over)brace\s*(?=\{)")
_ANNOTATION = re.compile(r"\s*[_^]\s*(?=\{)")
_DEFINED_AS = re.compile(r"\\(?:stackrel|overset)\s*\{(?:[^{}]|\{[^{}]*\})*\}\s*(?:\{\s*=\s*\}|=)")
_WORDY_HEAD = re.compile(
    r"\A[\s$]*\\(?:text|mathrm|operatorname)\{[A-Za-z]+(?:[- ]+[A-Za-z]+)+\}(?=\s*(?:\([^=]*\))?[\s&:]*=)"
)
_SUBSTACK = re.compile(r"\{\s*\\substack\s*\{([^{}]*)\}\s*\}")
_BRACED_ROWS = re.compile(r"\\\{\s*\\begin\{aligned\}.*?\\end\{aligned\}(?=\s*\\right\s*\.)", re.DOTALL)
_INDICATOR = re.compile(r"\\(?:math(?:bb|bbm|bbold|ds|bf)|bm|boldsymbol|textbf)\s*(?:\{\s*[1I]\s*\}|1|I(?![A-Za-z]))")
_FONT = re.compile(
    r"\\(?:(?P<text>text(?:rm|it|bf|sf|tt|normal|up|sc)?|[mh]box)|math(?:rm|it|bf|sf|tt|cal|scr|frak|op|bin|rel|normal)"
    rf"|operatorname\*?|boldsymbol|bm|pmb|vec|boxed|ensuremath){_END}[\s\0]*"
)
_ONE_WORD = re.compile(r"[\s\0]*(?:\\?[A-Za-z][\w\\]*|[-+]?\d|[-+])[\s\0]*")
_EXPECTATION = re.compile(r"\\(?:mathop|operatorname\*?)\s*\{(\\mathbb\s*\{E\})\}")
_REALS = r"\\mathbb\s*\{R\}\0?"
_SIGNATURE = re.compile(
    rf"\A[\s$]*\\?[A-Za-z]+\0?\s*(?::|\\colon)\s*{_REALS}\s*\\(?:to|rightarrow){_END}\0?\s*"
    rf"(?:{_REALS}(?:[_^]\{{?\+\}}?)?|\[0,\s*\+?\\infty\0?\))\s*[,;]"
)
# A PDF sets the subscript of the head in line: "ℓhinge(z) =".
_FLAT_SUBSCRIPT = re.compile(r"(?<=\A\\ell\0)(?!pos|neg|plus|minus)[A-Za-z]+(?=\([^=]*\)\s*=)")
# Wikipedia puts braces around every command.
_ON_A_LETTER = r"\{\\(?:hat|widehat|tilde|bar|vec|mathbf|boldsymbol)\s*\{\\?[A-Za-z]+\s*\}\}"
_SPARE_BRACES = re.compile(
    rf"(?<![_^])(?:{_ON_A_LETTER}(?=_)|(?<=[(,;]){_ON_A_LETTER}|\{{\\text\{{\s*(?:if|for|when|otherwise|else)\W*?\}}\}})"
)
_PAIRED_BRACE = re.compile(r"(?<=[_^])[\s\0]*\Z")


def strip_typesetting(text: str, has_comments: bool) -> str:
    if has_comments:
        text = blank(_COMMENT, text).replace("~", " ")
    text = blank(_SIGNATURE, text)
    text = _EXPECTATION.sub(lambda match: match[1].rjust(len(match[0])), text)
    text = blank(_FLAT_SUBSCRIPT, text)
    text = _SPARE_BRACES.sub(lambda match: FILLER + match[0][1:-1] + FILLER, text)
    text = _DEFINED_AS.sub(lambda match: "=".ljust(len(match[0])), text)
    text = _INDICATOR.sub(lambda match: "\\1".ljust(len(match[0]), FILLER), text)
    text = _WORDY_HEAD.sub(lambda match: "L".ljust(len(match[0]), FILLER), text)
    text = _SUBSTACK.sub(lambda match: ("{" + match[1].replace("\\\\", ", ") + "}").rjust(len(match[0]), FILLER), text)
    text = _BRACED_ROWS.sub(lambda match: match[0].replace("{aligned}", "{cases}  "), text)
    text = _SPACE.sub(_without_space, text)
    characters = list(text)

    def erase(start: int, end: int) -> None:
        characters[start:end] = FILLER * (end - start)

    for match in _DROPPED.finditer(text):
        erase(match.start(), (closing_brace(text, match.end()) or match.end() - 1) + 1)
    for match in _ANNOTATED.finditer(text):
        erase(*match.span())
        if (end := closing_brace(text, match.end())) and (note := _ANNOTATION.match(text, end + 1)):
            erase(note.start(), (closing_brace(text, note.end()) or note.end()) + 1)
    for match in reversed(list(_FONT.finditer(text))):
        erase(*match.span())
        if text[match.end() : match.end() + 1] != "{" or (end := closing_brace(text, match.end())) is None:
            continue
        in_script = _PAIRED_BRACE.search(text, max(0, match.start() - 8), match.start())
        if not in_script and (match["text"] or _ONE_WORD.fullmatch("".join(characters[match.end() + 1 : end]))):
            characters[match.end()] = characters[end] = FILLER
    return "".join(characters)


def _without_space(match: re.Match[str]) -> str:
    if match["space"]:
        return " " * len(match[0])
    return FILLER * len(match[0]) if match["nothing"] else "\\\\".ljust(len(match[0]))
