"""The envelope in SymPy terms: the steps and witnesses that verdicts carry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.envelope.candidates import Candidate
from symcal.binary.envelope.lower_envelope import Segment
from symcal.proof.steps import Step, step
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import expression
from symcal.wording.numbers import number

spoken = number


@dataclass(frozen=True)
class Slopes:
    """The signs of pos', neg' and W on an open interval of predictions. `kind` is that of `route.MonotonePiece`."""

    low: sp.Expr
    high: sp.Expr
    pos: int
    neg: int
    w: int
    kind: str
    by_intervals: bool


@dataclass(frozen=True)
class Choice:
    """An optimal candidate and the predictions that it spans. A limit comes from the left for `side` -1."""

    kind: str
    low: sp.Expr
    high: sp.Expr
    side: int


@dataclass(frozen=True)
class Regime:
    """What is optimal on an open interval of eta, or at a point if the ends are equal."""

    low: sp.Expr
    high: sp.Expr
    finite: bool
    choices: tuple[Choice, ...]


def envelope_steps(analysis: Analysis) -> tuple[Step, Step]:
    cache = analysis.field.cache("evidence")
    if not cache:
        slopes = tuple(
            Slopes(expression(s.low), expression(s.high), s.pos_sign, s.neg_sign, s.w_sign, s.kind, s.by_intervals)
            for s in analysis.route.stretches
        )
        regimes = tuple(map(regime, analysis.envelope.segments))
        cache["steps"] = (
            step("slope_signs", stretches=slopes),
            step("lower_envelope", regimes=regimes, by_intervals=analysis.envelope.by_intervals),
        )
    steps: tuple[Step, Step] = cache["steps"]
    return steps


def regime(segment: Segment) -> Regime:
    choices = (Choice(c.kind, expression(c.extent[0]), expression(c.extent[1]), c.place[1]) for c in segment.optimal)
    return Regime(expression(segment.low), expression(segment.high), segment.finite, tuple(choices))


def witness_at(eta: Form, candidate: Candidate) -> dict[str, Any]:
    """`side` marks a prediction that is only approached: -1 from below, +1 from above."""
    witness = {"eta": expression(eta), "prediction": expression(candidate.position(eta))}
    return witness if candidate.attained else {**witness, "side": sp.Integer(candidate.place[1])}


def friendliest(segments: list[Segment]) -> Segment:
    """The segment that gives the most telling witness: a whole interval, else a plain number."""
    return min(segments, key=lambda segment: (segment.is_point, segment.is_point and segment.low.rational is None))


def describe(analysis: Analysis, candidate: Candidate, eta: Form) -> str:
    """Such as "t = -1 is optimal"."""
    name, position = analysis.loss.variable, candidate.position(eta)
    if candidate.attained:
        return f"{name} = {spoken(position)} is optimal"
    direction = "" if isinstance(position, float) else " from below" if candidate.place[1] < 0 else " from above"
    return f"the least risk is approached as {name} tends to {spoken(position)}{direction}"
