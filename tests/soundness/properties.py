"""Checks that need no brute-force minimum: laws, sign tables and limits."""

import sympy as sp

import symcal
from symcal import reals
from tests.soundness.formulas import Formula, approach, is_enclosed, mp, mpf, number, towards
from tests.soundness.oracle import Oracle
from tests.soundness.referee import claims_of, close, show


def analyzed(problem, timeout, **arguments):
    return symcal.analyze(problem.pos, timeout=timeout, **problem.arguments, **arguments)


def same_verdicts(problem, other, timeout):
    first, second = analyzed(problem, timeout), analyzed(other, timeout)
    for claim in claims_of(problem):
        assert bool(getattr(first, claim)) == bool(getattr(second, claim)), f"they differ on {claim}"


def _read(problem):
    loss = symcal.read(problem.pos, **problem.arguments)
    return loss.pos, loss.variable, loss.low, loss.high


def sign_table_matches(problem):
    cells, oracle = reals.sign_table(*_read(problem)).cells, Oracle(problem)
    noise, reach = mpf(10) ** -120, mpf(10) ** -30
    ends = [(number(cell.low), number(cell.high)) for cell in cells]
    assert [oracle.low, *(high for _, high in ends)] == [*(low for low, _ in ends), oracle.high], "a gap in the table"
    for cell, (low, high) in zip(cells, ends, strict=True):
        if low == high:
            value = oracle.costs(next((x for x in oracle.breaks if abs(x - low) < reach), low))[0]
            points = [] if is_enclosed(cell.low) and abs(value) < mpf(10) ** -9 else [(low, value)]
        else:
            inside = [x for x in (*oracle.points, (low + high) / 2) if low + reach < x < high - reach and abs(x) < 1e3]
            points = [(x, oracle.costs(x)[0]) for x in inside]
        for x, value in points:
            tiny = abs(value) < (mpf(10) ** -30 if low == high else noise)
            assert tiny or mp.sign(value) == cell.sign, f"the value at {show(x)} is {show(value)}, in {cell}"


def limits_match(problem):
    expression, variable, low, high = _read(problem)
    function = Formula(problem.pos, problem.variable)
    for point, side in ((low, 1), (high, -1), (sp.S.Half, 1), (sp.S.Half, -1), (sp.S.One, -1), (sp.S.Zero, 1)):
        expected, slack = approach([function(x) for x in towards(number(point), side)])
        found = number(reals.limit(expression, variable, point, side))
        assert close(found, expected, slack), f"at {point} from {side}: {show(found)}, not {show(expected)}"
