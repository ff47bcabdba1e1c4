"""The losses of a handout, each analysed once. A handout says nothing undecided: it fails instead."""

from __future__ import annotations

from typing import Any, TypeVar

import sympy as sp

from symcal.binary.analysis import Analysis
from symcal.documents.derivations import binary, one_versus_rest, scoring
from symcal.documents.handouts.plan import TitledLoss
from symcal.documents.handouts.working import working
from symcal.documents.narration.binary.terms import TermWriter, number
from symcal.errors import InputError, Undecided
from symcal.model.verdict import Verdict
from symcal.proof.steps import Named, Statement, Step, chain, step
from symcal.proof.written import plain
from symcal.reals import Enclosure
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.report.analyze import BinaryReport, analyze
from symcal.report.workbench import Workbench
from symcal.runtime.memo import lazy

Part = TypeVar("Part")

LONGEST_EXACT_SUM = 10


def decided(part: Part) -> Part:
    if isinstance(part, Step) and part.rule == "undecided":
        raise Undecided(part["reason"])
    if isinstance(part, Verdict) and part.holds is None:
        raise Undecided(part.reason)
    return part


class Subject:
    """One binary loss. Its reports have no time limit of their own, since each section has one."""

    def __init__(self, loss: Any, title: str) -> None:
        self.loss, self.title = loss, title
        self.report: BinaryReport = analyze(loss, timeout=None)
        self.analysis: Analysis = Workbench(self.report).analysis

    def report_for(self, classes: int, probabilities: Any = None) -> BinaryReport:
        report: BinaryReport = analyze(self.loss, classes=classes, probabilities=probabilities, timeout=None)
        report.__dict__["_analysis"] = self.analysis
        return report

    @lazy
    def facts(self) -> dict[str, Any]:
        """What the derivation knows, under the names that the templates in binary/ use."""
        found = binary.sections(self.report)
        for name in ("pieces", "minima", "optimum", "results", "calibration"):
            decided(found[name])
        for name in ("calibrated", "minimizer_unique", "minimizer_increasing", "ovr_consistent"):
            decided(found["verdicts"][name])
        if not found["definition"]["formulas"]:
            raise InputError("this loss has too many pieces for a handout")
        return found | {"title": self.title, "working": working(TermWriter(self.analysis))}

    @property
    def bounded_facts(self) -> dict[str, Any]:
        if not all(segment.finite for segment in self.analysis.envelope.segments):
            raise InputError("the risk of this loss has no lower bound, so there is no optimum to teach")
        return self.facts

    @lazy
    def scoring(self) -> Step:
        return step("scoring", **dict(scoring.context(self.report).items) | {"name": self.title})

    def at(self, probability: sp.Expr) -> Form:
        return self.analysis.number(probability)

    def bayes_risk(self, probability: sp.Expr) -> Bound:
        return self.analysis.envelope.risk(self.at(probability))


def evaluated(role: str, general: Statement | None, value: Bound, *arguments: sp.Expr) -> Statement:
    """Such as H(0.3) = 0.84. The name stands for the general formula, so that a re-check tests both."""
    exact = meaning = number(value)
    if general is not None:
        meaning = plain(general.terms[-1]).xreplace(dict(zip(general.terms[0].arguments, arguments, strict=True)))
    if isinstance(exact, Enclosure) and meaning.is_Rational and exact.low <= meaning <= exact.high:
        exact = meaning
    shown = one_versus_rest.decimals(arguments)
    is_decimal = all(argument.is_Float or argument.is_Integer for argument in shown)
    found = one_versus_rest.approximated(
        Named(role, meaning, *shown), one_versus_rest.decimal(exact) if is_decimal else exact
    )
    # Nobody who puts decimals into a formula arrives at (13 log 2)/5 - log 5.
    if found.relations[-1] == "~" and exact.is_Add and size(exact) > LONGEST_EXACT_SUM:
        return chain(found.terms[0], "~", found.terms[-1])
    if is_decimal and exact.is_Rational and exact.q > 9 and 10**6 % exact.q:
        return chain(found.terms[0], "=", exact, "~", sp.Float(f"{float(exact):.4g}"))
    return found


class Subjects:
    """A loss with no title is called Loss A, Loss B and so on."""

    def __init__(self) -> None:
        self._titles: dict[TitledLoss, str] = {}
        self._known: dict[TitledLoss, Subject] = {}

    def title(self, given: TitledLoss) -> str:
        if given not in self._titles:
            count = sum(known.title is None for known in self._titles)
            title = given.title or f"Loss {chr(ord('A') + count) if count < 26 else count + 1}"
            namesakes = sum(known.title == title for known in self._titles)
            self._titles[given] = f"{title} ({namesakes + 1})" if namesakes else title
        return self._titles[given]

    def __getitem__(self, given: TitledLoss) -> Subject:
        if given not in self._known:
            self._known[given] = Subject(given.loss, self.title(given))
        return self._known[given]
