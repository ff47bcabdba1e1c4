"""The exchange argument, and the forms of loss that meet its hypotheses."""

from __future__ import annotations

import sympy as sp

from symcal.proof.multiclass import Holds, SeparableForm, Signs, Vector
from symcal.proof.multiclass_reductions import SoftmaxReduction
from symcal.proof.rules import Rule


class Exchangeable(Rule):
    """A loss treats all classes alike, and meets the three hypotheses of `SwapAndSplit`."""


class SwapAndSplit(Holds):
    """No prediction with a wrong class j on top is nearly optimal, if for a likeliest class i:

    1. the least risk with j on top is reached, perhaps as a limit;
    2. where v_j > v_i, L(i, v) > L(j, v), so that swapping the two entries lowers the risk;
    3. where they tie, moving a little from v_j to v_i lowers the risk.

    If there are several `parts`, the loss is the sum of `summands`, and the same moves lower each.
    """

    on_simplex: bool
    parts: tuple[Exchangeable, ...]
    summands: Vector = ()


class FallingEntry(Exchangeable):
    """On the simplex, f + h and h are continuous and bounded below, and f' < 0 wherever two top entries can tie.

    f never rises, or it falls up to 1/2 and `mirror` shows that f(q) > f(1 - q) there. It is constant up to `level`.
    At each of `flats`, f' is 0 and the term of the given order is negative. No corner at `joints` is convex.
    """

    form: SeparableForm
    slopes: Signs
    mirror: Signs
    level: sp.Expr
    flats: tuple[tuple[sp.Expr, int], ...]
    joints: Vector


class NormalizedEntry(Exchangeable):
    """The loss is `added + scale*f(p_y)`, where `added` and `scale > 0` are smooth in t = sum(p**power), and f' < 0."""

    power: sp.Expr
    added: sp.Expr
    scale: sp.Expr
    f: sp.Expr
    slopes: Signs


class FallingScore(Exchangeable):
    """On scores of sum zero, f + h and h are differentiable and bounded below, h(oo) = oo, and f' < 0 from 0 on."""

    form: SeparableForm
    slopes: Signs


class SmoothPairwise(Exchangeable):
    """The loss is `outer(sum_{k != y} phi(s_y - s_k))`, and `outer` is t plus a constant or rises without bound.

    phi is continuous and bounded below, never rises, has the `slope` < 0 at 0, and has only concave `corners`.
    """

    phi: sp.Expr
    outer: sp.Expr
    slopes: Signs
    slope: sp.Expr
    corners: Vector
    outer_slopes: Signs


class OfSoftmax(Exchangeable):
    """A loss of softmax(s) with finite slopes, which a split lowers to first order."""

    reduction: SoftmaxReduction
    inner: FallingEntry


class Penalty(Exchangeable):
    """`sum_k r(s_k)` with r differentiable and r(-oo) = r(oo) = oo. It resists neither move, but helps neither."""

    r: sp.Expr
