"""The derivation for a family of binary losses: a proposition with its ranges, proved case by case."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp

from symcal.binary.claims.registry import words_of
from symcal.binary.family import Box
from symcal.documents.narration import binary
from symcal.documents.narration.binary.terms import UNIT, equation
from symcal.documents.narration.binary.witnesses import worked
from symcal.documents.narration.family import conclusions, minimizers, partial_losses
from symcal.documents.narration.family.cases import CaseWriter, Part, Prover, Where, in_order, within
from symcal.documents.options import DocumentOptions
from symcal.documents.plots import family_members
from symcal.documents.rendering import Document, render
from symcal.errors import Undecided
from symcal.proof.cases import Assuming, ByCases
from symcal.proof.rules import Conclusion
from symcal.proof.steps import Statement, Step, step
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import interval
from symcal.reals.case_split import Case, ParameterStretch, merged_boxes, starting_boxes
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import eta, theta
from symcal.wording.reason import sentence
from symcal.wording.verdicts import clause

_ABOUT_MINIMIZERS = ("calibrated", "minimizer_unique", "minimizer_increasing", "ovr_consistent")
_LONGEST_RESULT = 70
_MOST_FORMULAS = 5
_MOST_CLASSES_SHOWN = 6


@dataclass(frozen=True)
class Extent:
    """Where a claim holds, fails and is not decided."""

    holds: tuple[Where, ...]
    fails: tuple[Where, ...]
    undecided: tuple[Where, ...]
    by_sample: bool = False


def _cases(report: Any, name: str) -> list[Case[bool]]:
    try:
        cases = Workbench(report).cases(name)
    except Undecided:
        cases = []
    # A verdict that is not a proof by cases, as after a failed self-check, leaves nothing to show.
    is_shown = cases and isinstance(getattr(report, name).proof, ByCases)
    return cases if is_shown else [Case(box, None) for box in starting_boxes(report.loss.parameters)]


def _extent(proof: Conclusion | None, cases: Sequence[Case[bool]]) -> Extent:
    """One member may refute a claim although no range does."""
    if not isinstance(proof, ByCases):
        return Extent((), (), tuple(merged_boxes(cases)))
    holds, fails, undecided = (tuple(map(dict, boxes)) for boxes in (proof.proved, proof.refuted, proof.undecided))
    return Extent(holds, fails, undecided, by_sample=bool(fails) and not any(case.result is False for case in cases))


def _boxes(*claims: Sequence[Case[bool]]) -> list[Box]:
    """Where there is something to prove. Claims that are decided in different places need the whole range."""
    decided = [[case.box for case in cases if case.result is not None] for cases in claims]
    if sum(map(bool, decided)) <= 1:
        return max(decided, key=len)
    return [case.box for case in min(claims, key=lambda cases: sum(case.result is None for case in cases))]


def _consequences(prover: Prover, part: Part, classes: int | str) -> dict[str, Any]:
    if part.proof.rule == "listed":
        consistent = partial(conclusions.consistent, classes=None if isinstance(classes, str) else classes)
        ways: list[Callable[[CaseWriter], Step]] = [conclusions.calibrated, conclusions.monotone, consistent]
        return {"readings": [prover.parts(read, part.boxes) for read in ways]}
    if part.proof.rule != "ordered":
        return {"readings": []}
    rising = prover.parts(minimizers.curvature, part.boxes) if part.proof["increases"] else ()
    if any(each.proof.rule != "convex" for each in rising):
        rising = prover.parts(minimizers.rising, part.boxes)
    return {
        "difference": prover.parts(minimizers.falling_difference, part.boxes),
        "ends": prover.parts(minimizers.end_limits, part.boxes),
        "rising": rising,
        "readings": [prover.parts(conclusions.threshold, part.boxes)],
    }


def _minimizers(prover: Prover, boxes: Sequence[Box], classes: int | str) -> list[dict[str, Any]]:
    """Each case with what follows from it. Where the minimizers are not found, they may still be ordered."""
    cases = prover.cases(minimizers.minimizers, boxes)
    retried = prover.cases(minimizers.by_ordering, [case.box for case in cases if case.result is None])
    parts = prover.joined(in_order([*retried, *(case for case in cases if case.result is not None)]))
    return [{"part": part, **_consequences(prover, part, classes)} for part in parts]


def _is_short(formula: sp.Expr | None) -> bool:
    return formula is not None and size(formula) <= _LONGEST_RESULT


def _closed_forms(report: Any, prover: Prover) -> list[dict[str, Any]]:
    """The short ones that need few cases, with those that share a range together."""
    roles = {"minimizer": ("g", eta), "bayes_risk": ("H", eta), "psi": ("psi", theta), "threshold": None}
    found: list[dict[str, Any]] = []
    for name, role in roles.items():
        try:
            groups = Workbench(report).formula_cases(name)
        except Undecided:
            continue
        for group in groups if len(groups) <= _MOST_FORMULAS else ():
            if not _is_short(group.formula):
                continue
            cases: Sequence[Case[Any]] = group.cases
            if name == "minimizer":
                checked = prover.cases(minimizers.attainment, [case.box for case in cases])
                cases = [case for case in checked if case.result == step("sole")]
            if not (ranges := tuple(merged_boxes(cases))):
                continue
            if (entry := next((entry for entry in found if entry["ranges"] == ranges), None)) is None:
                found.append(
                    entry := {
                        "ranges": ranges,
                        "everywhere": len(groups) == 1 and len(cases) == len(group.cases),
                        "formulas": {},
                    }
                )
            where = {} if role is None else {**ranges[0], role[1]: UNIT}
            entry["formulas"][name] = equation(role[0], group.formula, role[1], where=where) if role else group.formula
    return sorted(found, key=lambda entry: not entry["everywhere"])


def _witness(report: Any, member: Assuming) -> Step:
    """The member at which a claim was refuted, with the working."""
    where, reason = dict(member.hypotheses), sentence(clause(member.conclusion))
    box = {symbol: ParameterStretch(values.args[0], values.args[0]) for symbol, values in where.items()}
    with Workbench(report).working():
        working = worked(binary.TermWriter(Workbench(report).family.at_sample(box)), member.conclusion)
    facts = dict(working.items)
    shown = facts.get("claims", (facts["claim"],) if "claim" in facts else ())
    if working.rule == "optimal_predictions_clash" and len(facts["eta"]) <= _MOST_CLASSES_SHOWN:
        return step("clash", ranges=(where,), reason=reason, claims=(), **facts)
    return step(working.rule, ranges=(where,), reason=reason, claims=within(shown, where), working=working)


def _witnesses(report: Any, names: Iterable[str]) -> list[tuple[Step, list[str]]]:
    """Claims that fail for the same reason share a witness."""
    found: list[tuple[Step, list[str]]] = []
    for name in names:
        proof = getattr(report, name).proof
        if isinstance(proof, ByCases) and proof.example is not None and proof.example.conclusion.holds is False:
            try:
                witness = _witness(report, proof.example)
            except Undecided:
                continue
            if (entry := next((entry for entry in found if entry[0] == witness), None)) is None:
                found.append(entry := (witness, []))
            entry[1].append(name)
    return found


def document(report: Any, options: DocumentOptions) -> Document:
    loss, verdicts = report.loss, Workbench(report).verdicts()
    claims = words_of(verdicts)
    cases = {name: _cases(report, name) for name in claims}
    prover = Prover(Workbench(report).family, Workbench(report).working)
    whole = {p.symbol: interval(-sp.oo, sp.oo) if p.range is sp.S.Reals else p.range for p in loss.parameters}
    definition = binary.definition(prover.whole)
    context = {
        "loss": loss,
        "classes": report.classes,
        "v": loss.variable,
        "noun": "score" if loss.prediction == "score" else "report",
        "whole": (whole,),
        "claims": claims,
        "extents": {name: _extent(verdicts[name].proof, cases[name]) for name in claims},
        "definition": definition,
        "formulas": within(definition["formulas"], whole),
        "is_mirrored": prover.whole.is_mirrored,
        "slopes": prover.parts(partial_losses.slopes, _boxes(*cases.values())),
        "continuity": prover.parts(partial_losses.continuity, _boxes(cases["continuous"])),
        "convexity": prover.parts(partial_losses.convexity, _boxes(cases["convex"])),
        "symmetry": prover.parts(partial_losses.symmetry, _boxes(cases["symmetric"])),
        "cases": _minimizers(prover, _boxes(*(cases[name] for name in _ABOUT_MINIMIZERS)), report.classes),
        "honesty": prover.parts(conclusions.honesty, _boxes(cases["proper"], cases["strictly_proper"]))
        if "proper" in claims
        else (),
        "closed_forms": (forms := _closed_forms(report, prover)),
        "has_branches": any(
            isinstance(shown, Statement) and shown.terms[1].has(sp.Piecewise)
            for form in forms
            for shown in form["formulas"].values()
        ),
        "witnesses": _witnesses(report, claims),
        "strip": family_members.strip({claims[name]: cases[name] for name in claims}),
        "plots": family_members.of_members(report, list(cases.values())),
    }
    return render("family/derivation.tex", context, options, losses=[loss])
