"""The handout as slides: beamer, which pandoc and Typst can set too."""

from pathlib import Path

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.slides import atoms, frames
from symcal.documents.handouts.slides.preambles import for_beamer, for_pandoc
from symcal.documents.handouts.typesetting import typeset
from symcal.documents.rendering import Document, Page

# Formulas leave room for a bullet or a box. Copies of the handout's templates were edited for paper, and do not count.
_PAGE = Page(em=33.5, pt=640.0, folder="handouts/slides/", plot_height=108)


def slides(course: Course) -> Document:
    tools = {
        "slide": frames.slide,
        **{f.__name__: f for f in (atoms.picked, atoms.with_proofs, atoms.stages, atoms.bulleted)},
    }
    return frames.framed(
        course.render("slides/slides.tex", _PAGE, sections=course.sections, **for_beamer(course), **tools)
    )


def contents(course: Course, tex: Path, pdf: Path) -> dict[Path, bytes]:
    document = slides(course)
    printed = for_pandoc(document) if course.options.engine == "typst" else document
    return typeset(course.plan, course.options, {tex: document, pdf: printed})
