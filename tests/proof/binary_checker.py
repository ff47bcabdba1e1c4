"""Checks the proof of a claim about a binary loss against the loss as it was read. It imports nothing of symcal.

Covers and the logic of the regimes are checked in full. Identities, risks and limits are tested at points, and the
parameters of a case at one value each. The sign proofs at the leaves are for `sign_checker`.
"""

from functools import cache
from itertools import pairwise

import pytest
import sympy as sp
from flint import arb, fmpq

from tests.proof.balls import BITS, SHARES, Evaluator, between, precision, sign, towards

HALF = arb(fmpq(1, 2))


def close(a, b):
    return a == b or (a.is_finite() and b.is_finite() and not abs(a - b) > 1e-30)


def order(a, b):
    return 0 if close(a, b) else 1 if a > b else -1


def near(a, b):
    """For limits, which are tested at a point."""
    return abs(a - b) < 1e-6 * (1 + abs(a)) if a.is_finite() and b.is_finite() else a * sign(b) > 20 or b * sign(a) > 20


def _remembered(function):
    """Balls have no hash."""
    known = {}

    def recall(*arguments):
        if (key := tuple(x.mid().str(45) if isinstance(x, arb) else x for x in arguments)) not in known:
            known[key] = function(*arguments)
        return known[key]

    return recall


class AsRead(Evaluator):
    def _computed(self, formula, known):
        def part(inner):
            return self._value(inner, known)

        if isinstance(formula, sp.Max | sp.Min):
            return (max if isinstance(formula, sp.Max) else min)(map(part, formula.args), key=arb.mid)
        if isinstance(formula, sp.Piecewise):
            return part(next(value for value, test in formula.args if test is sp.true or part(test)))
        if isinstance(formula, sp.And | sp.Or):
            return (all if isinstance(formula, sp.And) else any)(map(part, formula.args))
        if formula.is_Relational:
            return bool(formula.func(order(part(formula.lhs), part(formula.rhs)), 0))
        if formula.is_Pow and not formula.exp.is_Integer and isinstance(base := part(formula.base), arb) and base == 0:
            return arb(0) if part(formula.exp) > 0 else arb.nan()
        return super()._computed(formula, known)


def check(proofs, loss, classes=3):
    """Raises AssertionError unless each proof settles the claim that it is listed under."""

    @cache
    def at(*values):
        return _Checker(loss, AsRead({symbol: Evaluator({})(value) for symbol, value in values}))

    with precision(BITS):
        for claim, proof in proofs.items():
            if proof.rule == "by_cases":
                _by_cases(claim, proof, loss, classes, at)
            else:
                at().conclusion(claim, proof, classes)


def _by_cases(claim, proof, loss, classes, at):
    (parameter,) = loss.parameters
    cases = [(case.hypotheses[0].values, case.conclusion) for case in proof.cases]
    for found, boxes in ((True, proof.proved), (False, proof.refuted), (None, proof.undecided)):
        union = sp.Union(*(values for values, conclusion in cases if conclusion.holds is found))
        assert union == (sp.Union(boxes[0][0].values) if boxes else sp.S.EmptySet), "not the union of the cases"
    assert sp.Union(*(values for values, _ in cases)) == parameter.range, "the cases do not cover the range"
    if proof.refuted:
        assert proof.example.hypotheses[0].values.is_subset(proof.refuted[0][0].values), "not a refuted member"
        cases.append((proof.example.hypotheses[0].values, proof.example.conclusion))
    for values, conclusion in cases:
        if conclusion.holds is not None:
            ends = () if values.is_FiniteSet else values.args[:2]
            inside = sp.Rational(between(*map(Evaluator({}), ends)).str(8, radius=False)) if ends else values.args[0]
            checker = at((parameter.symbol, inside))
            checker.ranges = ((parameter.symbol, *ends),) if ends else ()
            checker.conclusion(claim, conclusion, classes)


_CONCLUDES = {
    "continuous": "pieces_meet jump",
    "convex": "curvature above_chord",
    "symmetric": "constant_sum different_sums",
    "calibrated": "optimal_on_the_right_side optimal_on_the_wrong_side unbounded_risk",
    "minimizer_unique": "one_minimizer no_minimizer several_minimizers",
    "minimizer_increasing": "increasing_arcs no_minimizer several_minimizers minimizer_jumps minimizer_does_not_grow",
    "ovr_consistent": "optimal_predictions_ordered optimal_predictions_clash",
    "proper": "honest honesty_beaten",
    "strictly_proper": "honest honesty_beaten honesty_tied",
}


class _Evidence:
    """The premises. Each is checked once."""

    def __init__(self, loss, value):
        self.read, self.value, self.v, self.ranges, self.seen = loss, value, loss.variable, (), {}
        self.low, self.high = value(loss.low), value(loss.high)
        self.edge = HALF if loss.prediction == "probability" else arb(0)
        self.best, self.costs, self.stationary = map(_remembered, (self.best, self.costs, self.stationary))

    def premises(self, rule):
        for premise in rule.premises:
            if hasattr(self, premise.rule) and id(premise) not in self.seen:
                self.premises(premise)
                getattr(self, premise.rule)(premise)
                self.seen[id(premise)] = premise

    def ends(self, cell):
        return self.value(cell.low), self.value(cell.high)

    def cover(self, cells, low, high):
        ends = [end for cell in cells for end in self.ends(cell)]
        assert all(map(close, [low, *ends[1::2]], [*ends[::2], high])), "the cells do not cover"
        assert all(order(a, b) <= 0 for a, b in pairwise(ends)), "the cells are out of order"

    def partial_losses(self, loss):
        self.pieces, self.points = loss.pieces, loss.points
        assert loss.ranges == self.ranges and close(self.value(loss.boundary), self.edge), "other hypotheses"
        self.cover(loss.pieces, self.low, self.high)
        assert len(loss.points) == len(loss.pieces) - 1 + self.low.is_finite() + self.high.is_finite()
        for cell in (*loss.pieces, *loss.points):
            low, high = self.ends(cell)
            for x in (low,) if cell.low == cell.high else (between(low, high, share) for share in SHARES):
                for own, read in ((cell.pos, self.read.pos), (cell.neg, self.read.neg)):
                    expected = self.value(read, {self.v: x})
                    assert not expected.is_finite() or close(self.value(own, {self.v: x}), expected), "another loss"

    def piece(self, x):
        return next(piece for piece in self.pieces if x < self.value(piece.high))

    def costs(self, x, side=0):
        """At a prediction, or very near it."""
        if side or not x.is_finite():
            inner = x + side if x.is_finite() else arb(0)
            found = (
                self.derivatives(towards(x, inner, k), 0) for k in ((140, 60) if x.is_finite() else (60, 20, 6, 3))
            )
            return next(pair for pair in found if all(cost.rad() < 1e-9 * (1 + abs(cost.mid())) for cost in pair))
        point = next((point for point in self.points if close(self.value(point.low), x)), None)
        return self.derivatives(x, 0) if point is None else (self.value(point.pos), self.value(point.neg))

    def derivatives(self, x, k):
        formulas = self.piece(x).pos, self.piece(x).neg
        if not k:
            return [self.value(formula, {self.v: x}) for formula in formulas]
        return [k * self.value.taylor(formula, self.v, x, k + 1)[k] for formula in formulas]

    def risk(self, eta, x, side=0):
        weights = zip((eta, 1 - eta), self.costs(x, side), strict=True)
        return sum(weight * cost for weight, cost in weights if not close(weight, arb(0)))

    def table(self, table, low, high, function):
        """The signs that a table of this function has on an interval."""
        start, stop = self.ends(table)
        assert order(start, low) <= 0 <= order(stop, high), "the table is too short"
        x = between(low, high)
        assert close(self.value(table.function, {table.variable: x}), function(x)), "a table of another function"
        zeros = list(map(self.value, table.zeros))
        return table.signs[sum(order(z, low) <= 0 for z in zeros) : sum(order(z, high) < 0 for z in zeros) + 1]

    def slope_signs(self, slopes):
        def wronskian(x):
            (pos, neg), (pos_bend, neg_bend) = self.derivatives(x, 1), self.derivatives(x, 2)
            return neg * pos_bend - pos * neg_bend

        self.stretches = slopes.stretches
        self.cover(slopes.stretches, self.low, self.high)
        for s in slopes.stretches:
            low, high = self.ends(s)
            assert not any(order(low, self.value(p.low)) < 0 < order(high, self.value(p.low)) for p in self.points)
            for k, expected in enumerate((s.pos, s.neg)):
                assert self.table(s.slopes[k], low, high, lambda x, k=k: self.derivatives(x, 1)[k]) == (expected,)
            if len(s.turning) == 2:
                (a,), (b,) = (
                    self.table(s.turning[k], low, high, lambda x, k=k: self.derivatives(x, 2)[k]) for k in (0, 1)
                )
                assert a * b >= 0 and s.w == s.neg * (a or b), "the sign of W does not follow"
            elif s.pos * s.neg < 0:
                assert self.table(s.turning[0], low, high, wronskian) == (s.w,), "the sign of W does not follow"
            turning = "straight" if not s.w else "arc" if s.w == s.neg else "ridge"
            assert s.kind == (turning if s.pos != s.neg else "slope" if s.pos else "level"), "another kind"

    def stationary(self, eta, start, stop):
        """The minimum of the risk inside an arc, by Newton's method with a bracket; None if there is none."""

        middle = between(start, stop)

        def slope(x, k=1):
            pos, neg = self.derivatives(x, k)
            return eta * pos + (1 - eta) * neg

        low, high = (
            next((x for k in (1, 3, 6, 60) if slope(x := towards(end, middle, k)) * side > 1e-35), None)
            for end, side in ((start, -1), (stop, 1))
        )
        while low is not None and high is not None:
            low, high = (middle, high) if (rise := slope(middle)) < 0 else (low, middle)
            if abs(step := (rise / slope(middle, 2)).mid()) < 1e-12 * abs(middle) + 1e-30 or high - low < 1e-30:
                return middle
            middle = (middle - step if low < middle - step < high else (low + high) / 2).mid()
        return None

    def place(self, choice, eta):
        if choice.kind == "arc":
            return self.stationary(eta, *self.ends(choice)), 0
        return self.value(choice.low) if choice.low == choice.high else between(*self.ends(choice)), choice.side

    def best(self, eta):
        """Over all local minima that the slopes allow, with no use of the regimes; and the places that attain it."""
        places = [(self.value(point.low), 0) for point in self.points]
        for s in self.stretches:
            low, high = self.ends(s)
            inner = self.stationary(eta, low, high) if s.kind == "arc" else between(low, high)
            places += [(low, 1), (high, -1), *([] if inner is None else [(inner, 0)])]
        risks = [self.risk(eta, *place) for place in places]
        best = min(risks, key=arb.mid)
        return best, [x for (x, side), risk in zip(places, risks, strict=True) if not side and close(risk, best)]

    def sample(self, regime):
        return self.value(regime.low) if regime.low == regime.high else between(*self.ends(regime))

    def risk_comparison(self, rule):
        cuts = [self.value(cut) for cut in (rule.low, *rule.zeros, rule.high)]
        for (low, high), expected in zip(pairwise(cuts), rule.signs, strict=True):
            eta = between(low, high)
            first, second = (self.risk(eta, *self.place(choice, eta)) for choice in (rule.first, rule.second))
            assert sign(first - second) == expected if expected else near(first, second), "the other risk is lower"
            if rule.method == "along the arc":
                (pos, neg), x = self.costs(*self.place(rule.second, eta)), self.place(rule.first, eta)[0]
                slope = self.value(rule.table.function, {self.v: x})
                assert near(slope, arb.__sub__(*self.costs(x)) - (pos - neg)), "a table of another function"
            if rule.method == "closed form":
                assert near(self.value(rule.table.function, {rule.table.variable: eta}), first - second)

    def lower_envelope(self, envelope):
        self.cover(envelope.regimes, arb(0), arb(1))
        assert [r.low == r.high for r in envelope.regimes] == [k % 2 == 0 for k in range(len(envelope.regimes))]
        for regime in envelope.regimes:
            best, attaining = self.best(eta := self.sample(regime))
            assert regime.choices and (best > -20 or best.is_finite() and best > -1e6) == regime.finite
            if regime.finite:
                assert all(near(self.risk(eta, *self.place(c, eta)), best) for c in regime.choices), "not optimal"
                spans = [self.ends(choice) for choice in regime.choices if not choice.side]
                assert all(any(order(a, x) <= 0 <= order(b, x) for a, b in spans) for x in attaining), "not listed"

    def second_derivatives(self, rule):
        for k, tables in enumerate((rule.pos, rule.neg)):
            for piece, table in zip(self.pieces, tables, strict=True):
                assert -1 not in self.table(table, *self.ends(piece), lambda x, k=k: self.derivatives(x, 2)[k])
        assert len(rule.corners) == 2 * len(self.pieces) - 2
        for label, at, *slopes in rule.corners:
            left, right = map(self.value, slopes)
            around = (self.derivatives(self.value(at) + side * arb(2) ** -100, 1)[label == "neg"] for side in (-1, 1))
            assert all(map(near, (left, right), around)) and order(left, right) <= 0, "the slope drops"

    def falling_difference(self, rule):
        for piece, table in zip(self.pieces, rule.slopes, strict=True):
            assert self.table(table, *self.ends(piece), lambda x: arb.__sub__(*self.derivatives(x, 1))) == (-1,)
        assert not self.jumps()

    def jumps(self):
        inner = (self.value(piece.low) for piece in self.pieces[1:])
        return any(not all(map(near, self.costs(x), self.costs(x, side))) for x in inner for side in (-1, 1))


class _Checker(_Evidence):
    """The conclusions."""

    def conclusion(self, claim, proof, classes):
        self.claim, self.classes = claim, classes
        self.premises(proof)
        if proof.rule not in ("fails_throughout", "ordered_optima"):
            assert proof.rule in _CONCLUDES[claim].split(), "it answers another claim"
        getattr(self, "concludes_" + proof.rule)(proof)

    def concludes_fails_throughout(self, proof):
        """The premises of a proof are there, and its last inference fails. Convexity has only its member."""
        is_envelope = proof.grounds.rule == "lower_envelope"
        if self.claim == "convex" or ("proper" in self.claim and not is_envelope):
            return
        fields = {"envelope": proof.grounds, "strictly": self.claim != "proper", "classes": self.classes, "value": None}
        with pytest.raises(AssertionError):
            getattr(self, "concludes_" + _CONCLUDES[self.claim].split()[0])(type("Attempt", (), fields))

    def concludes_ordered_optima(self, proof):
        assert self.claim in ("calibrated", "minimizer_unique", "minimizer_increasing", "ovr_consistent")
        if "minimizer" in self.claim:
            assert all(s.kind in ("arc", "slope") for s in proof.slopes.stretches)
        if self.claim == "calibrated":
            x = between(self.low, self.high)
            assert proof.mirrored and close(self.costs(x)[0], self.costs(2 * self.edge - x)[1])

    def concludes_pieces_meet(self, proof):
        assert not self.jumps()

    def concludes_jump(self, proof):
        at, k = self.value(proof.at), proof.label == "neg"
        value, limit = self.value(proof.value), self.value(proof.limit)
        assert close(self.costs(at)[k], value) and near(self.costs(at, proof.side)[k], limit) and order(value, limit)

    def concludes_curvature(self, proof):
        assert not self.jumps()

    def concludes_above_chord(self, proof):
        a, m, b = points = list(map(self.value, proof.points))
        left, middle, right = (self.costs(x)[proof.label == "neg"] for x in points)
        assert close(a + b, 2 * m) and 2 * middle > left + right

    def concludes_constant_sum(self, proof):
        places = [between(*self.ends(piece), share) for piece in self.pieces for share in SHARES]
        sums = [sum(self.costs(x)) for x in (*places, *(self.value(point.low) for point in self.points))]
        assert all(close(total, sums[0] if proof.value is None else self.value(proof.value)) for total in sums)

    def concludes_different_sums(self, proof):
        sums = [sum(self.costs(self.value(x))) for x in proof.points]
        assert all(map(close, sums, map(self.value, proof.sums))) and order(*sums)

    def side(self, choice):
        low, high = (order(end, self.edge) for end in self.ends(choice))
        return low or high or choice.side

    def concludes_optimal_on_the_right_side(self, proof):
        for regime in proof.envelope.regimes:
            low, high = (order(end, HALF) for end in self.ends(regime))
            assert low * high >= 0
            assert not (low or high) or (regime.finite and all(self.side(c) == (low or high) for c in regime.choices))

    def is_optimal(self, eta, prediction, side=0):
        eta = self.value(eta)
        return near(self.risk(eta, self.value(prediction), side), self.best(eta)[0])

    def concludes_optimal_on_the_wrong_side(self, proof):
        decision = order(self.value(proof.prediction), self.edge) or proof.side
        assert self.is_optimal(proof.eta, proof.prediction, proof.side) and proof.is_tie == (not decision)
        assert order(self.value(proof.eta), HALF) not in (0, decision)

    def concludes_unbounded_risk(self, proof):
        assert self.risk(self.value(proof.eta), self.value(proof.prediction), proof.side) < -20

    def sole(self, regime):
        attained = [choice for choice in regime.choices if not choice.side]
        assert len(attained) == 1 and attained[0].kind in ("point", "arc"), "not one minimizer"
        return attained[0]

    def concludes_one_minimizer(self, proof):
        assert all(map(self.sole, proof.envelope.regimes[1:-1]))

    def concludes_no_minimizer(self, proof):
        assert not self.best(self.value(proof.eta))[1] and 0 < proof.eta < 1

    def concludes_several_minimizers(self, proof):
        assert all(self.is_optimal(proof.eta, x) for x in proof.prediction) and order(
            *map(self.value, proof.prediction)
        )

    def rises(self, choice):
        return choice.kind == "arc" and next(s.w for s in self.stretches if s.low == choice.low) > 0

    def concludes_increasing_arcs(self, proof):
        choices = list(map(self.sole, proof.envelope.regimes[1:-1]))
        assert all(map(self.rises, choices[::2])) and all(a == b or a.high == b.low for a, b in pairwise(choices))

    def concludes_minimizer_jumps(self, proof):
        assert self.is_optimal(proof.eta, proof.prediction) and order(*map(self.value, (proof.prediction, proof.limit)))

    def concludes_minimizer_does_not_grow(self, proof):
        assert all(map(self.is_optimal, proof.eta, proof.prediction))
        assert order(*map(self.value, proof.eta)) < 0 <= order(*map(self.value, proof.prediction))

    def concludes_optimal_predictions_ordered(self, proof):
        """For the largest probabilities of each regime, and the smallest that can go with them."""
        regimes = proof.envelope.regimes
        assert proof.classes == self.classes and all(regime.finite for regime in regimes)
        shares = (fmpq(1, 10**6), *SHARES, 1 - fmpq(1, 10**6))
        places = [(between(*self.ends(r), share), r) for r in regimes[1::2] for share in shares]
        places += [(self.sample(r), r) for r in regimes[::2]]
        for (a, top), (b, other) in ((first, second) for first in places for second in places):
            if a > b and order(a + b, arb(1)) <= 0 <= order((self.classes - 1) * a + b, arb(1)):
                lowest, highest = top.choices[0], other.choices[-1]
                gap = order(self.value(lowest.low), self.value(highest.high))
                touching = lowest.low != lowest.high or highest.low != highest.high or lowest.side > highest.side
                assert self.rises(lowest) if lowest == highest else gap > 0 or (gap == 0 and touching), "a clash"

    def concludes_optimal_predictions_clash(self, proof):
        etas, (a, b, *_) = list(map(self.value, proof.eta)), map(self.value, proof.prediction)
        assert len(etas) == self.classes and close(sum(etas), arb(1))
        if proof.cause is not None:
            return self.concludes_unbounded_risk(proof.cause)
        assert all(map(self.is_optimal, proof.eta, proof.prediction, proof.side))
        assert all(order(etas[0], eta) >= 0 for eta in etas) and order(*etas[:2]) > 0
        assert (order(a, b) or proof.side[0] - proof.side[1]) <= 0, "the likeliest class wins"

    def concludes_honest(self, proof):
        assert proof.strictly == (self.claim == "strictly_proper")
        for regime in proof.envelope.regimes:
            assert near(self.risk(eta := self.sample(regime), eta), self.best(eta)[0])
            assert not proof.strictly or self.sole(regime)

    def concludes_honesty_beaten(self, proof):
        eta = self.value(proof.eta)
        assert self.risk(eta, self.value(proof.prediction)) < self.risk(eta, eta)

    def concludes_honesty_tied(self, proof):
        assert self.is_optimal(proof.eta, proof.prediction) and order(*map(self.value, (proof.eta, proof.prediction)))
