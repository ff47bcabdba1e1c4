"""A loss together with its number of classes, and the structure that has been found in it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import sympy as sp

from symcal.convex.affine import Chart, chart
from symcal.convex.curvature import Space
from symcal.convex.optimum import Optimum as Optimum
from symcal.convex.optimum import exactly as exactly
from symcal.errors import Undecided
from symcal.model.vector_loss import Entry, K, VectorLoss
from symcal.model.verdict import Verdict
from symcal.multiclass.forms import recognition
from symcal.multiclass.forms.expansion import ExpandedLoss, Vector, domain_of, expand
from symcal.multiclass.forms.scalar_hypotheses import Shape
from symcal.multiclass.forms.symmetric_form import form_of_formula, form_of_table, formula_of_form
from symcal.multiclass.procedures.piecewise_linear import Polyhedral, polyhedral
from symcal.proof.steps import step
from symcal.symbolic.rewriting import substituted
from symcal.symbolic.symbols import t

Result = TypeVar("Result")

NO_TABLE = "the loss cannot be written out for every K at once"


def _plain_powers(loss: VectorLoss) -> sp.Expr:
    """2**s as exp(s*log(2)), and roots and logarithms of products of probabilities taken apart."""
    changes = {}
    for node in loss.formula.atoms(sp.Pow, sp.log):
        inside = node.args[0]
        if node.is_Pow and inside.is_Rational and inside > 0 and node.exp.has(Entry):
            changes[node] = sp.exp(node.exp * sp.log(inside))
        elif loss.prediction == "probability" and inside.has(Entry) and (inside.is_Mul or inside.is_Pow):
            factors = [factor.as_base_exp() for factor in sp.Mul.make_args(inside)]
            if all(isinstance(base, Entry) or (base.is_Rational and base > 0) for base, _ in factors):
                if node.is_Pow:
                    changes[node] = sp.Mul(*(base ** (power * node.exp) for base, power in factors))
                else:
                    changes[node] = sp.Add(*(power * sp.log(base) for base, power in factors))
    return substituted(loss.formula, changes)


class Problem:
    """`classes=None` stands for every K >= 3 at once: a rule may then answer only if its proof covers them all.

    `size` is what K stands for in the formula.
    """

    def __init__(self, loss: VectorLoss, classes: int | None, size: sp.Expr = K) -> None:
        self.size = size if classes is None else sp.Integer(classes)
        self.loss = replace(loss, formula=substituted(_plain_powers(loss), {K: self.size}))
        self.classes = classes
        self.domain = domain_of(loss)
        self._known: dict[Callable[[Problem], Any], Any] = {}

    def once(self, find: "Callable[[Problem], Result]") -> Result:
        """Structure that several findings share, and that is found by a module above this one."""
        if find not in self._known:
            self._known[find] = find(self)
        result: Result = self._known[find]
        return result

    @property
    def count(self) -> int:
        """The length of a witness."""
        return self.classes or 3

    @property
    def concrete(self) -> bool:
        """Whether K and all parameters are numbers, so that there is something to compute with."""
        return self.classes is not None and not self.loss.parameters

    @cached_property
    def table(self) -> ExpandedLoss:
        if self.classes is None:
            raise Undecided(NO_TABLE)
        return expand(self.loss, self.classes)

    @cached_property
    def form(self) -> sp.Expr | None:
        form = form_of_formula(self.loss.formula)
        return form_of_table(self.table) if form is None and self.classes is not None else form

    @cached_property
    def separable(self) -> recognition.Separable | None:
        return None if self.form is None else recognition.separable(self.form, self.size, self.domain)

    @cached_property
    def pairwise(self) -> recognition.Pairwise | None:
        return None if self.form is None or self.domain == "simplex" else recognition.pairwise(self.form)

    @cached_property
    def max_margin(self) -> Shape | None:
        return None if self.form is None or self.domain == "simplex" else recognition.max_margin(self.form)

    @cached_property
    def power_norm(self) -> recognition.PowerNorm | None:
        return None if self.form is None or self.domain != "simplex" else recognition.power_norm(self.form, self.size)

    @cached_property
    def softmax(self) -> "tuple[recognition.ThroughSoftmax, Problem] | None":
        """The same loss as one of p = softmax(s), if it is then continuous up to the edge of the simplex."""
        if self.form is None or self.domain == "simplex":
            return None
        found = recognition.through_softmax(self.form, self.size)
        if found is None or (found.penalty != 0 and self.domain == "zero sum"):
            return None
        if found.penalty != 0 and not Shape(found.penalty, t, -sp.oo, sp.oo).bounded_below:
            return None
        loss = replace(self.loss, prediction="probability", sum_to_zero=False, formula=formula_of_form(found.form))
        inner = Problem(loss, self.classes, self.size)
        return (found, inner) if inner.power_norm or (inner.separable and inner.separable.regular) else None

    @cached_property
    def logits(self) -> recognition.Logits | None:
        """Cross-entropy with weights or offsets that differ between classes."""
        return recognition.logits(self.table) if self.domain != "simplex" and self.form is None else None

    @cached_property
    def weighted(self) -> "tuple[recognition.Weighted, Problem] | None":
        found = recognition.weighted(self.table) if self.form is None else None
        if found is None or self.table.symmetric:
            return None
        return found, Problem(replace(self.loss, formula=found.base.as_formula()), self.classes)

    @cached_property
    def polyhedral(self) -> Polyhedral | None:
        return polyhedral(self.table)

    @cached_property
    def space(self) -> Space:
        return Space(self.table.variables, self.domain)

    @cached_property
    def chart(self) -> Chart:
        return chart(self.table.losses, self.table.variables, self.domain)

    @cached_property
    def convex(self) -> bool:
        """Whether the loss of every label is shown to be convex."""
        losses = self.table.losses[:1] if self.symmetric else self.table.losses
        return all(self.space.curved(loss) for loss in losses)

    @property
    def symmetric(self) -> bool:
        return self.form is not None or self.table.symmetric

    def risk_at(self, eta: Vector, point: Vector) -> sp.Expr:
        if self.domain == "simplex" and self.separable and self.separable.ends_are_limits:
            return self.separable.risk_at(eta, point)
        return self.table.risk_at(eta, point)

    def scores_of(self, report: Vector) -> Vector:
        """Scores at which a loss of softmax(s) sees this report."""
        scale = self.softmax[0].scale if self.softmax else 1
        return self.placed(tuple(-sp.oo if entry == 0 else sp.log(entry) / scale for entry in report))

    def placed(self, scores: Vector) -> Vector:
        """Scores of a loss that ignores shifts, moved so that they meet a zero-sum constraint."""
        if self.domain != "zero sum" or any(score.is_infinite for score in scores):
            return scores
        mean = sp.Add(*scores) / len(scores)
        return tuple(score - mean for score in scores)


def witness(eta: Vector, wrong: int | None, prediction: Vector | None = None, **more: Any) -> dict[str, Any]:
    """`wrong` is the place of a class that is on top and is not a likeliest one. Users count classes from 1."""
    found = {
        "eta": tuple(eta),
        "prediction": prediction,
        "wrong_class": None if wrong is None else sp.Integer(wrong + 1),
    }
    return {key: value for key, value in (found | more).items() if value is not None}


def unbounded(eta: Vector, *, direction: Vector | None = None, prediction: Vector | None = None) -> Verdict:
    reason = f"the loss is not bounded below: at eta = {shown(eta)} the Bayes risk is -oo"
    proof = step("unbounded", eta=eta, direction=direction, prediction=prediction)
    return Verdict(False, reason, witness(eta, None, prediction, direction=direction), (proof,))


def shown(vector: Vector) -> str:
    """A vector for a sentence."""
    parts = [str(entry) for entry in vector]
    return "(" + ", ".join(parts if len(parts) <= 7 else [*parts[:4], "...", parts[-1]]) + ")"


def padded(head: Vector, count: int, filler: sp.Expr = sp.S.Zero) -> Vector:
    return (*map(sp.S, head), *[filler] * (count - len(head)))
