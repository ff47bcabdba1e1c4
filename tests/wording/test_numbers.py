import pickle

import pytest
import sympy as sp

from symcal.model.vector_loss import K
from symcal.proof.cases import fixing, over_one
from symcal.proof.rules import NotDecided, Proved, Refuted
from symcal.wording.cases import ranges
from symcal.wording.numbers import condition, number, numbers, stated, where, with_digits
from symcal.wording.reason import Reason

c = sp.Symbol("c", real=True)


@pytest.mark.parametrize(
    ("found", "text"),
    [
        (lambda: number(sp.Rational(1, 3)), "1/3"),
        (lambda: number(sp.S(3) ** -10000), "about 6.12989e-4772"),
        (lambda: number(1 - sp.log((1 - sp.erf(20 * sp.sqrt(2))) / 2)), "about 805.608"),
        (lambda: numbers([1, sp.oo]), "(1, +oo)"),
        (lambda: with_digits(sp.log(2)), "log(2) (about 0.69315)"),
        (lambda: stated(c, sp.S.Half, above=True), "c > 1/2"),
        (lambda: where(c, sp.Interval.Lopen(0, 1) | sp.FiniteSet(-1, 2)), "c = -1 or 0 < c <= 1 or c = 2"),
        (lambda: where(K, sp.Range(3, sp.oo)), "K >= 3"),
        (lambda: where(K, sp.FiniteSet(2, 3)), "K = 2, 3"),
        (lambda: condition(c, sp.Interval(-sp.oo, sp.log(2) + sp.log(3) ** 2)), "c <= 1.90010 (rounded)"),
    ],
)
def test_numbers_and_ranges_in_words(found, text):
    assert isinstance(found(), Reason) and found() == text


def test_a_proof_by_cases_says_where_the_claim_holds():
    cases = [(sp.FiniteSet(2), Proved()), (sp.FiniteSet(3), Refuted()), (sp.Range(4, sp.oo), NotDecided("too many"))]
    proof = over_one(K, cases, {found.holds: values for values, found in cases}, fixing({K: sp.S(3)}, Refuted()))
    assert (proof.holds, proof.witness, proof.regions) == (False, {"classes": 3}, (cases[0][0], cases[1][0]))
    assert ranges(proof) == "it holds for K = 2, and fails for K = 3, and is not decided for K >= 4 (too many)"
    assert pickle.loads(pickle.dumps(proof)) == proof
