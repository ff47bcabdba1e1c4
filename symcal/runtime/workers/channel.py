"""The worker's side: take jobs from standard input, and send what they yield to standard output."""

import faulthandler
import gc
import io
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NoReturn

from symcal.errors import InputError, Undecided

# Whatever Python's start-up printed comes before this line, and is skipped.
GREETING = b"symcal worker\n"

_ORPHAN_SECONDS = 10

_replies: IO[bytes] | None = None
_nowhere = -1
_scratch: list[Path] = []


def allow(seconds: float | None, reason: str = "") -> None:
    """In a job: have this worker killed after so many seconds from now, or never for None, and blame `reason`."""
    _send("allow", (seconds, reason))
    if _replies is not None and seconds is not None and seconds < threading.TIMEOUT_MAX / 2:
        # If the parent is gone, this ends a call that holds the interpreter, which no Python thread could.
        faulthandler.dump_traceback_later(seconds + _ORPHAN_SECONDS, exit=True, file=_nowhere)
    elif _replies is not None:
        faulthandler.cancel_dump_traceback_later()


def remove_at_death(folder: Path) -> None:
    """In a job: have this folder removed if the worker is killed, or loses its parent."""
    if _replies is not None:
        _scratch.append(folder)
        _send("scratch", folder)


def kill_tree(worker: int) -> None:
    """Kills a worker and the programs that it started. It leads a process group, which has its id."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(worker)], capture_output=True)
        else:
            os.killpg(worker, signal.SIGKILL)


def _die() -> NoReturn:
    for folder in _scratch:
        shutil.rmtree(folder, ignore_errors=True)
    kill_tree(os.getpid())
    os._exit(0)


def internal_error(error: BaseException) -> str:
    """One line on a fault of our own. SYMCAL_TRACEBACK=1 shows where it arose."""
    if os.environ.get("SYMCAL_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    if isinstance(error, MemoryError):
        return "the memory ran out"
    return f"symcal failed with an internal error ({type(error).__name__}: {' '.join(str(error).split())[:200]})"


def serve() -> NoReturn:
    global _replies, _nowhere
    requests, _replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    # The user's code may print, or read its input.
    os.dup2(_nowhere := os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(2, 1)
    _replies.write(GREETING)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    while True:
        _perform(jobs.get())
        _scratch.clear()
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: IO[bytes], jobs: "queue.SimpleQueue[bytes]") -> None:
    """The input closes when the parent ends, however it ends, and then so does the worker."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        _die()


def _perform(request: bytes) -> None:
    try:
        if "sympy" not in sys.modules:
            _warm_up()
        folder, job, arguments = pickle.loads(request)
        if folder is not None:
            os.chdir(folder)
        module, _, function = job.partition(":")
        for item in getattr(import_module(module), function)(*arguments) or ():
            _send("item", item)
    except InputError as refusal:
        _send("refused", str(refusal))
    except Undecided as failure:
        _send("stopped", str(failure))
    except Exception as error:
        _send("stopped", internal_error(error))
    else:
        _send("done", None)


def _warm_up() -> None:
    """Imports make many objects and no garbage, so collecting during them, or over them later, is wasted."""
    gc.disable()
    try:
        import_module("symcal.report.analyze")
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        """A reason travels as its text. Its parts would make the parent import SymPy."""
        return (str, (str.__str__(thing),)) if isinstance(thing, str) else NotImplemented


def _send(kind: str, content: Any) -> None:
    if _replies is not None:
        _PlainPickler(message := io.BytesIO()).dump((kind, content))
        try:
            sys.stdout.flush()
            _replies.write(message.getvalue())
            _replies.flush()
        except OSError:
            _die()
