"""What the templates of multiclass rules show beside the rules' own fields: roundings, sets, tables and signs."""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, permutations
from typing import Any

import sympy as sp

from symcal.documents.narration.multiclass_escapes import escape
from symcal.documents.narration.multiclass_ordering import ORDERING_EXTRAS
from symcal.documents.narration.multiclass_signs import SignTeller
from symcal.model.vector_loss import Entry
from symcal.proof.binary import FailsThroughout
from symcal.proof.binary_evidence import Choice, Regime
from symcal.proof.binary_targets import Interval
from symcal.proof.steps import Named, Statement, chain
from symcal.reals import enclose, rational_between, sign_of
from symcal.reals.shape import KINKED, Shape, tidy
from symcal.symbolic.symbols import q, t
from symcal.wording.binary_targets import as_set
from symcal.wording.reason import sentence
from symcal.wording.verdicts import clause

Facts = dict[str, Any]
Words = list[tuple[str, Any]]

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


def _direction(arc: Choice, difference: sp.Expr, x: sp.Symbol) -> str:
    """The optimal point moves the way in which neg - pos grows, and that is monotone along an arc."""
    left = rational_between(arc.low, arc.high)
    gain = difference.xreplace({x: rational_between(left, arc.high)}) - difference.xreplace({x: left})
    return "rises" if sign_of(gain) > 0 else "falls"


def _choices(choices: tuple[Choice, ...], is_one_probability: bool, difference: sp.Expr, x: sp.Symbol) -> Words:
    words, fixed = [], sp.S.EmptySet
    for choice in choices:
        if choice.kind == "arc" and choice.low != choice.high:
            moves = (
                ""
                if is_one_probability
                else f", which {_direction(choice, difference, x)} strictly with the probability,"
            )
            words.append((f"one point{moves} in", sp.Interval.open(choice.low, choice.high)))
        elif choice.low != choice.high:
            fixed |= sp.Interval.open(choice.low, choice.high)
        elif choice.side or choice.low.is_infinite:
            words.append(("the limit at", choice.low))
        else:
            fixed |= sp.FiniteSet(choice.low)
    if isinstance(fixed, sp.FiniteSet) and len(fixed) == 1:
        return [("the point", fixed.args[0]), *words]
    return [("every point of", fixed), *words] if fixed else words


def _rows(regimes: Iterable[Regime], difference: sp.Expr, x: sp.Symbol) -> Iterator[tuple[sp.Set, Words]]:
    """Neighbouring regimes with the same optimal predictions share a row."""
    for (is_finite, choices), run in groupby(regimes, key=lambda regime: (regime.finite, regime.choices)):
        parts = list(run)
        first, last = parts[0], parts[-1]
        is_point = first.low == last.high
        ends = first.low, last.high, first.low != first.high, last.low != last.high
        words = _choices(choices, is_point, difference, x) if is_finite else [("none: the risk is unbounded", None)]
        yield sp.FiniteSet(first.low) if is_point else sp.Interval(*ends), words


def _rises_from_0_to_1(shape: Shape) -> bool:
    return shape.monotone(1, strictly=True) and (shape.at_low, shape.at_high) == (0, 1)


def _binary(facts: Facts, teller: SignTeller) -> Facts:
    regimes = () if facts["is_family"] else facts["envelope"].regimes
    pos, neg, x = facts["pos"], facts["neg"], facts["x"]
    span = (x, sp.S.Zero, sp.S.One) if x == q else (x, -sp.oo, sp.oo)
    shown = {"regimes": list(_rows(regimes, neg - pos, x)), "a": sp.Symbol("a", real=True), "balance": None}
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
    binary, is_for_target = facts["binary"], facts["question"] == "calibrated"
    if is_for_target and isinstance(binary, FailsThroughout):
        return {"reason": None, "span": as_set(Interval(binary.low, binary.high, False, False))}
    return {"reason": None if facts["form"].is_family and not is_for_target else sentence(clause(binary)), "span": None}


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


def _optimal_vertex(facts: Facts, teller: SignTeller) -> Facts:
    """If every rearrangement of a vertex's losses occurs too, only those that run against eta can be least."""
    risks, eta = dict(facts["risks"]), facts["eta"]
    pairs = list(permutations(range(len(eta)), 2))
    is_symmetric = all(
        tuple(losses[{i: j, j: i}.get(k, k)] for k in range(len(eta))) in risks for losses in risks for i, j in pairs
    )
    ordered = [row for row in risks.items() if all(row[0][i] <= row[0][j] for i, j in pairs if eta[i] > eta[j])]
    is_shortened = is_symmetric and len(ordered) < len(risks)
    shown = ordered if is_shortened else facts["risks"]
    return {"risks": shown, "all_risks": facts["risks"], "is_shortened": is_shortened}


def _noise_bends(facts: Facts, teller: SignTeller) -> Facts:
    changes = {name: [sp.expand_log(x, factor=True) for x in facts[name]] for name in ("clean", "noisy")}
    return {"points": list(map(abridged, facts["points"])), **changes}


EXTRAS: dict[str, Callable[[Facts, SignTeller], Facts]] = {
    "better_report": _better_report,
    "strict_error": _strict_error,
    "optimal_vertex": _optimal_vertex,
    "offset_error": _strict_error,
    "softmax_reduction": _in_probabilities,
    "softmax_part": _in_probabilities,
    "onto_simplex": _in_probabilities,
    **ORDERING_EXTRAS,
    "one_versus_rest": _binary,
    "two_classes": _binary,
    "score_loss": _binary,
    "binary_transform": _binary,
    "all_thresholds": _binary,
    "binary_claim": _binary_reason,
    "escape": escape,
    "tilt": _products,
    "noise_bends": _noise_bends,
    "flat_start": lambda facts, _: {"eta": abridged(facts["refutation"].witness["eta"])},
    "pairwise_corner": _pairwise,
    "pairwise_tie_at_zero": _pairwise,
    "max_margin_lead": _lead,
    "max_margin_tie": _lead,
    "multiplier_tie": _multiplier_tie,
    "stationary": _stationary,
    "two_class_drift": lambda facts, _: {"slope": _shortest(facts["slope"])},
    "drifting": lambda facts, _: {"interval": sp.Interval.open(facts["low"], facts["high"])},
}
