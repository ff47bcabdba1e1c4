"""Why one prediction has the least risk at given class probabilities, in steps that a student can take.

The prediction is the engine's. Each argument is checked exactly, and is None where it does not apply.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import permutations

import sympy as sp

from symcal.convex.affine import Vector, dot
from symcal.convex.linear_programs import fraction, nonnegative_solution
from symcal.documents.derivations.one_versus_rest import decimal, decimals
from symcal.documents.narration.binary.terms import LONGEST_CELL, SHORT_FORMULA, UNIT
from symcal.model.loss import Loss
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.piecewise_linear import BrokenLine, broken_lines
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors, Terms
from symcal.reals import sign_of
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.attempts import optional
from symcal.report.analyze import analyze
from symcal.symbolic.symbols import eta

HIGHEST_POWER = 4
_ROUGH = (sp.Max, sp.Min, sp.Abs, sp.Piecewise)


def _vector(problem: Problem) -> sp.Symbol:
    return sp.Symbol("p" if problem.domain == "simplex" else "s")


def _where(problem: Problem) -> dict[sp.Symbol, sp.Set]:
    return dict.fromkeys(problem.table.variables, UNIT) if problem.domain == "simplex" else {}


def _losses(problem: Problem) -> Vector:
    """On the simplex, |p - 1| is 1 - p."""
    variables = problem.table.variables if problem.domain == "simplex" else ()
    plain = {sp.Abs(side): side for entry in variables for side in (entry, 1 - entry)}
    return tuple(sp.expand_log(loss.xreplace(plain)) for loss in problem.table.losses)


def _in_decimals(formula: sp.Expr) -> sp.Expr:
    return sp.Add(*(decimal(share) * rest for share, rest in (t.as_coeff_Mul() for t in sp.Add.make_args(formula))))


def _cancels(formula: sp.Expr) -> bool:
    """As a quotient of polynomials. Nothing can interrupt SymPy, so it gets low powers only."""
    is_low = all(power.exp.is_Rational and abs(power.exp.p) <= HIGHEST_POWER for power in formula.atoms(sp.Pow))
    return is_low and bool(sp.cancel(sp.together(formula)) == 0)


def written_risk(problem: Problem, probabilities: Vector) -> Statement:
    """Label by label, or with the terms collected if that is much shorter."""
    losses = _losses(problem)
    by_label = Terms(*map(Factors, decimals(probabilities), losses))
    collected = dot(probabilities, losses)
    shown = _in_decimals(collected) if 3 * size(collected) < 2 * sum(map(size, losses)) else by_label
    return chain(Named("C", collected, eta, _vector(problem)), "=", shown, where=_where(problem))


def _gradient(problem: Problem, probabilities: Vector) -> Vector:
    risk = dot(probabilities, _losses(problem))
    slopes = (sp.diff(risk, entry) for entry in problem.table.variables)
    return tuple(min(slope, terms := sp.expand_mul(slope), sp.together(terms), key=size) for slope in slopes)


def general_slope(problem: Problem) -> sp.Expr | None:
    """The slope in the first entry at any probabilities, if it stands for the others and is short."""
    shares = sp.symbols(f"eta_1:{problem.labels}")
    slope = _gradient(problem, (*shares, 1 - sp.Add(*shares)))[0] if problem.symmetric else None
    return None if slope is None or slope.has(*shares[1:]) or size(slope) > LONGEST_CELL else slope


def _undone(formula: sp.Expr, entry: sp.Symbol, value: sp.Expr) -> sp.Expr | None:
    """The entry at which the formula has this value, if it occurs once, and only in sums, products and bases."""
    while formula != entry:
        if formula.is_Pow and formula.exp.is_Rational and max(abs(formula.exp.p), formula.exp.q) <= HIGHEST_POWER:
            formula, value = formula.base, value ** (1 / formula.exp)
        elif (formula.is_Add or formula.is_Mul) and formula.count(entry) == 1:
            rest, inner = formula.as_independent(entry, as_Add=formula.is_Add)
            formula, value = inner, value - rest if formula.is_Add else value / rest
        else:
            return None
    return value


def _in_the_multiplier(problem: Problem, gradient: Vector, point: Vector, level: sp.Expr) -> Step | None:
    """Each entry in terms of the common slope, if its equation has no other entry and can be undone step by step."""
    direction = -1 if sign_of(level) < 0 else 1
    multiplier, letter = sp.Dummy(positive=True if level else None), sp.Symbol("lambda")
    solutions = []
    for slope, entry, value in zip(gradient, problem.table.variables, point, strict=True):
        is_alone = problem.domain != "scores" and slope.free_symbols == {entry}
        found = _undone(slope, entry, direction * multiplier) if is_alone else None
        if found is None or size(found) > LONGEST_CELL:
            return None
        at = {multiplier: direction * level}
        # SymPy's root of a negative number is not real.
        roots = sorted((power for power in found.atoms(sp.Pow) if not power.exp.is_Integer), key=size)
        if any(optional(partial(sign_of, root.base.xreplace(at))) not in (0, 1) for root in roots):
            return None
        # An even power has a second root, and a slope that rises takes each value once.
        if optional(partial(sign_of, found.xreplace(at) - value)) != 0:
            return None
        solutions.append(_in_decimals(sp.expand(found)).xreplace({multiplier: letter}))
    return step("entries", slope=direction * letter, letter=letter, entries=tuple(solutions), at=direction * level)


def ignores_shifts(problem: Problem) -> bool:
    return problem.domain == "scores" and problem.chart.entries[-1] == 0


def _is_strict(problem: Problem, gradient: Vector, point: Vector, places: list[int]) -> bool:
    """Whether the risk curves upwards in every direction that moves only these entries, a shift apart.

    A convex risk is constant between two of its minima, so then it has no other.
    """
    variables = problem.table.variables
    rows: list[list[sp.Expr]] = [
        [problem.table.direct_value(sp.diff(gradient[i], variables[j]), point) for j in places] for i in places
    ]
    if any(entry is None for row in rows for entry in row):
        return False
    if problem.domain != "scores" or ignores_shifts(problem):
        *others, last = rows
        rows = [[row[j] - row[-1] - last[j] + last[-1] for j in range(len(others))] for row in others]
    # SymPy's own determinant would expand and simplify the entries.
    terms = (
        sp.LeviCivita(*order) * sp.Mul(*(row[j] for row, j in zip(rows, order, strict=True)))
        for order in permutations(range(len(rows)))
    )
    return bool(optional(partial(sign_of, sp.Add(*terms))))


def by_slopes(problem: Problem, probabilities: Vector, point: Vector) -> Step | None:
    """A convex risk is least where its slopes vanish or, under a constraint on the sum, agree."""
    if any(loss.has(*_ROUGH) for loss in _losses(problem)) or not problem.convex:
        return None
    gradient = _gradient(problem, probabilities)
    values = [problem.table.direct_value(slope, point) for slope in gradient]
    if any(value is None for value in values) or max(map(size, gradient)) > LONGEST_CELL:
        return None
    slopes = [sp.expand(value) for value in values]
    free = [problem.domain != "simplex" or entry != 0 for entry in point]
    level = sp.S.Zero if problem.domain == "scores" else slopes[free.index(True)]
    for slope, is_free in zip(slopes, free, strict=True):
        if (excess := sign_of(slope - level)) < 0 or (excess and is_free):
            return None
    lowest = [place for place, slope in enumerate(slopes) if not sign_of(slope - level)]
    return step(
        "slopes",
        is_sole=_is_strict(problem, gradient, point, lowest),
        gradient=tuple(map(_in_decimals, gradient)),
        at_the_point=tuple(map(decimal, slopes)),
        on_the_edge=not all(free),
        is_linear=problem.domain == "simplex" and not any(slope.free_symbols for slope in gradient),
        multiplier=_in_the_multiplier(problem, gradient, point, level) if all(free) else None,
    )


def _is_stationary(problem: Problem, shares: Vector, point: Vector, is_zero: Callable[[sp.Expr], bool]) -> bool:
    risk = dot(shares, _losses(problem))
    slopes = [problem.table.direct_value(sp.diff(risk, entry), point) for entry in problem.table.variables]
    level = 0 if problem.domain == "scores" else slopes[0]
    return all(slope is not None and is_zero(slope - level) for slope in slopes)


def in_general(problem: Problem, probabilities: Vector) -> sp.Expr | None:
    """An increasing function that gives each entry of a best prediction from the positive probability of its class."""
    share = sp.Symbol("eta_k")
    if problem.domain == "scores" and (loss := problem.separable):
        each = analyze(Loss("score", loss.own, loss.other, -sp.oo, sp.oo), timeout=None)
        formula = each.minimizer.formula if each.minimizer_increasing.holds else None
        if formula is None or size(formula) > SHORT_FORMULA:
            return None
        rule, is_proved = formula.xreplace({eta: share}), True
    elif problem.domain == "scores" and problem.softmax and sign_of(problem.softmax[0].scale) > 0:
        rule, is_proved = problem.scores_of((share,))[0], False
    elif problem.domain == "simplex":
        rule, is_proved = share, False
    else:
        return None

    def is_met(shares: Vector, is_zero: Callable[[sp.Expr], bool]) -> bool:
        return _is_stationary(problem, shares, tuple(rule.xreplace({share: each}) for each in shares), is_zero)

    # The numbers go first: they are quick, and refute most rules.
    if not is_met(probabilities, lambda slope: optional(partial(sign_of, slope)) == 0):
        return None
    masses = [sp.Dummy(positive=True) for _ in probabilities]
    return rule if is_proved or is_met(tuple(mass / sp.Add(*masses) for mass in masses), _cancels) else None


def _is_a_maximum(line: BrokenLine) -> bool:
    """Whether it is at least each of its pieces."""
    return line.row is not None or (line.join is not min and line.factor > 0 and all(map(_is_a_maximum, line.parts)))


def by_lower_bounds(problem: Problem, probabilities: Vector, point: Vector) -> Step | None:
    """Linear bounds on each label's loss, which are tight at the point and whose weighted sum is a constant."""
    lines = broken_lines(problem.table) if problem.domain != "simplex" else None
    if lines is None or not all(map(_is_a_maximum, lines)) or not all(entry.is_Rational for entry in point):
        return None
    at, count = (*point, sp.S.One), len(point)
    tight = [
        (label, row)
        for label, line in enumerate(lines)
        for row in sorted(tuple(map(rational, piece)) for piece in line.pieces)
        if fraction(dot(row, at)) == line(tuple(map(fraction, at)))
    ]
    # Scores that add up to zero cancel as soon as they have one coefficient.
    columns = [
        (*(x - row[0] * (problem.domain == "zero sum") for x in row[:-1]), *(int(label == k) for k in range(count)))
        for label, row in tight
    ]
    weights = nonnegative_solution(
        [[fraction(sp.S(x)) for x in column] for column in columns],
        [fraction(x) for x in (*[sp.S.Zero] * count, *probabilities)],
    )
    if weights is None:
        return None
    variables, rows = (*problem.table.variables, sp.S.One), []
    for place, weight in sorted(weights.items()):
        label, row = tight[place]
        named = Named("L", problem.table.losses[label], label + 1, _vector(problem))
        rows += [(rational(weight), chain(named, ">=", dot(row, variables)))] if weight else []
    total = sp.expand(sp.Add(*(weight * claim.terms[1] for weight, claim in rows)))
    shown = zip(decimals([weight for weight, _ in rows]), (claim for _, claim in rows), strict=True)
    return step("lower_bounds", rows=tuple(shown), total=_in_decimals(total))
