"""The first-order condition, solved by hand: one move a line, as a student would write it.

The engine has the solution already. So a move only chooses the next left side, a function of the prediction, and the
right side is the engine's value of that function at the solution. No line rests on SymPy's solver.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import sympy as sp

from symcal.binary.envelope.monotone_pieces import MonotonePiece
from symcal.documents.narration.binary import terms as write
from symcal.documents.narration.binary.terms import LONGEST_SOLUTION, TermWriter, span
from symcal.errors import NotApplicable
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors, Terms
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.attempts import optional
from symcal.reals.cells import Cell
from symcal.reals.signs import sign_rules
from symcal.reals.signs.constants import point_between
from symcal.symbolic.symbols import eta

MOST_MOVES = 8
_UNDONE_BY = {sp.exp: "logarithm", sp.log: "exponential", sp.atan: "tangent"}


def _common_power(product: sp.Expr) -> sp.Rational | None:
    """3 for (1 + t)^3/(1 - t)^3."""
    powers = {abs(factor.as_base_exp()[1]) for factor in product.args} if product.is_Mul else set()
    return power if len(powers) == 1 and (power := powers.pop()).is_Rational and power != 1 else None


class _Equation:
    """The slope of the risk is zero, for a prediction on one arc."""

    def __init__(self, writer: TermWriter, arc: MonotonePiece, solution: sp.Expr) -> None:
        self.writer, self.arc, self.v = writer, arc, writer.variable
        self.where = {eta: span(*arc.image), self.v: sp.FiniteSet(solution)}
        self.signed: tuple[sp.Expr, sp.Expr] | None = None
        # The first right sides are plain functions of eta, which the solution would only give back in disguise.
        self.known: dict[sp.Expr, Form] = {}

    def form(self, left: sp.Expr) -> Form:
        cells = write.spans_of_formula(left, self.v, self.arc.low, self.arc.high, self.writer.analysis.field)
        if len(cells) != 1:
            raise NotApplicable("the left side is not one smooth formula")
        return cells[0].form

    def sign(self, form: Form) -> int:
        """0 unless it keeps one sign along the arc."""
        table = sign_rules.table(form, self.arc.low, self.arc.high)
        return 0 if table.zeros else table.signs[0]

    def right(self, left: sp.Expr) -> sp.Expr:
        if left in self.known:
            return self._written(self.known[left])
        if (value := self.arc.pulled(self.form(left))) is None:
            raise NotApplicable("the right side has no closed form")
        return self._written(value)

    def _written(self, value: Form) -> sp.Expr:
        """Its brackets are positive for a large eta, as in 2 eta - 1."""
        low, high = self.arc.image
        return write.function(simplified(value), eta, point_between(low, high, value), high)

    def _cells(self, of_eta: sp.Expr) -> list[Cell]:
        return write.spans_of_formula(of_eta, eta, *self.arc.image, self.writer.analysis.field)

    def tidied(self, coefficient: sp.Expr) -> sp.Expr:
        cells = self._cells(coefficient)
        return self._written(cells[0].form) if len(cells) == 1 else coefficient

    def can_vanish(self, coefficient: sp.Expr) -> bool:
        cells = self._cells(coefficient)
        return len(cells) != 1 or bool(sign_rules.table(cells[0].form, *self.arc.image).zeros)

    def line(self, left: sp.Expr, right: sp.Expr | None = None) -> Statement:
        right = self.right(left) if right is None else right
        if size(left) + size(right) > LONGEST_SOLUTION:
            raise NotApplicable("the line is too long to help")
        return chain(left, "=", right, where=self.where)

    def bare(self, left: sp.Expr) -> sp.Expr:
        """Without the constants that are added to it or multiply it."""
        constant, inner = left.as_independent(self.v, as_Add=left.is_Add)
        if inner == left:
            return left
        if left in self.known:
            value, other = self.known[left], self.writer.analysis.number(constant)
            self.known[inner] = value - other if left.is_Add else value / other
        return self.bare(inner)

    def start(self) -> sp.Expr:
        """The probability or the odds, whichever mentions the prediction less."""
        share = self.arc.probability
        sides = [self.writer.function(f, self.arc.low, self.arc.high) for f in (share, simplified(share / (1 - share)))]
        x = share.field.x
        self.known = dict(zip(sides, (x, x / (1 - x)), strict=True))
        return min(
            sides, key=lambda side: (side.count(self.v), not _common_power(self.bare(side)), size(self.bare(side)))
        )

    def moves(self, left: sp.Expr) -> Iterator[Step]:
        for _ in range(MOST_MOVES):
            if left == self.v:
                return
            found = list(self._move(left))
            yield from found
            left = found[-1]["line"].terms[0]
        raise NotApplicable("it takes too many moves")

    def _move(self, left: sp.Expr) -> Iterator[Step]:
        if (bare := self.bare(left)) != left:
            yield step("isolate", line=self.line(bare))
        elif left.func in _UNDONE_BY:
            yield step(_UNDONE_BY[left.func], line=self.line(left.args[0]))
        elif left.is_Pow and not left.base.has(self.v):
            yield step("logarithm", line=self.line(left.exp * sp.log(left.base)))
        elif left.is_Pow and left.exp.is_Rational:
            yield self._root(left.base, left.exp)
        elif power := _common_power(left):
            yield self._root(sp.Mul(*(b ** (e / power) for b, e in (f.as_base_exp() for f in left.args))), power)
        elif left.is_Mul and self._radicals(left) and not self._radicals(left**2):
            odd = sp.Mul(*(factor for factor in left.args if self.sign(self.form(factor)) != 1))
            self.signed = odd, self.right(left)
            if left in self.known:
                self.known[left**2] = self.known[left] * self.known[left]
            yield step("square", line=self.line(left**2))
        else:
            yield from self._polynomial(left)

    def _root(self, base: sp.Expr, power: sp.Rational) -> Step:
        """An even root needs the sign of the base: from the equation before it was squared, or from the arc."""
        line, sign = self.line(base), None
        if power.p % 2 == 0:
            if self.signed is not None and self.signed[0] == base:
                return step("signed_root", line=line, like=self.signed[1])
            if not (sign := self.sign(self.form(base))):
                return step("chosen_root", line=line)
        return step("power", line=line, power=1 / power, sign=sign)

    def _radicals(self, left: sp.Expr) -> list[sp.Expr]:
        return [power for power in left.atoms(sp.Pow) if power.has(self.v) and not power.exp.is_Integer]

    def _unknown(self, left: sp.Expr, u: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
        """The largest part of which `left` is an algebraic function, and that function of u."""
        rates = {power: power.args[0].diff(self.v) for power in left.atoms(sp.exp) if power.has(self.v)}
        if rates and all(rate.is_Rational for rate in rates.values()):
            unit = abs(sp.gcd(list(rates.values())))
            powers = {power: power.subs(self.v, 0) * u ** (rate / unit) for power, rate in rates.items()}
            return sp.exp(unit * self.v), left.xreplace(powers)
        if not (even := left.xreplace({self.v**2: u})).has(self.v):
            return self.v**2, even
        return self.v, left.xreplace({self.v: u})

    def _polynomial(self, left: sp.Expr) -> Iterator[Step]:
        """Clear the denominators, square one root away, and solve what is linear or quadratic in one unknown."""
        u, root, level = sp.Dummy(), sp.Dummy(), sp.Dummy()
        unknown, function = self._unknown(left, u)
        halves = [power for power in function.atoms(sp.Pow) if power.has(u) and (2 * power.exp).is_odd]
        radicands = {power.base for power in halves}
        function = function.xreplace({power: root ** (2 * power.exp) for power in halves})
        if function.has(self.v) or len(radicands) > 1 or not function.is_rational_function(u, root):
            raise NotApplicable("the equation is not algebraic in one unknown")
        cleared = sp.numer(sp.together(function - level))
        for radicand in radicands:
            cleared = sp.numer(sp.together(sp.resultant(cleared, root**2 - radicand, root)))
        right = self.right(left)
        letter, value = (eta, right) if right.is_rational_function(eta) else (level, level)
        above = sp.numer(sp.together(cleared.xreplace({level: value})))
        # A factor without both letters cannot vanish all along the arc.
        factors = [f for f, _ in sp.factor_list(above, u, letter)[1] if f.has(u) and f.has(letter)]
        if len(factors) != 1 or (degree := sp.degree(factors[0], u)) > 2:
            raise NotApplicable("the equation is neither linear nor quadratic")
        coefficients = [c.xreplace({level: right}) for c in sp.Poly(factors[0], u).all_coeffs()]
        side = -1 if coefficients[0].subs(eta, sp.Rational(3, 5)).is_negative else 1
        *leading, last = (side * coefficient for coefficient in coefficients)
        terms = [Factors(self.tidied(c), unknown ** (degree - k)) for k, c in enumerate(leading) if c != 0]
        if len(terms) > 1:
            yield step("collect", line=self.line(Terms(*terms, self.tidied(last)), sp.S.Zero), squared=bool(radicands))
            if len(self._cells(self.right(unknown))) != 1:
                raise NotApplicable("the root's formula does not cover every probability")
            yield step("quadratic", line=self.line(unknown), may_be_linear=self.can_vanish(leading[0]))
        elif leading[0] == 1:
            yield step("collect", line=self.line(unknown**degree), squared=bool(radicands))
        else:
            yield step("collect", line=self.line(terms[0], self.tidied(-last)), squared=bool(radicands))
            yield step("divide", line=self.line(unknown**degree))


def _solved(writer: TermWriter, arc: MonotonePiece, solution: sp.Expr) -> Step:
    equation = _Equation(writer, arc, solution)
    left = equation.start()
    # A linear equation is shown as it arises, and any other without its constants.
    left = left if equation.bare(left) == writer.variable else equation.bare(left)
    # Both sides of the balance are positive, whichever way the partial losses run.
    slopes = arc.piece.pos.derivative() * arc.pos_sign, arc.piece.neg.derivative() * arc.neg_sign
    pos, neg = (writer.function(slope, arc.low, arc.high) for slope in slopes)
    return step(
        "solved",
        balance=equation.line(write.weighted(pos, sp.S.Zero), write.weighted(sp.S.Zero, neg)),
        first=equation.line(left),
        direction=equation.sign(equation.form(left).derivative()),
        moves=tuple(equation.moves(left)),
        minimizer=chain(writer.variable, "=", Named("g", solution, eta), "=", solution, where=equation.where),
    )


def solved_by_hand(writer: TermWriter, arc: MonotonePiece, solution: sp.Expr | None) -> Step | None:
    """None if there is no closed form, or no short way to it."""
    return None if solution is None else optional(partial(_solved, writer, arc, solution))
