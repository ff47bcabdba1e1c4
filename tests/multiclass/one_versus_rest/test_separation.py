import numpy as np
import pytest
import sympy as sp

import symcal
from symcal import eps

pytestmark = pytest.mark.slow

TWO_MINIMA = "min((1 - t)^2, 1/10 + (t + 3)^2)"


def on_a_grid(report, error, steps=60):
    """The definition of delta for three classes, by brute force."""
    loss = report.loss
    scores = np.linspace(max(float(loss.low), -6), min(float(loss.high), 6), 2401)
    pos, neg = (
        np.vectorize(sp.lambdify(symcal.t, part, "math"), otypes=[float])(scores) for part in (loss.pos, loss.neg)
    )
    regret = np.array([k / steps * pos + (1 - k / steps) * neg for k in range(steps + 1)])
    regret -= regret.min(axis=1, keepdims=True)
    below = np.minimum.accumulate(regret, axis=1)
    pairs = [(a, b) for a in range(steps + 1) for b in range(steps + 1 - a) if a - b >= round(error * steps)]
    return min((regret[b] + below[a] + below[steps - a - b]).min() for a, b in pairs)


@pytest.mark.parametrize("classes", [2, 3, 1000, "K"])
@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("(1 - t)^2", 2 * eps**2),
        ("log(1 + exp(-t))", (1 + eps) * sp.log(1 + eps) + (1 - eps) * sp.log(1 - eps)),
        ("exp(-t)", 2 - 2 * sp.sqrt(1 - eps**2)),
    ],
)
def test_closed_forms_hold_for_every_number_of_classes(loss, expected, classes):
    report = symcal.analyze(loss, classes=classes)
    assert sp.expand(report.ovr_delta.formula - expected) == 0
    assert report.ovr_bound.formula == report.ovr_delta.formula
    assert float(report.ovr_delta(0.3)) == pytest.approx(float(expected.subs(eps, sp.Rational(3, 10))), rel=1e-12)


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        ("max(0, 1 - t)", {}),
        ("(1 - t)^2", {"scores": ("-1/3", "1/3")}),
        ("max(0, 1 - t) + t^2/8", {}),
        ("abs(1 - t)^(3/2)", {}),
        ("log(1 + (1 - t)^2)", {}),
        ("(1 + t)^2", {}),
    ],
)
@pytest.mark.parametrize("error", [0.2, 0.7])
def test_values_agree_with_the_definition(loss, options, error):
    report = symcal.analyze(loss, timeout=None, **options)
    value = float(report.ovr_delta(error))
    assert value - 1e-4 <= on_a_grid(report, error) <= value + 2e-3
    if report.ovr_delta.formula is not None:
        assert float(report.ovr_delta.formula.subs(eps, sp.Rational(str(error)))) == pytest.approx(value, rel=1e-12)


def test_a_second_local_minimum_makes_errors_cheaper_than_the_jensen_gap():
    report = symcal.analyze(TWO_MINIMA, timeout=None)
    assert float(report.ovr_delta(0.6)) == pytest.approx(on_a_grid(report, 0.6), abs=2e-4)
    assert report.ovr_delta(0.6) < 2 * 0.6**2 / 5


def test_a_local_minimum_that_is_always_dear_changes_nothing():
    # Far out both costs are 3, which breaks the order of pos - neg but is never worth using.
    assert float(symcal.analyze("min((1 - t)^2, 3)", classes=4).ovr_delta(0.2)) == pytest.approx(0.08, rel=1e-12)


def test_a_third_class_can_make_an_error_dearer():
    assert float(symcal.analyze("abs(1 - t)^(3/2)").ovr_delta(0.2)) == pytest.approx(0.080, abs=5e-4)
    assert float(symcal.analyze("abs(1 - t)^(3/2)", classes="K").ovr_delta(0.2)) < 0.071


def test_hinge_errors_are_free_up_to_one_half():
    delta = symcal.analyze("max(0, 1 - t)").ovr_delta
    assert [delta(error) for error in (0, 0.15, 0.5, 0.75, 1)] == [0, 0, 0, 1, 2]
    assert symcal.analyze("max(0, 1 - t)", classes=2).ovr_delta.formula == 2 * eps


def test_a_misordered_pair_is_not_free_if_a_third_class_comes_out_on_top():
    # Near eta = 9/20 alone, the best score is the lowest of all. Beside 1/20 the third class, at 1/2, then wins.
    low = "(1 - t)^2 if t > -2 else {}"
    report = symcal.analyze(low.format("121/100"), timeout=None, neg=low.format("81/100").replace("1 - t", "1 + t"))
    assert report.ovr_consistent.holds is False
    # So both must take that score, at the cost 4 (a - 9/20)^2 + 4 (c - 9/20)^2 with 2 a + c >= 1 + eps.
    assert report.ovr_delta(0.35) == 0
    assert float(report.ovr_delta(0.4)) == pytest.approx(1 / 500, rel=1e-12)


def test_an_irrational_error():
    report = symcal.analyze("abs(1 - t)^(3/2)")
    assert report.ovr_delta("0.707106781186") < report.ovr_delta(sp.sqrt(2) / 2) < report.ovr_delta("0.707106781187")


def test_the_bound_gives_way_where_delta_is_not_known_to_be_convex():
    report = symcal.analyze("(1 - t)^2", scores=("-1/3", "1/3"))
    assert report.ovr_bound(0.4) == report.ovr_delta(0.2)
    two_minima = symcal.analyze(TWO_MINIMA, timeout=None)
    assert float(two_minima.ovr_bound(0.1)) == pytest.approx(0.05 * 2 * 0.05**2)


def test_what_is_not_known_is_not_guessed():
    with pytest.raises(symcal.Undecided, match="minus infinity"):
        symcal.analyze("1 - t").ovr_delta(0.1)
    with pytest.raises(symcal.Undecided, match="between"):
        symcal.analyze(TWO_MINIMA, classes=5, timeout=None).ovr_delta(0.6)
    with pytest.raises(symcal.InputError, match=r"eps must lie in \[0, 1\]"):
        symcal.analyze("exp(-t)").ovr_delta(2)


def test_a_tiny_error_needs_no_closed_form():
    focal = symcal.analyze("focal")
    assert float(focal.ovr_delta(1e-6)) == pytest.approx(float(focal.weight("1/2")) * 1e-12 / 4, rel=1e-9)
