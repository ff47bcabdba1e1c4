"""The body that the templates wrote, with its marks between slides, as beamer's frames."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from symcal.documents.figures import FIGURE_END, FIGURE_START
from symcal.documents.handouts.slides.atoms import arguments, atoms
from symcal.documents.handouts.slides.breaking import Breaker
from symcal.documents.latex.text import VERBATIM, Tex, escape
from symcal.documents.latex.width import text_width
from symcal.documents.plots.curves import Plot
from symcal.documents.plots.drawing import picture
from symcal.documents.rendering import Document

_BEGIN, _END = r"\begin{document}", r"\end{document}"
_FIGURE = re.compile(rf"{re.escape(FIGURE_START)}(.*?)(?:\n\\caption\[\]([^\n]*))?{re.escape(FIGURE_END)}", re.DOTALL)
_WIDEST_NAME = 27  # in em
_HEADING = re.compile(r"\\(symcalslide|section|subsection|subsubsection)(\*?)(?![A-Za-z])")
_NEW_PAGE = re.compile(r"\\(?:newpage|clearpage|pagebreak|framebreak)\b(?:\[\d\]|\{\})?")
_DEFINITION = re.compile(
    r"\\(?:(?:new|renew|provide)command|(?:re)?newenvironment|newtheorem|DeclareMathOperator|definecolor|def|let)\b"
)


def slide(title: str) -> Tex:
    """In a template, this starts a slide. One that stays empty is left out."""
    return Tex(f"\n\n\\symcalslide{{{escape(title).strip()}}}\n\n")


def with_short_legend(plot: Plot) -> Plot:
    """A name that is wider than the plot loses its middle."""

    def short(label: Any) -> Any:
        if type(label) is not str or text_width(escape(label)) <= _WIDEST_NAME:
            return label
        shortened = (f"{label[:kept]}…{label[-kept:]}" for kept in range(_WIDEST_NAME, 0, -1))
        return next(name for name in shortened if text_width(escape(name)) <= _WIDEST_NAME)

    return replace(plot, lines=tuple(replace(line, label=short(line.label)) for line in plot.lines))


def _length_of_definition(latex: str) -> int:
    if found := re.match(r"\\let\s*\\[A-Za-z]+\s*=?\s*\\?(?:[A-Za-z]+|.)", latex):
        return found.end()
    head = re.match(r"\\def[^{]*|\\[A-Za-z]+\*?\s*(?:\\[A-Za-z]+|\{[^{}]*\})\s*", latex)
    if head is None:
        return 0
    braces = 2 if re.match(r"\\(?:\w+environment|definecolor)", latex) else 1
    return head.end() + len(arguments(latex[head.end() :], braces)[0])


def parts(body: str) -> Iterator[tuple[str, str, str]]:
    """As (command, title, LaTeX that stands between frames), or as ("", "", LaTeX that goes on a slide)."""
    position = skipped = 0
    for atom in atoms(body):
        start, position = max(position, skipped), position + len(atom)
        while start < position:
            if heading := _HEADING.match(body, start):
                title = arguments(body[heading.end() :], 1)[0]
                label = re.compile(r"\s*\\label\{[^{}]*\}").match(body, end := heading.end() + len(title))
                skipped = label.end() if label else end
                title = title[len(arguments(title, 0)[0]) :].strip()[1:-1]
                is_kept = heading[1] != "symcalslide" and (heading[1] == "section" or not heading[2])
                yield heading[1], title, body[start:skipped] * is_kept
            elif page := _NEW_PAGE.match(body, start):
                skipped = page.end()
                yield "newpage", "", ""
            elif _DEFINITION.match(body, start) and (length := _length_of_definition(body[start:])):
                skipped = start + length
                yield "definition", "", body[start:skipped]
            else:
                skipped = position
                yield "", "", body[start:position]
            start = skipped


def _framed(body: str, breaker: Breaker) -> Iterator[str]:
    """A frame is a group, so a definition that the lecturer makes on the way stands before it."""
    title, content = "", ""
    for command, heading, latex in [*parts(body), ("newpage", "", "")]:
        if command not in ("", "definition"):
            for place, shown in enumerate(breaker.slides(content) if content.strip() else []):
                head = r"\begin{frame}[fragile=singleslide]{" + title + r" \symcalcontinued" * bool(place) + "}"
                yield f"{head}\\begin{{symcalfit}}\n{shown}\n\\end{{symcalfit}}\\end{{frame}}\n"
            title, content = heading or title, ""
        if command:
            yield from filter(None, [latex])
        else:
            content += latex


def _large_figures(document: Document) -> Document:
    """A slide's figure has no number. It keeps only the caption that names the losses which it leaves out."""

    def bare(figure: re.Match[str]) -> str:
        note = f"\n\n\\small {figure[2][1:-1]}" if figure[2] else ""
        return f"\\begin{{center}}\n\\symcalenlarged{{{figure[1]}}}{note}\n\\end{{center}}\n"

    latex = _FIGURE.sub(bare, document.tex)
    return replace(document, tex=latex, drawings=tuple(filter(lambda d: picture(d) in latex, document.drawings)))


def framed(document: Document) -> Document:
    document = _large_figures(document)
    preamble, _, body = document.tex.partition(_BEGIN)
    opening, mark, body = body.rpartition(_END)[0].partition(r"\symcalslide")
    theorems = re.findall(r"\\newtheorem\*?\s*\{([^{}]*)\}", VERBATIM.sub("", document.tex))
    frames = "\n".join(_framed(mark + body, Breaker(theorems)))
    return replace(document, tex=f"{preamble}{_BEGIN}{opening}{frames}\n{_END}\n")
