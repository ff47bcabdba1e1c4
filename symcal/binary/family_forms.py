"""Closed forms with parameters in them, case by case."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy.core.relational import Relational

from symcal.binary.analysis import Analysis
from symcal.binary.family import Box, Family
from symcal.binary.regret.mistakes import largest_regret
from symcal.reals import NotReal, is_zero, sign_of
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.case_split import Case, fixed_in, merged_boxes, refined
from symcal.runtime.record import Record
from symcal.symbolic.symbols import theta
from symcal.wording import numbers
from symcal.wording.reason import Reason


class FormulaCase(Record):
    """`formula` is None where there is no closed form."""

    cases: tuple[Case[sp.Expr | None], ...]
    formula: sp.Expr | None

    @property
    def condition(self) -> sp.Basic:
        boxes = merged_boxes(self.cases)
        return sp.Or(*(sp.And(*(_membership(symbol, values) for symbol, values in box.items())) for box in boxes))

    @property
    def extent(self) -> Reason:
        return numbers.covered(self.cases)


def _membership(symbol: sp.Symbol, values: sp.Set) -> sp.Basic:
    if isinstance(values, sp.Union):
        return sp.Or(*(_membership(symbol, part) for part in values.args))
    if isinstance(values, sp.FiniteSet):
        return sp.Or(*(sp.Eq(symbol, value) for value in values))
    low, high, left_open, right_open = values.args
    bounds = ((sp.Gt if left_open else sp.Ge, low), (sp.Lt if right_open else sp.Le, high))
    return sp.And(*(relation(symbol, end) for relation, end in bounds if not end.is_infinite))


def formula_cases(
    family: Family, closed_form: Callable[[Analysis], sp.Expr | None], variable: sp.Symbol | None
) -> list[FormulaCase]:
    """A case is merged into one with a wider formula, if that provably gives the same function.

    `variable` is eta or theta, or None for the prediction.
    """
    cases = family.cases(closed_form)
    general = sorted(
        dict.fromkeys(case.result for case in cases if case.result is not None),
        key=lambda formula: (-len(formula.free_symbols), size(formula)),
    )
    groups: dict[sp.Expr | None, list[Case[sp.Expr | None]]] = {}
    for case in cases:
        formula = case.result
        if formula is not None:
            formula = next(f for f in general if f == formula or _agrees(f, formula, case.box, family, variable))
        groups.setdefault(formula, []).append(case)
    return [FormulaCase(tuple(group), formula) for formula, group in groups.items()]


def _agrees(general: sp.Expr, own: sp.Expr, box: Box, family: Family, variable: sp.Symbol | None) -> bool:
    special = optional(lambda: _specialised(general, fixed_in(box)))
    if special is None or special == own or own.has(-sp.oo):
        return bool(special == own)

    def same(_: Box) -> bool:
        analysis = family.analysis_on(box)
        x, low, high = analysis.loss.variable, analysis.loss.low, analysis.loss.high
        if variable is not None:
            x, low, high = variable, sp.S.Zero, expression(largest_regret(analysis)) if variable == theta else sp.S.One
        # A formula may have a branch for an end alone, which the open interval does not see.
        conditions = special.atoms(Relational) | own.atoms(Relational)
        ends = [end for end in (low, high) if any({x, end} == set(test.args) for test in conditions)]
        try:
            is_same_inside = low != high and is_zero(special - own, x, low, high)
            return is_same_inside and not any(sign_of((special - own).subs(x, end)) for end in ends)
        except NotReal:
            return False

    return all(case.result for case in refined([box], same, give_up=True))


def _specialised(formula: sp.Expr, values: dict[sp.Symbol, sp.Expr]) -> sp.Expr | None:
    try:
        special = formula.xreplace(values)
    except (TypeError, ValueError):
        return None
    return None if special.has(sp.nan, sp.zoo, sp.oo, -sp.oo) else special


def one_formula(cases: list[FormulaCase]) -> sp.Expr | None:
    """None unless every case has a closed form."""
    if any(case.formula is None for case in cases):
        return None
    if len(cases) == 1:
        return cases[0].formula
    return sp.Piecewise(*((case.formula, case.condition) for case in cases), evaluate=False)
