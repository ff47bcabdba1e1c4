"""Hypotheses, cases and reductions."""

import math
import operator

from tests.multiclass.evidence.floats import (
    TOLERANCE,
    Loss,
    check,
    checks,
    inside,
    moved,
    near,
    softmax,
)


@checks()
def answer(rule, outer):
    loss, example = Loss(rule, outer and outer.values), rule.argument.example
    if example is not None:
        eta = loss.numbers(example.eta)
        assert len(eta) == loss.size and min(eta) >= 0 and near(sum(eta), 1)
        if example.wrong_class is not None:
            assert eta[example.wrong_class - 1] < max(eta)
            if example.prediction or example.direction:
                point = loss.point_of(example)
                assert point[example.wrong_class - 1] > max(point) - 1e-12
                assert loss.example_risk(example) < loss.least_if_right(example) + TOLERANCE
    check(rule.argument, loss)
    return loss


@checks()
def same_argument(rule, _):
    for proof in (rule.general, *rule.instances):
        assert proof.holds is rule.holds
        check(proof)


def _answers(proof):
    if proof.rule == "same_argument":
        return [found for part in (proof.general, *proof.instances) for found in _answers(part)]
    if proof.rule == "by_cases":
        return [found for case in proof.cases for found in _answers(case.conclusion)]
    return [proof] if proof.rule == "answer" else []


@checks()
def by_cases(rule, _):
    for case in rule.cases:
        check(case.conclusion)
        boxes = {True: rule.proved, False: rule.refuted, None: rule.undecided}[case.conclusion.holds]
        assert any(
            all(one.values.is_subset(other.values) for one, other in zip(case.hypotheses, box, strict=True))
            for box in boxes
        )
        (symbol, values), *_ = case.hypotheses
        for size in range(2, 12) if symbol.is_integer and case.conclusion.holds is not None else ():
            assert size not in values or any(size in found.classes for found in _answers(case.conclusion))
    if rule.holds is False:
        assert rule.example.conclusion.holds is False
        check(rule.example.conclusion)


@checks()
def not_decided(rule, _):
    assert rule.obstacle


@checks()
def separable_form(rule, loss):
    f, h = loss.function(rule.f), loss.function(rule.h)
    loss.equals(lambda label, point: loss.number(rule.constant) + f(point[label]) + sum(map(h, point)))
    return f, h


@checks()
def softmax_reduction(rule, loss):
    scale, inner, penalty = loss.number(rule.scale), loss.of(rule.formula), loss.function(rule.penalty)

    def model(label, scores):
        scaled = [scale * score for score in scores]
        return inner(label, softmax(scaled)) + penalty(math.log(sum(map(math.exp, scaled))))

    assert scale > 0
    loss.equals(model)


@checks()
def centred(rule, loss):
    loss.equals(lambda label, scores: loss(label, [score + 0.7 for score in scores]))


@checks()
def reduced(rule, loss):
    check(rule.reduction, loss)
    assert rule.inner.formula == getattr(rule.reduction, "formula", loss.answer.formula)
    check(rule.inner, loss)


@checks("tilt", "level_tilt")
def tilt(rule, loss):
    weights, factors = loss.numbers(rule.form.weights), loss.numbers(rule.tilt)
    if rule.unweighted is None:
        scale, offsets = loss.number(rule.form.scale), loss.numbers(rule.form.offsets)
        base = lambda label, scores: -math.log(softmax(moved(offsets, scores, scale))[label])  # noqa: E731
    else:
        assert rule.unweighted.holds
        base, offsets = check(rule.unweighted, loss), [0] * loss.size
    loss.equals(lambda label, point: weights[label] * base(label, point), up_to="labels")
    assert all(near(c, w / math.exp(b)) for c, w, b in zip(factors, weights, offsets, strict=True))
    assert near(min(factors), max(factors)) is rule.holds
    if rule.example:
        products = list(map(operator.mul, factors, loss.numbers(rule.example.eta)))
        assert products[rule.example.wrong_class - 1] == max(products)


@checks("one_versus_rest", "two_classes")
def binary_form(rule, loss):
    pos, neg = loss.function(rule.pos), loss.function(rule.neg)
    grid = inside(0, 1, 40) if loss.domain == "simplex" else [x / 8 for x in range(-40, 41)]
    if rule.rule == "two_classes":
        for x in grid[::7]:
            point = [loss.function(entry)(x) for entry in rule.point]
            assert near(loss(0, point), pos(x)) and near(loss(1, point), neg(x))
    else:
        loss.equals(lambda y, scores: pos(scores[y]) - neg(scores[y]) + sum(map(neg, scores)), up_to="constant")
    return lambda a: min(grid, key=lambda x: a * pos(x) + (1 - a) * neg(x))


@checks()
def binary_ordered(rule, loss):
    best = check(rule.form, loss)
    assert all(best(max(eta)) >= best(entry) for eta in loss.truths() for entry in eta)


@checks()
def binary_disordered(rule, loss):
    check(rule.form, loss)
    assert rule.classes <= loss.size


@checks("binary_clash", "binary_claim")
def binary_example(rule, loss):
    check(rule.form, loss)
    if rule.example and loss.answer.claim == "calibrated":
        loss.is_optimal(rule.example)
