"""LaTeX to Typst, HTML and Markdown. What pandoc would drop or change is restored by a filter, or is an error."""

import datetime
import json
import re
from collections.abc import Sequence
from pathlib import Path

from symcal.documents.latex.text import VERBATIM
from symcal.documents.options import TEMPLATES
from symcal.documents.programs import pandoc_program, run
from symcal.errors import InputError

FOLDER = TEMPLATES / "pandoc"

FILTERS = ("spacing", "formulas", "layout", "equations", "lists", "text")
PDFLATEX_ADVICE = re.compile(r": (write \.tex|correct it), or use the pdflatex engine")
_MONTHS = "January February March April May June July August September October November December"
# Spellings that a macro of prelude.tex cannot take as they are.
_RESPELT = (
    (r"\\item(?=\s*\[)", r"\\symcalitem"),
    (r"\\([hv]space)\*", r"\\\1"),
    (r"\\rule(?![A-Za-z])", r"\\symcalrule"),
    (r"(\\(?:[hv]space|symcalrule)\{[\d.]*)\\(?:line|text|column)width", r"\1linewidth"),
    (r"(\\vspace\{[\d.]*)\\baselineskip", r"\1baselineskip"),
    (r"\\([hv])space\{\\(?:fill|stretch\{\d+\})\}", r"\\\1fill{}"),
    (r"\\item\s*<", r"\\item {}<"),  # or it is dropped as an overlay of beamer's
    # Formulas that equations.lua takes for marks.
    (r"\\begin\{subequations\}\s*(\\label\{[^{}]*\})?", r"\\[\\symcallettered\1\\]"),
    (r"\\end\{subequations\}", r"\\[\\symcalunlettered\\]"),
)


def only_pdflatex(latex: str) -> InputError:
    return InputError(f"only pdflatex can set {latex.strip()[:60]}: write .tex, or use the pdflatex engine")


def _outside_verbatim(pattern: str, spelling: str, latex: str) -> str:
    spans = [range(*found.span()) for found in VERBATIM.finditer(latex)]
    return re.sub(
        pattern, lambda found: found[0] if any(found.start() in s for s in spans) else found.expand(spelling), latex
    )


def _prepared(latex: str) -> str:
    for pattern, spelling in _RESPELT:
        latex = _outside_verbatim(pattern, spelling, latex)
    day = datetime.date.today()  # In its sandbox, pandoc has no clock.
    today = rf"\newcommand{{\today}}{{{_MONTHS.split()[day.month - 1]} {day.day}, {day.year}}}"
    return (FOLDER / "prelude.tex").read_text(encoding="utf-8") + today + latex


def _failure(message: str) -> InputError:
    if formula := re.search(r"convert TeX math (.*?), rendering as TeX:.*?(unexpected [^\n]*)", message, re.DOTALL):
        shown = " ".join(re.sub(r"\\hspace\{0em\}|\\operatorname\{symcal\w+\}", " ", formula[1]).split())[:100]
        return InputError(
            f"pandoc cannot read the formula {shown} ({formula[2]}): correct it, or use the pdflatex engine"
        )
    cause = re.sub(
        r'Error at "in.tex" \(.*?\):|Error running filter .*|\s+\^$', "", message.split("stack traceback")[0]
    )
    return InputError(f"pandoc cannot convert the document: {cause.strip()}")


def pandoc(latex: str, writer: str, folder: Path, *arguments: str, filters: Sequence[str] = FILTERS) -> str:
    (folder / "in.tex").write_text(latex := _prepared(latex), encoding="utf-8")
    command = [pandoc_program(), "in.tex", "-o", "out", "--from=latex-auto_identifiers", f"--to={writer}"]
    command += ["--sandbox", "--fail-if-warnings", "--log=log.json", "--wrap=none", "--eol=lf", f"--data-dir={folder}"]
    status, message = run([*command, *(f"--lua-filter={FOLDER / name}.lua" for name in filters), *arguments], folder)
    if status:
        raise _failure(message)
    first_line = latex.partition(r"\begin{document}")[0].count("\n") + 1
    for entry in json.loads((folder / "log.json").read_text(encoding="utf-8")):
        if entry["type"] == "SkippedContent" and entry["line"] > first_line:
            raise only_pdflatex(entry["contents"])
    return (folder / "out").read_text(encoding="utf-8")
