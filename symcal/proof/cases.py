"""Proof by cases, over the ranges of parameters or over the number of classes."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy as sp

from symcal.proof.rules import Conclusion, Rule


class Within(NamedTuple):
    """The hypothesis that a symbol lies in a set. An integer symbol is the number of classes."""

    symbol: sp.Symbol
    values: sp.Set


Box = tuple[Within, ...]


class Assuming(Rule):
    """For all values that meet the hypotheses, the conclusion is right."""

    hypotheses: Box
    conclusion: Conclusion


class ByCases(Conclusion):
    """The cases cover the ranges. The claim holds if it holds in each, and fails if it fails in one.

    `proved`, `refuted` and `undecided` are the same cases in few boxes. `example` is the one that the reason quotes.
    In a refutation it is a member: it fixes every symbol, and has the witness.
    """

    cases: tuple[Assuming, ...]
    proved: tuple[Box, ...]
    refuted: tuple[Box, ...]
    undecided: tuple[Box, ...]
    example: Assuming | None = None

    @property
    def holds(self) -> bool | None:
        return False if self.refuted else None if self.undecided else True

    @property
    def witness(self) -> dict[str, Any] | None:
        if not self.refuted or self.example is None:
            return None
        witness = dict(self.example.conclusion.witness or {})
        for symbol, values in self.example.hypotheses:
            (value,) = values.args
            if symbol.is_integer:
                witness["classes"] = value
            else:
                witness["parameters"] = {**witness.get("parameters", {}), symbol.name: value}
        return witness

    @property
    def regions(self) -> tuple[sp.Set, sp.Set] | None:
        """None also if the cases are split again, since the claim then depends on two things."""
        if len(self.cases[0].hypotheses) > 1 or any(isinstance(case.conclusion, ByCases) for case in self.cases):
            return None
        proved, refuted = (boxes[0][0].values if boxes else sp.S.EmptySet for boxes in (self.proved, self.refuted))
        return proved, refuted


def fixing(values: dict[sp.Symbol, sp.Expr], conclusion: Conclusion) -> Assuming:
    """The case of one member."""
    return Assuming(tuple(Within(symbol, sp.FiniteSet(value)) for symbol, value in values.items()), conclusion)


def over_one(
    symbol: sp.Symbol,
    cases: list[tuple[sp.Set, Conclusion]],
    unions: dict[bool | None, sp.Set],
    example: Assuming | None = None,
) -> ByCases:
    """`unions` joins the sets of the cases by their answer, which takes an exact order that is not known here."""
    proved, refuted, undecided = (
        () if (values := unions.get(answer, sp.S.EmptySet)) is sp.S.EmptySet else ((Within(symbol, values),),)
        for answer in (True, False, None)
    )
    parts = tuple(Assuming((Within(symbol, values),), conclusion) for values, conclusion in cases)
    return ByCases(parts, proved, refuted, undecided, example)
