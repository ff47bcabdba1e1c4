import html
import math
import re
import shutil
import subprocess

import pytest
import sympy as sp

from symcal import InputError, eta, t
from symcal.documents import read_options, save
from symcal.documents.conversion import convert
from symcal.documents.plots.curves import Plot, PlotLine, sample
from symcal.proof.steps import Named, chain
from tests.documents.checks import compile_with_pdflatex, recheck

TEXT = r"""50% R&D a_b #1 \input{x} é ő $x$ ~^ <b> [c] *d* @e //f --g "h" α"""
LONG = sp.expand((1 + t + sp.exp(t)) ** 6)
WIDE = {
    "sum": chain(Named("C", LONG, eta, t), "=", LONG, "=", (1 + t + sp.exp(t)) ** 6),
    "fraction": chain(sp.sqrt(1 + LONG**2) / (1 + LONG**2), "=", 1 / sp.sqrt(1 + LONG**2)),
    "many": sp.Max(*(k * t + k * k for k in range(1, 25)), evaluate=False),
    "plot": Plot(t, eta, (PlotLine(sample(math.exp, -2, 2), "a & b", dots=((0, 1),)),), y_range=(0, 3)),
    "text": "word " * 40 + "x" * 200,
}
WIDE_BODY = r"""
<< display(sum, label="sum") >> By << eqref("sum") >>, $<< fraction >>$.

<< display(fraction, many) >>
<< table(["a", "b", "c"], [[text, sum, fraction]]) >>

<< figure(plot, plot, caption=text) >>
"""


def pdf_text(pdf):
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not installed")
    return " ".join(subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode().split())


@pytest.mark.parametrize("kind", ["typst", "pdflatex", "html"])
def test_text_prints_as_itself(page, kind):
    document = page("<< text >>", {"text": TEXT}, title=TEXT, author=TEXT)
    if kind == "html":
        shown = html.unescape(re.sub("<.*?>", "", convert(document, ".html").decode().partition("<body>")[2]))
    else:
        shown = pdf_text(compile_with_pdflatex(document) if kind == "pdflatex" else convert(document, ".pdf"))
    assert shown.replace(" ", "").count(TEXT.replace(" ", "")) == 3


def test_other_scripts(page):
    assert "Потеря" in pdf_text(convert(page("", title="Потеря"), ".pdf"))
    assert "损失" in convert(page("", title="损失"), ".md").decode()
    with pytest.raises(InputError, match="no font for 'П'"):
        convert(page("", title="Потеря", engine="pdflatex"), ".pdf")


def test_wide_things_stay_on_the_page_and_true(page):
    document = page(WIDE_BODY, WIDE)
    assert "A_{1}" in document.tex and "\ue000" not in document.tex
    assert recheck(document) == 2
    assert "By (1)" in pdf_text(convert(document, ".pdf"))
    compile_with_pdflatex(document)


def test_html_and_markdown_are_one_file(page):
    document = page(WIDE_BODY, WIDE)
    web, markdown = (convert(document, suffix).decode() for suffix in (".html", ".md"))
    assert "<math" in web and '<img src="data:image/svg+xml' in web and "By (1)" in web
    assert r"\tag{1}" in markdown and "]: data:image/svg+xml" in markdown


def test_two_fragments_fit_in_one_plain_paper(page):
    parts = [page(WIDE_BODY, WIDE, path=name, fragment=True).tex for name in ("first.tex", "second.tex")]
    assert r"\label{first:sum}" in parts[0] and r"\documentclass" not in parts[0]
    start = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    compile_with_pdflatex(start + "".join(parts) + r"\end{document}")


def test_the_recheck_catches_a_false_statement():
    with pytest.raises(AssertionError, match="false at"):
        recheck([chain(t**2, ">=", t, where={t: sp.Interval(0, 1)})])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<< missing >>", "page.tex, line 1: 'missing' is undefined"),
        ("<% if %>", "page.tex, line 1"),
        ("<< n.__class__.__mro__ >>", "page.tex"),
        ("<< sym.t.subs(sym.t, '1') >>", "not safely callable"),
        ("<% include '../secret' %>", "no template"),
    ],
)
def test_a_faulty_template_names_the_place(page, body, cause):
    with pytest.raises(InputError, match=cause):
        page(body)


@pytest.mark.parametrize("body", [r"\unheardof{x}", r"$\unheardof$", r"\input{other}", r"\eqref{nowhere}"])
def test_nothing_is_dropped_silently(page, body, tmp_path):
    target = tmp_path / "old.pdf"
    target.write_text("old")
    with pytest.raises(InputError):
        save(page(body), target)
    assert target.read_text() == "old"


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("a.docx", {}, "must end in one of"),
        ("a.pdf", {"fragment": True}, "must end in .tex"),
        ("a.pdf", {"paper": "a9"}, "a4 or letter"),
        ("a.pdf", {"templates": "no/such"}, "must be a folder"),
        ("a.pdf", {"colour": 1}, "no option 'colour'"),
    ],
)
def test_bad_options(path, options, cause):
    with pytest.raises(InputError, match=cause):
        read_options(path, **options)
