"""The Bregman divergence as the height of a tangent above the Bayes risk."""

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.regret.tangents import spans_of
from symcal.documents.narration.binary import TermWriter
from symcal.documents.plots.binary_loss import of_the_optimum
from symcal.documents.plots.curves import Plot, PlotLine
from symcal.proof.steps import Named, chain
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.signs.constants import approximately, compare, point_between
from symcal.symbolic.symbols import eta


def of_the_divergence(analysis: Analysis, p: sp.Symbol) -> Plot | None:
    """`p` is the symbol of the point of contact. None if the Bayes risk is nowhere curved."""
    arcs = [span for span in spans_of(analysis.envelope) if span.arc is not None]
    if not arcs:
        return None
    friendly = analysis.field.one * 3 / 10
    span = next((arc for arc in arcs if compare(arc.low, friendly) < 0 < compare(arc.high, friendly)), None)
    contact = friendly if span else point_between(arcs[0].low, arcs[0].high, friendly)
    pos, neg = map(approximately, (span or arcs[0]).candidate.line_at(contact))
    truth = analysis.field.one * (4 if approximately(contact) < 0.5 else 1) / 5

    def on_tangent(x: float) -> tuple[float, float]:
        return x, x * pos + (1 - x) * neg

    foot = approximately(truth), approximately(analysis.envelope.risk(truth))
    curve = of_the_optimum(TermWriter(analysis))["plots"][-1].lines[0]
    lines = (
        PlotLine(curve.strokes, Named("H", 0, eta)),
        PlotLine(
            ((on_tangent(0), on_tangent(1)),), chain(p, "=", expression(contact)), (on_tangent(approximately(contact)),)
        ),
        PlotLine(((foot, on_tangent(foot[0])),), Named("D", 0, expression(truth), p), (foot, on_tangent(foot[0]))),
    )
    return Plot(eta, "risk", lines, (0, 1))
