from math import exp, inf, log

import pytest
import sympy as sp

import symcal
from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.giveaways import answering
from symcal.documents.handouts.plan import read_plan
from symcal.errors import InputError, Undecided
from symcal.proof.written import plain
from symcal.symbolic.symbols import eps, eta, theta
from tests.documents.checks import compile_with_pdflatex, recheck

MARGINS = {
    "logistic": lambda t: log(1 + exp(-t)),
    "exponential": lambda t: exp(-t),
    "hinge": lambda t: max(0, 1 - t),
    "sigmoid": lambda t: 1 / (1 + exp(t)),
    "max(0, 1 - t, 1 - 3*t)": lambda t: max(0, 1 - t, 1 - 3 * t),
}
SCORES = [-30, *(k / 100 for k in range(-500, 501)), 30]
ERRORS, SIGN = [(0, 1), (1, 0)], [(-inf, 0), (0, inf)]
# The keys of a section, the costs of each action, the scores that stand for it, and the chances of the two flips.
PROBLEMS = [
    ('target = "cost(1/4)"', [(0, 0.75), (0.25, 0)], SIGN, (0, 0)),
    (
        'target = "abstain(1/4)"\ndecode = "band(-1/2, 1/2)"',
        [*ERRORS, (0.25, 0.25)],
        [(-inf, -0.5), (0.5, inf), (-0.5, 0.5)],
        (0, 0),
    ),
    ("noise = 0.2", ERRORS, SIGN, (0.2, 0.2)),
    ("noise = [[0.9, 0.1], [0.3, 0.7]]", ERRORS, SIGN, (0.1, 0.3)),
]
CLOSING = '[[sections]]\nkind = "takeaway"\n[[sections]]\nkind = "questions"\n'


def section(keys, *losses):
    return f'[[sections]]\nkind = "target"\n{keys}\nlosses = {list(losses)}\n'


def course(path, **options):
    plan = read_plan(path)
    return Course(plan, read_options(**plan.options, **options), 1, None)


class BruteForce:
    def __init__(self, phi, costs, regions, flips):
        self.phi, self.costs, self.regions, self.flips = phi, costs, regions, flips

    def risk(self, share, t):
        seen = share * (1 - self.flips[1]) + (1 - share) * self.flips[0]
        return seen * self.phi(t) + (1 - seen) * self.phi(-t)

    def least(self, share, low=-inf, high=inf):
        ends = [end for end in (low, high) if abs(end) < inf]
        return min(self.risk(share, t) for t in (*SCORES, *ends) if low <= t <= high)

    def is_optimal(self, share, t):
        return self.risk(float(share), max(-30, min(30, float(t)))) <= self.least(float(share)) + 1e-9

    def excess(self, share, action):
        means = [(1 - float(share)) * neg + float(share) * pos for neg, pos in self.costs]
        return means[action] - min(means)

    def mistakes(self, regions=None):
        """The excess cost and the gap of each wrong action, over a grid of probabilities."""
        for share in (k / 23 for k in range(24)):
            for action, region in enumerate(regions or self.regions):
                if (excess := self.excess(share, action)) > 1e-9:
                    yield excess, self.least(share, *region) - self.least(share)


@pytest.mark.slow
@pytest.mark.parametrize(("keys", "costs", "regions", "flips"), PROBLEMS)
def test_what_is_said_of_binary_losses_agrees_with_brute_force(plan_file, keys, costs, regions, flips):
    taught = course(plan_file(section(keys, *MARGINS) + CLOSING))
    part = taught.sections[0]
    for phi, it in zip(MARGINS.values(), part["studies"], strict=True):
        truth, fit = BruteForce(phi, costs, regions, flips), it["fit"]
        assert it["calibrated"].holds == all(gap > 1e-6 for _, gap in truth.mistakes())
        if it["calibrated"].holds:
            assert all(excess <= it["bound"].subs(eps, gap) + 1e-3 for excess, gap in truth.mistakes())
            psi = plain(it["psi"].terms[-1]) if it["psi"] else sp.S.Zero
            assert all(psi.subs(theta, excess) <= gap + 1e-4 for excess, gap in truth.mistakes())
        else:
            low, high = regions[fit["action"]]
            assert truth.is_optimal(fit["eta"], fit["best"]["at"]) and low <= float(fit["best"]["at"]) <= high
            assert truth.excess(fit["eta"], fit["action"]) > 0 == truth.excess(fit["eta"], fit["rival"])
            assert bool(it["remedy"]) != bool(it["shared"])
        if it["remedy"]:
            mended = [(float(row[0][0].inf), float(row[0][0].sup)) for row in it["remedy"]["rows"]]
            assert all(gap > 1e-6 for _, gap in truth.mistakes(mended))
        for share, action in it["shared"]["needs"] if it["shared"] else ():
            assert truth.is_optimal(share, it["shared"]["best"]["at"])
            assert [other for other in range(len(costs)) if truth.excess(share, other) < 1e-9] == [action]
        assert all(truth.is_optimal(share, level) for share, level in dict((it["remedy"] or fit).items).get("cuts", ()))
        if it["noisy"] and it["noisy"]["minima"]["one_curve"]:
            assert truth.is_optimal(0.3, plain(it["noisy"]["results"]["minimizer"].terms[-1]).subs(eta, 0.3))
        if sums := it["uneven_sum"]:
            up, down = map(float, sums["weights"])
            assert up * flips[1] == pytest.approx(down * flips[0])
            for t, value in zip(map(float, sums["points"]), sums["values"], strict=True):
                assert float(value.terms[0]) == pytest.approx(up * phi(t) + down * phi(-t))
    for share, _ in part["problem"]["ties"]:
        assert sum(truth.excess(share, action) < 1e-9 for action in range(len(costs))) == 2
    documents = taught.documents()
    recheck(documents["handout"], samples=2)
    compile_with_pdflatex(documents["handout"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "loss", "said", "not_said"),
    [
        ('target = "cost(1/4)"', "logistic", [r"threshold at $t = -\log 3$", "rises strictly"], ["No other decoder"]),
        ('target = "cost(1/4)"', "hinge", ["No other decoder", "not with any decoder"], ["proposition}\nThis"]),
        ('target = "cost(1/4)"', "unhinged", ["falls without bound", "not with any decoder"], ["Take "]),
        ('target = "cost(1/4)"', "ramp", ["$t = -2$ is optimal at both"], ["is approached as"]),
        ('target = "cost(1/4)"', "probit", ["threshold at $t = -0.67448", "only with another decoder"], ["A_{1}"]),
        ('target = "abstain(3/4)"\ndecode = "band(-1, 1)"', "hinge", ["only with another decoder"], ["the band"]),
        ('target = "cost(1/4)"\nassume = "eta > 0.4"', "hinge", ["predicting positive in every case"], ["only for"]),
        ('decode = ["t <= 1", "t >= -1"]', "logistic", ["among other actions"], ["lies on a border"]),
        (
            'target = "cost(1/4)"\nassume = "eta > 0.6"',
            "hinge",
            ["if the assumption holds", "Unequal costs, with an assumption & Hinge & yes"],
            ["not calibrated"],
        ),
        ('target = "cost(1/4)"', "(1 - t)^2*exp(-t)", [r"$1$, or $t \to \infty$", "or the limits"], []),
        ('target = "cost(1/4)"', "squared-hinge", ["only with another decoder"], [r"\to \infty"]),
        ('target = "abstain(1/4)"\ndecode = "band(0, 1)"', "(1 - t^2)^2 - t", [r"1/4 \le \eta \le 3/4$."], [r"\pm"]),
        ('target = "abstain(1/4)"\ndecode = "band(-1/2, 1/2)"', "log", [r"abstaining for $0 \le q"], ["q < -1/2"]),
        ("target = [[0, 3], [1, 0]]", "log", ["action 1 for"], ["predicting"]),
        ("noise = 0.2", "sigmoid", ["is noise-tolerant", "stays at"], ["not calibrated"]),
        ("noise = 0.7", "exponential", ["falls as", r"a + b \ge 1"], ["rises strictly"]),
        ('target = "top(2)"\nclasses = 4', "softmax", ["is calibrated", "strictly proper"], ["compliant"]),
        ('target = "top(2)"\nclasses = 4', "1 - p[y]", [r"lead to action $\{1, 2\}$"], ["One can show"]),
        ('target = "absolute"\ndecode = "round"', "(s[1] - y)**2", ["median", "not calibrated"], []),
        ("", "deferral-cross-entropy", ["Asking an expert", "is calibrated"], []),
        ("target = [[0, 1, 4], [1, 0, 1], [2, 1, 0]]", "-log(p[y])", ["only with another decoder"], []),
        ("noise = 0.1", "-log(p[y])", ["(0.645, 0.22, 0.135)"], []),
        ("noise = 0.2", "1 - p[y]", ["is noise-tolerant", r"\frac{1 + 7\eta_{k}}{10}"], []),
    ],
)
def test_the_prose_follows_the_verdicts(written, keys, loss, said, not_said):
    documents = written(section(keys, loss) + CLOSING)
    body = documents["handout"].tex.partition(r"\begin{document}")[2]
    assert [words for words in said if words not in body] == []
    assert [words for words in not_said if words in body] == []
    assert "Question 1." in documents["solutions"].tex
    if "defer" not in loss:  # The checker draws one entry for each class.
        recheck(documents["handout"], samples=2, probabilities="p[" in loss)


@pytest.mark.slow
def test_definitions_and_lemmas_are_given_once_and_follow_the_notation(written):
    binary = section("noise = 0.2", "logistic") + section("noise = 0.1", "hinge")
    vectors = section('target = "top(2)"', "-log(p[y])", "softmax") + section("noise = 0.2", "1 - p[y]")
    text = f"[notation]\neta = '\\rho'\n{binary}{vectors}{CLOSING}"
    documents = written(text)
    tex = documents["handout"].tex
    for words in (r"\emph{gap}", r"\emph{noise-tolerant}", r"\emph{symmetric}", r"\emph{proper}", r"\emph{weight}"):
        assert tex.count(words) == 1
    assert "noise, part 2" in tex and r"\eta" not in tex + documents["solutions"].tex
    compile_with_pdflatex(documents["handout"])
    short = written(f"proofs = false\n{text}")["handout"]
    assert "proof" not in short.tex.partition(r"\begin{document}")[2] and r"\begin{proposition}" in short.tex
    compile_with_pdflatex(short)


@pytest.mark.slow
def test_the_worked_examples_of_vectors_have_the_right_costs(plan_file):
    (part,) = course(plan_file(section('target = "squared"\ndecode = "plug-in"\nclasses = 4', "-log(p[y])"))).sections
    for example in (part["problem"]["example"], part["problem"]["asked"]):
        costs = [sum(float(x) * (k - y) ** 2 for y, x in enumerate(example["eta"])) for k in range(4)]
        assert list(map(float, example["costs"])) == pytest.approx(costs)
        assert example["cheapest"] == [costs.index(min(costs)) + 1]
    assert part["problem"]["example"]["eta"] != part["problem"]["asked"]["eta"]


@pytest.mark.slow
def test_what_the_built_in_handout_says_in_its_own_words():
    for slope, price in ((2, sp.Rational(1, 3)), (4, sp.Rational(1, 5))):
        options = {"target": "abstain(d)", "decode": "band(-1/2, 1/2)", "params": {"d": "(0, 1)"}}
        assert symcal.analyze(f"max(0, 1 - t, 1 - {slope}*t)", **options).calibrated.holds_on == sp.FiniteSet(price)
    assert symcal.analyze("weighted-hinge", params={"w": 3}, noise=[[1, 0], [0.5, 0.5]]).calibrated.holds


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "exercise", "is_given_away"),
    [
        ('target = "cost(1/4)"', 'kind = "costs"\ncost = 0.25', True),
        ('target = "cost(1/4)"', 'kind = "abstention"\ncost = 0.25', False),
        ('target = "abstain(1/4)"\ndecode = "band(-1, 1)"', 'kind = "abstention"\ncost = 0.25', True),
        ("noise = [[0.9, 0.1], [0.3, 0.7]]", 'kind = "noise"\nnoise = [[0.9, 0.1], [0.3, 0.7]]', True),
        ("noise = [[0.9, 0.1], [0.3, 0.7]]", 'kind = "noise"\nnoise = [[0.7, 0.3], [0.1, 0.9]]', False),
    ],
)
def test_an_exercise_with_the_numbers_of_a_section_is_noticed(plan_file, keys, exercise, is_given_away):
    plan = read_plan(plan_file(section(keys, "logistic") + f'[[exercises]]\nloss = "logistic"\n{exercise}\n'))
    (item,) = plan.exercises
    assert bool(answering(item, item.losses[0], plan.sections)) == is_given_away


@pytest.mark.slow
def test_no_variant_takes_the_cost_of_a_section(plan_file):
    exercise = '[[exercises]]\nloss = "logistic"\nkind = "costs"\n'
    taught = course(plan_file(section('target = "cost(1/4)"', "logistic") + exercise))
    costs = {float(taught.exercises(variant)[0][0]["cost"]) for variant in range(1, 11)}
    assert len(costs) > 1 and 0.25 not in costs


@pytest.mark.slow
def test_a_minimizer_that_rises_only_between_the_ends_is_not_said_to_rank_every_class(written):
    loss = "min((1 - t)^2, (t + 5)^2)"  # At eta = 0 the score 5 is optimal, as well as -1.
    ranking = f'[[sections]]\nkind = "ranking"\nloss = "{loss}"\n'
    keys = 'target = "cost(1/4)"\ndecode = "threshold(-1/2)"\nassume = "eta > 0 and eta < 1"'
    tex = written(ranking + section(keys, loss) + CLOSING)["handout"].tex
    assert "always gets" not in tex and "any two probabilities" not in tex
    assert "$0$ and $1$ count too" in tex and "has the gap $0$ at an allowed" in tex


def test_the_takeaway_gives_the_range_of_bounded_scores(written):
    losses = '[losses]\nclipped = { loss = "squared", scores = [0, 1] }\n'
    tex = written(losses + section('target = "cost(1/4)"', "clipped") + CLOSING)["handout"].tex
    assert "Squared on $[0, 1]$ & not with any decoder" in tex


def test_the_takeaway_says_which_target_it_means(written):
    plain_one = '[[sections]]\nkind = "summary"\nlosses = ["hinge"]\n'
    tex = written(plain_one + section('target = "cost(1/4)"', "hinge") + CLOSING)["handout"].tex
    assert "Calibrated for the 0-1 error" in tex and "Hinge loss & yes" in tex
    assert "Unequal costs & Hinge & not with any decoder" in tex


@pytest.mark.parametrize(
    ("keys", "losses", "cause"),
    [
        ("", ["hinge"], r"sections\[1\].target: this is the 0-1 error"),
        ('target = "cost(c)"', ["hinge"], "write a number for c"),
        ('target = "abstain(1/4)"', ["hinge"], r"sections\[1\]: .*say when to abstain"),
        ('target = "cots(1/4)"', ["hinge"], "did you mean cost"),
        ("noise = true", ["hinge"], r"sections\[1\].noise: it must be"),
        ("noise = 0.2", ["hinge", "softmax"], "need a section each"),
        ('noise = 0.2\nloss = "hinge"', ["hinge"], "either loss or losses"),
        ("noise = 0.2\nclasses = 3", ["hinge"], "a binary loss has two classes"),
    ],
)
def test_a_mistake_is_named(plan_file, keys, losses, cause):
    with pytest.raises(InputError, match=cause):
        read_plan(plan_file(section(keys, *losses)))


def test_a_section_out_of_time_stops_the_handout(plan_file, tmp_path):
    with pytest.raises(Undecided, match=r"sections\[1\]"):
        symcal.handout(plan_file(section("noise = 0.2", "probit")), tmp_path / "out", timeout=1e-4)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["handout.tex", "closing.tex"])
def test_an_older_template_may_not_skip_the_section(plan_file, tmp_path, name):
    (tmp_path / "handouts").mkdir()
    (tmp_path / "handouts" / name).write_text("<% macro takeaway(part) %>Mine.<% endmacro %>")
    with pytest.raises(InputError, match=rf"sections\[1\].kind: .*{name} would ignore this"):
        course(plan_file(section('target = "cost(1/4)"', "hinge") + CLOSING), templates=tmp_path).documents()


def test_decimals_and_fractions_are_not_mixed(written):
    noise = "[[0.875, 0.125, 0], [0.01, 0.99, 0], [0.2, 0.3, 0.5]]"
    text = written(f'sections = [{{kind = "target", loss = "softmax", noise = {noise}, proofs = false}}]')[
        "handout"
    ].tex
    assert r"0.875 & 0.125 & 0 \\ 0.01 & 0.99 & 0 \\ 0.2 & 0.3 & 0.5" in text
    assert "(0.7, 0.2, 0.1)" in text and "(0.6345, 0.3155, 0.05)" in text
