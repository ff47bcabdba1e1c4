"""The derivation of a binary loss, or a family of them, with a target other than the 0-1 error."""

from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.targets.actions import allowed
from symcal.documents.derivations.binary import derived_part, groundwork
from symcal.documents.narration import binary
from symcal.documents.narration.binary import targets
from symcal.documents.narration.binary.terms import equation, window_set
from symcal.documents.narration.family.cases import within
from symcal.documents.options import DocumentOptions
from symcal.documents.rendering import Document, render
from symcal.errors import InputError, Undecided
from symcal.proof.cases import ByCases
from symcal.proof.steps import Step, step
from symcal.reals.algebra.to_sympy import interval
from symcal.report.workbench import Workbench
from symcal.wording.numbers import extent
from symcal.wording.target_words import decoder_in_words

_CLAIMS = ("calibrated", "noise_tolerant")
_MOST_CASES = 16
_OF_SHAPE = {"convex", "continuous", "symmetric"}


def _problem(report: Any, analysis: Analysis) -> dict[str, Any]:
    """The target, and the loss as it was given."""
    target, loss, v = analysis.target, report.loss, report.loss.variable
    (_, up), (down, _) = target.noise_matrix(2)
    ranges = {p.symbol: interval(-sp.oo, sp.oo) if p.range is sp.S.Reals else p.range for p in loss.parameters}
    partials = ("rule_pos", loss.pos), ("rule_neg", loss.neg)
    where = {**ranges, v: interval(loss.low, loss.high, False, False)}
    given = (equation(role, value, v, where=where) for role, value in partials)
    definition = binary.definition(binary.TermWriter(analysis))
    return {
        "loss": analysis.loss,
        "title": loss.name,
        "v": v,
        "noun": "score" if loss.prediction == "score" else "report",
        "definition": within(definition, ranges),
        "ranges": extent([ranges.items()]) if ranges else None,
        "noise": None if target.noise is None else step("noise", up=up, down=down, given=tuple(given)),
        "deeds": targets.deeds(target),
        "costs": target.cost_matrix(2),
        "decoder": decoder_in_words(target, loss),
        "assumption": target.assumption and target.assumption.text,
        "answers": {name: getattr(report, name) for name in _CLAIMS if name in Workbench(report).claims},
    }


def _assumed(writer: binary.TermWriter) -> Step:
    return step("assumed", ranges=tuple(map(window_set, allowed(writer.analysis))))


def _of_one_loss(report: Any) -> dict[str, Any]:
    bench = Workbench(report)
    plain, writer = Workbench(bench.without_target()), binary.TermWriter(bench.analysis)
    context = groundwork(plain.report, {name: getattr(plain.report, name) for name in (*_OF_SHAPE, "minimizer_unique")})
    return {
        **context,
        **_problem(report, bench.analysis),
        "slope_signs": derived_part(
            plain, binary.TermWriter(plain.analysis), binary.slope_signs, after=context["minima"]
        ),
        "argument": step("none"),
        "psi_plots": None,
        "assumed": derived_part(bench, writer, _assumed),
        "fit": derived_part(bench, writer, lambda _: targets.calibration(report.calibrated.proof)),
        "by_slopes": derived_part(bench, writer, lambda _: targets.by_slopes(writer, report.calibrated.proof))
        if context["verdicts"]["convex"].holds
        else step("none"),
        "transform": derived_part(bench, writer, targets.psi, after=context["optimum"]),
    }


def _of_a_family(report: Any) -> dict[str, Any]:
    bench, proof = Workbench(report), report.calibrated.proof
    cases = [case for case in proof.cases if case.conclusion.holds is not None] if isinstance(proof, ByCases) else []
    try:
        with bench.working():
            fits = [(extent([case.hypotheses]), targets.calibration(case.conclusion)) for case in cases]
        forms = [case for case in bench.formula_cases("psi") if case.formula is not None]
    except Undecided:
        fits, forms = [], []
    return {
        **_problem(report, Analysis(report.loss, target=bench.target)),
        "assumed": step("undecided"),
        "fits": fits if len(fits) <= _MOST_CASES else [],
        "transforms": [(case.extent, case.formula) for case in forms],
    }


def document(report: Any, options: DocumentOptions) -> Document:
    if Workbench(report).target.noise is not None and (asked := sorted(_OF_SHAPE.intersection(options.only))):
        raise InputError(f"{asked[0]} does not depend on the noise, so leave the noise out to get its proof")
    context = _of_a_family(report) if report.loss.parameters else _of_one_loss(report)
    return render("binary/targets/derivation.tex", context | {"is_derivation": True}, options, losses=[report.loss])
