import sys

import pytest
import sympy as sp

from symcal.errors import InputError
from symcal.reading import read
from symcal.reading.code import load
from symcal.reading.code.loading import is_reference
from symcal.symbolic.symbols import t

SOURCE = """
from __future__ import annotations
import dataclasses
from sibling_of_losses import decay
print("imported")
LIMIT = 3

def exponential(z):
    print("called")
    return decay(z)

@dataclasses.dataclass
class Hinge:
    margin: float = 1
    def __call__(self, z):
        return max(0, self.margin - z)

wide = Hinge(2)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "sibling_of_losses.py").write_text("import math\ndef decay(z):\n    return math.exp(-z)\n")
    (tmp_path / "my losses.py").write_text(SOURCE)
    yield tmp_path / "my losses.py"
    sys.modules.pop("sibling_of_losses", None)


@pytest.mark.parametrize(
    ("name", "pos"),
    [
        ("exponential", sp.exp(-t)),
        ("Hinge", sp.Max(0, 1 - t)),
        ("wide", sp.Max(0, 2 - t)),
        ("wide.__call__", sp.Max(0, 2 - t)),
        ("Hinge(margin=0.5)", sp.Max(0, sp.Rational(1, 2) - t)),
    ],
)
def test_what_a_reference_may_name(file, name, pos, capsys):
    path = list(sys.path)
    assert read(load(f"{file}:{name}")).pos == pos
    assert capsys.readouterr().out == ""
    assert sys.path == path


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("", "after a colon.*defines exponential, Hinge"),
        (":exponentail", "has no exponentail; it has exponential"),
        (":LIMIT", "of type int"),
        (":Hinge(margin=LIMIT)", "plain numbers"),
        (":Hinge(width=1)", "TypeError"),
        (".gone.py:f", "there is no file"),
    ],
)
def test_bad_references(file, ending, cause):
    with pytest.raises(InputError, match=cause):
        load(f"{file}{ending}")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(:", "SyntaxError"),
        ("\n1/0", "line 2 of broken.py: ZeroDivisionError"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_file_that_fails_on_import(tmp_path, source, cause):
    (tmp_path / "broken.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        load(f"{tmp_path / 'broken.py'}:f")


@pytest.mark.parametrize(
    ("first_line", "encoding"),
    [("", "utf-16"), ("", "utf-8-sig"), ("# coding: utf-8", "utf-16"), ("# -*- coding: latin-1 -*-", "latin-1")],
)
def test_a_file_as_an_editor_saves_it(tmp_path, first_line, encoding):
    (tmp_path / "saved.py").write_text(f"{first_line}\ndef f():\n    return 'é'\n", encoding, newline="\r\n")
    assert load(f"{tmp_path / 'saved.py'}:f")() == "é"
    with pytest.raises(InputError, match="the file defines f"):
        load(str(tmp_path / "saved.py"))


def test_a_file_in_an_undeclared_encoding(tmp_path):
    (tmp_path / "saved.py").write_text("name = 'é'", "latin-1")
    with pytest.raises(InputError, match="save it as UTF-8"):
        load(f"{tmp_path / 'saved.py'}:f")


def test_a_file_inside_a_package(tmp_path):
    package = tmp_path / "package_of_losses"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "settings.py").write_text("RATE = 2")
    (package / "losses.py").write_text("import math\nfrom .settings import RATE\nf = lambda z: math.exp(-RATE * z)")
    assert read(load(f"{package / 'losses.py'}:f")).pos == sp.exp(-2 * t)


def test_no_formula_is_taken_for_a_reference():
    assert all(map(is_reference, ["losses.py:f", r"C:\work\losses.py:F(a=1)", "losses.py", "torch.nn:BCELoss"]))
    assert not any(map(is_reference, ["hinge", "hinge:max(0, 1 - t)", "lambda z: np.exp(-z)", "np.exp(-z)"]))
