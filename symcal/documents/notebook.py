"""Results typeset in Jupyter, as Markdown with mathematics."""

import re
from collections.abc import Mapping
from typing import Any

import sympy as sp

from symcal.binary.claims.registry import words_of
from symcal.documents.latex.notation import Notation
from symcal.documents.latex.structures import Printer
from symcal.errors import InputError, Undecided
from symcal.model.loss import Loss
from symcal.model.target import is_classification
from symcal.model.vector_loss import VectorLoss
from symcal.model.verdict import Verdict
from symcal.proof.steps import Named, chain
from symcal.report.curve import proviso
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import eta, theta
from symcal.wording.target_words import in_words

_CURVES = {"minimizer": ("g", eta), "bayes_risk": ("H", eta), "psi": ("psi", theta)}


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&#~]", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def _latex(thing: Any, loss: Loss | VectorLoss | None = None) -> str:
    notation = Notation(parameters=[parameter.symbol for parameter in loss.parameters] if loss else [])
    return Printer(notation, "p" if loss and loss.prediction == "probability" else "s")(thing)


def loss_latex(loss: Loss | VectorLoss) -> str:
    """For `_repr_latex_`."""
    if isinstance(loss, VectorLoss):
        parts = [_latex(loss.formula, loss)]
    else:
        partials = {"pos": loss.pos, "neg": loss.neg}
        parts = [_latex(chain(Named(role, value, loss.variable), "=", value), loss) for role, value in partials.items()]
        parts.append(rf"{_latex(loss.variable)} \in {_latex(sp.Interval(loss.low, loss.high))}")
    parts += [rf"{_latex(parameter.symbol, loss)} \in {_latex(parameter.range)}" for parameter in loss.parameters]
    return r"$\displaystyle " + r", \qquad ".join(parts) + "$"


def formula_latex(formula: sp.Expr | None) -> str | None:
    """For `_repr_latex_` of a curve. Jupyter falls back on the plain text when this is None."""
    return None if formula is None else rf"$\displaystyle {_latex(formula)}$"


def verdict_markdown(verdict: Verdict) -> str:
    """For `_repr_markdown_`."""
    word = {True: "Proved", False: "Refuted", None: "Undecided"}[verdict.holds]
    parts = [f"**{word}.** {_text(verdict.reason)}"]
    if not {verdict.holds_on, verdict.fails_on} & {None, sp.S.EmptySet}:
        parts.append(f"It holds on ${_latex(verdict.holds_on)}$ and fails on ${_latex(verdict.fails_on)}$.")
    if verdict.witness:
        named = (f"{_text(key.replace('_', ' '))} {_value(value)}" for key, value in verdict.witness.items())
        parts.append(f"Witness: {', '.join(named)}.")
    return " ".join(parts)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{_text(str(name))} = {_value(each)}" for name, each in value.items())
    try:
        return f"${_latex(value)}$"
    except TypeError:
        return _text(str(value))


def _finding(report: Any, *names: str) -> Any:
    """None if it does not apply or is not known."""
    try:
        for name in names:
            report = getattr(report, name, None)
    except (InputError, Undecided):
        return None
    return report


def target_lines(parts: Mapping[str, str]) -> list[str]:
    return [*(f"- {part.capitalize()}: {_text(words)}" for part, words in parts.items()), ""]


def report_markdown(report: Any) -> str:
    """For `_repr_markdown_`."""
    lines = [f"**{_text(report.loss.name)}**", ""] if report.loss.name else []
    lines += [loss_latex(report.loss), ""]
    target, claims = Workbench(report).target, words_of(Workbench(report).claims)
    if not is_classification(target):
        lines += target_lines(in_words(target, report.loss))
        claims["calibrated"] = "calibrated for this target"
    for name, (role, variable) in _CURVES.items():
        if (formula := _finding(report, name, "formula")) is not None:
            left = Named(role, formula, variable)
            lines += [rf"$\displaystyle {_latex(chain(left, '=', formula), report.loss)}${proviso(report, name)}", ""]
    lines += ["| Claim | Verdict |", "|:--|:--|"]
    for name, words in claims.items():
        if isinstance(verdict := _finding(report, name), Verdict):
            lines.append(f"| {words} | {verdict_markdown(verdict)} |")
    return "\n".join(lines)
