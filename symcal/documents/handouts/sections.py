"""What each kind of section shows. The macro of the same name in handouts/ writes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.binary.regret import bregman
from symcal.documents.derivations import one_versus_rest
from symcal.documents.handouts.giveaways import MINIMIZING
from symcal.documents.handouts.plan import Item, TitledLoss
from symcal.documents.handouts.subjects import Subject, Subjects, decided
from symcal.documents.handouts.targets import target
from symcal.documents.narration.binary import TermWriter
from symcal.documents.narration.multiclass import Narrator
from symcal.documents.plots.binary_loss import RiskCurves
from symcal.documents.plots.curves import Plot, PlotLine
from symcal.errors import InputError
from symcal.model.vector_loss import VectorLoss, y
from symcal.proof.steps import Named, Step, chain
from symcal.report.analyze import analyze
from symcal.symbolic.symbols import eps, eta, theta

Facts = dict[str, Any]

_ONE_VERSUS_REST = ("one-versus-rest", "ranking", "consistency-theorem", "separation", "common-mistake")
_CALIBRATION = ("surrogate-risk", "convex-test", "psi", "explicit-bound")
_MOST_LINES = 4


def _plot(part: Step | None, place: int) -> Plot | None:
    plots = part["plots"] if part is not None and part.rule == "plots" else ()
    return plots[place] if plots else None


def _overlaid(
    subjects: list[Subject], name: str, place: int, y_label: Any, among: list[Subject] | None = None
) -> Plot | None:
    """The first curve of one plot of each loss `among` the subjects, where the horizontal axes agree."""
    found = [(s, plot) for s in (subjects if among is None else among) if (plot := _plot(s.facts[name], place))]
    found = [(subject, plot) for subject, plot in found if plot.x_label == found[0][1].x_label][:_MOST_LINES]
    if not found:
        return None
    omitted = tuple(subject.title for subject in subjects if all(subject is not shown for shown, _ in found))
    view, y_range = found[0][1].x_range, None
    if name == "loss_plots":
        if len(ranges := [plot.y_range for _, plot in found if plot.y_range]) == len(found):
            y_range = min(low for low, _ in ranges), sorted(high for _, high in ranges)[len(ranges) // 2]
        # The others were sampled only across their own views.
        found[1:] = [(s, RiskCurves(TermWriter(s.analysis), False, view).of_partial_losses()) for s, _ in found[1:]]
    lines = tuple(replace(plot.lines[0], label=subject.title.removesuffix(" loss")) for subject, plot in found)
    return Plot(found[0][1].x_label, y_label, lines, view, y_range, omitted)


def _present(*plots: Plot | None) -> list[Plot]:
    return [plot for plot in plots if plot is not None]


def _surrogate_risk(item: Item, subjects: list[Subject]) -> Facts:
    for subject in subjects:
        decided(subject.report.convex)
    plot = _overlaid(subjects, "loss_plots", 0, "loss")
    if plot is not None and plot.x_range is not None:
        edge, (low, high) = float(subjects[0].facts["definition"]["boundary"]), plot.x_range
        error = PlotLine((((min(low, edge), 1), (edge, 1)), ((edge, 0), (max(high, edge), 0))), "Error")
        plot = replace(plot, lines=(*plot.lines, error))
    return {"losses": [subject.facts for subject in subjects], "plots": _present(plot)}


def _convex_test(item: Item, subjects: list[Subject]) -> Facts:
    for subject in subjects:
        decided(subject.report.convex)
    return {"losses": [subject.facts for subject in subjects]}


def _bayes_risks(item: Item, subjects: list[Subject]) -> Facts:
    losses = [subject.bounded_facts for subject in subjects]
    graphed = [s for s in subjects if len(decided(s.facts["optimum_plots"])["plots"]) > 1]
    graphed = [subject for subject in graphed if subject.loss.prediction == graphed[0].loss.prediction]
    minimizers = _overlaid(subjects, "optimum_plots", 0, Named("g", 0, eta), graphed)
    if minimizers is not None:
        ranges = [plot.y_range for s in graphed if (plot := _plot(s.facts["optimum_plots"], 0)) and plot.y_range]
        minimizers = replace(minimizers, y_range=(min(low for low, _ in ranges), max(high for _, high in ranges)))
    return {
        "losses": losses,
        "plots": _present(minimizers, _overlaid(subjects, "optimum_plots", -1, Named("H", 0, eta))),
    }


def _summary(item: Item, subjects: list[Subject]) -> Facts:
    """A case that holds only for a `certain` label gets no row."""
    return {"losses": [subject.bounded_facts for subject in subjects], "certain": (sp.FiniteSet(0), sp.FiniteSet(1))}


def _psi(item: Item, subjects: list[Subject]) -> Facts:
    for subject in subjects:
        decided(subject.bounded_facts["psi"])
    plot = _overlaid(subjects, "psi_plots", 0, Named("psi", 0, theta))
    return {"losses": [subject.facts for subject in subjects], "plots": _present(plot)}


def _scored(*names: str) -> Callable[[Item, list[Subject]], Facts]:
    def build(item: Item, subjects: list[Subject]) -> Facts:
        for subject in subjects:
            for part in (subject.bounded_facts["psi"], *(subject.scoring[name] for name in names)):
                decided(part)
        return {"losses": [subject.facts | {"scoring": subject.scoring} for subject in subjects]}

    return build


def _proper_rule(item: Item, subjects: list[Subject]) -> Facts:
    (subject,) = subjects
    if subject.loss.prediction != "probability":
        raise item.table.fault("loss", "proper-rule needs a loss of a probability q, such as log or brier")
    decided(subject.report.proper)
    decided(subject.report.strictly_proper)
    return _scored("regret", "pinsker")(item, subjects)


def multiclass(given: TitledLoss) -> Facts:
    """For every number of classes if one argument covers them all, and else for three."""
    loss: Any = given.loss
    counts: list[int | str] = [loss.classes] if loss.classes else ["K", 3]
    for classes in counts:
        verdict = analyze(loss, classes=classes, timeout=None).calibrated
        cases = list(Narrator().cases(verdict.proof)) if verdict.proof else []
        if verdict.holds is not None and len(cases) == 1 and not cases[0].conditions and verdict.holds_on is None:
            break
        if verdict.holds and len(cases) == 1:
            break
    argument = sp.Symbol("p" if loss.prediction == "probability" else "s")
    return {
        "loss": loss,
        "name": given.title,
        "classes": classes,
        "definition": chain(Named("L", loss.formula, y, argument), "=", loss.formula),
        "holds": decided(verdict).holds,
        "reason": verdict.reason,
        "steps": cases[0].steps,
    }


def _one_versus_rest(item: Item, subject: Subject, *needed: str) -> Facts:
    facts = subject.bounded_facts
    report = subject.report_for(item.classes, item.probabilities)
    found = one_versus_rest.findings(report, item.ties or "first", separation="separation" in needed)
    for name in ("consistent", "extent", *needed):
        decided(found[name])
    return facts | {"ovr": found}


def _ranking(item: Item, subjects: list[Subject]) -> Facts:
    (subject,) = subjects
    facts = _one_versus_rest(item, subject, "counterexample", *["hypotheses"] * (item.probabilities is not None))
    vector, ties = item.eta or one_versus_rest.ORDINARY_VECTOR, item.ties or "first"
    example = one_versus_rest.worked(subject.report, subject.report.example(vector, ties=ties))
    graphs = decided(facts["optimum_plots"])["plots"]
    plots = _present(_plot(facts["loss_plots"], 1), graphs[0] if len(graphs) > 1 else None)
    return {"losses": [facts], "example": example, "plots": plots}


def _direct_bound(subject: Subject) -> Facts | None:
    """If the regret is at least scale * (x(u) - slope * eta - constant)^2 for an increasing x."""
    regret, pinsker = decided(subject.scoring["regret"]), decided(subject.scoring["pinsker"])
    square = bregman.completed_square(subject.analysis) if regret.rule == "bregman" and regret["square"] else None
    if square is not None and (slope := sp.diff(square[1], eta)).is_number and slope > 0:
        scale, centre = square
        if scale.is_number:
            own = centre.xreplace({eta: sp.Symbol("eta_k", real=True)})
            return {"square": regret["square"], "centre": own, "scale": scale, "slope": slope}
    covers = pinsker.rule == "constant" and (pinsker["everywhere"] or pinsker["clipped"])
    if covers and subject.report.minimizer_increasing.holds:
        return {"square": None, "pinsker": pinsker, "scale": pinsker["constant"], "slope": sp.S.One}
    return None


def _separation(item: Item, subjects: list[Subject]) -> Facts:
    (subject,) = subjects
    facts = _one_versus_rest(item, subject, "separation")
    found = facts["ovr"]["separation"]
    if not (found["branches"] or found["values"]):
        raise InputError("the separation of this loss could not be determined")
    if (direct := _direct_bound(subject)) is not None:
        floor = direct["scale"] * direct["slope"] ** 2 * eps**2 / 2
        formula = found["branches"][0][1].terms[-1] if len(found["branches"]) == 1 else None
        direct |= {
            "gap": direct["slope"] * eps,
            "bound": chain(Named("delta", floor if formula is None else formula, eps), ">=", floor),
            "is_exact": found["central"] and formula is not None and sp.expand(formula - floor) == 0,
        }
    return {"losses": [facts], "direct": direct}


def _common_mistake(item: Item, subjects: list[Subject]) -> Facts:
    """The question on this section has more classes than its example, which would answer it."""
    return {"losses": [_one_versus_rest(item, subjects[0], "counterexample")], "more_classes": max(item.classes, 3) + 1}


_BUILDERS: dict[str, Callable[[Item, list[Subject]], Facts]] = {
    "surrogate-risk": _surrogate_risk,
    "convex-test": _convex_test,
    "bayes-risks": _bayes_risks,
    "summary": _summary,
    "psi": _psi,
    "proper-rule": _proper_rule,
    "explicit-bound": _scored("transfer"),
    "links": _scored("link", "slopes"),
    "ranking": _ranking,
    "consistency-theorem": lambda item, subjects: {
        "losses": [_one_versus_rest(item, s, "hypotheses") for s in subjects]
    },
    "separation": _separation,
    "common-mistake": _common_mistake,
}


def _background(item: Item) -> list[str]:
    """The definitions that a section rests on. The first section to need one gives it."""
    kind, of_vectors = item.kind, any(isinstance(given.loss, VectorLoss) for given in item.losses)
    if of_vectors or kind in ("text", "generalization", "takeaway", "questions"):
        return []
    return ["risk", *["classes"] * (kind in _ONE_VERSUS_REST), *["decisions"] * (kind in _CALIBRATION)]


def section(item: Item, subjects: Subjects, earlier: Iterable[Item]) -> Facts:
    earlier = list(earlier)
    if item.kind == "multiclass":
        facts = multiclass(item.losses[0])
    elif item.kind == "target":
        facts = target(item, subjects, earlier)
    else:
        build = _BUILDERS.get(item.kind)
        facts = {} if build is None else build(item, [subjects[loss] for loss in item.losses])
    told = {name for before in earlier for name in _background(before)}
    met = {subjects.title(loss) for before in earlier if before.kind != "multiclass" for loss in before.losses}
    minimized = {subjects[loss].title for before in earlier if before.kind in MINIMIZING for loss in before.losses}
    return {
        "kind": item.kind,
        "macro": item.kind.replace("-", "_"),
        "number": len(earlier) + 1,
        "title": item.title,
        "latex": item.latex,
        "proofs": item.proofs,
        "proved": [before.kind for before in earlier if before.proofs],
        "background": [name for name in _background(item) if name not in told],
        "knows_predictors": "decisions" in told or any(before.kind == "proper-rule" for before in earlier),
        "earlier": [before.kind for before in earlier],
        "met": sorted(met),
        "minimized": sorted(minimized),
        "losses": [],
        **facts,
    }
