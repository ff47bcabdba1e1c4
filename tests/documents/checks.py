"""Checks for any document: `recheck` its statements numerically, and `compile_with_pdflatex`.

The evaluator walks the expressions with mpmath, and shares no code with the engine.
"""

import random
import re
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import mpmath as mp
import pytest
import sympy as sp

from symcal.documents.programs import pdflatex

DIGITS = 50
PROBABILITIES = {"eta", "q", "theta", "eps"}


class NoValue(ArithmeticError):
    pass


def _real(number):
    if isinstance(number, mp.mpc) or mp.isnan(number):
        raise NoValue(number)
    return number


def _product(*factors):
    return mp.mpf(0) if 0 in factors else mp.fprod(factors)


def _power(base, exponent):
    if mp.isinf(base) and exponent < 0:
        raise NoValue(base)
    return mp.inf if base == 0 and exponent < 0 else base**exponent


def _exp(x):
    return mp.exp(x) if abs(x) < 1e6 else mp.inf if x > 0 else mp.mpf(0)


OPERATIONS = {
    **dict.fromkeys(["Add", "Terms"], lambda *terms: mp.fsum(terms)),
    **dict.fromkeys(["Mul", "Factors"], _product),
    "Ratio": lambda above, below: above / below,
    "Pow": _power,
    "exp": _exp,
    "Max": max,
    "Min": min,
    "Abs": abs,
    "Heaviside": lambda x, middle=0.5: mp.mpf(middle if x == 0 else int(x > 0)),
    "LambertW": lambda x, branch=0: mp.lambertw(x, int(branch)),
    "ceiling": mp.ceil,
    "UnevaluatedExpr": lambda x: x,
    "KroneckerDelta": lambda i, j: mp.mpf(i == j),
}


def holds(condition, point):
    if isinstance(condition, sp.Rel):
        left, right = (evaluate(side, point) for side in condition.args)
        return compare(left, {"==": "="}.get(condition.rel_op, condition.rel_op), right, mp.mpf(10) ** (10 - DIGITS))
    if condition is sp.true or condition is sp.false:
        return bool(condition)
    parts = [holds(part, point) for part in condition.args]
    return {sp.And: all, sp.Or: any, sp.Not: lambda parts: not parts[0]}[type(condition)](parts)


def evaluate(expression, point):
    """`point` maps symbols to numbers, and "vector" to the entries of a multiclass prediction."""
    kind = type(expression).__name__
    if expression in point:
        return point[expression]
    if kind == "Named":
        return evaluate(expression.value, point)
    if kind == "Enclosure":
        return (evaluate(expression.low, point) + evaluate(expression.high, point)) / 2
    if expression.is_Rational:
        return mp.mpf(expression.p) / expression.q
    if kind in ("Infinity", "NegativeInfinity"):
        return mp.inf if expression > 0 else -mp.inf
    if kind in ("NaN", "ComplexInfinity"):
        raise NoValue(expression)
    if expression.is_Float or expression.is_NumberSymbol or kind == "ComplexRootOf":
        return mp.mpf(str(expression if expression.is_Float else expression.evalf(DIGITS)))
    if kind == "Piecewise":
        for value, condition in expression.args:
            if holds(condition, point):
                return evaluate(value, point)
        raise NoValue(expression)
    if kind == "Entry":
        return point["vector"][int(evaluate(expression.args[0], point)) - 1]
    if kind in ("SumOver", "MaxOver", "MinOver"):
        body, bound, condition = expression.args
        points = [point | {bound: mp.mpf(k + 1)} for k in range(len(point["vector"]))]
        values = [evaluate(body, inner) for inner in points if holds(condition, inner)]
        return {"SumOver": mp.fsum, "MaxOver": max, "MinOver": min}[kind](values)
    if kind in ("Integral", "Sum"):
        ((bound, *ends),) = expression.limits
        low, high = (evaluate(end, point) for end in ends)

        def body(x):
            return evaluate(expression.function, point | {bound: mp.mpf(x)})

        return mp.quad(body, [low, high]) if kind == "Integral" else mp.fsum(map(body, range(int(low), int(high) + 1)))
    operation = OPERATIONS.get(kind) or getattr(mp, kind)
    return _real(operation(*(evaluate(part, point) for part in expression.args)))


def compare(left, relation, right, tolerance):
    close = left == right or (mp.isfinite(left - right) and abs(left - right) <= tolerance * max(1, abs(left)))
    weak = {"=": close, "!=": not close, "<=": close or left < right, ">=": close or left > right}
    return weak.get(relation, left != right and (left < right) == (relation == "<"))


def _draw(values, point, chance):
    """A member of the set: now and then a closed end."""
    if isinstance(values, sp.Union):
        return _draw(chance.choice(values.args), point, chance)
    if isinstance(values, sp.FiniteSet):
        return evaluate(chance.choice(values.args), point)
    if isinstance(values, sp.Range):
        return mp.mpf(int(chance.choice(list(values[:6]))))
    if isinstance(values, sp.Complement | sp.Intersection):
        while not values.contains(sp.Rational(str(number := _draw(values.args[0], point, chance)))):
            pass
        return number
    low, high = evaluate(values.start, point), evaluate(values.end, point)
    ends = [end for end, is_open in ((low, values.left_open), (high, values.right_open)) if not is_open]
    if ends and chance.random() < 0.2:
        return chance.choice(ends)
    low = min(high, 0) - 3 if low == -mp.inf else low
    high = max(low, 0) + 3 if high == mp.inf else high
    return low + (high - low) * mp.mpf(chance.uniform(0.01, 0.99))


def sample_point(statement, chance, probabilities=False):
    """A symbol that `where` leaves out is a class, a probability or any real, according to its name."""
    where = dict(statement.where)
    symbols = set().union(*(part.free_symbols for part in (*statement.terms, *where.values())), where)
    point = {}
    for symbol in sorted(symbols - set(where), key=str):
        if symbol.is_integer:
            point[symbol] = mp.mpf(3 if symbol.name == "K" else chance.randint(1, 3))
        else:
            default = sp.Interval.open(0, 1) if symbol.name in PROBABILITIES else sp.Interval.open(-3, 3)
            point[symbol] = _draw(default, point, chance)
    for symbol, values in sorted(where.items(), key=lambda item: len(item[1].free_symbols)):
        point[symbol] = _draw(values, point, chance)
    classes = next((int(value) for symbol, value in point.items() if symbol.name == "K"), 3)
    entries = [mp.mpf(chance.uniform(0.05, 1)) for _ in range(classes)]
    return point | {"vector": [x / mp.fsum(entries) if probabilities else 4 * x - 2 for x in entries]}


def tolerance_of(*terms):
    inexact = any(type(part).__name__ in ("Enclosure", "Integral", "Float") for part in _nodes(terms))
    return mp.mpf(10) ** (-9 if inexact else -20)


def _nodes(terms):
    return (part for term in terms for part in sp.preorder_traversal(term))


def _link_holds(left, relation, right, point):
    if relation == "in" or isinstance(right, sp.Set):
        return _is_member(evaluate(left, point), right, point) if relation == "in" else _same_set(left, right)
    if isinstance(left, sp.Tuple | sp.MatrixBase):
        return all(_link_holds(a, relation, b, point) for a, b in zip(left, right, strict=True))
    a, b = evaluate(left, point), evaluate(right, point)
    if relation == "~":
        shown = [Decimal(str(term)).normalize() for term in (left, right) if term.is_Float]
        unit = max((10.0 ** min(number.as_tuple().exponent, 0) for number in shown), default=1e-4)
        return abs(a - b) <= 0.51 * unit
    return compare(a, relation, b, tolerance_of(left, right))


def _same_set(left, right):
    return getattr(left, "value", left) == right


def _is_member(number, values, point):
    if isinstance(values, sp.Union):
        return any(_is_member(number, part, point) for part in values.args)
    if not isinstance(values, sp.Interval):
        return any(compare(number, "=", evaluate(member, point), 1e-12) for member in values.args)
    above = compare(number, ">" if values.left_open else ">=", evaluate(values.start, point), 1e-12)
    return above and compare(number, "<" if values.right_open else "<=", evaluate(values.end, point), 1e-12)


def recheck(shown, *, samples=6, probabilities=False, meanings=None):
    """Assert each statement of a Document (or of a list) at random points of its `where`, and return their number.

    With `probabilities`, the entries of a multiclass prediction are drawn from the simplex.
    With `meanings` (see brute_force.py), each name such as H(eta) must also have the value that it carries.
    """
    statements = list(dict.fromkeys(getattr(shown, "statements", shown)))
    assert statements, "the document shows no statement"
    chance = random.Random(0)
    with mp.workdps(DIGITS):
        for statement in statements:
            for sample in range(samples):
                point = sample_point(statement, chance, probabilities)
                if meanings and sample < 2:
                    for named in (node for node in _nodes(statement.terms) if type(node).__name__ == "Named"):
                        meanings.check(named, point)
                links = zip(statement.terms, statement.relations, statement.terms[1:], strict=False)
                for left, relation, right in links:
                    try:
                        true = _link_holds(left, relation, right, point)
                    except ArithmeticError as error:
                        raise AssertionError(f"no value at {point}: {statement}") from error
                    assert true, f"false at {point}: {left} {relation} {right}"
    return len(statements)


def compile_with_pdflatex(source):
    """The PDF of a Document, a .tex file or LaTeX. Fails on an overfull box, a missing glyph or a bad reference."""
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not installed (Debian: texlive-latex-base texlive-latex-recommended lmodern)")
    latex = source.read_text(encoding="utf-8") if isinstance(source, Path) else getattr(source, "tex", source)
    with TemporaryDirectory() as folder:
        pdf, log = pdflatex(latex, Path(folder))
    faults = re.findall(r"^(?:Overfull.*|Missing character.*|LaTeX Warning: .*(?:undefined|multiply).*)", log, re.M)
    assert not faults, "\n".join(faults)
    return pdf


def pdf_text(pdf):
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not installed")
    return " ".join(
        subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True).stdout.decode().split()
    )
