"""Probability vectors in small fractions, for counterexamples that a reader can check by hand."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations

import sympy as sp

from symcal.multiclass.forms.expansion import Vector

_LEADS = (
    "2/5 7/20",
    "1/2 3/10",
    "3/5 2/5",
    "7/10 1/5",
    "9/20 2/5",
    "1 0",
    "9/10 1/10",
    "51/100 49/100",
    "49/100 12/25",
)


def spread(head: Sequence[sp.Expr], classes: int) -> Vector:
    """The given probabilities, and what is left shared equally among the other classes."""
    others = classes - len(head)
    return (*head, *([(1 - sp.Add(*head)) / others] * others if others else []))


def rearranged(vector: Vector) -> list[Vector]:
    """All orders of a short vector, and enough orders of a long one to put each class first."""
    if len(vector) <= 4:
        return list(dict.fromkeys(permutations(vector)))
    turns = [way[start:] + way[:start] for way in (vector, vector[::-1]) for start in range(len(vector))]
    return list(dict.fromkeys(turns))


def probabilities(classes: int, symmetric: bool) -> list[Vector]:
    """Vectors with one likeliest class: ordinary ones first, then those on faces and close to a tie."""
    heads = [tuple(map(sp.Rational, lead.split())) for lead in _LEADS]
    vectors = [spread(head[: classes - 1], classes) for head in heads]
    for steps in (2, 10, 100, 10000):
        uniform, lift = sp.Rational(1, classes), sp.Rational(1, steps * classes)
        vectors.append((uniform + lift, *[uniform] * (classes - 2), uniform - lift))
    vectors = list(dict.fromkeys(vector for vector in vectors if vector[0] > max(vector[1:])))
    return vectors if symmetric else [order for vector in vectors for order in rearranged(vector)]


def indicators(classes: int, symmetric: bool) -> Iterator[Vector]:
    """Nonzero vectors of zeros and ones, the fullest first."""
    for size in range(classes, 0, -1):
        for chosen in [tuple(range(size))] if symmetric or classes > 5 else combinations(range(classes), size):
            yield tuple(sp.Integer(place in chosen) for place in range(classes))


def rounded(vector: Sequence[sp.Expr | float], denominator: int, total: sp.Expr | None = None) -> Vector:
    """The nearest fractions with small denominators. If `total` is given, the largest entry makes up the sum."""
    entries = [sp.Rational(Fraction(float(entry)).limit_denominator(denominator)) for entry in vector]
    if total is not None:
        entries[entries.index(max(entries))] += total - sum(entries)
    return tuple(entries)


def unit(place: int, classes: int) -> Vector:
    return tuple(sp.Integer(other == place) for other in range(classes))
