"""The figures that a report has, by name."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import sympy as sp

from symcal.binary.envelope.lower_envelope import Segment
from symcal.binary.regret import mistakes
from symcal.documents.narration.binary import TermWriter
from symcal.documents.plots import actions, binary_loss, optima, polygons
from symcal.documents.plots.curves import Plot, PlotLine, dot, numeric, spread, strokes
from symcal.documents.plots.drawing import BLACK, WHITE, Drawing
from symcal.documents.plots.simplex import DARK
from symcal.errors import InputError, NotDefined, Undecided, hint
from symcal.model.vector_loss import VectorLoss
from symcal.multiclass.transfer import regrets
from symcal.proof.steps import Named
from symcal.reals.attempts import optional
from symcal.reals.signs.constants import approximately
from symcal.report.workbench import Workbench
from symcal.runtime.deadline import time_share
from symcal.symbolic.symbols import eta, theta

# psi may jump at the end of a piece.
_JUST_SHORT = 1 - 1e-7
_OUT_OF_SCALE = "its numbers are too large or too close to draw"

Figure = Plot | Drawing
Maker = Callable[[Any], Figure]


def risk_curves(report: Any) -> binary_loss.RiskCurves:
    bench = Workbench(report)
    try:
        with bench.working(), time_share(0.7):
            has_route = optional(lambda: bench.analysis.envelope) is not None
    except Undecided:
        has_route = False
    with bench.working():
        return binary_loss.RiskCurves(TermWriter(bench.analysis), has_route)


def _named(plot: Plot, report: Any, quantity: str) -> Plot:
    """Under noise, a label such as g(eta) would be taken for the function of clean labels."""
    return plot if Workbench(report).target.noise is None else replace(plot, y_label=f"{quantity} with noise")


def _loss(report: Any) -> Plot:
    return _named(risk_curves(report).of_partial_losses(), report, "loss")


def _risk(report: Any) -> Plot:
    curves = risk_curves(report)
    with Workbench(report).working():
        return _named(curves.at(), report, "risk")


def _of_the_optimum(role: str, quantity: str, exists: Callable[[Segment], object], lack: str) -> Maker:
    def make(report: Any) -> Plot:
        with Workbench(report).working():
            analysis = Workbench(report).analysis
            plots: Sequence[Plot] = binary_loss.of_the_optimum(TermWriter(analysis))["plots"]
        if (found := next((plot for plot in plots if plot.y_label == Named(role, 0, eta)), None)) is None:
            raise Undecided(_OUT_OF_SCALE) if any(map(exists, analysis.envelope.segments[1::2])) else NotDefined(lack)
        return _named(found, report, quantity)

    return make


def _transfer(curve: Any, reach: float, label: Any) -> Plot:
    """From the closed form, or else from values."""
    if reach <= 0:
        raise NotDefined("no action has any regret")
    formula = curve.formula
    value: Callable[[float], float]
    if formula is None:
        value, places = lambda x: float(curve(x)), [float(f"{x:.6g}") for x in spread(0, reach, 24)[1:-1]]
    else:
        sides = (side for condition in formula.atoms(sp.Rel) for side in condition.args)
        kinks = [float(side) * _JUST_SHORT for side in sides if side.is_number and 0 < float(side) < reach]
        value, places = numeric(formula, theta), [*spread(0, reach), *kinks]
    if not (runs := strokes((x, value(x)) for x in sorted([0.0, *places, reach * _JUST_SHORT]))):
        raise NotDefined("psi is infinite, or too large to draw")
    is_zero = not any(y for run in runs for _, y in run)
    return Plot(theta, label, (PlotLine(runs),), (0, reach), (-0.06, 1.06) if is_zero else None)


def _binary_psi(report: Any) -> Plot:
    bench = Workbench(report)
    with bench.working():
        reach = approximately(mistakes.largest_regret(bench.analysis))
        return _transfer(report.psi, reach, Named("psi", 0, theta))


def _vector_psi(report: Any) -> Plot:
    bench = Workbench(report)
    label = Named("psi", 0, theta) if bench.transform.exact else "a lower bound on the excess risk"
    with bench.working():
        return _transfer(report.psi_lower, float(bench.problem.once(regrets.largest_regret)), label)


def known_errors(report: Any) -> actions.KnownErrors:
    """Most of the time is left for the points."""
    bench = Workbench(report)
    try:
        with time_share(0.4):
            if (verdict := report.calibrated).holds:
                return actions.KnownErrors([])
    except Undecided:
        verdict = None
    witness = None if verdict is None else (verdict.witness or {}).get("eta")
    try:
        with bench.working(), time_share(0.3):
            return actions.KnownErrors(polygons.errors(bench.problem.mixed), witness)
    except Undecided:
        return actions.KnownErrors(None, witness)


def _simplex(report: Any) -> Drawing:
    """What is proved. The derivation's estimate stands in only if most optima are not."""
    from symcal.documents.derivations.vector import picture_of_failure

    target = Workbench(report).target
    if (errors := known_errors(report)).regions is not None:
        return actions.of_actions(target, optima.unsolved_lattice(target).values() if target.assumption else (), errors)
    points = optima.lattice(report).values()
    is_sparse = 2 * sum(bool(point.reason) for point in points) > len(points)
    if is_sparse and errors.witness and (picture := picture_of_failure(report)):
        wrong = [(actions.swatch(DARK), "a wrong class can be on top (estimated on a grid)")] * picture.has_wrong
        ring = [(dot((0, 0), BLACK, WHITE, 3), "a proved counterexample")] * picture.has_dot
        return actions.with_key(picture.drawing, [*wrong, *ring, actions.NOT_RULED_OUT])
    return actions.of_actions(target, points, errors)


_BINARY: dict[str, Maker] = {
    "loss": _loss,
    "risk": _risk,
    "minimizer": _of_the_optimum(
        "g", "minimizer", attrgetter("attained"), "on no interval of eta is the least risk attained"
    ),
    "bayes_risk": _of_the_optimum(
        "H", "Bayes risk", attrgetter("finite"), "on no interval of eta is the least risk finite"
    ),
    "psi": _binary_psi,
}


def has_simplex(report: Any) -> bool:
    return isinstance(report.loss, VectorLoss) and report.classes == 3 and Workbench(report).target.outcomes(3) == 3


def makers(report: Any, only: Sequence[str]) -> dict[str, Maker]:
    """Those that are named, or all."""
    if parameters := [parameter.symbol.name for parameter in report.loss.parameters]:
        names, verb = ", ".join(parameters), "has" if len(parameters) == 1 else "have"
        raise InputError(
            f"a plot needs a value for every parameter, and {names} {verb} none; give one with --param "
            f"{parameters[0]}=VALUE (params= in Python)"
        )
    found = _BINARY
    if isinstance(report.loss, VectorLoss):
        if report.classes == "K":
            raise InputError("a plot needs a number of classes, such as 3, and not K")
        found = ({"simplex": _simplex} if has_simplex(report) else {}) | {"psi": _vector_psi}
    if unknown := [name for name in only if name not in found]:
        if unknown[0] == "simplex":
            raise InputError("the figure simplex is for a multiclass loss with three classes and no expert")
        raise InputError(f"this loss has no figure {unknown[0]!r}; {hint(unknown[0], found, 'it has')}")
    return {name: found[name] for name in only or found}


def made(report: Any, chosen: dict[str, Maker], *, needs_all: bool, if_defined: bool = False) -> dict[str, Figure]:
    """A figure that cannot be drawn is left out with a warning, unless all are needed or none is left.

    With `if_defined`, one that does not exist for this loss is passed over.
    """
    figures, failures = {}, {}
    for name, make in chosen.items():
        try:
            figures[name] = make(report)
        except Undecided as failure:
            failures[name] = failure
    for name, cause in failures.items():
        if if_defined and figures and isinstance(cause, NotDefined):
            continue
        if needs_all or not figures:
            kind = InputError if isinstance(cause, NotDefined) else type(cause)
            raise kind(f"there is no figure {name}: {cause}") from None
        warnings.warn(f"the figure {name} is left out: {cause}", stacklevel=2)
    return figures
