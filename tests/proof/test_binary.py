import pickle
from dataclasses import replace
from functools import cache

import pytest
import sympy as sp

import symcal
from symcal.proof import binary as rules
from tests.proof import binary_checker, sign_checker

WELLS = "min((1 - t)^2, 3)"


@cache
def report(source):
    return symcal.analyze(source, timeout=120, **({"params": {"c": sp.Reals}} if "c*" in source else {}))


def changed(value, path, change):
    """`path` has the names of fields and the places in tuples."""
    if not path:
        return change(value)
    key, *rest = path
    if isinstance(key, int):
        return (*value[:key], changed(value[key], rest, change), *value[key + 1 :])
    return replace(value, **{key: changed(getattr(value, key), rest, change)})


def test_different_losses_have_different_proofs():
    logistic, exponential = (report(name).calibrated for name in ("logistic", "exponential"))
    assert logistic.reason == exponential.reason and logistic.steps != exponential.steps
    assert exponential.proof.envelope.slopes.stretches[0].slopes[0].function == -sp.exp(-symcal.t)


@pytest.mark.parametrize("source", [WELLS, "exp(-c*t)"])
@pytest.mark.parametrize("claim", ["calibrated", "convex"])
def test_a_pickled_proof_is_whole(source, claim):
    verdict = getattr(report(source), claim)
    copy = pickle.loads(pickle.dumps(verdict))
    assert copy == verdict
    binary_checker.check({claim: copy.proof}, report(source).loss)
    sign_checker.check(copy.proof)


def test_evidence_is_not_written_until_it_is_read():
    found = symcal.analyze("logistic", timeout=120)
    found.to_dict()
    assert "regimes" not in vars(found.calibrated.proof.envelope)


SLOPES = ("envelope", "slopes", "stretches")


@pytest.mark.parametrize(
    ("source", "claim", "path", "change"),
    [
        ("logistic", "calibrated", ("envelope",), lambda _: report("exponential").calibrated.proof.envelope),
        ("logistic", "calibrated", (*SLOPES, 0, "slopes", 0, "function"), lambda slope: 2 * slope),
        ("logistic", "calibrated", (*SLOPES, 0, "w"), lambda w: -w),
        ("logistic", "calibrated", SLOPES, lambda stretches: stretches[1:]),
        ("logistic", "calibrated", ("envelope", "regimes"), lambda regimes: regimes[:-2]),
        ("logistic", "convex", ("derivatives", "pos", 0, "function"), lambda bend: bend + 1),
        (WELLS, "calibrated", ("envelope", "comparisons", -1, "signs"), lambda signs: tuple(-s for s in signs)),
        (WELLS, "calibrated", ("envelope", "regimes", 2, "choices"), lambda choices: choices[:1]),
        (
            WELLS,
            "calibrated",
            ("envelope", "regimes", 1, "choices", 0),
            lambda c: replace(c, low=sp.S(0), high=sp.S(0)),
        ),
        (WELLS, "minimizer_unique", ("prediction",), lambda both: (both[0], both[1] + 1)),
        (WELLS, "minimizer_unique", (), lambda proof: rules.OneMinimizer(proof.envelope, proof.variable)),
        (WELLS, "convex", ("points",), lambda _: tuple(map(sp.S, (0, 1, 2)))),
        ("hinge", "ovr_consistent", (), lambda proof: rules.OptimalPredictionsOrdered(sp.S(3), proof.envelope)),
        ("hinge", "ovr_consistent", ("eta",), lambda eta: eta[::-1]),
        ("focal", "proper", ("prediction",), lambda report: 1 - report),
        ("exp(-c*t)", "calibrated", ("cases",), lambda cases: cases[1:]),
        ("exp(-c*t)", "calibrated", ("proved",), lambda _: report("exp(-c*t)").convex.proof.proved),
    ],
)
def test_a_damaged_proof_fails(source, claim, path, change):
    proof, loss = getattr(report(source), claim).proof, report(source).loss
    binary_checker.check({claim: proof}, loss)
    damaged = changed(proof, path, change)
    with pytest.raises(AssertionError):
        binary_checker.check({claim: damaged}, loss)
