import datetime
import shutil
from pathlib import Path

import pytest

import symcal
from symcal.documents.conversion import convert
from symcal.documents.handouts.own_latex import checked
from tests.documents.checks import compile_with_pdflatex, pdf_text

FILES = Path(__file__).parents[2] / "cases" / "files"


def printed(written, file, part):
    return pdf_text(convert(written((FILES / file).read_text().removeprefix("version = 1"))[part], ".pdf"))


def section(text, macros=""):
    return f"macros = '{macros}'\n[[sections]]\nkind = 'text'\ntext = '''{text}'''"


def test_no_paragraph_label_or_date_is_lost(written):
    shown = printed(written, "lost-paragraph.toml", "exercises")
    assert "1. Show that" in shown and "2. Explain why it is false that" in shown
    assert "(a) Prove it. (b) Use (a)." in shown and f", {datetime.date.today().year}." in shown


def test_each_row_has_its_number(written):
    assert "𝑎=𝑏(1)𝑐=𝑑(2)First(1),second(2)." in printed(written, "align.toml", "handout").replace(" ", "")


def test_a_macro_that_calls_itself_is_named(tmp_path):
    with pytest.raises(symcal.InputError, match=r"(?s)sections\[1\].text: .*[Ll]oop"):
        symcal.handout(FILES / "loop.toml", tmp_path)


def test_the_tex_has_the_packages_and_characters_that_the_text_uses(written):
    text = r"ﬁ η ≤ $η ∈ ℝ$ \url{http://a.b/%7E}, \textcolor{red}{$\bm{x}$} \begin{enumerate}[(a)]\item b\end{enumerate}"
    assert "http://a.b/%7E" in pdf_text(compile_with_pdflatex(written(section(text))["handout"]))


@pytest.mark.parametrize(
    ("text", "macros", "message"),
    [
        (r"$a \lt b$", "", r"sections\[1\].text: the .tex would not compile.*Undefined control sequence"),
        ("a", r"\renewcommand{\labelenumi}{(\alph{enumi})}", "macros: only pdflatex can set"),
        (r"a \end{document} b", "", r"sections\[1\].text: it is part of a document"),
    ],
)
def test_a_pdf_and_a_tex_that_would_differ_are_not_written(plan_file, tmp_path, text, macros, message):
    if "compile" in message and not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    with pytest.raises(symcal.InputError, match=message):
        symcal.handout(plan_file(section(text, macros)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_only_the_comment_is_removed():
    assert checked("a % b\n\n\\bf%\nc \\verb|%| d% e\nf", is_preamble=False) == "a \n\n\\bf c \\verb|%| df"


def test_a_plot_names_the_losses_that_it_leaves_out(written):
    losses = '["hinge", "brier", "exponential", "squared", "1 - t", "squared-hinge"]'
    text = written(f"[[sections]]\nkind = 'surrogate-risk'\nlosses = {losses}")["handout"].tex
    assert "The plot of loss leaves out: Brier score; Squared hinge loss." in text
