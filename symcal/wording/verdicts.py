"""From a proof to a verdict. Each kind of conclusion is worded by a function that is registered with `clause`."""

from functools import singledispatch
from importlib import import_module

from symcal.errors import Undecided
from symcal.model.verdict import Verdict
from symcal.proof.rules import Conclusion, NotDecided
from symcal.wording.reason import Reason, say, sentence


@singledispatch
def clause(conclusion: Conclusion) -> Reason:
    """Why it holds or fails, with no capital and no full stop.

    The rules of `proof/x.py` are worded in `wording/x.py`, which is loaded when the first of them is met.
    """
    import_module(type(conclusion).__module__.replace(".proof.", ".wording."))
    if (worded := clause.dispatch(type(conclusion))) is clause.dispatch(object):
        raise NotImplementedError(f"{type(conclusion).__name__} has no wording")
    return worded(conclusion)


@clause.register
def _not_decided(conclusion: NotDecided) -> Reason:
    return say("{obstacle}", obstacle=conclusion.obstacle)


def verdict(proof: Conclusion) -> Verdict:
    reason = say("not decided: {why}", why=clause(proof)) if isinstance(proof, NotDecided) else clause(proof)
    steps = () if isinstance(proof, NotDecided) else proof.steps
    holds_on, fails_on = proof.regions or (None, None)
    return Verdict(proof.holds, sentence(reason), proof.witness, steps, holds_on, fails_on, proof)


def not_decided(failure: Undecided) -> NotDecided:
    return NotDecided(failure.args[0])
