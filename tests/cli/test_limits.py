"""The hard time limit, and the ways in which a run can be cut short."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

FAULTY = """
import os, sys
from symcal.binary.claims import shape

def fault(*arguments):
    {}

shape._concave_part = fault

def loss(t):
    return (1 - t) ** 2
"""
# One call into C that holds the interpreter for hours, as FLINT can.
STUCK = "sum(range(10**15))"


def test_the_hard_limit_keeps_what_was_decided(cli, own_worker, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY.format(STUCK))
    found = cli("check", "faulty.py:loss", "--timeout", "1.5", "--json", "--require", "calibrated,convex")
    assert found.status == 3 and found.json["verdicts"]["calibrated"]["holds"] is True
    reason = "Not decided: the time limit of 1.5 s ran out."
    assert found.json["verdicts"]["convex"] == {"holds": None, "reason": reason, "witness": None}


def test_a_dead_worker_keeps_what_was_decided(cli, own_worker, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY.format("os._exit(9)"))
    found = cli("check", "faulty.py:loss")
    assert found.status == 0
    assert "minimizer increasing yes convex undecided continuous undecided" in found.words
    assert "The rest is undecided: the worker process died (exit status 9)." in found.words


def test_an_internal_error_costs_one_finding(cli, own_worker, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY.format("raise KeyError('oops')"))
    verdicts = cli("check", "faulty.py:loss", "--json").json["verdicts"]
    assert verdicts["convex"]["holds"] is None and "internal error (KeyError" in verdicts["convex"]["reason"]
    assert verdicts["continuous"]["holds"] is True


@posix
def test_ctrl_c_ends_the_worker_too(start, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY.format(f"print(os.getpid(), file=sys.stderr); {STUCK}"))
    process = start("check", "faulty.py:loss")
    worker = int(process.stderr.readline())
    os.killpg(process.pid, signal.SIGINT)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, err.strip()) == (130, b"symcal: interrupted")
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def working_in(folder):
    """The processes whose current folder lies in `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] * os.readlink(link).startswith(str(folder))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("pdflatex"), reason="needs /proc and pdflatex")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_an_interruption_leaves_no_pdflatex_and_no_temporary_folder(start, tmp_path, sent):
    (scratch := tmp_path / "scratch").mkdir()
    loop = Path(__file__).parents[1] / "cases" / "files" / "loop.toml"
    process = start("handout", loop, "-o", "week", "--engine", "pdflatex", environment={"TMPDIR": str(scratch)})
    wait_until(lambda: list(scratch.glob("*/main.log")))
    assert working_in(scratch)
    os.killpg(process.pid, getattr(signal, sent))
    assert process.wait(60) == (130 if sent == "SIGINT" else -9)
    wait_until(lambda: not working_in(scratch))
    assert not list(scratch.iterdir()) and not (tmp_path / "week").exists()


@posix
def test_a_batch_streams_and_ctrl_c_keeps_what_was_written(start):
    process = start("batch", "-", "-j", "1")
    process.stdin.write(b"hinge\n")
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["loss"]["name"] == "hinge"
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 130 and process.stderr.read().strip() == b"symcal: interrupted"


@posix
def test_a_closed_pipe_is_silent(start):
    process = start("list")
    process.stdout.close()
    assert process.wait(60) == 141 and process.stderr.read() == b""


def test_standard_input_and_a_console_that_is_not_utf_8(start, tmp_path):
    (tmp_path / "ж.txt").write_text("exp(-t)")
    process = start("check", "ж.txt", "--neg", "-", environment={"PYTHONIOENCODING": "cp1252"})
    out, err = process.communicate("\ufeff2·eᵗ\r\n".encode(), timeout=120)
    assert process.returncode == 0, err
    assert b"in \\u0436.txt" in out and b"2*exp(t)" in out


def test_the_parent_process_needs_neither_sympy_nor_fork():
    script = (
        "import os, sys; os.fork = None; from symcal.cli import run; run(['check', 'exp(-t)']); print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "classification-calibrated" in words and "sympy" not in words
