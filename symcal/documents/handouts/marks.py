"""The marking scheme: an exercise's points, shared among the stages of its solution."""

from collections.abc import Sequence

# A stage is the name of its macro in handouts/marks.tex, with its weight.
Stage = tuple[str, int]

_MINIMIZING: tuple[Stage, ...] = ("slope", 1), ("minimizer", 2)
_OWN_STAGES: dict[str, tuple[Stage, ...]] = {
    "minimizer": (("value", 1),),
    "regions": (("slopes_at", 1), ("value", 1)),
    "bayes-risk": (("value", 1),),
    "psi": (("psi", 2), ("value", 1)),
    "calibration": (("two_risks", 2), ("calibrated", 2)),
    "properness": (("honesty", 2), ("proper", 2)),
    "divergence": (("divergence", 2), ("value", 1)),
    "costs": (("cheapest", 2), ("cuts", 2)),
    "abstention": (("cheapest", 2), ("cuts", 2)),
    "noise": (("noisy", 2), ("value", 1), ("survival", 2), ("cuts", 1)),
    "decode": (("predictions", 2), ("decision", 1)),
    "counterexample": (("vector", 2), ("refutation", 1)),
}


def shared_out(points: int, stages: Sequence[Stage]) -> list[tuple[int, list[str]]]:
    """Whole points that add up to `points`. A stage too small for a point joins its neighbour."""
    whole, reached, given = sum(weight for _, weight in stages), 0, 0
    rows: list[tuple[int, list[str]]] = []
    waiting = []
    for name, weight in stages:
        waiting.append(name)
        reached += weight
        if (due := (2 * points * reached + whole) // (2 * whole)) > given:
            rows.append((due - given, waiting))
            given, waiting = due, []
    rows[-1][1].extend(waiting)
    return rows


def marking_scheme(kind: str, points: int, *, minimizes: bool, finds_risk: bool) -> list[tuple[int, list[str]]]:
    """Work that an earlier exercise did earns nothing again."""
    stages = [*_MINIMIZING * minimizes, *[("bayes_risk", 2)] * finds_risk, *_OWN_STAGES[kind]]
    return shared_out(points, stages)
