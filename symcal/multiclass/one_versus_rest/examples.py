"""Worked examples, and counterexamples in friendly fractions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.binary.claims import one_versus_rest
from symcal.binary.envelope.candidates import Candidate
from symcal.errors import Undecided
from symcal.multiclass.example import VectorExample
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.to_sympy import expression, numeric
from symcal.reals.cells import by_value
from symcal.reals.signs.constants import compare
from symcal.runtime.deadline import check_time
from symcal.wording.reason import say
from symcal.wording.verdicts import clause

DENOMINATORS = (10, 20, 12, 8, 25, 40, 50)

Choice = tuple[Form, Candidate]


def _order(left: Choice, right: Choice) -> int:
    """Of two optimal predictions."""
    (first, lower), (second, upper) = left, right
    if lower is not upper:
        return 1 if lower.place > upper.place else -1
    return 0 if lower.kind != "arc" else compare(first, second) * (1 if lower.rising else -1)


def _plainest_first(analysis: Analysis, eta: Form) -> list[Choice]:
    optimal = analysis.envelope.at(eta).optimal
    return [(eta, c) for c in sorted(optimal, key=lambda c: (not c.attained, c.kind not in ("point", "arc")))]


def _worst_choice(analysis: Analysis, eta: Sequence[Form], order: Sequence[int]) -> tuple[int, list[Choice]]:
    """The least likely class that optimal predictions can decode to, counted from 0, and such predictions."""
    options = {entry: _plainest_first(analysis, entry) for entry in eta}
    rank = {label - 1: place for place, label in enumerate(order)}
    # Of equally likely classes, the one that wins ties stands for all.
    preferred = {eta[label - 1]: label - 1 for label in reversed(order)}

    def loses(k: int, winner: int, top: Choice, choice: Choice) -> bool:
        order = _order(choice, top)
        return order < 0 or (order == 0 and rank[k] > rank[winner])

    for winner in sorted(preferred.values(), key=lambda k: (by_value(eta[k]), rank[k])):
        for top in options[eta[winner]]:
            check_time()
            chosen = []
            for k, entry in enumerate(eta):
                choice = top if k == winner else next(filter(partial(loses, k, winner, top), options[entry]), None)
                if choice is None:
                    break
                chosen.append(choice)
            else:
                return winner, chosen
    raise AssertionError("some class has the highest prediction")


def example(analysis: Analysis, eta: Sequence[sp.Expr], order: Sequence[int]) -> VectorExample:
    """Of all optimal predictions, it shows those on which the tie rule does worst."""
    numbers = {entry: analysis.number(entry) for entry in dict.fromkeys(eta)}
    entries = [numbers[entry] for entry in eta]
    winner, chosen = _worst_choice(analysis, entries, order)
    shown = {choice: expression(choice[1].position(choice[0])) for choice in dict.fromkeys(chosen)}
    risks = [analysis.envelope.risk(entry) for entry in numbers.values()]
    if any(isinstance(risk, float) for risk in risks):
        bayes_risk = -sp.oo
    else:
        counts = (list(eta).count(entry) for entry in numbers)
        bayes_risk = numeric(sum((risk * n for risk, n in zip(risks, counts, strict=True)), analysis.field.zero))
    exact = all(candidate.attained or place.is_infinite for (_, candidate), place in shown.items())
    excess = expression(max(numbers.values(), key=by_value) - entries[winner])
    return VectorExample(tuple(eta), tuple(map(shown.get, chosen)), exact, bayes_risk, tuple(order), winner + 1, excess)


def tied_on_top(analysis: Analysis, found: VectorExample) -> int:
    """How many classes share the highest prediction. A limit from one side is written as its point, but is no tie."""
    winner, chosen = _worst_choice(analysis, [analysis.number(entry) for entry in found.eta], found.ties)
    return sum(_order(choice, chosen[winner]) == 0 for choice in chosen)


def _arranged(entries: Sequence[sp.Expr], order: Sequence[int]) -> tuple[sp.Expr, ...]:
    """The first entry goes to the class that wins ties, and so on."""
    places = dict(zip(order, entries, strict=True))
    return tuple(places[label] for label in range(1, len(order) + 1))


def _friendly_entries(classes: int) -> Iterator[tuple[sp.Rational, ...]]:
    """A wrong class, a likeliest one, and the rest as equal as they can be. Distinct positive entries come first."""
    later = []
    for whole in (whole for whole in DENOMINATORS if whole > classes):
        found = []
        for a in range(1, whole + 1):
            for b in range(min(a, whole - a + 1)):
                share, spare = divmod(whole - a - b, max(classes - 2, 1))
                parts = (b, a, *(share + 1 if k < spare else share for k in range(classes - 2)))
                if sum(parts) == whole and max(parts) == a:
                    found.append(parts)
        for parts in sorted(found, key=lambda parts: (-min(parts), parts[0])):
            entries = tuple(sp.Rational(part, whole) for part in parts)
            is_distinct = parts.count(parts[1]) == 1 and (classes > 3 or parts[0] != parts[-1])
            if min(parts) > 0 and is_distinct and 2 * parts[1] != whole:
                yield entries
            else:
                later.append(entries)
    # A loss that only just fails does so next to the uniform vector.
    for share in (2, 3, 4, 5, 10, 20, 50, 100, 1000):
        yield tuple(sp.Rational(part, share * classes) for part in (share - 1, share + 1, *[share] * (classes - 2)))
    yield from sorted(later, key=lambda entries: (0 in entries, entries.count(entries[1])))


def counterexamples(analysis: Analysis, order: Sequence[int]) -> Iterator[VectorExample]:
    """Distinct vectors at which optimal predictions and this tie rule pick a wrong class, the friendliest first."""
    if one_versus_rest.inconsistency(analysis, len(order)) is None:
        return
    number, seen = cache(analysis.number), set()

    def defeats(eta: tuple[sp.Expr, ...]) -> bool:
        entries = list(map(number, eta))
        return compare(entries[_worst_choice(analysis, entries, order)[0]], max(set(entries), key=by_value)) < 0

    for entries in _friendly_entries(len(order)):
        if entries not in seen and defeats(eta := _arranged(entries, order)):
            seen.add(entries)
            yield example(analysis, eta, order)
    if not seen:
        proof = one_versus_rest.decision(len(order)).conclude(analysis)
        assert proof is not None and proof.witness is not None
        a, b, *rest = proof.witness["eta"]
        if not defeats(eta := _arranged((b, a, *rest), order)):
            raise Undecided(say("there is no optimal prediction to show: {why}", why=clause(proof)))
        yield example(analysis, eta, order)
