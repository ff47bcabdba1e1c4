"""How tall LaTeX comes out on a slide, in pt. It says where to break; the engines shrink what still is too tall."""

import math
import re

from symcal.documents.handouts.slides.atoms import cut_at, environment
from symcal.documents.latex.width import text_width

WIDTH = 36.3  # in em
LINE = 13.6
PARAGRAPH_GAP = 6.0
DISPLAY_GAP = 12.0
_TALL = re.compile(r"\\(?:d?frac|sum|prod|int|binom)\b")
_ROW_END = re.compile(r"\\\\")
_UNPRINTED = re.compile(r"\\(?:label|href|symcalchar|begin|end)\{[^{}]*\}|\\symcalragged")


def lines(text: str, width: float) -> float:
    """Not rounded. Ragged lines leave a little unused."""
    return text_width(_UNPRINTED.sub("", text)) / (width - 1)


def formula(latex: str) -> float:
    return sum(LINE + 3 + 12 * bool(_TALL.search(row)) for row in _ROW_END.split(latex))


def table_row(row: str, columns: str) -> float:
    shares = [float(share or 0) for share in re.findall(r"[pmb]\{([\d.]+)\\\w+width\}|[pmb]\{[^{}]*\}|[lcr]", columns)]
    cells = cut_at(cut_at(row, r"\\")[0], "&")
    tallest = LINE
    for cell, share in zip(cells, [*shares, *[0.0] * len(cells)], strict=False):
        is_displayed = r"\displaystyle" in cell or r"\begin" in cell
        wrapped = math.ceil(lines(cell, max(share * WIDTH, 2))) if share else 1
        tallest = max(tallest, formula(cell) if is_displayed else LINE * wrapped + 8 * bool(_TALL.search(cell)))
    return tallest + 4


def unbroken(atom: str, width: float) -> float:
    """Of a drawing, or an environment that we know nothing about."""
    if size := re.search(r"\\begin\{picture\}\([\d.]+,([\d.]+)\)", atom):
        return 1.15 * float(size[1])
    return sum(LINE * math.ceil(lines(part, width)) for part in re.split(r"\n\s*\n|\\\\", environment(atom)[1] or atom))
