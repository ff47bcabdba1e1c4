import sympy as sp

from symcal.model.loss import Parameter
from symcal.reals import sign_of, split_range, union_of
from symcal.runtime.deadline import check_time, time_limit

c = sp.Symbol("c", real=True)


def test_a_range_splits_at_each_zero():
    cases = split_range(Parameter(c, sp.Interval(0, sp.oo)), lambda value: sign_of(value * (value**2 - 2)))
    assert [(case.values, case.result) for case in cases] == [
        (sp.FiniteSet(0), 0),
        (sp.Interval.open(0, sp.sqrt(2)), -1),
        (sp.FiniteSet(sp.sqrt(2)), 0),
        (sp.Interval.open(sp.sqrt(2), sp.oo), 1),
    ]


def test_an_endless_case_leaves_time_for_the_others():
    def decide(value):
        while sign_of(value) < 0:
            check_time()
        return True

    with time_limit(1):
        cases = split_range(Parameter(c, sp.Reals), decide)
    assert union_of([case for case in cases if case.result]) == sp.Interval(0, sp.oo)
    assert cases[0].reason == "the time limit of 1 s ran out"
