"""Code is read as the formula that it computes, in the form in which a person would write that formula."""

import runpy
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import pytest
import sympy as sp

from symcal.model.loss import mirror
from symcal.model.vector_loss import Entry, SumOver, y
from symcal.reading import read
from symcal.reading.code.class_sums import written_out
from symcal.symbolic.symbols import q, t

FILES = ["plain_losses.py", *(["torch_losses.py"] if find_spec("torch") else [])]
NAMES = {"t": t, "q": q} | {name: sp.Symbol(name, real=True) for name in ("margin", "alpha", "gamma")}


@cache
def corpus(file):
    return runpy.run_path(str(Path(__file__).with_name(file)))


def cases(group):
    return [
        pytest.param(*case, id=f"{file[:5]}-{name}")
        for file in FILES
        for name, case in corpus(file).get(group, {}).items()
    ]


def assert_same(found, expected, variable):
    points = [sp.Rational(k, 20) for k in range(1, 20)] if variable == q else [sp.Rational(k, 2) for k in range(-6, 7)]
    values = dict.fromkeys(expected.free_symbols - {variable}, sp.Rational(2, 7))
    assert found.free_symbols == expected.free_symbols
    for point in points if found != expected else ():
        a, b = (side.xreplace(values | {variable: point}) for side in (found, expected))
        assert a == b or abs((a - b).evalf(30)) < 1e-25, f"{found} at {point}"


@pytest.mark.parametrize(("source", "arguments", "pos", "neg"), cases("BINARY"))
def test_binary(source, arguments, pos, neg):
    loss, pos = read(source, **arguments), sp.sympify(pos, NAMES)
    assert loss.variable in pos.free_symbols
    assert_same(loss.pos, pos, loss.variable)
    assert_same(loss.neg, sp.sympify(neg, NAMES) if neg else mirror(pos, loss.prediction), loss.variable)
    assert sp.count_ops(loss.pos) <= sp.count_ops(pos) + 1
    assert loss.pos.has(sp.Piecewise, sp.Max, sp.Abs) <= pos.has(sp.Piecewise, sp.Max, sp.Abs)


@pytest.mark.parametrize(("source", "slope"), cases("TRAINED"))
def test_a_cut_gradient_gives_what_training_minimizes(source, slope):
    loss = read(source)
    (integral,) = loss.pos.atoms(sp.Integral)
    assert_same(sp.diff(loss.pos, t), sp.sympify(slope, NAMES), t)
    assert integral.limits[0][1:] == (0, t)
    assert any("what training minimizes" in note for note in loss.notes)


def assert_same_vector_loss(loss, formula):
    expected = read(formula, classes=loss.classes)
    assert loss.prediction == expected.prediction
    points = [[sp.Rational((step * k) % 11 + 1, 7) for k in range(1, loss.classes + 1)] for step in (3, 5, 8)]
    for point, label in product(points, range(loss.classes)) if loss.formula != expected.formula else ():
        point = [x / sum(point) for x in point] if loss.prediction == "probability" else [2 * x - 1 for x in point]
        difference = written_out(loss.formula, point, label) - written_out(expected.formula, point, label)
        assert abs(difference.evalf(30)) < 1e-25


@pytest.mark.parametrize(("source", "arguments", "formula"), cases("MULTICLASS"))
def test_multiclass(source, arguments, formula):
    loss = read(source, **arguments)
    assert loss.classes == arguments.get("classes", 2 if "s[2]" in formula else 3)
    assert_same_vector_loss(loss, formula)
    if "<=" not in formula:
        assert loss.formula.has(Entry(y))
        assert not loss.formula.has(Entry(1))
        assert loss.formula.has(SumOver) >= ("sum" in formula)
