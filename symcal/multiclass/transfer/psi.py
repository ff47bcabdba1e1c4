"""The psi of a loss of a whole vector: the rules that give it exactly, and then those that bound it from below."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symcal.convex.exact_order import by_size
from symcal.decision.actions import regrets
from symcal.errors import NotDefined, Undecided
from symcal.model.costs import TopK, ZeroOne
from symcal.model.decoders import Argmax, ExtraEntry, LargestEntries
from symcal.model.regions import transposed
from symcal.multiclass.problem import Problem
from symcal.multiclass.reductions.label_weights import chosen_by, largest, ordered_mixtures
from symcal.multiclass.reductions.link import product
from symcal.multiclass.rules import first
from symcal.multiclass.transfer.curves import Monomial, PsiBound, Stretched, WithChord
from symcal.multiclass.transfer.from_binary import all_thresholds, two_classes
from symcal.multiclass.transfer.hull import corner_hull, linear_reward
from symcal.multiclass.transfer.local_moves import pairs_split, split_saves
from symcal.multiclass.transfer.plug_in import plug_in_distance
from symcal.multiclass.transfer.pooling import pair_of_powers, pooled_curvature, pooling
from symcal.multiclass.transfer.regrets import evenness, is_plain, largest_regret, least_ratio, margin
from symcal.proof.multiclass import Answer
from symcal.proof.multiclass_certificates import Unbounded
from symcal.proof.multiclass_transfer import EvenNoise, FlatStart, OfProbabilities, Restricted, Reweighted
from symcal.proof.rules import Conclusion
from symcal.reals import NotReal, sign_of
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.symbolic.symbols import HALF
from symcal.wording.multiclass_transfer import NO_PSI, NO_TRANSFER_RULE, ONLY_A_LOWER_BOUND

TransferRule = Callable[[Problem], PsiBound | None]


def _of_softmax(problem: Problem) -> Problem | None:
    reads_order = isinstance(problem.target.decoder, Argmax | LargestEntries | ExtraEntry)
    return problem.softmax[1] if reads_order and problem.softmax else None


def _through_softmax(problem: Problem) -> PsiBound | None:
    if (inner := _of_softmax(problem)) is None or (found := inner.once(by_rules)) is None:
        return None
    assert problem.softmax is not None
    softmax = problem.softmax[0]
    return replace(found, argument=OfProbabilities(softmax.scale, inner.loss.formula, found.argument, softmax.penalty))


def _even_noise(problem: Problem) -> PsiBound | None:
    target = problem.target
    noise = evenness(problem) if target.noise is not None and isinstance(target.costs, ZeroOne | TopK) else None
    if noise is None or sign_of(noise.scale) <= 0:
        return None
    if (clean := _if_defined(problem.with_target(replace(target, noise=None)))) is None:
        return None
    return PsiBound(EvenNoise(noise.scale, clean.argument), Stretched(clean.curve, sp.S.One, noise.scale), False)


def _restricted(problem: Problem) -> PsiBound | None:
    if (free := _if_defined(problem.with_target(replace(problem.target, assumption=None)))) is None:
        return None
    until = optional(lambda: margin(problem)) or sp.S.Zero
    height = expression(free.curve.value(until))
    if height == sp.oo or not sign_of(height):
        return PsiBound(Restricted(sp.S.Zero, free.argument), free.curve, False)
    return PsiBound(Restricted(until, free.argument), WithChord(free.curve, until, height), False)


def _reweighted(problem: Problem) -> PsiBound | None:
    chosen = chosen_by(problem.target)
    if chosen is None or (problem.target == largest(chosen) and problem.symmetric):
        return None
    for scores, mixture in ordered_mixtures(problem):
        base = problem.of_table(mixture.base).with_target(largest(chosen))
        if base.symmetric and (found := _if_defined(base)) is not None:
            weights = product(problem.target.noise_matrix(problem.labels), mixture.weights)
            if ratio := least_ratio(problem, product(base.target.cost_matrix(base.labels), transposed(weights))):
                mass = max((sp.Add(*row) for row in weights), key=by_size)
                argument = Reweighted(base.loss.formula, base.domain, weights, mass, ratio, found.argument, scores)
                return PsiBound(argument, Stretched(found.curve, mass, ratio / mass), False)
    return None


def _if_defined(simpler: Problem) -> PsiBound | None:
    """Noise or an assumption may keep the Bayes risk finite where that of the simpler problem is not."""
    try:
        return by_rules(simpler)
    except NotDefined:
        return None


_EXACT: tuple[TransferRule, ...] = (linear_reward, _through_softmax, pooling, corner_hull, two_classes, all_thresholds)
_BELOW: tuple[TransferRule, ...] = (
    pair_of_powers,
    pooled_curvature,
    plug_in_distance,
    split_saves,
    pairs_split,
    _even_noise,
    _reweighted,
)


def by_rules(problem: Problem) -> PsiBound | None:
    return first(
        (corner_hull, two_classes, _restricted, _reweighted) if problem.target.assumption else (*_EXACT, *_BELOW),
        problem,
    )


def is_bounded_below(problem: Problem) -> bool:
    if problem.separable is not None:
        return problem.separable.regular
    if (shape := problem.max_margin or (problem.pairwise.linear if problem.pairwise else None)) is not None:
        return shape.bounded_below
    return problem.softmax is not None and is_bounded_below(problem.softmax[1])


def flat_start(problem: Problem, calibration: Conclusion | None) -> PsiBound | None:
    """Not every refutation shows which of the wrong actions has no gap."""
    if not isinstance(calibration, Answer) or calibration.holds or not (witness := calibration.witness):
        return None
    if isinstance(calibration.argument, Unbounded):
        raise NotDefined(NO_PSI)
    if not is_bounded_below(problem):
        return None
    wrong = [regret for regret in regrets(problem.target, problem.labels, witness["eta"]) if sign_of(regret)]
    until = min(wrong, key=by_size, default=sp.S.Zero)
    is_all = not sign_of(largest_regret(problem) - until)
    return PsiBound(FlatStart(calibration, until), Monomial(sp.S.Zero, 1), is_all)


def transform(problem: Problem, calibration: Callable[[], Conclusion | None]) -> PsiBound:
    obstacle: Undecided | None = None
    try:
        found = problem.once(by_rules)
    except NotReal:
        found = None
    except Undecided as failure:
        found, obstacle = None, failure
    if not isinstance(obstacle, NotDefined) and (found := found or flat_start(problem, calibration())) is not None:
        return found
    raise obstacle or Undecided(NO_TRANSFER_RULE)


def _at_a_certain_label(problem: Problem) -> sp.Expr | None:
    """For a falling loss of p_y alone, a wrong class on top leaves it at most 1/2."""
    loss = problem.separable if problem.domain == "simplex" else None
    if loss is not None and is_plain(problem) and problem.target.assumption is None and loss.other == 0:
        return loss.pos.at(HALF) - loss.pos.at_high if loss.regular and loss.pos.monotone(-1) else None
    return None if (inner := _of_softmax(problem)) is None else _at_a_certain_label(inner)


def known_value(problem: Problem, found: PsiBound, at: sp.Expr) -> sp.Expr:
    """Of a psi that is not known as a whole."""
    if not sign_of(at) or (isinstance(flat := found.argument, FlatStart) and sign_of(flat.until - at) >= 0):
        return sp.S.Zero
    if not sign_of(at - 1) and (top := _at_a_certain_label(problem)) is not None:
        return top
    raise Undecided(ONLY_A_LOWER_BOUND)
