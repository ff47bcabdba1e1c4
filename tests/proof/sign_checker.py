"""Checks a SignProof or a NumberSign, rule by rule. It reads the rules by their names, and imports nothing of symcal.

Each inference is redone from the claims of its premises. Boxes are proved again in ball arithmetic, and real roots
counted by Sturm's theorem. Identities, limits and tails are tested at points, and parameters at two values each.
"""

from functools import cmp_to_key
from itertools import pairwise
from math import prod

import sympy as sp
from flint import arb, fmpq

from tests.proof.balls import BITS, SHARES, Evaluator, agree, between, is_zero, precision, sign, towards

ORDER = 8


def sign_proofs(rule):
    """The outermost ones in a proof of anything."""
    if rule.rule in ("sign_proof", "number_sign"):
        return [rule]
    return [found for premise in rule.premises for found in sign_proofs(premise)]


def check(*proofs):
    """Raises AssertionError unless all the signs in these proofs are proved. Returns the claims that it checked."""
    waiting, seen, evaluators = [found for proof in proofs for found in sign_proofs(proof)], {}, {}
    with precision(BITS):
        while waiting:
            claim = waiting.pop()
            if id(claim) in seen:
                continue
            seen[id(claim)] = claim
            waiting += sign_proofs(claim.argument)
            if claim.ranges not in evaluators:
                evaluators[claim.ranges] = _evaluators(claim.ranges)
            for value in evaluators[claim.ranges]:
                try:
                    checker = (_Table if claim.rule == "sign_proof" else _Number)(claim, value)
                    getattr(checker, claim.argument.rule)(claim.argument)
                except AssertionError as error:
                    raise AssertionError(f"{claim.argument.rule} for {claim.items[0][1]}: {error}") from error
    return list(seen.values())


def _evaluators(ranges):
    plain = Evaluator({})
    return [
        Evaluator({p: between(plain(a), plain(b), share + fmpq(k, 37)) for k, (p, a, b) in enumerate(ranges)})
        for share in (SHARES if ranges else SHARES[:1])
    ]


def _order(a, b):
    return 0 if a == b else sign(a - b) if a.is_finite() or b.is_finite() else sign(a)


class _Claim:
    def __init__(self, claim, value):
        self.claim, self.value = claim, value
        for premise in sign_proofs(claim.argument) if claim.argument.rule != "along_parameter" else ():
            assert premise.ranges in ((), claim.ranges), "a premise is for other values of the parameters"

    def sign_at(self, table, point):
        """What a table claims."""
        assert _order(self.value(table.low), point) < 0 < _order(self.value(table.high), point), "outside the interval"
        orders = [_order(self.value(zero), point) for zero in table.zeros]
        return 0 if 0 in orders else table.signs[orders.count(-1)]

    def is_number(self, number, expected):
        assert agree(self.value(number.value), expected), f"{number.value} is not the number that is needed"
        return number.sign


class _Table(_Claim):
    def __init__(self, claim, value):
        super().__init__(claim, value)
        self.x, self.f, self.low, self.high = claim.variable, claim.function, value(claim.low), value(claim.high)
        self.zeros = [value(zero) for zero in claim.zeros]
        assert all(_order(a, b) < 0 for a, b in pairwise([self.low, *self.zeros, self.high])), "zeros out of order"
        assert len(claim.signs) == len(self.zeros) + 1 and (all(claim.signs) or claim.signs == (0,)), "not a table"
        assert all(self.at(self.f, zero).contains(0) for zero in self.zeros), "not a zero"
        self.samples = [between(self.low, self.high, share) for share in SHARES]

    def at(self, function, point):
        return self.value(function, {self.x: point})

    def same(self, function, compute):
        """`compute` is given the evaluation at a point."""
        for x in self.samples:
            expected = compute(lambda part, x=x: self.at(part, x))
            assert agree(self.at(function, x), expected), f"{function} is not the function that is needed"

    def is_f(self, table):
        self.same(self.f, lambda at: at(table.function))

    def places(self, tables):
        """All zeros, and a point between any two: the tables have nothing more to tell."""
        points = [*self.zeros, *(self.value(zero) for table in tables for zero in table.zeros)]
        inside = [point for point in points if _order(self.low, point) < 0 < _order(self.high, point)]
        cuts = [self.low, *sorted(inside, key=cmp_to_key(_order)), self.high]
        return [*inside, *(between(a, b) for a, b in pairwise(cuts) if _order(a, b))]

    def follows(self, tables, infer):
        for table in tables:
            assert _order(self.value(table.low), self.low) <= 0 <= _order(self.value(table.high), self.high), (
                "too short"
            )
        for point in self.places(tables):
            inferred = infer(*(self.sign_at(table, point) for table in tables))
            assert inferred == self.sign_at(self.claim, point), f"the sign at {point.str(6)} does not follow"

    def constant(self, rule):
        self.same(self.f, lambda at: self.value(rule.number.value))
        self.follows([], lambda: rule.number.sign)

    def identity(self, rule):
        assert all(is_zero(self.at(self.f, x)) for x in self.samples), "not zero"
        self.follows([], lambda: 0)

    def known_positive(self, rule):
        assert _is_known_positive(self.f), "not of a known form"
        self.follows([], lambda: 1)

    def product(self, rule):
        pairs = list(zip(rule.factors, rule.powers, strict=True))
        self.same(self.f, lambda at: prod(at(sp.Pow(part.function, k, evaluate=False)) for part, k in pairs))
        assert all(k > 0 or (part.signs[0] and not part.zeros) for part, k in pairs), "a denominator vanishes"
        self.follows(rule.factors, lambda *signs: prod(s ** abs(k) for s, k in zip(signs, rule.powers, strict=True)))

    def sum(self, rule):
        self.same(self.f, lambda at: sum(at(term.function) for term in rule.terms))
        self.follows(rule.terms, lambda *signs: None if {1, -1} <= set(signs) else max(signs, key=abs))

    def restriction(self, rule):
        self.is_f(rule.whole)
        self.follows([rule.whole], lambda whole: whole)

    def join(self, rule):
        ends = [self.value(end) for part in rule.parts for end in (part.low, part.high)]
        assert not any(map(_order, [self.low, *ends[1::2]], [*ends[::2], self.high])), "the parts do not cover"
        cuts = list(zip(ends[1:-1:2], rule.values, strict=True))
        for point in [*self.places(rule.parts), *ends[1:-1]]:
            index = sum(_order(cut, point) < 0 for cut, _ in cuts)
            if index < len(cuts) and not _order(cuts[index][0], point):
                found = self.is_number(cuts[index][1], self.at(self.f, point))
            else:
                found = self.sign_at(rule.parts[index], point)
            assert found == self.sign_at(self.claim, point), f"the sign at {point.str(6)} does not follow"
        for part in rule.parts:
            self.is_f(part)

    def continuation(self, rule):
        self.is_f(rule.part)
        assert _order(self.low, self.value(rule.part.low)) <= 0 <= _order(self.high, self.value(rule.part.high))
        assert rule.part.signs == self.claim.signs == (0,), "not zero"

    def coefficients(self, degree):
        """Those of f, which has no higher ones."""
        *terms, higher = self.value.taylor(self.f, self.x, arb(0), degree + 2)
        self.same(self.f, lambda at: sum(c * prod([at(self.x)] * k) for k, c in enumerate(terms)))
        assert is_zero(higher) and not self.low.is_finite() and not self.high.is_finite()
        return terms

    def linear(self, rule):
        slope = self.is_number(rule.slope, self.coefficients(1)[1])
        assert slope and self.claim.signs == (-slope, slope), "the signs do not follow"

    def quadratic(self, rule):
        c, b, a = self.coefficients(2)
        lead, count = self.is_number(rule.lead, a), self.is_number(rule.discriminant, b * b - 4 * a * c)
        assert self.claim.signs == {-1: (lead,), 0: (lead, lead), 1: (lead, -lead, lead)}[count] and lead

    def isolated_roots(self, rule):
        polynomial = sp.Poly(self.f, self.x, domain="QQ")
        count, lead = polynomial.count_roots(), sp.sign(polynomial.LC())
        assert polynomial.is_sqf and count == len(self.zeros), "roots are missing"
        assert self.claim.signs == tuple(lead * (-1) ** (count - k) for k in range(count + 1))
        for zero, (low, high) in zip(self.zeros, pairwise(rule.fences), strict=True):
            assert self.value(low) < zero < self.value(high), "not isolated"

    def substitution(self, rule):
        outer = rule.polynomial
        self.same(self.f, lambda at: at(rule.common.function) * self.at(outer.function, at(rule.inner)))
        assert outer.high == sp.oo and (outer.low == -sp.oo or (outer.low == 0 and _is_known_positive(rule.inner)))
        assert len(rule.levels) == len(outer.zeros), "a zero of the polynomial has no level"
        for level, zero in zip(rule.levels, outer.zeros, strict=True):
            self.same(level.function, lambda at, zero=zero: at(rule.inner) - self.value(zero))
        self.follows([rule.common, *rule.levels], lambda s, *above: s * all(above) * outer.signs[above.count(1)])

    def increasing_map(self, rule):
        (u,), outer = rule.outer.variables, rule.outer.expr
        if outer not in (u, sp.exp(u), sp.log(u), sp.atan(u), -sp.erfc(u)):
            assert outer.is_Pow and outer.base == u and outer.exp > 0, "not increasing"
            assert outer.exp.is_odd or all(
                self.at(end, x) >= 0 for end in (rule.left, rule.right) for x in self.samples
            )
        self.same(rule.difference.function, lambda at: at(rule.left) - at(rule.right))
        self.same(
            self.f,
            lambda at: (
                at(rule.scale.value) * (self.value(outer, {u: at(rule.left)}) - self.value(outer, {u: at(rule.right)}))
            ),
        )
        self.follows([rule.difference], lambda difference: difference * rule.scale.sign)

    def squaring(self, rule):
        a, b = rule.a.function, rule.b.function
        self.same(self.f, lambda at: at(a) + at(b) * at(rule.radicand).sqrt())
        self.same(rule.squares.function, lambda at: at(a) * at(a) - at(b) * at(b) * at(rule.radicand))
        self.follows([rule.a, rule.b, rule.squares], lambda a, b, squares: a * squares if a * b < 0 else None)

    def monotone(self, rule):
        divisor, slope = rule.divisor, rule.slope
        assert divisor.signs[0] and not divisor.zeros, "the divisor vanishes"
        assert not any(
            _order(self.value(t.low), self.low) or _order(self.value(t.high), self.high) for t in (divisor, slope)
        )
        quotient = sp.Mul(self.f, sp.Pow(divisor.function, -1, evaluate=False), divisor.signs[0], evaluate=False)
        self.same(slope.function, lambda at: self.value.taylor(quotient, self.x, at(self.x), 2)[1])
        if not slope.signs[0]:
            (anchor,) = rule.anchors
            level = self.is_number(anchor.value, self.at(self.f, point := self.value(anchor.point)))
            assert self.claim.signs == (level,) and self.low < point < self.high, "the sign does not follow"
            return
        nodes, signs = [self.low, *map(self.value, slope.zeros), self.high], {}
        for anchor in rule.anchors:
            found = [k for k, node in enumerate(nodes) if not _order(node, self.value(anchor.point))]
            assert found, "an anchor is neither an end nor a turning point"
            if 0 < (k := found[0]) < len(nodes) - 1:
                self.is_number(anchor.value, self.at(self.f, nodes[k]))
            else:
                self.tends_to(quotient, nodes[k], self.value(anchor.value.value))
            signs[k] = anchor.value.sign
        for k, rise in [*enumerate(slope.signs), *reversed(list(enumerate(slope.signs)))]:
            if k in signs and signs[k] * rise >= 0:
                signs.setdefault(k + 1, rise)
            if k + 1 in signs and signs[k + 1] * rise <= 0:
                signs.setdefault(k, -rise)
        assert len(signs) == len(nodes), "an anchor is missing"
        self.monotone_between(nodes, [signs[k] for k in range(len(nodes))])

    def monotone_between(self, nodes, signs):
        """Between neighbouring nodes f has at most one zero, and has one just if its signs at the two differ."""
        for (a, b), (first, last) in zip(pairwise(nodes), pairwise(signs), strict=True):
            cuts = [a, *(zero for zero in self.zeros if _order(a, zero) < 0 < _order(b, zero)), b]
            found = [self.sign_at(self.claim, between(*ends)) for ends in pairwise(cuts)]
            assert found == ([first, last] if first * last < 0 else [first or last]), "the signs do not follow"
        assert [self.sign_at(self.claim, node) for node in nodes[1:-1]] == signs[1:-1], "the signs do not follow"

    def tends_to(self, function, end, limit):
        values = [self.at(function, towards(end, self.samples[0], k)) for k in (1, 2, 3, 4, 6, 10, 20, 40, 80, 160)]
        sharp = [value for value in values if value.rad() < 1e-9 * (1 + abs(value.mid()))]
        earlier, last = sharp[-2:]
        if limit.is_finite():
            gap = abs(last - limit)
            assert gap < 1e-5 * (1 + abs(limit)) or gap < abs(earlier - limit) * 0.7, "not the limit"
        else:
            assert last * sign(limit) > abs(earlier) * 1.1, "not the limit"

    def subdivision(self, rule):
        ends = [self.value(end) for cell in rule.cells for end in (cell.low, cell.high)]
        assert not any(map(_order, [self.low, *ends[1::2]], [*ends[::2], self.high])), "the cells do not cover"
        nodes = [self.low, *ends[1::2]]
        signs = [0, *(sign(self.at(self.f, node)) for node in nodes[1:-1]), 0]
        assert all(signs[1:-1]), "a zero is at the end of a cell"
        for k, cell in enumerate(rule.cells):
            getattr(self, cell.rule)(cell, nodes[k], nodes[k + 1])
            assert 0 < k < len(nodes) - 2 or cell.rule == "tail" or not cell.derivative, "a zero may be at an end"
        self.monotone_between(nodes, signs)

    def tail(self, cell, low, high):
        end, start = (low, high) if not _order(low, self.low) else (high, low)
        ratios = [self.at(self.f, x) / self.at(cell.leading, x) for x in (towards(end, start, k) for k in range(1, 9))]
        assert not any(abs(ratio - 1) >= 1 for ratio in ratios), "not within the bound"
        assert abs(ratios[0] - 1) < 1, "not within the bound"

    def box(self, cell, low, high):
        waiting, bound = [(low.lower(), high.upper())], self.value(cell.bound)
        assert bound >= 0 and cell.sign
        for _ in range(3000):
            if not waiting:
                return
            a, b = waiting.pop()
            middle, radius = ((a + b) / 2).mid(), arb(0, ((b - a) / 2).upper() * 1.001)
            terms = self.value.taylor(self.f, self.x, middle, ORDER)
            terms.append(self.value.taylor(self.f, self.x, a.union(b), ORDER + 1)[ORDER])
            if cell.derivative:
                terms = [k * term for k, term in enumerate(terms)][1:]
            assert not terms[0] * cell.sign <= bound, f"the bound fails at {middle.str(6)}"
            enclosure = arb(0)
            for term in reversed(terms):
                enclosure = enclosure * radius + term
            if not enclosure * cell.sign > bound:
                waiting += [(a, middle), (middle, b)]
        raise AssertionError(f"the bound on {cell} could not be confirmed")


class _Number(_Claim):
    def __init__(self, claim, value):
        super().__init__(claim, value)
        self.c = value(claim.value)
        assert sign(self.c) == claim.sign, f"{claim.value} has another sign"

    def evaluation(self, rule):
        assert not self.claim.value.free_symbols and (self.claim.sign or self.claim.value == 0)

    def identity(self, rule):
        assert is_zero(self.c), "not zero"

    def along_parameter(self, rule):
        table = rule.signs
        proved = {symbol: ends for symbol, *ends in ((table.variable, table.low, table.high), *table.ranges)}
        for symbol, *ends in self.claim.ranges:
            assert not any(map(_order, map(self.value, ends), map(self.value, proved[symbol]))), "not the whole range"
        assert agree(self.c, self.value(table.function)) and table.signs == (self.claim.sign,)

    def number_product(self, rule):
        pairs = list(zip(rule.factors, rule.powers, strict=True))
        assert agree(self.c, prod(self.value(sp.Pow(part.value, k, evaluate=False)) for part, k in pairs))

    def same_sign_as(self, rule):
        if rule.inner is None:
            assert _is_known_positive(self.claim.value), "not of a known form"
        else:
            inner = self.value(rule.inner.value)
            assert agree(self.c, inner.atan()) or agree(self.c, inner.log1p())

    def at_root(self, rule):
        table, root, (equation, low, high) = rule.signs, self.value(rule.root), rule.root.args
        assert (table.low, table.high) == (low, high), "not the root's bounds"
        assert agree(self.c, self.value(table.function, {table.variable: root}))
        assert self.sign_at(table, root) == self.claim.sign
        assert len(rule.sides) >= min(len(table.zeros), 1 + sum(self.value(zero) < root for zero in table.zeros))
        for side, zero in zip(rule.sides, table.zeros, strict=False):
            self.is_number(side, self.value(equation.expr, {equation.variables[0]: self.value(zero)}))

    def resultant(self, rule):
        assert rule.resultant.sign and self.claim.value.has(rule.root)

    def given_order(self, rule):
        assert agree(self.c * self.claim.sign, self.value(rule.high) - self.value(rule.low))


def _is_known_positive(formula):
    if formula.is_Mul:
        return all(map(_is_known_positive, formula.args))
    if formula.is_Pow:
        return not formula.exp.is_integer or _is_known_positive(formula.base)
    if formula.is_Add:
        bounded = [(sp.erfc, 2, (-1,)), (sp.atan, sp.pi / 2, (1, -1))]
        return any(
            formula == room + side * part
            for kind, room, sides in bounded
            for part in formula.atoms(kind)
            for side in sides
        )
    return isinstance(formula, sp.exp | sp.erfc) or (formula.is_number and formula.is_positive)
