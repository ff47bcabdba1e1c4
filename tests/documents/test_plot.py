"""Figures alone, and what an interactive figure holds."""

import json
from html.parser import HTMLParser

import pytest
import sympy as sp

import symcal
from symcal.decision.inequalities import contains
from symcal.documents.plots import optima, selection, stops
from symcal.documents.plots.curves import Axes, Plot, PlotLine
from symcal.documents.plots.polygons import SimplexPart
from symcal.documents.plots.stops import written, written_apart
from symcal.errors import InputError, Undecided
from symcal.report.workbench import Workbench


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        (stored,) = (attributes["data-stops"] for _, attributes in self.tags if "data-stops" in attributes)
        self.rows = {stop["values"][0]: stop["values"][1:] for stop in json.loads(stored)}

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def rows_of(loss, **options):
    return Parsed(symcal.analyze(loss, timeout=120, **options).plot()._repr_html_()).rows


def figure(report, name):
    return selection.makers(report, [name])[name](report)


@pytest.mark.parametrize("suffix, start", [(".pdf", b"%PDF"), (".svg", b"<svg"), (".PNG", b"\x89PNG")])
def test_formats(tmp_path, suffix, start):
    symcal.analyze("hinge").plot(path := tmp_path / f"hinge{suffix}", "loss,psi")
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize(
    "loss, options, name, keywords, message",
    [
        ("hinge", {}, "a.tex", {}, "must end in one of .pdf, .svg, .png, .html"),
        ("hinge", {}, "a.pdf", {"only": "minimiser"}, "did you mean minimizer"),
        ("hinge", {}, "a.pdf", {"only": "simplex"}, "three classes"),
        ("hinge", {}, "a.pdf", {"title": "Hinge"}, "title is for the .html page"),
        ("sigmoid", {}, "a.pdf", {"only": "minimizer"}, "on no interval of eta is the least risk attained"),
        ("exp(-a*t)", {"params": {"a": "a > 0"}}, "a.html", {}, "a value for every parameter, and a has none"),
        ("crammer-singer", {"classes": "K"}, "a.pdf", {}, "a number of classes"),
        ("crammer-singer", {"classes": 4}, "a.html", {}, "three classes"),
    ],
)
def test_refusals(tmp_path, loss, options, name, keywords, message):
    with pytest.raises(InputError, match=message):
        symcal.analyze(loss, **options).plot(tmp_path / name, **keywords)
    assert not list(tmp_path.iterdir())


def test_a_bayes_risk_beyond_floats_is_not_called_infinite():
    with pytest.raises(Undecided, match="too large"):
        figure(symcal.analyze("exp(1000)*exp(-t)"), "bayes_risk")


def test_a_figure_that_does_not_exist_is_left_out_with_a_warning():
    report = symcal.analyze("sigmoid")
    with pytest.warns(UserWarning, match="minimizer is left out"):
        figures = selection.made(report, selection.makers(report, ()), needs_all=False)
    assert list(figures) == ["loss", "risk", "bayes_risk", "psi"]


@pytest.mark.parametrize(
    "loss, options, reach",
    [
        ("hinge", {"target": "cost(1/4)"}, 0.75),
        ("logistic", {"noise": "1/5"}, 1),
        ("crammer-singer", {"target": "abstain(2/5)", "decode": "margin(1/2)"}, 1),
    ],
)
def test_psi_is_that_of_the_target(loss, options, reach):
    report = symcal.analyze(loss, timeout=120, **options)
    plot = figure(report, "psi")
    assert plot.x_range == (0, reach)
    (stroke,) = plot.lines[0].strokes
    for x, y in stroke[::8]:
        assert y == pytest.approx(float(report.psi(x)), abs=1e-9)


@pytest.mark.parametrize(
    "number, text",
    [("7/10", "0.7"), ("-1/3", "−1/3"), ("-oo", "−∞"), ("log(7/3)", "≈0.8473"), ("0.5", "≈0.5000"), ("100", "100")],
)
def test_only_an_exact_number_is_written_as_one(number, text):
    assert written(sp.sympify(number)) == text


def test_the_page_has_a_stop_wherever_something_changes():
    rows = rows_of("hinge", target="cost(1/3)")
    both = "predicting negative or predicting positive"
    assert rows["1/3"] == ["−1", "2/3", "predicting negative", both]
    assert rows["0.4"] == ["−1", "0.8", "predicting negative, which is not best", "predicting positive"]
    assert rows["0.5"] == ["[−1, 1]", "1", f"{both}, not all of which are best", "predicting positive"]
    assert rows["1"][0] == "[1, ∞)"


@pytest.mark.filterwarnings("ignore:the figure")
def test_a_limit_is_not_called_a_minimizer():
    assert rows_of("sigmoid")["0.7"][0] == "none; the least risk is approached towards ∞"
    assert rows_of("1 - t")["0.2"][1:3] == ["−∞", "nothing, since the risk falls without bound"]
    assert rows_of("1 - t")["0.2"][0] == "none; the risk falls without bound towards −∞"


def test_numbers_that_differ_are_written_differently():
    assert written_apart([sp.Rational(n, 10**5) for n in (50000, 50001, 70001)]) == ["0.5", "0.50001", "≈0.7000"]
    assert written_apart([sp.Float(1.00002), sp.Float(1.00004), sp.oo]) == ["≈1.00002", "≈1.00004", "∞"]
    assert written_apart([sp.Float(0.3 + 1e-9), sp.Float(0.3)], 6) == ["≈0.3000"] * 2
    assert written(10**6 + sp.log(2)) == "≈1000000.69"


@pytest.mark.parametrize("eta, ends", [("0", [(0, 2)]), ("1/2", [(2, 0), (0, 2)]), ("1", [(2, 0)])])
def test_only_tangents_are_drawn_as_tangents(eta, ends):
    analysis = Workbench(symcal.analyze("hinge")).analysis
    at = analysis.number(sp.Rational(eta))
    line = stops._on_the_bayes_risk(analysis, analysis.envelope.at(at), at)
    assert [(left[1], right[1]) for left, right in line.strokes] == ends


@pytest.mark.parametrize("loss, far", [("exp(-50*t)", 0.01386), ("log(1 + exp(8 - t))", 9.099)])
def test_the_risk_is_drawn_at_the_scale_of_its_minimizers(loss, far):
    plot = figure(symcal.analyze(loss), "risk")
    assert plot.lines[2].minima[0][0][0] == pytest.approx(far, rel=1e-3)
    assert far < plot.x_range[1] < 5 * far


def test_jumps_cusps_and_open_ends_are_drawn():
    step = symcal.analyze("Piecewise((1000.01, t <= 0), (1000, True))")
    line = figure(step, "loss").lines[0]
    assert (line.dots, line.holes) == (((0, 1000.01),), ((0, 1000),))
    assert figure(step, "minimizer").lines[0].holes == ((0, 0), (0.5, 0), (1, 0))
    cusp = figure(symcal.analyze("abs(1 - t)^(1/8)"), "loss").lines[0]
    assert not cusp.holes and min(y for run in cusp.strokes for _, y in run) == 0
    drop = symcal.analyze("-log(q)", neg="Piecewise((-1, Eq(q, 0)), (-log(1 - q), True))")
    line = figure(drop, "bayes_risk").lines[0]
    assert (line.dots, line.holes) == (((0, -1),), ((0, 0),))


def test_text_stays_text(tmp_path):
    title = "</script><b id='x'>\"A & B\" {{ 1 + 1 }} $5"
    symcal.analyze("hinge").plot(path := tmp_path / "page.html", "risk", title=title)
    page = Parsed(path.read_text("utf-8"))
    assert page.text.count(title) == 2
    assert [tag for tag, _ in page.tags if tag in ("b", "script")] == ["script"]
    assert not any("id" in attributes or "src" in attributes for _, attributes in page.tags)


@pytest.mark.slow
def test_the_errors_of_crammer_and_singer_lie_where_no_class_has_a_majority():
    for point in optima.lattice(symcal.analyze("crammer-singer", timeout=120)).values():
        assert (point.optimum.excess != 0) == (max(point.eta) <= sp.S.Half)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [None, "1/5", [["1/2", "1/2", 0], [0, 1, 0], [0, 0, 1]]])
def test_each_point_of_the_simplex_has_an_optimum_and_its_top_class(noise):
    report = symcal.analyze("weston-watkins", noise=noise, timeout=120)
    for point in list(optima.lattice(report).values())[::4]:
        found = point.optimum
        assert report.regret(point.eta, found.prediction) == 0
        assert found.prediction[found.decoded - 1] == max(found.prediction)
        assert found.excess == max(point.eta) - point.eta[found.decoded - 1]


@pytest.mark.slow
def test_the_simplex_shows_the_actions_of_the_target():
    report = symcal.analyze("crammer-singer", target="abstain(1/2)", decode="margin(1/2)")
    words = [label.content for label in figure(report, "simplex").labels if isinstance(label.content, str)]
    assert words == ["best: class 1", "best: class 2", "best: class 3", "best: abstain"]
    row = rows_of("crammer-singer", target="top(2)")["(0.7, 0.2, 0.1)"]
    assert row == ["(1, 0, 0)", "0.6", "classes 1 and 3, which costs 0.1 more than the best", "classes 1 and 2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "loss, options",
    [
        ("weston-watkins", {"noise": [["1/2", "1/2", 0], [0, 1, 0], [0, "1/5", "4/5"]]}),
        ("crammer-singer", {"target": "abstain(2/5)", "decode": "margin(1/2)", "assume": "eta[1] > 1/5"}),
        ("ovr-hinge", {"target": "top(2)"}),
    ],
)
def test_the_shading_holds_exactly_the_points_that_err(loss, options):
    report = symcal.analyze(loss, timeout=120, **options)
    regions = selection.known_errors(report).regions
    for point in optima.lattice(report).values():
        errs = point.is_assumed and point.optimum.excess != 0
        assert errs <= any(region.covers(SimplexPart((point.eta,))) for region in regions)
        assert errs >= any(contains((region.sides,), point.eta) for region in regions)


def test_the_shading_of_crammer_and_singer_reaches_the_middles_of_the_edges():
    regions = selection.known_errors(symcal.analyze("crammer-singer")).regions
    corners = {tuple(sorted(corner)) for region in regions for corner in region.corners}
    assert {max(corner) for corner in corners} <= {sp.S.Half, sp.Rational(1, 3)}
    assert (0, sp.S.Half, sp.S.Half) in corners


@pytest.mark.slow
def test_a_simplex_of_single_points_says_what_it_leaves_open():
    report = symcal.analyze("softmax", noise=[["1/2", "1/2", 0], [0, 1, 0], [0, 0, 1]], timeout=120)
    words = [label.content for label in figure(report, "simplex").labels]
    assert {"a proved counterexample", "Errors are not ruled out where there is no mark."} < set(words)


@pytest.mark.slow
def test_optima_at_the_edge_of_the_simplex():
    assert rows_of("ovr-hinge")["(0, 0, 1)"][0] == "(−1, −1, 1)"
    assert rows_of("softmax", sum_to_zero=True)["(0, 0, 1)"][0].endswith("as a limit, and shifted to add up to 0")
    assert rows_of("-s[y]")["(0, 0, 1)"][:2] == ["none; the risk falls without bound", "−∞"]


@pytest.mark.slow
def test_a_point_that_is_not_decided_says_so(monkeypatch):
    solve = optima.example

    def inside_only(problem, eta, *rest):
        if 0 in eta:
            raise Undecided("a < b is not known")
        return solve(problem, eta, *rest)

    monkeypatch.setattr(optima, "example", inside_only)
    with pytest.warns(UserWarning, match="no optimum was proved at 60 of 231 points"):
        rows = rows_of("softmax-cross-entropy")
    assert rows["(1, 0, 0)"] == ["not decided: a < b is not known", "0", "not decided", "class 1"]


@pytest.mark.parametrize("names", [["a", "b"], ["first", "second", "third", "fourth"], ["a", "b" * 16]])
def test_a_legend_reads_from_the_top_down_and_stays_on_the_page(names):
    lines = tuple(PlotLine((((0, 0), (1, 1)),), name) for name in names)
    drawing = Axes(Plot("t", "risk", lines), 200, lambda label: len(label) if label in names else 2).drawing()
    places = {label.content: label.at for label in drawing.labels if label.content in names}
    assert sorted(names, key=lambda name: (-places[name][1], places[name][0])) == names
    assert all(x + 9 * len(name) <= 200 and y < drawing.height for name, (x, y) in places.items())
