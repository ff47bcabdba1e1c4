"""Verdicts over ranges of parameters and of K, held against the oracles at members drawn from each region."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product

import sympy as sp

import symcal
from tests.soundness import referee, vector_referee
from tests.soundness.formulas import Formula, is_enclosed, mp, mpf, number, spelled
from tests.soundness.oracle import Problem
from tests.soundness.strategies import replaced

MOST_CLASSES = 6


def values_in(region, position):
    """Each single value of a region, and a rational in each of its intervals, `position` 23rds of the way along."""
    for part in region.args if isinstance(region, sp.Union) else [region]:
        if isinstance(part, sp.Interval):
            low, high = (min(max(number(end), -50), 50) for end in (part.start, part.end))
            if (width := min(high - low, 6)) > 1e-6:
                inside = (high - width if low == -50 else low) + width * position / 23
                yield sp.Rational(str(inside)).limit_denominator(int(40 / width) + 1)
            ends = ((part.start, part.left_open), (part.end, part.right_open))
            yield from (end for end, is_open in ends if not is_open and not is_enclosed(end))
        elif isinstance(part, sp.Range):
            yield from [size for size in range(2, MOST_CLASSES + 1) if size in part][position % 2 :: 2][:2]
        elif part is not sp.S.EmptySet:
            yield from (value for value in part.args if not is_enclosed(value))


class FamilyReferee:
    """A single loss is a family with one member. The engine suggests a member's witness, and the oracle judges it."""

    def __init__(self, case, timeout):
        self.case, self.timeout, self.is_binary = case, timeout, isinstance(case.problem, Problem)
        self.report = self._analyzed(case.problem, params=dict(case.ranges))
        self.claims = (referee if self.is_binary else vector_referee).claims_of(case.problem)
        self._report_on, self._referee_of, self.compared = cache(self._analyzed), cache(self._referee), 0

    def checks(self):
        return {claim: partial(self.verdict, claim) for claim in self.claims} | {"curves": self.curves}

    def _analyzed(self, problem, **options):
        if self.is_binary:
            return symcal.analyze(problem.pos, timeout=self.timeout, **problem.arguments, **options)
        options |= {"classes": problem.classes, "sum_to_zero": problem.sum_to_zero}
        return symcal.analyze(problem.formula, timeout=self.timeout, **options)

    def _referee(self, problem):
        if self.is_binary:
            return referee.Referee(problem, self._report_on(problem), thorough=False)
        return vector_referee.VectorReferee(problem)

    def _member(self, values):
        """Its text has numbers in place of the parameters."""
        problem = self.case.problem
        if problem.classes == "K":
            problem = replace(problem, classes=int(values.get("K", 2 + self.case.position % 4)))
        for name, field in product(dict(self.case.ranges), ("pos", "neg") if self.is_binary else ("formula",)):
            problem = replace(problem, **{field: replaced(getattr(problem, field), name, spelled(values[name]))})
        return problem

    def _boxes(self, verdict, holds):
        ranges = {parameter.symbol.name: parameter.range for parameter in self.report.loss.parameters}
        if (region := verdict.holds_on if holds else verdict.fails_on) is not None:
            return [{next(iter(ranges), "K"): region}]
        if ranges and (boxes := getattr(verdict.proof, "proved" if holds else "refuted", None)) is not None:
            return [{symbol.name: values for symbol, values in box} for box in boxes]
        return [ranges] if holds and verdict.holds else []

    def _samples(self, box):
        drawn = product(*(values_in(region, self.case.position) for region in box.values()))
        return [dict(zip(box, values, strict=True)) for values in drawn][:4]

    def verdict(self, claim):
        verdict = getattr(self.report, claim)
        if "eta" in (witness := verdict.witness or {}) or "prediction" in witness:
            values = witness.get("parameters", {})
            if int(witness.get("classes", 2)) <= MOST_CLASSES and not any(map(is_enclosed, values.values())):
                size = {"K": witness["classes"]} if "classes" in witness else {}
                self._judge(self._member(values | size), claim, witness)
        for holds in (True, False):
            for values in (values for box in self._boxes(verdict, holds) for values in self._samples(box)):
                member = self._member(values)
                if holds:
                    self._judge(member, claim, None)
                elif self.case.problem.classes != "K" or "K" in values:
                    alone = getattr(self._report_on(member), claim)
                    assert alone.holds is not True, f"{claim} is refuted for a range, but proved for {member}"
                    if alone.witness:
                        self._judge(member, claim, alone.witness)
        if verdict.holds is None:
            raise symcal.Undecided(verdict.reason)

    def _judge(self, member, claim, witness):
        self.compared += 1
        judge = self._referee_of(member)
        try:
            judge.proved(claim) if witness is None else judge.refuted(claim, witness)
        except AssertionError as failure:
            failure.args = (f"{'proved' if witness is None else witness} for {member}: {failure}",)
            raise

    def curves(self):
        for values in self._samples({each.symbol.name: each.range for each in self.report.loss.parameters})[:2]:
            member = self._member(values)
            if self.is_binary:
                self._closed_forms(member, {name: number(value) for name, value in values.items()})
            else:
                self._referee_of(member).bayes_risk(self._report_on(member) if values else self.report)

    def _closed_forms(self, member, values):
        """H and the minimizer against the oracle, and psi against that of the member."""
        judge = self._referee_of(member)
        for name, variable in (("bayes_risk", "eta"), ("minimizer", "eta"), ("psi", "theta")):
            if (formula := getattr(self.report, name).formula) is None:
                continue
            function = Formula(formula, variable, **values)
            for x in (sp.Rational(2, 17), sp.Rational(9, 19), sp.Rational(23, 31)):
                with suppress(ValueError, symcal.Undecided):
                    # The formula only claims to be right where the curve is one finite number.
                    if not mp.isfinite(own := number(getattr(judge.report, name)(x))):
                        continue
                    closed, least = function(at := number(x)), judge.oracle.least(at)
                    if name == "minimizer":
                        judge.assert_optimal(at, judge.point(sp.Rational(str(closed))))
                    else:
                        expected, slack = (own, mpf(0)) if name == "psi" else (least.risk, least.slack)
                        assert referee.close(closed, expected, slack), f"{name} = {formula} at {x} for {member}"
