"""Ball arithmetic on forms. A free parameter takes its sample value here."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, arb_series, ctx, fmpq

from symcal.errors import Undecided
from symcal.functions import ELEMENTARY
from symcal.reals.algebra.forms import Atom, Exponent, Form, as_fmpq
from symcal.reals.enclosures.precision import working_precision
from symcal.runtime.deadline import check_time

PRECISIONS = (64, 192, 768, 4096)


def ball(form: Form, x: Any = None) -> Any:
    """An enclosure at the working precision. `x` is a ball, or a series for a Taylor expansion."""
    return _evaluate(form, x, {})


def taylor(form: Form, centre: arb, length: int) -> list[arb]:
    """Enclosures of the first Taylor coefficients at every point of `centre`."""
    return coefficients(lambda x: ball(form, x), centre, length)


def coefficients(function: Callable[[Any], Any], centre: arb, length: int) -> list[arb]:
    try:
        series = function(arb_series([centre, 1], prec=length))
    except (ValueError, ZeroDivisionError):
        return [arb.nan()] * length
    if not isinstance(series, arb_series):
        return [series] + [arb(0)] * (length - 1)
    # FLINT reads a coefficient that it never computed as an exact zero.
    return [series[k] if k < series.prec else arb.nan() for k in range(length)]


def _evaluate(form: Form, x: Any, values: dict[Any, Any]) -> Any:
    result = arb(0)
    for monomial, coefficient in form.terms.items():
        product = arb(coefficient)
        for factor in monomial:
            if factor not in values:
                atom, exponent = factor
                if atom.kind == "exp":
                    values[factor] = (_evaluate(atom.argument, x, values) * as_fmpq(exponent)).exp()
                else:
                    if atom not in values:
                        values[atom] = _varying(atom, x, values) if atom.varying else _constant(atom)
                    values[factor] = raised(values[atom], exponent)
            product = values[factor] * product
        result = product + result
    return result


def _constant(atom: Atom) -> arb:
    if atom.cached[0] < ctx.prec:
        if atom.kind == "pi":
            value = arb.pi()
        elif atom.kind in ("root", "area", "ball"):
            value = atom.data.ball()
        else:
            value = _varying(atom, None, {})
        atom.cached = ctx.prec, value
    return atom.cached[1]


def _varying(atom: Atom, x: Any, values: dict[Any, Any]) -> Any:
    if atom.kind == "variable":
        return x
    inner = _evaluate(atom.argument, x, values)
    if atom.kind == "integral":
        integrand, anchor = atom.data
        if isinstance(inner, arb_series):
            slope = ball(integrand, inner) * inner.derivative()
            return slope.integral() + quadrature(integrand, ball(anchor), inner[0])
        return quadrature(integrand, ball(anchor), inner)
    return ELEMENTARY[atom.kind].enclose(inner) if atom.kind in ELEMENTARY else inner


def raised(value: Any, exponent: Exponent) -> Any:
    """FLINT's own power is not a number for a ball around zero."""
    if exponent == 1:
        return value
    if exponent.denominator > 1:
        return value.sqrt() if exponent == Fraction(1, 2) else (value.log() * as_fmpq(exponent)).exp()
    result = value = value if exponent > 0 else 1 / value
    for bit in bin(abs(int(exponent)))[3:]:
        result = result * result * value if bit == "1" else result * result
    return result if exponent else arb(1)


def quadrature(integrand: Form, start: arb, stop: arb) -> arb:
    """The integral of a form that is analytic from `start` to `stop`, by Taylor polynomials with their remainders."""
    if not (start.is_finite() and stop.is_finite()):
        return arb.nan()
    order = min(ctx.prec // 8, 60) * 2
    tolerance = arb(2) ** (8 - ctx.prec)
    result = ball(integrand, stop) * (stop - stop.mid()) - ball(integrand, start) * (start - start.mid())
    waiting, boxes = [(start.mid(), stop.mid())], 0
    while waiting:
        check_time()
        (low, high), boxes = waiting.pop(), boxes + 1
        centre, radius = (low + high) / 2, (high - low) / 2
        error = 2 * taylor(integrand, low.union(high), order + 1)[order] * raised(radius, order + 1)
        if error.abs_upper() < tolerance * (1 + abs(result.mid())) or boxes > 2000:
            terms = taylor(integrand, centre, order)
            result += sum(2 * terms[k] * raised(radius, k + 1) / (k + 1) for k in range(0, order, 2))
            result += arb(0, error.abs_upper()) if error.is_finite() else arb.nan()
        else:
            waiting += [(centre.mid(), high), (low, centre.mid())]
    return result


def ball_sign(value: arb) -> int:
    """0 if the ball does not tell."""
    return 1 if value > 0 else -1 if value < 0 else 0


def nonzero(evaluate: Callable[[], arb], precisions: tuple[int, ...] = PRECISIONS) -> arb | None:
    """The first enclosure that excludes zero."""
    for bits in precisions:
        check_time()
        with working_precision(bits):
            if ball_sign(value := evaluate()):
                return value
    return None


def sample_sign(form: Form, at: Form | None = None) -> int:
    """The sign at one point of a form that is known not to vanish there."""
    value = nonzero(lambda: ball(form, None if at is None else ball(at)))
    if value is None:
        raise Undecided("a number is too close to zero to find its sign")
    return ball_sign(value)


def ends(value: arb) -> tuple[fmpq, fmpq]:
    """The exact ends of a ball."""
    if not value.is_finite():
        raise Undecided("a number is too large or too sensitive to enclose")
    (_, scale), (_, fineness) = value.mid().man_exp(), value.rad().man_exp()
    if max(abs(scale), abs(fineness)) > 1 << 20:
        raise Undecided("a number has too many digits")
    middle, radius = value.mid().fmpq(), value.rad().fmpq()
    return middle - radius, middle + radius


def accurate(evaluate: Callable[[], arb], bits: int = 56) -> arb:
    """An enclosure with `bits` correct bits, of a number that is not zero."""
    for extra in (24, 128, 640, 4096):
        check_time()
        with working_precision(bits + extra):
            if (value := evaluate()).rel_accuracy_bits() >= bits:
                return value
    raise Undecided("a number could not be computed to enough digits")
