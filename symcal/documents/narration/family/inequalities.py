"""Why a formula with parameters has its sign, in steps that a reader can follow by hand.

Formulas keep their parameters even where a case fixes one, so that a boundary value shares the proof of its neighbours.
"""

from __future__ import annotations

from functools import partial
from math import prod

import sympy as sp

from symcal.documents.narration.binary import factors
from symcal.documents.narration.binary.glance import Glance, Possible
from symcal.documents.narration.binary.terms import LONGEST_FORMULA, RELATION, span
from symcal.documents.narration.family.cases import CaseWriter
from symcal.proof.steps import Named, Step, chain, step
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.normal import simplified
from symcal.reals.algebra.shortest_form import size
from symcal.reals.attempts import optional
from symcal.reals.signs import sign_rules

MOST_LINES_BY_HAND = 4


def signs_on(form: Form, low: Bound, high: Bound) -> tuple[int, ...] | None:
    table = optional(partial(sign_rules.table, form, low, high))
    return None if table is None else table.signs


def _note(writer: CaseWriter, glance: Glance, factor: sp.Expr) -> tuple[Possible, Step | None]:
    """The signs of a factor, and the reason unless a glance is enough. A reason given before is preferred."""
    base, seen = factor.base if factor.is_Pow else factor, glance.evident(factor)
    is_plain, given = not {-1, 1} <= seen, writer.precedents.reasons.setdefault(base, [])
    if (is_plain and not given) or not (reasons := list(factors.reasons_for(glance, base))):
        return seen, None
    if reason := next((reason for reason in reasons if reason in given), None if is_plain else reasons[0]):
        given += [reason] * (reason.rule != "computed")
    return seen if is_plain else glance.proved(base), reason


def product_of(
    writer: CaseWriter, role: str, form: Form, low: Bound, high: Bound, x: sp.Symbol | None = None
) -> sp.Expr:
    x = writer.variable if x is None else x
    product = factors.product_of(simplified(form), x, low, high)
    general = writer.general(role, product, {x: span(low, high)})
    return product if product == 0 and general.has(x) else general


def signed(writer: CaseWriter, role: str, form: Form, low: Bound, high: Bound, x: sp.Symbol | None = None) -> Step:
    """The sign of a function that does not change sign. `by_hand` tells whether that takes only a few lines.

    It is a function of the prediction, unless `x` is given.
    """
    x = writer.variable if x is None else x
    table, glance = sign_rules.table(form, low, high), Glance(x, low, high, form.field, writer.fixed)
    (direction,), where = set(table.signs), glance.where
    product = product_of(writer, role, form, low, high, x)
    named, relation = Named(role, product, x), RELATION[direction] + "=" * bool(table.zeros)
    facts = {"region": where[x], "strict": bool(direction) and not table.zeros}
    if size(product) > LONGEST_FORMULA:
        return step("too_long", claim=chain(named, relation, 0, where=where), notes=(), by_hand=False, **facts)
    claim = chain(named, *(("=", product) if product != 0 else ()), relation, 0, where=where)
    parts = [_note(writer, glance, factor) for factor in sp.Mul.make_args(product)]
    if any({-1, 1} <= seen for seen, _ in parts) or prod(max(seen, key=abs) for seen, _ in parts) != direction:
        return step("computed", claim=claim, notes=(), by_hand=False, **facts)
    notes = tuple(note for _, note in parts if note)
    by_hand = all(note.rule != "computed" and len(note["lines"]) <= MOST_LINES_BY_HAND for note in notes)
    return step("factored", claim=claim, notes=notes, by_hand=by_hand, **facts)
