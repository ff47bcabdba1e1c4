"""Time limits, threads, and the caller's precision."""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
from flint import ctx

import symcal
from symcal.runtime import deadline

LOSSES = [
    "max(0, 1 - t)", "log(1 + exp(-t))", "min(exp(-t), 3)", "(2*atan(t) - 1)**2", "-(1 - q)**2*log(q)",
    "log(1 + (1 - t)**2)", "max(exp(-t), t**2)", "erfc(t) + t**2/10",
]  # fmt: skip


def findings(source):
    report = symcal.analyze(source, timeout=None)
    return report.to_dict()["verdicts"], str(report.bayes_risk.formula), float(report.bayes_risk(0.3))


@pytest.fixture(scope="module")
def expected():
    return list(map(findings, LOSSES))


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.fixture
def clock(monkeypatch):
    """For each thread, a clock that moves by a millisecond whenever it is read."""
    local = threading.local()
    monkeypatch.setattr(deadline, "monotonic", lambda: next(vars(local).setdefault("ticks", itertools.count())) / 1000)


def precisions():
    return mpmath.mp.prec, mpmath.iv.prec, ctx.prec, ctx.cap


@pytest.fixture(params=[(12, 4, 2), (700, 900, 40)], ids=["coarse", "fine"])
def own_precision(request):
    saved = mpmath.mp.prec, ctx.prec, ctx.cap
    mpmath.mp.prec, ctx.prec, ctx.cap = request.param
    yield precisions()
    mpmath.mp.prec, ctx.prec, ctx.cap = saved


def test_each_thread_keeps_its_own_time_limit(clock):
    def calibrated(timeout):
        return symcal.analyze("log(1 + (1 - t)**2) + exp(-t)", timeout=timeout).calibrated

    with ThreadPoolExecutor(4) as pool:
        hurried, patient, *others = pool.map(calibrated, [0.01, None, 0.01, 10**6])
    assert hurried.holds is None and "time limit of 0.01 s" in hurried.reason
    assert [verdict.holds for verdict in (patient, *others)] == [True, None, True]


@pytest.mark.parametrize("timeout", [0.003, 0.02, 0.06])
def test_an_interrupted_finding_spoils_no_later_one(clock, timeout, expected):
    before = precisions()
    for source, (verdicts, _, _) in zip(LOSSES, expected, strict=True):
        report = symcal.analyze(source, timeout=timeout)
        for claim, verdict in verdicts.items():
            assert getattr(report, claim).holds in (None, verdict["holds"])
    assert precisions() == before


def test_a_curve_raises_undecided_when_time_runs_out(clock):
    with ThreadPoolExecutor(1) as pool, pytest.raises(symcal.Undecided, match="time limit"):
        pool.submit(symcal.analyze("exp(-t) + atan(t)", timeout=0.002).bayes_risk, 0.3).result()


def test_threads_find_what_one_thread_finds(expected, restless_threads):
    before = precisions()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(findings, LOSSES)) == expected
    assert precisions() == before


def test_threads_may_share_a_report(restless_threads):
    report, etas = symcal.analyze("(1 - t)**2", timeout=None), [k / 16 for k in range(17)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda eta: (float(report.minimizer(eta)), report.calibrated), etas))
    assert [position for position, _ in found] == [2 * eta - 1 for eta in etas]
    assert all(verdict is report.calibrated for _, verdict in found)


def test_the_callers_precision_neither_matters_nor_changes(expected, own_precision):
    assert list(map(findings, LOSSES)) == expected
    with pytest.raises(symcal.InputError):
        symcal.analyze("log(exp(t) - 2)")
    assert precisions() == own_precision
