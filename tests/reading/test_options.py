"""The arguments of read."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy as sp

from symcal import InputError, eta, q, read, t
from symcal.model.loss import Parameter
from symcal.reading import decode, parameter_option, read_constant, read_expression
from tests.reading.compare import assert_reads_as

gamma, x, y, p = sp.Symbol("gamma", real=True), *sp.symbols("x y p")
FOCAL = "-(1-q)^gamma*log(q)"


@pytest.mark.parametrize("value", [0.3, "0.3", "3/10", Fraction(3, 10), sp.Rational(3, 10), sp.Float(0.3), "== 0.3"])
def test_a_value_is_exact(value):
    assert read(FOCAL, params={"gamma": value}).pos == -((1 - q) ** sp.Rational(3, 10)) * sp.log(q)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (">= 0", sp.Interval(0, sp.oo)),
        ("γ ≥ 0", sp.Interval(0, sp.oo)),
        (gamma > 0, sp.Interval.open(0, sp.oo)),
        ("0 < gamma <= 1/2", sp.Interval.Lopen(0, sp.S.Half)),
        ("> 0, < log(3)", sp.Interval.open(0, sp.log(3))),
        ("[0, 0.5)", sp.Interval.Ropen(0, sp.S.Half)),
        (sp.Interval(0, 0.5), sp.Interval(0, sp.S.Half)),
        ("> 0 and != 1", sp.Interval.open(0, 1) | sp.Interval.open(1, sp.oo)),
        ("{1, 2}", sp.FiniteSet(1, 2)),
        ("real", sp.Reals),
        (sp.Reals, sp.Reals),
    ],
)
def test_a_range(given, expected):
    assert read(FOCAL, params={"gamma": given}).parameters == (Parameter(gamma, expected),)


@pytest.mark.parametrize("name", ["gamma", "beta", "lambda", "E", "N", "S", "I", "e", "pi", "sigma", "margin", "w_pos"])
def test_a_name_is_the_users_own(name):
    assert read(f"{name}*exp(-t)", params={name: "> 0"}).pos == sp.Symbol(name, real=True) * sp.exp(-t)


@pytest.mark.parametrize("name", ["eta", "theta", "eps", "q"])
def test_a_reserved_name_gets_a_fresh_symbol(name):
    loss = read(f"max(0, {name} - t)", params={name: "> 0"})
    assert loss.parameters[0].symbol.name == f"{name}_0"
    assert f"{name}_0" in loss.notes[0]


def test_params_override_the_text_and_the_catalog():
    assert read(FOCAL + ", gamma = 1", params={"γ": 3}) == read("focal", params={gamma: 3}) == read("-(1-q)^3*log(q)")


def test_each_partial_loss_keeps_its_own_values():
    assert_reads_as(read("a*exp(-t), a = 2", neg="a*exp(t), a = 3"), "2*exp(-t)", "3*exp(t)")


def test_signed_parameters():
    loss = read(r"y(1-p)^{\gamma_+} + (1-y)p^{\gamma_-}", params={"gamma_pos": 1, "gamma_neg": 4})
    assert_reads_as(loss, "1 - q", "q**4")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (FOCAL, {}, 'gamma has no value: add --param gamma=2 for one value, or --param "gamma>0"'),
        (FOCAL, {"params": {"gamma": "> 1 and < 0"}}, "the range of gamma is empty"),
        (FOCAL, {"params": {"gamma": sp.Integers}}, "intervals and points"),
        (FOCAL, {"params": {"gamma": "> beta"}}, "compare gamma with numbers"),
        (FOCAL, {"params": {"gamma": float("nan")}}, "real number"),
        (FOCAL, {"params": {"gamma": "oo"}}, "finite"),
        (FOCAL, {"params": [2]}, "params must map"),
        ("focal", {"params": {"gama": 1}}, "no parameter gama; did you mean gamma"),
        ("alpha-loss", {"params": {"alpha": "> 0"}}, "undefined for alpha = 1"),
        ("alpha-loss", {"params": {"alpha": 1}}, "undefined at alpha = 1"),
        ("log(a + t^2)", {"params": {"a": "real"}}, "undefined for a <= 0"),
        ("a*t/a", {"params": {"a": ">= 0"}}, "undefined for a = 0"),
        ("hinge", {"scores": (1, -1)}, "from low to high"),
        ("L'(z) = -exp(-z)", {}, "add --gradient"),
        ("hinge", {"scores": "01"}, "two numbers"),
        ("hinge", {"prediction": "probability"}, "hinge is a loss of a score"),
        ("hinge", {"prediction": "logit"}, '"score" or "probability"'),
        ("hinge", {"labels": (1, 2)}, "labels must be"),
        ("hinge", {"sum_to_zero": True}, "only to a multiclass loss"),
        ("hinge", {"classes": 1}, "classes must be"),
        ("-log(q)", {"scores": (-1, 1)}, "a probability ranges over"),
        ("-log(q)", {"neg": "exp(t)"}, "the partial losses disagree"),
        ("-log(t)", {"scores": (0, 1), "neg": "t"}, "t = 0"),
        ("exp(-y*t)", {"neg": "exp(t)"}, "gives both partial losses"),
        ("softmax", {"neg": "t"}, "only to a binary loss"),
        (sp.Function("f")(x), {}, "unknown function f"),
        (sp.I * x, {}, "not a real number"),
        (None, {}, "not NoneType"),
        (b"hinge", {}, "not bytes"),
    ],
)
def test_bad_options(source, options, cause):
    with pytest.raises(InputError) as error:
        read(source, **options)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("source", "options", "pos", "neg"),
    [
        ("hinge", {"neg": "logistic"}, "Max(0, 1 - t)", "log(1 + exp(t))"),
        ("weighted-hinge", {"neg": "exp(z)"}, "3*Max(0, 1 - t)", "exp(t)"),
        ("1 - q", {"neg": "1"}, "1 - q", "1"),
        ("-log(x)", {"prediction": "probability"}, "-log(q)", None),
        ("(1 - p)^2", {"prediction": "score"}, "(1 - t)**2", None),
        ("log(q)", {"reward": True}, "-log(q)", None),
        ("exp(-y*t)", {"labels": (0, 1)}, "exp(-t)", "1"),
        ("exp(-y*t), y = ±1", {"labels": (0, 1)}, "exp(-t)", None),
        ("(y - y_pred)^2", {"labels": (-1, 1)}, "(1 - t)**2", None),
        ("(y - y_pred)^2", {"prediction": "probability"}, "(1 - q)**2", None),
        (sp.Max(0, 1 - 0.5 * x), {}, "Max(0, 1 - t/2)", None),
        (-y * sp.log(p) - 2 * (1 - y) * sp.log(1 - p), {}, "-log(q)", "-2*log(1 - q)"),
        (sp.Lambda(p, sp.Heaviside(sp.S.Half - p, 1)), {}, "Piecewise((1, q <= 1/2), (0, True))", None),
        (lambda z: (1 - z) ** 2, {"neg": lambda z: 2 * z * z}, "(1 - t)**2", "2*t**2"),
        (lambda z, w=1: w * z * z, {"neg": "w*t", "params": {"w": 3}}, "3*t**2", "3*t"),
    ],
)
def test_options(source, options, pos, neg):
    assert_reads_as(read(source, **options), pos, neg)


def test_scores():
    assert read("(1-t)^2 for t in [-1, 1/2]") == read("(1-t)^2", scores=(-1, 0.5))
    loss = read("hinge", scores=("-oo", "log(3)"))
    assert (loss.low, loss.high) == (-sp.oo, sp.log(3))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("-1/(1 + exp(t))", {}),
        ("-1/(1 + exp(t))", {"neg": "sigmoid(t)"}),
        ("sigmoid(z) - y", {}),
        (r"\frac{\partial L}{\partial z} = \sigma(z) - y", {}),
        ("L'(z) = -sigmoid(-z)", {}),
        ("-y/(1 + exp(y*f))", {}),
        ("1/(1 + exp(t))", {"reward": True}),
        (lambda z: -1 / (1 + math.exp(z)), {}),
    ],
)
def test_a_gradient_is_integrated(source, options):
    loss = read(source, gradient=True, **options)
    logistic = sp.log((1 + sp.exp(-t)) / 2)
    for found, expected in ((loss.pos, logistic), (loss.neg, logistic.subs(t, -t))):
        assert float(found.subs(t, 2).evalf(10)) == pytest.approx(float(expected.subs(t, 2)))


def test_a_loss_is_read_as_itself_and_takes_options():
    family = read("focal", params={"gamma": ">= 0"})
    assert read(family) is family
    assert read(family, params={"gamma": 2}) == read("focal")
    assert read(read("hinge"), scores=(-1, 1)) == read("hinge", scores=(-1, 1))


def test_reading_from_several_threads():
    texts = [rf"\max(0, {k} - t) + \log(1 + e^{{-{k}t}})" for k in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, texts)) == [read(text) for text in texts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_files_as_they_are_saved(encoding, end):
    assert decode(f"φ(z) ={end}(1 − z)₊{end}".encode(encoding)) == "φ(z) =\n(1 − z)₊\n"


@pytest.mark.parametrize("data", ["(1 - t)²".encode("latin-1"), b"\x7fELF\0\0\0\0\1\0"])
def test_a_file_that_is_not_text(data):
    with pytest.raises(InputError, match="the input is"):
        decode(data)


def test_formulas_in_given_symbols():
    assert read_expression(r"g(\eta) = \log\frac{\eta}{1-\eta}", [eta]) == sp.log(eta / (1 - eta))
    assert read_expression("pi/4", [eta]) == sp.pi / 4
    assert read_constant("-log(2)") == -sp.log(2)
    with pytest.raises(InputError, match="unknown symbol t: this formula may use eta"):
        read_expression("2*t - 1", [eta])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gamma=2", ("gamma", "2")),
        ("γ = 1/2", ("gamma", "1/2")),
        ("gamma>=0", ("gamma", "gamma>=0")),
        ("0<alpha<1", ("alpha", "0<alpha<1")),
        ("1e-3 <= c", ("c", "1e-3 <= c")),
        ("w in (0, 1]", ("w", "w in (0, 1]")),
    ],
)
def test_a_parameter_on_the_command_line(text, expected):
    assert parameter_option(text) == expected
