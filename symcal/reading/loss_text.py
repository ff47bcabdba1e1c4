"""A loss as one line of text that reads back as the same loss."""

from collections.abc import Iterable

import sympy as sp

from symcal.model.loss import Loss, Parameter
from symcal.model.vector_loss import VectorLoss
from symcal.reading.meaning.evaluation import mirrored
from symcal.wording.plain_text import plain, plain_set


def loss_text(loss: Loss | VectorLoss) -> str:
    """The whole loss on one line: its formulas, its range of scores and those of its parameters."""
    clauses = _vector_clauses(loss) if isinstance(loss, VectorLoss) else _binary_clauses(loss)
    return "; ".join([*clauses, *_ranges(loss.parameters)])


def _binary_clauses(loss: Loss) -> list[str]:
    v = loss.variable
    if loss.neg != mirrored(loss.pos, loss.prediction):
        clauses = [f"pos({v}) = {plain(loss.pos)}", f"neg({v}) = {plain(loss.neg)}"]
    else:
        clauses = [plain(loss.pos) if v in loss.pos.free_symbols else f"loss({v}) = {plain(loss.pos)}"]
    if loss.prediction == "score" and (loss.low, loss.high) != (-sp.oo, sp.oo):
        clauses.append(plain_set(v.name, sp.Interval(loss.low, loss.high)))
    return clauses


def _vector_clauses(loss: VectorLoss) -> list[str]:
    clauses = [plain(loss.formula, "p" if loss.prediction == "probability" else "s")]
    clauses += [f"K = {loss.classes}"] if loss.classes else []
    return clauses + (["sum(s[k] for k in classes) == 0"] if loss.sum_to_zero else [])


def _ranges(parameters: Iterable[Parameter]) -> list[str]:
    return [plain_set(parameter.symbol.name, parameter.range) for parameter in parameters]
