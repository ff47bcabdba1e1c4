"""The theorem on regret transfer for a loss of a whole vector, and the steps of its proof."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symcal.binary.claims import evidence
from symcal.documents.narration import multiclass_bounds as bounds
from symcal.documents.narration.binary.terms import SHORT_FORMULA
from symcal.documents.narration.multiclass import Narrator, Part, part_of
from symcal.documents.narration.multiclass_bayes import conjugate_part
from symcal.documents.narration.multiclass_signs import SignTeller
from symcal.errors import Undecided
from symcal.model.target import is_classification
from symcal.model.vector_loss import Entry
from symcal.multiclass.transfer.curves import ConvexCurve, OfBinaryLoss, Stretched, WithChord
from symcal.multiclass.transfer.local_moves import SHARE
from symcal.multiclass.transfer.regrets import largest_regret
from symcal.proof import multiclass_transfer as rules
from symcal.proof.rules import Rule
from symcal.reals.algebra.shortest_form import size
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import theta


def _parts(rule: Rule, narrator: Narrator, *, is_given: bool) -> Iterator[Part]:
    """`is_given` says that this is the loss of the document's theorem on properness, which can then be quoted."""
    name, facts = part_of(rule)
    match rule:
        case rules.OfProbabilities():
            yield name, facts | {"formula": _written(rule.formula, "p")}
            yield from _parts(rule.inner, narrator, is_given=False)
        case rules.EvenNoise() | rules.Restricted() | rules.Reweighted():
            if isinstance(rule, rules.Reweighted):
                formula = _written(rule.formula, "p" if rule.domain == "simplex" else "s")
                facts |= {"formula": formula, "weights": sp.ImmutableMatrix(rule.weights)}
                yield from narrator.parts(rule.scores) if rule.scores else ()
            yield "simpler_problem", facts | {"kind": name}
            yield from _parts(
                rule.base if isinstance(rule, rules.Reweighted) else rule.premises[0], narrator, is_given=False
            )
            yield name, facts
        case rules.SymmetricRisk():
            is_quoted = is_given and rule.source == "proper"
            if rule.source == "fenchel_young":
                yield conjugate_part(rule.because)
            elif not is_quoted:
                yield from narrator.parts(rule.because)
            yield name, facts | {"is_quoted": is_quoted}
        case rules.Pooling() | rules.PooledCurvature() | rules.PlugInDistance():
            yield from _parts(rule.risk, narrator, is_given=is_given)
            yield from [] if isinstance(rule, rules.PlugInDistance) else [("pooled_pair", {})]
            is_evident = size(rule.weight) <= SHORT_FORMULA and not rule.weight.has(sp.Piecewise)
            yield name, facts | {"power": rule.risk.power, "is_evident": is_evident}
        case rules.SplitSaves():
            yield part_of(rule.form)
            yield name, facts | _sizes(rule) | {"rule": rule}
        case rules.PairsSplit():
            yield name, facts | {"rule": rule}
        case rules.CornerHull():
            places = zip(rule.points[1:], rule.places, strict=True)
            yield name, {"rows": [[eta, action + 1, *point] for point, (eta, action) in places]}
        case _:
            yield name, facts


def _with_evidence(part: Part, curve: ConvexCurve, teller: SignTeller) -> Part:
    name, facts = part
    if name in ("split_saves", "pairs_split"):
        find = bounds.of_split if name == "split_saves" else bounds.of_pairs
        return name, facts | {"floors": list(find(facts["rule"], teller))}
    if name not in ("binary_transform", "all_thresholds"):
        return part
    while isinstance(curve, Stretched | WithChord):
        curve = curve.curve
    assert isinstance(curve, OfBinaryLoss)
    gaps = bounds.in_time(teller, bounds.binary_gaps, curve.analysis)
    return name, facts | {"gaps": gaps, "is_family": False, "envelope": evidence.envelope(curve.analysis)}


def _sizes(rule: rules.SplitSaves) -> dict[str, sp.Expr]:
    """On the simplex they are relative to the top entry."""
    if rule.high == sp.oo:
        return {"x": rule.form.x, "d": -rule.low / 2, "m": rule.slope, "M": rule.bend, "u": rule.step}
    top = sp.Symbol("tau", positive=True)
    m, most = rule.slope / ((1 + SHARE) * top), rule.bend / ((1 - 2 * SHARE) * top) ** 2
    return {"x": rule.form.x, "d": SHARE * top, "m": m, "M": most, "u": rule.step * top}


def _written(formula: sp.Expr, letter: str) -> sp.Expr:
    """The printer would write each entry with the letter of the loss itself."""
    return formula.replace(Entry, lambda place: sp.Symbol(f"{letter}_{place}", real=True))


def transfer(report: Any) -> dict[str, Any] | None:
    """None unless something is proved."""
    bench = Workbench(report)
    if "psi" not in bench.curves:
        return None
    try:
        found, formula = bench.transform, report.psi_lower.formula
        with bench.working():
            largest = largest_regret(bench.problem)
    except Undecided:
        return None
    flat = found.argument.until if isinstance(found.argument, rules.FlatStart) else None
    try:
        bound = report.transfer_bound
    except Undecided:
        bound = None
    if formula is None or (formula == 0 and not (found.exact or flat)):
        return None
    narrator = Narrator(working=bench.working)
    is_given = is_classification(bench.target) and report.loss.prediction == "probability"
    teller, bound = SignTeller((), bench.working), bound if bound and bound.formula not in (None, 0) else None
    parts = (_with_evidence(part, found.curve, teller) for part in _parts(found.argument, narrator, is_given=is_given))
    is_curved = bound is not None and bound.power == 2 and bound.constant * theta**2 != formula
    return {
        "formula": formula,
        "exact": found.exact,
        "flat": flat,
        "largest": largest,
        "bound": bound,
        "rate": bounds.above_parabola(formula, bound.constant, largest, teller) if bound and is_curved else None,
        "is_classification": is_classification(bench.target),
        "cases": (narrator.case((), parts),),
    }
