import pickle
from dataclasses import replace
from functools import cache

import pytest
import sympy as sp
from sympy import atan, cos, erf, erfc, exp, log, oo, pi, sin, sqrt

from symcal.proof import signs
from symcal.reals import pieces
from symcal.reals.algebra.field import Field
from symcal.reals.algebra.substitution import value_at
from symcal.reals.cells import open_cell
from symcal.reals.parameter_ranges import Range
from symcal.reals.signs import constants, descent, sign_rules
from symcal.reals.signs.evidence import Transcriber, proof_of, proof_of_number
from tests.proof.sign_checker import check

x, c = sp.symbols("x c", real=True)


def form_of(formula, low=-oo, high=oo):
    field = Field({c: Range(sp.S.One, sp.S(2), sp.Rational(3, 2))} if formula.has(c) else {})
    ends = [pieces.bound(sp.S(end), field) for end in (low, high)]
    (cell,) = pieces.pieces(formula, x, [open_cell(*ends, field)])
    return cell.form, *ends


def rare_proofs():
    """Of the rules that no small formula reaches by itself."""
    form, low, high = form_of(x**5 + x - c)
    (root,), field = sign_rules.table(form, low, high).zeros, form.field
    yield proof_of_number(field.exp(root) * field.atan(root) * (root - 2))
    (other,) = sign_rules.table(form + field.x * field.x * field.x, low, high).zeros
    yield proof_of_number(root - other)
    constants.record_order(root, bound := value_at(field.x + 1, root * root))
    yield proof_of_number(root - bound)
    form, low, high = form_of(x * (atan(exp(x)) + atan(exp(-x)) - pi / 2))
    yield Transcriber(x).table(descent._through_quotient(form, form.field.x, low, high))


@cache
def claims():
    problems = [
        (x**3 - x - 1,),
        (exp(x) - 1 - x - x**2 / 2,),
        (x * exp(x) - x**2 + 1,),
        (x * log(x) - x**3 + sp.Rational(1, 2), 0, oo),
        (x + 1 - sqrt(1 + 2 * x**2),),
        (x**2 + sin(3 * x),),
        (erf(x) - atan(x) + exp(x) * cos(x) / 9, 0, 1),
        (atan(x) ** 2 - 5 * atan(x) + 4,),
        (erfc(x) ** 2 - 4 * erfc(x) + 3,),
        (log(x**2 + 2) ** 4 - 2,),
        (2 * log(1 + x**2) - log(3 + x**4),),
        (atan(exp(x)) + atan(exp(-x)) - pi / 2,),
        (exp(2 * x) - 4 * c * exp(x) + c**2, 0, 1 + c),
    ]
    return check(*(proof_of(*form_of(*problem)) for problem in problems), *rare_proofs())


def of_rule(rule):
    return [claim for claim in claims() if claim.argument.rule == rule]


ARGUMENTS = sorted(object.__new__(kind).rule for kind in signs.Argument.__subclasses__())


def assert_rejected(claim, **changes):
    with pytest.raises(AssertionError):
        check(replace(claim, **changes))


@pytest.mark.parametrize("rule", ARGUMENTS)
def test_no_argument_proves_another_sign_or_another_function(rule):
    assert of_rule(rule)
    for claim in of_rule(rule)[:3]:
        if isinstance(claim, signs.NumberSign):
            assert_rejected(claim, sign=-claim.sign or 1)
            if rule not in ("evaluation", "resultant"):
                assert_rejected(claim, value=claim.value + (claim.sign or 1) * sp.Rational(1, 1000))
            continue
        assert_rejected(claim, signs=tuple(-sign or 1 for sign in claim.signs))
        assert_rejected(claim, function=claim.function * (claim.variable - 99) if claim.signs[0] else exp(x))
        if claim.zeros:
            assert_rejected(claim, zeros=claim.zeros[1:], signs=claim.signs[1:])


def _with_box(rule, **changes):
    return (*rule.cells[:2], replace(rule.cells[2], **changes), *rule.cells[3:])


def _with_limit(rule):
    value = replace(rule.anchors[0].value, value=sp.S(77), sign=1, argument=signs.Evaluation())
    return (replace(rule.anchors[0], value=value), *rule.anchors[1:])


OTHER = proof_of(*form_of(1 + exp(x)))


@pytest.mark.parametrize(
    ("rule", "name", "damaged"),
    [
        ("product", "factors", lambda rule: (OTHER, *rule.factors[1:])),
        ("product", "powers", lambda rule: tuple(power + 2 for power in rule.powers)),
        ("sum", "terms", lambda rule: rule.terms[1:]),
        ("restriction", "whole", lambda rule: OTHER),
        ("join", "parts", lambda rule: rule.parts[::-1]),
        ("quadratic", "discriminant", lambda rule: rule.lead),
        ("substitution", "inner", lambda rule: 2 * rule.inner),
        ("substitution", "levels", lambda rule: rule.levels[1:] if rule.levels else (OTHER,)),
        ("increasing_map", "outer", lambda rule: sp.Lambda(x, cos(x))),
        ("increasing_map", "difference", lambda rule: OTHER),
        ("squaring", "squares", lambda rule: rule.a),
        ("monotone", "slope", lambda rule: OTHER),
        ("monotone", "anchors", _with_limit),
        ("subdivision", "cells", lambda rule: rule.cells[:1] + rule.cells[2:]),
        ("subdivision", "cells", lambda rule: _with_box(rule, bound=sp.S(10) ** 40)),
        ("subdivision", "cells", lambda rule: _with_box(rule, sign=-rule.cells[2].sign)),
        ("along_parameter", "signs", lambda rule: replace(rule.signs, high=sp.Rational(19, 10))),
    ],
)
def test_a_damaged_argument_is_rejected(rule, name, damaged):
    for claim in of_rule(rule)[:3]:
        assert_rejected(claim, argument=replace(claim.argument, **{name: damaged(claim.argument)}))


def test_every_anchor_that_fixes_a_zero_and_every_tail_is_needed():
    for claim in of_rule("monotone"):
        if claim.argument.slope.signs[0]:
            assert_rejected(claim, argument=replace(claim.argument, anchors=()))
    claim = next(claim for claim in of_rule("subdivision") if claim.low == -oo)
    tail, *rest = claim.argument.cells
    assert_rejected(claim, argument=signs.Subdivision((replace(tail, leading=tail.leading / 3), *rest)))


def test_a_proof_is_plain_data_that_is_written_when_read():
    proof, again = (proof_of(*form_of(x * exp(x) - 1)) for _ in range(2))
    assert proof.steps == (proof,) and "function" not in vars(proof)
    assert pickle.loads(pickle.dumps(proof)) == again != proof_of(*form_of(x * exp(x) - 2))
    assert (proof.function, proof.signs) == (x * exp(x) - 1, (-1, 1))
