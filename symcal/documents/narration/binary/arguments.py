"""A sign proof as the lines of a text. What a glance shows is left out, and a function that comes up twice is named."""

from __future__ import annotations

from itertools import groupby

import sympy as sp

from symcal.documents.narration.binary.glance import Glance
from symcal.documents.narration.binary.sign_lines import LineWriter
from symcal.documents.narration.binary.terms import LONGEST_CELL, RELATION, digits
from symcal.errors import Undecided
from symcal.proof import signs
from symcal.proof.signs import SignProof
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import Factors, Ratio, Terms
from symcal.reals import Enclosure
from symcal.reals.algebra.forms import Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression, factored_expression, interval
from symcal.reals.signs.constants import point_between
from symcal.reals.signs.evidence import Transcriber
from symcal.reals.signs.tables import ProvedSigns


def lines_of(table: ProvedSigns, shown: sp.Expr, glance: Glance) -> tuple[Step, ...]:
    """Why the formula `shown` has the signs in its table. Undecided is raised if that is too long to tell."""
    teller = _Teller(glance, point_between(table.low, table.high, table.form))
    teller.factors(proof := Transcriber(glance.x, teller.written).table(table), shown, 1)
    if not teller.lines and teller.is_evident(product := teller.shown(proof.function, factored=True), proof):
        (claim,) = teller.claims(product, proof, 1)
        teller.say("product", claim=chain(shown, "=", product, *claim.relations, 0, where=glance.where))
    return tuple(teller.lines)


def _powers(proof: SignProof) -> list[tuple[SignProof, int]]:
    """The factors with odd powers. One that was found on a larger interval keeps its restriction."""
    match proof.argument:
        case signs.Product(factors=factors, powers=powers):
            odd = ((factor, power) for factor, power in zip(factors, powers, strict=True) if power % 2)
            return [(leaf, power * inner) for factor, power in odd for leaf, inner in _powers(factor)]
        case signs.Restriction(whole=SignProof(argument=signs.Product()) as whole):
            return _powers(whole)
        case signs.Constant() | signs.KnownPositive() | signs.Linear():
            return []
        case signs.Restriction(whole=whole) if not _powers(whole):
            return []
    return [(proof, 1)]


def _leaves(proof: SignProof) -> list[SignProof]:
    return [leaf for leaf, _ in _powers(proof)]


def _innermost(proof: SignProof) -> SignProof:
    return _innermost(proof.argument.whole) if isinstance(proof.argument, signs.Restriction) else proof


def _terms(rule: signs.Sum) -> list[SignProof]:
    inner = [(term, _innermost(term).argument) for term in rule.terms if term.signs[0]]
    return [part for term, why in inner for part in (_terms(why) if isinstance(why, signs.Sum) else [term])]


def _is_one_comparison(rule: signs.Substitution) -> bool:
    return isinstance(_innermost(rule.polynomial).argument, signs.Linear) and [len(t.signs) for t in rule.levels] == [1]


def _short(point: sp.Expr) -> sp.Expr:
    """The ends of boxes are rationals with many digits."""
    return Enclosure(point, point) if point.is_Rational and point.q > 16 else point


def _written_product(rest: sp.Expr, above: list[sp.Expr], below: list[sp.Expr]) -> sp.Expr:
    """As one fraction, in which a lone factor has no brackets."""

    def joined(first: sp.Expr, others: list[sp.Expr]) -> sp.Expr:
        return first if not others else others[0] if first == 1 and len(others) == 1 else Factors(first, *others)

    top, bottom = sp.fraction(rest)
    return Ratio(joined(top, above), joined(bottom, below)) if below else joined(rest, above)


class _Teller(LineWriter):
    def factors(self, proof: SignProof, parent: sp.Expr, side: int) -> None:
        """Each factor that needs a reason. If `parent` does not show them all, a first line factors it."""
        leaves = _leaves(proof)
        # A lone factor is turned to have the sign of the whole.
        turn = -1 if len(leaves) == 1 and side * proof.signs[0] * leaves[0].signs[0] < 0 else 1
        factors = [self.as_in(parent, leaf, turn) for leaf in leaves]
        is_hidden = not {formula for _, formula, _ in factors} <= set(sp.preorder_traversal(parent))
        if is_hidden and not all(self.is_evident(formula, leaf) for leaf, formula, _ in factors):
            rest, above, below = self.forms[proof.function] * side, list[sp.Expr](), list[sp.Expr]()
            for (leaf, formula, way), (_, power) in zip(factors, _powers(proof), strict=True):
                for form in [self.forms[leaf.function] * way] * abs(power):
                    rest = rest / form if power > 0 else rest * form
                shown = formula if abs(power) == 1 else sp.Pow(formula, abs(power), evaluate=False)
                (above if power > 0 else below).append(shown)
            assert isinstance(rest, Form)
            product = _written_product(factored_expression(simplified(rest), self.x, self.at), above, below)
            self.say("product", claim=chain(self.known.get(parent, parent), "=", product, where=self.on(proof).where))
        for factor in factors:
            self.factor(*factor)

    def as_in(self, parent: sp.Expr, leaf: SignProof, turn: int = 1) -> tuple[SignProof, sp.Expr, int]:
        """A factor with its formula and side: as `parent` shows it, or else on the side `turn`."""
        parts = set(sp.preorder_traversal(parent))
        writings = [(leaf, self.shown(leaf.function, s, factored=f), s) for f in (False, True) for s in (turn, -turn)]
        return next((writing for writing in writings if writing[1] in parts), writings[0])

    def factor(self, leaf: SignProof, formula: sp.Expr, side: int) -> None:
        if self.is_evident(formula, leaf) or self.in_one_line(formula, leaf, side):
            return
        name, (goal, *others) = self.named(formula), self.claims(formula, leaf, side)
        if others:
            self.say("definition", claim=chain(name, "=", formula, where=self.on(leaf).where))
        else:
            full = chain(name, "=", formula, *goal.relations, 0, where=dict(goal.where))
            self.say("goal", claim=full, brief=self.claims(name, leaf, side)[0], name=name, region=self.region(leaf))
        self.argue(name, _innermost(leaf), side)
        self.conclude(name, leaf, side)

    def in_one_line(self, formula: sp.Expr, leaf: SignProof, side: int) -> bool:
        proof = _innermost(leaf)
        claim, *others = self.claims(formula, leaf, side)
        if isinstance(proof.argument, signs.Sum):
            self.regrouped(formula, leaf, side)
        elif (square := self.square(proof, side)) is not None:
            self.say("square", claim=chain(formula, "=", square, *claim.relations, 0, where=dict(claim.where)))
        elif isinstance(proof.argument, signs.Quadratic | signs.IsolatedRoots) and not others:
            self.roots(formula, proof)
            self.say("same_sign", relation=claim.relations[0], claim=claim, region=self.region(leaf))
        elif isinstance(proof.argument, signs.Squaring) and not proof.zeros:
            self.squaring(formula, proof, proof.argument, side)
        elif isinstance(rule := proof.argument, signs.Substitution) and _is_one_comparison(rule):
            self.levels(rule)
            beside = chain(
                rule.inner, RELATION[rule.levels[0].signs[0]], *rule.polynomial.zeros, where=dict(claim.where)
            )
            self.say("comparison", comparison=beside, claim=claim, region=self.region(leaf))
        else:
            return False
        return True

    def regrouped(self, term: sp.Expr, leaf: SignProof, side: int) -> None:
        rule = _innermost(leaf).argument
        assert isinstance(rule, signs.Sum)
        parts = _terms(rule)
        terms = [self.shown(part.function, side, factored=True) for part in parts]
        for part, formula in zip(parts, terms, strict=True):
            self.factors(part, formula, side)
        (claim,) = self.claims(term, leaf, side)
        is_new = size(term) <= LONGEST_CELL and term != sp.Add(*terms) or any(part in self.known for part in terms)
        start = (term, "=") if isinstance(term, Named) or is_new else ()
        self.say(
            "sum",
            claim=chain(
                *start,
                Terms(*(self.known.get(part, part) for part in terms)),
                *claim.relations,
                0,
                where=dict(claim.where),
            ),
            sign=leaf.signs[0] * side,
            strict=all(part.signs[0] and not part.zeros for part in parts),
            region=self.region(leaf),
        )

    def square(self, proof: SignProof, side: int) -> sp.Expr | None:
        """A quadratic with no real root, in the variable or in a function of it, with its square completed."""
        inner, common = self.x, sp.S.One
        if isinstance(rule := proof.argument, signs.Substitution):
            inner, common, proof = rule.inner, rule.common.function, _innermost(rule.polynomial)
        if not isinstance(proof.argument, signs.Quadratic) or proof.zeros:
            return None
        assert isinstance(form := self.forms[proof.function], Form)
        c, b, a = (form.by_power(form.field.variable).get(k, form.field.zero) * side for k in range(3))
        lead, shift, rest = (expression(part) for part in (a, b / (2 * a), c - b * b / (4 * a)))
        completed = Terms(Factors(lead, sp.Pow(inner + shift, 2, evaluate=False)), rest)
        return completed if common == 1 else Factors(common, completed)

    def levels(self, rule: signs.Substitution) -> None:
        """The bounds of atan and erfc go without saying, and so does undoing a power or a logarithm."""
        waiting = list(rule.levels)
        for level in waiting:
            for leaf in _leaves(level):
                if isinstance(undone := _innermost(leaf).argument, signs.IncreasingMap):
                    waiting.append(undone.difference)
                elif level not in rule.levels or not isinstance(rule.inner, sp.atan | sp.erfc):
                    self.factor(*self.as_in(rule.inner, leaf))

    def roots(self, term: sp.Expr, proof: SignProof) -> None:
        roots = tuple(zero if size(zero) <= 6 else digits(self.forms[zero]) for zero in proof.zeros)
        self.say("roots", polynomial=term, roots=roots, is_quadratic=isinstance(proof.argument, signs.Quadratic))

    def premise(self, proof: SignProof, side: int, left: Named | None = None) -> Named:
        """Shows a function on which a step rests, and its signs."""
        formula = self.shown(proof.function, side, factored=True)
        name = self.named(formula) if left is None else Named(left.role + "'", formula, self.x)
        claim, *others = self.claims(formula, proof, side)
        rule, where = "definition" if left is None else "derivative", self.on(proof).where
        if not others and self.is_evident(formula, proof):
            self.say(rule, claim=chain(name, "=", formula, *claim.relations, 0, where=where))
            return name
        self.say(rule, claim=chain(name, "=", formula, where=where))
        if [leaf.function for leaf in _leaves(proof)] == [proof.function] and _innermost(proof).argument.rule != "sum":
            self.argue(name, _innermost(proof), side)
        else:
            self.factors(proof, formula, side)
        self.conclude(name, proof, side)
        return name

    def argue(self, name: Named, proof: SignProof, side: int) -> None:
        """All but the conclusion."""
        match rule := proof.argument:
            case signs.Sum():
                self.regrouped(name, proof, side)
            case signs.Quadratic() | signs.IsolatedRoots():
                self.roots(name, proof)
            case signs.Join():
                whole = self.glance
                for part in rule.parts:
                    self.glance = self.on(part)
                    self.say("case", region=self.glance.where[self.x], name=name)
                    self.argue(name, _innermost(part), side)
                    if self.lines[-1].rule not in ("sum", "squaring") and not part.zeros:
                        self.conclude(name, part, side)
                self.glance = whole
                places = zip(rule.parts[1:], rule.values, strict=True)
                self.say("values", claims=tuple(self.value(name, part.low, value, side) for part, value in places))
            case signs.Monotone():
                self.monotone(name, proof, rule, side)
            case signs.Subdivision():
                self.subdivision(name, rule, side)
            case signs.Substitution() if isinstance(
                _innermost(rule.polynomial).argument, signs.Linear | signs.Quadratic | signs.IsolatedRoots
            ):
                common = rule.common.function
                self.say("substitution", name=name, common=common, inner=rule.inner, levels=rule.polynomial.zeros)
                self.levels(rule)
            case signs.IncreasingMap():
                difference = self.premise(rule.difference, side * rule.scale.sign)
                self.say("increasing_map", name=name, difference=difference, by=rule.outer.expr.func.__name__)
            case signs.Squaring():
                self.squaring(name, proof, rule, side)
            case _:
                raise Undecided("a proof has no short telling")

    def squaring(self, term: sp.Expr, proof: SignProof, rule: signs.Squaring, side: int) -> None:
        first, second = (self.shown(part.function, side) for part in (rule.a, rule.b))
        for part, formula in ((rule.a, first), (rule.b, second)):
            self.factors(part, formula, side)
        squares = self.shown(rule.squares.function, factored=True)
        if rule.squares.zeros or not self.is_evident(squares, rule.squares):
            difference: Named | Statement = self.premise(rule.squares, 1)
        else:
            (difference,) = self.claims(squares, rule.squares, 1)
        parts = Terms(first, Factors(second, sp.sqrt(rule.radicand, evaluate=False)))
        start = (term, "=") if isinstance(term, Named) else ()
        end = () if proof.zeros else (RELATION[proof.signs[0] * side], 0)
        claim = chain(*start, parts, *end, where=self.on(proof).where)
        self.say("squaring", claim=claim, first=rule.a.signs[0] * side, difference=difference, settles=not proof.zeros)

    def value(self, name: Named, point: sp.Expr, value: signs.NumberSign, side: int) -> Statement:
        shown = self.shown(value.value, side) if value.sign else sp.S.Zero
        return chain(
            Named(name.role, shown, point), "=", shown, *((RELATION[value.sign * side], 0) if value.sign else ())
        )

    def monotone(self, name: Named, proof: SignProof, rule: signs.Monotone, side: int) -> None:
        quotient, divisor = name, self.shown(rule.divisor.function, rule.divisor.signs[0], factored=True)
        if divisor != 1:
            self.factors(rule.divisor, divisor, rule.divisor.signs[0])
            quotient = self.named(Ratio(name.value, divisor))
            self.say("quotient", claim=chain(quotient, "=", Ratio(name, divisor), where=self.on(proof).where))
        self.premise(rule.slope, side, quotient)
        rise = rule.slope.signs[0]
        limits = tuple(
            step(
                "limit", at=end, side=towards, value=self.shown(anchor.value.value, side), sign=anchor.value.sign * side
            )
            for end, towards in ((proof.low, 1), (proof.high, -1))
            for anchor in rule.anchors
            if anchor.point == end and (proof.zeros or rule.slope.zeros or anchor.value.sign * towards * rise >= 0)
        )
        inside = (anchor for anchor in rule.anchors if anchor.point not in (proof.low, proof.high))
        values = tuple(self.value(name, anchor.point, anchor.value, side) for anchor in inside)
        self.say("anchors", quotient=Named(quotient.role, quotient.value), limits=limits, claims=values)

    def subdivision(self, name: Named, rule: signs.Subdivision, side: int) -> None:
        """Neighbouring boxes that say the same are told as one."""
        rows = []
        for _, group in groupby(rule.cells, lambda c: (c.derivative, c.sign) if isinstance(c, signs.Box) else c):
            cells = list(group)
            first, ends = cells[0], (_short(cells[0].low), _short(cells[-1].high))
            where = {self.x: interval(*ends)}
            if isinstance(first, signs.Tail):
                claim = chain(0, "<", Ratio(name, first.leading * side), "<", 2, where=where)
                rows.append(step("tail", region=where[self.x], claim=claim))
                continue
            term = Named(name.role + "'", name.value.diff(self.x), self.x) if first.derivative else name
            sign, bound = first.sign * side, min(cell["bound"] for cell in cells)
            claim = chain(term, RELATION[sign], sign * bound, where=where)
            rows.append(step("boxes", region=where[self.x], claim=claim, count=len(cells)))
        self.say("subdivision", rows=tuple(rows))
