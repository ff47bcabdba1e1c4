"""A multiclass proof in the order of telling, with the roundings, sets and tables that its templates show."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symcal.model.vector_loss import Entry
from symcal.proof import multiclass_properness as properness
from symcal.proof import multiclass_reductions as reductions
from symcal.proof.binary_evidence import Choice, Regime
from symcal.proof.cases import ByCases
from symcal.proof.multiclass import Answer, Counterexample, SameArgument, VectorArgument
from symcal.proof.multiclass_exchange import OfSoftmax, SwapAndSplit
from symcal.proof.rules import Conclusion, Rule
from symcal.proof.steps import Named, Statement, chain
from symcal.reals import enclose
from symcal.wording.reason import sentence
from symcal.wording.verdicts import clause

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
    regimes = () if facts["is_family"] else facts["envelope"].regimes
    return {"regimes": list(map(_regime, regimes)), "a": sp.Symbol("a", real=True)}


def _binary_reason(facts: Facts) -> Facts:
    return {"reason": None if facts["form"].is_family else sentence(clause(facts["binary"]))}


def _products(facts: Facts) -> Facts:
    return {"products": facts["eta"] and _abridged(tuple(map(operator.mul, facts["tilt"], facts["eta"])))}


_EXTRAS: dict[str, Callable[[Facts], Facts]] = {
    "better_report": _better_report,
    "strict_error": _strict_error,
    "offset_error": _strict_error,
    "softmax_reduction": _in_probabilities,
    "one_versus_rest": _binary,
    "two_classes": _binary,
    "binary_claim": _binary_reason,
    "tilt": _products,
    "falling_entry": lambda facts: {"joint_set": sp.FiniteSet(*facts["joints"])},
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


def _general(proof: Conclusion) -> Conclusion:
    return proof.general if isinstance(proof, SameArgument) else proof


# These only pass on what their premises show.
_UNTOLD = (Answer, OfSoftmax, reductions.Reduced, properness.StrictlyProper)
_WORKED = (properness.BetterReport, properness.EqualReport, reductions.Tilt)


class Narrator:
    """Lays out the proofs of one document, in which a general argument is given in full only once."""

    def __init__(self, *, after_properness: bool = False) -> None:
        self._told: set[tuple[str, bool]] = set()
        self._told_elsewhere = (
            properness.Padding,
            reductions.BinaryForm,
            *[properness.ProperIsCalibrated] * after_properness,
        )

    def cases(self, proof: Conclusion, conditions: Conditions = ()) -> Iterator[NarratedCase]:
        if not isinstance(proof := _general(proof), ByCases):
            yield self._case(conditions, False, proof, self._parts(proof) if isinstance(proof, Answer) else ())
            return
        for case in proof.cases:
            yield from self.cases(case.conclusion, (*conditions, *case.hypotheses))
        if proof.holds is False and proof.example and not proof.example.hypotheses[0].symbol.is_integer:
            yield from self._instance(proof, ())

    def _instance(self, proof: Conclusion, conditions: Conditions) -> Iterator[NarratedCase]:
        """A worked counterexample, where the argument for a range of a parameter had no numbers."""
        if isinstance(proof, ByCases) and proof.example:
            yield from self._instance(proof.example.conclusion, (*conditions, *proof.example.hypotheses))
        elif isinstance(proof, Answer) and proof.witness and isinstance(proof.argument, _WORKED):
            yield self._case(conditions, True, proof, [_part(proof.argument)])

    def _parts(self, rule: Rule) -> Iterator[tuple[str, Facts]]:
        """Each premise before its use, except that the exchange argument first says what its premises are for."""
        if isinstance(rule, SwapAndSplit):
            yield _part(rule)
            for place, premise in enumerate(rule.parts):
                yield from [("summand", {"place": place})] if rule.summands else []
                yield from self._parts(premise)
            return
        premises = (rule.form,) if isinstance(rule, reductions.BinaryClaim) else rule.premises
        for told in () if isinstance(rule, self._told_elsewhere) else premises:
            yield from self._parts(told)
        if not isinstance(rule, _UNTOLD):
            yield _part(rule)

    def _case(
        self, conditions: Conditions, instance: bool, proof: Conclusion, parts: Iterable[tuple[str, Facts]]
    ) -> NarratedCase:
        spoken = tuple((symbol, as_interval(values)) for symbol, values in conditions)
        steps = tuple(self._shown(name, facts, spoken) for name, facts in parts)
        return NarratedCase(spoken, instance, proof.holds, clause(proof), steps)

    def _shown(self, name: str, facts: Facts, conditions: Conditions) -> tuple[str, Facts, bool]:
        shown = {field: _abridged(_within(fact, conditions)) for field, fact in facts.items()}
        key = name, bool(facts.get("mirror"))
        first = key not in self._told
        self._told.add(key)
        return name, shown | (_EXTRAS[name](facts) if name in _EXTRAS else {}), first


def _part(rule: Rule) -> tuple[str, Facts]:
    """The name of the rule's macro, and its fields together with those of its example."""
    example = rule.example if isinstance(rule, VectorArgument) else None
    return rule.rule, dict.fromkeys(vars(Counterexample(()))) | (vars(example) if example else {}) | dict(rule.items)
