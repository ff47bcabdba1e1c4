"""The phrases of a comparison between two losses."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symcal.reals import Case, enclose
from symcal.reals.case_split import merged_boxes
from symcal.wording import numbers
from symcal.wording.numbers import decimal, formula, number, setting

__all__ = ["affine", "continued", "decimal", "extent", "formula", "number", "setting", "two_numbers", "where"]


def two_numbers(first: sp.Expr, second: sp.Expr) -> tuple[str, str, str]:
    """Two different numbers, and a remark on their distance if they look alike."""
    if first.is_infinite or second.is_infinite:
        return number(first), number(second), ""
    gap = second - first
    size, distance = (abs(enclose(value)[1]) for value in (first, gap))
    remark = f", {decimal(gap, 2).lstrip('-')} apart" if 1000 * distance < max(size, 1) else ""
    return number(first), number(second), remark


def where(name: str, values: sp.Set) -> str:
    return numbers.where(sp.Symbol(name), values)


def extent(cases: Sequence[Case[Any]]) -> str:
    """The values of the parameters that these cases cover."""
    return numbers.extent(box.items() for box in merged_boxes(cases))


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
