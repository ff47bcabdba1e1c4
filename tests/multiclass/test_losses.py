"""The answer key and further losses, with every witness and Bayes risk checked by numeric minimization."""

import tomllib
from functools import cache
from pathlib import Path

import pytest
import sympy as sp

import symcal
from tests.multiclass.brute_force import Risk

HERE = Path(__file__).parent
KEY = {case["id"]: case for case in tomllib.loads((HERE.parent / "cases/multiclass.toml").read_text())["case"]}
MORE = {
    name: {
        "loss": loss,
        "classes": classes,
        "sum_to_zero": "0" in words.split(),
        "claims": {word[1:]: word[0] == "+" for word in words.split() if word != "0"},
    }
    for name, (loss, classes, words) in tomllib.loads((HERE / "losses.toml").read_text())["losses"].items()
}
CASES = KEY | MORE
UNBOUNDED = {"decoupled", "linear"}
# Neither convex nor separable, so nothing bounds their risk from below.
NO_BAYES_RISK = {"false-spherical", "log-spherical", "dice", "pairwise-truncated"}
ETAS = {2: "7/10,3/10", 3: "7/16,1/16,1/2", 4: "1/5,3/10,2/5,1/10"}


@cache
def report_on(name):
    case = CASES[name]
    return symcal.analyze(
        case["loss"], classes=case["classes"], sum_to_zero=case.get("sum_to_zero", False), timeout=None
    )


def risk_of(name, eta):
    return Risk(CASES[name]["loss"], eta, CASES[name].get("sum_to_zero", False))


def numeric_least(name, eta):
    """Where the loss is calibrated, one search is enough."""
    risk = risk_of(name, eta)
    return risk.least_with_on_top(eta.index(max(eta))) if CASES[name]["claims"].get("calibrated") else risk.least()


def refuted(claim):
    return [name for name, case in CASES.items() if case["claims"].get(claim) is False]


@pytest.mark.parametrize("name", CASES)
def test_claims_are_decided(name):
    for claim, expected in CASES[name]["claims"].items():
        verdict = getattr(report_on(name), claim)
        assert verdict.holds is expected, verdict.reason
        assert (verdict.witness is None) == expected


@pytest.mark.parametrize("name", sorted(set(refuted("calibrated")) - UNBOUNDED))
def test_a_wrong_class_is_optimal_at_the_witness(name):
    witness = report_on(name).calibrated.witness
    eta, wrong = witness["eta"], int(witness["wrong_class"]) - 1
    assert sum(eta) == 1 and min(eta) >= 0 and eta[wrong] < max(eta)
    risk = risk_of(name, eta)
    right = risk.least_with_on_top(eta.index(max(eta)))
    assert risk.least_with_on_top(wrong) < right + 1e-5
    if "prediction" in witness:
        assert witness["prediction"][wrong] == max(witness["prediction"])
        assert risk(witness["prediction"]) < right + 1e-9


@pytest.mark.parametrize("name", sorted(UNBOUNDED))
def test_the_risk_falls_without_bound_along_the_witness(name):
    witness = report_on(name).calibrated.witness
    risk = risk_of(name, witness["eta"])
    first, second, third = (risk([size * entry for entry in witness["direction"]]) for size in (5, 10, 15))
    assert third < second - 1 < first - 2
    assert report_on(name).bayes_risk(witness["eta"]) == -sp.oo


@pytest.mark.parametrize("name", refuted("proper"))
def test_the_witness_beats_the_truth(name):
    witness = report_on(name).proper.witness
    risk = risk_of(name, witness["eta"])
    assert sum(witness["prediction"]) == 1 and min(witness["prediction"]) >= 0
    assert risk(witness["prediction"]) < risk(witness["eta"]) - 1e-12


@pytest.mark.parametrize("name", ["flat-weight", "mean-only"])
def test_the_witness_ties_with_the_truth(name):
    witness = report_on(name).strictly_proper.witness
    risk = risk_of(name, witness["eta"])
    assert witness["prediction"] != witness["eta"]
    assert risk(witness["prediction"]) == pytest.approx(risk(witness["eta"]), abs=1e-14)


@pytest.mark.parametrize("name", [name for name in KEY if "bayes_risk" in KEY[name]])
def test_bayes_risks_of_the_key(name):
    for eta, expected in KEY[name]["bayes_risk"].items():
        assert float(report_on(name).bayes_risk(eta)) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("name", sorted(set(MORE) - UNBOUNDED - NO_BAYES_RISK - {"sparsemax-4"}))
@pytest.mark.slow
def test_bayes_risk_is_the_numeric_minimum_and_matches_its_formula(name):
    eta = tuple(map(sp.Rational, ETAS[MORE[name]["classes"]].split(",")))
    curve = report_on(name).bayes_risk
    value = float(curve(eta))
    assert -1e-9 < numeric_least(name, eta) - value < 1e-4
    if curve.formula is not None:
        point = {symbol: eta[int(symbol.name[-1]) - 1] for symbol in curve.formula.free_symbols}
        assert float(curve.formula.xreplace(point)) == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize(
    "name", ["pairwise-logistic", "pairwise-huber", "focal-five", "constrained-exponential", "softmax-focal", "gce"]
)
def test_bayes_risk_with_an_impossible_class(name):
    eta = (sp.Rational(3, 5), sp.Rational(2, 5), 0, 0)[: MORE[name]["classes"]]
    assert -1e-9 < numeric_least(name, eta) - float(report_on(name).bayes_risk(eta)) < 1e-4


@pytest.mark.parametrize("name", sorted(NO_BAYES_RISK))
def test_a_bayes_risk_without_proof_is_undecided(name):
    with pytest.raises(symcal.Undecided, match="no lower bound"):
        report_on(name).bayes_risk(ETAS[3])
