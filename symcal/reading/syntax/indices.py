"""Subscripts, and sums and maxima over the classes or over the examples."""

import re
from collections.abc import Callable

from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind, leaves
from symcal.reading.syntax.tokens import OPERAND_STARTS, Source, Token, at, full_name, matching, token
from symcal.reading.syntax.tree import CONDITIONS, ONE, TRUE, ZERO, Node, name
from symcal.reading.syntax.vocabulary import BATCH_SIZES, EXAMPLE_INDICES, LABELS

# The index of the example in s_{i,k}, s_{ik} and s_{y_i}.
_EXAMPLE = re.compile(r"^[ino],?(?=[a-z]$|y)|(?<=^y)_?[in]$|(?<=,y)_?[in]$")


def subscripted(context: Context, base: str, subscript: str, place: Syntax) -> Node:
    if f"{base}_{subscript}" in context.known:
        return name(f"{base}_{subscript}")
    if not subscript and base in context.indices:
        return Node("index", value=base)
    if subscript in LABELS and base not in LABELS and subscript != "gt":
        return Node("one_hot") if base == "e" else Node("at", name(base), name("y"))
    pair = re.fullmatch(r"([a-z]),?([a-z])", subscript)
    if base == "delta" and pair and set(pair.groups()) <= {*context.indices, "y"}:
        return Node("==", *(subscripted(context, letter, "", place) for letter in pair.groups()))
    if subscript in context.indices:
        return Node("at", name(base), Node("index", value=subscript))
    if (bare := _EXAMPLE.sub("", subscript)) != subscript and bare in (*context.indices, "y"):
        return subscripted(context, base, bare, place)
    if not subscript or (subscript in EXAMPLE_INDICES and base not in context.known):
        if (other := context.example_indices.setdefault(base, subscript)) != subscript:
            both = " and ".join(f"{base}_{each}".rstrip("_") for each in (other, subscript))
            raise context.error(f"{both} are two quantities, but a loss is a function of one prediction", place)
        return name(base)
    if subscript == "-":
        return context.signed_name(base, ("-", "minus", "neg")) or name(f"{base}_minus")
    return name(f"{base}_{subscript}")


def entry(context: Context, vector: Node, subscript: Syntax) -> Node:
    """A subscript that does not directly follow its name, as in `p^2_k` or `softmax(s)[y]`."""
    index = context.lower(subscript)
    if vector.op == "name" and index.op in ("name", "index"):
        context.example_indices.pop(vector.value, None)
        return subscripted(context, vector.value, index.value, subscript)
    if index.op == "index" or (index.op == "name" and index.value in LABELS):
        return Node("at", vector, index if index.op == "index" else name("y"))
    raise context.error("this subscript is not read: it is neither + nor the index of a class", subscript)


def comprehension(context: Context, operator: str, generator: Syntax) -> Node:
    body, _, clause, *rest = generator.children
    index = first_token(clause)
    if index.type != "NAME" or index in LABELS:
        raise context.error('the name of an index, such as k, must follow "for"', clause)
    return _over(context, operator, str(index), [clause, *rest[1:]], None, lambda: context.lower(body))


def big_operator(context: Context, operator: str, below: Syntax, above: Syntax, body: Callable[[], Node]) -> Node:
    """`\\sum_{below}^{above} body`, and likewise `\\max` and `\\min`."""
    clauses = items(below) if kind(below) == "group" else [below]
    names = [str(leaf) for leaf in leaves(below) if leaf.type == "NAME"]
    if operator == "sum" and (examples := _set_of_examples(context, below)):
        return Node("sum", body(), value=examples)
    index = next((each for each in names if each not in LABELS), None)
    if index is None:
        raise context.error("the name of an index, such as k, must stand below this", below)
    top = None if above is None else context.lower(above)
    is_count = top is not None and top.op == "name" and top.value in BATCH_SIZES
    is_open = top is None and not context.has_label_entry
    if operator == "sum" and index in EXAMPLE_INDICES and names == [index]:
        is_example = _marks_label(context, index)
        if is_open or (is_count and not context.has_label_entry) or (is_example and (is_count or top is None)):
            return Node("sum", body(), value=top.value if top else "?")
    return _over(context, operator, index, clauses, top, body)


def _set_of_examples(context: Context, below: Syntax) -> str | None:
    """The D in `\\sum_{(x, y) \\in D}` or `\\sum_{i \\in D}`."""
    found = re.fullmatch(r"\{ (\( x , y \)|x , y|x|i|n) in (?![YKC] )([A-Z]|\[ [nNmM] \]) \}", " ".join(leaves(below)))
    if found is None:
        return None
    is_class = found[1] in EXAMPLE_INDICES and context.has_label_entry and not _marks_label(context, found[1])
    return None if is_class else full_name(leaves(below)[-3 if "[" in found[2] else -2])


def _marks_label(context: Context, index: str) -> bool:
    """Beside s_y the index i runs over the classes, and beside s_{y_i} over the examples."""
    return f"y{index}" in re.sub(r"[\W_\0]", "", context.source.text)


def with_whole_summands(tokens: list[Token], source: Source) -> list[Token]:
    """In `\\sum_i y_i a_i + (1 - y_i) b_i` the second term can only belong to the sum: bracket the two."""
    for position in reversed([place for place, each in enumerate(tokens) if each.type == "BIG" and each == "sum"]):
        start = position + 1
        while at(tokens, start).type in ("SUB", "POWER"):
            start = matching(tokens, start + 1) + 1
        index = next((each for each in tokens[position:start] if each.type == "NAME"), None)
        sign = _end_of_term(tokens, start)
        label = at(tokens, sign + 4)
        is_complement = tokens[sign + 1 : sign + 6] == ["(", "1", "-", label, ")"] and label.subscript == index
        if not is_complement or tokens[sign].type != "SIGN":
            continue
        if tokens[sign] != "+":
            raise source.error("ambiguous: how far the sum reaches; put brackets around its terms", tokens[sign].start)
        end = _end_of_term(tokens, sign + 1)
        opener, closer = token("OPEN", "(", tokens[start]), token("CLOSE", ")", tokens[end - 1])
        tokens = [*tokens[:start], opener, *tokens[start:end], closer, *tokens[end:]]
    return tokens


def _end_of_term(tokens: list[Token], index: int) -> int:
    while at(tokens, index).type in (*OPERAND_STARTS, "TIMES", "POWER", "SUB", "POSITIVE"):
        index = matching(tokens, index) + 1
    return index


def _over(
    context: Context, operator: str, index: str, clauses: list[Syntax], top: Node | None, body: Callable[[], Node]
) -> Node:
    if index in context.known:
        raise context.error(f"{index} is both a parameter and an index", clauses[0])
    context.indices.append(index)
    conditions = [_range(context, index, clause) for clause in clauses]
    conditions += [Node("to", top, value=index)] if top else []
    node = Node(f"{operator}_over", body(), Node("and", *conditions), value=index)
    context.indices.pop()
    return node


def _range(context: Context, index: str, clause: Syntax) -> Node:
    """The condition in `k`, `k != y`, `k in classes`, `k = 1` or `k in range(K)`."""

    def between(first: Node, last: Node) -> Node:
        return Node("and", Node("from", first, value=index), Node("to", last, value=index))

    parts = clause.children if kind(clause) == "comparison" else []
    if len(parts) == 3 and parts[1] in ("in", "=") and leaves(parts[0]) == [index]:
        values = context.lower(parts[2])
        if parts[1] == "=" and values.value != "y":
            return Node("from", values, value=index)
        if values.op == "range" and len(values.args) in (1, 2):
            return between(values.args[0] if len(values.args) == 2 else ZERO, values.args[-1] - ONE)
        if values.op == "list" and len(values.args) > 2 and values.args[-2].op == "dots":
            return between(values.args[0], values.args[-1])
        if values.op == "name" and values.value in ("Y", "K", "C"):
            return TRUE if values.value == "Y" else between(ONE, values)
    condition = context.lower(clause)
    if condition.op != "index" and condition.op not in CONDITIONS:
        raise context.error(f"expected the range of {index}, such as {index} != y", clause)
    return TRUE if condition.op == "index" else condition
