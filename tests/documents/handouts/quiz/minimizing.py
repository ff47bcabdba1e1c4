"""A binary loss as a question prints it, and all that can be asked about it, from grids of floats."""

import re
from functools import cache, cached_property

import numpy as np

from tests.documents.handouts.quiz.reading import formulas, value

FAR, CLOSE = 30.0, 1e-7
ETAS = np.arange(1, 20) / 20


class GridLoss:
    def __init__(self, definition, parameters=(), scores=None):
        definition = re.sub(r"\\(begin|end)\{(gathered|aligned)\}|\\\\(?= *\\ell)|\\qquad", " ", definition)
        parts = [part.strip(" ,.") for part in re.split(r"(?:\\phi|\\ell_\{[+-]\})\([tq]\) =", definition)[1:]]
        self.v, self.parts, self.parameters = "q" if "(q) =" in definition else "t", parts, dict(parameters)
        self.low, self.edge, self.high = (0.0, 0.5, 1.0) if self.v == "q" else (-FAR, 0.0, FAR)
        if scores:
            self.low, self.high = (float(np.clip(value(end), -FAR, FAR)) for end in scores)
        self.least = cache(self._least)

    def _cost(self, part, v):
        return value(part, **{self.v: np.asarray(v, float)}, **self.parameters) + np.zeros_like(v)

    def pos(self, v):
        return self._cost(self.parts[0], v)

    def neg(self, v):
        return self._cost(self.parts[1], v) if self.parts[1:] else self.pos(-np.asarray(v))

    def risk(self, eta, v):
        v = np.where(np.isinf(v), np.sign(v) * FAR, v)
        with np.errstate(all="ignore"):
            total = (eta * self.pos(v) if eta else 0) + ((1 - eta) * self.neg(v) if eta != 1 else 0)
        return np.where(np.isnan(total), np.inf, total)

    def _least(self, eta, low=None, high=None):
        """The infimum, and where it is. A risk that still falls fast far out has no lower bound."""
        low, high = self.low if low is None else low, self.high if high is None else high
        for count in (1201, *[41] * 8):
            grid = np.linspace(low, high, count)
            best = int(np.argmin(risks := self.risk(eta, grid)))
            low, high = grid[max(best - 1, 0)], grid[min(best + 1, count - 1)]
        is_falling = abs(grid[best]) == FAR and self.risk(eta, 0.9 * grid[best]) > risks[best] + 0.1
        return -np.inf if is_falling else float(risks[best]), float(grid[best])

    def H(self, eta):
        return self.least(float(eta))[0]

    def g(self, eta):
        return self.least(float(eta))[1]

    def wrong(self, eta):
        return self.least(float(eta), *((None, self.edge) if eta > 0.5 else (self.edge, None)))[0]

    def D(self, eta, report):
        return self.risk(eta, self.g(report)) - self.H(eta)

    @cached_property
    def _gaps(self):
        thetas = np.arange(61) / 60
        gaps = [min(self.wrong(eta) - self.H(eta) for eta in ((1 - x) / 2, (1 + x) / 2)) for x in thetas[1:]]
        return thetas, np.array([0, *gaps])

    def psi(self, theta):
        """The lowest chord of the gap. The point itself joins the grid."""
        if theta < CLOSE:
            return 0.0
        thetas, gaps = self._gaps
        own = min(self.wrong(eta) - self.H(eta) for eta in ((1 - theta) / 2, (1 + theta) / 2))
        left, right = thetas < theta - CLOSE, thetas > theta + CLOSE
        share = (theta - thetas[left, None]) / (thetas[right] - thetas[left, None])
        return min(own, np.min((1 - share) * gaps[left, None] + share * gaps[right], initial=np.inf))

    def psi_inverse(self, height):
        """Of a power, continued beyond 1."""
        return (height / self.psi(1.0)) ** (1 / np.log2(self.psi(1.0) / self.psi(0.5)))

    def g_inverse(self, v):
        up, down = (cost(v + 1e-6) - cost(v - 1e-6) for cost in (self.pos, self.neg))
        return down / (down - up)

    @property
    def functions(self):
        named = {"g": self.g, "H": self.H, "C": self.risk, "D": self.D, "psi": self.psi, "wrong": self.wrong}
        return named | {"phi": self.pos, "pos": self.pos, "ginverse": self.g_inverse, "psiinverse": self.psi_inverse}

    def is_best(self, eta, v):
        is_allowed = (self.low <= np.maximum(v, -FAR)) & (np.minimum(v, FAR) <= self.high)
        return is_allowed & (self.risk(eta, v) <= self.H(eta) + 1e-10)

    def bests(self, eta):
        """The lowest and the highest. All that lies far out stands for one limit."""
        grid = np.linspace(self.low, self.high, 1201)
        found = grid[self.is_best(eta, grid)]
        found = found if len(found) else np.array([round(self.g(eta), 6)])
        found = np.where(abs(found) > FAR / 3, np.sign(found) * FAR, found)
        return found.min(), found.max()

    def claims(self):
        etas = np.arange(21) / 20
        return {
            "calibrated": lambda: all(-np.inf < self.H(eta) < self.wrong(eta) - 1e-9 for eta in etas if eta != 0.5),
            "proper": lambda: all(self.is_best(eta, eta) for eta in etas),
            "strictly": lambda: all(np.allclose(self.bests(eta), eta, atol=1e-4) for eta in etas),
            "convex": lambda: all(
                (np.diff(cost(np.linspace(self.low, self.high, 601)[1:-1]), 2) > -1e-9).all()
                for cost in (self.pos, self.neg)
            ),
            "increasing": lambda: (
                (np.diff([*map(self.g, ETAS)]) > 0).all() and all(np.ptp(self.bests(eta)) < 0.01 for eta in ETAS)
            ),
        }


_known = cache(GridLoss)


def loss_of(text, **parameters):
    definition = next(each for each in formulas(text) if re.search(r"\([tq]\) =", each))
    scores = re.search(r", for \$t \\in (?:\\left)?[\[(](.*?), (.*?)(?:\\right)?[])]\$", text)
    return _known(definition, tuple(parameters.items()), scores and scores.groups())


class GridVectorLoss:
    def __init__(self, text):
        self.formula = re.search(r"L\(y, [sp]\) = (.*?)\. ?\$", text)[1]
        self.total = 1 if "one probability" in text else 0 if "with sum zero" in text else None

    def risk(self, eta, point):
        costs = (share * value(self.formula, s=point, p=point, y=y, K=len(eta)) for y, share in enumerate(eta) if share)
        total, is_allowed = sum(costs), self.total is None or np.isclose(sum(point), self.total)
        is_allowed &= np.min(point, 0) >= -1e-12 if self.total else True
        return np.where(is_allowed & ~np.isnan(total), total, np.inf)

    def least(self, eta, on_top=None):
        free = len(eta) - (self.total is not None)
        centre = np.full((free, 1), (self.total or 0) / len(eta))
        offsets = np.mgrid[(slice(-1, 1, 9j),) * free].reshape(free, -1)
        for reach in 4 * 0.5 ** (np.arange(72) // 3):
            grid = centre + reach * offsets
            points = grid if self.total is None else np.vstack([grid, self.total - grid.sum(0)])
            risks = self.risk(eta, points)
            risks = risks if on_top is None else np.where(points[on_top] >= points.max(0) - 1e-12, risks, np.inf)
            centre = grid[:, [np.argmin(risks)]]
        return risks.min()

    def is_calibrated(self):
        """For three classes. The grid stays within 24 of the origin, so a risk below -10 has no lower bound."""
        etas = (0.4, 0.35, 0.25), (0.6, 0.3, 0.1), (0.6, 0.4, 0)
        return all(-10 < self.least(eta) < self.least(eta, on_top=1) - 1e-6 for eta in etas)
