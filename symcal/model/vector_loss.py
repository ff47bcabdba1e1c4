"""A multiclass loss: one formula in the label y and a whole vector of scores s or probabilities p."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symcal.model.loss import Parameter, Prediction
from symcal.symbolic.unevaluated import put_together, taken_apart

y, K = sp.symbols("y K", integer=True, positive=True)
# 1 if the expert to whom a case may be deferred is right, and 0 if not.
expert = sp.Symbol("expert", integer=True, nonnegative=True)


def index(name: str) -> sp.Symbol:
    """A bound variable that runs over the classes 1..K."""
    return sp.Symbol(name, integer=True, positive=True)


class Entry(sp.Function):  # type: ignore[misc]
    """The entry of the prediction at a class: `s[k]` or `p[k]`."""

    is_real = True
    is_number = False


class Over(sp.Expr):  # type: ignore[misc]
    """`SumOver(body, k, condition)` and its siblings reduce `body` over the classes k that meet `condition`.

    A comparison used as a number is `Piecewise((1, comparison), (0, True))`.
    """

    is_commutative = True
    is_real = True
    is_number = False

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        body, bound, condition = self.args[:3]
        return set(body.free_symbols | condition.free_symbols) - {bound}


class SumOver(Over):
    pass


class MaxOver(Over):
    pass


class MinOver(Over):
    pass


class KthOver(Over):
    """`KthOver(body, k, condition, rank)` is the value of that rank from the top, counting repeats."""


class Share(sp.Function):  # type: ignore[misc]
    """An entry of the distribution over which a `SimplexMax` runs."""

    is_real = True
    is_number = False


class SimplexMax(sp.Expr):  # type: ignore[misc]
    """The supremum of a formula in the scores and in `Share`, over all distributions of the classes."""

    is_commutative = True
    is_real = True
    is_number = False


@dataclass(frozen=True)
class VectorLoss:
    """`formula` is built from `Entry`, `Over`, `y` and `K`. `classes` is None when the source did not fix K.

    `outputs` is the number of entries, as a formula in K. An `Over` runs over the classes, whatever that number is.
    """

    prediction: Prediction
    formula: sp.Expr
    classes: int | None = None
    sum_to_zero: bool = False
    parameters: tuple[Parameter, ...] = ()
    name: str | None = field(default=None, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    _doubt: str | None = field(default=None, compare=False, repr=False)
    _derivatives: Any = field(default=None, compare=False, repr=False, kw_only=True)
    outputs: sp.Expr = field(default=K, kw_only=True, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"formula": taken_apart(self.formula)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, formula=put_together(state["formula"]))


def with_values(loss: VectorLoss, values: dict[sp.Symbol, sp.Expr]) -> VectorLoss:
    """The member of a family at which some parameters are fixed."""
    free = tuple(parameter for parameter in loss.parameters if parameter.symbol not in values)
    try:
        formula = loss.formula.xreplace(values)
    except (TypeError, ValueError):  # SymPy raises where a maximum or a comparison has no value.
        formula = sp.nan
    return replace(loss, formula=formula, parameters=free)


def with_symbols(loss: VectorLoss, fresh: dict[sp.Symbol, sp.Symbol], notes: Iterable[str]) -> VectorLoss:
    """The same loss in other letters, with notes that say so."""
    parameters = tuple(replace(old, symbol=fresh.get(old.symbol, old.symbol)) for old in loss.parameters)
    return replace(loss, formula=loss.formula.xreplace(fresh), parameters=parameters, notes=(*loss.notes, *notes))
