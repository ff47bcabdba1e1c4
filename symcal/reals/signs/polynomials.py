"""Sign tables of polynomials in the variable, whose coefficients are any constants, keyed by degree."""

from __future__ import annotations

from fractions import Fraction
from math import inf

from flint import fmpq, fmpq_poly

from symcal.proof.signs import IsolatedRoots, Linear, Quadratic
from symcal.reals.algebra.forms import Bound, Form, total
from symcal.reals.algebra.normal import simplified
from symcal.reals.enclosures.balls import ends
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs import constants, descent, roots
from symcal.reals.signs.tables import ProvedSigns, Signs, constant, product, steady


def table(coefficients: dict[int, Form], low: Bound, high: Bound) -> ProvedSigns:
    polynomial = _as_form(coefficients)
    values = {degree: c.rational for degree, c in coefficients.items()}
    if max(coefficients) > 2 and all(value is not None for value in values.values()):
        return _rational([values.get(degree, 0) for degree in range(max(values) + 1)], polynomial, low, high)
    if max(coefficients) > 2:
        return descent.by_monotonicity(polynomial, polynomial, low, high)
    c, b, a = (coefficients.get(degree, polynomial.field.zero) for degree in range(3))
    if constants.sign(a):
        return _quadratic(polynomial, a, b, c).within(low, high)
    if constants.sign(b):
        return line(polynomial, b, -c / b).within(low, high)
    return constant(c, low, high)


def _as_form(coefficients: dict[int, Form]) -> Form:
    field = next(iter(coefficients.values())).field
    return total(field, (c * field.of(field.variable, degree) for degree, c in coefficients.items()))


def line(form: Form, slope: Form, zero: Form) -> ProvedSigns:
    lead = constants.sign(slope)
    return Signs((zero,), (-lead, lead)).proved(form, -inf, inf, lambda w: Linear(w.number(slope)))


def _quadratic(form: Form, a: Form, b: Form, c: Form) -> ProvedSigns:
    lead, discriminant = constants.sign(a), b * b - 4 * a * c
    if (count := constants.sign(discriminant)) < 0:
        result = steady(lead)
    elif not count:
        result = Signs((simplified(-b / (2 * a)),), (lead, lead))
    else:
        centre, reach = -b / (2 * a), form.field.power(discriminant, Fraction(1, 2)) / (2 * a * lead)
        result = Signs((centre - reach, centre + reach), (lead, -lead, lead))
    return result.proved(form, -inf, inf, lambda w: Quadratic(w.number(a), w.number(discriminant)))


def _rational(values: list[fmpq], form: Form, low: Bound, high: Bound) -> ProvedSigns:
    field = form.field
    scale, irreducible = fmpq_poly(values).factor()
    factors = [(constant(field.number(scale), low, high), 1)]
    for factor, multiplicity in irreducible:
        coefficients = {degree: field.number(c) for degree, c in enumerate(factor.coeffs())}
        if factor.degree() <= 2:
            factors.append((table(coefficients, low, high), multiplicity))
        else:
            factors.append((_isolated(factor, _as_form(coefficients)).within(low, high), multiplicity))
    return product(form, low, high, factors)


def _isolated(polynomial: fmpq_poly, form: Form) -> ProvedSigns:
    with working_precision(64):
        boxes = sorted(ends(z.real) for z, _ in polynomial.complex_roots() if z.imag.is_zero())
    lead = 1 if polynomial.leading_coefficient() > 0 else -1
    signs = tuple(lead * (-1) ** (len(boxes) - k) for k in range(len(boxes) + 1))
    between = (form.field.number(constants.simplest(a[1], b[0])) for a, b in zip(boxes, boxes[1:], strict=False))
    fences: list[Bound] = [-inf, *between, inf] if boxes else []
    zeros = tuple(map(roots.root, [form] * len(boxes), fences, fences[1:], signs[1:]))
    return Signs(zeros, signs).proved(form, -inf, inf, lambda w: IsolatedRoots(tuple(map(w, fences))))
