"""The exercise on label noise: a model learns the probability of the recorded label, and so may need another cut."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from typing import Any, NamedTuple

import sympy as sp

from symcal.documents.derivations.one_versus_rest import decimal, decimals
from symcal.documents.handouts.plan import Item
from symcal.documents.handouts.subjects import Subject, evaluated
from symcal.documents.handouts.variants import PROBABILITIES, chosen, easiest
from symcal.errors import InputError
from symcal.proof.steps import Statement, chain
from symcal.proof.written import Factors, Terms
from symcal.reals import sign_of
from symcal.reals.algebra.forms import Bound
from symcal.symbolic.symbols import HALF, eta

_RATES = tuple(sp.Rational(tenths, 10) for tenths in (4, 1, 3, 0, 2))


class Flips(NamedTuple):
    """The chances that a positive and a negative label are recorded wrongly."""

    pos: sp.Expr
    neg: sp.Expr

    @property
    def slope(self) -> sp.Expr:
        return 1 - self.pos - self.neg

    def recorded(self, probability: sp.Expr) -> sp.Expr:
        return self.neg + self.slope * probability

    @property
    def crossing(self) -> sp.Expr:
        """The clean probability at which both recorded labels are equally likely."""
        return (HALF - self.neg) / self.slope

    def misleads(self, probability: sp.Expr) -> bool:
        return sign_of(self.recorded(probability) - HALF) * sign_of(probability - HALF) < 0


def _numbers(item: Item, subject: Subject, turn: int) -> tuple[Flips, sp.Expr]:
    """If possible, the noise turns the decision round at this probability, and the numbers are round."""
    rates = [Flips(*item.flips)] if item.flips else [Flips(*pair) for pair in permutations(_RATES, 2)]
    pairs = [(flips, at) for at in (PROBABILITIES if item.eta is None else [item.eta]) for flips in rates]
    wishes: list[Callable[[Flips, sp.Expr], Any]] = [
        lambda flips, at: flips.recorded(at) != HALF,
        lambda flips, at: flips.misleads(at),
        lambda flips, at: (100 * flips.recorded(at)).is_Integer,
        lambda flips, at: item.flips or item.eta or (20 * flips.recorded(at)).is_Integer,
        lambda flips, at: item.flips or flips.crossing.q < 10,
    ]
    for is_good in wishes:
        pairs = [pair for pair in pairs if is_good(*pair)] or pairs
    return chosen(easiest(pairs, lambda pair: _best(subject, pair[0].recorded(pair[1]))), turn)


def _best(subject: Subject, probability: sp.Expr) -> Bound:
    return subject.analysis.envelope.at(at := subject.at(probability)).attained[0].position(at)


def noise(item: Item, subject: Subject, turn: int) -> tuple[dict[str, Any], dict[str, Any]]:
    verdicts, formula = subject.facts["verdicts"], subject.facts["results"]["minimizer"]
    if not (verdicts["calibrated"].holds and verdicts["minimizer_increasing"].holds and formula):
        wanted = "a calibrated loss whose minimizer increases and has a short closed form"
        raise InputError(f"this kind of exercise needs {wanted}")
    flips, at = _numbers(item, subject, turn)
    pos, neg, kept, slope = decimals((*flips, 1 - flips.pos, flips.slope))

    def line(probability: sp.Expr) -> sp.Expr:
        return Terms(neg, Factors(slope, probability)) if neg else Factors(slope, probability)

    def recorded(probability: sp.Expr) -> Statement:
        return chain(line(decimal(probability)), "=", decimal(flips.recorded(probability)))

    def best(probability: sp.Expr) -> Statement:
        return evaluated("g", formula, _best(subject, flips.recorded(probability)), flips.recorded(probability))

    mixture = Terms(Factors(kept, eta), Factors(neg, 1 - eta))
    low, high = sorted((HALF, min(max(flips.crossing, sp.S.Zero), sp.S.One)))
    return {"eta": decimal(at), "pos_flip": pos, "neg_flip": neg}, {
        "line": chain(mixture if neg else line(eta), "=", line(eta)),
        "noisy": recorded(at),
        "value": best(at),
        "side": sign_of(flips.recorded(at) - HALF),
        "clean_side": sign_of(at - HALF),
        "crossing": flips.crossing,
        "wrong_between": None if low == high else (low, high),
        "wrong_range": sp.Interval(low, high, flips.crossing >= 0, flips.crossing <= 1),
        "noisy_half": recorded(HALF),
        "cuts": [best(HALF)],
    }
