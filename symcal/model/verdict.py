"""The answer to a claim: proved, refuted with a witness, or undecided with a reason."""

from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symcal.errors import Undecided
from symcal.proof.rules import Conclusion
from symcal.runtime import notebook


@dataclass(frozen=True)
class Verdict:
    """`holds` is True (proved), False (refuted) or None (undecided).

    With one free parameter, `holds_on` and `fails_on` are the sets of its values at which the claim is proved and
    refuted. All of these are views of `proof`.
    """

    holds: bool | None
    reason: str
    witness: dict[str, Any] | None = None
    steps: tuple[Any, ...] = ()
    holds_on: sp.Set | None = None
    fails_on: sp.Set | None = None
    proof: Conclusion | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        if self.holds is None:
            raise Undecided(self.reason)
        return self.holds

    def _repr_markdown_(self) -> str:
        return notebook.show("verdict_markdown", self)

    def __repr__(self) -> str:
        word = {True: "proved", False: "refuted", None: "undecided"}[self.holds]
        return f"<{word}: {self.reason}>"
