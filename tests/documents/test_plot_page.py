"""The interactive figure in a browser, against the engine."""

import re
from fractions import Fraction

import pytest

import symcal
from tests.documents.browser import PROGRAM

pytestmark = [pytest.mark.slow, pytest.mark.skipif(PROGRAM is None, reason="Chromium is not installed")]


def rows(browser):
    return browser.value("[...document.querySelectorAll('dd')].map(row => row.textContent)")


def numbers(text):
    return [Fraction(number) for number in re.findall(r"-?[\d./]+", text.replace("−", "-"))]


def on_screen(browser, selector, across=0.5, down=0.5):
    box = browser.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def mark(browser, panel):
    """The middle of the last moving mark."""
    return on_screen(browser, f"[data-panel={panel}] path:last-child")


def test_the_slider_moves_all_panels_to_the_values_of_the_engine(browser, tmp_path):
    report = symcal.analyze("log(1 + exp(-t)) + (1 - t)^2/10", timeout=120)
    report.plot(path := tmp_path / "page.html")
    browser.open(path)
    browser.press("Tab")
    browser.press("Home")
    seen = []
    for steps, eta in ((10, Fraction(1, 10)), (23, Fraction(33, 100)), (47, Fraction(4, 5))):
        browser.press("ArrowRight", steps)
        best, risk, shown = float(report.minimizer(eta)), float(report.bayes_risk(eta)), rows(browser)
        assert [numbers(row)[0] for row in shown[:3]] == pytest.approx([eta, best, risk], rel=5e-4)
        assert shown[3] == ("predicting positive" if best > 0 else "predicting negative")
        places = [*mark(browser, "minimizer"), *mark(browser, "bayes_risk")]
        places += on_screen(browser, "[data-panel=risk] path")
        seen.append(zip([float(eta), best, float(eta), risk, best, risk], places, strict=True))
    # Each coordinate on the screen is an affine function of the engine's value.
    for (a, x), (b, y), (c, z) in zip(*seen, strict=True):
        assert abs(z - x) > 3 and y == pytest.approx(x + (z - x) * (b - a) / (c - a), abs=0.3)
    target = mark(browser, "bayes_risk")
    browser.press("Home")
    browser.drag(on_screen(browser, "[data-panel=bayes_risk]"), target)
    assert rows(browser)[0] == "0.8"


def test_the_point_moves_in_the_simplex_by_key_and_by_finger(browser, tmp_path):
    report = symcal.analyze("weston-watkins", timeout=120)
    report.plot(path := tmp_path / "page.html")
    browser.open(path, 360, 700, is_phone=True)
    assert browser.value("document.documentElement.scrollWidth") <= 360
    start, first = mark(browser, "simplex"), rows(browser)
    browser.press("Tab")
    for key, times, expected in (("ArrowUp", 4, "(0.35, 0.25, 0.4)"), ("ArrowLeft", 9, "(0.6, 0, 0.4)")):
        browser.press(key, times)
        eta, prediction, risk, decoded, _ = rows(browser)
        assert eta == expected
        assert report.regret(numbers(eta), numbers(prediction)) == 0
        assert numbers(risk) == [report.bayes_risk(numbers(eta))]
        assert numbers(prediction)[int(numbers(decoded)[0]) - 1] == max(numbers(prediction))
    browser.swipe(mark(browser, "simplex"), start)
    assert rows(browser) == first


def test_figures_in_one_page_move_apart(browser, tmp_path):
    pieces = [symcal.analyze(loss).plot(only="risk")._repr_html_() for loss in ("hinge", "squared")]
    (path := tmp_path / "two.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{''.join(pieces)}", "utf-8")
    browser.open(path)
    browser.press("Tab", 2)
    browser.press("ArrowLeft", 45)
    shown = rows(browser)
    assert (shown[:3], shown[5:8]) == (["0.7", "1", "0.6"], ["0.25", "−0.5", "0.75"])
