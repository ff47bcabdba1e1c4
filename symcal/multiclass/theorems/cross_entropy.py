"""Softmax cross-entropy for a symbolic number of classes. It is calibrated by Pinsker's inequality.

The normalizer is written as exp(s_j) + exp(s_k) + R, where R stands for all the other classes, however many. Two
named scores are enough for every entry of the gradient and of the Hessian.
"""

import sympy as sp

from symcal.model.target import is_classification
from symcal.multiclass.problem import Problem
from symcal.multiclass.reductions.shifts import Softmax
from symcal.multiclass.rules import covering
from symcal.proof.multiclass_reductions import SoftmaxReduction
from symcal.proof.multiclass_theorems import CrossEntropy
from symcal.reals import sign_of
from symcal.symbolic.symbols import eps, q


def log_weight(problem: Problem) -> sp.Expr | None:
    """A > 0, if the loss is a constant minus A times the logarithm of softmax(s)[y]."""
    loss = problem.softmax[1].separable if problem.softmax else None
    if loss is None or loss.other != 0:
        return None
    weight = sp.expand(-q * sp.diff(loss.own, q))
    return weight if not weight.has(q) and sign_of(weight) > 0 else None


def _derivation(reduction: SoftmaxReduction, weight: sp.Expr) -> CrossEntropy:
    # SymPy cancels logarithms only for a scale that it knows to be positive, which one with a parameter is not.
    scale = sp.Dummy(positive=True)
    s_j, s_k, eta_j, eta_k = sp.symbols("s_j s_k eta_j eta_k", real=True)
    p_j, p_k = sp.symbols("p_j p_k", positive=True)
    shift, others, normalizer = sp.Dummy(real=True), sp.Dummy(positive=True), sp.Dummy(positive=True)
    total = sp.exp(scale * s_j) + sp.exp(scale * s_k) + others
    # The scores of the other classes add a term that is constant in s_j and s_k.
    risk = weight * (sp.log(total) - scale * (eta_j * s_j + eta_k * s_k))

    def in_probabilities(expression: sp.Expr) -> sp.Expr:
        logits = {s_j: sp.log(p_j * normalizer) / scale, s_k: sp.log(p_k * normalizer) / scale}
        return sp.factor(
            expression.xreplace({others: normalizer * (1 - p_j - p_k)})
            .xreplace(logits)
            .xreplace({scale: reduction.scale})
        )

    loss = weight * (sp.log(total) - scale * s_j)
    shifted = loss.xreplace({s_j: s_j + shift, s_k: s_k + shift, others: others * sp.exp(scale * shift)})
    change = sp.expand(shifted.replace(sp.log, lambda part: sp.log(sp.factor_terms(sp.expand(part)))) - loss)
    # Pinsker's inequality: a wrong class on top puts p at least eps from eta in the 1-norm.
    return CrossEntropy(
        reduction,
        weight=weight,
        scale=reduction.scale,
        gradient=in_probabilities(sp.diff(risk, s_j)),
        diagonal=in_probabilities(sp.diff(risk, s_j, 2) / (1 - p_j)) * (1 - p_j),
        off_diagonal=in_probabilities(sp.diff(risk, s_j, s_k)),
        curvature=weight * reduction.scale**2,
        change=change.xreplace({scale: reduction.scale}),
        separation=weight * eps**2 / 2,
    )


@covering(is_classification)
def cross_entropy(problem: Problem) -> CrossEntropy | None:
    weight, softmax = log_weight(problem), Softmax.accepting(problem)
    if weight is None or softmax is None or softmax.form.penalty != 0:
        return None
    return _derivation(softmax.form, weight)
