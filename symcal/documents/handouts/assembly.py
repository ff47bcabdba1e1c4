"""From a handout file to the files that it gives."""

from __future__ import annotations

import numbers
import os
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import Plan, read_plan
from symcal.documents.handouts.typesetting import typeset
from symcal.documents.options import files_in, read_options
from symcal.errors import InputError, hint
from symcal.runtime.deadline import checked_seconds
from symcal.runtime.files import check_target, protect_inputs, write_files

NAMES = ("handout", "exercises", "solutions")
_OPTIONS = ("title", "author", "date", "paper", "notation", "templates", "engine")
# The module of each name has `contents(course, *paths)`, which gives the bytes of each path.
_EXTRAS = {
    "slides": ("slides.tex", "slides.pdf"),
    "quiz": ("quiz.xml",),
    "web": ("handout.html",),
}


def _extras(also: str | Iterable[str] | None) -> list[str]:
    texts = [] if also is None else list(also) if isinstance(also, Iterable) and not isinstance(also, str) else [also]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"also takes some of the names {', '.join(_EXTRAS)}, unlike {also!r}")
    given = " ".join(texts).replace(",", " ").split()
    for name in given:
        if name not in _EXTRAS:
            raise InputError(f"a handout cannot also give {name!r}; {hint(name, _EXTRAS)}")
    return [name for name in _EXTRAS if name in given]


def _check_material(plan: Plan, extras: list[str]) -> None:
    for extra in extras:
        key, items = ("exercises", plan.exercises) if extra == "quiz" else ("sections", plan.sections)
        if not items:
            what = {"slides": "slides are", "quiz": "a quiz is", "web": "a web page is"}[extra]
            advice = f"add [[{key}]], or leave {extra} out of --also"
            raise plan.top.fault(key, f"{what} made of the {key}, and there are none; {advice}")


def _warn_of_leftovers(folder: Path, extras: list[str]) -> None:
    """Slides or a quiz of an earlier run would pass for those of the new handout. They may be edited, so they stay."""
    left = {name: extra for extra in _EXTRAS if extra not in extras for name in _EXTRAS[extra]}
    if found := [name for name in left if os.path.isfile(folder / name)]:
        again = ",".join(dict.fromkeys(left[name] for name in found))
        cause = f"{folder} also holds {', '.join(found)}, which this run does not update"
        warnings.warn(f"{cause}; for that, add --also {again}", stacklevel=3)


def _check_folder(folder: Path, targets: list[Path]) -> None:
    try:
        existing = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write to {folder}: {getattr(error, 'strerror', error)}") from None
    if not existing.is_dir():
        raise InputError(f"cannot write to {folder}: {existing} is not a folder")
    for target in targets if existing == folder else [existing / targets[0].name]:
        check_target(target)


def handout(
    name_or_file: str | os.PathLike[str],
    directory: str | os.PathLike[str],
    *,
    variant: int | None = None,
    also: str | Iterable[str] | None = None,
    timeout: float | None = 60,
    **options: Any,
) -> tuple[Path, ...]:
    """Writes handout, exercises and solutions into `directory`, each as .tex and .pdf, and returns their paths.

    `name_or_file` is the name of a built-in handout, or a TOML file. `variant` chooses the numbers of the
    exercises. The options title, author, date, paper, notation, templates and engine take precedence over the file.
    `also` names more to write: "slides" (slides.tex and slides.pdf), "quiz" (quiz.xml) and "web" (handout.html).
    Each section and exercise has `timeout` seconds. If one is not decided, Undecided is raised and nothing is written.
    """
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    if unknown := sorted(set(options) - set(_OPTIONS)):
        raise InputError(f"a handout has no option {unknown[0]!r}; the options are {', '.join(_OPTIONS)}")
    if variant is not None and (isinstance(variant, bool) or not isinstance(variant, numbers.Integral) or variant < 0):
        raise InputError(f"variant must be a whole number from 0 up, not {variant!r}")
    timeout, extras = checked_seconds(timeout), _extras(also)
    plan = read_plan(name_or_file)
    _check_material(plan, extras)
    notation = plan.options["notation"] | read_options(**options).notation
    checked = read_options(**{**plan.options, **options, "notation": notation})
    folder = Path(directory)
    six = [folder / f"{name}{suffix}" for name in NAMES for suffix in (".tex", ".pdf")]
    more = {extra: [folder / name for name in _EXTRAS[extra]] for extra in extras}
    _check_folder(folder, targets := [*six, *(path for paths in more.values() for path in paths)])
    course = Course(plan, checked, plan.variant if variant is None else int(variant), timeout)
    written = course.documents()
    contents = typeset(plan, checked, {target: written[target.stem] for target in six})
    for extra, paths in more.items():
        contents |= import_module(f"{__package__}.{extra}").contents(course, *paths)
    protect_inputs(targets, [name_or_file, *files_in(options), *course.templates])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    _warn_of_leftovers(folder, extras)
    write_files(contents)
    return tuple(targets)
