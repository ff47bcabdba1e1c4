"""The theorems and examples on properness."""

from tests.multiclass.evidence.floats import (
    check,
    checks,
    inside,
    near,
    slope,
)


def _as_proper_as_stated(rule, loss):
    for eta, point in zip(loss.truths(), loss.predictions(), strict=True):
        assert not rule.proper or loss.risk(eta, point) - loss.risk(eta, eta) > (1e-9 if rule.strict else -1e-9)


@checks()
def drifting(rule, loss):
    (f, h), u = check(rule.form, loss), loss.function(rule.u)
    points = inside(*loss.numbers((rule.low, rule.high)))
    assert 0 < points[0] < points[-1] < 1 and not near(u(points[0]), u(points[1]))
    assert all(near(u(x), x * slope(f, x) + slope(h, x), 1e-5) for x in points)


@checks("positive_weight", "flat_weight", "two_negative_weights", "vanishing_weight", "outweighed")
def by_weight(rule, loss):
    f, h = check(rule.stationary.form, loss)
    drifts = [x * slope(f, x) + slope(h, x) for x in inside(0, 1)]
    assert near(min(drifts), max(drifts), 1e-5)
    convex = rule.rule in ("positive_weight", "flat_weight")
    loss.has_signs(rule.stationary.slopes, f, 1, 0, 1, "<=" if convex else None)
    _as_proper_as_stated(rule, loss)
    if rule.rule == "flat_weight":
        assert loss.number(rule.low) < 0.5 and near(f(loss.number(rule.low)), f(loss.number(rule.high)))
    elif rule.rule == "outweighed":
        low, high = loss.number(rule.facts[0].where[0][1].start), loss.number(rule.facts[-1].where[0][1].end)
        weight, largest = loss.function(rule.weight), loss.function(rule.largest)
        assert near(low, 1 - loss.number(rule.room)) and all(near(weight(x), -slope(f, x), 1e-5) for x in inside(0, 1))
        loss.has_signs(rule.facts, lambda x: 1 + weight(x) * largest(x), 0, low, high)
        assert rule.proper is all(fact.relations[-1] != "<" for fact in rule.facts)
    elif not convex:
        low = loss.number(rule.low)
        assert 0 <= low < 1
        assert slope(f, low + 1e-3) > 0 and (
            low < 0.5 if rule.rule == "two_negative_weights" else slope(f, 1e-5) > -0.01
        )


@checks("two_class_drift", "two_class_weight")
def two_class_rule(rule, loss):
    f = loss.function(rule.form.f)
    loss.equals(lambda label, point: f(point[label]))
    stated = [loss.function(getattr(rule, "slope", 0))(x) for x in inside(0, 1)]
    drifts = [x * slope(f, x) - (1 - x) * slope(f, 1 - x) for x in inside(0, 1)]
    assert all(map(near, stated, drifts, [1e-5] * 5)) and any(stated) is (rule.rule == "two_class_drift")
    if rule.rule == "two_class_weight":
        loss.has_signs(rule.slopes, f, 1, 0, 1, "<" if rule.strict else "<=" if rule.proper else None)


@checks()
def holder(rule, loss):
    constant, factor, power = loss.numbers((rule.constant, rule.factor, rule.power))
    loss.equals(lambda y, p: constant - factor * (p[y] / sum(x**power for x in p) ** (1 / power)) ** (power - 1))
    _as_proper_as_stated(rule, loss)


@checks("concave_rule", "quadratic_rule")
def concave_rule(rule, loss):
    for eta, point in zip(loss.truths(), loss.predictions(), strict=True):
        named = {f"{name}_{k + 1}": v[k] for name, v in (("p", point), ("eta", eta)) for k in loss.labels}
        assert near(loss.number(rule.value, **named), loss.risk(point, point))
        if rule.rule == "quadratic_rule":
            assert near(loss.number(rule.regret, **named), loss.risk(eta, point) - loss.risk(eta, eta))
    _as_proper_as_stated(rule, loss)


@checks("strictly_proper", "proper_is_calibrated", "equal_report")
def from_properness(rule, loss):
    assert rule.theorem.proper and rule.theorem.strict is rule.holds
    check(rule.theorem, loss)
    if rule.example:
        eta = loss.numbers(rule.example.eta)
        assert rule.example.prediction != rule.example.eta and near(
            loss.example_risk(rule.example), loss.risk(eta, eta)
        )


@checks()
def better_report(rule, loss):
    eta = loss.numbers(rule.example.eta)
    cost, honest = loss.example_risk(rule.example), loss.risk(eta, eta)
    assert cost < honest and near(cost, loss.number(rule.cost)) and near(honest, loss.number(rule.honest))
    if rule.theorem is not None:
        assert not rule.theorem.proper
        check(rule.theorem, loss)


@checks()
def padding(rule, loss):
    example = rule.fewer.argument.example
    check(rule.fewer)
    eta, point = (loss.numbers(v) + [0.0] * (loss.size - rule.classes) for v in (example.eta, example.prediction))
    assert loss.risk(eta, point) < loss.risk(eta, eta) + 1e-12
