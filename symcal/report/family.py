"""The findings about a binary loss with free parameters: where in their ranges each claim holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import calibration
from symcal.binary.claims.registry import claims_of
from symcal.binary.envelope import branches
from symcal.binary.family import Family, sample_boxes
from symcal.binary.family_forms import FormulaCase, formula_cases, one_formula
from symcal.binary.regret import psi_transform
from symcal.binary.regret.inverse_link import inverse_link_formula
from symcal.errors import InputError, Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import step
from symcal.reading.members import member
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.case_split import Case, merged_boxes, union_of
from symcal.report.base import finding
from symcal.report.binary import BinaryClaims
from symcal.report.curve import Curve
from symcal.runtime.deadline import overtime, time_share
from symcal.runtime.memo import lazy
from symcal.symbolic.symbols import eta, theta
from symcal.wording.plain_text import plain, plain_set


@dataclass(frozen=True)
class Outcome:
    """A claim on one box of parameter values."""

    values: tuple[tuple[sp.Symbol, sp.Set], ...]
    holds: bool | None


def _threshold(analysis: Analysis) -> sp.Expr | None:
    crossing = calibration.threshold(analysis)
    return None if crossing is None else branches.closed(expression(crossing))


# Each with its variable; None stands for the prediction.
_CLOSED_FORMS: dict[str, tuple[Callable[[Analysis], sp.Expr | None], sp.Symbol | None]] = {
    "minimizer": (branches.minimizer_formula, eta),
    "bayes_risk": (branches.bayes_risk_formula, eta),
    "psi": (psi_transform.psi_formula, theta),
    "threshold": (_threshold, eta),
    "inverse_link": (inverse_link_formula, None),
}


def _curve(name: str) -> finding[Curve]:
    def build(report: FamilyReport) -> Curve:
        def evaluate(_: Any) -> sp.Expr:
            raise InputError(
                f"{name} has no numeric value while {report._names} is free; use .formula, or give a value"
            )

        return Curve(report, name, evaluate, lambda: one_formula(report._formula_cases(name)))

    return finding(build)


class FamilyReport(BinaryClaims):
    """Its curves have a `formula`, split by case, and no numeric values."""

    _curves = ("minimizer", "bayes_risk", "psi", "inverse_link")
    _numbers = ("threshold",)

    minimizer = _curve("minimizer")
    bayes_risk = _curve("bayes_risk")
    psi = _curve("psi")
    inverse_link = _curve("inverse_link")

    @finding
    def threshold(self) -> sp.Expr | None:
        """As a formula in the parameters, on the cases where there is a single one; None if there are none."""
        cases = self._formula_cases("threshold")
        if reason := next((case.reason for group in cases for case in group.cases if case.reason), None):
            raise Undecided(reason)
        known = [group for group in cases if group.formula is not None]
        if len(known) in (0, len(cases)):
            return one_formula(cases)
        return sp.Piecewise(*((group.formula, group.condition) for group in known), evaluate=False)

    @lazy
    def _family(self) -> Family:
        return Family(self.loss, partial(member, self.loss))

    @property
    def _names(self) -> str:
        return " or ".join(parameter.symbol.name for parameter in self.loss.parameters)

    def _formula_cases(self, name: str) -> list[FormulaCase]:
        cases: list[FormulaCase] = self._once(
            f"{name}.cases", lambda: formula_cases(self._family, *_CLOSED_FORMS[name])
        )
        return cases

    def _cases(self, name: str) -> list[Case[bool]]:
        flaw = claims_of(self.loss, self.classes)[name].flaw
        with self._working(), time_share(0.9):  # the rest is for a witness
            cases: list[Case[bool]] = self._once(f"{name}.cases", lambda: self._family.cases(lambda a: flaw(a) is None))
        return cases

    def _decide(self, name: str) -> Verdict:
        cases = without_specks(self._cases(name))
        proved, refuted, unknown = ([case for case in cases if case.result is value] for value in (True, False, None))
        if unknown and not refuted:
            refuted = self._refuting_samples(name, unknown)
        with overtime():
            return self._verdict(name, cases, proved, refuted, unknown)

    def _verdict(
        self,
        name: str,
        cases: list[Case[bool]],
        proved: list[Case[bool]],
        refuted: list[Case[bool]],
        unknown: list[Case[bool]],
    ) -> Verdict:
        outcomes = (Outcome(tuple((s, part.values) for s, part in c.box.items()), c.result) for c in cases)
        steps = (step("parameter_cases", outcomes=tuple(outcomes)),)
        sets = (union_of(proved), union_of(refuted)) if len(self.loss.parameters) == 1 else (None, None)
        reason = self._extent(proved, refuted, unknown)
        if not refuted:
            return Verdict(None if unknown else True, f"{reason}.", None, steps, *sets)
        box = min(refuted, key=lambda case: any(part.is_point for part in case.box.values())).box
        values = {symbol.name: part.sample for symbol, part in box.items()}
        try:
            with time_share():
                example = claims_of(self.loss, self.classes)[name].verdict(self._family.at_sample(box))
        except Undecided:
            return Verdict(False, f"{reason}.", {"parameters": values}, steps, *sets)
        setting = ", ".join(f"{symbol} = {plain(value)}" for symbol, value in values.items())
        reason = f"{reason}; for {setting}: {example.reason[0].lower()}{example.reason[1:]}"
        return Verdict(
            False, reason, {**(example.witness or {}), "parameters": values}, (*steps, *example.steps), *sets
        )

    def _refuting_samples(self, name: str, unknown: list[Case[bool]]) -> list[Case[bool]]:
        """Sampling proves nothing about a range, but one member can refute the claim."""
        flaw = claims_of(self.loss, self.classes)[name].flaw
        with overtime():
            boxes = [box for case in unknown[:4] for box in sample_boxes(case.box)]
        with time_share(0.8):
            cases = self._family.cases(lambda analysis: flaw(analysis) is None, within=boxes)
        return [case for case in cases if case.result is False][:1]

    def _extent(self, proved: list[Case[bool]], refuted: list[Case[bool]], unknown: list[Case[bool]]) -> str:
        if not unknown and not (proved and refuted):
            return f"It {'holds' if proved else 'fails'} for all {_where(proved or refuted)}"
        if not unknown:
            return f"It holds only for {_where(proved)}"
        parts = [f"{verb} for {_where(cases)}" for verb, cases in (("holds", proved), ("fails", refuted)) if cases]
        parts.append(f"is not decided for {_where(unknown)} ({unknown[0].reason})")
        advice = f"; give {self._names} a value" if len(self.loss.parameters) > 1 else ""
        return f"It {', and '.join(parts)}{advice}"


def without_specks(cases: list[Case[bool]]) -> list[Case[bool]]:
    """An irrational value that is decided amid undecided ones only clutters the answer."""
    kept = list(cases)
    for k, (before, case, after) in enumerate(zip(cases, cases[1:], cases[2:], strict=False), 1):
        speck = all(part.is_point and not part.low.is_Rational for part in case.box.values())
        only_refutation = case.result is False and sum(other.result is False for other in kept) == 1
        if speck and before.result is None and after.result is None and not only_refutation:
            kept[k] = Case(case.box, None, before.reason)
    return kept


def _where(cases: list[Case[Any]]) -> str:
    return " or ".join(
        " and ".join(plain_set(symbol.name, values) for symbol, values in box.items()).replace("==", "=")
        for box in merged_boxes(cases)
    )
