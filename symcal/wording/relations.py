"""How two losses agree or differ."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from symcal.reals import Case, enclose
from symcal.wording.numbers import covered, decimal, formula, number, numbers, setting, where
from symcal.wording.reason import Reason, capitalized, joined, say

LABELS = ("the positive label", "the negative label")

SAME_VALUES = say("they have the same value for every label and prediction")
SAME_FORMULA = say("they are the same formula, for every $K$")
IS_DERIVATIVE = say("the second is the derivative of the first, wherever that has one")
WRONG_ORDER = say("the first is the derivative of the second: give the loss first")
SWAPPED_LABELS = say("they are equal once the labels are swapped")


def and_then(clause: str, further: str) -> Reason:
    return say("{clause}. {further}", clause=clause, further=capitalized(further))


def distance_if_alike(first: sp.Expr, second: sp.Expr) -> Reason:
    """For two different numbers whose first digits agree."""
    if first.is_infinite or second.is_infinite:
        return say("")
    size, gap = (enclose(value)[1] for value in (first, second - first))
    return say(", {gap} apart" if 1000 * abs(gap) < max(abs(size), 1) else "", gap=decimal(abs(gap), 2))


def with_classes(count: int | None, clause: str) -> Reason:
    """None is every K."""
    return say("with {count} classes, {clause}" if count else "for every $K$, {clause}", count=count, clause=clause)


def other_predictions(first: str, second: str, link: str, relation: str | None) -> Reason:
    return say(
        "the first takes a {first} and the second a {second}. Through the {link} {then}: add --logits to ask that",
        first=first,
        second=second,
        link=link,
        then=f"they are {relation}" if relation else "they can be compared",
    )


def other_ranges(variable: sp.Symbol, first: sp.Set, second: sp.Set) -> Reason:
    return say("the first has {a} and the second {b}", a=where(variable, first), b=where(variable, second))


def one_sums_to_zero(which: str) -> Reason:
    return say("only the {which} needs scores that sum to zero; --sum-to-zero asks that of both", which=which)


def equivalent(scale: sp.Expr, offsets: Sequence[sp.Expr], labels: str, of: str = "the first") -> Reason:
    """Such as "the second is 2 times the first, plus 1, so they have the same minimizers"."""
    multiple = say("{of}" if scale == 1 else "{scale} times {of}", scale=formula(scale), of=of)
    if len(set(offsets)) > 1:
        each = joined("$, $", map(number, offsets))
        shift = say(", plus a constant for each label ({each} for {labels})", each=each, labels=labels)
    elif offsets[0] == 0:
        shift = say("")
    else:
        word, size = ("minus", -offsets[0]) if offsets[0].could_extract_minus_sign() else ("plus", offsets[0])
        shift = say("{comma} {word} {size}", comma="" if scale == 1 else ",", word=word, size=number(size))
    return say("the second is {multiple}{shift}, so they have the same minimizers", multiple=multiple, shift=shift)


def different_values(
    label: str, variable: sp.Symbol, at: Any, first: sp.Expr, second: sp.Expr, *, of_slope: bool = False
) -> Reason:
    return say(
        "for {label} at ${v} = {at}$, the first {has} {first} and the second is {second}{apart}",
        label=label,
        v=variable,
        at=numbers(at) if isinstance(at, tuple) else number(at),
        has="has the slope" if of_slope else "is",
        first=number(first),
        second=number(second),
        apart=distance_if_alike(first, second),
    )


def with_values(values: Mapping[sp.Symbol, sp.Expr], clause: str) -> Reason:
    return say("with {values}, {clause}" if values else "{clause}", values=setting(values), clause=clause)


def opposite_signs(scale: sp.Expr) -> Reason:
    return say("the signs are opposite: the scale between them is {scale}", scale=formula(scale))


def other_weights(positive: sp.Expr, negative: sp.Expr) -> Reason:
    wording = "the labels are weighted differently: by {a} for the positive and {b} for the negative"
    return say(wording, a=formula(positive), b=formula(negative))


def agree_except(variable: sp.Symbol, regions: Mapping[str, sp.Set | None], *, of_slope: bool) -> Reason:
    """For each label at which they differ, where they do; None is nearly everywhere."""
    (region, *others), for_both = set(regions.values()), len(regions) == len(LABELS)
    if for_both and not others and region is None:
        return say("no scale makes them agree" if of_slope else "no scale and constants make them agree")
    if for_both and not others:
        return say("they agree except where {region}", region=where(variable, region))
    parts = (
        f"for {label}" if region is None else say("for {a} where {b}", a=label, b=where(variable, region))
        for label, region in regions.items()
    )
    return say("they agree except {parts}", parts=joined(", and ", parts))


def for_all(cases: Sequence[Case[Any]], clause: str) -> Reason:
    return say("for {values}: {clause}", values=covered(cases), clause=clause)


def by_values(groups: Mapping[str | None, Sequence[Case[Any]]]) -> Reason:
    """The cases of a family, by their relation."""
    parts = [
        say("{name} for {values}" if name else "not decided for {values} ({why})", name=name, **facts)
        for name, cases in groups.items()
        if cases and (facts := {"values": covered(cases), "why": cases[0].reason})
    ]
    return say("they are {parts}", parts=joined(", and ", parts))
