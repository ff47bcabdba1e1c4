"""The findings about a loss of a whole vector of scores or probabilities."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import count
from typing import Any

import sympy as sp

from symcal.errors import InputError, Undecided
from symcal.model.costs import TopK
from symcal.model.target import CLASSIFICATION, Target
from symcal.model.vector_loss import VectorLoss, index, with_symbols
from symcal.model.verdict import Verdict
from symcal.multiclass import closed_forms
from symcal.multiclass.bayes_risk import as_number, optimum, regret
from symcal.multiclass.calibration import calibrated_with_advice
from symcal.multiclass.decoding import Ties, probability_vector, read_vector
from symcal.multiclass.example import VectorExample, example
from symcal.multiclass.noise_tolerance import noise_tolerant
from symcal.multiclass.problem import Problem
from symcal.multiclass.properness import proper
from symcal.multiclass.quantifiers import Claim, for_all
from symcal.reading.parameters import bind
from symcal.reals import sign_of
from symcal.report.base import NEEDS_NOISE, finding, verdict_finding
from symcal.report.curve import Curve
from symcal.report.vector_transfer import TRANSFER_CURVES, VectorTransfer
from symcal.wording.multiclass import past_fixed_limit
from symcal.wording.verdicts import verdict

MAX_CLASSES = 100_000


_OUR_NAMES = re.compile(r"[qt]|eps|eta|(eta|s|p)_([jky]|\d+)")
# Results are written in these, so a reader could not tell a parameter from them.
_ENTRIES = re.compile(r"(eta|s|p)_[1-9]\d*")


class _Namesake(sp.Symbol):  # type: ignore[misc]
    """A parameter that only shares its name with one of our variables, such as the q of `(1 - p[y]**q)/q`."""


def _without_clashes(loss: VectorLoss, target: Target) -> tuple[VectorLoss, Target]:
    symbols = [parameter.symbol for parameter in loss.parameters]
    fresh = {symbol: _Namesake(symbol.name, real=True) for symbol in symbols if _OUR_NAMES.fullmatch(symbol.name)}
    told: list[str] = []
    for symbol in (symbol for symbol in symbols if _ENTRIES.fullmatch(symbol.name)):
        bindings = bind({symbol.name: sp.S.Reals}, {each.name for each in symbols})
        fresh[symbol] = bindings.values[symbol.name]
        told += bindings.notes
    fresh |= _other_indices(loss.formula, loss)
    return with_symbols(loss, fresh, told) if fresh else loss, target.with_values(fresh)


def _other_indices(formula: sp.Expr, loss: VectorLoss) -> dict[sp.Symbol, sp.Symbol]:
    """A new letter for each index of a sum that has the name of a parameter."""
    names, symbols = {parameter.symbol.name for parameter in loss.parameters}, formula.atoms(sp.Symbol)
    taken = names | {symbol.name for symbol in symbols}
    spare = (name for size in count(1) for letter in "jimn" if (name := letter * size) not in taken)
    return {index(name): index(next(spare)) for name in sorted(names - {"y", "K"}) if index(name) in symbols}


class VectorRegret(Curve):
    """`regret(eta, prediction)` is the risk of the prediction less the Bayes risk."""

    def __call__(self, x: Any, prediction: Any = None) -> sp.Expr:
        return super().__call__((x, prediction))


class VectorReport(VectorTransfer):
    """With `classes="K"`, the verdicts are about every K, and the length of a vector says which K it is for."""

    _claims: tuple[str, ...] = ("calibrated", "proper", "strictly_proper")
    _curves: tuple[str, ...] = ("bayes_risk", "regret")

    def __init__(
        self, loss: VectorLoss, *, classes: int | str = 3, timeout: float | None = 10, target: Target = CLASSIFICATION
    ) -> None:
        if loss.classes not in (None, classes):
            asked = "every K" if classes == "K" else f"K = {classes}"
            raise InputError(f"this loss is written for {loss.classes} classes, so it cannot be analysed for {asked}")
        loss, target = _without_clashes(loss, target)
        super().__init__(loss, classes=classes, timeout=timeout, target=target)
        self._size = classes if isinstance(classes, int) else None
        self._problem = Problem(loss, self._size, target=target)
        self._curves += TRANSFER_CURVES * self._problem.concrete
        if not self._problem.has_entry_per_label:
            self._claims = tuple(name for name in self._claims if not name.endswith("proper"))
        if target.noise is not None:
            self._claims = (self._claims[0], "noise_tolerant", *self._claims[1:])

    def _decide(self, claim: Claim) -> Verdict:
        if (self._size or 0) > MAX_CLASSES:
            raise Undecided(past_fixed_limit(MAX_CLASSES))
        is_concrete = self._problem.concrete
        return verdict(claim(self._problem) if is_concrete else for_all(self.loss, self._size, claim, self._target))

    def _properness(self, name: str) -> Verdict:
        if self.loss.prediction != "probability":
            raise InputError(f"{name} is a claim about losses of probabilities, and this loss takes scores")
        if not self._problem.has_entry_per_label:
            raise InputError(f"{name} is a claim about losses of one probability for each class")
        strictly = name == "strictly_proper"
        return self._decide(lambda problem: proper(problem.mixed.with_target(CLASSIFICATION), strictly=strictly))

    @verdict_finding
    def calibrated(self) -> Verdict:
        """For every eta, each near-optimal prediction has only likeliest classes on top."""
        return self._decide(calibrated_with_advice)

    @verdict_finding
    def noise_tolerant(self) -> Verdict:
        """The noise only multiplies the loss by a positive number, and adds a constant for each label."""
        if self._target.noise is None:
            raise InputError(NEEDS_NOISE)
        return self._decide(noise_tolerant)

    @verdict_finding
    def proper(self) -> Verdict:
        """Reporting p = eta is always optimal."""
        return self._properness("proper")

    @verdict_finding
    def strictly_proper(self) -> Verdict:
        """Reporting p = eta is always the only optimum."""
        return self._properness("strictly_proper")

    def _read_eta(self, eta: Any) -> tuple[int, tuple[sp.Expr, ...]]:
        """The number of classes, and the distribution of the outcomes."""
        each = self._target.outcomes(1)
        vector = probability_vector(eta, self._size if each == 1 else None)
        labels = self._size or max(len(vector) // each, 2)
        if each > 1 and len(vector) != labels * each:
            order = "the classes with the expert wrong, and then with the expert right"
            raise InputError(f"eta needs two entries for each class, but has {len(vector)}: {order}")
        if isinstance(costs := self._target.costs, TopK) and labels <= costs.k:
            raise InputError(f"top({costs.k}) needs more than {costs.k} classes, but eta has {labels} entries")
        return labels, vector

    def _at(self, eta: Any) -> tuple[Problem, tuple[sp.Expr, ...]]:
        if self.loss.parameters:
            names = ", ".join(parameter.symbol.name for parameter in self.loss.parameters)
            raise InputError(f"a number needs a value for every parameter, and {names} has none")
        labels, vector = self._read_eta(eta)
        return (self._problem if self._size else Problem(self.loss, labels, target=self._target)).mixed, vector

    def _formula(self, find: Callable[[Problem], sp.Expr | None]) -> Callable[[], sp.Expr | None]:
        def formula() -> sp.Expr | None:
            found = self._problem.has_entry_per_label and closed_forms.for_all_values(self.loss, self._size, find)
            if not isinstance(found, sp.Expr):
                return None
            return closed_forms.under_noise(found.xreplace(_other_indices(found, self.loss)), self._problem)

        return formula

    @finding
    def bayes_risk(self) -> Curve:
        """The least conditional risk H(eta), for a sequence eta."""
        return Curve(
            self,
            "bayes_risk",
            lambda eta: as_number(optimum(*self._at(eta))),
            self._formula(closed_forms.bayes_formula),
        )

    @finding
    def regret(self) -> VectorRegret:
        """`regret(eta, prediction)`. It has a formula where it is a Bregman divergence."""

        def evaluate(arguments: tuple[Any, Any]) -> sp.Expr:
            problem, eta = self._at(arguments[0])
            read = probability_vector if problem.domain == "simplex" else read_vector
            prediction = read(arguments[1], problem.outputs, "the prediction")
            if any(entry.is_infinite for entry in prediction):
                raise InputError("the scores of the prediction must be finite")
            if problem.domain == "zero sum" and sign_of(sp.Add(*prediction)):
                raise InputError(f"the scores must add up to 0, but they add up to {sp.Add(*prediction)}")
            return regret(problem, eta, prediction)

        return VectorRegret(self, "regret", evaluate, self._formula(closed_forms.regret_formula))

    def example(self, eta: Any, *, ties: Ties = "first") -> VectorExample:
        """An optimal prediction at eta, and the action it chooses. `ties` is "first", "last" or an order of them."""
        with self._working():
            return example(*self._at(eta), ties)
