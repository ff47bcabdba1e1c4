"""Split a text into its clauses (the formula, definitions, ranges), and lay out the rows of case distinctions."""

import re
from collections.abc import Iterator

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
from symcal.runtime.record import Record

_SEPARATORS = ("COMMA", "SEMICOLON", "WHERE", "PERIOD")
_LAYOUT = ("NEWLINE", "GAP", "ROW")
_BETWEEN_COLUMNS = ("COMMA", "SEMICOLON", "COLON", "PERIOD", "IF", "FOR", "ELSE", "GAP", "NEWLINE")
# The weights or the model, with no constraint that could bear on the predictions.
_TRAINED = re.compile(r"(?:w|W|theta|beta|f|h)(?: , \w+| in (?:[A-Z]\w*|reals(?: \^ \w+)?))*")


class Clause(Record):
    """`name(arguments) = body`, or a bare `body`. `arguments` is None where the name has no brackets."""

    name: Token | None
    arguments: list[list[Token]] | None
    body: list[Token]
    # Each head of `a = b = body` may mark a partial loss by a script, as `\ell^-` and `L_0` do.
    marks: tuple[str, ...] = ()


def split_clauses(tokens: list[Token], source: Source) -> list[Clause]:
    tokens = [each for each in tokens if not (each.type == "NAME" and each == "return")]
    while (solid := _trimmed(tokens)) and solid[0] == "{" and matching(solid, 0) == len(solid) - 1:
        if any(each.type == "OVER" for _, each in top_level(solid[1:-1])):
            break
        tokens = solid[1:-1]
    tokens = _with_open_remark(_without_equation_number(_trimmed(tokens)))
    runs = _joined_rows([run for run in map(_trimmed, _runs(_trimmed(tokens), source)) if run])
    return [_clause(_lay_out(run, source), source) for run in runs]


def _without_equation_number(tokens: list[Token]) -> list[Token]:
    is_numbered = tokens[-3::2] == ["(", ")"] and tokens[-2].type == "NUMBER"
    return tokens[:-3] if is_numbered and at(tokens, len(tokens) - 4).type in ("GAP", "COMMA", "PERIOD") else tokens


def _with_open_remark(tokens: list[Token]) -> list[Token]:
    """`\\quad (\\gamma = 2)` is a clause, and not a factor."""
    start = opening(tokens, len(tokens) - 1)
    if tokens[-1:] != [")"] or at(tokens, start - 1).type != "GAP" or not _states_something(tokens, start + 1):
        return tokens
    return [*tokens[:start], *tokens[start + 1 : -1]]


def _without_minimization(tokens: list[Token]) -> list[Token]:
    """`\\min_w` before a loss says what training does with it."""
    if tokens[:2] != ["min", "_"]:
        return tokens
    end = matching(tokens, 2) + 1
    below = " ".join(each for each in tokens[2:end] if each not in ("{", "}"))
    is_parameter = any(each in ("theta", "beta") and each in tokens[end:] for each in tokens[2:end])
    return tokens[end:] if _TRAINED.fullmatch(below) and end < len(tokens) and not is_parameter else tokens


def _trimmed(tokens: list[Token]) -> list[Token]:
    solid = [index for index, each in enumerate(tokens) if each.type not in _LAYOUT + _SEPARATORS and each != "&"]
    return tokens[solid[0] : solid[-1] + 1] if solid else []


def _runs(tokens: list[Token], source: Source) -> Iterator[list[Token]]:
    start, in_condition, in_lambda = 0, False, False
    for index, each in top_level(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if each == "," and before.type == after.type == "NUMBER" and not each.spaced and not after.spaced:
            raise source.error(f"decimal comma: write {before}.{after}", each.start)
        if each == "lambda" and index == 0:
            in_lambda = any(other.type == "COLON" for _, other in top_level(tokens))
        in_lambda = in_lambda and each.type != "COLON"
        in_condition = in_condition or each.type in ("IF", "FOR")
        if each.type in _SEPARATORS:
            splits = not in_lambda
        elif each.type in _LAYOUT:
            splits = _starts_clause(tokens, index, source)
        else:
            splits = each == "and" and start > 0 and not in_condition and _states_something(tokens, index + 1)
        if splits:
            yield tokens[start:index]
            start, in_condition = index + 1, False
    yield tokens[start:]


def _starts_clause(tokens: list[Token], index: int, source: Source) -> bool:
    """Whether a line break or a wide space begins a new clause, and does not merely continue one."""

    def is_solid(each: Token) -> bool:
        return each.type not in _LAYOUT and each != "&"

    before = next((tokens[back] for back in range(index, -1, -1) if is_solid(tokens[back])), None)
    first = next((ahead for ahead in range(index, len(tokens)) if is_solid(tokens[ahead])), None)
    if before is None or first is None or before.type not in OPERAND_ENDS:
        return False
    after = tokens[first]
    if _states_something(tokens, first):
        return True
    if tokens[index].type == "GAP" or (tokens[index].type == "NEWLINE" and source.latex):
        return False
    is_flush_sign = after.type == "SIGN" and not source.latex and source.text[after.start - 1] == "\n"
    return after.type in OPERAND_STARTS or (is_flush_sign and not at(tokens, first + 1).spaced)


def _states_something(tokens: list[Token], index: int) -> bool:
    """Whether `name = ...`, `name(...) = ...` or `0 < name` begins here."""
    if at(tokens, index).type not in ("NAME", "NUMBER"):
        return False
    index += 1
    if at(tokens, index) == "(":
        index = matching(tokens, index) + 1
    return at(tokens, index + (at(tokens, index) == "&")).type in ("REL", "IN")


def _joined_rows(runs: list[list[Token]]) -> list[list[Token]]:
    """`1 - t if t < 1, 0 otherwise` is one case distinction, and `f(t) for t in [0, 1]` is two clauses."""
    merged: list[list[Token]] = []
    for run in runs:
        if merged and (run[0].type in ("IF", "FOR") or (run[0].type == "ELSE" and len(run) == 1)):
            merged[-1] = merged[-1] + run
        else:
            merged.append(run)
    result: list[list[Token]] = []
    rows: list[list[Token]] = []
    for run in [*merged, []]:
        kinds = [each.type for _, each in top_level(run)]
        if run and (kinds[-1] == "ELSE" or kinds.count("IF") + kinds.count("FOR") > kinds.count("ELSE")):
            rows.append(run)
            continue
        if len(rows) == 1:
            cut = next((index for index, each in top_level(rows[0]) if each.type == "FOR"), None)
            result += rows if cut is None else [rows[0][:cut], rows[0][cut + 1 :]]
        elif rows:
            head = _head_length([each for each in rows[0] if each != "&"])
            cases = [each for row in rows for each in [*row, token("ROW", ";", row[-1])]][head:]
            result.append(
                [*rows[0][:head], token("BEGIN", "cases", cases[0]), *cases, token("END", "cases", cases[-1])]
            )
        rows = []
        result += [run] if run else []
    return [run for run in result if run]


def _lay_out(tokens: list[Token], source: Source) -> list[Token]:
    """Drop line breaks and alignment marks, but for those that part the rows and columns of cases."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        each = tokens[index]
        if each.type == "BEGIN":
            end = matching(tokens, index)
            result += [each, *_rows(tokens[index + 1 : end], each, source), tokens[end]]
            index = end
        elif each.type not in _LAYOUT and not (each == "&" and source.latex and not _joins_conditions(tokens, index)):
            result.append(each)
        index += 1
    return result


def _joins_conditions(tokens: list[Token], index: int) -> bool:
    """In `t > 0 & t < 1` the & does not merely align, and without it there would be a product 0 t."""
    is_between = at(tokens, index - 1).type in OPERAND_ENDS and at(tokens, index + 1).type in (*OPERAND_STARTS, "SIGN")
    return is_between and all(
        any(each.type == "REL" for each in side) for side in (tokens[_head_length(tokens) : index], tokens[index:])
    )


def _rows(tokens: list[Token], begin: Token, source: Source) -> list[Token]:
    cuts = [-1, *(index for index, each in top_level(tokens) if each.type == "ROW"), len(tokens)]
    result: list[Token] = []
    for row in (_trimmed(tokens[start + 1 : end]) for start, end in zip(cuts, cuts[1:], strict=False)):
        if not row:
            continue
        marks = [index for index, each in top_level(row) if each == "&" or each.type in ("IF", "FOR", "ELSE")]
        marks = marks or [index for index, each in top_level(row) if each.type in ("COMMA", "GAP")]
        if not marks or not _trimmed(row[: marks[0]]):
            raise source.error("each case needs a value, then & and a condition", row[0].start)
        end = marks[0]
        while end < len(row) and (row[end].type in _BETWEEN_COLUMNS or row[end] == "&"):
            end += 1
        condition = row[end:]
        if "".join(condition) in ("ow", "o.w", "ow.") or (not condition and row[-1].type == "ELSE"):
            condition = [token("CONSTANT", "true", row[-1])]
        result += [token("ROW", "\\\\", row[0])] if result else []
        result += [*_lay_out(_trimmed(row[: marks[0]]), source), token("COLUMN", "&", row[marks[0]])]
        result += _lay_out(condition, source)
    if not result:
        raise source.error("there are no cases here", begin.start)
    return result


def _head_length(tokens: list[Token]) -> int:
    """How many tokens `name =` or `name(...) =` takes at the start, or 0."""
    if at(tokens, 0).type != "NAME":
        return 0
    index = 1
    while at(tokens, index).type in ("POSITIVE", "SUB", "POWER"):
        index = index + 1 if tokens[index].type == "POSITIVE" else matching(tokens, index + 1) + 1
    if at(tokens, index) in ("(", "["):
        index = matching(tokens, index) + 1
    elif any(each.type == "POWER" for each in tokens[:index]):
        return 0
    return index + 1 if at(tokens, index) == "=" else 0


def _marks(name: Token, head: list[Token], arguments: list[list[Token]]) -> Iterator[str]:
    yield name if name in ("pos", "neg") else name.subscript
    for place, each in top_level(head):
        if each.type == "POWER":
            yield "".join(head[place + 1 : matching(head, place + 1) + 1]).strip("{()}")
    yield from ("".join(each).removeprefix("y=") for each in arguments if each and each[-1].type == "NUMBER")


def _clause(tokens: list[Token], source: Source) -> Clause:
    arrow = next((index for index, each in top_level(tokens) if each.type in ("COLON", "MAPSTO")), None)
    if arrow is not None and (tokens[0] == "lambda" or tokens[arrow].type == "MAPSTO"):
        names = [[each] for each in tokens[tokens[0] == "lambda" : arrow] if each.type == "NAME"]
        for each in tokens[:arrow]:
            if each.type not in ("NAME", "COMMA", "OPEN", "CLOSE"):
                raise source.error(f"only names may stand before the {tokens[arrow]}", each.start)
        if arrow == len(tokens) - 1:
            raise source.error(f"nothing follows the {tokens[arrow]}", tokens[arrow].start)
        return Clause(token("NAME", "loss", tokens[0]), names, tokens[arrow + 1 :])
    name, arguments, marks = None, None, list[str]()
    while length := _head_length(tokens):
        head, tokens = tokens[: length - 1], tokens[length:]
        name = head[0]
        if at(head, 1).type == "POSITIVE":
            name = token("NAME", name, name)
            name.subscript = "-" if head[1] == "-" else "+"
        if head[-1] in (")", "]"):
            opening = [index for index, _ in top_level(head)][-1]
            inside = head[opening + 1 : -1]
            commas = [index for index, each in top_level(inside) if each.type in ("COMMA", "SEMICOLON")]
            cuts = [-1, *commas, len(inside)]
            arguments = [inside[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]
        marks += _marks(name, head, arguments or [])
        if not tokens:
            raise source.error("nothing follows the equals sign", head[-1].end)
    return Clause(name, arguments, _without_minimization(tokens), tuple(marks))
