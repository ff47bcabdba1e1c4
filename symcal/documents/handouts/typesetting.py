"""A handout's documents as files. If they cannot be typeset, the paragraph of the lecturer's that is at fault."""

from __future__ import annotations

import re
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path

from symcal.documents.conversion import convert
from symcal.documents.handouts import own_latex
from symcal.documents.handouts.course import preamble
from symcal.documents.handouts.plan import Plan
from symcal.documents.latex.text import VERBATIM, Tex, is_other_script
from symcal.documents.options import DocumentOptions
from symcal.documents.pandoc import only_pdflatex
from symcal.documents.programs import NotInstalled, pdflatex
from symcal.documents.rendering import Document, render
from symcal.errors import InputError
from symcal.runtime.scratch import NoScratchSpace, scratch_folder


def _trial(options: DocumentOptions, macros: str = "", text: str = ".") -> Document:
    text = re.sub(r"\\(eq)?ref\{[^{}]*\}", "1", text)  # the label may stand in another paragraph
    return render("handouts/paragraph.tex", {"topic": "Trial", "macros": Tex(macros), "text": Tex(text)}, options)


def _pdf(document: Document) -> bytes:
    return convert(document, ".pdf")


def _compile(document: Document) -> None:
    with scratch_folder() as folder:
        try:
            pdflatex(document.tex, folder, passes=1)
        except NotInstalled:
            raise
        except InputError as error:
            raise InputError(f"the .tex would not compile: {error}") from None


def _failure(attempt: Callable[[Document], object], document: Document) -> InputError | None:
    try:
        attempt(document)
    except NoScratchSpace:
        raise
    except InputError as error:
        return error
    return None


def blamed(plan: Plan, options: DocumentOptions, attempt: Callable[[Document], object]) -> InputError | None:
    """The lecturer's own LaTeX that fails the attempt, if there is any."""
    for table, key, latex in plan.own_latex:
        if error := _failure(attempt, _trial(options, preamble(plan), "." if key == "macros" else latex)):
            return table.fault(key, str(error))
    return None


def typeset(plan: Plan, options: DocumentOptions, written: dict[Path, Document]) -> dict[Path, bytes]:
    """Pandoc takes much that LaTeX refuses, so where pdflatex works, it tries each .tex with the lecturer's LaTeX."""
    own = plan.own_latex
    bodies = "".join(document.tex.partition(r"\begin{document}")[2] for document in written.values())
    for table, key, latex in own if options.engine == "typst" else ():
        if renumbering := own_latex.renumbering(latex, bodies):
            raise table.fault(key, str(only_pdflatex(renumbering)))
        if script := own_latex.LONG_SCRIPT.search(re.sub(r"\\(label|ref|eqref)\{.*?\}", "", VERBATIM.sub("", latex))):
            advice = f"LaTeX takes only the first digit of {script[0]}; write {script[0][0]}{{{script[0][1:]}}}"
            warnings.warn(f"{table.place(key)}: {advice}", stacklevel=3)
    try:
        contents = {target: convert(document, target.suffix) for target, document in written.items()}
    except InputError as error:
        raise (not _failure(_pdf, _trial(options)) and blamed(plan, options, _pdf)) or error from None
    for target, document in written.items() if options.engine == "typst" else ():
        if target.suffix == ".tex" and (character := next(filter(is_other_script, document.tex), None)):
            warnings.warn(
                f"unless pdflatex has a font for {character!r}, it prints its number in {target}", stacklevel=3
            )
        if target.suffix == ".tex" and own and (failure := _failure(_compile, document)):
            if isinstance(failure, NotInstalled) and shutil.which("pdflatex"):
                warnings.warn(f"{target} could not be tried here: {failure}", stacklevel=3)
            if isinstance(failure, NotInstalled) or _failure(_compile, _trial(options)):
                break  # The fault is this machine's, and the .tex may be meant for another.
            raise blamed(plan, options, _compile) or failure
    return contents
