"""The predictions at which a function is tried, and the comparison of a traced formula with it there."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.reading.parameters import sample

Numbers = NDArray[np.float64]
Evaluator = Callable[..., Any]

# No breakpoint of a loss is likely to lie on one of these. Breakpoints are tried too, where floats hold them exactly.
INSIDE = (0.0731, 0.2113, 0.3719, 0.5437, 0.6871, 0.8209, 0.9613)
_NEAR_ENDS = (1.3e-3, 1.7e-5, 0.0271, 0.9871, 1 - 1.1e-3, 1 - 1.9e-5)
_OUTSIDE = (1.137, 1.618, 2.317, 3.143, 4.771, 7.389, 11.09)
_ROUND = (0.0, 0.25, 0.5, 0.75, 1.0, 2.0, -0.5, -1.0, -2.0)
_FAR = (1.3e-9, 1 - 1.7e-9, 1.1e-14, 1 - 1.1e-14, 19.7, -19.7, 61.3, -61.3, 307.1, -307.1)
_HUGE = (1.3e4, -1.3e4, 1.7e9, -1.7e9, 1.3e-60, 1.1e-300)
# NumPy code may compute in single precision.
_TOLERANCE = 2e-6
_DIGITS = 60


def scalars(low: sp.Expr, high: sp.Expr) -> list[float]:
    """Generic points of [low, high]."""
    points = _within(low, high, [sign * x for x in (*INSIDE, *_NEAR_ENDS, *_OUTSIDE) for sign in (1, -1)])
    return points + inside(low, high) if len(points) < 2 * len(INSIDE) and (low, high) != (0, 1) else points


def breakpoints(low: sp.Expr, high: sp.Expr, formulas: Sequence[sp.Expr]) -> list[float]:
    """Round numbers, and a point on either side of each place where the formulas change case."""
    sides = [side for formula in formulas for test in formula.atoms(sp.Rel) for side in test.args]
    ends = sorted({float(side) for side in sides if side.is_number and side.is_finite})
    return _within(low, high, [*_ROUND, *(end * (1 + step) for end in ends if end for step in (-1.3e-4, 1.3e-4))])


def far(low: sp.Expr, high: sp.Expr, *, huge: bool = False) -> list[float]:
    return _within(low, high, _FAR + _HUGE * huge)


def _within(low: sp.Expr, high: sp.Expr, points: Sequence[float]) -> list[float]:
    a, b = float(low), float(high)
    return [x for x in points if a <= x <= b]


def near_ends(values: sp.Set) -> list[sp.Expr]:
    """Values of a parameter on both sides of its sample, in order."""
    middle = sample(values)
    ends = [middle + 6 * sp.sign(end) if end.is_infinite else end for end in (values.inf, values.sup)]
    tries = [((middle + 9 * end) / 10, end, middle) for end in ends]
    return [next(value for value in each if values.contains(value) == sp.true) for each in tries]


def inside(low: sp.Expr, high: sp.Expr) -> list[float]:
    """A few harmless points, within (0, 1) if the range allows."""
    a, b = float(low), float(high)
    if a <= 0 and b >= 1:
        return list(INSIDE)
    a, b = (a if a > -math.inf else b - 1), (b if b < math.inf else a + 1)
    return [a + (b - a) * x for x in INSIDE]


def vectors(classes: int, prediction: Prediction, count: int, scales: Sequence[float] = (0.4, 1, 2.5)) -> list[Any]:
    random = np.random.default_rng(classes)
    return [_predicted(random.normal(size=classes) * scales[k % len(scales)], prediction) for k in range(count)]


def far_vectors(classes: int, prediction: Prediction) -> list[Any]:
    """Confident predictions, which are right for one label and wrong for the others."""
    return vectors(classes, prediction, 6, (5, 9, 19, 47, 211, 1.3e5 if prediction == "score" else 13))


def _predicted(scores: Numbers, prediction: Prediction) -> Numbers:
    powers = np.exp(scores - scores.max())
    return scores if prediction == "score" else powers / powers.sum()


@lru_cache(maxsize=256)
def evaluator(formula: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> Evaluator:
    """The value at a point to many digits, or nan where it is not real."""
    # Many are never called, such as those that only explain a difference.
    compiled = cache(lambda: sp.lambdify(symbols, formula.xreplace({sp.zoo: sp.nan}), "mpmath", docstring_limit=0))

    def value(point: Any, digits: int = _DIGITS) -> Any:
        function = compiled()
        with mpmath.workdps(digits):
            try:
                return mpmath.mpf(function(*map(mpmath.mpf, np.atleast_1d(point).tolist())))
            except (TypeError, ValueError, ArithmeticError):
                return mpmath.nan

    return value


def slope(value: Evaluator, point: Any, direction: Any = 1.0) -> float:
    """The derivative along a direction."""
    pairs = list(zip(np.atleast_1d(point).tolist(), np.atleast_1d(direction).tolist(), strict=True))
    with mpmath.workdps(4 * _DIGITS):
        step = mpmath.mpf(10) ** -_DIGITS
        ahead, behind = (value([x + sign * step * d for x, d in pairs], 4 * _DIGITS) for sign in (1, -1))
        return float((ahead - behind) / (2 * step))


def agree(a: Any, b: Any) -> bool:
    """Whether two of the code's outputs are equal up to rounding, or both missing."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    is_close = np.abs(a - b) - _TOLERANCE * np.abs(b) <= 1e-11
    return bool((is_close | (a == b) | (np.isnan(a) & np.isnan(b))).all())


def ignores_input(curve: Numbers) -> bool:
    """Whether the values, as far as there are any, are all the same."""
    finite = curve[np.isfinite(curve)]
    return agree(finite, finite[:1])


def close(a: float, b: float, noise: float = 0.0) -> bool:
    return abs(a - b) <= 5e-7 * abs(b) + 1e-11 + noise


def alike(a: float, b: float) -> bool:
    """Whether nothing shows two slopes to differ."""
    return not abs(a - b) > 1e-6 * abs(b) + 1e-9


def first_difference(
    found: Callable[[Any], float], raw: Evaluator, actual: Callable[[Any], float], points: Sequence[Any]
) -> tuple[Any, float, float] | None:
    """A point where the code and a formula differ by more than the code's rounding explains.

    `raw` is the formula as the code computes it. Evaluated with the precision of a float, it shows that rounding.
    """
    for point in points:
        if not math.isfinite(expected := actual(point)):
            continue
        value = float(found(point))
        if not close(value, expected):
            is_single = actual(point * (1 + 1e-11)) == expected
            precisions = (5, 6, 7) if is_single else (11, 12, 13)
            noise = 4 * max(float(abs(raw(point, digits) - raw(point))) for digits in precisions)
            if math.isnan(value) or not close(value, expected, math.inf if math.isnan(noise) else noise):
                return point, value, expected
    return None


def shown(point: Any) -> str:
    return np.array2string(np.array(point), precision=6, separator=", ")


def mismatch(what: str, label: int | None, point: Any, value: float, expected: float) -> InputError:
    return InputError(
        f"the traced {what} does not match the code: at the prediction {shown(point)}"
        + ("" if label is None else f" and the label {label}")
        + f" it gives {value:.10g}, and the code {expected:.10g}. The code may keep state, depend on overflow, "
        "or compute with something that tracing cannot see; give the loss as a formula instead"
    )
