"""LaTeX for what is not a scalar formula: statements, conditions, sets, cases, vectors and reductions over classes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise

import sympy as sp
from sympy.utilities.misc import ordinal

from symcal.documents.latex.conditions import Ranges, without_implied
from symcal.documents.latex.notation import Notation, scripted
from symcal.documents.latex.numerals import alike
from symcal.documents.latex.printer import ExpressionPrinter, bracket
from symcal.model.vector_loss import Entry, KthOver, MaxOver, Over, Share, SimplexMax, SumOver
from symcal.proof.steps import Statement
from symcal.reals.algebra.to_sympy import joined_sets
from symcal.symbolic.symbols import eta, q, t

RELATIONS = {"=": "=", "==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "~": r"\approx"}
RELATIONS |= {"in": r"\in"}

Branch = tuple[sp.Expr, sp.Basic]


class Printer(ExpressionPrinter):
    """`vector` is the role of the prediction whose entries a multiclass formula reads: s or p."""

    def __init__(self, notation: Notation, vector: str = "s", ranges: Ranges | None = None) -> None:
        super().__init__(notation)
        self.vector, self._ranges = vector, dict(ranges or {})
        self._narrower: dict[sp.Piecewise, Ranges] = {}

    def assume(self, cases: sp.Piecewise, ranges: Ranges) -> None:
        """Where these cases are next printed, the symbols lie in these ranges."""
        if self._narrower.get(cases, {}) != ranges:
            self._narrower[cases] = ranges
            self._printed.clear()

    def read_entries_of(self, vector: str) -> None:
        if vector != self.vector:
            self.vector = vector
            self._printed.clear()

    def _print_int(self, number: int | Fraction) -> str:
        return self(sp.Rational(number))

    _print_Fraction = _print_int

    def _print_float(self, number: float) -> str:
        return self(sp.Float(number, 6))

    def _print_tuple(self, entries: Sequence[sp.Basic]) -> str:
        return self._arguments(alike(entries))

    _print_list = _print_Tuple = _print_tuple

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> str:
        entries = map(self.small, alike(matrix.flat()))
        rows = r" \\ ".join(" & ".join(islice(entries, matrix.cols)) for _ in range(matrix.rows))
        return rf"\begin{{pmatrix}}{rows}\end{{pmatrix}}"

    _print_ImmutableDenseMatrix = _print_MatrixBase

    def _print_Statement(self, statement: Statement) -> str:
        links = zip(statement.relations, statement.terms[1:], strict=True)
        return self.small(statement.terms[0]) + "".join(f" {RELATIONS[r]} {self.small(term)}" for r, term in links)

    def _print_Relational(self, relation: sp.Rel) -> str:
        if relation.lhs.is_number:
            relation = relation.reversed
        if (-relation.lhs).is_Symbol and relation.rhs.is_number:
            relation = relation.reversedsign
        return f"{self.small(relation.lhs)} {RELATIONS[relation.rel_op]} {self.small(relation.rhs)}"

    def _print_And(self, condition: sp.And) -> str:
        parts = [bracket(self(part)) if isinstance(part, sp.Or) else self(part) for part in sp.ordered(condition.args)]
        return r",\ ".join(parts)

    def _print_Or(self, condition: sp.Or) -> str:
        return r" \text{ or } ".join(map(self, sp.ordered(condition.args)))

    def _print_Not(self, condition: sp.Not) -> str:
        return r"\text{not }" + bracket(self(condition.args[0]))

    def _print_Interval(self, interval: sp.Interval) -> str:
        if interval == sp.S.Reals:
            return r"\mathbb{R}"
        ends = f"{self.small(interval.start)}, {self.small(interval.end)}"
        return bracket(ends, "(" if interval.left_open else "[", ")" if interval.right_open else "]")

    def _print_EmptySet(self, _: sp.Set) -> str:
        return r"\emptyset"

    def _print_FiniteSet(self, points: sp.FiniteSet) -> str:
        return bracket(", ".join(map(self.small, _ascending(points.args))), r"\{", r"\}")

    def _print_Range(self, integers: sp.Range) -> str:
        if integers.sup.is_finite and len(integers) <= 4:
            return self(sp.FiniteSet(*integers))
        last = f", {self(integers[-1])}" if integers.sup.is_finite else ""
        return rf"\{{{self(integers[0])}, {self(integers[1])}, \ldots{last}\}}"

    def _print_Union(self, union: sp.Union) -> str:
        if all(isinstance(part, sp.FiniteSet) for part in union.args):
            return self(sp.FiniteSet(*(point for part in union.args for point in part.args)))
        return r" \cup ".join(map(self, _ascending(union.args)))

    def _print_Complement(self, difference: sp.Complement) -> str:
        return r" \setminus ".join(map(self, difference.args))

    def region(self, variable: sp.Expr, values: sp.Set) -> str:
        """Membership as inequalities: 0 < t <= 1, t > 1, t = 0."""
        name = self(variable)
        if isinstance(values, sp.FiniteSet) and len(values) == 1:
            return f"{name} = {self.small(values.args[0])}"
        if isinstance(values, sp.Union):
            return r" \text{ or } ".join(self.region(variable, part) for part in _ascending(values.args))
        if not isinstance(values, sp.Interval) or (values.start, values.end) == (-sp.oo, sp.oo):
            return rf"{name} \in {self(values)}"
        if values.end == sp.oo:
            return f"{name} {RELATIONS['>' if values.left_open else '>=']} {self.small(values.start)}"
        upper = f"{name} {RELATIONS['<' if values.right_open else '<=']} {self.small(values.end)}"
        if values.start == -sp.oo:
            return upper
        return f"{self.small(values.start)} {RELATIONS['<' if values.left_open else '<=']} {upper}"

    def _case(self, condition: sp.Basic, subject: sp.Basic | None) -> str:
        """With the subject on the left of each relation, or between its two bounds."""
        if isinstance(condition, sp.Or):
            return r" \text{ or } ".join(self._case(part, subject) for part in sp.ordered(condition.args))
        given = list(sp.ordered(sp.And.make_args(condition)))
        if not all(isinstance(part, sp.Rel) and subject in part.args for part in given):
            return self(condition)
        parts = sorted((part if part.lhs == subject else part.reversed for part in given), key=lambda part: part.rel_op)
        links = [f"{self.small(subject)} {RELATIONS[part.rel_op]} {self.small(part.rhs)}" for part in parts]
        if [part.rel_op[0] for part in parts] == ["<", ">"]:
            return f"{self.small(parts[1].rhs)} {RELATIONS[parts[1].reversed.rel_op]} {links[0]}"
        return r",\ ".join(links)

    def _print_Piecewise(self, cases: sp.Piecewise) -> str:
        """Each case has its whole condition, so that the cases can be read in any order."""
        if _is_indicator(cases):
            return r"\mathbf{1}" + bracket(self(cases.args[0].cond), r"\{", r"\}")
        branches, own = _flattened(cases), [(value, when) for value, when in cases.args]
        ranges = {**self._ranges, **self._narrower.get(cases, {})}
        if _is_by_class(own):
            rows = [(value, self(when) if when != sp.true else r"\text{otherwise}") for value, when in own]
        elif (regions := _regions(branches, ranges)) is not None:
            variable, sets = regions
            rows = [(value, self.region(variable, values)) for value, values in sets if values is not sp.S.EmptySet]
        else:
            subject = _subject(branches)
            apart = ((value, without_implied(when, ranges)) for value, when in _exclusive(branches))
            rows = [(value, self._case(when, subject)) for value, when in apart if when != sp.false]
        body = r" \\ ".join(f"{{{self.small(value)}}}, & {when}" for value, when in rows)
        return rf"\begin{{cases}} {body} \end{{cases}}"

    def _print_Entry(self, entry: Entry) -> str:
        return scripted(self.notation[self.vector], "_", self.flat(entry.args[0]))

    def _print_Indexed(self, entry: sp.Indexed) -> str:
        return scripted(self.notation.name(entry.base.name), "_", ",".join(map(self.flat, entry.indices)))

    def _reduced(self, body: sp.Expr) -> str:
        latex = self(body)
        return bracket(latex) if self.is_sum(body) or latex.startswith("-") else latex

    def _print_Over(self, reduction: Over) -> str:
        body, bound, condition = reduction.args[:3]
        operator = {SumOver: r"\sum", MaxOver: r"\max"}.get(type(reduction), r"\min")
        if isinstance(reduction, KthOver):
            operator = rf"\text{{{ordinal(int(reduction.args[3]))} largest}}"
        if isinstance(condition, sp.Rel) and bound in condition.args:
            under = self.flat(condition if condition.lhs == bound else condition.reversed)
        else:
            under = self(bound) + ("" if condition == sp.true else f" : {self.flat(condition)}")
        return f"{operator}_{{{under}}} {self._reduced(body)}"

    def _print_Share(self, share: Share) -> str:
        return scripted(self.notation["p"], "_", self.flat(share.args[0]))

    def _print_SimplexMax(self, largest: SimplexMax) -> str:
        return rf"\max_{{{self.notation['p']} \in \Delta}} {self._reduced(largest.args[0])}"

    def _print_Sum(self, total: sp.Sum) -> str:
        signs = (rf"\sum_{{{self(k)} = {self.flat(low)}}}^{{{self.flat(high)}}} " for k, low, high in total.limits)
        return "".join(signs) + self._reduced(total.function)


def _is_indicator(cases: sp.Piecewise) -> bool:
    return [value for value, _ in cases.args] == [1, 0] and cases.args[1].cond == sp.true


def _is_by_class(branches: list[Branch]) -> bool:
    """Each case but the last is one value of the same label or index."""
    tests = [when for _, when in branches[:-1]]
    if branches[-1][1] != sp.true or not all(isinstance(when, sp.Eq) and when.rhs.is_Integer for when in tests):
        return False
    return len(set(tests)) == len(tests) and len({when.lhs for when in tests}) == 1 and bool(tests[0].lhs.is_integer)


def _flattened(cases: sp.Piecewise) -> list[Branch]:
    """The branches in the order in which they are tried, with those of inner cases in their place."""
    waiting, branches = [(value, when) for value, when in cases.args], []
    while waiting:
        value, when = waiting.pop(0)
        terms = sp.Add.make_args(value)
        parts = (part for term in terms for part in sp.Mul.make_args(term) if isinstance(part, sp.Piecewise))
        inner = next((part for part in parts if not _is_indicator(part) and part.args[-1].cond == sp.true), None)
        if inner is None:
            branches.append((value, when))
        else:
            waiting[:0] = [(value.xreplace({inner: own}), sp.And(when, also)) for own, also in inner.args]
    return branches


def _subject(branches: Sequence[Branch]) -> sp.Basic | None:
    """What most of the conditions compare with something else; a prediction before a parameter."""
    sides = [side for _, when in branches for part in when.atoms(sp.Rel) for side in part.args if side.free_symbols]
    return max(sp.ordered(sides), key=lambda side: (sides.count(side), side in (t, q, eta)), default=None)


def _exclusive(branches: Sequence[Branch]) -> Iterator[Branch]:
    for k, (value, when) in enumerate(branches):
        whole = sp.And(when, *(sp.Not(earlier) for _, earlier in branches[:k]))
        yield value, sp.simplify_logic(whole, form="dnf", deep=False).to_nnf()


def _regions(branches: Sequence[Branch], ranges: Ranges) -> tuple[sp.Symbol, list[tuple[sp.Expr, sp.Set]]] | None:
    """Where each case applies, if all conditions compare one symbol with numbers that their digits tell apart.

    The cases of a prediction stay within its range, if that is closed.
    """
    relations = {relation: _solved(relation) for _, when in branches for relation in when.atoms(sp.Rel)}
    variables = {solved.lhs for solved in relations.values()}
    if len(variables) != 1 or not all(r.lhs.is_Symbol and not r.rhs.free_symbols for r in relations.values()):
        return None
    variable = variables.pop()
    limits = _limits(variable, ranges.get(variable)) if variable in (t, q) else []
    relations |= {limit: limit for limit in limits}
    sizes = {r.rhs: r.rhs if r.rhs.is_Rational else sp.N(r.rhs, 30) for r in relations.values()}
    if not all(size.is_Number and size.is_finite for size in sizes.values()):
        return None
    cuts = sorted(sizes, key=sizes.__getitem__)
    if any((gap := sizes[b] - sizes[a]).is_Float and gap < 1e-20 or gap == 0 for a, b in pairwise(cuts)):
        return None
    ends = [-sp.oo, *(end for cut in cuts for end in (cut, cut)), sp.oo]
    owned: list[list[tuple[sp.Expr, sp.Expr, bool]]] = [[] for _ in branches]
    # Open intervals have the even places, and the cuts between them the odd ones.
    for place, (low, high) in enumerate(pairwise(ends)):
        truth = {given: r.func(place, 2 * cuts.index(r.rhs) + 1) for given, r in relations.items()}
        applying = (k for k, (_, when) in enumerate(branches) if when.xreplace(truth) == sp.true)
        if all(truth[limit] for limit in limits) and (first := next(applying, None)) is not None:
            owned[first].append((low, high, place % 2 == 1))
    return variable, [(value, joined_sets(own)) for (value, _), own in zip(branches, owned, strict=True)]


def _limits(variable: sp.Symbol, values: sp.Set | None) -> list[sp.Rel]:
    """The inequalities of an interval, at the numbers that close it."""
    if not isinstance(values, sp.Interval):
        return []
    sides = (sp.Ge, values.start, values.left_open), (sp.Le, values.end, values.right_open)
    return [kind(variable, end, evaluate=False) for kind, end, is_open in sides if end.is_number and not is_open]


def _solved(relation: sp.Rel) -> sp.Rel:
    """With its symbol alone on the left, if it is linear in one symbol with a rational slope."""
    difference = relation.lhs - relation.rhs
    if len(relation.free_symbols) != 1:
        return relation
    rest, moving = difference.as_independent(*relation.free_symbols, as_Add=True)
    slope, symbol = moving.as_coeff_Mul()
    kind = relation.func if slope > 0 else relation.reversed.func
    return kind(symbol, -rest / slope, evaluate=False)


def _ascending(parts: Sequence[sp.Basic]) -> list[sp.Basic]:
    try:
        return sorted(parts, key=lambda part: float(part.inf if isinstance(part, sp.Set) else part))
    except (TypeError, NotImplementedError):
        return list(sp.ordered(parts))
