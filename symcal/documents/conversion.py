"""LaTeX to PDF, HTML and Markdown: through pandoc and Typst, which pip installs, or through pdflatex."""

import base64
import html
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from symcal.documents.figures import FIGURE_END, FIGURE_START
from symcal.documents.latex.text import is_other_script
from symcal.documents.pandoc import FILTERS, FOLDER, pandoc
from symcal.documents.plots.drawing import Drawing, picture
from symcal.documents.programs import pdflatex
from symcal.documents.rendering import Document, TemplateLoader
from symcal.errors import InputError
from symcal.runtime.scratch import scratch_folder

_BEGIN = r"\begin{document}"
_PIXELS_PER_INCH = 400
# A drawing takes the fonts of a user's page.typ, but not the header or the margins that are meant for paper.
_BARE_PAGE = """
#set page(width: auto, height: auto, margin: 4pt, fill: white, columns: 1, numbering: none)
#set page(header: none, footer: none, background: none, foreground: none)
"""


def _labelled(number: int, drawing: Drawing) -> str:
    """A drawing for the filter: its number and its labels, which pandoc translates like any other text."""
    items = "".join(rf"\item {{}}{label.content}" for label in drawing.labels)
    return rf"\begin{{enumerate}}\item symcal-drawing-{number} {items}\end{{enumerate}}"


def _replace_pictures(document: Document, replacements: list[str]) -> str:
    latex = document.tex.replace(FIGURE_START, "\\begin{figure}\n").replace(FIGURE_END, "\n\\end{figure}\n")
    for drawing, replacement in zip(document.drawings, replacements, strict=True):
        latex = latex.replace(picture(drawing), replacement)
    return latex


def _typst(latex: str, document: Document, folder: Path, kind: str, *, only_drawings: bool = False) -> list[bytes]:
    import typst

    paper = "auto" if only_drawings else {"a4": "a4", "letter": "us-letter"}[document.options.paper]
    shapes = [
        asdict(replace(drawing, parts=()))
        | {"labels": [{"at": label.at, "anchor": label.anchor} for label in drawing.labels]}
        for drawing in document.drawings
    ]
    settings = {"paper": paper, "landscape": ",landscape" in latex.partition(_BEGIN)[0], "drawings": shapes}
    page = (FOLDER / "prelude.typ").read_text(encoding="utf-8")
    page += "".join(map(TemplateLoader(document.options).text, document.typst_pages)) + _BARE_PAGE * only_drawings
    (folder / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    (folder / "main.typ").write_text(f"{page}\n{pandoc(latex, 'typst', folder)}", encoding="utf-8")
    # Looking through the system's fonts is slow, and only other scripts or the user's own page need them.
    has_other_script = any(map(is_other_script, set(latex)))
    is_enough = not has_other_script and document.options.templates is None
    compiler = typst.Compiler(str(folder / "main.typ"), root=str(folder), ignore_system_fonts=is_enough)
    try:
        pages, cautions = compiler.compile_with_warnings(format=kind, ppi=_PIXELS_PER_INCH)  # type: ignore[arg-type]
    except typst.TypstError as error:
        raise InputError(f"Typst cannot set the document: {error}") from None
    for message in dict.fromkeys(caution.message for caution in cautions):
        if "ignored" in message:
            raise InputError(f"Typst would leave out some of the document ({message}); use the pdflatex engine")
        if "deprecated" not in message:
            warnings.warn(f"Typst: {message}", stacklevel=2)
    if has_other_script:
        _check_glyphs(compiler)
    return pages if isinstance(pages, list) else [pages or b""]


def _check_glyphs(compiler: Any) -> None:
    """Typst prints a box for a character that no font has, and objects only when it is asked for PDF/A."""
    import typst

    try:
        compiler.compile(format="pdf", pdf_standards=["a-2b"])
    except typst.TypstError as error:
        if missing := re.search(r'`"(.+?)"` could not be displayed', error.message):
            raise InputError(f"no font on this machine has {missing[1]!r}; install one, such as a Noto font") from None


def drawings_alone(document: Document, folder: Path, kind: str) -> list[bytes]:
    """Each on a page of its own size: as one "pdf", or as an "svg" or a "png" each."""
    pages = "\n\n".join(_labelled(number, drawing) for number, drawing in enumerate(document.drawings))
    # Text in a user's page.typ, such as a letterhead, is on pages before them.
    return _typst(pages, document, folder, kind, only_drawings=True)[-len(document.drawings) :]


def svg_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _with_images(document: Document, folder: Path) -> tuple[str, dict[str, str]]:
    """The LaTeX with a named image for each drawing, and the address of each, which holds the image itself."""
    if not document.drawings:
        return document.tex, {}
    svgs = drawings_alone(document, folder, "svg")
    images = {f"symcal-plot-{number}.svg": svg_address(svg) for number, svg in enumerate(svgs, 1)}
    return _replace_pictures(document, [f"\\includegraphics[alt={{Plot}}]{{{name}}}\n\n" for name in images]), images


def html_page(document: Document, folder: Path, filters: Sequence[str] = FILTERS) -> str:
    latex, images = _with_images(document, folder)
    (folder / "page.html").write_text(TemplateLoader(document.options).text("page.html"), encoding="utf-8")
    page = pandoc(latex, "html5", folder, "--mathml", "--template=page.html", filters=filters)
    for (name, address), drawing in zip(images.items(), document.drawings, strict=True):
        page = page.replace(
            f'<img src="{name}" alt="Plot"', f'<img src="{address}" alt="{html.escape(drawing.description)}"'
        )
    return page


def _markdown(document: Document, folder: Path) -> str:
    latex, images = _with_images(document, folder)
    page = pandoc(latex, "gfm-tex_math_gfm+tex_math_dollars", folder)
    for (name, address), drawing in zip(images.items(), document.drawings, strict=True):
        description = re.sub(r"[][\\`*_<>&$~|]", r"\\\g<0>", drawing.description)
        page = page.replace(f"[Plot]({name})", f"[{description}][{name}]") + f"\n[{name}]: {address}\n"
    return page


def convert(document: Document, suffix: str) -> bytes:
    """The content of a file with this suffix."""
    if suffix == ".tex":
        return document.tex.encode()
    with scratch_folder() as folder:
        if suffix != ".pdf":
            return {".html": html_page, ".md": _markdown}[suffix](document, folder).encode()
        if document.options.engine == "typst":
            labelled = [_labelled(number, drawing) for number, drawing in enumerate(document.drawings)]
            return _typst(_replace_pictures(document, labelled), document, folder, "pdf")[0]
        if missing := re.search(r"\\symcalchar\{\[U\+\w+\]\}\{(.)", document.tex):
            raise InputError(f"pdflatex has no font for {missing[1]!r}; use the default engine")
        return pdflatex(document.tex, folder)[0]
