"""LaTeX to PDF, HTML and Markdown: through pandoc and Typst, which pip installs, or through pdflatex."""

import base64
import json
import os
import re
import shutil
import subprocess
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from symcal.documents.latex.text import NO_GLYPH
from symcal.documents.options import TEMPLATES
from symcal.documents.plots.drawing import FLOAT_END, FLOAT_START, Drawing, picture
from symcal.documents.rendering import Document
from symcal.errors import InputError
from symcal.runtime.scratch import scratch_folder

_SECONDS = 300
_BEGIN = r"\begin{document}"
_FOR_PANDOC = r"\newcommand{\symcalchar}[2]{#2}" + "".join(
    rf"\newcommand{{\{name}}}{{}}" for name in ("allowbreak", "addlinespace", "symcalragged")
)
# Pandoc drops what it does not know. That is harmless only for commands that adjust the spacing or the size.
_LAYOUT_ONLY = re.compile(
    r"\\(maketitle|noindent|centering|raggedright|arraybackslash|small|footnotesize|normalsize|large|Large|sloppy"
    r"|(small|med|big)skip|[vh]space|[vh]fill|(no)?pagebreak|newpage|clearpage|setlength|(this)?pagestyle|qedhere)\b"
)


def _run(command: list[str], folder: Path, environment: dict[str, str] | None = None) -> tuple[int, str]:
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{Path(command[0]).name} did not finish in {_SECONDS} s") from None
    return done.returncode, done.stderr.decode(errors="replace").strip()


def _template(name: str, document: Document) -> Path:
    own = document.options.templates
    return (own / name).resolve() if own and (own / name).is_file() else TEMPLATES / name


def _pandoc_program() -> str:
    """The wheel's own pandoc, whose version is known. Asking pypandoc would start every pandoc that it can find."""
    package = find_spec("pypandoc")
    folders = [str(Path(folder, "files")) for folder in (package and package.submodule_search_locations) or ()]
    program = shutil.which("pandoc", path=os.pathsep.join(folders)) or shutil.which("pandoc")
    if program is None:
        raise InputError("this format needs pandoc: pip install pypandoc-binary, or write .tex")
    return program


def _pandoc(latex: str, writer: str, folder: Path, *arguments: str) -> str:
    (folder / "in.tex").write_text(_FOR_PANDOC + latex, encoding="utf-8")
    command = [_pandoc_program(), "in.tex", "-o", "out", "--from=latex-auto_identifiers", f"--to={writer}"]
    command += ["--sandbox", "--fail-if-warnings", "--log=log.json", "--wrap=none", "--eol=lf", f"--data-dir={folder}"]
    status, message = _run([*command, f"--lua-filter={TEMPLATES / 'filter.lua'}", *arguments], folder)
    if status:
        cause = re.sub(r'Error at "in.tex" \(.*?\):|\s+\^$', "", message.split("stack traceback")[0]).strip()
        raise InputError(f"pandoc cannot convert the document: {cause}")
    first_line = latex.partition(_BEGIN)[0].count("\n") + 1
    for entry in json.loads((folder / "log.json").read_text(encoding="utf-8")):
        skipped = entry["type"] == "SkippedContent" and entry["line"] > first_line
        if skipped and not _LAYOUT_ONLY.match(entry["contents"]):
            raise InputError(f"only pdflatex can set {entry['contents'][:60]}: write .tex, or use the pdflatex engine")
    return (folder / "out").read_text(encoding="utf-8")


def _labelled(number: int, drawing: Drawing) -> str:
    """A drawing for the filter: its number and its labels, which pandoc translates like any other text."""
    items = "".join(rf"\item {{}}{label.content}" for label in drawing.labels)
    return rf"\begin{{enumerate}}\item symcal-drawing-{number} {items}\end{{enumerate}}"


def _replace_pictures(document: Document, replacements: list[str]) -> str:
    latex = document.tex.replace(FLOAT_START, "\\begin{center}\n").replace(FLOAT_END, "\n\\end{center}\n")
    for drawing, replacement in zip(document.drawings, replacements, strict=True):
        latex = latex.replace(picture(drawing) + "\\\\*[3pt]", replacement).replace(picture(drawing), replacement)
    return latex


def _typst(latex: str, document: Document, folder: Path, kind: str) -> list[bytes]:
    import typst

    paper = "auto" if kind == "svg" else {"a4": "a4", "letter": "us-letter"}[document.options.paper]
    shapes = [
        asdict(drawing) | {"labels": [{"at": label.at, "anchor": label.anchor} for label in drawing.labels]}
        for drawing in document.drawings
    ]
    settings = {"paper": paper, "landscape": ",landscape" in latex.partition(_BEGIN)[0], "drawings": shapes}
    page = _template("page.typ", document).read_text(encoding="utf-8")
    (folder / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    (folder / "main.typ").write_text(f"{page}\n{_pandoc(latex, 'typst', folder)}", encoding="utf-8")
    try:
        # Looking through the system's fonts is slow, and only other scripts need them.
        pages = typst.compile(  # type: ignore[call-overload]
            str(folder / "main.typ"), root=str(folder), format=kind, ignore_system_fonts=NO_GLYPH not in latex
        )
    except typst.TypstError as error:
        raise InputError(f"Typst cannot set the document: {error}") from None
    return pages if isinstance(pages, list) else [pages]


def _with_images(document: Document, folder: Path) -> tuple[str, dict[str, str]]:
    """The LaTeX with a named image for each drawing, and the address of each, which holds the image itself."""
    if not document.drawings:
        return document.tex, {}
    pages = "\n\n".join(_labelled(number, drawing) for number, drawing in enumerate(document.drawings))
    images = {
        f"symcal-plot-{number + 1}.svg": "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        for number, svg in enumerate(_typst(pages, document, folder, "svg"))
    }
    return _replace_pictures(document, [f"\\includegraphics[alt={{Plot}}]{{{name}}}\n\n" for name in images]), images


def _html(document: Document, folder: Path) -> str:
    latex, images = _with_images(document, folder)
    page = _pandoc(latex, "html5", folder, "--mathml", f"--template={_template('page.html', document)}")
    for name, address in images.items():
        page = page.replace(f'<img src="{name}"', f'<img src="{address}"')
    return page


def _markdown(document: Document, folder: Path) -> str:
    latex, images = _with_images(document, folder)
    page = _pandoc(latex, "gfm-tex_math_gfm+tex_math_dollars", folder)
    for name, address in images.items():
        page = page.replace(f"]({name})", f"][{name}]") + f"\n[{name}]: {address}\n"
    return page


def pdflatex(latex: str, folder: Path) -> tuple[bytes, str]:
    """The PDF and the log. TeX may run no command, and touches no file outside `folder` but its own."""
    program = shutil.which("pdflatex")
    if program is None:
        raise InputError("pdflatex is not installed; the default engine needs no TeX")
    (folder / "main.tex").write_text(latex, encoding="utf-8")
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    for _ in range(3):
        status, message = _run(command, folder, {**os.environ, "openin_any": "p", "openout_any": "p"})
        log = (folder / "main.log").read_text(errors="replace") if (folder / "main.log").exists() else message
        if status or not (folder / "main.pdf").exists():
            cause = re.search(r"^! (.*)(?:(?s:.*?)^(l\.\d+.*))?", log, re.MULTILINE)
            raise InputError(f"pdflatex failed: {' '.join(filter(None, cause.groups())) if cause else log[-300:]}")
        if "Rerun to get" not in log:
            break
    return (folder / "main.pdf").read_bytes(), log


def convert(document: Document, suffix: str) -> bytes:
    """The content of a file with this suffix."""
    if suffix == ".tex":
        return document.tex.encode()
    with scratch_folder() as folder:
        if suffix != ".pdf":
            return {".html": _html, ".md": _markdown}[suffix](document, folder).encode()
        if document.options.engine == "typst":
            labelled = [_labelled(number, drawing) for number, drawing in enumerate(document.drawings)]
            return _typst(_replace_pictures(document, labelled), document, folder, "pdf")[0]
        if missing := re.search(re.escape(NO_GLYPH) + r"\w+\]\}\{(.)", document.tex):
            raise InputError(f"pdflatex has no font for {missing[1]!r}; use the default engine")
        return pdflatex(document.tex, folder)[0]
