"""The numbers of a target: exact formulas in parameters, alone, in calls such as `band(-x, x)`, or in matrices."""

import difflib
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sympy as sp

from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.regions import Matrix, Vector
from symcal.model.vector_loss import VectorLoss
from symcal.reading.meaning.evaluation import evaluate
from symcal.reading.notes import by_given_name
from symcal.reading.parameters import bind, is_range_of_two, may_be_array, no_value, parameter_name, parameter_value
from symcal.reading.syntax.from_sympy import from_sympy
from symcal.reading.syntax.statement import read_formula
from symcal.reading.syntax.tree import CONDITIONS, Node, number
from symcal.reals import NotReal, sign_of
from symcal.reals.algebra.field import Field
from symcal.reals.case_split import split_ranges
from symcal.reals.questions import read_number
from symcal.symbolic.symbols import exact
from symcal.wording.plain_text import plain

_RESERVED = ("t", "q", "s", "p", "y", "k", "K", "eta", "theta", "eps")


def listed(given: Any, what: str) -> Any:
    """Arrays and JSON as lists. Anything else stays as it is."""
    if isinstance(given, str) and given.lstrip().startswith("["):
        try:
            return json.loads(given, parse_float=str)
        except ValueError as error:
            hint = 'put fractions and formulas in double quotes, as in [[0, "1/4"], [1, 0]]'
            raise InputError(f"{what} is not a list in JSON ({error}); {hint}") from None
    given = given.tolist() if hasattr(given, "tolist") else given
    return list(given) if isinstance(given, tuple) else given


def call(given: Any, what: str, names: Collection[str]) -> tuple[str, list[str]]:
    """The name and the texts of the arguments."""
    found = re.fullmatch(r"\s*([\w -]+?)\s*(?:\((.*)\))?\s*", given, re.DOTALL) if isinstance(given, str) else None
    name = re.sub(r"[ _]", "-", found[1].lower()) if found else str(given)
    if found is None or name not in names:
        close = difflib.get_close_matches(name, names, 1)
        hint = f"did you mean {close[0]}? The" if close else "the"
        raise InputError(f"unknown {what} {given!r}: {hint} choices are {', '.join(names)}, or a list")
    arguments, depth = [""], 0
    for letter in found[2] or "":
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += letter
    return name, [] if arguments == [""] else [each.strip() for each in arguments]


class Numbers:
    """Evaluates with the parameters that were given, and records those that it used."""

    def __init__(
        self, params: Mapping[Any, object], loss: Loss | VectorLoss | None = None, labels: int | None = None
    ) -> None:
        self.labels = labels
        self.given = {parameter_name(key): value for key, value in params.items()}
        self.free = {parameter.symbol.name: parameter for parameter in (loss.parameters if loss else ())}
        self.symbols = {name: each.symbol for name, each in self.free.items() if name not in self.given}
        self.symbols |= by_given_name(loss) if loss else {}
        self.used: set[str] = set()
        self.notes: list[str] = []

    def formula(self, text: str, what: str, known: Collection[str] = ()) -> Node:
        try:
            return read_formula(text, {*self.given, *self.free, *known})
        except InputError as error:
            raise InputError(f"{what} cannot be read: {error}") from None

    def values(self, names: Collection[str]) -> dict[str, sp.Expr]:
        return {name: self._value(name) for name in sorted(names)}

    def _value(self, name: str) -> sp.Expr:
        self.used.add(name)
        if name in self.symbols:
            return self.symbols[name]
        if name == "K" and (self.labels is None or name not in self.given):
            raise InputError(
                "costs, decoders and noise cannot depend on K; fix the number of classes, and write it there"
            )
        if name not in self.given:
            raise no_value(name, ())
        taken = {*_RESERVED, *self.free, *(self.given.keys() - {name})}
        bindings = bind({name: parameter_value(name, self.given[name])}, taken)
        for parameter in bindings.free:
            self.free[parameter.symbol.name], self.symbols[name] = parameter, parameter.symbol
            self.notes += bindings.notes
        return bindings.values[name]

    def respelled(self, text: str, names: Collection[str]) -> str:
        """With those of the names that are renamed parameters written as the results write them."""
        fresh = {name: self.symbols[name].name for name in names if name in self.symbols}
        return re.sub(r"[^\W\d]\w*", lambda word: fresh.get(word[0], word[0]), text.strip())

    def number(self, given: Any, what: str) -> sp.Expr:
        if isinstance(given, Node):
            formula = given
        elif isinstance(given, sp.Expr) and given.free_symbols:
            formula = from_sympy(given)
        else:
            formula = self.formula(given, what) if isinstance(given, str) else number(exact(given, what))
        if formula.op in CONDITIONS or formula.op == "list":
            raise InputError(f"{what} must be a number such as 1/4, or a formula in a parameter, not {given!r}")
        value = evaluate(formula, self.values(formula.names)).expression
        self.require(value, None, f"{what} must be a real number")
        return value

    def named_list(self, given: Any, what: str) -> Any:
        """The list that a parameter holds, if `given` is its name."""
        name = parameter_name(given) if isinstance(given, str) else None
        value = self.given.get(name or "")
        is_vector = what == "the priors"
        if name is None or not may_be_array(value) or (not is_vector and is_range_of_two(name, value)):
            return listed(given, what)
        from symcal.reading.meaning import class_arrays as arrays

        self.used.add(name)
        if not arrays.is_every(value):
            whole = arrays.listed_entries(name, value, self.given)
        elif self.labels is None:
            raise InputError(f"{name} needs one number of classes, but every K is asked for")
        else:
            whole = arrays.free_entries(name, str(value).strip().lower(), self.labels, is_matrix=not is_vector)
            self.given |= dict.fromkeys(whole.names, arrays.POSITIVE)
        return [list(each.args) if each.op == "list" else each for each in whole.args]

    def vector(self, entries: Sequence[Any], what: str) -> Vector:
        return tuple(self.number(entry, f"an entry of {what}") for entry in entries)

    def matrix(self, rows: Sequence[Any], what: str) -> Matrix:
        rows = [row if isinstance(row, str) else listed(row, what) for row in rows]
        if not rows or not all(isinstance(row, list) for row in rows):
            raise InputError(f"{what} must be a list of rows, such as [[0, 1], [2, 0]]")
        if len(lengths := sorted({len(row) for row in rows})) > 1:
            raise InputError(f"the rows of {what} must be equally long, but have {lengths[0]} and {lengths[1]} entries")
        return tuple(self.vector(row, what) for row in rows)

    def require(self, value: sp.Expr, holds: Callable[[int], bool] | None, message: str) -> None:
        """For all values of the parameters the value must be real, and its sign meet the test if there is one."""

        def is_met(at: Mapping[sp.Symbol, sp.Expr]) -> bool:
            member = value.xreplace(at)
            if member.has(sp.nan, sp.zoo, sp.I, sp.oo, -sp.oo):
                return False
            try:
                read_number(member, Field())
                return holds is None or holds(sign_of(member))
            except NotReal:
                return False

        self.throughout(value.free_symbols, is_met, message)

    def throughout(
        self, symbols: Collection[sp.Symbol], is_met: Callable[[Mapping[sp.Symbol, sp.Expr]], bool], message: str
    ) -> None:
        for case in split_ranges([each for each in self.free.values() if each.symbol in symbols], is_met):
            if case.result is False:
                where = " and ".join(f"{symbol} = {plain(part.sample)}" for symbol, part in case.box.items())
                raise InputError(f"{message}; it fails at {where}" if where else message)
            if case.result is None:
                raise Undecided(f"{message}, which could not be checked: {case.reason}")
