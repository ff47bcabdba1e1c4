import re
import shutil
import subprocess
from pathlib import Path

import pytest

import symcal
from symcal.documents import read_options
from symcal.documents.conversion import convert
from symcal.documents.handouts import built_in_names
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import SECTION_KEYS, read_plan
from symcal.documents.handouts.slides import slides
from symcal.documents.handouts.slides.atoms import atoms, bulleted, stages
from symcal.documents.handouts.slides.breaking import Breaker
from symcal.documents.handouts.slides.preambles import for_pandoc
from symcal.documents.options import TEMPLATES
from tests.documents.checks import compile_with_pdflatex, pdf_text, recheck

WIDTH, HEIGHT, MARGIN, FOOTER = 453.54, 255.12, 26, 236  # in pt
NUMBERED = r"\\begin\{(theorem|proposition|lemma|corollary|definition|example|remark|equation)\}"


def course_of(source, **options):
    plan = read_plan(source)
    return Course(plan, read_options(**plan.options | options), 1, None)


def pages_of(pdf):
    """The words of each page, as (text, left, top, right, bottom)."""
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not installed")
    found = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    word = r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>'
    pages = found.split("<page ")[1:]
    return [[(text, *map(float, box)) for *box, text in re.findall(word, page)] for page in pages]


def fitting_pdfs(document):
    """By Typst and by beamer. Each has one page a frame, with all its words inside the margins."""
    pdfs = convert(for_pandoc(document), ".pdf"), compile_with_pdflatex(document)
    for pdf in pdfs:
        pages = pages_of(pdf)
        assert len(pages) == 1 + document.tex.count(r"\begin{frame}[")
        for number, words in enumerate(pages, 1):
            for text, left, top, right, bottom in words:
                assert left > MARGIN and right < WIDTH - MARGIN, (number, text)
                assert 0 < (top + bottom) / 2 < HEIGHT - 6, (number, text)
            footer = [text for text, _, top, _, bottom in words if (top + bottom) / 2 > FOOTER]
            assert footer[-1:] == [str(number)] * (number > 1), (number, footer)
    return pdfs


def test_every_kind_of_section_has_slides():
    text = "".join(path.read_text(encoding="utf-8") for path in (TEMPLATES / "handouts" / "slides").glob("*.tex"))
    assert [kind for kind in SECTION_KEYS if f"<% macro {kind.replace('-', '_')}(part) %>" not in text] == []


def test_a_formula_a_group_and_code_are_never_cut():
    latex = r"a $b$$c d$ {e f}g \verb|{ $| \[h $i$\] \begin{x}\begin{x}j k\end{x}\end{x} & \{ l"
    found = [atom for atom in atoms(latex) if not atom.isspace()]
    assert "".join(atoms(latex)) == latex
    assert found[:4] == ["a", "$b$$c d$", "{e f}g", r"\verb|{ $|"]
    assert found[4:] == [r"\[h $i$\]", r"\begin{x}\begin{x}j k\end{x}\end{x}", "&", r"\{", "l"]


def test_a_step_of_a_proof_keeps_its_display_and_its_conclusion():
    steps = bulleted(r"Take $x. Y$ with \[x > 0.\] So it is large. Now stop.").split(r"\item ")[1:]
    assert [step.split("\n")[0] for step in steps] == [r"Take $x. Y$ with \[x > 0.\] So it is large.", "Now stop."]
    assert r"\item" not in bulleted("This was first shown, many years ago, by Prof. J. Doe, e.g. In her thesis.")


def test_a_long_list_goes_on_counting_and_a_long_theorem_takes_one_number():
    first, second = Breaker([]).slides(r"\begin{enumerate}" + r"\item One more. " * 16 + r"\end{enumerate}")
    assert second.startswith(rf"\begin{{enumerate}}\setcounter{{enumi}}{{{first.count('One more')}}}")
    parts = Breaker(["lemma"]).slides(r"\begin{lemma}" + "Some words of a lemma. " * 90 + r"\end{lemma}")
    assert [part.count("{lemma}") for part in parts] == [2, 0, 0, 0]
    assert [part.count("{symcalbox}") for part in parts] == [2, 2, 2, 2]
    assert "".join(parts).count("Some words of a lemma.") == 90


def test_slides_are_written_beside_the_six_files(plan_file, tmp_path):
    path = plan_file('title = "R&D"\n[[sections]]\nkind = "text"\ntitle = "50% {off}"\ntext = "Hello"')
    *six, tex, pdf = symcal.handout(path, tmp_path / "out", also="slides")
    assert (len(six), tex.name, pdf.name) == (6, "slides.tex", "slides.pdf")
    assert "{beamer}" in tex.read_text(encoding="utf-8")
    assert pdf_text(pdf.read_bytes()).startswith("R&D 50% {off} Hello")


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_the_slides_of_a_built_in_handout_are_true_and_fit(name):
    course = course_of(name)
    document, handout = slides(course), course.documents()["handout"]
    recheck(document, samples=2)
    fitting_pdfs(document)
    assert re.findall(NUMBERED, document.tex) == re.findall(NUMBERED, handout.tex)
    for theorem in re.findall(r"\\begin\{(theorem|definition|lemma)\}(.*?)\\end\{\1\}", handout.tex, re.DOTALL):
        assert " ".join(theorem[1].split()) in " ".join(document.tex.split())
    course.sections = [part | {"proofs": False} for part in course.sections]
    brief = slides(course).tex
    assert not re.search("[Pp]roof", brief)
    assert brief.count("{symcalbox}") == document.tex.count("{symcalbox}")


@pytest.mark.slow
def test_nothing_of_an_awkward_file_overflows_or_is_lost(plan_file):
    def sentences(name, count):
        return " ".join(f"Sentence {name}{k}x says a little about losses." for k in range(count))

    items = "".join(rf"\item item{k}x\label{{i{k}}} {sentences('i', 30 * (k == 9))}" for k in range(1, 21))
    rows = "".join(rf"row{k}x & {k} \\ " for k in range(25))
    long = [
        sentences("p", 40),
        rf"\begin{{enumerate}}{items}\end{{enumerate}} See item \ref{{i17}}.",
        rf"\begin{{tabular}}{{ll}}\toprule A & B \\ \midrule {rows}\bottomrule\end{{tabular}}",
        rf"\begin{{theorem}}[Long]{sentences('t', 35)}\end{{theorem}}",
        r"\begin{align}" + r"\\ ".join(f"x &= {k}" for k in range(18)) + r"\end{align}",
        "\\begin{verbatim}\n" + "".join(f"line{k}x\n" for k in range(22)) + r"\end{verbatim}",
        rf"{{\small {sentences('g', 50)}}}",
    ]
    text = Path(__file__).with_name("awkward.toml").read_text(encoding="utf-8").replace("LONG", "\n\n".join(long))
    for pdf in fitting_pdfs(slides(course_of(plan_file(text, version="")))):
        shown = pdf_text(pdf)
        assert [word for word in re.findall(r"\b[a-z]+\d+x\b", text) if word not in shown] == []
        assert "(a) Inner, called 1a" in shown
        for words in ("See item 17", "Claim 1 in Section 1.1", "50% \\end{frame} #1", "Note: kept (A footnote.)"):
            assert words in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "said", "not_said"),
    [
        ("hinge", ["moves only in jumps", "can pick the wrong class", "calibrated, yet it can fail"], ["grows with"]),
        ("exponential", ["grows with", "calibration is not why it works"], ["wrong class"]),
        ("(1 + t)^2", ["even the premise fails", "even with two classes"], ["grows with"]),
    ],
)
def test_the_titles_follow_the_loss(plan_file, loss, said, not_said):
    sections = "".join(f'[[sections]]\nkind = "{kind}"\nloss = "{loss}"\n' for kind in ("ranking", "common-mistake"))
    latex = slides(course_of(plan_file(sections))).tex
    assert [words for words in said if words not in latex] == []
    assert [words for words in not_said if words in latex] == []


@pytest.mark.slow
def test_copies_of_the_handouts_templates_lend_the_slides_only_their_definitions(plan_file, tmp_path):
    (own := tmp_path / "own" / "handouts").mkdir(parents=True)
    base = (TEMPLATES / "base.tex").read_text(encoding="utf-8")
    (own.parent / "base.tex").write_text(base.replace(r"\title{", r"\newcommand{\course}{ML 101}\title{"), "utf-8")
    (own.parent / "page.typ").write_text("#panic()", encoding="utf-8")
    (own / "calibration.tex").write_text(r"<% macro convex_test(part) %>\chapter{Mine}<% endmacro %>", "utf-8")
    path = plan_file("[[sections]]\nkind = 'convex-test'\nbefore = 'Welcome to \\course.'")
    for pdf in fitting_pdfs(slides(course_of(path, templates=own.parent))):
        assert "Welcome to ML 101" in pdf_text(pdf) and "one derivative decides" in pdf_text(pdf)


@pytest.mark.slow
def test_an_item_that_starts_like_an_overlay_is_printed(plan_file, tmp_path):
    path = plan_file("[[sections]]\nkind = 'text'\ntext = '\\begin{itemize}\\item <5 is low, >9 high\\end{itemize}'")
    written = symcal.handout(path, tmp_path / "out", also="slides")
    for pdf in (written[1], written[-1]):
        assert "<5 is low, >9 high" in pdf_text(pdf.read_bytes())


def test_a_list_counts_on_from_its_start_and_from_the_list_that_it_resumes():
    breaker = Breaker([])
    first, second = breaker.slides(r"\begin{enumerate}[start=5]" + r"\item One more. " * 14 + r"\end{enumerate}")
    assert rf"\setcounter{{enumi}}{{{4 + first.count('One more')}}}" in second
    assert r"\setcounter{enumi}{18}" in breaker.slides(r"\begin{enumerate}[resume]\item Last.\end{enumerate}")[0]


def test_a_short_table_stays_whole_a_plot_keeps_its_note_and_text_makes_no_wall():
    table = r"\begin{tabular}{l}" + r"$\displaystyle \frac{1}{2}$ \\ " * 5 + r"\end{tabular}"
    example = rf"\begin{{example}}{'Some words before it. ' * 5}{table} And some after.\end{{example}}"
    assert "".join(Breaker(["example"]).slides(example)).count(r"\begin{tabular}") == 1
    plot = r"\symcalenlarged{\begin{picture}(300,165)\end{picture}}"
    assert len(Breaker([]).slides(f"\\begin{{center}}{plot}\n\n{'It leaves one out. ' * 6}\\end{{center}}")) == 1
    assert len(Breaker([]).slides("One of very many sentences on a loss. " * 24)) == 2


def test_one_line_is_not_left_over_for_a_slide_of_its_own():
    table = r"\begin{tabular}{l}" + r"$\displaystyle \frac{1}{2}$ \\ " * 6 + r"\end{tabular}"
    assert len(Breaker([]).slides(f"{table}\n\nSo it holds.")) == 1


@pytest.mark.parametrize("proof", [r"\emph{Proof of the lemma.} Why.", "\\begin{proof}\nWhy.\n\\end{proof}"])
def test_the_proof_of_a_lemma_ends_before_the_main_argument_goes_on(proof):
    lemma = r"\begin{lemma}L\end{lemma}"
    found = stages(f"{lemma}\n\n{proof}\n\nMain.\n\n\\emph{{The end.}} Done.")
    assert [(heading, text.strip()) for heading, text in found] == [
        ("a lemma", lemma),
        ("why the lemma holds", "Why."),
        ("back to our loss", "Main."),
        ("the end", "Done."),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('kind = "common-mistake"\nclasses = 2', "Hinge loss: two classes are safe}"),
        ('kind = "target"\ntarget = "cost(1/4)"\nassume = "eta > 3/5"', "Hinge loss: calibrated under the assumption}"),
        ('kind = "target"\ntarget = "balanced(1/4, 3/4)"', "the mean of the error rates on the two labels"),
        ('kind = "target"\nnoise = "3/5"', r"$\tilde{\eta}$ falls as $\eta$ grows"),
    ],
)
def test_a_slide_keeps_what_its_claim_depends_on(plan_file, keys, said):
    assert said in slides(course_of(plan_file(f'[[sections]]\nloss = "hinge"\n{keys}'))).tex


@pytest.mark.slow
def test_the_ends_and_the_limits_count_too(plan_file):
    ranking = '[[sections]]\nkind = "ranking"\nloss = "min((1 - t)^2, (t + 5)^2)"\n'  # at eta = 0, 5 is optimal too
    target = '[[sections]]\nkind = "target"\ntarget = "cost(1/4)"\nloss = "(1 - t)^2*exp(-t)"'
    latex = slides(course_of(plan_file(ranking + target))).tex
    assert "always gets" not in latex and "$0$ and $1$ count too" in latex
    assert r"$1$, or $t \to \infty$" in latex
