"""A parameter may have a name that symcal uses for something else."""

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R

import symcal

LOG = "-log(p[y])"


def ranges(report):
    return {parameter.symbol.name: parameter.range for parameter in report.loss.parameters}


def test_a_renamed_parameter_is_still_shared_by_the_loss_and_the_target():
    report = symcal.analyze("-eta_1*log(p[y])", noise="eta_1", params={"eta_1": "(0, 1/2]"})
    assert ranges(report) == {"eta_1_0": sp.Interval.Lopen(0, R(1, 2))}


@pytest.mark.parametrize(
    ("loss", "noise"),
    [("exp(-eps*t)", "eps_0"), ("exp(-eps_0*t)", "eps"), ("hinge", "eps*eps_0"), ("exp(-eps*eps_0*t)", "eps")],
)
def test_a_renamed_parameter_is_not_merged_with_another(loss, noise):
    report = symcal.analyze(loss, noise=noise, params={"eps": "(0, 1/4]", "eps_0": "(0, 1]"})
    assert sorted(values.sup for values in ranges(report).values()) == [R(1, 4), 1]
    assert report.calibrated.holds is (noise != "eps_0")


def test_the_formula_in_json_tells_a_rate_of_noise_from_an_entry_of_eta():
    risk = symcal.analyze(LOG, noise="eta_1", params={"eta_1": "[0, 1/2]"}).to_dict()["formulas"]["bayes_risk"]
    found = sp.sympify(risk).subs({"eta_1": 1, "eta_2": 0, "eta_3": 0, "eta_1_0": R(1, 2)})
    assert float(found) == pytest.approx(1.5 * np.log(2))


def test_the_index_of_a_sum_gives_way_to_a_parameter():
    risk = symcal.analyze("-k*log(p[y])", params={"k": "> 0"}, classes="K").to_dict()["formulas"]["bayes_risk"]
    found = sp.sympify(risk).subs({"k": 5, "K": 2}).doit().replace(sp.Function("eta"), lambda _: R(1, 2))
    assert found == 5 * sp.log(2)


def test_two_losses_share_a_parameter_that_only_one_has_to_rename():
    first, second = "j*sum(s**2) - s[y]", "j*sum(s[i]**2 for i in classes) - s[y]"
    for pair in ((first, second), (second, first)):
        assert symcal.compare(*pair, params={"j": "[1, 2]"}).relation == "equal"
    with pytest.raises(symcal.InputError, match="give it another name"):
        symcal.compare("exp(-eps*t)", "exp(-eps_0*t) + eps", params={"eps": "> 0", "eps_0": "> 0"})


def test_the_conditions_of_a_target_write_a_parameter_as_the_results_do():
    report = symcal.analyze("squared", decode=["t <= q", "t >= q"], assume="eta > q", params={"q": "[0, 1/2]"})
    target = report.to_dict()["target"]
    assert (target["decode"], target["assume"]) == (["t <= q_0", "t >= q_0"], "eta > q_0")


@pytest.mark.parametrize(
    ("loss", "name", "options"),
    [
        (LOG, "eta_1", {"assume": "eta[2] > eta_1"}),
        (LOG, "eta_min", {"assume": "min(eta) >= eta_min"}),
        (LOG, "p_max", {"classes": 2, "decode": ["p[1] >= p_max", "p[1] <= p_max"]}),
        ("exp(-K*t)", "K", {"assume": "eta > K/4"}),
    ],
)
def test_a_name_with_two_meanings_in_a_condition_is_refused(loss, name, options):
    with pytest.raises(symcal.InputError, match=f"{name} is a parameter, but"):
        symcal.analyze(loss, noise=name, params={name: "(0, 1/4]"}, **options)
