"""The claims about a binary loss, by name. Each module lists its own."""

from collections.abc import Iterable

from symcal.binary.claims import calibration, minimizer, one_versus_rest, properness, shape
from symcal.binary.claims.record import Claim, Decision
from symcal.model.loss import Loss

CLAIMS: dict[str, Claim] = {
    claim.name: claim
    for module in (shape, calibration, minimizer, one_versus_rest, properness)
    for claim in module.CLAIMS
}


def claims_of(loss: Loss, classes: int | str) -> dict[str, Decision]:
    """How each claim that applies is decided."""
    return {
        name: claim.decision if isinstance(claim.decision, Decision) else claim.decision(classes)
        for name, claim in CLAIMS.items()
        if claim.decision is not None and claim.applies_to(loss.prediction)
    }


def in_order(names: Iterable[str]) -> list[str]:
    """As readers see them."""
    return sorted(names, key=lambda name: CLAIMS[name].rank)


def words_of(names: Iterable[str]) -> dict[str, str]:
    """For a table of verdicts, which leaves out the claims that have a section of their own."""
    return {name: CLAIMS[name].words for name in in_order(names) if CLAIMS[name].decision is not None}
