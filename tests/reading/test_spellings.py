"""Formulas as people write them."""

import subprocess
import sys

import pytest

from symcal import read
from symcal.reading.loss_text import loss_text
from tests.reading.compare import assert_reads_as, key

HINGE, LOGISTIC, EXPONENTIAL, LOG, BRIER = "Max(0, 1 - t)", "log(1 + exp(-t))", "exp(-t)", "-log(q)", "(1 - q)**2"
ZERO_ONE = "Piecewise((1, t <= 0), (0, True))"

SPELLINGS = {
    HINGE: [
        r":<math>V(f(\vec{x}),y) = \max(0, 1-yf(\vec{x})) = |1 - yf(\vec{x}) |_{+}</math>",
        r"{\displaystyle \phi (\upsilon )=\max(0,1-\upsilon )=[1-\upsilon ]_{+}}",
        r"{\begin{cases}1-y\,f({\vec {x}})&{\text{for }}\,y\,f({\vec {x}})<1,\\[4pt]0&{\text{otherwise.}}\end{cases}}",
        r".. math:: \ell(z) = \max(0, 1-z)",
        r"Hinge loss: max(0, 1 - z)",
        r"ℓhinge(z) = max(0, 1 − z)",
        r"\ell: \mathbb{R} \to \mathbb{R}_+, \; \ell(z) = (1-z)_+",
        r"R_\phi(f) = \mathbb{E}_{(x,y)\sim D}\left[(1 - y f(x))_+\right]",
        r"\mathbb{E}\,(1 - Yf(X))_+",
        r"E[(1 - Yf(X))_+]",
        r"\mathop{\mathbb{E}}_{x,y}\left[ (1-yf(x))_+ \right]",
        r"\ell(\mathbf{w}, (\mathbf{x}, y)) = \max\{0, 1 - y\langle \mathbf{w}, \mathbf{x}\rangle\}",
        r"\max(0, 1 - y^{(i)}(\mathbf{w}^\top \mathbf{x}^{(i)} + b))",
        r"\frac{1}{m}\sum_{j=1}^m \max(0, 1 - y_j f(x_j))",
        r"\sum_{t=1}^T \max(0, 1 - y_t \langle w_t, x_t\rangle)",
        r"\frac{1}{|D|}\sum_{(x,y)\in D} \max(0, 1 - y f(x))",
        r"\frac{1}{n}\sum_{i\in[n]} (1-y_i H(x_i))_+",
        r"\max(0, 1 - y\, w^\top \phi(x))",
        r"max(0, 1 - y w'x)",
        r"(m - t)_+ \quad (m = 1)",
        r"max.(0, 1 .- y .* f)",
        r"pmax(0, 1 - y*f)",
        r"cp.pos(1 - cp.multiply(y, f))",
        r"std::max(0.0, 1.0 - y * z)",
        r"tf.maximum(0., 1. - tf.cast(y_true, tf.float32) * y_pred)",
        r"ifelse(z >= 1, 0, 1 - z).sum() / z.shape[0]",
        r"\frac{1}{n}\sum_{i=1}^n \max(0, 1 - y_i (w^T x_i + b))",
        r"\min_{w, b} \sum_i [1 - y_i(\langle w, x_i \rangle + b)]_+",
        r"\max(0,1-t) \qquad (3)",
        r"\text{Hinge loss}(z) = \operatorname{ReLU}(1-z)",
        r"z \mapsto (1-z)_+",
        r"\left\{\begin{aligned} &1-t, && t \not\geq 1 \\ &0, && t\ge 1 \end{aligned}\right.",
        r"(1 - yf(x))_+, \; x \in \mathbb{R}^d",
        r"(1 - y(\beta_0 + \beta^Tx))_+",
        "max(0, 1 - y(wx + b))",
        "np.maximum(0, 1 - y * X.dot(w))",
        "lambda z: max(0, 1 - z)",
        "1-t if t<1, 0 otherwise",
        "f(t) = 1-t for t<1; 0 for t>=1",
        "(1-t)*(t<1)",
        "max(0, 1 - (2y-1)f)",
        "max(0, 1 − y · ŷ)",
        "Max[0, 1 - t]",
        "np.mean(np.maximum(0, 1 - y_true*y_pred))",
        "torch.max(torch.zeros_like(t), 1-t)",
        "tf.nn.relu(1. - y*logits)",
        "(1-t).clamp_min(0)",
        "max(0, m - t), m = 1",
        "\ufeffmax(0, 1 - t)\r\n",
    ],
    LOGISTIC: [
        r"tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=z)",
        r"-\log p \text{ where } p = \sigma(z)",
        r"\log_e(1 + e^{-t})",
        "log(1 + e⁻ʸᶻ)",
        "p = torch.sigmoid(x)\nloss = -(y*torch.log(p) + (1-y)*torch.log(1-p))\nreturn loss.mean()",
        "F.binary_cross_entropy_with_logits(x, y, reduction='none')",
        "z.neg().exp().log1p()",
    ],
    EXPONENTIAL: [
        r"\phi(yf(x)), \text{ with } \phi(u) = e^{-u}",
        r"\exp\{-t\}",
        r"\exp{-t}",
        "lambda y, f: np.exp(-y*f)  # boosting",
    ],
    LOG: [
        r"-\frac{1}{N}\sum_{i=1}^N y_i \log p_i + (1-y_i) \log(1-p_i)",
        r"\log 1/p",
        r"-(np.dot(y, np.log(p)) + np.dot(1 - y, np.log(1 - p))) / m",
        r"-np.sum(y*np.log(p)) - np.sum((1-y)*np.log(1-p))",
        r"-\frac{1}{N}\sum_{i=1}^{N} \left[ y_i \log(\hat{y}_i) + (1-y_i)\log(1-\hat{y}_i) \right]",
        r"J(\theta) = -\frac1m \sum_{i=1}^m [y^{(i)}\log h_\theta(x^{(i)}) + (1-y^{(i)})\log(1-h_\theta(x^{(i)}))]",
        r"-\log u, \quad u \in (0, 1]",
        r"-t \log y - (1-t)\log(1-y)",
        r"-y\log a-(1-y)\log(1-a)",
        r"-\frac{1+y}{2}\log p - \frac{1-y}{2}\log(1-p)",
        r"-\log p_t, \text{ where } p_t = \begin{cases} p & \text{if } y=1 \\ 1-p & \text{otherwise}\end{cases}",
        "y*log(y/p) + (1-y)*log((1-y)/(1-p))",
        "-np.log(p) if y else -np.log(1-p)",
        "-np.sum(y*np.log(p) + (1-y)*np.log(1-p))/len(y)",
    ],
    BRIER: ["F.mse_loss(p, y)", r"(y - \hat y)^2, \quad y \in \{0, 1\}", r"\|y - p\|^2"],
    ZERO_ONE: ["I(t<=0)", "1{t<=0}", r"1_{t \le 0}", r"\mathbb{1}_{(-\infty,0]}(t)", "~(t>0)", "⟦t ≤ 0⟧"],
    "-log(q)/log(2)": [r"-\log p / \log 2", r"-\log_2 p", "-log(q, 2)"],
    "(1 - q) + (1 - q)**2/2 + (1 - q)**3/3": [r"\sum_{n=1}^N \frac{(1-p)^n}{n}, N = 3"],
    "Piecewise((1, (t > 0) & (t < 1)), (t, True))": [r"\begin{cases} 1 & t > 0 & t < 1 \\ t & \text{else} \end{cases}"],
    "log(2) + 1 - t": [r"\log 2 + 1 - t"],
    "-2*log(q)": [r"-\log p^2"],
    "log(1 + exp(-t))**2": [r"\log^2(1+e^{-t})", "log(1 + exp(-t))^2"],
    "Max(0, 1 - t)**2": ["(1-t)^2_+", "K.mean(K.square(K.maximum(1. - y_true * y_pred, 0.)), axis=-1)"],
    "Max(0, 1 - t) + t**2": [r"\begin{align} L(z) &= (1-z)_+ \\ &\quad + z^2 \end{align}", "(1-z)_+\n  + z^2"],
    "Min(1, Max(0, 1 - t))": [r"1 \wedge (1-t)_+", "np.clip(1 - t, 0, 1)"],
    "Abs(1 - 2*Abs(t))": ["|1 - 2|t||"],
    "Abs(Abs(t) - 1)": ["||t| - 1|", r"\bigl| |t| - 1 \bigr|"],
    "(1 + t**2)**(1/3)": [r"\sqrt[3]{1+t^2}", "∛(1+t²)"],
    "1/(1 + exp(t))": [r"{1 \over 1+e^t}", r"\frac1{1+e^t}", r"1 - \sigma(t)"],
    "-log((1 + erf(t/sqrt(2)))/2)": [r"-\log\Phi(t)", "-scipy.stats.norm.logcdf(z)"],
    "1/2 - atan(t)/pi": [r"\frac12 - \frac{1}{\pi}\tan^{-1}(t)"],
    "acos(sqrt(q))": [r"\arccos\sqrt{p}", r"\cos^{-1}(\sqrt p)", "np.arccos(np.sqrt(p))"],
    "1 - tanh(2*t)": [r"1 - \tanh 2t"],
    "exp(-t**2)": ["e^-t^2", "exp(-t**2)"],
    "exp(-t)/2": ["e^-t/2"],
    "Piecewise((1/2 - t, t <= 0), ((1 - t)**2/2, t < 1), (0, True))": [
        r"\begin{cases} 1/2 - z & z \le 0 \\ (1-z)^2/2 & z < 1 \\ 0 & \text{otherwise} \end{cases}",
        r"\begin{cases} \frac12 - ty, & ty \le 0 \\ \frac12 (1-ty)^2, & 0 < ty < 1\\ 0, & 1 \le ty \end{cases}",
        "(1/2 - t)*(t <= 0) + np.where((t > 0) & (t < 1), (1 - t)**2/2, 0)",
    ],
}


@pytest.mark.parametrize("entry", key("spellings")["spelling"], ids=lambda entry: entry["text"])
def test_the_key_of_spellings(entry):
    loss = read(entry["text"])
    assert_reads_as(loss, entry["pos"], entry.get("neg"))
    assert read(loss_text(loss)) == loss


@pytest.mark.parametrize(("text", "pos"), [(text, pos) for pos, texts in SPELLINGS.items() for text in texts])
def test_other_spellings(text, pos):
    assert_reads_as(read(text), pos)


@pytest.mark.parametrize(
    ("text", "pos", "neg"),
    [
        (r"\ell_+(q) = -\log q, \quad \ell_-(q) = -2\log(1-q)", LOG, "-2*log(1 - q)"),
        (r"\ell^+(t) = e^{-t}; \ell^-(t) = 2e^t", EXPONENTIAL, "2*exp(t)"),
        ("L(0, t) = (y - t)^2; L(1, t) = (y - t)^2", "(1 - t)**2", "t**2"),
        (r"\ell(0,q) = 3q^2; \ell(1,q) = (1-q)^2", BRIER, "3*q**2"),
        ("F.binary_cross_entropy_with_logits(x, y, pos_weight=3)", f"3*{LOGISTIC}", "log(1 + exp(t))"),
        (r"(y - z)^2, y \in \{0, 1\}", "(1 - t)**2", "t**2"),
    ],
)
def test_two_partial_losses(text, pos, neg):
    assert_reads_as(read(text), pos, neg)


@pytest.mark.parametrize(
    ("text", "macros"),
    [
        (r"\hinge{t}", r"\newcommand{\hinge}[1]{\left(1-#1\right)_+}"),
        (r"\hinge t", "% mine\n" r"\usepackage{amsmath}\def\hinge#1{\pos{1-#1}} \newcommand*\pos[1]{[#1]_+}"),
        (r"\hinge{t}", r"\newcommand{\hinge}[2][1]{\max(0, #1 - #2)}"),
        (r"(1 - t + \abs*{1-t})/2", r"\DeclarePairedDelimiter\abs{\lvert}{\rvert}"),
        (r"\ramp(1 - \z)", r"\DeclareMathOperator{\ramp}{ReLU}\let\z=t"),
        (r"\newcommand{\m}{yf(x)} (1 - \m)_+", None),
    ],
)
def test_macros(text, macros):
    assert_reads_as(read(text, macros=macros), HINGE)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("(1 − u)+", "positive part"),
        ("exp(-y*f).mean()", "mean over the examples was dropped"),
        ("exp(-y*f)", "y takes the values -1 and 1, and f is a score"),
        (r"1 - \Phi(t)", "normal distribution"),
        ("focal", "gamma = 2"),
        ("L = relu(1 - t) = (1 - t)_+", "the last was read"),
    ],
)
def test_a_judgement_is_noted(text, note):
    assert note in " ".join(read(text).notes)


def test_signed_parameters_may_be_superscripts():
    loss = read(r"-w^+ y\log p - w^- (1-y)\log(1-p)", params={"w^+": 2, "w^-": 3})
    assert_reads_as(loss, "-2*log(q)", "-3*log(1 - q)")


def test_an_integral_does_not_capture_the_prediction():
    assert loss_text(read("Integral(z*t - 1, (t, 0, z))")) == "Integral(s*t - 1, (s, 0, t))"


def test_a_square_keeps_the_order_that_was_typed():
    assert loss_text(read(r"\|1-z\|^2")) == "(1 - t)^2"


def test_a_plain_formula_loads_no_other_notation():
    script = "import symcal, sys; symcal.read('max(0, 1 - t)'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    spared = ["syntax.macros", "syntax.typesetting", "syntax.unicode", "syntax.model_outputs", "syntax.sums", "code"]
    spared += [
        "syntax.indices",
        "meaning.series",
        "meaning.labels",
        "meaning.multiclass_loss",
        "meaning.undefined_places",
    ]
    assert "symcal.reading.syntax.grammar" in loaded
    assert {"numpy", "tomllib", "symcal.reals", *(f"symcal.reading.{name}" for name in spared)}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("text", "pos"),
    [
        (
            r"\begin{cases} 1 & t > -m, t < m \\ t & \text{else} \end{cases}, m = 2",
            "Piecewise((1, Abs(t) < 2), (t, True))",
        ),
        (r"\begin{cases} 1 & e^t > 1, t \ne 1 \\ t & \text{else} \end{cases}", "Piecewise((1, t > 0), (t, True))"),
        (r"\frac1n \sum_{i=1}^n e^{-y_i f_i}, n = 100", "exp(-t)"),
        ("relu(1 - y.view(-1, 1)*f).mean()", "Max(0, 1 - t)"),
    ],
)
def test_commas_sizes_and_shapes(text, pos):
    assert_reads_as(read(text), pos)


def test_an_unused_value_is_noted():
    loss = read("exp(-t), m = 3")
    assert loss == read("exp(-t)")
    assert loss.notes == ("The value of m is not used, since the formula has no m.",)
