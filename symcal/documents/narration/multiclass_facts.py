"""What the templates of multiclass rules show beside the rules' own fields: roundings, sets, tables and signs."""

import operator
from collections.abc import Callable
from typing import Any

import sympy as sp

from symcal.documents.narration.multiclass_signs import SignTeller
from symcal.model.vector_loss import Entry
from symcal.proof.binary_evidence import Choice, Regime
from symcal.proof.steps import Named, Statement, chain
from symcal.reals import enclose
from symcal.reals.shape import KINKED, Shape, tidy
from symcal.symbolic.symbols import q, t
from symcal.wording.reason import sentence
from symcal.wording.verdicts import clause

Facts = dict[str, Any]

_ETA, _P = sp.symbols("eta p", real=True)


def abridged(fact: Any) -> Any:
    """A long vector whose middle entries are equal, with dots for them."""
    if isinstance(fact, tuple) and len(fact) > 8 and len(set(fact[2:-1])) == 1 and isinstance(fact[2], sp.Expr):
        return (*fact[:3], sp.Symbol("..."), *fact[-2:])
    return fact


def valued(name: sp.Expr, number: sp.Expr, digits: int = 5) -> Statement:
    """Exact if that is short, and rounded otherwise."""
    if number.is_infinite or (number.is_Rational and number.q < 10**4):
        return chain(name, "=", number)
    return chain(name, "~", sp.Float(enclose(number)[0], digits))


def _digits_apart(low: sp.Expr, high: sp.Expr) -> int:
    """Enough significant digits to tell two different numbers apart."""
    ratio = max(abs(enclose(low)[0]), abs(enclose(high)[0])) / enclose(high - low)[0]
    return max(5, len(str(int(ratio))) + 2)


def _better_report(facts: Facts, teller: SignTeller) -> Facts:
    cost, honest = facts["cost"], facts["honest"]
    digits = _digits_apart(cost, honest)
    return {
        "cost_is": valued(Named("C", cost, _ETA, _P), cost, digits),
        "honest_is": valued(Named("C", honest, _ETA, _ETA), honest, digits),
    }


def _strict_error(facts: Facts, teller: SignTeller) -> Facts:
    risk, bound = facts["risk"], facts["bound"]
    digits = _digits_apart(risk, bound)
    places = digits - len(str(int(abs(bound))))
    below = sp.floor(bound * sp.Integer(10) ** places) / sp.Integer(10) ** places
    return {"risk_is": valued(Named("C", risk), risk, digits), "bound_below": sp.Float(below, digits)}


def _in_probabilities(facts: Facts, teller: SignTeller) -> Facts:
    """The printer would write each entry as a score."""
    return {"in_probabilities": facts["formula"].replace(Entry, lambda place: sp.Symbol(f"p_{place}", positive=True))}


def _choices(choices: tuple[Choice, ...], is_one_probability: bool) -> list[tuple[str, Any]]:
    words, fixed = [], sp.S.EmptySet
    for choice in choices:
        if choice.kind == "arc" and choice.low != choice.high:
            point = "one point in" if is_one_probability else "one point, moving strictly with the probability, in"
            words.append((point, sp.Interval.open(choice.low, choice.high)))
        elif choice.low != choice.high:
            fixed |= sp.Interval.open(choice.low, choice.high)
        elif choice.side or choice.low.is_infinite:
            words.append(("the limit at", choice.low))
        else:
            fixed |= sp.FiniteSet(choice.low)
    if isinstance(fixed, sp.FiniteSet) and len(fixed) == 1:
        return [("the point", fixed.args[0]), *words]
    return [("every point of", fixed), *words] if fixed else words


def _regime(regime: Regime) -> tuple[sp.Set, list[tuple[str, Any]]]:
    values = sp.FiniteSet(regime.low) if regime.low == regime.high else sp.Interval.open(regime.low, regime.high)
    return values, _choices(regime.choices, regime.low == regime.high) if regime.finite else [
        ("none: the risk is unbounded", None)
    ]


def _rises_from_0_to_1(shape: Shape) -> bool:
    return shape.monotone(1, strictly=True) and (shape.at_low, shape.at_high) == (0, 1)


def _binary(facts: Facts, teller: SignTeller) -> Facts:
    regimes = () if facts["is_family"] else facts["envelope"].regimes
    pos, neg, x = facts["pos"], facts["neg"], facts["x"]
    span = (x, sp.S.Zero, sp.S.One) if x == q else (x, -sp.oo, sp.oo)
    shown = {"regimes": list(map(_regime, regimes)), "a": sp.Symbol("a", real=True), "balance": None}
    shown["is_onto"] = False
    if not sp.Tuple(pos, neg).has(*KINKED):
        spread = teller.derived("difference", neg - pos, *span)
        balance = tidy(neg.diff(x) / (neg - pos).diff(x)) if spread else None
        is_rising = all(sign.claim.relations[-1] == ">" for sign in spread)
        if spread and is_rising and (slopes := teller.derived("G", balance, *span)):
            is_onto = teller.throughout(balance, lambda formula: _rises_from_0_to_1(Shape(formula, *span)))
            return shown | {"balance": balance, "spread": spread, "slopes": slopes, "is_onto": is_onto}
    return shown | {"slopes": (*teller.derived("pos", pos, *span), *teller.derived("neg", neg, *span))}


def _binary_reason(facts: Facts, teller: SignTeller) -> Facts:
    return {"reason": None if facts["form"].is_family else sentence(clause(facts["binary"]))}


def _products(facts: Facts, teller: SignTeller) -> Facts:
    return {"products": facts["eta"] and abridged(tuple(map(operator.mul, facts["tilt"], facts["eta"])))}


def _pairwise(facts: Facts, teller: SignTeller) -> Facts:
    slopes, curvature = (teller.derived("phi", facts["phi"], t, -sp.oo, sp.oo, order) for order in (1, 2))
    return {"slopes": slopes, "curvature": curvature}


def _lead(facts: Facts, teller: SignTeller) -> Facts:
    phi, top = facts["form"].phi, facts["top"]
    risk = top * phi + (1 - top) * phi.xreplace({t: -t})
    return {"slopes": teller.derived("F", risk, t, sp.S.Zero, sp.oo)}


def _multiplier_tie(facts: Facts, teller: SignTeller) -> Facts:
    """Classes of equal probability share a term."""
    form, eta = facts["form"], facts["eta"]
    terms = {eta.index(entry) + 1: entry * form.f + form.h - facts["multiplier"] * q for entry in eta}
    slopes = (teller.derived(f"F_{k}", term, q, sp.S.Zero, sp.S.One) for k, term in terms.items())
    return {"slopes": tuple(sign for signs in slopes for sign in signs), "repeats": len(terms) < len(eta)}


def _shortest(formula: sp.Expr) -> sp.Expr:
    return min(formula, sp.factor(formula), key=sp.count_ops) if formula.is_rational_function() else formula


def _stationary(facts: Facts, teller: SignTeller) -> Facts:
    form = facts["form"]
    drift = q if sp.Tuple(form.f, form.h).has(*KINKED) else sp.expand(q * form.f.diff(q) + form.h.diff(q))
    return {"drift": None if drift.has(q) else drift}


EXTRAS: dict[str, Callable[[Facts, SignTeller], Facts]] = {
    "better_report": _better_report,
    "strict_error": _strict_error,
    "offset_error": _strict_error,
    "softmax_reduction": _in_probabilities,
    "one_versus_rest": _binary,
    "two_classes": _binary,
    "binary_claim": _binary_reason,
    "tilt": _products,
    "pairwise_corner": _pairwise,
    "pairwise_tie_at_zero": _pairwise,
    "max_margin_lead": _lead,
    "max_margin_tie": _lead,
    "multiplier_tie": _multiplier_tie,
    "stationary": _stationary,
    "two_class_drift": lambda facts, _: {"slope": _shortest(facts["slope"])},
    "drifting": lambda facts, _: {"interval": sp.Interval.open(facts["low"], facts["high"])},
    "normalized_entry": lambda facts, teller: {"scales": teller.derived("G", facts["scale"], t, sp.S.Zero, sp.oo, 0)},
}
