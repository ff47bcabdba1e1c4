"""Sign tables by Rolle's theorem.

Divide by the leading coefficient in one atom and differentiate: the result is simpler in that atom. Between the zeros
of that derivative the quotient is monotone, so its values at those points and its limits at the ends give every sign.
This needs no numbers but exact ones, and so works with a free parameter and at multiple zeros.
"""

from __future__ import annotations

from dataclasses import dataclass

from symcal.reals.algebra import substitution
from symcal.reals.algebra.forms import Atom, Bound, Form
from symcal.reals.algebra.normal import cleared
from symcal.reals.calculus import limits
from symcal.reals.signs import constants, roots, sign_rules
from symcal.reals.signs.tables import Signs, complexity, joined


@dataclass(frozen=True)
class Effort:
    """The largest problem to attempt: terms, atoms other than the variable, and steps to remove one atom."""

    terms: int
    atoms: int
    steps: int


LIGHT = Effort(terms=24, atoms=2, steps=1)
HEAVY = Effort(terms=90, atoms=4, steps=4)
MAX_DEPTH = 7


def by_elimination(form: Form, low: Bound, high: Bound, effort: Effort) -> Signs | None:
    field = form.field
    atoms = [atom for atom in form.atoms() if atom.varying]
    depth = field.cache("descent")
    if len(form.terms) > effort.terms or len(set(atoms) - {field.variable}) > effort.atoms or len(depth) >= MAX_DEPTH:
        return None
    choices = [(steps, -atom.order, atom) for atom in atoms if (steps := _steps(form, atom, atoms)) <= effort.steps]
    if not choices:
        return None
    atom = min(choices, key=lambda choice: choice[:2])[2]
    groups = form.by_power(atom)
    if _is_multiplicative(atom):
        power = min(groups, key=lambda power: len(groups[power].terms))
        divisor = groups[power] * field.of(atom, power)
    else:
        divisor = groups[max(groups)]
    depth[form] = True
    try:
        return _through_quotient(form, divisor, low, high)
    finally:
        depth.pop(form, None)


def by_isolating_the_parameter(form: Form, low: Bound, high: Bound) -> Signs | None:
    """A + p B over B has a derivative free of p, which interval arithmetic can then decide."""
    moving = [atom for atom in form.all_atoms() if atom.parametric]
    if len(moving) != 1 or moving[0].kind != "parameter" or len(form.terms) > HEAVY.terms:
        return None
    groups = form.by_power(moving[0])
    if len(groups) > 3:
        return None
    return _through_quotient(form, min(groups.values(), key=lambda part: len(part.terms)), low, high)


def _is_multiplicative(atom: Atom) -> bool:
    """Such an atom divides its own derivative."""
    return atom.kind in ("exp", "base")


def _steps(form: Form, atom: Atom, atoms: list[Atom]) -> float:
    field, powers = form.field, form.by_power(atom)
    others = (cleared(field.slope(other)) for other in atoms if other is not atom)
    if any(atom in slope.atoms() or atom in dict(content) or _inside_bases(atom, content) for content, slope in others):
        return float("inf")
    if _is_multiplicative(atom):
        return len(powers) - 1
    if atom.kind in ("sin", "cos"):
        return float("inf")
    return float(max(powers)) if all(power.denominator == 1 for power in powers) else len(powers)


def _inside_bases(atom: Atom, content: tuple[tuple[Atom, object], ...]) -> bool:
    return any(other.kind == "base" and atom in other.argument.atoms() for other, _ in content)


def _through_quotient(form: Form, divisor: Form, low: Bound, high: Bound) -> Signs | None:
    poles = sign_rules.table(divisor, low, high)
    if not poles.signs[0]:
        return None
    quotient = form / divisor
    parts = [by_monotonicity(quotient * side, form, start, stop) for start, stop, side in poles.cells(low, high)]
    if any(not part.signs[0] for part in parts):
        return parts[0]
    first = Signs(parts[0].zeros, parts[0].signs, parts[0].by_intervals or poles.by_intervals)
    values = (constants.sign(substitution.value_at(form, pole)) for pole in poles.zeros)
    return joined(first, zip(poles.zeros, values, parts[1:], strict=True))


def by_monotonicity(function: Form, equation: Form, low: Bound, high: Bound, slopes: Signs | None = None) -> Signs:
    """The table of `function`, from that of its derivative. `equation` has the same signs, and defines the zeros."""
    slopes = slopes or sign_rules.table(function.derivative(), low, high)
    if not slopes.signs[0]:
        return Signs(
            (), (constants.sign(substitution.value_at(function, constants.point_between(low, high, function))),)
        )
    nodes: list[Bound] = [low, *slopes.zeros, high]
    values = _signs_at(nodes, slopes.signs, function, equation)
    parts = []
    for k, slope in enumerate(slopes.signs):
        if values[k] * values[k + 1] < 0:
            zero = roots.root(equation, nodes[k], nodes[k + 1], slope)
            parts.append(Signs((zero,), (-slope, slope), slopes.by_intervals))
        else:
            parts.append(Signs((), (values[k] or values[k + 1],), slopes.by_intervals))
    return joined(parts[0], zip(slopes.zeros, values[1:], parts[1:], strict=False))


def _signs_at(nodes: list[Bound], slopes: tuple[int, ...], function: Form, equation: Form) -> list[int]:
    """Evaluates the simplest nodes first: a function that moves away from zero keeps its sign."""
    values: dict[int, int] = {}
    last = len(nodes) - 1
    for k in sorted(range(len(nodes)), key=lambda k: complexity(nodes[k])):
        if k in values:
            continue
        if isinstance(node := nodes[k], Form) and 0 < k < last:
            values[k] = constants.sign(substitution.value_at(equation, node))
        else:
            values[k] = constants.sign(limits.limit(function, node, -1 if k else 1))
        right = left = k
        while right < last and values[right] * slopes[right] >= 0:
            values[right + 1], right = slopes[right], right + 1
        while left > 0 and values[left] * slopes[left - 1] <= 0:
            values[left - 1], left = -slopes[left - 1], left - 1
    return [values[k] for k in range(len(nodes))]
