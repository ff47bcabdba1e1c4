"""Calibration by exchange: swapping two entries, or splitting a tie on top, improves every wrong prediction.

`SwapAndSplit` states the argument, and `exchangeable.py` proves its hypotheses form by form. It extends to a sum: if
each move lowers one part, the split to first order, and raises no other part to that order, it lowers the sum.
"""

import sympy as sp

from symcal.model.target import is_classification
from symcal.model.vector_loss import Entry, SumOver, index
from symcal.multiclass.forms.recognition import pairwise
from symcal.multiclass.forms.symmetric_form import OTHER, OWN, RIVAL, Rest, formula_of_form, terms_of
from symcal.multiclass.problem import Problem
from symcal.multiclass.procedures.exchangeable import falling_entry, falling_score, normalized_entry, smooth_pairwise
from symcal.multiclass.reductions.shifts import Softmax
from symcal.multiclass.rules import covering, first, first_if_any
from symcal.proof.multiclass_exchange import Exchangeable, OfSoftmax, Penalty, SwapAndSplit
from symcal.reals.shape import Shape
from symcal.symbolic.symbols import t


@covering(is_classification)
def exchange(problem: Problem) -> SwapAndSplit | None:
    return first((_as_a_whole, _as_a_sum), problem)


def _as_a_whole(problem: Problem) -> SwapAndSplit | None:
    part: Exchangeable | None = first((smooth_pairwise, falling_entry, normalized_entry, falling_score), problem)
    return None if part is None else SwapAndSplit(problem.domain == "simplex", (part,))


def _as_a_sum(problem: Problem) -> SwapAndSplit | None:
    if problem.form is None or problem.domain == "simplex":
        return None
    base, penalty = _without_penalty(problem.form)
    terms = terms_of(base, OWN)
    compared = [term for term in terms if pairwise(term) is not None]
    splits = [] if penalty is None else [[base]]
    if 0 < len(compared) < len(terms):
        splits.append([sp.Add(*(term for term in terms if term not in compared)), sp.Add(*compared)])
    for forms in splits:
        losses = [problem.with_loss(formula=formula_of_form(form)) for form in forms]
        found: list[Exchangeable | None] = [first_if_any((smooth_pairwise, _of_softmax), loss) for loss in losses]
        parts = tuple(part for part in found if part is not None)
        if len(parts) == len(losses):
            summands = tuple(loss.loss.formula for loss in losses)
            if penalty is None:
                return SwapAndSplit(False, parts, summands)
            total = SumOver(penalty.xreplace({t: Entry(index("k"))}), index("k"), sp.true)
            return SwapAndSplit(False, (*parts, Penalty(penalty)), (*summands, total))
    return None


def _of_softmax(problem: Problem) -> OfSoftmax | None:
    """A falling loss of softmax(s), where the split needs only first derivatives."""
    softmax = Softmax.accepting(problem)
    if softmax is None or softmax.form.penalty != 0:
        return None
    loss, inner = softmax.reduced.separable, falling_entry(softmax.reduced)
    if loss is None or inner is None or inner.flats or inner.level != 0:
        return None
    # Splitting a tie moves the other probabilities to second order, which a cusp could raise to first order.
    corners = (*loss.pos.corners, *loss.h.corners)
    steep = any(slope.is_infinite for corner in corners for slope in (corner.left, corner.right))
    return None if steep else OfSoftmax(softmax.form, inner)


def _without_penalty(form: sp.Expr) -> tuple[sp.Expr, sp.Expr | None]:
    """The rest of the form and r, if it has a part `sum_k r(s_k)` that is smooth and grows in both directions."""
    sums, penalty = sp.S.Zero, sp.S.Zero
    terms = terms_of(form, OWN)
    for term in terms:
        for rest in term.atoms(Rest):
            if not sp.Tuple(term / rest, rest.args[0]).has(OWN, RIVAL, Rest):
                sums, penalty = sums + term, penalty + term / rest * rest.args[0].xreplace({OTHER: t})
    shape = Shape(penalty, t, -sp.oo, sp.oo)
    if penalty == 0 or not (shape.differentiable and shape.at_low == sp.oo and shape.at_high == sp.oo):
        return form, None
    return sp.Add(*terms) - sums - sp.Add(*terms_of(penalty.xreplace({t: OWN}), OWN)), penalty
