"""A partial loss from its derivative."""

import sympy as sp

from symcal.model.loss import Loss, boundary
from symcal.reading.meaning.evaluation import substitute
from symcal.symbolic.unevaluated import integral


def origin(loss: Loss) -> sp.Expr:
    """Where an integrated partial loss is 0: at the boundary between the classes, or the nearest score to it."""
    return loss.low if loss.low > 0 else loss.high if loss.high < 0 else boundary(loss)


def integrated(slope: sp.Expr, loss: Loss) -> sp.Expr:
    """`loss` supplies the variable, its range and the names that are taken."""
    if slope == 0:
        return slope
    taken = {parameter.symbol.name for parameter in loss.parameters}
    names = ("s", "u", "v", "s" * (1 + max(map(len, taken), default=0)))
    bound = sp.Symbol(next(name for name in names if name not in taken), real=True)
    return integral(substitute(slope, {loss.variable: bound}), bound, origin(loss), loss.variable)
