"""What the clauses of a multiclass formula state. Each becomes part of the loss whole, or is refused."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.model.vector_loss import K
from symcal.reading.meaning.evaluation import constant
from symcal.reading.meaning.roles import Given, fixed_values, stated_values
from symcal.reading.parameters import range_of
from symcal.reading.syntax.from_sympy import from_sympy
from symcal.reading.syntax.statement import StatedText
from symcal.reading.syntax.tree import ONE, OVER, ZERO, Node, number
from symcal.reading.syntax.vocabulary import BATCH_SIZES, CLASS_COUNTS, LABELS, is_entry_of

_LABEL_FORMS = "y in {1, ..., K}, y in {0, ..., K - 1}, or two values for each entry, as in y_k in {-1, 1}"


@dataclass
class ClassClauses:
    """`first` is the number of the first class, and each of `counts` is stated to be the number of classes.

    `coding` holds the entries of the label at a wrong class and at the true one.
    """

    first: int | None = None
    counts: list[Node] = field(default_factory=list)
    coding: tuple[Node, Node] | None = None
    prediction: Prediction | None = None
    constraints: list[Node] = field(default_factory=list)
    parameters: Given = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


def class_clauses(statement: StatedText, vector: str, params: Given, *, label_is_class: bool) -> ClassClauses:
    found, others = ClassClauses(), []
    fixed = fixed_values(statement, params)
    for clause in statement.conditions:
        subjects = clause.names - fixed.keys()
        if any(node.op in ("sum", *OVER) for node in clause.walk()):
            found.constraints.append(clause)
        elif labels := {key for key in subjects for label in LABELS if key == label or is_entry_of(label, key)}:
            _about_label(found, clause, fixed, is_class=label_is_class and labels <= LABELS)
        elif any(key == vector or is_entry_of(vector, key) for key in subjects):
            _about_vector(found, clause, vector, {*statement.names, *fixed})
        else:
            others.append(clause)
    found.parameters = stated_values(replace(statement, conditions=tuple(others)), params) | params
    if (count := found.parameters.pop("K", None)) is not None:
        if isinstance(count, sp.Set):
            raise InputError('the number of classes K must be one whole number from 2 up; for all, use classes="K"')
        found.counts.append(from_sympy(count))
    for key, value in found.parameters.items():
        _check_parameter(key, vector)
        if key in statement.unused and key in CLASS_COUNTS and not found.counts and value.is_Integer and value >= 2:
            found.counts.append(number(value))
        elif key in statement.unused:
            found.unused.append(key)
    return found


def _check_parameter(key: str, vector: str) -> None:
    if key == vector or key in LABELS or is_entry_of("y", key):
        raise InputError(f"{key} is the {'prediction' if key == vector else 'label'}, and cannot be a parameter too")
    if is_entry_of(vector, key):
        raise InputError(
            f"{key} is an entry of {vector}, so it cannot be given a range or a value; rename a parameter, and note "
            "that the one constraint is a sum of zero"
        )


def _about_label(found: ClassClauses, clause: Node, fixed: Mapping[str, sp.Expr], *, is_class: bool) -> None:
    if clause.op == "in_space" and not is_class:
        found.counts.append(clause.args[1])
        return
    if clause.value == "interval" and not is_class and range_of(min(clause.names), clause) == sp.Interval(0, 1):
        # A loss that takes soft labels is analysed at the hard ones.
        clause = Node("one_of", clause.args[0].args[1], ZERO, ONE)
    if clause.op not in ("among", "one_of") or clause.args[0].op != "name":
        raise InputError(f"this clause on the label is not read; write {_LABEL_FORMS}")
    label, *members = clause.args
    is_class = is_class or (label.is_label and {each.value for each in members} == {1, 2})
    if clause.op == "one_of" and len(members) == 2 and not is_class and not label.value[-1].isdigit():
        if found.coding is not None:
            raise InputError("the values of the label are given twice")
        found.coding = _coding(members, fixed)
        return
    if clause.op == "one_of" and all(each.op == "number" for each in members):
        values = sorted(each.value for each in members)
        is_run = all(after - before == 1 for before, after in zip(values, values[1:], strict=False))
        members = [number(values[0]), number(values[-1])] if is_run else []
    elif clause.op == "one_of":
        members = []
    if label.value not in LABELS or not members or members[0].value not in (0, 1):
        raise InputError(f"these values of {label.value} are not read; write {_LABEL_FORMS}")
    if found.first is not None:
        raise InputError("the values of the label are given twice")
    found.first = int(members[0].value)
    found.counts.append(members[1] + (ZERO if found.first else ONE))


def _coding(members: list[Node], fixed: Mapping[str, sp.Expr]) -> tuple[Node, Node]:
    """The larger value marks the true class."""
    first, second = members
    if (first.names | second.names) <= {"K", *fixed}:
        at_least_two = 2 + sp.Dummy(nonnegative=True)
        gap = constant(second - first, {**fixed, "K": K}).xreplace({K: at_least_two})
        if gap.is_positive or gap.is_negative:
            return (first, second) if gap.is_positive else (second, first)
    raise InputError("we cannot tell which value of the label is the larger, and so marks the true class")


def _count_in(dimension: Node, others: Collection[str]) -> list[Node]:
    """`R^{N x K}` holds a batch, and `R^d` says nothing unless d is one of the `others` that the text uses."""
    if dimension.op == "mul" and len(dimension.args) == 2 and dimension.args[0].value in BATCH_SIZES:
        dimension = dimension.args[1]
    return [] if dimension.op == "name" and dimension.value not in {*others, *CLASS_COUNTS} else [dimension]


def _about_vector(found: ClassClauses, clause: Node, vector: str, others: Collection[str]) -> None:
    """Only what holds of all scores, or of all probabilities, may be said of the entries."""
    links = clause.args if clause.op == "and" else (clause,)
    subjects = [side for link in links for side in link.args if side.names]
    if clause.op == "in_space" and clause.args[0].value == vector:
        found.counts += _count_in(clause.args[1], others)
        found.prediction = found.prediction or "score"
        return
    if len(clause.names) == 1 and all(side.op == "name" for side in subjects):
        (key,) = clause.names
        values = range_of(key, clause)
        if values == sp.S.Reals:
            found.prediction = found.prediction or "score"
            return
        is_unit = isinstance(values, sp.Interval) and (values.start, values.end) == (0, 1)
        if is_unit and not key.rpartition("_")[2].isdigit():
            found.prediction = "probability"
            return
    raise InputError(f"the entries of {vector} cannot be given a range; the one constraint is a sum of zero")
