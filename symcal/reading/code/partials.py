"""The partial losses of binary code, and what gradient descent on it minimizes."""

from collections.abc import Mapping
from functools import partial

import sympy as sp

from symcal.errors import InputError
from symcal.reading.code import probes
from symcal.reading.code.batches import BatchReduction
from symcal.reading.code.calling import Caller
from symcal.reading.code.tidy_branches import tidy
from symcal.reading.code.verification import Reading, verify
from symcal.symbolic.symbols import q


class Partials:
    """Traced, tidied and verified when made."""

    def __init__(
        self,
        caller: Caller,
        reduction: BatchReduction,
        x: sp.Symbol,
        low: sp.Expr,
        high: sp.Expr,
        ranges: Mapping[sp.Symbol, sp.Set],
    ) -> None:
        self.x, self.low, self.high = x, low, high
        self.tidy = partial(tidy, x=x, low=low, high=high, ranges=ranges, limits_at_ends=x == q)
        self.sample = probes.inside(low, high)[2]
        raw = {label: factor * caller.formula(x, self.sample, label) for label, factor in reduction.factors.items()}
        self.formulas = {label: self.tidy(formula) for label, formula in raw.items()}
        self.reading = Reading(caller, reduction, [x], self.formulas, raw, ranges)
        # At an end of [0, 1] a formula may have only a limit, where the code has a guard.
        special = [v for v in probes.breakpoints(low, high, list(self.formulas.values())) if x != q or 0 < v < 1]
        verify(self.reading, probes.scalars(low, high), special, probes.far(low, high, huge=True))

    def trained_slope(self, label: int) -> sp.Expr | None:
        """The gradient that the library computes, if it is not the derivative of the formula."""
        caller, factor = self.reading.caller, self.reading.reduction.factors[label]
        if caller.form.library == "numpy":
            return None

        formula, members = self.formulas[label], list(self.reading.members())
        scale = 1 / self.x if caller.logarithms else 1  # The gradient is by log(q).
        points = probes.scalars(self.low, self.high)
        mild = [x for x in points if 0.02 < abs(x) < 4 and abs(x - 1) > 0.01] or points

        def actual(member: Reading, places: list[float]) -> list[float]:
            return (member.gradients(places, label).ravel() / (places if caller.logarithms else 1)).tolist()  # type: ignore[no-any-return]

        if not caller.seen.cuts_gradient and all(
            probes.alike(found, probes.slope(member.evaluator(formula), x))
            for member in members
            for x, found in zip(mild, actual(member, mild), strict=True)
        ):
            return None
        raw = factor * scale * caller.formula(self.x, self.sample, label, gradient=0)
        traced = self.reading.evaluator(raw)
        difference = probes.first_difference(traced, traced, lambda x: actual(self.reading, [x])[0], points)
        if difference is not None:
            raise probes.mismatch("gradient", label, *difference)
        pairs = (
            (member.evaluator(raw)(x, 240), probes.slope(member.evaluator(formula), x))
            for member in members
            for x in points + probes.far(self.low, self.high)
        )
        if not any(abs(found - derivative) > 1e-9 * abs(derivative) + 1e-100 for found, derivative in pairs):
            return None
        if (slope := self.tidy(raw)) == 0:
            raise InputError(
                "no gradient reaches the prediction, so training on this code would minimize nothing; "
                "remove the detach or no_grad, or give the loss as a formula"
            )
        return slope
