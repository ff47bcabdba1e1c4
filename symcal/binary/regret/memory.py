"""Results that several findings share."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from symcal.binary.analysis import Analysis

Result = TypeVar("Result")


def remembered(derive: Callable[[Analysis], Result]) -> Callable[[Analysis], Result]:
    """The result is kept with the analysis, and goes when that goes."""

    @wraps(derive)
    def recall(analysis: Analysis) -> Result:
        known = analysis.field.cache("scoring")
        if derive not in known:
            known[derive] = derive(analysis)
        result: Result = known[derive]
        return result

    return recall
