"""SymPy expressions in FLINT's ball arithmetic, for checking proofs. It shares no code with the engine."""

from contextlib import contextmanager
from functools import reduce
from operator import add, mul

import mpmath as mp
import sympy as sp
from flint import arb, arb_series, ctx, fmpq

BITS = 320
SHARES = fmpq(29, 101), fmpq(83, 107)


@contextmanager
def precision(bits):
    saved = ctx.prec, ctx.cap
    ctx.prec, ctx.cap = bits, 12
    try:
        yield
    finally:
        ctx.prec, ctx.cap = saved


def sign(ball):
    """0 if the ball holds zero."""
    assert not ball.is_nan(), "not a number"
    return (ball > 0) - (ball < 0)


def is_zero(ball):
    return ball.contains(0) and ball.rad() < 1e-15


def agree(left, right):
    return left.overlaps(right) and left.rad() + right.rad() <= 1e-12 * (1 + abs(left.mid()))


def between(low, high, share=SHARES[0]):
    if not (low.is_finite() or high.is_finite()):
        return arb(4 * share - 2).mid()
    if low.is_finite() and high.is_finite():
        return (low + (high - low) * share).mid()
    return (low + 2 * share if low.is_finite() else high - 2 * share).mid()


class Evaluator:
    """At fixed values of the parameters."""

    def __init__(self, parameters):
        self.parameters, self.constants = parameters, dict(parameters)

    def __call__(self, expression, at=None):
        """`at` maps the variable to a ball or a series."""
        return self._value(expression, dict(at or {}))

    def taylor(self, function, variable, centre, length):
        try:
            series = self(function, {variable: arb_series([centre, 1], prec=length)})
        except (ValueError, ZeroDivisionError):
            return [arb.nan()] * length
        if isinstance(series, arb):
            return [series] + [arb(0)] * (length - 1)
        return [series[k] if k < series.prec else arb.nan() for k in range(length)]

    def _value(self, expression, known):
        if expression not in known:
            known[expression] = self._computed(expression, known)
        return known[expression]

    def _computed(self, expression, known):
        kind = type(expression).__name__
        if expression in self.constants:
            return self.constants[expression]
        assert not expression.is_Symbol, f"{expression} has no value"
        if expression.is_Rational:
            return arb(fmpq(expression.p, expression.q))
        if kind in ("Pi", "Exp1", "Infinity", "NegativeInfinity"):
            return {"Pi": arb.pi, "Exp1": arb.const_e, "Infinity": arb.pos_inf, "NegativeInfinity": arb.neg_inf}[kind]()
        if kind == "Enclosure":
            return self(expression.low).union(self(expression.high))
        if kind == "OnlyZero":
            return self.constants.setdefault(expression, self._zero(*expression.args))
        if kind == "Integral":
            return self._integral(expression, known)
        if kind == "Pow" and expression.exp.is_Integer:
            return _power(self._value(expression.base, known), int(expression.exp))
        parts = [self._value(part, known) for part in expression.args]
        if kind in ("Add", "Mul"):
            return reduce(add if kind == "Add" else mul, parts)
        if kind == "Pow":
            return (parts[0].log() * parts[1]).exp()
        if kind == "Abs":
            return parts[0] * sign(parts[0] if isinstance(parts[0], arb) else parts[0][0])
        return getattr(parts[0], kind)()

    def _zero(self, equation, low, high):
        """Bisection, then Newton's method. The signs on both sides confirm the result."""
        (x,), function = equation.variables, equation.expr
        low, high = self(low), self(high)
        start = between(low, high)
        first = sign(self(function, {x: start}))
        steps = (towards(end, start, 2**k) for k in range(8) for end in (low, high))
        other = next(point for point in steps if self(function, {x: point}) * first < 0)
        for _ in range(400):
            middle = ((start + other) / 2).mid()
            start, other = (middle, other) if sign(self(function, {x: middle})) == first else (start, middle)
            if abs(start - other) < 1e-7 * abs(start):
                break
        for _ in range(5):
            value, slope = self.taylor(function, x, start, 2)
            start = (start - value / slope).mid()
        for bits in range(240, 80, -20):
            radius = abs(start) * arb(2) ** -bits
            if self(function, {x: start - radius}) * self(function, {x: start + radius}) < 0:
                return start + arb(0, radius)
        raise AssertionError("no zero was found")

    def _integral(self, integral, known):
        """By floating-point quadrature, with a generous radius."""
        ((x, low, high),) = integral.limits
        start, stop = self._value(low, known), self._value(high, known)
        if isinstance(stop, arb_series):
            rest = (self(integral.function, {x: stop}) * stop.derivative()).integral()
            return rest + self._integral(sp.Integral(integral.function, (x, low, x)), {x: stop[0]})

        def integrand(point):
            value = self(integral.function, {x: arb(point)})
            return mp.mpf(value.mid()) if value.is_finite() else 0

        with mp.workdps(25):
            ends = [mp.mpf(end.mid()) if end.is_finite() else mp.inf * sign(end) for end in (start, stop)]
            value, error = mp.quad(integrand, ends, error=True)
        return arb(value) + arb(0, 1e-18 + 100 * float(error))


def towards(end, start, steps):
    """A point that many doublings closer to the end."""
    return (end + (start - end) / 2**steps).mid() if end.is_finite() else (start + sign(end) * 2**steps).mid()


def _power(base, exponent):
    """FLINT's own power is not a number for a ball around zero."""
    if exponent < 0:
        return 1 / _power(base, -exponent)
    if exponent < 2:
        return base if exponent else arb(1)
    half = _power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
