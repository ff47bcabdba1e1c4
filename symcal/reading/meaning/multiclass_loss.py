"""From what a source states to a multiclass loss: one formula in the label and a vector of predictions."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.model.vector_loss import Entry, K, VectorLoss, y
from symcal.reading.meaning.batch_reductions import per_example
from symcal.reading.meaning.evaluation import evaluate
from symcal.reading.meaning.roles import stated_values
from symcal.reading.meaning.vector_domain import check_vector_domain
from symcal.reading.options import ReadOptions
from symcal.reading.parameters import bind, check_all_used, no_value
from symcal.reading.syntax.statement import StatedText
from symcal.reading.syntax.tree import COMPARISONS, ONE, TRUE, TWO, Node, name, number
from symcal.reading.syntax.vocabulary import BATCH_SIZES, LABELS, OUTPUTS, PROBABILITIES

_REDUCTIONS = {"sum": "sum_over", "mean": "sum_over", "vector_max": "max_over", "vector_min": "min_over"}
_OVER = ("sum_over", "max_over", "min_over")
_SIZES = ("K", "C", "c", "k", "n", "N", "m", "M", "L", "num_classes", "n_classes")
_Y, _K = name("y"), name("K")


def vector_loss(statement: StatedText, options: ReadOptions) -> VectorLoss:
    for option, is_given in (
        ("gradient", options.gradient or statement.is_derivative),
        ("scores", options.scores),
        ("neg", statement.neg),
    ):
        if is_given:
            raise InputError(f"{option} applies only to a binary loss, and this formula is multiclass")
    constraints = [condition for condition in statement.conditions if _is_zero_sum(condition)]
    ranges = [
        condition
        for condition in statement.conditions
        if condition not in constraints and not _is_about_classes(condition)
    ]
    given = stated_values(replace(statement, conditions=tuple(ranges)), options.params) | dict(options.params)
    vector = _vector_name(statement.formula)
    for key, values in given.items():
        is_unit = isinstance(values, sp.Interval) and (values.start, values.end) == (0, 1)
        is_natural = values == sp.S.Reals or (is_unit and vector in PROBABILITIES | OUTPUTS)
        if _without_index(key) == vector and not is_natural:
            raise InputError(f"the entries of {vector} cannot be given a range; the one constraint is a sum of zero")
    resolver = _Resolver(vector, given.keys() - {"K", vector, *(LABELS - options.params.keys())})
    formula, notes = _without_batch(statement.formula, resolver)
    codings = [-1 if given[key] == sp.FiniteSet(-1, 1) else 0 for key in given if _without_index(key) in LABELS]
    if (negative := next(iter(codings), options.negative_label)) is None and vector not in PROBABILITIES:
        negative = -1 if _has_margins(formula, vector) else 0
        notes += ("The label is 1 at the true class and -1 at the others.",) if negative else ()
    resolver.is_signed = negative == -1
    resolver.aliases = _names_of_size(formula, resolver.parameters)
    formula = resolver.resolve(formula, None)
    check_all_used(options.params, statement.formula.names)
    classes = _classes([*resolver.sizes, *([given.pop("K")] if "K" in given else [])], options.classes)
    for unknown in sorted(formula.names - {"y", "K", *given}):
        if unknown == vector or re.fullmatch(rf"{re.escape(vector)}_[a-z]", unknown):
            raise InputError(
                f"{unknown} has no class to refer to: use {vector}[y], or put it inside a sum over the classes"
            )
        raise no_value(unknown, statement.applied)
    if classes is not None and resolver.largest_index > classes:
        raise InputError(f"the formula refers to class {resolver.largest_index}, but there are only {classes} classes")
    if resolver.from_zero and not _is_blind_to_numbering(formula):
        raise InputError("classes are numbered from 1 to K; write for k in classes")
    reserved = {"y", "K", "s", "p", "eta", "theta", "eps", *(node.value for node in formula.walk() if node.op in _OVER)}
    bindings = bind({key: value for key, value in given.items() if key in formula.names}, reserved)
    evaluated = evaluate(-formula if options.reward else formula, {**bindings.values, "y": y, "K": K})
    if not evaluated.expression.has(Entry):
        raise InputError("the formula does not depend on the prediction: the scores s[k] or the probabilities p[k]")
    prediction = options.prediction or _kind(vector, formula)
    sum_to_zero = options.sum_to_zero or bool(constraints)
    if sum_to_zero and prediction == "probability":
        raise InputError("sum_to_zero applies to scores, and probabilities sum to one")
    notes = (*statement.notes, *notes, *bindings.notes)
    notes += ("Larger was better, so the loss is minus the formula.",) if options.reward else ()
    loss = VectorLoss(prediction, evaluated.expression, classes, sum_to_zero, bindings.free, notes=notes)
    return check_vector_domain(loss, evaluated.hidden, resolver.largest_index)


def _without_index(key: str) -> str:
    return re.sub(r"_[a-z]$", "", key)


def _is_zero_sum(condition: Node) -> bool:
    if condition.op != "==" or condition.args[1].value != 0 or condition.args[0].op not in ("sum_over", "sum"):
        return False
    total = condition.args[0]
    return total.args[0].op in ("at", "name") and not any(node.op in COMPARISONS for node in total.walk())


def _is_about_classes(condition: Node) -> bool:
    """Such as `y in {1, ..., K}`, which only repeats what holds anyway."""
    return "y" in condition.names and any(node.op == "dots" for node in condition.walk())


def _vector_name(formula: Node) -> str:
    indexed = {
        key for node in formula.walk() if node.op == "at" and node.args[0].op == "name" for key in node.args[0].names
    }
    vectors = indexed - LABELS
    if not vectors:
        inside = {
            key for node in formula.walk() if node.op in ("at", "norm", *_REDUCTIONS) for key in node.args[0].names
        }
        vectors = inside & (PROBABILITIES | OUTPUTS | {"s", "z", "f", "x", "logits", "scores"})
    if len(vectors) > 1:
        raise InputError(
            f"{' and '.join(sorted(vectors))} both have an entry for each class: use one vector, the scores s or the "
            "probabilities p, and write a class weight as, for example, 1 + (y == 1)"
        )
    return next(iter(vectors), "s")


def _has_margins(formula: Node, vector: str) -> bool:
    """Whether the label only ever multiplies the scores inside a function, as in `sum(exp(-y_k*s_k))`.

    A one-hot label would then leave out every wrong class.
    """

    def uses(node: Node, is_summed: bool, is_inside: bool) -> list[bool]:
        if node.op in (*_REDUCTIONS, *_OVER):
            return uses(node.args[0], True, False)
        if node.op == "mul" and vector in node.names and any(_is_label(part) for part in node.args):
            return [is_summed and is_inside]
        if _is_label(node):
            return [False]
        parts = node.args[:1] if node.op == "at" else node.args
        return [use for part in parts for use in uses(part, is_summed, is_inside or node.op not in ("add", "mul"))]

    return set(uses(formula, False, False)) == {True}


def _is_label(node: Node) -> bool:
    """Also with an index, a sign or a constant factor."""
    return (
        bool(node.names)
        and node.names <= LABELS
        and node.op in ("name", "at", "mul")
        and not any(part.op == "add" for part in node.walk())
    )


def _names_of_size(formula: Node, parameters: set[str]) -> set[str]:
    """K, and what the upper ends of the sums call it."""
    ends = [node.args[0] for node in formula.walk() if node.op == "to"]
    names = {key for end in ends for key in end.names if key in _SIZES and key not in parameters}
    uses = [node.value for node in formula.walk() if node.op == "name"]
    for key in names & BATCH_SIZES:
        if uses.count(key) > sum(key in end.names for end in ends):
            raise InputError(f"ambiguous: {key} counts the examples or the classes; write K for the number of classes")
    if len(names) > 1:
        raise InputError(f"{' and '.join(sorted(names))} both count the classes; write K for their number")
    return names | {"K"}


def _kind(vector: str, formula: Node) -> Prediction:
    under_log = any(node.op == "log" and node.args[0].op == "entry" for node in formula.walk())
    if vector in OUTPUTS and not under_log:
        raise InputError(f"ambiguous: {vector} holds scores or probabilities; add --prediction")
    return "probability" if vector in PROBABILITIES | OUTPUTS else "score"


def _classes(stated: list[sp.Expr | sp.Set], option: int | None) -> int | None:
    if any(not isinstance(size, sp.Integer) or size < 2 for size in stated) or len(set(stated)) > 1:
        raise InputError("the number of classes K must be one whole number from 2 up")
    return int(stated[0]) if stated else option


def _without_batch(formula: Node, resolver: "_Resolver") -> tuple[Node, tuple[str, ...]]:
    """Drop an outer sum or mean whose terms are already numbers, one for each example."""

    def hide(node: Node) -> Node:
        if node.op in ("sum", "mean") and not resolver.is_vector(node.args[0]):
            hidden[f"#{len(hidden)}"] = node.args[0]
            return Node(node.op, name(f"#{len(hidden) - 1}"), value=node.value)
        if node.op in (*_REDUCTIONS, *_OVER, "norm", "at", "entry"):
            hidden[f"#{len(hidden)}"] = node
            return name(f"#{len(hidden) - 1}")
        return node.map(hide)

    hidden: dict[str, Node] = {}
    outer, notes = per_example(hide(formula), {*resolver.parameters, "K"})
    return outer.replace(hidden), notes


@dataclass
class _Resolver:
    """Give each use of the vector its class. Inside `sum(exp(s))` that is the index of the sum."""

    vector: str
    parameters: set[str]
    sizes: tuple[sp.Expr, ...] = ()
    aliases: Collection[str] = ()
    largest_index: int = 0
    from_zero: tuple[str, ...] = ()
    depth: int = 0
    is_signed: bool = False

    def is_vector(self, node: Node) -> bool:
        if node.op in ("at", "norm", *_REDUCTIONS, *_OVER):
            return False
        return node.value == self.vector if node.op == "name" else any(map(self.is_vector, node.args))

    def resolve(self, node: Node, current: Node | None) -> Node:
        if node.op == "name":
            return self._name(node, current)
        if node.op == "one_hot" and current is not None:
            return Node("==", current, _Y)
        if node.op == "at":
            return self.resolve(node.args[0], self.resolve(node.args[1], None))
        if node.op == "norm":
            order = self.resolve(node.args[1], None)
            if order.value == sp.oo:
                return self.resolve(Node("vector_max", Node("abs", node.args[0])), None)
            body = node.args[0] if order.value == 2 else Node("abs", node.args[0])
            return self.resolve(Node("sum", body**order), None) ** (ONE / order)
        if node.op in _REDUCTIONS:
            return self._reduction(node)
        if node.op in ("from", "to"):
            return self._end(node)
        if node.op == "len":
            return _K
        return node.map(lambda part: self.resolve(part, current))

    def _name(self, node: Node, current: Node | None) -> Node:
        key = node.value
        if key in self.parameters:
            return node
        if key == self.vector and current is not None:
            return Node("entry", current)
        if key in LABELS:
            if current is None:
                return _Y
            return TWO * Node("==", current, _Y) - ONE if self.is_signed else Node("==", current, _Y)
        if numbered := re.fullmatch(rf"{re.escape(self.vector)}_(\d{{1,6}})", key):
            if int(numbered[1]) == 0:
                raise InputError(f"classes are numbered from 1 to K, so there is no {self.vector}[0]")
            self.largest_index = max(self.largest_index, int(numbered[1]))
            return Node("entry", number(int(numbered[1])))
        return _K if key in self.aliases else node

    def _reduction(self, node: Node) -> Node:
        if not self.is_vector(node.args[0]):
            raise InputError(
                f"{node.op.removeprefix('vector_')}(...) needs a vector, or an index as in (... for k in classes)"
            )
        taken = {part.value for part in node.walk() if part.op == "index"}
        letter = next(each for each in (*"jlm"[self.depth :], f"j{self.depth}") if each not in taken)
        self.depth += 1
        total = Node(_REDUCTIONS[node.op], self.resolve(node.args[0], Node("index", value=letter)), TRUE, value=letter)
        self.depth -= 1
        return total / _K if node.op == "mean" else total

    def _end(self, node: Node) -> Node:
        """An end of the range of an index, as a condition on it."""
        end, index = self.resolve(node.args[0], None), Node("index", value=node.value)
        if node.op == "from":
            self.from_zero += (node.value,) if end.value == 0 else ()
            return TRUE if end.value in (0, 1) else Node(">=", index, end)
        if node.value in self.from_zero:
            end += ONE
        if end.names <= {"K"} and not any(part.op == "index" for part in end.walk()):
            size = evaluate(end, {"K": K}).expression
            self.sizes += (size,) if size.is_number else ()
            if node.value in self.from_zero and not size.is_number and size != K:
                raise InputError("classes are numbered from 1 to K; write for k in classes")
            if size.is_number or size == K:
                return TRUE
        return Node("<=", index, end)


def _is_blind_to_numbering(node: Node) -> bool:
    """Whether classes are only looked up and compared with one another."""

    def is_class(part: Node) -> bool:
        return part.op == "index" or part.value == "y"

    if node.op == "entry" or (node.op in COMPARISONS and any(map(is_class, node.args))):
        return all(map(is_class, node.args))
    return not is_class(node) and all(map(_is_blind_to_numbering, node.args))
