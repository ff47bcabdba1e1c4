"""Which clause of a text is the loss, and that loss with the definitions of the others put in."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from symcal.errors import InputError
from symcal.reading.syntax.tokens import Source
from symcal.reading.syntax.tree import CONDITIONS, Node, name, number
from symcal.reading.syntax.vocabulary import EXAMPLE_INDICES
from symcal.runtime.record import Record


class ParsedClause(Record):
    """A clause with no head has no `name`. `side` is "pos" or "neg" if the head marks a partial loss."""

    name: str | None
    arguments: tuple[str, ...] | None
    side: str | None
    body: Node
    start: int

    @property
    def is_value(self) -> bool:
        return self.arguments is None and self.body.names <= {"e", "pi"}


def _as_vector(clause: ParsedClause, parsed: list[ParsedClause], named: Collection[str]) -> ParsedClause:
    """`m_j = 1/n_j` defines every entry of m, if j is free and only other entries of m are used."""
    vector, _, letter = (clause.name or "").rpartition("_")
    if clause.arguments is not None or letter not in ("i", "j", "k", "c") or letter in clause.body.names:
        return clause
    used = [node for other in parsed if other is not clause for node in other.body.walk()]
    entries = {key: name(key[:-2]) for key in clause.body.names if key.endswith(f"_{letter}") and key not in named}
    is_picked = any(node.op == "at" and node.args[0].value == vector for node in used)
    # An i is gone from the body by now, like the index of an example.
    if (
        not (entries or (letter == "i" and not clause.is_value))
        or not is_picked
        or any(node.value == clause.name for node in used)
    ):
        return clause
    # A reduction with no index would take these entries for whole vectors.
    reductions = ("sum", "mean", "norm", "vector_max", "vector_min", "at")
    if any(node.op in reductions and node.names & entries.keys() for node in clause.body.walk()):
        return clause
    return replace(clause, name=vector, body=clause.body.replace(entries))


def _without_example_index(parsed: list[ParsedClause], named: Collection[str]) -> list[ParsedClause]:
    """Where p is defined and occurs only as `p_i`, the two are one."""
    used = {key for each in parsed for key in each.body.names}
    defined = {each.name for each in parsed if each.name and each.arguments is None and not each.is_value} - used
    spellings = {key: used & {f"{key}_{letter}" for letter in EXAMPLE_INDICES} for key in defined}
    plain = {each: name(key) for key, found in spellings.items() if len(found) == 1 for each in found - {*named}}
    return [replace(each, body=each.body.replace(plain)) for each in parsed]


def with_entries(parsed: list[ParsedClause], functions: Collection[str], named: Collection[str]) -> list[ParsedClause]:
    """Where p is defined or is an argument, `p[1]` is an entry of it, and not a name of its own."""
    parsed = _without_example_index([_as_vector(each, parsed, named) for each in parsed], named)
    defined = {each.name for each in parsed if each.arguments is None and not each.is_value}
    result = []
    for each in parsed:
        vectors = {*defined, *(each.arguments or () if each.name in functions else ())} - {each.name}
        parts = {key: key.rpartition("_") for key in each.body.names if key not in named}
        entries = {
            key: Node("at", name(base), number(int(subscript)))
            for key, (base, _, subscript) in parts.items()
            if base in vectors and subscript.isdigit() and len(subscript) < 7
        }
        result.append(replace(each, body=each.body.replace(entries)))
    return result


def find_main(parsed: list[ParsedClause], source: Source) -> tuple[list[ParsedClause], list[ParsedClause]]:
    """The loss is the one clause that no other uses, or the two that are its partial losses."""

    def is_used(clause: ParsedClause) -> bool:
        others = (node for other in parsed if other is not clause for node in other.body.walk())
        return any(node.op in ("name", "apply") and node.value == clause.name for node in others)

    unused = [each for each in parsed if each.name is None or not is_used(each)]
    main = [each for each in unused if each.name is not None or each.body.op not in CONDITIONS]
    main = [each for each in main if each.name is None or each.side or not each.is_value] or unused[:1]
    if not main:
        raise source.error("each of these definitions uses another, so none of them is the loss", parsed[0].start)
    if len(main) > 1 and sorted(str(each.side) for each in main) != ["neg", "pos"]:
        cause = "more than one formula: give one loss, or its two partial losses as pos(t) = ...; neg(t) = ..."
        raise source.error(cause, main[1].start)
    return sorted(main, key=lambda each: each.side == "neg"), [each for each in parsed if each not in main]


def unfold(node: Node, definitions: Mapping[str, ParsedClause], open_names: tuple[str, ...] = ()) -> Node:
    if not definitions:
        return node
    if node.op not in ("name", "apply") or node.value not in definitions:
        return node.map(lambda part: unfold(part, definitions, open_names))
    definition = definitions[node.value]
    if node.value in open_names:
        raise InputError(f"{node.value} is defined in terms of itself")
    slots = definition.arguments or ()
    if len(slots) != len(node.args):
        raise InputError(f"{node.value} is defined with {len(slots)} arguments, and used with {len(node.args)}")
    # The slots get names that no text can hold, so that other definitions cannot capture them.
    private = {slot: name(f"{node.value}#{slot}") for slot in slots}
    body = unfold(definition.body.replace(private), definitions, (*open_names, node.value))
    arguments = [unfold(argument, definitions, open_names) for argument in node.args]
    return body.replace({private[slot].value: argument for slot, argument in zip(slots, arguments, strict=True)})
