"""A sum whose parts all have one sign has that sign."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from flint import arb

from symcal.reals.algebra.forms import Atom, Bound, Form, Monomial, total
from symcal.reals.attempts import optional
from symcal.reals.enclosures.balls import ball, ball_sign
from symcal.reals.enclosures.precision import working_precision
from symcal.reals.signs import algebraic, constants, sign_rules
from symcal.reals.signs.tables import ProvedSigns, product, sum_of


def sign_as_written(form: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    """Tried before a sum is put over one denominator, which would hide its parts."""
    rules = (by_terms, _by_one_radical, _by_summands)
    return next(filter(None, (optional(partial(rule, form, low, high)) for rule in rules)), None)


def _by_one_radical(form: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    """(1 - x)^(3/2) - c, which would otherwise become a cubic."""
    match sorted(form.grouped(lambda atom: atom.varying), key=len):
        case [(), ((atom, exponent),)] if atom.kind == "base" and exponent.denominator > 1:
            return algebraic.by_one_generator(form, low, high)
    return None


def _by_summands(form: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    """The derivative of a sum of unrelated functions falls into parts that share no atom but the variable."""
    parts: list[tuple[set[Atom], Form]] = []
    for monomial, coefficient in form.terms.items():
        part = form.field.term(monomial, coefficient)
        atoms = {atom for atom, _ in monomial if atom.varying and atom.kind != "variable"}
        for other in [other for other in parts if other[0] & atoms or other[0] == atoms]:
            parts.remove(other)
            atoms, part = atoms | other[0], part + other[1]
        parts.append((atoms, part))
    if len(parts) < 2 or len(parts) == len(form.terms) or not _agree_at_samples([part for _, part in parts], low, high):
        return None
    return _nonzero_sum(form, low, high, [sign_rules.table(part, low, high) for _, part in parts])


def _nonzero_sum(form: Form, low: Bound, high: Bound, terms: list[ProvedSigns]) -> ProvedSigns | None:
    return sum_of(form, low, high, terms) if any(term.signs[0] for term in terms) else None


def _agree_at_samples(parts: list[Form], low: Bound, high: Bound) -> bool:
    middle = parts[0].field.number(centre := constants.generic_between(low, high))
    points = [centre, constants.generic_between(low, middle), constants.generic_between(middle, high)]
    points += [centre + reach for end, reach in ((low, -6), (high, 6)) if isinstance(end, float)]
    with working_precision(64):
        return not {ball_sign(ball(part, arb(point))) for part in parts for point in points} >= {1, -1}


def by_terms(form: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    return _common_sign(form, form.grouped(lambda atom: atom.varying), low, high) if len(form.terms) > 1 else None


def by_groups(form: Form, low: Bound, high: Bound) -> ProvedSigns | None:
    """Treats the harder atoms as unknowns of known sign, with the easier ones in their coefficients."""
    selections: list[Callable[[Atom], bool]] = [
        lambda atom: atom.varying and atom.kind != "variable",
        lambda atom: atom.varying and atom.kind not in ("variable", "exp"),
    ]
    tried = []
    for writing in _writings(form):
        for keep in selections:
            groups = writing.grouped(keep)
            if 1 < len(groups) < len(writing.terms) + (writing is not form) and groups not in tried:
                tried.append(groups)
                easy = all(sum(atom.varying for atom in part.atoms()) <= 1 for part in groups.values())
                if easy and (found := _common_sign(form, groups, low, high)):
                    return found
    return None


def _common_sign(form: Form, groups: dict[Monomial, Form], low: Bound, high: Bound) -> ProvedSigns | None:
    terms, seen = [], set[int]()
    for monomial, coefficient in groups.items():
        first = sign_rules.table(coefficient, low, high)
        if any(atom.kind in ("sin", "cos", "integral") and exponent.denominator == 1 for atom, exponent in monomial):
            return None
        factors = [(first, 1), *sign_rules.powers(monomial, low, high)]
        terms.append(term := product(coefficient * form.field.term(monomial), low, high, factors))
        seen.update(term.signs)
        if seen >= {1, -1} or term.by_intervals:
            return None
    return _nonzero_sum(form, low, high, terms)


def _writings(form: Form) -> Iterator[Form]:
    """The form, and then with x written as a difference of log(1 + e^x) and log(1 + e^-x), which are positive."""
    yield form
    field = form.field
    powers = form.by_power(field.variable)
    if len(powers) == 1 or any(degree.denominator > 1 or degree > 4 for degree in powers):
        return
    for atom in form.atoms():
        inner = atom.argument.atoms()
        if atom.kind == "log" and len(inner) == 1 and inner[0].kind == "exp" and inner[0].argument == field.x:
            terms = atom.argument.by_power(inner[0])
            rate = max(terms)
            if terms == {0: field.one, rate: field.one}:
                mirrored = 1 + field.of(inner[0], -rate)
                other = field.atom("log", mirrored, field.atom("base", mirrored))
                x = (field.of(atom) - field.of(other)) / rate
                yield total(field, (part * x.multiplied_out(int(degree)) for degree, part in powers.items()))
