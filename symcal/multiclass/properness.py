"""Whether a loss of probabilities is least at the truth."""

from functools import partial

from symcal.model.verdict import Verdict
from symcal.multiclass.problem import Problem, shown, witness
from symcal.multiclass.procedures.scoring_rules import better_report, holder, smooth_rule
from symcal.multiclass.reductions.to_binary import two_class_claim
from symcal.multiclass.rules import Attempts
from symcal.multiclass.theorems.separable_properness import Properness, separable_properness
from symcal.proof.steps import step

_THEOREMS = [partial(Problem.once, find=theorem) for theorem in (separable_properness, holder, smooth_rule)]


def by_theorem(problem: Problem) -> Properness | None:
    return Attempts().first(_THEOREMS, problem)


def proper(problem: Problem, *, strictly: bool) -> Verdict:
    attempts = Attempts()
    found = attempts.first(_THEOREMS, problem)
    if found is not None and found.proper:
        if not strictly or found.strict:
            return Verdict(
                True,
                found.reason + (", zero only at p = eta" if strictly and "p = eta" not in found.reason else ""),
                steps=found.steps,
            )
        if found.strict is None:
            return Verdict(None, "the rule is proper, but its Bayes risk was not shown to be strictly concave")
        if found.tie is None:
            return Verdict(
                False, "the rule is proper, but other reports cost no more than the truth", steps=found.steps
            )
        eta, report = found.tie
        reason = f"at eta = {shown(eta)} the report {shown(report)} costs no more than the truth"
        return Verdict(
            False, reason, witness(eta, None, report), (*found.steps, step("equal_report", eta=eta, prediction=report))
        )
    theorem = None if found is None else Verdict(False, found.reason, steps=found.steps)
    if not problem.concrete:
        return (
            theorem
            if theorem is not None
            else attempts.undecided("no theorem covers this loss for a whole range of K or of a parameter")
        )
    if lie := attempts.first((better_report,), problem):
        eta, report, cost, honest = lie
        proof = step("better_report", eta=eta, prediction=report, cost=cost, honest=honest)
        reason = f"at eta = {shown(eta)} the report {shown(report)} costs less than the truth"
        return Verdict(False, reason, witness(eta, None, report), (*(found.steps if found else ()), proof))
    binary = attempts.first((partial(two_class_claim, claim="strictly_proper" if strictly else "proper"),), problem)
    if binary is not None:
        return binary
    return attempts.undecided("the rule was not shown to be proper, and no report was found that beats the truth")
