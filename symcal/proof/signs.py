"""Why a function of one variable, or a number, has its sign.

Below, f is the function of the `SignProof` that an argument belongs to, and c the value of a `NumberSign`. Three leaves
rest on computations that are not recorded step by step: `Identity`, a limit in an `Anchor`, and the bound of a `Tail`.
`GivenOrder` is a hypothesis, which the enclosing proof supplies.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import sympy as sp

from symcal.proof.rules import Rule


class OnlyZero(sp.Expr):  # type: ignore[misc]
    """`OnlyZero(equation, low, high)` is the one zero of a Lambda in an open interval. It changes sign there."""

    is_commutative = True
    is_real = True


class Argument(Rule):
    """The last inference of a `SignProof` or a `NumberSign`."""


class Deferred(Rule):
    """Most proofs are never read, so the fields are written out when the first of them is asked for."""

    @classmethod
    def deferred(cls, write: Callable[[], Self]) -> Self:
        proof = object.__new__(cls)
        vars(proof)["_write"] = write
        return proof

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in self.__dataclass_fields__ and "_write" in vars(self):
                vars(self).update(vars(self)["_write"]().items)
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def steps(self) -> tuple[Rule, ...]:
        """A sign is one step of a longer proof. `premises` leads into it."""
        return (self,)


class SignProof(Deferred):
    """On (low, high) the function has exactly these zeros, and these signs before, between and after them.

    A function that vanishes has the signs (0,). The claim is for all values of the parameters in their open `ranges`.
    The hypothesis is that the function is analytic as written: no denominator, radicand or argument of log vanishes.
    """

    function: sp.Expr
    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    zeros: tuple[sp.Expr, ...]
    signs: tuple[int, ...]
    argument: Argument
    ranges: tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...]


class NumberSign(Deferred):
    """The value, which may be infinite, has this sign for all values of the parameters in their open `ranges`."""

    value: sp.Expr
    sign: int
    argument: Argument
    ranges: tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...]


class Constant(Argument):
    """f is this number."""

    number: NumberSign


class Identity(Argument):
    """f or c is 0, by the laws of powers, logarithms and angles and the equations that define its roots."""


class KnownPositive(Argument):
    """f is exp(u), a fractional power, erfc(u), 2 - erfc(u), or pi/2 plus or minus atan(u)."""


class Product(Argument):
    """f is the product of the factors, each to its whole power.

    Here and below, `order` compares those zeros and ends whose order cannot be computed since it involves a parameter.
    """

    factors: tuple[SignProof, ...]
    powers: tuple[int, ...]
    order: tuple[NumberSign, ...]


class Sum(Argument):
    """f is the sum of the terms. No two take opposite signs, and one has no zero unless all vanish."""

    terms: tuple[SignProof, ...]


class Restriction(Argument):
    """The signs of f are known on a larger interval."""

    whole: SignProof
    order: tuple[NumberSign, ...]


class Join(Argument):
    """The signs of f are known on neighbouring intervals, and so are its `values` where they meet."""

    parts: tuple[SignProof, ...]
    values: tuple[NumberSign, ...]
    order: tuple[NumberSign, ...]


class Continuation(Argument):
    """f vanishes on a part of the interval, so by the identity theorem on all of it."""

    part: SignProof


class Linear(Argument):
    """f is a line with this slope, which is not 0."""

    slope: NumberSign


class Quadratic(Argument):
    """f is a x^2 + b x + c, where a is `lead` and is not 0, and b^2 - 4 a c is `discriminant`."""

    lead: NumberSign
    discriminant: NumberSign


class IsolatedRoots(Argument):
    """f is a rational polynomial with no multiple root. Its real roots lie one each between neighbouring `fences`."""

    fences: tuple[sp.Expr, ...]


class Substitution(Argument):
    """f = common * P(inner), where `common` has no zero and the interval of P holds all values of `inner`.

    `levels` has the signs of inner - z, for each zero z of P.
    """

    common: SignProof
    polynomial: SignProof
    inner: sp.Expr
    levels: tuple[SignProof, ...]
    order: tuple[NumberSign, ...]


class IncreasingMap(Argument):
    """f = scale * (outer(left) - outer(right)), so it has the sign of scale * (left - right).

    `outer` is exp, log, atan, -erfc, an odd power, or a positive power of numbers that are not negative.
    """

    scale: NumberSign
    outer: sp.Lambda
    left: sp.Expr
    right: sp.Expr
    difference: SignProof


class Squaring(Argument):
    """f = a + b sqrt(radicand), where a and b have opposite signs. So f has the sign of a (a^2 - b^2 radicand)."""

    a: SignProof
    b: SignProof
    radicand: sp.Expr
    squares: SignProof


class Anchor(Rule):
    """Inside the interval, the value of f. At an end, the limit of f/|divisor|, from asymptotic expansions."""

    point: sp.Expr
    value: NumberSign


class Monotone(Argument):
    """By Rolle's theorem, f/|divisor| is monotone between the zeros of its derivative `slope`.

    The divisor has no zero. At an end or a zero of the slope that has no anchor, the quotient has been moving away from
    0 since a neighbouring one. If the slope vanishes, there is one anchor, inside.
    """

    divisor: SignProof
    slope: SignProof
    anchors: tuple[Anchor, ...]


class Box(Rule):
    """On [low, high], `sign` times f, or f' if `derivative` is 1, exceeds `bound` >= 0, by interval arithmetic."""

    low: sp.Expr
    high: sp.Expr
    derivative: int
    sign: int
    bound: sp.Rational


class Tail(Rule):
    """On (low, high), |f/leading - 1| < 1, by an asymptotic expansion at the outer end with a bounded remainder."""

    low: sp.Expr
    high: sp.Expr
    leading: sp.Expr


class Subdivision(Argument):
    """The cells cover the interval, in order. f has a zero in just those monotone boxes at whose ends it differs."""

    cells: tuple[Box | Tail, ...]


class Evaluation(Argument):
    """c has no parameter. It is rational or infinite, or interval arithmetic separates it from 0."""


class AlongParameter(Argument):
    """As a function of one parameter, c has one sign on the whole range."""

    signs: SignProof


class NumberProduct(Argument):
    """c is the product of the factors, each to its whole power."""

    factors: tuple[NumberSign, ...]
    powers: tuple[int, ...]


class SameSignAs(Argument):
    """c is log(1 + u) or atan(u), and u is `inner`; or there is no `inner`, and c is positive as in `KnownPositive`."""

    inner: NumberSign | None


class AtRoot(Argument):
    """c = h(root), and the signs of h are known between the root's bounds.

    `sides` are the values of the root's equation at the first zeros of h, which tell where among them the root lies.
    """

    root: sp.Expr
    signs: SignProof
    sides: tuple[NumberSign, ...]


class Resultant(Argument):
    """c = h(root) is never 0, since the resultant of h and the root's equation is not. So one sample gives its sign."""

    root: sp.Expr
    resultant: NumberSign


class GivenOrder(Argument):
    """c is high - low or low - high, where the enclosing proof has shown that low < high."""

    low: sp.Expr
    high: sp.Expr
