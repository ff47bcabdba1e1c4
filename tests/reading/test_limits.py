"""Input past the limits is refused before any work on it, and input below them is read."""

import pickle

import pytest
import sympy as sp

from symcal import InputError, read, t
from symcal.model.loss import mirror
from symcal.reading import size_limits
from symcal.reading.meaning.evaluation import substitute


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "(1-t)^1000000",
        "((1-t)^1000)^1000",
        "((1 + t^1000)^1000 + 1)^1000",
        "(10^300*t)^1000",
        "10^400*10^400*10^400*t",
        "exp(10^100*log(9))*t",
        "exp(exp(exp(exp(100))))*t",
        "cosh(10^100)*t",
        "2^(t + 10^100)",
        "1e999999*t",
        "9" * 5000 + "*t",
        "12^0.123456789*t",
        "(" * 10_000 + "t" + ")" * 10_000,
        "(" * 5000 + "t" + ")" * 5000,
        "f(" * 9000,
        "\\text{" * 3000,
        "a=1;" * 4000 + "t",
        "t+" * 100_000 + "t",
        "t" + ".exp()" * 1000,
        "max(" + ", ".join(f"{k}*t - {k * k}" for k in range(size_limits.PIECES + 1)) + ")",
        "; ".join(["a0", *(f"a{k} = a{k + 1}*a{k + 1} + 1" for k in range(60)), "a60 = t"]),
    ],
    ids=lambda text: text[:30],
)
def test_past_a_limit(text):
    with pytest.raises(InputError, match="limit"):
        read(text)


@pytest.mark.parametrize("text", ["t^" * 3000 + "t", r"\log " * 2000 + "t", "not " * 3000 + "t"], ids=len)
def test_depth_without_brackets(text):
    with pytest.raises(InputError, match="nested too deeply"):
        read(text)


def test_limits_hold_for_expressions_and_parameters():
    with pytest.raises(InputError, match="limit"):
        read((1 - t) ** 10**6)
    with pytest.raises(InputError, match="limit"):
        read("(1 - t)^n", params={"n": 10**6})


@pytest.mark.parametrize("macros", [r"\def\a{\a\a}", r"\def\a{\a}", r"\def\a{\b{tttt}}\def\b#1{\b{#1#1#1#1}}"])
def test_a_macro_without_end(macros):
    with pytest.raises(InputError, match="expands"):
        read(r"\a", macros=macros)


def test_nesting_up_to_the_limit():
    assert read("exp(" * size_limits.NESTING + "t" + ")" * size_limits.NESTING).pos.count(sp.exp) == size_limits.NESTING


TANGENTS = [f"{2 * k}*t - {k * k}" for k in range(100)]


@pytest.mark.parametrize(
    "text",
    [
        f"max({', '.join(TANGENTS)})",
        " + ".join(f"2*max(0, t - {k} - 1/2)" for k in range(99)),
        "".join(f"{line} if t < {k} + 1/2 else " for k, line in enumerate(TANGENTS[:-1])) + TANGENTS[-1],
        "Piecewise(" + "".join(f"({line}, t < {k} + 1/2), " for k, line in enumerate(TANGENTS)) + "(0, True))",
    ],
    ids=["max", "sum", "if", "piecewise"],
)
def test_a_hundred_pieces(text):
    loss = read(text)
    assert [substitute(loss.pos, {t: sp.Integer(k)}) for k in (0, 37, 99)] == [0, 37**2, 99**2]
    assert substitute(loss.neg, {t: sp.Integer(-37)}) == 37**2
    assert pickle.loads(pickle.dumps(loss)) == loss
    assert substitute(mirror(loss.pos, loss.prediction), {t: sp.Integer(-37)}) == 37**2
