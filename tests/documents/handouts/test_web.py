"""The handout's web page, read as a file. test_web_browser.py uses it as a student would."""

import json
import re
from html.parser import HTMLParser
from xml.etree.ElementTree import fromstring

import pytest

import symcal
from symcal.documents import read_options
from symcal.documents.handouts import web
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from symcal.documents.mathml import breakable
from symcal.documents.options import TEMPLATES
from symcal.documents.pandoc import pandoc
from symcal.errors import InputError

RANKING = '[[sections]]\nkind = "ranking"\nloss = "hinge"\n'


def section(kind, **keys):
    return f'[[sections]]\nkind = "{kind}"\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


class Page(HTMLParser):
    """`words` are what a reader sees, and `outline` the headings and figures in their order."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.words, self.outline = source, [], "", []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, found := dict(attributes)))
        if tag == "h2" or found.get("class", "").startswith("pane "):
            self.outline.append(found.get("class", "h2").removeprefix("pane "))

    def handle_data(self, data):
        self.words += "" if self.cdata_elem in ("script", "style") else data

    def all(self, tag, attribute):
        return [found[attribute] for name, found in self.tags if tag in (name, None) and attribute in found]


@pytest.fixture
def page(plan_file, tmp_path):
    def build(text, course_timeout=None, **options):
        plan = read_plan(plan_file(text))
        course = Course(plan, read_options(**plan.options | options), 1, None)
        course._timeout = course_timeout
        (content,) = web.contents(course, tmp_path / "handout.html").values()
        return Page(content.decode())

    return build


@pytest.mark.slow
def test_each_figure_comes_once_where_its_loss_is_first_minimized(page):
    found = page(
        section("convex-test", losses=["hinge", "squared"])
        + section("bayes-risks", losses=["hinge", "squared"], after="Afterwards.")
        + section("ranking", loss="max(0, 1 - t)")
        + section("common-mistake", loss="hinge")
        + section("text", text="No heading.")
    )
    assert found.outline[:7] == ["h2", "h2", "binary", "binary", "h2", "one_versus_rest", "h2"]
    assert set(found.outline[7:]) <= {"h2"}
    assert found.words.index("Try it") < found.words.index("Afterwards.") < found.words.index("Try it: Loss A")
    assert found.source.count("<script") == found.source.count("@font-face") == 1
    assert found.source.count(".symcal-figure figure {") == 1


def test_references_and_contents_lead_to_their_places(page):
    text = r"""\label{section-2} \begin{lemma}\label{a "b"} True. \end{lemma} \begin{proof}[Sketch] Clear. \end{proof}
    \begin{equation}\label{sum} a = b \end{equation} Lemma~\ref{a "b"}, \eqref{sum} and Section~\ref{section-2}."""
    found = page(section("text", title="One", text=text) + section("generalization") + section("takeaway"))
    names, links = found.all(None, "id"), found.all("a", "href")
    assert len(set(names)) == len(names) and len(set(links)) == 6 and {link[1:] for link in links} <= set(names)
    assert re.findall(r'<a href="#ref-[^"]*">(.*?)</a>', found.source) == ["Lemma\xa01", "(1)", "Section\xa01"]
    assert re.search(r"<details open>\s*<summary>Sketch.</summary>.*Clear.*</details>", found.source, re.DOTALL)


def test_nothing_in_a_lecturers_latex_runs_or_is_fetched(page):
    addresses = ["javascript:alert(1)", " JaVaScRiPt:alert(1)", "data:text/html,x", "https://example.org/", "notes.pdf"]
    text = " ".join(rf"\href{{{address}}}{{here}}" for address in addresses)
    text += r" \url{javascript:x} \verb|</script>| \textcolor{red!50}{pink} $\textcolor{blue}{x} + y$ $0{,}5$"
    found = page(section("text", text=text + "\n\\begin{lstlisting}[onclick=alert(1)]\nx\n\\end{lstlisting}"))
    assert found.all("a", "href") == addresses[-2:] and found.words.count("here") == 5
    assert not found.all(None, "onclick") and "</script>" in found.words
    assert found.all("span", "style") == ["color: color-mix(in srgb, #ff0000 50%, #ffffff 50%)"]
    assert '<mrow style="color: #0000ff"><mi>x</mi></mrow>' in found.source
    assert re.search("<mn>0</mn><mtext[^>]*>,</mtext><mn>5</mn>", found.source)
    assert "GUST Font" in found.source


@pytest.mark.slow
def test_users_text_stays_text(page, monkeypatch):
    marks, with_marks = [], web._with_marks
    monkeypatch.setattr(web, "_with_marks", lambda *given: marks.append(given[2]) or with_marks(*given))

    def with_text(words):
        heading = "".join(f"{key} = {json.dumps(words)}\n" for key in ("title", "author", "date"))
        losses = f'[losses]\nmine = {{ loss = "hinge", title = {json.dumps(words)} }}\n'
        return page(heading + losses + section("bayes-risks", title=words, losses=["mine", "squared"]))

    plain = with_text("Harmless")
    for words in (
        "</script><!-- \"a\" 'b' &amp; $body$ {{ font }} \\1 </head></title><img src=x>",
        f'<p>{marks[0]}0</p> <math display="inline"><b></math> <img src="symcal-plot-1.svg" alt="Plot"',
    ):
        found = with_text(words)
        assert [tag for tag, _ in found.tags] == [tag for tag, _ in plain.tags]
        assert found.words.replace("’", "'").count(words) == plain.words.count("Harmless") > 5
        assert words in found.all("div", "aria-label")


@pytest.mark.slow
def test_a_figure_that_answers_an_exercise_is_warned_of(page):
    kinds = (("bayes-risk", '"max(0, 1 - t)"'), ("psi", '"hinge"'), ("bayes-risk", '"squared"'))
    exercises = "".join(f'[[exercises]]\nkind = "{kind}"\nloss = {loss}\n' for kind, loss in kinds)
    with pytest.warns(UserWarning, match=r"exercises\[1\].loss: .* figure in sections\[1\] \(ranking\)") as caught:
        page(RANKING + exercises)
    assert len(caught) == 1


@pytest.mark.slow
def test_the_axes_of_a_figure_with_noise_say_so(page):
    found = page(section("target", loss="logistic", noise="1/5"))
    assert [label.split(" against")[0] for label in found.all("svg", "aria-label")] == [
        "A plot of risk with noise",
        "A plot of minimizer with noise",
    ]


@pytest.mark.slow
def test_figures_use_the_notation_of_the_handout(page):
    found = page("[notation]\neta = 'w'\nt = 'z'\n" + section("summary", losses=["hinge"]))
    assert found.all("svg", "aria-label")[:2] == ["A plot of C(w, z) against z.", "A plot of g(w) against w."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("after", "outline"),
    [
        ('<% if part.latex.get("after") %>\\emph{Note: << part.latex.after >>}<% endif %>', "h2 binary h2"),
        ('\\begin{quote}\n<< part.latex.get("after", "") >>\n\\end{quote}', "h2 binary h2"),
        ("", "h2 h2 binary"),
    ],
)
def test_edited_templates_still_get_the_figures(page, tmp_path, after, outline):
    (folder := tmp_path / "mine" / "handouts").mkdir(parents=True)
    layout = (TEMPLATES / "handouts" / "handout.tex").read_text(encoding="utf-8")
    assert (edited := layout.replace('<< part.latex.get("after", "") >>', after)) != layout
    (folder / "handout.tex").write_text(edited, encoding="utf-8")
    (folder.parent / "page.html").write_text("<header>Our course</header>$body$", encoding="utf-8")
    found = page(section("summary", losses=["hinge"]) + section("generalization"), templates=folder.parent)
    assert found.outline == outline.split()
    assert "Our course" in found.words and "Note:" not in found.words and found.source.count("<script") == 1


@pytest.mark.slow
def test_a_figure_that_takes_too_long_is_left_out(page):
    with pytest.warns(UserWarning, match=r"sections\[1\]: .*time limit.*lacks a figure of Hinge loss") as caught:
        found = page(RANKING, course_timeout=1e-9)
    assert len(caught) == 2 and found.outline == ["h2"] and "conditional risk" in found.words


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "place"),
    [
        (section("text", text=r"\begin{picture}(9,9)\put(0,0){\line(1,1){9}}\end{picture}"), r"sections\[2\].text"),
        (section("takeaway", after=r"\includegraphics{https://example.org/a.png}"), r"sections\[2\].after"),
        (section("takeaway", after=r"\includegraphics{symcal-plot-1.svg}"), r"sections\[2\].after"),
        (section("takeaway", before=r"$\sideset{_a}{^b}\sum$"), r"sections\[2\].before"),
        (section("takeaway", before=r"\setcounter{section}{4}"), r"sections\[2\].before"),
    ],
)
def test_latex_that_needs_pdflatex_is_named(page, keys, place):
    with pytest.raises(InputError, match=f"{place}: the web page cannot show this") as error:
        page(section("generalization") + keys, engine="pdflatex")
    assert "use the pdflatex engine" not in str(error.value)


@pytest.mark.slow
def test_the_page_changes_no_other_file_and_holds_no_solution(plan_file, tmp_path):
    path = plan_file(RANKING + '[[exercises]]\nkind = "text"\ntext = "Why?"\nsolution = "Top secret."\n')
    six, (*again, page) = symcal.handout(path, tmp_path / "a"), symcal.handout(path, tmp_path / "b", also="web")
    assert [file.read_bytes() for file in six[::2]] == [file.read_bytes() for file in again[::2]]
    assert page.name == "handout.html" and "Top secret" not in page.read_text(encoding="utf-8")


def pieces_of(formulas, folder):
    paragraphs = breakable(pandoc("\n\n".join(formulas), "html5", folder, "--mathml")).split("</p>")[:-1]
    return [list(map(fromstring, re.findall("<math.*?</math>", paragraph))) for paragraph in paragraphs]


def test_a_formula_is_cut_only_between_its_terms_and_loses_nothing(tmp_path):
    cases = {
        r"$f(a + b = c) = -x_1 + y^{a = b} \le 1$": ["f(a+b=c)=", "−x1+ya=b≤", "1"],
        r"\[ abcd = [u = v] + w, \qquad efgh = -\frac{i = j}{k} \]": ["abcd=[u=v]+w,", "efgh=−i=jk"],
        r"\[ abcdefgh = (ijkl + m)^2 - nopqrstuvwxyz = 0 \]": ["abcdefgh", "=(ijkl+m)2", "−nopqrstuvwxyz", "=0"],
        r"\[ |abcdefgh - ijkl| - \lfloor mnop + q \rfloor \]": ["|abcdefgh−ijkl|", "−⌊mnop+q⌋"],
        r"\[ P(abcd | efgh) - P(ijkl | mnop) \]": ["P(abcd|efgh)", "−P(ijkl|mnop)"],
        r"\[ abcdefgh - \sum_k ijklmnop - qrstuvw \]": ["abcdefgh", "−∑kijklmnop−qrstuvw"],
        r"\[ \{ a, \quad b \} \qquad c \]": ["{a,b}", "c"],
        r"$abcdefghijklmnopqrstuvw <= 1,000$": ["abcdefghijklmnopqrstuvw<=1,000"],
    }
    found = [["".join(piece.itertext()) for piece in pieces] for pieces in pieces_of(cases, tmp_path)]
    assert found == list(cases.values())


def test_a_minus_has_spaces_only_between_two_terms(tmp_path):
    cases = {
        r"$|a| - |-b|$": ["mo", "mi"],
        r"$a \cdot -b = \quad -c$": ["mi", "mi"],
        r"$\max_k -a_k - b$": ["mi", "mo"],
        r"\[ \begin{aligned} a &= -b \\ &- c \end{aligned} \]": ["mi", "mo"],
    }
    found = [[part.tag for part in piece.iter() if part.text == "−"] for (piece,) in pieces_of(cases, tmp_path)]
    assert found == list(cases.values())
