"""Exact parts of the simplex of three classes: where an action is best, and where a piecewise-linear loss errs."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product

import sympy as sp

from symcal.decision.inequalities import sign
from symcal.model.regions import HalfSpace, Vector
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.optimal_regions import decoded, exact
from symcal.multiclass.procedures.piecewise_linear import Polyhedral
from symcal.reals.attempts import optional
from symcal.runtime.deadline import check_time
from symcal.runtime.record import Record

CORNERS = tuple(tuple(sp.Integer(row == column) for column in range(3)) for row in range(3))


class SimplexPart(Record):
    """The `corners` of its closure, in order. With two it is a segment, with one a point, and with none empty."""

    corners: tuple[Vector, ...] = CORNERS
    sides: tuple[HalfSpace, ...] = ()

    def within(self, sides: Iterable[HalfSpace]) -> "SimplexPart":
        corners, all_sides = self.corners, (*self.sides, *(sides := tuple(sides)))
        for side in sides:
            kept, levels = [], [(corner, side.level(corner)) for corner in corners]
            for (start, first), (end, second) in pairwise([*levels, *levels[:1]]):
                kept += [start] * (sign(first) >= 0)
                if sign(first) * sign(second) < 0:
                    crossing = ((b * first - a * second) / (first - second) for a, b in zip(start, end, strict=True))
                    kept.append(tuple(crossing))
            corners = tuple(dict.fromkeys(kept))
        # If each strict side is met at some corner, all are met at the mean of the corners.
        is_empty = any(side.strict and not any(sign(side.level(at)) > 0 for at in corners) for side in all_sides)
        return SimplexPart(() if is_empty else corners, all_sides)

    def covers(self, other: "SimplexPart") -> bool:
        """Of the closures."""
        return all(sign(side.level(corner)) >= 0 for side in self.sides for corner in other.corners)


def _at_most(own: Vector, rival: Vector, *, strict: bool = False) -> HalfSpace:
    return HalfSpace(tuple(b - a for a, b in zip(own, rival, strict=True)), strict=strict)


def where_least(row: Vector, rows: Sequence[Vector]) -> SimplexPart:
    return SimplexPart().within(_at_most(row, rival) for rival in rows)


def vertices_of(problem: Problem) -> Polyhedral | None:
    """If the loss is piecewise linear and bounded below. Then every action of an optimum is that of a vertex."""
    found = optional(lambda: problem.once(decoded))
    return found if found and optional(lambda: bool(not found.falling and found.frontier)) else None


def errors(problem: Problem) -> list[SimplexPart] | None:
    """All allowed eta at which some optimal prediction stands for a costlier action. The noise is in the loss."""
    if (found := vertices_of(problem)) is None:
        return None
    costs, frontier = problem.target.cost_matrix(3), list(map(exact, found.frontier))
    actions_at: dict[Vector, set[int]] = {}
    for losses, actions in found.vertices:
        actions_at.setdefault(exact(losses), set()).update(actions)
    pieces: list[SimplexPart] = []
    for losses_of_vertex, taken in actions_at.items():
        check_time()
        optimal = where_least(losses_of_vertex, frontier)
        for action, rival, case in product(sorted(taken) if optimal.corners else (), costs, problem.target.allowed(3)):
            piece = optimal.within([_at_most(rival, costs[action], strict=True), *case])
            if piece.corners and not any(other.covers(piece) for other in pieces):
                pieces = [*(other for other in pieces if not piece.covers(other)), piece]
    return pieces
