"""Losses `phi(s_y - max_{k != y} s_k)` with phi nonincreasing up to 0: the family of Crammer and Singer.

With class j on top by u >= 0, the risk is least when all others tie, so its infimum is G(eta_j), where
G(a) = inf a*phi(u) + (1 - a)*phi(-u). G is concave and starts at phi(0), so the loss is calibrated if and only if
G(a) < phi(0) for every a > 1/K.
"""

import sympy as sp

from symcal.convex.exact_order import by_size, compare
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.problem import Optimum, Problem, exactly, padded, shown, witness
from symcal.multiclass.procedures.small_fractions import spread
from symcal.proof.steps import Step, step
from symcal.symbolic.symbols import HALF, t


def _margin_loss(problem: Problem) -> Shape | None:
    phi = problem.max_margin
    if phi is None or not phi.bounded_below:
        return None
    behind = phi.on(-sp.oo, sp.S.Zero)
    return phi if behind.monotone(-1) and compare(behind.at_high, phi.at(sp.S.Zero)) >= 0 else None


def _lead_risk(phi: Shape, top: sp.Expr) -> Shape:
    return Shape(top * phi.formula + (1 - top) * phi.formula.xreplace({t: -t}), t, 0, sp.oo)


def max_margin_test(problem: Problem) -> Verdict | None:
    phi = _margin_loss(problem)
    if phi is None:
        return None
    level, count = phi.at(sp.S.Zero), problem.count
    form = step("max_margin_form", phi=phi.formula, slopes=phi.on(-sp.oo, sp.S.Zero).facts("phi", 1), level=level)
    if problem.classes != 2 and phi.curved(1):
        return _refuted(problem, HALF, (form, step("max_margin_convex", curvature=phi.facts("phi", 2))))
    reason = "the loss is phi(s[y] - max of the others), and a lead for any class likelier than 1/K beats a tie"
    if compare(phi.at_low, level) == 0 and compare(phi.at_high, level) < 0:
        return Verdict(True, reason, steps=(form, step("max_margin_capped", floor=phi.at_high)))
    uniform = sp.Rational(1, count)
    if problem.classes and compare(least := _lead_risk(phi, uniform).infimum, level) < 0:
        return Verdict(True, reason, steps=(form, step("max_margin_lead", top=uniform, least=least)))
    for top in (HALF, *(uniform * (1 + sp.Rational(1, parts)) for parts in (5, 50, 1000))):
        if top > uniform and compare(_lead_risk(phi, top).infimum, level) >= 0:
            return _refuted(problem, top, (form, step("max_margin_tie", top=top, risk=_lead_risk(phi, top).formula)))
    return None


def _refuted(problem: Problem, top: sp.Expr, steps: tuple[Step, ...]) -> Verdict:
    eta = spread([top], problem.count)
    reason = f"equal scores are optimal whenever no class has probability above {top}, as at eta = {shown(eta)}"
    return Verdict(False, reason, witness(eta, 1, padded((), problem.count)), steps)


def best_lead(problem: Problem, eta: Vector) -> Optimum | None:
    phi = _margin_loss(problem)
    if phi is None:
        return None
    top = max(eta, key=by_size)
    risk, level = _lead_risk(phi, top), phi.at(sp.S.Zero)
    if compare(risk.infimum, level) >= 0:
        return exactly(level, padded((), len(eta)))
    lead = risk.place_of_infimum() if phi.continuous else None
    scores = tuple(lead if place == eta.index(top) else sp.S.Zero for place in range(len(eta)))
    return exactly(risk.infimum, None if lead is None else problem.placed(scores))
