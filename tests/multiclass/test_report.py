"""The report as users meet it: numbers, examples, limits and bad input."""

import json
import math
import pickle
from dataclasses import replace

import flint
import pytest
import sympy as sp

import symcal
from symcal.multiclass.forms.expansion import expand
from tests.multiclass.test_losses import CASES, report_on

R = sp.Rational


@pytest.mark.parametrize(
    "name",
    [
        "softmax-focal",
        "softmax-smoothing",
        "brier-3",
        "spherical-3",
        "pairwise-logistic",
        "max-logistic",
        "score-decay",
    ],
)
def test_a_loss_that_arrives_written_out_meets_the_same_theorem(name):
    report = report_on(name)
    written = replace(report.loss, formula=expand(report.loss, report.classes).as_formula(), classes=report.classes)
    assert [step.rule for step in symcal.analyze(written).calibrated.steps] == [s.rule for s in report.calibrated.steps]


def test_cross_entropy_is_derived_for_symbolic_k():
    report = symcal.analyze("-s[y]/2 + log(sum(exp(s[k]/2) for k in classes))", classes="K")
    (case,) = report.calibrated.proof.cases
    derived = case.conclusion.general.argument
    p_j, p_k = sp.symbols("p_j p_k", positive=True)
    assert sp.expand(derived["gradient"] - (p_j - sp.Symbol("eta_j", real=True)) / 2) == 0
    assert sp.expand(derived["diagonal"] - p_j * (1 - p_j) / 4) == 0
    assert (derived["off_diagonal"], derived["change"]) == (-p_j * p_k / 4, 0)
    assert float(report.bayes_risk([R(1, 7)] * 7)) == pytest.approx(math.log(7), abs=1e-13)


@pytest.mark.parametrize(
    "name", ["softmax-cross-entropy-3", "brier-3", "spherical-3", "weighted-brier", "ranked-log", "binary-entropies"]
)
def test_the_regret_equals_its_formula(name):
    eta, prediction = (R(1, 2), R(3, 10), R(1, 5)), (R(1, 10), R(3, 5), R(3, 10))
    regret = report_on(name).regret
    values = {s: (eta if s.name[0] == "e" else prediction)[int(s.name[-1]) - 1] for s in regret.formula.free_symbols}
    assert float(regret(eta, prediction)) == pytest.approx(float(regret.formula.xreplace(values)), abs=1e-13)
    assert regret(eta, prediction) > 0


def test_examples():
    smoothed = report_on("label-smoothing-3").example([0.5, 0.3, 0.2])
    assert (smoothed.prediction, smoothed.exact) == ((R(29, 60), R(91, 300), R(16, 75)), True)
    tied = report_on("one-versus-all-hinge-3")
    assert (tied.example("0.25,0.4,0.35").decoded, tied.example("0.25,0.4,0.35").excess) == (1, R(3, 20))
    assert tied.example("0.25,0.4,0.35", ties="last").excess == R(1, 20)
    assert tied.example("0.25,0.4,0.35", ties=[2, 1, 3]).excess == 0
    assert report_on("softmax-cross-entropy-3").example([0.6, 0.4, 0]).prediction[2] == -sp.oo
    weighted = report_on("weighted-focal").example([0.4, 0.35, 0.25])
    assert (weighted.exact, weighted.decoded, weighted.excess) == (False, 3, R(3, 20))


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda report: report.bayes_risk([0.5, 0.3, 0.3]), "add up to 1.1"),
        (lambda report: report.bayes_risk([0.5, 0.5]), "each of 3 classes"),
        (lambda report: report.bayes_risk([1.5, -0.5, 0]), "-1/2 is not one"),
        (lambda report: report.bayes_risk(0.3), "must be a sequence"),
        (lambda report: report.bayes_risk(["a", 0.5, 0.5]), "real number"),
        (lambda report: report.example([0.5, 0.3, 0.2], ties="1,1,2"), "ties must be"),
        (lambda report: report.regret([0.5, 0.3, 0.2]), "the prediction must be a sequence"),
        (lambda report: report.proper, "takes scores"),
        (lambda _: symcal.analyze("-log(p[y]) + p[5]").calibrated, "class"),
        (lambda _: symcal.analyze("-a*log(p[y])", params={"a": "> 0"}).bayes_risk([1, 0, 0]), "a has none"),
    ],
)
def test_bad_input(use, cause):
    with pytest.raises(symcal.InputError, match=cause):
        use(report_on("softmax-cross-entropy-3"))


def test_floats_that_add_up_to_one_but_for_rounding():
    assert report_on("brier-3").bayes_risk([1 / 3] * 3) == R(2, 3)


@pytest.mark.parametrize(
    ("name", "classes", "limit"),
    [("structured-hinge", 9, "K <= 6"), ("class-margins", 10, "K <= 6"), ("ranked-probability-4", 1000, "K <= 24")],
)
def test_too_many_classes_names_the_limit(name, classes, limit):
    verdict = symcal.analyze(CASES[name]["loss"], classes=classes).calibrated
    assert verdict.holds is None and limit in verdict.reason


def test_theorems_need_no_limit_on_the_classes():
    focal = symcal.analyze(CASES["focal-3"]["loss"], classes=1000)
    assert (focal.calibrated.holds, focal.proper.holds, len(focal.proper.witness["eta"])) == (True, False, 1000)
    assert float(focal.bayes_risk([R(1, 1000)] * 1000)) == pytest.approx(0.999**2 * math.log(1000), abs=1e-11)


def test_the_time_limit_gives_undecided():
    verdict = symcal.analyze(CASES["class-margins"]["loss"], timeout=1e-9).calibrated
    assert verdict.holds is None and "time limit" in verdict.reason


def test_the_callers_precision_neither_matters_nor_changes(monkeypatch):
    monkeypatch.setattr(flint.ctx, "prec", 10)
    for name in ("focal-3", "cross-entropy-plus-crammer-singer-3"):
        eta, expected = next(iter(CASES[name]["bayes_risk"].items()))
        assert float(symcal.analyze(CASES[name]["loss"]).bayes_risk(eta)) == pytest.approx(expected, abs=1e-11)
    assert flint.ctx.prec == 10


def test_json_and_pickle():
    report = report_on("weston-watkins-3")
    found = json.loads(json.dumps(report.to_dict()))
    assert list(found["verdicts"]) == ["calibrated"]
    assert sum(map(sp.sympify, found["verdicts"]["calibrated"]["witness"]["eta"])) == 1
    assert sp.sympify(found["formulas"]["bayes_risk"]).subs(
        {"eta_1": R(1, 2), "eta_2": R(3, 10), "eta_3": R(1, 5)}
    ) == R(3, 2)
    assert pickle.loads(pickle.dumps(report.calibrated)) == report.calibrated
