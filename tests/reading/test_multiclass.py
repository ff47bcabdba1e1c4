"""Losses of a whole vector."""

import pytest
import sympy as sp

from symcal import InputError, analyze, read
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
        "logsumexp(s) - s[y], s in R^d, tau = 2",
        r"\log\sum_{j=1}^K \exp(s_j) - s_y, y \in \{0, \dots, K - 1\}, s \in \mathbb{R}^{N \times K}",
        "-F.log_softmax(logits, dim=-1)[target]",
        "F.cross_entropy(logits, target)",
    ],
    "max(0, 1 + max(s[k] for k in classes if k != y) - s[y])": [r"(1 + \max_{k\ne y} s_k - s_y)_+"],
    "sum((p[j] - (j == y))**2 for j in classes)": [
        r"\sum_j (p_j - \mathbb{1}[j=y])^2",
        r"\sum_j (p_j - \delta_{jy})^2",
        r"\sum_{j=1}^K (p_j - y_j)^2",
        r"\|p - e_y\|_2^2",
        r"\sum_j (p_j - y_j)^2, y_j \in [0, 1]",
    ],
    "-sum((j == y)*log(p[j]) for j in classes)": [r"-\sum_i y_i \log p_i", "-np.sum(y*np.log(p), axis=1).mean(axis=0)"],
    "-log(p[y])": [
        r"-\log p(y|x)",
        r"-\log \hat p_y",
        r"-\mathbb{E}[\log p_y]",
        "-np.log(probs[np.arange(n), y]).mean()",
        "-probs.gather(1, target.unsqueeze(1)).log()",
        "-log(p[class])",
        r"\mathbb{E}_{(x, y) \sim p(x, y)}[-\log p_\theta(y|x)]",
        r"\mathbb{E}_{(x, y) \sim p_{\text{data}}}[-\log p(y|x)]",
    ],
    "sum(exp(-(2*(k == y) - 1)*s[k]) for k in classes)": [r"\sum_k e^{-y_k s_k}"],
    "sum((2*(k == y) - 1 - s[k])^2 for k in classes)": [r"\sum_k (y_k - s_k)^2, y_k \in \{-1, 1\}"],
    "sum(exp(s[k] - (k == y)*s[k]/2) for k)": [r"\sum_k e^{s_k - y_k s_k/2}"],
    r"\sum_{k: y_k = -1} e^{s_k}, y_k = \pm 1": [r"\sum_{k: y_k = -1} e^{s_k}"],
    "max(1 - (2*(k == y) - 1)*s[k] for k)": [r"\max_k (1 - y_k s_k)"],
    "-log(p[y]), K = 10": ["-log(p[y]), num_classes = 10", "-log(p[y]), K = 10, C = 2"],
    "exp(-sum((k == y)*s[k] for k in classes))": [r"\exp(-\sum_k y_k s_k)"],
    "sum(p[k]**2 for k in classes) - 2*p[y]": [r"\sum_k p^2_k - 2p_y"],
    "sum(sum(max(0, s[j] - s[k]) for j) for k) - s[y]": [
        "h(x) = sum(max(0, s[k] - x) for k in classes); sum(h(s[k]) for k in classes) - s[y]",
    ],
    "sum(s[j]*exp(s[j])/sum(exp(s[l]) for l) for j)": ["sum(softmax(s)[j]*s[j] for j)"],
    "sum(s[k]*sum(s[j]*sum(s[l] for l) for j) for k)": ["h(x) = sum(x*s[k] for k); h(h(h(1)))"],
    "sum(j*s[j] for j)": ["sum(K*s[K] for K in classes)"],
    "-log(exp(s[y]/(1 + (y == 2)))/sum(exp(s[j]/(1 + (y == 2))) for j))": ["-log(softmax(s/(1 + (y == 2)))[y])"],
    "-(1 + (y == 1))*log(p[y]) + p[2]": [
        r"-(1 + \mathbb{1}[y = 0]) \log p_y + p_1, y \in \{0, \dots, K-1\}",
        r"-(1 + \mathbb{1}[y = 1]) \log p_y + p_2, y \in [K], \sum_k p_k = 1",
    ],
    "sum((k - 1)*s[k] for k) - s[y]": ["sum(k*s[k] for k in range(K)) - s[y]"],
    "sum(s[k] for k >= y)": [r"\sum_{k=y}^K s_k", "sum(s[k] for k in range(y, K)), y in range(K)"],
    "sum(exp(-(3*(k == y)/2 - 1/2)*s[k]) for k)": [r"\sum_k e^{-y_k s_k}, y_k \in \{1, -1/2\}"],
    "-sum((k == y)*log(p[k]) for k)": ["-sum(y_true[k]*log(y_pred[k]) for k in classes)"],
    "-log(p[y]), K = 4": ["-log(p[y]), y in {1, ..., 4}", "-log(p[y]), y in {0, 1, 2, 3}", "-log(p[y]), p in R^4"],
    "sum(s[k] for k) + sum(s[k]^2 for k <= 2), K = 4": [r"\sum_{k=1}^K s_k + \sum_{k=1}^2 s_k^2, K = 4"],
    "s[1]^2 + s[3]^2 - s[y]": ["sum(s[k]**2 for k in [1, 3]) - s[y]"],
    "exp(s[1])/sum(exp(s)) - s[y]": ["p = softmax(s); p[1] - s[y]"],
    "p[y] + p[y]^2/2 + p[y]^3/3 + p[y]^4/4": [
        r"\sum_{i=1}^N \frac{p_y^i}{i}, N = 4",
        r"\sum_{1 \le j < 5} \frac{p_y^j}{j}",
        "sum(p[y]**(j + 1)/(j + 1) for j in range(4))",
    ],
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


@pytest.mark.parametrize("classes", [3, "K"])
def test_one_entry_of_several_is_not_a_binary_prediction(classes):
    text = "(p[1] - (y == 1))^2"
    assert read(text, classes=classes).formula.atoms(Entry) == {Entry(1)}
    assert isinstance(analyze(text, classes=classes).loss, VectorLoss)
    assert read(text).pos == read("(q - 1)^2").pos


@pytest.mark.parametrize(
    "text",
    [
        "-log(p_1)",
        "-y*log(p[1]) - (1 - y)*log(1 - p[1])",
        "-y*log(p[:, 0]) - (1 - y)*log(1 - p[:, 0])",
        r"\begin{cases} -\log p_1 & y = 1 \\ -\log(1 - p_1) & y = 0 \end{cases}",
    ],
)
def test_a_plainly_binary_loss_stays_binary_for_one_versus_rest(text):
    assert read(text, classes="K") == read(f"{text}, K = 2") == read("-log(q)")


def test_a_count_from_the_end_of_a_sum_is_noted():
    assert "K = 4" in read(r"\sum_{i=1}^4 (p_i - y_i)^2").notes[0]


def test_a_parameter_never_has_the_name_of_an_entry():
    loss = read("-log(q[y]) + p_1*q[1]", params={"p_1": "(0, 1)"})
    assert loss_text(loss) == "p_1_0*p[1] - log(p[y]); 0 < p_1_0 < 1"
    for text, name in ((r"-w_y \log p_y", "w_y"), (r"\sum_k w_k p_k^2 - p_y", "w_k")):
        with pytest.raises(InputError, match="one range cannot stand for it"):
            read(text, params={name: "> 0"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s[k] - s[y]", "no class to refer to"),
        ("s[y] + p[y]", "use one vector"),
        ("s[0] - s[y]", "numbered from 1"),
        ("s[7] - s[y]", "only 3 classes"),
        (r"-\frac{1}{\pi_y} \log p_y", "p and pi both have an entry"),
        (r"-\sum_k e_k \log p_k", "e and p both have an entry"),
        ("w = 1 + (y == 1); -w[y]*log(p[y])", "has a subscript, but no entry"),
        ("-log(softmax(s - y)[y])", "number of a class in one place"),
        (r"s_y - s_{y^*}", "two candidate labels"),
        ("-(1 + (y == 0))*log(p[y])", "no class 0"),
        ("-(1 + (y == m))*log(p[y]), m = -1", "no class -1"),
        ("-(1 + (y < 1))*log(p[y])", "no class 0"),
        ("-log(p[y]), y in {2, ..., K}", "these values of y"),
        ("-log(p[y]), y in {1, 3, ..., K}", "steps of 1"),
        ("-log(p[y]), y in {1, ..., 4}, K = 5", "has 4 and 5"),
        ("-log(p[y]), z_k > 0", "the formula has no z_k"),
        ("-log(p[y]) + p_1*p[1], p_1 = 2", "is an entry of p"),
        (r"\sum_k e^{-y_k s_k}, y_k \in [-1, 2]", "clause on the label"),
        (r"e^{-s_y}, \sum_{k=2}^K s_k = 0", "constraint is not read"),
        (r"e^{-s_y}, \sum_{k=1}^2 s_k = 0", "constraint is not read"),
        (r"e^{-s_y}, \sum_k z_k = 0", "z has a subscript"),
        (r"\sum_{k=1}^{K+1} e^{s_k} - s_y", "past the last class"),
        (r"\sum_{k=2} e^{s_k} - s_y", "give the upper end"),
        (r"\sum_{j=1}^N p_y^j", "N is the number of terms"),
        (r"\sum_{a=1}^{900} \sum_{b=1, b < 0}^{900} p_y^a", "too many terms"),
        (r"\sum_{j \ge 1} p_y^j", "from a first to a last"),
        (r"\sum_i \sum_k s_{ik} - s_y", "i runs over the classes"),
        (r"\mathbb{E}_p[s] - s_y", "runs over the examples"),
        ("(s - s.mean(dim=0)).gather(1, y)", "runs over the examples"),
        ("sum(s[k] for k in range(y + 1, K))", "numbered from 0"),
        ("sum(s[k] for k if k in [1, 3])", "write a set in braces"),
        ("-np.sum(y*np.log(p))/len(y)", "counts the examples or the classes"),
        ("(1 - s[y - 1])^2", "subscript or a factor"),
        ("-log(softmax(s, 2)[y])", "softmax takes"),
        ("-F.log_softmax(s, dim=0).gather(1, y).mean()", "two different axes"),
        ("-y*log(p[1]) - (1 - y)*log(1 - p[1]), K = 3", "entry of a vector"),
        ("-(1 - p[y])^gamma", "gamma has no value"),
        (r"-\frac1n \sum_{k=1}^n y_k \log p_k", "counts the examples or the classes"),
        (r"\sum_k [y_k = -1] s_k, y_k \in \{0, 1\}", "does not tell the true class"),
        (r"\sum_{k=1}^K |k - y| p_k, y \in \{0, \dots, K - 1\}", "past the last class"),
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
