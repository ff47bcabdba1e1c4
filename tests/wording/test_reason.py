import json
import pickle

import pytest
import sympy as sp

from symcal.documents.latex.line_breaking import LineBreaker
from symcal.documents.latex.notation import Notation
from symcal.documents.latex.reasons import reason_latex
from symcal.documents.latex.structures import Printer
from symcal.wording.numbers import number
from symcal.wording.reason import joined, say, sentence

ABOUT = number(sp.Rational(15, 10**8) + sp.exp(-100) + sp.exp(-200) + sp.exp(-300))


def latex(reason, **renamed):
    return reason_latex(reason, LineBreaker(Printer(Notation(renamed)), 60, ""))


@pytest.mark.parametrize(
    ("reason", "text", "tex"),
    [
        (say("at $eta = {x}$, {k} classes tie", x=sp.log(2), k=3), "at eta = log(2), 3 classes tie", None),
        (say("$H(eta) <= 2*p[y]^2$"), "H(eta) <= 2*p[y]^2", r"$H(\eta) \le 2 p_{y}^{2}$"),
        (
            say("$eta_{k}$ is {x}", k=12, x=ABOUT),
            "eta_12 is about 1.50000e-7",
            r"$\eta_{12}$ is about $1.50000 \times 10^{-7}$",
        ),
        (say("$t = {x}$", x=ABOUT), "t = 1.50000e-7 (rounded)", r"$t \approx 1.50000 \times 10^{-7}$"),
        (say("$t <= {x}$", x=ABOUT), "t <= 1.50000e-7 (rounded)", r"$t \le 1.50000 \times 10^{-7}$ (rounded)"),
        (say("$({x})$", x=joined("$, $", [sp.S(1), sp.S(2)])), "(1, 2)", "$(1, 2)$"),
        (say("$eta$ of {name}", name="eta_1 {50%} $x$"), "eta of eta_1 {50%} $x$", None),
        (sentence(say("it is $-oo$")), "It is -oo.", r"It is $-\infty$."),
        (sentence(say("$t$ is free")), "t is free.", "$t$ is free."),
    ],
)
def test_one_reason_gives_text_and_latex(reason, text, tex):
    assert reason == text == json.loads(json.dumps(reason))
    assert pickle.loads(pickle.dumps(reason)).parts == reason.parts
    assert tex in (None, latex(reason))


def test_a_notation_renames_our_symbols_and_leaves_users_text_alone():
    assert latex(say("$eta$ of {name}", name="eta 50%"), eta="p") == r"$p$ of eta 50\%"
