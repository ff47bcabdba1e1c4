"""Regret transfer for a loss of a whole vector. Each rule gives a convex function that is psi, or lies below it.

r is the regret of an action, and its gap is the least excess risk of a prediction that stands for it. For 0-1, i is a
likeliest class, j the class on top, and `theta = eta_i - eta_j`.
"""

from __future__ import annotations

import sympy as sp

from symcal.proof.multiclass import Answer, SeparableForm, Signs, Vector
from symcal.proof.multiclass_links import OffsetScores
from symcal.proof.rules import Rule

Point = tuple[sp.Expr, sp.Expr]


class CornerHull(Rule):
    """The loss is piecewise linear. Where one vertex and one action are best, the gap is concave and r is linear.

    So psi is the lower hull of (r, gap) at the corners of those polytopes. Each of the `points` of that hull but the
    origin is reached at the distribution and the action, a place, that stand beside it in `places`.
    """

    points: tuple[Point, ...]
    places: tuple[tuple[Vector, int], ...]


class LinearReward(Rule):
    """The loss is a constant less `factor*p_y`. Where i is likeliest, the gap is concave and r is linear.

    The corners of that polytope are uniform on n classes, and there a wrong class has r = 1/n and a gap of
    `factor/(n*(n + 1))`. These points lie on a convex curve, and psi joins them.

    So it is for hinges of the other scores, with zero sum and a `corner` below 0: no score need lie below the corner,
    and p is then the share of each score in their excess over it.
    """

    factor: sp.Expr
    corner: sp.Expr | None


class SymmetricRisk(Rule):
    """Up to a constant, H is `sum_k h(eta_k)`, or if there is a `power`, `factor` times the norm of that power.

    An entry that is no smaller than another has no more loss, and two classes that tie on top in eta do so in an
    optimal prediction. `source` names the reason for all this, and `because` is the form or theorem that it rests on.
    """

    source: str
    because: Rule
    h: sp.Expr
    factor: sp.Expr | None = None
    power: sp.Expr | None = None


class Pooling(Rule):
    """Let m be eta with eta_i and eta_j averaged. A prediction with j on top has no less risk at eta than at m.

    So the gap is at least H(m) - H(eta), with equality at `((1 + theta)/2, (1 - theta)/2, 0, ...)`. By `least`, that is
    where the difference is least: there are just "two classes", or w = -h'' is "falling", or it is "convex" with
    `w'(1/2 + x) + w'(1/2 - x) <= 0`. Even noise makes eta `scale*eta + floor`, which changes none of this.
    """

    risk: SymmetricRisk
    least: str
    weight: sp.Expr
    scale: sp.Expr
    floor: sp.Expr


class PooledCurvature(Rule):
    """By pooling, the gap is at least a second difference of h with step theta/2, around a point above 1/(2K).

    With w = -h'' >= 0, that is at least `theta**2/4` times the `least` w on (0, 1), if `everywhere`, and else
    `3*theta**2/32` times the least w between 1/(2K) and 3/4. A norm of a power above 1 changes no less than `sum_k h`.
    """

    risk: SymmetricRisk
    weight: sp.Expr
    least: sp.Expr
    everywhere: bool


class PairOfPowers(Rule):
    """The loss is a constant plus `factor*p_y**power`, convex and falling, with 0 < power < 1.

    The best prediction with j on top ties it with i, so the two have a mass of at least 2/K. Sharing that out anew
    saves at least `(2/K)**power` times `binary`, the psi of two classes.
    """

    factor: sp.Expr
    power: sp.Expr
    binary: sp.Expr


class SplitSaves(Rule):
    """f never rises, so swapping entries i and j saves something, and moving them apart by `step*theta` saves more.

    From `low` to `high`, `-f' >= slope`, and both h'' and `h'' + f''/2` are at most `bend`. On the simplex these are
    multiplied by q and q**2, and the step by the top entry.
    """

    form: SeparableForm
    slopes: Signs
    low: sp.Expr
    high: sp.Expr
    slope: sp.Expr
    bend: sp.Expr
    step: sp.Expr


class PairsSplit(Rule):
    """The loss is a constant plus `sum_k phi(s_y - s_k)` over the other classes, and phi never rises.

    Within `reach` of 0, `-phi' >= slope`, and everywhere `phi'' <= bend`. So swapping scores i and j saves something,
    and moving them apart by `step*theta` saves more.
    """

    phi: sp.Expr
    slopes: Signs
    reach: sp.Expr
    slope: sp.Expr
    bend: sp.Expr
    step: sp.Expr


class PlugInDistance(Rule):
    """The rule is proper with the weight w, and each report stands for an action that would be best if it were true.

    So r is at most `d.(eta - p)` for a difference d of two rows of costs. If `entropic`, then `q*w >= least`, the
    regret is at least `least` times the relative entropy, and Pinsker's inequality applies: `spread` is the largest
    range of a d. Otherwise `w >= least`, and `spread` is the largest sum of squares of a d around its mean.
    """

    risk: SymmetricRisk
    weight: sp.Expr
    least: sp.Expr
    entropic: bool
    spread: sp.Expr


class BinaryTransform(Rule):
    """With two classes the loss is a function of one number, and psi is that of the binary loss."""

    pos: sp.Expr
    neg: sp.Expr
    x: sp.Symbol


class AllThresholds(Rule):
    """Score k pays the binary loss of the question y > k, and r is at most the sum of the regrets of these questions.

    By Jensen's inequality the gap is at least K - 1 times the binary psi at r/(K - 1). With only the first and the
    last label all questions are the same, so that is psi.
    """

    pos: sp.Expr
    neg: sp.Expr
    x: sp.Symbol


class OfProbabilities(Rule):
    """The loss is one of p = softmax(scale*s), and the decoder reads only the order, so the gaps are the same.

    A `penalty` on the normalizer is bounded below, and a shift of the scores minimizes it on its own.
    """

    scale: sp.Expr
    formula: sp.Expr
    inner: Rule
    penalty: sp.Expr


class EvenNoise(Rule):
    """All rows of costs have the same sum, so the noise multiplies each regret by `scale`."""

    scale: sp.Expr
    clean: Rule


class Reweighted(Rule):
    """The risk is that of the symmetric loss `formula` at the weights `sum_z eta_z*weights[z]`, of sum at most `mass`.

    An action's weight falls short of the largest by at least `ratio*r`. So the gap is at least `mass` times the base's
    psi at `ratio*r/mass`. With `scores`, the formula is one of their softmax.
    """

    formula: sp.Expr
    domain: str
    weights: tuple[Vector, ...]
    mass: sp.Expr
    ratio: sp.Expr
    base: Rule
    scores: OffsetScores | None


class Restricted(Rule):
    """An assumption can only raise psi. No allowed regret lies between 0 and `margin`, so up to there a chord holds."""

    margin: sp.Expr
    free: Rule


class FlatStart(Rule):
    """The loss is bounded below, and at the distribution of the refutation a wrong action has no gap.

    Every wrong action has a regret of at least `until` there, so psi is 0 up to that.
    """

    refutation: Answer
    until: sp.Expr
