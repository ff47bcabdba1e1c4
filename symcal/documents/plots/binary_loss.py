"""The plots of a binary derivation: the loss, its conditional risk, the minimizer, the Bayes risk and psi."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import sympy as sp
from flint import fmpq

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Envelope, Segment, simplest_of
from symcal.binary.envelope.partition import LABELS, Knot, Piece, RiskLine
from symcal.binary.regret.psi_transform import wrong_envelopes
from symcal.documents.narration.binary import TermWriter
from symcal.documents.plots.curves import Plot, PlotLine, Stroke, numeric, spread, strokes
from symcal.documents.plots.drawing import Point
from symcal.proof.steps import Named, Step, chain, step
from symcal.reals.algebra.forms import Form, cached_in_field
from symcal.reals.attempts import optional
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs.constants import approximately, compare
from symcal.runtime.deadline import check_time
from symcal.symbolic.symbols import eta, theta

_SHOWN_PROBABILITIES = (sp.Rational(1, 5), sp.Rational(1, 2), sp.Rational(4, 5))
_FAR = 1e9

Costs = tuple[float, float, float]
# The costs at a point, and their limits on each side.
Jump = tuple[Costs, list[Costs]]


def _moving_minimizers(analysis: Analysis) -> list[float]:
    """How far from 0 they are, at the probabilities that are shown."""
    shares = map(analysis.number, _SHOWN_PROBABILITIES)
    arcs = [(at, c) for at in shares for c in analysis.envelope.at(at).attained if c.kind == "arc"]
    return [abs(approximately(arc.position(at))) for at, arc in arcs]


def _view(analysis: Analysis, has_route: bool) -> tuple[float, float]:
    """The predictions worth looking at: a margin around the boundary and every point at which something happens."""
    low, high = float(analysis.loss.low), float(analysis.loss.high)
    sites = analysis.monotone_pieces.sites if has_route else analysis.partition.knots
    marks = [abs(at) for site in sites if math.isfinite(at := approximately(site.at)) and at]
    reach = max(1.4 * max(marks), min(2.0, 4 * max(marks))) if marks else 3.0
    # A smooth loss has no such points, and only its minimizers tell its scale.
    if has_route and len(far := optional(partial(_moving_minimizers, analysis)) or []) > 1 and 0 < max(far) < math.inf:
        reach = max(reach if marks else min(reach, 4.5 * max(far)), 1.4 * max(far))
    return (low if math.isfinite(low) else -reach), (high if math.isfinite(high) else reach)


def _bulk(lines: Sequence[PlotLine]) -> tuple[float, float] | None:
    """A vertical range that leaves out a steep climb or fall, which would flatten all the rest."""
    steps = [(a[1], b[0] - a[0]) for line in lines for run in line.strokes for a, b in zip(run, run[1:], strict=False)]
    steps.sort()
    if not steps:
        return None
    total, passed, heights = sum(width for _, width in steps), 0.0, []
    for height, width in steps:
        passed += width
        heights += [height] if 0.1 * total <= passed <= 0.72 * total else []
    if not heights or (size := heights[-1] - heights[0]) <= 1e-9 * abs(heights[0]):
        return None
    low, high = max(steps[0][0], heights[0] - 20 * size), min(steps[-1][0], heights[-1] + 2.5 * size)
    marked = [y for line in lines for run in (line.dots, *line.minima) for _, y in run]
    low, high = min([low, *marked]), max([high, *marked])
    return low - (high - low) / 20, high + (high - low) / 20


def _mixed(costs: Sequence[Sequence[Costs]], jumps: Sequence[Jump], share: float, label: object) -> PlotLine:
    """The conditional risk at one probability, with a dot and holes at each jump."""

    def point(entry: Costs) -> Point:
        return entry[0], _risk(entry, share)

    runs = tuple(run for piece in costs for run in strokes(map(point, piece)))
    dots, holes = [], []
    for own, limits in jumps:
        if apart := [near for near in map(point, limits) if not math.isclose(near[1], point(own)[1], rel_tol=1e-12)]:
            dots += [point(own)] * math.isfinite(point(own)[1])
            holes += [near for near in apart if math.isfinite(near[1])]
    return PlotLine(runs, label, tuple(dots), tuple(holes))


def _costs_at(knot: Knot, line: RiskLine) -> Costs:
    return approximately(knot.at), approximately(line.pos), approximately(line.neg)


def _limit(knot: Knot, piece: Piece, side: int) -> list[Costs]:
    """The costs on coming to the knot from this side, if they are known. At a cusp, no sample comes near them."""
    is_seamless = knot.line is None or len(knot.seamless) == len(LABELS)
    line = knot.line if is_seamless else optional(partial(piece.line_towards, knot.at, side))
    return [_costs_at(knot, line)] if line else []


def _risk(costs: Costs, share: float) -> float:
    return sum(weight * cost for weight, cost in zip((share, 1 - share), costs[1:], strict=True) if weight)


def _minima(analysis: Analysis, at: Form, view: Point) -> tuple[Stroke, ...]:
    """Each minimizer in view with its risk, or the two ends of an interval of them."""
    found, share, segment = list[Stroke](), approximately(at), analysis.envelope.at(at)
    for candidate in segment.attained if segment.finite else ():
        costs = _costs(candidate, share)
        is_interval = candidate.kind in ("straight", "level")
        low, high = map(approximately, candidate.extent) if is_interval else (costs[0], costs[0])
        if low <= view[1] and view[0] <= high:
            low = found.pop()[0][0] if found and found[-1][-1][0] >= low else low
            ends = dict.fromkeys((max(low, view[0]), min(high, view[1])))
            found.append(tuple((x, _risk(costs, share)) for x in ends))
    return tuple(found)


class RiskCurves:
    """The conditional risk at any probability, from one sample of the partial losses."""

    def __init__(self, writer: TermWriter, has_route: bool, view: Point | None = None) -> None:
        self._analysis, self._v, self._has_route = writer.analysis, writer.variable, has_route
        partition, self._view = self._analysis.partition, view or _view(self._analysis, has_route)
        self._costs = []
        limits: dict[Knot, list[Costs]] = {knot: [] for knot in partition.knots}
        for piece, (left, right) in zip(partition.pieces, pairwise(partition.knots), strict=True):
            check_time()
            low, high = max(approximately(piece.low), self._view[0]), min(approximately(piece.high), self._view[1])
            pos, neg = (numeric(self._analysis.shown(getattr(piece, label)), self._v) for label in LABELS)
            inside = [(x, pos(x), neg(x)) for x in spread(low, high, max(8, 72 // len(partition.pieces)))]
            first, last = _limit(left, piece, 1), _limit(right, piece, -1)
            limits[left] += first
            limits[right] += last
            self._costs.append([*first, *inside, *last])
        self._jumps = [(_costs_at(knot, knot.line), near) for knot, near in limits.items() if knot.line]

    def line(self, share: Form, label: object = None) -> PlotLine:
        line = _mixed(self._costs, self._jumps, approximately(share), label)
        return replace(line, minima=_minima(self._analysis, share, self._view)) if self._has_route else line

    def of_partial_losses(self) -> Plot:
        lines = tuple(
            _mixed(self._costs, self._jumps, share, Named(label, 0, self._v))
            for share, label in zip((1, 0), LABELS, strict=True)
        )
        return Plot(self._v, "loss", lines, self._view, _bulk(lines))

    def at(self, shares: Iterable[sp.Rational] = _SHOWN_PROBABILITIES) -> Plot:
        lines = tuple(self.line(self._analysis.number(share), chain(eta, "=", share)) for share in shares)
        return Plot(self._v, Named("C", 0, eta, self._v), lines, self._view, _bulk(lines))


def of_the_loss(writer: TermWriter, has_route: bool) -> Step:
    curves = RiskCurves(writer, has_route)
    return step("plots", plots=(curves.of_partial_losses(), curves.at()))


def _costs(candidate: Candidate, probability: float) -> Costs:
    check_time()
    with working_precision(53):
        position, pos, neg = (float(part.mid()) for part in candidate.line_balls(fmpq(*probability.as_integer_ratio())))
    return position, pos, neg


@cached_in_field
def _along(candidate: Candidate, segment: Segment) -> list[tuple[float, Costs]]:
    """Sampled on an open segment, once for all plots."""
    low, high = approximately(segment.low), approximately(segment.high)
    shares = spread(low, high, 32 if candidate.kind == "arc" else 1) if high - low > 1e-6 else []
    return [(share, _costs(candidate, share)) for share in shares]


def _bayes_risk(envelope: Envelope) -> PlotLine:
    """It is concave, and so can jump only at 0 and 1."""
    spans = [segment for segment in envelope.segments[1::2] if segment.finite]
    points = [(x, _risk(costs, x)) for segment in spans for x, costs in _along(simplest_of(segment.optimal), segment)]
    dots, holes = [], []
    for end, beside in (envelope.segments[:2], envelope.segments[:-3:-1]):
        if beside.finite and end.finite and envelope.jumps_at(end.low):
            own, near = envelope.risk(end.low), simplest_of(beside.optimal).risk(end.low)
            if compare(own, near):
                dots.append((approximately(end.low), approximately(own)))
                holes.append((approximately(end.low), approximately(near)))
    return PlotLine(strokes(points), dots=tuple(dots), holes=tuple(holes))


def _joined(runs: Iterable[Stroke]) -> tuple[Stroke, ...]:
    """Strokes that meet become one, so that their dashes run on."""
    result: list[Stroke] = []
    for run in runs:
        if result and math.dist(result[-1][-1], run[0]) < 1e-4:
            result[-1] += run
        else:
            result.append(run)
    return tuple(result)


def open_ends(segment: Segment, at: Form) -> tuple[Point, ...]:
    """The finite ends of intervals of minimizers that are not minimizers themselves."""
    points = [candidate.extent[0] for candidate in segment.attained if candidate.kind == "point"]
    ends = [end for c in segment.attained if c.kind in ("straight", "level") for end in c.extent]
    left_out = [end for end in ends if isinstance(end, Form) and all(compare(end, point) for point in points)]
    return tuple(dict.fromkeys((approximately(at), approximately(end)) for end in left_out))


def _minimizers(analysis: Analysis) -> tuple[PlotLine, list[Stroke]]:
    """The graph of the minimizer, and the outline of each block in which all predictions tie."""
    runs: list[Stroke] = []
    dots: list[Point] = []
    blocks: list[Stroke] = []
    for segment in analysis.envelope.segments:
        left, right = approximately(segment.low), approximately(segment.high)
        for candidate in segment.attained:
            low, high = (max(-_FAR, min(_FAR, approximately(end))) for end in candidate.extent)
            if candidate.kind in ("straight", "level"):
                outline = ((left, low), (left, high), (right, high), (right, low))
                (runs if segment.is_point else blocks).append(outline[:2] if segment.is_point else outline)
            elif not segment.is_point:
                runs += strokes((x, costs[0]) for x, costs in _along(candidate, segment))
            elif len(segment.optimal) > 1 and sum(s.kind in ("straight", "level") for s, _ in candidate.beside) < 2:
                dots.append((left, approximately(candidate.position(segment.low))))
    holes = [hole for segment in analysis.envelope.segments[::2] for hole in open_ends(segment, segment.low)]
    return PlotLine(_joined(runs), dots=tuple(dots), holes=tuple(holes)), blocks


def of_the_optimum(writer: TermWriter) -> Step:
    analysis, plots = writer.analysis, []
    line, blocks = _minimizers(analysis)
    if any(run[0][0] != run[-1][0] for run in (*line.strokes, *blocks)):
        low, high = _view(analysis, True)
        inner = [y for run in line.strokes for x, y in run if 0.04 < x < 0.96 and abs(y) < _FAR] or [low, high]
        if writer.loss.prediction == "score" and max(inner) > min(inner) and not blocks:
            low, high = min(inner) - (max(inner) - min(inner)) / 4, max(inner) + (max(inner) - min(inner)) / 4
        pad = (high - low) / 25
        graph = replace(line, areas=tuple(blocks))
        plots.append(Plot(eta, Named("g", 0, eta), (graph,), (0, 1), (low - pad, high + pad)))
    if (risks := _bayes_risk(analysis.envelope)).strokes:
        plots.append(Plot(eta, Named("H", 0, eta), (risks,), (0, 1), _bulk([risks])))
    return step("plots", plots=tuple(plots))


def _lower_hull(points: Iterable[Point]) -> Stroke:
    hull: list[Point] = []
    for x, y in sorted(points):
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) < (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append((x, y))
    return tuple(hull)


def of_psi(writer: TermWriter) -> Step:
    analysis = writer.analysis
    best, gaps = analysis.envelope, list[Stroke]()
    for side, wrong in wrong_envelopes(analysis).items():
        gap = []
        for segment in (segment for segment in best.segments[1::2] if best.best_side(segment) == side):
            winner = simplest_of(segment.optimal)
            ends = approximately(segment.low), approximately(segment.high)
            samples = _along(winner, segment)
            if winner.kind != "arc" and samples:
                samples = [(x, samples[0][1]) for x in spread(*ends, 16)]
            for x, costs in samples:
                rival = simplest_of(wrong.at(analysis.number(sp.Rational(x))).optimal)
                gap.append((abs(2 * x - 1), _risk(_costs(rival, x), x) - _risk(costs, x)))
        gaps += strokes(sorted(gap))
    hull = _lower_hull([(0.0, 0.0), *(point for gap in gaps for point in gap)])
    lines = [PlotLine((hull,))]
    if len(gaps) == 1 and len(hull) < len(gaps[0]) and _rises_above(gaps[0], hull):
        lines = [PlotLine((hull,), Named("psi", 0, theta)), PlotLine(tuple(gaps), Named("gap", 0, theta))]
    return step(
        "plots", plots=(Plot(theta, Named("psi", 0, theta) if len(lines) == 1 else "gap", tuple(lines), (0, 1)),)
    )


def _rises_above(gap: Stroke, hull: Stroke) -> bool:
    """Whether the difference would show."""
    for (x0, y0), (x1, y1) in zip(hull, hull[1:], strict=False):
        if any(x0 < x < x1 and y - y0 - (y1 - y0) * (x - x0) / (x1 - x0) > hull[-1][1] / 200 for x, y in gap):
            return True
    return False
