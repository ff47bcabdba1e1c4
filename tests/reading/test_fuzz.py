"""Random input: the reader gives a loss or an InputError, never a wrong formula, and reads back what it prints."""

import math
import os
from contextlib import suppress

import pytest
import sympy as sp
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from symcal import InputError, read, t
from symcal.reading.loss_text import loss_text
from symcal.reading.meaning.evaluation import substitute
from tests.reading.compare import key
from tests.reading.search import attempt
from tests.reading.test_multiclass import SAME
from tests.reading.test_spellings import SPELLINGS

EXAMPLES = int(os.environ.get("SYMCAL_FUZZ_EXAMPLES", "0"))
fuzz = settings(
    max_examples=EXAMPLES or 100,
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

WORDS = r"""
t q y s k p e x 0 1 2 .5 + - * / ^ ** _ ( ) [ ] { } | , ; : = < <= == & . ' ² ⁻ ₊ − √ σ ŷ 𝟙 ½ ∑ -> y_i s[y] .mean()
\{ \} \\ \frac \log \sum_ \max \left \right \text \in \pm \quad \infty \hat \sqrt \mathbb{1} \| \over \vee
\begin{cases} \end{cases} log exp max sum if else for in and not where lambda oo Piecewise Integral classes range K
"""
PIECES = [*WORDS.split(), " ", "\n"]
TEXTS = [
    *(entry["text"] for entry in key("spellings")["spelling"]),
    *(text for texts in (*SAME.values(), *SPELLINGS.values()) for text in texts),
    *SAME,
]


def reads_back_or_is_refused(text):
    try:
        loss = read(text)
    except InputError as error:
        assert str(error)
    else:
        assert read(loss_text(loss)) == loss


@fuzz
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text(text):
    reads_back_or_is_refused(text)


@fuzz
@given(st.sampled_from(TEXTS), st.data())
def test_damaged_formulas(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        text = text[:start] + data.draw(st.sampled_from(["", *PIECES])) + text[start + data.draw(st.integers(0, 4)) :]
    reads_back_or_is_refused(text)


def test_random_spellings_and_clauses_keep_their_value():
    outcomes = [attempt(seed) for seed in range(60)]
    assert [shown for outcome, shown in outcomes if outcome == "wrong"] == []
    assert sum(outcome == "right" for outcome, _ in outcomes) >= 55


# Few brackets, so that Python's own precedence is the oracle.
FORMS = [
    "{} + {}", "{} - {}", "{}*{}", "-{}", "({})", "{}/3", "({})**2", "{}/(2 + t**2)", "2**-({})", "max({}, {})",
    "min({}, {}, 1)", "abs({})", "exp(tanh({}))", "log(1 + ({})**2)", "sqrt(1 + abs({}))", "atan({})",
    "({} if t < 0.5 else {})", "({} if -1 < t <= 1 or not t < 2 else {})", "(t > 0.25)*{}",
]  # fmt: skip
python_formulas = st.recursive(
    st.sampled_from(["t", "t", "1", "2", "0.5", "1e-1"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=10,
)


def assert_agrees_with_python(loss, text):
    for point in ("-1.3", "0.2", "0.75", "2.1"):
        with suppress(OverflowError):
            expected = eval(text, {**vars(math), "t": float(point)})
            for partial, at in ((loss.pos, sp.Rational(point)), (loss.neg, -sp.Rational(point))):
                assert float(substitute(partial, {t: at})) == pytest.approx(expected, rel=1e-7, abs=1e-9)


@fuzz
@given(python_formulas)
def test_python_formulas_keep_their_value(text):
    loss = read(text)
    assert_agrees_with_python(loss, text)
    assert read(loss_text(loss)) == loss


@fuzz
@given(python_formulas)
def test_sympys_latex_keeps_its_value(text):
    try:
        loss = read(sp.latex(read(text).pos))
    except InputError as error:
        assume("ambiguous" not in str(error))
        raise
    assert_agrees_with_python(loss, text)
