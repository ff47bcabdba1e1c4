import itertools
import re
import subprocess
import sys
from concurrent.futures import Executor, Future
from pathlib import Path

import pytest
import sympy as sp

import symcal


def calibrated(results):
    return [result.get("error") or result["verdicts"]["calibrated"]["holds"] for result in results]


class Exploding(dict):
    def __iter__(self):
        raise RuntimeError("no keys")

    keys = __iter__


def test_every_kind_of_source_comes_back_in_order():
    sources = [
        "hinge",
        sp.Max(0, -symcal.t),
        symcal.read("-1 if t < 1 else 0", gradient=True),
        lambda t: (1 - t) ** 2,
        {"loss": symcal.read("exp(-a*t)", params={"a": "0 < a < 1 or a > 2"})},
        {"id": "weighted", "loss": "-2*log(q)", "neg": "-log(1 - q)"},
        {"loss": "hinge", "param": {}},
        {"loss": "hinge", "reward": "false"},
        None,
        sp.Function("f")(symcal.t),
        Exploding(),
        {"loss": "hinge", "params": {"a": lambda: 0}},
        lambda t: sys.exit(),
        "hinge",
    ]
    results = list(symcal.analyze_many(iter(sources), workers=1))
    assert ["error" in result for result in results[9:]] == [True, True, True, True, False]
    assert calibrated(results[:9]) == [
        *(True, False, True, True, True, False),
        "unknown argument 'param'; did you mean params?",
        "reward must be true or false, not 'false'",
        'there is no "loss"',
    ]
    assert results[0] == {"input": "hinge", **symcal.analyze("hinge").to_dict()} and results[5]["id"] == "weighted"


@pytest.mark.parametrize("arguments", [{"sources": "hinge"}, {"workers": 0}, {"timeout": -1}, {"clases": 3}])
def test_bad_arguments_are_refused_at_once(arguments):
    with pytest.raises(symcal.InputError):
        symcal.analyze_many(**{"sources": ["hinge"], **arguments})


class Failing(Executor):
    def submit(self, *arguments):
        future = Future()
        future.set_exception(ConnectionError("gone"))
        return future


def test_sources_are_taken_as_needed_and_a_lost_task_is_an_error():
    taken = itertools.count()
    results = symcal.analyze_many((f"{next(taken)}*t" for _ in itertools.count()), executor=Failing(), workers=1)
    assert "ConnectionError: gone" in next(results)["error"] and next(taken) <= 128


@pytest.mark.slow
def test_two_screens_on_one_local_dask_cluster():
    pytest.importorskip("distributed")
    script = Path(__file__).parents[1] / "cases" / "files" / "dask_twin.py"
    found = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    lines = found.stdout.splitlines()
    assert len(lines) == 2 and all(re.fullmatch("False .* True True True", line) for line in lines), found


def test_a_script_needs_no_main_guard_and_may_stop_early(tmp_path):
    script = "import symcal\nresults = symcal.analyze_many(['hinge'] * 10**5, workers=1)\nprint(next(results)['input'])"
    (tmp_path / "screen.py").write_text(script)
    found = subprocess.run([sys.executable, "screen.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (found.stdout, found.stderr) == ("hinge\n", "")
