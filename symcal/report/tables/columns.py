"""The columns of a comparison table. Each reads one finding of a report, as a formula or a few words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import sympy as sp

from symcal.binary.claims.registry import CLAIMS
from symcal.binary.regret.bregman import is_composite, is_proper
from symcal.binary.targets.actions import allowed
from symcal.binary.targets.zero_gap import bottomless
from symcal.errors import InputError, NotDefined, Undecided, hint
from symcal.model.vector_loss import VectorLoss
from symcal.report.curve import indexed, proviso
from symcal.report.family import FamilyReport
from symcal.report.scoring import ScoringFindings
from symcal.runtime.record import Record
from symcal.symbolic.symbols import HALF, eps, eta
from symcal.wording.numbers import where
from symcal.wording.plain_text import plain
from symcal.wording.reason import say

Cell: TypeAlias = sp.Expr | str

NO_FORMULA = "no closed form"
NONE = "none"
NOT_APPLICABLE = "n/a"
UNDECIDED = "undecided"
NEEDS_VALUES = "needs values"


class Column(Record):
    meaning: str
    derive: Callable[[Any], Cell]
    in_families: bool = True


def cell(report: Any, name: str) -> Cell:
    column = COLUMNS[name]
    is_vector = isinstance(report.loss, VectorLoss)
    if is_vector and name not in _OF_VECTORS and name not in report._claims:
        return NOT_APPLICABLE
    if not is_vector and not column.in_families and not isinstance(report, ScoringFindings):
        return NEEDS_VALUES
    try:
        if is_vector and name in _OF_VECTORS:
            return _OF_VECTORS[name](report) if name in report._curves else NEEDS_VALUES
        return column.derive(report)
    except Undecided as failure:
        return NONE if is_vector and isinstance(failure, NotDefined) else UNDECIDED
    except InputError:
        return NOT_APPLICABLE


def in_cases(report: Any, name: str, value: Cell) -> list[str]:
    """A line for each range of the parameters, if the formula in this cell is split by them."""
    is_by_case = isinstance(report, FamilyReport) and name in (*report._curves, *report._numbers)
    if not (is_by_case and isinstance(value, sp.Piecewise)) or len(cases := report._formula_cases(name)) == 1:
        return []
    return [f"for {case.extent}: {plain(case.formula)}" for case in cases if case.formula is not None]


def _segments(report: Any) -> tuple[Any, ...] | None:
    """Raises Undecided if the analysis failed, which is then not mistaken for a missing closed form."""
    if not isinstance(report, ScoringFindings):
        return None
    segments: tuple[Any, ...] = report._solved.envelope.segments
    return segments


def _curve(name: str) -> Callable[[Any], Cell]:
    def derive(report: Any) -> Cell:
        segments = _segments(report) or ()
        # Psi needs a finite Bayes risk at eta = 0 and 1 too, but only as far as the assumption allows them.
        if name.startswith("psi"):
            with report._working():
                if segments and any(bottomless(report._solved, allowed(report._solved))):
                    return NONE
        elif not all(segment.finite for segment in segments[1:-1]):
            return "unbounded below" if name == "bayes_risk" else NONE
        formula = getattr(report, name).formula
        return NO_FORMULA if formula is None else formula

    return derive


def _minimizer(report: Any) -> Cell:
    if (segments := _segments(report)) is not None:
        optimal = [segment.attained if segment.finite else () for segment in segments[1::2]]
        if not all(optimal):
            return "not always attained" if any(optimal) else "not attained"
        if any(len(candidates) > 1 or any(c.kind == "level" for c in candidates) for candidates in optimal):
            return "not unique"
    formula = report.minimizer.formula
    if isinstance(formula, sp.Piecewise) and len(formula.args) == 2 and not formula.args[0].expr.has(eta):
        (below, when), (above, _) = formula.args
        if when.args == (eta, HALF) and above == -below and report.minimizer_unique.holds is False:
            return above * sp.sign(2 * eta - 1)
    return NO_FORMULA if formula is None else formula


def _inverse_link(report: Any) -> Cell:
    if _segments(report) is not None and report.inverse_link.domain is sp.S.EmptySet:
        return NONE
    return NO_FORMULA if report.inverse_link.formula is None else report.inverse_link.formula


def _weight(report: Any) -> Cell:
    if isinstance(density := _curve("weight")(report), str):
        return density
    masses = (mass * sp.DiracDelta(eta - at, evaluate=False) for at, mass in report.weight.point_masses.items())
    return sp.Add(density, *masses)


def _divergence(report: Any) -> Cell:
    if not report._once("has a rule", lambda: is_proper(report._analysis) or is_composite(report._analysis)):
        return NONE
    return NO_FORMULA if report.regret.divergence is None else report.regret.divergence


def _number(name: str) -> Callable[[Any], Cell]:
    return lambda report: NONE if (value := getattr(report, name)) is None else value


def _transfer(report: Any) -> Cell:
    if (bound := report.transfer_bound) is None:
        return NONE
    return sp.Pow(eps / bound.constant, sp.Rational(1, bound.power)) if bound.formula is None else bound.formula


def _vector_risk(report: Any) -> Cell:
    """The formula says nothing of where the risk falls without bound."""
    from symcal.multiclass.transfer.psi import is_bounded_below

    if (formula := report.bayes_risk.formula) is None:
        return NO_FORMULA
    if proviso(report, "bayes_risk"):
        with report._working():
            if report.loss.parameters or not (is_bounded_below(report._problem) or report._transform):
                return UNDECIDED
    return indexed(formula)


def _vector_psi_lower(report: Any) -> Cell:
    formula = report._transform and report.psi_lower.formula
    return NO_FORMULA if formula is None else formula


_OF_VECTORS: dict[str, Callable[[Any], Cell]] = {
    "bayes_risk": _vector_risk,
    "psi": lambda report: _vector_psi_lower(report) if report._transform.exact else UNDECIDED,
    "psi_lower": _vector_psi_lower,
    "transfer_bound": _transfer,
}


def _verdict(name: str) -> Callable[[Any], Cell]:
    def derive(report: Any) -> Cell:
        verdict = getattr(report, name)
        if verdict.holds is not True and verdict.holds_on not in (None, sp.S.EmptySet):
            if not report.loss.parameters:
                if verdict.holds_on.sup == sp.oo or len(verdict.holds_on) != verdict.holds_on.sup - 1:
                    return say("for some $K$")
                return say(
                    "for $K = 2$" if (most := int(verdict.holds_on.sup)) == 2 else "for $K <= {most}$", most=most
                )
            return say("for {values}", values=where(report.loss.parameters[0].symbol, verdict.holds_on))
        if verdict.holds is False and len(report.loss.parameters) > 1:
            return "not always"
        return {True: "yes", False: "no", None: UNDECIDED}[verdict.holds]

    return derive


COLUMNS = {
    "pos": Column("the loss for a positive label", lambda report: report.loss.pos),
    "neg": Column("the loss for a negative label", lambda report: report.loss.neg),
    "minimizer": Column("the best prediction, wherever there is just one", _minimizer),
    "bayes_risk": Column("the least conditional risk", _curve("bayes_risk")),
    "psi": Column("the least excess loss at a given excess error", _curve("psi")),
    "psi_lower": Column("a proved lower bound on psi", _curve("psi_lower"), False),
    "inverse_link": Column("the probability for which a prediction is optimal", _inverse_link),
    "weight": Column("minus the second derivative of the Bayes risk", _weight, False),
    "divergence": Column("the regret, as a Bregman divergence", _divergence, False),
    "canonical_link": Column("minus the slope of the Bayes risk", _curve("canonical_link"), False),
    "pinsker_constant": Column("the best constant in Pinsker's inequality", _number("pinsker_constant"), False),
    "transfer_bound": Column("a bound on the excess error, given the excess loss", _transfer, False),
    "threshold": Column("the probability at which the decision flips", _number("threshold")),
    "distortion": Column("the largest distance of an optimal report from the truth", _number("distortion"), False),
    **{name: Column(claim.words, _verdict(name)) for name, claim in CLAIMS.items() if claim.decision is not None},
}
_ALIASES = {"phi": "pos", "g": "minimizer", "h": "bayes_risk", "link": "canonical_link", "pinsker": "pinsker_constant"}


def chosen(columns: str | Iterable[str]) -> tuple[str, ...]:
    """From a list of names, or from one string with commas."""
    if not isinstance(columns, Iterable):
        raise InputError(f"columns must be a list of names, not {type(columns).__name__}")
    names = []
    for item in [columns] if isinstance(columns, str) else columns:
        for word in filter(None, map(str.strip, str(item).split(","))):
            name = word.lower().replace("-", "_").replace(" ", "_")
            if (name := _ALIASES.get(name, name)) not in COLUMNS:
                raise InputError(f"there is no column {word!r}; {hint(name, COLUMNS, 'the columns are')}")
            names.append(name)
    if not names:
        raise InputError(f"choose at least one column of {', '.join(COLUMNS)}")
    return tuple(dict.fromkeys(names))
