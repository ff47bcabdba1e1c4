"""What a LOSS argument stands for: a name, a formula, a file, standard input, or code."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from symcal.batch.request import Code, Request, Saved
from symcal.errors import InputError
from symcal.runtime.files import File

_STANDARD_INPUT = "standard input"
_LARGEST_FILE = 4_000_000
_TEXT_FILE = re.compile(r".*\.(tex|latex|txt|md|loss)", re.IGNORECASE)


def source_of(argument: str) -> str | Code | Saved:
    if argument == "-":
        return read_file(argument)
    if is_code(argument):
        return Code(argument)
    return read_file(argument) if _TEXT_FILE.fullmatch(argument) or _names_file(argument) else argument


def is_code(text: str) -> bool:
    if ":" not in text and ".py" not in text:
        return False
    from symcal.reading.code.loading import is_reference

    return is_reference(text)


def _names_file(argument: str) -> bool:
    """A file that happens to be called `hinge` or `t` must not change what those mean."""
    if len(argument) < 3 or not os.path.exists(argument) or os.path.isdir(argument):
        return False
    from symcal.model import catalog

    return catalog.find(argument) is None


def read_file(path: str) -> Saved:
    name = _STANDARD_INPUT if path == "-" else path
    try:
        if path != "-":
            with open(path, "rb") as file:
                content = file.read(_LARGEST_FILE + 1)
        else:
            content = sys.stdin.buffer.read(_LARGEST_FILE + 1) if sys.stdin else b""
    except OSError as error:
        raise unreadable(name, error) from None
    if len(content) > _LARGEST_FILE:
        raise InputError(f"{name} is too large to be a formula: the limit is {_LARGEST_FILE:,} bytes")
    return Saved(name, content)


def files_of(request: Request, *others: object) -> Iterator[File]:
    """The files that the request and the other sources are read from."""
    for source in (request.source, *request.arguments.values(), *others):
        if isinstance(source, Saved):
            yield 0 if source.name == _STANDARD_INPUT else source.name
        elif isinstance(source, Code):
            yield source.reference.partition(".py:")[0] + ".py"


def unreadable(name: str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"there is no file {name}")
    return InputError(f"cannot read {name}: {(error.strerror or str(error)).lower()}")


def request_of(loss: str | None, options: dict[str, Any]) -> Request:
    """From the argument and the options that say how to read and analyse it."""
    arguments = {name: value for name, value in options.items() if value not in (None, False, ())}
    params, seconds = arguments.pop("param", ()), arguments.pop("timeout", None)
    if [loss, arguments.get("neg"), arguments.get("macros")].count("-") > 1:
        raise InputError("only one input can come from standard input")
    if "neg" in arguments:
        arguments["neg"] = source_of(arguments["neg"])
    if "macros" in arguments:
        arguments["macros"] = read_file(arguments["macros"])
    return Request(None if loss is None else source_of(loss), arguments, params, seconds)
