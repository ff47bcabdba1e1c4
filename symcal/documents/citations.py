"""Citations in templates, and the references at the end of a document.

`cite` leaves a mark, and `with_references` resolves the marks that reached the finished LaTeX. So the list has just the
works that the reader sees cited, and no template has to make room for it.
"""

import re
from collections.abc import Callable
from string import ascii_lowercase
from typing import Any

from symcal.documents.bibtex import bib_key
from symcal.documents.latex.text import Tex, escape
from symcal.documents.options import DocumentOptions
from symcal.errors import InputError
from symcal.model import catalog
from symcal.model.loss import Loss
from symcal.model.references import Reference, references
from symcal.model.vector_loss import VectorLoss
from symcal.reading.reader import read

_MARK = re.compile(r"\\symcalcite\{([^{}]*)\}\{(\w+)\}")
_PREAMBLE_END = re.compile(r"^[^%\n]*\\begin\{document\}", re.MULTILINE)
_BODY_END = re.compile(r"^[^%\n]*?(\\end\{document\}|\\par\\endgroup\s*\Z)", re.MULTILINE)
# A style that prints the authors itself must not get them twice.
_CITE_COMMAND = r"""% \symcalcite names the authors of a citation, unless biblatex or natbib does.
\providecommand{\symcalcite}[2]{{\ifdefined\textcite\let\cite\textcite#2\else
  \expandafter\ifx\csname ifNAT@numbers\expandafter\endcsname\csname iffalse\endcsname
  \let\cite\citet#2\else#1~#2\fi\fi}}
"""


def cite(key: str, where: str | None = None) -> Tex:
    """A noun phrase: "Savage (1971)", or with `where`, "Theorem 2 of Bartlett, Jordan and McAuliffe (2006)"."""
    if key not in references():
        raise LookupError(f"there is no reference {key!r}; the keys are {', '.join(sorted(references()))}")
    place = re.sub(r" (?=\d)", "~", escape(where)) + " of " if where else ""
    return Tex(rf"{place}\symcalcite{{{escape(references()[key].surnames)}}}{{{key}}}")


def paper_of(loss: Loss | VectorLoss) -> str | None:
    """The key of a catalog loss's own paper. The name is not enough: a user's function may be called `focal` too."""
    entry = catalog.find(loss.name or "")
    if entry is None or entry.reference is None:
        return None
    try:
        listed = read(entry.name, params={parameter.symbol.name: parameter.range for parameter in loss.parameters})
    except InputError:
        return None
    parts = ("prediction", "pos", "neg", "formula", "sum_to_zero")
    return entry.reference if all(getattr(loss, part, None) == getattr(listed, part, None) for part in parts) else None


def _years(cited: list[Reference]) -> dict[str, str]:
    """2004a and 2004b, where two works would be cited alike."""
    years = {}
    for work in cited:
        alike = [other for other in cited if (other.surnames, other.year) == (work.surnames, work.year)]
        years[work.key] = f"{work.year}{ascii_lowercase[alike.index(work)] if len(alike) > 1 else ''}"
    return years


def with_references(
    latex: str, options: DocumentOptions, fill: Callable[[dict[str, Any]], str]
) -> tuple[str, tuple[Reference, ...]]:
    """The document with its citations and references, and the works that it cites. `fill` renders the references."""
    cited = sorted(
        {references()[key] for _, key in _MARK.findall(latex)},
        key=lambda work: (work.surnames.casefold(), work.year, work.title),
    )
    if not cited:
        return latex, ()
    years, bibliography = _years(cited), options.bibtex and options.bibtex.name
    if bibliography:
        latex = _MARK.sub(lambda mark: rf"\symcalcite{{{mark[1]}}}{{\cite{{{bib_key(references()[mark[2]])}}}}}", latex)
        preamble, banner = _PREAMBLE_END.search(latex), re.match(r"\s*%.*\n", latex)
        start = preamble.start() if preamble else banner.end() if banner else 0
        latex = latex[:start] + _CITE_COMMAND + latex[start:]
    else:
        latex = _MARK.sub(lambda mark: f"{mark[1]} ({years[mark[2]]})", latex)
    code = re.sub(r"(?<!\\)%.*", "", latex)
    listing = fill(
        {
            "works": [(work, years[work.key]) for work in cited],
            "bibliography": bibliography and Tex(bibliography),
            "commands": set(re.findall(r"\\([a-z]+)", code)),
            "has_natbib": bool(re.search(r"\\usepackage(\[[^]]*\])?\{[^}]*\bnatbib\b", code)),
        }
    )
    end = body.start(1) if (body := _BODY_END.search(latex)) else len(latex)
    return f"{latex[:end]}\n\n{listing}\n\n{latex[end:]}", tuple(cited)
