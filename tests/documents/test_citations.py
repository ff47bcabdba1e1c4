import re
import shutil
import subprocess

import pytest

import symcal
from symcal import InputError
from symcal.documents import read_options, save
from symcal.documents.citations import paper_of
from symcal.documents.conversion import convert
from symcal.documents.options import TEMPLATES
from symcal.documents.rendering import render
from symcal.model.references import references
from tests.documents.checks import compile_with_pdflatex, pdf_text

needs_bibtex = pytest.mark.skipif(not shutil.which("bibtex"), reason="needs pdflatex and bibtex")
BODY = 'By << cite("bartlett2006", "Theorem 2") >>, and << cite("lin2017") >>, << cite("farkas1902") >>.'
EVERY_WORK = " ".join(f'<< cite("{key}") >>;' for key in references())


def words(text):
    return " ".join(text.split())


def written(folder, body, name="out.tex", **options):
    (folder / "page.tex").write_text(f'<% extends "base.tex" %><% block body %>{body}<% endblock %>')
    save(render("page.tex", {}, read_options(folder / name, templates=folder, **options)), folder / name)
    return (folder / name).read_text()


def through_bibtex(folder, stem):
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", stem]
    runs = [subprocess.run(c, cwd=folder, capture_output=True) for c in (latex, ["bibtex", stem], latex, latex)]
    assert [run.returncode for run in runs] == [0] * 4
    assert b"Warning" not in runs[1].stdout and b"undefined" not in runs[3].stdout
    return words(pdf_text((folder / f"{stem}.pdf").read_bytes()))


@pytest.mark.parametrize("kind", ["typst", "pdflatex", ".html", ".md"])
def test_references_are_spelt_out(page, kind):
    document = page(BODY)
    if kind.startswith("."):
        shown = re.sub(r"<.*?>|\*", "", convert(document, kind).decode())
    else:
        shown = pdf_text(compile_with_pdflatex(document) if kind == "pdflatex" else convert(document, ".pdf"))
    text, listed = words(shown).split("References")
    assert "By Theorem 2 of Bartlett, Jordan and McAuliffe (2006), and Lin et al. (2017), Farkas (1902)." in text
    assert re.search(r"101\(473\), 138–156\. J\. Farkas.*Journal für die.*He and Piotr Dollár \(2017\)", listed)


def test_only_what_is_shown_is_listed(page):
    assert (
        "References" not in page('<% set unused = cite("savage1971") %><< text >>', {"text": r"\symcalcite{a}{b}"}).tex
    )
    with pytest.raises(InputError, match="page.tex, line 1: there is no reference 'savage'"):
        page('<< cite("savage") >>')


def test_letters_tell_works_of_one_year_apart(page):
    assert "Zhang (2004)" in page('<< cite("zhang2004binary") >>').tex
    tex = page('<< cite("zhang2004binary") >>, << cite("zhang2004multiclass") >>', fragment=True).tex
    assert re.search(r"Zhang \(2004b\), Zhang \(2004a\).*2004a\)\.\nStatistical analysis.*endgroup\n$", tex, re.DOTALL)


@needs_bibtex
def test_bibtex_resolves_every_work(tmp_path):
    (tmp_path / "paper").mkdir()
    assert r"\bibliography{../my_works}" in written(
        tmp_path, EVERY_WORK, "paper/a.tex", bibtex=tmp_path / "my_works.bib"
    )
    text = through_bibtex(tmp_path / "paper", "a")
    assert f"[{len(references())}]" in text
    assert all(part in text for part in ("Dollár", "André", "inégalités", "für", "Ungleichungen", "Statistics &"))


@needs_bibtex
@pytest.mark.parametrize(
    ("package", "style", "expected"),
    [
        (r"\usepackage[round]{natbib}", "plainnat", "By Theorem 2 of Bartlett et al. (2006), and"),
        (r"\usepackage[numbers]{natbib}", "plain", "By Theorem 2 of Bartlett, Jordan and McAuliffe [1], and"),
    ],
)
def test_a_fragment_follows_the_style_of_its_paper(tmp_path, package, style, expected):
    written(tmp_path, BODY, fragment=True, bibtex=tmp_path / "refs.bib")
    body = rf"\input{{out}}\bibliographystyle{{{style}}}\bibliography{{refs}}"
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}{package}\begin{{document}}{body}\end{{document}}"
    )
    assert expected in through_bibtex(tmp_path, "paper")


def test_a_bibliography_only_gains_entries(tmp_path):
    bib = tmp_path / "refs.bib"
    own = "@book{lin2017, author = {Müller}}\r\n@Misc( symcal-farkas1902 , note = {edited})".encode("latin-1")
    bib.write_bytes(own)
    for _ in range(2):
        written(tmp_path, BODY, bibtex=bib)
        added = bib.read_bytes().removeprefix(own)
        assert re.findall(rb"^@\w+\{(.*),\r$", added, re.MULTILINE) == [b"symcal-bartlett2006", b"symcal-lin2017"]


def test_another_format_keeps_its_list(tmp_path):
    assert "Piotr Dollár" in written(tmp_path, BODY, "out.md", bibtex=tmp_path / "my refs.bib")
    assert r"Doll{\'a}r" in (tmp_path / "my refs.bib").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("refs.txt", "ends in .bib"),
        ("none/refs.bib", "no folder"),
        ("my refs.bib", "because of the ' '"),
        ("wide.bib", "save it as UTF-8"),
        ("template.bib", "one of the inputs"),
        ("output.bib", "another of the outputs"),
    ],
)
def test_a_bad_bibliography_is_refused_and_nothing_is_written(tmp_path, name, cause):
    (tmp_path / "wide.bib").write_text("@misc{a,}", "utf-16")
    (tmp_path / "template.bib").symlink_to("page.tex")
    (tmp_path / "output.bib").symlink_to("out.tex")
    with pytest.raises(InputError, match=cause):
        written(tmp_path, BODY, bibtex=tmp_path / name)
    assert not (tmp_path / "out.tex").exists()


def test_a_paper_belongs_to_the_loss_and_not_to_its_name():
    def focal(q):
        return (1 - q) ** 2

    assert paper_of(symcal.read("focal")) == paper_of(symcal.read("focal", params={"gamma": ">=0"})) == "lin2017"
    assert paper_of(symcal.read("lee-lin-wahba", classes=4)) == "lee2004"
    others = [symcal.read(focal), symcal.read("hinge", reward=True), symcal.read("hinge", neg="exp(t)")]
    assert [paper_of(loss) for loss in others] == [None] * 3


def test_a_table_cites_its_losses(tmp_path):
    symcal.table(["hinge", "(1 - t)^4"], columns=["convex"]).write(tmp_path / "t.tex", bibtex=tmp_path / "t.bib")
    assert re.findall(r"\\cite\{(.*?)\}", (tmp_path / "t.tex").read_text()) == ["symcal-cortes1995"]
    assert "Support-vector networks" in (tmp_path / "t.bib").read_text()


def test_templates_cite_only_what_was_checked():
    text = "".join(path.read_text("utf-8") for path in TEMPLATES.rglob("*.tex")) + BODY
    for key, where in re.findall(r"""\bcite\(["'](\w+)["'](?:, *(?:where=)?["'](.*?)["'])?""", text):
        assert key in references() and (not where or where in references()[key].results), (key, where)
