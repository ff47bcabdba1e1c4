"""Cut text into tokens. Plain formulas, LaTeX and Python one-liners share one set of them."""

import re
from collections.abc import Collection

from symcal.reading.syntax.expectations import check_expectations
from symcal.reading.syntax.tokens import FILLER, Source, Token, blank, closing_brace, retyped, token
from symcal.reading.syntax.vocabulary import (
    CONSTANTS,
    FUNCTIONS,
    GREEK,
    MODULES,
    USUAL_NAMES,
    inverse_of,
    inverted,
    words,
)

_SIGNS = {
    "+": ("SIGN", "+"), "-": ("SIGN", "-"), "*": ("TIMES", "*"), "/": ("TIMES", "/"), ".*": ("TIMES", "*"),
    "./": ("TIMES", "/"), ".+": ("SIGN", "+"), ".-": ("SIGN", "-"),
    "@": ("TIMES", "@"), "^": ("POWER", "^"), "**": ("POWER", "**"), ".^": ("POWER", "**"),
    "_": ("SUB", "_"), ",": ("COMMA", ","), ";": ("SEMICOLON", ";"), ":": ("COLON", ":"), ".": ("PERIOD", "."),
    "&": ("AND", "&"), "&&": ("AND", "&"), "||": ("BAR", "||"), "|": ("BAR", "|"), "~": ("NOT", "not"),
    ":=": ("REL", "="), "->": ("MAPSTO", "->"), "=>": ("MAPSTO", "->"), "+-": ("SIGN", "+-"), "+/-": ("SIGN", "+/-"),
    "...": ("CONSTANT", "dots"), "\\\\": ("ROW", "\\\\"), "\n": ("NEWLINE", "\n"), "\\1": ("FUNCTION", "indicator"),
    "\\{": ("OPEN", "\\{"), "\\}": ("CLOSE", "\\}"), "\\|": ("BAR", "\\|"),
    **{sign: ("REL", sign) for sign in ("<", "<=", ">", ">=", "=", "==", "!=")},
    **{sign: ("OPEN", sign) for sign in "([{"},
    **{sign: ("CLOSE", sign) for sign in ")]}"},
}  # fmt: skip
_COMMAND_SPELLINGS = {
    ("TIMES", "*"): "cdot times ast", ("TIMES", "/"): "div", ("REL", "<="): "le leq leqslant leqq",
    ("REL", ">="): "ge geq geqslant geqq", ("REL", "<"): "lt", ("REL", ">"): "gt", ("REL", "!="): "ne neq",
    ("REL", "="): "coloneqq coloneq triangleq equiv doteq defeq eqdef", ("IN", "in"): "in", ("SIGN", "+/-"): "pm",
    ("CONSTANT", "oo"): "infty", ("CONSTANT", "dots"): "dots ldots cdots", ("OR", "vee"): "vee lor",
    ("AND", "wedge"): "wedge land", ("NOT", "not"): "neg lnot", ("FRAC", "frac"): "frac dfrac tfrac cfrac nicefrac",
    ("OVER", "over"): "over", ("BIG", "sum"): "sum", ("ROW", "\\\\"): "cr newline", ("GAP", "quad"): "quad qquad",
    ("GAP", "forall"): "forall", ("MAPSTO", "->"): "mapsto", ("COLON", ":"): "colon", ("NAME", "top"): "top intercal",
    ("BAR", "|"): "vert mid", ("BAR", "\\|"): "Vert", ("OPEN", "|"): "lvert", ("CLOSE", "|"): "rvert",
    ("OPEN", "\\|"): "lVert", ("CLOSE", "\\|"): "rVert", ("OPEN", "\\{"): "lbrace", ("CLOSE", "\\}"): "rbrace",
    ("OPEN", "["): "lbrack llbracket", ("CLOSE", "]"): "rbrack rrbracket", ("OPEN", "<"): "langle",
    ("CLOSE", ">"): "rangle", ("SETMINUS", "setminus"): "setminus backslash",
}  # fmt: skip
_COMMANDS = {name: meaning for meaning, names in _COMMAND_SPELLINGS.items() for name in names.split()}
_UNSUPPORTED = {
    **dict.fromkeys(words("lfloor rfloor lceil rceil"), "rounding has infinitely many pieces, and is not supported"),
    "prod": "products over an index are not supported; write the logarithm as a sum",
    "int": "integrals are not read; give the integrand with --gradient",
    "lg": "ambiguous: \\lg is the logarithm to base 2 or to base 10; write \\log_2 or \\log_{10}",
    "approx": "an approximate equation does not define a loss",
    "mathbb": "of the letters in this font, only 1, I, R and E are read",
}
_CASES = words("cases dcases cases* dcases* rcases array matrix")
_ACCENTS = {"hat": "hat", "widehat": "hat", "tilde": "tilde", "widetilde": "tilde", "bar": "bar", "overline": "bar"}

# Comments, the markup of wikis and manuals, and a title such as "Hinge loss:".
_SURROUNDINGS = re.compile(
    r"(?<!\S)#.*|^[ \t]*```\w*|`|:*<math(?: [^<>]*)?>|</math>|\.\. math::|:math:|\A\s*(?:[A-Za-z-]+ )+[Ll]oss:(?!=)",
    re.M,
)
_SUBJECT_TO = re.compile(r"(?<![\w.])(?:s\.\s?t\.|subject to|such that)")
_GAP = r"[\s\0]*"
_PIECE = re.compile(
    r"(?P<space>[^\S\n]+)|(?P<filler>\0+)"
    r"|(?P<number>(?:\d+(?:_\d{3})*(?:\.\d+|\.(?![A-Za-z_.^]))?|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<word>[A-Za-z][A-Za-z0-9]*)|\\(?P<command>[A-Za-z]+)|\.(?P<method>[A-Za-z]\w*)"
    r"|['\"](?P<option>none|mean|sum)['\"]|(?P<transposed>'(?=[\s\0]*x))"
    r"|(?P<sign>" + "|".join(map(re.escape, sorted(set(_SIGNS) - {"||", "+-"}, key=len, reverse=True))) + ")",
    re.ASCII,
)
_STATEMENT = re.compile(r"^[ \t]*(?:import\s+\w|from\s+[\w.]+\s+import|def\s+\w|class\s+\w|print\s*\(|assert\s)", re.M)
_MODULES = re.compile(rf"(?:(?:{'|'.join(MODULES)})(?:\.|::)(?=[A-Za-z]))+(?:(norm\.(?:log)?cdf)|(\w+))", re.ASCII)
_SNAKE = re.compile(r"\w+", re.ASCII)
_ENVIRONMENT = re.compile(r"\s*\{([a-zA-Z*]+)\}(?:(?<=array\})\s*\{(?:[^{}]|\{[^{}]*\})*\})?")
_BLACKBOARD = re.compile(r"\s*(?:\{\s*([RE])\s*\}|([RE]))")
_BELOW_EXPECTATION = re.compile(rf"{_GAP}_{_GAP}(\{{|\\?[A-Za-z]+|\d)")
_SQUARE_BRACKET = re.compile(rf"{_GAP}(?:\\(?:left|[Bb]igg?l)\s*)?(?:\[|\\\{{)")
_BATCH_SIZE = re.compile(r"\w+\.shape\[0\]", re.ASCII)
_CAST = re.compile(r"(?:float|double)\d*")
_ACCENTED = re.compile(
    rf"{_GAP}(?:\{{{_GAP}\\?([A-Za-z]+){_GAP}(?:_\{{?\0*(\w+)\0*\}}?)?{_GAP}\}}|\\([A-Za-z]+)|([A-Za-z]))", re.ASCII
)
_SUBSCRIPT = re.compile(
    rf"{_GAP}_{_GAP}(?:(?P<group>\{{)|\\(?P<command>[A-Za-z]+)|(?P<word>[A-Za-z0-9]\w*)|(?P<minus>-))"
)
_NAME_LIKE = re.compile(r"[A-Za-z0-9][\w,]*|-|[-+]1|0[-/]1|[KC][-+]1", re.ASCII)
_ALL_ROWS = r":|\.\.\.|[in]|(?:\w+\.)?a?range\((?:[^()]|\([^()]*\))*\)"
_INDEX = re.compile(rf"\[\s*(?:(?:{_ALL_ROWS})\s*,\s*)?([KC] ?[-+] ?1|[A-Za-z]\w*|\d+)(?:\[[in]\])?\s*\]", re.ASCII)
_TWO_INDICES = re.compile(r"\[\s*(\w+)\s*(?:,|\]\[)\s*(\w+)\s*\]", re.ASCII)
_INVERSE = re.compile(r"(?:(?:np|numpy|torch)\.linalg\.)?inv\((\w+)\)", re.ASCII)
_SIGN_ABOVE = re.compile(rf"{_GAP}\^(?:([-+])|\{{([-+])\}})")
_MARK = re.compile(rf"\0*\^{_GAP}(?:\{{\((?P<example>[in])\)\}}|\*|\\(?:star|ast)|\{{(?:\*|\\star|\\ast)\}})")
_NEGATED = re.compile(r"\s*([=<>]|\\[lg]eq?\b)")
_OPPOSITES = {"=": "!=", "<": ">=", ">": "<=", "\\le": ">", "\\ge": "<"}
_TAKE_AN_AXIS = words("max min amax amin reduce_max reduce_min")
_LONG_SUBSCRIPTS = words("true pred hat pos neg min max")


class Scanner:
    def __init__(self, source: Source, known: Collection[str]) -> None:
        self.source, self.known = source, known
        self.text = _bare_text(source)
        self.position = 0
        # TeX takes one character for an argument with no braces: \frac12.
        self.short_arguments = 0
        self.expectations: list[tuple[int, int]] = []
        self.letter_forms: dict[str, str] = {}

    def tokens(self) -> list[Token]:
        if statement := _STATEMENT.search(self.text):
            cause = "this is a Python statement, not a formula; to read a function, give FILE.py:NAME"
            raise self.source.error(cause, statement.end() - len(statement[0].lstrip()))
        if (comma := self.text.find("{,}")) >= 0:
            raise self.source.error("decimal comma: write a point, as in 0.5", comma)
        tokens: list[Token] = []
        spaced = False
        while self.position < len(self.text):
            start = self.position
            match = _PIECE.match(self.text, start)
            if match is None:
                raise self.source.error(_unreadable(self.text[start : start + 2]), start)
            self.position = match.end()
            if match["space"] or match["filler"]:
                spaced = spaced or bool(match["space"])
                continue
            made = self._token(match)
            if made is not None and not (made.type == "NEWLINE" and tokens[-1:] == ["\n"]):
                made.start, made.end, made.spaced = start, self.position, spaced
                tokens.append(made)
                spaced = made.type in ("NEWLINE", "GAP")
        check_expectations(self.expectations, tokens, self.source, self.known)
        return _with_noisy_label(tokens)

    def _token(self, match: re.Match[str]) -> Token | None:
        short = self.short_arguments > 0 and (match["number"] or match["word"]) and match[0][0] != "."
        self.short_arguments = self.short_arguments - 1 if short else 0
        if short:
            self.position = match.start() + 1
            return token("NUMBER" if match["number"] else "NAME", match[0][0])
        if match["number"]:
            return token("NUMBER", match[0].replace("_", ""))
        if match["word"]:
            return self._word(match)
        if match["method"]:
            return token("TRANSPOSE", "T") if match["method"] == "T" else token("METHOD", match["method"])
        if match["option"]:
            return token("CONSTANT", f"'{match['option']}'")
        if match["transposed"]:
            return token("TIMES", "@")
        if match["sign"]:
            return token(*_SIGNS[match[0]])
        made = self._command(match["command"], match.start())
        if made is not None:
            made.command = True
        return made

    def _word(self, match: re.Match[str]) -> Token:
        if match[0] == "E" and "E" not in self.known and _SQUARE_BRACKET.match(self.text, self._below()[1]):
            return self._expectation()
        if size := _BATCH_SIZE.match(self.text, match.start()):
            self.position = size.end()
            return token("CONSTANT", "len")
        if (inverse := _INVERSE.match(self.text, match.start())) and inverse[1] in self.known:
            self.position = inverse.end()
            return self._with_subscript(token("NAME", inverse_of(inverse[1])))
        if qualified := _MODULES.match(self.text, match.start()):
            self.position = qualified.end()
            name = qualified[2] or ("log_ndtr" if "log" in qualified[1] else "ndtr")
            if qualified[0].startswith(("self.", "args.", "cfg.", "config.")):
                return token("NAME", name)
            if name in ("e", "E", "pi", "inf"):
                return token("CONSTANT", CONSTANTS.get(name, name.lower()))
            if name == "gelu" and qualified[0].startswith("jax."):
                cause = "by default JAX approximates gelu; give the function itself, as FILE.py:NAME"
                raise self.source.error(cause, match.start())
            if _CAST.fullmatch(name) and not self.text.startswith("(", self.position):
                return token("CONSTANT", "dtype")
            made = token("FUNCTION", "relu" if name == "pos" else FUNCTIONS.get(name, name))
            # The second argument of np.max is an axis.
            made.subscript = "array" if name in _TAKE_AN_AXIS and not qualified[0].startswith(("s", "M")) else ""
            return made
        snake = _SNAKE.match(self.text, match.start())
        if snake and "_" in snake[0] and snake[0] in FUNCTIONS:
            self.position = snake.end()
            return token("WORD", snake[0])
        if match[0] in ("y", "k", "c", "j") and self.text.startswith("'", self.position):
            self.position += 1
            return token("NAME", match[0] + "2")
        if match[0] in FUNCTIONS and self.text.startswith(".(", self.position):
            self.position += 1
            return token("WORD", match[0])
        if match[0] == "Tx" and self.text[: match.start()].endswith("^"):
            self.position -= 1
            return token("NAME", "T")
        if match[0] in ("log", "ln", "max", "min", "sum") and not (snake and snake[0] in self.known):
            return token("WORD", match[0])
        return self._with_subscript(token("WORD", match[0]))

    def _command(self, name: str, start: int) -> Token | None:
        if (letter := name.removeprefix("var")) in GREEK:
            if self.letter_forms.setdefault(letter, name) != name:
                raise self.source.error(f"ambiguous: \\{letter} and \\var{letter} are one name or two", start)
            name = letter
        if name in _COMMANDS:
            self.short_arguments = 2 if _COMMANDS[name][0] == "FRAC" else 0
            return token(*_COMMANDS[name])
        if name in GREEK:
            return self._with_subscript(token("NAME", name))
        if name in ("left", "right", "bigl", "bigr", "Bigl", "Bigr", "biggl", "biggr", "Biggl", "Biggr"):
            bar = re.compile(r"\s*(?:(\||\\vert)|\\\||\\Vert)").match(self.text, self.position)
            self.position = bar.end() if bar else self.position
            return bar and token("OPEN" if name[-1] == "l" or name == "left" else "CLOSE", "|" if bar[1] else "\\|")
        if name in _ACCENTS and (accented := _ACCENTED.match(self.text, self.position)):
            if "\\" in accented[0] and (accented[1] or accented[3]) not in GREEK:
                raise self.source.error("an accent must stand on a letter", start)
            self.position = accented.end()
            made = token("NAME", f"{accented[1] or accented[3] or accented[4]}_{_ACCENTS[name]}")
            made.subscript = accented[2] or ""
            return self._with_subscript(made)
        if name in ("begin", "end") and (environment := _ENVIRONMENT.match(self.text, self.position)):
            if environment[1] not in _CASES:
                raise self.source.error(f"the environment {environment[1]} is not a formula", start)
            self.position = environment.end()
            return token(name.upper(), environment[1])
        if name == "mathbb" and (blackboard := _BLACKBOARD.match(self.text, self.position)):
            self.position = blackboard.end()
            return token("CONSTANT", "reals") if "R" in blackboard[0] else self._expectation()
        if name in FUNCTIONS and name not in _UNSUPPORTED:
            return token("FUNCTION", FUNCTIONS[name])
        if name == "not" and (negated := _NEGATED.match(self.text, self.position)):
            self.position = negated.end()
            return token("REL", _OPPOSITES[negated[1][:3]])
        unknown = f"unknown command \\{name}; if it is your own, give its definition with --macros"
        raise self.source.error(_UNSUPPORTED.get(name, unknown), start)

    def _below(self) -> tuple[int, int]:
        """Where the subscript of an expectation starts and ends."""
        if not (below := _BELOW_EXPECTATION.match(self.text, self.position)):
            return self.position, self.position
        start = below.start(1)
        return start, (closing_brace(self.text, start) or start) + 1 if below[1] == "{" else below.end()

    def _expectation(self) -> Token:
        """A mean over the examples. Without square brackets it reaches as far as a sum does."""
        self.expectations.append(self._below())
        self.position = self.expectations[-1][1]
        made = token("FUNCTION" if _SQUARE_BRACKET.match(self.text, self.position) else "BIG", "mean")
        made.subscript = "examples"
        return made

    def _with_subscript(self, name: Token) -> Token:
        """Make a subscript or an index part of the name: `p_t`, `y_true`, `s_{y}`, `s[y]`."""
        if inverted(name) in self.known and (pair := _TWO_INDICES.match(self.text, self.position)):
            self.position, name.subscript = pair.end(), f"{pair[1]},{pair[2]}"
        elif found := _SUBSCRIPT.match(self.text, self.position):
            end, subscript = found.end(), found["command"] or found["word"] or found["minus"] or ""
            if found["group"]:
                end = (closing_brace(self.text, end - 1) or end - 1) + 1
                content = self.text[found.end() : end - 1]
                is_condition = re.search(r"\\(?:neq?|leq?|geq?|lt|gt|in)\b", content)
                subscript = "" if is_condition else re.sub(rf"[\s{{}}\\{FILLER}]", "", content).replace("'", "2")
            elif found["word"] and self.source.latex and not self._is_one_subscript(name, subscript):
                end, subscript = found.start("word") + 1, subscript[0]
            if _NAME_LIKE.fullmatch(subscript):
                self.position, name.subscript = end, subscript
        if not name.subscript and (index := _INDEX.match(self.text, self.position)):
            self.position, name.subscript = index.end(), "y" if index[1] == "class" else index[1].replace(" ", "")
        if (sign := _SIGN_ABOVE.match(self.text, self.position)) and f"{name}_{sign[1] or sign[2]}" in self.known:
            self.position, name.subscript = sign.end(), name.subscript + (sign[1] or sign[2])
        mark = _MARK.match(self.text, self.position)
        if mark and (mark["example"] not in self.known if mark["example"] else name == "y"):
            self.position = mark.end()
            name = name if mark["example"] else retyped(name, "NAME", "y_star")
            name = name if name.subscript else self._with_subscript(name)
            name.subscript = name.subscript or mark["example"] or ""
        return name

    def _is_one_subscript(self, name: Token, word: str) -> bool:
        whole = f"{name}_{word}"
        return word in _LONG_SUBSCRIPTS or whole in self.known or whole in USUAL_NAMES


def _with_noisy_label(tokens: list[Token]) -> list[Token]:
    """A y with a tilde that picks an entry is the label, if no other y is in the formula."""
    if not any("tildey" in each.subscript for each in tokens):
        return tokens
    if any(each == "y" or "y" in each.subscript.replace("tildey", "") for each in tokens):
        return tokens
    for each in tokens:
        each.subscript = each.subscript.replace("tildey", "y")
    return [retyped(each, "NAME", "y") if each == "y_tilde" else each for each in tokens]


def _bare_text(source: Source) -> str:
    text = _SUBJECT_TO.sub(lambda match: ";".center(len(match[0])), blank(_SURROUNDINGS, source.text))
    if "\\" not in text and "$" not in text:
        return text
    from symcal.reading.syntax.typesetting import strip_typesetting

    return strip_typesetting(text, source.latex)


def _unreadable(text: str) -> str:
    if text[0] == "\\":
        return f"unknown command {text}; if it is your own, give its definition with --macros"
    if text[0] == "'":
        return "primes and quotes are not read; to give a loss by its derivative, use --gradient"
    if text[0] == "?":
        return "write a if condition else b, in place of condition ? a : b"
    return f"the character {text[0]!r} has no meaning in a formula"
