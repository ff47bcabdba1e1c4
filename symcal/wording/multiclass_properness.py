"""Why a loss of a vector of probabilities is proper, or is not."""

from symcal.proof import multiclass_properness as rules
from symcal.wording.multiclass import at_example, register
from symcal.wording.reason import Reason, say
from symcal.wording.verdicts import clause

_BREGMAN = "the regret is a sum of Bregman divergences, one for each class"
_WORDINGS = {
    rules.Drifting: "the function $q*f'(q) + h'(q)$ is not constant, "
    "so the truth is not even a stationary point of the risk",
    rules.PositiveWeight: _BREGMAN,
    rules.FlatWeight: _BREGMAN,
    rules.TwoNegativeWeights: "the function $f$ rises somewhere below $1/2$, "
    "and with two classes there the truth is no minimum",
    rules.VanishingWeight: "a class of small probability has too little weight to make up for a negative one",
    rules.TwoClassDrift: "the slope of the risk at the truth is not always zero",
    rules.Holder: "the regret is the slack in Hoelder's inequality, which is zero only at $p = eta$",
    rules.ConcaveRule: "the truth is a stationary point and its risk is concave, so the regret is a Bregman divergence",
    rules.QuadraticRule: "the regret is a sum of squares of linear forms in $p - eta$",
    rules.BetterReport: "at $eta = {eta}$ the report {prediction} costs less than the truth",
    rules.ProperIsCalibrated: "the rule is strictly proper and continuous, "
    "so a nearly optimal report is close to $eta$",
}
register(_WORDINGS)


@clause.register
def _outweighed(proof: rules.Outweighed) -> Reason:
    if proof.proper:
        return say("the positive weights of the other classes outweigh the negative one, so the Bayes risk is concave")
    return say("the other classes do not always outweigh the negative weight, so the risk of the truth is not concave")


@clause.register
def _two_class_weight(proof: rules.TwoClassWeight) -> Reason:
    if proof.proper:
        return say("the risk falls until $p$ reaches $eta$ and rises after it")
    return say("where the loss rises in $p[y]$, the truth is a local maximum of the risk")


@clause.register
def _strictly_proper(proof: rules.StrictlyProper) -> Reason:
    why = clause(proof.theorem)
    if isinstance(proof.theorem, rules.Outweighed | rules.TwoClassWeight):
        return say("{why}, and the only optimum is $p = eta$", why=why)
    return why if isinstance(proof.theorem, rules.Holder) else say("{why}, zero only at $p = eta$", why=why)


@clause.register
def _equal_report(proof: rules.EqualReport) -> Reason:
    if proof.example is None:
        return say("the rule is proper, but other reports cost no more than the truth")
    return at_example("at $eta = {eta}$ the report {prediction} costs no more than the truth", proof)


@clause.register
def _padding(proof: rules.Padding) -> Reason:
    wording = "the counterexample for $K = {classes}$ still works when classes of probability zero are added"
    return say(wording, classes=proof.classes)
