"""Comparisons, their connectives, and case distinctions."""

from collections.abc import Callable

import sympy as sp

from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind
from symcal.reading.syntax.tree import CONDITIONS, ONE, TRUE, ZERO, Node, name, number
from symcal.reading.syntax.vocabulary import CLASS_COUNTS


def conditional(context: Context, tree: Syntax) -> Node:
    rows: list[Node] = []
    while kind(tree) == "conditional":
        value, _, condition, _, tree = tree.children
        rows += [context.lower(value), context.lower(condition)]
    return Node("piecewise", *rows, context.lower(tree), TRUE)


def connective(context: Context, tree: Syntax) -> Node:
    """Between numbers, the wedge is a minimum and the vee a maximum."""
    logical, lattice = ("or", "max") if kind(tree) == "either" else ("and", "min")
    parts, signs = tree.children[::2], tree.children[1::2]
    operands = [context.lower(part) for part in parts]
    if all(operand.op in CONDITIONS for operand in operands):
        return Node(logical, *operands)
    if any(sign not in ("vee", "wedge") for sign in signs):
        raise context.error(f"{signs[0]} joins conditions, but here it stands beside a number", signs[0])
    if any(kind(part) != "term" for part in parts):
        raise context.error(f"ambiguous: put brackets around the operands of \\{signs[0]}", signs[0])
    return Node(lattice, *operands)


def comparison(context: Context, tree: Syntax) -> Node:
    operands = [context.lower(part) for part in tree.children[::2]]
    links = []
    for place, (left, right) in enumerate(zip(operands, operands[1:], strict=False)):
        relation, written = tree.children[2 * place + 1 : 2 * place + 3]
        if relation == "in" and right.value in CLASS_COUNTS and first_token(written) == "[":
            links.append(Node("among", left, ONE, right))
        elif relation == "in" or (right.op == "plus_minus" and relation in ("=", "==")):
            links.append(membership(context, left, right, relation))
        else:
            links.append(Node("==" if relation == "=" else str(relation), left, right))
    return links[0] if len(links) == 1 else Node("and", *links)


def membership(context: Context, element: Node, values: Node, place: Syntax) -> Node:
    space = values.args[0] if values.op == "pow" else values
    if space.op == "reals" or (space.op == "name" and space.value == "R"):
        return Node(">", element, number(-sp.oo)) if space is values else Node("in_space", element, values.args[1])
    if values.op == "classes":
        return Node("among", element, ONE, name("K"))
    if ends := consecutive(context, values, place):
        return Node("among", element, *ends)
    if values.op == "plus_minus":
        return Node("one_of", element, -values.args[0], values.args[0])
    if values.op == "list" and (values.value == "{}" or len(values.args) > 2):
        return Node("one_of", element, *values.args)
    if values.op == "list":
        low, high = values.args
        above, below = ("<=" if bracket in "[]" else "<" for bracket in values.value)
        return Node("and", Node(above, low, element), Node(below, element, high), value="interval")
    raise context.error("an interval such as [0, 1], or a set such as {-1, 1}, must follow this", place)


def consecutive(context: Context, values: Node, place: Syntax) -> tuple[Node, Node] | None:
    """The first and the last of `range(K)` or `{1, 2, ..., K}`."""
    if values.op == "range":
        if len(values.args) not in (1, 2):
            raise context.error("a range is read only in steps of 1", place)
        return values.args[0] if len(values.args) == 2 else ZERO, values.args[-1] - ONE
    if values.op != "list" or all(each.op != "dots" for each in values.args):
        return None
    *first, dots, last = values.args
    steps = [
        after.value - before.value if before.op == after.op == "number" else None
        for before, after in zip(first, first[1:], strict=False)
    ]
    if not first or dots.op != "dots" or any(step != 1 for step in steps):
        raise context.error("dots are read only in steps of 1, as in {1, 2, ..., K}", place)
    return first[0], last


def cases(context: Context, tree: Syntax) -> Node:
    rows = []
    for row in items(tree):
        value, *conditions = map(context.lower, items(row))
        if any(condition.op not in CONDITIONS for condition in conditions):
            raise context.error("the second column of a case must be a condition", row.children[1])
        comma = "comma" if len({condition.names for condition in conditions}) < len(conditions) else None
        rows.append((value, conditions[0] if len(conditions) == 1 else Node("and", *conditions, value=comma)))
    rows.sort(key=lambda row: row[1].op == "true")
    if len(rows) > 1 and rows[-2][1].op == "true":
        raise context.error('only one case can be "otherwise"', tree)
    return Node("cases", *(part for row in rows for part in row))


RULES: dict[str, Callable[[Context, Syntax], Node]] = {
    "conditional": conditional,
    "either": connective,
    "both": connective,
    "negation": lambda context, tree: Node("not", context.lower(tree.children[1])),
    "comparison": comparison,
    "cases": cases,
}
