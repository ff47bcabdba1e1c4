"""quiz.xml as Moodle's importer and its MathJax filter read it."""

import html
import re
from collections import Counter
from decimal import Decimal

import pytest
import sympy as sp

import symcal
from symcal.documents.handouts.quiz.moodle import BankEntry, bank
from symcal.documents.handouts.quiz.questions import numerical
from symcal.errors import InputError
from symcal.proof.steps import step
from symcal.reals.algebra.field import Field
from symcal.reals.pieces import bound
from tests.documents.handouts.quiz.reading import questions, seen

ESSAY = '[[exercises]]\nkind = "text"\n'
AWKWARD = r"]]> <script>alert(1)</script> & &lt; a/b \(x\) \[y\] $$z$$ \begin{x} 損失 Ж /"


def names_in(path):
    """A single slash ends a name, and a double one stands for a slash. Tags would be dropped."""
    assert "<" not in path
    return [html.unescape(name.replace("//", "/").strip()) for name in re.split("(?<!/)/(?!/)", path)]


def accepted(number, *slips):
    field = Field()
    found = numerical("task", bound(sp.S(number), field), [(step("slip"), bound(sp.S(x), field)) for x in slips])
    return [(str(a.given.centre), a.given.tolerance) for question in found for a in question.answers]


def test_a_tolerance_takes_both_roundings_of_a_tie_and_no_slip():
    half = Decimal("0.0005")
    assert accepted("1/16", "1/16", "1/16 + 10**-9", "1/8", "oo") == [("0.0625", half), ("0.125", half)]
    assert accepted("1/16", "63/1000") == [("0.0625", half / 10), ("0.0630", half / 10)]
    assert accepted("-log(2)", "-693/1000") == [("-0.69315", half / 100), ("-0.69300", half / 100)]
    assert accepted(0) == [("0.000", half)]


def test_a_small_answer_gets_more_places_and_an_unwieldy_one_is_not_asked():
    assert accepted("1/400") == [("0.0025", Decimal("0.00005"))]
    assert accepted("exp(-40)") == accepted("exp(40)") == accepted("oo") == []


@pytest.mark.parametrize("name", [AWKWARD, "/a//b", "&" * 300, "<" * 300, "a\x00\x0b\x85\ufffe\ud800b"])
def test_a_name_stays_one_category_of_plain_text(name):
    (question,) = questions(bank([BankEntry((name, "1"), name, "essay", 1, "\x07Why?", "", [])]))
    context, top, own, last = names_in(question.category)
    assert (context, top, last, question.text) == ("$course$", "top", "1", "Why?")
    assert own == html.unescape(question.element.findtext("name/text")) and len(question.category) < 255
    assert name.startswith(own.removesuffix("…")) or own == "a b"


@pytest.mark.parametrize("mark", ["_____", "@@PLUGINFILE@@", "(y)", "(n)", "( )", "(heart)", ":)", ":-(", "8-)", "^-)"])
def test_what_moodle_would_replace_stays_text(mark):
    (question,) = questions(bank([BankEntry(("1",), "1", "essay", 1, rf"\(y\) {mark}{mark}", "", [])]))
    text = question.element.findtext("questiontext/text")
    assert mark not in text and text.startswith(r"\(y\) ") and html.unescape(text).endswith(mark * 2)


@pytest.mark.slow
def test_signs_in_the_words_of_a_formula_lose_their_backslash_and_footnotes_stay_apart(quiz):
    found = questions(quiz(2 * (ESSAY + r"text = '$\text{top\_k}$\footnote{Note.}'" + "\nsolution = 'So.'\n")))
    texts = [each.element.findtext("questiontext/text") for each in found]
    assert r"\text{top}\_\text{k}" in texts[0] and len({re.search('<li id="(.*?)"', text)[1] for text in texts}) == 2


@pytest.mark.slow
def test_choices_and_feedback_spell_a_symbol_as_the_question_does(quiz):
    family = '[notation]\nphi = "psi"\n[losses]\nfamily = { loss = "(t - g)^2", params = { g = "[-1, 1]" } }\n'
    exercises = (
        '[[exercises]]\nkind = "bayes-risk"\nloss = "exponential"\n[[exercises]]\nkind = "parameter"\nloss = "family"'
    )
    question = questions(quiz(family + exercises))[0]
    assert r"\psi(\bar{g}(\eta))" in question.answers[1].feedback
    assert r"\bar{g}(\eta)" in seen(question.element.findtext("generalfeedback/text"))


def test_the_lecturers_text_stays_text_and_the_macros_are_expanded(quiz):
    (question,) = questions(
        quiz(
            r"macros = '\newcommand{\data}{\mathcal{D}} \DeclareMathOperator{\sgn}{sgn}'"
            + f"\n{ESSAY}title = '{AWKWARD}'\npoints = 4\n"
            + r"""text = 'Is $\data<\bm{b} \coloneqq \sgn x$ worth \$\$5?\footnote{Or less.} \href{javascript:go}{Go}'
            solution = 'See \eqref{it}: \begin{equation}a<b\label{it}\end{equation}'"""
        )
    )
    text, solution = (question.element.findtext(f"{tag}/text") for tag in ("questiontext", "graderinfo"))
    assert (
        AWKWARD in html.unescape(re.sub("<.*?>", "", text))
        and "script:" not in text
        and "<script" not in text
        and "Or less." in text
    )
    (formula,) = re.findall(r"\\[(\[].*?\\[)\]]|\$\$|\\begin", text)
    assert formula.replace(" ", "") == r"\(\mathcal{D}&lt;\boldsymbol{b}\mathrel{:=}\mathop{\mathrm{sgn}}x\)"
    assert "See (1)" in seen(solution) and r"a&lt;b \tag{1}" in solution
    assert (question.form, question.element.findtext("defaultgrade")) == ("essay", "4")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"See \ref{other}.", r"exercises\[1\].text: .* cannot refer to other"),
        (r"$\unheardof$", r"exercises\[1\].text: .*unheardof.*a quiz cannot show it$"),
    ],
)
def test_what_a_question_cannot_show_is_refused(quiz, text, cause):
    with pytest.raises(InputError, match=cause):
        quiz(f"{ESSAY}text = '{text}'\nsolution = 'So.'")


def test_a_loss_that_only_a_later_variant_takes_is_blamed_on_that_variant(quiz):
    with pytest.raises(InputError, match=r"exercises\[1\]: .* needs .*in variant 2, which is part of the quiz"):
        quiz('[[exercises]]\nkind = "costs"\nloss = ["exponential", "hinge"]')


@pytest.mark.slow
def test_a_hint_that_the_solution_cites_is_in_the_question(quiz):
    family = '[losses]\nsteep = { loss = "1/(1 + exp(a*t))", params = { a = "(0, oo)" } }\n'
    (question,) = questions(quiz(f'{family}[[exercises]]\nkind = "parameter"\nloss = "steep"'))
    assert "the hint" in question.element.findtext("generalfeedback/text") and "Hint." in question.text


def test_a_file_without_exercises_is_refused_before_any_work(plan_file, tmp_path):
    path = plan_file('[[sections]]\nkind = "bayes-risks"\nlosses = ["logistic"]')
    with pytest.raises(InputError, match="exercises: a quiz is made of the exercises"):
        symcal.handout(path, tmp_path / "out", also="quiz", timeout=1e-9)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_parts_become_categories_of_variants_and_the_six_files_stay(plan_file, written, quiz_of, tmp_path):
    text = (
        'title = "Exam"\nvariant = 7\n[notation]\neta = "p"\n[[exercises]]\nloss = "exponential"\n'
        'parts = [{ kind = "minimizer", points = 5 }, { kind = "costs", cost = 0.2, points = 2 }]'
    )
    *six, saved = symcal.handout(path := plan_file(text), tmp_path / "with", also="quiz", timeout=None)
    assert [each.read_text("utf-8") for each in six[::2]] == [each.tex for each in written(text, 7).values()]
    assert saved.read_bytes() == quiz_of(path) and rb"\eta" not in saved.read_bytes()
    found = questions(saved.read_bytes())
    counts = Counter((*names_in(each.category)[2:], each.element.findtext("defaultgrade")) for each in found)
    assert counts == {
        ("Exam", "1(a) Minimizer", "Multiple choice", "5"): 1,
        ("Exam", "1(a) Minimizer", "Numerical", "5"): 5,
        ("Exam", "1(b) Costs", "2"): 1,
    }
    assert found[1].element.findtext("name/text") == "1(a) Minimizer (variant 7)"
    assert all("its slope in" in seen(each.element.findtext("generalfeedback/text")) for each in found)
