"""What a section on a target shows of binary losses: the best action, and whether each loss leads to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.targets.actions import actions_of, allowed
from symcal.documents.derivations.binary import groundwork
from symcal.documents.derivations.one_versus_rest import approximated
from symcal.documents.handouts.binary_decoders import regions, remedy, shared_optimum, switches, why_it_fits
from symcal.documents.handouts.subjects import Subject, decided
from symcal.documents.handouts.working import working
from symcal.documents.narration import binary
from symcal.documents.narration.binary import targets
from symcal.documents.narration.binary.terms import LONGEST_NUMBER, TermWriter, number, weighted, window_set
from symcal.documents.plots.curves import Plot, PlotLine
from symcal.errors import InputError
from symcal.model.costs import CostMatrix
from symcal.model.decoders import Argmax, RejectionBand, Threshold
from symcal.proof.binary import UnboundedRisk
from symcal.proof.binary_targets import ChosenNotOptimal, NoiseDistorts, NoiseRescales
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals import Enclosure
from symcal.reals.algebra.shortest_form import size
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import approximately, compare, point_between
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import HALF, eta

Facts = dict[str, Any]

_MOST_LINES, _MOST_GRAPHS, _MOST_REGIONS = 6, 4, 5
_LONGEST_PSI, _LONGEST_IN_LINE, _LONGEST_UNBROKEN = 20, 40, 14
_FAR = 1e6


def _expected(neg: sp.Expr, pos: sp.Expr) -> sp.Expr:
    return pos if pos == neg else weighted(pos, neg)


def _cost_plot(analysis: Analysis, names: Sequence[str]) -> Plot | None:
    ends = [tuple(approximately(analysis.number(cost)) for cost in row) for row in analysis.target.cost_matrix(2)]
    lines = tuple(PlotLine((((0, neg), (1, pos)),), name) for (neg, pos), name in zip(ends, names, strict=True))
    if len(lines) > _MOST_LINES:
        return None
    corners = (0, *(approximately(at) for at, _, _ in switches(analysis)), 1)
    least, floor = [(x, min(neg + (pos - neg) * x for neg, pos in ends)) for x in corners], min(map(min, ends))
    shaded = replace(lines[0], areas=(((0, floor), *least, (1, floor)),))
    return Plot(eta, "cost", (shaded, *lines[1:]), (0, 1))


def _graphs(labelled: Sequence[tuple[str, Facts]]) -> Plot | None:
    """The minimizers of those that have a graph, and the commonest kind of prediction."""
    found = [(label, facts["v"], decided(facts["optimum_plots"])["plots"]) for label, facts in labelled]
    graphed = [(label, v, plots[0]) for label, v, plots in found if len(plots) > 1]
    if not graphed:
        return None
    usual = mode(v for _, v, _ in graphed)
    shown = [(label, plot) for label, v, plot in graphed if v == usual][:_MOST_GRAPHS]
    lines = tuple(replace(plot.lines[0], label=label.removesuffix(" loss")) for label, plot in shown)
    inner = [y for line in lines for run in line.strokes for x, y in run if 0.08 < x < 0.92 and abs(y) < _FAR]
    extent = min(plot.y_range[0] for _, plot in shown), max(plot.y_range[1] for _, plot in shown)
    if inner and (pad := (max(inner) - min(inner)) / 8) and not any(line.areas for line in lines):
        extent = max(extent[0], min(inner) - pad), min(extent[1], max(inner) + pad)
    return Plot(eta, usual, lines, (0, 1), extent, tuple(label for label, _ in labelled if label not in dict(shown)))


def _flips(analysis: Analysis, studies: Sequence[Facts]) -> Step:
    """`shift` has the title of one loss, and the plot of its minimizers with clean and with noisy labels."""
    (_, up), (down, _) = analysis.target.noise_matrix(2)
    slope, lift = 1 - analysis.number(up) - analysis.number(down), analysis.number(up)
    ends = {
        "clean": ((0.0, 0.0), (1.0, 1.0)),
        "noisy": ((0.0, approximately(lift)), (1.0, approximately(lift + slope))),
    }
    line = up + (1 - up - down) * eta
    plots = ((study["title"], _graphs([("clean", study), ("noisy", study["noisy"])])) for study in studies)
    return step(
        "flips",
        up=up,
        down=down,
        order=compare(slope, analysis.field.zero),
        recorded=chain(weighted(1 - down, up), "=", line) if up and down != 1 else line,
        moved=tuple((number(at), number(lift + slope * at)) for at, _, _ in switches(analysis)),
        plot=Plot(eta, "probability", tuple(PlotLine((run,), label) for label, run in ends.items()), (0, 1)),
        shift=next(((title, plot) for title, plot in plots if plot and len(plot.lines) == 2), None),
    )


def problem(studies: Sequence[Facts]) -> Facts:
    """Each of the `actions` has its costs for the labels -1 and 1, its expected cost, and where it is best."""
    analysis = Workbench(studies[0]["report"]).analysis
    target = analysis.target
    costs, deeds = target.cost_matrix(2), targets.deeds(target)
    expected = [_expected(*row) for row in costs]
    best = [() if action.optimal is None else (window_set(action.optimal),) for action in actions_of(analysis)]
    ties = tuple(
        (number(at), chain(expected[below.place], "=", expected[above.place], where={eta: sp.FiniteSet(number(at))}))
        for at, below, above in switches(analysis)
    )
    return {
        "deeds": deeds,
        "actions": [(*row, mean, where) for row, mean, where in zip(costs, expected, best, strict=True)],
        "ties": ties,
        "plot": _cost_plot(analysis, [deed.removeprefix("predicting ") for deed in deeds]),
        "graphs": _graphs([(study["title"], study) for study in studies]) if target.noise is None else None,
        "assumed": None if target.assumption is None else tuple(map(window_set, allowed(analysis))),
        "flips": None if target.noise is None else _flips(analysis, studies),
    }


def _fits_in_line(*formulas: Statement) -> bool:
    return all(size(last := each.terms[-1]) <= _LONGEST_IN_LINE and not last.has(sp.Piecewise) for each in formulas)


def _optimum(report: Any) -> Facts:
    """Of the loss of a report on the 0-1 error, under the names that the templates in binary/ use."""
    found = groundwork(report, {})
    rows = decided(found["optimum"])["rows"]
    writer, pieces = TermWriter(Workbench(report).analysis), found["minima"]["regions"]
    slope, is_continuous = found["minima"]["derivative"], report.continuous.holds
    is_brief = is_continuous and len(pieces) <= _MOST_REGIONS and _fits_in_line(*(each["slope"] for each in pieces))
    formulas = found["definition"]["formulas"]
    summands = (term for formula in formulas for term in sp.Add.make_args(formula.terms[-1]))
    return found | {
        "results": binary.closed_results(writer),
        "is_short": _fits_in_line(*formulas) and all(size(term) <= _LONGEST_UNBROKEN for term in summands),
        "slope": slope if slope and is_continuous and _fits_in_line(slope) else None,
        "slopes": pieces if is_brief else (),
        "factored": working(writer)["factored"] if is_continuous else None,
        "cases": [(row["range"].args[0] if row["range"].is_FiniteSet else row["range"], row) for row in rows],
    }


def _uneven_sum(analysis: Analysis, proof: Any) -> Step | None:
    """The weighted sum of pos and neg at two predictions, with whole weights if there are such."""
    if not isinstance(proof, NoiseDistorts) or proof.sums is None:
        return None
    is_exact = all(w.is_Rational for w in proof.weights) and not any(x.has(Enclosure) for x in proof.sums.values)
    scale = sp.ilcm(*(weight.q for weight in proof.weights)) if is_exact else 1
    exact = (value if scale == 1 else scale * value for value in proof.sums.values)
    values = tuple(approximated(x if size(x) <= LONGEST_NUMBER else number(analysis.clean.number(x))) for x in exact)
    return step("sums", weights=tuple(scale * w for w in proof.weights), points=proof.sums.points, values=values)


def _psi(analysis: Analysis) -> Statement | None:
    """If one short formula gives all of it."""
    found = targets.psi(TermWriter(analysis))
    if found.rule != "hull" or len(found["branches"]) != 1 or found["reach"] is not None or found["at_end"]:
        return None
    formula: Statement = found["branches"][0][1]
    return formula if size(formula.terms[-1]) <= _LONGEST_PSI else None


def _constant_sum(analysis: Analysis, proof: Any) -> Statement | None:
    """pos + neg, where that is why the loss tolerates even noise."""
    if not isinstance(proof, NoiseRescales) or proof.flips[0] != proof.flips[1] or proof.factor == 1:
        return None
    clean = analysis.clean
    piece, writer = clean.partition.pieces[0], TermWriter(clean)
    half = clean.partition.risk_at(clean.number(HALF), point_between(piece.low, piece.high, clean.boundary))
    if isinstance(half, float):
        return None
    total = Terms(*(Named(role, getattr(clean.loss, role), writer.variable) for role in ("pos", "neg")))
    return chain(total, "=", number(2 * half), where=writer.on(piece.low, clean.partition.pieces[-1].high))


def study(report: Any, subject: Subject) -> Facts:
    """The optimum is that with clean labels, and `noisy` has the one under the noise."""
    bench, proof = Workbench(report), report.calibrated.proof
    analysis, facts, is_noisy = bench.analysis, _optimum(subject.report), bench.target.noise is not None
    if not facts["definition"]["formulas"]:
        raise InputError("this loss has too many pieces for a handout")
    bound = optional(lambda: report.transfer_bound) if proof.holds else None
    is_named = isinstance(bench.target.decoder, Argmax | Threshold | RejectionBand)
    plain, actions = bench.without_target(), actions_of(analysis)
    has_words = is_named and not isinstance(bench.target.costs, CostMatrix) and all(a.predictions for a in actions)
    rises = bool(plain.minimizer_increasing.holds)
    shared = shared_optimum(analysis) if isinstance(proof, ChosenNotOptimal) else None
    tolerance = report.noise_tolerant.proof if is_noisy else None
    return facts | {
        **({} if has_words else {"decoder": regions(actions)}),
        "noisy": _optimum(plain) if is_noisy else None,
        "fit": why_it_fits(analysis, actions, rises) if proof.holds else targets.calibration(proof),
        "shared": shared,
        "remedy": None if proof.holds or shared else optional(lambda: remedy(analysis, rises)),
        "is_hopeless": bool(shared) or isinstance(proof, UnboundedRisk),
        "psi": optional(lambda: _psi(analysis)) if proof.holds else None,
        "bound": bound.formula or None if bound else None,
        "constant_sum": _constant_sum(analysis, tolerance),
        "uneven_sum": _uneven_sum(analysis, tolerance),
    }
