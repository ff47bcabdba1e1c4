"""A clause such as `q_k = (k == y)/2 + 1/(2K)` defines a function of the index of a sum."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from symcal.errors import InputError
from symcal.reading.syntax.clauses import Clause
from symcal.reading.syntax.definitions import ParsedClause
from symcal.reading.syntax.grammar import parse
from symcal.reading.syntax.parse_tree import Context
from symcal.reading.syntax.tokens import Token, at, full_name, matching, retyped
from symcal.reading.syntax.tree import OVER, Node, name
from symcal.reading.syntax.vocabulary import LABELS

_CLASS_INDICES = ("j", "k", "c")
_SLOT = "#class"


def _bound_letters(body: list[Token]) -> Iterator[str]:
    for place, each in enumerate(body):
        if each.type == "FOR":
            yield at(body, place + 1)
        elif each.type == "BIG" and at(body, place + 1).type == "SUB" and place + 2 < len(body):
            below = body[place + 2 : matching(body, place + 2) + 1]
            yield next((other for other in below if other.type == "NAME" and other not in LABELS), "")


def indexed_names(clauses: list[Clause], known: Collection[str]) -> set[str]:
    """The heads whose index is in their body, and is that of a sum in another clause."""
    heads = [clause.name for clause in clauses if clause.name is not None]
    found = set()
    for clause in clauses:
        head = clause.name
        if head is None or clause.arguments is not None or (letter := head.subscript) not in _CLASS_INDICES:
            continue
        if head in LABELS or heads.count(head) > 1 or any(key in known for key in (head, letter, full_name(head))):
            continue
        others = [other.body for other in clauses if other is not clause]
        is_used = any(full_name(each) == full_name(head) for body in others for each in body)
        names = [each for each in clause.body if each.type == "NAME" and full_name(each) not in known]
        has_index = any(each == letter or re.fullmatch(f"(y,?)?{letter}(,?y)?", each.subscript) for each in names)
        if is_used and has_index and any(letter in _bound_letters(body) for body in others):
            found.add(full_name(head))
    return found


def indexed_definition(clause: Clause, context: Context) -> ParsedClause:
    assert clause.name is not None
    letter = retyped(clause.name, "NAME", clause.name.subscript)
    letter.subscript = ""
    context.example_indices.clear()
    with context.binding(letter) as binder:
        body = context.lower(parse(clause.body, context.source))
    return ParsedClause(str(clause.name), (_SLOT,), None, body.at_index(binder, name(_SLOT)), clause.body[0].start)


def with_calls(parsed: list[ParsedClause], indexed: Collection[str]) -> list[ParsedClause]:
    """Each entry of what is so defined becomes a call."""
    vectors = {key.rpartition("_")[0] for key in indexed}

    def called(node: Node) -> Node:
        if node.op == "at" and node.args[0].op == "name" and node.args[0].value in vectors:
            return Node("apply", node.args[1], value=node.args[0].value)
        if node.op == "name" and (node.value in vectors or node.value.rpartition("_")[0] in vectors):
            raise InputError(f"{node.value} is defined entry by entry, so it needs y, or the index of a sum around it")
        return node.map(called)

    return [replace(each, body=called(each.body)) for each in parsed] if vectors else parsed


def check_true_class(parsed: list[ParsedClause], known: Collection[str]) -> None:
    """With `m_y = 0, m_k = 1`, the name m_k alone would give the true class 1."""
    for node in (node for each in parsed for node in each.body.walk() if node.op in OVER):
        for key in sorted(node.args[0].names) if LABELS.isdisjoint(node.args[1].names) else ():
            vector, _, letter = key.rpartition("_")
            if letter == node.value.letter and key in known and f"{vector}_y" in known:
                raise InputError(
                    f"{key} and {vector}_y are given apart, but {letter} takes in the class y; "
                    f"write one definition, as in {key} = a if {letter} == y else b"
                )
