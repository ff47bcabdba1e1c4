"""What the conclusions about a binary loss rest on: its pieces, their slopes, and the lower envelope of their risks.

v is the prediction, and C(eta, v) = eta pos(v) + (1 - eta) neg(v) its risk. With free parameters, every statement is
for all their values in the `ranges` of the partial losses. Limits at the ends of a piece are not proved step by step.
"""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symcal.proof.rules import Rule
from symcal.proof.signs import Deferred, SignProof
from symcal.runtime.record import Record

Label = Literal["pos", "neg"]
Method = Literal["closed form", "along the arc", "steeper", "identity", "subdivision"]


class Formulas(Record):
    """Both partial losses on an open interval, on which they are analytic; or at a point, if the ends are equal."""

    low: sp.Expr
    high: sp.Expr
    pos: sp.Expr
    neg: sp.Expr


class PartialLosses(Deferred):
    """The hypothesis of every proof: this is the loss. The `pieces` and the `points` between them cover its range."""

    variable: sp.Symbol
    boundary: sp.Expr
    pieces: tuple[Formulas, ...]
    points: tuple[Formulas, ...]
    ranges: tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...]


class Stretch(Rule):
    """On an open interval, pos', neg' and W = neg' pos'' - pos' neg'' have these signs.

    `slopes` are the tables of pos' and neg'. Where they have opposite signs, v is stationary for
    eta = neg'/(neg' - pos'), whose derivative has the sign of W; `turning` is then the table of W, or those of pos''
    and neg'' if they agree. `kind` is that of `MonotonePiece`.
    """

    low: sp.Expr
    high: sp.Expr
    pos: int
    neg: int
    w: int
    kind: str
    by_intervals: bool
    slopes: tuple[SignProof, SignProof]
    turning: tuple[SignProof, ...]


class SlopeSigns(Deferred):
    """The stretches cover the range, in order."""

    loss: PartialLosses
    stretches: tuple[Stretch, ...]


class Choice(Record):
    """A local minimum of the risk, and the predictions that it spans. A limit comes from the left for `side` -1."""

    kind: str
    low: sp.Expr
    high: sp.Expr
    side: int


class RiskComparison(Rule):
    """For eta in (low, high), the risk of `first` less that of `second` has these zeros and signs.

    In closed form, `table` is that of the difference. The other methods use that the risk of an arc is concave, with
    the slope pos - neg. Along an arc, `table` is that of the difference of the two slopes, as a function of the
    prediction, and the difference of the risks is monotone between its zeros. Of two arcs, one is steeper throughout
    and does not cross the other; or they are identical; or chords and tangents separate them on a subdivision.
    """

    first: Choice
    second: Choice
    low: sp.Expr
    high: sp.Expr
    zeros: tuple[sp.Expr, ...]
    signs: tuple[int, ...]
    method: Method
    table: SignProof | None


class Regime(Record):
    """What is optimal on an open interval of eta, or at a point if the ends are equal."""

    low: sp.Expr
    high: sp.Expr
    finite: bool
    choices: tuple[Choice, ...]


class LowerEnvelope(Deferred):
    """The regimes cover [0, 1], and each lists everything that is optimal on it, in the order of the predictions.

    An infimum is reached or approached at a local minimum. The slopes give all of these, and the comparisons the least.
    """

    slopes: SlopeSigns
    comparisons: tuple[RiskComparison, ...]
    regimes: tuple[Regime, ...]
    by_intervals: bool


class SecondDerivatives(Deferred):
    """The tables of pos'' and of neg'' on each piece, and the slopes left and right of each breakpoint."""

    loss: PartialLosses
    pos: tuple[SignProof, ...]
    neg: tuple[SignProof, ...]
    corners: tuple[tuple[Label, sp.Expr, sp.Expr, sp.Expr], ...]


class FallingDifference(Deferred):
    """The loss is differentiable and bounded below, no end is optimal inside (0, 1), and (pos - neg)' < 0."""

    loss: PartialLosses
    slopes: tuple[SignProof, ...]
