"""Every answer of a quiz, against brute force on the loss and the numbers that its question shows."""

import re
from itertools import combinations

import numpy as np
import pytest

from symcal.documents.handouts import built_in_names
from symcal.documents.handouts.plan import EXERCISE_KEYS
from symcal.documents.handouts.quiz import BUILDERS
from tests.documents.handouts.quiz.minimizing import ETAS, FAR, GridVectorLoss, loss_of
from tests.documents.handouts.quiz.reading import formulas, questions, seen, value

LOSSES = """
[losses]
lopsided = { loss = "exp(-t)", neg = "2*exp(t)" }
weighted = { loss = "weighted-hinge", params = { w = "(0, oo)" } }
power = { loss = "(1 - q)^a", params = { a = "(0, 4]" } }
shifted = { loss = "(t - a)^2", params = { a = "[-1, 1]" } }
clipped = { loss = "(1 - t)^2", scores = ["-1/2", 2] }
centred = { loss = "exp(-s[y])", sum_to_zero = true }
gce = { loss = "gce", params = { r = "(0, 2]" } }
"""
EVERY_KIND = {
    "minimizer": 'loss = ["hinge", "lopsided", "(1 - q)^3", "clipped"]',
    "regions": 'loss = ["squared-hinge", "min(1, max(0, 1 - t))", "zero-one"]',
    "bayes-risk": 'loss = ["logistic", "sigmoid", "lopsided"]',
    "psi": 'loss = ["logistic", "max(0, 1 - t, 1 - 2*t)", "clipped"]',
    "calibration": 'loss = ["exp(-t) - t", "lopsided", "-t"]',
    "properness": 'loss = ["1 - sign(2*q - 1)", "(q <= 1/2)"]',
    "divergence": 'loss = ["log", "exponential"]',
    "costs": 'loss = ["logistic", "(1 - q)^3"]',
    "abstention": 'loss = ["matsushita", "lopsided"]',
    "noise": 'loss = ["logistic", "brier"]',
    "decode": 'loss = ["hinge", "sigmoid", "min(1, max(0, 1 - t))"]',
    "counterexample": 'loss = ["sigmoid", "1 - q"]',
    "parameter": 'loss = ["weighted", "shifted"]',
    "multiclass": 'loss = ["softmax", "crammer-singer", "lee-lin-wahba", "1 - p[y]", "centred"]',
    "text": "text = 'Why?'\nsolution = 'Because.'",
}
MORE_CLAIMS = {"proper": "power", "convex": "power", "minimizer_increasing": "gce"}


def numbers(text, pattern):
    return [value(group) for group in re.search(pattern, text).groups()]


def tie_order(text, classes):
    if listed := re.search(r"in the order ([\d, ]+)", text):
        return [int(label) - 1 for label in listed[1].split(",")]
    return list(range(classes))[:: 1 if "to the first class" in text else -1]


def can_win(text, vector, label):
    """Whether some optimal predictions decode to this class, counted from 0."""
    ends, order = [loss_of(text).bests(eta) for eta in vector], tie_order(text, len(vector))
    top = ends[label][1]
    return all(
        top > ends[k][0] or top == ends[k][0] and order.index(label) <= order.index(k) for k in order if k != label
    )


def switch(loss, cheapest):
    """The best prediction at the last probability at which the cheapest action changes."""
    steps = np.arange(600) + 0.5
    return loss.g((steps[np.flatnonzero(np.diff(np.argmin(cheapest(steps / 600), axis=0)))[-1]] + 0.5) / 600)


def asked_number(text):
    if "L(y, " in text:
        return GridVectorLoss(text).least(*numbers(text, r"\$\\eta = (.*?)\$"))
    loss = loss_of(text)
    if found := re.search(r"Find \$(.*?)\$", text):
        return value(found[1], **loss.functions)
    if "false positive" in text:
        positive, negative = numbers(text, r"positive costs \$(.*?)\$, a false negative \$(.*?)\$")
        return switch(loss, lambda eta: [positive * (1 - eta), negative * eta])
    if "abstain" in text:
        (cost,) = numbers(text, r"abstain at the cost \$(.*?)\$")
        return switch(loss, lambda eta: [eta, 0 * eta + cost, 1 - eta])
    if "flipped" in text:
        pos, neg, eta = numbers(
            text, r"flipped with probability \$(.*?)\$.*?probability \$(.*?)\$.*?probability \$(.*?)\$"
        )
        return loss.g(eta * (1 - pos) + (1 - eta) * neg)
    (vector,) = numbers(text, r"probabilities are \$(.*?)\$. Find the excess error")
    (winner,) = (label for label in range(len(vector)) if can_win(text, vector, label))
    return max(vector) - vector[winner]


def place_in(feedback):
    return {name: value(at) for name, at in re.findall(r"\$\\?(eta|theta|q|p|t) = ([\d./-]+)\$", feedback)}


def check_numerical(question):
    (right, *wrong), truth = question.answers, float(asked_number(question.text))
    places = int(re.search(r"to (\d) decimal places", question.text)[1])
    unit, blur = 10.0**-places, 2e-7

    def takes(answer, number, slack=1e-12):
        return abs(number - float(answer.text)) <= answer.tolerance + slack

    roundings = {round(truth + side * blur, places) for side in (1, -1)}
    assert takes(right, truth, blur) and all(takes(right, each) for each in roundings)
    assert not takes(right, max(roundings) + unit) and not takes(right, min(roundings) - unit)
    assert value(formulas(seen(question.element.findtext("generalfeedback/text")))[0]) == pytest.approx(
        truth, 1e-4, blur
    )
    for first, second in combinations(question.answers, 2):
        assert not takes(first, float(second.text), second.tolerance)
    for answer in wrong:
        if named := re.match(r"This is \$(.*?)\$", answer.feedback):
            slipped = value(named[1], **loss_of(question.text).functions, **place_in(answer.feedback))
            assert takes(answer, slipped, 1e-5), answer
        if named := re.match(r"This is the risk of \$(.*?)\$", answer.feedback):
            eta = numbers(question.text, r"\$\\eta = (.*?)\$")
            assert takes(answer, GridVectorLoss(question.text).risk(*eta, value(named[1])), 1e-9)


def formula_rows(question):
    loss, name = loss_of(question.text), re.search(r"formula gives \$(.*?)\$", question.text)[1]
    points = [{"eta": x, "theta": x, "q": y, "p": y} for x, y in zip(ETAS, np.roll(ETAS, 7), strict=True)]
    if condition := re.search(r"whenever \$(.*?)\$", question.text):
        points = [point for point in points if value(condition[1], **point)]

    def row(latex):
        return np.array([value(latex, **point, **loss.functions) for point in points], float)

    for answer in question.answers[1:]:
        (formula,), at = formulas(answer.text), place_in(answer.feedback)
        given, stated = re.search(r"it gives \$(.*?)\$, whereas \$(.*?)\$", answer.feedback).groups()
        named, true = stated.split(" = ")
        assert value(formula, **at) == pytest.approx(value(given), 1e-4, 1e-9)
        assert value(named, **loss.functions) == pytest.approx(value(true), 1e-4, 1e-6)
        assert value(given) != pytest.approx(value(true), 1e-4)
        if slip := re.match(r"This is \$(.*?)\$", answer.feedback):
            assert (
                np.isclose(row(slip[1]), row(formula), 1e-5, 1e-5).sum() >= len(points) - 1
            )  # g may be no point at 1/2
    return row(name), [row(*formulas(answer.text)) for answer in question.answers]


def minimizer_rows(question):
    loss, grid = loss_of(question.text), np.arange(-300, 301) / 100
    (eta,) = numbers(question.text, r"at \$\\eta = (.*?)\$")
    grid = np.append(
        grid[(grid >= loss.low) & (grid <= loss.high)],
        [x for x in [loss.g(eta)] if abs(x) < 3 and abs(100 * x - round(100 * x)) > 1e-4],
    )
    rows = [value(*formulas(a.text), **{loss.v: grid}) if "$" in a.text else grid > FAR for a in question.answers]
    return loss.is_best(eta, grid), rows


def parameter_rows(question):
    whole, name, claim = re.search(
        r"Let \$([^$]*)\$. For which of these \$\\?(\w+)\$ .* (\w+)( minimizer)?\?",
        question.text.replace(" minimizer?", "?"),
    ).groups()[:3]
    grid = np.array([x for x in (-1, -0.5, 0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3) if value(whole, **{name: x})])
    truth = [loss_of(question.text, **{name: x}).claims()[claim]() for x in grid]
    rows = [
        value(*formulas(a.text), **{name: grid}) if "$" in a.text else grid * 0 + ("all" in a.text)
        for a in question.answers
    ]
    return np.array(truth), rows


def is_true(text, choice):
    loss = loss_of(text)
    if "which predicted class" in text:
        (vector,), entries = numbers(text, r"probabilities are \$(.*?)\$"), value(*formulas(choice))
        top = max(tie_order(text, len(vector)), key=lambda label: entries[label])
        return all(map(loss.is_best, vector, entries)) and choice.endswith(f"class {top + 1}.")
    if label := re.search(r"can class (\d) be predicted", text):
        vector, label = value(*formulas(choice)), int(label[1]) - 1
        assert sum(vector) == pytest.approx(1)
        return vector[label] < max(vector) and can_win(text, vector, label)
    claims = loss.claims()
    if "calibrated" in choice:
        return claims["calibrated"]() != ("not calibrated" in choice) and compares(loss, *formulas(choice))
    if "not proper" in choice:
        eta = place_in(choice)["eta"]
        return not claims["proper"]() and loss.is_best(eta, eta) == ("although" in choice)
    return claims["proper"]() and claims["strictly"]() == ("is strictly" in choice)


def compares(loss, comparison):
    left, relation, right = re.split(" ([<=>]) ", comparison)
    left, right = (round(value(side, **loss.functions), 8) for side in (left, right))
    return {"<": left < right, "=": left == right, ">": left > right}[relation]


def evidence(text, answer):
    """The numbers that the feedback on a wrong choice states, each with its true value."""

    def said(pattern):
        return re.findall(pattern.replace("#", r"\$([^$]*)\$"), answer.feedback)

    def eta():
        return numbers(f"{answer.feedback} {text}", r"\$\\eta = (.*?)\$")[0]

    for risk, least in said("Its risk is #, whereas the least is #"):
        loss = GridVectorLoss(text)
        yield from ((risk, loss.risk(eta(), value(*formulas(answer.text)))), (least, loss.least(eta())))
    for at, least in said("# attains the least risk, which is #"):
        yield from ((least, loss_of(text).risk(eta(), value(at[4:]))), (least, loss_of(text).H(eta())))
    for at, risk, least in said("At # the risk is #, whereas its infimum is #"):
        yield from ((risk, loss_of(text).risk(eta(), value(at[4:]))), (least, loss_of(text).H(eta())))
    for honest, least in said("has the risk #, and the infimum is #"):
        yield from ((honest, loss_of(text).risk(eta(), eta())), (least, loss_of(text).H(eta())))
    for equation in (each for pair in said("Here # and #") for each in pair):
        named, stated = equation.split(" = ")
        yield stated, value(named, **loss_of(text).functions)
    for label, best, given in said(r"For class (\d), # is optimal and # is not"):
        probability = numbers(text, r"probabilities are \$(.*?)\$")[0][int(label) - 1]
        yield given, value(*formulas(answer.text))[int(label) - 1]
        assert loss_of(text).risk(probability, value(best)) == pytest.approx(loss_of(text).H(probability), 1e-4, 1e-4)


def check_multichoice(question):
    text = question.text
    assert len({answer.text for answer in question.answers}) == len(question.answers) > 1
    ways = {"Which formula": formula_rows, "minimize this risk at": minimizer_rows, "which of these": parameter_rows}
    if way := next((way for words, way in ways.items() if words in text), None):
        truth, rows = way(question)
        truths = [np.allclose(row * 1.0, truth * 1.0, 1e-5, 1e-6) for row in rows]
        assert not any(np.allclose(first * 1.0, second * 1.0) for first, second in combinations(rows, 2))
    elif "Is it calibrated" in text:
        truths = [(answer.text == "Yes.") == GridVectorLoss(text).is_calibrated() for answer in question.answers]
    elif "L(y, " in text:
        (eta,), least = numbers(text, r"\$\\eta = (.*?)\$"), asked_number(text)
        truths = [GridVectorLoss(text).risk(eta, value(*formulas(a.text))) < least + 1e-9 for a in question.answers]
    else:
        truths = [is_true(text, answer.text) for answer in question.answers]
    assert truths == [answer.fraction == 100 for answer in question.answers]
    for answer in question.answers[1:]:
        for stated, true in evidence(text, answer):
            assert value(stated) == pytest.approx(true, 1e-4, 1e-4), answer


def check(found):
    for question in found:
        try:
            shown = seen(" ".join(question.element.itertext()))
            assert not re.search(r"Exercise|as above|\?\?|\[U\+", shown)
            assert seen(question.element.findtext("generalfeedback/text"))
            if question.form != "essay":
                assert [answer.fraction for answer in question.answers] == [100] + [0] * len(question.answers[1:])
                assert all(answer.feedback for answer in question.answers[1:])
                (check_numerical if question.form == "numerical" else check_multichoice)(question)
        except Exception as error:
            error.add_note(f"{question.text}\n" + "\n".join(map(str, question.answers)))
            raise
    assert len({(each.category, each.text, *each.answers[:1]) for each in found}) == len(found) > 0


def with_a_wrong_key(question):
    """The key one unit off, or the full marks on the next choice."""
    if question.form == "numerical":
        right, *wrong = question.answers
        yield question._replace(answers=[right._replace(text=str(float(right.text) + 2 * right.tolerance)), *wrong])
    elif question.form == "multichoice":
        right, other, *rest = question.answers
        yield question._replace(answers=[right._replace(text=other.text), other._replace(text=right.text), *rest])


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_every_answer_of_a_built_in_handout(quiz_of, name):
    check(found := questions(quiz_of(name)))
    for question in found:
        for faulty in with_a_wrong_key(question):
            with pytest.raises(AssertionError):
                check([faulty])


@pytest.mark.filterwarnings("ignore:.*the solution is a general proof")
@pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=[] if kind == "costs" else pytest.mark.slow) for kind in EVERY_KIND],
)
def test_every_answer_of_each_kind(quiz, kind, monkeypatch):
    # One variant for each loss: the built-in handouts try the later ones.
    monkeypatch.setattr("symcal.documents.handouts.quiz.MOST_TRIED", max(1, EVERY_KIND[kind].count('"') // 2))
    check(questions(quiz(f'{LOSSES}[[exercises]]\nkind = "{kind}"\n{EVERY_KIND[kind]}')))


@pytest.mark.slow
@pytest.mark.parametrize(("claim", "loss"), MORE_CLAIMS.items())
def test_every_answer_on_the_other_claims_of_a_family(quiz, claim, loss):
    check(questions(quiz(f'{LOSSES}[[exercises]]\nkind = "parameter"\nclaim = "{claim}"\nloss = "{loss}"')))


def test_no_slip_speaks_of_the_minimizer_where_there_are_several(quiz):
    *_, asked = questions(quiz('[[exercises]]\nkind = "bayes-risk"\nloss = "max(0, 1 - t, 1 - 4*t)"\neta = 0.2'))
    assert asked.answers[1:] and not any("g(" in answer.feedback for answer in asked.answers)


def test_a_limit_from_one_side_is_not_offered_as_its_point(quiz):
    (asked,) = questions(quiz('[[exercises]]\nkind = "decode"\nloss = "(t <= 0) + t^2"\neta = [0.2, 0.45, 0.35]'))
    assert (asked.form, asked.answers[0].text) == ("numerical", "0.250")


@pytest.mark.slow
def test_no_accepted_number_is_the_divergence_with_its_arguments_swapped(quiz):
    *_, asked = questions(quiz('[[exercises]]\nkind = "divergence"\nloss = "log"\neta = 0.6'))
    assert [answer.text for answer in asked.answers[:2]] == ["0.0201", "0.0204"]
    assert "which rounds to $0.0201$" in seen(asked.element.findtext("generalfeedback/text"))


@pytest.mark.slow
def test_a_fraction_that_its_formula_hides_is_shown_as_one(quiz):
    *_, asked = questions(quiz('[[exercises]]\nkind = "bayes-risk"\nloss = "sigmoid"\neta = 0.5'))
    assert seen(asked.element.findtext("generalfeedback/text")).startswith("The answer is $0.5$.")


@pytest.mark.slow
def test_the_right_choice_does_not_stand_out(quiz):
    exercises = [("minimizer", "(2 - t)^2"), ("bayes-risk", "hinge"), ("counterexample", "hinge")]
    found = questions(quiz("".join(f'[[exercises]]\nkind = "{kind}"\nloss = "{loss}"\n' for kind, loss in exercises)))
    minimizer, risk, *counterexamples = (each for each in found if each.form == "multichoice")
    assert len({"(" in answer.text for answer in minimizer.answers[:2]}) == 1
    assert len({answer.text.split(r"\min")[0] for answer in risk.answers if r"\min" in answer.text}) == 1
    assert r"\frac{g(\eta)}{2}" in minimizer.answers[2].feedback and r"2\,H(\eta)" in risk.answers[2].feedback
    entries = [[sorted(value(*formulas(answer.text))) for answer in each.answers] for each in counterexamples]
    assert {right in wrong for right, *wrong in entries} == {True, False}


@pytest.mark.slow
def test_the_feedback_defines_what_the_question_did_not_and_names_an_infinite_risk(quiz):
    (asked,) = questions(quiz('[[exercises]]\nkind = "calibration"\nloss = "-t"\neta = 0.8'))
    assert seen(asked.element.findtext("generalfeedback/text")).startswith(r"We write $g(\eta)$ for the scores")
    assert asked.answers[1].feedback.startswith("The Bayes risk must be finite.")


def test_every_kind_has_questions_and_is_checked():
    assert set(BUILDERS) == set(EVERY_KIND) == set(EXERCISE_KEYS)


def test_the_brute_force_notices_a_wrong_key(quiz):
    found = questions(quiz('[[exercises]]\nkind = "bayes-risk"\nloss = "exponential"'))
    assert {question.form for question in found} == {"multichoice", "numerical"}
    for question in found:
        with pytest.raises(AssertionError):
            check([question._replace(text=question.text.replace("e^{-t}", "3e^{-t}"))])
