import codecs
import io
import os
from pathlib import Path

import pytest

from symcal import InputError
from symcal.batch.lines import source_on
from symcal.batch.request import Settings
from symcal.batch.spreadsheet import entries

CLEAN = 'max(0, 1 - t)\n{"loss": "focal", "params": {"gamma": 3}}\ne⁻ᵗ\n'
SOURCES = ["max(0, 1 - t)", {"loss": "focal", "params": {"gamma": 3}}, "e⁻ᵗ"]


FILES = Path(__file__).parents[1] / "cases" / "files"


def read(data, name="the file", note=lambda text: None):
    """The sources, with the error in place of one that cannot be read."""
    data = data.encode() if isinstance(data, str) else data
    found = entries(io.BufferedReader(io.BytesIO(data)), name, note)
    return [entry.source for entry in found]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + ("# mine\n\n" + CLEAN.replace("\n", " \t\n\n  % next\n")).replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\n\ufeff").encode() + b"\x1a",
        CLEAN.replace("max(0, 1 - t)", '"max(0, 1 - t)"').encode(),
        f"```text\n{CLEAN}```".encode(),
        b"# caf\xe9\n" + CLEAN.encode(),
        *(CLEAN.encode(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(data):
    assert read(data) == SOURCES


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("{1 - t}^2", "{1 - t}^2"),
        ("[1 - t]_+", "[1 - t]_+"),
        (r'"\frac{1}{t}"', r"\frac{1}{t}"),
        (r'"\\frac{1}{t}"', r"\frac{1}{t}"),
        ('{"loss": "t", "id": 0.12345678901234567890}', {"loss": "t", "id": "0.12345678901234567890"}),
    ],
)
def test_formulas_are_told_from_json(line, source):
    assert source_on(line) == source


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"(1-t)\xb2", "UTF-8"),
        (b'{"loss": "t", "loss": "-t"}', "twice"),
        (b"{'loss': 't'}", "JSON"),
        (b'["hinge", "logistic"]', "one object on each line"),
        (rb'{"loss": "\frac{1}{2}"}', "doubled"),
        (b'[\n  "hinge"\n]', "one JSON document"),
        (b"- exp(-t)\n\n- hinge", "a bullet or a minus"),
        ("My losses\n–\texp(-t)\nOthers:\n  - t^2", "a bullet or a minus"),
        (b"a\texp(-t)", "columns"),
        (b"0\t7\t-log(q)", "columns"),
        (b"exp(-t)\t0.93", "columns"),
        (b"PK\x03\x04", "not a text file"),
    ],
)
def test_refusals(data, cause):
    with pytest.raises(InputError, match=cause):
        raise read(data)[-1]


def test_the_files_of_users():
    found = {path.name: read(path.read_bytes(), path.name) for path in FILES.glob("*.[ct][sx][vt]")}
    assert found["numbered.txt"] == ["exp(-t)", "(1 - t)^2", "log(1+exp(-t))", "-log(q)"]
    indexed = ["exp(-t)", "max(0, 1 - t)", "(1 - t)^2", "-log(q)", "log(1+exp(-t)) + t^2/10"]
    assert found["pandas.tsv"] == [{"loss": loss} for loss in indexed]
    named = [(row["id"], row["loss"]) for row in found["twocol.csv"]]
    assert named == [("expo", "exp(-t)"), ("my hinge", "max(0, 1 - t)"), ("focal", "focal")]


@pytest.mark.parametrize(
    "mark", ["{}. ", "{}.\t", "{}) ", "({}) ", "[{}] ", "{}: ", "{}\t", "{},", "{};", "{}    ", "• "]
)
def test_a_list_number_is_no_part_of_the_formula(mark):
    losses = ["-log(q)", "(1 - t)^2", "- log(q)", "exp(-t)"]
    assert read("\n".join(mark.format(number) + loss for number, loss in enumerate(losses, 1))) == losses


def test_the_marks_of_an_outline():
    assert read("01 t\n1.2. t\n1.3) t\n2a) t\n(ii) t\n(B) t\n▪ t") == ["t"] * 7


@pytest.mark.parametrize(
    "text",
    [
        *("1 - t\n2 - t", "1 exp(-t)\n2 exp(-t)", "1 if t < 0 else 0", "2. * exp(-t)", "1.5 t^2\n2.5 t", "1.e-3*t"),
        *("(1) - t", "hinge\n2 t\n3 t^2", "1 + t\n2 + t^2", "- log(q)", "- log(q)\n- t\nhinge", "max(0,\t1 - t)"),
        *("1 - q\n2 exp(-t)", "1\xa0- t", "\\begin{cases}\t1 & t < 0 \\end{cases}"),
        *("(1 - exp(-t))\n(2 - (1 - t)^2)", "(1 - t)^2\n(2 - t)^4", "(0 exp(-t))"),
    ],
)
def test_a_leading_number_stays_in_a_formula(text):
    assert read(text) == text.split("\n")


@pytest.mark.parametrize(
    "text",
    [
        *("0 exp(-t)", "1 exp(-t)\n2 -log(q)", "1 -log(q)", "1. - log(q)", "5 t^2\n6 exp(-t)", "1 - t^2\n2 - exp(-t)"),
        *("1.-log(q)\n2.-t", "(1)t\n(2)(1 - t)^2", "1.exp(-t)\n2.1-t\n3.2*t", "1\xa0t\n2\xa0t^2", "0,t\n1,2*t"),
    ],
)
def test_a_number_that_may_be_either_is_refused(text):
    assert "may number this line" in str(read(text)[-1])


@pytest.mark.parametrize("text", [b"1 - exp(-t)\n# next\n2 - t^2\n", b"- exp(-t)\n- t^2\n"])
def test_a_pipe_is_read_as_a_file_is(text):
    source, sink = os.pipe()
    os.write(sink, text)
    os.close(sink)
    with open(source, "rb") as pipe, pytest.raises(InputError, match="may number this line|a bullet or a minus"):
        raise next(entries(pipe, "standard input", print)).source


@pytest.mark.parametrize(
    "text",
    [
        'id,loss,params,classes,reward,scores\na,"max(0, 1 - t)","a=2, b>0",4,FALSE,"[-1, 1]"\n',
        "sep=;\r\nID;Loss;Params;Classes;Reward;Scores;;\r\n;;;;;;;\r\na;max(0, 1 - t);a=2, b>0;4,0;no;-1 1;;\r\n",
        "My losses\n\n\t loss \tid\tparams\tclasses\treward\tscores\tneg\n"
        '7\t"max(0, 1 - t)"\ta\ta=2; b>0\t4.0\t0\t(-1,1)\tNA',
    ],
)
def test_a_table_as_spreadsheets_save_it(text):
    row = {"id": "a", "loss": "max(0, 1 - t)", "params": Settings(("a=2", "b>0"))}
    assert read(text.encode("utf-16"), "a.csv") == [row | {"classes": 4, "reward": False, "scores": ["-1", "1"]}]


def test_a_cell_that_became_a_date_is_no_formula():
    assert all("format the column as text" in str(row) for row in read("loss\n1-Feb\nJan-00\n01-Feb-26", "a.csv"))


def test_no_row_of_a_table_is_lost_or_cut():
    notes = []
    text = 'name,gamma,loss\na,,max(0, 1 - t)\nb,,#NAME?\nc,,"1 -\nt"\nd,,\'-log(q)\ne,,"t\nf,,t'
    cut, ruined, two_lines, guarded, unclosed = read(text, "standard input", notes.append)
    assert "more cells" in str(cut) and "as text" in str(ruined) and "runs to line 8" in str(unclosed)
    assert (two_lines["loss"], guarded["loss"]) == ("1 -\nt", "-log(q)") and notes[0].endswith("not used: gamma")
    assert read("loss\nmax(0, 1 - t)", "a.csv") == [{"loss": "max(0, 1 - t)"}]
    assert read("loss\n1\texp(-t)\n2\t-log(q)", "a.tsv") == [{"loss": "exp(-t)"}, {"loss": "-log(q)"}]
    assert read("hinge\nmax(0, 1 - t)", "a.csv") == ["hinge", "max(0, 1 - t)"]
    with pytest.raises(InputError, match="no column named loss"):
        read("name,formula\na,hinge", "a.csv")
