"""A fixed, small sample of the long search in search.py. Undecided passes here; only a wrong answer fails."""

from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings

import symcal
from symcal.runtime.deadline import time_limit
from tests.soundness import properties, strategies
from tests.soundness.referee import Referee

TIMEOUT = 5


def sampled(strategy, examples):
    quick = settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seed(0)(quick(given(case=strategy)(test)))


@sampled(strategies.problems(1), 10)
def test_findings_match_the_oracle(case):
    for check in Referee(case, properties.analyzed(case, TIMEOUT)).checks().values():
        with suppress(symcal.Undecided):
            check()


@sampled(strategies.laws(1), 10)
def test_scaling_shifting_and_respelling_change_no_verdict(case):
    with suppress(symcal.Undecided):
        properties.same_verdicts(*case, TIMEOUT)


@sampled(strategies.functions(), 10)
def test_sign_tables_and_limits_match_samples(case):
    with suppress(symcal.Undecided), time_limit(TIMEOUT):
        properties.limits_match(case)
        properties.sign_table_matches(case)


@sampled(strategies.families(), 4)
def test_each_region_agrees_with_a_value_inside_it(case):
    with suppress(symcal.Undecided):
        properties.regions_agree(*case, TIMEOUT)
