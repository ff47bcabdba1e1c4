"""Why a formula with parameters has its sign, in steps that a reader can follow by hand.

Formulas keep their parameters even where a case fixes one, so that a boundary value shares the proof of its neighbours.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import prod

import sympy as sp

from symcal.documents.narration.binary.terms import LONGEST_FORMULA, RELATION, span
from symcal.documents.narration.family.cases import CaseWriter, specialised
from symcal.proof.steps import Named, Step, chain, step
from symcal.proof.written import Terms
from symcal.reals import NotReal, sign_of, sign_table
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import factored_expression
from symcal.reals.attempts import optional
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import point_between

Signs = frozenset[int]
ANY: Signs = frozenset((-1, 0, 1))
POSITIVE: Signs = frozenset((1,))
LONGEST_FACTOR = 90


def _of_a_sum(terms: list[Signs]) -> Signs:
    possible = frozenset().union(*terms)
    return ANY if {-1, 1} <= possible else possible if all(0 in term for term in terms) else possible - {0}


class _Reader:
    """What can be seen of formulas on one open interval."""

    def __init__(self, writer: CaseWriter, region: sp.Interval) -> None:
        self.x, self.fixed, self.region = writer.variable, writer.fixed, region
        self.where, self.reasons = {self.x: region}, writer.precedents.reasons

    def proved(self, formula: sp.Expr) -> Signs:
        """The signs that the engine finds."""
        if (special := specialised(formula, self.fixed)) is None:
            return ANY
        try:
            if not special.has(self.x):
                sign = optional(lambda: sign_of(special))
                return ANY if sign is None else frozenset((sign,))
            table = optional(lambda: sign_table(special, self.x, self.region.start, self.region.end))
        except NotReal:
            return ANY
        return ANY if table is None else frozenset(cell.sign for cell in table.cells)

    def evident(self, formula: sp.Expr) -> Signs:
        """The signs that it may have, for all that a glance shows."""
        x = self.x
        if not formula.has(x):
            return self.proved(formula)
        if formula.is_polynomial(x) and not formula.diff(x).has(x):
            return self._of_a_line(formula)
        if isinstance(formula, sp.exp | sp.cosh | sp.erfc):
            return POSITIVE
        if isinstance(formula, sp.log | sp.atan | sp.sinh | sp.tanh | sp.erf):
            return self.evident(formula.args[0] - int(isinstance(formula, sp.log)))
        if formula.is_Pow:
            base = self.evident(formula.base)
            return base if formula.exp.is_odd else frozenset(map(abs, base))
        if formula.is_Mul:
            found = POSITIVE
            for factor in map(self.evident, formula.args):
                found = frozenset(a * b for a in found for b in factor)
            return found
        if isinstance(formula, sp.Add | Terms):
            straight = [term for term in formula.args if term.is_polynomial(x) and not term.diff(x).has(x)]
            terms = [sp.Add(*straight), *(term for term in formula.args if term not in straight)]
            return _of_a_sum([self.evident(term) for term in terms])
        return ANY

    def _of_a_line(self, formula: sp.Expr) -> Signs:
        ends = self.region.start, self.region.end
        if any(end.is_infinite for end in ends):
            return self.proved(formula)
        return _of_a_sum([self.proved(sp.expand(formula.subs(self.x, end))) for end in ends])

    def _linear_in(self, formula: sp.Expr, part: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """(a, b) with formula = a + b part."""
        masked = formula.xreplace({part: (unknown := sp.Dummy())})
        slope = masked.diff(unknown)
        return None if slope.has(unknown) or slope == 0 else (self.tidy(masked.subs(unknown, 0)), self.tidy(slope))

    def tidy(self, formula: sp.Expr) -> sp.Expr:
        return sp.factor(formula) if formula.is_rational_function() else formula

    def _upright(self, product: sp.Expr) -> sp.Expr:
        """With its negative brackets turned round."""
        negative = [f for f in sp.Mul.make_args(product) if f.is_Add and self.evident(f) == {-1}]
        factors = (-f if f in negative else f for f in sp.Mul.make_args(product))
        return sp.Mul((-1) ** len(negative), *factors)

    def _logarithms(self, formula: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
        for logarithm in sp.ordered(formula.atoms(sp.log)):
            if logarithm.has(self.x) and (parts := self._linear_in(formula, logarithm)):
                yield logarithm, *parts

    def _rewritings(self, formula: sp.Expr) -> Iterator[sp.Expr]:
        """Grouped by a logarithm, expanded, or with a completed square."""
        for logarithm, rest, slope in self._logarithms(formula):
            yield Terms(rest, slope * logarithm)
        yield sp.expand(formula)
        for inner in (self.x, sp.exp(self.x), sp.exp(-self.x)):
            if coefficients := self._quadratic(formula, inner):
                a, b, c = coefficients
                yield Terms(*(sp.factor(k) * inner**power for power, k in ((2, a), (1, b), (0, c)) if k != 0))
                if a != 0:
                    yield Terms(sp.factor(a) * (inner + sp.cancel(b / a / 2)) ** 2, sp.factor(c - b**2 / a / 4))

    def _quadratic(self, formula: sp.Expr, inner: sp.Expr) -> list[sp.Expr] | None:
        masked = sp.expand(formula).subs(inner, unknown := sp.Dummy(positive=True))
        if masked.has(self.x) or not masked.is_polynomial(unknown) or sp.degree(masked, unknown) != 2:
            return None
        return list(sp.Poly(masked, unknown).all_coeffs())

    def _by_extremes(self, formula: sp.Expr, direction: int) -> Step | None:
        """A quadratic lies between its values at the ends and at its vertex."""
        ends = self.region.start, self.region.end
        if any(end.is_infinite for end in ends) or not (coefficients := self._quadratic(formula, self.x)):
            return None
        vertex = sp.cancel(-coefficients[1] / coefficients[0] / 2)
        values = [sp.expand(formula.subs(self.x, point)) for point in (ends[0], vertex, ends[1])]
        if any(self.proved(value) != {direction} for value in values):
            return None
        return step("extremes", claim=chain(formula, RELATION[direction], 0, where=self.where), values=tuple(values))

    def _by_tangent(self, formula: sp.Expr, direction: int) -> Step | None:
        """1 - 1/u <= log u <= u - 1."""
        for logarithm, rest, slope in self._logarithms(formula):
            if (side := self.evident(slope)) in ({1}, {-1}):
                inside, below = logarithm.args[0], side == {direction}
                bound = self.tidy(1 - 1 / inside) if below else inside - 1
                left = self._upright(self.tidy(rest + slope * bound))
                if self.evident(left) == {direction}:
                    relation = RELATION[direction]
                    return step(
                        "tangent",
                        bound=chain(logarithm, ">=" if below else "<=", bound, where=self.where),
                        claim=chain(formula, relation + "=", left, relation, 0, where=self.where),
                    )
        return None

    def _reasons(self, formula: sp.Expr, found: Signs) -> Iterator[Step | None]:
        direction = max(found, key=abs)
        relation = RELATION[direction] + "=" * (0 in found)
        if size(formula) <= LONGEST_FACTOR:
            yield self._by_extremes(formula, direction)
            for other in self._rewritings(formula):
                if self.evident(other) <= found:
                    yield step("termwise", claim=chain(formula, "=", other, relation, 0, where=self.where))
            yield self._by_tangent(formula, direction)
            if self._quadratic(formula, self.x):
                yield step("quadratic", claim=chain(formula, relation, 0, where=self.where))
        yield step("computed", claim=chain(formula, relation, 0, where=self.where))

    def note(self, factor: sp.Expr) -> tuple[Signs, Step | None]:
        """The signs of a factor, and the reason unless a glance is enough. A reason given before is preferred."""
        base, seen = factor.base if factor.is_Pow else factor, self.evident(factor)
        is_plain, given = not {-1, 1} <= seen, self.reasons.setdefault(base, [])
        if (is_plain and not given) or {-1, 1} <= (found := self.proved(base)) or found == {0}:
            return seen, None
        reasons = list(filter(None, self._reasons(base, found)))
        if reason := next((reason for reason in reasons if reason in given), None if is_plain else reasons[0]):
            given += [reason] * (reason.rule not in ("computed", "quadratic"))
        return seen if is_plain else found, reason


def product_of(writer: CaseWriter, role: str, form: Form, low: Bound, high: Bound) -> sp.Expr:
    form, x = simplified(form), writer.variable
    product = optional(partial(factored_expression, form, x, point_between(low, high, form)))
    if product is None or size(product) > LONGEST_FORMULA:
        product = writer.function(form, low, high)
    general = writer.general(role, product, writer.on(low, high))
    return product if product == 0 and general.has(x) else general


def signed(writer: CaseWriter, role: str, form: Form, low: Bound, high: Bound) -> Step:
    """The sign of a function that does not change sign. `by_hand` tells whether the reader can check every step."""
    table, region = sign_rules.table(form, low, high), span(low, high)
    (direction,) = set(table.signs)
    reader, product = _Reader(writer, region), product_of(writer, role, form, low, high)
    named, relation = Named(role, product, writer.variable), RELATION[direction] + "=" * bool(table.zeros)
    facts = {"region": region, "strict": bool(direction) and not table.zeros}
    if size(product) > LONGEST_FORMULA:
        return step("too_long", claim=chain(named, relation, 0, where=reader.where), notes=(), by_hand=False, **facts)
    claim = chain(named, *(("=", product) if product != 0 else ()), relation, 0, where=reader.where)
    factors = [reader.note(factor) for factor in sp.Mul.make_args(product)]
    if any({-1, 1} <= seen for seen, _ in factors) or prod(max(seen, key=abs) for seen, _ in factors) != direction:
        return step("computed", claim=claim, notes=(), by_hand=False, **facts)
    notes = tuple(note for _, note in factors if note)
    return step("factored", claim=claim, notes=notes, by_hand=all(n.rule != "computed" for n in notes), **facts)
