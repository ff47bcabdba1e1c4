"""What a section on a target shows of binary losses: the best action, and whether each loss leads to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.binary.targets.actions import Action, actions_of, allowed, common, inside
from symcal.documents.derivations.binary import groundwork
from symcal.documents.handouts.subjects import Subject, decided
from symcal.documents.narration import binary
from symcal.documents.narration.binary import targets
from symcal.documents.narration.binary.terms import TermWriter, described, number, weighted, window_set
from symcal.documents.plots.curves import Plot, PlotLine
from symcal.errors import InputError
from symcal.proof.binary_targets import ChosenNotOptimal, NoiseRescales
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals.algebra.forms import Form
from symcal.reals.attempts import optional
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import approximately, compare, point_between
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import HALF, eta

Facts = dict[str, Any]

_MOST_LINES = 6


def _is_wide(window: Window | None) -> bool:
    return window is not None and compare(window.low, window.high) < 0


def _switches(analysis: Analysis) -> list[tuple[Form, Action, Action]]:
    """Each eta at which the best action changes, with the actions below and above it."""
    wide = [(action.optimal, action) for action in actions_of(analysis) if action.optimal and _is_wide(action.optimal)]
    wide.sort(key=lambda pair: by_value(pair[0].low))
    return [
        (right.low, below, above) for (left, below), (right, above) in pairwise(wide) if compare(left.low, right.low)
    ]


def _expected(neg: sp.Expr, pos: sp.Expr) -> sp.Expr:
    return pos if pos == neg else weighted(pos, neg)


def _cost_plot(analysis: Analysis, names: Sequence[str]) -> Plot | None:
    ends = [tuple(approximately(analysis.number(cost)) for cost in row) for row in analysis.target.cost_matrix(2)]
    lines = tuple(PlotLine((((0, neg), (1, pos)),), name) for (neg, pos), name in zip(ends, names, strict=True))
    if len(lines) > _MOST_LINES:
        return None
    corners = (0, *(approximately(at) for at, _, _ in _switches(analysis)), 1)
    least, floor = [(x, min(neg + (pos - neg) * x for neg, pos in ends)) for x in corners], min(map(min, ends))
    shaded = replace(lines[0], areas=(((0, floor), *least, (1, floor)),))
    return Plot(eta, "cost", (shaded, *lines[1:]), (0, 1))


def _minimizer_plot(study: Facts) -> Plot | None:
    """With clean labels and under the noise, if both have a graph."""
    found = [decided(facts["optimum_plots"])["plots"] for facts in (study, study["noisy"])]
    if min(map(len, found)) < 2:
        return None
    lines = (replace(plots[0].lines[0], label=label) for plots, label in zip(found, ("clean", "noisy"), strict=True))
    ranges = [plots[0].y_range for plots in found]
    extent = min(low for low, _ in ranges), max(high for _, high in ranges)
    return Plot(eta, study["v"], tuple(lines), (0, 1), extent)


def _flips(analysis: Analysis, studies: Sequence[Facts]) -> Step:
    (_, up), (down, _) = analysis.target.noise_matrix(2)
    slope, lift = 1 - analysis.number(up) - analysis.number(down), analysis.number(up)
    plots = [(study["title"], plot) for study in studies if (plot := _minimizer_plot(study))]
    return step(
        "flips",
        up=up,
        down=down,
        order=compare(slope, analysis.field.zero),
        recorded=chain(weighted(1 - down, up), "=", up + (1 - up - down) * eta),
        moved=tuple((number(at), number(lift + slope * at)) for at, _, _ in _switches(analysis)),
        plots=tuple(plots[:2]),
    )


def problem(report: Any, studies: Sequence[Facts]) -> Facts:
    """Each of the `actions` has its costs for the labels -1 and 1, its expected cost, and where it is best."""
    analysis = Workbench(report).analysis
    target = analysis.target
    costs, deeds = target.cost_matrix(2), targets.deeds(target)
    expected = [_expected(*row) for row in costs]
    best = [() if action.optimal is None else (window_set(action.optimal),) for action in actions_of(analysis)]
    ties = tuple(
        (number(at), chain(expected[below.place], "=", expected[above.place], where={eta: sp.FiniteSet(number(at))}))
        for at, below, above in _switches(analysis)
    )
    return {
        "deeds": deeds,
        "actions": [(*row, mean, where) for row, mean, where in zip(costs, expected, best, strict=True)],
        "ties": ties,
        "plot": _cost_plot(analysis, [deed.removeprefix("predicting ") for deed in deeds]),
        "assumed": None if target.assumption is None else tuple(map(window_set, allowed(analysis))),
        "flips": None if target.noise is None else _flips(analysis, studies),
    }


def _optimum(report: Any) -> Facts:
    """Of the loss of a report on the 0-1 error, under the names that the templates in binary/ use."""
    found = groundwork(report, {})
    decided(found["optimum"])
    return found | {"results": binary.closed_results(TermWriter(Workbench(report).analysis))}


def _fixed_optima(analysis: Analysis) -> Iterator[tuple[Candidate, Form, Action]]:
    """Each point or limit that is optimal on a range of eta, with an eta at which just one action is best."""
    actions = actions_of(analysis)
    for segment in (segment for segment in analysis.envelope.segments if segment.finite):
        for action in actions:
            windows = common([segment.window.meet(action.optimal)], inside(analysis)) if action.optimal else []
            for window in filter(_is_wide, windows):
                at = point_between(window.low, window.high, window.low)
                if all(compare(rival.cost.at(at), action.cost.at(at)) > 0 for rival in actions if rival is not action):
                    yield from ((each, at, action) for each in segment.optimal if each.kind in ("point", "limit"))


def _shared_optimum(analysis: Analysis) -> Step | None:
    """One optimum for two probabilities that call for different actions, which no decoder can tell apart."""
    for (optimum, low, first), (other, high, second) in combinations(_fixed_optima(analysis), 2):
        if optimum is other and first is not second:
            needs = (number(low), first.place), (number(high), second.place)
            return step("shared_optimum", best=described(optimum), needs=needs)
    return None


def _cuts(analysis: Analysis, proof: ChosenNotOptimal) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """Each eta at which the best action changes with its only minimizer, if the fitting decoder cuts at just those."""
    levels, switches = proof.advice.levels if proof.advice else (), _switches(analysis)
    if len(levels) != len(switches):
        return ()
    for level, (at, _, _) in zip(levels, switches, strict=True):
        optimal = analysis.envelope.at(at).optimal
        if len(optimal) != 1 or optimal[0].kind not in ("point", "arc"):
            return ()
        if compare(optimal[0].position(at), analysis.number(level)):
            return ()
    return tuple((number(at), level) for level, (at, _, _) in zip(levels, switches, strict=True))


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
    misleads = isinstance(proof, ChosenNotOptimal)
    transform = optional(lambda: targets.psi(TermWriter(analysis))) if proof.holds else None
    return facts | {
        "noisy": _optimum(bench.without_target()) if is_noisy else None,
        "fit": targets.calibration(proof),
        "cuts": _cuts(analysis, proof) if misleads else (),
        "shared": _shared_optimum(analysis) if misleads and proof.advice is None else None,
        "remedy": misleads and proof.advice is not None,
        "psi": transform["branches"][0][1] if transform and len(transform["branches"]) == 1 else None,
        "bound": optional(lambda: report.transfer_bound.formula) if transform and transform["bound"] else None,
        "constant_sum": _constant_sum(analysis, report.noise_tolerant.proof) if is_noisy else None,
    }
