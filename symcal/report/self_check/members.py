"""One member of each stretch of the parameters, or of K, on which a claim is decided."""

from collections.abc import Iterator
from itertools import islice, product

import sympy as sp

from symcal.model.loss import Parameter
from symcal.model.vector_loss import K
from symcal.model.verdict import Verdict
from symcal.proof.cases import ByCases
from symcal.reals.case_split import ParameterStretch
from symcal.runtime.record import Record

_MOST_MEMBERS = 6
_MOST_CLASSES = 24
# Two classes are a case of their own in every proof, and most proofs were written with three in mind.
_USUAL_CLASSES = 4


class Member(Record):
    """The claim is said to be `holds` here. Among the `values`, K stands for the number of classes."""

    values: tuple[tuple[sp.Symbol, sp.Expr], ...]
    holds: bool


def members(verdict: Verdict, parameters: tuple[Parameter, ...]) -> list[Member]:
    """Those of proofs come first, since a refutation has its witness."""
    found = (
        Member(tuple(zip(box, values, strict=True)), holds)
        for holds in (True, False)
        for box in _boxes(verdict, parameters, holds)
        for values in product(*(_samples(symbol, values, holds) for symbol, values in box.items()))
    )
    return list(islice(found, _MOST_MEMBERS))


def _boxes(verdict: Verdict, parameters: tuple[Parameter, ...], holds: bool) -> list[dict[sp.Symbol, sp.Set]]:
    if (values := verdict.holds_on if holds else verdict.fails_on) is not None:
        return [{parameters[0].symbol if parameters else K: values}]
    if isinstance(proof := verdict.proof, ByCases) and parameters:
        # With K free as well, a refuted box only says that some K fails, and so will its member.
        return [dict(box) for box in (proof.proved if holds else proof.refuted)]
    is_everywhere = holds and verdict.holds
    return [{each.symbol: each.range for each in parameters} or {K: sp.Range(2, sp.oo)}] if is_everywhere else []


def _samples(symbol: sp.Symbol, values: sp.Set, holds: bool) -> Iterator[sp.Expr]:
    """More classes make a claim harder to meet, so a proof is tried on many and a refutation on few."""
    for part in values.args if isinstance(values, sp.Union) else (values,):
        if isinstance(part, sp.Interval):
            yield ParameterStretch(part.start, part.end).sample
        elif isinstance(part, sp.FiniteSet):
            yield from sorted((value for value in part.args if value.is_Rational), reverse=holds)[:1]
        elif isinstance(part, sp.Range) and abs(part.inf) <= _MOST_CLASSES:
            many = part.sup if part.sup <= _MOST_CLASSES else max(part.inf, sp.Integer(_USUAL_CLASSES))
            yield many if holds else part.inf
