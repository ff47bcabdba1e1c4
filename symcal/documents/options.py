"""The options that every document takes, checked before any work is done."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from symcal.documents.bibtex import BibFile, bib_file
from symcal.documents.latex.notation import notation_files, read_notation
from symcal.documents.passages import WHOLE
from symcal.errors import InputError
from symcal.runtime.files import protect_inputs

# A wheel carries the templates inside the package, and a source tree has them beside it.
_PACKAGE = Path(__file__).parent.parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"

SUFFIXES = (".pdf", ".tex", ".html", ".md")
PAPERS = ("a4", "letter")
ENGINES = ("typst", "pdflatex")


@dataclass(frozen=True)
class DocumentOptions:
    title: str | None = None
    author: str | None = None
    date: str | None = None
    paper: str = "a4"
    notation: dict[str, str] = field(default_factory=dict)
    templates: Path | None = None
    engine: str = "typst"
    fragment: bool = False
    label_prefix: str = ""
    eta: Any = None
    ties: Any = None
    only: tuple[str, ...] = ()
    self_contained: bool = False
    bibtex: BibFile | None = None


def _prefix_from(stem: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9.-]", "-", stem)
    return safe if re.fullmatch(r"[\w.-]+", stem, re.ASCII) else f"{safe}-{zlib.crc32(os.fsencode(stem)):x}"


def _findings(given: object) -> tuple[str, ...]:
    """From "a,b" or a list of such. The derivation says which of them it has."""
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    names = [name.strip().replace("-", "_") for item in items for name in str(item).split(",")]
    if not any(names) or WHOLE in names:
        raise InputError(f"only takes the names of findings, such as calibrated,psi, unlike {given!r}")
    return tuple(dict.fromkeys(filter(None, names)))


def files_in(given: Mapping[str, Any]) -> list[Path]:
    """The notation files and the templates that these keywords bring in."""
    folder = given.get("templates")
    templates = [Path(folder, path.relative_to(TEMPLATES)) for path in TEMPLATES.rglob("*.*")] if folder else []
    return [*notation_files(given.get("notation")), *templates]


def read_options(path: str | os.PathLike[str] | None = None, **given: Any) -> DocumentOptions:
    """Options from keywords, of which None means the default. With `path`, they must suit that file."""
    names = [option.name for option in fields(DocumentOptions)]
    if unknown := sorted(set(given) - set(names)):
        raise InputError(f"a document has no option {unknown[0]!r}; the options are {', '.join(names)}")
    given = {name: value for name, value in given.items() if value is not None}
    for name in {"title", "author", "date"} & set(given):
        given[name] = given[name] if isinstance(given[name], str) else str(given[name])
    for name, choices in (("paper", PAPERS), ("engine", ENGINES)):
        given[name] = str(given.get(name, choices[0])).lower()
        if given[name] not in choices:
            raise InputError(f"the {name} must be {' or '.join(choices)}, not {given[name]!r}")
    if "only" in given:
        given["only"] = _findings(given["only"])
    if isinstance(given.get("notation"), Iterator):
        given["notation"] = list(given["notation"])
    protect_inputs([] if path is None else [path], files_in(given))
    if "bibtex" in given:
        given["bibtex"] = bib_file(given["bibtex"], Path(path or "document.tex"), bool(given.get("fragment")))
        protect_inputs([given["bibtex"].path], files_in(given))
    given["notation"] = read_notation(given.get("notation"))
    if "templates" in given:
        given["templates"] = Path(given["templates"])
        if not given["templates"].is_dir():
            raise InputError(f"the templates must be a folder, and {given['templates']} is not one")
    if not re.fullmatch(r"[\w.:-]*", str(given.get("label_prefix", "")), re.ASCII):
        raise InputError(f"a label prefix is made of letters, digits and . : - _, unlike {given['label_prefix']!r}")
    if path is not None:
        target = Path(path)
        if target.suffix.lower() not in SUFFIXES:
            raise InputError(f"cannot tell the format of {target}: its name must end in one of {', '.join(SUFFIXES)}")
        if given.get("fragment"):
            if target.suffix.lower() != ".tex":
                raise InputError(f"a fragment is LaTeX to \\input, so its name must end in .tex, unlike {target}")
            given.setdefault("label_prefix", _prefix_from(target.stem))
    return DocumentOptions(**given)
