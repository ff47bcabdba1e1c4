"""What the outputs of a loss mean, in plain sentences for someone who trains a model with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp
from flint import fmpq

from symcal.binary.analysis import Analysis
from symcal.binary.claims.calibration import threshold
from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.claims.shape import jumps
from symcal.binary.regret import bregman, decisions, distortion, inverse_link, training
from symcal.binary.regret.tangents import is_finite
from symcal.errors import Undecided
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.calculus.limits import limit
from symcal.reals.cells import Cell
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import approximately, compare, sign
from symcal.report.guarantees import TOPICS, WHOSE
from symcal.report.scoring import ScoringFindings
from symcal.runtime.deadline import time_share
from symcal.wording.numbers import condition, percent, percents, stated
from symcal.wording.numbers import number as spoken
from symcal.wording.numbers import with_digits as number
from symcal.wording.plain_text import plain

NEGLIGIBLE = 1e-4
MAX_JUMPS = 3


@dataclass(frozen=True)
class Remark:
    topic: str
    text: str
    warning: bool = False


Topic = Callable[[Any], Iterable[str]]


def _collected(report: ScoringFindings, topics: Mapping[str, Topic], *, warning: bool = False) -> list[Remark]:
    """Each topic has the time limit to itself, and keeps the sentences that it reached. A silent one is left out."""
    found = []
    for topic, speak in topics.items():
        sentences: list[str] = []
        try:
            with report._working():
                for sentence in speak(report):
                    sentences.append(sentence)
        except Undecided as failure:
            if not warning:
                sentences.append(f"{'The rest is not' if sentences else 'Not'} decided: {str(failure).rstrip('.')}.")
        found += [Remark(topic, " ".join(sentences), warning)] if sentences else []
    return found


def remarks(report: ScoringFindings) -> list[Remark]:
    """They describe the optimum: a model that is flexible enough, trained to the end on enough data."""
    facts = {"Probabilities": _probabilities, "Ranking": _ranking, "Threshold": _threshold, "Way back": _way_back}
    warnings = {"Sign": _sign, "Jump": _jumps, "Hessian": _hessian}
    return _collected(report, facts) + _collected(report, warnings, warning=True)


def bounds(report: ScoringFindings) -> list[Remark]:
    return _collected(report, TOPICS)


def _examples(analysis: Analysis) -> list[tuple[Form, Form]]:
    """Friendly probabilities with their one optimal prediction."""
    found = []
    for eta in (analysis.field.number(fmpq(tenths, 10)) for tenths in (9, 1)):
        segment = analysis.envelope.at(eta)
        if segment.finite and (candidate := sole_minimizer(segment)) is not None:
            found.append((eta, analysis.field.number(candidate.position(eta))))
    return found


def _probabilities(report: ScoringFindings) -> Iterator[str]:
    analysis = report._solved
    if not is_finite(analysis):
        segment = next(s for s in sorted(analysis.envelope.segments[1:-1], key=lambda s: s.is_point) if not s.finite)
        yield f"No. At a true {percent(segment.sample)} the loss has no lower bound, so training runs away."
    elif report.loss.prediction == "probability":
        yield from _of_reports(report)
    else:
        yield from _of_scores(analysis)


def _of_reports(report: ScoringFindings) -> Iterator[str]:
    analysis = report._solved
    if (proper := bregman.is_proper(analysis)) and bregman.is_composite(analysis):
        yield "Yes. The best output is the true probability."
        return
    shown = [percents(eta, output) for eta, output in _examples(analysis) if compare(eta, output)]
    told = ", and ".join(f"a true {a} {'' if k else 'is reported '}as {b}" for k, (a, b) in enumerate(shown))
    told = f" {told[0].upper()}{told[1:]}." if told else ""
    try:
        with time_share():
            worst = distortion.distortion(analysis)
    except Undecided:
        yield f"No.{told}"
        raise
    size = approximately(worst.value)
    if proper:
        yield "Not reliably. The true probability is always a best output, but not the only one."
    elif not sign(worst.value):
        yield "Almost. The best outputs approach the true probability, but reporting it exactly can cost more."
        return
    else:
        yield f"{'Almost' if size < NEGLIGIBLE else 'No'}.{told}"
    points = "" if size < NEGLIGIBLE else f" ({100 * size:.3g} percentage points)"
    yield f"The largest distortion is {size:.4g}{points}, near a true {percent(worst.eta)}."


def _of_scores(analysis: Analysis) -> Iterator[str]:
    readings, shown = inverse_link.readings(analysis), _examples(analysis)
    told = ", and ".join(f"a true {percent(eta)} gives {stated(analysis.loss.variable, score)}" for eta, score in shown)
    if not readings.informative:
        yield "No. The outputs are scores, and no formula turns them into probabilities."
    elif not _are_logits(readings.arcs):
        yield "No, they are scores, and a sigmoid is the wrong way to convert them."
    elif bregman.is_composite(analysis):
        yield "After a sigmoid, yes: the best score is the logit of the true probability."
        return
    else:
        ranges = " or ".join("between {} and {}".format(*percents(*ends)) for ends in _covered(readings.arcs))
        yield f"After a sigmoid, yes, where the true probability is {ranges}."
    if told:
        yield f"{told[0].upper()}{told[1:]}."


def _are_logits(arcs: list[Cell]) -> bool:
    field = arcs[0].form.field
    return all(sign_rules.is_zero(arc.form - 1 / (1 + field.exp(-field.x)), arc.low, arc.high) for arc in arcs)


def _covered(arcs: list[Cell]) -> list[tuple[Form, Form]]:
    """The ranges of probabilities along rising arcs."""
    ranges: list[tuple[Form, Form]] = []
    for arc in arcs:
        low, high = (arc.form.field.number(limit(arc.form, *end)) for end in ((arc.low, 1), (arc.high, -1)))
        ranges.append((ranges.pop()[0] if ranges and not compare(ranges[-1][1], low) else low, high))
    return ranges


def _ranking(report: ScoringFindings) -> Iterator[str]:
    if not is_finite(report._solved):
        return
    found = distortion.ranking(report._solved)
    if found.kind == "kept":
        yield "Kept. A likelier positive always gets a higher output."
    elif found.tie is not None:
        candidate, (low, high) = found.tie.prediction, percents(found.tie.low, found.tie.high)
        verb = "gets" if candidate.attained else "drives the output towards"
        yield f"Never reversed, but with ties: every true probability between {low} and {high}"
        yield f"{verb} {stated(report.loss.variable, candidate.extent[0])}."
    elif found.kind == "reversed":
        yield "Reversed. A likelier positive never gets a higher output."
    else:
        yield "Not kept. A likelier positive can get a lower output."


def _threshold(report: ScoringFindings) -> Iterator[str]:
    analysis, v = report._solved, report.loss.variable
    boundary, half = spoken(analysis.boundary), analysis.field.one / 2
    if (crossing := threshold(analysis)) is None:
        yield f"There is no single true probability at which the best output crosses {boundary}."
        return
    yield f"The best output crosses {boundary} at a true {percents(half, crossing)[1]}."
    if (ratio := decisions.cost_ratio(analysis)) is None:
        return
    if not (order := compare(crossing, half)):
        yield "That is right when both kinds of error cost the same."
        return
    dearer, cheaper = ("a missed positive", "a false alarm")[::-order]
    yield f"That is right when {dearer} costs {number(ratio if order < 0 else 1 / ratio)} times as much as {cheaper}."
    if distortion.ranking(analysis).kind == "kept" and (middle := sole_minimizer(analysis.envelope.at(half))):
        yield f"For equal costs, predict positive for {stated(v, middle.position(half), above=True)}."


def _way_back(report: ScoringFindings) -> Iterator[str]:
    analysis, v = report._solved, report.loss.variable
    readings = inverse_link.readings(analysis)
    if not readings.informative:
        yield "None. The true probability cannot be recovered from the output."
        return
    if bregman.is_proper(analysis) and bregman.is_composite(analysis):
        return
    link, where = report.inverse_link, condition(v, report.inverse_link.domain)
    if link.formula is not None and len(text := plain(link.formula)) < 200:
        yield f"eta = {text}, valid for {where}."
    else:
        yield f"The inverse link is valid for {where}; --emit prints it as code."
    for plateau in islice((p for p in readings.plateaus if p.low is p.high), 2):
        low, high = percents(plateau.first, plateau.last)
        yield f"The output {stated(v, plateau.low)} stands for anything from {low} to {high}."


def _sign(report: ScoringFindings) -> Iterator[str]:
    if training.proper_if_negated(report._solved):
        yield "Minus this formula is a proper rule. If larger is better, add --reward (in Python, reward=True)."


def _jumps(report: ScoringFindings) -> Iterator[str]:
    analysis = report._analysis
    first: dict[Bound, Any] = {}
    for jump in jumps(analysis):
        first.setdefault(jump.at, jump)
    for jump in islice((j for j in first.values() if j.label == "pos" or not analysis.mirrored), MAX_JUMPS):
        before, after = map(number, (jump.limit, jump.value)[:: -jump.side])
        place = stated(report.loss.variable, jump.at)
        yield f"At {place} the loss for {WHOSE[jump.label]} jumps from {before} to {after}."
    if first and any(piece.pos.varying or piece.neg.varying for piece in analysis.partition.pieces):
        yield "That is usually a typing slip: check the breakpoints and their signs."
    elif first:
        yield "Elsewhere the gradient is zero."


def _hessian(report: ScoringFindings) -> Iterator[str]:
    regions = {label: values for label, values in report.negative_hessian.items() if values is not sp.S.EmptySet}
    if regions:
        places = (f"for {WHOSE[label]} where {condition(report.loss.variable, at)}" for label, at in regions.items())
        yield f"The second derivative is negative {', and '.join(places)}."
        yield "A Newton step, as in gradient boosting, goes the wrong way there unless the Hessian is clipped."
