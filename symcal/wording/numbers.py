"""Numbers, formulas and ranges as they stand in a sentence."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from symcal.errors import Undecided
from symcal.model.vector_loss import K, SumOver
from symcal.reals import Enclosure, enclose
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.to_sympy import expression, numeric
from symcal.reals.case_split import Case, merged_boxes
from symcal.reals.signs.constants import compare
from symcal.runtime.deadline import overtime
from symcal.wording.plain_text import plain
from symcal.wording.reason import About, Formula, Reason, Symbols, joined, say

LONGEST_EXACT = 24
LONGEST_BESIDE_DIGITS = 16

Number: TypeAlias = "Bound | sp.Expr | int"


def _exact(value: Number) -> sp.Expr:
    return expression(value) if isinstance(value, Form | float) else sp.S(value)


def typed(text: str) -> Reason:
    """Digits that we computed, to be set as mathematics."""
    return Reason([Symbols(text)])


def formula(value: Any, vector: str = "s") -> Reason:
    """A real with no closed form is shown by its first digits. `vector` is the letter of a multiclass prediction."""
    shown = value = sp.S(value)
    if value.has(sp.Sum):
        shown = shown.xreplace({f: sp.Symbol(f"{f.func}[{f.args[0]}]") for f in shown.atoms(AppliedUndef)})
        shown = shown.replace(_is_over_classes, lambda part: SumOver(part.function, part.limits[0][0], sp.true))
    shown = shown.xreplace({part: sp.Symbol(f"{decimal(part)}...") for part in shown.atoms(Enclosure)})
    return Reason([Formula(plain(shown, vector), value)])


def _is_over_classes(part: sp.Basic) -> bool:
    return isinstance(part, sp.Sum) and [bounds[1:] for bounds in part.limits] == [(1, K)]


def decimal(value: Number, digits: int = 6) -> Reason:
    """Rounded from an enclosure, since SymPy's own digits can be wrong in a tail."""
    if (exact := _exact(value)).is_infinite:
        return formula(exact)
    try:
        with overtime():
            low, high = (exact, exact) if exact.is_Rational else enclose(exact)
            if low * high <= 0 and low != high:
                low, high = enclose(exact, 2048)
    except Undecided:
        low = high = sp.Rational(sp.N(exact, 30))
    if low * high <= 0:
        return typed("0")
    middle = (low + high) / 2
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    rounded = Decimal(format(context.divide(middle.p, middle.q), f".{digits - 1}e"))
    return typed(format(rounded, "f" if -5 < rounded.adjusted() < digits else "e"))


def _about(value: Number, digits: int = 6) -> Reason:
    return Reason([About("about "), *decimal(value, digits).parts])


def is_short(exact: sp.Expr, longest: int = LONGEST_EXACT) -> bool:
    if exact.has(Enclosure, sp.Integral) or any(max(abs(r.p), r.q) > 10**longest for r in exact.atoms(sp.Rational)):
        return False
    return len(plain(exact)) <= longest


def number(value: Number) -> Reason:
    """Exact if that is short."""
    exact = _exact(value)
    if exact.is_infinite:
        return say("$+oo$" if exact == sp.oo else "$-oo$")
    return formula(exact) if exact.free_symbols or is_short(exact) else _about(exact)


def numbers(values: Iterable[Number]) -> Reason:
    """Such as "(1/2, 1/3, 1/6)"."""
    return say("$({entries})$", entries=joined("$, $", map(number, values)))


def with_digits(value: Number) -> Reason:
    """For a reader who wants its size: "1/2", "log(2) (about 0.69315)" or "about 1.3387"."""
    exact = _exact(value)
    if exact.is_infinite or (exact.is_Rational and is_short(exact, LONGEST_BESIDE_DIGITS)):
        return number(exact)
    rounded = _about(exact, 5)
    return (
        say("{exact} ({rounded})", exact=exact, rounded=rounded) if is_short(exact, LONGEST_BESIDE_DIGITS) else rounded
    )


def stated(variable: sp.Symbol, value: Number, *, above: bool = False) -> Reason:
    """Such as "t = 1/2", "t of about 1.3387" or "t above about 0.21265"."""
    exact = _exact(value)
    relation = ("$ > $", "$ = $") if is_short(exact, LONGEST_BESIDE_DIGITS) else (" above ", " of ")
    return joined(relation[not above], [variable, with_digits(exact)])


def setting(values: Mapping[sp.Symbol, sp.Expr]) -> Reason:
    """Such as "a = 1, b = 1/2"."""
    return joined(", ", (joined("$ = $", [symbol, number(value)]) for symbol, value in values.items()))


def _rounded(share: Form, digits: int) -> Reason:
    return typed(f"{float(f'{100 * float(numeric(share)):.{digits}g}'):.15g}%")


def percents(first: Form, second: Form) -> tuple[Reason, Reason]:
    """Rounded, but never so far that they look like each other, or like 50% or 100%, without being so."""
    shares = list(dict.fromkeys((first, second)))
    marks = [mark for mark in (first.field.one, first.field.one / 2) if all(compare(mark, s) for s in shares)]
    distinct = 1 + bool(compare(first, second)) + len(marks)
    digits = next((d for d in range(2, 14) if len({_rounded(s, d) for s in shares + marks}) == distinct), 14)
    return _rounded(first, digits), _rounded(second, digits)


def percent(share: Form) -> Reason:
    return percents(share, share)[0]


def extent(boxes: Iterable[Iterable[tuple[sp.Symbol, sp.Set]]]) -> Reason:
    """Such as "a > 0 and b = 1 or a = 0 and b > 1"."""

    def factor(variable: sp.Symbol, values: sp.Set, *, is_alone: bool) -> Reason:
        has_or = isinstance(values, sp.Union) or (values.is_FiniteSet and len(values) > 1 and not variable.is_integer)
        return say("({text})" if has_or and not is_alone else "{text}", text=where(variable, values))

    products = (list(box) for box in boxes)
    return joined(
        " or ", (joined(" and ", (factor(*each, is_alone=len(box) == 1) for each in box)) for box in products)
    )


def covered(cases: Iterable[Case[Any]]) -> Reason:
    return extent(box.items() for box in merged_boxes(list(cases)))


def where(variable: sp.Symbol, values: sp.Set) -> Reason:
    """Such as "0 < c <= 1 or c = 2". An end with no closed form is rounded."""
    return _where(variable, values, [], rounds=False)


def condition(variable: sp.Symbol, values: sp.Set) -> Reason:
    """As `where`, but an end with no short closed form is rounded too, and the text says so."""
    rounded: list[sp.Expr] = []
    text = _where(variable, values, rounded, rounds=True)
    return say("{text} (rounded)", text=text) if rounded else text


def _where(variable: sp.Symbol, values: sp.Set, rounded: list[sp.Expr], *, rounds: bool) -> Reason:
    def end(point: sp.Expr) -> Reason:
        if point.free_symbols or (is_short(point, LONGEST_BESIDE_DIGITS) if rounds else is_short(point, 200)):
            return formula(point)
        rounded.append(point)
        return decimal(point)

    def within(part: sp.Set) -> Reason:
        if isinstance(part, sp.FiniteSet):
            return say("${v} = {points}$", v=variable, points=joined("$, $", map(end, part.args)))
        low, high = _ends(part)
        below, above = ("<" if getattr(part, side, False) else "<=" for side in ("left_open", "right_open"))
        if high == sp.oo and low == -sp.oo:
            return say("every {v}", v=variable) if rounds else say("{v} in $R$", v=variable)
        if high == sp.oo:
            return joined(f"$ {below.replace('<', '>')} $", [variable, end(low)])
        start = variable if low == -sp.oo else joined(f"$ {below} $", [end(low), variable])
        return joined(f"$ {above} $", [start, end(high)])

    if values is sp.S.EmptySet:
        return say("no {v}", v=variable)
    parts = list(values.args) if isinstance(values, sp.Union) else [values]
    if not variable.is_integer:
        parts = [one for part in parts for one in (map(sp.FiniteSet, part.args) if part.is_FiniteSet else [part])]
    if len(parts) > 1 and not values.free_symbols:
        parts.sort(key=lambda part: (sp.N(_ends(part)[0], 40), not part.is_FiniteSet))
    return joined(" or ", map(within, parts))


def _ends(part: sp.Set) -> tuple[sp.Expr, sp.Expr]:
    if isinstance(part, sp.Interval):
        return part.start, part.end
    return (part.args[0], part.args[-1]) if isinstance(part, sp.FiniteSet) else (part.inf, part.sup)
