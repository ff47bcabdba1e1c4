"""What the slides need before their first frame, in beamer and in pandoc."""

import re
from dataclasses import replace

from symcal.documents.handouts.course import Course, preamble
from symcal.documents.handouts.slides.frames import parts
from symcal.documents.latex.text import Tex
from symcal.documents.rendering import Document

_PACKAGES = re.compile(r"\\usepackage\s*(\[[^]]*\])?\s*\{([^{}]*)\}")
# Beamer loads these itself, or lays out what they would.
_NOT_FOR_BEAMER = """
    geometry fullpage a4wide fancyhdr titlesec titling sectsty parskip setspace authblk hyperref xcolor color graphicx
"""
_PAPER_LAYOUT = re.compile(
    r"^[ \t]*\\(?:geometry|newgeometry|pagestyle|fancy\w+|[lcr](?:head|foot)|title(?:format|spacing)"
    r"|(?:one|double)\w*spacing|setstretch|linespread|renewcommand\{?\\(?:head|foot)rulewidth"
    r"|(?:set|addto)length\{?\\(?:text(?:width|height)|\w+margin|head\w+|par(?:skip|indent)))\b.*",
    re.MULTILINE,
)
_NEW_NAME = re.compile(
    r"\\(?:(?:newcommand|DeclareMathOperator)\*?\s*\{?\\|new(?:environment|theorem)\*?\s*\{)([A-Za-z]+)"
)
_OF_THE_PAGE = re.compile(
    r"@|\\symcal|^\\renew|^\\newtheorem\*?\{(?:theorem|proposition|lemma|corollary|definition|example|remark|exercise)\}"
)
_THEME = re.compile(r"\\makeatletter.*?\\makeatother", re.DOTALL)
_FOR_PANDOC = r"\newcommand{\symcalcontinued}{(continued)}\newcommand{\symcalenlarged}[1]{#1}"
_MARKS = (
    (r"(?m:^)\\begin\{frame\}\[fragile=singleslide\]\{(.*?)\}\\begin\{symcalfit\}", "slide"),
    (r"\\begin\{symcalbox\}()", "boxed"),
    (r"\\end\{symcal(?:box\}|fit\}\\end\{frame\})()", "close"),
)


def _package(found: re.Match[str]) -> str:
    names = [name for name in map(str.strip, found[2].split(",")) if name not in _NOT_FOR_BEAMER.split()]
    return rf"\usepackage{found[1] or ''}{{{','.join(names)}}}" if names else ""


def for_beamer(course: Course) -> dict[str, Tex]:
    """The lecturer's `macros` without what lays out paper, and the `options` that they give to beamer's packages."""
    macros = _own_preamble(course)
    options = "".join(
        rf"\PassOptionsToPackage{{{given[1:-1]}}}{{xcolor}}"
        for given, names in _PACKAGES.findall(macros)
        if given and names.strip() in ("xcolor", "color")
    )
    macros = _PACKAGES.sub(_package, _PAPER_LAYOUT.sub("", macros))
    # Beamer has many names that are free in an article, such as \note and block.
    names = dict.fromkeys(_NEW_NAME.findall("\n".join([macros, *(latex for *_, latex in course.plan.own_latex)])))
    forgotten = "".join(rf"\symcalforget{{{name}}}\symcalforget{{end{name}}}" for name in names)
    return {"macros": Tex(f"{forgotten}\n{macros}".strip()), "package_options": Tex(options)}


def _own_preamble(course: Course) -> str:
    """With what copies of the handout's templates load and define, since the lecturer's text may use that."""
    macros = preamble(course.plan)
    if not (course.options.templates and course.plan.own_latex):
        return macros
    handout = course.render("handout.tex", sections=course.sections).tex
    head = re.sub(r"(?<!\\)%.*", "", handout.partition(r"\begin{document}")[0].replace(macros, ""))
    packages = [found[0] for found in _PACKAGES.finditer(head)]
    definitions = [latex for kind, _, latex in parts(head) if kind == "definition" and not _OF_THE_PAGE.search(latex)]
    return "\n".join([*packages, *definitions, macros])


def for_pandoc(document: Document) -> Document:
    """The same body. In place of beamer's theme, frames and boxes become marks for Typst's page."""
    latex = _THEME.sub(lambda _: _FOR_PANDOC, document.tex, count=1)
    for pattern, mark in _MARKS:
        latex = re.sub(pattern, rf"\n\n\\href{{symcal:slides:{mark}}}{{\1}}\n\n", latex, flags=re.DOTALL)
    return replace(document, tex=latex, typst_pages=("built-in:page.typ", "handouts/slides/page.typ"))
