"""Today's multiclass proofs under the names that copies of the first release's `vector/` templates read.

A step has such a view only if the macro of that release says all of it, and nothing false.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.documents.narration.multiclass_signs import ExplainedSign
from symcal.model.vector_loss import Entry
from symcal.proof.steps import Statement
from symcal.symbolic.symbols import t

Facts = dict[str, Any]
Told = tuple[str, Facts, bool]

_CERTIFICATES_SHOWN = 14
_QUESTIONS = ("classification", "proper", "strictly_proper")
_UNCHANGED = """separable_form reversed_order early_minimum centred smooth_pairwise pairwise_tie_at_zero max_margin_form
max_margin_convex max_margin_capped max_margin_lead max_margin_tie quadratic_scores cross_entropy
logit_form weighted_form level_tilt tilt fenchel_young offset_error one_versus_rest binary_ordered binary_disordered
two_classes drifting stationary positive_weight flat_weight two_negative_weights vanishing_weight two_class_form
two_class_drift two_class_weight holder concave_rule quadratic_rule better_report padding proper_is_calibrated"""
# The macro of the next step calls these itself.
_OPENINGS = ("arrangement", "tangent")


def _escape(it: Facts) -> Facts | None:
    is_termwise = it["bound"] is not None and it["bound"].rule == "bounds"
    point = {"ray": bool(it["direction"]), "point": it["direction"] or it["prediction"]}
    return point if is_termwise and not it.get("way") else None


def _softmax(it: Facts) -> Facts | None:
    """That macro calls the loss continuous up to the edge, which is known only if it has one term for each class.

    It also says that a penalty plays no role. That is so for a verdict, but not for the Bayes risk.
    """
    if it["penalty"] != 0 and "question" not in it:
        return None
    sums = {total: sp.Dummy() for total in it["formula"].atoms(sp.Sum)}
    formula = it["formula"].xreplace(sums)
    return None if any(formula.diff(total).has(Entry, *sums.values()) for total in sums.values()) else {}


def _subgradient(it: Facts) -> Facts | None:
    """The free coordinates must be the first entries."""
    size = len(it["basis"])
    return {} if not it["shares"] and [list(row[:size]) for row in it["basis"]] == sp.eye(size).tolist() else None


# What each macro reads beside today's facts, or None for a variant that it does not know.
_VIEWS: dict[str, Callable[[Facts], Facts | None]] = dict.fromkeys((*_UNCHANGED.split(), *_OPENINGS), lambda it: {}) | {
    "falling_entry": lambda it: {"joint_set": sp.FiniteSet(*it["joints"])},
    "softmax_reduction": _softmax,
    "constrained": lambda it: {
        "corners": [{"place": place, "left": left, "right": right} for place, left, right in it["corners"]]
    },
    "true_class_only": lambda it: {"x": t},
    "multiplier_tie": lambda it: None if it["shares"] else {},
    "pairwise_corner": lambda it: {f"{side}_set": sp.Interval(*it[side]) for side in ("ahead", "behind")},
    "binary_clash": lambda it: None if it["side"] else {},
    "unbounded": lambda it: None if it["side"] else {},
    "binary_claim": lambda it: {"holds": it["is_true"]},
    "outweighed": lambda it: {"holds": it["proper"]},
    "equal_report": lambda it: {} if it["example"] else None,
    "optimal_vertex": lambda it: {"risks": it["all_risks"]},
    "vertex_certificates": lambda it: {"rows": it["certificates"][:_CERTIFICATES_SHOWN]},
    "subgradient": _subgradient,
    "escape": _escape,
    "strict_error": lambda it: None if it["method"] == "subdivision" else {"convex": it["method"] == "planes"},
}


def bare_sign(sign: ExplainedSign) -> Statement:
    """The claim alone, with the range of its variable before those of the parameters."""
    *parameters, variable = sign.claim.where
    return replace(sign.claim, where=(variable, *parameters))


def _bare(fact: Any) -> Any:
    is_signs = isinstance(fact, tuple) and any(isinstance(part, ExplainedSign) for part in fact)
    return tuple(map(bare_sign, fact)) if is_signs else fact


def _is_plain(facts: Facts) -> bool:
    """The release knew no other costs or decoder, no noise and no assumption."""
    is_asked = facts.get("question", "classification") in _QUESTIONS
    return is_asked and not facts.get("is_noisy") and not facts.get("is_assumed")


def as_released(step: Told, classes: int | str | None) -> tuple[str | None, list[Told]]:
    """The macro that a copy must have to tell the step, and what to call it with."""
    rule, facts, first = step
    more = _VIEWS[rule](facts) if rule in _VIEWS and _is_plain(facts) else None
    # For any number of classes, that macro says that its example has three.
    if more is None or (rule == "pairwise_corner" and classes == "K" and len(facts["eta"]) != 3):
        return None, []
    name = "order_test" if rule == "falling_entry" else rule
    shown = {key: _bare(fact) for key, fact in facts.items()} | {"wrong": facts.get("wrong_class")} | more
    return name, [] if rule in _OPENINGS else [(name, shown, first or bool(facts.get("mirror")))]
