"""From the parse tree to a formula. Wherever notation has two readings, this refuses and names both."""

import re
from collections.abc import Callable
from fractions import Fraction

import sympy as sp

from symcal.reading import size_limits
from symcal.reading.syntax import calls, products
from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind, last_token
from symcal.reading.syntax.tokens import Token
from symcal.reading.syntax.tree import CONDITIONS, TRUE, TWO, Node, name, number

_CONSTANTS = {"oo": number(sp.oo), "e": number(sp.E), "pi": number(sp.pi), "true": TRUE, "false": Node("not", TRUE)}


def _number(context: Context, literal: Token) -> Node:
    digits, _, exponent = literal.lower().partition("e")
    if len(literal) > size_limits.DIGITS or len(digits) + abs(int(exponent or 0)) > size_limits.DIGITS:
        raise context.error(f"this number is too long or too large: the limit is {size_limits.DIGITS} digits", literal)
    value = Fraction(str(literal))
    return number(sp.Rational(value.numerator, value.denominator))


def _sum(context: Context, tree: Syntax) -> Node:
    terms = [context.lower(tree.children[0])]
    for sign, term in zip(tree.children[1::2], tree.children[2::2], strict=True):
        if sign == "+/-":
            raise context.error("ambiguous: a plus-or-minus sign gives two formulas", sign)
        terms.append(context.lower(term) if sign == "+" else -context.lower(term))
    return Node("add", *terms)


def _group(context: Context, tree: Syntax) -> Node:
    opener, closer = first_token(tree), last_token(tree)
    inside = [context.lower(item) for item in items(tree)]
    if not inside:
        raise context.error("these brackets are empty", tree)
    if opener == "<":
        raise context.error("an inner product is read only as the score, <w, x>", tree)
    if len(inside) > 1:
        _check_decimal_comma(context, tree, inside)
        return Node("list", *inside, value=opener[-1] + closer[-1])
    if opener == "|":
        is_double = inside[0].op == "abs" and context.text(tree).startswith("||")
        return Node("norm", inside[0].args[0], TWO) if is_double else Node("abs", inside[0])
    return Node("norm", inside[0], TWO) if opener == "\\|" else inside[0]


def _check_decimal_comma(context: Context, group: Syntax, inside: list[Node]) -> None:
    """`(0,5 - t)` is neither an interval nor a row of Piecewise."""
    left, right = items(group)[:2]
    before, after = last_token(left), first_token(right)
    if len(inside) > 2 or not before.type == after.type == "NUMBER" or after.spaced or inside[1].op in CONDITIONS:
        return
    if not all(re.fullmatch(r"[-+]?[\d./]+", context.text(side)) for side in (left, right)):
        raise context.error(f"decimal comma: write {before}.{after}", group.children[2])


def _name(context: Context, word: Token) -> Node:
    if not word.subscript and not context.indices and context.example_indices.setdefault(word, "") == "":
        return name(word)
    from symcal.reading.syntax.indices import subscripted

    return subscripted(context, str(word), word.subscript, word)


def _logic(context: Context, tree: Syntax) -> Node:
    from symcal.reading.syntax import conditions

    return conditions.RULES[kind(tree)](context, tree)


def _misplaced(cause: str) -> Callable[[Context, Syntax], Node]:
    def refuse(context: Context, tree: Syntax) -> Node:
        raise context.error(cause, tree)

    return refuse


RULES: dict[str, Callable[[Context, Syntax], Node]] = {
    "NUMBER": _number,
    "CONSTANT": lambda context, word: _CONSTANTS.get(word) or Node(str(word)),
    "NAME": _name,
    "sum": _sum,
    "term": lambda context, tree: products.product(context, tree.children),
    "fraction": lambda context, tree: context.lower(tree.children[1]) / context.lower(tree.children[2]),
    "over": lambda context, tree: context.lower(tree.children[0]) / context.lower(tree.children[2]),
    "group": _group,
    "call": calls.call,
    **dict.fromkeys(("conditional", "either", "both", "negation", "comparison", "cases"), _logic),
    "keyword": _misplaced("a keyword argument cannot stand here"),
    "generator": _misplaced('"for" belongs inside sum(...), max(...) or min(...)'),
}
