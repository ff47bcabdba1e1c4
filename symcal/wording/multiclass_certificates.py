"""What the exact procedures found, each in a clause."""

from symcal.proof import multiclass_certificates as rules
from symcal.wording.multiclass import at_example, register
from symcal.wording.reason import Reason
from symcal.wording.verdicts import clause

_OPTIMAL = "at $eta = {eta}$ the prediction {prediction} is optimal and has class {wrong_class} on top"
_WORDINGS = {
    rules.Unbounded: "the loss is not bounded below: at $eta = {eta}$ the Bayes risk is $-oo$",
    rules.OptimalVertex: _OPTIMAL,
    rules.Subgradient: _OPTIMAL,
    rules.MultiplierTie: _OPTIMAL,
    rules.VertexCertificates: "the loss is piecewise linear, "
    "and each of its vertices is optimal only where its top classes are likeliest",
    rules.StrictError: "at $eta = {eta}$ the prediction {prediction} has class {wrong_class} on top, "
    "and beats every prediction that has the likeliest class there",
    rules.OffsetError: "the offsets put class {wrong_class} on top of a nearly optimal prediction at $eta = {eta}$",
    rules.QuadraticScores: "the risk is a positive definite quadratic, "
    "and its minimizer orders the classes as $eta$ does",
}
register(_WORDINGS)


@clause.register
def _escape(proof: rules.Escape) -> Reason:
    best = "direction {direction}" if proof.example and proof.example.direction else "prediction {prediction}"
    return at_example("at $eta = {eta}$ the " + best + " is best, and has class {wrong_class} on top", proof)
