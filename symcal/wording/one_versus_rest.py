"""Why the hypotheses of the one-versus-rest theorem hold or fail."""

from symcal.proof import one_versus_rest as rules
from symcal.wording.binary import optimum
from symcal.wording.numbers import number
from symcal.wording.reason import Reason, joined, say
from symcal.wording.verdicts import clause


@clause.register
def _continuous(proof: rules.ContinuousUpToTheEnds) -> Reason:
    return say("both partial losses equal their limits at every point of $J$")


@clause.register
def _one_minimizer(proof: rules.OneMinimizerThroughout) -> Reason:
    return say("for each $eta$ in $I$, exactly one {v} in $J$ has the least risk", v=proof.variable)


@clause.register
def _increasing(proof: rules.IncreasingThroughout) -> Reason:
    return say("the optimal {v} rises with $eta$ throughout $I$", v=proof.unique.variable)


@clause.register
def _no_function(proof: rules.MinimizerIsNoFunction) -> Reason:
    return say("without a unique minimizer, $g$ is not a function on all of $I$")


@clause.register
def _compact(proof: rules.CompactRange) -> Reason:
    return say("$J$ is compact")


@clause.register
def _confined(proof: rules.NoOptimumAtInfinity) -> Reason:
    return say("towards an infinite end of $J$ the risk stays above $H$")


@clause.register
def _at_infinity(proof: rules.OptimumAtInfinity) -> Reason:
    best = optimum(proof.variable, proof.prediction, proof.side)
    return say("at $eta = {eta}$, {best}", eta=number(proof.eta), best=best)


@clause.register
def _all_four(proof: rules.OneVersusRestHypotheses) -> Reason:
    if proof.ends_at_fault:
        return say("it holds if $eta$ is kept away from {ends}", ends=joined(" and ", proof.ends_at_fault))
    if proof.decisive is not None:
        return say("{why}" if proof.holds is False else "not decided: {why}", why=clause(proof.decisive))
    wording = "the loss is continuous, and for $eta$ from {low} to {high} its one optimal {v} is strictly increasing"
    return say(wording, low=number(proof.low), high=number(proof.high), v=proof.variable)
