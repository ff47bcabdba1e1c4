"""Pair brackets and bars, and settle the tokens whose meaning depends on their neighbours."""

from symcal.reading import size_limits
from symcal.reading.syntax.tokens import (
    OPERAND_ENDS,
    OPERAND_STARTS,
    Source,
    Token,
    at,
    matching,
    opening,
    token,
    top_level,
)
from symcal.reading.syntax.vocabulary import LABELS

_CLOSERS = {"(": ")", "[": "]", "{": "}", "\\{": "\\}", "|": "|", "\\|": "\\|", "<": ">"}
_CONDITIONS_TAKERS = ("indicator", "where", "piecewise", "number")
_DEEPEST_BARS = 6


def pair_brackets(tokens: list[Token], source: Source) -> list[Token]:
    tokens = _without_brace_of_cases(tokens)
    _check_balance(tokens, source)
    return _settle(_pair_bars(tokens, source), source)


def _without_brace_of_cases(tokens: list[Token]) -> list[Token]:
    """`\\left\\{ \\begin{array}` opens a brace that nothing closes."""
    solid = [each for each in tokens if each.type != "NEWLINE"]
    unclosed = sum((each == "\\{") - (each == "\\}") for each in solid)
    loose = {
        each.start for each, after in zip(solid, solid[1:], strict=False) if each == "\\{" and after.type == "BEGIN"
    }
    return [each for each in tokens if each.start not in loose] if unclosed > 0 else tokens


def _check_balance(tokens: list[Token], source: Source) -> None:
    stack: list[int] = []
    for index, each in enumerate(tokens):
        if each.type in ("OPEN", "BEGIN"):
            stack.append(index)
            if len(stack) > size_limits.NESTING:
                raise source.error(f"brackets are nested too deeply: the limit is {size_limits.NESTING}", each.start)
        elif each.type in ("CLOSE", "END"):
            if not stack:
                raise source.error(f"unbalanced bracket: this {_shown(each)} closes nothing", each.start)
            opener = stack.pop()
            is_interval = at(tokens, opener - 1).type in ("IN", "SUB") or at(tokens, opener - 2).type == "SUB"
            if is_interval and tokens[opener] in ("(", "[") and each in (")", "]"):
                continue
            if each != _CLOSERS.get(tokens[opener], tokens[opener]):
                raise source.error(f"{_describe(tokens, opener)} is closed by {_shown(each)}", each.start)
    if stack:
        kind = "brace" if tokens[stack[-1]].endswith("{") else "bracket"
        cause = f"unbalanced {kind}: {_describe(tokens, stack[-1])} is never closed"
        raise source.error(cause, tokens[stack[-1]].start)


def _shown(bracket: Token) -> str:
    return f"\\{bracket.type.lower()}{{{bracket}}}" if bracket.type in ("BEGIN", "END") else str(bracket)


def _describe(tokens: list[Token], opener: int) -> str:
    before = at(tokens, opener - 1)
    if before.type == "FRAC":
        return "the first argument of \\frac"
    if before == "}" and at(tokens, opening(tokens, opener - 1) - 1).type == "FRAC":
        return "the second argument of \\frac"
    return f"the {_shown(tokens[opener])}" + (f" after {before}" if before.type == "FUNCTION" else "")


def _pair_bars(tokens: list[Token], source: Source) -> list[Token]:
    tokens = list(tokens)
    levels: list[list[int]] = [[]]
    has_comparison = [False]
    after_comparison = False
    for index, each in enumerate(tokens):
        if each.type in ("OPEN", "BEGIN"):
            levels.append([])
            has_comparison.append(False)
        elif each.type in ("CLOSE", "END"):
            _pair_level(tokens, levels.pop(), source)
            after_comparison = has_comparison.pop()
        elif each.type in ("REL", "AND", "OR"):
            has_comparison[-1] = True
        elif each.type == "BAR":
            joins = at(tokens, index - 1) == ")" and after_comparison and at(tokens, index + 1) in ("(", "not")
            if joins and len(levels[-1]) % 2 == 0:
                tokens[index] = token("OR", "|", each)
                has_comparison[-1] = True
            else:
                levels[-1].append(index)
    _pair_level(tokens, levels[0], source)
    return tokens


def _pair_level(tokens: list[Token], bars: list[int], source: Source) -> None:
    """A bar looks the same whether it opens or closes, so count the pairings that make sense: there must be one."""
    # (depth, whether the last bar opened) -> (number of pairings, the choices of one as a linked list)
    states: dict[tuple[int, bool], tuple[int, tuple[object, ...]]] = {(0, False): (1, ())}
    for index in bars:
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        following: dict[tuple[int, bool], tuple[int, tuple[object, ...]]] = {}
        for (depth, opened), (count, choices) in states.items():
            ends = not opened if before.type == "BAR" else before.type in OPERAND_ENDS or _is_plus(tokens, index - 1)
            starts = after.type in OPERAND_STARTS or after.type == "BAR" or after == "-" or (after == "+" and not ends)
            for opens, possible in ((True, starts and depth < _DEEPEST_BARS), (False, ends and depth > 0)):
                if possible:
                    state = (depth + 1 if opens else depth - 1, opens)
                    following[state] = (count + following.get(state, (0, ()))[0], (opens, choices))
        states = following
    count, choices = states.get((0, False), (0, ()))
    if count != 1:
        cause = "ambiguous: these bars can be paired in more than one way" if count else "unbalanced bar"
        raise source.error(f"{cause}; write abs(...)", tokens[bars[0]].start)
    for index in reversed(bars):
        tokens[index] = token("OPEN" if choices[0] else "CLOSE", tokens[index], tokens[index])
        assert isinstance(choices[1], tuple)
        choices = choices[1]


def _is_plus(tokens: list[Token], index: int) -> bool:
    return at(tokens, index) == "+" and at(tokens, index - 1) in ("_", "^")


def _settle(tokens: list[Token], source: Source) -> list[Token]:
    """Find positive parts, keyword arguments, indices after a call, and the conditions below a sum."""
    result: list[Token] = []
    callers: list[Token] = []
    index = 0
    while index < len(tokens):
        each, before, after = tokens[index], at(result, len(result) - 1), at(tokens, index + 1)
        braced = after == "{" and at(tokens, index + 3) == "}"
        script = at(tokens, index + 2) if braced else after
        skip = 1
        if each in ("_", "^") and script == "+" and (braced or each == "_" or not _is_exponent(tokens, index + 2)):
            each, skip = token("POSITIVE", "+", each), 4 if braced else 2
        elif each == "_" and script == "-":
            each, skip = token("POSITIVE", "-", each), 4 if braced else 2
        elif each == "+" and before in (")", "]") and not each.spaced and _ends_nothing(tokens, index + 1):
            each = token("POSITIVE", "lost", each)
        elif after == "=" and before in ("(", ",") and callers and _takes_keywords(callers[-1]) and each[:1].isalpha():
            each, skip = token("KEY", f"{each}_{each.subscript}" if each.subscript else each, each), 2
        elif each == "(" and _follows_test_of_label(result) and _holds_sum(tokens, index):
            result.append(token("TIMES", "*", each))
            callers.append(result[-1])
        elif _is_subscript(tokens, index, before, source):
            result.append(token("SUB", "_", each))
            each, skip = after, 3
        elif before == ")" and not each.spaced and tokens[index : index + 5] == ["[", "K", "+", "1", "]"]:
            result += [token("SUB", "_", each), *tokens[index : index + 4]]
            index, each = index + 4, tokens[index + 4]
            callers.append(before)
        elif each.type == "COLON" or (each.type == "SETMINUS" and len(result) > 2):
            is_below_sum = bool(callers) and callers[-1] == "_"
            if is_below_sum and each.type == "SETMINUS" and result[-2] == "in":
                result += [token("COMMA", ",", each), result[-3]]
                each = token("REL", "!=", each)
            elif is_below_sum and each.type == "COLON":
                each = token("COMMA", ",", each)
        elif each.type in ("OPEN", "BEGIN"):
            if each == "[" and before == "sqrt" and before.command:
                result.append(token("SUB", "_", each))
            callers.append(before)
        elif each.type in ("CLOSE", "END"):
            callers.pop()
        result.append(each)
        index += skip
    return result


def _follows_test_of_label(before: list[Token]) -> bool:
    """Whether these tokens end with an indicator such as `1_{y = 1}`."""
    if before[-1:] != ["}"]:
        return False
    start = opening(before, len(before) - 1)
    is_indicator = at(before, start - 1).type == "SUB" and at(before, start - 2).type == "FUNCTION"
    is_indicator = is_indicator and before[start - 2] == "indicator"
    below = before[start:]
    return is_indicator and any(each.type == "REL" for each in below) and not LABELS.isdisjoint(below)


def _holds_sum(tokens: list[Token], opener: int) -> bool:
    """`(1 - p)` can only be a factor of such an indicator, while `(x)` and `(x, y)` may be its arguments."""
    inside = tokens[opener + 1 : matching(tokens, opener)]
    kinds = [each.type for _, each in top_level(inside)]
    has_other = any(each.type == "NAME" and each not in LABELS for each in inside)
    return "SIGN" in kinds and "COMMA" not in kinds and has_other


def _is_subscript(tokens: list[Token], index: int, before: Token, source: Source) -> bool:
    """As in `softmax(s)[y]` and `y_pred[k]`, but not in `(1/2)[t]_+`."""
    inside = at(tokens, index + 1)
    if tokens[index] != "[" or tokens[index].spaced or at(tokens, index + 2) != "]":
        return False
    is_class = inside.type in ("NAME", "NUMBER") and not source.latex and at(tokens, index + 3) not in ("_", "^", "+")
    is_class = is_class or inside in LABELS or (inside.type == "NAME" and inside in ("i", "j", "k"))
    return is_class and (before == ")" or (before.type == "NAME" and bool(before.subscript)))


def _is_exponent(tokens: list[Token], index: int) -> bool:
    """`e^+t` has a signed exponent, and `(x)^+ t` is a product."""
    following = at(tokens, index)
    return following.type in OPERAND_STARTS and not following.spaced and at(tokens, index - 3).type != "CLOSE"


def _ends_nothing(tokens: list[Token], index: int) -> bool:
    """Whether nothing could be added by a plus that stands before this token."""
    following = at(tokens, index)
    if following.type == "NEWLINE":
        return all(each.type == "NEWLINE" for each in tokens[index:])
    if following.type == "SIGN":
        return following == "+" or (following.spaced and at(tokens, index + 1).spaced)
    return following.type in ("NOTHING", "CLOSE", "COMMA", "PERIOD", "SEMICOLON", "TIMES", "POWER", "WHERE")


def _takes_keywords(caller: Token) -> bool:
    return caller.type in ("FUNCTION", "METHOD") and caller not in _CONDITIONS_TAKERS
