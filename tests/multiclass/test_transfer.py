"""psi for many classes: known values, and lower bounds against a brute-force search for small gaps."""

import math
from functools import cache
from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import linprog

import symcal
from symcal.errors import InputError, NotDefined, Undecided
from symcal.symbolic.symbols import eps, theta
from tests.multiclass.test_derivations import text

R = sp.Rational
BRIER = "sum((p[k] - (k == y))**2 for k in classes)"
CRAMMER_SINGER = "max(0, 1 + max(s[k] for k in classes if k != y) - s[y])"
THRESHOLDS = "sum((y > k)*exp(-s[k]) + (y <= k)*exp(s[k]) for k in classes if k < K)"


def entropy_gap(x):
    return ((1 + x) * math.log(1 + x) + (1 - x) * math.log(1 - x)) / 2


@pytest.mark.parametrize(
    ("loss", "options", "psi", "rate"),
    [
        ("-s[y] + log(sum(exp(s[k]) for k in classes))", {"classes": 1000}, entropy_gap, (R(1, 2), 2)),
        ("-log(p[y])", {"noise": "1/5"}, lambda x: 0.9 * entropy_gap(7 * x / 9), (R(49, 180), 2)),
        ("sum(exp(s[k] - s[y]) for k in classes if k != y)", {}, lambda x: 1 - math.sqrt(1 - x * x), (R(1, 2), 2)),
        (BRIER, {"classes": 4}, lambda x: x * x / 2, (R(1, 2), 2)),
        ("1 - p[y]", {"classes": 10}, lambda x: {0.25: 1 / 20, 0.5: 1 / 6}[x], (R(1, 10), 1)),
        ("multiclass-mae", {"classes": 10}, lambda x: {0.25: 1 / 10, 0.5: 1 / 3}[x], (R(1, 5), 1)),
        ("lee-lin-wahba", {"classes": 10}, lambda x: {0.25: 1 / 2, 0.5: 5 / 3}[x], (1, 1)),
        ("(1 - s[y])**2 + sum((1 + s[k])**2 for k in classes if k != y)", {}, lambda x: 2 * x * x, (2, 2)),
        (CRAMMER_SINGER, {"classes": 2}, lambda x: x, (1, 1)),
        (CRAMMER_SINGER, {"target": "abstain(1/2)", "decode": "margin(1/2)"}, lambda x: x, (1, 1)),
        (THRESHOLDS, {"target": "absolute", "decode": "count"}, lambda x: 2 - math.sqrt(4 - x * x), (R(1, 4), 2)),
    ],
)
def test_an_exact_psi_with_its_best_rate(loss, options, psi, rate):
    report = symcal.analyze(loss, timeout=None, **{"classes": 3} | options)
    for at in (0.25, 0.5):
        found = report.psi(at), report.psi_lower(at), report.psi.formula.subs(theta, at)
        assert list(map(float, found)) == pytest.approx([psi(at)] * 3)
    assert (report.transfer_bound.constant, report.transfer_bound.power) == rate


@cache
def lattice(steps):
    return np.array([(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]) / steps


def searched_psi(losses, predictions, at, costs=None, noise=None):
    """An upper bound on psi but for the grid's error in H. The action is the largest entry, or else the plug-in."""
    eta, table = lattice(12), np.nan_to_num(losses(predictions), posinf=1e9)
    risks = (eta if noise is None else eta @ noise) @ table.T
    merits = predictions if costs is None else -predictions @ costs.T
    chosen = merits >= merits.max(1, keepdims=True) - 1e-9
    gaps = np.stack([risks[:, own].min(1) - risks.min(1) for own in chosen.T], 1).ravel()
    target = eta @ (1 - np.eye(3) if costs is None else costs).T
    regrets = (target - target.min(1, keepdims=True)).ravel()
    return linprog(gaps, A_eq=[regrets, np.ones(len(gaps))], b_eq=[at, 1]).fun


ZERO_SUM = np.array([(a, b, -a - b) for a, b in product(np.arange(-60, 61) / 20, repeat=2)])
SEARCHED = {
    "2*(1 - sqrt(p[y]))": (lambda p: 2 - 2 * p**0.5, "pooling"),
    "-p[y]/sqrt(sum(p[k]**2 for k in classes))": (lambda p: -p / np.linalg.norm(p, axis=1)[:, None], "pooling"),
    "1 - p[y]**(3/4)": (lambda p: 1 - p**0.75, "pair_of_powers"),
    "2*sum(p[k]**3 for k in classes) - 3*p[y]**2": (
        lambda p: 2 * (p**3).sum(1)[:, None] - 3 * p**2,
        "pooled_curvature",
    ),
    "(1 - p[y])**3": (lambda p: (1 - p) ** 3, "split_saves"),
    "1 - p[y]**2": (lambda p: 1 - p**2, "split_saves"),
    "sum((s[k] - (k == y))**2 for k in classes)": (lambda s: (s**2).sum(1)[:, None] - 2 * s, "split_saves"),
    "sum(max(0, 1 + s[k] - s[y])**2 for k in classes)": (
        lambda s: (np.maximum(0, 1 + s[:, None, :] - s[:, :, None]) ** 2).sum(2),
        "pairs_split",
    ),
}


@pytest.mark.parametrize("loss", SEARCHED)
def test_no_search_finds_a_gap_below_the_lower_bound(loss):
    (losses, rule), of_scores = SEARCHED[loss], "s[" in loss
    report = symcal.analyze(loss, classes=3, sum_to_zero=of_scores, timeout=None)
    assert report._transform.argument.rule == rule
    for at in (1 / 6, 1 / 2, 1):
        found, lower = searched_psi(losses, ZERO_SUM if of_scores else lattice(120), at), float(report.psi_lower(at))
        assert (found - 2e-3 if report._transform.exact else found / 100) < lower < found + 1e-3
        assert float(report.transfer_bound(lower)) >= at - 1e-9


def test_a_proper_rule_bounds_the_regret_of_any_plug_in():
    costs = [[0, 1, 4], [2, 0, 1], [1, 3, 0]]
    entropic, quadratic = (symcal.analyze(loss, target=costs, decode="plug-in") for loss in ("-log(p[y])", BRIER))
    assert entropic.psi_lower.formula == 2 * theta**2 / 36 and entropic.psi.formula is None
    found = searched_psi(lambda p: (p**2).sum(1)[:, None] - 2 * p, lattice(120), 1, np.array(costs))
    assert found / 2 < quadratic.psi_lower(1) <= found + 1e-3
    with pytest.raises(InputError, match=r"\[0, 4\]"):
        entropic.psi_lower(5)


def test_weights_on_the_labels_carry_the_bound_of_their_base():
    report = symcal.analyze("-y*log(p[y])", classes=3, target="balanced(6/11, 3/11, 2/11)")
    assert float(report.psi_lower(R(11, 12))) == pytest.approx(3 * entropy_gap(1 / 2)) and report.psi.formula is None
    deferral = symcal.analyze("-log(p[y]) - expert*log(p[K + 1])", classes=3, target="defer")
    assert float(deferral.psi_lower(1)) == pytest.approx(2 * entropy_gap(1 / 2))


def test_a_decoder_that_is_no_plug_in_gets_no_bound():
    fitting, other = (
        symcal.analyze("-log(p[y])", target="abstain(1/4)", decode=f"confidence({x})") for x in (0.75, 0.5)
    )
    assert fitting.psi_lower(R(1, 2)) == R(1, 8)
    assert other.psi_lower.formula in (None, 0)


def test_a_lower_bound_is_not_passed_off_as_psi():
    report = symcal.analyze("1 - p[y]**(3/4)", classes=3)
    assert report.psi.formula is None and float(report.psi(1)) == pytest.approx(1 - 0.5**0.75)
    with pytest.raises(Undecided, match="psi_lower"):
        report.psi(0.5)


def test_a_margin_makes_the_rate_linear():
    bound = symcal.analyze(BRIER, classes=3, assume="max(eta) >= 3/4").transfer_bound
    assert (bound.constant, bound.power) == (R(1, 4), 1)


def test_a_loss_that_is_not_calibrated_starts_flat():
    exact = symcal.analyze(CRAMMER_SINGER, classes=3)
    assert [exact.psi(x) for x in (0.5, 0.75)] == [0, R(1, 2)] and exact.transfer_bound is None
    smooth = symcal.analyze("exp(-s[y])", classes=3, sum_to_zero=True)
    assert smooth.psi(0.125) == 0 and smooth.transfer_bound is None


def test_an_empty_case_of_an_assumption_adds_nothing_to_its_closure():
    report = symcal.analyze(CRAMMER_SINGER, classes=3, assume="max(eta) >= 3/4 or max(eta) < 1/3")
    assert report.psi(R(1, 2)) == symcal.analyze(CRAMMER_SINGER, classes=3, assume="max(eta) >= 3/4").psi(R(1, 2))


def test_psi_is_infinite_past_the_regrets_that_a_decoder_can_have():
    report = symcal.analyze("1 - p[y]", classes=3, target="abstain(1/4)", decode="confidence(2)")
    assert (report.psi(R(1, 4)), report.psi(R(1, 2))) == (0, sp.oo)


def test_psi_needs_a_finite_bayes_risk_and_numbers():
    with pytest.raises(NotDefined):
        symcal.analyze("-s[y]", classes=3).psi(0.5)
    with pytest.raises(InputError, match="number of classes"):
        symcal.analyze(BRIER, classes="K").psi(0.5)


def test_the_json_has_the_transfer():
    found = symcal.analyze(BRIER, classes=3).to_dict()
    assert found["formulas"]["psi"] == found["formulas"]["psi_lower"] == "theta**2/2"
    assert found["values"]["transfer_bound"] == {"constant": "1/2", "power": "2"}


def test_a_table_has_psi_or_its_lower_bound():
    brier, cubic, hinge = symcal.table([BRIER, "(1 - p[y])**3", CRAMMER_SINGER]).rows
    assert (brier["psi"], brier["transfer_bound"] ** 2, brier["calibrated"]) == (theta**2 / 2, 2 * eps, "yes")
    assert cubic["psi"] == "undecided" and cubic["psi_lower"] == symcal.analyze("(1 - p[y])**3").psi_lower.formula
    assert (hinge["calibrated"], hinge["transfer_bound"]) == ("no", "none")
    assert "psi_lower" not in symcal.table(BRIER).rows[0]
    assert symcal.table(BRIER, columns="pos,psi", classes="K").rows[0] | {"name": 0} == {
        "name": 0,
        "pos": "n/a",
        "psi": "needs values",
    }


def test_a_written_table_names_its_target(tmp_path):
    symcal.table([BRIER, "log"], noise="1/5").write(path := tmp_path / "table.tex")
    written = path.read_text()
    assert "Multiclass losses have 3 classes" in written and "Noise:} each label is flipped" in written
    assert "classification-calibrated" not in written


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "options", "sentence"),
    [
        ("softmax", {}, r"at most $\sqrt{2\varepsilon}$, which is a square-root rate"),
        ("1 - p[y]**(3/4)", {"noise": "1/4"}, "a transform that is at least"),
        ("1 - p[y]**2", {}, "which is a linear rate"),
        ("-y*log(p[y])", {"target": "balanced(6/11, 3/11, 2/11)"}, "The weights add up to some"),
        (BRIER, {"assume": "max(eta) >= 3/4"}, "no excess cost there lies strictly between 0 and $1/2$"),
        (BRIER, {"target": "absolute", "decode": "plug-in"}, "Cauchy--Schwarz"),
        (CRAMMER_SINGER, {}, "$(1/2, 1/2, 0)$ & $3$ & $1/2$ & $0$"),
        ("exp(-s[y])", {"sum_to_zero": True}, r"$\psi(\theta) = 0$ for"),
    ],
)
def test_a_derivation_proves_the_transfer(loss, options, sentence):
    assert sentence in text(symcal.analyze(loss, timeout=None, **options), only="psi")


def test_the_bayes_risk_of_fewer_scores_than_classes():
    report = symcal.analyze(THRESHOLDS, classes=3, target="absolute", decode="count")
    assert float(report.bayes_risk([0.5, 0.25, 0.25])) == pytest.approx(1 + math.sqrt(3) / 2)
