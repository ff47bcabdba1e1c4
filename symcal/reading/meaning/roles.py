"""Which name is the prediction, which is the label, and which are parameters."""

import re
from collections.abc import Collection, Mapping

import sympy as sp

from symcal.errors import InputError
from symcal.model import catalog
from symcal.reading.meaning.evaluation import condition, constant
from symcal.reading.parameters import holds_at, no_value, range_of
from symcal.reading.syntax.statement import StatedText
from symcal.reading.syntax.tree import Node
from symcal.reading.syntax.vocabulary import FUNCTIONS, GREEK, LABELS, OUTPUTS, PROBABILITIES, SCORES, USUAL_NAMES
from symcal.runtime.record import Record

_LIKELY = (PROBABILITIES | OUTPUTS | SCORES) - {"m", "s", "v", "h", "mu", "margin"}
_HIDES_FUNCTION = re.compile(r"(log|ln|exp|tanh?|sqrt|abs|sinh?|cosh?|atan|relu|erf)_?([a-z]|pt|p_t|probs?)")
_HIDES_PRODUCT = re.compile(rf"(?!wx|fx)([A-Za-z]|{'|'.join(sorted(GREEK))})([tqzuxpfs])")
_HIDES_POWER = re.compile(r"([A-Za-z])([2-9])")
_TWO_LABELS = {sp.FiniteSet(0, 1): 0, sp.FiniteSet(-1, 1): -1}
_OTHER_LABELS = "the values of the label {} must be {{0, 1}} or {{-1, 1}}; for others, give pos(t) = ...; neg(t) = ..."

Given = dict[str, sp.Expr | sp.Set]


class Roles(Record):
    """`negative_label` and `range` are what the text states about the label and the variable."""

    variable: str | None
    label: str | None
    negative_label: int | None
    range: sp.Expr | sp.Set | None
    parameters: Given


def fixed_values(statement: StatedText, params: Mapping[str, sp.Expr | sp.Set]) -> dict[str, sp.Expr]:
    """The names that stand for one number. `params` overrides the text."""
    stated = {name: constant(value) for name, value in statement.values.items() if name not in params}
    return {name: value for name, value in {**stated, **params}.items() if not isinstance(value, sp.Set)}


def stated_values(statement: StatedText, params: Mapping[str, sp.Expr | sp.Set]) -> Given:
    """The values and ranges in the clauses of a text, but for those that `params` overrides."""
    fixed = fixed_values(statement, params)
    used = {*statement.formula.names, *statement.names}
    conditions: dict[str, list[Node]] = {}
    for clause in statement.conditions:
        subjects = clause.names - fixed.keys()
        if clause.op == "in_space" and used.isdisjoint(clause.args[0].names):
            continue  # It is about the features or the weights.
        if clause.op in ("in_space", "among"):
            raise InputError(
                f"this clause makes {min(clause.args[0].names, default='a number')} a vector or a class, which the "
                "formula does not; a multiclass loss picks entries, as in s[y]"
            )
        if len(subjects) > 1:
            raise InputError(f"a range must be that of one name, but one ties {' to '.join(sorted(subjects))}")
        if not subjects and clause.names.isdisjoint(params) and not holds_at(condition(clause, fixed), {}):
            raise InputError("a condition in the text fails at the values that the text gives")
        for name in subjects - params.keys():
            conditions.setdefault(name, []).append(clause)
    ranges = {name: range_of(name, Node("and", *parts), fixed) for name, parts in conditions.items()}
    for name, values in ranges.items():
        if name in LABELS and name not in used and values not in _TWO_LABELS:
            raise InputError(_OTHER_LABELS.format(name))
        if name not in {*used, *statement.head, *LABELS} and values != sp.S.Reals:
            raise InputError(f"a range is given for {name}, but the formula has no {name}")
    return {name: value for name, value in fixed.items() if name not in params} | ranges


def assign_roles(statement: StatedText, names: Collection[str], stated: Given, params: Given) -> Roles:
    ranges = {name: value for name, value in stated.items() if isinstance(value, sp.Set)}
    pool = sorted(name for name in names if name not in params and (name in ranges or name not in stated))
    label = _label(pool, ranges, statement.head)
    variable = _variable([name for name in pool if name != label], ranges, statement)
    if variable is None and label is not None:
        raise InputError(f"the formula has the label {label} but no prediction")
    if variable is not None and variable not in statement.head:
        _check_name(variable, statement)
    for name in sorted(LABELS.intersection(names, stated) - {label, variable, *params}):
        raise InputError(_OTHER_LABELS.format(name))
    if variable is None:
        variable = next((name for name in statement.head if name not in LABELS | {*params}), None)
    parameters = {
        name: value for name, value in (stated | params).items() if name in names and name not in (label, variable)
    }
    negative = None if label not in ranges else _TWO_LABELS.get(ranges[label], 0)
    return Roles(variable, label, negative, stated.get(variable or ""), parameters)


def _check_name(variable: str, statement: StatedText) -> None:
    """Any name may be the variable, but not one that is more likely to mean something else."""
    for pattern, form in ((_HIDES_FUNCTION, "{}({})"), (_HIDES_PRODUCT, "{}*{}"), (_HIDES_POWER, "{}^{}")):
        if variable not in USUAL_NAMES and (hidden := pattern.fullmatch(variable)):
            meant = form.format(*hidden.groups())
            raise InputError(
                f"ambiguous: {variable} is {meant} or one name; write {meant}, or begin with L({variable}) ="
            )
    if variable in statement.applied:
        raise InputError(f"unknown function {variable}; for a product, write * between its factors")
    if variable not in USUAL_NAMES and (entry := catalog.find(variable)):
        raise InputError(f"a name from the catalog must stand alone; inside a formula, write {entry.formula}")
    if variable in FUNCTIONS and variable not in _LIKELY:
        raise InputError(f"{variable} needs an argument; put it in brackets")


def _label(pool: list[str], ranges: Mapping[str, sp.Set], head: tuple[str, ...]) -> str | None:
    declared = [name for name in pool if ranges.get(name) in _TWO_LABELS]
    named = [name for name in pool if name in LABELS and ranges.get(name, sp.Interval(0, 1)) == sp.Interval(0, 1)]
    if len(declared) > 1 or (not declared and len(named) > 1):
        raise InputError(f"two candidate labels, {' and '.join(declared or named)}: call the label y, and nothing else")
    if declared or not named:
        return next(iter(declared), None)
    # Alone, y is a variable like any other.
    is_variable = named[0] in ("y", "Y") and (len(pool) == 1 or head == (named[0],) and "t" not in pool)
    is_variable = is_variable or (
        named[0] == "y" and all(name in ranges and name not in _LIKELY for name in pool if name != "y")
    )
    return None if is_variable else named[0]


def _variable(pool: list[str], ranges: Collection[str], statement: StatedText) -> str | None:
    def rank(name: str) -> tuple[bool, bool, bool]:
        return name not in statement.head, not (name in _LIKELY or name.startswith("w.x")), name in ranges

    best = [name for name in pool if rank(name) == min(map(rank, pool))]
    if len(best) > 1 and best[0] in ranges and (usual := [name for name in best if name in ("t", "q")]):
        best = usual[:1]
    if len(best) > 1:
        if functions := [name for name in best if name in statement.applied and name not in _LIKELY - {"f"}]:
            raise no_value(functions[0], statement.applied)
        other = next((name for name in reversed(best) if name not in ("t", "q")), best[-1])
        count, listed = "two" if len(best) == 2 else "several", f"{', '.join(best[:-1])} and {best[-1]}"
        raise InputError(
            f"{count} candidate variables, {listed}: one is the score or probability, so give the other a value "
            f'or a range, as in --param {other}=2 or --param "{other}>0"'
        )
    for name in pool:
        if name not in best and name not in ranges:
            raise no_value(name, statement.applied)
    if best and statement.head and best[0] in ranges and best[0] not in statement.head and rank(best[0])[1]:
        return None
    return next(iter(best), None)
