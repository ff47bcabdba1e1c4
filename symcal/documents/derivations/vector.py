"""The derivation for a loss of a whole vector: the results, and then the proof of each."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symcal.documents.latex.text import Tex
from symcal.documents.narration.multiclass import NarratedCase, Narrator, as_interval, defined, valued
from symcal.documents.options import DocumentOptions
from symcal.documents.plots.simplex import Picture, simplex_picture
from symcal.documents.rendering import Document, render
from symcal.errors import InputError, Undecided
from symcal.model.vector_loss import K, with_values, y
from symcal.model.verdict import Verdict
from symcal.multiclass.closed_forms import bayes_source
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.small_fractions import spread
from symcal.multiclass.properness import proper
from symcal.proof.cases import ByCases
from symcal.proof.multiclass_certificates import Unbounded
from symcal.proof.steps import Named, chain
from symcal.reals.case_split import stretches
from symcal.report.workbench import Workbench

_LONGEST_VECTOR = 12
_WORDS = {
    "calibrated": ("classification-calibrated", "Is it classification-calibrated?", "Calibration"),
    "proper": ("proper", "Are the true probabilities optimal (proper)?", "Properness"),
    "strictly_proper": ("strictly proper", "Are they the only optimum (strictly proper)?", "Strict properness"),
}


@dataclass(frozen=True)
class ClaimSection:
    adjective: str
    question: str
    heading: str
    verdict: Verdict
    variable: sp.Symbol | None
    regions: tuple[tuple[str, sp.Set], ...]
    counterexample: dict[str, Any] | None
    cases: tuple[NarratedCase, ...] = ()


def _setting(report: Any, witness: dict[str, Any]) -> tuple[sp.Eq, ...]:
    values = [
        (parameter.symbol, witness.get("parameters", {}).get(parameter.symbol.name))
        for parameter in report.loss.parameters
    ]
    return tuple(
        sp.Eq(symbol, value, evaluate=False)
        for symbol, value in (*values, (K, witness.get("classes")))
        if value is not None
    )


def _claim(report: Any, name: str) -> ClaimSection:
    verdict = getattr(report, name)
    regions: list[tuple[str, sp.Set]] = []
    variable = None
    if isinstance(proof := verdict.proof, ByCases) and proof.regions:
        variable = proof.cases[0].hypotheses[0].symbol
        answers = {"yes": proof.proved, "no": proof.refuted, "not decided": proof.undecided}
        regions = [(word, box[0].values) for word, boxes in answers.items() for box in boxes]
    witness, shown = verdict.witness or {}, None
    adjective, question, heading = map(Tex, _WORDS[name])
    if 0 < len(witness.get("eta", ())) <= _LONGEST_VECTOR and not (
        name == "strictly_proper" and witness == report.proper.witness
    ):
        shown = {key: witness.get(key) for key in ("eta", "prediction", "side")} | {
            "setting": _setting(report, witness)
        }
    return ClaimSection(
        adjective,
        question,
        heading,
        verdict,
        variable,
        tuple((word, as_interval(values)) for word, values in regions),
        shown,
    )


def _parts(claims: dict[str, ClaimSection]) -> list[ClaimSection]:
    """Properness comes first, as calibration may follow from it. Of its two forms, the one that says more is enough."""
    order = ["calibrated"]
    if "proper" in claims:
        weak, strict = claims["proper"].verdict, claims["strictly_proper"].verdict
        alike = (weak.holds, weak.holds_on, weak.fails_on) == (strict.holds, strict.holds_on, strict.fails_on)
        order[:0] = ["proper", "strictly_proper"] if not alike else ["strictly_proper" if strict.holds else "proper"]
    narrator, parts = Narrator(after_properness="proper" in claims), []
    for name in order:
        proof = claims[name].verdict.proof
        cases = () if proof is None else tuple(narrator.cases(proof))
        parts.append(replace(claims[name], cases=cases if any(case.holds is not None for case in cases) else ()))
    return parts


def _member(report: Any) -> tuple[Any, dict[sp.Symbol, sp.Expr]]:
    """One loss of a family: that of the counterexample, if there is one."""
    chosen = (report.calibrated.witness or {}).get("parameters", {})
    values = {
        parameter.symbol: chosen.get(
            parameter.symbol.name, stretches(parameter.range)[len(stretches(parameter.range)) // 2].sample
        )
        for parameter in report.loss.parameters
    }
    return with_values(report.loss, values), values


def _picture(report: Any) -> Picture | None:
    if report.classes not in (3, "K"):
        return None
    try:
        loss, values = _member(report)
        verdict = (
            report.calibrated
            if report.classes == 3 and not values
            else type(report)(loss, timeout=Workbench(report).timeout).calibrated
        )
        if verdict.proof and any(isinstance(part, Unbounded) for part in verdict.proof.steps):
            return None
        setting = tuple(sp.Eq(symbol, value, evaluate=False) for symbol, value in values.items())
        with Workbench(report).working():
            return simplex_picture(Problem(loss, 3), verdict.holds, (verdict.witness or {}).get("eta"), setting)
    except (Undecided, InputError):
        return None


def _example(report: Any, options: DocumentOptions) -> dict[str, Any] | None:
    """At the probabilities that were asked for, or else at those of the counterexample or at ordinary ones."""
    eta, ties, witness = options.eta, options.ties or "first", report.calibrated.witness or {}
    if eta is None:
        classes = 3 if report.classes == "K" else report.classes
        if report.loss.parameters or classes > _LONGEST_VECTOR:
            return None
        eta = witness.get("eta") or spread([sp.Rational(3, 5), sp.Rational(3, 10)][: classes - 1], classes)
    try:
        found = report.example(eta, ties=ties)
        if options.ties is None and found.excess == 0:
            found = max(found, report.example(eta, ties="last"), key=lambda example: example.excess)
    except Undecided:
        if options.eta is None:
            return None
        raise
    prediction: Vector = (
        found.prediction if found.exact else tuple(sp.N(entry, 4, chop=1e-6) for entry in found.prediction)
    )
    return {
        **vars(found),
        "prediction": prediction,
        "is_limit": any(entry.is_infinite for entry in prediction),
        "tied": prediction.count(prediction[found.decoded - 1]) > 1,
        "risk": valued(Named("H", found.bayes_risk, sp.Symbol("eta")), found.bayes_risk),
    }


def _gives_probabilities(report: Any, rules: set[str]) -> bool | None:
    """Whether the optimal prediction, or its softmax, is always the truth."""
    if report.loss.prediction == "probability":
        verdict: Verdict = report.strictly_proper
        return verdict.holds
    if report.calibrated.holds and rules == {"softmax_reduction", "cross_entropy"}:
        return True
    with suppress(Undecided), Workbench(report).working():
        problem = Workbench(report).problem
        if "softmax_reduction" in rules and problem.concrete and problem.softmax:
            return proper(problem.softmax[1], strictly=True).holds
    return None


def _indexed(formula: sp.Expr) -> sp.Expr:
    """eta(k), which JSON can carry, as eta_k."""
    return formula.replace(
        lambda part: isinstance(part, AppliedUndef),
        lambda part: sp.Symbol(f"{part.name}_{part.args[0]}", positive=True),
    )


def document(report: Any, options: DocumentOptions) -> Document:
    loss = report.loss
    on_simplex = loss.prediction == "probability"
    claims = {name: _claim(report, name) for name in (_WORDS if on_simplex else ["calibrated"])}
    parts = _parts(claims)
    bayes_risk, regret = report.bayes_risk.formula, report.regret.formula
    sources: tuple[str, ...] = ()
    if bayes_risk is not None:
        with suppress(Undecided), Workbench(report).working():
            sources = bayes_source(Problem(_member(report)[0], Workbench(report).problem.classes))
    rules = {step[0] for part in parts for case in part.cases for step in case.steps}
    taken = {parameter.symbol.name for parameter in loss.parameters}
    context = {
        "loss": loss,
        "classes": report.classes,
        "on_simplex": on_simplex,
        "definition": chain(Named("L", loss.formula, y, sp.Symbol("p" if on_simplex else "s")), "=", loss.formula),
        "claims": list(claims.values()),
        "parts": parts,
        "gives_probabilities": _gives_probabilities(report, rules),
        "bayes_risk": None if bayes_risk is None else _indexed(bayes_risk),
        "regret": None if regret is None else _indexed(regret),
        "sources": sources,
        "picture": _picture(report),
        "example": _example(report, options),
        "defined": defined,
        "letter": {name: Tex(rf"\bar{{{name}}}" if name in taken else name) for name in "abcdgmrA"},
    }
    return render("vector/derivation.tex", context, options, losses=[loss])
