"""Whether a few linear inequalities have a solution, by Fourier-Motzkin elimination in exact rationals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from symcal.errors import Undecided
from symcal.runtime.deadline import check_time

_MOST_ROWS = 4000


@dataclass(frozen=True)
class Inequality:
    """`constant + sum(coefficient*unknown)` is positive, or if not `strict`, not negative."""

    terms: frozenset[tuple[Hashable, Fraction]]
    constant: Fraction
    strict: bool


def inequality(terms: Mapping[Hashable, Fraction], constant: Fraction, strict: bool) -> Inequality:
    """Scaled, so that repeats can be dropped."""
    size = max(map(abs, terms.values()), default=Fraction(0)) or Fraction(1)
    return Inequality(frozenset((key, value / size) for key, value in terms.items() if value), constant / size, strict)


def solution(rows: Sequence[Inequality]) -> dict[Hashable, Fraction] | None:
    """None only if there is none. An unknown that is left out may be 0."""
    check_time()
    rows = list(dict.fromkeys(rows))
    if any(not row.terms and (row.constant < 0 or (row.constant == 0 and row.strict)) for row in rows):
        return None
    unknowns = sorted({key for row in rows for key, _ in row.terms}, key=str)
    if not unknowns:
        return {}
    splits = {unknown: _split(rows, unknown) for unknown in unknowns}
    unknown = min(unknowns, key=lambda each: len(splits[each][1]) * len(splits[each][-1]))
    lower, upper = splits[unknown][1], splits[unknown][-1]
    if len(lower) * len(upper) > _MOST_ROWS:
        raise Undecided("the formulas have too many cases")
    point = solution([*splits[unknown][0], *(_combined(below, above, unknown) for below in lower for above in upper)])
    if point is None:
        return None
    low = max((_crossing(row, unknown, point) for row in lower), default=None)
    high = min((_crossing(row, unknown, point) for row in upper), default=None)
    if low is None or high is None:
        return {**point, unknown: low + 1 if low is not None else (high or Fraction(0)) - 1}
    return {**point, unknown: (low + high) / 2}


def _split(rows: Sequence[Inequality], unknown: Hashable) -> dict[int, list[Inequality]]:
    groups: dict[int, list[Inequality]] = {-1: [], 0: [], 1: []}
    for row in rows:
        coefficient = dict(row.terms).get(unknown, 0)
        groups[(coefficient > 0) - (coefficient < 0)].append(row)
    return groups


def _combined(below: Inequality, above: Inequality, unknown: Hashable) -> Inequality:
    first, second = dict(below.terms), dict(above.terms)
    a, b = -second[unknown], first[unknown]
    terms = {key: a * first.get(key, 0) + b * second.get(key, 0) for key in first.keys() | second.keys()}
    return inequality(terms, a * below.constant + b * above.constant, below.strict or above.strict)


def _crossing(row: Inequality, unknown: Hashable, point: Mapping[Hashable, Fraction]) -> Fraction:
    rest = sum((value * point.get(key, 0) for key, value in row.terms if key != unknown), row.constant)
    return -rest / dict(row.terms)[unknown]
