"""The partial losses of binary code, and what gradient descent on it minimizes."""

from collections.abc import Mapping
from functools import cache, partial

import sympy as sp

from symcal.errors import InputError
from symcal.reading.code import probes
from symcal.reading.code.calling import Caller, Failed
from symcal.reading.code.tidy_branches import tidy


class Partials:
    def __init__(
        self, caller: Caller, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Mapping[sp.Symbol, sp.Set]
    ) -> None:
        self.caller, self.x, self.low, self.high = caller, x, low, high
        self.tidy = partial(tidy, x=x, low=low, high=high, ranges=ranges, limits_at_ends=x.name == "q")
        self.samples = dict(caller.free.values())
        self.sample = probes.inside(low, high)[2]
        self._evaluator = cache(lambda formula: probes.evaluator(formula.xreplace(self.samples), [x]))

    def value(self, label: int, factor: sp.Expr) -> sp.Expr:
        """The formula for one label, checked against the code."""
        raw = factor * self.caller.formula(self.x, self.sample, label)
        formula = self.tidy(raw)
        # At an end of [0, 1] a formula may have only a limit, where the code has a guard.
        points = probes.scalars(self.low, self.high, breakpoints=True)
        points = [x for x in points if self.x.name != "q" or 0 < x < 1]
        difference = probes.first_difference(
            self._evaluator(formula),
            self._evaluator(raw),
            lambda x: float(factor) * self.caller.value(x, label),
            points,
        )
        if difference is not None:
            raise probes.mismatch("formula", label if self.caller.function.label else None, *difference)
        return formula

    def trained_slope(self, formula: sp.Expr, label: int, factor: sp.Expr) -> sp.Expr | None:
        """The gradient that PyTorch computes, if it is not the derivative of the formula."""
        caller, copies = self.caller, self.caller.layout.copies
        if caller.layout.library != "torch":
            return None

        def actual(x: float) -> float:
            try:
                return float(factor) * float(caller.values([x] * copies, [label] * copies, gradient=True).sum())
            except Failed:
                return float("nan")

        derivative = partial(probes.slope, self._evaluator(formula))
        scale = 1 / self.x if caller.logarithms else 1  # The gradient is by log(q).
        per_unit = self._evaluator(sp.sympify(scale))
        points = probes.scalars(self.low, self.high)
        mild = [x for x in points if 0.02 < abs(x) < 4 and abs(x - 1) > 0.01]
        if not caller.seen.cuts_gradient and all(probes.alike(actual(x) * per_unit(x), derivative(x)) for x in mild):
            return None
        raw = factor * scale * caller.formula(self.x, self.sample, label, gradient=0)
        traced = self._evaluator(raw)
        difference = probes.first_difference(traced, traced, lambda x: actual(x) * float(per_unit(x)), points)
        if difference is not None:
            raise probes.mismatch("gradient", label, *difference)
        far = probes.scalars(self.low, self.high, far=True)
        if all(not abs(traced(x, 240) - derivative(x)) > 1e-9 * abs(derivative(x)) + 1e-100 for x in far):
            return None
        if (slope := self.tidy(raw)) == 0:
            raise InputError(
                "no gradient reaches the prediction, so training on this code would minimize nothing; "
                "remove the detach or no_grad, or give the loss as a formula"
            )
        return slope
