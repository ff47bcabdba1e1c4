"""Bad and ambiguous input is refused, with its cause."""

import re

import pytest
import sympy as sp

from symcal import InputError, analyze, read
from tests.reading.compare import key

# The words by which a message names the cause that the key describes.
CAUSES = {
    "": "the input is empty",
    r"\frac{1}{1+e^{z}": r"unbalanced brace: the second argument of \frac is never closed",
    "huberize(1 - t)": "unknown function huberize",
    "log(t)": "log(t) is not real for t <= 0, and scores range over the real line; restrict them with --scores",
    "sqrt(1 - z)": "sqrt(1 - z) is not real for z > 1",
    "-log(2p - 1)": "log(2*p - 1) is not real for 0 < p <= 1/2",
    r"\begin{cases} 1 - t & t < 0 \\ 0 & t > 1 \end{cases}": "the cases leave a gap: no value for 0 <= t <= 1",
    "0,5*(1 - t)^2": "decimal comma: write 0.5",
    "import numpy as np": "a Python statement, not a formula",
    "max(0, a - b)": "two candidate variables, a and b",
    "log(1 + e−z)": "an exponent was lost in a paste from a PDF: write e^(-z)",
    "1/2t": "ambiguous: (1/2)*t or 1/(2*t)",
    r"(y - \hat{y})^2": "y in {0, 1} with a probability y_hat, or y in {-1, 1} with a score",
    "1 - 2*(p*y).sum()/(p.sum() + y.sum())": "a ratio of sums over the batch",
    "e^-2t": "ambiguous: e^(-2t) or e^(-2)*t",
    "max(0,1-t]": "the ( after max is closed by ]",
    "2 3 - t": "two numbers with no operator between them",
}
AMBIGUOUS = [
    r"\log(1-p)^2", r"\log p (1-p)", r"-\log p/2", "-logp", r"2\frac{1}{2}t", "1/2 (1-t)^2", "t^1/2", "e^2t", "e^-yf",
    "t^2t", "(1-t)2", "max(0, 1-t) (3)", "(1-t)_-", r"1 + t \vee 0", r"\log^{-1}(t)", r"1 \pm t", r"t + 1e^{-7}",
    "−(1 − p)γ log(p), γ = 2", "(1 - pq)/q, q = 0.7", "√t²+4", "e^{-t}^2", "Log[2, 1 + Exp[-t]]", r"-y \log p",
    r"-\sum_i y_i\log p_i - (1-y_i)\log(1-p_i)",
    r"\begin{cases} 1 & t < -1, t > 1 \\ t^2 & \text{else} \end{cases}",
    r"\begin{cases} 1 & t < -m, t > m \\ t^2 & \text{else} \end{cases}, m > 0",
    r"\begin{cases} -2 \log p_y & y = 1, y = 3 \\ -\log p_y & \text{else} \end{cases}",
    r"\sum_{i=1}^{32} \max(0, 1 - y_i f_i)", r"\sum_k (\frac{1 + y_k}{2} - p_k)^2",
    "|t|t|t|", "exp(-kx)", "1/(1 + z2)",
    "torch.max(1-t, 0)", r"-y \log \pi - (1-y) \log(1-\pi)", "exp(-y*t) + y", "max(0, 1 - y(2p-1))",
    r"\sum_i (y_i - p_i)^2", r"\lg(1 + e^{-t})", r"\begin{cases} 1 & t \le 0 \\ 0 & t \ge 0 \end{cases}",
]  # fmt: skip
OTHERS = {
    "1/(1 + e−z)": "exponent was lost",
    "1 + ez": "exponent was lost",
    "(0,5 - t)^2": "decimal comma",
    "max(0,1-0,5t)": "decimal comma",
    "max(0, 1,5 - t)": "decimal comma",
    r"\max(0,1-z) = (1-z)_+": "only a name",
    r"\ell(z) = \max(0,1-z) = (1-z)^2": "not plainly the same",
    **dict.fromkeys(
        [r"\log 1+e^{-t}", r"\log_2 1+e^{-t}", r"-y\log p - (1-y)\log 1-p", "√4+t²", "1/1+exp(t)", "e^1-t"],
        "brackets were lost",
    ),
    r"\mathbb{E}_p[e^{-f}] + \mathbb{E}_n[e^{f}]": "some of the examples only",
    r"\mathbb{E}_{x|y=1}[e^{-f}]": "some of the examples only",
    r"\log\mathbb{E}[e^{-yf}]": "not a per-example loss",
    r"\mathbb{E}[1 - yf]^2": "not a per-example loss",
    r"\sum_{i\in P} e^{-f_i} + \sum_{i} e^{f_i}": "different examples",
    r"\sum_i (1-y_i w^Tx_i)_+ + \|w\|^2": "w stands outside the sum",
    r"\sum_k e^{s_k} - s_y, s_k \in [-1, 1]": "cannot be given a range",
    "tf.cast(t, tf.int32)": "needs an argument",
    "z < 1 ? 1 - z : 0": "if condition else",
    r"\ell_-(q) = -\log(1-q)": "negative label only",
    "max(0, 1 + t), y = -1": "the label y takes two values",
    "(1 - z)^2, t in [-1, 1]": "the formula has no t",
    "max(0, m - t), t in [-1, 1]": "m has no value: add --param m=2",
    "1/t, t > 0": "must include its ends",
    "exp(-t)\n(1-t)^2": "more than one formula",
    "exp(-t)\n-log(q)": "more than one formula",
    "a = b + t; b = a": "none of them is the loss",
    "2*hinge": "must stand alone",
    "logistc": "did you mean logistic",
    "sigmiod(-t)": "did you mean sigmoid",
    r"\phi(y)": "unknown function phi",
    r"\foo(t)": "--macros",
    r"\exp(f(x_j) - f(x_i))": "no value",
    "exp(s_i - s_n)": "two quantities",
    r"\mathbb{1}[y \ne \hat y]": "it is a class",
    "np.sqrt(np.mean((y-p)**2))": "not a per-example loss",
    "relu(1 - t).mean() + (t**2).sum()": "sums and means over the batch are mixed",
    "x.detach()*x": "detach",
    "1 - t if t < 1": "no else",
    "max(t)": "two or more arguments",
    "exp(t, 2)": "exp takes (x), but was given 2 arguments",
    "t % 2": "'%'",
    "losses.py:focal": "looks like a file",
    **dict.fromkeys(
        [r"\exp(f(x_i) - f(x_n))", r"\exp(f_w(x) - f_\theta(x))", r"\exp(w^Tx - \theta^Tx)", r"e^{f^{(i)} - f^{(n)}}"],
        "two quantities",
    ),
    **dict.fromkeys(
        [
            "(f.unsqueeze(0) - f.unsqueeze(1)).exp()",
            "(f.view(-1, 1) - f).exp().mean()",
            "g = f.unsqueeze(-1); relu(1 - g + f)",
            "g = y*f; (g.unsqueeze(1) - g).exp()",
        ],
        "two shapes",
    ),
    **dict.fromkeys(
        [
            r"\mathbb{E}_{y \sim p}[-\log p_y]",
            r"\mathbb{E}_{y \sim \hat{p}_\theta}[-\log \hat p_\theta(y|x)]",
            r"\mathbb{E}_{y \sim \sigma(f(x))} e^{-yf(x)}",
            "E_q[-log(q)]",
        ],
        "taken under the prediction",
    ),
    r"-\frac{1}{\pi_i} \log p_i": "two candidate variables",
    r"(\epsilon - t)^2 + \varepsilon, \epsilon = 1": "one name or two",
    "-y*log(1 - p[0]) - (1 - y)*log(p[0])": "of the positive class or of another",
    "exp(-y*t), y in {1, 2}": "the values of the label y",
    "exp(-t), y in {1, 2, 3}": "the values of the label y",
    "exp(-t)*(1 + (y == 2))": "a value that it does not take",
    "exp(t)*(y == -1) + exp(-t)*(y == 1), y in {0, 1}": "a value that it does not take",
    "exp(-t), K = 3": "this loss is binary",
    "log(1 + exp(-t)), base = 2": "base is an argument of log",
    "F.cross_entropy(s, y), label_smoothing = 0.1": "is an argument of cross_entropy",
    "logsumexp(s) - s[y], s_K = 0": "is an entry of s",
    "exp(-m*t), m = 3, m < 1": "fails at the values",
    r"\|y - f\|^2, f \in \mathbb{R}^K": "makes f a vector",
    r"\|y - p\|_0": "order of a norm",
    r"\ell^-(t) = e^t": "negative label only",
    r"\max_{a \in [0, 1]} a (1 - t)": "whole numbers from a first to a last",
    r"\min_{f \in [-1, 1]} (1 - yf)^2": "whole numbers from a first to a last",
    r"\frac{1}{n + 1}\sum_{i=1}^n e^{-y_i f_i}": "size of the batch is a term",
    r"\frac{1}{T}\sum_{i=1}^n e^{-y_i f_i}": "T stands outside the sum",
    "(1 - int(t))^2": "rounding",
    "exp(-x[-1])": "subscript or a factor",
    "dL/dz = p - y": "the formula has no z",
    "1/0 + t": "divides by zero",
    "(-8)^(1/3)*t": "not real",
    "t + oo": "not finite",
}
HIDDEN = {
    "exp(log(t))": "log(t) is not real for t <= 0",
    "sqrt(t)^2": "sqrt(t) is not real for t < 0",
    "t/t": "not finite for t = 0",
    "1/(1/t)": "not finite for t = 0",
    "0*log(t)": "log(t) is not real",
    "log(t) - log(t)": "log(t) is not real",
    "log(t)^0": "log(t) is not real",
    "sqrt(-exp(t))": "not real for any t",
    "exp(log(t)) if t > -1 else 0": "not real for -1 < t <= 0",
    "1 if exp(log(t)) > 1 else 0": "log(t) is not real",
    "0*Piecewise((1, t < 0)) + t": "leave a gap",
    "log(t) if t > 1 else log(t) - log(t)": "log(t) is not real",
}


def refusal(text, **options):
    with pytest.raises(InputError) as error:
        read(text, **options)
    return str(error.value)


@pytest.mark.parametrize("text", [entry["text"] for entry in key("spellings")["refusal"]])
def test_the_key_of_refusals(text):
    assert CAUSES[text] in refusal(text)


@pytest.mark.parametrize("text", AMBIGUOUS)
def test_two_readings(text):
    assert "ambiguous" in refusal(text)


@pytest.mark.parametrize(("text", "cause"), [*OTHERS.items(), *HIDDEN.items()])
def test_the_cause_is_named(text, cause):
    assert cause in refusal(text)


def test_a_parameter_is_one_number():
    assert "differs from term to term" in refusal(r"\sum_{j=1}^3 a_j (1 - p)^j", params={"a_j": "> 0"})
    assert "over the parameter m" in refusal(r"\mathbb{E}_{m \sim U(0, 1)}[(m - t)_+]", params={"m": "> 0"})


def test_an_undefined_sympy_function_is_bad_input():
    assert refusal(sp.Function("f")(sp.Symbol("t"))) == "unknown function f"
    assert refusal(sp.IndexedBase("s")[1]) == "unknown function Indexed"


def test_a_part_need_only_be_real_in_its_own_branch():
    assert read("exp(log(t)) if t > 0 else 0") == read("t if t > 0 else 0")


def test_the_mirror_image_must_be_real_too():
    assert re.search("negative label.*not real for 1 <= t <= 2", refusal("log(1 + t)", scores=(0, 2)))


def test_the_caret_is_under_the_fault():
    _, line, caret = refusal("max(0, 1 - t) + 2 3").split("\n")
    assert line[caret.index("^")] == "3"


def test_text_is_never_executed(tmp_path):
    marker = tmp_path / "ran"
    refusal(f"open({str(marker)!r}, 'w').close() + t")
    assert not marker.exists()


@pytest.mark.parametrize(
    ("text", "params"),
    [("(1 - q)^2 + 0*log(a^2 - a*b + b^2 + q)", {"a": "> 0", "b": "> 0"}), ("-log(p[y]) + 0*sqrt(p[y] - p[y]^2)", {})],
)
def test_a_cancelled_part_that_is_not_shown_real_leaves_all_undecided(text, params):
    loss = read(text, params=params)
    for source in (loss, read(loss, reward=True)):
        verdict = analyze(source).calibrated
        assert verdict.holds is None
        assert "a part of the formula, is real" in verdict.reason
