"""The rows of the report that `symcal check` prints: the loss, the verdicts and the formulas."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.batch.job import formula_of
from symcal.cli.terminal import Row
from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.vector_loss import VectorLoss
from symcal.model.verdict import Verdict
from symcal.report.workbench import Workbench
from symcal.wording import comparisons

_LABELS = {
    "calibrated": "classification-calibrated",
    "proper": "proper",
    "strictly_proper": "strictly proper",
    "ovr_consistent": "one-versus-rest consistent",
    "ovr_hypotheses": "  its theorem applies",
    "minimizer_unique": "minimizer unique",
    "minimizer_increasing": "minimizer increasing",
    "convex": "convex",
    "continuous": "continuous",
    "symmetric": "symmetric (noise-robust)",
}
MAIN_CLAIMS = ("calibrated", "proper", "strictly_proper", "ovr_consistent")
_CURVES = {"minimizer": "minimizer g(eta)", "bayes_risk": "Bayes risk H(eta)", "psi": "transform psi(theta)"}
_OTHER_CURVES = {
    "regret": "regret",
    "inverse_link": "inverse link",
    "ovr_delta": "separation delta(eps)",
    "ovr_bound": "one-versus-rest bound",
}
_WORDS = {True: "yes", False: "no", None: "undecided"}
_LONGEST_FORMULA = 140
_MOST_CASES = 3
_LONGEST_LOSS = 400


def in_order(names: Sequence[str]) -> list[str]:
    return [name for name in _LABELS if name in names] + [name for name in names if name not in _LABELS]


def label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def loss_rows(title: str, loss: Loss | VectorLoss, classes: int | str | None = None, whole: bool = True) -> list[Row]:
    """How the loss was read."""
    if isinstance(loss, VectorLoss):
        letter, kind = ("p", "probabilities p") if loss.prediction == "probability" else ("s", "scores s")
        kind += " that sum to zero" if loss.sum_to_zero else ""
        kind += (
            "" if classes is None else ", for any number K of classes" if classes == "K" else f", for {classes} classes"
        )
        formulas = {"for the label y": comparisons.formula(loss.formula, letter)}
    else:
        kind = f"a {loss.prediction} {loss.variable}"
        if loss.prediction == "score" and (loss.low, loss.high) != (-sp.oo, sp.oo):
            kind += f" with {comparisons.where('t', sp.Interval(loss.low, loss.high))}"
        formulas = {
            "for a positive label": comparisons.formula(loss.pos),
            "for a negative label": comparisons.formula(loss.neg),
        }
    kind += f", where {ranges(loss)}" if loss.parameters else ""
    heading = f"{title}{f' ({loss.name})' if loss.name else ''} takes {kind}."
    rows = [Row("", "", " ".join([heading, *loss.notes]))]
    for name, text in formulas.items():
        rows.append(
            Row(name, "", text if whole or len(text) <= _LONGEST_LOSS else f"{text[:_LONGEST_LOSS]} ... (-v shows all)")
        )
    return rows


def verdict_row(title: str, verdict: Verdict, report: Any, explained: bool, verbose: bool) -> Row:
    """A refutation that is not `explained` gives its reason only if that fits on the line."""
    word, reason = _WORDS[verdict.holds], verdict.reason.removeprefix("Not decided: ")
    reason = reason[:1].upper() + reason[1:]
    if (extent := _extent(verdict, report)) is not None:
        return Row(title, extent, reason if verbose else "", "warning" if extent.startswith("only") else word)
    if verdict.holds is False and (report.loss.parameters or verdict.holds_on is not None):
        return Row(title, "not always", reason, word)
    dispensable = verdict.holds is False and not (explained or verbose)
    return Row(title, word, reason if verbose or not verdict.holds else "", word, dispensable)


def undecided_row(title: str, cause: object) -> Row:
    text = str(cause).removeprefix("Not decided: ").rstrip(".")
    return Row(title, "undecided", f"{text[:1].upper()}{text[1:]}.", "undecided")


def ranges(loss: Loss | VectorLoss) -> str:
    return " and ".join(comparisons.where(parameter.symbol.name, parameter.range) for parameter in loss.parameters)


def _extent(verdict: Verdict, report: Any) -> str | None:
    """Such as "only for gamma = 0", if the claim is decided for every value of the parameters, or of K."""
    parameters, proved, refuted = report.loss.parameters, verdict.holds_on, verdict.fails_on
    if not parameters:
        return None if proved is None else _classes(proved, refuted)
    if verdict.holds:
        return f"for all {ranges(report.loss)}"
    if proved is None or len(parameters) > 1:
        # With several parameters, the reason alone has the regions.
        if verdict.reason.startswith("It fails for all"):
            return f"for no {ranges(report.loss)}"
        only = re.match(r"It holds (only for [^;]*?)(;|\.$)", verdict.reason)
        return only[1] if only else None
    if sp.Union(proved, refuted) != parameters[0].range:
        return None
    if proved is sp.S.EmptySet:
        return f"for no {ranges(report.loss)}"
    return f"only for {comparisons.where(parameters[0].symbol.name, proved)}"


def _classes(proved: sp.Set, refuted: sp.Set) -> str | None:
    everything = sp.Range(2, sp.oo)
    if everything in (proved, refuted):
        return "for every K" if proved == everything else "for no K"
    if isinstance(refuted, sp.Range) and refuted.sup == sp.oo and proved is not sp.S.EmptySet:
        last = refuted.inf - 1
        if proved in (sp.Range(2, last + 1), sp.FiniteSet(2) if last == 2 else None):
            return "only for K = 2" if last == 2 else f"only for K <= {last}"
    return None


def formula_rows(report: Any, verbose: bool) -> Iterator[Row]:
    is_vector = isinstance(report.loss, VectorLoss)
    shown = dict(_CURVES)
    if is_vector or report.loss.parameters:
        shown |= {name: _OTHER_CURVES[name] for name in ("regret", "inverse_link")}
    if verbose:
        shown |= {name: _OTHER_CURVES[name] for name in ("ovr_delta", "ovr_bound")}
    for name, title in shown.items():
        if name not in Workbench(report).curves:
            continue
        with suppress(InputError):
            formula = formula_of(report, name)
            if formula is not None and len(cases := Workbench(report).known(f"{name}.cases") or ()) > 1:
                yield from _by_case(title, cases, report, name, verbose)
            elif formula is not None:
                row = _formula_row(title, formula, report, verbose)
                yield replace(row, text=row.text + _proviso(report, name))
            elif name in _CURVES:
                yield _missing(title, report, name)
    if report.loss.parameters and "threshold" in Workbench(report).numbers:
        with suppress(Undecided):
            if report.threshold is not None:
                yield _formula_row("threshold", report.threshold, report, verbose)


def _formula_row(title: str, formula: sp.Expr, report: Any, verbose: bool) -> Row:
    text = comparisons.formula(formula, "p" if report.loss.prediction == "probability" else "s")
    return Row(title, "", text if verbose or len(text) <= _LONGEST_FORMULA else "a long closed form, which -v shows")


def _by_case(title: str, cases: Sequence[Any], report: Any, name: str, verbose: bool) -> Iterator[Row]:
    known = [case for case in cases if case.formula is not None]
    if len(known) > _MOST_CASES and not verbose:
        yield Row(title, "", f"a closed form in {len(known)} cases, which -v shows")
        return
    for place, case in enumerate(known, 1):
        text = f"for {comparisons.extent(case.cases)}: {_formula_row(title, case.formula, report, verbose).text}"
        yield Row(title if place == 1 else " ", "", text)
    if proviso := _proviso(report, name):
        yield Row(" ", "", f"in each case{proviso}")


def _proviso(report: Any, name: str) -> str:
    """A formula holds only where its curve is one finite number."""
    if name == "minimizer":
        return "" if report.minimizer_unique.holds else ", where it is one point"
    may_fall = name == "bayes_risk" and isinstance(report.loss, VectorLoss) and not report.calibrated.holds
    return ", where it is finite" * may_fall


def _missing(title: str, report: Any, name: str) -> Row:
    if isinstance(failure := Workbench(report).known(f"{name}.formula"), Undecided):
        return Row(title, "", str(failure)) if "is not defined" in str(failure) else undecided_row(title, failure)
    if isinstance(report.loss, Loss) and not report.loss.parameters:
        with suppress(Undecided, ValueError):
            letter, curve = title.split()[-1].partition("(")[0], getattr(report, name)
            values = [f"{letter}({at}) = {comparisons.decimal(curve(at), 4)}" for at in ("0.6", "0.9")]
            return Row(title, "", f"no closed form; {', '.join(values)}")
        if name == "minimizer" and report.minimizer_unique.holds is False:
            return Row(title, "", "no formula, as it is not always one finite point")
    return Row(title, "", "no closed form was found")
