"""The evidence for a sign, written out as the plain data of `proof/signs.py`.

The rules keep the engine's own forms, and nothing is written until a proof is read.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

import sympy as sp

from symcal.proof.signs import Argument, Evaluation, Identity, NumberSign, OnlyZero, SignProof
from symcal.reals.algebra import to_sympy
from symcal.reals.algebra.forms import Atom, Bound, Exponent, Form
from symcal.reals.signs import constants, parametric, roots, sign_rules
from symcal.reals.signs.tables import ProvedSigns, interleaved

X = sp.Symbol("x", real=True)


def proof_of(form: Form, low: Bound, high: Bound, variable: sp.Symbol = X) -> SignProof:
    """Costs next to nothing if the sign table is known already."""
    return Transcriber(variable).table(sign_rules.table(form, low, high))


def proof_of_number(number: Bound) -> NumberSign:
    constants.sign(number)
    return Transcriber(_bound_symbol("number")).number(number)


class Transcriber:
    """Writes forms term by term, as the rules saw them, unless `write` is given."""

    def __init__(self, variable: sp.Symbol, write: Callable[[Form, sp.Symbol], sp.Expr] | None = None) -> None:
        self.variable, self._write = variable, write
        self._tables: dict[int, tuple[ProvedSigns, SignProof]] = {}
        self._numbers: dict[Bound, NumberSign] = {}
        self._powers: dict[tuple[Atom, Exponent], sp.Expr] = {}

    def along(self, variable: sp.Symbol) -> Transcriber:
        return Transcriber(variable, self._write)

    def table(self, table: ProvedSigns) -> SignProof:
        def written() -> SignProof:
            function, low, high, *zeros = map(self, (table.form, table.low, table.high, *table.zeros))
            ranges = _ranges(table.form)
            return SignProof(
                function, self.variable, low, high, tuple(zeros), table.signs, table.argument(self), ranges
            )

        return self._tables.setdefault(id(table), (table, SignProof.deferred(written)))[1]

    def tables(self, tables: Sequence[ProvedSigns]) -> tuple[SignProof, ...]:
        return tuple(map(self.table, tables))

    def number(self, number: Bound) -> NumberSign:
        """Of a number whose sign has been found."""

        def written() -> NumberSign:
            if isinstance(number, Form) and number.parametric:
                return self.proved_number(parametric.sign_throughout(number))
            sign = constants.sign(number)
            argument: Argument = Evaluation() if sign or self(number) == 0 else Identity()
            return NumberSign(self(number), sign, argument, ())

        return self._numbers.setdefault(number, NumberSign.deferred(written))

    def proved_number(self, found: parametric.ProvedSign) -> NumberSign:
        return NumberSign(self(found.number), found.sign, found.argument(self), _ranges(found.number))

    def order(self, *lists: Sequence[Bound]) -> tuple[NumberSign, ...]:
        """The comparisons with a parameter by which these lists of points were merged."""
        finite = [tuple(point for point in points if isinstance(point, Form)) for points in lists]
        if not any(point.parametric for points in finite for point in points):
            return ()
        merged, gaps = finite[0], []
        for points in finite[1:]:
            passed = list(interleaved(merged, points))
            places = [(0, 0), *((i, j) for _, i, j in passed)]
            gaps += [merged[i] - points[j] for i, j in places if i < len(merged) and j < len(points)]
            merged = tuple(point for point, _, _ in passed)
        return tuple(self.number(gap) for gap in gaps if gap.parametric)

    def __call__(self, form: Bound) -> sp.Expr:
        if isinstance(form, float):
            return to_sympy.expression(form)
        if self._write is not None:
            return self._write(form, self.variable)
        terms = form.terms.items()
        return sp.Add(*(sp.Mul(to_sympy.rational(c), *(self._power(*power) for power in term)) for term, c in terms))

    def _power(self, atom: Atom, exponent: Exponent) -> sp.Expr:
        if (atom, exponent) not in self._powers:
            power = self._atom(atom) if exponent == 1 else self._power(atom, 1) ** to_sympy.rational(exponent)
            self._powers[atom, exponent] = power
        return self._powers[atom, exponent]

    def _atom(self, atom: Atom) -> sp.Expr:
        match atom.kind:
            case "variable":
                return self.variable
            case "parameter":
                return atom.data
            case "pi":
                return sp.pi
            case "base" | "prime":
                return self(atom.argument)
            case "root" if isinstance(atom.data, roots.Root):
                inner, root = self.along(_bound_symbol(atom.kind)), atom.data
                return OnlyZero(sp.Lambda(inner.variable, inner(root.equation)), self(root.low), self(root.high))
            case "root" | "ball":
                return _evaluated(to_sympy.enclosure_of(atom))
            case "area":
                return self._integral(atom.data.integrand, atom.data.anchor, atom.data.end)
            case "integral":
                return self._integral(atom.data[0], atom.data[1], atom.argument)
        return getattr(sp, atom.kind)(self(atom.argument))

    def _integral(self, integrand: Form, start: Bound, stop: Bound) -> sp.Expr:
        inner = self.along(_bound_symbol("integral"))
        return sp.Integral(inner(integrand), (inner.variable, self(start), self(stop)))


def _bound_symbol(name: str) -> sp.Symbol:
    """No parameter can have such a name."""
    return sp.Symbol(f"({name})", real=True)


def _ranges(form: Form) -> tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...]:
    return tuple((symbol, _evaluated(span.low), _evaluated(span.high)) for symbol, span in form.field.ranges.items())


@lru_cache(256)
def _evaluated(formula: sp.Basic) -> sp.Basic:
    """As unpickling would leave it."""
    return formula.func(*map(_evaluated, formula.args)) if formula.args else formula
