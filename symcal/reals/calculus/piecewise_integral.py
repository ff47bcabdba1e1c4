"""The integral of a piecewise function: an antiderivative on each piece, with constants that make them meet."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.attempts import optional
from symcal.reals.calculus import antiderivatives, integrals, limits
from symcal.reals.cells import Cell, Pieces, fault_on, open_cell
from symcal.reals.signs import constants


def integrated(node: sp.Basic, integrand: Callable[[Cell], Pieces], start: Bound, domain: Pieces) -> Pieces:
    """From `start` to each point of `domain`. `node` is blamed if the integral diverges."""
    field, compare = domain[0].form.field, constants.compare
    low = start if compare(start, domain[0].low) < 0 else domain[0].low
    high = start if compare(start, domain[-1].high) > 0 else domain[-1].high
    if not compare(low, high):
        return [domain[0].holding(field.zero)]
    primitives = _joined(node, [cell for cell in integrand(open_cell(low, high, field)) if not cell.is_point], start)

    def value(point: Bound) -> Form:
        cell = next(cell for cell in primitives if compare(cell.high, point) >= 0)
        return _finite_limit(node, cell.form, point, -1 if compare(cell.low, point) else 1)

    offset, result = value(start), []
    for cell in domain:
        if cell.is_point:
            result.append(cell.holding(value(cell.low) - offset))
            continue
        for part in primitives:
            if compare(part.low, cell.high) < 0 < compare(part.high, cell.low):
                a, b = cell.low, part.high if compare(part.high, cell.high) < 0 else cell.high
                if compare(part.low, cell.low) > 0:
                    a = part.low
                    result.append(Cell(a, a, value(a) - offset))
                result.append(Cell(a, b, part.form - offset))
    return result


def _joined(node: sp.Basic, slopes: Pieces, start: Bound) -> Pieces:
    primitives: Pieces = []
    for cell in slopes:
        inside = constants.compare(cell.low, start) < 0 < constants.compare(cell.high, start)
        anchor = (
            start if inside and isinstance(start, Form) else constants.point_between(cell.low, cell.high, cell.form)
        )
        primitive = _antiderivative(cell.form, anchor)
        if primitives:
            level = _finite_limit(node, primitives[-1].form, cell.low, -1)
            primitive += level - _finite_limit(node, primitive, cell.low, 1)
        primitives.append(cell.holding(primitive))
    return primitives


def _antiderivative(slope: Form, anchor: Form) -> Form:
    """In closed form if possible, since balls can never prove that two areas are equal."""
    form = integrals.antiderivative(slope, anchor)
    if any(atom.kind == "integral" for atom in form.atoms()):
        return optional(lambda: antiderivatives.elementary(slope, anchor)) or form
    return form


def _finite_limit(node: sp.Basic, form: Form, point: Bound, side: int) -> Form:
    if isinstance(value := limits.limit(form, point, side), float):
        raise fault_on(node, "not finite", [Cell(point, point, form)])
    return value
