"""The handout as slides: beamer, which pandoc and Typst can set too."""

from pathlib import Path

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.slides import atoms, frames, heights
from symcal.documents.handouts.slides.preambles import for_beamer, for_pandoc
from symcal.documents.handouts.typesetting import typeset
from symcal.documents.rendering import Document, Page

# Copies of the handout's templates were edited for paper, and do not count.
_PAGE = Page(em=heights.WIDTH, pt=640.0, folder="handouts/slides/", plot_height=108)
_TOOLS = (frames.slide, frames.with_short_legend, atoms.picked, atoms.with_proofs, atoms.stages, atoms.bulleted)


def slides(course: Course) -> Document:
    context = {"sections": course.sections, **for_beamer(course), **{tool.__name__: tool for tool in _TOOLS}}
    return frames.framed(course.render("slides/slides.tex", _PAGE, **context))


def contents(course: Course, tex: Path, pdf: Path) -> dict[Path, bytes]:
    document = slides(course)
    printed = for_pandoc(document) if course.options.engine == "typst" else document
    return typeset(course.plan, course.options, {tex: document, pdf: printed})
