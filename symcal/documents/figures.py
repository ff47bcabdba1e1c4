"""Numbered figures. None floats, since a float may come down between a theorem and its proof."""

import re
from dataclasses import replace
from typing import Any

from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.text import Tex, escape
from symcal.documents.latex.width import text_width
from symcal.documents.plots.curves import Axes, Plot
from symcal.documents.plots.drawing import Drawing, picture, side_by_side, typeset

# Naming the kind of caption lets LaTeX's own \caption stand outside a float, with no package.
FIGURE_START = (
    "\\par\\medskip\\noindent\\begin{minipage}{\\linewidth}\\centering\\small\\setlength{\\abovecaptionskip}{0pt}\n"
    "\\expandafter\\def\\csname @captype\\endcsname{figure}\n"
)
FIGURE_END = "\n\\end{minipage}\\par\\medskip% end of figure\n"

_FIGURE = re.compile(f"{re.escape(FIGURE_START)}.*?{re.escape(FIGURE_END)}", re.DOTALL)
_THEOREM_WITH_PROOF = re.compile(
    rf"\\end\{{(?:theorem|proposition|lemma|corollary)\}}(?:\s|(?>{_FIGURE.pattern}))*\\begin\{{proof\}}.*?\\end\{{proof\}}",
    re.DOTALL,
)
_SPOKEN = (
    (r"\\[td]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2"),
    (r"\\(?:left|right|math[a-z]+|operatorname|text|emph)\b|\\[,;!]|[{}$]", ""),
    (r"(?<=\w)\\|~", " "),
    (r"\\", ""),
)


def after_proofs(latex: str) -> str:
    """A figure that a template put between a theorem and the end of its proof follows the proof."""
    return _THEOREM_WITH_PROOF.sub(
        lambda found: "\n".join([_FIGURE.sub("", found[0]), *_FIGURE.findall(found[0])]), latex
    )


class Figures:
    """`figure` in a template. It keeps the drawings, for the formats that do not read LaTeX's pictures."""

    def __init__(self, layout: LineBreaker, width: float, height: float = 84) -> None:
        self.drawings: list[Drawing] = []
        self._layout = layout
        self._width, self._height = width, height

    def _latex(self, content: Any) -> str:
        return escape(content) if isinstance(content, str) else f"${self._layout.printer.flat(content)}$"

    def _spoken(self, content: Any) -> str:
        """Plain text, for a screen reader."""
        if isinstance(content, str) and not isinstance(content, Tex):
            return content
        text = self._latex(content)
        for pattern, words in _SPOKEN:
            text = re.sub(pattern, words, text)
        return text

    def described(self, plot: Plot) -> str:
        curves = "; ".join(self._spoken(line.label) for line in plot.lines if line.label is not None)
        axes = f"A plot of {self._spoken(plot.y_label)} against {self._spoken(plot.x_label)}"
        return f"{axes}, with curves for {curves}." if curves else f"{axes}."

    def typeset(self, drawing: Drawing) -> Drawing:
        return typeset(drawing, self._latex)

    def measure(self, content: Any) -> float:
        return text_width(self._latex(content))

    def __call__(self, *pictures: Plot | Drawing, caption: str = "", label: str = "", alt: str = "") -> Tex:
        """One row of plots or drawings. Without `alt`, a reader who cannot see it is told its axes and curves."""
        width = self._width // max(len(pictures), 2)
        row = [
            Axes(item, width, self.measure, self._height).drawing() if isinstance(item, Plot) else item
            for item in pictures
        ]
        plots = [item for item in pictures if isinstance(item, Plot)]
        description = self._spoken(alt) or " ".join(map(self.described, plots)) or self._spoken(caption)
        drawing = replace(self.typeset(side_by_side(row)), description=" ".join(description.split()))
        if len(plots) == len(row) > 1 and not alt:
            parts = zip(map(self.typeset, row), map(self.described, plots), strict=True)
            drawing = replace(drawing, parts=tuple(replace(part, description=words) for part, words in parts))
        self.drawings.append(drawing)
        notes = [
            f"The plot of {self._latex(plot.y_label)} leaves out: {'; '.join(map(self._latex, plot.omitted))}."
            for plot in plots
            if plot.omitted
        ]
        caption = " ".join([escape(caption).strip(), *notes]).strip()
        below = f"\n\\caption[]{{{caption}}}{self._layout.label(label) if label else ''}" if caption or label else ""
        return Tex(f"{FIGURE_START}{picture(drawing)}{below}{FIGURE_END}")
