"""A handout, an exercise sheet and its solutions, from one TOML file."""

import difflib
from pathlib import Path

from symcal.errors import InputError

_FOLDER = Path(__file__).parent


def built_in_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def built_in_text(name: str) -> str:
    if name not in (names := built_in_names()):
        close = difflib.get_close_matches(name, names, n=1)
        hint = f"did you mean {close[0]}?" if close else f"they are {' and '.join(names)}"
        raise InputError(f"there is no built-in handout {name!r}; {hint}")
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")
