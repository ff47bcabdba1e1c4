"""The map from the outputs of a multiclass loss to probabilities, as a standalone NumPy or PyTorch function."""

from collections.abc import Iterator

import sympy as sp

from symcal.errors import InputError, Undecided
from symcal.export.python_code import FRAMES, ArrayPrinter, X, module_text
from symcal.model.vector_loss import K
from symcal.multiclass.way_back import WayBack, way_back
from symcal.report.vector import VectorReport
from symcal.report.workbench import Workbench
from symcal.symbolic.symbols import q
from symcal.wording.target_words import noise_in_words

_MARGINS = ((1e-300, 1e-14), (1e-100, 1e-14), (1e-30, 1e-12), (1e-15, 1e-9), (1e-9, 1e-6), (1e-6, 1e-4))


def _margins(slope: sp.Expr, other: sp.Expr) -> tuple[float, float]:
    """How near to 0 and to 1 the formulas were seen to keep three digits in double precision."""
    import numpy as np

    def is_accurate(formula: sp.Expr, point: float, floor: float = 0) -> bool:
        exact = float(formula.xreplace({X: sp.Rational(point)}).evalf(30, maxn=600))
        try:
            with np.errstate(all="raise"):
                found = float(eval(ArrayPrinter("np").doprint(formula), {"np": np, "x": np.float64(point)}))
        except (ArithmeticError, NameError):
            return False
        return abs(found - exact) <= 1e-3 * max(abs(exact), floor) < 1e150

    ends = [
        next((point for point in points if is_accurate(1 / slope, point) and is_accurate(other, point, 1e-9)), None)
        for points in ([low for low, _ in _MARGINS], [1 - high for _, high in _MARGINS])
    ]
    if ends[0] is None or ends[1] is None:
        raise Undecided("no writing of the map to probabilities was found that floating point evaluates accurately")
    return ends[0], ends[1]


def _body(way: WayBack, module: str) -> Iterator[str]:
    code, along = ArrayPrinter(module).doprint, "axis=-1, keepdims=True" if module == "np" else "dim=-1, keepdim=True"

    def array(numbers: sp.Matrix) -> str:
        rows = [[float(sp.N(entry, 30)) for entry in row] for row in numbers.tolist()]
        return f"{'np.array' if module == 'np' else 'v.new_tensor'}({rows if len(rows) > 1 else rows[0]})"

    if way.scale is None:
        yield "p = v"
    else:
        offsets = "" if way.offsets is None else f" + {array(sp.Matrix([way.offsets]))}"
        yield from [f"v = {code(way.scale * sp.Symbol('v'))}{offsets}"] if offsets or way.scale != 1 else []
        yield f"p = {module}.exp(v - {module}.amax(v, {along}))"
        yield f"p = p / p.sum({along})"
    if way.slopes is not None:
        slope, other = (each.xreplace({q: X}) for each in way.slopes)
        yield "x = {}.clip(p, {!r}, {!r})".format(module, *_margins(slope, other))
        yield f"p = (p > 0) * ({code(-1 / slope)})"
        if other.has(X):
            # Only differences of this slope count. Taken from the largest weight's, no large terms cancel.
            pick = "np.take_along_axis" if module == "np" else "torch.take_along_dim"
            yield f"r = {code(other)}"
            yield f"r = p * ({pick}(r, p.argmax({along}), -1) - r)"
            yield f"p = p / p.sum({along}) * (1 + r.sum({along})) - r"
    if way.unmixing is not None:
        matrix = sp.Matrix(way.unmixing)
        yield f"p = p * {array(matrix.diagonal())}" if matrix.is_diagonal() else f"p = p @ {array(matrix)}"
    yield f"p = {module}.clip(p, 0, None)"
    yield f"p = p / p.sum({along})"


def vector_source(report: VectorReport, library: str) -> str:
    bench = Workbench(report)
    if (noise := bench.target.noise) is not None and report.classes == "K":
        raise InputError("the correction for noise depends on the number of classes; give it with --classes")
    with bench.working():
        way = way_back(bench.problem)
        if way is None:
            raise InputError(
                "no map from the outputs of this loss back to probabilities was found. There is one for a strictly "
                "proper rule, and for a falling loss of p[y] with an infinite slope at 0, also behind a softmax with "
                "offsets, with positive class weights, or with smoothed labels"
            )
        if sp.Tuple(*filter(None, (way.scale, *(way.slopes or ())))).has(K):
            raise InputError("the map back to probabilities depends on the number of classes; give it with --classes")
        imports, opening, closing = FRAMES[library]
        lines = [*opening, *_body(way, "np" if library == "numpy" else library), closing]
    kind = "raw scores are optimal" if way.scale else "outputs are optimal. Pass logits through a softmax first"
    count = "any number of" if report.classes == "K" else report.classes
    usage = f"The last axis runs over {count} classes. Outputs that are optimal for no distribution are clipped."
    if noise is not None:
        usage = f"Corrects for label noise: {noise_in_words(noise, is_binary=False)}. {usage}"
    return module_text(imports, kind, report, usage, lines)
