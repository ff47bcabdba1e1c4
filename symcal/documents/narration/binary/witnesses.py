"""The last step of a verdict, worked out so that a reader can check it by hand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp

from symcal.binary.envelope.partition import LABELS
from symcal.documents.narration.binary import terms as write
from symcal.documents.narration.binary.convexity import convexity, end_jumps
from symcal.documents.narration.binary.factors import proved_sign
from symcal.documents.narration.binary.terms import TermWriter, number, weighted
from symcal.model.verdict import Verdict
from symcal.proof import binary as rules
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Ratio, Terms
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.to_sympy import interval
from symcal.reals.cells import Cell
from symcal.reals.pieces import bound


def _form(writer: TermWriter, value: sp.Expr) -> Form:
    return writer.analysis.number(value)


def _shown(writer: TermWriter, value: sp.Expr) -> sp.Expr:
    return number(bound(value, writer.analysis.field))


def _risk(writer: TermWriter, probability: Form, prediction: Form) -> Statement:
    """C(eta, v), written out with the two costs."""
    named = writer.risk(probability, prediction)
    pos, neg = map(number, writer.analysis.partition.line_at(prediction))
    plain_costs = pos.is_Rational and neg.is_Rational and named.arguments[0].is_Rational
    written = weighted(pos, neg, named.arguments[0]) if plain_costs and named.arguments[0] not in (0, 1) else 0
    return chain(named, *(["=", written] if written != 0 else []), "=", named.value)


def _optimal(writer: TermWriter, found: Any) -> Step:
    """A prediction, or a limit of predictions, that has the least risk."""
    probability, at, side = _form(writer, found.eta), _shown(writer, found.prediction), found.side or None
    best = writer.bayes_risk(probability)
    if side is None and at.is_finite is not False:
        risk = _risk(writer, probability, _form(writer, found.prediction))
        claim = Statement((*risk.terms, best), (*risk.relations, "="))
    else:
        claim = chain(best, "=", best.value)
    return step(
        found.rule,
        eta=number(probability),
        best=step("point" if side is None else "limit", at=at, side=side),
        claim=claim,
        is_tie=isinstance(found, rules.OptimalOnTheWrongSide) and found.is_tie,
    )


def _unbounded(writer: TermWriter, found: Any) -> Step:
    analysis, at = writer.analysis, _form(writer, found.eta)
    best = writer.bayes_risk(at)
    way = write.described(analysis.envelope.at(at).optimal[0])
    return step(found.rule, eta=number(at), best=way, claim=chain(best, "=", best.value))


def _several(writer: TermWriter, found: Any) -> Step:
    probability = _form(writer, found.eta)
    first, second = (writer.risk(probability, _form(writer, point)) for point in found.prediction)
    best = writer.bayes_risk(probability)
    return step(found.rule, eta=number(probability), claim=chain(first, "=", second, "=", best.value, "=", best))


def _minimizer_jumps(writer: TermWriter, found: Any) -> Step:
    probability, at, near = (_shown(writer, found[name]) for name in ("eta", "prediction", "limit"))
    return step(found.rule, eta=probability, claim=write.equation("g", at, probability), limit=near)


def _does_not_grow(writer: TermWriter, found: Any) -> Step:
    pairs = zip(found.prediction, found.eta, strict=True)
    first, second = (Named("g", _shown(writer, at), _shown(writer, probability)) for at, probability in pairs)
    if found.flat:
        return step("stays", claim=chain(first, "=", second, "=", first.value))
    return step("falls", claim=chain(first, "=", first.value, ">", second.value, "=", second))


def _honesty(writer: TermWriter, found: Any) -> Step:
    probability = _form(writer, found.eta)
    lie, truth = (writer.risk(probability, report) for report in (_form(writer, found.prediction), probability))
    if isinstance(found, rules.HonestyTied):
        claim = chain(lie, "=", lie.value, "=", truth)
    else:
        values = (bound(found[name], probability.field) for name in ("risk", "honest"))
        claim = write.compared(lie, "<", truth, next(values), next(values))
    return step(found.rule, eta=number(probability), report=lie.arguments[1], claim=claim)


def _jump(writer: TermWriter, found: Any) -> Step:
    at, value, near = (_shown(writer, found[name]) for name in ("at", "value", "limit"))
    return step(found.rule, claim=write.equation(writer.role(found.label), value, at), limit=near)


def _above_chord(writer: TermWriter, found: Any) -> Step:
    points = [_form(writer, point) for point in found.points]
    a, m, b = (getattr(writer.analysis.partition.line_at(point), found.label) for point in points)
    left, middle, right = (
        Named(writer.role(found.label), number(value), number(point))
        for value, point in zip((a, m, b), points, strict=True)
    )
    mean = a if isinstance(a, float) else b if isinstance(b, float) else (a + b) / 2
    return step(found.rule, claim=write.compared(middle, ">", Ratio(Terms(left, right), 2), m, mean))


def _curvature(writer: TermWriter, found: Any) -> Step:
    bends, corners, raised = list[Step](), list[object](), list[Step]()
    for label in LABELS[: 1 if writer.is_mirrored else 2]:
        cells = [Cell(piece.low, piece.high, getattr(piece, label)) for piece in writer.analysis.partition.pieces]
        told = convexity(writer.role(label), writer.variable, cells)
        bends += told["bends"]
        corners += told["corners"]
        raised += end_jumps(writer, label, ">")
    facts = {"bends": tuple(bends), "corners": tuple(corners), "raised": tuple(raised)}
    return step(found.rule, **facts, mirrored=writer.is_mirrored)


def _total(writer: TermWriter, pos: sp.Expr, neg: sp.Expr, at: sp.Expr) -> Terms:
    return Terms(Named("pos", pos, at), Named("neg", neg, at))


def _constant_sum(writer: TermWriter, found: Any) -> Step:
    loss, v = writer.loss, writer.variable
    total = _total(writer, loss.pos, loss.neg, v)
    return step(found.rule, claim=chain(total, "=", found.value, where={v: interval(loss.low, loss.high)}))


def _different_sums(writer: TermWriter, found: Any) -> Step:
    claims = []
    for point, total in zip(found.points, found.sums, strict=True):
        pos, neg = map(number, writer.analysis.partition.line_at(_form(writer, point)))
        claims.append(chain(_total(writer, pos, neg, _shown(writer, point)), "=", _shown(writer, total)))
    return step(found.rule, claims=tuple(claims))


def _ordered_optima(writer: TermWriter, found: Any) -> Step:
    slopes = (
        proved_sign("difference'", simplified((p.pos - p.neg).derivative()), writer.variable, p.low, p.high, -1)
        for p in writer.analysis.partition.pieces
    )
    return step(found.rule, slopes=tuple(slopes))


def _clash(writer: TermWriter, found: Any) -> Step:
    if found.cause is not None:
        return _unbounded(writer, found.cause)
    return step(found.rule, eta=found.eta, prediction=found.prediction)


_WORKINGS: dict[type[Conclusion], Callable[[TermWriter, Any], Step]] = {
    rules.OptimalOnTheWrongSide: _optimal,
    rules.NoMinimizer: _optimal,
    rules.UnboundedRisk: _unbounded,
    rules.SeveralMinimizers: _several,
    rules.MinimizerJumps: _minimizer_jumps,
    rules.MinimizerDoesNotGrow: _does_not_grow,
    rules.OptimalPredictionsClash: _clash,
    rules.HonestyBeaten: _honesty,
    rules.HonestyTied: _honesty,
    rules.OrderedOptima: _ordered_optima,
    rules.Jump: _jump,
    rules.AboveChord: _above_chord,
    rules.Curvature: _curvature,
    rules.ConstantSum: _constant_sum,
    rules.DifferentSums: _different_sums,
}


def worked(writer: TermWriter, proof: Conclusion) -> Step:
    """A conclusion that needs no working keeps its facts as they are."""
    if isinstance(proof, rules.FewestClasses) and proof.example is not None:
        return worked(writer, proof.example)
    working = _WORKINGS.get(type(proof))
    return Step(proof.rule, proof.items) if working is None else working(writer, proof)


def worked_out(writer: TermWriter, verdict: Verdict) -> Step:
    if verdict.proof is None or verdict.holds is None:
        return step("reason", reason=verdict.reason)
    return worked(writer, verdict.proof)
