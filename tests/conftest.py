"""A verdict that fails symcal's self-check fails the test in which it arises, also in a worker process."""

import compileall
import gc

import pytest

import symcal
from symcal.report.self_check.conflict import LOG_VARIABLE


def pytest_configure(config):
    # Cached reports make a large heap, which the collector would walk again and again.
    gc.set_threshold(100_000, 50, 100)
    if not hasattr(config, "workerinput"):
        # Where Python writes no bytecode itself, each process that a test starts would compile all of symcal.
        compileall.compile_dir(symcal.__path__[0], quiet=2)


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
