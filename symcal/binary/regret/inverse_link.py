"""The inverse link: the one true probability for which a prediction is optimal.

On an arc it is neg'/(neg' - pos'), so it has a closed form even where the minimizer has none.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import sympy as sp

from symcal.binary.analysis import Analysis, remembered
from symcal.binary.envelope.branches import Branch, scalar
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.binary.regret.tangents import Span
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified, vanishes
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.substitution import Singular, value_at
from symcal.reals.algebra.to_sympy import expression, factored_expression, union
from symcal.reals.attempts import optional
from symcal.reals.cells import Cell
from symcal.reals.signs.constants import compare, point_between
from symcal.runtime.record import Record
from symcal.wording import numbers


class Plateau(Record):
    """Predictions that are optimal for more than one eta, the least being `first` and the greatest `last`."""

    low: Bound
    high: Bound
    first: Form
    last: Form


class Readings(Record):
    """The optimal predictions in order. A cell holds the one eta for which its predictions are optimal."""

    cells: tuple[Cell, ...]
    plateaus: tuple[Plateau, ...]

    @property
    def arcs(self) -> list[Cell]:
        """The cells along which the probability changes."""
        return [cell for cell in self.cells if cell.form.varying]

    @property
    def informative(self) -> bool:
        """Whether some interval of probabilities can be told apart by their predictions."""
        return bool(self.arcs)


@remembered
def readings(analysis: Analysis) -> Readings:
    optimal: dict[Candidate, list[Segment]] = {}
    for segment in analysis.envelope.segments:
        for candidate in segment.attained if segment.finite else ():
            optimal.setdefault(candidate, []).append(segment)
    cells, plateaus = list[Cell](), list[Plateau]()
    for candidate in sorted(optimal, key=lambda candidate: candidate.place):
        segments = optimal[candidate]
        if candidate.kind == "arc":
            cells += _along(candidate, segments)
        elif len(segments) == 1 and segments[0].is_point:
            cells.append(Cell(*candidate.extent, segments[0].low))
        else:
            plateaus.append(Plateau(*candidate.extent, segments[0].low, segments[-1].high))
    return Readings(tuple(cells), tuple(plateaus))


def _along(arc: Candidate, segments: list[Segment]) -> Iterator[Cell]:
    for segment in segments if arc.rising else reversed(segments):
        if segment.is_point:
            position = arc.position(segment.low)
            yield Cell(position, position, segment.low)
        else:
            span = Span(segment.low, segment.high, arc)
            yield Cell(*span.extent, span.eta)


def domain(analysis: Analysis) -> sp.Set:
    """The predictions that are optimal for exactly one eta; none, if no interval of probabilities can be recovered."""
    found = readings(analysis)
    return union((cell.low, cell.high) for cell in found.cells if found.informative)


def _holds(low: Bound, high: Bound, prediction: Form) -> bool:
    if low is high:
        return not compare(low, prediction)
    return compare(low, prediction) < 0 < compare(high, prediction)


def probability_of(analysis: Analysis, prediction: Form) -> Form:
    found, said = readings(analysis), f"{analysis.loss.variable} = {numbers.number(prediction)}"
    for cell in found.cells if found.informative else ():
        if _holds(cell.low, cell.high, prediction):
            return value_at(cell.form, prediction)
    for plateau in found.plateaus:
        if _holds(plateau.low, plateau.high, prediction):
            first, last = map(numbers.number, (plateau.first, plateau.last))
            raise ValueError(f"{said} is optimal for every eta from {first} to {last}")
    if not found.informative:
        raise ValueError("this loss has no inverse link: its optimal predictions do not vary smoothly with eta")
    raise ValueError(f"{said} is not optimal for any eta")


def _covers(cell: Cell, point: Cell) -> bool:
    """Whether the formula of an open cell gives the reading at one of its ends; at eta = 0 or 1, as its limit."""
    if cell.is_point or not isinstance(point.low, Form) or all(compare(e, point.low) for e in (cell.low, cell.high)):
        return False
    try:
        return not compare(value_at(cell.form, point.low, "continuous"), point.form)
    except Singular:
        return cell.form.varying and point.form.rational in (0, 1)


def _same(left: Cell, right: Cell) -> bool:
    return not left.is_point and not right.is_point and vanishes(left.form - right.form)


def _branches(analysis: Analysis) -> list[Branch]:
    """A branch may run across predictions that have no reading."""
    cells = readings(analysis).cells
    kept: list[tuple[Cell, bool]] = []
    for k, cell in enumerate(cells):
        if cell.is_point:
            before, after = k > 0 and _covers(cells[k - 1], cell), k + 1 < len(cells) and _covers(cells[k + 1], cell)
            if before and not after:
                kept[-1] = kept[-1][0], True
            if before or after:
                continue
        if kept and _same(kept[-1][0], cell):
            kept[-1] = replace(cell, low=kept[-1][0].low), False
        else:
            kept.append((cell, cell.is_point))
    found = (Branch(expression(c.low), expression(c.high), _written(analysis, c), closed) for c, closed in kept)
    return [list(same)[-1] for _, same in groupby(found, key=lambda branch: branch.formula)]


def _written(analysis: Analysis, cell: Cell) -> sp.Expr:
    """With a parameter, the odds a/b often factor where their sum does not, as in q/(q + w*(1 - q))."""
    at = None if cell.is_point else point_between(cell.low, cell.high, cell.form)
    whole = analysis.shown(cell.form, at)
    if not (cell.form.parametric and cell.form.varying):
        return whole
    odds = optional(lambda: factored_expression(simplified(cell.form / (1 - cell.form)), analysis.loss.variable, at))
    if odds is None:
        return whole
    # A power with a parameter comes from logarithms, so each factor of its base is positive.
    powers = (power for power in odds.atoms(sp.Pow) if power.exp.free_symbols)
    apart = {power: sp.Mul(*(b ** (e * power.exp) for b, e in power.base.as_powers_dict().items())) for power in powers}
    above, below = sp.fraction(odds.xreplace(apart))
    share = above / (above + below)
    return share if size(share) <= size(whole) + 4 else whole


def inverse_link_formula(analysis: Analysis) -> sp.Expr | None:
    """None where no interval of probabilities can be recovered, as for the hinge loss."""
    return scalar(_branches(analysis), analysis.loss.variable) if readings(analysis).informative else None
