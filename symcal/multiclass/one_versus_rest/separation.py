"""The separation delta(eps): the least excess risk at which a class that is eps less likely than the best is on top.

It gives a bound on population risks. Write r and s for the excess error and the excess risk at one input.
Always r <= e + s/delta(e). Under (M), delta(e)/e never falls, so r <= e + e s/delta(e). Take e = E[r]/2 in either.
If delta is convex, Jensen's inequality gives delta(E[r]) <= E[s] at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Literal

import sympy as sp
from flint import fmpq

from symcal.binary.analysis import Analysis
from symcal.binary.claims.one_versus_rest import clashes
from symcal.binary.claims.shape import concavity
from symcal.binary.envelope.branches import Branch, branches_of, fused, risk_cells, scalar
from symcal.binary.envelope.candidates import Candidate, Window
from symcal.errors import NotDefined, Undecided
from symcal.model.loss import Loss, Parameter
from symcal.multiclass.one_versus_rest.bracketing import BITS, MAX_ROUNDS, TOLERANCE, Risks, bracket, pool_box
from symcal.multiclass.one_versus_rest.centre import flattest_along_arc, flattest_at_half
from symcal.multiclass.one_versus_rest.local_minima import MANY, assignments, is_dearer, rises_below_half
from symcal.multiclass.one_versus_rest.pooling import inversions, least_cost, pools
from symcal.reals import split_range
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import vanishes
from symcal.reals.algebra.substitution import composed, replaced
from symcal.reals.algebra.to_sympy import enclosed, expression, rational
from symcal.reals.attempts import optional
from symcal.reals.branch_and_bound import Bounds
from symcal.reals.calculus.limits import limit
from symcal.reals.cells import Cell, by_value
from symcal.reals.pieces import bound
from symcal.reals.signs.constants import compare, enclosure, point_between, sign
from symcal.runtime.memo import lazy
from symcal.symbolic import symbols
from symcal.wording.numbers import decimal
from symcal.wording.reason import say

MAX_QUADRATIC_PIECES = 6
SMALL_ERROR = fmpq(1, 20)

Transfer = Literal["convex", "star-shaped", "increasing"]


class Separation:
    """`classes` is K, or None for the least value over all K."""

    def __init__(self, analysis: Analysis, classes: int | None) -> None:
        self.analysis, self.classes, self.field = analysis, classes, analysis.field

    @lazy
    def inversions(self) -> list[tuple[Candidate, Candidate]]:
        if not all(segment.finite for segment in self.analysis.envelope.segments):
            raise NotDefined(
                say("the separation is not defined, because the Bayes risk is minus infinity for some $eta$")
            )
        return inversions(self.analysis)

    @lazy
    def cells(self) -> list[Cell] | None:
        """The closed form of H, unless an isolated value of the loss makes H jump at an end."""
        envelope, zero, one = self.analysis.envelope, self.field.zero, self.field.one
        if not (cells := risk_cells(envelope)):
            return None
        ends = ((cells[0], zero, 1), (cells[-1], one, -1))
        return None if any(compare(limit(c.form, at, side), envelope.risk(at)) for c, at, side in ends) else cells

    @lazy
    def is_quadratic(self) -> bool:
        cells = self.cells or []
        return bool(cells) and all(vanishes(cell.form.derivative().derivative().derivative()) for cell in cells)

    @lazy
    def is_central(self) -> bool:
        """Whether the cheapest error is proved to lie between two classes that share all the probability."""
        return not self.inversions and (self.classes == 2 or self._flattest_at_half)

    @lazy
    def _flattest_at_half(self) -> bool:
        return bool(optional(lambda: flattest_at_half(self.analysis)))

    @lazy
    def _flattest_along_arc(self) -> bool:
        return bool(optional(lambda: flattest_along_arc(self.analysis)))

    def value(self, eps: Form) -> Form:
        """Exact, or an enclosure of 14 digits."""
        monotone = not self.inversions
        if not sign(eps) or self._is_free(eps):
            return self.field.zero
        if monotone:
            return self._pooled(eps, self.classes)
        return self._enclosed(_at_both_ends(self._without_monotony, eps))

    def _enclosed(self, found: Bounds) -> Form:
        if not found.within(TOLERANCE):
            low, high = decimal(rational(found.lower)), decimal(rational(found.upper))
            wording = "the separation was only shown to lie between about {low} and about {high}"
            raise Undecided(say(wording, low=low, high=high))
        return enclosed(found.lower, found.upper, self.field)

    def _pooled(self, eps: Form, classes: int | None) -> Form:
        """The least Jensen gap of a pool, which is delta under (M)."""
        if classes == 2 or not sign(1 - eps) or self._flattest_at_half:
            return self._central(eps)
        if self.is_quadratic and self.cells:
            return least_cost(self.cells, pools(eps, classes))
        # For a small error the cost hardly changes along a pool, so that many boxes would be needed.
        if compare(eps, self.field.number(SMALL_ERROR)) < 0 and self._flattest_along_arc:
            return self._central(eps)
        risks = Risks(self.analysis.envelope)
        found = _at_both_ends(lambda e: bracket(pool_box(risks, p) for p in pools(self.field.number(e), classes)), eps)
        if not found.within(TOLERANCE):
            if self._flattest_along_arc:
                return self._central(eps)
            if self.cells:
                return least_cost(self.cells, pools(eps, classes))
        return self._enclosed(found)

    def _central(self, eps: Form) -> Form:
        half, high, low = (self.field.number(self.analysis.envelope.risk((1 + eps * k) / 2)) for k in (0, 1, -1))
        return 2 * half - high - low

    def _without_monotony(self, eps: fmpq) -> Bounds:
        """An error costs at least as much as its pool, unless it uses two local minima that break (M)."""
        risks, size = Risks(self.analysis.envelope), self.field.number(eps)
        complete = self.classes in (2, 3)
        rounds = MAX_ROUNDS if complete else MAX_ROUNDS // 5
        if not rises_below_half(self.analysis.envelope):
            return bracket(assignments(risks, eps, self.classes), rounds=rounds)
        floor, ceiling = enclosure(self._pooled(size, self.classes), 56)
        if not complete:
            is_dear = cache(lambda minimum: is_dearer(risks, minimum, ceiling))
            if all(any(map(is_dear, pair)) for pair in self.inversions):
                return Bounds(floor, ceiling)
            floor = enclosure(self._pooled(size, None), 56)[0]
        found = bracket(assignments(risks, eps, self.classes, self.inversions), ceiling, rounds)
        return Bounds(min(found.lower, floor), found.upper)

    def _is_free(self, eps: Form) -> bool:
        """Whether optimal predictions make such an error. Without (M), a third class might come out on top instead."""
        envelope, others = self.analysis.envelope, MANY if self.classes is None else self.classes - 2
        for a, b in self._clashing(eps):
            if not (self.inversions and others):
                return True
            rest = (1 - a - b) / others
            lowest, top = envelope.at(rest).optimal[0], envelope.at(b).optimal[-1]
            if lowest.place < top.place or (lowest is top and compare(top.position(rest), top.position(b)) <= 0):
                return True
        return False

    def _clashing(self, eps: Form) -> Iterator[tuple[Form, Form]]:
        """Some pairs with a - b >= eps at which b can have the higher optimal prediction: at least one, if any."""
        zero, one = self.field.zero, self.field.one
        for clash in clashes(self.analysis):
            other = clash.other.window
            tops = clash.tops(self.classes).meet(Window(other.low + eps, one, other.low_closed))
            if self.classes is not None:
                tops = tops.meet(Window((1 + eps) / self.classes, one))
            for a in _samples(tops):
                least = zero if self.classes is None else 1 - a * (self.classes - 1)
                for b in _samples(other.meet(Window(least, min(1 - a, a - eps, key=by_value)))):
                    yield a, b

    @lazy
    def branches(self) -> list[Branch] | None:
        if self.inversions:
            return [Branch(sp.S.Zero, sp.S.One, sp.S.Zero)] if self._is_free(self.field.one) else None
        if not self.cells:
            return None
        if self.is_central:
            return branches_of(self._central_cells(self.cells), symbols.eps)
        if self.is_quadratic and len(self.cells) <= MAX_QUADRATIC_PIECES:
            return self._quadratic_branches(self.cells)
        return None

    def _central_cells(self, cells: list[Cell]) -> list[Cell]:
        field = self.field
        offsets = (2 * field.number(cell.low) - 1 for cell in cells[1:])
        cuts = sorted({field.zero, field.one, *(offset * sign(offset) for offset in offsets)}, key=by_value)
        found = []
        for low, high in pairwise(cuts):
            if compare(low, high):
                at = point_between(low, high, low)
                form = 2 * field.number(self.analysis.envelope.risk(field.one / 2))
                for side in (1, -1):
                    cell = next(cell for cell in cells if compare((1 + at * side) / 2, cell.high) < 0)
                    form -= composed(cell.form, (1 + field.x * side) / 2, at)
                found.append(Cell(low, high, form))
        return fused(found)

    def _quadratic_branches(self, cells: list[Cell]) -> list[Branch] | None:
        """The exact minimization, with eps as a free parameter. The result is continuous, so open cases suffice."""

        def decide(size: sp.Expr) -> sp.Expr:
            field = Field()

            def copied(form: Bound, at: Form | None = None) -> Form:
                return replaced(self.field.number(form), {self.field.variable: field.x}, at)

            spans = [(copied(cell.low), copied(cell.high), cell.form) for cell in cells]
            copies = [Cell(low, high, copied(form, (low + high) / 2)) for low, high, form in spans]
            return expression(least_cost(copies, pools(field.number(bound(size, field)), self.classes)))

        branches: list[Branch] = []
        for case in split_range(Parameter(symbols.eps, sp.Interval.open(0, 1)), decide):
            if isinstance(case.values, sp.Interval):
                if case.result is None:
                    return None
                same = branches and sp.expand(branches[-1].formula - case.result) == 0
                low = branches.pop().low if same else case.values.start
                branches.append(Branch(low, case.values.end, case.result))
        return branches

    @lazy
    def formula(self) -> sp.Expr | None:
        return scalar(self.branches, symbols.eps) if self.branches else None

    @lazy
    def transfer(self) -> Transfer:
        """The most that is proved about the shape of delta."""
        if self.inversions:
            return "increasing"
        if self.is_central:
            return "convex"
        if (formula := optional(lambda: self.formula)) is not None:
            curve = Loss("probability", formula.xreplace({symbols.eps: symbols.q}), sp.S.Zero, sp.S.Zero, sp.S.One)
            if optional(lambda: concavity(Analysis(curve)) is None):
                return "convex"
        return "star-shaped"

    def bound_value(self, error: Form) -> Form:
        if self.transfer == "convex":
            return self.value(error)
        return self.value(error / 2) * (1 if self.transfer == "star-shaped" else error / 2)

    def bound_formula(self) -> sp.Expr | None:
        if self.formula is None or self.transfer == "convex":
            return self.formula
        halved = self.formula.xreplace({symbols.eps: symbols.eps / 2})
        return halved if self.transfer == "star-shaped" else halved * symbols.eps / 2


def _at_both_ends(find: Callable[[fmpq], Bounds], eps: Form) -> Bounds:
    """delta never falls, so at an irrational eps it lies between its values at two rationals around eps."""
    found = [find(size) for size in dict.fromkeys(min(end, fmpq(1)) for end in enclosure(eps, BITS))]
    return Bounds(found[0].lower, found[-1].upper)


def _samples(window: Window) -> Iterator[Form]:
    if not window.is_empty:
        if compare(window.low, window.high):
            middle = point_between(window.low, window.high, window.low)
            yield from (middle, point_between(middle, window.high, middle), point_between(window.low, middle, middle))
        yield from (
            end for end, closed in ((window.high, window.high_closed), (window.low, window.low_closed)) if closed
        )
