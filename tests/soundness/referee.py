"""Holds a report against the oracle. A proof must survive its samples, and a refutation's witness must check out."""

from fractions import Fraction

import sympy as sp

import symcal
from tests.soundness.formulas import Formula, NoValue, approach, inf, is_enclosed, mp, mpf, number, towards
from tests.soundness.oracle import BESIDE, TIE, Oracle, real

CLAIMS = (
    "continuous", "convex", "symmetric", "calibrated", "minimizer_unique", "minimizer_increasing", "ovr_consistent",
)  # fmt: skip
SCORING_CLAIMS = ("proper", "strictly_proper")
ETAS = sorted({*(Fraction(k, 20) for k in range(21)), *(Fraction(k, 100) for k in (1, 34, 49, 51, 99))})
FEW_ETAS = [Fraction(k, 20) for k in (0, 2, 7, 9, 10, 16, 20)]
THETAS = [Fraction(k, 10) for k in (1, 6, 10)]
DIGITS = mpf(10) ** -11
APART = mpf(10) ** -6


def claims_of(problem):
    return CLAIMS + (SCORING_CLAIMS if problem.variable == "q" else ())


def show(*values):
    return ", ".join(mp.nstr(value, 14) for value in values)


def close(left, right, slack=0):
    return left == right or (mp.isfinite(left - right) and abs(left - right) <= DIGITS * (1 + abs(right)) + slack)


class Referee:
    """Each check raises AssertionError at a disagreement, and Undecided where symcal declines to answer."""

    def __init__(self, problem, report, thorough=True):
        self.problem, self.report, self.oracle = problem, report, Oracle(problem, thorough)
        self.thorough, self.fractions = thorough, ETAS if thorough else FEW_ETAS
        self.etas = [real(eta) for eta in self.fractions]

    def checks(self):
        verdicts = {claim: lambda claim=claim: self.verdict(claim) for claim in claims_of(self.problem)}
        curves = (self.bayes_risk, self.minimizers, self.psi, self.threshold, self.closed_forms)
        return verdicts | {check.__name__: check for check in curves}

    def verdict(self, claim):
        verdict = getattr(self.report, claim)
        if verdict:
            self.proved(claim)
        else:
            assert verdict.witness, "a refutation has no witness"
            self.refuted(claim, verdict.witness)

    def proved(self, claim):
        getattr(self, f"_{claim}")()

    def refuted(self, claim, witness):
        getattr(self, f"_not_{claim}")(witness)

    def point(self, prediction):
        """A prediction of symcal's. At a breakpoint the last digit picks the branch, so the oracle's own is taken."""
        x = number(prediction)
        reach = mpf(10) ** (-30 if is_enclosed(prediction) else -110)
        x = next((known for known in self.oracle.breaks if abs(known - x) < reach), x)
        assert self.oracle.low <= x <= self.oracle.high, f"the prediction {prediction} is out of range"
        return x

    def assert_optimal(self, eta, x, sides=(0,)):
        """The prediction itself for the side 0, or its limit from one side."""
        oracle, least = self.oracle, self.oracle.least(eta)
        sides = [-mp.sign(x)] if mp.isinf(x) else [s for s in sides if oracle.low <= x + s * BESIDE <= oracle.high]
        limits = [oracle.risk_towards(eta, x, side) for side in sides if side]
        risks = [dip.risk - dip.slack for dip in limits] + ([oracle.risk(eta, x)] if 0 in sides else [])
        assert min(risks) <= least.risk or close(min(risks), least.risk), (
            f"at eta = {show(eta)}, {show(x)} costs {show(min(risks))} but {show(least.at)} costs {show(least.risk)}"
        )

    def attained(self, eta):
        return [dip.at for dip in self.oracle.optimal(eta) if dip.attained]

    def _continuous(self):
        for x in self.oracle.breaks:
            for side in (1, -1):
                for value, near in zip(self.oracle.costs(x), self.oracle.costs(x + side * BESIDE), strict=True):
                    assert close(value, near, APART), f"a jump at {show(x)}"

    def _not_continuous(self, witness):
        x, label = self.point(witness["prediction"]), int(witness["label"] == -1)
        near, slack = approach([self.oracle.costs(at)[label] for at in towards(x, int(witness["side"]))])
        assert self.oracle.low < x < self.oracle.high and close(near, number(witness["limit"]), slack)
        assert close(self.oracle.costs(x)[label], number(witness["value"]))
        assert abs(near - self.oracle.costs(x)[label]) > TIE

    def _excess_over_chord(self, label, a, m, b):
        fa, fm, fb = (self.oracle.costs(x)[label] for x in (a, m, b))
        return -inf if inf in (fa, fb) or fm == -inf else (fm - (fa * (b - m) + fb * (m - a)) / (b - a)) / (1 + abs(fm))

    def _convex(self):
        points = [x for x in self.oracle.points if abs(x) < 100]
        for label in (0, 1):
            for stride in (1, 2, 7):
                for a, m, b in zip(points, points[stride:], points[2 * stride :], strict=False):
                    assert not self._excess_over_chord(label, a, m, b) > TIE, f"above the chord at {show(a, m, b)}"

    def _not_convex(self, witness):
        a, m, b = map(self.point, (witness["chord"][0], witness["prediction"], witness["chord"][1]))
        assert a < m < b and self._excess_over_chord(int(witness["label"] == -1), a, m, b) > -(mpf(10) ** -140)

    def _symmetric(self):
        sums = [2 * self.oracle.risk(mpf("0.5"), x) for x in self.oracle.points if abs(x) < 4]
        assert not sums or close(min(sums), max(sums)), f"the sum runs from {show(min(sums))} to {show(max(sums))}"

    def _not_symmetric(self, witness):
        first, second = (self.oracle.risk(mpf("0.5"), self.point(x)) for x in witness["prediction"])
        assert abs(first - second) > mpf(10) ** -130

    def _calibrated(self):
        for eta in self.etas:
            if side := int(mp.sign(2 * eta - 1)):
                best, wrong = self.oracle.least(eta), self.oracle.least(eta, -side)
                assert mp.isfinite(best.risk), f"unbounded at eta = {show(eta)}"
                assert wrong.risk > best.risk + TIE, f"at eta = {show(eta)} the wrong {show(wrong.at)} is optimal"

    def _not_calibrated(self, witness):
        eta, x, side = number(witness["eta"]), self.point(witness["prediction"]), int(witness.get("side", 0))
        assert 0 <= eta <= 1 and 2 * eta != 1
        self.assert_optimal(eta, x, [side])
        if self.oracle.least(eta).risk > -inf:
            assert (x + side * BESIDE - self.oracle.boundary) * (2 * eta - 1) <= 0, "the witness is on the right side"

    def _minimizer_unique(self):
        for eta in self.etas[1:-1]:
            found = self.attained(eta)
            assert found or abs(self.oracle.least(eta).at) > 2, f"no minimizer at eta = {show(eta)}"
            assert not found or found[-1] - found[0] < APART, f"at eta = {show(eta)}: {show(found[0], found[-1])}"

    def _not_minimizer_unique(self, witness):
        eta, prediction = number(witness["eta"]), witness["prediction"]
        assert 0 < eta < 1
        if isinstance(prediction, tuple):
            first, second = map(self.point, prediction)
            assert first != second and mp.isfinite(first - second)
            self.assert_optimal(eta, first)
            self.assert_optimal(eta, second)
        else:
            self.assert_optimal(eta, self.point(prediction), [int(witness.get("side", 0))])
            found = [x for x in self.attained(eta) if mp.isfinite(self.oracle.risk(eta, x))]
            assert not found, f"at eta = {show(eta)} there is the minimizer {show(*found[:1])}"

    def _minimizer_increasing(self):
        self._minimizer_unique()
        path = [(eta, self.oracle.least(eta).at) for eta in self.etas[1:-1]]
        steps = list(zip(path, path[1:], strict=False))
        for (a, first), (b, second) in steps:
            assert first < second or abs(first) > 50 or min(first, 1 - first) < TIE, f"g stalls from {show(a, b)}"
        if self.thorough:
            self._no_jump(*max(steps[1:-1], key=lambda step: (step[1][1] - step[0][1]) / (1 + abs(step[0][1]))))

    def _no_jump(self, start, stop):
        (a, first), (b, second) = start, stop
        widths = []
        for _ in range(12):
            middle = (a + b) / 2
            x = self.oracle.least(middle).at
            a, first, b, second = (a, first, middle, x) if x - first > second - x else (middle, x, b, second)
            widths.append(second - first)
        assert widths[-1] <= widths[-7] * mpf("0.9") or widths[-1] > 10**6, f"g jumps near eta = {show(a)}"

    def _not_minimizer_increasing(self, witness):
        if "limit" in witness:
            eta, x, other = number(witness["eta"]), self.point(witness["prediction"]), self.point(witness["limit"])
            assert x != other
            self.assert_optimal(eta, x)
            self.assert_optimal(eta, other, (-1, 0, 1))
        elif isinstance(witness["eta"], tuple):
            (a, b), (first, second) = map(number, witness["eta"]), map(self.point, witness["prediction"])
            assert 0 < a < b < 1 and first >= second
            self.assert_optimal(a, first)
            self.assert_optimal(b, second)
        else:
            self._not_minimizer_unique(witness)

    def _ovr_consistent(self):
        optimal = {eta: self.oracle.optimal(real(eta)) for eta in self.fractions}
        assert all(mp.isfinite(dips[0].risk) for dips in optimal.values()), "the risk is unbounded"
        for a in optimal:
            for b in optimal:
                if a > b and a + b <= 1 <= (self.report.classes - 1) * a + b:
                    top, other = optimal[a][0].at, optimal[b][-1].at
                    assert top > other, f"eta = {a} and {b} can get {show(top, other)}"

    def _not_ovr_consistent(self, witness):
        etas, scores = list(map(number, witness["eta"])), list(map(self.point, witness["prediction"]))
        assert len(etas) == len(scores) == self.report.classes and min(etas) >= 0 and close(sum(etas), 1)
        if all(self.oracle.least(eta).risk > -inf for eta in etas):
            for eta, x, side in zip(etas, scores, witness.get("side", [0] * len(etas)), strict=True):
                self.assert_optimal(eta, x, [int(side)])
            assert any(x == max(scores) and eta < max(etas) for eta, x in zip(etas, scores, strict=True))

    def _proper(self):
        for eta in self.etas:
            self.assert_optimal(eta, eta)

    def _not_proper(self, witness):
        eta = self.point(witness["eta"])
        assert self.oracle.risk(eta, self.point(witness["prediction"])) < self.oracle.risk(eta, eta)

    def _strictly_proper(self):
        self._proper()
        for eta in self.etas:
            assert all(abs(x - eta) < mpf("0.01") for x in self.attained(eta)), f"a tie at eta = {show(eta)}"

    def _not_strictly_proper(self, witness):
        eta, x = self.point(witness["eta"]), self.point(witness["prediction"])
        assert x != eta and self.oracle.risk(eta, x) <= self.oracle.risk(eta, eta) + TIE

    def bayes_risk(self):
        for eta in FEW_ETAS:
            value, least = number(self.report.bayes_risk(eta)), self.oracle.least(real(eta))
            assert close(value, least.risk, least.slack), f"H({eta}) = {show(value)}, not {show(least.risk)}"

    def minimizers(self):
        for eta in FEW_ETAS:
            found = self.report.minimizers(eta)
            spans = [(self.point(low), self.point(high)) for low, high, _ in _spans(found)]
            for low, high, closed in _spans(found):
                low, high = self.point(low), self.point(high)
                inside = min(max(low + GOLDEN_PART * min(high - low, 1), high - 1), high) if high < inf else None
                for x in [end for end, shut in zip((low, high), closed, strict=True) if shut] + [inside]:
                    if x is not None and mp.isfinite(x):
                        self.assert_optimal(real(eta), x)
            if self.oracle.least(real(eta)).risk > -inf:
                for x in self.attained(real(eta)):
                    assert any(low - APART * (1 + abs(x)) <= x <= high + APART * (1 + abs(x)) for low, high in spans), (
                        f"g({eta}) = {found} lacks {show(x)}"
                    )
            if len(spans) == 1 and spans[0][0] == spans[0][1]:
                assert close(number(self.report.minimizer(eta)), spans[0][0])

    def psi(self):
        if any(self.oracle.least(eta).risk == -inf for eta in self.etas):
            return
        slack = max(self.oracle.least(eta, side).slack for eta in (mp.zero, mp.one) for side in (1, -1))
        low, middle, high = (number(self.report.psi(Fraction(k, 10))) for k in (5, 6, 7))
        assert 2 * middle <= low + high + DIGITS * (1 + high), f"psi is not convex: {show(low, middle, high)}"
        for theta in THETAS:
            value, upper = number(self.report.psi(theta)), self.oracle.hull(real(theta), 0)
            assert value <= upper or close(value, upper, slack), f"psi({theta}) = {show(value)} > {show(upper)}"
            assert theta < 1 or close(value, upper, slack), f"psi(1) = {show(value)}, not {show(upper)}"
            if not close(value, upper, slack) and theta == THETAS[1]:
                upper, scale = self.oracle.hull(real(theta), 5), min(self.oracle.gap(mpf("0.9")), 100)
                assert value <= upper or close(value, upper, slack), f"psi({theta}) = {show(value)} > {show(upper)}"
                assert value >= upper - (1 + scale) / 50 - slack, f"psi({theta}) = {show(value)} < {show(upper)}"

    def threshold(self):
        if (threshold := self.report.threshold) is not None:
            threshold = number(threshold)
            sides = {
                mp.sign(dip.at - self.oracle.boundary) * mp.sign(eta - threshold)
                for eta in self.etas[1:-1] if abs(eta - threshold) > APART for dip in self.oracle.optimal(eta)
            }  # fmt: skip
            assert sides in ({1}, {-1}), f"the optimum does not change sides at {show(threshold)} alone"

    def closed_forms(self):
        """Against the values of the same curves, which the other checks hold against the oracle."""
        for name, variable in (("bayes_risk", "eta"), ("minimizer", "eta"), ("psi", "theta")):
            curve = getattr(self.report, name)
            if curve.formula is not None:
                formula = Formula(curve.formula, variable)
                for x in ETAS[::2] + [Fraction(1, 2)]:
                    try:
                        value = number(curve(x))
                    except (ValueError, symcal.Undecided):
                        continue
                    if mp.isfinite(value):
                        closed, slack = value_or_limit(formula, real(x))
                        assert close(closed, value, slack), f"{name} = {formula.text} at {x} is not {show(value)}"


GOLDEN_PART = mpf("0.382")


def value_or_limit(formula, x):
    """At 0 and 1 a closed form stands for its limit."""
    try:
        if mp.isfinite(value := formula(x)):
            return value, 0
    except NoValue:
        pass
    assert x in (0, 1), f"{formula.text} has no value at {show(x)}"
    return approach([formula(x + (1 - 2 * x) * mpf(10) ** -digits) for digits in (15, 30, 45)])


def _spans(found):
    if isinstance(found, sp.Union):
        return [span for part in found.args for span in _spans(part)]
    if isinstance(found, sp.Interval):
        return [(found.start, found.end, (not found.left_open, not found.right_open))]
    return [(x, x, (True, True)) for x in found.args]
