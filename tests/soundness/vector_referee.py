"""Holds verdicts on a multiclass loss against the oracle. Each check raises AssertionError at a disagreement."""

from fractions import Fraction

import numpy as np

from tests.soundness.vector_oracle import FAR, VectorOracle

ROUNDING = 1e-9
# How far the search may stop above the least risk.
SHORTFALL = 2e-3


def claims_of(problem):
    return ("calibrated", "proper", "strictly_proper") if problem.on_simplex else ("calibrated",)


def truths(classes):
    """Each has one likeliest class: with a majority or without, first or last, and with impossible classes."""
    counts = [[*range(classes + 6, 6, -1)], [*range(1, classes), 3 * classes], [4, 5, *[0] * classes][:classes]]
    counts += [[0, *[0] * (classes - 2), 1], [9, *[1] * (classes - 2), 8]]
    return [tuple(Fraction(count, sum(row)) for count in row) for row in counts]


def floats(vector):
    return tuple(float(np.clip(float(entry), -FAR, FAR)) for entry in vector)


def at_most(left, right, slack):
    return left <= right + slack * (1 + min(abs(right), 1e6))


class VectorReferee:
    """Before it calls a search's result a disagreement, it searches harder."""

    def __init__(self, problem):
        self.problem, self.oracle, self.etas = (
            problem,
            VectorOracle(problem),
            list(map(floats, truths(problem.classes))),
        )

    def proved(self, claim):
        for eta in self.etas:
            getattr(self, f"_{claim}")(eta)

    def refuted(self, claim, witness):
        eta = floats(witness["eta"])
        assert len(eta) == self.problem.classes and min(eta) >= 0 and abs(sum(eta) - 1) < ROUNDING
        if claim == "calibrated":
            self._not_calibrated(eta, witness)
        else:
            lie, truth = (self.oracle.risk(eta, report) for report in (floats(witness["prediction"]), eta))
            assert witness["prediction"] != witness["eta"] and at_most(lie, truth, 1e-13), f"{lie} > {truth}"

    def _least(self, eta, likeliest, **options):
        tops = [k for k, share in enumerate(eta) if (share == max(eta)) == likeliest]
        return min(self.oracle.least(eta, top, **options) for top in tops)

    def _calibrated(self, eta):
        assert not self.oracle.is_unbounded(eta), f"the risk is unbounded at {eta}"
        wrong = self._least(eta, False)
        assert any(self._least(eta, True, effort=effort) < wrong - 1e-12 for effort in (1, 4)), (
            f"at {eta} a wrong class on top costs {wrong}, and the right one {self._least(eta, True, effort=4)}"
        )

    def _not_calibrated(self, eta, witness):
        if self.oracle.is_unbounded(eta):
            return
        assert min(eta) < max(eta), "every class is a likeliest one"
        right, point = self._least(eta, True), np.array(floats(witness.get("prediction", ())))
        if "side" in witness:
            point = point + 1e-12 * np.array(floats(witness["side"]))
        hint = tuple(point) or tuple(FAR / 2 * entry for entry in floats(witness.get("direction", ())))
        # In floats, a prediction at a jump may land on either side of it.
        if len(point) and max(abs(point)) < FAR and " if " not in self.problem.formula.replace(" if k ", ""):
            own = self.oracle.risk(eta, point)
            assert at_most(own, right, 1e-5), f"at {eta}, {point} costs {own} and the right class {right}"
        assert any(at_most(self._least(eta, False, hint=hint, effort=n), right, SHORTFALL) for n in (1, 4)), (
            f"at {eta} the right class on top costs {right}, and a wrong one {self._least(eta, False, effort=4)}"
        )

    def _proper(self, eta):
        truth, least = self.oracle.risk(eta, eta), self.oracle.least(eta, hint=eta)
        assert at_most(truth, least, ROUNDING), f"at {eta} the truth costs {truth} and another report {least}"

    def _strictly_proper(self, eta):
        self._proper(eta)
        reports = self.oracle.placed(self.oracle.lattice)
        far = reports[:, abs(reports - np.array(eta)[:, None]).max(axis=0) > 0.05]
        assert self.oracle.risks(eta, far).min() > self.oracle.risk(eta, eta) + 1e-13, f"a tie at {eta}"

    def bayes_risk(self, report):
        for exact in truths(self.problem.classes)[1:3]:
            value, eta = float(report.bayes_risk(exact)), floats(exact)
            assert at_most(value, self.oracle.least(eta), ROUNDING), f"H{eta} = {value} > {self.oracle.least(eta)}"
            if value > -np.inf:
                # A risk that falls like 1/t is still well above its limit at the edge of the search.
                slack = SHORTFALL + self.oracle.least(eta, reach=FAR / 4) - self.oracle.least(eta)
                assert any(at_most(self.oracle.least(eta, effort=n), value, abs(slack) + SHORTFALL) for n in (1, 4)), (
                    f"H{eta} = {value} < {self.oracle.least(eta, effort=4)}"
                )
