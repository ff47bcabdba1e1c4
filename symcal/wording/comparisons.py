"""Numbers, sets and ranges of parameters inside a sentence."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symcal.model.vector_loss import K, SumOver
from symcal.reals import Case, Enclosure, enclose
from symcal.reals.case_split import merged_boxes
from symcal.wording.plain_text import plain, plain_set

_SHORT = 24


def formula(value: Any, vector: str = "s") -> str:
    """A real with no closed form is shown by its first digits."""
    value = sp.S(value)
    if value.has(sp.Sum):
        value = value.xreplace({f: sp.Symbol(f"{f.func}[{f.args[0]}]") for f in value.atoms(AppliedUndef)})
        value = value.replace(_is_over_classes, lambda part: SumOver(part.function, part.limits[0][0], sp.true))
    return plain(value.xreplace({part: sp.Symbol(f"{float(part):.6g}...") for part in value.atoms(Enclosure)}), vector)


def _is_over_classes(part: sp.Basic) -> bool:
    return isinstance(part, sp.Sum) and [bounds[1:] for bounds in part.limits] == [(1, K)]


def number(value: sp.Expr) -> str:
    """Exact if that is short."""
    if value.is_infinite:
        return "+oo" if value == sp.oo else "-oo"
    if value.free_symbols or (not value.has(Enclosure, sp.Integral) and len(formula(value)) <= _SHORT):
        return formula(value)
    return f"about {decimal(value)}"


def decimal(value: sp.Expr, digits: int = 6) -> str:
    low, high = enclose(value)
    return "0" if low == high == 0 else f"{sp.Float((low + high) / 2, 30):.{digits}g}"


def two_numbers(first: sp.Expr, second: sp.Expr) -> tuple[str, str, str]:
    """Two different numbers, and a remark on their distance if they look alike."""
    if first.is_infinite or second.is_infinite:
        return number(first), number(second), ""
    gap = second - first
    size, distance = (abs(enclose(value)[1]) for value in (first, gap))
    remark = f", {decimal(gap, 2).lstrip('-')} apart" if 1000 * distance < max(size, 1) else ""
    return number(first), number(second), remark


def where(name: str, values: sp.Set) -> str:
    rounded = values.xreplace({part: sp.Float(f"{float(part):.6g}", "") for part in values.atoms(Enclosure)})
    return plain_set(name, rounded).replace("==", "=")


def extent(cases: Sequence[Case[Any]]) -> str:
    """The values of the parameters that these cases cover."""
    boxes = merged_boxes(cases)
    return " or ".join(" and ".join(where(symbol.name, values) for symbol, values in box.items()) for box in boxes)


def setting(values: dict[sp.Symbol, sp.Expr]) -> str:
    return ", ".join(f"{symbol} = {number(value)}" for symbol, value in values.items())


def continued(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def affine(scale: sp.Expr, offsets: Sequence[sp.Expr], labels: str) -> str:
    """Such as "The second is 2 times the first, plus 1"."""
    multiple = "the first" if scale == 1 else f"{formula(scale)} times the first"
    if len(set(offsets)) > 1:
        return (
            f"The second is {multiple}, plus a constant for each label ({', '.join(map(number, offsets))} for {labels})"
        )
    if offsets[0] == 0:
        return f"The second is {multiple}"
    shift = f"minus {number(-offsets[0])}" if offsets[0].could_extract_minus_sign() else f"plus {number(offsets[0])}"
    return f"The second is {multiple}{' ' if scale == 1 else ', '}{shift}"
