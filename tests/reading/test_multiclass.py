"""Losses of a whole vector."""

import pytest
import sympy as sp

from symcal import InputError, read
from symcal.model.vector_loss import Entry, SumOver, VectorLoss, index, y
from symcal.reading.loss_text import loss_text
from tests.reading.compare import key

k = index("k")
SAME = {
    "sum(max(0, 1 + s[k] - s[y]) for k in classes if k != y)": [
        "sum(max(0, 1 + s[k] - s[y]) for k != y)",
        "sum([max(0, 1 + z[k] - z[y]) for k in range(K) if k != y])",
        r"\sum_{k\neq y} (1 + s_k - s_y)_+",
        r"L_i = \sum_{k\neq y_i} \max(0, s_k - s_{y_i} + 1)",
        r"\sum_{k=1, k\ne y}^K [1 + f_k(x) - f_y(x)]_+",
        r"\sum_{\substack{k=1\\k\neq y}}^C (1 + s_k - s_y)_+",
        r"\sum_{k \in \mathcal{Y} \setminus \{y\}} (1 + s_k - s_y)_+",
        r"\frac1N \sum_{i=1}^N \sum_{k: k \ne y_i} (1 + s_{ik} - s_{i,y_i})_+",
        "∑_{k≠y} max(0, 1 + sₖ − s_y)",
    ],
    "log(sum(exp(s[j]) for j in classes)) - s[y]": [
        "log(sum(e^s[j] for j)) - s[y]",
        r"\log\sum_{j=1}^K \exp(s_j) - s_y",
        "logsumexp(s) - s[y]",
        "-F.log_softmax(logits, dim=-1)[target]",
        "F.cross_entropy(logits, target)",
    ],
    "max(0, 1 + max(s[k] for k in classes if k != y) - s[y])": [r"(1 + \max_{k\ne y} s_k - s_y)_+"],
    "sum((p[j] - (j == y))**2 for j in classes)": [
        r"\sum_j (p_j - \mathbb{1}[j=y])^2",
        r"\sum_j (p_j - \delta_{jy})^2",
        r"\sum_{j=1}^K (p_j - y_j)^2",
        r"\|p - e_y\|_2^2",
    ],
    "-sum((j == y)*log(p[j]) for j in classes)": [r"-\sum_i y_i \log p_i", "-np.sum(y*np.log(p), axis=1).mean()"],
    "-log(p[y])": [
        r"-\log p(y|x)",
        r"-\log \hat p_y",
        r"-\mathbb{E}[\log p_y]",
        "-np.log(probs[np.arange(n), y]).mean()",
        "-probs.gather(1, target.unsqueeze(1)).log()",
        "-log(p[class])",
    ],
    "sum(exp(-(2*(k == y) - 1)*s[k]) for k in classes)": [r"\sum_k e^{-y_k s_k}"],
    "sum((2*(k == y) - 1 - s[k])^2 for k in classes)": [r"\sum_k (y_k - s_k)^2, y_k \in \{-1, 1\}"],
    "exp(-sum((k == y)*s[k] for k in classes))": [r"\exp(-\sum_k y_k s_k)"],
    "sum(p[k]**2 for k in classes) - 2*p[y]": [r"\sum_k p^2_k - 2p_y"],
    "sum(sum(p[m] for m in classes if m <= k) for k in classes)": [r"\sum_{k=1}^K \sum_{m=1}^k p_m"],
}


def test_the_tree():
    loss = read("sum(exp(s[k] - s[y]) for k != y)", classes=4, sum_to_zero=True)
    assert loss == VectorLoss("score", SumOver(sp.exp(Entry(k) - Entry(y)), k, sp.Ne(k, y)), 4, True)


@pytest.mark.parametrize("case", key("multiclass")["case"], ids=lambda case: case["id"])
def test_the_key_reads_and_prints_back(case):
    loss = read(case["loss"], classes=case["classes"], sum_to_zero=case.get("sum_to_zero", False))
    assert loss.prediction == ("probability" if "p[" in case["loss"] else "score")
    assert read(loss_text(loss)) == loss


@pytest.mark.parametrize(("text", "plain"), [(text, plain) for plain, texts in SAME.items() for text in texts])
def test_spellings(text, plain):
    assert read(text) == read(plain)


def test_what_the_text_states_is_kept():
    loss = read(r"\sum_{k=1}^4 e^{s_k} - s_y \quad \text{s.t.} \quad \sum_k s_k = 0", classes=3)
    assert (loss.classes, loss.sum_to_zero) == (4, True)
    assert read("softmax", classes="K").classes is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s[k] - s[y]", "no class to refer to"),
        ("s[y] + p[y]", "use one vector"),
        ("s[0] - s[y]", "numbered from 1"),
        ("s[7] - s[y]", "only 3 classes"),
        ("sum(k*s[k] for k in range(K)) - s[y]", "numbered from 1"),
        ("-(1 - p[y])^gamma", "gamma has no value"),
        (r"-\frac1n \sum_{k=1}^n y_k \log p_k", "counts the examples or the classes"),
        ("-log(s[y])", "not real"),
        ("exp(log(s[y]))", "not real"),
        ("-log(p[y] - 1/2)", "not real"),
        ("-s[y]/sqrt(sum(s[k]^2 for k))", "undefined"),
        ("max(s[k] for k < y)", "runs over no class"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, classes=3)
