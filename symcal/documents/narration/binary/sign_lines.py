"""The lines of a text about signs, and the formulas and claims in them."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

import sympy as sp

from symcal.documents.narration.binary.glance import Glance
from symcal.documents.narration.binary.terms import LONGEST_FORMULA, RELATION, number, span
from symcal.errors import Undecided
from symcal.proof.signs import SignProof
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression, factored_expression

MOST_LINES = 32


class LineWriter:
    """Where a method takes a `side`, it speaks of `side` times the function."""

    def __init__(self, glance: Glance, at: Form) -> None:
        self.glance, self.x, self.at = glance, glance.x, at
        self.lines: list[Step] = []
        self.forms: dict[sp.Expr, Bound] = {end: float(end) for end in (sp.oo, -sp.oo)}
        self.known: dict[sp.Expr, Named] = {}
        self.names = (f"B_{k}" for k in count(1))

    def written(self, form: Form, variable: sp.Symbol) -> sp.Expr:
        formula = expression(form, variable, self.at) if form.varying else number(form)
        self.forms[formula] = form
        return formula

    def shown(self, formula: sp.Expr, side: int = 1, *, factored: bool = False) -> sp.Expr:
        if isinstance(form := self.forms[formula], float):
            return formula * side
        found = self.written(form * side, self.x)
        if factored and size(product := factored_expression(form * side, self.x, self.at)) <= 2 * size(found):
            found = product
        if size(found) > LONGEST_FORMULA:
            raise Undecided("a formula is too long to print")
        return found

    def on(self, proof: SignProof) -> Glance:
        return replace(self.glance, low=self.forms[proof.low], high=self.forms[proof.high])

    def is_evident(self, formula: sp.Expr, proof: SignProof) -> bool:
        seen = self.on(proof).evident(formula)
        return not {-1, 1} <= seen and (0 not in seen or bool(proof.zeros))

    def say(self, rule: str, **facts: object) -> None:
        if (line := step(rule, **facts)) not in self.lines or rule not in ("sum", "square", "comparison", "squaring"):
            self.lines.append(line)
        if len(self.lines) > MOST_LINES:
            raise Undecided("a proof is too long to print")

    def region(self, proof: SignProof) -> sp.Set | None:
        """None for the interval that the whole text is about."""
        region = self.on(proof).where
        return None if region == self.glance.where else region[self.x]

    def claims(self, term: sp.Expr, proof: SignProof, side: int) -> tuple[Statement, ...]:
        if len(set(proof.signs)) == 1:
            relation = RELATION[proof.signs[0] * side] + "=" * bool(proof.zeros)
            return (chain(term, relation, 0, where=self.on(proof).where),)
        ends = [self.forms[end] for end in (proof.low, *proof.zeros, proof.high)]
        cells = zip(ends, ends[1:], proof.signs, strict=False)
        return tuple(chain(term, RELATION[sign * side], 0, where={self.x: span(a, b)}) for a, b, sign in cells)

    def conclude(self, term: sp.Expr, proof: SignProof, side: int) -> None:
        claims = self.claims(term, proof, side)
        last = self.lines[-1]["claims"] if self.lines[-1].rule in ("signs", "altogether") else ()
        repeats = [(c.relations, c.where) for c in last] == [(c.relations, c.where) for c in claims]
        rule = "likewise" if repeats else "altogether" if self.lines[-1].rule == "values" else "signs"
        self.say(rule, name=term, claims=claims, region=self.region(proof))

    def named(self, formula: sp.Expr) -> Named:
        self.known[formula] = Named(next(self.names), formula, self.x)
        return self.known[formula]
