import pytest
import sympy as sp

import symcal
from symcal.documents.handouts.subjects import Subject
from symcal.documents.handouts.working import working
from symcal.documents.narration.binary.terms import TermWriter
from symcal.proof.written import plain
from symcal.symbolic.symbols import eta, t
from tests.documents.checks import recheck

pytestmark = pytest.mark.slow


def working_of(loss):
    return working(TermWriter(Subject(symcal.read(loss), "Loss").analysis))


@pytest.mark.parametrize(
    ("loss", "moves"),
    [
        ("matsushita", "square collect divide signed_root"),
        ("exponential", "logarithm isolate"),
        ("(1 - t)^4", "power collect divide"),
        ("1 - sqrt(q)", "power collect divide"),
        ("(2*atan(t) - 1)^2", "tangent"),
        ("-log(q) - q", "collect quadratic"),
        ("2^(-t)", "logarithm isolate"),
        ("dwd", "power"),
        ("log", ""),
    ],
)
def test_each_line_holds_at_the_minimizer(loss, moves):
    for _, _, solved in working_of(loss)["zeros"]:
        assert [move.rule for move in solved["moves"]] == moves.split()
        lines = [solved["balance"], solved["first"], *(move["line"] for move in solved["moves"])]
        assert lines[-1].terms[0].is_Symbol
        recheck([*lines, solved["minimizer"]], samples=3)


def test_matsushitas_loss_starts_from_the_textbook_equation():
    first = working_of("matsushita")["zeros"][0][2]["first"]
    assert first.terms == (t / sp.sqrt(1 + t**2), 2 * eta - 1)


@pytest.mark.parametrize("loss", ["hinge", "dwd", "ramp", "sigmoid", "(1 - t)^2/(1 + t^2)", "max(0, 1 - t, 1 - 2*t)"])
def test_the_sign_chart_agrees_with_differences_of_the_risk(loss):
    chart, read = working_of(loss)["chart"], symcal.read(loss)
    risk = sp.lambdify((eta, t), eta * read.pos + (1 - eta) * read.neg, "math")
    for probabilities, row in chart["rows"]:
        at = float(probabilities.inf + (probabilities.sup - probabilities.inf) * 0.4)
        for region, signs in zip(chart["regions"], row, strict=True):
            low, high = max(float(region.inf), -6), min(float(region.sup), 6)
            values = [risk(at, low + (high - low) * k / 200) for k in range(1, 200)]
            steps = [(b - a > 1e-12) - (a - b > 1e-12) for a, b in zip(values, values[1:], strict=False)]
            assert tuple(dict.fromkeys(steps)) == signs


def test_both_sides_of_the_balance_are_positive_if_the_minimizer_falls():
    balance = working_of("exp(t)")["zeros"][0][2]["balance"]
    assert tuple(map(plain, balance.terms)) == (eta * sp.exp(t), (1 - eta) * sp.exp(-t))


@pytest.mark.parametrize(
    ("loss", "kind", "said", "not_said"),
    [
        ('"-log(q) - q"', "minimizer", "Where the leading coefficient is $0$", "It can be written"),
        ('{loss = "(1 - q)^2", neg = "q^3"}', "minimizer", "It can be written", "leading coefficient"),
        ('{loss = "1 - t - sqrt(1 - t^2)", scores = [-1, 1]}', "minimizer", "Before we squared", "Turning this"),
        ('{loss = "(1 - erf(t))^2", scores = [-1, 1]}', "minimizer", r"solving for $\eta$", "the root"),
        ('"madaboost"', "minimizer", "so to the same formula", "the root"),
        ('"squared-hinge"', "regions", r"At $\eta = 1$ the risk is least for $t \ge 1$", "jump"),
        ('"(1 - q)^2 + (1 if q == 0 else 0)"', "minimizer", "looking at each jump", "just once"),
        ('"tangent"', "bayes-risk", "H(0.8) = 0.64", r"\pm"),
        ('"savage"', "calibration", "No other wrong score does better", "finite Bayes risk"),
        ('"unhinged"', "calibration", "needs a finite Bayes risk", "costs something"),
        ('"cloglog"', "psi", "By ``the root''", "How small must"),
        ('"(1 - t)^2 + (1 if t < 0 else 1/2 if t == 0 else 0)"', "divergence", "has a corner", "it is the tangent"),
        ('"zero-one"', 'decode"\neta = [0.4, 0.1, 0.5]\nties = "first', "you may use a limit", "not attained"),
        ('"t if t > 0 else 1"', "decode", "counts as just beside its point", "you may use"),
    ],
)
def test_a_solution_says_what_its_case_needs(written, loss, kind, said, not_said):
    solutions = written(f'[losses]\nmine = {loss}\n[[exercises]]\nloss = "mine"\nkind = "{kind}"')["solutions"]
    assert said in solutions.tex and not_said not in solutions.tex.partition(r"\begin{document}")[2]
    recheck(solutions, samples=2)


def test_a_slope_that_never_turns_is_factored():
    slope = plain(working_of("sigmoid")["factored"].terms[1])
    assert sp.simplify(slope - (eta / (1 + sp.exp(t)) + (1 - eta) / (1 + sp.exp(-t))).diff(t)) == 0


@pytest.mark.parametrize(
    ("kind", "loss", "said", "not_said"),
    [
        ("decode", "sigmoid", "count equal limits as a tie", "the best score"),
        ("counterexample", "sigmoid", "count equal limits as a tie", "optimal scores"),
        ("minimizer", "hinge", "is there exactly one minimizer", "Find the minimizer"),
        ("decode", "squared", "Find the best score", "limit"),
    ],
)
def test_no_question_asks_for_what_does_not_exist(written, kind, loss, said, not_said):
    sheet = written(f'[[exercises]]\nkind = "{kind}"\nloss = "{loss}"')["exercises"].tex
    assert said in sheet and not_said not in sheet
