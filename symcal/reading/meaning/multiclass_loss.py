"""From what a source states to a multiclass loss: one formula in the label and a vector of predictions."""

from collections.abc import Collection
from dataclasses import replace

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.model.vector_loss import Entry, K, SumOver, VectorLoss, expert, y
from symcal.reading import notes
from symcal.reading.meaning.batch_reductions import per_example
from symcal.reading.meaning.class_arrays import looked_up, read_arrays
from symcal.reading.meaning.class_clauses import class_clauses
from symcal.reading.meaning.class_ranges import ClassRanges, first_class, names_of_count
from symcal.reading.meaning.entries import REDUCTIONS, Resolver, is_vector, past_count, uses_label_as_class
from symcal.reading.meaning.evaluation import evaluate
from symcal.reading.meaning.label_vectors import check_not_examples, label_coding
from symcal.reading.meaning.roles import Given
from symcal.reading.meaning.vector_domain import check_vector_domain
from symcal.reading.options import ReadOptions
from symcal.reading.parameters import bind, check_all_used, no_value
from symcal.reading.syntax.statement import StatedText
from symcal.reading.syntax.tree import ONE, OVER, SIGMA, SIGMA_OF_ENTRY_OR_EXAMPLE, SIGMAS, Node, name, number
from symcal.reading.syntax.vocabulary import LABELS, OUTPUTS, PROBABILITIES, VECTORS, is_entry_of, numbered_vector


def vector_loss(statement: StatedText, options: ReadOptions) -> VectorLoss:
    _check_is_whole(statement, options)
    params = dict(options.params)
    arrays = read_arrays(statement, options)
    vector = _vector_name(statement.formula, {*params, *statement.values}, arrays.values)
    formula, dropped = _without_batch(
        statement.formula, (vector, *arrays.values), {*params, *statement.values, *_ranged(statement, vector)}
    )
    label_is_class = uses_label_as_class(formula)
    statement = replace(
        statement,
        names=statement.names | arrays.names,
        unused=tuple(key for key in statement.unused if key not in arrays.names),
    )
    clauses = class_clauses(statement, vector, params, label_is_class=label_is_class)
    given = clauses.parameters | arrays.free
    check_all_used(params, statement.formula.names | statement.names)

    stated = clauses.coding or (None if options.negative_label is None else (number(options.negative_label), ONE))
    coding = label_coding(formula, vector, stated, label_is_class=label_is_class)
    whole = Node("and", formula, *clauses.constraints)
    counts, first = names_of_count(whole, clauses.counts, set(given)), first_class(whole, clauses.first)
    ranges = ClassRanges({key: value for key, value in given.items() if not isinstance(value, sp.Set)})
    fixed = {key: float(value) for key, value in ranges.fixed.items()}
    places = [node.args[1] for node in formula.walk() if node.op == "at"]
    outputs = options.outputs or (K + 1 if first in {past_count(place, counts) for place in places} else K)
    _check_sigma(formula, vector)
    resolver = Resolver(
        vector, counts, first, coding, label_is_class or clauses.first is not None, fixed, outputs, arrays.values
    )
    formula = looked_up(resolver.resolve(formula), arrays)
    _check_names(formula, vector, given, statement)

    stated_counts = [*map(resolver.resolve, clauses.counts), *([number(arrays.length)] if arrays.length else [])]
    count = ranges.count(formula, stated_counts, options.classes)
    formula, classes = ranges.as_conditions(formula, count), count or options.classes
    last = None if stated_counts or count == options.classes else count
    if last and not label_is_class:
        check_not_examples(whole.args[0], last)
    if (size := outputs.subs(K, classes or K)).is_Integer and resolver.largest_class > size:
        largest, (one, many) = (
            resolver.largest_class - 1 + first,
            ("class", "classes") if outputs == K else ("entry", "outputs"),
        )
        raise InputError(f"the formula refers to {one} {largest}, but there are only {size} {many}")

    bindings = bind({key: value for key, value in given.items() if key in formula.names}, _reserved(formula, given))
    values = {"expert": expert, **bindings.values, "y": y, "K": K}
    evaluated = evaluate(-formula if options.reward else formula, values)
    if not evaluated.expression.has(Entry):
        raise InputError("the formula does not depend on the prediction: the scores s[k] or the probabilities p[k]")
    prediction = _kind(vector, formula, clauses.prediction, options.prediction)
    if clauses.constraints and outputs != K:
        raise InputError("where the outputs are not one for each class, give the constraint as sum_to_zero")
    for constraint in clauses.constraints:
        _check_total(ranges.as_conditions(resolver.resolve(constraint), classes), prediction)
    sum_to_zero = options.sum_to_zero or (bool(clauses.constraints) and prediction == "score")
    if sum_to_zero and prediction == "probability":
        raise InputError("sum_to_zero applies to scores, and probabilities sum to one")

    judgements = [*statement.notes, *map(notes.unused, clauses.unused), *dropped, *bindings.notes, *arrays.notes]
    judgements += [notes.SIGNED_LABEL] * (not stated and coding[0].value == -1)
    judgements += [notes.counted_by_sum(last)] if last else []
    judgements += [notes.RENUMBERED] * (resolver.first == 0) + [notes.REWARD] * options.reward
    loss = VectorLoss(prediction, evaluated.expression, classes, sum_to_zero, bindings.free, notes=tuple(judgements))
    loss = replace(loss, outputs=outputs)
    return check_vector_domain(loss, evaluated.hidden, resolver.largest_class)


def _check_is_whole(statement: StatedText, options: ReadOptions) -> None:
    is_partial = statement.side is not None and LABELS.isdisjoint(statement.formula.names)
    for option, is_given in (
        ("gradient", options.gradient or statement.is_derivative),
        ("scores", options.scores),
        ("neg", statement.neg),
        ("the loss of one label", is_partial),
    ):
        if is_given:
            raise InputError(f"{option} applies only to a binary loss, and this formula is multiclass")
    if len(labels := sorted(LABELS & statement.formula.names)) > 1:
        raise InputError(f"two candidate labels, {' and '.join(labels)}: call the label y, and nothing else")


def _ranged(statement: StatedText, vector: str) -> set[str]:
    return {key for clause in statement.conditions for key in clause.names} - {vector, *LABELS}


def _check_sigma(formula: Node, vector: str) -> None:
    """A text that also applies sigma to one number means the sigmoid by it."""
    uses = [node for node in formula.walk() if node.value in SIGMAS]
    picked = {node.args[0].value for node in formula.walk() if node.op == "at"}
    # Beside z_y, z_i is an entry too, unless an entry is in turn taken of sigma(z_i).
    doubtful = (SIGMA,) if picked == {vector} else (SIGMA, SIGMA_OF_ENTRY_OR_EXAMPLE)
    if uses and all(node.value in doubtful and is_vector(node, vector) for node in uses):
        raise InputError("ambiguous: sigma of a vector is its softmax, or the sigmoid of each entry; write which")


def _check_names(formula: Node, vector: str, given: Given, statement: StatedText) -> None:
    for key in sorted(key for key in formula.names & given.keys() if isinstance(given[key], sp.Set)):
        if key.rpartition("_")[1:] in {("_", letter) for letter in _index_letters(statement.formula)}:
            raise InputError(f"{key} depends on the class, so one range cannot stand for it; give each class its own")
    for key in sorted(formula.names - {"y", "K", "expert", *given}):
        if key == vector or is_entry_of(vector, key):
            raise InputError(
                f"{key} has no class to refer to: use {vector}[y], or put it inside a sum over the classes"
            )
        if key in _index_letters(statement.formula):
            raise InputError(f"{key} stands outside its sum or maximum, which ends at a + or -; add brackets")
        raise no_value(key, statement.applied)


def _reserved(formula: Node, given: Collection[str]) -> set[str]:
    """The names that the analysis and its documents use."""
    entries = {key for key in given for letter in ("s", "p", "eta") if is_entry_of(letter, key) and key[-2:] != "_0"}
    return {"y", "K", "s", "p", "eta", "theta", "eps", *entries, *_index_letters(formula)}


def _index_letters(formula: Node) -> set[str]:
    return {node.value.letter for node in formula.walk() if node.op in OVER}


def _check_total(constraint: Node, prediction: Prediction) -> None:
    """The one constraint is that all the scores sum to zero. That probabilities sum to one holds anyway."""
    if constraint.op == "==" and constraint.names <= {"K"}:
        left, right = (evaluate(side, {"K": K}).expression for side in constraint.args)
        total, value = (left, right) if right.is_number else (right, left)
        is_whole = isinstance(total, SumOver) and total.args[::2] == (Entry(total.args[1]), sp.true)
        if is_whole and value == int(prediction == "probability"):
            return
    raise InputError("this constraint is not read: the only one is that all the scores sum to zero")


def _vector_name(formula: Node, parameters: set[str], arrays: Collection[str]) -> str:
    parameters = {*parameters, *arrays}
    nodes = list(formula.walk())
    vectors = {node.args[0].value for node in nodes if node.op == "at" and node.args[0].op == "name"} - {
        *LABELS,
        *arrays,
    }
    if not vectors:
        inside = {key for node in nodes if node.op in ("at", "norm", *REDUCTIONS) for key in node.args[0].names}
        vectors = inside & VECTORS - parameters
    vectors = vectors or set(filter(None, map(numbered_vector, formula.names - parameters))) - {*arrays}
    if len(vectors) > 1:
        other = min(vectors, key=lambda key: (key in ("s", "p"), key in VECTORS - {"pi"}, key))
        raise InputError(
            f"{' and '.join(sorted(vectors))} both have an entry for each class: use one vector, the scores s or the "
            f'probabilities p, and give the other its entries, as in --param "{other}=[1, 2, 4]"'
        )
    return str(next(iter(vectors), "s"))


def _kind(vector: str, formula: Node, stated: Prediction | None, option: Prediction | None) -> Prediction:
    if stated == "probability" and (option == "score" or vector not in PROBABILITIES | OUTPUTS and option is None):
        raise InputError(f"the entries of {vector} cannot be given a range; the one constraint is a sum of zero")
    if option is not None:
        return option
    if vector not in PROBABILITIES | OUTPUTS:
        return "score"
    if stated == "probability" or any(node.op == "log" and node.args[0].op == "entry" for node in formula.walk()):
        return "probability"
    if vector in OUTPUTS or stated == "score":
        raise InputError(f"ambiguous: {vector} holds scores or probabilities; add --prediction")
    return "probability"


def _without_batch(formula: Node, vectors: Collection[str], parameters: set[str]) -> tuple[Node, tuple[str, ...]]:
    """Drop an outer sum or mean whose terms are already numbers, one for each example."""

    def hide(node: Node) -> Node:
        if node.op in ("sum", "mean") and not is_vector(node.args[0], *vectors):
            hidden[f"#{len(hidden)}"] = node.args[0]
            return Node(node.op, name(f"#{len(hidden) - 1}"), value=node.value)
        if node.op in (*REDUCTIONS, *OVER, "norm", "at", "entry"):
            hidden[f"#{len(hidden)}"] = node
            return name(f"#{len(hidden) - 1}")
        return node.map(hide)

    hidden: dict[str, Node] = {}
    outer, dropped = per_example(hide(formula), {*parameters, "K"})
    return outer.replace(hidden), dropped
