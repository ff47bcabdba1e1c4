"""Build the SymPy expression of a formula, within the limits, and keep what simplification would hide.

SymPy turns exp(log(t)) into t and t/t into 1, so each part that can be undefined is set aside if it does not survive.
Its Max, Min and Piecewise simplify by slow heuristics, so they are built as they stand.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count

import sympy as sp

from symcal.errors import InputError
from symcal.model.loss import Prediction
from symcal.model.vector_loss import Entry, MaxOver, MinOver, SumOver, index
from symcal.reading import size_limits
from symcal.reading.meaning.growth import INFINITE, check_power, check_size, exponential, is_constant, moderate, short
from symcal.reading.syntax.from_sympy import from_sympy
from symcal.reading.syntax.tree import CONDITIONS, Binder, Node
from symcal.symbolic.symbols import q, t
from symcal.symbolic.unevaluated import Row, integral, piecewise
from symcal.wording.plain_text import plain

_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "==": sp.Eq, "!=": sp.Ne}
_TOTAL = {op: getattr(sp, op) for op in ("sin", "cos", "atan", "sinh", "cosh", "tanh", "asinh", "erf", "erfc")}
_PARTIAL = {"log": sp.log, "asin": sp.asin, "acos": sp.acos, "acosh": sp.acosh, "atanh": sp.atanh}
_REDUCTIONS = {"sum_over": SumOver, "max_over": MaxOver, "min_over": MinOver}
# The variables that are bound around a node, from the outermost in.
_Bound = tuple[tuple[Binder | str, sp.Symbol], ...]
# The label, the number of classes and the vectors, as a multiclass loss is printed.
_NO_INDEX = ("y", "K", "s", "p", "eta")
_MISPLACED = {
    "list": "a list of several values stands where one is needed",
    "plus_minus": "ambiguous: a plus-or-minus sign gives two formulas",
    "vector_max": "max needs two or more arguments",
    "vector_min": "min needs two or more arguments",
    "one_hot": "e_y is a vector, and needs a norm or a sum around it",
    **dict.fromkeys(("from", "to", "members"), "a sum with an index can stand only in the loss itself"),
    "among": "a run such as {1, ..., K} is read only for the classes of a multiclass loss",
    "in_space": "this is a vector, and has no class to refer to",
    "len": "a length is read only as the size of the batch, or as the number of classes of a multiclass loss",
    "dots": "dots (...) cannot be read; write the sum with an index",
}


@dataclass(frozen=True)
class Evaluated:
    """The `hidden` parts must be real too. Where the rows of one of `cases` overlap, they must agree."""

    expression: sp.Expr
    hidden: tuple[sp.Expr, ...] = ()
    cases: tuple[tuple[Row, ...], ...] = ()


def evaluate(formula: Node, values: Mapping[str, sp.Expr], label: str | None = None) -> Evaluated:
    """A factor that the value of `label` makes zero switches its term off: 0*log(0) is 0."""
    evaluator = _Evaluator(values, label)
    expression = evaluator.value(formula)
    if expression.has(sp.I, *INFINITE):
        raise InputError(f"the formula is not {'real' if expression.has(sp.I) else 'finite'}: {plain(expression)}")
    check_size(expression)
    return Evaluated(expression, tuple(_hidden(evaluator.risky, expression)), tuple(evaluator.cases))


def condition(formula: Node, values: Mapping[str, sp.Expr]) -> sp.Basic:
    return _Evaluator(values, None).truth(formula)


def constant(formula: Node, values: Mapping[str, sp.Expr] | None = None) -> sp.Expr:
    """The value of a formula with no variable. It may be infinite."""
    return _Evaluator(values or {}, None).value(formula)


def substitute(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Like `xreplace`, but in linear time on maxima and case distinctions."""
    named = {symbol.name: values.get(symbol, symbol) for symbol in expression.free_symbols}
    return _Evaluator(named, None).value(from_sympy(expression))


def mirrored(partial_loss: sp.Expr, prediction: Prediction) -> sp.Expr:
    """The same partial loss with the classes swapped."""
    return substitute(partial_loss, {q: 1 - q} if prediction == "probability" else {t: -t})


class _Evaluator:
    def __init__(self, values: Mapping[str, sp.Expr], label: str | None, bound: _Bound = ()) -> None:
        self.values, self.label, self.bound = values, label, bound
        self.kinks: set[sp.Expr] = set()
        self.risky: list[sp.Expr] = []
        self.cases: list[tuple[Row, ...]] = []

    def value(self, node: Node) -> sp.Expr:
        op = node.op
        if op in CONDITIONS:
            holds = self.truth(node)
            if holds in (sp.true, sp.false):
                return sp.Integer(bool(holds))
            return piecewise((sp.S.One, holds), (sp.S.Zero, sp.true))
        if op in _TOTAL:
            argument = self.value(node.args[0])
            return _TOTAL[op](moderate(argument) if op in ("sinh", "cosh") else argument)
        if op in _PARTIAL:
            return self._partial(_PARTIAL[op], self.value(node.args[0]))
        if op in _REDUCTIONS:
            with self._binding(node.value, index, "jlm", _NO_INDEX) as bound:
                return _REDUCTIONS[op](self.value(node.args[0]), bound, self.truth(node.args[1]))
        builder: Callable[[Node], sp.Expr] | None = getattr(self, "_" + op, None)
        if builder is None:
            raise InputError(_MISPLACED.get(op, f"{op} cannot stand in this place"))
        return builder(node)

    def truth(self, node: Node) -> sp.Basic:
        if node.op == "true":
            return sp.true
        if node.op == "not":
            inner = self.truth(node.args[0])
            return inner.negated if inner.is_Relational else sp.Not(inner, evaluate=not inner.args)
        if node.op in ("and", "or"):
            neutral, kind = (sp.true, sp.And) if node.op == "and" else (sp.false, sp.Or)
            parts = [part for part in map(self.truth, node.args) if part is not neutral]
            if ~neutral in parts:
                return ~neutral
            return kind(*parts, evaluate=False) if len(parts) > 1 else parts[0] if parts else neutral
        if node.op == "one_of":
            return self.truth(Node("or", *(Node("==", node.args[0], member) for member in node.args[1:])))
        if node.op in _MISPLACED:
            raise InputError(_MISPLACED[node.op])
        if node.op not in _RELATIONS:
            value = self.value(node)
            if value not in (0, 1):
                raise InputError(f"{plain(value)} stands where a condition, such as t < 0, is needed")
            return sp.true if value else sp.false
        left, right = map(self.value, node.args)
        if any(side.has(*INFINITE) and side not in (sp.oo, -sp.oo) for side in (left, right)):
            raise InputError("a side of a comparison is not finite")
        if left in INFINITE or right in INFINITE:
            left, right = (side if side in INFINITE else sp.S.Zero for side in (left, right))
        return _RELATIONS[node.op](left, right, evaluate=bool(left.is_Number and right.is_Number) or left == right)

    @contextmanager
    def _binding(
        self, binder: Binder | str, make: Callable[[str], sp.Symbol], spare: str, reserved: tuple[str, ...] = ()
    ) -> Iterator[sp.Symbol]:
        """A bound variable keeps its letter unless a name in scope has it."""
        in_scope = {each.name for value in self.values.values() for each in value.free_symbols}
        in_scope |= {*reserved, *(symbol.name for _, symbol in self.bound)}
        letters = chain([str(binder)], spare, (f"{spare[0]}{number}" for number in count(3)))
        symbol = make(next(each for each in letters if each not in in_scope))
        self.bound += ((binder, symbol),)
        yield symbol
        self.bound = self.bound[:-1]

    def _number(self, node: Node) -> sp.Expr:
        return node.value

    def _name(self, node: Node) -> sp.Expr:
        return self.values[node.value]

    def _index(self, node: Node) -> sp.Expr:
        return dict(self.bound)[node.value]

    _bound = _index

    def _entry(self, node: Node) -> sp.Expr:
        return Entry(self.value(node.args[0]))

    def _add(self, node: Node) -> sp.Expr:
        total = sp.Add(*[self.value(term) for term in node.args])
        if total.is_Add and len(total.args) == 2 and total.args[0] == 1 and (rest := -total.args[1]).is_Pow:
            # 1 - sigmoid(x) is sigmoid(-x), whose sign is plain to see.
            one, power = rest.base.as_coeff_Add()
            if rest.exp == -1 and one == 1 and isinstance(power, sp.exp):
                return 1 / (1 + sp.exp(-power.args[0]))
        return short(total)

    def _mul(self, node: Node) -> sp.Expr:
        factors = list(_factors(node))
        switches = [each for each, inverted in factors if not inverted and self.label in each.names]
        if any(each.names <= self._constants() and self._is_zero(each) for each in switches):
            return sp.S.Zero
        values = [
            self._power(self.value(each), sp.S.NegativeOne) if inverted else self.value(each)
            for each, inverted in factors
        ]
        coefficient = sp.S.One
        for value in values:
            coefficient = short(coefficient * value.as_coeff_Mul()[0])
        return sp.Mul(*values)

    def _constants(self) -> set[str]:
        return {key for key, value in self.values.items() if value.is_number}

    def _is_zero(self, node: Node) -> bool:
        try:
            return bool(_Evaluator(self.values, None, self.bound).value(node) == 0)
        except InputError:
            return False

    def _pow(self, node: Node) -> sp.Expr:
        base, exponent = node.args[0], self.value(node.args[1])
        if base.op == "abs" and exponent.is_Integer and exponent.is_even:
            base = base.args[0]  # Abs would turn 1 - t into t - 1.
        return self._power(self.value(base), exponent)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if base is sp.E:
            return exponential(exponent)
        if base.is_Piecewise:
            # SymPy would do the same, and then simplify the conditions.
            self.risky += [] if exponent.is_Integer and exponent >= 0 else [sp.Pow(base, exponent, evaluate=False)]
            for value, _ in base.args:
                check_power(value, exponent)
            return piecewise(*((value**exponent, holds) for value, holds in base.args))
        check_power(base, exponent)
        if exponent.is_Integer and exponent.is_even and base.is_Add and all(map(_has_minus, base.args)):
            base = -base
        if exponent.is_Integer and exponent >= 0:
            return base**exponent
        if exponent.is_Integer and not is_constant(base):
            self.risky += [sp.Pow(factor, -1, evaluate=False) for factor in _vanishing_factors(base)]
            return base**exponent
        if base == 0 and exponent.is_number and exponent.is_negative:
            raise InputError("the formula divides by zero")
        return self._partial(sp.Pow, base, exponent)

    def _partial(self, function: Callable[..., sp.Expr], *arguments: sp.Expr) -> sp.Expr:
        written = function(*arguments, evaluate=False)
        first = arguments[0]
        if function is sp.log and first.is_Pow and first.exp == -1:
            return -self._partial(function, first.base)
        # With a base of unknown sign, SymPy would answer for complex numbers.
        result = written if first.has(sp.Piecewise, sp.Max, sp.Min) and function is not sp.Pow else function(*arguments)
        is_bad = result.has(sp.I, sp.re, sp.im, sp.arg, *INFINITE)
        if is_constant(written):
            is_root_of_negative = function is sp.Pow and not arguments[1].is_Integer and first.is_negative
            if is_bad or is_root_of_negative or result.is_real is False:
                raise InputError(f"{plain(written)} is not {'finite' if result in INFINITE else 'real'}")
        if not (first.is_Rational and first > 0):
            self.risky.append(written)
        return written if is_bad else result

    def _exp(self, node: Node) -> sp.Expr:
        return exponential(self.value(node.args[0]))

    def _abs(self, node: Node) -> sp.Expr:
        argument = self._with_a_kink(node)
        return sp.Abs(argument, evaluate=_is_affine(argument))

    def _sign(self, node: Node) -> sp.Expr:
        argument = self._with_a_kink(node)
        return sp.sign(argument, evaluate=_is_affine(argument))

    def _with_a_kink(self, node: Node) -> sp.Expr:
        """Kinks are slow to build, so too many are refused before all are built."""
        if (argument := self.value(node.args[0])).free_symbols:
            self.kinks.add(argument)
        if len(self.kinks) >= size_limits.PIECES:
            raise InputError(f"the formula has too many pieces: the limit is {size_limits.PIECES}")
        return argument

    def _max(self, node: Node) -> sp.Expr:
        kind, best, neutral = (sp.Max, max, -sp.oo) if node.op == "max" else (sp.Min, min, sp.oo)
        values = [self.value(each) for each in node.args]
        values = [part for value in values for part in (value.args if isinstance(value, kind) else (value,))]
        numbers = [value for value in values if value.is_Number and value != neutral]
        others = [value for value in values if not value.is_Number]
        try:
            return kind(*others, *([best(numbers)] if numbers else []), evaluate=False)
        except ValueError:
            raise InputError(f"an argument of {node.op} is not real") from None

    _min = _max

    def _piecewise(self, node: Node) -> sp.Expr:
        rows: list[Row] = []
        outside, guarded = self.risky, []
        for value, test in zip(node.args[::2], node.args[1::2], strict=True):
            earlier = [(sp.S.Zero, holds) for _, holds in rows]
            self.risky = []
            holds = self.truth(test)
            if holds is sp.false:
                continue
            guarded += [
                piecewise(*earlier, (part, sp.true)) if earlier else part for part in _hidden(self.risky, holds)
            ]
            self.risky = []
            known_cases = len(self.cases)
            rows.append((self.value(value), holds))
            if holds is sp.true and len(rows) == 1:
                self.risky = outside + guarded + self.risky
                return rows[0][0]
            rest = [] if holds is sp.true else [(sp.S.Zero, sp.true)]
            guarded += [piecewise(*earlier, (part, holds), *rest) for part in _hidden(self.risky, rows[-1][0])]
            reached = (
                sp.And(holds, *(sp.Not(before, evaluate=False) for _, before in earlier), evaluate=False)
                if self.cases[known_cases:]
                else holds
            )
            self.cases[known_cases:] = [
                tuple((each, sp.And(where, reached)) for each, where in inner) for inner in self.cases[known_cases:]
            ]
            if holds is sp.true:
                break
        if not rows:
            raise InputError("the cases leave a gap: none of them applies")
        stated = tuple(row for row in rows if row[1] is not sp.true)
        if node.op == "cases" and len(stated) > 1:
            self.cases.append(stated)
        self.risky = [*outside, *guarded, piecewise(*rows)]
        return self.risky[-1]

    _cases = _piecewise

    def _integral(self, node: Node) -> sp.Expr:
        with self._binding(node.value, lambda letter: sp.Symbol(letter, real=True), "suv") as bound:
            inner = _Evaluator(self.values, self.label, self.bound)
            slope = inner.value(node.args[0])
        end = self.value(node.args[2])
        self.risky += [substitute(part, {bound: end}) for part in _hidden(inner.risky, slope)]
        return integral(slope, bound, self.value(node.args[1]), end)


def _factors(node: Node, inverted: bool = False) -> Iterator[tuple[Node, bool]]:
    """All factors at once, so that SymPy does not spread a coefficient over the first bracket."""
    if node.op == "mul":
        for each in node.args:
            yield from _factors(each, inverted)
    elif node.op == "pow" and not inverted and node.args[1].op == "number" and node.args[1].value == -1:
        yield from _factors(node.args[0], True)
    else:
        yield node, inverted


def _vanishing_factors(product: sp.Expr) -> Iterator[sp.Expr]:
    for factor in sp.Mul.make_args(product):
        if factor.is_Pow and factor.exp.is_Rational:
            yield from _vanishing_factors(factor.base) if factor.exp > 0 else ()
        elif not is_constant(factor) and not isinstance(factor, sp.exp):
            yield factor


def _hidden(risky: list[sp.Expr], survivor: sp.Basic) -> list[sp.Expr]:
    if not risky:
        return []
    visible, stack = set(), [survivor]
    while stack:
        part = stack.pop()
        visible.add(part)
        if part.is_Pow and part.exp.is_Rational and part.exp < 0:
            visible.add(sp.Pow(part.base, -1, evaluate=False))
        # What stands in one branch says nothing about the others.
        stack += part.args[0].args[1:] if part.is_Piecewise else part.args
    return [part for part in dict.fromkeys(risky) if part not in visible]


def _has_minus(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _is_affine(expression: sp.Expr) -> bool:
    terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(expression))
    return all(term.is_Atom or isinstance(term, Entry) for term in terms)
