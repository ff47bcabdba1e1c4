import pytest

import symcal
from symcal import testing


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (testing.assert_calibrated, ["hinge"], ["max(0, -t)"]),
        (testing.assert_calibrated, ["-log(p[y])"], ["crammer-singer"]),
        (testing.assert_proper, ["-log(q)"], ["focal"]),
        (testing.assert_strictly_proper, ["brier"], ["1 if q <= 1/2 else 0"]),
        (testing.assert_ovr_consistent, ["logistic"], ["hinge"]),
        (testing.assert_convex, [lambda t: (1 - t) ** 2], ["sigmoid"]),
        (testing.assert_continuous, ["hinge"], ["zero-one"]),
        (testing.assert_symmetric, ["sigmoid"], ["hinge"]),
        (testing.assert_minimizer_unique, ["squared"], ["hinge"]),
        (testing.assert_minimizer_increasing, ["squared"], ["exp(t)"]),
        (testing.assert_formula, ["squared", "g = 2*eta - 1"], ["squared", "g = eta"]),
        (testing.assert_equal, ["hinge", "(1 - t)_+"], ["hinge", "logistic"]),
        (testing.assert_equivalent, ["hinge", "2*(1 - t)_+"], ["hinge", "(2 - t)_+"]),
        (testing.assert_gradient, ["squared", "2*t - 2"], ["squared", "2*t"]),
    ],
)
def test_each_passes_on_a_proof_alone(check, good, bad):
    check(*good)
    with pytest.raises(AssertionError, match="witness: "):
        check(*bad)
    with pytest.raises(AssertionError, match="time limit"):
        check(*good, timeout=1e-9)


def test_a_scale_is_not_equality():
    with pytest.raises(AssertionError, match="1/2 times the derivative"):
        testing.assert_gradient("squared", "t - 1")


def test_the_tolerance_is_on_the_distortion():
    testing.assert_proper("-log(q + 1e-7)", tolerance=1e-7)
    for tolerance in (0, 0.9e-7):
        with pytest.raises(AssertionError, match="up to 1.00e-7 from the truth"):
            testing.assert_proper("-log(q + 1e-7)", tolerance=tolerance)
    with pytest.raises(AssertionError, match="distortion, which was not decided"):
        testing.assert_proper("multiclass-focal", tolerance=0.5)


def test_reports_and_arguments():
    testing.assert_ovr_consistent(symcal.analyze("hinge", classes=2))
    with pytest.raises(AssertionError, match="only for gamma = 0"):
        testing.assert_proper("focal", params={"gamma": ">= 0"})
    for misuse in (
        lambda: testing.assert_convex(symcal.analyze("hinge"), classes=2),
        lambda: testing.assert_convex("-log(p[y])"),
        lambda: testing.assert_proper("hinge"),
        lambda: testing.assert_proper("-log(q)", tolerance=-1),
    ):
        with pytest.raises(symcal.InputError):
            misuse()
