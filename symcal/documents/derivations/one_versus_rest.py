"""What the templates in one_versus_rest/ read. A part that is not decided is a step "undecided" with a `reason`."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import sympy as sp

from symcal.binary.claims import one_versus_rest
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.envelope.branches import Branch
from symcal.documents.derivations.scoring import GROUNDS
from symcal.documents.narration.binary.convexity import convexity
from symcal.documents.narration.binary.terms import LONGEST_FORMULA, cell, digits, equation, number, spans_of_formula
from symcal.documents.options import DocumentOptions
from symcal.documents.plots.curves import Plot, PlotLine, numeric, sample
from symcal.errors import Undecided
from symcal.multiclass.example import VectorExample
from symcal.multiclass.one_versus_rest.examples import tied_on_top
from symcal.proof.one_versus_rest import OneVersusRestHypotheses
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors, LastTerm, Terms
from symcal.reals import Enclosure, enclose, sign_of
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import interval
from symcal.reals.attempts import optional
from symcal.reals.cells import by_value
from symcal.reals.pieces import bound
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import eps
from symcal.wording.verdicts import verdict

SAMPLE_ERRORS = tuple(map(sp.Rational, ("1/10", "3/10", "1/2")))
ORDINARY_VECTOR = tuple(map(sp.Rational, ("3/5", "3/10", "1/10")))
LONGEST_VECTOR = 8


def decimal(value: sp.Expr) -> sp.Expr:
    """3/10 as 0.3, if two decimals are enough."""
    return sp.Float(value, 15) if value.is_Rational and value.q > 1 and 100 % value.q == 0 else value


def decimals(vector: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    """All entries or none, so that they are easy to compare."""
    return tuple(map(decimal, vector)) if all(e.is_Rational and 100 % e.q == 0 for e in vector) else tuple(vector)


def approximated(*terms: sp.Expr) -> Statement:
    """a = b, followed by the first decimals of b unless it is plain already."""
    parts: list[Any] = [part for term in terms for part in ("=", term)][1:]
    last = terms[-1]
    if last.is_finite and not last.is_Number and not isinstance(last, Enclosure):
        value = float(enclose(last, 128)[0])
        parts += ["~", sp.Float(f"{value:.4f}" if abs(value) >= 0.01 else f"{value:.4g}")]
    return chain(*parts)


def worked(report: Any, found: VectorExample) -> Step:
    """Neighbouring classes with one probability and one prediction share a row of a long table."""
    analysis, shown = Workbench(report).analysis, dict(zip(found.eta, decimals(found.eta), strict=True))
    is_decimal, is_short = any(entry.is_Float for entry in shown.values()), len(found.eta) <= LONGEST_VECTOR
    entries = enumerate(zip(found.eta, found.prediction, strict=True), 1)
    rows, has_choice = [], False
    with Workbench(report).working():
        for (probability, prediction), run in groupby(entries, key=lambda entry: entry[1]):
            labels = [label for label, _ in run]
            segment = analysis.envelope.at(analysis.number(probability))
            has_choice |= len(segment.optimal) > 1 or (segment.attained != () and not sole_minimizer(segment))
            value = prediction if prediction.is_infinite else number(analysis.number(prediction))
            value = decimal(value) if is_decimal else value
            spans = [(label, label) for label in labels] if is_short else [(labels[0], labels[-1])]
            for first, last in spans:
                claim = approximated(Named(f"u_{first}", value), value)
                rows.append(step("row", first=first, last=last, eta=shown[probability], claim=claim))
        largest = max(shown, key=lambda entry: by_value(analysis.number(entry)))
        tied = tied_on_top(analysis, found)
    chosen = found.eta[found.decoded - 1]
    natural = tuple(sorted(found.ties))
    excess = decimal(found.excess) if is_decimal else found.excess
    return step(
        "example",
        eta=tuple(shown[entry] for entry in found.eta) if is_short else None,
        classes=len(found.eta),
        rows=tuple(rows),
        has_choice=has_choice,
        has_limit=not found.exact or any(entry.is_infinite for entry in found.prediction),
        is_one_sided=not found.exact,
        is_finite=found.bayes_risk != -sp.oo,
        tied=tied,
        favours={natural: "first", natural[::-1]: "last"}.get(found.ties),
        ties=found.ties,
        decoded=found.decoded,
        likeliest=found.eta.index(largest) + 1,
        excess=chain(Terms(shown[largest], Factors(-1, shown[chosen])), "=", excess) if found.excess != 0 else None,
    )


def _rounded(value: Enclosure) -> str:
    return f"{float(value.low):.5g}"


def _may_be_round(value: Enclosure) -> bool:
    """Then it has no leading digits that could be cut off."""
    return bool(value.low <= sp.Rational(_rounded(value)) <= value.high)


def _entry(error: sp.Expr, value: sp.Expr, is_rounded: bool) -> Statement:
    if not is_rounded or not isinstance(value, Enclosure):
        return cell("delta", value, error)
    return LastTerm((Named("delta", value, error), sp.Float(_rounded(value))), ("~",), ())


def _convexity(field: Field, branches: Sequence[Branch]) -> Step:
    parts = (spans_of_formula(b.formula, eps, bound(b.low, field), bound(b.high, field), field) for b in branches)
    return convexity("delta", eps, [span for spans in parts for span in spans])


def _separation(report: Any) -> Step:
    analysis, found = Workbench(report).analysis, Workbench(report).separation
    with Workbench(report).working():
        if not all(segment.finite for segment in analysis.envelope.segments):
            return step("undefined")
        monotone, central, transfer = not found.inversions, found.is_central, found.transfer
        branches = (
            [b for b in found.branches or () if size(b.formula) <= LONGEST_FORMULA] if found.formula is not None else []
        )
        branches = branches if len(branches) == len(found.branches or ()) else []
        needs_reason = transfer == "convex" and not central and branches
        bends = optional(lambda: _convexity(analysis.field, branches)) if needs_reason else None
    regions = [
        interval(b.low, b.high, b.low == 0 or before.closed, not b.closed and b.high != 1)
        for before, b in zip([*branches[:1], *branches], branches, strict=False)
    ]
    rows = tuple((r, equation("delta", b.formula, eps, where={eps: r})) for r, b in zip(regions, branches, strict=True))
    values = {}
    for error in () if rows else SAMPLE_ERRORS:
        try:
            with Workbench(report).working():
                values[error] = digits(found.value(analysis.number(error)))
        except Undecided:
            continue
    is_rounded = any(isinstance(value, Enclosure) and _may_be_round(value) for value in values.values())
    plot = None
    if rows and any(branch.formula != 0 for branch in branches):
        runs = [run for b in branches for run in sample(numeric(b.formula, eps), float(b.low), float(b.high))]
        plot = Plot(eps, Named("delta", 0, eps), (PlotLine(tuple(runs)),), (0, 1))
    return step(
        "separation",
        monotone=monotone,
        central=central,
        transfer=transfer,
        convexity=bends,
        branches=rows,
        values=tuple((error, _entry(error, value, is_rounded)) for error, value in values.items()),
        is_rounded=is_rounded,
        plot=plot,
    )


def _extent(report: Any) -> Step:
    with Workbench(report).working():
        return step("extent", fewest=one_versus_rest.fewest_failing_classes(Workbench(report).analysis))


def attempted(part: Callable[[], Step | None]) -> Step | None:
    try:
        return part()
    except Undecided as failure:
        return step("undecided", reason=failure.args[0])


def counterexample(report: Any, ties: Any) -> Step | None:
    found = None if report.ovr_consistent.holds else report.counterexample(ties=ties)
    return None if found is None else worked(report, found)


def _check(name: str, proof: Conclusion) -> Step:
    return step("check", name=name, holds=proof.holds, reason=verdict(proof).reason)


def findings(report: Any, ties: Any = "first", *, separation: bool = True) -> dict[str, Any]:
    loss, hypotheses, (low, high) = report.loss, report.ovr_hypotheses, report.probabilities
    proof = hypotheses.proof if isinstance(hypotheses.proof, OneVersusRestHypotheses) else None
    return {
        "v": loss.variable,
        "name": loss.name,
        "grounds": GROUNDS,
        "is_increasing": report.minimizer_increasing.holds,
        "noun": "score" if loss.prediction == "score" else "report",
        "classes": report.classes,
        "probabilities": interval(low, high, False, False),
        "is_restricted": report.probabilities != (0, 1),
        "is_vacuous": report.classes != "K"
        and len({sign_of(end - sp.Rational(1, report.classes)) for end in report.probabilities}) == 1,
        "range": interval(loss.low, loss.high, False, False),
        "hypotheses": hypotheses,
        "checks": tuple(_check(*named) for named in proof.checks.items()) if proof else (),
        "ends_at_fault": proof.ends_at_fault if proof else (),
        "consistent": report.ovr_consistent,
        "extent": attempted(lambda: _extent(report)),
        "separation": attempted(lambda: _separation(report)) if separation else None,
        "counterexample": attempted(lambda: counterexample(report, ties)),
    }


def context(report: Any, options: DocumentOptions) -> dict[str, Any]:
    ties = options.ties or "first"
    # A list of classes that suits the example, but not the report's K, is the example's alone.
    fits = ties in ("first", "last") or options.eta is None
    if options.eta is not None:
        example = attempted(lambda: worked(report, report.example(options.eta, ties=ties)))
        fits = fits or (example is not None and example.rule == "example" and example["classes"] == report.classes)
    elif report.classes in (3, "K") and report.ovr_consistent.holds:
        example = attempted(lambda: worked(report, report.example(ORDINARY_VECTOR)))
    else:
        example = None
    return findings(report, ties if fits else "first") | {"example": example}
