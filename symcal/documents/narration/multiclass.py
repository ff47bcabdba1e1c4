"""The steps of a multiclass proof, with the roundings, sets and tables that its templates show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symcal.binary.claims.evidence import Choice, Regime
from symcal.model.vector_loss import Entry
from symcal.proof.steps import Named, Statement, Step, chain
from symcal.reals import enclose

Facts = dict[str, Any]
Conditions = tuple[tuple[sp.Symbol, sp.Set], ...]

_CERTIFICATES_SHOWN = 14
_ETA, _P = sp.symbols("eta p", real=True)


def defined(role: str, formula: sp.Expr, x: sp.Symbol) -> Statement:
    return chain(Named(role, formula, x), "=", formula)


def valued(name: sp.Expr, number: sp.Expr, digits: int = 5) -> Statement:
    """Exact if that is short, and rounded otherwise."""
    if number.is_infinite or (number.is_Rational and number.q < 10**4):
        return chain(name, "=", number)
    return chain(name, "~", sp.Float(enclose(number)[0], digits))


def _digits_apart(low: sp.Expr, high: sp.Expr) -> int:
    """Enough significant digits to tell two different numbers apart."""
    ratio = max(abs(enclose(low)[0]), abs(enclose(high)[0])) / enclose(high - low)[0]
    return max(5, len(str(int(ratio))) + 2)


def _better_report(facts: Facts) -> Facts:
    cost, honest = facts["cost"], facts["honest"]
    digits = _digits_apart(cost, honest)
    return {
        "cost_is": valued(Named("C", cost, _ETA, _P), cost, digits),
        "honest_is": valued(Named("C", honest, _ETA, _ETA), honest, digits),
    }


def _strict_error(facts: Facts) -> Facts:
    risk, bound = facts["risk"], facts["bound"]
    digits = _digits_apart(risk, bound)
    places = digits - len(str(int(abs(bound))))
    below = sp.floor(bound * sp.Integer(10) ** places) / sp.Integer(10) ** places
    return {"risk_is": valued(Named("C", risk), risk, digits), "bound_below": sp.Float(below, digits)}


def _in_probabilities(facts: Facts) -> Facts:
    """The printer would write each entry as a score."""
    return {"in_probabilities": facts["formula"].replace(Entry, lambda place: sp.Symbol(f"p_{place}", positive=True))}


def _choices(choices: tuple[Choice, ...]) -> list[tuple[str, Any]]:
    words, fixed = [], sp.S.EmptySet
    for choice in choices:
        if choice.kind == "arc" and choice.low != choice.high:
            words.append(
                ("one point, moving strictly with the probability, in", sp.Interval.open(choice.low, choice.high))
            )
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
    return values, _choices(regime.choices) if regime.finite else [("none: the risk is unbounded", None)]


def _binary(facts: Facts) -> Facts:
    regimes = () if facts["envelope"] is None else facts["envelope"]["regimes"]
    return {"regimes": list(map(_regime, regimes)), "a": sp.Symbol("a", real=True)}


_EXTRAS: dict[str, Callable[[Facts], Facts]] = {
    "better_report": _better_report,
    "strict_error": _strict_error,
    "offset_error": _strict_error,
    "softmax_reduction": _in_probabilities,
    "one_versus_rest": _binary,
    "two_classes": _binary,
    "order_test": lambda facts: {"joint_set": sp.FiniteSet(*facts["joints"])},
    "drifting": lambda facts: {"interval": sp.Interval.open(facts["low"], facts["high"])},
    "vertex_certificates": lambda facts: {"rows": facts["certificates"][:_CERTIFICATES_SHOWN]},
    "pairwise_corner": lambda facts: {f"{side}_set": sp.Interval(*facts[side]) for side in ("ahead", "behind")},
}


def as_interval(values: sp.Set) -> sp.Set:
    """A run of numbers of classes reads best as an inequality."""
    return sp.Interval(values.inf, values.sup) if isinstance(values, sp.Range) else values


def _abridged(fact: Any) -> Any:
    """A long vector whose middle entries are equal, with dots for them."""
    if isinstance(fact, tuple) and len(fact) > 8 and len(set(fact[2:-1])) == 1 and isinstance(fact[2], sp.Expr):
        return (*fact[:3], sp.Symbol("..."), *fact[-2:])
    return fact


def _within(fact: Any, conditions: Conditions) -> Any:
    """A statement holds in its own case only."""
    if isinstance(fact, tuple):
        return tuple(_within(part, conditions) for part in fact)
    if not isinstance(fact, Statement):
        return fact
    symbols = sp.Tuple(*fact.terms, *(values for _, values in fact.where)).free_symbols
    used = [
        (symbol, values)
        for known, values in conditions
        for symbol in symbols
        if symbol == known or symbol.name == known.name == "K"
    ]
    return replace(fact, where=(*fact.where, *used))


@dataclass(frozen=True)
class NarratedCase:
    """One part of a proof. Each step is its rule, its facts, and whether the rule is new to the reader."""

    conditions: Conditions
    instance: bool
    holds: bool | None
    reason: str
    steps: tuple[tuple[str, Facts, bool], ...]


class Narrator:
    """Lays out the proofs of one document, in which a general argument is given in full only once."""

    def __init__(self) -> None:
        self._told: set[tuple[str, bool]] = set()

    def cases(
        self,
        holds: bool | None,
        reason: str,
        steps: tuple[Step, ...],
        conditions: Conditions = (),
        instance: bool = False,
    ) -> Iterator[NarratedCase]:
        if not steps or steps[0].rule not in ("case", "box"):
            yield self._case(conditions, instance, holds, reason, steps)
            return
        for part in steps:
            if part.rule == "sample":
                fixed = tuple((symbol, sp.FiniteSet(value)) for symbol, value in part["values"])
                yield from self._instance(part["steps"], part["reason"], fixed)
            else:
                more = part["ranges"] if part.rule == "box" else ((part["symbol"], part["values"]),)
                yield from self.cases(part["holds"], part["reason"], part["steps"], (*conditions, *more), instance)

    def _instance(self, steps: tuple[Step, ...], reason: str, conditions: Conditions) -> Iterator[NarratedCase]:
        """A worked counterexample, where the general argument had no numbers."""
        if steps[0].rule == "case":
            refuted = next(part for part in steps if part["holds"] is False)
            steps, conditions = refuted["steps"], (*conditions, (refuted["symbol"], refuted["values"]))
        shown = steps[-1:] if steps[-1].rule in ("better_report", "equal_report", "tilt") else ()
        if shown:
            yield self._case(conditions, True, False, reason, shown)

    def _case(
        self, conditions: Conditions, instance: bool, holds: bool | None, reason: str, steps: tuple[Step, ...]
    ) -> NarratedCase:
        spoken = tuple((symbol, as_interval(values)) for symbol, values in conditions)
        return NarratedCase(spoken, instance, holds, reason, tuple(self._shown(step, spoken) for step in steps))

    def _shown(self, step: Step, conditions: Conditions) -> tuple[str, Facts, bool]:
        facts = {name: _abridged(_within(fact, conditions)) for name, fact in step.items}
        key = step.rule, bool(facts.get("mirror"))
        first = key not in self._told
        self._told.add(key)
        return step.rule, facts | _EXTRAS.get(step.rule, dict)(facts), first
