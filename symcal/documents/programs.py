"""The two programs that symcal runs: pandoc and pdflatex."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from symcal.errors import InputError

_SECONDS = 100
# The filters rely on how this version hands over the environments of amsmath.
_OLDEST_PANDOC = (3, 9)
_LOST_IN_PDF = re.compile(r"^(?:LaTeX Warning: ((?:Reference|Citation) `.*?') on page|(Missing character: .*))", re.M)


class NotInstalled(InputError):
    """This machine lacks pdflatex, or a package of LaTeX."""


def run(command: list[str], folder: Path, environment: dict[str, str] | None = None) -> tuple[int, str]:
    """The exit status and the messages."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{name} did not finish in {_SECONDS} s; does a macro call itself?") from None
    except OSError as error:
        raise InputError(f"{name} could not be started: {error.strerror}") from None
    return done.returncode, done.stderr.decode(errors="replace").strip()


def _pandoc_places() -> list[str]:
    package = find_spec("pypandoc")
    own = [str(Path(folder, "files")) for folder in (package and package.submodule_search_locations) or ()]
    return [*own, *os.get_exec_path()]


@cache
def pandoc_program() -> str:
    """The first pandoc that runs and is new enough. The one that pip installed may be for another processor."""
    for program in filter(None, (shutil.which("pandoc", path=place) for place in _pandoc_places())):
        with suppress(OSError, subprocess.SubprocessError):
            banner = subprocess.run([program, "--version"], capture_output=True, check=True, timeout=_SECONDS).stdout
            if tuple(map(int, re.findall(rb"\d+", banner)[:2])) >= _OLDEST_PANDOC:
                return os.path.abspath(program)
    raise InputError(
        f"this format needs pandoc {'.'.join(map(str, _OLDEST_PANDOC))} or later, and none runs on this machine; "
        "install it from https://pandoc.org/installing.html (on a Mac: brew install pandoc), or write .tex"
    )


def pdflatex(latex: str, folder: Path, *, passes: int = 3) -> tuple[bytes, str]:
    """The PDF and the log. TeX may run no command, and touches no file outside `folder` but its own."""
    program = shutil.which("pdflatex")
    if program is None:
        raise NotInstalled("pdflatex is not installed; the default engine needs no TeX")
    (folder / "main.tex").write_text(latex, encoding="utf-8")
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    environment = {**os.environ, "openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
    for _ in range(passes):
        status, message = run(command, folder, environment)
        log = (folder / "main.log").read_text(errors="replace") if (folder / "main.log").exists() else message
        if status or not (folder / "main.pdf").exists():
            if package := re.search(r"^! LaTeX Error: File `(.*)\.(?:sty|cls)' not found", log, re.MULTILINE):
                raise NotInstalled(f"pdflatex failed: the package {package[1]} is not installed")
            if language := re.search(r"^! Package babel Error: Unknown (?:option|language) [`'](.*?)'", log, re.M):
                raise NotInstalled(f"pdflatex failed: babel's language {language[1]} is not installed")
            cause = re.search(r"^! (.*)(?:(?s:.*?)^(l\.\d+.*))?", log, re.MULTILINE)
            raise InputError(f"pdflatex failed: {' '.join(filter(None, cause.groups())) if cause else log[-300:]}")
        if "Rerun to get" not in log:
            if passes > 1 and (lost := _LOST_IN_PDF.search(log)):
                raise InputError(f"pdflatex would leave a gap: {lost[2] or lost[1] + ' is undefined'}")
            break
    return (folder / "main.pdf").read_bytes(), log
