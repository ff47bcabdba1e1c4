"""Checks that need no brute-force minimum: laws, sign tables and limits, and the regions of a family."""

import sympy as sp

import symcal
from symcal import reals
from symcal.reals.case_split import stretches
from tests.soundness.formulas import Formula, approach, is_enclosed, mp, mpf, number, towards
from tests.soundness.oracle import Oracle
from tests.soundness.referee import claims_of, close, show, value_or_limit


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


def values_in(region, position):
    """Each single value of a region, and a rational in each of its intervals, `position` 23rds of the way along."""
    for stretch in stretches(region):
        if not stretch.is_point:
            low, high = (sp.Rational(str(sp.N(min(max(end, -50), 50), 30))) for end in (stretch.low, stretch.high))
            width = min(high - low, 6)
            if width > 0:
                yield reals.rational_between(*(low + width * (position + k) / 23 for k in (-sp.S.Half, sp.S.Half)))
        elif not is_enclosed(stretch.low):
            yield stretch.low


def regions_agree(problem, values, position, timeout):
    """Returns how many pairs of a claim and a value were compared."""
    family, members, compared = analyzed(problem, timeout, params={"c": values}), {}, 0
    for claim in claims_of(problem):
        verdict = getattr(family, claim)
        for holds, region in ((True, verdict.holds_on), (False, verdict.fails_on)):
            for value in values_in(region or sp.S.EmptySet, position):
                if value not in members:
                    members[value] = analyzed(problem, timeout, params={"c": value})
                member = getattr(members[value], claim).holds
                assert member in (holds, None), f"{claim} is {holds} on {region}, but {member} at c = {value}"
                compared += member is not None
        if "time limit" in verdict.reason:
            raise symcal.Undecided(verdict.reason)
    _closed_forms_agree(family, members)
    return compared


def _closed_forms_agree(family, members):
    for name, variable in (("bayes_risk", "eta"), ("minimizer", "eta"), ("psi", "theta")):
        if (formula := getattr(family, name).formula) is not None:
            for value, member in members.items():
                function = Formula(formula, variable, c=number(value))
                for x in (sp.Rational(2, 17), sp.Rational(9, 19), sp.Rational(23, 31), sp.S.One):
                    try:
                        expected = number(getattr(member, name)(x))
                    except (ValueError, symcal.Undecided):
                        continue
                    if mp.isfinite(expected):
                        closed, slack = value_or_limit(function, number(x))
                        assert close(closed, expected, slack), f"{name} = {formula} at {x}, c = {value}"
