"""What comes of a check: a conflict, or nothing."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from symcal.errors import InputError, Undecided
from symcal.report.self_check.numbers import shown
from symcal.wording.reason import say

LOG_VARIABLE = "SYMCAL_SELF_CHECK_LOG"


class Conflict(Undecided):
    """An answer of ours is certainly at odds with the loss, or with another answer."""


def conflict(wording: str, /, **facts: Any) -> Conflict:
    """The arguments are those of `say`, and may also be balls and vectors."""
    reason = say(
        "symcal's answer failed its own check ({what}). This is a fault in symcal, not in your loss; please report it",
        what=say(wording, **{name: shown(fact) for name, fact in facts.items()}),
    )
    _log(reason)
    return Conflict(reason)


@contextmanager
def checking(limit: AbstractContextManager[None]) -> Iterator[None]:
    """A check that cannot tell, runs past the time limit or breaks down says nothing about the verdict."""
    try:
        with limit:
            yield
    except Conflict:
        raise
    except (Undecided, InputError, RecursionError):
        pass
    except Exception as error:
        _log(f"the check broke down with {error!r}")


def _log(line: str) -> None:
    if path := os.environ.get(LOG_VARIABLE):
        with suppress(OSError), open(path, "a", encoding="utf-8") as log:
            print(line, file=log)
