"""A random search for misreadings: python -m tests.reading.search --minutes 3 --seed 1

Each formula is written as text and built as a Python function side by side, so its value owes nothing to the reader.
"""

import argparse
import math
import operator
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import sympy as sp

from symcal import InputError, read
from symcal.model.vector_loss import Entry, MaxOver, MinOver, SumOver, VectorLoss

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
# How each style writes a relation that is not written as in Python.
SIGNS = {
    "plain": {},
    "latex": {"<=": r"\le", ">=": r"\geq", "==": "=", "!=": r"\neq"},
    "unicode": {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"},
}
# The value, then the spellings in plain text, LaTeX and Unicode, with A and B for the operands.
OPERATIONS = [
    (lambda a, b: a + b, "(A + B)", r"(A + B)|\left[A + B\right]", "(A + B)"),
    (lambda a, b: a - b, "(A - B)", r"\bigl(A - B\bigr)", "(A − B)"),
    (lambda a, b: a * b, "(A*B)|torch.mul(A, B)", r"(A \cdot B)|((A)\,(B))", "(A·B)|(A × B)"),
    (lambda a, b: a / (2 + b * b), "(A/(2 + (B)**2))", r"\frac{A}{2 + (B)^2}|{A \over (B)^{2} + 2}", "(A/(2 + (B)²))"),
    (max, "max(A, B)|np.maximum(A, B)", r"\max(A, B)|\max\{A, B\}|((A) \vee (B))", "max{A, B}|((A) ∨ (B))"),
    (min, "min(A, B)|(A).clamp(max=B)", r"\min\left(A, B\right)", "((A) ∧ (B))"),
    (lambda a, _: max(a, 0), "relu(A)|(A).clamp(min=0)", r"((A)_+)|([A]^{+})", "((A)₊)"),
    (lambda a, _: (1 - a) ** 2, "((1 - A)^2)|np.square(1 - A)", r"((1 - A)^{2})", "((1 − A)²)"),
    (lambda a, _: abs(a), "abs(A)|(A).abs()", r"(\lvert A\rvert)", "abs(A)"),
    (lambda a, _: math.exp(-math.tanh(a)), "exp(-tanh(A))", r"(e^{-\tanh(A)})", "exp(−tanh(A))"),
    (lambda a, _: math.log1p(a * a), "log1p((A)**2)", r"(\ln\left(1 + (A)^2\right))", "log(1 + (A)²)"),
    (lambda a, _: (1 + math.tanh(a / 2)) / 2, "sigmoid(A)", r"\sigma(A)", "σ(A)"),
]
NUMBERS = [("1", "1", "1"), ("2", "2", "2"), ("0.3", "0.3", "0.3"), ("(1/2)", r"(\tfrac12)", "(½)")]


@dataclass
class Term:
    """`value` takes the values of names: the prediction `v`, the label `y`, `K`, a slot `u` and the bound indices."""

    text: str
    value: Callable


@dataclass
class Writer:
    """One random source in one style. Its classes start at `first`, and `count` is the K that it states, if any."""

    rng: random.Random
    style: str
    is_multiclass: bool
    vector: str
    first: int = 1
    count: int | None = None
    coding: tuple = (0, 1)
    clauses: list = field(default_factory=list)
    params: dict = field(default_factory=dict)
    helper: Term | None = None

    def spell(self, plain, latex, unicode=None, **parts):
        options = {"plain": plain, "latex": latex, "unicode": unicode or plain}[self.style]
        return "".join(parts.get(each, each) for each in self.rng.choice(options.split("|")))

    def state(self, plain, latex, unicode=None, **parts):
        self.clauses.append(self.spell(plain, latex, unicode, **parts))

    def term(self, depth, scope=()):
        if depth == 0:
            return self.rng.choice([self.prediction] * 3 + [self.constant, self.label])(scope)
        kinds = [self.operation] * 4 + [self.cases, self.series] + [self.over_classes] * 4 * self.is_multiclass
        return self.rng.choice(kinds + [self.call] * 2 * bool(self.helper))(depth - 1, scope)

    def constant(self, scope):
        if "u" in scope:
            return Term("u", lambda at: at["u"])
        if self.rng.random() < 0.3:
            return Term(self.parameter("gamma", "3/4"), lambda at: 0.75)
        spellings = self.rng.choice(NUMBERS)
        return Term(self.spell(*spellings), lambda at: float(Fraction(spellings[0].strip("()"))))

    def parameter(self, name, value):
        written = self.spell(name, "\\gamma", "γ") if name == "gamma" else name
        if name not in self.params and f"{written} = {value}" not in self.clauses:
            if self.rng.random() < 0.5:
                self.params[name] = value
            else:
                self.clauses.append(f"{written} = {value}")
        return written

    def a_class(self, scope):
        fixed = str(self.first + self.rng.randrange(2))
        name = self.rng.choice(["y", "y", fixed, *[each for each in scope if each != "u"] * 4])
        return Term(name, lambda at: int(name) if name.isdigit() else at[name])

    def prediction(self, scope):
        if not self.is_multiclass:
            return Term(self.spell("V", "V", V=self.vector), lambda at: at["v"])
        place = self.a_class(scope)
        if self.vector == "s" and self.rng.random() < 0.15:
            text = self.spell("softmax(s)[I]", r"\operatorname{softmax}(s)_{I}", I=place.text)
            return Term(text, lambda at: math.exp(at["v"][place.value(at)]) / sum(map(math.exp, at["v"].values())))
        text = self.spell("V[I]", "V_I|V_{I}", "V_I", V=self.vector, I=place.text)
        return Term(text, lambda at: at["v"][place.value(at)])

    def label(self, scope):
        if not self.is_multiclass:
            return Term("y", lambda at: at["y"])
        place = self.a_class(scope)
        if place.text not in scope or self.rng.random() < 0.4:
            test = self.condition(scope)
            return Term(self.indicator(test), lambda at: float(test.value(at))) if self.rng.random() < 0.7 else place
        text = self.spell("y[I]", "y_I", "y_I", I=place.text)
        return Term(text, lambda at: float(self.coding[at["y"] == place.value(at)]))

    def indicator(self, test):
        return self.spell("(T)", r"(\mathbb{1}[T])|(\mathbf{1}\{T\})|(1_{T})", "(𝟙[T])|⟦T⟧", T=test.text)

    def condition(self, scope, left=None):
        relation = self.rng.choice(list(RELATIONS) if self.is_multiclass else ["<", "<=", ">", ">="])
        if self.is_multiclass:
            left, right = left or self.a_class(scope), self.a_class(scope)
        else:
            left, right = self.prediction(scope), Term("0.4", lambda at: 0.4)
        text = f"{left.text} {SIGNS[self.style].get(relation, relation)} {right.text}"
        return Term(text, lambda at: RELATIONS[relation](left.value(at), right.value(at)))

    def operation(self, depth, scope):
        function, *spellings = self.rng.choice(OPERATIONS)
        a = self.term(depth, scope)
        b = self.term(depth, scope) if "B" in spellings[0] else a
        return Term(self.spell(*spellings, A=a.text, B=b.text), lambda at: function(a.value(at), b.value(at)))

    def cases(self, depth, scope):
        test, a, b = self.condition(scope), self.term(depth, scope), self.term(depth, scope)
        latex = r"\begin{cases} A & \text{if } T \\ B & \text{otherwise} \end{cases}"
        text = self.spell(
            "(A if T else B)|np.where(T, A, B)", latex, "(A if T else B)", A=a.text, B=b.text, T=test.text
        )
        return Term(text, lambda at: (a if test.value(at) else b).value(at))

    def series(self, depth, scope):
        body, start, letter = self.term(depth, scope), self.rng.randrange(2), self.rng.choice("rn")
        end = self.parameter("N", "5") if self.rng.random() < 0.5 else "5"
        text = self.spell(
            "sum(A/(1 + I) for I in range(S, E + 1))",
            r"(\sum_{I=S}^{E} \frac{A}{1 + I})|(\sum_{S \le I \le E} \frac{A}{1 + I})",
            "(∑_{I=S}^{E} (A/(1 + I)))",
            A=body.text, I=letter, S=str(start), E=end,
        )  # fmt: skip
        return Term(text, lambda at: sum(body.value(at) / (1 + each) for each in range(start, 6)))

    def over_classes(self, depth, scope):
        letter, kind = self.rng.choice("kjm"), self.rng.choice([sum, sum, max, min])
        inner = (*scope, letter)
        body, entry = self.term(depth, inner), self.spell("V[I]", "V_I", "V_I", V=self.vector, I=letter)
        test = Term(f"{letter} {SIGNS[self.style].get('!=', '!=')} y", lambda at: at[letter] != at["y"])
        if kind is sum:
            test = self.condition(inner, Term(letter, lambda at: at[letter]))
        has_test, size = self.rng.random() < 0.5, self.rng.choice(["K", self.count or "K"])
        last = str(size) if self.first else "K - 1" if size == "K" else str(size - 1)
        tail = self.spell(" if T", ", T", ", T", T=test.text) * has_test
        text = self.spell(
            "O(A for I in classesT)|O([A for I in range(F, L + 1)T])|O(A for I in {F, ..., L}T)",
            r"(\O_{IT} A)|(\O_{I=FT}^{L} A)|(\O_{I \in \{F, \dots, L\}T} A)",
            ("(∑" if kind is sum else "(O") + "_{I=FT}^{L} A)",
            O=kind.__name__, A=f"({entry} + {body.text})", I=letter, T=tail, F=str(self.first), L=last,
        )  # fmt: skip

        def value(at):
            places = [{**at, letter: each} for each in at["v"]]
            return kind(at["v"][each[letter]] + body.value(each) for each in places if not has_test or test.value(each))

        return Term(text, value)

    def call(self, depth, scope):
        helper, argument = self.helper, self.term(depth, scope)
        outer = ("v", "y", "K")
        text = f"G({argument.text})"
        return Term(text, lambda at: helper.value({**{key: at[key] for key in outer}, "u": argument.value(at)}))

    def source(self):
        """The text, and its value. A clause that is added last is one that the formula does not show."""
        self.clauses, self.params = [], {}
        if self.rng.random() < 0.4:
            self.helper = self.term(self.rng.randint(1, 2), ("u",))
        main, anchor = self.term(self.rng.randint(1, 3)), self.spell("V[y]", "V_y", "V_y", V=self.vector)
        anchor = anchor if self.is_multiclass else f"y*{self.vector}"
        if self.helper:
            self.clauses.append(f"G(u) = {self.helper.text}")
            main = Term(f"{main.text} + G(1)", lambda at, m=main: m.value(at) + self.helper.value({**at, "u": 1}))
        self.state_classes() if self.is_multiclass else self.state_set("y", self.coding)
        self.rng.shuffle(self.clauses)
        head = self.spell("|loss = |L(y, V) = ", r"|\ell(V, y) := ", "|ℓ(y, V) = ", V=self.vector)
        between = self.spell("; |, |\n| where ", r", \quad |; \;| \text{ where } ", "; |, ")
        text = head + between.join([f"{main.text} - 7*{anchor}", *self.clauses])

        def value(at):
            return main.value(at) - 7 * (at["v"][at["y"]] if self.is_multiclass else at["y"] * at["v"])

        return Term(f"${text}$" if self.style == "latex" else text, value)

    def state_set(self, name, members):
        members = ", ".join(map(str, members))
        self.state("N in {M}", r"N \in \{M\}", "N ∈ {M}", N=name, M=members)

    def state_classes(self):
        dots = self.spell("...", r"\dots|\ldots", "…")
        if self.count and self.rng.random() < 0.5:
            classes = list(range(self.first, self.first + self.count))
            self.state_set("y", self.rng.choice([classes, [classes[0], dots, classes[-1]]]))
        else:
            self.clauses += [f"K = {self.count}"] if self.count else []
            if self.first == 0 or self.rng.random() < 0.3:
                self.state_set("y", [self.first, dots, "K" if self.first else "K - 1"])
        self.state_set("y_k", self.rng.sample(self.coding, 2))


def evaluated(part, at, vector):
    """A formula of the loss that was read, in floats."""
    if part.is_Symbol:
        return at[part.name]
    if not part.args:
        return bool(part) if part in (sp.true, sp.false) else float(part)
    if isinstance(part, Entry):
        return vector[round(evaluated(part.args[0], at, vector))]
    if kind := {SumOver: sum, MaxOver: max, MinOver: min}.get(type(part)):
        body, bound, test = part.args
        assert bound.name not in at, "an index hides another name"
        places = [{**at, bound.name: k} for k in vector]
        return kind(evaluated(body, each, vector) for each in places if evaluated(test, each, vector))
    if part.is_Piecewise:
        return next(evaluated(value, at, vector) for value, test in part.args if evaluated(test, at, vector))
    values = [evaluated(each, at, vector) for each in part.args]
    if part.is_Relational:
        return RELATIONS[part.rel_op](*values)
    if whole := {sp.Add: sum, sp.Mul: math.prod, sp.Max: max, sp.Min: min, sp.And: all, sp.Or: any}.get(type(part)):
        return whole(values)
    special = {sp.Abs: abs, sp.Not: operator.not_}
    return (special.get(type(part)) or getattr(math, type(part).__name__.lower()))(*values)


def pairs(writer, term, loss):
    """What was meant and what was read, at a few points."""
    rng, low = writer.rng, 0.05 if writer.vector == "p" else -2
    if not writer.is_multiclass:
        for label, partial in zip(writer.coding, (loss.neg, loss.pos), strict=True):
            for v in (rng.uniform(low, 0.4), rng.uniform(0.4, 0.95)):
                yield term.value({"v": v, "y": label, "K": 2}), evaluated(partial, {loss.variable.name: v}, {})
        return
    for count in [writer.count] if writer.count else [2, 4]:
        entries = [rng.uniform(low, 0.95) for _ in range(count)]
        for label in range(count):
            meant = term.value({"v": dict(enumerate(entries, writer.first)), "y": label + writer.first, "K": count})
            yield meant, evaluated(loss.formula, {"y": label + 1, "K": count}, dict(enumerate(entries, 1)))


def attempt(seed):
    """The outcome, "right", "refused" or "wrong", and what shows it."""
    rng = random.Random(seed)
    writer = Writer(rng, rng.choice(list(SIGNS)), rng.random() < 0.65, rng.choice("sp"))
    writer.first, writer.count = rng.randrange(2), rng.choice([None, None, 3, 4])
    writer.coding = rng.choice([(0, 1), (-1, 1), *[(Fraction(-1, 2), 1)] * writer.is_multiclass])
    term = writer.source()
    shown = f"seed {seed}: {term.text!r}, params={writer.params}"
    try:
        loss = read(term.text, params=writer.params)
    except InputError as error:
        return "refused", f"{shown}: {error}"
    meant = (
        writer.is_multiclass,
        "probability" if writer.vector == "p" else "score",
        writer.is_multiclass and writer.count,
    )
    if (isinstance(loss, VectorLoss), loss.prediction, getattr(loss, "classes", False)) != meant:
        return "wrong", f"{shown}: read as {loss}"
    for expected, found in pairs(writer, term, loss):
        if not math.isclose(expected, found, rel_tol=1e-7, abs_tol=1e-7):
            return "wrong", f"{shown}: {found} for {expected}, read as {loss}"
    return "right", shown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--refusals", action="store_true", help="print the refusals too")
    options = parser.parse_args()
    until, counts = time.monotonic() + 60 * options.minutes, Counter()
    while time.monotonic() < until:
        seed = options.seed * 10**6 + counts.total()
        try:
            outcome, shown = attempt(seed)
        except Exception as error:
            outcome, shown = "crash", f"seed {seed}: {error!r}"
        counts[outcome] += 1
        if outcome in ("wrong", "crash") or (outcome == "refused" and options.refusals):
            print(outcome, shown, flush=True)
    print(dict(counts))
    return bool(counts["wrong"] or counts["crash"])


if __name__ == "__main__":
    raise SystemExit(main())
