import datetime
import shutil
from pathlib import Path

import pytest

import symcal
from symcal.documents.conversion import convert
from symcal.documents.handouts import typesetting
from symcal.documents.handouts.own_latex import checked
from tests.documents.checks import compile_with_pdflatex, pdf_text

FILES = Path(__file__).parents[2] / "cases" / "files"


def section(text, macros=""):
    return f"macros = '{macros}'\n[[sections]]\nkind = 'text'\ntext = '''{text}'''"


def test_no_paragraph_label_number_or_date_is_lost(written):
    both = "\n".join(
        (FILES / name).read_text().removeprefix("version = 1") for name in ("align.toml", "lost-paragraph.toml")
    )
    documents = written(both)
    rows, shown = (pdf_text(convert(documents[part], ".pdf")) for part in ("handout", "exercises"))
    assert "𝑎=𝑏(1)𝑐=𝑑(2)First(1),second(2)." in rows.replace(" ", "")
    assert "1. Show that" in shown and "2. Explain why it is false that" in shown
    assert "(a) Prove it. (b) Use (a)." in shown and f", {datetime.date.today().year}." in shown


def test_a_macro_that_calls_itself_is_named(tmp_path):
    with pytest.raises(symcal.InputError, match=r"(?s)sections\[1\].text: .*[Ll]oop"):
        symcal.handout(FILES / "loop.toml", tmp_path)


def test_the_tex_has_the_packages_and_characters_that_the_text_uses(written):
    text = r"ﬁ η ≤ $η ∈ ℝ$ \url{http://a.b/%7E}, \textcolor{red}{$\bm{x}$} \begin{enumerate}[(a)]\item b\end{enumerate}"
    macros = r"\newcommand{\P}{Prob}\newtheorem{theorem}{Satz}"
    document = written(section(text + r"\begin{theorem} $1 \lt 2$ \P \end{theorem}", macros))["handout"]
    shown = pdf_text(compile_with_pdflatex(document))
    assert "http://a.b/%7E" in shown and "Satz 1. 1 < 2 Prob" in shown


@pytest.fixture
def no_pdf(monkeypatch):
    monkeypatch.setattr(typesetting, "convert", lambda document, suffix: b"")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_package_that_this_machine_lacks_and_unused_settings_refuse_nothing(plan_file, tmp_path, no_pdf):
    macros = r"\usepackage{unheardof}\numberwithin{equation}{section}\setlist{nosep}\def\labelenumi{a}"
    with pytest.warns(UserWarning, match="the package unheardof is not installed"):
        symcal.handout(plan_file(section(r"\begin{itemize}\item $a$\end{itemize}", macros)), tmp_path)


@pytest.mark.parametrize(
    ("text", "macros", "message"),
    [
        (r"\ul{a}", "", r"sections\[1\].text: the .tex would not compile.*Undefined control sequence"),
        (r"\begin{enumerate}\item a\end{enumerate}", r"\renewcommand{\labelenumi}{a}", "macros: only pdflatex can"),
        (r"\begin{align}a\end{align}", r"\numberwithin{equation}{section}", "macros: only pdflatex can"),
        (r"a \end{document} b", "", r"sections\[1\].text: it is part of a document"),
    ],
)
def test_a_pdf_and_a_tex_that_would_differ_are_not_written(plan_file, tmp_path, no_pdf, text, macros, message):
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
