"""Checks the evidence in a multiclass proof in floats. It reads the proof's data, and calls nothing of the engine.

`check` has one function for each rule. What holds for all predictions is tried at random ones.
"""

import math
import operator
import random
from functools import cache
from itertools import pairwise, permutations, product

import sympy as sp

TOLERANCE = 1e-7
FAR = 60.0
_OPERATIONS = {
    "Add": lambda *terms: math.fsum(terms),
    "Mul": lambda *factors: 0.0 if 0 in factors else math.prod(factors),
    "Pow": lambda base, power: math.inf if base == 0 and power < 0 else math.pow(base, power),
    "log": lambda x: math.log(x) if x else -math.inf,
    "exp": lambda x: math.exp(min(x, 700)),
    "Max": max,
    "Min": min,
    "Abs": abs,
    "And": lambda *parts: all(parts),
    "Or": lambda *parts: any(parts),
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "LessThan": operator.le,
    "GreaterThan": operator.ge,
    "StrictLessThan": operator.lt,
    "StrictGreaterThan": operator.gt,
}
_OVER = {"SumOver": math.fsum, "MaxOver": max, "MinOver": min}


def _key(symbol):
    """A parameter that is called q or t is not our variable of that name."""
    return symbol.name if type(symbol) in (sp.Symbol, sp.Dummy) else f"parameter {symbol.name}"


@cache
def compiled(node):
    """A function of a dictionary, which has the value of each name, and the prediction as "v"."""
    kind = type(node).__name__
    if node.is_Symbol:
        return operator.itemgetter(_key(node))
    if node.is_Atom or kind == "Enclosure":
        number = bool(node) if node.is_Boolean else float(node)
        return lambda at: number
    if kind == "Named":
        return compiled(node.value)
    if kind == "Piecewise":
        rows = [tuple(map(compiled, row.args)) for row in node.args]
        return lambda at: next(value(at) for value, test in rows if test(at))
    parts = list(map(compiled, node.args))
    if kind == "Entry":
        return lambda at: at["v"][int(parts[0](at)) - 1]
    if kind in _OVER:
        scopes = lambda at: (at | {node.args[1].name: k + 1} for k in range(len(at["v"])))  # noqa: E731
        return lambda at: _OVER[kind](parts[0](inner) for inner in scopes(at) if parts[2](inner))
    operation = _OPERATIONS.get(kind) or getattr(math, kind)
    return lambda at: operation(*[part(at) for part in parts])


def near(first, second, tolerance=TOLERANCE):
    return first == second or abs(first - second) <= tolerance * max(1, min(abs(first), abs(second)))


def slope(function, x, order=1, step=None):
    step = step or (1e-6, 1e-4)[order - 1]
    if order == 2:
        return (function(x + step) - 2 * function(x) + function(x - step)) / step**2
    return (function(x + step) - function(x - step)) / (2 * step)


def side_slopes(function, x):
    return slope(function, x - 1e-7, step=1e-7), slope(function, x + 1e-7, step=1e-7)


def inside(low, high, count=5):
    low = min(high, 0) - 4 if low == -math.inf else low
    high = max(low, 0) + 4 if high == math.inf else high
    return [low + (high - low) * (k + 0.47) / count for k in range(count)]


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True) if a)


def softmax(scores):
    masses = [math.exp(score - max(scores)) for score in scores]
    return [mass / sum(masses) for mass in masses]


def moved(vector, direction, size):
    return [entry + size * change for entry, change in zip(vector, direction, strict=True)]


class Loss:
    """The loss of an `Answer`, for its fewest classes and at one point of its ranges."""

    def __init__(self, answer, values=None):
        self.answer, self.domain, self.size = answer, answer.domain, int(answer.classes.inf)
        self.values = {"K": self.size} | (values or {})
        for symbol, allowed in () if values else answer.ranges:
            self.values[_key(symbol)] = inside(self.number(allowed.start), self.number(allowed.end))[1]
        self.labels, self.chance = range(self.size), random.Random(0)

    def number(self, formula, **more):
        return float(compiled(sp.S(formula))(self.values | more))

    def numbers(self, vector):
        return [self.number(entry) for entry in vector]

    def function(self, formula):
        return lambda x: self.number(formula, t=x, q=x)

    def of(self, formula):
        return lambda label, point: self.number(formula, y=label + 1, v=point)

    def __call__(self, label, point):
        return self.of(self.answer.formula)(label, point)

    def risk(self, eta, point):
        return sum(weight * self(label, point) for label, weight in enumerate(eta) if weight)

    def placed(self, point):
        if self.domain == "simplex":
            return [max(entry, 1e-300) / sum(max(other, 0) for other in point) for entry in point]
        return [entry - (self.domain == "zero sum") * sum(point) / len(point) for entry in point]

    def predictions(self, count=6):
        low, high = (0.02, 1) if self.domain == "simplex" else (-2, 2)
        return [self.placed([self.chance.uniform(low, high) for _ in self.labels]) for _ in range(count)]

    def truths(self):
        return [softmax([self.chance.uniform(-2, 2) for _ in self.labels]) for _ in range(6)]

    def rivals(self, point):
        """Random predictions, and some at each distance from this one."""
        sizes = [size for size in (0.3, 0.02, 1e-3) for _ in range(12)]
        close = [self.placed([entry + self.chance.uniform(-size, size) for entry in point]) for size in sizes]
        return close + self.predictions(20)

    def equals(self, model, *, up_to=None):
        """`up_to` is "constant", or "labels" for a constant that may depend on the label."""
        gaps = [[self(label, point) - model(label, point) for point in self.predictions()] for label in self.labels]
        for row in gaps:
            assert all(near(gap, {None: 0, "constant": gaps[0][0], "labels": row[0]}[up_to]) for gap in row)

    def has_signs(self, facts, function, order, low, high, allowed=None):
        """The intervals cover the range, and each formula is the derivative and has its sign."""
        ends = [self.numbers(fact.where[0][1].args[:2]) for fact in facts]
        assert near(ends[0][0], low) and near(ends[-1][1], high)
        assert all(near(left[1], right[0]) for left, right in pairwise(ends))
        for fact, (start, end) in zip(facts, ends, strict=True):
            assert allowed is None or fact.relations[-1] in allowed
            for x in inside(start, end):
                stated = self.function(fact.terms[0])(x)
                assert near(stated, slope(function, x, order) if order else function(x), 1e-4)
                assert fact.relations[-1] == ("=" if abs(stated) < 1e-13 else "<" if stated < 0 else ">")

    def point_of(self, example, far=FAR):
        if example.direction:
            return [far * entry for entry in self.numbers(example.direction)]
        point = [max(-far, min(far, entry)) for entry in self.numbers(example.prediction)]
        point = moved(point, self.numbers(example.side), 1e-10) if example.side else point
        assert all(near(*pair) for pair in zip(point, self.placed(point), strict=True)) or far in map(abs, point)
        return self.placed(point) if self.domain == "simplex" else point

    def example_risk(self, example):
        return self.risk(self.numbers(example.eta), self.point_of(example))

    def least_if_right(self, example):
        """An upper bound on the least risk with a likeliest class on top."""
        eta, risks = self.numbers(example.eta), []
        for point in self.rivals(self.point_of(example)):
            top, leader = point.index(max(point)), eta.index(max(eta))
            point[top], point[leader] = point[leader], point[top]
            risks.append(self.risk(eta, point))
        return min(risks)

    def is_optimal(self, example):
        eta, risk = self.numbers(example.eta), self.example_risk(example)
        assert all(risk < self.risk(eta, point) + TOLERANCE for point in self.rivals(self.point_of(example)))


_CHECKS = {}


def checks(*rules):
    def register(function):
        _CHECKS.update(dict.fromkeys(rules or [function.__name__], function))
        return function

    return register


def check(rule, loss=None):
    """Raises AssertionError if some evidence is wrong. Returns what a premise gives to the rule that uses it."""
    return _CHECKS[rule.rule](rule, loss)


# Hypotheses and cases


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


# Forms and reductions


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


# The exchange argument


@checks()
def swap_and_split(rule, loss):
    for point in loss.predictions():
        j, i = sorted(loss.labels, key=point.__getitem__, reverse=True)[:2]
        swapped = [point[{i: j, j: i}.get(k, k)] for k in loss.labels]
        assert all(near(loss({i: j, j: i}.get(k, k), swapped), loss(k, point)) for k in loss.labels)
        assert loss(i, point) > loss(j, point) - TOLERANCE
    if rule.summands:
        loss.equals(lambda label, point: sum(loss.of(part)(label, point) for part in rule.summands))
    for formula, part in zip(rule.summands or [loss.answer.formula], rule.parts, strict=True):
        check(part, _with(loss, formula=formula))


def _with(loss, **changes):
    return Loss(type(loss.answer)(**vars(loss.answer) | changes), loss.values)


@checks()
def of_softmax(rule, loss):
    check(rule.reduction, loss)
    assert rule.reduction.penalty == 0
    check(rule.inner, _with(loss, formula=rule.reduction.formula, domain="simplex"))


@checks()
def falling_entry(rule, loss):
    f, _ = check(rule.form, loss)
    loss.has_signs(rule.slopes, f, 1, 0, 0.5 if rule.mirror else 1, "<=")
    if rule.mirror:
        order = rule.mirror[0].terms[0].role.count("'")
        loss.has_signs(rule.mirror, lambda x: f(x) - f(1 - x), order, 0, 0.5, "<" if order else ">")
    level = loss.number(rule.level)
    assert level == 0 or near(f(level / 100), f(level))
    for fact in rule.slopes:
        low, high = loss.numbers(fact.where[0][1].args[:2])
        assert fact.relations[-1] == "<" or low > 0.5 or high <= max(level, 1 / loss.size)
    assert all(near(slope(f, loss.number(place)), 0, 1e-5) for place, _ in rule.flats)


@checks()
def normalized_entry(rule, loss):
    added, scale, f = map(loss.function, (rule.added, rule.scale, rule.f))

    def model(label, point):
        total = sum(entry ** loss.number(rule.power) for entry in point)
        assert scale(total) > 0
        return added(total) + scale(total) * f(point[label])

    loss.equals(model)
    loss.has_signs(rule.slopes, f, 1, 0, 1, "<")


@checks()
def falling_score(rule, loss):
    f, h = check(rule.form, loss)
    loss.has_signs(rule.slopes, f, 1, -math.inf, math.inf, "<=")
    assert h(1e4) > h(1e2) + 1 and all(slope(f, x) < 0 for x in inside(0, math.inf))


def _pairwise(loss, formula, outer=float, up_to="constant"):
    phi = loss.function(formula)
    loss.equals(lambda y, s: outer(sum(phi(s[y] - s[k]) for k in loss.labels if k != y)), up_to=up_to)
    return phi


@checks()
def smooth_pairwise(rule, loss):
    outer = loss.function(rule.outer)
    phi = _pairwise(loss, rule.phi, outer, None)
    loss.has_signs(rule.slopes, phi, 1, -math.inf, math.inf, "<=")
    assert near(side_slopes(phi, 0)[1], loss.number(rule.slope), 1e-5) and loss.number(rule.slope) < 0
    assert all(operator.sub(*side_slopes(phi, corner)) > 1e-4 for corner in loss.numbers(rule.corners))
    if rule.outer_slopes:
        loss.has_signs(rule.outer_slopes, outer, 1, 0, math.inf, ">")


@checks()
def penalty(rule, loss):
    r = loss.function(rule.r)
    loss.equals(lambda label, scores: sum(map(r, scores)))
    assert r(-1e4) > r(-1e2) + 1 and r(1e4) > r(1e2) + 1


# Theorems on one form


@checks()
def cross_entropy(rule, loss):
    check(rule.reduction, loss)
    weight, scale = loss.number(rule.weight), loss.number(rule.scale)
    loss.equals(lambda label, scores: -weight * math.log(softmax([scale * s for s in scores])[label]), up_to="constant")
    eta, scores = loss.truths()[0], loss.predictions()[0]
    p = softmax([scale * score for score in scores])

    def risk(first, second):
        return loss.risk(eta, [scores[0] + first, scores[1] + second, *scores[2:]])

    found = {
        "gradient": slope(lambda x: risk(x, 0), 0),
        "diagonal": slope(lambda x: risk(x, 0), 0, 2),
        "off_diagonal": slope(lambda z: slope(lambda x: risk(x, z), 0, step=1e-4), 0, step=1e-4),
        "curvature": weight * scale**2,
        "change": loss.risk(eta, [score + 1 for score in scores]) - risk(0, 0),
        "separation": weight / 8,
    }
    for name, value in found.items():
        assert near(loss.number(rule[name], p_j=p[0], p_k=p[1], eta_j=eta[0], eps=0.5), value, 1e-5)


@checks()
def fenchel_young(rule, loss):
    factor, strength, constant = loss.numbers((rule.factor, rule.strength, rule.constant))

    def model(label, scores):
        ranked = sorted(scores, reverse=True)
        threshold = max((sum(ranked[:count]) - strength) / count for count in range(1, loss.size + 1))
        p = [max(0, score - threshold) / strength for score in scores]
        return constant + factor * (dot(p, scores) - strength * dot(p, p) / 2 - scores[label])

    loss.equals(model)


@checks("reversed_order", "early_minimum")
def misordered(rule, loss):
    f, _ = check(rule.form, loss)
    loss.has_signs(rule.slopes, f, 1, 0, 1, ">=" if rule.rule == "reversed_order" else None)
    if getattr(rule, "place", None) is not None:
        place = loss.number(rule.place)
        assert place <= 0.5 and all(f(place) < f(x) + TOLERANCE for x in inside(0, 1, 50))


@checks()
def constrained(rule, loss):
    h = loss.function(rule.h)
    loss.equals(lambda label, scores: loss.number(rule.constant) + sum(map(h, scores)) - h(scores[label]))
    loss.has_signs(rule.curvature, h, 2, -math.inf, math.inf, ">=")
    assert loss.domain == "zero sum" and loss.number(rule.slope) > 0
    assert near(side_slopes(h, 0)[0], loss.number(rule.slope), 1e-5)
    for place, *stated in map(loss.numbers, rule.corners):
        assert stated[0] < stated[1] and all(map(near, side_slopes(h, place), stated, [1e-5] * 2))
    for place in loss.numbers(rule.high_corners):
        assert place in [loss.number(corner[0]) for corner in rule.corners]
        assert loss.size == 2 or 2 * side_slopes(h, -2 * place / (loss.size - 2))[1] < side_slopes(h, place)[0] + 1e-5


@checks()
def true_class_only(rule, loss):
    assert loss.domain == "zero sum" and loss.size > 2
    loss.equals(lambda label, scores: loss.function(rule.f)(scores[label]))


@checks()
def pairwise_tie_at_zero(rule, loss):
    phi, eta = _pairwise(loss, rule.phi), loss.numbers(rule.example.eta)
    assert all(map(near, side_slopes(phi, 0), loss.numbers((rule.left, rule.right)), [1e-5] * 2))
    assert near(eta[0] / eta[1], loss.number(rule.ratio))
    loss.is_optimal(rule.example)


@checks()
def pairwise_corner(rule, loss):
    phi, eta, lead = _pairwise(loss, rule.phi), loss.numbers(rule.example.eta), loss.number(rule.lead)
    for place, stated in ((lead, rule.ahead), (-lead, rule.behind), (0, [rule.central] * 2)):
        assert all(near(-a, b, 1e-5) for a, b in zip(side_slopes(phi, place)[::-1], loss.numbers(stated), strict=True))
    unit = (eta[0] + eta[1]) / 2
    assert near(eta[-1] / unit, loss.number(rule.last))
    assert near((eta[0] / unit - 1) * (loss.size - 1), loss.number(rule.tilt))
    loss.is_optimal(rule.example)


@checks("max_margin_capped", "max_margin_lead", "max_margin_convex", "max_margin_tie")
def max_margin(rule, loss):
    phi, level = loss.function(rule.form.phi), loss.number(rule.form.level)
    loss.equals(lambda y, scores: phi(scores[y] - max(scores[:y] + scores[y + 1 :])))
    loss.has_signs(rule.form.slopes, phi, 1, -math.inf, 0, "<=")
    assert near(phi(0), level)
    top = loss.number(getattr(rule, "top", 0.5))
    risks = {lead / 100: top * phi(lead / 100) + (1 - top) * phi(-lead / 100) for lead in (*range(500), 100 * FAR)}
    if rule.rule == "max_margin_capped":
        assert near(phi(-FAR), level) and near(phi(FAR), loss.number(rule.floor)) and phi(FAR) < level
    elif rule.rule == "max_margin_lead":
        assert near(top * loss.size, 1) and near(min(risks.values()), loss.number(rule.least), 1e-3)
        assert loss.number(rule.least) < level
    else:
        assert min(risks.values()) > level - TOLERANCE and near(loss.number(rule.example.eta[0]), top)
        loss.is_optimal(rule.example)
        if rule.rule == "max_margin_convex":
            loss.has_signs(rule.curvature, phi, 2, -math.inf, math.inf, ">=")
        else:
            assert all(near(loss.function(rule.risk)(lead), risks[lead]) for lead in (0.5, 2.0))


# Certificates


@checks()
def unbounded(rule, loss):
    eta, example = loss.numbers(rule.example.eta), rule.example
    points = [loss.point_of(example, far) for far in (5, 15, 45)]
    if example.prediction:
        points = [loss.placed([entry + 10.0**-power for entry in points[0]]) for power in (3, 6, 12)]
    assert all(later < earlier - 1 for earlier, later in pairwise(loss.risk(eta, point) for point in points))


@checks()
def escape(rule, loss):
    assert near(loss.example_risk(rule.example), loss.number(rule.floor))
    loss.is_optimal(rule.example)


def _is_frontier(rows, loss):
    """No prediction beats all the vertices, and near a best one some prediction is as good."""
    for eta, point in product(loss.truths(), loss.predictions(10)):
        assert min(dot(eta, row) for row in rows) < loss.risk(eta, point) + TOLERANCE


@checks()
def optimal_vertex(rule, loss):
    eta, point = loss.numbers(rule.example.eta), loss.point_of(rule.example)
    rows = [loss.numbers(losses) for losses, _ in rule.risks]
    assert all(near(dot(eta, row), loss.number(risk)) for row, (_, risk) in zip(rows, rule.risks, strict=True))
    assert near(loss.risk(eta, point), loss.number(rule.risk)) and rule.risk == min(risk for _, risk in rule.risks)
    _is_frontier(rows, loss)
    loss.is_optimal(rule.example)


@checks()
def vertex_certificates(rule, loss):
    _is_frontier(list(map(loss.numbers, rule.frontier)), loss)
    pairs = {}
    for vertex, losses, top, rival, terms in rule.certificates:
        assert all(near(loss(label, loss.numbers(vertex)), loss.number(losses[label])) for label in loss.labels)
        assert all(weight > 0 and other in rule.frontier for weight, other in terms)
        for k in loss.labels:
            assert sum(weight * (losses[k] - other[k]) for weight, other in terms) >= (k + 1 == rival) - (k + 1 == top)
        pairs.setdefault((vertex, losses), set()).add((top - 1, rival - 1))
    for (vertex, _), listed in pairs.items():
        assert listed == {(top, rival) for top, rival in permutations(loss.labels, 2) if vertex[top] == max(vertex)}
    reached = {order for _, losses in pairs for order in (permutations(losses) if rule.symmetric else [losses])}
    assert reached >= set(rule.frontier)


@checks()
def subgradient(rule, loss):
    eta, point, basis = loss.numbers(rule.example.eta), loss.point_of(rule.example), list(map(loss.numbers, rule.basis))
    for label, gradient, _ in rule.gradients:
        for size in [0.01] * 10 + [0.1] * 5:
            move = [loss.chance.uniform(-size, size) for _ in basis]
            other = moved(point, [dot(move, column) for column in zip(*basis, strict=True)], 1)
            if loss.domain != "simplex" or min(other) > 0:
                assert loss(label - 1, other) > loss(label - 1, point) + dot(move, loss.numbers(gradient)) - TOLERANCE
    if rule.gradients[0][2] is not None:
        assert all(near(sum(float(w) for k, _, w in rule.gradients if k == y + 1), eta[y]) for y in loss.labels)
        totals = [sum(float(w * gradient[axis]) for _, gradient, w in rule.gradients) for axis in range(len(basis))]
        assert rule.edge or all(near(total, 0) for total in totals)
    loss.is_optimal(rule.example)


@checks()
def multiplier_tie(rule, loss):
    (f, h), multiplier = check(rule.form, loss), loss.number(rule.multiplier)
    for weight, entry in zip(loss.numbers(rule.example.eta), loss.point_of(rule.example), strict=True):
        own, *others = (weight * f(x) + h(x) - multiplier * x for x in (entry, *inside(0, 1, 200)))
        assert own < min(others) + TOLERANCE


@checks("strict_error", "offset_error")
def strict_error(rule, loss):
    risk, bound = loss.number(rule.risk), loss.number(rule.bound)
    assert near(loss.example_risk(rule.example), risk) and risk < bound < loss.least_if_right(rule.example) + TOLERANCE
    if rule.rule == "offset_error":
        masses, eta = loss.numbers(rule.masses), loss.numbers(rule.example.eta)
        report = softmax(moved(list(map(math.log, masses)), loss.point_of(rule.example), loss.number(rule.scale)))
        assert all(map(near, report, loss.numbers(rule.report))) and eta[rule.leader - 1] == max(eta)
        assert near(masses[rule.leader - 1] / sum(masses), loss.number(rule.share))


@checks()
def quadratic_scores(rule, loss):
    from scipy.optimize import minimize

    eta = loss.truths()[0]
    best = loss.placed(list(minimize(lambda s: loss.risk(eta, loss.placed(list(s))), [0.0] * loss.size).x))
    for i, j, formula in rule.factors:
        ratio = loss.number(formula, **{symbol.name: entry for symbol, entry in zip(rule.eta, eta, strict=True)})
        assert ratio > 0 and near(best[i - 1] - best[j - 1], (eta[i - 1] - eta[j - 1]) * ratio, 1e-4)


# Properness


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
