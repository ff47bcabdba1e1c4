"""The web pages of the built-in handouts in a browser, against the engine."""

import base64
import math
import re
import shutil
import subprocess
from fractions import Fraction
from functools import cache

import pytest

import symcal
from symcal.documents import read_options
from symcal.documents.handouts import built_in_names, web
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from tests.documents.browser import PROGRAM

pytestmark = [
    pytest.mark.skipif(PROGRAM is None, reason="Chromium is not installed"),
    pytest.mark.filterwarnings("error::UserWarning"),
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    @cache
    def build(name):
        plan, path = read_plan(name), tmp_path_factory.mktemp("page") / "handout.html"
        path.write_bytes(web.contents(Course(plan, read_options(**plan.options), 1, None), path)[path])
        return path

    return build


def each(browser, selector, expression):
    return browser.value(f"[...document.querySelectorAll('{selector}')].map(it => {expression})")


def readings(browser):
    return each(browser, ".symcal-figure", "[...it.querySelectorAll('dd')].map(row => row.textContent)")


def numbers(text):
    return [Fraction(number) for number in re.findall(r"-?[\d./]+", text.replace("−", "-"))]


def enter(browser, box, tab):
    """By keyboard from the first button of a box to the control of one of its figures, whose place is returned."""
    browser.value(f"document.querySelectorAll('.playground')[{box}].querySelector('input').focus()")
    browser.press("ArrowRight", tab)
    browser.press("Tab")
    return each(browser, ".symcal-figure", "it.contains(document.activeElement)").index(True)


def test_the_slider_works_by_keyboard_on_a_phone_and_shows_the_values_of_the_engine(browser, page, plan_file):
    browser.open(page(plan_file('[[sections]]\nkind = "summary"\nlosses = ["squared"]')), 375, 700, is_phone=True)
    browser.value("document.querySelector('input').focus()")
    browser.press("ArrowLeft", 3)
    eta, report = Fraction(67, 100), symcal.analyze("squared")
    assert [numbers(row) for row in readings(browser)[0][:3]] == [
        [eta],
        [report.minimizer(eta)],
        [report.bayes_risk(eta)],
    ]
    assert browser.value("document.documentElement.scrollWidth") == 375


@pytest.mark.slow
def test_each_slider_shows_the_values_of_the_engine_and_moves_no_other_figure(browser, page):
    browser.open(page("surrogate-calibration"))
    assert each(browser, ".pane", "it.checkVisibility()") == [True, False, False, True, True]
    for tab, (loss, steps) in enumerate((("logistic", 7), ("exponential", 4), ("hinge", 2))):
        before, marks = readings(browser), each(browser, ".symcal-figure", "it.querySelector('g').innerHTML")
        assert enter(browser, 0, tab) == tab
        browser.press("Home")
        browser.press("ArrowRight", steps)
        after, eta, report = readings(browser), Fraction(steps, 100), symcal.analyze(loss)
        expected = [eta, float(report.minimizer(eta)), float(report.bayes_risk(eta))]
        assert [numbers(row)[0] for row in after[tab][:3]] == pytest.approx(expected, rel=5e-4)
        moved = each(browser, ".symcal-figure", "it.querySelector('g').innerHTML")
        assert [place for place in range(5) if (after[place], moved[place]) != (before[place], marks[place])] == [tab]
        assert each(browser, ".pane", "it.checkVisibility()")[:3] == [place == tab for place in range(3)]


@pytest.mark.slow
@pytest.mark.parametrize(("box", "loss"), [(0, "squared"), (1, "logistic"), (2, "hinge")])
def test_the_simplex_agrees_with_the_binary_loss_class_by_class(browser, page, box, loss):
    browser.open(page("one-versus-rest"))
    place, report = enter(browser, box, 1), symcal.analyze(loss)
    browser.press("ArrowUp", 4)
    shown = readings(browser)[place]
    eta, scores, risk = map(numbers, shown[:3])
    assert eta == [Fraction(7, 20), Fraction(1, 4), Fraction(2, 5)]
    assert scores == pytest.approx([float(report.minimizer(share)) for share in eta], rel=5e-4)
    assert risk == pytest.approx([sum(float(report.bayes_risk(share)) for share in eta)], rel=5e-4)
    assert (shown[3] == shown[4] == "class 3") == report.ovr_consistent.holds


@pytest.mark.slow
def test_the_figure_of_a_target_has_its_costs_and_noise(browser, page, plan_file):
    keys = 'target = "cost(1/4)"\nnoise = [[1, 0], ["1/2", "1/2"]]\nlosses = ["logistic", "sigmoid"]'
    browser.open(page(plan_file(f'[[sections]]\nkind = "target"\n{keys}')))
    place = enter(browser, 0, 0)
    browser.press("ArrowLeft", 10)
    eta, score, _, decoded, best = readings(browser)[place]
    assert eta == "0.6" and numbers(score) == pytest.approx([math.log(0.3 / 0.7)], rel=5e-4)
    assert decoded.startswith("predicting negative") and best == "predicting positive"


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_a_phone_needs_no_sideways_scrolling_and_no_font_of_its_own(browser, page, name):
    browser.open(page(name), 360, 700, is_phone=True)
    assert browser.value("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    assert set(each(browser, "label", "(it.click(), document.documentElement.scrollWidth)")) == {360}
    assert all(each(browser, 'a[href^="#"]', "document.getElementById(it.hash.slice(1)) !== null"))
    assert min(each(browser, "img", "it.naturalWidth")) > 0


@pytest.mark.slow
def test_a_folded_proof_is_printed(browser, page):
    browser.open(page("one-versus-rest"))
    each(browser, "summary", "it.click()")
    assert each(browser, ".proof", "it.checkVisibility()") == [False]
    assert base64.b64decode(browser.call("Page.printToPDF")["data"]).startswith(b"%PDF")
    assert each(browser, ".proof", "it.checkVisibility()") == [True]


@pytest.mark.slow
def test_a_sign_between_words_has_a_space_on_both_sides(browser, page, plan_file):
    text = r"\[ \text{excess error} \le \text{excess loss} \]"
    browser.open(page(plan_file(f"[[sections]]\nkind = 'text'\ntext = '{text}'")))
    first, sign, second = each(browser, "mtext, mo", "it.getBoundingClientRect().toJSON()")
    assert second["left"] - sign["right"] == pytest.approx(sign["left"] - first["right"], abs=0.5)
    assert second["left"] - sign["right"] > 3


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_a_table_that_scrolls_on_a_screen_is_printed_whole(browser, page, plan_file, tmp_path):
    text = r"\begin{center}\begin{tabular}{ll} " + "m" * 62 + r" & last \end{tabular}\end{center}"
    browser.open(page(plan_file(f"[[sections]]\nkind = 'text'\ntext = '{text}'")))
    (path := tmp_path / "printed.pdf").write_bytes(base64.b64decode(browser.call("Page.printToPDF")["data"]))
    assert "last" in subprocess.check_output(["pdftotext", path, "-"], text=True)
