import json
import os
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from symcal.cli import run
from symcal.runtime import workers
from symcal.runtime.workers import pool


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def results(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def words(self):
        """The output, however it was wrapped."""
        return " ".join(self.out.split())


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. The worker process is shared between tests, which keeps them quick."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(workers, "WorkerPool", lambda: SimpleNamespace(run=pool.run, close=lambda: None))

    def invoke(*arguments):
        status = run(arguments)
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def own_worker(monkeypatch):
    """For a test that damages its worker."""
    monkeypatch.setattr(pool, "_shared", own := pool.WorkerPool())
    yield
    own.close()


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process of its own, as a shell would."""
    started = []

    def launch(*arguments, environment=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command, variables = [sys.executable, "-m", "symcal", *arguments], {**os.environ, **(environment or {})}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=variables, start_new_session=True, **pipes))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()
