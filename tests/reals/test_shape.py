"""Points and intervals are told apart by the engine, however their ends are written."""

import pytest
import sympy as sp

from symcal.errors import Undecided
from symcal.reals import sign_of, sign_table
from symcal.reals.parameter_ranges import Range, ranging
from symcal.reals.shape import Shape
from tests.proof.sign_checker import check

x, c = sp.symbols("x c", real=True)
WIDE = {c: Range(sp.Integer(3), sp.oo, sp.Integer(4))}


def test_an_interval_between_mirrored_moving_roots_is_no_point():
    with ranging(WIDE):
        table = sign_table(x**2 + x**6 - c, x, -sp.oo, sp.oo)
    assert [cell.sign for cell in table.cells] == [1, 0, -1, 0, 1]
    assert [cell.is_point for cell in table.cells] == [False, True, False, True, False]
    assert table.cells[2].low != table.cells[2].high


def test_only_its_own_shape_can_read_a_moving_root():
    with ranging(WIDE):
        shape = Shape(x**3 / 3 + x**7 / 7 - c * x, x, -sp.oo, sp.oo)
        falling = shape.cells(1)[2]
        assert shape.signs(1) == {-1, 1}
        assert shape.on(falling.low, falling.high).monotone(-1, strictly=True)
        with pytest.raises(Undecided, match="no closed form"):
            sign_of(falling.high - falling.low)


@pytest.mark.parametrize(("relation", "value"), [(sp.Lt, 1), (sp.Le, 0)])
def test_the_value_at_a_jump_with_no_closed_form(relation, value):
    shape = Shape(sp.Piecewise((0, relation(x + sp.exp(x), 2)), (1, True)), x, 0, 1)
    assert shape.at(shape.pieces[0].high) == value
    assert shape.jumps == {1}


def test_the_infimum_at_a_corner_with_no_closed_form():
    shape = Shape(sp.Max(sp.exp(-x), x), x, -sp.oo, sp.oo)
    assert shape.curved(1)
    assert float(shape.infimum) == pytest.approx(0.5671432904097838)
    assert shape.place_of_infimum() == shape.corners[0].place


def test_a_sign_table_carries_a_proof_for_each_piece_and_joint():
    table = sign_table(sp.Abs(x) * (sp.exp(x) - 2 - x), x, -1, 3)
    left, joint, right = table.proofs
    assert (left.signs, joint.sign, right.signs) == ((-1,), 0, (-1, 1))
    check(*table.proofs)


@pytest.mark.parametrize("step", [sp.Pow(0, x), sp.Max(0, x - 1) ** x])
def test_a_power_of_zero_is_a_step(step):
    assert not Shape(step, x, 0, 1).ends_are_limits


@pytest.mark.parametrize(("raised", "place"), [(x <= 0, None), (x < 0, 0), (sp.Ne(x, 1), 1)])
def test_an_infimum_next_to_a_jump_is_not_taken(raised, place):
    assert Shape(x**2 + sp.Piecewise((2, raised), (0, True)), x, -sp.oo, sp.oo).place_of_infimum() == place
