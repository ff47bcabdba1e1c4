"""A verdict that fails symcal's self-check fails the test in which it arises, also in a worker process."""

import pytest

from symcal.report.self_check.conflict import LOG_VARIABLE


@pytest.fixture(scope="session", autouse=True)
def self_check_log(tmp_path_factory):
    """One file for the whole run, since worker processes outlive a test."""
    log = tmp_path_factory.mktemp("self_check") / "log.txt"
    log.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LOG_VARIABLE, str(log))
        yield log


@pytest.fixture(autouse=True)
def no_conflict(self_check_log):
    yield
    if logged := self_check_log.read_text(encoding="utf-8"):
        self_check_log.write_text("")
        pytest.fail(logged, pytrace=False)
