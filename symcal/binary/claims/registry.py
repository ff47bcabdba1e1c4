"""The claims about a binary loss, by name."""

from collections.abc import Callable
from dataclasses import dataclass

from symcal.binary.analysis import Analysis
from symcal.binary.claims import calibration, minimizer, one_versus_rest, ordering, properness, shape
from symcal.errors import Undecided
from symcal.model.loss import Loss
from symcal.model.verdict import Verdict
from symcal.reals.attempts import optional


@dataclass(frozen=True)
class Claim:
    """`flaw` is None iff the claim holds, and works with free parameters. `verdict` adds the words and the witness."""

    flaw: Callable[[Analysis], object]
    verdict: Callable[[Analysis], Verdict]


def claims_of(loss: Loss, classes: int | str) -> dict[str, Claim]:
    """Those that apply, in the order in which they are reported."""
    consistent = Claim(
        lambda analysis: one_versus_rest.inconsistency(analysis, None if isinstance(classes, str) else classes),
        lambda analysis: one_versus_rest.ovr_consistent(analysis, classes),
    )
    claims = {
        "continuous": Claim(shape.first_jump, shape.continuous),
        "convex": Claim(shape.first_dent, shape.convex),
        "symmetric": Claim(shape.asymmetry, shape.symmetric),
        "calibrated": _or_by(ordering.calibrated, Claim(calibration.miscalibration, calibration.calibrated)),
        "minimizer_unique": _or_by(ordering.increasing, Claim(minimizer.ambiguity, minimizer.minimizer_unique)),
        "minimizer_increasing": _or_by(ordering.increasing, Claim(minimizer.stall, minimizer.minimizer_increasing)),
        "ovr_consistent": _or_by(lambda analysis: ordering.ovr_consistent(analysis, classes), consistent),
    }
    if loss.prediction == "probability":
        claims["proper"] = Claim(properness.lapse, properness.proper)
        claims["strictly_proper"] = Claim(properness.shared_optimum, properness.strictly_proper)
    return claims


def _or_by(sufficient: Callable[[Analysis], Verdict | None], claim: Claim) -> Claim:
    """A sufficient test goes first for a family, whose range it need not split, and last for a single loss."""

    def flaw(analysis: Analysis) -> object:
        return None if optional(lambda: sufficient(analysis)) is not None else claim.flaw(analysis)

    def verdict(analysis: Analysis) -> Verdict:
        try:
            return claim.verdict(analysis)
        except Undecided:
            if (proof := optional(lambda: sufficient(analysis))) is None:
                raise
            return proof

    return Claim(flaw, verdict)
