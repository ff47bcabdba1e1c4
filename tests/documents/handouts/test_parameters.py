"""The exercise on a free parameter. Its answers are checked on a grid, with formulas of the test's own."""

import numpy as np
import pytest
import sympy as sp

from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from symcal.errors import InputError
from tests.documents.checks import compile_with_pdflatex, recheck

T, Q = np.linspace(-12, 12, 24001), np.linspace(0, 1, 10001)[1:-1]
ETAS = np.array([0.1, 0.2, 0.3, 0.4, 0.45, 0.55, 0.6, 0.7, 0.8, 0.9])
REALS, POSITIVE = "(-oo, oo)", "(0, oo)"
FAMILIES = [
    ("(t - a)^2", REALS, "calibrated", lambda a, t: (t - a) ** 2),
    ("max(0, a - t)", REALS, "calibrated", lambda a, t: np.maximum(0, a - t)),
    ("exp(-t) + a*t", "[0, oo)", "calibrated", lambda a, t: np.exp(-t) + a * t),
    ("1/(1 + exp(a*t))", REALS, "calibrated", lambda a, t: 1 / (1 + np.exp(a * t))),
    ("generalized-hinge", POSITIVE, "calibrated", lambda a, t: np.where(t < 0, 1 - a * t, np.maximum(0, 1 - t))),
    ("-log(q) + a*(1 - q)", REALS, "calibrated", lambda a, q: -np.log(q) + a * (1 - q)),
    ("-(1 - q)^a*log(q)", "[0, oo)", "calibrated", lambda a, q: -((1 - q) ** a) * np.log(q)),
    ("generalized-hinge", POSITIVE, "convex", lambda a, t: np.where(t < 0, 1 - a * t, np.maximum(0, 1 - t))),
    ("(1 - q^a)/a", POSITIVE, "convex", lambda a, q: (1 - q**a) / a),
    ("(1 - q)^a", POSITIVE, "proper", lambda a, q: (1 - q) ** a),
    ("-log(q) + a*(1 - q)", "[0, oo)", "proper", lambda a, q: -np.log(q) + a * (1 - q)),
    ("exp(-a*t)", REALS, "minimizer_increasing", lambda a, t: np.exp(-a * t)),
    ("(t - a)^2", REALS, "minimizer_increasing", lambda a, t: (t - a) ** 2),
    ("(1 - q^a)/a", "(0, 2]", "minimizer_increasing", lambda a, q: (1 - q**a) / a),
]


def file_of(loss, values, keys=""):
    table = f'[losses]\nmine = {{ loss = "{loss}", params = {{ a = "{values}" }} }}\n'
    return f'{table}[[exercises]]\nloss = "mine"\n' + (keys if "kind" in keys else f'kind = "parameter"\n{keys}')


def on_a_grid(claim, pos, grid):
    """Whether the claim holds, and a best prediction for each of ETAS."""
    risks = np.outer(ETAS, pos) + np.outer(1 - ETAS, pos[::-1])
    best, least, side = grid[risks.argmin(axis=1)], risks.min(axis=1), np.outer(ETAS - 0.5, grid - grid.mean())
    return {
        "calibrated": np.all(np.where(side <= 1e-12, risks, np.inf).min(axis=1) > least + 1e-9),
        "convex": np.all(np.diff(pos, 2) > -1e-12),
        "proper": np.allclose(best, ETAS, atol=2e-4),
        "minimizer_increasing": np.all(np.diff(best) > 0),
    }[claim], best


@pytest.mark.parametrize(
    ("loss", "values", "claim", "pos"), [FAMILIES[0], *(pytest.param(*f, marks=pytest.mark.slow) for f in FAMILIES[1:])]
)
def test_the_answer_agrees_with_a_grid_and_its_working_is_true(plan_file, loss, values, claim, pos):
    plan = read_plan(plan_file(file_of(loss, values, f'claim = "{claim}"\npoints = 7')))
    course, grid = Course(plan, read_options(), 1, None), Q if "q" in loss else T
    ((asked, answer),) = course.exercises(1)
    edges = [each["value"] for each in answer["boundaries"]]
    assert set(edges) == set(answer["holds_on"].boundary & answer["fails_on"].boundary)
    for value in {*edges, *(sp.Rational(k, 2) for k in range(-5, 7))}:
        if value in answer["holds_on"] | answer["fails_on"]:
            holds, best = on_a_grid(claim, pos(float(value), grid), grid)
            assert holds == (value in answer["holds_on"]), value
            if holds and answer["minimizer"]:
                formula = answer["minimizer"].terms[-1].subs(asked["symbol"], value)
                assert sp.lambdify(list(formula.free_symbols), formula)(ETAS) == pytest.approx(best, abs=1e-3)
    assert answer["witness"]["value"] in answer["fails_on"] if answer["fails_on"] else answer["witness"] is None
    assert sum(points for points, _ in answer["marks"]) == 7
    solutions = course.documents()["solutions"]
    assert "comput" not in solutions.tex
    recheck(solutions, samples=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (file_of("exp(-a*t)", POSITIVE, 'kind = "psi"'), r"exercises\[1\].loss: a has a range, but the kind psi"),
        (
            file_of("exp(-a*t)", POSITIVE, 'kind = "psi"')
            .replace("exercises", "sections")
            .replace('loss = "mine"', 'losses = ["mine"]'),
            r"sections\[1\].losses: a has a range",
        ),
        (file_of("exp(-a*t)", POSITIVE, 'parts = [{kind = "parameter"}, {kind = "psi"}]'), "a has a range"),
        (file_of("exp(-a*t)", "2"), "one free parameter, not 0"),
        (file_of("exp(-a*t)", POSITIVE, 'claim = "convx"'), "did you mean .?convex"),
        (file_of("exp(-a*t)", POSITIVE, 'claim = "proper"'), "a loss of a probability"),
        (file_of("-(1 - q)^a*log(q)", "[0, 3]", 'claim = "minimizer_increasing"'), "no proof that can be done by hand"),
    ],
)
def test_a_question_that_students_could_not_answer_is_refused(written, text, message):
    with pytest.raises(InputError, match=message):
        written(text)


@pytest.mark.slow
def test_parts_ask_about_one_family_and_the_sheet_keeps_the_answer_to_itself(written):
    parts = '{kind = "parameter", claim = "convex", points = 3}, {kind = "parameter", points = 5}'
    parts += ', {kind = "text", text = "A", solution = "B", points = 1}'
    found = written(file_of("generalized-hinge", POSITIVE, f"parts = [{parts}]"))
    assert r"exactly when $0 < a \le 1$" in found["solutions"].tex and r"a \le 1" not in found["exercises"].tex
    compile_with_pdflatex(found["solutions"])


def test_a_jump_at_an_end_breaks_convexity_only_downwards(written):
    text = file_of("Piecewise((a, q == 0), (1 - q, True))", "[0, 2]", 'claim = "convex"\npoints = 9')
    solution = written(text)["solutions"].tex
    assert "is below its limit: $a < 1$" in solution and "is above its limit, $a > 1$" in solution
    for stage in (r"holds for $1 < a \le 2$", r"fails for $0 \le a < 1$", "holds for $a = 1$"):
        assert f"showing that it {stage}" in solution


def test_no_slope_is_given_across_a_jump(written):
    solution = written(file_of("Piecewise((a - t, t < 0), (-t, True))", "(0, 1]", 'claim = "convex"'))["solutions"].tex
    assert "$ for $t < 0$, and $-1$ for $t > 0$" in solution


@pytest.mark.slow
def test_a_slope_is_not_the_reason_where_the_least_risk_is_at_a_jump(written):
    solution = written(file_of("Piecewise((a, q == 0), ((1 - q)^2, True))", "[0, 1/4]"))["solutions"].tex
    failure = solution.partition("A failure in numbers")[2]
    assert "least at $q = 1$" in failure and "slope" not in failure


@pytest.mark.slow
def test_the_slope_is_factored_in_one_way_if_one_serves_all_values(written):
    text = file_of("-(1 - a)*log(q) - a*log(1 - q)", "[0, 1]", 'claim = "minimizer_increasing"')
    solution = written(text)["solutions"].tex
    assert solution.count("factors as") == 1 and solution.count("textbf{Case") == 3
    assert r"\frac{q - a}{1 - 2a} = \eta" in solution


@pytest.mark.slow
def test_the_question_says_that_both_labels_count_on_a_lopsided_range(written):
    """The margin formula alone is convex on [-1, 2] up to a = 1/3."""
    text = file_of("t^2 + a*t^3", "[0, 1/2]", 'claim = "convex"').replace("params", "scores = [-1, 2], params")
    found = written(text)
    assert r"both $\ell_{+}(t) = \phi(t)$ and $\ell_{-}(t) = \phi(-t)$ are convex on" in found["exercises"].tex
    assert r"exactly when $0 \le a \le 1/6$" in found["solutions"].tex


@pytest.mark.slow
def test_convexity_needs_the_second_derivatives_of_both_labels(written):
    text = file_of("max(0, 1 - t)", "(0, 2]").replace("params", 'neg = "max(0, 1 + a*t)", params')
    assert r"$\ell_{+}''(t) = 0$, and $\ell_{-}''(t) = 0$ on each piece" in written(text)["solutions"].tex


@pytest.mark.slow
def test_the_odds_of_a_power_are_one_power(written):
    solutions = written(file_of("(1 - q)^a", POSITIVE, 'claim = "minimizer_increasing"'))["solutions"]
    assert r"G(q) = \left(\frac{q}{1 - q}\right)^{a - 1}" in solutions.tex
    recheck(solutions, samples=2)
