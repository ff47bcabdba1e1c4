"""The engine's plain sentences, such as "At eta = 1/2, t = -1 is optimal", with their mathematics typeset."""

import re
from collections.abc import Sequence

from symcal.documents.latex.notation import Notation
from symcal.documents.latex.structures import RELATIONS
from symcal.documents.latex.text import GREEK, Tex, escape

_TOKEN = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w])|\w+(?:[-']\w\w+|'[a-z]\b)*'*|[<>!]=|\*\*|\s+|.", re.DOTALL)
_NAMES = {"eta", "theta", "eps", "psi", "phi", "pos", "neg", "H_wrong", *"CHIJKWgqt"}
_CONSTANTS = {"oo": r"\infty", "E": "e", "pi": r"\pi"}
_CALLS = {"log": r"\log", "exp": r"\exp", "atan": r"\arctan", "tan": r"\tan", "sin": r"\sin", "cos": r"\cos"}
_CALLS |= {"sqrt": r"\sqrt", "erf": r"\operatorname{erf}", "erfc": r"\operatorname{erfc}"}
_SIGNS = {*"+-*/^=<>", "**", "<=", ">=", "!="}
_LONGEST = 60


def _is_operand(token: str) -> bool:
    is_number = bool(re.fullmatch(r"[0-9]{1,20}(\.[0-9]{1,20})?(e[-+]?[0-9]+)?", token))
    return is_number or token in _CONSTANTS or token.rstrip("'") in _NAMES or token in GREEK


def _formula_end(tokens: Sequence[str], start: int) -> int:
    """Where the longest well-formed formula that begins at `start` ends."""
    end, depth, wants_operand = start, 0, True
    for position in range(start, min(len(tokens), start + _LONGEST)):
        token, following = tokens[position], "".join(tokens[position + 1 : position + 2])
        if token.isspace() and position > start:
            continue
        if wants_operand and (token in "+-" or (token in _CALLS and following == "(")):
            continue
        if token in ("(", "[") and (wants_operand or tokens[position - 1].rstrip("'") in _NAMES):
            depth, wants_operand = depth + 1, True
        elif token in (")", "]") and depth and not wants_operand:
            depth -= 1
        elif not wants_operand and (token in _SIGNS or (token == "," and depth)):
            wants_operand = True
        elif wants_operand and _is_operand(token):
            wants_operand = False
        else:
            break
        if not depth and not wants_operand:
            end = position + 1
    return end


def _operand(token: str, notation: Notation) -> str:
    if token[0].isdigit():
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", token)
    return _CONSTANTS.get(token) or (notation[token] if token.rstrip("'") in _NAMES else "\\" + token)


def _latex(tokens: Sequence[str], notation: Notation) -> str:
    parts, closers = [], []
    if not {"^", "**"} & set(tokens):  # a power of e^x would have two superscripts
        tokens = [part for token in tokens for part in (("E", "^") if token == "exp" else (token,))]
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_exponent = before in ("^", "**")
        if token in ("(", "["):
            closers.append("}" if is_exponent or before == "sqrt" else "")
            parts.append("{" if closers[-1] else token)
        elif token in (")", "]"):
            parts.append(closers.pop() or token)
        elif token in ("^", "**"):
            parts.append("^" if after == "(" or _is_operand(after) else r"\wedge")
        elif token == "*":
            follows_divisor = re.search(r"/ (\S+|.*[)}])$", " ".join(parts))
            parts.append(r"\cdot" if after[0].isdigit() or follows_divisor else "")
        elif _is_operand(token):
            parts.append(f"{{{_operand(token, notation)}}}" if is_exponent else _operand(token, notation))
        else:
            parts.append(_CALLS.get(token) or RELATIONS.get(token, token))
    return re.sub(r"(?<=[(\[{/^]) | (?=[()\]},/^{])", "", " ".join(filter(None, parts)))


def prose(sentence: str, notation: Notation) -> Tex:
    tokens, pieces, text, position = _TOKEN.findall(sentence), [], "", 0
    while position < len(tokens):
        end = _formula_end(tokens, position) if not text[-1:].isalnum() else position
        formula = [token for token in tokens[position:end] if not token.isspace()]
        if formula and not (len(formula) == 1 and formula[0].isdigit()):
            pieces += [escape(text), f"${_latex(formula, notation)}$"]
            text, position = "", end
            pieces += ["{}"] * (position < len(tokens) and tokens[position][0].isalnum())
        else:
            text, position = text + tokens[position], position + 1
    return Tex("".join([*pieces, escape(text)]).replace("$$", "${}$"))
