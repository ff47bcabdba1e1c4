"""How wide a piece of LaTeX is, in em. The estimate errs on the wide side, and is the same on every machine."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|\S")
_BREAK = re.compile(r"(?<= <) |(?<= \\le) ")
_OPERATORS = "log exp min max sin cos tan sinh cosh tanh arctan arcsin arccos inf sup lim"
_RELATIONS = r"= < > \le \ge \ne \approx \in \notin \to \subseteq"
_SILENT = "mathrm mathbf mathcal mathsf mathit mathbb boldsymbol hat tilde bar overline displaystyle allowbreak"
_WIDTHS = {
    **dict.fromkeys("()[]ijl',.!:;", 0.42),
    **dict.fromkeys("0123456789/tefcrsgq", 0.52),
    **dict.fromkeys("mwMW", 1.05),
    **dict.fromkeys(["+", "-", r"\pm", r"\times", r"\cup", r"\setminus"], 1.25),
    **dict.fromkeys(_RELATIONS.split(), 1.36),
    **{"\\" + name: 0.48 * len(name) + 0.25 for name in _OPERATORS.split()},
    **{"\\" + name: 0.0 for name in _SILENT.split()},
    **{r"\left": 0.4, r"\right": 0.4, r"\,": 0.17, r"\quad": 1.0, r"\qquad": 2.0, r"\infty": 1.0, r"\ldots": 1.35},
    **{
        r"\sum": 1.65,
        r"\prod": 1.5,
        r"\int": 1.2,
        r"\sqrt": 1.05,
        r"\cdot": 0.75,
        r"\operatorname": 0.3,
        r"\eta": 0.55,
    },
}
_LETTERS = {
    letter: width
    for letters, width in (
        ("il.,;:'!", 0.29),
        (" -fj", 0.34),
        ("rst()", 0.41),
        ("cez", 0.46),
        ("bdhnpu", 0.57),
        ("mw", 0.85),
    )
    for letter in letters
} | dict.fromkeys("MW", 1.05)
_SCRIPT = 0.78


def _item(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _group(tokens)
    if token in ("^", "_"):
        return _SCRIPT * _item(next(tokens, ""), tokens) + 0.05
    if token in (r"\frac", r"\tfrac", r"\dfrac"):
        return max(_item(next(tokens, ""), tokens), _item(next(tokens, ""), tokens)) + 0.3
    if token.startswith(r"\begin"):
        return _group(tokens) + (2.2 if "cases" in token else 0.2)
    return _WIDTHS.get(token, 1.0 if token > "~" else 0.85 if token.isupper() else 0.65)


def _group(tokens: Iterator[str]) -> float:
    """Up to the closing brace or the end of the environment, whose columns are as wide as their widest cells."""
    columns, column, cell = [0.0], 0, 0.0
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token in ("&", "\\\\"):
            column, cell = (column + 1 if token == "&" else 0), 0.0
            columns += [0.0] * (column + 1 - len(columns))
        else:
            cell += _item(token, tokens)
            columns[column] = max(columns[column], cell)
    return sum(columns)


def math_width(latex: str) -> float:
    return _group(iter(_TOKEN.findall(latex)))


def _words_width(text: str) -> float:
    letters = re.sub(r"\\(?:text[a-z]{2}|emph|allowbreak)\b|[{}]", "", text)
    letters = re.sub(r"\\[A-Za-z]+", "MM", letters)
    return sum(_LETTERS.get(c, 1.0 if c > "~" else 0.8 if not c.isalnum() or c.isupper() else 0.52) for c in letters)


def text_width(latex: str) -> float:
    """Of running text on one line, with its formulas between dollars."""
    parts = re.split(r"(?<!\\)\$", latex)
    return sum(map(_words_width, parts[::2])) + sum(map(math_width, parts[1::2]))


def least_width(latex: str) -> float:
    """Of the widest word or formula: what a column needs if its text may wrap."""
    parts = re.split(r"(?<!\\)\$", latex)
    words = [word for part in parts[::2] for word in re.split(r"\s|\\allowbreak", part)]
    formulas = [chunk for part in parts[1::2] for chunk in ([part] if r"\left" in part else _BREAK.split(part))]
    return max([0.0, *map(_words_width, words), *(math_width(chunk) + 0.4 for chunk in formulas)])
