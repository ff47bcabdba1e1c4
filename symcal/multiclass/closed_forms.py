"""Formulas for the Bayes risk and the regret, for the families that have them."""

from collections.abc import Callable

import sympy as sp

from symcal.convex.affine import dot
from symcal.convex.rewriting import substituted
from symcal.decision.inequalities import distribution_in
from symcal.model.regions import HalfSpace, minus
from symcal.model.vector_loss import VectorLoss, index, with_values
from symcal.multiclass.forms.expansion import entries, same
from symcal.multiclass.problem import Problem
from symcal.multiclass.properness import by_theorem
from symcal.multiclass.reductions.to_binary import one_versus_rest_share
from symcal.multiclass.rules import first_if_any
from symcal.multiclass.theorems.cross_entropy import log_weight
from symcal.multiclass.theorems.fenchel_young import recognised, stated
from symcal.proof.targets import NoDistribution
from symcal.reals import sign_of
from symcal.reals.algebra.to_sympy import rational
from symcal.reals.case_split import fixed_in, split_ranges
from symcal.reals.shape import Shape, tidy
from symcal.symbolic.symbols import q, t

_MOST_WRITTEN_OUT = 6


def total(problem: Problem, term: Callable[..., sp.Expr], *letters: str) -> sp.Expr:
    """A sum over the classes: in eta_1, eta_2, ... if they are few, and otherwise in eta(k)."""
    if problem.classes is not None and problem.classes <= _MOST_WRITTEN_OUT:
        return sp.Add(*map(term, *(entries(letter, problem.labels) for letter in letters)))
    k = index("k")
    return sp.Sum(term(*(sp.Function(letter)(k) for letter in letters)), (k, 1, problem.size))


def _of_proper_rule(problem: Problem) -> sp.Expr | None:
    found = by_theorem(problem) if problem.domain == "simplex" else None
    if found is None or not found.proper:
        return None
    if loss := problem.separable:
        share = sp.expand(loss.share(q))
        # The probabilities add up to 1.
        linear, constant = share.coeff(q).as_independent(q, as_Add=True)[0], share.as_independent(q, as_Add=True)[0]
        rest = min(share - linear * q - constant, tidy(share - linear * q - constant), key=sp.count_ops)
        return loss.constant + linear + problem.size * constant + total(problem, lambda x: rest.xreplace({q: x}), "eta")
    if rule := problem.power_norm:
        return rule.constant - rule.factor * total(problem, lambda x: x**rule.power, "eta") ** (1 / rule.power)
    eta = entries("eta", problem.labels)
    return found.steps[-1]["value"].xreplace(dict(zip(problem.table.variables, eta, strict=True)))


def logarithms(problem: Problem) -> tuple[sp.Expr, sp.Expr] | None:
    """A > 0 and B >= 0, if the label's entry pays -A log q, and each other entry -B log q."""
    loss = problem.separable if problem.domain == "simplex" else None
    if loss is None:
        return None
    own, other = (sp.expand(part / -sp.log(q)) for part in (loss.own, loss.other))
    if own.has(q) or other.has(q) or sign_of(own) <= 0 or sign_of(other) < 0:
        return None
    return own, other


def _of_logarithms(problem: Problem) -> sp.Expr | None:
    """The best p is proportional to (A - B)*eta + B (Gibbs' inequality)."""
    if (found := logarithms(problem)) is None or (loss := problem.separable) is None:
        return None
    own, other = found
    mass = sp.expand(own + (problem.size - 1) * other)
    return loss.constant - total(
        problem, lambda x: ((own - other) * x + other) * sp.log(((own - other) * x + other) / mass), "eta"
    )


def power_of_entry(problem: Problem) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """b, c and a, if the loss is `b + c*p_y**a`, convex and decreasing."""
    loss = problem.separable if problem.domain == "simplex" else None
    if loss is None or loss.other != 0:
        return None
    constant, moving = sp.expand(loss.own).as_independent(q, as_Add=True)
    factor, power = moving.as_coeff_exponent(q)
    if factor.has(q) or sign_of(factor * power) >= 0 or sign_of(power - 1) >= 0:
        return None
    return loss.constant + constant, factor, power


def _of_power(problem: Problem) -> sp.Expr | None:
    """The best p is proportional to eta**(1/(1 - a)) (Hoelder's inequality)."""
    if (found := power_of_entry(problem)) is None:
        return None
    constant, factor, power = found
    return constant + factor * total(problem, lambda x: x ** (1 / (1 - power)), "eta") ** (1 - power)


def _of_softmax(problem: Problem) -> sp.Expr | None:
    if problem.softmax is None:
        return None
    found, inner = problem.softmax
    formula = bayes_formula(inner)
    return None if formula is None else formula + Shape(found.penalty, t, -sp.oo, sp.oo).infimum


def _of_one_versus_rest(problem: Problem) -> sp.Expr | None:
    share = one_versus_rest_share(problem)
    if share is None or problem.separable is None:
        return None
    return problem.separable.constant + total(problem, share, "eta")


def _of_logits(problem: Problem) -> sp.Expr | None:
    if (loss := problem.logits) is None:
        return None
    eta = entries("eta", problem.labels)
    masses = [weight * entry for weight, entry in zip(loss.weights, eta, strict=True)]
    whole = sp.Add(*masses) if len(set(loss.weights)) > 1 else loss.weights[0]
    return dot(loss.constants, eta) - sp.Add(*(mass * sp.log(mass / whole) for mass in masses))


def _is_alone_optimal(row: list[sp.Expr], rows: list[list[sp.Expr]]) -> bool:
    dearer = tuple(HalfSpace(minus(other, row), strict=True) for other in rows if other != row)
    return not isinstance(distribution_in(dearer, len(row)), NoDistribution)


def _of_vertices(problem: Problem) -> sp.Expr | None:
    found = problem.polyhedral if problem.labels <= 4 else None
    if found is None or found.falling or len(found.frontier) > 14:
        return None
    eta = entries("eta", problem.labels)
    # Taking out the commonest loss gives the familiar 1 - eta_k for the risk of a vertex.
    frontier = [[rational(entry) for entry in row] for row in found.frontier]
    rows = [row for row in frontier if _is_alone_optimal(row, frontier)]
    levels = [max(row, key=lambda entry: (row.count(entry), entry)) for row in rows]
    return sp.Min(
        *(level + dot([x - level for x in row], eta) for row, level in zip(rows, levels, strict=True)), evaluate=False
    )


def _of_fenchel_young(problem: Problem) -> sp.Expr | None:
    if (loss := recognised(problem)) is None:
        return None
    factor, term = loss.term.as_independent(q, as_Add=False)
    return loss.constant - loss.factor * factor * total(problem, lambda x: term.xreplace({q: x}), "eta")


_SOURCES = {
    "stated_conjugate": lambda problem: _of_fenchel_young(problem) if problem.once(stated) else None,
    "proper": _of_proper_rule,
    "logarithms": _of_logarithms,
    "power": _of_power,
    "one_versus_rest": _of_one_versus_rest,
    "softmax": _of_softmax,
    "logits": _of_logits,
    "vertices": _of_vertices,
    "fenchel_young": _of_fenchel_young,
}


def bayes_formula(problem: Problem) -> sp.Expr | None:
    return first_if_any(_SOURCES.values(), problem)


def bayes_source(problem: Problem) -> tuple[str, ...]:
    """The names of the arguments by which `bayes_formula` was found."""
    name = next((name for name, rule in _SOURCES.items() if first_if_any((rule,), problem) is not None), None)
    if name == "softmax" and problem.softmax:
        return (name, *bayes_source(problem.softmax[1]))
    return () if name is None else (name,)


def _bregman(problem: Problem) -> sp.Expr | None:
    if (weight := log_weight(problem)) is not None and problem.softmax and problem.softmax[0].penalty == 0:
        scale = problem.softmax[0].scale
        normalizer = sp.log(total(problem, lambda score: sp.exp(scale * score), "s"))
        return weight * (normalizer + total(problem, lambda x, score: x * (sp.log(x) - scale * score), "eta", "s"))
    found = by_theorem(problem) if problem.domain == "simplex" else None
    if found is None or not found.proper:
        return None
    if loss := problem.separable:

        def divergence(truth: sp.Expr, report: sp.Expr) -> sp.Expr:
            share = loss.share(truth)
            difference = share.xreplace({q: report}) - share.xreplace({q: truth})
            if not share.is_polynomial(q):
                return sp.factor_terms(sp.expand(difference))
            # Terms linear in report - truth cancel in the sum.
            return sp.factor(difference - sp.diff(share, q).xreplace({q: truth}) * (report - truth))

        return total(problem, divergence, "eta", "p")
    if rule := problem.power_norm:
        norms = [total(problem, lambda x: x**rule.power, letter) for letter in ("eta", "p")]
        product = total(problem, lambda truth, report: truth * report**rule.above, "eta", "p")
        return rule.factor * (norms[0] ** (1 / rule.power) - product / norms[1] ** rule.below)
    if found.steps[-1].rule == "quadratic_rule":
        return found.steps[-1]["regret"]
    return problem.table.risk(entries("eta", problem.labels)) - _of_proper_rule(problem)


def regret_formula(problem: Problem) -> sp.Expr | None:
    """For a proper rule and for cross-entropy, where the regret is a Bregman divergence."""
    return first_if_any((_bregman,), problem)


def for_all_values(loss: VectorLoss, classes: int | None, find: Callable[[Problem], sp.Expr | None]) -> sp.Expr | None:
    """With free parameters, the one formula that every case gives, if there is one."""
    if not loss.parameters:
        return find(Problem(loss, classes))
    cases = split_ranges(loss.parameters, lambda values: find(Problem(with_values(loss, values), classes)))
    general = next((case.result for case in cases if not fixed_in(case.box)), None)
    if general is None or any(case.result is None for case in cases):
        return None
    return general if all(same(general.xreplace(fixed_in(case.box)), case.result) for case in cases) else None


def under_noise(formula: sp.Expr, problem: Problem) -> sp.Expr | None:
    """A formula for clean labels, at the distribution of the recorded ones."""
    if (noise := problem.target.noise) is None:
        return formula
    if formula.has(sp.Sum) or problem.classes is None:
        return None
    eta = entries("eta", problem.labels)
    if isinstance(noise, tuple):
        recorded = problem.target.observed(eta, problem.labels)
    else:
        spread = noise / (problem.labels - 1)
        recorded = tuple((1 - noise - spread) * share + spread for share in eta)
    noisy = substituted(formula, dict(zip(eta, recorded, strict=True)))
    # A label that is never recorded leaves 0*log(0).
    return None if noisy.has(sp.nan, sp.zoo) else noisy
