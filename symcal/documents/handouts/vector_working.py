"""Why one prediction has the least risk at given class probabilities, in steps that a student can take.

The prediction is the engine's. Each argument is checked exactly, and is None where it does not apply.
"""

from __future__ import annotations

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
from symcal.report.analyze import analyze
from symcal.symbolic.symbols import eta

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


def _is_zero(formula: sp.Expr) -> bool:
    return bool(sp.cancel(sp.together(formula)) == 0)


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
    return tuple(min(slope, sp.expand_mul(slope), key=size) for slope in slopes)


def _in_the_multiplier(problem: Problem, gradient: Vector, point: Vector, level: sp.Expr) -> Step | None:
    """Each entry in terms of the common slope, if its equation has no other entry and just one solution."""
    direction = -1 if sign_of(level) < 0 else 1
    multiplier, unknown = sp.Dummy(positive=True if level else None), sp.Dummy(positive=True)
    solutions = []
    for slope, entry, value in zip(gradient, problem.table.variables, point, strict=True):
        is_simple = slope.free_symbols == {entry} and slope.count(entry) == 1 and not slope.has(sp.log, sp.exp)
        if not is_simple or problem.domain != "simplex":
            return None
        found = sp.solve(equation := slope.xreplace({entry: unknown}) - direction * multiplier, unknown)
        if len(found) != 1 or size(found[0]) > LONGEST_CELL or not _is_zero(equation.xreplace({unknown: found[0]})):
            return None
        if sign_of(found[0].xreplace({multiplier: direction * level}) - value):
            return None
        solutions.append(_in_decimals(sp.expand(found[0])).xreplace({multiplier: sp.Symbol("lambda")}))
    letter = sp.Symbol("lambda")
    return step("entries", slope=direction * letter, letter=letter, entries=tuple(solutions), at=direction * level)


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
    return step(
        "slopes",
        gradient=tuple(map(_in_decimals, gradient)),
        at_the_point=tuple(map(decimal, slopes)),
        on_the_edge=not all(free),
        is_linear=not any(slope.free_symbols for slope in gradient),
        multiplier=_in_the_multiplier(problem, gradient, point, level) if all(free) else None,
    )


def in_general(problem: Problem, probabilities: Vector) -> sp.Expr | None:
    """An increasing function that gives each entry of a best prediction from the positive probability of its class."""
    share = sp.Symbol("eta_k")
    if problem.domain == "scores" and (loss := problem.separable):
        each = analyze(Loss("score", loss.own, loss.other, -sp.oo, sp.oo), timeout=None)
        formula = each.minimizer.formula if each.minimizer_increasing.holds else None
        return None if formula is None or size(formula) > SHORT_FORMULA else formula.xreplace({eta: share})
    if problem.domain == "scores" and problem.softmax and problem.softmax[0].scale.is_positive:
        rule = problem.scores_of((share,))[0]
    elif problem.domain == "simplex":
        rule = share
    else:
        return None
    masses = [sp.Dummy(positive=True) for _ in probabilities]
    # The numbers go first: they are quick, and refute most rules.
    for shares in (probabilities, tuple(mass / sp.Add(*masses) for mass in masses)):
        point, risk = [rule.xreplace({share: each}) for each in shares], dot(shares, _losses(problem))
        slopes = [problem.table.at(sp.diff(risk, entry), point) for entry in problem.table.variables]
        if not all(_is_zero(slope - (0 if problem.domain == "scores" else slopes[0])) for slope in slopes):
            return None
    return rule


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
