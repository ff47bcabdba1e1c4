"""Why swapping two entries, or splitting a tie, improves a wrong prediction."""

from symcal.proof import multiclass_exchange as rules
from symcal.wording.reason import Reason, say
from symcal.wording.verdicts import clause

_SEPARABLE = "the loss is $f(p[y]) + sum h(p[k])$ with $f$ decreasing"
_BY_FORM = {
    rules.FallingEntry: _SEPARABLE + ", so moving probability to a likelier class lowers the risk",
    rules.NormalizedEntry: "the loss falls in $p[y]$ when its symmetric normalizer is held fixed, "
    "so a likelier class gets more probability",
    rules.FallingScore: "the loss is $f(s[y]) + sum h(s[k])$ on scores of sum zero, "
    "with $f$ decreasing and both differentiable",
    rules.SmoothPairwise: "the loss compares pairs of scores through a nonincreasing $phi$ "
    "that falls at 0 and has no convex corner",
    rules.Penalty: "it is a calibrated loss plus a smooth penalty that treats all scores alike",
}


@clause.register
def _swap_and_split(proof: rules.SwapAndSplit) -> Reason:
    last = proof.parts[-1]
    if proof.summands and not isinstance(last, rules.Penalty):
        return say("it is a sum of two losses of the differences between scores, and the same moves lower both")
    if isinstance(last, rules.FallingEntry) and last.mirror:
        return say(_SEPARABLE + " up to $1/2$ and $f(q) > f(1 - q)$ below $1/2$")
    return say(_BY_FORM[type(last)])
