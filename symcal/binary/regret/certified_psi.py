"""A certified value of psi where the gap has no closed form.

Points of the gap bound its convex envelope from above. On a box, H_wrong lies above its chord and H below a tangent,
which bounds it from below. The boxes that support the lower bound are halved until the two agree.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from flint import arb, fmpq

from symcal.binary.envelope.lower_envelope import Envelope
from symcal.errors import Undecided
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import enclosed
from symcal.reals.enclosures.balls import ends
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs.constants import enclosure
from symcal.runtime.deadline import check_time

BITS = 112
MAX_ROUNDS = 1500
TOLERANCE = fmpq(1, 10**14)


@dataclass(frozen=True, eq=False)
class Box:
    side: int
    low: fmpq
    high: fmpq


Vertex = tuple[fmpq, fmpq, Box | None]


def hull_value(best: Envelope, wrong: dict[int, Envelope], flat: Form, at: Form) -> Form:
    """`flat` is where psi leaves zero, and `at` lies between that and 1."""

    @cache
    def line(which: int, side: int, numerator: int, denominator: int) -> tuple[fmpq, arb, arb]:
        eta = (1 + side * fmpq(numerator, denominator)) / 2
        with working_precision(BITS):
            _, pos, neg = (wrong[side] if which else best).line_balls(eta)
        return eta, pos, neg

    def gap(side: int, theta: fmpq, tangent_at: fmpq) -> tuple[fmpq, fmpq]:
        eta, wrong_pos, wrong_neg = line(1, side, int(theta.p), int(theta.q))
        _, pos, neg = line(0, side, int(tangent_at.p), int(tangent_at.q))
        with working_precision(BITS):
            weighted = ((eta, wrong_pos, pos), (1 - eta, wrong_neg, neg))
            return ends(sum((worse - better) * weight for weight, worse, better in weighted if weight))

    def floor_of(box: Box) -> list[Vertex]:
        middle = (box.low + box.high) / 2
        left, right = (gap(box.side, end, middle)[0] for end in (box.low, box.high))
        # The gap is above this line and above 0. Their maximum has a corner, which a chord would cut off.
        corner = [(box.low + (box.high - box.low) * left / (left - right), fmpq(0), box)] if left * right < 0 else []
        return [(box.low, max(left, fmpq(0)), box), *corner, (box.high, max(right, fmpq(0)), box)]

    (start, _), (near, far) = enclosure(flat, BITS), enclosure(at, BITS)
    start, zero, one = max(start, fmpq(0)), fmpq(0), fmpq(1)
    nodes = sorted([start, near, one])
    floor = [v for side in wrong for a, b in zip(nodes, nodes[1:], strict=False) for v in floor_of(Box(side, a, b))]
    ceiling: list[Vertex] = [(start, zero, None), *((x, gap(s, x, x)[1], None) for s in wrong for x in nodes[1:])]
    for _ in range(MAX_ROUNDS):
        check_time()
        (lower, support), (upper, _) = _hull_at(floor, near), _hull_at(ceiling, far)
        if upper - lower <= upper * TOLERANCE:
            return enclosed(lower, upper, at.field)
        for box in filter(None, dict.fromkeys(support)):
            middle = (box.low + box.high) / 2
            floor = [vertex for vertex in floor if vertex[2] is not box]
            floor += floor_of(Box(box.side, box.low, middle)) + floor_of(Box(box.side, middle, box.high))
            ceiling.append((middle, gap(box.side, middle, middle)[1], None))
    raise Undecided("the convex envelope of the gap could not be enclosed to 12 digits")


def _hull_at(vertices: list[Vertex], x: fmpq) -> tuple[fmpq, list[Box | None]]:
    """The lower convex hull at x, and the boxes of the two vertices that carry it there."""
    hull: list[Vertex] = []
    vertices.sort(key=lambda vertex: vertex[:2])
    for vertex in vertices:
        if hull and hull[-1][0] == vertex[0]:
            continue
        while len(hull) > 1 and _height(hull[-2], vertex, hull[-1][0]) <= hull[-1][1]:
            hull.pop()
        hull.append(vertex)
    left, right = next(pair for pair in zip(hull, hull[1:], strict=False) if x <= pair[1][0])
    return _height(left, right, x), [right[2]] if x == right[0] else [left[2], right[2]]


def _height(left: Vertex, right: Vertex, x: fmpq) -> fmpq:
    return left[1] + (right[1] - left[1]) * (x - left[0]) / (right[0] - left[0])
