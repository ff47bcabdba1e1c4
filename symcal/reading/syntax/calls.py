"""Functions applied to their arguments: `max(0, x)`, `\\log_2^2 x`, `x.clamp(min=0)`."""

from symcal.errors import InputError
from symcal.reading.syntax import functions
from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind, last_token
from symcal.reading.syntax.tokens import Token
from symcal.reading.syntax.tree import CONDITIONS, ONE, Node
from symcal.reading.syntax.vocabulary import FUNCTIONS, LABELS

_INVERSES = {
    "sin": "asin",
    "cos": "acos",
    "tan": "atan",
    "tanh": "atanh",
    "sinh": "asinh",
    "cosh": "acosh",
    "sigmoid": "logit",
}
_TAKE_AN_AXIS = ("sum", "mean", "softmax", "log_softmax", "logsumexp")


def has_argument(tree: Syntax) -> bool:
    """Whether a call is complete. An indicator may carry its condition in the subscript."""
    last = kind(tree.children[-1])
    return last == "group" or (first_token(tree) == "indicator" and last == "script")


def call(context: Context, tree: Syntax) -> Node:
    function, group = first_token(tree), tree.children[-1]
    if not has_argument(tree):
        raise context.error(f"{context.text(tree)} needs an argument; put it in brackets", tree)
    if kind(group) != "group":
        return applied(context, tree, [])
    if first_token(group) in ("|", "\\|"):
        return applied(context, tree, [context.lower(group)])
    if function in ("sum", "max", "min") and (generator := _only_generator(group)):
        from symcal.reading.syntax.indices import comprehension

        return comprehension(context, str(function), generator)
    _check_decimal_commas(context, group)
    arguments, keywords = _arguments(context, group)
    if function.subscript == "array" and len(arguments) == 2 and context.text(items(group)[1]) in ("0", "1", "-1"):
        cause = f"ambiguous: an array's {function} takes an axis second; to compare two values write {function}imum"
        raise context.error(cause, tree)
    if function == "log" and len(arguments) == 2 and arguments[1].names - {"e", *context.known}:
        raise context.error("ambiguous: the base of this logarithm comes first or second; write log(x)/log(base)", tree)
    if function in _TAKE_AN_AXIS and len(arguments) == 2 and arguments[1].size <= 3 and not arguments[1].names:
        arguments.pop()
    return applied(context, tree, arguments, keywords)


def scripts(context: Context, tree: Syntax) -> tuple[Syntax, Syntax]:
    """The subscript and the superscript of a function, or None."""
    written = [child for child in tree.children if kind(child) == "script"]
    found = {kind(script.children[0]): script.children[1] for script in written}
    if len(found) < len(written):
        raise context.error("a double subscript or superscript", written[-1])
    return found.get("SUB"), found.get("POWER")


def applied(context: Context, tree: Syntax, arguments: list[Node], keywords: dict[str, Node] | None = None) -> Node:
    function = str(first_token(tree))
    below, above = scripts(context, tree)
    if below is not None and function == "indicator":
        from symcal.reading.syntax.conditions import membership

        subscript = context.lower(below)
        if arguments and subscript.op in CONDITIONS:
            raise context.error("ambiguous: an indicator at this argument, or times it; write * or drop it", tree)
        arguments = [membership(context, arguments[0], subscript, below) if arguments else subscript]
    elif below is not None and function == "log":
        arguments = [*arguments, context.lower(below)]
    elif below is not None and function == "sqrt":
        function, arguments = "pow", [*arguments, ONE / context.lower(below)]
    elif below is not None:
        raise context.error(f"{function} takes no subscript", below)
    if function == "ndtr" and context.text(tree).lstrip("\\").startswith("Phi"):
        context.notes.append("Phi was read as the standard normal distribution function.")
    if above is not None and (power := context.text(above).strip("{}() ")).startswith("-"):
        if function not in _INVERSES or power != "-1":
            raise context.error(f"ambiguous: the inverse of {function}, or its reciprocal", above)
        function, above = _INVERSES[function], None
    result = checked(context, function, arguments, tree, keywords)
    return result if above is None else result ** context.lower(above)


def checked(
    context: Context, function: str, arguments: list[Node], place: Syntax, keywords: dict[str, Node] | None = None
) -> Node:
    try:
        return functions.apply(function, arguments, keywords)
    except InputError as error:
        raise context.error(str(error), place) from None


def method(context: Context, array: Node, name: Token, group: Syntax) -> Node:
    if name in functions.UNCHANGING_METHODS:
        if any(word in context.text(group) for word in ("int", "long", "bool")) and array.op not in CONDITIONS:
            raise context.error("rounding has infinitely many pieces, and is not supported", group)
        return array
    if name == "detach":
        raise context.error("detach changes what training minimizes; give the function itself, as FILE.py:NAME", name)
    if name in ("size", "numel"):
        return Node("len", array)
    function = FUNCTIONS.get(name.rstrip("_"), str(name))
    arguments, keywords = _arguments(context, group)
    if name == "gather" and len(arguments) == 2 and arguments[1].op == "name" and arguments[1].value in LABELS:
        return Node("at", array, arguments[1])
    if function in _TAKE_AN_AXIS:
        arguments = []
    elif name in ("max", "min") and arguments:
        raise context.error(f"ambiguous: .{name}(...) takes an axis or a second array; write .{name}imum(...)", name)
    elif function == "where":
        return checked(context, function, [*arguments[:1], array, *arguments[1:]], name, keywords)
    return checked(context, function, [array, *arguments], name, keywords)


def _arguments(context: Context, group: Syntax) -> tuple[list[Node], dict[str, Node]]:
    arguments, keywords = [], {}
    for item in items(group):
        if kind(item) != "keyword":
            arguments.append(context.lower(item))
        elif item.children[0] not in functions.LAYOUT_KEYWORDS:
            keywords[str(item.children[0])] = context.lower(item.children[1])
    return arguments, keywords


def _check_decimal_commas(context: Context, group: Syntax) -> None:
    """`max(0, 1,5 - t)` and `max(0,1 - 0,5t)` have two arguments in their writer's mind."""
    arguments = items(group)
    has_spaces = any(first_token(each).spaced for each in arguments[1:])
    for left, right in zip(arguments, arguments[1:], strict=False) if len(arguments) > 2 else ():
        before, after = last_token(left), first_token(right)
        is_tight = before.type == after.type == "NUMBER" and not after.spaced and (before + after).isdigit()
        if is_tight and (has_spaces or (before == "0" and first_token(left) is not before)):
            raise context.error(f"decimal comma: write {before}.{after}, or put a space after the comma", before)


def _only_generator(group: Syntax) -> Syntax:
    """The generator in `(... for k)` or `([... for k])`, or None."""
    while kind(group) in ("group", "term", "factor"):
        inside = items(group) if kind(group) == "group" else group.children
        if len(inside) != 1:
            return None
        group = inside[0]
    return group if kind(group) == "generator" else None
