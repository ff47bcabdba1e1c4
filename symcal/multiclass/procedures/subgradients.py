"""Exact ties: a point minimizes a convex risk if zero is a weighted sum of subgradients there."""

from random import Random

import sympy as sp

from symcal.convex.affine import dot
from symcal.convex.kinks import branch, first_kink
from symcal.convex.linear_programs import fraction, in_cone, inner_solution, nonnegative_solution
from symcal.convex.rewriting import substituted
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.small_fractions import rounded, unit
from symcal.reals import sign_of
from symcal.reals.algebra.to_sympy import rational
from symcal.runtime.deadline import check_time

_DIRECTIONS_PER_CLASS = 16


class Subgradients:
    """For each label, the gradients of the pieces of its convex loss that meet at a point, in free coordinates."""

    def __init__(self, problem: Problem, point: Vector) -> None:
        self._variables, self.point = problem.table.variables, point
        self._values = dict(zip(self._variables, point, strict=True))
        self._basis = problem.chart.basis
        self.basis = tuple(map(tuple, self._basis.T.tolist()))
        self._jets: dict[sp.Expr, tuple[sp.Expr, Vector] | None] = {}
        self._splits: dict[sp.Expr, tuple[sp.Basic, sp.Expr] | None] = {}
        self._branches: dict[tuple[sp.Expr, int], sp.Expr] = {}
        count = len(point)
        edges = [place for place in range(count) if problem.domain == "simplex" and point[place] == 0]
        self.normals = [tuple(-self._basis[place, :]) for place in edges]
        moves = self._moves(edges, Random(0))
        self.of_label = [self._gradients(loss, moves) for loss in problem.table.losses]

    def _moves(self, edges: list[int], random: Random) -> list[Vector]:
        """Directions in general position that stay among the predictions."""
        moves = []
        for _ in range(_DIRECTIONS_PER_CLASS * len(self.point)):
            move = [random.randint(1 if place in edges else -(10**6), 10**6) for place in range(len(self.point))]
            if self._basis.cols < len(move):
                if any(self._basis[-1, :]):
                    move[self.point.index(max(self.point))] -= sum(move)
                else:
                    move = [entry - move[-1] for entry in move]
            moves.append(tuple(move[: self._basis.cols]))
        return moves

    def _jet(self, smooth: sp.Expr) -> tuple[sp.Expr, Vector] | None:
        if smooth not in self._jets:
            value = smooth.xreplace(self._values)
            gradient = sp.Matrix([[sp.diff(smooth, variable).xreplace(self._values) for variable in self._variables]])
            broken = sp.Tuple(value, *gradient).has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)
            self._jets[smooth] = None if broken else (value, tuple(gradient * self._basis))
        return self._jets[smooth]

    def _piece(self, formula: sp.Expr, move: Vector) -> sp.Expr | None:
        """The formula that applies just off the point, for all directions near the given one."""
        while True:
            check_time()
            if formula not in self._splits:
                self._splits[formula] = first_kink(formula)
            if (kink := self._splits[formula]) is None:
                return formula
            jet = self._jet(kink[1])
            sign = jet and (sign_of(jet[0]) or sign_of(dot(jet[1], move)))
            if not sign:
                return None
            if (formula, sign) not in self._branches:
                self._branches[formula, sign] = substituted(formula, {kink[0]: branch(kink[0], sign)})
            formula = self._branches[formula, sign]

    def _gradients(self, loss: sp.Expr, moves: list[Vector]) -> list[Vector]:
        pieces = dict.fromkeys(self._piece(loss, move) for move in moves)
        jets = [self._jet(piece) for piece in pieces if piece is not None]
        return list(dict.fromkeys(jet[1] for jet in jets if jet is not None))

    def _system(self, eta: Vector) -> tuple[list[Vector], Vector]:
        """The weighted subgradients and normals cancel, and the weights of each label add up to its probability."""
        labels = [label for label, weight in enumerate(eta) if weight != 0]
        columns = [
            (*slope, *unit(row, len(labels))) for row, label in enumerate(labels) for slope in self.of_label[label]
        ]
        columns += [(*normal, *[sp.S.Zero] * len(labels)) for normal in self.normals]
        return columns, (*[sp.S.Zero] * self._basis.cols, *(eta[label] for label in labels))

    def optimal_at(self, eta: Vector) -> bool:
        """True only if the point minimizes the risk."""
        usable = all(slopes for slopes, weight in zip(self.of_label, eta, strict=True) if weight != 0)
        return usable and in_cone(*self._system(eta))

    def certificate(self, eta: Vector) -> tuple[tuple[int, Vector, sp.Expr | None], ...]:
        """Rows of a label, a subgradient and its weight. Irrational weights are known only to exist."""
        rows = [(k + 1, slope) for k, slopes in enumerate(self.of_label) if eta[k] != 0 for slope in slopes]
        columns, right = self._system(eta)
        if not all(entry.is_Rational for vector in (*columns, right) for entry in vector):
            return tuple((*row, None) for row in rows)
        weights = nonnegative_solution([list(map(fraction, column)) for column in columns], list(map(fraction, right)))
        return tuple((*rows[place], rational(w)) for place, w in sorted((weights or {}).items()) if place < len(rows))

    def suggested(self, wrong: int, likelier: int) -> list[Vector]:
        """Roundings of an eta at which the point seems optimal although eta[likelier] > eta[wrong]."""
        owners = [label for label, slopes in enumerate(self.of_label) for _ in slopes]
        slopes = [*(slope for slopes in self.of_label for slope in slopes), *self.normals]
        spare = [0.0] * len(self.normals)
        rows = [[*(float(slope[axis]) for slope in slopes), 0.0] for axis in range(self._basis.cols)]
        rows.append([*(float((owner == likelier) - (owner == wrong)) for owner in owners), *spare, -1.0])
        rows.append([*[1.0] * len(owners), *spare, 0.0])
        weights = inner_solution(rows, [*[0.0] * (len(rows) - 1), 1.0]) if owners else None
        if weights is None:
            return []
        eta = [
            sum(w for w, owner in zip(weights, owners, strict=False) if owner == label)
            for label in range(len(self.point))
        ]
        return list(dict.fromkeys(rounded(eta, denominator, sp.S.One) for denominator in (20, 200, 10**4, 10**6)))
