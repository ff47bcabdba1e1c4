"""Functions applied to their arguments: `max(0, x)`, `\\log_2^2 x`, `x.clamp(min=0)`."""

import re

from symcal.errors import InputError
from symcal.functions import ELEMENTARY
from symcal.reading import notes
from symcal.reading.syntax import functions
from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind, last_token, leaves
from symcal.reading.syntax.shapes import added_axis, arrays_in
from symcal.reading.syntax.tokens import Token
from symcal.reading.syntax.tree import (
    CONDITIONS,
    ONE,
    OVER_EXAMPLES,
    SIGMA,
    SIGMA_OF_ENTRY,
    SIGMA_OF_ENTRY_OR_EXAMPLE,
    Node,
)
from symcal.reading.syntax.vocabulary import EXAMPLE_INDICES, FUNCTIONS

_INVERSES = {name: each.inverse for name, each in ELEMENTARY.items() if each.inverse} | {"sigmoid": "logit"}
_TAKE_AN_AXIS = ("sum", "mean", "softmax", "log_softmax", "logsumexp")
_CLASSES_IN_COLUMNS = re.compile(
    r"(?:(?:dim|axis)\s*=|\.(?:gather|sum|mean|\w*softmax)\()\s*-?1\s*[,)]|\[\s*:\s*,|arange\("
)
_DEFORMATION = re.compile(r"[qt](?:_?\d)?")
_AXES = ("0", "1", "-1")
_ROUNDING = "rounding has infinitely many pieces, and is not supported"
_ROUNDS = re.compile(r"(?<![a-z])(?:u?int|long|bool|short)", re.IGNORECASE)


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
        from symcal.reading.syntax.sums import comprehension

        return comprehension(context, str(function), generator)
    if function == "kth" and len(parts := items(group)) == 2 and (generator := _only_generator(parts[1])):
        from symcal.reading.syntax.sums import comprehension

        return Node("kth", context.lower(parts[0]), comprehension(context, "max", generator))
    _check_decimal_commas(context, group)
    arguments, keywords, axis = _arguments(context, function, group, 1)
    if function == "number" and _ROUNDS.search(context.text(function)) and not all(map(_is_whole, arguments)):
        raise context.error(_ROUNDING, tree)
    if function.subscript == "array" and len(arguments) == 2 and context.text(items(group)[1]) in _AXES:
        cause = f"ambiguous: an array's {function} takes an axis second; to compare two values write {function}imum"
        raise context.error(cause, tree)
    if function == "log" and len(arguments) == 2 and arguments[1].names - {"e", *context.known}:
        raise context.error("ambiguous: the base of this logarithm comes first or second; write log(x)/log(base)", tree)
    return _along(context, applied(context, tree, arguments, keywords), axis, tree)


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
        _check_base(context, tree, below)
        arguments = [*arguments, context.lower(below)]
    elif below is not None and function == "sqrt":
        function, arguments = "pow", [*arguments, ONE / context.lower(below)]
    elif below is not None:
        raise context.error(f"{function} takes no subscript", below)
    if function == "ndtr" and context.text(tree).lstrip("\\").startswith("Phi"):
        context.notes.append(notes.NORMAL)
    if above is not None and (power := context.text(above).strip("{}() ")).startswith("-"):
        if function not in _INVERSES or power != "-1":
            raise context.error(f"ambiguous: the inverse of {function}, or its reciprocal", above)
        function, above = _INVERSES[function], None
    result = checked(context, function, arguments, tree, keywords)
    if function == "sigmoid" and context.text(tree).lstrip("\\").startswith("sigma"):
        result = Node(result.op, *result.args, value=_kind_of_sigma(tree))
    result = over_examples(result) if first_token(tree).subscript == "examples" else result
    return result if above is None else result ** context.lower(above)


def _check_base(context: Context, tree: Syntax, below: Syntax) -> None:
    """`\\ln_q` is the logarithm of Tsallis, and `\\log_t` the tempered one, which is the same."""
    base = context.lower(below)
    is_natural = context.text(tree).lstrip("\\").startswith("ln")
    if any(_DEFORMATION.fullmatch(key) or (is_natural and key != "e") for key in base.names):
        cause = "ambiguous: this subscript is a base, or deforms the logarithm"
        raise context.error(f"{cause}; write log(x)/log(b), or (x^(1 - b) - 1)/(1 - b)", below)


def _kind_of_sigma(tree: Syntax) -> str:
    subscripts = {each.subscript for each in leaves(tree)} - {""}
    if not subscripts:
        return SIGMA
    return SIGMA_OF_ENTRY_OR_EXAMPLE if subscripts <= {*EXAMPLE_INDICES} else SIGMA_OF_ENTRY


def over_examples(reduction: Node) -> Node:
    return Node(reduction.op, *reduction.args, value=OVER_EXAMPLES)


def checked(
    context: Context, function: str, arguments: list[Node], place: Syntax, keywords: dict[str, Node] | None = None
) -> Node:
    try:
        return functions.apply(function, arguments, keywords)
    except InputError as error:
        raise context.error(str(error), place) from None


def method(context: Context, array: Node, name: Token, group: Syntax) -> Node:
    if name in functions.UNCHANGING_METHODS:
        if _ROUNDS.search(context.text(group)) and not _is_whole(array):
            raise context.error(_ROUNDING, group)
        if name in ("unsqueeze", "squeeze", "view", "reshape", "flatten", "ravel"):
            context.added_axes |= dict.fromkeys(arrays_in(array), added_axis(name, context.text(group)))
        return array
    if name == "detach":
        raise context.error("detach changes what training minimizes; give the function itself, as FILE.py:NAME", name)
    is_changed = name.endswith("_") and array.op == "name"
    if is_changed and re.search(rf"\b{re.escape(array.value)}\b", context.source.text[last_token(group).end :]):
        raise context.error(f"{name} changes {array.value}, which is used again; give the result a new name", name)
    if name in ("size", "numel"):
        return Node("len", array, value="classes" if context.text(group) in ("(1)", "(-1)") else None)
    function = FUNCTIONS.get(name.rstrip("_"), str(name))
    arguments, keywords, axis = _arguments(context, function, group, 0)
    if name == "gather" and len(arguments) == 2 and arguments[1].is_label:
        return _along(context, Node("at", array, arguments[1]), context.text(items(group)[0]), name)
    if name in ("max", "min") and arguments:
        raise context.error(f"ambiguous: .{name}(...) takes an axis or a second array; write .{name}imum(...)", name)
    if function == "where":
        return checked(context, function, [*arguments[:1], array, *arguments[1:]], name, keywords)
    return _along(context, checked(context, function, [array, *arguments], name, keywords), axis, name)


def _is_whole(node: Node) -> bool:
    return node.is_label or node.op in CONDITIONS or (node.op == "number" and node.value.is_Integer)


def _arguments(context: Context, function: str, group: Syntax, axis_at: int) -> tuple[list[Node], dict[str, Node], str]:
    """Those that bear on the value, and the axis, which may stand at `axis_at` with no keyword."""
    arguments, keywords, axis = [], {}, ""
    for place, item in enumerate(items(group)):
        key, value = item.children if kind(item) == "keyword" else (None, item)
        is_axis = key is None and function in _TAKE_AN_AXIS and place == axis_at and context.text(item) in _AXES
        if is_axis or key in ("dim", "axis"):
            axis = context.text(value)
        elif key is None:
            arguments.append(context.lower(item))
        elif key == "dtype" and _ROUNDS.search(context.text(value)):
            raise context.error(_ROUNDING, item)
        elif key not in functions.LAYOUT_KEYWORDS:
            keywords[str(key)] = context.lower(value)
    return arguments, keywords, axis


def _along(context: Context, result: Node, axis: str, place: Syntax) -> Node:
    """Once the text shows that the classes lie along axis 1, axis 0 is that of the examples."""
    if axis != "0" or not _CLASSES_IN_COLUMNS.search(context.source.text):
        return result
    if result.op not in ("sum", "mean"):
        raise context.error("the classes lie along two different axes, so the examples are coupled", place)
    return over_examples(result)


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
