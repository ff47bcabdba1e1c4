import pytest
import sympy as sp

from symcal import InputError, Loss, eta, t
from symcal.documents.latex.notation import Notation, read_notation
from symcal.model.loss import Parameter
from symcal.proof.steps import Named
from symcal.wording.reason import say

BODY = """$<< n.eta >>$, $<< formula >>$, << reason | prose >>"""
FORMULA = {"reason": say("$H$ at $eta$"), "formula": Named("H_wrong", 0, eta) * t**2}


def test_a_renaming_reaches_prose_and_formulas(page):
    tex = page(BODY, FORMULA, notation=["eta=p", r"H=\mathcal{L}", "t=f^*"]).tex
    assert r"$p$, $(f^*)^{2}\,\mathcal{L}^{-}(p)$, $\mathcal{L}$ at $p$" in tex
    assert r"\eta" not in tex


def test_a_file_and_later_pairs(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("version = 1\n[notation]\neta = '\\pi'\nt = 'z'\n")
    assert read_notation([file, "t=α, phi=varphi"]) == {"eta": r"\pi", "t": r"\alpha", "phi": r"\varphi"}


@pytest.mark.parametrize(
    ("notation", "cause"),
    [
        ("eta=t", "eta and t would both be written t; rename our t as well: add --notation 't=v', or t = 'v' under"),
        ("eta=t, q=v", "add --notation 't=z'"),
        ({"eta": "z", "q": "{z}"}, "would both be written"),
        ("etta=p", "did you mean eta"),
        (r"eta=\input{x}", "must be a symbol"),
        ("eta=a^b^c", "must be a symbol"),
        ("eta={a", "must be a symbol"),
        ("eta=", "must be a symbol"),
        ("missing.toml", "cannot be read"),
    ],
)
def test_refusals(page, notation, cause):
    with pytest.raises(InputError, match=cause):
        page(BODY, FORMULA, notation=notation)


@pytest.mark.parametrize("index", "ijk")
def test_the_indices_of_classes_are_taken(page, index):
    assert f"${index}$" in page("$<< n.t >>$", {}, notation=f"t={index}").tex
    with pytest.raises(InputError, match="choose another spelling for t"):
        page("$<< n.t >>$ for $<< n.K >>$ classes", {}, notation=f"t={index}")


def test_a_file_needs_its_version(tmp_path):
    (tmp_path / "old.toml").write_text("[notation]\neta = 'p'\n")
    with pytest.raises(InputError, match="version = 1"):
        read_notation(tmp_path / "old.toml")


def test_a_parameter_keeps_its_name(page):
    c = sp.Symbol("C", real=True)
    loss = Loss("score", c * t, -c * t, -sp.oo, sp.oo, (Parameter(c, sp.S.Reals),))
    body = "$<< n.C >>$ $<< n.t >>$ $<< c >>$"
    assert r"$\bar{C}$ $t$ $C$" in page(body, {"c": c}, [loss]).tex
    with pytest.raises(InputError, match="the parameter C"):
        page(body, {"c": c}, [loss], notation="t=C")


def test_scripts_never_double():
    notation = Notation({"loss": "L_1", "H": "C^*"})
    assert (notation["pos"], notation["H_wrong"], notation["H'"]) == ("L_{1,+}", "(C^*)^{-}", "(C^*)'")
