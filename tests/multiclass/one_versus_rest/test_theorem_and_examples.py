import pickle
from itertools import permutations

import pytest
import sympy as sp

import symcal
from symcal.documents import derivation, read_options
from symcal.documents.derivations.one_versus_rest import worked
from tests.documents.checks import compile_with_pdflatex, recheck

ESCAPING = "(1 - t)^2 if abs(t) <= 1 else (1 - sign(t)/5 - 4/(5*t))^2 + (abs(t) - 1)/t^2"


@pytest.mark.parametrize(
    ("loss", "options", "failing", "consistent"),
    [
        ("squared", {"scores": (-1, 1)}, [], True),
        ("squared", {}, [], True),
        ("-log(q)", {}, [], True),
        ("logistic", {}, ["unique", "increasing", "confined"], True),
        ("logistic", {"probabilities": (0.1, 0.9)}, [], True),
        ("logistic", {"probabilities": (0.1, 0.9), "scores": (-3, 3)}, [], True),
        ("logistic", {"probabilities": (0.1, 0.9), "scores": (-2, 2)}, ["increasing"], True),
        ("dwd", {"probabilities": (0.1, 0.9)}, ["unique", "increasing"], True),
        ("hinge", {"probabilities": (0.1, 0.45)}, ["increasing"], False),
        ("(1 - t)^2 if t < 1 else 5", {"scores": (-1, 1), "probabilities": (0.1, 0.9)}, ["continuous"], True),
        (ESCAPING, {}, ["confined"], False),
    ],
)
def test_the_hypotheses_are_apart_from_consistency(loss, options, failing, consistent):
    report = symcal.analyze(loss, **options)
    assert [name for name, check in report.ovr_hypotheses.proof.checks.items() if not check.holds] == failing
    assert report.ovr_hypotheses.holds is (not failing)
    assert bool(report.ovr_hypotheses.witness) is bool(failing)
    assert report.ovr_consistent.holds is consistent


@pytest.mark.parametrize(
    ("loss", "options", "reason"),
    [
        ("logistic", {}, "It holds if eta is kept away from 0 and 1."),
        ("logistic", {"probabilities": (0, 0.9)}, "It holds if eta is kept away from 0."),
        ("3*exp(-t)", {"neg": "(1 + t)^2"}, "It holds if eta is kept away from 1."),
        ("dwd", {}, "At eta = 1/2, both t = -1/2 and t = 1/2 are optimal."),
    ],
)
def test_the_reason_says_when_only_certainty_breaks_the_hypotheses(loss, options, reason):
    verdict = symcal.analyze(loss, **options).ovr_hypotheses
    assert (verdict.holds, verdict.reason) == (False, reason)
    assert "eta" in verdict.witness


def test_the_proof_of_the_hypotheses_is_data_about_this_loss():
    first, second = (symcal.analyze(loss).ovr_hypotheses.proof for loss in ("squared", "(1 - t)^4"))
    assert first.holds and second.holds and first != second
    assert pickle.loads(pickle.dumps(first)) == first


def test_a_limit_from_one_side_does_not_tie_with_its_point():
    report = symcal.analyze("(t <= 0) + t^2", neg="(t >= 0) + t^2")
    found = report.example("0.2,0.7,0.1")
    assert (found.prediction, found.decoded) == ((0, 0, 0), 2)
    assert worked(report, found)["tied"] == 1


@pytest.mark.parametrize("given", [(0.9, 0.1), (0.5, 0.5), (0, 2), (0.1,), "01", 3, ("low", 1)])
def test_a_bad_interval_is_refused(given):
    with pytest.raises(symcal.InputError, match="probabilities"):
        symcal.analyze("squared", probabilities=given)


@pytest.mark.parametrize(
    ("loss", "eta", "scores", "decoded", "excess"),
    [
        ("squared", "0.6,0.3,0.1", (0.2, -0.4, -0.8), 1, 0),
        ("logistic", (0.5, 0.3, 0.2), (0, -0.8473, -1.3863), 1, 0),
        ("hinge", (0.25, 0.40, 0.35), (-1, -1, -1), 1, sp.Rational(15, 100)),
        ("hinge", (0.2, 0.5, 0.3), (-1, -1, -1), 1, sp.Rational(3, 10)),
        ("hinge", (0, 1), (-1, 1), 2, 0),
        ("logistic", (0, 0.5, 0.5, 0), (-sp.oo, 0, 0, -sp.oo), 2, 0),
    ],
)
def test_worked_examples(loss, eta, scores, decoded, excess):
    example = symcal.analyze(loss).example(eta)
    assert list(map(float, example.prediction)) == pytest.approx(list(map(float, scores)), abs=5e-5)
    assert (example.decoded, example.excess) == (decoded, excess)


def test_the_tie_rule_decides():
    hinge = symcal.analyze("hinge")
    assert [hinge.example("0.25,0.4,0.35", ties=ties).decoded for ties in ("first", "last", "2,1,3")] == [1, 3, 2]
    with pytest.raises(symcal.InputError, match="add up to 1"):
        hinge.example("0.5,0.3,0.1")
    with pytest.raises(symcal.InputError, match="ties must be"):
        hinge.example("0.5,0.3,0.2", ties="1,2")


@pytest.mark.parametrize("loss", ["hinge", "sigmoid", "(1 + t)^2", ESCAPING])
def test_every_tie_rule_is_defeated_in_friendly_fractions(loss):
    report = symcal.analyze(loss)
    for order in permutations((1, 2, 3)):
        found = report.counterexample(ties=order)
        assert sum(found.eta) == 1 and all(entry.q <= 20 for entry in found.eta)
        assert found.excess == max(found.eta) - found.eta[found.decoded - 1] > 0
        assert found.decoded == next(k for k in order if found.prediction[k - 1] == max(found.prediction))
        for probability, score in zip(found.eta, found.prediction, strict=True):
            assert score.is_infinite or score in report.minimizers(probability)


def test_counterexamples_start_at_the_fewest_classes_that_fail():
    assert symcal.analyze("logistic", scores=(-2, 2), classes=8).counterexample() is None
    assert len(symcal.analyze("logistic", scores=(-2, 2), classes="K").counterexample().eta) == 9
    assert symcal.analyze("hinge", classes=1000).counterexample(ties="last").decoded == 1000


@pytest.mark.parametrize(
    ("loss", "options", "shown", "words"),
    [
        ("squared", {}, {"self_contained": True}, "So the theorem applies"),
        ("exponential", {}, {"only": "ovr_hypotheses"}, "it applies on every closed interval"),
        ("logistic", {"classes": "K"}, {"eta": "0.5,0.3,0.2"}, "-0.8473"),
        ("hinge", {}, {"eta": "0.25,0.4,0.35", "ties": "3,1,2"}, "in the order 3, 1, 2"),
        ("dwd", {"classes": 12}, {"only": "ovr_hypotheses,ovr_delta"}, "sufficient, not necessary"),
        ("1 - t", {}, {}, "it is not defined"),
    ],
)
@pytest.mark.slow
def test_the_derivation(loss, options, shown, words):
    document = derivation(symcal.analyze(loss, timeout=None, **options), read_options(**shown))
    assert words in document.tex
    recheck(document)
    compile_with_pdflatex(document)
