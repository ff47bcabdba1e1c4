import pytest
import sympy as sp

from symcal.convex.rewriting import substituted
from symcal.reals import Enclosure, sign_table
from symcal.symbolic.symbols import t

EQUATION = sp.exp(t) + t - 3


@pytest.fixture(scope="module")
def root():
    return sign_table(EQUATION, t, 0, 2).cells[1].low


@pytest.mark.parametrize(("shift", "sign"), [(0, 0), (sp.Rational(1, 10**150), 1), (sp.Rational(-1, 10**150), -1)])
def test_a_step_at_a_root_takes_the_right_branch(root, shift, sign):
    test = EQUATION + shift
    steps = (sp.Piecewise((1, test > 0), (-1, test < 0), (0, True)), sp.sign(test), 2 * sp.Heaviside(test) - 1)
    assert [substituted(step, {t: root}) for step in steps] == [sign] * 3


def test_a_root_gives_as_many_digits_as_are_asked(root):
    assert abs(sp.N(root, 60) - sp.nsolve(EQUATION, 1, prec=70)) < 1e-59


def test_mere_bounds_give_no_digits_that_they_lack():
    number = Enclosure(sp.Rational(1, 10) - sp.Rational(3, 10**15), sp.Rational(1, 10) + sp.Rational(1, 10**15))
    assert str(sp.N(number, 30)).rstrip("0") == "0.1"
    assert (number - sp.Rational(1, 10)).is_negative is None
    assert (number - sp.Rational(1, 9)).is_negative
