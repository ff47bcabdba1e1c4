"""The member of a family of binary losses at which some parameters are fixed."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from symcal.model.loss import Loss
from symcal.reading.meaning.evaluation import substitute


def member(loss: Loss, values: Mapping[sp.Symbol, sp.Expr]) -> Loss:
    if not values:
        return loss
    free = tuple(parameter for parameter in loss.parameters if parameter.symbol not in values)
    return replace(
        loss, pos=substitute(loss.pos, dict(values)), neg=substitute(loss.neg, dict(values)), parameters=free
    )
