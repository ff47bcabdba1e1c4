"""The sign table of a form on an open interval where it is analytic.

The form is factored, and each factor goes to the first rule that can decide it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from math import inf

from symcal.errors import Undecided
from symcal.reals.algebra import substitution
from symcal.reals.algebra.forms import Atom, Bound, Form
from symcal.reals.algebra.normal import factored, vanishes
from symcal.reals.calculus import limits
from symcal.reals.enclosures.balls import ball, nonzero
from symcal.reals.parameter_ranges import Split
from symcal.reals.signs import algebraic, bisection, constants, descent, positivity
from symcal.reals.signs.tables import Signs, steady
from symcal.runtime.deadline import check_time
from symcal.runtime.memo import recall

Rule = Callable[[Form, Bound, Bound], Signs | None]


def table(form: Form, low: Bound, high: Bound) -> Signs:
    if not form.varying:
        return steady(constants.sign(form))
    return _remembered("tables", _table, form, low, high)


def _remembered(name: str, find: Callable[[Form, Bound, Bound], Signs], form: Form, low: Bound, high: Bound) -> Signs:
    def compute() -> Signs:
        check_time()
        return find(form, low, high)

    circular = Undecided("the sign of a function could be reduced only to itself")
    return recall(form.field.cache(name), (form, low, high), compute, failures=(Undecided, Split), meanwhile=circular)


def _table(form: Form, low: Bound, high: Bound) -> Signs:
    if len(form.terms) > 1 and (found := positivity.sign_as_written(form, low, high)) is not None:
        return found
    parts = factored(form)
    result = steady(constants.sign(form.field.number(parts.coefficient)))
    for atom, exponent in parts.monomial:
        if exponent.denominator == 1:
            result *= atom_table(atom, low, high) ** int(exponent)
    for factor, multiplicity in parts.factors:
        result *= _factor_table(factor, low, high) ** multiplicity
    return result


def atom_table(atom: Atom, low: Bound, high: Bound) -> Signs:
    field = atom.argument.field
    match atom.kind:
        case "exp" | "erfc" | "pi" | "prime":
            return steady(1)
        case "variable":
            return Signs((field.zero,), (-1, 1)).within(low, high)
        case "base" | "atan":
            return table(atom.argument, low, high)
        case "log":
            return table(atom.argument - 1, low, high)
    return _factor_table(field.of(atom), low, high)


def _factor_table(factor: Form, low: Bound, high: Bound) -> Signs:
    if not factor.varying:
        return steady(constants.sign(factor))
    return _remembered("factor tables", _by_first_rule, factor, low, high)


def _by_first_rule(factor: Form, low: Bound, high: Bound) -> Signs:
    failure: Exception = Undecided("no rule decides the sign of a function that depends on the parameter")
    for rule, complete in _rules(factor, low, high):
        try:
            if (found := rule(factor, low, high)) is not None:
                return found
        except Split as split:
            # A rule that may well fail on the parts is no reason to split yet.
            if complete:
                raise
            failure = failure if isinstance(failure, Split) else split
        except Undecided as error:
            failure = failure if isinstance(failure, Split) else error
    raise failure


def _rules(factor: Form, low: Bound, high: Bound) -> Iterator[tuple[Rule, bool]]:
    yield positivity.by_terms, False
    yield algebraic.by_one_generator, True
    yield algebraic.by_merging_logarithms, True
    yield _by_identity, True
    yield positivity.by_groups, False
    yield algebraic.by_squaring, True
    yield partial(descent.by_elimination, effort=descent.LIGHT), True
    yield (descent.by_isolating_the_parameter if factor.parametric else _by_bisection), True
    yield partial(descent.by_elimination, effort=descent.HEAVY), True


def _by_bisection(factor: Form, low: Bound, high: Bound) -> Signs | None:
    if not any(isinstance(end, Form) and end.parametric for end in (low, high)):
        return bisection.by_bisection(factor, low, high)
    # On a cell that moves with the parameter, a factor that is analytic everywhere has one table for all its values.
    field = factor.field
    entire = all(
        not atom.varying or atom is field.variable or (atom.kind in ("exp", "atan") and atom.argument == field.x)
        for atom in factor.atoms()
    )
    whole_powers = all(e.denominator == 1 or not a.varying or a.kind == "exp" for m in factor.terms for a, e in m)
    return table(factor, -inf, inf).within(low, high) if entire and whole_powers else None


def _by_identity(factor: Form, low: Bound, high: Bound) -> Signs | None:
    return steady(0) if _hidden_identity(factor, low, high) else None


def _hidden_identity(form: Form, low: Bound, high: Bound, depth: int = 2) -> bool:
    """Finds identities between logarithms, arctangents and nested radicals, which the normal form misses."""
    field = form.field
    generic = field.number(constants.generic_between(low, high))
    if nonzero(lambda: ball(form, ball(generic)), (64, 256)) is not None:
        return False
    point = constants.point_between(low, high, form)
    slope = form.derivative()
    if vanishes(slope) or (depth and _hidden_identity(slope, low, high, depth - 1)):
        return constants.provably_zero(substitution.value_at(form, point))
    # Here the variable acts as a generic constant, so an identity in it holds on the whole interval.
    placeholder = field.of(field.atom("placeholder", generic))
    return constants.provably_zero(substitution.value_at(form, placeholder))


def is_zero(form: Form, low: Bound, high: Bound) -> bool:
    """Whether the form vanishes identically; otherwise it is proved not to, for every value of the parameters."""
    if vanishes(form):
        return True
    if not form.varying:
        return not constants.sign(form)
    if _hidden_identity(form, low, high):
        return True
    if not any(isinstance(part, Form) and part.parametric for part in (form, low, high)):
        generic = form.field.number(constants.generic_between(low, high))
        if nonzero(lambda: ball(form, ball(generic))) is not None:
            return False
    parts = factored(form)
    suspects = [factor for factor, _ in parts.factors] + [form.field.of(atom) for atom, _ in parts.monomial]
    return any(_factor_is_zero(suspect, low, high) for suspect in suspects)


def _factor_is_zero(factor: Form, low: Bound, high: Bound) -> bool:
    if not factor.varying:
        return not constants.sign(factor)
    if len(factor.terms) == 1:
        return not table(factor, low, high).signs[0]
    failure: Exception = Undecided("a function could be shown neither to vanish nor not to")
    value = substitution.value_at(factor, constants.point_between(low, high, factor))
    for witness in (
        partial(constants.sign, value),
        partial(limits.sign_near, factor, low, 1),
        partial(limits.sign_near, factor, high, -1),
    ):
        try:
            if witness():
                return False
        except Split as split:
            if not isinstance(failure, Split) or all(point.is_Rational for point in split.points):
                failure = split
        except Undecided:
            pass
    raise failure
