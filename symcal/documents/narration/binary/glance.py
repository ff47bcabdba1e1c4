"""What a reader sees of a formula's sign without being told, and what the engine proves of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

import sympy as sp

from symcal.documents.narration.binary.terms import span
from symcal.proof.written import plain
from symcal.reals import NotReal
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound
from symcal.reals.attempts import optional
from symcal.reals.cells import open_cell
from symcal.reals.pieces import pieces
from symcal.reals.signs import sign_rules
from symcal.reals.signs.tables import ProvedSigns
from symcal.runtime.record import Record

Possible = frozenset[int]
ANY: Possible = frozenset((-1, 0, 1))
POSITIVE: Possible = frozenset((1,))


def _of_a_sum(terms: list[Possible]) -> Possible:
    possible = frozenset().union(*terms)
    return ANY if {-1, 1} <= possible else possible if all(0 in term for term in terms) else possible - {0}


class Glance(Record):
    """On an open interval. Formulas may keep a parameter that is `fixed` in this case."""

    x: sp.Symbol
    low: Bound
    high: Bound
    atoms: Field
    fixed: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)

    @property
    def where(self) -> dict[sp.Symbol, sp.Set]:
        return {self.x: span(self.low, self.high)}

    def table(self, formula: sp.Expr) -> ProvedSigns | None:
        """The formula is read back among the engine's own atoms, so a factor finds the table that it has already."""
        if (special := plain(formula).xreplace(self.fixed)).has(sp.nan, sp.zoo):
            return None
        try:
            cells = optional(lambda: pieces(special, self.x, [open_cell(self.low, self.high, self.atoms)]))
        except NotReal:
            return None
        if cells is None or len(cells) > 1:
            return None
        return optional(lambda: sign_rules.table(cells[0].form, self.low, self.high))

    def proved(self, formula: sp.Expr) -> Possible:
        table = self.table(formula)
        return ANY if table is None else frozenset((*table.signs, *(0 for _ in table.zeros)))

    def evident(self, formula: sp.Expr) -> Possible:
        """The signs that it may have, for all that a glance shows."""
        if not formula.has(self.x):
            return self.proved(formula)
        if self._is_line(formula):
            return self._of_a_line(formula)
        if isinstance(formula, sp.exp | sp.cosh | sp.erfc):
            return POSITIVE
        if isinstance(formula, sp.log | sp.atan | sp.sinh | sp.tanh | sp.erf):
            return self.evident(formula.args[0] - int(isinstance(formula, sp.log)))
        if formula.is_Pow:
            base = self.evident(formula.base)
            return base if formula.exp.is_odd else frozenset(map(abs, base)) if formula.exp.is_Integer else POSITIVE
        if formula.is_Mul:
            found = POSITIVE
            for factor in map(self.evident, formula.args):
                found = frozenset(a * b for a in found for b in factor)
            return found
        if formula.is_Add:
            return _of_a_sum([self.evident(term) for term in self.parts(formula)])
        return ANY

    def parts(self, formula: sp.Expr) -> list[sp.Expr]:
        """The terms of a sum, with those that make up a line as one."""
        terms = sp.Add.make_args(formula)
        line = sp.Add(*(term for term in terms if self._is_line(term)))
        return [line] * (line != 0) + [term for term in terms if not self._is_line(term)]

    def _of_a_line(self, formula: sp.Expr) -> Possible:
        """With a parameter, its values at the ends are easier to see than its zero."""
        region = self.where[self.x]
        if formula.free_symbols == {self.x} or region.start.is_infinite or region.end.is_infinite:
            return self.proved(formula)
        return _of_a_sum([self.proved(sp.expand(formula.subs(self.x, end))) for end in (region.start, region.end)])

    def _is_line(self, formula: sp.Expr) -> bool:
        """As it is written: a reader does not see that the squares in x**2 + x*(1 - x) cancel."""
        moving = [part for part in formula.args if part.has(self.x)]
        is_linear = formula.is_Add or (formula.is_Mul and len(moving) == 1)
        return not moving or (is_linear and all(map(self._is_line, moving)))
