import itertools
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symcal
from symcal.convex.linear_programs import Inequality, solution
from symcal.multiclass.forms.expansion import expand

SOFTMAX = "log(sum(exp(s[k]) for k in classes)) - s[y]"
TOP = "max(s[j] for j in classes)"
RIVAL = "max(s[k] for k in classes if k != y)"
GAMMA = {"params": {"gamma": ">= 0"}}


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("hinge", "(abs(1 - t) + 1 - t)/2", {}),
        ("logistic", "max(0, -t) + log(1 + exp(-abs(t)))", {}),
        ("-log(q)", "-y*log(p) - (1 - y)*log(1 - p)", {}),
        ("squared", lambda t: t * t - 2 * t + 1, {}),
        ("focal", "-log(q)", {"params": {"gamma": 0}}),
        ("focal", "sigmoid-focal", {"logits": True, **GAMMA}),
        ("hinge", "-1 if t < 1 else 0", {"gradient": True}),
        ("logistic", "sigmoid(z) - y", {"gradient": True, "labels": (0, 1)}),
        ("-log(q)", "p - y", {"gradient": True, "logits": True}),
        ("focal", "(1 - q)^gamma*(gamma*q*log(q) + q - 1)", {"gradient": True, "logits": True, **GAMMA}),
        (SOFTMAX, "log(1 + sum(exp(s[k] - s[y]) for k in classes if k != y))", {"classes": 4}),
        (SOFTMAX, f"log(sum(exp(s[k] - {TOP}) for k in classes)) - s[y] + {TOP}", {}),
        (SOFTMAX, "-log(p[y])", {"logits": True}),
        ("crammer-singer", "max((k != y) + s[k] for k in classes) - s[y]", {}),
        ("crammer-singer", "weston-watkins", {"classes": 2}),
        ("multiclass-focal", "-log(p[y])*sum(p[k] for k in classes if k != y)^gamma", GAMMA),
        (f"1 if s[y] <= {RIVAL} else 0", f"1 - (s[y] > {RIVAL})", {}),
    ],
)
def test_equal(first, second, options):
    assert symcal.compare(first, second, **options).relation == "equal"


@pytest.mark.parametrize(
    ("first", "second", "options", "scale", "offsets"),
    [
        ("logistic", "log2(1 + exp(-t))", {}, "1/log(2)", (0, 0)),
        ("hinge", "3*max(1, t) - 3*t + 2", {}, 3, (2, 2)),
        ("zero-one", "5 if t <= 0 else 2", {}, 3, (2, 2)),
        ("1 - tanh(t)", "1/(1 + exp(2*t))", {}, "1/2", (0, 0)),
        ("pos(t) = exp(-t); neg(t) = exp(t) + 3", "2*exp(-t)", {}, 2, (0, -6)),
        ("1", "2", {}, 1, (1, 1)),
        ("hinge", "w*max(0, 1 - t)", {"params": {"w": "> 0"}}, sp.Symbol("w", real=True), (0, 0)),
        ("squared", "t - 1", {"gradient": True}, "1/2", (0, 0)),
        ("sum((p[k] - (k == y))^2 for k in classes)", "sum(p[k]^2 for k in classes) - 2*p[y]", {}, 1, (-1, -1, -1)),
        ("-log(p[y])", "-log2(p[y])", {"classes": "K"}, "1/log(2)", None),
    ],
)
def test_equivalent(first, second, options, scale, offsets):
    found = symcal.compare(first, second, **options)
    assert found and (found.relation, found.scale, found.offsets) == ("equivalent", sp.S(scale), offsets)


def value(loss, witness):
    fixed = {p.symbol: witness["parameters"][p.symbol.name] for p in loss.parameters}
    if isinstance(loss, symcal.Loss):
        return (loss.pos if witness["label"] == 1 else loss.neg).subs({**fixed, loss.variable: witness["prediction"]})
    table = expand(loss, len(witness["prediction"]))
    return table.at(table.losses[witness["label"] - 1], witness["prediction"]).subs(fixed)


@pytest.mark.parametrize(
    ("first", "second", "options", "remark"),
    [
        ("hinge", "logistic", {}, "No scale and constants"),
        ("hinge", "max(0, 1 + t)", {}, "labels are swapped"),
        ("hinge", "-max(0, 1 - t)", {}, "signs are opposite"),
        ("hinge", "3", {}, ""),
        ("3", "hinge", {}, ""),
        ("zero-one", "1 if t < 0 else 0", {}, "except where t = 0"),
        ("hinge", "max(0, 1 - t) + (t > 10^9)/10^30", {}, "t > 1000000000"),
        ("-log(q)", "-log(q + 1e-7)", {}, "2.0e-7 apart"),
        ("(1 - q)^2", "(1 - q)^2 + (q == 0)", {}, "q = 0"),
        ("focal", "balanced-focal", {}, "by 1/4 for the positive and 3/4 for the negative"),
        ("focal", "-log(q)", GAMMA, "equal for gamma = 0, and different for gamma > 0"),
        ("crammer-singer", "weston-watkins", {"classes": "K"}, ""),
        ("crammer-singer", f"min(100, max(0, 1 + {RIVAL} - s[y]))", {}, ""),
        ("-log(p[y])", "log(p[y])", {}, ""),
        ("-log(p[y])", "-log(max(p[y], 1e-7))", {}, ""),
        ("-log(p[y])", "-(1 + (y == 3))*log(p[y])", {}, ""),
        ("multiclass-focal", "-log(p[y])", GAMMA, ""),
        (f"1 if s[y] <= {RIVAL} else 0", f"1 if s[y] < {RIVAL} else 0", {}, ""),
    ],
)
def test_a_difference_has_a_true_witness(first, second, options, remark):
    found = symcal.compare(first, second, **options)
    assert not found and found.relation == "different" and remark in found.reason
    values = [value(loss, found.witness) for loss in found.losses]
    assert abs((values[0] - values[1]).evalf(60)) > 1e-40
    for name, expected in zip(("first", "second"), values, strict=True):
        assert abs((found.witness[name] - expected).evalf(60)) < 1e-40


def test_a_wrong_gradient():
    found = symcal.compare("exp(-2*t)", "-2*exp(-t)", gradient=True)
    at = found.witness["prediction"]
    assert (found.witness["first"], found.witness["second"]) == (-2 * sp.exp(-2 * at), -2 * sp.exp(-at)) and at != 0
    assert "give the loss first" in symcal.compare("-1/(1 + exp(t))", "logistic", gradient=True).reason


def test_other_predictions_are_a_difference():
    assert "Through the sigmoid they are equal" in symcal.compare("-log(q)", "logistic").reason
    assert symcal.compare("hinge", "max(0, 1 - t); -1 <= t <= 1").witness["prediction"] < -1


def test_undecided_is_not_false():
    found = symcal.compare("hinge", "logistic", timeout=1e-9)
    assert found.relation is None and "time limit" in found.reason
    with pytest.raises(symcal.Undecided):
        bool(found)


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        (SOFTMAX, {}, "binary and the second is multiclass"),
        ("logistic", {"params": {"a": 1}}, "neither loss has a parameter a"),
        ("logistic", {"logits": True}, "both of these take scores"),
        ("logistic", {"neg": "t"}, "pos"),
    ],
)
def test_refusals(second, options, cause):
    with pytest.raises(symcal.InputError, match=cause):
        symcal.compare("hinge", second, **options)


SMALL = st.integers(-2, 2).map(Fraction)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(SMALL, SMALL, SMALL, st.booleans()), max_size=5))
def test_inequalities_against_a_grid(rows):
    def holds(u, v):
        return all(a * u + b * v + c > 0 if strict else a * u + b * v + c >= 0 for a, b, c, strict in rows)

    point = solution([Inequality({"u": a, "v": b}, c, strict) for a, b, c, strict in rows])
    if point is None:
        assert not any(holds(Fraction(u, 4), Fraction(v, 4)) for u, v in itertools.product(range(-12, 13), repeat=2))
    else:
        assert holds(point.get("u", 0), point.get("v", 0))
