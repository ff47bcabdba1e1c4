"""Sign tables on an open interval, and their arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.signs import constants


@dataclass(frozen=True)
class Signs:
    """The zeros in order, and the sign before, between and after them. A function that vanishes has the signs (0,)."""

    zeros: tuple[Form, ...]
    signs: tuple[int, ...]
    by_intervals: bool = False

    def cells(self, low: Bound, high: Bound) -> Iterator[tuple[Bound, Bound, int]]:
        points = (low, *self.zeros, high)
        return zip(points, points[1:], self.signs, strict=False)

    def __mul__(self, other: Signs) -> Signs:
        if not (self.signs[0] and other.signs[0]):
            return steady(0)
        zeros, signs = [], [self.signs[0] * other.signs[0]]
        for zero, i, j in interleaved(self.zeros, other.zeros):
            zeros.append(zero)
            signs.append(self.signs[i] * other.signs[j])
        return Signs(tuple(zeros), tuple(signs), self.by_intervals or other.by_intervals)

    def __neg__(self) -> Signs:
        return Signs(self.zeros, tuple(-sign for sign in self.signs), self.by_intervals)

    def __pow__(self, exponent: int) -> Signs:
        return self if exponent % 2 else Signs(self.zeros, tuple(map(abs, self.signs)), self.by_intervals)

    def within(self, low: Bound, high: Bound) -> Signs:
        first = sum(constants.compare(zero, low) <= 0 for zero in self.zeros)
        last = first + sum(constants.compare(zero, high) < 0 for zero in self.zeros[first:])
        return Signs(self.zeros[first:last], self.signs[first : last + 1], self.by_intervals)


def steady(sign: int) -> Signs:
    return Signs((), (sign,))


def interleaved(left: tuple[Form, ...], right: tuple[Form, ...]) -> Iterator[tuple[Form, int, int]]:
    """Each point of either list once, with how many of each list have been passed."""
    i = j = 0
    while i < len(left) or j < len(right):
        order = 1 if i == len(left) else -1 if j == len(right) else constants.compare(left[i], right[j])
        point = right[j] if order > 0 else left[i] if order < 0 else min(left[i], right[j], key=complexity)
        i, j = i + (order <= 0), j + (order >= 0)
        yield point, i, j


def complexity(number: Bound) -> int:
    """Of two equal numbers, the less complex is the one to compute with and to show."""
    if isinstance(number, float):
        return 0
    return sum(20 if atom.kind == "root" else 1 for atom in number.all_atoms())


def joined(first: Signs, rest: Iterable[tuple[Form, int, Signs]]) -> Signs:
    """Tables of neighbouring cells; each comes with the point before it and the sign there."""
    zeros, signs, by_intervals = list(first.zeros), list(first.signs), first.by_intervals
    for point, sign, table in rest:
        zeros += table.zeros if sign else (point, *table.zeros)
        signs += table.signs[1:] if sign else table.signs
        by_intervals |= table.by_intervals
    return Signs(tuple(zeros), tuple(signs), by_intervals)
