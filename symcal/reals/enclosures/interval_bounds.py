"""Enclosures on wide boxes, where a ball around a midpoint would lose even the sign of exp(x)."""

from __future__ import annotations

from functools import partial

from flint import arb, fmpq

from symcal.functions import ELEMENTARY
from symcal.reals.algebra.forms import Atom, Exponent, Form, Monomial, as_fmpq, total
from symcal.reals.enclosures.balls import ball, ball_sign, nonzero, raised
from symcal.reals.enclosures.precision import working_precision

Span = tuple[arb, arb]


def dominant_sign(form: Form, low: fmpq, high: fmpq) -> int:
    """The sign on [low, high], if the form divided by its largest term stays clear of zero; otherwise 0."""
    with working_precision(96 + max(low.height_bits(), high.height_bits())):
        box = arb(low).lower(), arb(high).upper()
        largest = form.field.term(_largest_term(form, arb((low + high) / 2)))
        return _sign(_span(largest, box)) * _sign(_span(form / largest, box))


def _largest_term(form: Form, x: arb) -> Monomial:
    return max(form.terms, key=lambda monomial: abs(ball(form.field.term(monomial, form.terms[monomial]), x)).mid())


def _sign(span: Span) -> int:
    return ball_sign(span[0]) if ball_sign(span[0]) == ball_sign(span[1]) else 0


def _hull(*values: arb) -> Span:
    if not all(value.is_finite() for value in values):
        return arb.nan(), arb.nan()
    return min(value.lower() for value in values), max(value.upper() for value in values)


def _span(form: Form, box: Span) -> Span:
    low = high = arb(0)
    for monomial, coefficient in form.terms.items():
        product = _hull(arb(coefficient))
        exponents = total(form.field, (atom.argument * e for atom, e in monomial if atom.kind == "exp"))
        factors = [_power(atom, exponent, box) for atom, exponent in monomial if atom.kind != "exp"]
        if exponents.terms:
            factors.append(_hull(*(end.exp() for end in _span(exponents, box))))
        for factor in factors:
            product = _hull(*(a * b for a in product for b in factor))
        low, high = low + product[0], high + product[1]
    return _hull(low, high)


def _power(atom: Atom, exponent: Exponent, box: Span) -> Span:
    if not atom.varying:
        span = _hull(ball(atom.argument.field.of(atom)))
    elif atom.kind == "variable":
        span = box
    elif atom.kind == "base":
        span = _span(atom.argument, box)
    elif atom.kind in ELEMENTARY and ELEMENTARY[atom.kind].is_monotone:
        span = _hull(*map(ELEMENTARY[atom.kind].enclose, _span(atom.argument, box)))
    else:
        span = _hull(arb(0, 1) if atom.kind in ("sin", "cos") else arb.nan())
    values = [raised(end, exponent) for end in span]
    if not _sign(span) and exponent != 1:
        values.append(arb(0) if exponent > 0 and exponent.denominator == 1 else arb.nan())
    return _hull(*values)


def _at(form: Form, point: Form) -> arb:
    return ball(form, ball(point))


def well_conditioned(form: Form, near: Form) -> Form:
    """The same function, written so that little cancels near a point: log(1 + e^x) as x + log(1 + e^-x) for x > 0."""
    field = form.field
    for atom in form.atoms():
        if not atom.varying or atom.kind not in ("log", "erfc"):
            continue
        inner = atom.argument
        if atom.kind == "erfc":
            if not (nonzero(partial(_at, inner, near), (96,)) or 0) < 0:
                continue
            replacement = 2 - field.of(field.atom("erfc", -inner))
        else:
            with working_precision(96):
                growth = tuple(f for f in _largest_term(inner, ball(near)) if f[0].kind == "exp" and f[0].varying)
            if not growth or len(inner.terms) == 1:
                continue
            rest = inner / field.term(growth)
            replacement = field.of(field.atom("log", rest, field.atom("base", rest)))
            replacement += total(field, (factor.argument * as_fmpq(exponent) for factor, exponent in growth))
        powers = form.by_power(atom)
        if all(degree.denominator == 1 and degree >= 0 for degree in powers):
            form = total(field, (part * replacement.multiplied_out(int(degree)) for degree, part in powers.items()))
    return form
