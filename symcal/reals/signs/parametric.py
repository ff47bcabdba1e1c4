"""The sign of a constant that depends on free parameters, throughout their ranges.

It is a sign table once more, with the parameter as the variable. A zero inside the range raises Split.
"""

from __future__ import annotations

from math import prod

from symcal.errors import Undecided
from symcal.reals.algebra import substitution, to_sympy
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Atom, Form
from symcal.reals.algebra.normal import Ring, cleared, factored, vanishes
from symcal.reals.enclosures.balls import sample_sign
from symcal.reals.parameter_ranges import Split
from symcal.reals.signs import constants, sign_rules


def sign_throughout(number: Form) -> int:
    if vanishes(number):
        return 0
    if not any(atom.kind == "root" and atom.parametric for atom in number.all_atoms()):
        return _explicit_sign(number)
    if constants.provably_zero(number):
        return 0
    parts = factored(number)
    result = 1 if parts.coefficient > 0 else -1
    for atom, exponent in parts.monomial:
        if atom.kind not in ("exp", "erfc") and exponent.denominator == 1:
            inner = {"base": atom.argument, "atan": atom.argument, "log": atom.argument - 1}
            value = inner.get(atom.kind, number.field.of(atom))
            result *= (constants.sign(value) if atom.kind in inner else _sign_at_root(value)) ** abs(int(exponent))
    return int(result * prod(_sign_at_root(factor) ** count for factor, count in parts.factors))


def _explicit_sign(number: Form) -> int:
    field = number.field
    parameters = [atom for atom in number.all_atoms() if atom.kind == "parameter"]
    if not parameters:
        raise Undecided("the sign of an integral could not be found for all values of the parameter")
    failure: Exception = Undecided()
    for parameter in parameters:
        try:
            return _sign_along(number, parameter, field)
        except Undecided as error:
            failure = error
    raise failure


def _sign_along(number: Form, parameter: Atom, field: Field) -> int:
    symbol, lines = parameter.data, field.cache("parameter lines")
    if symbol not in lines:
        from symcal.reals.pieces import bound  # reading an end of the range takes the whole engine

        line = Field({other: span for other, span in field.ranges.items() if other != symbol})
        span = field.ranges[symbol]
        lines[symbol] = line, bound(span.low, line), bound(span.high, line)
    line, low, high = lines[symbol]
    sample = line.number(parameter.argument.rational)
    table = sign_rules.table(substitution.replaced(number, {parameter: line.x}, sample), low, high)
    if not table.zeros:
        return table.signs[0]
    if any(zero.parametric for zero in table.zeros):
        raise Undecided("the answer depends on how the free parameters compare with each other")
    raise Split(symbol, tuple(map(to_sympy.expression, table.zeros)))


def _sign_at_root(number: Form) -> int:
    """The sign of h(r), where the root r moves with the parameter."""
    field = number.field
    moving = [atom for atom in number.all_atoms() if atom.kind == "root" and atom.parametric]
    if not moving:
        return constants.sign(number)
    root, active = moving[-1], field.cache("signs at roots")
    if number in active or root.data.relation(root) is None:
        raise Undecided("two roots that move with the parameter could not be compared")
    active[number] = True
    try:
        try:
            return _sign_by_table(number, root)
        except (Undecided, Split):
            if (resultant := _resultant(number, root)) is None or not constants.sign(resultant):
                raise
            return sample_sign(number)
    finally:
        del active[number]


def _sign_by_table(number: Form, root: Atom) -> int:
    """From the table of h on the root's bracket: the equation's sign at a zero of h tells the root's side of it."""
    field, bracket = number.field, root.data
    function = _as_function(number, root)
    if (level := _parameter_along(function, root)) is not None:
        function = substitution.replaced(function, level, field.of(root))
    table = sign_rules.table(function, bracket.low, bracket.high)
    for zero, before in zip(table.zeros, table.signs, strict=False):
        side: int = constants.sign(substitution.value_at(bracket.equation, zero)) * bracket.rising
        if side >= 0:
            return before * side
    return table.signs[-1]


def _as_function(number: Form, root: Atom) -> Form:
    """The number with the variable in place of the root, once that is proved analytic on the whole bracket."""
    field, bracket, atoms = number.field, root.data, number.all_atoms()
    powers = [
        factor for form in (number, *(a.argument for a in atoms)) for monomial in form.terms for factor in monomial
    ]
    delicate = {atom for atom, exponent in powers if exponent < 0 or exponent.denominator > 1}
    for atom in atoms:
        if root not in field.of(atom).all_atoms():
            continue
        guards = [atom.argument] if atom.kind == "log" else []
        guards += [field.of(atom) if atom.kind != "base" else atom.argument] if atom in delicate else []
        for guard in guards:
            table = sign_rules.table(
                substitution.replaced(guard, {root: field.x}, field.of(root)), bracket.low, bracket.high
            )
            if table.zeros:
                raise Undecided("a function of a root that moves with the parameter has no known sign")
    return substitution.replaced(number, {root: field.x}, field.of(root))


def _parameter_along(function: Form, root: Atom) -> dict[Atom, Form] | None:
    """If the root's equation is A(x) + p B(x) = 0, then p = -A/B at the root, which frees h of the parameter."""
    bracket = root.data
    equation = cleared(bracket.equation)[1]
    moving = {atom for form in (equation, function) for atom in form.all_atoms() if atom.parametric}
    if len(moving) != 1 or (parameter := moving.pop()).kind != "parameter":
        return None
    line = equation.by_power(parameter)
    if set(line) != {0, 1} or any(power < 0 or power.denominator > 1 for power in function.by_power(parameter)):
        return None
    if not all(atom.kind in ("variable", "parameter") for atom in function.atoms()) or len(function.terms) > 6:
        poles = sign_rules.table(line[1], bracket.low, bracket.high)
        return None if poles.zeros else {parameter: -line[0] / line[1]}
    return None


def _resultant(number: Form, root: Atom) -> Form | None:
    """Vanishes wherever h and the root's equation have a common zero."""
    both = [cleared(number)[1], root.data.relation(root)]
    if any(root in atom.argument.all_atoms() for form in both for atom in form.atoms()):
        return None
    if len(number.terms) == 1 or (ring := Ring.holding(both)) is None or root not in ring.units:
        return None
    return ring.decode(ring.encode(both[0]).resultant(ring.encode(both[1]), list(ring.units).index(root)))
