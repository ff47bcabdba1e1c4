"""Linear algebra that can be trusted. HiGHS suggests a solution in floats, and exact or ball arithmetic checks it."""

import math
from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import arb, arb_mat, fmpq, fmpq_mat

from symcal.convex.ball_gradient import BITS, ball
from symcal.reals import sign_of
from symcal.reals.enclosures.precision import working_precision
from symcal.runtime.deadline import check_time


def fraction(number: sp.Rational) -> fmpq:
    return fmpq(number.p, number.q)


def suggest(cost: Sequence[float], rows: Any, right: Sequence[float]) -> list[float] | None:
    """A basic solution of: minimize cost.x with rows x = right and x >= 0."""
    from scipy.optimize import linprog

    check_time()
    if not all(math.isfinite(entry) for row in (cost, right, *rows) for entry in row):
        return None
    result = linprog(cost, A_eq=rows, b_eq=right, bounds=(0, None), method="highs-ds")
    return [float(entry) for entry in result.x] if result.status == 0 else None


def nonnegative_solution(columns: Sequence[Sequence[fmpq]], right: Sequence[fmpq]) -> dict[int, fmpq] | None:
    """Weights >= 0 with which the columns add up to `right` exactly. None means only that none were found."""
    rows = [[float(column[row]) for column in columns] for row in range(len(right))]
    guess = suggest([1.0] * len(columns), rows, [float(entry) for entry in right])
    if guess is None:
        return None
    support = [place for place, weight in enumerate(guess) if weight > 0]
    system = [[*(columns[place][row] for place in support), right[row]] for row in range(len(right))]
    reduced, rank = fmpq_mat(system).rref()
    weights = {}
    for row in reduced.tolist()[:rank]:
        pivot = next(place for place, entry in enumerate(row) if entry != 0)
        if pivot == len(support) or row[-1] < 0:
            return None
        weights[support[pivot]] = row[-1]
    return weights


def inner_solution(rows: Sequence[Sequence[float]], right: Sequence[float]) -> list[float] | None:
    """A solution of rows x = right whose least entry is positive and as large as it can be, in floats."""
    count = len(rows[0])
    guess = suggest([*[0.0] * count, -1.0], [[*row, sum(row)] for row in rows], right)
    return None if guess is None or guess[-1] < 1e-9 else [entry + guess[-1] for entry in guess[:-1]]


def in_cone(columns: Sequence[Sequence[sp.Expr]], right: Sequence[sp.Expr]) -> bool:
    """True only if `right` is a sum of the columns with weights >= 0. The entries are any exact reals."""
    if all(entry.is_Rational for vector in (*columns, right) for entry in vector):
        exact = [[fraction(entry) for entry in vector] for vector in (*columns, right)]
        return nonnegative_solution(exact[:-1], exact[-1]) is not None
    from scipy.linalg import qr

    # Irrational data can be checked only where the solution is stable: fix most weights and solve for the others.
    with working_precision(BITS):
        rows = [[ball(column[row]) for column in columns] for row in range(len(right))]
        floats = [[float(entry) for entry in row] for row in rows]
        guess = inner_solution(floats, [float(entry) for entry in right])
        if guess is None or len(columns) < len(right):
            return False
        basis = [int(place) for place in qr(floats, pivoting=True)[2][: len(right)]]
        fixed = [place for place in range(len(columns)) if place not in basis]
        remainder = [
            ball(target) - sum((row[place] * guess[place] for place in fixed), arb(0))
            for row, target in zip(rows, right, strict=True)
        ]
        return positive_solution([[row[place] for place in basis] for row in rows], remainder) is not None


def positive_solution(rows: Sequence[Sequence[arb]], right: Sequence[arb]) -> list[arb] | None:
    """The solution of a square system, if it is proved to exist and to be nonnegative."""
    try:
        solution = arb_mat(rows).solve(arb_mat([[entry] for entry in right])).entries()
    except ZeroDivisionError:
        return None
    return list(solution) if all(entry >= 0 for entry in solution) else None


def squares(matrix: sp.Matrix) -> list[tuple[sp.Expr, sp.Matrix]] | None:
    """The quadratic form as a sum of d*(row.x)**2 with d > 0, by LDL^T. None if it takes a negative value."""
    terms = []
    for place in range(matrix.rows):
        check_time()
        pivot, row = matrix[place, place], matrix[place, :]
        sign = sign_of(pivot)
        if sign < 0 or (sign == 0 and any(sign_of(entry) for entry in row)):
            return None
        if sign > 0:
            terms.append((pivot, (row / pivot).applyfunc(sp.cancel)))
            matrix = (matrix - row.T * row / pivot).applyfunc(sp.cancel)
    return terms
