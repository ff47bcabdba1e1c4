"""The handout as one web page: the text of handout.tex, with links, proofs that fold, and interactive figures."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

import jinja2

from symcal.documents.conversion import html_page
from symcal.documents.handouts import own_latex
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.typesetting import blamed
from symcal.documents.handouts.web_figures import figures
from symcal.documents.latex.text import Tex
from symcal.documents.mathml import breakable
from symcal.documents.options import TEMPLATES
from symcal.documents.pandoc import FILTERS, PDFLATEX_ADVICE, only_pdflatex
from symcal.documents.plots.drawing import picture
from symcal.documents.rendering import Document
from symcal.errors import InputError
from symcal.runtime.scratch import NoScratchSpace, scratch_folder

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def _with_marks(course: Course, latex: str, mark: str, places: Collection[int]) -> str:
    """A paragraph with the mark and the place for each of these sections, where its `after` would begin.

    Whatever an edited template puts around `after` stays out, and if it prints none, the marks come last.
    """
    sections = [
        part | {"latex": part["latex"] | {"after": Tex(f"{mark}{place} {part['latex'].get('after', '')}")}}
        if place in places
        else part
        for place, part in enumerate(course.sections)
    ]
    lines, probe = latex.split("\n"), course.render("handout.tex", sections=sections).tex.split("\n")
    found = dict.fromkeys(places, max(row for row, line in enumerate(lines) if r"\end{document}" in line))
    for _, row, _, first, last in SequenceMatcher(None, lines, probe, autojunk=False).get_opcodes():
        found |= {int(place): row for place in re.findall(rf"{mark}(\d+)", "\n".join(probe[first:last]))}
    for place in sorted(found, reverse=True):
        lines[found[place]] = f"\n{mark}{place}\n\n{lines[found[place]]}"
    return "\n".join(lines)


def _plots_apart(document: Document) -> Document:
    """So that a phone can show the plots of a row one below the other."""
    latex = document.tex
    for drawing in document.drawings:
        latex = latex.replace(picture(drawing), "".join(map(picture, drawing.parts or (drawing,))))
    parts = tuple(part for drawing in document.drawings for part in drawing.parts or (drawing,))
    return replace(document, tex=latex, drawings=parts)


def _html(document: Document) -> str:
    with scratch_folder() as folder:
        try:
            page = html_page(_plots_apart(document), folder, ("anchors", *FILTERS, "web"))
        except NoScratchSpace:
            raise
        except InputError as error:
            raise _refusal(error) from None
    # The filter lets a picture pass that is named like our plots.
    if namesake := re.search(r'<img src="(symcal-plot-\d+\.svg)"', page):
        raise _refusal(InputError(f"one file cannot take in the picture {namesake[1]}"))
    return page


def _refusal(error: InputError) -> InputError:
    """The page is made by pandoc under either engine, so the usual advice would not help."""
    cause = PDFLATEX_ADVICE.sub("", str(error))
    return InputError(f"the web page cannot show this ({cause}); change it, or leave web out of --also")


def _checked_html(course: Course, document: Document) -> str:
    body = document.tex.partition(r"\begin{document}")[2]
    for table, key, latex in course.plan.own_latex:
        if renumbering := own_latex.renumbering(latex, body):
            raise table.fault(key, str(_refusal(only_pdflatex(renumbering))))
    try:
        return _html(document)
    except NoScratchSpace:
        raise
    except InputError as error:
        raise blamed(course.plan, course.options, _html) or error from None


def contents(course: Course, page: Path) -> dict[Path, bytes]:
    document = course.render("handout.tex", sections=course.sections)
    # No text holds its own hash, so nothing that a lecturer writes is taken for the mark.
    mark = f"symcal{hashlib.sha256(document.tex.encode()).hexdigest()}at"
    shown = figures(course)
    text = breakable(_checked_html(course, replace(document, tex=_with_marks(course, document.tex, mark, shown))))
    font = base64.b64encode((TEMPLATES / "web" / "math.woff2").read_bytes()).decode()
    head = _ENVIRONMENT.get_template("web/head.html").render(font=font, has_figures=bool(shown))
    box = _ENVIRONMENT.get_template("web/figures.html")
    end_of_head = re.search("</head>|$", text, re.IGNORECASE)
    assert end_of_head is not None
    text = text[: end_of_head.start()] + head + text[end_of_head.start() :]
    marked = re.compile(rf"(?:<p>)?{mark}(\d+)(?:</p>)?")
    text = marked.sub(lambda found: box.render(place=found[1], tabs=shown[int(found[1])]), text)
    return {page: text.encode()}
