"""From code to a loss: find how to call it, trace it, check the result, and say how it was read."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Loss, Prediction
from symcal.model.vector_loss import VectorLoss
from symcal.reading.code import conventions, probes
from symcal.reading.code.arguments import bind, name_of
from symcal.reading.code.backend import Observed
from symcal.reading.code.batches import BatchReduction, Coupled, coupling, separate
from symcal.reading.code.branches import describe
from symcal.reading.code.call_forms import CallForm, N
from symcal.reading.code.calling import Caller, Failed
from symcal.reading.code.form_choice import find_form
from symcal.reading.code.keywords import Keywords, keywords
from symcal.reading.code.labels import is_row_of_signs
from symcal.reading.code.partials import Partials
from symcal.reading.code.quiet import quiet
from symcal.reading.code.time_limits import stage
from symcal.reading.code.torch_backend.support import torch_fault
from symcal.reading.code.vectors import VectorFormula
from symcal.reading.meaning.evaluation import mirrored
from symcal.reading.meaning.gradients import integrated
from symcal.symbolic.symbols import q, t
from symcal.wording.reason import say

_Range = tuple[sp.Expr, sp.Expr]
_TRAINED = (
    "The gradient that this code gives is not that of its value (detach, no_grad or a custom backward), "
    "so the loss analysed is what training minimizes: the integral of that gradient."
)


@quiet()
def read_code(
    source: Any,
    prediction: Prediction | None,
    labels: tuple[int, int] | None,
    label: str | None,
    params: Mapping[Any, Any],
    scores: _Range | None,
    classes: int | None,
) -> Loss | VectorLoss:
    given = keywords(params)
    try:
        function = bind(source, label, given.sampled())
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name_of(source)} cannot be built: {describe(error)}") from error
    base = Caller(function, CallForm("numpy", (), ()), given.fixed, given.free)
    base = replace(base, logarithms=prediction != "score" and conventions.names_logarithms(function.prediction))
    points = probes.inside(*(scores or (sp.S.Zero, sp.S.One)))
    if "torch" in sys.modules:
        torch_fault()  # It imports the tracer, which is not to count against the time limit.
    with stage(classes):
        caller = replace(find_form(base, points, labels, classes), seen=Observed())  # Forget the forms that failed.
    classes = caller.form.classes
    with stage(classes):
        caller.failure(probes.vectors(classes, "probability", 1)[0] if classes else points[2], 1)
        if caller.seen.takes_logarithms and prediction != "score" and conventions.named(caller) is None:
            caller = replace(caller, logarithms=True)
        if classes:
            loss: Loss | VectorLoss = _multiclass(caller, given, prediction)
        else:
            loss = _binary(caller, given, "score" if scores and not prediction else prediction, labels, scores)

    formulas = [loss.pos, loss.neg] if isinstance(loss, Loss) else [loss.formula]
    for name, (symbol, _) in given.free.items():
        if not any(formula.has(symbol) for formula in formulas):
            raise InputError(f"the loss does not depend on {name}, so give it a number, not a range")
    name = function.title
    notes = (*loss.notes, *_general_notes(caller), *given.notes)
    return replace(loss, name=None if name == "the function" else name, notes=notes)


def _reduction(caller: Caller, points: Sequence[Any], labels: Sequence[int]) -> BatchReduction:
    try:
        return separate(caller, points, labels)
    except Coupled:
        raise coupling(caller) from None
    except Failed as failure:
        raise InputError(f"{caller.function.title} fails on a valid input: {failure}") from None


def _reduction_notes(reduction: BatchReduction) -> Iterator[str]:
    if reduction.kind == "normalized":
        yield "The code divides its sum by a number that depends only on the batch's labels; that factor is left out."
    if reduction.terms > 1:
        yield "The code returns one term for each class, and the loss is taken to be their mean."


def _binary(
    caller: Caller,
    given: Keywords,
    prediction: Prediction | None,
    labels: tuple[int, int] | None,
    scores: _Range | None,
) -> Loss:
    function = caller.function
    prediction = prediction or conventions.binary_prediction(caller, labels)
    x = q if prediction == "probability" else t
    low, high = (sp.S.Zero, sp.S.One) if x is q else scores or (-sp.oo, sp.oo)
    meaning = _as_what(caller, say("the {kind} ${x}$", kind=prediction, x=x))
    reading = say("Traced with {name} as {meaning}", name=function.prediction, meaning=meaning)
    if function.label is None:
        coding: tuple[int, ...] = (1,)
        notes: list[str] = [say("{reading}.", reading=reading)]
    else:
        coding = (1, labels[0] if labels else conventions.negative_label(caller, prediction))
        wording = "{reading}, and {label} as the label, ${negative}$ or $1$."
        notes = [say(wording, reading=reading, label=function.label, negative=coding[1])]
    if caller.form.shape == (N, 1):
        notes.append(say("The predictions were given as a column, of shape $(n, 1)$."))
    mild = [v for v in probes.scalars(low, high) if 0.02 < abs(v) < 5 and abs(v - 1) > 0.02]
    reduction = _reduction(caller, mild or probes.inside(low, high), coding)
    partials = Partials(caller, reduction, x, low, high, given.ranges)
    formulas = list(partials.formulas.values())
    if not any(formula.has(x) for formula in formulas):
        raise InputError(f"the value of {function.title} does not depend on {function.prediction}")
    if len(coding) == 2 and formulas[0] == formulas[1]:
        raise InputError(
            f"{function.title} gives the same loss for {function.label} = {coding[1]} and for 1; "
            "a binary label must be coded as 0/1 or as -1/1"
        )
    slopes = [partials.trained_slope(label) for label in coding]
    if any(slope is not None for slope in slopes):
        notes.append(_TRAINED)
    loss = Loss(prediction, x, x, low, high, given.parameters, notes=(*notes, *_reduction_notes(reduction)))
    pos, *rest = (f if slope is None else integrated(slope, loss) for f, slope in zip(formulas, slopes, strict=True))
    return replace(loss, pos=pos, neg=rest[0] if rest else mirrored(pos, prediction))


def _multiclass(caller: Caller, given: Keywords, prediction: Prediction | None) -> VectorLoss:
    form = caller.form
    prediction = prediction or conventions.vector_prediction(caller, form.classes)
    coding = "a one-hot label" if form.one_hot else "the index of the class"
    if form.one_hot and prediction == "score" and is_row_of_signs(caller):
        caller, coding = caller.in_form(other_class=-1), "a row with 1 for the class and -1 for each other"
    reduction = _reduction(caller, probes.vectors(form.classes, prediction, 6), range(form.classes))
    vector = VectorFormula(caller, reduction, prediction, given.ranges)
    entries = _as_what(caller, "the scores" if prediction == "score" else "the probabilities")
    notes = [
        f"Traced with {caller.function.prediction} as {entries} of {form.classes} classes, and {caller.function.label} "
        f"as {coding}. Class 1 here is class {form.first_class} in the code."
    ]
    if vector.has_guards:
        notes.append("The code's checks of its input are taken to pass, as they did on every vector tried.")
    if (trained := vector.trained()) is not None:
        notes.append(_TRAINED)
    formula = vector.formula if trained is None else trained
    notes += _reduction_notes(reduction)
    return VectorLoss(prediction, formula, form.classes, False, given.parameters, notes=tuple(notes))


def _as_what(caller: Caller, meaning: str) -> str:
    return say("the logarithm of {meaning}", meaning=meaning) if caller.logarithms else meaning


def _general_notes(caller: Caller) -> Iterator[str]:
    if "binary_cross_entropy" in caller.seen.primitives:
        yield say(
            "PyTorch caps each logarithm in binary_cross_entropy at $-100$; that guard against overflow is left out."
        )
    for name in sorted(caller.function.attributes):
        yield f"The attribute {name} was set on a copy of the object; anything derived from it earlier is unchanged."
