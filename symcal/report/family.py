"""The findings about a binary loss with free parameters: where in their ranges each claim holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import calibration
from symcal.binary.claims.record import Decision
from symcal.binary.claims.registry import claims_of
from symcal.binary.envelope import branches
from symcal.binary.family import Family, sample_boxes
from symcal.binary.family_forms import FormulaCase, formula_cases, one_formula
from symcal.binary.regret import psi_transform
from symcal.binary.regret.inverse_link import inverse_link_formula
from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.target import CLASSIFICATION, Target
from symcal.model.verdict import Verdict
from symcal.proof.cases import Assuming, fixing
from symcal.proof.rules import Conclusion
from symcal.reading.members import member
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.case_split import Case, by_cases, most_general, sample_in
from symcal.report.base import finding
from symcal.report.binary import BinaryClaims
from symcal.report.curve import Curve
from symcal.runtime.deadline import overtime, time_share
from symcal.runtime.memo import lazy
from symcal.symbolic.symbols import eta, theta
from symcal.wording.verdicts import not_decided, verdict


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
    psi_lower = _curve("psi")
    inverse_link = _curve("inverse_link")

    @finding
    def threshold(self) -> sp.Expr | None:
        """As a formula in the parameters, on the cases where there is a single one; None if there are none."""
        self._needs_two_actions()
        cases = self._formula_cases("threshold")
        if reason := next((case.reason for group in cases for case in group.cases if case.reason), None):
            raise Undecided(reason)
        known = [group for group in cases if group.formula is not None]
        if len(known) in (0, len(cases)):
            return one_formula(cases)
        return sp.Piecewise(*((group.formula, group.condition) for group in known), evaluate=False)

    @lazy
    def _family(self) -> Family:
        return self._family_of(self.loss, self._target)

    def _family_of(self, loss: Loss, target: Target) -> Family:
        return Family(loss, partial(member, loss), self._lock, target)

    @property
    def _names(self) -> str:
        return " or ".join(parameter.symbol.name for parameter in self.loss.parameters)

    def _formula_cases(self, name: str) -> list[FormulaCase]:
        cases: list[FormulaCase] = self._once(
            f"{name}.cases", lambda: formula_cases(self._family, *_CLOSED_FORMS[name])
        )
        return cases

    def _cases(self, name: str) -> list[Case[Conclusion]]:
        decide = claims_of(self.loss, self.classes, self._target)[name].throughout
        with self._working(), time_share(0.9):  # the rest is for a witness
            cases: list[Case[Conclusion]] = self._once(f"{name}.cases", lambda: self._family.cases(decide))
        return _without_specks(cases)

    def _decide(self, name: str) -> Verdict:
        decision, cases = claims_of(self.loss, self.classes, self._target)[name], self._cases(name)
        refuted = [case for case in cases if _holds(case) is False]
        if not refuted and (unknown := [case for case in cases if case.result is None]):
            refuted = self._refuting_samples(decision, unknown)
            cases = [*cases, *refuted]
        with overtime():
            proof = by_cases(cases, self._refuting_member(decision, refuted) if refuted else None)
        has_free_levels = name == "calibrated" and proof.undecided and self._target.decoder != CLASSIFICATION.decoder
        exact = self._by_levels(proof.example) if has_free_levels and proof.example else None
        with overtime():
            return verdict(exact or proof)

    def _by_levels(self, example: Assuming) -> Conclusion | None:
        from symcal.binary.targets.free_levels import by_levels

        return optional(lambda: by_levels(self.loss, self._target, self._family_of, example))

    def _refuting_member(self, decision: Decision, refuted: list[Case[Conclusion]]) -> Assuming:
        values = sample_in(box := most_general(refuted).box)
        try:
            with time_share():
                return fixing(values, decision.conclude(self._family.at_sample(box)))
        except Undecided as failure:
            return fixing(values, not_decided(failure))

    def _refuting_samples(self, decision: Decision, unknown: list[Case[Conclusion]]) -> list[Case[Conclusion]]:
        """Sampling proves nothing about a range, but one member can refute the claim."""
        with overtime():
            boxes = [box for case in unknown[:4] for box in sample_boxes(case.box)]
        with time_share(0.8):
            cases = self._family.cases(decision.throughout, within=boxes)
        return [case for case in cases if _holds(case) is False][:1]


def _holds(case: Case[Conclusion]) -> bool | None:
    return None if case.result is None else case.result.holds


def _without_specks(cases: list[Case[Conclusion]]) -> list[Case[Conclusion]]:
    """An irrational value that is decided amid undecided ones only clutters the answer."""
    kept = list(cases)
    for k, (before, case, after) in enumerate(zip(cases, cases[1:], cases[2:], strict=False), 1):
        speck = all(part.is_point and not part.low.is_Rational for part in case.box.values())
        only_refutation = _holds(case) is False and sum(_holds(other) is False for other in kept) == 1
        if speck and before.result is None and after.result is None and not only_refutation:
            kept[k] = Case(case.box, None, before.reason)
    return kept
