"""Notation with a second meaning is refused, and its plain neighbours are read."""

from itertools import permutations

import pytest
import sympy as sp

from symcal import InputError, q, read, t
from symcal.multiclass.forms.expansion import expand

ENTROPY = "log(exp(s_1) + exp(s_2) + exp(s_3)) - s_2"
SMOOTHED = "-(log(p_1) + 8*log(p_2) + log(p_3))/10"
PARAMS = {"w_": {"w": [1, 2, 4]}, "tau": {"tau": 2}, "_t ": {"t": 0.5}, "ln_a": {"a": 0.5}}


def read_with_params(text):
    return read(text, params=next((params for sign, params in PARAMS.items() if sign in text), {}))


# The text, and the loss of class 2.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"-\sum_k q_k \log p_k \text{ where } q_k = 0.7 \delta_{k,y} + 0.3/K", SMOOTHED),
        (r"-\sum_k \tilde y_k \log p_k, \quad \tilde y_k = 0.7 y_k + 0.3/K", SMOOTHED),
        ("-sum(a[k]*log(p[k]) for k); a[k] = 0.8 if k == y else 0.1", SMOOTHED),
        (r"-\sum_k y_k \log p_k, p_k = \frac{e^{z_k}}{\sum_k e^{z_k}}", ENTROPY),
        (r"-\log p_y, p_i = \frac{e^{z_i}}{\sum_j e^{z_j}}", ENTROPY),
        (r"-\sum_i y_i \log p_i, p = \operatorname{softmax}(z)", ENTROPY),
        (r"\log \sum_k e^{u_k} - u_y, u_k = s_k - [k = y]", "log(exp(s_1) + exp(s_2 - 1) + exp(s_3)) - s_2 + 1"),
        (r"\sum_{k=0}^{K-1} a_k p_k - a_y p_y, a_k = k + 2", "2*p_1 + 4*p_3"),
        (r"\sum_{k \ne y} m_k s_k - m_y s_y, m_k = 1, m_y = 2", "s_1 + s_3 - 2*s_2"),
        (r"\log \sum_k e^{s_k} e^{-s_y}", ENTROPY),
        (r"\log \sum_k e^{s_k}/K - s_y", ENTROPY + " - log(3)"),
        (r"\log \sum_k e^{s_k} w_k/w_y", "log(exp(s_1)/2 + exp(s_2) + 2*exp(s_3))"),
        (r"-\log p_y, p_k = \sigma(z_k)", "log(1 + exp(-s_2))"),
        (r"\sum_i \sigma(z_i) - 2\sigma(z_y)", "1/(1 + exp(-s_1)) - 1/(1 + exp(-s_2)) + 1/(1 + exp(-s_3))"),
        (r"\sum_i \sigma(z_i) - z_y", "1/(1 + exp(-s_1)) + 1/(1 + exp(-s_2)) + 1/(1 + exp(-s_3)) - s_2"),
        ("sum(sigma(s)) - 2*sigma(s[y])", "1/(1 + exp(-s_1)) - 1/(1 + exp(-s_2)) + 1/(1 + exp(-s_3))"),
        (r"\sum_k \mathbb{1}_{k \ne y}(1 + s_k)^2", "(1 + s_1)**2 + (1 + s_3)**2"),
    ],
)
def test_multiclass_values(text, expected):
    table = expand(read_with_params(text), 3)
    gap = table.losses[1] - sp.sympify(expected, {each.name: each for each in table.variables})
    for point in permutations(sp.S(["1/2", "1/3", "1/6"])):
        assert abs(gap.xreplace(dict(zip(table.variables, point, strict=False))).evalf()) < 1e-12


@pytest.mark.parametrize(
    ("text", "point", "values"),
    [
        (r"\mathbb{1}_{\{y=1\}}(1-p)^2 + \mathbb{1}_{\{y=0\}}(1+p)^{-1}", {q: 0.25}, (0.5625, 0.8)),
        (r"\begin{cases} -4yf(x) & yf(x) < -1 \\ (1-yf(x))_+^2 & \text{o.w.} \end{cases}", {t: -2}, (8, 0)),
        ("(1 - y*f).clamp_(min=0).pow_(2)", {t: -2}, (9, 0)),
    ],
)
def test_binary_values(text, point, values):
    loss = read(text)
    assert (float(loss.pos.subs(point)), float(loss.neg.subs(point))) == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\log \sum_k e^{\tau s_k}/\tau - s_y", "how far"),
        (r"\log \sum_k e^{s_k - s_y} / \log 2", "how far"),
        (r"\log \sum_j e^{z_j - z_y} \cdot w_y", "how far"),
        (r"1 - 1/\sum_j e^{z_j} \cdot e^{z_y}", "how far"),
        (r"-\log \sigma(z)_y", "its softmax"),
        (r"-\log p_y, p = \sigma(z/\tau)", "its softmax"),
        (r"-\log \sigma(z_i)_y - z_y", "its softmax"),
        ("-sum(y*log(sigma(s)))", "its softmax"),
        (r"-\log_t p_y", "deforms the logarithm"),
        (r"-\ln_a(p)", "deforms the logarithm"),
        (r"\log \sum_k e^{s_k + m_k} - s_y, m_k = 1, m_y = 0", "given apart"),
        (r"\log \sum_k e^{u_k} - u_y, u_k = s_k, u_y = s_y - 1", "given apart"),
        (r"\sum_k e^{-m_k} + m_1, m_k = s_y - s_k", "entry by entry"),
        (r"\sum_k I(y = k)(1 - p_k)^2 + I(y \ne k) p_k^2", "k stands outside its sum"),
        (r"\mathbb{1}_{yf < 0}(x, y)", "an indicator at this argument"),
        ("m = 1 - y*f\nh = m.clamp_(min=0)\nloss = h + m**2", "clamp_ changes m"),
        ("np.amax(1 - t, 0)", "takes an axis"),
        ("jax.nn.gelu(1 - t)", "JAX approximates"),
        ("exp(-t) [12]", "number of a reference"),
        ("((p - y)**2).sum(dim=1).mean()", "if the inner one is over the classes"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        read_with_params(text)
