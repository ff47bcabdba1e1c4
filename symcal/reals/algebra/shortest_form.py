"""The shortest of a few natural ways to write a form in SymPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import sympy as sp
from flint import fmpq

from symcal.reals.algebra import arcsines, to_sympy
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.forms import Atom, Exponent, Form, Monomial, monomial_of, total
from symcal.reals.algebra.normal import expanded, factored, leads_positive, simplified
from symcal.reals.attempts import optional
from symcal.reals.enclosures.balls import ball, ball_sign, nonzero
from symcal.reals.enclosures.enclosure import Enclosure
from symcal.reals.signs import algebraic

MAX_TERMS_TO_TIDY = 200

Power = tuple[Atom, Exponent]


def size(formula: sp.Basic) -> int:
    """Roughly the number of marks that it takes to write."""
    if formula.is_Rational:
        digits = (formula.p.bit_length() + formula.q.bit_length()) // 8
        return int((abs(formula.p) != 1) + 2 * (formula.q != 1) + digits)
    if formula.is_Atom or isinstance(formula, Enclosure):
        return 1
    if formula.is_Pow and formula.exp.is_Rational:
        return size(formula.base) + 1
    joints = len(formula.args) if formula.is_Add else 0 if formula.is_Mul else 2
    return int(joints + sum(map(size, formula.args)))


class FormWriter:
    """Brackets are written to be positive at the point `at`."""

    def __init__(self, field: Field, variable: sp.Symbol, at: Form | None) -> None:
        self.field, self.variable, self.at = field, variable, at
        self.known: dict[Any, sp.Expr] = field.cache("writings").setdefault((variable, at), {})

    def tidy(self, form: Form) -> sp.Expr:
        if (value := form.rational) is not None:
            return to_sympy.rational(value)
        if form not in self.known:
            single = len(form.terms) == 1 and not any(atom.kind == "base" for atom in form.atoms())
            skip = single or len(form.terms) > MAX_TERMS_TO_TIDY
            writings = None if skip else optional(lambda: list(self._writings(form)))
            self.known[form] = min(writings or [self.plain(form)], key=size)
        return self.known[form]

    def _writings(self, form: Form) -> Iterator[sp.Expr]:
        yield from self._by_arcsines(form)
        if any(atom.kind == "log" for atom in form.atoms()):
            yield self._by_logarithms(form)
            if not any(atom.kind == "log" and atom.varying for atom in form.atoms()):
                yield self.product(form)
        else:
            yield self.product(form)
            flat = expanded(form)
            for variant in dict.fromkeys(filter(None, (form, flat, _rationalized(form)))):
                if len(groups := _by_irrational_part(variant)) > 1:
                    yield sp.Add(*map(self.product, groups))
                    if 1 < len(coarse := _by_irrational_part(variant, outermost=True)) < len(groups):
                        yield sp.Add(*map(self.product, coarse))
            if len(flat.terms) <= 4:
                yield self.plain(flat)
        yield self.plain(form)

    def _by_arcsines(self, form: Form) -> Iterator[sp.Expr]:
        """The engine knows an arcsine as twice the arctangent of the half angle."""
        angles = {atom: found for atom in form.atoms() if (found := arcsines.doubled(atom)) is not None}
        if not angles:
            return
        rest, terms = self.field.zero, []
        for key, weight in form.grouped(angles.__contains__).items():
            if len(key) == 1 and key[0][1] == 1:
                terms.append((weight / 2, angles[key[0][0]]))
            else:
                rest += weight * self.field.term(key)
        if any(atom in angles for atom in rest.atoms()):
            return
        for variant in (terms, arcsines.subtracted(terms)):
            written = (self.product(weight, self._arcsine(angle.sine)) for weight, angle in variant)
            yield sp.Add(self.tidy(rest), *written)

    def _arcsine(self, sine: Form) -> sp.Expr:
        return sp.asin(self.tidy(sine), evaluate=not (sine.varying or sine.parametric))

    def plain(self, form: Form) -> sp.Expr:
        return sp.Add(*(self._term(c, monomial) for monomial, c in form.terms.items()))

    def product(self, form: Form, *extra: sp.Expr) -> sp.Expr:
        parts = factored(form)
        brackets = [(atom.argument, int(e)) for atom, e in parts.monomial if _is_bracket(atom, e)]
        rest = tuple((atom, e) for atom, e in parts.monomial if not _is_bracket(atom, e))
        return self._term(parts.coefficient, rest, (*brackets, *parts.factors), extra)

    def _bracket(self, polynomial: Form) -> sp.Expr:
        """An irreducible sum: term by term, or collected in its irrational parts."""
        if ("bracket", polynomial) not in self.known:
            writings = [self.plain(polynomial)]
            if len(polynomial.terms) > 1 and any(atom.kind == "log" for atom in polynomial.atoms()):
                writings.append(self._by_logarithms(polynomial))
            elif len(polynomial.terms) > 3 and len(groups := _by_irrational_part(polynomial)) > 1:
                writings.append(sp.Add(*map(self.product, groups)))
            self.known["bracket", polynomial] = min(writings, key=size)
        return self.known["bracket", polynomial]

    def _orientation(self, factor: Form) -> int:
        point = self.at
        if point is None and (factor.varying or factor.parametric):
            return 1 if leads_positive(factor) else -1
        value = nonzero(lambda: ball(factor, None if point is None else ball(point)), (64,))
        return 1 if value is None else ball_sign(value)

    def _term(
        self,
        coefficient: fmpq,
        monomial: Monomial,
        brackets: tuple[tuple[Form, int], ...] = (),
        extra: tuple[sp.Expr, ...] = (),
    ) -> sp.Expr:
        rational, factors = to_sympy.rational, list(extra)
        oriented = []
        for bracket, power in (*brackets, *((a.argument, int(e)) for a, e in monomial if _is_bracket(a, e))):
            side = self._orientation(bracket)
            coefficient *= side ** abs(power)
            oriented.append((bracket * side, power))
        for bracket, power in oriented:
            if coefficient < 0 and power == 1 and not extra and _absorbs_a_minus(bracket):
                bracket, coefficient = -bracket, -coefficient
            factors.append(self._bracket(bracket) ** power)
        exponents: list[Form] = []
        radicals: dict[Exponent, list[Power]] = {}
        waves = {(atom.kind, atom.argument): e for atom, e in monomial if atom.kind in ("sin", "cos")}
        for atom, exponent in monomial:
            if atom.kind == "exp":
                exponents.append(atom.argument * exponent)
            elif exponent.denominator > 1 and atom.kind != "prime":
                radicals.setdefault(max(exponent, -exponent), []).append((atom, 1 if exponent > 0 else -1))
            elif atom.kind in ("sin", "cos") and waves.get(("sin", atom.argument), 0) == -waves.get(
                ("cos", atom.argument), 0
            ):
                if atom.kind == "sin":
                    side = -1 if coefficient < 0 and exponent == 1 else 1
                    coefficient *= side
                    factors.append(sp.tan(self.tidy(atom.argument * side), evaluate=False) ** int(exponent))
            elif not _is_bracket(atom, exponent):
                factors.append(self._atom(atom) ** rational(exponent))
        for exponent, group in radicals.items():
            side = -1 if all(direction < 0 for _, direction in group) else 1
            factors.append(sp.Pow(self._quotient([(a, d * side) for a, d in group]), rational(exponent * side)))
        rest = sp.Mul(*factors, *self._exponentials(total(self.field, exponents)))
        if rest.is_Add and abs(coefficient) != 1:
            # SymPy would multiply out 2*(1 - eta).
            return sp.Mul(rational(coefficient), rest, evaluate=False)
        return rational(coefficient) * rest

    def _quotient(self, group: list[Power]) -> sp.Expr:
        writings = [sp.Mul(*(self._atom(atom) ** power for atom, power in group))]
        if len(group) > 1 and all(power == 1 for _, power in group):
            writings.append(self.plain(expanded(self.field.term(monomial_of(dict(group))))))
        return min(writings, key=size)

    def _exponentials(self, exponent: Form) -> list[sp.Expr]:
        """exp(gamma * log(u)) is written as a power of u."""
        shared, rest = _by_weight(exponent)
        factors = []
        for weight, group in shared.items():
            side = -1 if all(direction < 0 for _, direction in group) else 1
            factors.append(sp.Pow(self._inside_logarithm(group, side), self.tidy(weight * side)))
        return [*factors, sp.exp(self.tidy(rest))] if rest.terms else factors

    def _inside_logarithm(self, group: list[Power], side: int) -> sp.Expr:
        return sp.Mul(*(self._bracket(atom.argument) ** (power * side) for atom, power in group))

    def _by_logarithms(self, form: Form) -> sp.Expr:
        """Each logarithm with its factored coefficient; those with equal coefficients share one logarithm."""
        shared, rest = _by_weight(form)
        _merge_numbers(shared)
        terms = [
            self.product(part * self.field.term(key)) if key else self.tidy(part)
            for key, part in rest.grouped(lambda atom: atom.kind == "log").items()
        ]
        for weight, group in shared.items():
            side = -1 if all(power < 0 for _, power in group) else 1
            terms.append(self.product(weight * side, sp.log(self._inside_logarithm(group, side), evaluate=False)))
        return sp.Add(*terms)

    def _atom(self, atom: Atom) -> sp.Expr:
        match atom.kind:
            case "variable":
                return self.variable
            case "parameter":
                return atom.data
            case "pi":
                return sp.pi
            case "base" | "prime":
                return self._bracket(atom.argument)
            case "root" | "area" | "ball":
                return to_sympy.enclosure_of(atom)
            case "integral":
                integrand, anchor = atom.data
                dummy = sp.Symbol("s", real=True)
                limits = dummy, self.tidy(anchor), self.tidy(atom.argument)
                return sp.Integral(to_sympy.expression(integrand, dummy), limits)
        return getattr(sp, atom.kind)(self.tidy(atom.argument), evaluate=False)


def _is_bracket(atom: Atom, exponent: Exponent) -> bool:
    return atom.kind == "base" and exponent.denominator == 1


def _absorbs_a_minus(bracket: Form) -> bool:
    """-(1 - 2*eta) reads better as 2*eta - 1, but 1 - eta stays."""
    coefficients = list(bracket.terms.values())
    return min(coefficients) < 0 < max(coefficients) and bracket != 1 - bracket.field.x


def _by_irrational_part(form: Form, outermost: bool = False) -> list[Form]:
    """Terms belong together if their ratio is a rational function, or if it lacks the outermost atom."""
    last = form.atoms()[-1:]
    groups: dict[Any, dict[Monomial, fmpq]] = {}
    for monomial, coefficient in form.terms.items():
        key = []
        for atom, exponent in monomial:
            if outermost and atom not in last:
                continue
            if atom.kind not in ("variable", "base", "parameter"):
                key.append((atom, exponent))
            elif exponent % 1 or (exponent < 0 and len(_by_irrational_part(atom.argument)) > 1):
                key.append((atom, exponent % 1))
        groups.setdefault(tuple(key), {})[monomial] = coefficient
    return [Form(form.field, terms) for terms in groups.values()]


def _rationalized(form: Form) -> Form | None:
    """With a square root moved out of a denominator, if that brings no new denominator."""
    before = {atom for monomial in form.terms for atom, e in monomial if e < 0}
    for atom in sorted(before, key=lambda atom: -atom.order):
        if atom.kind == "base" and (parts := algebraic.square_root_parts(atom.argument)) is not None:
            a, b, radicand = parts
            powers = form.by_power(atom)
            norm = simplified(a * a - b * b * radicand)
            if not norm.terms or any(power.denominator > 1 for power in powers):
                return None
            inverse = (2 * a - atom.argument) / norm
            scale = partial(_power_of, atom.argument, inverse)
            result = expanded(total(form.field, (part * scale(int(power)) for power, part in powers.items())))
            return result if all(e > 0 or a in before or not a.varying for m in result.terms for a, e in m) else None
    return None


def _power_of(value: Form, inverse: Form, exponent: int) -> Form:
    return (value if exponent > 0 else inverse).multiplied_out(abs(exponent))


def _by_weight(form: Form) -> tuple[dict[Form, list[Power]], Form]:
    """The single logarithms, keyed by their coefficient up to its sign, and the rest."""
    shared: dict[Form, list[Power]] = {}
    rest = form.field.zero
    for key, coefficient in form.grouped(lambda atom: atom.kind == "log").items():
        if len(key) != 1 or key[0][1] != 1:
            rest += coefficient * form.field.term(key)
        elif (weight := expanded(coefficient)).terms:
            side = 1 if leads_positive(weight) else -1
            shared.setdefault(weight * side, []).append((key[0][0], side))
    return shared, rest


def _merge_numbers(shared: dict[Form, list[Power]]) -> None:
    """2*log(2) + log(5) becomes log(20), inside another logarithm if one has a fitting coefficient."""
    numbers = [weight for weight, group in shared.items() if all(a.argument.rational is not None for a, _ in group)]
    plain = [weight.rational for weight in numbers if weight.rational is not None]
    for weight in numbers:
        hosts = [host for host in shared if host not in numbers]
        if weight.rational is not None and len(plain) > 1:
            hosts.append(weight.field.number(reduce(fmpq.gcd, plain)))
        for host in hosts:
            ratio = simplified(weight / host).rational
            if host != weight and ratio is not None and ratio.q == 1 and abs(ratio) <= 6:
                shared.setdefault(host, []).extend((atom, power * int(ratio.p)) for atom, power in shared.pop(weight))
                break
