"""An independent check of the scoring findings: floating-point minimization on a grid, with no sign table in it."""

import math

import numpy as np
import sympy as sp
from scipy import integrate, special

import symcal
from symcal.export import python_code

ETAS = (0.137, 0.291, 0.443, 0.613, 0.871)


def as_function(formula, variable):
    if formula.has(sp.Integral):
        (integral,) = formula.atoms(sp.Integral)
        slope, (_, start, _) = as_function(integral.function, integral.variables[0]), integral.limits[0]
        rest = float(formula - integral)
        return np.vectorize(lambda v: rest + integrate.fixed_quad(slope, float(start), v, n=120)[0])
    compiled = sp.lambdify(variable, formula, [{"erfc": special.erfc, "erf": special.erf}, "numpy"])

    def evaluate(v):
        with np.errstate(all="ignore"):
            return compiled(v := np.asarray(v, dtype=float)) + np.zeros_like(v)

    return evaluate


class BruteForce:
    def __init__(self, loss, reach=16, probes=()):
        """`probes` are places that the grid would step over."""
        self.pos, self.neg = (as_function(partial, loss.variable) for partial in (loss.pos, loss.neg))
        self.low, self.high = max(float(loss.low), -reach), min(float(loss.high), reach)
        self.boundary = 0.5 if loss.prediction == "probability" else 0.0
        self.grid = np.linspace(self.low, self.high, 321 if loss.pos.has(sp.Integral) else 6401)
        self.width, self.grid = self.grid[1] - self.grid[0], np.append(self.grid, probes)
        self.costs = self.pos(self.grid), self.neg(self.grid)

    def risk(self, eta, v):
        return eta * self.pos(v) + (1 - eta) * self.neg(v)

    def minimum(self, eta, wrong=False):
        """The least risk and a place of it, by zooming in on the best point of the grid."""
        with np.errstate(all="ignore"):
            grid, risks = self.grid, eta * self.costs[0] + (1 - eta) * self.costs[1]
            width = self.width
            for _ in range(7):
                allowed = np.isfinite(risks) & ((grid - self.boundary) * (2 * eta - 1) * wrong <= 0)
                if not allowed.any():
                    return math.inf, math.nan
                k = np.argmin(np.where(allowed, risks, np.inf))
                best, grid = (risks[k], grid[k]), np.clip(grid[k] + width * np.linspace(-1, 1, 65), self.low, self.high)
                risks, width = self.risk(eta, grid), width / 32
        return best

    def bayes_risk(self, eta):
        return self.minimum(eta)[0]


def close(found, expected, tolerance):
    assert abs(float(found) - expected) <= tolerance * max(abs(expected), 1), (found, expected)


def check_derivatives(report, brute, h=1e-3):
    for eta in ETAS:
        below, here, above = (brute.bayes_risk(eta + step) for step in (-h, 0, h))
        close(report.canonical_link(eta), (below - above) / (2 * h), 1e-3)
        close(report.weight(eta), (2 * here - below - above) / h**2, 5e-3)
        for curve in (report.weight, report.canonical_link):
            if curve.formula is not None:
                close(curve.formula.subs(symcal.eta, sp.Rational(str(eta))).evalf(30), float(curve(eta)), 1e-11)


def check_inverse_link(report, brute):
    link, v = report.inverse_link, report.loss.variable
    if link.domain is sp.S.EmptySet:
        return
    namespace = {}
    exec(python_code.source(report, "numpy"), namespace)
    with np.errstate(all="raise", under="ignore"):
        everywhere = namespace["to_probability"](np.linspace(-100, 100, 2001, dtype=np.float32))
    assert np.all((everywhere >= 0) & (everywhere <= 1))
    for output in (round(float(x), 5) for x in (*(brute.minimum(eta)[1] for eta in ETAS), -3, -0.3, 0.02, 0.97, 2)):
        try:
            eta = float(link(output))
        except ValueError:
            continue
        close(namespace["to_probability"](output), eta, 1e-8)
        if link.formula is not None:
            close(link.formula.subs(v, sp.Rational(str(output))).evalf(30), eta, 1e-11)
        if 1e-5 < eta < 1 - 1e-5:
            close(brute.risk(eta, output), brute.bayes_risk(eta), 1e-6)


def check_regret(report, brute):
    """The regret, its formula, and the Bregman divergence built from numeric differences of H all agree."""
    regret, h = report.regret, 1e-5
    for eta, q in zip(ETAS, (*ETAS[2:], *ETAS[:2]), strict=True):
        height, output = brute.minimum(q)
        # At a jump, or where the formula is only a limit, the report q itself is the safer optimum.
        is_proper = report.loss.prediction == "probability" and report.proper.holds
        output = q if is_proper else float(np.clip(round(float(output), 9), brute.low + 1e-12, brute.high - 1e-12))
        expected = float(brute.risk(eta, output)) - brute.bayes_risk(eta)
        close(regret(eta, output), expected, 1e-6)
        exact = {symcal.eta: sp.Rational(str(eta)), report.loss.variable: sp.Rational(str(output))}
        if regret.formula is not None:
            close(regret.formula.subs(exact).evalf(30), expected, 1e-6)
        if report.minimizer_increasing.holds:
            slope = (brute.bayes_risk(q + h) - brute.bayes_risk(q - h)) / (2 * h)
            close(height + slope * (eta - q) - brute.bayes_risk(eta), expected, 1e-5)
        if regret.divergence is not None:
            exact = {symcal.eta: exact[symcal.eta], symcal.q: sp.Rational(str(q))}
            close(regret.divergence.subs(exact).evalf(30), expected, 1e-5)


def check_pinsker(report, brute, h=5e-4):
    """Valid at pairs of probabilities, and tight at a close pair."""
    if report.loss.prediction == "probability" and not report.proper.holds:
        assert report.pinsker_constant is None
        return
    near = [(q, q + h) for q in (*np.linspace(0.002, 0.997, 80), 0.5 - h / 2, 0.5 + h)]
    pairs = near + [(eta, q) for eta in ETAS for q in ETAS if eta != q]
    ratios = [(brute.risk(eta, brute.minimum(q)[1]) - brute.bayes_risk(eta)) / (eta - q) ** 2 for eta, q in pairs]
    best = float(report.pinsker_constant or 0)
    assert best * 0.99 - 1e-3 <= min(ratios) <= best * 1.02 + 0.02, (best, min(ratios))


def least_quotient(loss, h=1e-6):
    """Of the regret by (eta - q)^2, over the scores of a grid that are optimal for the q that makes them stationary."""
    brute, etas = BruteForce(loss, reach=3), np.linspace(0, 1, 401)
    (pos, neg), v = brute.costs, brute.grid
    falls, rises = brute.pos(v - h) - brute.pos(v + h), brute.neg(v + h) - brute.neg(v - h)
    least = (etas[:, None] * pos + (1 - etas[:, None]) * neg).min(axis=1)
    quotients = []
    for k in np.flatnonzero((falls > 0) & (rises > 0) & (falls + rises < 1e-3)):
        q = rises[k] / (falls[k] + rises[k])
        if (risks := q * pos + (1 - q) * neg)[k] <= risks.min():
            far = abs(etas - q) > 0.02
            quotients.append(((etas * pos[k] + (1 - etas) * neg[k] - least)[far] / (etas - q)[far] ** 2).min())
    return min(quotients)


def check_transfer(report, brute):
    bound = report.transfer_bound
    if not report.calibrated.holds:
        assert bound is None
        return
    thetas = (0.002, *np.linspace(0.02, 0.98, 49), 0.99999)
    gaps = [
        min(brute.minimum(eta, True)[0] - brute.bayes_risk(eta) for eta in ((1 + theta) / 2, (1 - theta) / 2))
        for theta in thetas
    ]
    best, power = (0, 2) if bound is None else (float(bound.constant), bound.power)
    least = min(gap / theta**power for gap, theta in zip(gaps, thetas, strict=True))
    assert best * 0.999 - 1e-6 <= least <= best * 1.01 + 0.004, (best, power, least)
    if power == 2:
        # The gap over theta tends to 0, though for the Cauchy loss only like a cube root.
        gap = min(brute.minimum(eta, True)[0] - brute.bayes_risk(eta) for eta in (0.5 + 1e-7, 0.5 - 1e-7))
        assert gap / 2e-7 < 0.1 * gaps[0] / thetas[0] + 1e-6
    if bound is not None:
        close(bound(0.3), (0.3 / best) ** (1 / power), 1e-12)
        if bound.formula is not None:
            close(bound.formula.subs(symcal.eps, 0.3), float(bound(0.3)), 1e-12)


def check_distortion(report, brute):
    if report.loss.prediction == "probability" and report.minimizer_unique.holds:
        found = max(abs(brute.minimum(eta)[1] - eta) for eta in np.linspace(1e-4, 1 - 1e-4, 150))
        assert found - 1e-5 <= float(report.distortion) <= found + 0.01, (report.distortion, found)


def check_hessian(report, brute, h=1e-3):
    for label, region in report.negative_hessian.items():
        cost, parts = getattr(brute, label), region.args if isinstance(region, sp.Union) else [region]
        ends = [[float(end) for end in part.args[:2]] for part in parts if part is not sp.S.EmptySet]
        for v in np.linspace(max(brute.low, -4), min(brute.high, 4), 30)[1:-1] + 0.00137:
            bends = [float(cost(x + h) - 2 * cost(x) + cost(x - h)) / h**2 for x in (v - 2 * h, v, v + 2 * h)]
            if max(bends) < -1e-4 or min(bends) > 1e-4:
                assert any(low < v < high for low, high in ends) == (bends[1] < 0), (label, v)


def check_proper_rule(report, brute):
    try:
        rule = report.proper_rule
    except symcal.Undecided:
        return
    if rule is not None and report.minimizer_increasing.holds:
        for q in ETAS:
            for label in ("pos", "neg"):
                expected = float(getattr(brute, label)(brute.minimum(q)[1]))
                close(as_function(getattr(rule, label), symcal.q)(q), expected, 1e-5)


CHECKS = [function for name, function in list(globals().items()) if name.startswith("check_")]
