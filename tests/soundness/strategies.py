"""Random losses, as text in Python syntax. Each is real on its whole range, so symcal has to accept it."""

import re
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from tests.soundness.oracle import Problem

weights = st.sampled_from(["1", "2", "(1/2)", "3", "(1/4)", "0.1", "1.5", "(2/3)", "0.37"])
offsets = st.sampled_from(["0", "1", "(1/2)", "2", "(-1)", "(-1/2)", "0.3", "(-2)", "(3/2)"])
exponents = st.sampled_from(["2", "3", "(3/2)", "(1/2)", "4", "1.23", "0.7"])
levels = st.sampled_from(["(1/2)", "(1/4)", "(3/4)", "0.1", "0.9", "(1/3)", "0.6"])
relations = st.sampled_from(["<", "<=", ">", ">="])
_HOLES = {"w": weights, "c": offsets, "p": exponents, "l": levels, "r": relations}

SCORE_SHAPES = [
    "max(0, 1 - t)", "(1 - t)**2", "exp(-t)", "log(1 + exp(-t))", "abs(1 - t)", "max(0, {c} - t)**{p}",
    "abs({c} - t)**{p}", "1/(1 + exp(t))", "1/(1 + exp(t))**2", "(1 - tanh(t))", "(sqrt(1 + t**2) - t)",
    "(1 - t/sqrt(1 + t**2))", "(1 - t/(1 + abs(t)))", "(2*atan(t) - 1)**2", "(pi/2 - atan(t))", "(1 - erf(t))",
    "erfc(t)", "log(1 + (1 - t)**2)", "(1 - exp(-(1 - t)**2))", "(1 if t {r} {c} else 0)", "(1 - sign(t))",
    "min(1, max(0, 1 - t))", "(1 - t)", "t**2", "{w}", "(1 - 2*t/(1 + t**2))", "log(cosh(1 - t))", "exp(-{w}*t)",
    "(1 - t if t <= 1/2 else 1/(4*t))", "(-4*t if t < -1 else max(0, 1 - t)**2)", "(t**2 - 1)**2", "(t - {c})**2",
    "(1 - t)**2/(1 + (1 - t)**2)", "(1 - t)**3", "exp(-t**2)", "(asinh(t) - 1)**2", "exp(exp(-t))", "2**(-t)",
    "(-log(erfc(-t)/2))", "log(1 + exp(-t))/(1 + exp(t))**{p}", "(1 - t*exp(-abs(t)))", "sqrt(t**2 + t**4)",
]  # fmt: skip
PROBABILITY_SHAPES = [
    "(-log(q))", "(1 - q)**2", "(1 - q)", "(1 - q)**{p}", "(1 - q**{p})", "(-(1 - q)**{p}*log(q))", "sqrt((1 - q)/q)",
    "(1 - q/sqrt(q**2 + (1 - q)**2))", "(1/q - 1)", "(-log(q + {l}))", "(-log(max(q, {l})))", "(-log(1 - q))", "{w}",
    "(1 if q {r} {l} else 0)", "max(0, {l} - q)", "(q - {l})**2", "abs(q - {l})", "exp(-{w}*q)", "(-q*log(q))",
    "(1 - q)**2*(1 + 2*q)", "log(q)**2", "(1 - tanh(2*q))", "atan((1 - q)*{w})", "(1 - erf(q))", "q**2",
    "(q - log(q))", "(1 - max(q, {l}))**2", "log((1 - q)/q)", "(1 if q == 0 else 0)",
    "(0 if q == 1 else {w} + q)", "(0 if q == 1 else {w} - log(q))", "(1 + cos(pi*q))",
]  # fmt: skip
_JOINS = ["({a} + {b})", "({a} + {w}*{b})", "max({a}, {b})", "min({a}, {b})", "min({a}, {w} + {b})"]
_WRAPS = [
    "min({a}, {w})", "max({a}, {w})", "{w}*{a}", "({a})**2", "abs({a} - {w})", "log(1 + abs({a}))", "tanh({a})",
    "sqrt(1 + ({a})**2)", "atan({a})", "(1 - exp(-abs({a})))", "abs({a})/(1 + abs({a}))", "abs({a})**{p}",
]  # fmt: skip
_RANGES = [("-1", "1"), ("-2", "2"), ("-1/2", "1/2"), ("-1", "3"), ("0", "oo"), ("-oo", "1"), ("1/2", "2"), ("-3", "0")]


def replaced(text, name, by):
    return text and re.sub(rf"\b{name}\b", f"({by})", text)


@st.composite
def filled(draw, templates, **parts):
    holes = {**_HOLES, **parts}
    return re.sub(r"\{(\w)\}", lambda hole: draw(holes[hole[1]]), draw(st.sampled_from(templates)))


@st.composite
def shapes(draw, variable):
    if variable == "q":
        return draw(filled(PROBABILITY_SHAPES))
    inner = draw(filled(["t"] * 6 + ["{w}*t", "t - {c}", "{w}*t + {c}", "-t"]))
    return draw(filled(SCORE_SHAPES)) if inner == "t" else replaced(draw(filled(SCORE_SHAPES)), "t", inner)


def formulas(variable, depth):
    if not depth:
        return shapes(variable)
    deep, shallow = formulas(variable, depth - 1), shapes(variable)
    switch = "({a} if t {r} {c} else {b})" if variable == "t" else "({a} if q {r} {l} else {b})"
    return st.one_of(filled([*_JOINS, switch, switch], a=deep, b=shallow), filled(_WRAPS, a=deep), deep)


@st.composite
def problems(draw, depth=2):
    variable = draw(st.sampled_from("ttq"))
    partial = formulas(variable, draw(st.integers(1, depth)))
    pos, neg = draw(partial), None
    pairing = draw(st.sampled_from(["mirror", "mirror", "mirror", "weighted", "free"]))
    if pairing != "mirror":
        other = f"{draw(weights)}*({pos})" if pairing == "weighted" else draw(formulas(variable, 1))
        neg = replaced(other, variable, "-t" if variable == "t" else "1 - q")
    restricted = variable == "t" and draw(st.sampled_from([False, False, False, True]))
    scores = draw(st.sampled_from(_RANGES)) if restricted else None
    return Problem(pos, neg, variable, scores, draw(st.sampled_from([3, 3, 2, 7])))


def respellings(problem):
    """The same loss, written in other ways."""
    v = problem.variable
    templates = [
        "max({a}, {a} - 1)", "({a} if V {r} {l} else {a})", "({a} + (V + 1)**2 - V**2 - 2*V - 1)",
        "(({a})*(1 + V**2)/(V*V + 1))", "({a} + log(1 + exp(V)) - log(1 + exp(-V)) - V)",
        "({a} + abs(V - 1/3) - 2*max(V - 1/3, 0) + V - 1/3)", "({a} + tanh(V) - 1 + 2/(1 + exp(2*V)))",
        "({a} + sqrt(V**2 - V + 1/4) - abs(1/2 - V))", "({a} + erf(V) + erfc(V) - 1)",
    ]  # fmt: skip
    return filled([template.replace("V", v) for template in templates], a=st.just(f"({problem.pos})"))


@st.composite
def laws(draw, depth=2):
    """A loss, and another that must get the same verdicts."""
    problem = draw(problems(depth))
    v, w, c = problem.variable, draw(weights), draw(offsets)
    mirror = "-t" if v == "t" else "1 - q"
    pos, neg = f"({problem.pos})", f"({problem.neg or replaced(problem.pos, v, mirror)})"
    others = [
        replace(problem, pos=f"{w}*{pos}", neg=problem.neg and f"{w}*{neg}"),
        replace(problem, pos=f"{pos} + {c}", neg=f"{neg} + {w}"),
        replace(problem, pos=draw(respellings(problem))),
    ]
    if v == "t":
        scores = problem.scores and tuple(end if "oo" in end else f"({end})/{w}" for end in problem.scores)
        others.append(
            replace(problem, pos=replaced(pos, v, f"{w}*t"), neg=replaced(problem.neg, v, f"{w}*t"), scores=scores)
        )
    return problem, draw(st.sampled_from(others))


@st.composite
def functions(draw):
    """A function of t or q that is likely to change sign."""
    variable = draw(st.sampled_from("ttq"))
    templates = ["{a} - {b}", "{a} - {w}*{b} + {c}", "({a})*({b}) - {w}", "{a} - {w}"]
    return Problem(draw(filled(templates, a=formulas(variable, 1), b=shapes(variable))), "0", variable)


@dataclass(frozen=True)
class Case:
    """A binary or multiclass loss, the ranges of its parameters if it has any, and where in each region to look."""

    problem: object
    ranges: tuple[tuple[str, str], ...] = ()
    position: int = 11


_FAMILIES = {
    "t": ["{a} + c*{b}", "max({a}, c)", "min({a}, c + {b})", "min({a}, c)", "({a} if t {r} c else {b})",
          "max(0, c - t) + {w}*{b}", "(c - t)**2 + {b}", "exp(-c*t) + {b}", "abs(1 - t)**c", "max(0, 1 - t)**c + {b}",
          "{a} - c*t", "max({a}, c*(1 - t))", "(1 - t)**2 + c*t**3 + t**4", "{a}/(1 + exp(t))**c"],
    "q": ["{a} + c*{b}", "max({a}, c)", "min({a}, c)", "({a} if q {r} c else {b})", "(1 - q)**c*{a}", "1 - q**c + {b}",
          "-log(q + c) + {b}", "(q - c)**2 + {b}", "-log(max(q, c))", "{a} + c*(1 - q)**{p}"],
}  # fmt: skip


@st.composite
def families(draw):
    """A binary loss with the parameter c. Some also weight one class by d, and some are for every K."""
    v = draw(st.sampled_from("ttq"))
    pos = draw(filled(_FAMILIES[v], a=shapes(v), b=shapes(v)))
    needs_positive = any(part in pos for part in ("**c", "q + c", "(q, c)"))
    values = draw(st.sampled_from(["c > 0", "0 < c <= 1"] + ["-3 <= c <= 3"] * (not needs_positive)))
    other = draw(st.sampled_from([None, None, None, f"2*({pos})", f"c*({pos})" if "-3" not in values else None]))
    ranges, classes = (("c", values),), draw(st.sampled_from([3, 3, 3, "K"]))
    if draw(st.integers(0, 7)) == 7:
        other, ranges = f"d*({pos})", (*ranges, ("d", "1/2 <= d <= 2"))
    neg = replaced(other, v, "-t" if v == "t" else "1 - q")
    return Case(Problem(pos, neg, v, classes=classes), ranges, draw(st.integers(1, 22)))
