"""What a text states: a formula, perhaps with a head, definitions, values and ranges."""

import re
from collections.abc import Collection
from dataclasses import field

import sympy as sp

from symcal.errors import InputError
from symcal.reading import notes, size_limits
from symcal.reading.syntax.brackets import pair_brackets
from symcal.reading.syntax.clauses import Clause, split_clauses
from symcal.reading.syntax.definitions import ParsedClause, find_main, unfold, with_entries
from symcal.reading.syntax.functions import options_of
from symcal.reading.syntax.grammar import parse
from symcal.reading.syntax.indexed import check_true_class, indexed_definition, indexed_names, with_calls
from symcal.reading.syntax.lowering import RULES
from symcal.reading.syntax.names import classify_words
from symcal.reading.syntax.parse_tree import Context
from symcal.reading.syntax.pastes import check_brackets, check_e, check_exponents
from symcal.reading.syntax.scanner import Scanner
from symcal.reading.syntax.shapes import check_unpaired
from symcal.reading.syntax.tokens import Source, Token, at, full_name, in_ascii, matching, top_level
from symcal.reading.syntax.tree import CONDITIONS, ONE, Node, name, number
from symcal.reading.syntax.vocabulary import LABELS
from symcal.runtime.record import Record

_SIDES = {
    **dict.fromkeys(("pos", "+", "+1", "1", "plus", "positive"), "pos"),
    **dict.fromkeys(("neg", "-", "-1", "0", "minus", "negative"), "neg"),
}
_DERIVATIVE = re.compile(
    r"(?:(?<=\A\$)|\A)(?:\\?[^\W\d]+['′]|\\frac\{(?:\\partial|d) ?\\?\w+\}\{(?:\\partial|d) ?\\?(\w+)\}"
    r"|[d∂]\w+/[d∂](\w))(?=\s*(?:\([\w\\, ]*\))?\s*=)"
)
_CONSTANTS = {"e": number(sp.E), "pi": number(sp.pi)}


class StatedText(Record):
    """`side` is "pos" or "neg" if the head says that `formula` is one partial loss; `neg` is the other, if stated.

    `head` holds the arguments to the left of =, `names` the names of both formulas, and `unused` those of
    `values` that nothing refers to.
    """

    formula: Node
    neg: Node | None = None
    side: str | None = None
    head: tuple[str, ...] = ()
    values: dict[str, Node] = field(default_factory=dict)
    conditions: tuple[Node, ...] = ()
    applied: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    is_derivative: bool = False
    unused: tuple[str, ...] = ()


def _tokenize(text: str, known: Collection[str] = (), macros: str = "") -> tuple[list[Token], Source]:
    size_limits.check_length(text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError("the formula holds a zero byte; if it comes from a UTF-16 file, decode it first")
    latex = "\\" in text or "$" in text
    if latex:
        from symcal.reading.syntax.macros import expand

        text = expand(text, macros)
    source = Source(in_ascii(text), latex)
    size_limits.check_nesting(source.text)
    tokens = pair_brackets(classify_words(Scanner(source, known).tokens(), source, known), source)
    if any(each.type == "BIG" for each in tokens):
        from symcal.reading.syntax.sums import with_whole_summands

        tokens = with_whole_summands(tokens, source)
    return tokens, source


def read_statement(
    text: str, parameters: Collection[str] = (), macros: str = "", variables: Collection[str] | None = None
) -> StatedText:
    """`parameters` have values from outside the text. `variables` is None if the text must show which name is one."""
    known = {*parameters, *(variables or ())}
    size_limits.check_length(text)
    if derivative := _DERIVATIVE.search(text):
        text = text.replace(derivative[0], "L".ljust(len(derivative[0])), 1)
    tokens, source = _tokenize(text, known, macros)
    clauses = split_clauses(tokens, source)
    if not clauses:
        raise InputError("the input is empty")
    if len(clauses) > size_limits.CLAUSES:
        raise InputError(f"the text has too many clauses: {len(clauses):,}, and the limit is {size_limits.CLAUSES}")
    functions = {
        full_name(clause.name)
        for clause in clauses
        if clause.name is not None and clause.arguments is not None
        if any(
            full_name(each) == full_name(clause.name) for other in clauses if other is not clause for each in other.body
        )
    }
    indexed = indexed_names(clauses, known)
    stated = {
        full_name(clause.name)
        for clause in clauses
        if clause.name is not None and clause.arguments is None and clause.body[0] != "+/-"
    } - indexed
    context = Context(RULES, source, {*known, *stated}, functions, has_label_entry=any(map(_is_label_entry, tokens)))
    parsed = [
        indexed_definition(clause, context)
        if clause.name is not None and full_name(clause.name) in indexed
        else _parsed(clause, context, clause is clauses[0])
        for clause in clauses
    ]
    parsed = with_calls(_share_ranges(parsed), indexed)
    check_true_class(parsed, context.known)
    ranged = {key for each in parsed if each.name is None and each.body.op in CONDITIONS for key in each.body.names}
    main, others = find_main(with_entries(parsed, functions, {*known, *stated, *ranged}), source)
    conditions = [each.body for each in others if each.name is None]
    definitions: dict[str, ParsedClause] = {}
    for each in others:
        if each.name in definitions:
            raise source.error(f"{each.name} is defined twice", each.start)
        definitions |= {each.name: each} if each.name else {}
    values = {key: each.body for key, each in definitions.items() if each.is_value}
    for label in sorted(LABELS & values.keys()):
        cause = f"the label {label} takes two values; give the loss for each as L(1, t) = ...; L(-1, t) = ..."
        raise source.error(cause, definitions[label].start)
    formulas = [unfold(each.body, {key: it for key, it in definitions.items() if key not in values}) for each in main]
    head = tuple(dict.fromkeys(argument for each in main for argument in each.arguments or ()))
    named = {*known, *head, *values, *(key for condition in conditions for key in _subjects(condition))}
    named |= {str(each) for each in tokens if each.subscript and each not in LABELS} - {"e"}
    named |= {node.args[0].value for formula in formulas for node in formula.walk() if node.op == "at"}
    constants = {key: value for key, value in _CONSTANTS.items() if key not in named}
    has_no_variable = not head and variables is None and formulas[0].names <= {"e", "pi", *LABELS, *values, *parameters}
    if "pi" in constants and "pi" in formulas[0].names and has_no_variable:
        raise InputError("ambiguous: pi is the number or the prediction; name the variable, as in L(pi) = ...")
    check_brackets(tokens, source)
    check_exponents(tokens, source, {*known, *values})
    if "e" in constants:
        check_e(tokens, source)
    formulas = [formula.replace(constants) for formula in formulas]
    names = frozenset().union(*(formula.names for formula in formulas))
    unused = sorted(values.keys() - {"K", *(key for each in parsed for key in each.body.names)})
    for key in unused:
        if function := next((each for each in tokens if each.type == "FUNCTION" and key in options_of(each)), None):
            cause = f"ambiguous: {key} is an argument of {function}, or is not used; put it in the call, or drop it"
            raise source.error(cause, definitions[key].start)
    for body in (*formulas, *(clause.body for clause in parsed)) if context.added_axes else ():
        check_unpaired(body, context.added_axes, {*known, *values, *ranged} - LABELS)
    if len(main) > 1:
        # The head L(0, t) says how the negative label is coded.
        codes = {int(mark) for clause in clauses for mark in clause.marks if mark in ("0", "-1")}
        conditions += [Node("one_of", name(key), number(code), ONE) for key in names & LABELS for code in codes]
    by = derivative and (derivative[1] or derivative[2])
    if by and names and by not in names:
        raise InputError(f"this is a derivative by {by}, but the formula has no {by}")
    return StatedText(
        formulas[0],
        formulas[1] if len(formulas) > 1 else None,
        main[0].side,
        head,
        {key: value.replace(constants) for key, value in values.items()},
        tuple(condition.replace(constants) for condition in conditions),
        _applied(clauses),
        tuple(dict.fromkeys(context.notes)),
        names,
        bool(derivative),
        tuple(unused),
    )


def read_formula(text: str, known: Collection[str] = ()) -> Node:
    """A bare formula or condition, with no head and no clauses."""
    tokens, source = _tokenize(text, known)
    tokens = [each for each in tokens if each.type not in ("NEWLINE", "GAP")]
    if not tokens:
        raise InputError("the input is empty")
    formula = Context(RULES, source, known).lower(parse(tokens, source))
    return formula.replace({key: value for key, value in _CONSTANTS.items() if key not in known})


def _applied(clauses: list[Clause]) -> frozenset[str]:
    """The names that are written like functions, as in `g(t)`. Before a sum in brackets, a product is as likely."""
    return frozenset(
        full_name(each)
        for clause in clauses
        for index, each in enumerate(clause.body)
        if each.type == "NAME" and at(clause.body, index + 1) == "(" and not clause.body[index + 1].spaced
        if all(inner.type != "SIGN" for inner in clause.body[index + 3 : matching(clause.body, index + 1)])
    )


def _is_label_entry(each: Token) -> bool:
    return each.type == "NAME" and each not in LABELS and bool(re.fullmatch(r"([in],?)?y(_?[in])?", each.subscript))


def _subjects(condition: Node) -> frozenset[str]:
    return condition.names - _CONSTANTS.keys() or condition.names


def _parsed(clause: Clause, context: Context, is_first: bool) -> ParsedClause:
    source = context.source
    context.example_indices.clear()
    body = context.lower(parse(clause.body, source))
    context.example_indices.clear()
    start = clause.body[0].start
    equals = next((each for _, each in top_level(clause.body) if each == "="), None)
    if equals is not None and body.op in CONDITIONS and clause.name is not None:
        body = _last_of_equals(body, context, equals)
    elif equals is not None and body.op in CONDITIONS and is_first:
        raise source.error(
            "only a name, as in L(t) =, may stand to the left of =; give one formula for the loss", equals.start
        )
    if clause.name is None:
        return ParsedClause(None, None, None, body, start)
    if body.op == "plus_minus":
        from symcal.reading.syntax.conditions import membership

        return ParsedClause(None, None, None, membership(context, context.lower(clause.name), body, clause.name), start)
    side = next((_SIDES[mark] for mark in reversed(clause.marks) if mark in _SIDES), None)
    arguments: list[str] = []
    for tokens in clause.arguments or ():
        if "".join(tokens).removeprefix("y=") in _SIDES.keys() & clause.marks:
            continue
        if all(each.type == "NAME" or each in ("*", ",", "(", ")", "\\{", "\\}", "{", "}") for each in tokens):
            arguments += [key for each in tokens if each.type == "NAME" for key in sorted(context.lower(each).names)]
        else:
            raise source.error("the arguments to the left of = must be names", tokens[0].start)
    key = context.lower(clause.name).value if clause.arguments is None else None
    return ParsedClause(
        key or full_name(clause.name), None if clause.arguments is None else tuple(arguments), side, body, start
    )


def _last_of_equals(chain: Node, context: Context, equals: Token) -> Node:
    """In `L = a = b` the loss is b, provided that nothing shows a to differ from it."""
    from symcal.reading.meaning.approximation import seem_equal

    links = chain.args if chain.op == "and" else (chain,)
    if not all(link.op == "==" and seem_equal(*link.args) for link in links):
        raise context.error("the two sides of this = are not plainly the same; give one formula for the loss", equals)
    context.notes.append(notes.LAST_OF_EQUALS)
    return links[-1].args[1]


def _share_ranges(parsed: list[ParsedClause]) -> list[ParsedClause]:
    """In `a, b > 0` the range is that of both names."""
    result = list(parsed)
    for position in range(len(result) - 2, 0, -1):
        each, after = result[position], result[position + 1]
        if (
            each.name is None
            and each.body.op == "name"
            and after.body.op in CONDITIONS
            and len(_subjects(after.body)) == 1
        ):
            shared = after.body.replace(dict.fromkeys(_subjects(after.body), each.body))
            result[position] = ParsedClause(None, None, None, shared, each.start)
    return result
