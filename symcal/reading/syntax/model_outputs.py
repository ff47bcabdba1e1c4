"""The output of a model is one variable, however it is written: `f(x)`, `h_\\theta(x_i)` or `w^T x + b`."""

import re
from bisect import bisect_left
from collections.abc import Collection

from symcal.reading.syntax.tokens import Source, Token, at, full_name, matching, retyped, token
from symcal.reading.syntax.vocabulary import EXAMPLE_INDICES, LABELS, MODELS, words

# Without a label beside it, H(x) is as likely to be a step function of the score x.
_MODELS_BESIDE_A_LABEL = words("H G D C")
_MODEL_ARGUMENTS = re.compile(r"(?:x|X)(?: [;,|] (?:w|W|theta|beta|b))*")
_CONDITIONAL = re.compile(r"(?:(?P<index>y|k|j|c)|(?:y|Y) = (?:\+ )?1) \| (?:x|X)(?: [;,] (?:w|theta))?")
_WEIGHTS = words("w W theta beta")
_BIASES = words("b w_0 beta_0 theta_0")


def join_models(tokens: list[Token], source: Source, known: Collection[str]) -> list[Token]:
    tokens = _with_usual_index(tokens, known)
    joined = _join_calls(_join_linear_models(_without_feature_maps(tokens, known), known), known)
    _check_one_output(tokens, joined, source)
    return joined


def _check_one_output(written: list[Token], joined: list[Token], source: Source) -> None:
    """`f(x_i)` and `f(x_n)`, or `w^T x` and `\\theta^T x`, must not become one name."""
    starts = [each.start for each in written]
    seen: dict[tuple[str, str], tuple[set[str], Token]] = {}
    for output in joined:
        parts = written[bisect_left(starts, output.start) : bisect_left(starts, output.end)]
        if output.type != "NAME" or len(parts) < 2:
            continue
        traits = {
            "example": {each.subscript for each in parts if each in ("x", "X")} - {""},
            "weights": {word for each in parts for word in (str(each), each.subscript) if word in _WEIGHTS | {"phi"}},
        }
        for trait, found in traits.items():
            first, other = seen.setdefault((full_name(output), trait), (found, output)) if found else (found, output)
            if first != found:
                both = " and ".join(source.between(each.start, each.end) for each in (other, output))
                raise source.error(
                    f"{both} are two quantities, but a loss is a function of one prediction", output.start
                )


def _with_usual_index(tokens: list[Token], known: Collection[str]) -> list[Token]:
    """In `y_j f(x_j)` the letter j counts the examples, as i does elsewhere."""
    has_weights = any(each in ("w", "W") for each in tokens)
    letters = {
        each.subscript
        for index, each in enumerate(tokens)
        if each in ("x", "X") and (has_weights or (at(tokens, index - 1) == "(" and at(tokens, index - 2) in MODELS))
    }
    letters &= {each.subscript for each in tokens if each in LABELS} & words("j k l m t")
    if len(letters) != 1 or any("i" in (each, each.subscript) for each in tokens):
        return tokens
    (letter,) = letters
    result = []
    for index, each in enumerate(tokens):
        if each.subscript == letter and full_name(each) not in known:
            each = retyped(each, each.type)
            each.subscript = "" if each in _WEIGHTS else "i"
        elif each == letter and "sum" in (at(tokens, index - 2), at(tokens, index - 3)):
            each = retyped(each, each.type, "i")
        result.append(each)
    return result


def _without_feature_maps(tokens: list[Token], known: Collection[str]) -> list[Token]:
    """`w^T \\phi(x)` is a score like `w^T x`."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        is_map = tokens[index] in ("phi", "Phi", "ndtr", "psi") and tokens[index] not in known
        is_map = is_map and tokens[index + 1 : index + 4] == ["(", "x", ")"] and not _WEIGHTS.isdisjoint(result[-5:])
        is_map = is_map and (result[-1] in ("top", "T", "*", ",") or result[-2:] in (["top", "}"], ["T", "}"]))
        result.append(tokens[index + 2 * is_map])
        index += 4 if is_map else 1
    return result


def _join_calls(tokens: list[Token], known: Collection[str]) -> list[Token]:
    """`f(x)` is one name, the model's output, provided that x occurs nowhere else."""
    models = MODELS if LABELS.isdisjoint(tokens) else MODELS | _MODELS_BESIDE_A_LABEL
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        name = tokens[index]
        index += 1
        if name.type == "NAME" and name in models and full_name(name) not in known and at(tokens, index) == "(":
            end = matching(tokens, index)
            inside = " ".join(tokens[index + 1 : end])
            conditional = _CONDITIONAL.fullmatch(inside)
            example = at(tokens, index + 1).subscript
            if conditional or (_MODEL_ARGUMENTS.fullmatch(inside) and not (name.subscript and example.strip("in"))):
                name, index = retyped(name, "NAME"), end + 1
                name.end = at(tokens, end).end
                if name.subscript in ("theta", "w", "phi"):
                    name.subscript = ""
                if conditional and conditional["index"]:
                    name.subscript = conditional["index"]
                elif not conditional and example not in EXAMPLE_INDICES:
                    name.subscript = name.subscript or example
        result.append(name)
    return (
        tokens
        if any(
            each.type == "NAME" and each in ("x", "X") and _is_used(result, place) for place, each in enumerate(result)
        )
        else result
    )


def _is_used(tokens: list[Token], place: int) -> bool:
    """Whether a name stands in a formula, and not merely in a head or in `x in R^d`."""
    after = tokens[place + 1 : place + 5]
    if after[:2] == ["in", "reals"] or after == [",", "y", ")", "in"] or tokens[place - 3 : place] == ["sum", "_", "{"]:
        return False
    equals = next((each for each in tokens if each == "="), None)
    return equals is None or at(tokens, 1) != "(" or tokens[place].start > equals.start


def _join_linear_models(tokens: list[Token], known: Collection[str]) -> list[Token]:
    """`w^T x + b` as a whole is the score."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        end = _end_of_inner_product(tokens, index, known)
        if end is None:
            result.append(tokens[index])
            index += 1
            continue
        opens = at(result, len(result) - 3).type == "OPEN" and at(tokens, end).type == "CLOSE"
        if opens and result[-1] == "+" and full_name(result[-2]) in _BIASES.difference(known):
            result[-2:] = [token("NAME", "w.x + b", result[-2])]
            index, result[-1].end = end, tokens[end - 1].end
            continue
        bias = full_name(at(tokens, end + 1))
        is_first = at(tokens, index - 1).type in ("OPEN", "COMMA") or at(tokens, index - 1) == "="
        is_alone = is_first and at(tokens, end + 2).type in ("CLOSE", "COMMA", "PERIOD", "NEWLINE", "NOTHING")
        has_bias = is_alone and at(tokens, end).type == "SIGN" and bias in _BIASES and bias not in known
        result.append(token("NAME", f"w.x {tokens[end]} b" if has_bias else "w.x", tokens[index]))
        index = end + 2 * has_bias
        result[-1].end = tokens[index - 1].end
    return result


def _end_of_inner_product(tokens: list[Token], start: int, known: Collection[str]) -> int | None:
    def are_factors(first: Token, second: Token) -> bool:
        weight, feature = (second, first) if first in ("x", "X") else (first, second)
        is_plain = not weight.subscript and feature.subscript in EXAMPLE_INDICES | {""}
        return weight in _WEIGHTS and weight not in known and feature in ("x", "X") and is_plain

    first = tokens[start]
    bracket = start + (first == "dot")
    if at(tokens, bracket).type == "OPEN" and (first in ("<", "dot")) and at(tokens, bracket + 2) == ",":
        is_closed = at(tokens, bracket + 4).type == "CLOSE"
        return bracket + 5 if is_closed and are_factors(tokens[bracket + 1], at(tokens, bracket + 3)) else None
    if first == "wx" and first.type == "NAME" and first not in known:
        return start + 1
    if tokens[start + 1 : start + 3] == ["dot", "("] and at(tokens, start + 4) == ")":
        return start + 5 if are_factors(first, tokens[start + 3]) else None
    if first.type != "NAME" or at(tokens, start - 1) in ("/", "^", "**"):
        return None
    for link in (["^", "{", "top", "}"], ["^", "{", "T", "}"], ["^", "top"], ["^", "T"], ["T", "@"], ["@"], ["*"]):
        end = start + 1 + len(link)
        if tokens[start + 1 : end] == link:
            end += len(link) > 1 and at(tokens, end) == "*"
            is_product = are_factors(first, at(tokens, end)) and at(tokens, end + 1).type != "POWER"
            # With a plain *, w may be a weight that the user has yet to give.
            has_label = any(each in LABELS for each in tokens)
            return end + 1 if is_product and (link != ["*"] or has_label) else None
    return None
