"""quiz.xml as a student sees it, and its formulas as NumPy functions. Nothing here comes from symcal."""

import html
import operator
import re
from functools import cache, reduce
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

_TOKEN = re.compile(r"\\(?:begin|end|operatorname|text|mathbf)\{.*?\}|_\{\+\}|\\[A-Za-z]+|\\.|\d+(?:\.\d+)?|\S")
_IGNORED = {r"\left", r"\right", r"\displaystyle", r"\,", r"\ ", r"\;", r"\!", r"\quad", r"\ldots"}
_PAIRS = {"(": ")", "{": "}", "[": "]", r"\{": r"\}", r"\lvert": r"\rvert"}
_RELATIONS = {"<": np.less, ">": np.greater, r"\le": np.less_equal, r"\ge": np.greater_equal}
_RELATIONS |= {"=": lambda a, b: np.abs(a - b) < 1e-9, r"\ne": lambda a, b: np.abs(a - b) >= 1e-9}
_FUNCTIONS = {r"\log": np.log, r"\exp": np.exp, r"\operatorname{sign}": np.sign}
_FUNCTIONS |= {r"\min": lambda *all: reduce(np.minimum, all), r"\max": lambda *all: reduce(np.maximum, all)}
_STOPS = {*_PAIRS.values(), *_RELATIONS, ",", "&", r"\\", "+", "-", "/", r"\text{ or }", r"\end{cases}", None}


def _applied(function, *parts):
    return lambda names: function(*(part(names) for part in parts))


class _Parser:
    def __init__(self, latex):
        latex = re.sub(r"(g|\\psi)\^\{-1\}", r"\1inverse", latex).replace("ginverse", r"\ginverse")
        latex = latex.replace(r"\ell_{+}", r"\pos").replace(r"\ell_{-}", r"\neg").replace("H^{-}", r"\wrong")
        self.tokens = [None, *reversed([token for token in _TOKEN.findall(latex) if token not in _IGNORED])]

    def took(self, *wanted):
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def condition(self):
        left, links = self.sum(), []
        while relation := self.took(*_RELATIONS):
            links.append(_applied(_RELATIONS[relation], left, left := self.sum()))
        found = _applied(lambda *all: reduce(np.logical_and, all), *links) if links else left
        return _applied(np.logical_or, found, self.condition()) if self.took(r"\text{ or }") else found

    def sum(self):
        total = (lambda names: 0.0) if self.tokens[-1] == "-" else self.product()
        while sign := self.took("+", "-"):
            total = _applied(operator.add if sign == "+" else operator.sub, total, self.product())
        return total

    def product(self):
        found = self.power()
        while (is_divided := self.took("/")) or self.took(r"\cdot") or self.tokens[-1] not in _STOPS:
            found = _applied(np.divide if is_divided else np.multiply, found, self.power())
        return found

    def power(self):
        found = self.atom()
        while script := self.took("^", "_{+}"):
            found = (
                _applied(np.power, found, self.atom()) if script == "^" else _applied(lambda x: np.maximum(x, 0), found)
            )
        return found

    def group(self, opening):
        parts = [self.condition()]
        while self.took(","):
            parts.append(self.condition())
        assert self.took(_PAIRS[opening]), self.tokens
        return parts

    def cases(self):
        values, conditions = [], []
        while not values or self.took(r"\\"):
            values.append(self.sum())
            assert self.took(",") and self.took("&")
            conditions.append(self.condition())
        assert self.took(r"\end{cases}")
        return lambda names: np.select([each(names) for each in conditions], [each(names) for each in values], np.nan)

    def over_classes(self, join):
        index = self.tokens[-2]
        has_condition = self.tokens[-3] != "}"
        condition, body = self.atom(), self.product()

        def joined(names):
            scopes = [names | {index: k} for k in range(names["K"])]
            return reduce(join, [body(scope) for scope in scopes if not has_condition or condition(scope)])

        return joined

    def atom(self):
        token = self.tokens.pop()
        if token in _PAIRS:
            parts = self.group(token)
            whole = parts[0] if len(parts) == 1 else _applied(lambda *all: all, *parts)
            return _applied(np.abs, whole) if token == r"\lvert" else whole
        if token == r"\begin{cases}":
            return self.cases()
        if token in (r"\frac", r"\tfrac", r"\dfrac"):
            return _applied(np.divide, self.atom(), self.atom())
        if token == r"\sqrt":
            return _applied(np.sqrt, self.atom())
        if token == r"\mathbf{1}":
            return _applied(lambda holds: holds * 1.0, self.atom())
        if token in (r"\sum", r"\max") and self.took("_"):
            return self.over_classes(np.add if token == r"\sum" else np.maximum)
        if token in ("s", "p") and self.took("_"):
            index = self.atom()
            return lambda names: names[token][index(names)]
        if token in _FUNCTIONS:
            return _applied(_FUNCTIONS[token], *(self.group("(") if self.took("(") else [self.power()]))
        if token in ("g", "H", "C", "D", r"\psi", r"\phi", r"\pos", r"\wrong", r"\ginverse", r"\psiinverse"):
            arguments = self.group(self.took("("))
            return lambda names: names[token.lstrip("\\")](*(part(names) for part in arguments))
        if token[0].isdigit() or token in ("e", r"\infty"):
            return lambda names: np.float64({"e": np.e, r"\infty": np.inf}.get(token, token))
        return lambda names: names[token.lstrip("\\")]


@cache
def _compiled(latex):
    parser = _Parser(latex)
    found = parser.condition()
    assert parser.tokens == [None], latex
    return found


def value(latex, **names):
    with np.errstate(all="ignore"):
        return _compiled(latex)(names)


def seen(markup):
    """Without tags, and with each formula between dollars."""
    text = " ".join(html.unescape(re.sub("<.*?>", "", markup or "")).split())
    return re.sub(r"(?<!\\)\\[][()]", "$", text)


def formulas(text):
    return [formula.strip() for formula in text.split("$")[1::2]]


class Answer(NamedTuple):
    text: str
    fraction: float
    tolerance: float
    feedback: str


class Question(NamedTuple):
    category: str
    form: str
    text: str
    answers: list
    element: ElementTree.Element


def questions(data):
    found = []
    for element in ElementTree.fromstring(data):
        if element.get("type") == "category":
            category = element.findtext("category/text")
            continue
        answers = [
            Answer(
                seen(each.findtext("text")),
                float(each.get("fraction")),
                float(each.findtext("tolerance", "nan")),
                seen(each.findtext("feedback/text")),
            )
            for each in element.findall("answer")
        ]
        text = seen(element.findtext("questiontext/text"))
        found.append(Question(category, element.get("type"), text, answers, element))
    return found
