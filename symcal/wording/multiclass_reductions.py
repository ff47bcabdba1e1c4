"""Reasons that go through another problem."""

from symcal.proof import multiclass_reductions as rules
from symcal.wording.multiclass import at_example, vector
from symcal.wording.reason import Reason, say
from symcal.wording.verdicts import clause


@clause.register
def _reduced(proof: rules.Reduced) -> Reason:
    if isinstance(proof.reduction, rules.Centred):
        return clause(proof.inner)
    scale = proof.reduction.scale
    scores = say("$s$" if scale == 1 else "$({scale})*s$" if scale.is_Add else "${scale}*s$", scale=scale)
    return say("with $p =$ softmax$({scores})$, {why}", scores=scores, why=clause(proof.inner))


@clause.register
def _level_tilt(proof: rules.LevelTilt) -> Reason:
    return say("it is a calibrated loss with class weights and offsets that cancel")


@clause.register
def _tilt(proof: rules.Tilt) -> Reason:
    wording = "it chooses the class with the largest $c[k]*eta[k]$, where $c = {tilt}$"
    instance = ": class {wrong_class} at $eta = {eta}$" if proof.example else ""
    return at_example(wording + instance, proof, tilt=vector(proof.tilt))


@clause.register
def _ordered(proof: rules.BinaryOrdered) -> Reason:
    return say("it is a one-versus-rest loss in which the likeliest class always has the one highest optimal score")


@clause.register
def _disordered(proof: rules.BinaryDisordered | rules.FewestFailing) -> Reason:
    return say("it is a one-versus-rest loss in which a less likely class can have the highest optimal score")


@clause.register
def _clash(proof: rules.BinaryClash) -> Reason:
    outcome = "the scores {prediction} are optimal and have class {wrong_class} on top"
    if proof.example and proof.example.side:
        outcome = "the least risk is approached with class {wrong_class} on top, as the scores tend to {prediction}"
        outcome += " from the side {side}"
    return at_example("it is a one-versus-rest loss, and at $eta = {eta}$ " + outcome, proof)


@clause.register
def _binary_claim(proof: rules.BinaryClaim) -> Reason:
    point = vector(proof.form.point)
    if not proof.form.is_family:
        return say("it is a binary loss of the prediction {point}, and {why}", point=point, why=clause(proof.binary))
    claim = ("" if proof.holds else "not ") + proof.claim.replace("_", " ")
    return say("it is a binary loss of the prediction {point}, which is {claim}", point=point, claim=claim)
