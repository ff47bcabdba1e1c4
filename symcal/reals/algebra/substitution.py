"""Replace atoms by forms: evaluation at a point, composition, and copying into another field."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from symcal.errors import Undecided
from symcal.functions import ELEMENTARY
from symcal.reals.algebra.forms import Atom, Exponent, Form, total
from symcal.reals.calculus import integrals
from symcal.reals.signs import constants, roots

Demand = Literal["continuous", "analytic", "none"]


class Singular(Exception):
    """The form, as written, has no value at the point."""


def value_at(form: Form, point: Form, demand: Demand = "none") -> Form:
    """Inside a form's cell nothing need be checked. At an end, `demand` says what to raise Singular for."""
    if not form.varying:
        return form
    return _Substitution({form.field.variable: point}, point, None, demand).form(form)


def composed(form: Form, inner: Form, at: Form) -> Form:
    """`form(inner(x))`, on a cell around `at` that `inner` maps into the cell of `form`."""
    return replaced(form, {form.field.variable: inner}, at)


def replaced(form: Form, values: Mapping[Atom, Form], at: Form | None) -> Form:
    """The values may belong to another field."""
    return _Substitution(values, next(iter(values.values())), at, "none").form(form)


class _Substitution:
    def __init__(self, values: Mapping[Atom, Form], model: Form, at: Form | None, demand: Demand) -> None:
        self.field, self.at, self.demand = model.field, at, demand
        self.values: dict[Atom, Form | None] = dict(values)
        self.powers: dict[tuple[Atom, Exponent], Form] = {}

    def form(self, form: Form) -> Form:
        terms = []
        for monomial, coefficient in form.terms.items():
            product = self.field.number(coefficient)
            for factor in monomial:
                if factor not in self.powers:
                    self.powers[factor] = self._power(*factor)
                product *= self.powers[factor]
            terms.append(product)
        return total(self.field, terms)

    def _power(self, atom: Atom, exponent: Exponent) -> Form:
        value = self._value(atom)
        if value is None:
            return self.field.of(atom, exponent)
        may_fail = (exponent < 0 or exponent.denominator > 1) and atom.kind != "exp"
        if may_fail and self.demand != "none" and not constants.sign(value):
            if exponent < 0 or self.demand == "analytic":
                raise Singular
            return self.field.zero
        return self.field.power(value, exponent, self.at)

    def _value(self, atom: Atom) -> Form | None:
        """None for an atom that stays as it is."""
        if atom not in self.values:
            at_home = atom.argument.field is self.field
            inner = [self._value(other) for other in atom.argument.atoms()]
            if at_home and all(value is None for value in inner):
                self.values[atom] = None
            else:
                self.values[atom] = self._rebuilt(atom, self.form(atom.argument))
        return self.values[atom]

    def _rebuilt(self, atom: Atom, inner: Form) -> Form:
        field = self.field
        match atom.kind:
            case "base" | "prime":
                return inner
            case "log":
                if self.demand != "none" and not constants.sign(inner):
                    raise Singular
                return field.log(inner, self.at)
            case name if name in ELEMENTARY:
                return field.apply(name, inner)
            case "pi":
                return field.pi
            case "parameter":
                return field.parameter(atom.data)
            case "integral" if not inner.varying and atom.argument.field is field:
                if self.demand != "none":
                    value_at(atom.data[0], inner, "analytic")
                return integrals.area(atom.data[0], atom.data[1], inner)
            case "root" if not atom.parametric and isinstance(atom.data, roots.Root):
                low, high = map(field.number, atom.data.narrowed(64))
                equation = replaced(atom.data.equation, {atom.argument.field.variable: field.x}, low)
                return roots.root(equation, low, high, atom.data.rising)
            case "root" | "ball" if not atom.parametric:
                return field.of(field.atom("ball", field.zero, atom.data))
        raise Undecided("a number with no closed form cannot be carried through this step")
