"""Values and gradients of a formula in ball arithmetic. Callers choose the working precision."""

from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy.core.relational import Relational

from symcal.errors import Undecided
from symcal.functions import ELEMENTARY, function_of
from symcal.reals import enclose
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.enclosures.balls import ball_sign, coefficients
from symcal.reals.enclosures.balls import ends as exact_ends
from symcal.reals.enclosures.precision import working_precision

BITS = 192


class OnKink(Undecided):
    """The point is too close to a kink to tell which formula applies."""


@working_precision(BITS)
def ball(number: sp.Expr) -> arb:
    if number.is_Rational:
        return arb(fmpq(number.p, number.q))
    low, high = enclose(number, BITS // 2)
    return ball(low).union(ball(high))


def ends(number: arb) -> tuple[sp.Rational, sp.Rational]:
    low, high = exact_ends(number)
    return rational(low), rational(high)


def _sign(number: arb) -> int:
    if sign := ball_sign(number):
        return sign
    raise OnKink("a point lies on a kink of the loss")


class Program:
    """A formula as a list of operations, each of which uses earlier results. The gradient is found backwards."""

    def __init__(self, formula: sp.Expr, variables: Sequence[sp.Symbol]) -> None:
        self._count = len(variables)
        self._places: dict[sp.Basic, int] = {variable: place for place, variable in enumerate(variables)}
        self._operations: list[tuple[Any, list[int], Any]] = []
        self._result = self._compile(sp.S(formula))

    def _compile(self, node: sp.Basic) -> int:
        if node in self._places:
            return self._places[node]
        function = function_of(node)
        if function and function.definition and node.free_symbols:
            return self._compile(function.definition(sp, node.args[0]))
        kind, parts, constant = node.func, node.args, None
        if node == sp.true or not node.free_symbols:
            kind, parts, constant = None, (), True if node == sp.true else ball(node)
        elif node.is_Pow and not node.exp.free_symbols:
            parts, constant = (node.base,), int(node.exp) if node.exp.is_Integer else ball(node.exp)
        elif node.is_Pow:
            kind, parts = sp.exp, (sp.Mul(node.exp, sp.log(node.base), evaluate=False),)
        elif isinstance(node, sp.Piecewise):
            parts = tuple(part for row in node.args for part in row)
        elif isinstance(node, Relational):
            kind, parts = Relational, (node.lhs - node.rhs,)
            constant = {sign: bool(node.func(sign, 0)) for sign in (-1, 1)}
        elif function is None and kind not in (sp.Add, sp.Mul, sp.Max, sp.Min, sp.Abs, sp.And, sp.Or):
            raise Undecided(f"{node} cannot be evaluated in interval arithmetic")
        inputs = [self._compile(part) for part in parts]
        self._operations.append((kind, inputs, constant))
        self._places[node] = self._count + len(self._operations) - 1
        return self._places[node]

    def __call__(self, point: Sequence[arb]) -> tuple[arb, list[arb]]:
        values: list[Any] = list(point)
        partials: list[Sequence[tuple[int, Any]]] = [()] * self._count
        for kind, inputs, constant in self._operations:
            value, slopes = _apply(kind, [values[place] for place in inputs], constant)
            values.append(value)
            partials.append([(inputs[position], slope) for position, slope in slopes])
        adjoints: dict[int, arb] = {self._result: arb(1)}
        for place in range(self._result, self._count - 1, -1):
            if place in adjoints:
                for source, slope in partials[place]:
                    adjoints[source] = adjoints.get(source, 0) + adjoints[place] * slope
        return values[self._result], [adjoints.get(place, arb(0)) for place in range(self._count)]


def _apply(kind: Any, parts: list[Any], constant: Any) -> tuple[Any, Sequence[tuple[int, Any]]]:
    """The value of one operation, and its derivative in each part that matters."""
    if kind is None:
        return constant, ()
    if kind is sp.Add:
        return reduce(add, parts), [(place, 1) for place in range(len(parts))]
    if kind is sp.Mul:
        slopes = [(place, reduce(mul, parts[:place] + parts[place + 1 :])) for place in range(len(parts))]
        return parts[0] * slopes[0][1], slopes
    if kind is sp.Pow:
        base = parts[0]
        if base.is_zero() and constant > 1:
            return base, ()
        return base**constant, [(0, constant * base ** (constant - 1))]
    if kind is sp.Max or kind is sp.Min:
        direction = 1 if kind is sp.Max else -1
        best = max(range(len(parts)), key=lambda place: direction * parts[place].mid())
        for place, part in enumerate(parts):
            if place != best:
                _sign(parts[best] - part)
        return parts[best], [(best, 1)]
    if kind is sp.Abs:
        return abs(parts[0]), [(0, _sign(parts[0]))]
    if kind is sp.Piecewise:
        taken = next((place for place in range(0, len(parts), 2) if parts[place + 1]), None)
        return (arb("nan"), ()) if taken is None else (parts[taken], [(taken, 1)])
    if kind is Relational:
        return constant[_sign(parts[0])], ()
    if kind is sp.And or kind is sp.Or:
        return (all if kind is sp.And else any)(parts), ()
    value, slope = coefficients(ELEMENTARY[kind.__name__].enclose, parts[0], 2)
    return value, [(0, slope)]
