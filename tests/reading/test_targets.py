"""Costs, decoders, noise and assumptions, and losses whose outputs are not one for each class."""

import pytest
import sympy as sp

import symcal
from symcal.model.vector_loss import K
from symcal.multiclass.forms.expansion import expand, same
from symcal.reading.loss_text import loss_text
from symcal.report.analyze import read_problem
from symcal.wording.target_words import arguments, in_words
from tests.answer_keys import cases

R = sp.Rational
LOG = "-log(p[y])"


@pytest.mark.parametrize("case", [case for case in cases("targets") if case.values[0]["group"] != "papers"][::3])
def test_the_arguments_in_json_read_back(case):
    options = {**case.get("options", {}), "neg": case.get("neg")}
    loss, target = read_problem(case["loss"], **options)
    assert read_problem(case["loss"], **options | arguments(target))[1] == target
    assert all("{" not in words for words in in_words(target, loss).values())


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"target": "cost(1/4)", "classes": 2}, [[0, R(3, 4)], [R(1, 4), 0]]),
        ({"target": "balanced(3/4, 0.25)"}, [[0, 2], [R(2, 3), 0]]),
        ({"target": "top(2)"}, [[0, 0, 1], [0, 1, 0], [1, 0, 0]]),
        ({"target": "squared"}, [[0, 1, 4], [1, 0, 1], [4, 1, 0]]),
        ({"target": '[[0, "1/3"], [0.1, 0]]'}, [[0, R(1, 3)], [R(1, 10), 0]]),
        ({"target": "defer(1/2)", "classes": 2}, [[0, 1, 0, 1], [1, 0, 1, 0], [R(3, 2)] * 2 + [R(1, 2)] * 2]),
    ],
)
def test_costs(options, rows):
    loss, target = read_problem(LOG, **options)
    assert list(map(list, target.cost_matrix(loss.classes or options.get("classes", 3)))) == rows


@pytest.mark.parametrize("rate", ["1/5", "0.2", 0.2, "20%", R(1, 5)])
def test_a_rate_of_noise_is_exact(rate):
    assert read_problem(LOG, noise=rate)[1].noise_matrix(3)[0] == (R(4, 5), R(1, 10), R(1, 10))


@pytest.mark.parametrize(
    "text",
    [
        "-log_softmax(s)[y] - expert*log_softmax(s)[K + 1]",
        "(1 + expert)*logsumexp(s) - s[y] - expert*s[K+1]",
        r"(1 + \mathrm{expert}) \log \sum_{k=1}^{K+1} e^{s_k} - s_y - \mathrm{expert} \cdot s_{K+1}",
        "(1 + expert)*log(sum(exp(s[k]) for k in range(1, K + 2))) - s[y] - expert*s[K + 1]",
    ],
)
def test_a_reduction_of_the_whole_vector_takes_in_the_extra_entry(text):
    loss = symcal.read(text)
    table = expand(loss, 2, with_expert=True)
    first, second, extra = table.variables
    total = sp.log(sp.exp(first) + sp.exp(second) + sp.exp(extra))
    wanted = [total - first, total - second, 2 * total - first - extra, 2 * total - second - extra]
    assert loss.outputs == K + 1 and all(map(same, table.losses, wanted))
    assert symcal.read(loss_text(loss)) == loss


@pytest.mark.parametrize(("outputs", "count"), [("K - 1", 3), (2, 2), (5, 5)])
def test_a_reduction_of_the_whole_vector_runs_over_its_outputs(outputs, count):
    table = expand(symcal.read("(y > 1)*s[1] + mean(s**2)", outputs=outputs), 4)
    assert len(table.variables) == count and same(table.losses[0], sum(s**2 for s in table.variables) / count)


@pytest.mark.parametrize(
    ("loss", "options", "cause"),
    [
        (LOG, {"target": "cots(1/4)"}, "did you mean cost"),
        (LOG, {"target": "cost(1/4)", "classes": 3}, "is for 2 classes"),
        (LOG, {"target": "abstain(1/4)"}, "say when to abstain"),
        (LOG, {"target": "top(3)"}, "needs more than 3 classes"),
        (LOG, {"target": "top(2)", "decode": "argmax"}, "leave decode out"),
        ("softmax", {"target": "top(2)", "decode": "count"}, "leave decode out"),
        (LOG, {"outputs": 5, "classes": "K"}, "for one number of classes"),
        ("(s[1] - y)**2", {"decode": "count", "outputs": 4, "classes": "K"}, "for one number of classes"),
        ("(s[1] - y)**2", {"decode": "round", "sum_to_zero": True}, "two or more scores"),
        ("(s[1] - y)**2", {"decode": "count", "sum_to_zero": True, "classes": "K"}, "for 2 classes there is only one"),
        ("(s[0] - y)**2; y in {0, ..., K - 1}", {"target": "squared", "decode": "round"}, "counts them from 0"),
        ("(t - y)**2", {"target": "cost(1/4)", "labels": (1, 0)}, "it comes second"),
        (LOG, {"assume": "max(eta) < 1/3", "classes": "K"}, "also for 3 classes"),
        (LOG, {"target": [[0, 1], [1]]}, "equally long"),
        (LOG, {"target": "[[0, 1/2], [1, 0]]"}, "in double quotes"),
        (LOG, {"target": [[0, 1]] * 200}, "limit is 128 actions"),
        (LOG, {"target": "balanced(1/2, 1/3)"}, "add up to 1, not 5/6"),
        (LOG, {"noise": [["1/2", "1/3"], [0, 1]]}, "row 1 of the noise .* adds up to 5/6"),
        (LOG, {"noise": [[2, -1], [0, 1]]}, "no negative entry"),
        (LOG, {"noise": "rho", "params": {"rho": ">= 0"}}, r"must lie in \[0, 1\]; it fails at rho"),
        (LOG, {"noise": "1/5", "target": "defer"}, "cannot be combined"),
        (LOG, {"noise": "1/5", "params": {"rho": 1}}, "neither the loss nor the target has a parameter rho"),
        (LOG, {"assume": "max(eta) < 1/4"}, "some distribution must meet"),
        (LOG, {"assume": "eta[1]*eta[2] > 0"}, "must be linear"),
        (LOG, {"decode": "threshold(0)"}, "is for binary losses"),
        ("hinge", {"decode": ["t <= -1", "t >= 0"]}, "leave out the prediction -"),
        ("hinge", {"decode": ["t < 0", "t >= 0"]}, "a tie counts as each action"),
        ("hinge", {"decode": "plug-in"}, "needs a loss of the probabilities"),
        ("hinge", {"target": "abstain(1/4)", "decode": "band(1, -1)"}, "from low to high"),
        ("(s - y)**2", {"target": "squared", "decode": "round"}, r"such as abs\(s\[1\] - y\)"),
        ("(1 - s[y])**2", {"target": "absolute", "decode": "count"}, "uses entry 3, but the entries are 1 to 2"),
        (LOG, {"noise": "1/K"}, "cannot depend on K"),
        (LOG, {"noise": "1/K", "classes": "K", "params": {"K": 4}}, "cannot depend on K"),
        ("-log(p[y]) - log(p[K + 1])", {}, "say what it is for"),
        ("-log(p[y]) - expert*log(p[K + 1])", {"target": "abstain(1/4)"}, "needs the target defer"),
    ],
)
def test_refusals(loss, options, cause):
    with pytest.raises(symcal.InputError, match=cause):
        symcal.analyze(loss, **options)


def test_a_parameter_may_be_named_like_an_entry_of_eta():
    noise, params = [["1 - eta_2", "eta_2"], [0, 1]], {"eta_2": "[3/5, 4/5]"}
    report = symcal.analyze("squared", noise=noise, assume="eta > 1/2", params=params)
    assert report.calibrated.holds and str(report.psi.formula) == "theta"
    report = symcal.analyze(LOG, noise="eta_max", assume="max(eta) > 1/2", params={"eta_max": "[0, 1]"})
    assert report.calibrated.holds_on == sp.Interval.Ropen(0, R(2, 3))


def test_as_many_outputs_as_classes_is_the_usual_loss():
    report = symcal.analyze("sum(p**2) - 2*p[y]", outputs=3)
    assert report.strictly_proper.holds and report.psi("1/2") == R(1, 8)


def test_a_matrix_of_costs_may_have_a_name_that_starts_with_defer():
    _, target = read_problem(LOG, target="deferred", params={"deferred": [[0, 1, 2], [1, 0, 1], [2, 1, 0]]})
    assert arguments(target)["decode"] == "argmax"


def test_the_costs_of_two_classes_say_which_is_positive():
    loss, target = read_problem(LOG, target="cost(1/4)")
    assert in_words(target, loss)["target"].endswith("class 2 is the positive one")


def test_a_table_needs_a_finite_bayes_risk_for_psi_only_where_the_assumption_holds():
    def psi(assume):
        return symcal.table(["-t"], neg="t + t**2", assume=assume, columns="psi").rows[0]["psi"]

    found = psi("eta <= 3/4")
    assert found.subs(*found.free_symbols, R(1, 2)) == R(1, 12)
    assert psi("eta >= 1/4") == "none"


def test_a_label_that_is_never_recorded_leaves_no_undefined_formula():
    report = symcal.analyze(LOG, noise=[[0, 1], [0, 1]])
    assert report.bayes_risk.formula is None and report.bayes_risk(["1/2", "1/2"]) == 0
