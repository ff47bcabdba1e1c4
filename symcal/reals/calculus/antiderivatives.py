"""Elementary antiderivatives by undetermined coefficients.

Guesses are built from the integrand's own atoms, so each is analytic wherever the integrand is. A linear system over
the rationals then finds a combination whose derivative is the integrand identically, which proves it.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from flint import fmpq, fmpq_mat

from symcal.reals.algebra.forms import Atom, Form, as_fmpq, total
from symcal.reals.algebra.normal import cleared, expanded

MAX_GUESSES = 80
ROUNDS = 3
HALF = Fraction(1, 2)


def elementary(integrand: Form, at: Form) -> Form | None:
    """An antiderivative on the cell around `at`; None if none is found."""
    field, guesses, targets = integrand.field, dict[Form, None](), [integrand, expanded(integrand)]
    for _ in range(ROUNDS):
        terms = dict.fromkeys(field.term(monomial) for target in targets for monomial in target.terms)
        guesses |= dict.fromkeys(guess for term in terms for guess in _guesses(term, at) if guess.varying)
        if len(guesses) > MAX_GUESSES:
            break
        if (found := _combination(list(guesses), integrand)) is not None:
            return found
        targets = [guess.derivative() for guess in guesses]
    return None


def _guesses(term: Form, at: Form) -> Iterator[Form]:
    field = term.field
    ((monomial, constant),) = term.grouped(lambda atom: atom.varying).items()
    yield from (term, term * field.x, constant * field.x)
    for atom, exponent in monomial:
        if atom.kind in ("sin", "cos") and exponent > 0:
            yield term / field.of(atom) * (field.cos if atom.kind == "sin" else field.sin)(atom.argument)
        elif atom.kind != "exp":
            yield from (term * field.of(atom), term * field.of(atom) * field.x, constant * field.of(atom, exponent + 1))
        if atom.kind != "exp" and exponent < 0:
            yield constant * field.log(field.of(atom, 2), at)
        if (special := _of_quadratic(atom, as_fmpq(exponent), at)) is not None:
            yield constant * special


def _of_quadratic(atom: Atom, exponent: fmpq, at: Form) -> Form | None:
    """The error function, arctangent or inverse hyperbolic sine that goes with a function of a x^2 + b x + c."""
    field = at.field
    powers = atom.argument.by_power(field.variable)
    c, b, a = (powers.get(degree, field.zero).rational for degree in range(3))
    if not a or b is None or c is None or not set(powers) <= {0, 1, 2}:
        return None
    shifted, spread = field.x + b / (2 * a), (4 * a * c - b * b) / (4 * a * a)
    if atom.kind == "exp" and a * exponent < 0:
        rate = field.power(field.number(-a * exponent), HALF)
        return field.erfc(rate * shifted) * field.power(field.pi, HALF) / rate
    if atom.kind != "base" or spread <= 0:
        return None
    if exponent.q == 1:
        width = field.power(field.number(spread), HALF)
        return field.atan(shifted / width) / width
    rate = field.power(field.number(abs(a)), HALF)
    return field.log(rate * shifted + field.of(atom, HALF), at) / rate if exponent.q == 2 else None


def _combination(guesses: list[Form], integrand: Form) -> Form | None:
    field = integrand.field
    # Powers of a marker keep the functions apart while one denominator is cleared from all of them.
    marker = field.atom("placeholder", field.one, "column")
    columns = [*(guess.derivative() for guess in guesses), integrand]
    marked = total(field, (column * field.of(marker, k) for k, column in enumerate(columns)))
    content, polynomial = cleared(marked)
    offset = dict(content).get(marker, 0)
    rows = [row.by_power(marker) for row in polynomial.grouped(lambda atom: atom is not marker).values()]
    entries = [row.get(k - offset, field.zero).rational for row in rows for k in range(len(columns))]
    reduced, rank = fmpq_mat(len(rows), len(columns), entries).rref()
    pivots = [next(k for k in range(len(columns)) if reduced[row, k]) for row in range(rank)]
    if len(guesses) in pivots:
        return None
    return total(field, (guesses[k] * reduced[row, len(guesses)] for row, k in enumerate(pivots)))
