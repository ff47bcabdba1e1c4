"""The regret forms and explicit bounds of a loss, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import sympy as sp

from symcal.binary.regret import bregman, decisions, pinsker, training, transfer
from symcal.binary.regret.extrema import constant
from symcal.binary.regret.tangents import is_finite
from symcal.errors import Undecided
from symcal.reals.signs.constants import sign
from symcal.report.scoring import ScoringFindings
from symcal.symbolic.symbols import eta, t
from symcal.wording.numbers import condition, stated
from symcal.wording.numbers import with_digits as number
from symcal.wording.plain_text import plain

LONGEST_FORMULA = 160
WHOSE = {"pos": "a positive label", "neg": "a negative label"}


def _short(expression: sp.Expr | None) -> str | None:
    return text if expression is not None and len(text := plain(expression)) <= LONGEST_FORMULA else None


def _regret(report: ScoringFindings) -> Iterator[str]:
    analysis, regret = report._solved, report.regret
    proper = bregman.is_proper(analysis)
    if not proper and not bregman.is_composite(analysis):
        return
    named = "" if regret.multiple in (None, 1) else f"{number(regret.multiple)} times "
    kind = f"{named}the {regret.name}" if regret.name else "the Bregman divergence of -H"
    between = "eta and q" if proper else "eta and the inverse link of the output, on the range of the minimizer"
    proviso = ", for 0 < q < 1" if proper and bregman.jumps_at_an_end(analysis) else ""
    yield f"It is {kind} between {between}{proviso}."
    if bregman.kinks(analysis):
        yield "H has a kink, where a subgradient stands in for the derivative."
    if (proper or bregman.completed_square(analysis)) and (text := _short(regret.formula)):
        yield f"Regret = {text}."


def _proper_rule(report: ScoringFindings) -> Iterator[str]:
    analysis = report._solved
    if bregman.is_proper(analysis) or not bregman.is_composite(analysis):
        return
    try:
        rule = report.proper_rule
    except Undecided:
        rule = None
    if rule is None or not (pos := _short(rule.pos)) or not (neg := _short(rule.neg)):
        yield "The loss is a strictly proper rule with the minimizer as its link. The rule has no short closed form."
    else:
        yield f"pos(q) = {pos} and neg(q) = {neg}, with the minimizer as the link."


def _weight(report: ScoringFindings) -> Iterator[str]:
    if is_finite(report._solved) and (text := _short(report.weight.formula)):
        masses = [f"{number(mass)} at {stated(eta, at)}" for at, mass in report.weight.point_masses.items()]
        if len(masses) <= 4:
            yield f"w(eta) = {text}" + (f", and a point mass of {', of '.join(masses)}." if masses else ".")
        else:
            yield f"w(eta) = {text}, and {len(masses)} point masses."


def _canonical_link(report: ScoringFindings) -> Iterator[str]:
    if bregman.is_composite(report._solved) and (text := _short(report.canonical_link.formula)):
        yield f"{text}."


def _gradient(report: ScoringFindings) -> Iterator[str]:
    analysis = report._analysis
    slopes = training.end_slopes(analysis)
    for label in ("pos",) if analysis.mirrored else ("pos", "neg"):
        phrases = []
        for end in (slope for slope in slopes if slope.label == label):
            size = "vanishes" if not sign(end.slope) else f"tends to {number(end.slope)}"
            size = "explodes" if end.slope in (inf, -inf) else size
            place = f"as {report.loss.variable} -> {number(end.end)} (the {'wrong' if end.wrong else 'right'} end)"
            phrases.append(f"{size} {place}")
        yield f"For {WHOSE[label]} it {', and '.join(phrases)}."


def _pinsker(report: ScoringFindings) -> Iterator[str]:
    analysis, best = report._solved, report.pinsker_constant
    is_score = report.loss.prediction == "score"
    if best is not None:
        yield f"regret >= c (eta - q)^2, and the best c is {number(best)}."
        if is_score:
            yield f"Here q is the inverse link of t, for {condition(t, report.inverse_link.domain)}."
            whole = report.inverse_link.domain == sp.Interval(report.loss.low, report.loss.high)
            if not whole and bregman.is_composite(analysis) and decisions.clipping_is_safe(analysis):
                yield "Other scores may be clipped to that range."
    elif not is_finite(analysis):
        return
    elif (least := pinsker.best_bound(analysis)) is not None and sign(least.constant):
        yield "No c > 0 gives regret >= c (eta - q)^2, since the rule is not proper."
        yield f"With the inverse link of the output for q, the best c is {number(constant(least.constant))}."
    elif least is not None and least.quotients:
        yield "No c > 0 gives regret >= c (eta - q)^2, since the regret tends to 0 across a flat part of H."
    else:
        yield "No c > 0 gives regret >= c (eta - q)^2, since the infimum of the weight is 0."


def _transfer(report: ScoringFindings) -> Iterator[str]:
    if (bound := report.transfer_bound) is None:
        yield "No c > 0 gives psi >= c theta or psi >= c theta^2:"
        flat = transfer.transfer(report._solved)
        yield "the loss is not classification-calibrated." if flat is None else "psi is flatter than any parabola at 0."
        return
    text = plain(sp.Symbol("regret") / bound.constant) if bound.constant.is_Rational else "regret/c"
    text = text if bound.power == 1 else f"sqrt({text})"
    shape = "c theta" if bound.power == 1 else "c theta^2"
    yield f"excess error <= {text}, from psi >= {shape}, where the best c is {number(bound.constant)}."


TOPICS = {
    "Regret": _regret,
    "Proper rule": _proper_rule,
    "Weight": _weight,
    "Canonical link": _canonical_link,
    "Gradient": _gradient,
    "Pinsker": _pinsker,
    "Transfer": _transfer,
}
