"""Wrong verdicts are planted where the engine would give its own, and the self-check has to catch them."""

import pickle

import pytest
import sympy as sp

import symcal
from symcal import Verdict
from symcal.model.loss import Parameter
from symcal.proof.cases import ByCases, Within
from symcal.report import serialize
from symcal.report.base import undecided
from symcal.report.comparison.equations import read_equation, verdict_on
from symcal.report.self_check import Conflict
from symcal.report.self_check.costs import BinaryCosts
from symcal.report.self_check.equations import passed_equation
from symcal.report.self_check.evaluation import number
from symcal.report.self_check.members import members
from symcal.wording.reason import Formula, say

HINGE, SQUARED, STEP = "max(0, 1 - t)", "(1 - t)**2", "(1 if t <= 0 else 0)"
WEIGHTED = {"source": "3*exp(-t)", "neg": "exp(t)"}
BRIER = "sum((p[k] - (k == y))**2 for k in classes)"
CROSS_ENTROPY = "logsumexp(s) - s[y]"
WESTON_WATKINS = "sum(max(0, 1 + s[k] - s[y]) for k in classes if k != y)"
JUMPS = "(s[y] <= 0) + s[y]**2 + sum((s[k] >= 0) + s[k]**2 for k in classes if k != y)"
ETA = "(1/2, 3/10, 1/5)"


def proved(holds_on=None):
    return Verdict(True, "Planted.", None, (), holds_on, holds_on and sp.S.EmptySet)


def refuted(parameters=None, **witness):
    numbers = {key: sp.sympify(text, rational=True) for key, text in witness.items()}
    numbers = {key: tuple(value) if isinstance(value, sp.Tuple) else value for key, value in numbers.items()}
    return Verdict(False, "Planted.", numbers | ({"parameters": parameters} if parameters else {}))


def analyzed(loss):
    return symcal.analyze(**(loss if isinstance(loss, dict) else {"source": loss}), timeout=None)


@pytest.fixture
def planted(monkeypatch, self_check_log):
    """Gives what a report returns if its engine answers with this verdict. Its members keep the true engine."""

    def plant(loss, claim, verdict):
        report = analyzed(loss)
        finding = getattr(type(report), claim)
        engine = finding.compute
        monkeypatch.setattr(finding, "compute", lambda asked: verdict if asked is report else engine(asked))
        returned = getattr(report, claim)
        logged = self_check_log.read_text(encoding="utf-8")
        self_check_log.write_text("")
        return returned, logged

    return plant


BINARY_WITNESSES = [
    (HINGE, "continuous", refuted(prediction=1, label=1, side=1, value=0, limit=1), "does not jump"),
    (STEP, "continuous", refuted(prediction=0, label=1, side=-1, value=1, limit=0), "does not jump"),
    (STEP, "continuous", refuted(prediction=0, label=1, side=1, value=1, limit=2), "the limit"),
    ("exp(-t)", "convex", refuted(prediction=0, label=1, chord="(-1, 1)"), "not above its chord"),
    (HINGE, "convex", refuted(prediction=0, label=-1, chord="(-1, 1)"), "not above its chord"),
    (SQUARED, "symmetric", refuted(prediction="(-1, 1)"), "the same sum"),
    (SQUARED, "calibrated", refuted(eta="3/4", prediction="-1/2"), "costs less than the optimum"),
    ("exp(-t)", "calibrated", refuted(eta="3/4", prediction="log(3)/2"), "is no error"),
    (SQUARED, "calibrated", refuted(eta="1/2", prediction=0), "is no error"),
    (SQUARED, "calibrated", refuted(eta="3/2", prediction=0), "not probabilities"),
    ("(1 - q)**2", "calibrated", refuted(eta="3/4", prediction="-1"), "out of range"),
    (f"{STEP} + t**2", "calibrated", refuted(eta="3/4", prediction=0), "costs less than the optimum"),
    (f"{STEP} + t**2", "calibrated", refuted(eta="3/4", prediction=0, side=-1), "costs less than the optimum"),
    (f"{STEP} + t**2", "calibrated", refuted(eta="3/4", prediction=0, side=1), "is no error"),
    (HINGE, "minimizer_unique", refuted(eta="1/2", prediction="(0, 2)"), "costs less than the optimum"),
    (HINGE, "minimizer_unique", refuted(eta="3/4", prediction="(1, 1)"), "not two optima"),
    (HINGE, "minimizer_unique", refuted(eta="3/4", prediction=1, side=1), "is attained"),
    (SQUARED, "minimizer_increasing", refuted(eta="(1/4, 3/4)", prediction="(-1/2, 1/2)"), "does rise"),
    (SQUARED, "minimizer_increasing", refuted(eta="3/4", prediction="1/2", limit=1), "costs less than the optimum"),
    (SQUARED, "ovr_consistent", refuted(eta=ETA, prediction="(0, -2/5, -3/5)"), "does get the highest"),
    (SQUARED, "ovr_consistent", refuted(eta=ETA, prediction="(0, 0, -3/5)"), "costs less than the optimum"),
    (f"{STEP} + t**2", "ovr_consistent", refuted(eta=ETA, prediction="(0, 0, 0)"), "costs less than the optimum"),
    (f"{STEP} + t**2", "ovr_consistent", refuted(eta=ETA, prediction="(0, 0, 0)", side="(1, -1, -1)"), "the highest"),
    (SQUARED, "ovr_hypotheses", refuted(prediction=0, side=1), "does not jump"),
    (SQUARED, "ovr_hypotheses", refuted(eta="3/4", prediction="(1/2, 1)"), "costs less than the optimum"),
    ("-log(q)", "proper", refuted(eta="1/3", prediction="1/4"), "does not beat the truth"),
    ("max(0, 1/2 - q)", "proper", refuted(eta="1/3", prediction="1/3"), "does not beat the truth"),
    ("-log(q)", "strictly_proper", refuted(eta="1/3", prediction="1/4"), "does not beat the truth"),
]
BINARY_PROOFS = [
    ("(1 if 3*t < 1 else 0)", "continuous", proved(), "jumps at"),
    ("1 - tanh(t)", "convex", proved(), "above its chord"),
    ("exp(-t)", "symmetric", proved(), "different sums"),
    (WEIGHTED, "calibrated", proved(), "say otherwise"),
    ("max(0, -t)", "calibrated", proved(), "say otherwise"),
    (HINGE, "minimizer_unique", proved(), "say otherwise"),
    ("(1 + t)**2", "minimizer_increasing", proved(), "say otherwise"),
    ("(1 + t)**2", "ovr_consistent", proved(), "say otherwise"),
    (HINGE, "ovr_hypotheses", proved(), "say otherwise"),
    ("-(1 - q)**2*log(q)", "proper", proved(), "costs less than the optimum"),
    ("(1 if q <= 1/2 else 0)", "strictly_proper", proved(), "no more than the truth"),
]
MULTICLASS = [
    (CROSS_ENTROPY, "calibrated", refuted(eta=ETA, prediction="(0, 0, -1)", wrong_class=2), "costs less than"),
    (CROSS_ENTROPY, "calibrated", refuted(eta=ETA, prediction="(log(5), log(3), log(2))"), "is no error"),
    (CROSS_ENTROPY, "calibrated", refuted(eta=ETA, wrong_class=1), "no wrong class on top"),
    (CROSS_ENTROPY, "calibrated", refuted(eta=ETA, direction="(1, 0, 0)", wrong_class=2), "no wrong class on top"),
    (JUMPS, "calibrated", refuted(eta="(2/5, 1/3, 4/15)", prediction="(0, 0, 0)", wrong_class=2), "costs less than"),
    (BRIER, "proper", refuted(eta=ETA, prediction="(1/3, 1/3, 1/3)"), "does not beat the truth"),
    ("-p[y]", "proper", refuted(eta=ETA, prediction="(1, 1, 0)"), "not probabilities"),
    ("-log(p[y])", "strictly_proper", refuted(eta=ETA, prediction="(1/3, 1/3, 1/3)"), "does not beat the truth"),
    ("(1 - p[y])**2", "proper", proved(), "as well as the truth"),
    ("(p[y] < max(p[k] for k in classes))", "strictly_proper", proved(), "as well as the truth"),
    (WESTON_WATKINS, "calibrated", proved(), "wrong class on top"),
    ("-(1 + 3*(y == 2))*log(p[y])", "calibrated", proved(), "wrong class on top"),
]
STRETCHES = [
    ({"source": "c*exp(-t)", "neg": "exp(t)", "params": {"c": "> 1"}}, "calibrated", proved(), "c = 2 alone"),
    ({"source": "a*(b - t)**2", "params": {"a": "> 0", "b": "< 0"}}, "calibrated", proved(), "alone"),
    (
        {"source": "exp(-c*t)", "params": {"c": "> 0"}},
        "convex",
        Verdict(False, "Planted.", None, (), sp.Interval.Lopen(0, 2), sp.Interval.open(2, sp.oo)),
        "c = 3 alone",
    ),
    (
        {"source": "exp(-c*t)", "params": {"c": "> 0"}},
        "convex",
        refuted({"c": sp.S(2)}, prediction=0, label=1, chord="(-1, 1)"),
        "not above its chord",
    ),
    ({"source": HINGE, "classes": "K"}, "ovr_consistent", proved(sp.Range(2, sp.oo)), "K = 4 alone"),
    ({"source": "(1 - p[y])**2", "classes": "K"}, "proper", proved(sp.Range(2, sp.oo)), "K = 4 alone"),
    ({"source": BRIER, "classes": "K"}, "proper", refuted(classes=2, eta="(1/2, 1/2)", prediction="(1, 0)"), "beat"),
    (
        {"source": "-log(p[y]) + c*p[y]/sqrt(sum(p[k]**2 for k in classes))", "params": {"c": "> 4"}, "classes": 2},
        "proper",
        proved(sp.Interval.open(4, sp.oo)),
        "c = 5 alone",
    ),
]  # fmt: skip


@pytest.mark.parametrize(("loss", "claim", "verdict", "why"), BINARY_WITNESSES + BINARY_PROOFS + MULTICLASS + STRETCHES)
def test_a_wrong_verdict_becomes_undecided_and_takes_the_blame(planted, loss, claim, verdict, why):
    returned, logged = planted(loss, claim, verdict)
    assert (returned.holds, returned.witness, returned.holds_on) == (None, None, None)
    assert why in returned.reason and why in logged
    assert "a fault in symcal" in returned.reason and returned.reason.endswith("please report it.")


@pytest.mark.parametrize(
    ("loss", "claim", "verdict"),
    [
        ("1/(1 + exp(t))", "symmetric", refuted(prediction="(1, 2)")),
        (SQUARED, "calibrated", refuted(eta="3/4", prediction="-oo", side=1)),
        (SQUARED, "calibrated", refuted(eta="3/4", prediction="zeta(3) - 2")),
    ],
)
def test_what_balls_cannot_tell_changes_nothing(planted, loss, claim, verdict):
    assert planted(loss, claim, verdict) == (verdict, "")


def test_a_check_that_runs_out_of_time_changes_nothing(planted, monkeypatch):
    def overrun():
        raise symcal.runtime.deadline.Overrun("the time limit ran out")

    monkeypatch.setattr("symcal.report.self_check.costs.check_time", overrun)
    assert planted("1 - tanh(t)", "convex", proved()) == (proved(), "")


def test_a_check_that_breaks_down_changes_nothing_but_is_logged(planted):
    verdict = refuted(prediction=0)
    returned, logged = planted(HINGE, "convex", verdict)
    assert returned is verdict and "broke down" in logged


def test_several_parameters_are_tried_in_each_proved_box():
    a, b = sp.symbols("a b", real=True)
    positive, negative = sp.Interval.open(0, sp.oo), sp.Interval.open(-sp.oo, 0)
    boxes = [((Within(a, positive), Within(b, values)),) for values in (positive, negative)]
    verdict = Verdict(False, "Planted.", proof=ByCases((), *boxes, ()))
    found = members(verdict, (Parameter(a, positive), Parameter(b, sp.S.Reals)))
    assert [(dict(each.values), each.holds) for each in found] == [({a: 1, b: 1}, True), ({a: 1, b: -1}, False)]


@pytest.mark.parametrize(
    ("loss", "equation", "verdict"),
    [
        (SQUARED, "minimizer = eta", proved()),
        (SQUARED, "bayes_risk = eta*(1 - eta)", proved()),
        (SQUARED, "psi = theta", proved()),
        (SQUARED, "minimizer = 2*eta - 1", refuted(eta="3/4", claimed="1/2", actual="1/3")),
        (SQUARED, "bayes_risk = 4*eta*(1 - eta)", refuted(eta="3/4", claimed="1/2", actual="3/4")),
        ({"source": "(c - t)**2", "params": {"c": "> 1"}}, "minimizer = 2*eta - 1", proved(sp.Interval.open(1, sp.oo))),
    ],
)
def test_a_wrong_verdict_on_an_equation_is_caught_and_the_right_one_passes(self_check_log, loss, equation, verdict):
    report = analyzed(loss)
    read = read_equation(equation, report.loss)
    right = verdict_on(read, report)
    assert right.holds is not None and passed_equation(report._self_check, read.curve, read.formula, right) is right
    with pytest.raises(Conflict):
        passed_equation(report._self_check, read.curve, read.formula, verdict)
    self_check_log.write_text("")


@pytest.mark.parametrize(
    "text",
    [
        "log(1 + exp(-t))/(1 + exp(t))**1.5 + 2**(-t) + sqrt(1 + t**2)",
        "abs(1 - t)**3 + min(1, max(0, 1 - t)) + sign(t - 1/3)",
        "erf(t) + erfc(t) + atan(t) + tanh(t) + cosh(t) + asinh(t) + sin(pi*t) + exp(1)",
        "(1 if -1 < t <= 1/2 else 2) + (3 if t == 2 or not t > 0 else 4) + (t != 2)",
    ],
)
def test_the_evaluator_encloses_what_sympy_finds(text):
    loss = symcal.read(text)
    for x in map(sp.Rational, ("-1", "1/3", "1/2", "2")):
        value = BinaryCosts(loss, {}).at(number(x))[0]
        assert abs(value - number(sp.Rational(sp.N(loss.pos.subs(symcal.t, x), 40)))) < number(sp.S(10) ** -12)


def test_an_undecided_verdict_keeps_the_formulas_of_its_reason():
    verdict = undecided(symcal.Undecided(say("the sign of {f} is open", f=sp.sin(symcal.t))))
    assert verdict.reason == "Not decided: the sign of sin(t) is open."
    assert Formula("sin(t)", sp.sin(symcal.t)) in pickle.loads(pickle.dumps(verdict)).reason.parts
    assert type(serialize.verdict(verdict)["reason"]) is str
