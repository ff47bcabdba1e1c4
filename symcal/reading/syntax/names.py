"""Decide what each word is: a keyword, a function, one name, or letters that multiply."""

from collections.abc import Collection, Iterator

from symcal.reading.syntax.tokens import Source, Token, at, full_name, matching, retyped, token, top_level
from symcal.reading.syntax.vocabulary import CONSTANTS, FUNCTIONS, GREEK, KEYWORDS, MODELS, OPERATORS, USUAL_NAMES


def classify_words(tokens: list[Token], source: Source, known: Collection[str]) -> list[Token]:
    """`known` holds the names that were given values or ranges."""
    defined = {str(each) for index, each in top_level(tokens) if _is_defined(tokens, index)}
    letters = {str(each) for each in tokens if each.type in ("WORD", "NAME") and len(each) == 1} | set(known)
    is_code = any(each == "**" or (each.type == "METHOD" and each != "w") for each in tokens)  # "o.w." is no method.
    is_code = is_code or "np." in source.text
    result: list[Token] = []
    for index, each in enumerate(tokens):
        following = at(tokens, index + 1)
        if each.type not in ("WORD", "NAME") or full_name(each) in known or each in defined:
            result.append(retyped(each, "NAME") if each.type == "WORD" else each)
        elif each in ("sigma", "Phi", "I", "chi") and (function := _as_function(tokens, index)):
            result.append(token("FUNCTION", function, each))
        elif each.type == "NAME":
            result.append(each)
        elif each in KEYWORDS and not (each == "where" and following == "(" and not following.spaced):
            result.append(token(KEYWORDS[each], each, each))
        elif each in CONSTANTS:
            result.append(token("CONSTANT", CONSTANTS[each], each))
        elif each == "sum" and following.type == "SUB":
            result.append(token("BIG", "sum", each))
        elif each in FUNCTIONS and (FUNCTIONS[each] in OPERATORS or following.type == "OPEN") and not each.subscript:
            result.append(token("FUNCTION", FUNCTIONS[each], each))
        else:
            result.extend(_split(each, following, letters, is_code, source))
    for index, each in enumerate(result):
        if each == "sigma" and each in known and at(result, index + 1) == "(":
            cause = "ambiguous: sigma(...) is the sigmoid, or the parameter sigma times a bracket"
            raise source.error(f"{cause}; write sigmoid(...) or sigma*(...)", each.start)
        if each.type == "FUNCTION" and each in ("max", "min") and at(result, index + 1).type == "SUB":
            result[index] = token("BIG", each, each)
    if any(each == "y" and (each.subscript or at(result, k + 1) == "^") for k, each in enumerate(result)):
        from symcal.reading.syntax.answers import join_answers

        result = join_answers(result)
    if not any(each in ("x", "X", "wx") for each in result):
        return result
    from symcal.reading.syntax.model_outputs import join_models

    return join_models(result, source, known)


def _is_defined(tokens: list[Token], index: int) -> bool:
    """Whether a clause begins with this name and gives it a meaning: `hinge(t) = ...`, `pt = ...`."""
    starts = at(tokens, index - 1)
    if tokens[index].type not in ("WORD", "NAME") or tokens[index] in KEYWORDS:
        return False
    if starts.type not in ("NOTHING", "NEWLINE", "SEMICOLON", "COMMA", "ROW", "GAP") and starts not in KEYWORDS:
        return False
    is_function = tokens[index] in FUNCTIONS and FUNCTIONS[tokens[index]] in OPERATORS | {"abs"}
    if is_function:
        return False
    after = index + 1
    if at(tokens, after) == "(":
        after = matching(tokens, after) + 1
    after += at(tokens, after) == "&"
    return at(tokens, after) in (("=", "in") if after == index + 1 else ("=",))


def _as_function(tokens: list[Token], index: int) -> str | None:
    name, following = tokens[index], at(tokens, index + 1)
    if name in ("I", "chi"):
        start = index + 1 + (following.type == "SUB")
        inside = tokens[start : matching(tokens, start)] if at(tokens, start).type == "OPEN" else []
        is_condition = any(each.type == "REL" or each == "in" for each in inside)
        return "indicator" if is_condition or (inside and following.type == "SUB") else None
    if following.type == "POWER" and [*tokens[index + 2 : index + 7]] == ["{", "-", "1", "}", "("]:
        following = tokens[index + 6]
    elif following.type == "POWER" and at(tokens, index + 3) == "(":
        following = tokens[index + 3]
    if name.subscript or following.type != "OPEN":
        return None
    return "sigmoid" if name == "sigma" else "ndtr"


def _split(word: Token, following: Token, letters: set[str], is_code: bool, source: Source) -> Iterator[Token]:
    """`yz` is a product where y or z is met alone; `pt` and `score` are names."""
    is_called = following == "(" and not following.spaced
    if len(word) == 1 or word in GREEK or (word in USUAL_NAMES - {"yf"} or full_name(word) in USUAL_NAMES - {"yf"}):
        pieces = [str(word)]
    elif is_called and word[1:] in FUNCTIONS and word[0] in letters | {"y"}:
        yield token("NAME", word[0], word)
        yield token("FUNCTION", FUNCTIONS[word[1:]], word)
        return
    elif word.isalpha() and len(set(word)) == len(word) <= 3 and _are_letters(word, letters, is_code, is_called):
        pieces = list(word)
    elif is_called and word not in MODELS:
        import difflib

        close = difflib.get_close_matches(word, FUNCTIONS, 1, 0.75)
        hint = f"; did you mean {close[0]}?" if close else "; for a product, write * between its factors"
        raise source.error(f"unknown function {full_name(word)}{hint}", word.start)
    else:
        pieces = [str(word)]
    for number, piece in enumerate(pieces):
        made = token("NAME", piece, word)
        if len(pieces) > 1:
            made.start, made.end, made.spaced = word.start + number, word.start + number + 1, word.spaced and not number
        made.subscript = word.subscript if number == len(pieces) - 1 else ""
        yield made


def _are_letters(word: str, letters: set[str], is_code: bool, is_called: bool) -> bool:
    if set(word) <= letters:
        return True
    if is_code or len(word) > 2:
        return not is_code and len(set(word) - letters - {"y"}) <= 1 and not is_called and word[0] in letters
    return "y" in word.lower() or word[0] == "e" or (not is_called and bool(set(word) & letters))
