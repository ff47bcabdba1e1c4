"""Calibration without the best predictions: by the slopes of a convex loss at the boundary, or by mirror images.

The first test is Theorem 2 of Bartlett, Jordan and McAuliffe, and Scott's for unequal partial losses.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, product
from math import inf

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import shape
from symcal.binary.envelope.partition import LABELS
from symcal.documents.narration.binary.terms import equation, number
from symcal.documents.narration.family.cases import CaseWriter, Prover, in_order, widened
from symcal.documents.narration.family.comparisons import above_the_boundary
from symcal.documents.narration.family.inequalities import signed, signs_on
from symcal.documents.narration.family.partial_losses import holds_the_boundary
from symcal.errors import Undecided
from symcal.proof.steps import Named, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.attempts import optional
from symcal.reals.calculus.limits import limit
from symcal.reals.case_split import Case, fixed_in
from symcal.reals.signs.constants import compare, sign

Criterion = Callable[[CaseWriter], Step]


def require(hypothesis: bool) -> None:
    if not hypothesis:
        raise Undecided("this criterion does not apply")


def _slopes(analysis: Analysis, label: str) -> tuple[Form, Form]:
    """On the left and on the right of the boundary."""
    require(holds_the_boundary(analysis))
    at = analysis.boundary
    beside = [piece for piece in analysis.partition.pieces if compare(piece.low, at) <= 0 <= compare(piece.high, at)]
    left, right = (limit(getattr(beside[k], label).derivative(), at, side) for k, side in ((0, -1), (-1, 1)))
    if not isinstance(left, Form) or not isinstance(right, Form):
        raise Undecided("a slope at the boundary is infinite")
    return left, right


def _lower_bounds(writer: CaseWriter) -> tuple[Step, ...]:
    """Why each partial loss is bounded below: it is not negative, or else has no limit of -oo.

    SymPy's assumptions only suggest that a reader sees the sign at a glance; the engine proves it.
    """
    pieces, loss, found = writer.analysis.partition.pieces, writer.family_loss, []
    symbols = {p.symbol: sp.Dummy(nonnegative=True) for p in loss.parameters if p.range.inf.is_nonnegative}
    for label in LABELS[: 1 if writer.is_mirrored else 2]:
        ends = (pieces[0], pieces[0].low, 1), (pieces[-1], pieces[-1].high, -1)
        values = [limit(getattr(piece, label), end, side) for piece, end, side in ends]
        require(-inf not in values)
        limits = tuple(
            step("near", at=number(end), side=side, limit=number(value))
            for (_, end, side), value in zip(ends, values, strict=True)
        )
        is_evident = getattr(loss, label).xreplace(symbols).is_nonnegative
        is_proved = is_evident and all(-1 not in (signs_on(getattr(p, label), p.low, p.high) or (-1,)) for p in pieces)
        found.append(step("bounded", name=Named(writer.role(label), 0), limits=() if is_proved else limits))
    return tuple(found)


def _slope(writer: CaseWriter, label: str, value: Form) -> Named:
    role = writer.role(label) + "'"
    return Named(role, writer.general(role + " at the boundary", number(value), {}), number(writer.analysis.boundary))


def by_convexity(writer: CaseWriter) -> Step:
    analysis = writer.analysis
    require(shape.concavity(analysis) is None)
    slopes, pieces = [], analysis.partition.pieces
    for label, (piece, end, side) in product(
        LABELS, ((pieces[-1], pieces[-1].high, -1), (pieces[0], pieces[0].low, 1))
    ):
        if optional(partial(limit, getattr(piece, label), end, side)) == -inf:
            name = Named(writer.role(label), 0)
            return step("unbounded", holds=False, name=name, at=number(end), side=side, bounds=())
    for label in LABELS:
        left, right = _slopes(analysis, label)
        if compare(left, right):
            order = chain(number(left), "<", number(right))
            return step("kink", holds=False, name=Named(writer.role(label), 0), order=order, bounds=())
        slopes.append(left)
    pos, neg = (_slope(writer, label, slope) for label, slope in zip(LABELS, slopes, strict=True))
    if compare(slopes[0], -slopes[1]):
        total = writer.general("slopes at the boundary", number(slopes[0] + slopes[1]), {})
        return step("tilted", holds=False, claims=(chain(Terms(pos, neg), "=", total, "!=", 0),), bounds=())
    falls = sign(slopes[0]) < 0
    claims = [chain(pos, "=", pos.value, *(("<" if falls else ">=", 0) if pos.value != 0 else ()))]
    claims += [] if writer.is_mirrored else [chain(neg, "=", neg.value)]
    return step("slope", holds=falls, claims=tuple(claims), bounds=_lower_bounds(writer) if falls else ())


def _never_positive(
    writer: CaseWriter, role: str, spans: Sequence[tuple[Form, Bound, Bound]]
) -> tuple[Step, ...] | None:
    """None unless that is so, and can be shown. The spans on which the function is 0 are left out."""
    if any(signs_on(*span) not in ((-1,), (0,)) for span in spans):
        return None
    proofs = tuple(signed(writer, role, *span) for span in spans if signs_on(*span) == (-1,))
    return proofs if all(proof.rule == "factored" for proof in proofs) else None


def _costlier_below(writer: CaseWriter) -> Step:
    """Below the boundary, pos is at least what it is on the boundary and at the mirror image."""
    analysis, role = writer.analysis, writer.role("pos") + "'"
    pieces, at, above = analysis.partition.pieces, analysis.boundary, above_the_boundary(analysis)
    spans = [(piece.pos.derivative(), piece.low, piece.high) for piece in pieces]
    spans = [
        (slope, run[0][1], run[-1][2])
        for slope, same in groupby(spans, key=lambda span: span[0])
        if (run := list(same))
    ]
    if (slopes := _never_positive(writer, role, spans)) is not None:
        return step("falls", slopes=slopes, several=len(spans) > 1, has_flats=len(slopes) < len(spans))
    below = [(slope, low, high if compare(high, at) < 0 else at) for slope, low, high in spans if compare(low, at) < 0]
    slopes = _never_positive(writer, role, below)
    gaps = [(piece.pos - piece.neg, start, piece.high) for piece, start in above]
    differences = _never_positive(writer, "difference", gaps)
    if by_slope := differences is None:
        gaps = [(gap.derivative(), start, end) for gap, start, end in gaps]
        differences = _never_positive(writer, "difference'", gaps)
    if slopes is None or differences is None:
        raise Undecided("a wrong prediction may be cheap")
    return step(
        "falls_below",
        slopes=slopes,
        differences=differences,
        by_slope=by_slope,
        has_flats=len(slopes + differences) < len(below + gaps),
    )


def _better_than_the_boundary(writer: CaseWriter) -> Step:
    """Why the boundary is not best when the positive label is likelier."""
    analysis, name = writer.analysis, writer.role("pos")
    partition, (left, right) = analysis.partition, _slopes(analysis, "pos")
    middle = partition.line_at(analysis.boundary).pos
    assert isinstance(middle, Form)
    if sign(right) < 0 and not compare(left, right):
        return step("slope", claim=chain(named := _slope(writer, "pos", right), "=", named.value, "<", 0))
    if sign(right) < 0 and compare(right, left) < 0:
        return step("kink", claim=chain(number(left), ">", number(right)))
    winners = [candidate for segment in analysis.envelope.segments[::-1] for candidate in segment.optimal]
    for best in (candidate for candidate in winners if candidate.kind in ("point", "limit")):
        pos, neg = best.line
        if isinstance(pos, Form) and isinstance(neg, Form) and compare(pos, middle) < 0 <= sign(2 * middle - pos - neg):
            level = equation(name, number(middle), number(analysis.boundary))
            place = step(best.kind, at=number(best.extent[0]), side=best.place[1])
            return step("point", place=place, pos=number(pos), neg=number(neg), level=level)
    raise Undecided("the boundary may be best")


def by_mirror_images(writer: CaseWriter) -> Step:
    """A wrong prediction loses to its mirror image, or else costs almost as much as the boundary."""
    analysis = writer.analysis
    require(writer.is_mirrored and holds_the_boundary(analysis) and not any(shape.jumps(analysis, ends=True)))
    require(all(isinstance(cost, Form) for knot in analysis.partition.knots[1:-1] for cost in knot.line or (None,)))
    facts = {"bounds": _lower_bounds(writer), "costlier": _costlier_below(writer)}
    return step("mirror", holds=True, **facts, better=_better_than_the_boundary(writer))


def _confirming(criterion: Criterion, holds: bool, writer: CaseWriter) -> Step:
    require((proof := criterion(writer))["holds"] is holds)
    return proof


def _tried(prover: Prover, criterion: Criterion, verdicts: Sequence[Case[bool]]) -> list[Case[Step]]:
    return in_order(
        [
            case
            for holds in (True, False)
            for case in prover.cases(
                partial(_confirming, criterion, holds), widened([case.box for case in verdicts if case.result is holds])
            )
        ]
    )


def _is_a_range_left(case: Case[Step]) -> bool:
    return case.result is None and len(fixed_in(case.box)) < len(case.box)


def by_one_criterion(prover: Prover, verdicts: Sequence[Case[bool]]) -> list[Case[Step]]:
    """The decided cases, by the criterion that leaves the fewest ranges. Those that it leaves have no result."""
    convex = _tried(prover, by_convexity, verdicts)
    if all(case.result for case in convex):
        return convex
    tried = convex, _tried(prover, by_mirror_images, verdicts)
    return min(tried, key=lambda found: (not all(case.result for case in found), sum(map(_is_a_range_left, found))))
