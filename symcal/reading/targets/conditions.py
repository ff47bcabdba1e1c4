"""Linear conditions: on a prediction, one for each action, and on the true probabilities."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import sympy as sp

from symcal.decision.inequalities import distribution_in, point_in
from symcal.errors import InputError
from symcal.model.decoders import GivenRegions
from symcal.model.loss import Loss
from symcal.model.regions import Polyhedron, Region, Vector, region_of
from symcal.model.target import LARGEST_SHARE, LEAST_SHARE, Assumption, Target, share
from symcal.model.vector_loss import VectorLoss
from symcal.proof.targets import NoDistribution
from symcal.reading.meaning.evaluation import condition, constant
from symcal.reading.syntax.tree import COMPARISONS, CONDITIONS, OVER, Node, name, number
from symcal.reading.targets.numbers import Numbers
from symcal.runtime.deadline import check_time
from symcal.wording.plain_text import plain

_ENTRY = r"_([1-9]\d*|K|max|min)"


def _with_entries(node: Node, vector: str, size: int | None, labels: int | None) -> Node:
    """Entries become names such as `s_2`, and the largest and least of all become `s_max` and `s_min`."""
    inner = partial(_with_entries, vector=vector, size=size, labels=labels)
    if node.op in ("vector_max", "vector_min") and node.args[0].value == vector:
        return name(f"{vector}_{node.op[-3:]}")
    if node.op in ("max_over", "min_over") and all(each.op == "true" for each in node.args[1].args):
        body = node.args[0]
        if body.op == "at" and body.args[0].value == vector and body.args[1].value is node.value:
            return name(f"{vector}_{node.op[:3]}")
    if node.op in OVER:
        raise InputError(f"a condition cannot run over the classes, apart from max({vector}) and min({vector})")
    if node.op == "at" and node.args[0].value == vector and node.args[1].names <= ({"K"} if labels else set()):
        node = name(f"{vector}_{constant(node.args[1], {'K': sp.S(labels or 0)})}")
    if node.op == "name" and (entry := re.fullmatch(rf"{vector}_(-?\d+|K)", node.value)):
        if size is None or labels is None:
            raise InputError(
                f"with every K at once, a condition can use only {vector}, max({vector}) and min({vector})"
            )
        if not 1 <= (place := labels if entry[1] == "K" else int(entry[1])) <= size:
            raise InputError(f"a condition uses {vector}[{place}], but the entries are numbered from 1 to {size}")
        return name(f"{vector}_{place}")
    if node.op == "at":
        raise InputError(f"a condition here can use only the entries of {vector}, such as {vector}[1]")
    return number(labels) if node.op == "name" and node.value == "K" and labels else node.map(inner)


def _check_one_meaning(formula: Node, pattern: str, numbers: Numbers, what: str) -> None:
    for key in sorted(formula.names & {*numbers.given, *numbers.free}):
        if re.fullmatch(pattern, key):
            raise InputError(f"{key} is a parameter, but has a meaning of its own in {what}; rename the parameter")


def _of_every_entry(node: Node) -> Node:
    """`eta > 0` says that the least entry is."""
    if node.op in COMPARISONS and "eta" in node.names:
        place = int("eta" in node.args[1].names)
        if node.op in ("==", "!=") or node.args[place].op != "name" or "eta" in node.args[1 - place].names:
            raise InputError("eta is a vector here: compare it with a number, or use eta[1], max(eta) or min(eta)")
        return node.replace({"eta": name("eta_min" if node.op[0] == "><"[place] else "eta_max")})
    return node.map(_of_every_entry)


def _condition(formula: Node, variables: dict[str, sp.Expr], numbers: Numbers, text: str) -> sp.Basic:
    if formula.op not in CONDITIONS:
        raise InputError(f"{text!r} is no condition: compare two sides with <= or >=")
    return condition(formula, {**numbers.values(formula.names - variables.keys()), **variables})


def read_assumption(text: object, labels: int | None, is_binary: bool, numbers: Numbers) -> Assumption:
    if not isinstance(text, str):
        raise InputError(f'assume must be a condition such as "max(eta) > 1/2", not {text!r}')
    formula = numbers.formula(text, "assume", {"eta"})
    _check_one_meaning(formula, f"eta{_ENTRY}{'|K' * is_binary}", numbers, "assume")
    formula = _with_entries(formula, "eta", labels, labels)
    variables = {each.name: each for each in (LARGEST_SHARE, LEAST_SHARE, *map(share, range(1, (labels or 0) + 1)))}
    if is_binary and formula.names & variables.keys():
        raise InputError("for a binary loss, eta is one number, the probability of the positive label")
    formula = formula.replace({"eta": name("eta_2")}) if is_binary else _of_every_entry(formula)
    if formula.names.isdisjoint(variables):
        raise InputError(f"assume must be a condition on eta, and {text!r} is not")
    holds = _condition(formula, variables, numbers, text)
    found = Assumption(numbers.respelled(text, formula.names - variables.keys()), holds)
    size = labels or 3

    def is_met(values: Mapping[sp.Symbol, sp.Expr]) -> bool:
        allowed = Target(assumption=found).with_values(values).allowed(size)
        return any(not isinstance(distribution_in(case, size), NoDistribution) for case in allowed)

    if size <= 24:
        demand = f"some distribution must meet the assumption {text}{'' if labels else f', also for {size} classes'}"
        numbers.throughout(found.condition.free_symbols, is_met, demand)
    return found


def read_regions(
    texts: Sequence[object], loss: Loss | VectorLoss, labels: int, size: int, numbers: Numbers
) -> GivenRegions:
    if not all(isinstance(text, str) for text in texts):
        raise InputError('a list for decode holds one condition for each action, such as ["t <= 0", "t >= 0"]')
    is_binary, is_probability = isinstance(loss, Loss), loss.prediction == "probability"
    letter = "tq"[is_probability] if is_binary else "sp"[is_probability]
    entries = [sp.Dummy(real=True) for _ in range(size)]
    variables = {f"{letter}_{k}": entry for k, entry in enumerate(entries, 1)}
    variables |= {f"{letter}_max": sp.Max(*entries, evaluate=False), f"{letter}_min": sp.Min(*entries, evaluate=False)}
    variables = {letter: entries[0]} if is_binary else variables
    regions, shown = [], []
    for text in map(str, texts):
        formula = numbers.formula(text, "a condition of decode", {letter})
        if stray := sorted(formula.names & {"t", "q", "s", "p"} - {letter, *numbers.given}):
            raise InputError(f"the conditions of decode must call the prediction {letter}, not {stray[0]}")
        if not is_binary:
            _check_one_meaning(formula, letter + _ENTRY, numbers, "decode")
            formula = _with_entries(formula, letter, size, labels)
        if letter in formula.names and not is_binary:
            raise InputError(f"{letter} is a vector here: use {letter}[1], max({letter}) or min({letter})")
        regions.append(region_of(_condition(formula, variables, numbers, text), entries))
        shown.append(numbers.respelled(text, formula.names - variables.keys()))
        if any(side.strict for polyhedron in regions[-1] for side in polyhedron):
            raise InputError(f"a tie counts as each action, so write {text!r} with <= and >=")
    return GivenRegions(tuple(shown), size, tuple(regions))


def left_out(regions: Sequence[Region], loss: Loss | VectorLoss, size: int) -> Vector | None:
    """A prediction that stands for no action."""
    entries = [sp.Dummy(real=True) for _ in range(size)]
    if isinstance(loss, Loss):
        ends = [(entries[0] >= loss.low, loss.low), (entries[0] <= loss.high, loss.high)]
        domain = sp.And(*(side for side, end in ends if not end.is_infinite), evaluate=False)
    elif loss.prediction == "probability":
        domain = sp.And(sp.Eq(sp.Add(*entries), 1), *(entry >= 0 for entry in entries), evaluate=False)
    else:
        domain = sp.Eq(sp.Add(*entries), 0) if loss.sum_to_zero else sp.true
    polyhedra = [polyhedron for region in regions for polyhedron in region]
    return _outside(region_of(domain, entries)[0], polyhedra, partial(point_in, size=size))


def _outside(
    within: Polyhedron, polyhedra: Sequence[Polyhedron], find: Callable[[Polyhedron], Vector | None]
) -> Vector | None:
    check_time()
    if (point := find(within)) is None or not polyhedra:
        return point
    first = polyhedra[0]
    parts = ((*within, *first[:place], side.opposite()) for place, side in enumerate(first))
    return next(filter(None, (_outside(part, polyhedra[1:], find) for part in parts)), None)


def shown_point(point: Vector) -> str:
    return plain(point[0]) if len(point) == 1 else f"({', '.join(map(plain, point))})"
