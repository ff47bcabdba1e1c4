"""The rows of the report that `symcal check` prints: the loss, the verdicts and the formulas."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.batch.job import formula_of
from symcal.binary.claims.registry import CLAIMS
from symcal.cli.row import Row
from symcal.errors import InputError, NotDefined, Undecided
from symcal.model.loss import Loss
from symcal.model.target import is_classification
from symcal.model.vector_loss import K, VectorLoss
from symcal.model.verdict import Verdict
from symcal.proof.cases import ByCases
from symcal.proof.rules import NotDecided
from symcal.report.curve import proviso
from symcal.report.workbench import Workbench
from symcal.wording import numbers
from symcal.wording.reason import sentence
from symcal.wording.verdicts import clause

_CURVES = {"minimizer": "minimizer g(eta)", "bayes_risk": "Bayes risk H(eta)", "psi": "transform psi(theta)"}
_LETTERS = {"minimizer": "g", "bayes_risk": "H", "psi": "psi"}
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


def label(name: str, report: Any) -> str:
    if name == "calibrated" and not is_classification(Workbench(report).target):
        return "calibrated for the target"
    return CLAIMS[name].label or CLAIMS[name].words


def loss_rows(title: str, loss: Loss | VectorLoss, classes: int | str | None = None, whole: bool = True) -> list[Row]:
    """How the loss was read."""
    if isinstance(loss, VectorLoss):
        letter, kind = ("p", "probabilities p") if loss.prediction == "probability" else ("s", "scores s")
        if loss.outputs != K:
            size = loss.outputs.subs(K, classes) if isinstance(classes, int) else loss.outputs
            kind = "one score s[1]" if size == 1 else f"{size} {kind}"
        kind += " that sum to zero" if loss.sum_to_zero else ""
        kind += (
            "" if classes is None else ", for any number K of classes" if classes == "K" else f", for {classes} classes"
        )
        formulas = {"for the label y": numbers.formula(loss.formula, letter)}
    else:
        kind = f"a {loss.prediction} {loss.variable}"
        if loss.prediction == "score" and (loss.low, loss.high) != (-sp.oo, sp.oo):
            kind += f" with {numbers.where(loss.variable, sp.Interval(loss.low, loss.high))}"
        formulas = {
            "for a positive label": numbers.formula(loss.pos),
            "for a negative label": numbers.formula(loss.neg),
        }
    kind += f", where {ranges(loss)}" if loss.parameters else ""
    heading = f"{title}{f' ({loss.name})' if loss.name else ''} takes {kind}."
    rows = [Row("", "", " ".join([heading, *loss.notes]))]
    for name, text in formulas.items():
        rows.append(
            Row(name, "", text if whole or len(text) <= _LONGEST_LOSS else f"{text[:_LONGEST_LOSS]} ... (-v shows all)")
        )
    return rows


def target_rows(report: Any) -> list[Row]:
    if is_classification(target := Workbench(report).target):
        return []
    from symcal.wording.target_words import in_words

    return [Row(name, "", words) for name, words in in_words(target, report.loss).items()]


def verdict_row(title: str, verdict: Verdict, report: Any, explained: bool, verbose: bool) -> Row:
    """A refutation that is not `explained` gives its reason only if that fits on the line."""
    word, proof = _WORDS[verdict.holds], verdict.proof
    reason = sentence(clause(proof)) if isinstance(proof, NotDecided) else verdict.reason
    if (extent := _extent(verdict, report)) is not None:
        return Row(title, extent, reason if verbose else "", "warning" if _holds_in_part(verdict) else word)
    if verdict.holds is False and (report.loss.parameters or verdict.holds_on is not None):
        return Row(title, "not always", reason, word)
    dispensable = verdict.holds is False and not (explained or verbose)
    return Row(title, word, reason if verbose or not verdict.holds else "", word, dispensable)


def undecided_row(title: str, cause: object) -> Row:
    return Row(title, "undecided", sentence(str(cause)), "undecided")


def ranges(loss: Loss | VectorLoss) -> str:
    return numbers.extent([[(parameter.symbol, parameter.range) for parameter in loss.parameters]])


def _extent(verdict: Verdict, report: Any) -> str | None:
    """Such as "only for gamma = 0", if the claim is decided for every value of the parameters, or of K."""
    proof = verdict.proof
    if not report.loss.parameters:
        return None if verdict.holds_on is None else _classes(verdict.holds_on, verdict.fails_on)
    if verdict.holds:
        return f"for all {ranges(report.loss)}"
    if not isinstance(proof, ByCases) or proof.undecided:
        return None
    if any(isinstance(case.conclusion, ByCases) for case in proof.cases):
        return None
    return f"only for {numbers.extent(proof.proved)}" if proof.proved else f"for no {ranges(report.loss)}"


def _holds_in_part(verdict: Verdict) -> bool:
    proved = verdict.proof.proved if isinstance(verdict.proof, ByCases) else verdict.holds_on
    return verdict.holds is False and bool(proved)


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
    if is_vector:
        del shown["psi"]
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
                yield replace(row, text=row.text + proviso(report, name))
            elif name in _CURVES:
                yield _missing(title, report, name)
    if is_vector and "psi" in Workbench(report).curves:
        yield from _transfer_rows(report, verbose)
    if report.loss.parameters and "threshold" in Workbench(report).numbers:
        with suppress(Undecided):
            if isinstance(report.threshold, sp.Piecewise):
                yield from _by_case(
                    "threshold", Workbench(report).formula_cases("threshold"), report, "threshold", verbose
                )
            elif report.threshold is not None:
                yield _formula_row("threshold", report.threshold, report, verbose)


def _transfer_rows(report: Any, verbose: bool) -> Iterator[Row]:
    """Of a multiclass loss, as far as they are proved."""
    if (formula := formula_of(report, "psi")) is not None:
        yield _formula_row(_CURVES["psi"], formula, report, verbose)
    elif (formula := formula_of(report, "psi_lower")) not in (None, 0):
        row = _formula_row(_CURVES["psi"], formula, report, verbose)
        yield replace(row, text=f"at least {row.text}")
    with suppress(Undecided):
        if (formula := formula_of(report, "transfer_bound")) is not None:
            rate = "linear" if report.transfer_bound.power == 1 else "square-root"
            yield Row("excess cost", "", f"at most {numbers.formula(formula)} at an excess risk eps: a {rate} rate")


def _formula_row(title: str, formula: sp.Expr, report: Any, verbose: bool) -> Row:
    text = numbers.formula(formula, "p" if report.loss.prediction == "probability" else "s")
    return Row(title, "", text if verbose or len(text) <= _LONGEST_FORMULA else "a long closed form, which -v shows")


def _by_case(title: str, cases: Sequence[Any], report: Any, name: str, verbose: bool) -> Iterator[Row]:
    known = [case for case in cases if case.formula is not None]
    if len(known) > _MOST_CASES and not verbose:
        yield Row(title, "", f"a closed form in {len(known)} cases, which -v shows")
        return
    for place, case in enumerate(known, 1):
        text = f"for {case.extent}: {_formula_row(title, case.formula, report, verbose).text}"
        yield Row(title if place == 1 else " ", "", text)
    if where := proviso(report, name):
        yield Row(" ", "", f"in each case{where}")


def _missing(title: str, report: Any, name: str) -> Row:
    if isinstance(failure := Workbench(report).known(f"{name}.formula"), Undecided):
        return Row(title, "", str(failure)) if isinstance(failure, NotDefined) else undecided_row(title, failure)
    if isinstance(report.loss, Loss) and not report.loss.parameters:
        with suppress(Undecided, ValueError):
            letter, curve = _LETTERS[name], getattr(report, name)
            values = [f"{letter}({at}) = {numbers.decimal(curve(at), 4)}" for at in ("0.6", "0.9")]
            return Row(title, "", f"no closed form; {', '.join(values)}")
        if name == "minimizer" and report.minimizer_unique.holds is False:
            return Row(title, "", "no formula, as it is not always one finite point")
    return Row(title, "", "no closed form was found")
