"""The answer to a comparison."""

from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp

from symcal.errors import Undecided
from symcal.model.loss import Loss
from symcal.model.vector_loss import VectorLoss
from symcal.report import serialize
from symcal.report.base import SCHEMA

Relation = Literal["equal", "equivalent", "different"]


@dataclass(frozen=True)
class Comparison:
    """`relation` is "equal", "equivalent", "different", or None if that was not decided.

    Unless they are different, `second = scale*first + offset` with `scale > 0` and one of `offsets` for each label, so
    both have the same minimizers. The `witness` of a difference has a `label`, a `prediction`, and the values `first`
    and `second` there. Binary labels are +1 and -1, in that order.
    """

    relation: Relation | None
    reason: str
    scale: sp.Expr | None = None
    offsets: tuple[sp.Expr, ...] | None = None
    witness: dict[str, Any] | None = None
    losses: tuple[Loss | VectorLoss, ...] = field(default=(), compare=False)

    def __bool__(self) -> bool:
        """Whether they are equal or equivalent."""
        if self.relation is None:
            raise Undecided(self.reason)
        return self.relation != "different"

    def to_dict(self) -> dict[str, Any]:
        """What `symcal compare --json` prints."""
        facts = {name: serialize.value(getattr(self, name)) for name in ("scale", "offsets", "witness")}
        losses = [serialize.loss(loss) for loss in self.losses]
        return {"schema": SCHEMA, "losses": losses, "relation": self.relation, "reason": self.reason, **facts}

    def __repr__(self) -> str:
        return f"<{self.relation or 'undecided'}: {self.reason}>"
