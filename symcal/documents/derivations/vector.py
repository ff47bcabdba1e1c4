"""The derivation for a loss of a whole vector: the results, and then the proof of each."""

from contextlib import suppress
from itertools import product
from typing import Any

import sympy as sp

from symcal.convex.exact_order import compare
from symcal.decision.inequalities import contains
from symcal.documents.derivations import vector_released
from symcal.documents.latex.text import Tex
from symcal.documents.narration.multiclass import NarratedCase, Narrator, Region, defined, regions
from symcal.documents.narration.multiclass_bayes import bayes_cases
from symcal.documents.narration.multiclass_cases import in_fewer_cases
from symcal.documents.narration.multiclass_facts import valued
from symcal.documents.narration.multiclass_loss import defined_loss
from symcal.documents.narration.multiclass_target import described, remedies
from symcal.documents.narration.multiclass_transfer import transfer
from symcal.documents.narration.multiclass_vertices import optimal_regions
from symcal.documents.options import DocumentOptions
from symcal.documents.plots.simplex import Picture, simplex_picture
from symcal.documents.rendering import Document, render
from symcal.errors import InputError, Undecided
from symcal.model.target import is_classification
from symcal.model.vector_loss import K, with_values
from symcal.model.verdict import Verdict
from symcal.multiclass.forms.expansion import Vector
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.small_fractions import spread
from symcal.multiclass.properness import proper
from symcal.multiclass.quantifiers import fewest_classes
from symcal.proof.multiclass_certificates import Unbounded
from symcal.proof.steps import Named
from symcal.reals.case_split import stretches
from symcal.report.curve import indexed
from symcal.report.workbench import Workbench
from symcal.runtime.record import Record

_LONGEST_VECTOR = 12
_RISKS = {"bayes_risk", "regret"}
_TRANSFERS = {"psi", "psi_lower", "transfer_bound"}
_WORDS = {
    "calibrated": ("classification-calibrated", "Is it classification-calibrated?", "Calibration"),
    "proper": ("proper", "Are the true probabilities optimal (proper)?", "Properness"),
    "strictly_proper": ("strictly proper", "Are they the only optimum (strictly proper)?", "Strict properness"),
}
_TARGET_WORDS = _WORDS | {
    "calibrated": ("calibrated", "Is it calibrated for this problem?", "Calibration"),
    "noise_tolerant": ("noise-tolerant", "Is it noise-tolerant?", "Noise tolerance"),
}
_PROPERNESS = {"proper", "strictly_proper"}


class ClaimSection(Record):
    name: str
    adjective: str
    question: str
    heading: str
    regions: list[Region]
    counterexample: dict[str, Any] | None


class ClaimProof(Record):
    """One theorem, which answers all the findings that it is `about`. With no `cases`, `reason` says why not."""

    claim: ClaimSection
    about: str
    cases: tuple[NarratedCase, ...]
    reason: str


def _is_plain(report: Any) -> bool:
    return is_classification(Workbench(report).target)


def _claim_names(report: Any, only: tuple[str, ...]) -> list[str]:
    """Properness does not depend on the costs or the decoder, so for another target it is there only if needed."""
    bench = Workbench(report)
    if bench.target.noise is not None and (asked := sorted(_PROPERNESS.intersection(only))):
        raise InputError(f"{asked[0]} is proved only for clean labels, so leave the noise out to get its proof")
    is_wanted = _is_plain(report) or bench.target.noise is None and (_PROPERNESS | _RISKS) & set(only)
    is_wanted = is_wanted and report.loss.prediction == "probability"
    return [name for name in bench.claims if is_wanted or name not in _PROPERNESS]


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
    witness, shown = verdict.witness or {}, None
    adjective, question, heading = map(Tex, (_WORDS if _is_plain(report) else _TARGET_WORDS)[name])
    if 0 < len(witness.get("eta", ())) <= _LONGEST_VECTOR and not (
        name == "strictly_proper" and witness == report.proper.witness
    ):
        shown = {key: witness.get(key) for key in ("eta", "prediction", "side")} | {
            "setting": _setting(report, witness)
        }
    answers: list[Region] = [(verdict.holds, ())] if verdict.proof is None else regions(verdict.proof)
    return ClaimSection(name, adjective, question, heading, answers, shown)


def _cases(report: Any, claim: ClaimSection, *, is_shared: bool) -> tuple[NarratedCase, ...]:
    """A shared theorem says the most that it can: strictly proper where that holds, and not proper elsewhere."""
    if all(holds is None for holds, _ in claim.regions):
        return ()
    after_properness = report.loss.prediction == "probability" and _is_plain(report)
    narrator = Narrator(after_properness=after_properness, working=Workbench(report).working)
    if not is_shared:
        proof = getattr(report, claim.name).proof
        return tuple(narrator.cases(in_fewer_cases(report, proof) if claim.name == "calibrated" else proof))
    proved = narrator.cases(report.strictly_proper.proof, answers=(True,))
    return (*proved, *narrator.cases(report.proper.proof, answers=(False, None)))


def _proofs(report: Any, claims: dict[str, ClaimSection], only: tuple[str, ...]) -> list[ClaimProof]:
    """Calibration comes first, unless it follows from properness. Two forms of that which agree share a theorem."""
    about = {name: name for name in claims}
    if "proper" in claims and claims["proper"].regions == claims["strictly_proper"].regions:
        is_proved = any(holds for holds, _ in claims["proper"].regions)
        about = {"calibrated": "calibrated", "strictly_proper" if is_proved else "proper": "proper strictly_proper"}
    proofs: list[ClaimProof] = []
    is_corollary = False
    for name, findings in about.items():
        may_be_used = name in _PROPERNESS and (is_corollary or _RISKS & set(only))
        may_be_used = may_be_used or _TRANSFERS & set(only)
        is_needed = not only or may_be_used or set(findings.split()) & set(only)
        cases = _cases(report, claims[name], is_shared=findings != name) if is_needed else ()
        is_corollary |= any(facts.get("is_elsewhere") for case in cases for _, facts, _ in case.steps)
        proofs.append(ClaimProof(claims[name], findings, cases, getattr(report, name).reason))
    return [*proofs[1:], proofs[0]] if is_corollary else proofs


def _rules(cases: tuple[NarratedCase, ...]) -> set[str]:
    return {step[0] for case in cases for step in case.steps}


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


def picture_of_failure(report: Any) -> Picture | None:
    """None where it would be the same as for every calibrated loss."""
    if report.classes not in (3, "K") or report.calibrated.holds or not _is_plain(report):
        return None
    try:
        loss, values = _member(report)
        verdict = (
            report.calibrated
            if report.classes == 3 and not values
            else type(report)(loss, timeout=Workbench(report).timeout).calibrated
        )
        if verdict.holds or verdict.proof and any(isinstance(part, Unbounded) for part in verdict.proof.steps):
            return None
        setting = tuple(sp.Eq(symbol, value, evaluate=False) for symbol, value in values.items())
        with Workbench(report).working():
            return simplex_picture(Problem(loss, 3), (verdict.witness or {}).get("eta"), setting)
    except (Undecided, InputError):
        return None


def _rounded(prediction: Vector) -> Vector:
    """To few digits, but enough to keep different entries apart. What is tiny beside the largest is taken for noise."""
    noise = max((abs(entry) for entry in prediction if entry.is_finite), default=0) / 10**6
    for digits, least in product(range(4, 15), (noise, 0)):
        rounded = tuple(
            sp.S.Zero if abs(x) <= least else sp.Float(f"{float(x):.{digits}g}", digits) if x.is_finite else x
            for x in prediction
        )
        if len(set(rounded)) == len(set(prediction)):
            return rounded
    return prediction


def _telling_eta(report: Any) -> Vector | None:
    """That of the counterexample, or an ordinary one. For another target, the proof has worked the counterexample."""
    problem, witness = Workbench(report).problem, report.calibrated.witness or {}
    classes = problem.classes or max(3, fewest_classes(problem.target))
    size = problem.target.outcomes(classes)
    if report.loss.parameters or size > _LONGEST_VECTOR or not (_is_plain(report) or report.calibrated.holds):
        return None
    eta: Vector = witness.get("eta") or spread([sp.Rational(3, 5), sp.Rational(3, 10)][: size - 1], size)
    return eta if _is_allowed(report, eta) else None


def _is_allowed(report: Any, eta: Vector) -> bool:
    bench = Workbench(report)
    with bench.working():
        return contains(bench.target.allowed(bench.labels_at(eta)), eta)


def _example(report: Any, options: DocumentOptions) -> dict[str, Any] | None:
    eta, ties = _telling_eta(report) if options.eta is None else options.eta, options.ties or "first"
    if eta is None:
        return None
    try:
        found = report.example(eta, ties=ties)
        if options.ties is None and found.excess == 0:
            found = max(found, report.example(eta, ties="last"), key=lambda example: example.excess)
    except Undecided:
        if options.eta is None:
            return None
        raise
    prediction, top = found.prediction, found.prediction[found.decoded - 1 if _is_plain(report) else 0]
    return {
        **vars(found),
        "prediction": prediction if found.exact else _rounded(prediction),
        "is_allowed": _is_allowed(report, found.eta),
        "is_limit": any(entry.is_infinite for entry in prediction),
        "tied": sum(entry == top or found.exact and not compare(entry, top) for entry in prediction) > 1,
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


def document(report: Any, options: DocumentOptions) -> Document:
    loss = report.loss
    on_simplex = loss.prediction == "probability"
    claims = {name: _claim(report, name) for name in _claim_names(report, options.only)}
    proofs, bench = _proofs(report, claims, options.only), Workbench(report)
    is_whole, is_plain = not options.only, _is_plain(report)
    has_risk = (is_whole and is_plain) or bool(_RISKS & set(options.only))
    bayes_risk, regret = (report.bayes_risk.formula, report.regret.formula) if has_risk else (None, None)
    risk_cases: tuple[NarratedCase, ...] = ()
    calibration = next(proof.cases for proof in proofs if proof.about == "calibrated")
    told = _rules(calibration) if is_whole and len(calibration) == 1 else set()
    if bayes_risk is not None:
        with suppress(Undecided), bench.working():
            risk_cases = bayes_cases(loss, bench.problem.classes, told, may_quote="proper" in claims or not on_simplex)
    cases = tuple(case for proof in proofs for case in proof.cases)
    cures = remedies(report, report.calibrated.proof) if calibration and (is_whole or not is_plain) else []
    further = (*risk_cases, *(case for cure in cures for case in cure["cases"]))
    psi, regions_listed = transfer(report) if is_whole or _TRANSFERS & set(options.only) else None, []
    with suppress(Undecided), bench.working():
        regions_listed = optimal_regions(bench.problem) if is_whole or "minimizer" in options.only else []
    taken = {parameter.symbol.name for parameter in loss.parameters}
    context = {
        "loss": loss,
        "classes": report.classes,
        "fewest": fewest_classes(bench.target),
        "target": None if is_plain else described(bench.problem),
        "remedies": cures,
        "own_parameters": [each for each in loss.parameters if is_plain or loss.formula.has(each.symbol)],
        "on_simplex": on_simplex,
        **defined_loss(loss, bench.problem.classes),
        "claims": list(claims.values()),
        "proofs": proofs,
        "all_steps": [step for case in (*cases, *further, *(psi["cases"] if psi else ())) for step in case.steps],
        "gives_probabilities": _gives_probabilities(report, _rules(cases)) if is_whole and is_plain else None,
        "bayes_risk": None if bayes_risk is None else indexed(bayes_risk),
        "regret": None if regret is None else indexed(regret),
        "psi": psi,
        "optimal_regions": regions_listed,
        "risk_cases": risk_cases,
        "picture": picture_of_failure(report) if is_whole else None,
        "example": _example(report, options) if is_whole or options.eta is not None else None,
        "defined": defined,
        "letter": {name: Tex(rf"\bar{{{name}}}" if name in taken else name) for name in "abcdgmrABMNPUVW"},
    }
    template = "multiclass/derivation.tex" if is_plain else "multiclass/target.tex"
    if vector_released.uses_copy(options, context):
        template, context = (
            vector_released.TEMPLATE,
            vector_released.released_context(report, context, _member(report)[0]),
        )
    return render(template, context, options, losses=[loss])
