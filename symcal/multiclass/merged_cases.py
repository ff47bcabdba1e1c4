"""Putting together the values of a parameter that have the same proof."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symcal.model.verdict import Verdict
from symcal.proof.steps import Named, Statement, Step

# Steps that only add a numeric example to a proof that is complete without them.
_EXAMPLES = ("better_report", "equal_report")


def _is_instance(general: Any, special: Any, value: dict[sp.Symbol, sp.Expr]) -> bool:
    """True only if putting in the value turns the one piece of a proof into the other."""
    if isinstance(general, Named) and isinstance(special, Named):
        return _is_instance(general.value, special.value, value)
    if isinstance(general, sp.Basic) and isinstance(special, sp.Basic):
        instance = general.xreplace(value)
        both = isinstance(instance, sp.Expr) and isinstance(special, sp.Expr)
        return bool(instance == special or (both and sp.expand(sp.together(instance - special)) == 0))
    if isinstance(general, Step | Statement) and type(general) is type(special):
        return _is_instance(tuple(vars(general).values()), tuple(vars(special).values()), value)
    if isinstance(general, tuple) and isinstance(special, tuple) and len(general) == len(special):
        return all(_is_instance(one, other, value) for one, other in zip(general, special, strict=True))
    return bool(general == special)


def covers(general: Verdict, special: Verdict, value: dict[sp.Symbol, sp.Expr]) -> bool:
    steps = tuple(part for part in special.steps if part.rule not in _EXAMPLES) or special.steps
    return general.holds is special.holds and _is_instance(general.steps, steps, value)


def grouped(symbol: sp.Symbol, cases: Sequence[tuple[sp.Set, Verdict]]) -> list[tuple[sp.Set, Verdict]]:
    groups: list[tuple[sp.Set, Verdict]] = []
    for values, verdict in sorted(cases, key=lambda case: isinstance(case[0], sp.FiniteSet)):
        value = {symbol: values.args[0]} if isinstance(values, sp.FiniteSet) else {}
        for place, (others, general) in enumerate(groups):
            if verdict.steps and covers(general, verdict, value):
                groups[place] = sp.Union(others, values), general
                break
        else:
            groups.append((values, verdict))
    return sorted(groups, key=lambda group: (float(group[0].inf), float(group[0].sup)))
