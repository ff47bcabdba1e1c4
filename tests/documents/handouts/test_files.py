import re
import shutil
from pathlib import Path

import pytest

import symcal
from symcal.documents.handouts import typesetting
from symcal.documents.handouts.plan import read_plan
from symcal.documents.options import TEMPLATES

SMALL = r"""
title = "Week 3: 100% & more"
macros = '\newcommand{\risk}{\mathcal{R}}'

[notation]
eta = 'p'

[[sections]]
kind = "ranking"
loss = "squared"
before = 'Last week we met $\risk$.'

[[exercises]]
kind = "bayes-risk"
loss = "hinge"
"""
ESSAY = 'exercises = [{kind = "text", text = "Why?", solution = "So."}]'
RANKING = '[[sections]]\nkind = "ranking"\nloss = "hinge"\n'


@pytest.mark.slow
def test_six_files_that_never_change(plan_file, tmp_path, monkeypatch):
    paths = symcal.handout(plan_file(SMALL), tmp_path / "new" / "week", author="The lecturer")
    assert [path.name for path in paths] == [
        f"{name}.{suffix}" for name in ("handout", "exercises", "solutions") for suffix in ("tex", "pdf")
    ]
    assert all(path.read_bytes().startswith(b"%PDF") for path in paths[1::2])
    before = [path.read_text() for path in paths[::2]]
    assert r"Last week we met $\risk$." in before[0] and r"100\% \& more" in before[0]
    assert all(r"\eta" not in text and "The lecturer" in text for text in before)
    monkeypatch.setattr(typesetting, "convert", lambda document, suffix: document.tex.encode())
    monkeypatch.setattr(typesetting, "_compile", lambda document: None)
    symcal.handout(plan_file(SMALL), paths[0].parent, author="The lecturer")
    assert [path.read_text() for path in paths[::2]] == before


def test_a_time_out_fails_the_handout_and_writes_nothing(tmp_path):
    with pytest.raises(symcal.Undecided, match=r"one-versus-rest: sections\[\d\]: the time limit"):
        symcal.handout("one-versus-rest", tmp_path / "out", timeout=0.002)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "sections: there is nothing to write"),
        ('titel = "x"', "titel: .* did you mean title"),
        ("title = true", "title: it must be text"),
        ('paper = "a5"\n' + RANKING, "paper: the paper must be"),
        ('extends = "one-vs-rest"', "extends: .* did you mean one-versus-rest"),
        ('extends = "one-versus-rest"\n[losses]\nthrid = "ramp"', "losses.thrid: nothing uses it; did you mean third"),
        ('[sections]\nkind = "psi"', r"sections: start each one with the line \[\[sections\]\]"),
        ('[[sections]]\nkind = "rankng"', r"sections\[1\].kind: .* did you mean ranking"),
        ('[[sections]]\nkind = "ranking"', r"sections\[1\].loss: this key is missing"),
        ('[[sections]]\nkind = "psi"\n' * 2, r"sections\[2\].kind: a handout has only one"),
        ('[[sections]]\nkind = "minimizer"', r"sections\[1\].kind: .* belongs under \[\[exercises\]\]"),
        (RANKING + "variant = 2", r"sections\[1\].variant: .* above the first \[heading\]"),
        ('[losses]\na = "hinge"\ntitle = "Week"\n' + RANKING, r"losses.title: .* above the first \[heading\]"),
        ("[[sections]]\nkind = ranking", "put names and formulas in quotes"),
        (RANKING + "eta = [1/2, 1/2]", "put a fraction in quotes"),
        (RANKING + "after = 'That's it.'", "apostrophe"),
        (RANKING + 'kind = "psi"', "given twice"),
        (RANKING + "after = 'We got 95% right.'", r"sections\[1\].after: LaTeX would drop `% right.`"),
        (RANKING + "after = 'Take x_1.'", r"sections\[1\].after: .* between \$ signs"),
        (RANKING + "after = 'Q & A'", r"sections\[1\].after: .* write \\&"),
        (RANKING + "eta = [0.5, 0.3, 0.1]", r"sections\[1\].eta: .* add up to 1"),
        (RANKING + 'ties = "1,2"', r"sections\[1\].ties: ties must be"),
        (RANKING + "probabilities = [0.9, 0.1]", r"sections\[1\].probabilities: .* not below"),
        (RANKING + r'after = "$\theta$"', r"sections\[1\].after: .* does not keep \\theta"),
        (RANKING + r'after = "$\nu$"', r"sections\[1\].after: .* does not keep \\nu"),
        (RANKING + r'after = "$\eta$"', "line 5.* single quotes"),
        (RANKING + "after = '$x^{2$'", r"sections\[1\].after: its braces"),
        (RANKING.replace("hinge", "max(0, 1 - t"), r"sections\[1\].loss: "),
        (RANKING.replace("hinge", "exp(-c*t)"), r"sections\[1\].loss: c has no value: .* params = { c = 2 }"),
        (RANKING.replace("hinge", "softmax"), r"sections\[1\].loss: ranking needs a binary loss"),
        ('[losses]\nmine = "hinge"\n' + RANKING.replace("hinge", "mien"), "did you mean mine"),
        ("proofs = False", "write true or false"),
        ('also = "slides"\n' + RANKING, "also: .* give --also"),
        ("[[exercises]]\neta = 0,3", "a decimal with a point"),
        ('[[exercises]]\n[[parts]]\nkind = "psi"', r"parts: .* \[\[exercises.parts\]\]"),
        ('[[exercises]]\n[[exercises.part]]\nkind = "psi"', "did you mean parts"),
        ('[[exercises]]\nparts = [{kind = "psi",\npoints = 2}]', "on one line"),
        ('[[exercises]]\nparts = [{kind = "psi",}]', "no comma may come before"),
        ('[[exercises]]\nparts = [{kind = "psi"}\n{kind = "psi"}]', "a comma or a ] is missing"),
        ('[[exercises]]\nkind = "parameter"\nloss = "(t - a)^2"', r'params = { a = "\(0, oo\)" }'),
        ("[notation]\netta = 'p'\n" + RANKING, "notation.etta: .* did you mean eta"),
    ],
)
def test_a_mistake_gets_the_file_the_key_and_the_cause(plan_file, text, message):
    with pytest.raises(symcal.InputError, match=rf"week\.toml.*{message}"):
        read_plan(plan_file(text))


def test_sound_latex_is_taken_as_it_is(plan_file):
    latex = r"Q \& A on $x_1$, \(y^2\), \[ z_3 \] \ref{a_b} and 5\%: \begin{align*} a &= b_1 \end{align*}"
    (section,) = read_plan(plan_file(f"{RANKING}after = '{latex}'")).sections
    assert section.latex["after"] == latex


@pytest.mark.parametrize("version", ["", "version = 2\n"])
def test_the_format_has_a_version(plan_file, version):
    with pytest.raises(symcal.InputError, match="version = 1"):
        read_plan(plan_file(RANKING, version))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[exercises]]\nkind = "counterexample"\nloss = "squared"', r"exercises\[1\]: .* this one is consistent"),
        ('[[exercises]]\nkind = "regions"\nloss = "logistic"', r"exercises\[1\]: .* several pieces"),
        ('[[exercises]]\nkind = "minimizer"\nloss = "hinge"\neta = 0.5', r"exercises\[1\].eta: .* no single answer"),
        (RANKING.replace("hinge", "1 - t"), r"sections\[1\]: .* no lower bound"),
        ("[[sections]]\nkind = 'text'\ntext = 'See $\\nosuch$.'", r"sections\[1\].text: .*nosuch"),
    ],
)
def test_what_cannot_be_written_is_named(plan_file, tmp_path, text, message):
    with pytest.raises(symcal.InputError, match=rf"(?s)week\.toml: {message}"):
        symcal.handout(plan_file(text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_arguments(plan_file, tmp_path):
    with pytest.raises(symcal.InputError, match="did you mean one-versus-rest"):
        symcal.handout("one-vs-rest", tmp_path)
    with pytest.raises(symcal.InputError, match="is not a folder"):
        symcal.handout("one-versus-rest", plan_file(RANKING) / "out")
    with pytest.raises(symcal.InputError, match="variant must be"):
        symcal.handout("one-versus-rest", tmp_path, variant=1.5)
    with pytest.raises(symcal.InputError, match="no option 'fragment'"):
        symcal.handout("one-versus-rest", tmp_path, fragment=True)


@pytest.mark.parametrize("also", ["slides", ["quiz, web"]])
def test_slides_and_a_web_page_need_sections(plan_file, tmp_path, also):
    with pytest.raises(symcal.InputError, match=r"sections: .* there are none; .* leave (slides|web) out"):
        symcal.handout(plan_file(ESSAY), tmp_path / "out", also=also)


def test_extras_of_an_earlier_run_are_kept_and_named(plan_file, tmp_path, monkeypatch):
    monkeypatch.setattr(typesetting, "convert", lambda document, suffix: document.tex.encode())
    monkeypatch.setattr(typesetting, "_compile", lambda document: None)
    for name in ("slides.pdf", "quiz.xml"):
        (tmp_path / name).write_text("earlier")
    with pytest.warns(UserWarning, match="holds slides.pdf, quiz.xml, which .* add --also slides,quiz$"):
        symcal.handout(plan_file(ESSAY), tmp_path)
    assert (tmp_path / "quiz.xml").read_text() == "earlier"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_language_that_this_machine_lacks_is_no_mistake(plan_file, tmp_path):
    with pytest.warns(UserWarning, match="language elvish is not installed"):
        paths = symcal.handout(plan_file("macros = '\\usepackage[elvish]{babel}'\n" + ESSAY), tmp_path)
    assert "{babel}" in paths[0].read_text()


def test_propositions_call_a_loss_by_its_title(written):
    text = written('sections = [{kind = "proper-rule", loss = "log"}]')["handout"].tex
    assert "For ``Log loss'' and" in text and "``log''" not in text


@pytest.mark.slow
def test_a_letterhead_stays_out_of_a_web_pages_plots(plan_file, tmp_path):
    path = plan_file('sections = [{kind = "surrogate-risk", losses = ["hinge"]}]')
    edit = "\n#set page(header: [Our university], margin: 3cm)\nOur department\n"
    (tmp_path / "page.typ").write_text((TEMPLATES / "page.typ").read_text() + edit)
    plain, edited = (
        symcal.handout(path, tmp_path / "out", also="web", templates=own)[-1].read_text() for own in (None, tmp_path)
    )
    assert "data:image/svg" in plain and edited == plain


def test_the_files_in_the_manual_can_be_read(plan_file):
    manual = (Path(__file__).parents[3] / "docs" / "handouts.md").read_text(encoding="utf-8")
    plans = [read_plan(plan_file(text, "")) for text in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)]
    assert [plan.options["title"] for plan in plans] == ["Week 5", "Week 6: Ranking classes", "Midterm"]
