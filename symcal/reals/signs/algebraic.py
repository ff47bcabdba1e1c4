"""Sign tables that algebra gives exactly: polynomials in one generator, sums of logarithms, and square roots."""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import inf

from flint import fmpq, fmpq_poly

from symcal.reals.algebra import substitution
from symcal.reals.algebra.forms import (
    Atom,
    Bound,
    Exponent,
    Form,
    Monomial,
    as_exponent,
    as_fmpq,
    lowest,
    monomial_of,
    total,
)
from symcal.reals.algebra.normal import MAX_DEGREE, common_unit, simplified
from symcal.reals.enclosures.balls import ends
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs import constants, descent, roots, sign_rules
from symcal.reals.signs.tables import Signs, interleaved, joined, steady

HALF = Fraction(1, 2)


def in_one_generator(form: Form) -> tuple[Monomial, Monomial, dict[int, Form]] | None:
    """Writes the form as `common * polynomial(generator)`, with constant coefficients keyed by degree."""
    groups = form.grouped(lambda atom: atom.varying)
    if len(groups) < 2:
        return None
    atoms = [atom for atom in form.atoms() if atom.varying]
    rows = [[dict(monomial).get(atom, 0) for atom in atoms] for monomial in groups]
    pivot = next(k for k in range(len(atoms)) if len({row[k] for row in rows}) > 1)
    first = min(rows, key=lambda row: row[pivot])
    unit = common_unit(row[pivot] - first[pivot] for row in rows)
    degrees = [int((row[pivot] - first[pivot]) / unit) for row in rows]
    top = rows[degrees.index(max(degrees))]
    step = [lowest(Fraction(b - a, max(degrees))) for a, b in zip(first, top, strict=True)]
    for row, degree in zip(rows, degrees, strict=True):
        if any(e != a + degree * s for e, a, s in zip(row, first, step, strict=True)):
            return None
    common, generator = (monomial_of(dict(zip(atoms, row, strict=True))) for row in (first, step))
    return common, generator, dict(zip(degrees, groups.values(), strict=True))


def by_one_generator(form: Form, low: Bound, high: Bound) -> Signs | None:
    if (found := in_one_generator(form)) is None:
        return None
    common, generator, coefficients = found
    field = form.field
    if max(coefficients) > MAX_DEGREE or not _is_invertible(generator):
        return None
    result = sign_rules.table(field.term(common), low, high)
    if result.zeros:
        return None
    if generator == ((field.variable, 1),):
        return result * _polynomial_table(coefficients, low, high)
    positive = all(atom.kind in ("exp", "erfc") or e.denominator > 1 for atom, e in generator)
    line = _polynomial_table(coefficients, field.zero if positive else -inf, inf)
    result *= steady(line.signs[-1])
    for level, before, after in zip(line.zeros, line.signs, line.signs[1:], strict=False):
        if (above := _above(generator, level, low, high)) is None:
            return None
        result *= above ** (1 if before != after else 2)
    return result


def _is_invertible(generator: Monomial) -> bool:
    if len(generator) == 1:
        return generator[0][0].kind in ("variable", "base", "exp", "log", "atan", "erfc")
    return any(atom.kind == "exp" or e.denominator > 1 for atom, e in generator)


def _polynomial_table(coefficients: dict[int, Form], low: Bound, high: Bound) -> Signs:
    field = next(iter(coefficients.values())).field
    polynomial = total(field, (c * field.of(field.variable, degree) for degree, c in coefficients.items()))
    values = {degree: c.rational for degree, c in coefficients.items()}
    if max(coefficients) > 2 and all(value is not None for value in values.values()):
        return _rational_table([values.get(degree, 0) for degree in range(max(values) + 1)], polynomial, low, high)
    if max(coefficients) > 2:
        return descent.by_monotonicity(polynomial, polynomial, low, high)
    c, b, a = (coefficients.get(degree, field.zero) for degree in range(3))
    if lead := constants.sign(a):
        discriminant = b * b - 4 * a * c
        if (count := constants.sign(discriminant)) < 0:
            return steady(lead)
        centre, reach = -b / (2 * a), field.power(discriminant * count, HALF) / (2 * a * lead)
        if not count:
            return Signs((simplified(centre),), (lead, lead)).within(low, high)
        return Signs((centre - reach, centre + reach), (lead, -lead, lead)).within(low, high)
    if lead := constants.sign(b):
        return Signs((-c / b,), (-lead, lead)).within(low, high)
    return steady(constants.sign(c))


def _rational_table(values: list[fmpq], model: Form, low: Bound, high: Bound) -> Signs:
    field = model.field
    scale, factors = fmpq_poly(values).factor()
    result = steady(1 if scale > 0 else -1)
    for factor, multiplicity in factors:
        coefficients = {degree: field.number(c) for degree, c in enumerate(factor.coeffs())}
        if factor.degree() <= 2:
            result *= _polynomial_table(coefficients, low, high) ** multiplicity
            continue
        with working_precision(64):
            boxes = sorted(ends(z.real) for z, _ in factor.complex_roots() if z.imag.is_zero())
        equation = total(field, (c * field.of(field.variable, degree) for degree, c in coefficients.items()))
        lead = 1 if factor.leading_coefficient() > 0 else -1
        pattern = tuple(lead * (-1) ** (len(boxes) - k) for k in range(len(boxes) + 1))
        fences: list[Bound] = [
            -inf,
            *(field.number(constants.simplest(a[1], b[0])) for a, b in zip(boxes, boxes[1:], strict=False)),
        ]
        zeros = map(roots.root, [equation] * len(boxes), fences, [*fences[1:], inf], pattern[1:])
        result *= Signs(tuple(zeros), pattern).within(low, high) ** multiplicity
    return result


def _above(generator: Monomial, level: Form, low: Bound, high: Bound) -> Signs | None:
    """The table of `generator - level`."""
    field = level.field
    if len(generator) == 1 and generator[0][1] == 1 and generator[0][0].kind != "exp":
        return _atom_above(generator[0][0], level, low, high)
    direction = constants.sign(level)
    if len(generator) == 1 and generator[0][0].kind != "exp":
        return _power_above(*generator[0], level, low, high)
    term = field.term(generator)
    factors = [sign_rules.atom_table(atom, low, high) for atom, e in generator if e.denominator == 1]
    if any(factor.zeros for factor in factors):
        return None
    side = sign_rules.table(term, low, high).signs[0]
    if side != direction:
        return steady(side)
    logarithm = field.log(term * side, constants.point_between(low, high, level)) - field.log(level * side)
    return sign_rules.table(logarithm * side, low, high)


def _power_above(atom: Atom, exponent: Exponent, level: Form, low: Bound, high: Bound) -> Signs | None:
    direction = constants.sign(level)
    odd = exponent.denominator == 1 and exponent % 2
    if not odd and direction <= 0:
        return sign_rules.table(level.field.of(atom, exponent), low, high) if not direction else steady(1)
    size = level.field.power(level * direction, 1 / Fraction(exponent))
    if (upper := _atom_above(atom, size * direction, low, high)) is None or odd or exponent.denominator > 1:
        return upper
    lower = _atom_above(atom, -size, low, high)
    return None if lower is None else upper * lower


def _atom_above(atom: Atom, level: Form, low: Bound, high: Bound) -> Signs | None:
    field, inner = level.field, atom.argument
    match atom.kind:
        case "variable":
            return Signs((level,), (-1, 1)).within(low, high)
        case "base":
            return sign_rules.table(inner - level, low, high)
        case "log":
            return sign_rules.table(inner - field.exp(level), low, high)
        case "atan":
            side = constants.sign(level)
            if constants.sign(2 * level * side - field.pi) >= 0:
                return steady(-side)
            return sign_rules.table(inner - field.tan(level), low, high)
    if constants.sign(level) <= 0 or constants.sign(level - 2) >= 0:
        return steady(constants.sign(1 - level))
    return None if constants.sign(level - 1) else -sign_rules.table(inner, low, high)


def as_one_logarithm(form: Form) -> tuple[Form, Form, Form] | None:
    """Writes the form as `weight * log(product) + constant`, with small whole exponents in the product."""
    field = form.field
    groups = form.grouped(lambda atom: atom.varying)
    constant = groups.pop((), field.zero)
    linear = ((field.variable, 1),)
    logs = [m[0][0] for m in groups if len(m) == 1 and m[0][0].kind == "log" and m[0][1] == 1]
    # Beside logarithms of polynomials in exp(x), x itself counts as one.
    inner = {
        atom.argument if atom.kind == "exp" else None for log in logs for atom in log.argument.atoms() if atom.varying
    }
    if not logs or len(logs) + (linear in groups and inner == {field.x}) < len(groups):
        return None
    first = next(iter(groups.values()))
    ratios: list[fmpq] = [simplified(weight / first).rational for weight in groups.values()]
    if any(ratio is None for ratio in ratios):
        return None
    unit = reduce(fmpq.gcd, ratios)
    exponents = [as_exponent(ratio / unit) for ratio in ratios]
    if any(not -12 <= e <= 12 for m, e in zip(groups, exponents, strict=True) if m != linear):
        return None
    product = field.exp(total(field, (field.term(m, as_fmpq(e)) for m, e in zip(groups, exponents, strict=True))))
    return first * unit, product, constant


def by_merging_logarithms(form: Form, low: Bound, high: Bound) -> Signs | None:
    if (found := as_one_logarithm(form)) is None or not (side := constants.sign(found[0])):
        return None
    weight, product, constant = found
    return sign_rules.table(product - form.field.exp(-constant / weight), low, high) * steady(side)


def square_root_parts(form: Form) -> tuple[Form, Form, Form] | None:
    """Writes the form as `a + b*sqrt(P)`, for its outermost square root."""
    for atom in reversed(form.atoms()):
        groups = form.by_power(atom)
        if atom.varying and atom.kind == "base" and set(groups) == {0, HALF}:
            return groups[0], groups[HALF], atom.argument
    return None


def by_squaring(form: Form, low: Bound, high: Bound) -> Signs | None:
    """Where a and b disagree in sign, a + b*sqrt(P) has the sign of a times that of a^2 - b^2 P."""
    algebraic = all(atom.kind in ("variable", "base") for atom in form.atoms() if atom.varying)
    if len(form.terms) > (60 if algebraic else 12) or (found := square_root_parts(form)) is None:
        return None
    a, b, radicand = found
    left, right = sign_rules.table(a, low, high), sign_rules.table(b, low, high)
    cuts = list(interleaved(left.zeros, right.zeros))
    points: list[Bound] = [low, *(cut for cut, _, _ in cuts), high]
    parts = []
    for start, stop, (_, i, j) in zip(points, points[1:], [(low, 0, 0), *cuts], strict=False):
        if left.signs[i] * right.signs[j] >= 0:
            parts.append(Signs((), (left.signs[i] or right.signs[j],), left.by_intervals or right.by_intervals))
        else:
            parts.append(sign_rules.table(a * a - b * b * radicand, start, stop) * steady(left.signs[i]))
    rest = zip(cuts, parts[1:], strict=True)
    return joined(
        parts[0], ((cut, constants.sign(substitution.value_at(form, cut)), part) for (cut, _, _), part in rest)
    )
