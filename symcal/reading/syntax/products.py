"""A row of factors: products without a sign, powers, and operators without brackets such as `\\log p`."""

import re

from symcal.errors import InputError
from symcal.reading import notes, size_limits
from symcal.reading.syntax import calls
from symcal.reading.syntax.parse_tree import Context, Syntax, first_token, items, kind, last_token, leaves
from symcal.reading.syntax.tokens import Token, full_name
from symcal.reading.syntax.tree import ONE, OVER, ZERO, Node, number
from symcal.reading.syntax.vocabulary import CLASS_COUNTS, LABELS

_FRACTION_OF_INTEGERS = re.compile(r"\\[dt]?frac ?\{?\d+\}?\{?\d+\}?")


def product(context: Context, row: list[Syntax]) -> Node:
    """`row` holds factors, signs, `*` and `/`."""
    if isinstance(row[0], Token) and row[0] == "+/-":
        return Node("plus_minus", product(context, row[1:]))
    factors, index, divides = [], 0, False
    while index < len(row):
        each = row[index]
        if isinstance(each, Token):
            if each in ("@", "+/-"):
                raise context.error(f"unexpected {each}", each)
            factors += [number(-1)] if each == "-" else []
            divides, index = divides or each == "/", index + 1
            continue
        start = index
        factor, index = _operand(context, row, index)
        if divides and _trailing_factor(factor, row[start:]) is not None:
            raise _unclear_reach(context, row[start:])
        if index < len(row) and not isinstance(row[index], Token):
            _check_subscript(context, row[index - 1], row[index])
            if divides:
                top, bottom = context.text(row[0], row[start - 2]), context.text(row[start], row[index - 1])
                rest = context.text(row[index])
                raise context.error(f"ambiguous: ({top}/{bottom})*{rest} or {top}/({bottom}*{rest})", row[start - 1])
            _check_numbers(context, row, index)
            _check_end_of_exponent(context, row[index - 1], row[index])
        factors.append(factor**-ONE if divides else factor)
        divides = False
    return factors[0] if len(factors) == 1 else Node("mul", *factors)


def _trailing_factor(reduction: Node, row: list[Syntax]) -> Node | None:
    """The c of `\\sum_k a_k c`. If the sum is a divisor or an argument, it matters whether c is a part of it."""
    if first_token(row[0]).type != "BIG" or len(row) < 3 or reduction.op not in OVER or reduction.args[0].op != "mul":
        return None
    last, binder = reduction.args[0].args[-1], reduction.value
    has_index = any(part.value is binder for part in last.walk())
    return None if has_index or any(key.endswith(f"_{binder}") for key in last.names) else last


def _scales_terms(factor: Node, reduction: Node) -> bool:
    """As in `\\log \\sum_k e^{s_k} e^{-s_y}`, `\\log \\sum_k e^{s_k}/K` and `\\log \\sum_k w_k/w_y`."""
    is_divisor = factor.op == "pow" and factor.args[1].value == -1
    base = factor.args[0] if is_divisor else factor
    if base.op == "exp" or (base.op == "pow" and base.args[0].value == "e"):
        return True
    vectors = {part.args[0].value for part in reduction.walk() if part.op == "at" and part.args[1].op == "index"}
    is_count = bool(base.names) and base.names <= CLASS_COUNTS and base.op in ("name", "add")
    return is_divisor and (is_count or (base.op == "at" and base.args[0].value in vectors))


def _unclear_reach(context: Context, row: list[Syntax]) -> InputError:
    cause = f"ambiguous: how far {context.text(row[0])} reaches, since its last factor has no index"
    return context.error(f"{cause}; put brackets around it and its terms", row[0])


def _check_subscript(context: Context, left: Syntax, right: Syntax) -> None:
    """`s[y - 1]` and `x[-1]` are not products."""
    group, before = right.children[0], last_token(left)
    if first_token(group) != "[" or first_token(group).spaced or len(right.children) > 1:
        return
    if (
        before.type == "NAME"
        and full_name(before) not in context.known
        or (before in (")", "]") and not context.source.latex)
    ):
        inside = leaves(group)[1:-1]
        classes = {*LABELS, *context.indices, "K"}
        if all(each.type in ("SIGN", "NUMBER", "COMMA") or full_name(each) in classes for each in inside):
            cause = (
                f"ambiguous: {context.text(group)} is a subscript or a factor; a subscript is y, an index or a number"
            )
            raise context.error(f"{cause}, and a factor needs *", group)


def _check_numbers(context: Context, row: list[Syntax], index: int) -> None:
    left, right = row[index - 1], row[index]
    first, second = context.text(left), context.text(right)
    if kind(right.children[0]) == "NUMBER" and not _begins_indicator(row, index):
        if last_token(left).type == "NUMBER":
            raise context.error("two numbers with no operator between them", right)
        if last_token(left) != "}" or not context.source.latex:
            cause = f"ambiguous: {first}*{second}, or {first}^{second} with its exponent lost in a paste"
            raise context.error(cause, right)
    if first.isdigit() and _FRACTION_OF_INTEGERS.fullmatch(second):
        raise context.error(f"ambiguous: {first} plus {second}, or {first} times {second}", right)
    if first == "1" and re.fullmatch(r"e\^\{?-?\d+\}?", second):
        raise context.error(f"ambiguous: a power of 10, or {second}", left)
    if re.fullmatch(r"\(\d+(\.\d+)?\)|\[\d+\]", second) and index == len(row) - 1 and first_token(right).spaced:
        numbered = "the equation" if second[0] == "(" else "a reference"
        raise context.error(f"ambiguous: {second} is a factor or the number of {numbered}; write * or drop it", right)


def _begins_indicator(row: list[Syntax], index: int) -> bool:
    """As in `1{t < 0}` or `1_{t < 0}`."""
    after = row[index].children[1:] or row[index + 1 : index + 2]
    return first_token(row[index]) == "1" and bool(after) and first_token(after[0]) in ("_", "{", "\\{", "[")


def _check_end_of_exponent(context: Context, left: Syntax, right: Syntax) -> None:
    """Without brackets, the reader of `e^-2t` cannot tell where the exponent ends."""
    suffix = left.children[-1]
    if kind(suffix) != "suffix" or kind(suffix.children[0]) != "POWER" or last_token(left).type == "CLOSE":
        return
    exponent, following = suffix.children[1], first_token(right)
    is_signed = kind(exponent.children[0]) == "SIGN"
    touches = following.type == "NAME" and not following.spaced and not context.source.latex
    is_exponential = first_token(left) == "e" and kind(right.children[0]) != "call"
    if touches or is_exponential or (is_signed and last_token(left).type != "NUMBER"):
        base, power, rest = context.text(left, left.children[-2]), context.text(exponent), context.text(right)
        raise context.error(f"ambiguous: {base}^({power}{rest}) or {base}^({power})*{rest}", suffix)


def _operand(context: Context, row: list[Syntax], index: int) -> tuple[Node, int]:
    """One factor, with what it applies to if it is an operator, and the index after that."""
    primary, *suffixes = row[index].children
    following = row[index + 1] if index + 1 < len(row) else None
    if kind(primary) == "NAME" and full_name(primary) in context.functions:
        if suffixes or following is None or kind(following) != "factor" or kind(following.children[0]) != "group":
            raise context.error(f"the function {full_name(primary)} needs an argument in brackets", primary)
        group, *suffixes = following.children
        result = Node("apply", *map(context.lower, items(group)), value=full_name(primary))
        return _with_suffixes(context, result, group, suffixes), index + 2
    if kind(primary) == "call" and not calls.has_argument(primary):
        if suffixes or following is None or isinstance(following, Token):
            raise context.error(f"{context.text(primary)} needs an argument; put it in brackets", primary)
        return _operator(context, row, index)
    if suffixes and following == "/" and context.text(suffixes[-1]) in ("^1", "**1"):
        bottom = context.text(row[index + 2])
        raise context.error(f"ambiguous: the power 1/{bottom}, or a division by {bottom}", suffixes[-1])
    return _with_suffixes(context, context.lower(primary), primary, suffixes), index + 1


def _operator(context: Context, row: list[Syntax], index: int) -> tuple[Node, int]:
    """A sum takes the rest of the row. A function takes one factor, if nothing more could belong to it."""
    head, rest = row[index].children[0], row[index + 1 :]
    operator = first_token(head)
    if operator.type == "BIG":
        scripts = calls.scripts(context, head)
        if scripts[0] is None:
            if scripts[1] is not None and context.lower(scripts[1]).op != "name":
                raise context.error("this upper end needs an index below, such as k = 1", scripts[1])
            whole = calls.checked(context, str(operator), [product(context, rest)], head)
            return calls.over_examples(whole) if operator.subscript == "examples" else whole, len(row)
        from symcal.reading.syntax.sums import big_operator

        return big_operator(context, str(operator), scripts, rest, lambda: product(context, rest)), len(row)
    argument, end = _operand(context, row, index + 1)
    if (last := _trailing_factor(argument, rest)) is not None and not _scales_terms(last, argument):
        raise _unclear_reach(context, rest)
    if operator == "sqrt" and any(kind(suffix.children[0]) == "POWER" for suffix in rest[0].children[1:]):
        raise context.error("ambiguous: how far this root reaches; put its argument in brackets", head)
    if operator == "log" and context.text(rest[0]) == "1" and len(rest) == 3 and rest[1] == "/":
        argument, end = product(context, rest), len(row)
    if end < len(row) and _could_extend(row, end):
        is_multiple = len(rest) == 2 and [kind(each.children[0]) for each in rest] == ["NUMBER", "NAME"]
        if not is_multiple or operator in ("log", "sqrt"):
            name, near, far = context.text(head), context.text(rest[0], row[end - 1]), context.text(row[end], row[-1])
            raise context.error(f"ambiguous: {name}({near}) {far} or {name}({near} {far})", head)
        argument, end = product(context, rest), len(row)
    return calls.applied(context, head, [argument]), end


def _could_extend(row: list[Syntax], end: int) -> bool:
    """True of `\\log p (1-p)` and `\\log p / 2`, but not of `\\log p \\log q` or `\\log p / \\log 2`."""
    if isinstance(row[end], Token):
        return bool(row[end] == "/") and first_token(row[end + 1]) != "log"
    return kind(row[end].children[0]) != "call"


def _with_suffixes(context: Context, node: Node, primary: Syntax, suffixes: list[Syntax]) -> Node:
    if len(suffixes) > size_limits.NESTING:
        raise context.error(f"powers and methods are nested too deeply: the limit is {size_limits.NESTING}", primary)
    for position, suffix in enumerate(suffixes):
        mark, argument = suffix.children[0], suffix.children[-1]
        if mark.type == "POWER":
            return _power(context, node, primary, suffixes[position:])
        if mark.type == "METHOD":
            node = calls.method(context, node, mark, argument)
        elif mark.type == "POSITIVE":
            # The bars in |x|_+ are brackets, since an absolute value is its own positive part.
            node = _positive_part(context, node.args[0] if _is_barred(node, primary) else node, mark)
        elif node.op == "norm":
            node = Node("norm", node.args[0], context.lower(argument))
        elif node.op == "number" and node.value == 1:
            node = calls.checked(context, "indicator", [context.lower(argument)], primary)
        else:
            from symcal.reading.syntax.indices import entry

            node = entry(context, node, argument)
    return node


def _power(context: Context, base: Node, primary: Syntax, suffixes: list[Syntax]) -> Node:
    (mark, exponent), rest = suffixes[0].children, suffixes[1:]
    if kind(primary) == "call" and first_token(primary) == "log" and first_token(primary).command and mark == "^":
        call, power = context.text(primary), context.text(exponent)
        raise context.error(f"ambiguous: ({call})^{power}, or the logarithm of a power; add brackets", mark)
    is_matrix_entry = kind(primary) == "NAME" and base.op == "at" and base.args[0].op == "at"
    if is_matrix_entry and context.source.latex and context.text(exponent).strip("{}() ") == "-1":
        from symcal.reading.syntax.indices import ambiguous_power

        raise context.error(ambiguous_power(str(primary)), mark)
    # In x^2_+ the subscript belongs to x. All else that follows belongs to the exponent.
    subscripts = [suffix for suffix in rest if kind(suffix.children[0]) in ("POSITIVE", "SUB")]
    others = [suffix for suffix in rest if kind(suffix.children[0]) not in ("POSITIVE", "SUB")]
    signs = []
    while kind(exponent.children[0]) == "SIGN":
        sign, exponent = exponent.children
        signs.append(sign)
    if "+/-" in signs:
        raise context.error("ambiguous: a plus-or-minus sign gives two formulas", signs[0])
    inner = exponent.children[0]
    if kind(inner) == "group" and any(suffix.children[0] == "^" for suffix in others):
        raise context.error("ambiguous: a power of a power, or a power in the exponent; add brackets", others[0])
    value = _with_suffixes(context, context.lower(inner), inner, others)
    return _with_suffixes(context, base, primary, subscripts) ** (-value if signs.count("-") % 2 else value)


def _is_barred(node: Node, primary: Syntax) -> bool:
    return node.op in ("abs", "norm") and first_token(primary) in ("|", "\\|")


def _positive_part(context: Context, node: Node, mark: Token) -> Node:
    if mark == "-":
        raise context.error("ambiguous: (x)_- is max(-x, 0) for some authors and min(x, 0) for others", mark)
    if node.op == "name" and (signed := context.signed_name(node.value, ("+", "plus", "pos"))):
        return signed
    if mark == "lost":
        context.notes.append(notes.POSITIVE_PART)
    return Node("max", ZERO, node)
