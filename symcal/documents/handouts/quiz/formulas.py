"""Questions on a function: slips turn its formula into wrong ones, and exact values tell them all apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import sympy as sp

from symcal.binary.claims.minimizer import sole_minimizer
from symcal.binary.regret.psi_transform import psi_value
from symcal.documents.derivations.one_versus_rest import decimal
from symcal.documents.handouts.noise import Flips
from symcal.documents.handouts.quiz.questions import (
    MOST_CHOICES,
    Posed,
    QuizAnswer,
    QuizQuestion,
    holds,
    multichoice,
    numerical,
    shown,
)
from symcal.documents.handouts.subjects import Subject
from symcal.documents.handouts.variants import PROBABILITIES, rotated
from symcal.documents.narration.binary.terms import LONGEST_CELL, number, spans_of_formula
from symcal.documents.narration.binary.terms import function as written
from symcal.errors import Undecided
from symcal.model.loss import boundary
from symcal.proof.steps import Named, Step, step
from symcal.proof.written import Factors, Ratio, Terms, plain
from symcal.reals import Enclosure, NotReal
from symcal.reals.algebra.forms import Bound, Form
from symcal.reals.algebra.shortest_form import size
from symcal.reals.algebra.to_sympy import expression
from symcal.reals.attempts import optional
from symcal.reals.cells import point_cell
from symcal.reals.pieces import pieces
from symcal.reals.signs.constants import approximately, compare
from symcal.runtime.record import Record
from symcal.symbolic.symbols import HALF, eta, exact, theta

Point = tuple[sp.Expr, ...]
MOST_CASES = 3

# Each takes the functions of a loss, by their roles, and the arguments. Its name is a macro of slips.tex.
_SLIPS: dict[str, dict[str, Callable[..., sp.Expr]]] = {
    "g": {
        "swapped": lambda f, x: f.g(1 - x),
        "inverse": lambda f, x: f.g_inverse(x),
        "theta_for_eta": lambda f, x: f.g(Ratio(1 + x, 2)),
        "probability": lambda f, x: x,
    },
    "H": {
        "partial_loss": lambda f, x: Factors(x, f.pos(f.g(x))),
        "swapped_weights": lambda f, x: f.C(1 - x, f.g(x)),
        "theta_for_eta": lambda f, x: f.H(Ratio(1 + x, 2)),
        "swapped": lambda f, x: f.H(1 - x),
        "not_minimized": lambda f, x: f.C(x, f.boundary),
    },
    "psi": {
        "inverse": lambda f, x: f.psi_inverse(x),
        "no_gap": lambda f, x: f.H(Ratio(1 + x, 2)),
        "eta_for_theta": lambda f, x: f.psi(sp.Abs(2 * x - 1)),
        "half_theta": lambda f, x: f.psi(Ratio(x, 2)),
    },
    "D": {
        "arguments": lambda f, x, p: f.D(p, x),
        "no_slope": lambda f, x, p: Terms(f.H(p), Factors(-1, f.H(x))),
        "no_bayes_risk": lambda f, x, p: f.C(x, f.g(p)),
        "sign": lambda f, x, p: Factors(-1, f.D(x, p)),
    },
}


class Slipped(Record):
    """`formula` is what the slips `names` lead to, and `term` says so by the names of the functions."""

    names: tuple[str, ...]
    term: sp.Expr
    formula: sp.Expr


def best_prediction(subject: Subject, probability: sp.Expr) -> Bound | None:
    sole = sole_minimizer(subject.analysis.envelope.at(at := subject.at(probability)))
    return None if sole is None else sole.position(at)


def _named(role: str, formula: sp.Expr, variables: Point, *arguments: sp.Expr) -> Named:
    return Named(role, formula.xreplace(dict(zip(variables, map(plain, arguments), strict=True))), *arguments)


def _functions(subject: Subject, **more: tuple[sp.Expr, Point]) -> SimpleNamespace:
    """Those that have a closed form."""
    loss, results, v = subject.loss, subject.facts["results"], subject.loss.variable
    known = {"pos": (loss.pos, (v,)), "C": (eta * loss.pos + (1 - eta) * loss.neg, (eta, v)), **more}
    for role, name in (("g", "minimizer"), ("H", "bayes_risk"), ("g_inverse", "implicit")):
        if (statement := results[name]) is not None:
            known[role] = plain(statement.terms[-1]), statement.terms[0].arguments
    functions = {role: partial(_named, role, *definition) for role, definition in known.items()}
    if subject.facts["definition"].rule == "margin":
        functions["pos"] = partial(_named, "phi", *known["pos"])
    if "psi" in known:
        factor, power = known["psi"][0].as_coeff_exponent(theta)
        if factor.is_Rational and factor > 0 and power.is_Rational and power > 0:
            functions["psi_inverse"] = partial(_named, "psi_inverse", (theta / factor) ** (1 / power), (theta,))
    return SimpleNamespace(boundary=boundary(loss), **functions)


class AskedFunction(Record):
    """One of the `functions` of a loss, with the points at which formulas for it are compared."""

    subject: Subject
    role: str
    variables: Point
    functions: SimpleNamespace
    points: Sequence[Point]

    @property
    def right(self) -> Slipped:
        term = getattr(self.functions, self.role)(*self.variables)
        return Slipped((), term, term.value)

    def value(self, formula: sp.Expr, point: Point) -> Form | None:
        formula = formula.xreplace(dict(zip(self.variables[1:], point[1:], strict=True)))
        if formula.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            return None
        try:
            return pieces(formula, self.variables[0], [point_cell(self.subject.at(point[0]))])[0].form
        except (NotReal, Undecided):
            return None

    def slips(self) -> list[Slipped]:
        found = []
        for name, slip in _SLIPS[self.role].items():
            try:
                term = slip(self.functions, *self.variables)
            except AttributeError:  # It needs a function that has no closed form.
                continue
            found.append(Slipped((name,), term, plain(term)))
        return found

    def tidied(self, formula: sp.Expr) -> sp.Expr | None:
        """A wrong choice must not betray itself by its looks."""
        if formula.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            return None
        (variable, *others), field = self.variables, self.subject.analysis.field
        if others:
            return min(formula, sp.factor(formula), key=size) if formula.is_rational_function() else formula
        if (scaled := formula.as_coeff_Mul())[0] > 0 and isinstance(scaled[1], sp.Min | sp.Max):
            return scaled[1].func(*(scaled[0] * each for each in scaled[1].args))
        if not (cells := optional(lambda: spans_of_formula(formula, variable, field.zero, field.one, field))):
            return None
        conditions = [*(variable < number(cell.high) for cell in cells[:-1]), True]
        values = (written(cell.form, variable, cell.low, cell.high) for cell in cells)
        by_cases = sp.Piecewise(*zip(values, conditions, strict=True)) if len(cells) <= MOST_CASES else formula
        best: sp.Expr = by_cases if formula.has(sp.Piecewise) else min(by_cases, formula, key=size)
        return None if best.has(Enclosure) else best

    def _witness(self, first: sp.Expr, second: sp.Expr) -> tuple[Point, Form, Form] | None:
        """A point at which they provably differ, and visibly so."""
        for point in self.points:
            a, b = self.value(first, point), self.value(second, point)
            if a is None or b is None:
                return None
            if abs(approximately(a - b)) > 1e-3 * abs(approximately(b)) and compare(a, b):
                return point, a, b
        return None

    def formula_question(self, task: str, turn: int, **facts: Any) -> Iterator[QuizQuestion]:
        """The right formula and one slip each come with and without a stray factor, so that neither stands out."""
        right = self.right
        if size(right.formula) > LONGEST_CELL:
            return
        formulas, wrong = [right.formula], list[QuizAnswer]()

        def offer(slipped: Slipped) -> bool:
            formula = self.tidied(slipped.formula)
            if formula is None or size(formula) > 2 * size(right.formula) + 12:
                return False
            if not all(witnesses := [self._witness(formula, other) for other in formulas]) or not witnesses[0]:
                return False
            point, given, true = witnesses[0]
            at = tuple(map(decimal, point))
            proof = {"where": tuple(zip(self.variables, at, strict=True)), "given": shown(given), "true": shown(true)}
            fault = step(
                "wrong_formula", names=slipped.names, term=slipped.term, right=Named(self.role, 0, *at), **proof
            )
            formulas.append(formula)
            wrong.append(QuizAnswer(step("formula", value=formula), fault))
            return True

        slips = self.slips()
        for slipped in (*slips[:2][:: -1 if turn % 4 > 1 else 1], *slips[2:]):
            if offer(slipped) and len(wrong) == 1:
                scale = _SCALES[turn % 2]
                offer(scale(right))
                offer(scale(slipped))
            if len(wrong) + 1 >= MOST_CHOICES:
                break
        for scale in _SCALES if not wrong else ():
            offer(scale(right))
        # Written as the wrong ones are, unless that could move an end from one case to the next.
        alike = self.tidied(right.formula)
        if alike is None or sp.Tuple(alike, right.formula).has(sp.Piecewise, sp.sign):
            alike = right.formula
        yield from multichoice(task, step("formula", value=alike), wrong, **facts)

    def is_the_minimizer(self, term: Named, point: Point) -> bool:
        """Where there are several minimizers or none, a formula for g may still have a value."""
        probability = plain(term.arguments[0]).xreplace(dict(zip(self.variables, point, strict=True)))
        given, best = self.value(term.value, point), best_prediction(self.subject, probability)
        return given is not None and best is not None and not compare(given, best)

    def slips_at(self, *point: sp.Expr) -> Iterator[tuple[Step, Bound | None]]:
        if not hasattr(self.functions, self.role):
            return
        where = tuple(zip(self.variables, map(decimal, point), strict=True))
        for slipped in (*self.slips(), *(scale(self.right) for scale in _SCALES)):
            if all(self.is_the_minimizer(part, point) for part in slipped.term.atoms(Named) if part.role == "g"):
                fault = step("wrong_number", names=slipped.names, term=slipped.term, where=where)
                yield fault, self.value(slipped.formula, point)


def _doubled(slipped: Slipped) -> Slipped:
    return Slipped((*slipped.names, "factor"), Factors(2, slipped.term), 2 * slipped.formula)


def _halved(slipped: Slipped) -> Slipped:
    return Slipped((*slipped.names, "factor"), Ratio(slipped.term, 2), slipped.formula / 2)


_SCALES = _halved, _doubled


def _function(subject: Subject, role: str, variable: sp.Symbol, values: sp.Set, **more: Any) -> AskedFunction:
    points = [(each,) for each in PROBABILITIES if holds(values, subject.at(each))]
    return AskedFunction(subject, role, (variable,), _functions(subject, **more), points)


def minimizer(posed: Posed) -> Iterator[QuizQuestion]:
    subject, at = posed.subject, exact(posed.asked["eta"])
    ((_, values),) = subject.facts["results"]["minimizer"].where
    function = _function(subject, "g", eta, values)

    term = function.functions.g(eta)
    # The formula is stated between the joints of the envelope, and mostly holds at them too.
    joints = [expression(segment.low) for segment in subject.analysis.envelope.segments[2:-1:2]]
    if posed.asked["is_single"] and optional(lambda: all(function.is_the_minimizer(term, (x,)) for x in joints)):
        values = sp.Interval.open(0, 1)
    yield from function.formula_question("which_minimizer", posed.turn, range=values)
    if (best := best_prediction(subject, at)) is not None:
        yield from numerical("minimizer_at", best, function.slips_at(at))


def bayes_risk_at(posed: Posed) -> Iterator[QuizQuestion]:
    subject, at = posed.subject, exact(posed.asked["eta"])
    function = _function(subject, "H", eta, sp.Interval(0, 1))
    yield from numerical("bayes_risk_at", subject.bayes_risk(at), function.slips_at(at))


def bayes_risk(posed: Posed) -> Iterator[QuizQuestion]:
    yield from _function(posed.subject, "H", eta, sp.Interval(0, 1)).formula_question("which_bayes_risk", posed.turn)
    yield from bayes_risk_at(posed)


def psi(posed: Posed) -> Iterator[QuizQuestion]:
    """It is convex, so inside (0, 1) either of two neighbouring branches gives its value where they meet."""
    subject, at = posed.subject, exact(posed.asked["error"])
    *first, (_, last) = (row for row in subject.facts["psi"]["branches"] if isinstance(row[0], sp.Interval))
    cases = [(plain(claim.terms[-1]), theta < values.end) for values, claim in first]
    formula = sp.Piecewise(*cases, (plain(last.terms[-1]), True))
    function = _function(subject, "psi", theta, sp.Interval(0, 1), psi=(formula, (theta,)))
    yield from function.formula_question("which_psi", posed.turn)
    yield from numerical("psi_at", psi_value(subject.analysis, subject.at(at)), function.slips_at(at))


def divergence(posed: Posed) -> Iterator[QuizQuestion]:
    subject, variables = posed.subject, (eta, posed.asked["p"])
    truth, report = exact(posed.asked["eta"]), exact(posed.asked["report"])
    formula = plain(posed.answer["regret"]["divergence"].terms[-1])
    points = list(zip(PROBABILITIES, rotated(PROBABILITIES, 3), strict=True))
    function = AskedFunction(subject, "D", variables, _functions(subject, D=(formula, variables)), points)
    if posed.asked["is_direct"]:
        function.functions.g = lambda report: report
    yield from function.formula_question("which_divergence", posed.turn)
    if isinstance(prediction := best_prediction(subject, report), Form):
        risk = subject.analysis.field.number(subject.analysis.partition.risk_at(subject.at(truth), prediction))
        yield from numerical("divergence_at", risk - subject.bayes_risk(truth), function.slips_at(truth, report))


def _best_at(posed: Posed, task: str, right: sp.Expr, slips: Mapping[str, sp.Expr]) -> Iterator[QuizQuestion]:
    """For the minimizer at a probability that the student must find first. `slips` lead to other probabilities."""
    subject = posed.subject
    wrong: list[tuple[Step, Bound | None]] = [
        (step("wrong_level", names=(name,), term=Named("g", 0, decimal(level))), best_prediction(subject, level))
        for name, level in slips.items()
    ]
    wrong.append((step("wrong_level", names=("probability",), term=decimal(right)), subject.at(right)))
    if (best := best_prediction(subject, right)) is not None:
        yield from numerical(task, best, wrong)


def costs(posed: Posed) -> Iterator[QuizQuestion]:
    cost = exact(posed.asked["cost"])
    return _best_at(posed, "cut", cost, {"swapped_costs": 1 - cost, "no_costs": HALF})


def abstention(posed: Posed) -> Iterator[QuizQuestion]:
    cost = exact(posed.asked["cost"])
    return _best_at(posed, "upper_cut", 1 - cost, {"lower_cut": cost, "no_costs": HALF, "from_half": HALF + cost})


def noise(posed: Posed) -> Iterator[QuizQuestion]:
    at, pos, neg = (exact(posed.asked[name]) for name in ("eta", "pos_flip", "neg_flip"))
    slips = {"no_noise": at, "swapped_rates": Flips(neg, pos).recorded(at), "one_rate": Flips(pos, 0).recorded(at)}
    return _best_at(posed, "noisy_minimizer", Flips(pos, neg).recorded(at), slips)
