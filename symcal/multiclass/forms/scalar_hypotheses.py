"""The hypotheses that the family theorems put on functions of one variable, proved by sign tables."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from symcal.convex.exact_order import by_size, compare
from symcal.errors import Undecided
from symcal.proof.steps import Named, Statement, chain
from symcal.reals import NotReal, check_real, limit, sign_table
from symcal.runtime.deadline import check_time
from symcal.symbolic.rewriting import rebuilt, substituted

# SymPy differentiates these as if they never jumped.
STEPPED = (sp.sign, sp.Piecewise)
KINKED = (sp.Max, sp.Min, sp.Abs, *STEPPED)
_RELATIONS = {-1: "<", 0: "=", 1: ">"}


def tidy(expression: sp.Expr) -> sp.Expr:
    """The shorter of an expression and its factored form, for display."""
    if sp.count_ops(expression) > 60:
        return expression
    return min(expression, sp.factor_terms(sp.together(expression)), key=sp.count_ops)


@dataclass(frozen=True)
class Piece:
    """A formula that is analytic on the open interval."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr


@dataclass(frozen=True)
class Cell:
    """A point or an open interval on which a derivative has one sign."""

    low: sp.Expr
    high: sp.Expr
    sign: int
    piece: Piece

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)


@dataclass(frozen=True)
class Corner:
    place: sp.Expr
    left: sp.Expr
    right: sp.Expr


def first_kink(formula: sp.Basic) -> tuple[sp.Basic, sp.Expr] | None:
    """An innermost part that chooses between formulas, and the expression on whose sign the choice depends."""
    for node in sp.postorder_traversal(formula):
        if isinstance(node, sp.Max | sp.Min):
            return node, node.args[0] - node.args[1]
        if isinstance(node, sp.Abs | sp.sign):
            return node, node.args[0]
        if isinstance(node, Relational):
            return node, node.lhs - node.rhs
    return None


def branch(node: sp.Basic, sign: int) -> sp.Basic:
    """What a part found by `first_kink` equals where its test has the given sign."""
    if isinstance(node, sp.Max | sp.Min):
        first_wins = (sign >= 0) == isinstance(node, sp.Max)
        return rebuilt(node, [node.args[0 if first_wins else 1], *node.args[2:]])
    if isinstance(node, sp.Abs):
        return sign * node.args[0]
    return sp.Integer(sign) if isinstance(node, sp.sign) else node.func(sign, 0)


class Shape:
    """A function of `x` on the open interval from `low` to `high`."""

    def __init__(self, formula: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> None:
        self.formula, self.x, self.low, self.high = sp.S(formula), x, sp.S(low), sp.S(high)
        self._cells: dict[int, list[Cell]] = {}

    def on(self, low: sp.Expr, high: sp.Expr) -> "Shape":
        return Shape(self.formula, self.x, low, high)

    @cached_property
    def pieces(self) -> list[Piece]:
        try:
            check_real(self.formula, self.x, self.low, self.high, limits_at_ends=True)
        except NotReal as fault:
            raise Undecided(f"{self.formula} is not a finite real number everywhere ({fault})") from None
        return self._split(self.formula, self.low, self.high)

    def _split(self, formula: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[Piece]:
        check_time()
        if kink := first_kink(formula):
            node, test = kink
            cells = [cell for cell in sign_table(test, self.x, low, high).cells if cell.low != cell.high]
            chosen = [(substituted(formula, {node: branch(node, cell.sign)}), cell) for cell in cells]
            return [piece for part, cell in chosen for piece in self._split(part, cell.low, cell.high)]
        # A root is not smooth where its base vanishes.
        for power in formula.atoms(sp.Pow):
            if not power.exp.is_Integer and power.base.has(self.x):
                cells = [cell for cell in sign_table(power.base, self.x, low, high).cells if cell.low != cell.high]
                if len(cells) > 1:
                    return [piece for cell in cells for piece in self._split(formula, cell.low, cell.high)]
        if formula.has(sp.asin, sp.acos, sp.acosh):
            check_real(sp.diff(formula, self.x), self.x, low, high, limits_at_ends=True)
        return [Piece(low, high, formula)]

    def end(self, piece: Piece, side: int, order: int = 0) -> sp.Expr:
        """The limit of a derivative of a piece at its lower (-1) or upper (1) end."""
        formula = sp.diff(piece.formula, self.x, order)
        if not formula.has(self.x):
            return formula
        return limit(formula, self.x, piece.high if side > 0 else piece.low, -side)

    @cached_property
    def at_low(self) -> sp.Expr:
        return self.end(self.pieces[0], -1)

    @cached_property
    def at_high(self) -> sp.Expr:
        return self.end(self.pieces[-1], 1)

    def at(self, place: sp.Expr) -> sp.Expr:
        if place == self.low or place == self.high:
            return self.at_low if place == self.low else self.at_high
        return substituted(self.formula, {self.x: place})

    def slopes(self, place: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The derivatives from the left and from the right at an inner point of a continuous function."""
        left, right = self.on(self.low, place), self.on(place, self.high)
        return left.end(left.pieces[-1], 1, 1), right.end(right.pieces[0], -1, 1)

    @cached_property
    def jumps(self) -> set[int]:
        """The signs of all steps between one-sided limits and values."""
        if len(self.pieces) == 1 or not self.formula.has(*STEPPED):
            return set()
        signs = set()
        for left, right in pairwise(self.pieces):
            value = self.at(left.high)
            signs |= {compare(value, self.end(left, 1)), compare(self.end(right, -1), value)}
        return signs - {0}

    @property
    def continuous(self) -> bool:
        return bool(self.pieces) and not self.jumps

    @cached_property
    def ends_are_limits(self) -> bool:
        """Whether the formula, where it has a value at a finite end, is continuous there. `q > 0` is not."""
        if not self.formula.has(*STEPPED):
            return True
        for end in (self.low, self.high):
            # TypeError: a comparison has no value at this end, so neither has the formula.
            with suppress(TypeError):
                value = sp.nan if end.is_infinite else substituted(self.formula, {self.x: end})
                if not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) and compare(value, self.at(end)):
                    return False
        return True

    @cached_property
    def corners(self) -> list[Corner]:
        joints = [
            Corner(left.high, self.end(left, 1, 1), self.end(right, -1, 1)) for left, right in pairwise(self.pieces)
        ]
        return [joint for joint in joints if joint.left in (sp.oo, -sp.oo) or compare(joint.left, joint.right)]

    @property
    def differentiable(self) -> bool:
        return self.continuous and not self.corners

    def cells(self, order: int) -> list[Cell]:
        """The signs of a derivative inside the pieces."""
        if order not in self._cells:
            self._cells[order] = [
                Cell(cell.low, cell.high, cell.sign, piece)
                for piece in self.pieces
                for cell in sign_table(sp.diff(piece.formula, self.x, order), self.x, piece.low, piece.high).cells
            ]
        return self._cells[order]

    def signs(self, order: int) -> set[int]:
        """The signs that a derivative takes on whole intervals."""
        return {cell.sign for cell in self.cells(order) if not cell.is_point}

    def monotone(self, direction: int, *, strictly: bool = False) -> bool:
        allowed = {direction} if strictly else {direction, 0}
        return self.signs(1) <= allowed and self.jumps <= allowed

    def curved(self, direction: int, *, strictly: bool = False) -> bool:
        """Convex for direction 1, concave for -1."""
        allowed = {direction} if strictly else {direction, 0}
        return (
            self.continuous
            and self.signs(2) <= allowed
            and all(compare(corner.right, corner.left) == direction for corner in self.corners)
        )

    @cached_property
    def bounded_below(self) -> bool:
        return self.at_low != -sp.oo and self.at_high != -sp.oo and (self.continuous or self.infimum != -sp.oo)

    @cached_property
    def infimum(self) -> sp.Expr:
        values = [self.end(piece, side) for piece in self.pieces for side in (-1, 1)]
        values += [cell.piece.formula.xreplace({self.x: cell.low}) for cell in self.cells(1) if cell.is_point]
        if self.jumps:
            values += [self.at(piece.high) for piece in self.pieces[:-1]]
        return min(values, key=by_size)

    def facts(self, name: str, order: int) -> tuple[Statement, ...]:
        """The sign of a derivative on each interval, as statements that can be shown and checked."""
        statements = []
        for cell in self.cells(order):
            if not cell.is_point:
                formula = tidy(sp.diff(cell.piece.formula, self.x, order))
                middle = () if cell.sign == 0 or not name else ("=", formula)
                first = Named(name + "'" * order, formula, self.x) if name else formula
                where = {self.x: sp.Interval.open(cell.low, cell.high)}
                statements.append(chain(first, *middle, _RELATIONS[cell.sign], 0, where=where))
        return tuple(statements)

    def place_of_infimum(self) -> sp.Expr | None:
        """Where a continuous function takes its infimum, perhaps as a limit at an end."""
        places = [*(cell.high for cell in reversed(self.cells(1))), self.low]
        places.sort(key=lambda place: bool(place.is_infinite))
        return next((place for place in places if compare(self.at(place), self.infimum) == 0), None)
