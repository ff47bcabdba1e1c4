"""SymPy expressions as the LaTeX of a textbook, in the part of LaTeX that both engines set alike."""

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp

from symcal.documents.latex import numerals
from symcal.documents.latex.notation import Notation, scripted
from symcal.documents.latex.textbook import arranged, common_factor, is_negated, ordered_terms, size
from symcal.functions import ELEMENTARY
from symcal.model.vector_loss import Entry
from symcal.proof.steps import Named
from symcal.proof.written import Factors, Ratio, Terms
from symcal.reals import Enclosure

_TALL = re.compile(r"\\(?:frac|sum|prod|int|begin)(?![a-z])")
_SPELT = {name: function.latex for name, function in ELEMENTARY.items() if function.latex}
# LaTeX's own operators need no brackets round a single letter.
_OPERATORS = {name: latex for name, latex in _SPELT.items() if "{" not in latex}
_OPERATOR = re.compile("|".join(map(re.escape, _OPERATORS.values())))
_SPELT["LambertW"] = r"\operatorname{W}_{0}"
_CONSTANTS = {sp.oo: r"\infty", -sp.oo: r"-\infty"}


def bracket(latex: str, left: str = "(", right: str = ")") -> str:
    gap = " " if left[-1].isalpha() else ""
    return rf"\left{left}{gap}{latex}\right{right}" if _TALL.search(latex) else f"{left}{gap}{latex}{right}"


class Magnitude(sp.Expr):  # type: ignore[misc]
    """A negative number that has no formula, written without its sign."""

    is_commutative = True


class ExpressionPrinter:
    """A subexpression that is a key of `abbreviations` is printed as its value there."""

    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self.abbreviations: dict[sp.Basic, str] = {}
        self._renamed: dict[str, str] = {}
        self._in_script = False
        self._printed: dict[object, str] = {}

    def __call__(self, thing: Any) -> str:
        if not isinstance(thing, sp.Basic):
            return self._dispatched(thing)
        if thing in self.abbreviations:
            return self.abbreviations[thing]
        # Choosing a form prints each part several times, which would multiply with every level of nesting.
        key = thing, self._in_script, tuple(self.abbreviations)
        if key not in self._printed:
            self._printed[key] = self._dispatched(thing)
        return self._printed[key]

    def recent_roles(self) -> set[str]:
        """Those printed since this was last called. A remembered formula would not show its roles again."""
        self._printed.clear()
        return self.notation.recently_used()

    def rename(self, role: str, latex: str | None) -> None:
        """From now on a role, with its derivatives, is spelt like this, or with None as the notation has it."""
        if self._renamed.get(role, "") != (latex or ""):
            self._renamed[role] = latex or ""
            self._printed.clear()

    def _dispatched(self, thing: Any) -> str:
        for kind in type(thing).__mro__:
            if method := getattr(self, f"_print_{kind.__name__}", None):
                return str(method(thing))
        raise TypeError(f"there is no LaTeX for {type(thing).__name__}")

    def flat(self, thing: Any) -> str:
        """With a slash for each fraction, as in an exponent."""
        before, self._in_script = self._in_script, True
        try:
            return self(thing)
        finally:
            self._in_script = before

    def small(self, thing: Any) -> str:
        """A lone fraction of integers as 1/2, and anything else as usual."""
        return self.flat(thing) if isinstance(thing, sp.Rational) else self(thing)

    def _print_Basic(self, thing: sp.Basic) -> str:
        return str(sp.latex(thing, symbol_names={s: self(s) for s in thing.atoms(sp.Symbol)}))

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return self.notation.symbol(symbol)

    def _print_Number(self, number: sp.Expr) -> str:
        return _CONSTANTS.get(number) or self._print_Basic(number)

    def _print_Exp1(self, _: sp.Expr) -> str:
        return self.notation.use("Euler's number", "e")

    def _print_Pi(self, _: sp.Expr) -> str:
        return self.notation.use("the number pi", r"\pi")

    def _print_Float(self, number: sp.Float) -> str:
        return numerals.floating(number)

    def _print_Enclosure(self, number: sp.Expr) -> str:
        return numerals.leading_digits(number)

    _print_ComplexRootOf = _print_Enclosure

    def _print_Magnitude(self, number: Magnitude) -> str:
        return self(number.args[0]).removeprefix("-")

    def _print_Rational(self, number: sp.Rational) -> str:
        sign = "-" if number < 0 else ""
        return numerals.without_fraction(number) or sign + self._fraction(str(abs(number.p)), str(number.q))

    def _fraction(self, above: str, below: str) -> str:
        if not self._in_script:
            return rf"\frac{{{above}}}{{{below}}}"
        return f"{bracket(above) if _ends_open(above) else above}/{below}"

    def is_sum(self, expression: sp.Basic) -> bool:
        first, *others = self.summands(expression)
        return bool(others) or (first is not expression and self.is_sum(first))

    def _is_regrouped(self, total: sp.Expr) -> bool:
        return bool(total.is_Add and size(total) < 16 and common_factor(total)[0] != 1)

    def summands(self, expression: sp.Basic) -> list[sp.Expr]:
        if not isinstance(expression, sp.Add | Terms) or expression in self.abbreviations:
            return [expression]
        return [expression] if self._is_regrouped(expression) else ordered_terms(expression)

    def signed_terms(self, total: sp.Expr) -> list[str]:
        """The terms of a sum, each but the first with its sign in front."""
        terms: list[str] = []
        for term in self.summands(total):
            latex = self(term)
            if terms:
                latex = bracket(latex) if self.is_sum(term) else latex
                latex = f"- {latex[1:]}" if latex.startswith("-") else f"+ {latex}"
            terms.append(latex)
        return terms

    def _print_Add(self, total: sp.Expr) -> str:
        return self._print_Mul(total) if self._is_regrouped(total) else " ".join(self.signed_terms(total))

    _print_Terms = _print_Add

    def _juxtaposed(self, factors: Sequence[sp.Expr], lead: str = "", *, alone: bool = False) -> str:
        """A lone sum needs no brackets if it stands `alone` above or below a fraction bar."""
        if alone and len(factors) == 1 and not lead and not self._in_script:
            return self(factors[0])
        result = lead
        for position, factor in enumerate(factors):
            latex = self(factor)
            # An operator without brackets would seem to swallow the factors after it.
            later = [self(other) for other in factors[position + 1 :]]
            swallows = bool(later) and (_has_open_sum(latex) or (_ends_open(latex) and not _OPERATOR.match(later[0])))
            if self.is_sum(factor) or latex.startswith("-") or swallows or (self._in_script and "/" in latex):
                latex = bracket(latex)
            if result and re.match(r"\d|\\frac\{\d+\}\{\d+\}" if not result[-1].isdigit() else r"\d|\\frac", latex):
                result += r" \cdot"
            spaced = result and (isinstance(factor, Named) or result[-1].isalpha() or result.endswith("ldots"))
            result += (r"\," if isinstance(factor, Named) and position else " ") * bool(spaced) + latex
        return result or "1"

    def _print_Mul(self, product: sp.Expr) -> str:
        roots = (factor for factor in product.args if isinstance(factor, Enclosure | sp.CRootOf))
        if signed := {root: -Magnitude(root) for root in roots if self(root).startswith("-")}:
            return self(sp.Mul(*(signed.get(factor, factor) for factor in product.args)))
        parts = arranged(product, self.abbreviations)
        sign, number = ("-", -parts.coefficient) if is_negated(parts.coefficient) else ("", parts.coefficient)
        # A number that was taken out of a sum is a common denominator, not a decimal that someone typed.
        is_common = number.is_Rational and number.p == 1 < number.q < 10**12 and any(map(self.is_sum, parts.above))
        if is_common or (number.is_Rational and numerals.without_fraction(number) is None):
            top, bottom = str(number.p), str(number.q)
        else:
            top, bottom = self(number), ""
        lead = "" if top == "1" else top
        if not parts.below and not bottom:
            return sign + self._juxtaposed(parts.above, lead)
        if not parts.below and not self._in_script:
            rest = self._juxtaposed(parts.above)
            if _TALL.search(rest) or any(
                factor.has(sp.log, sp.sign, sp.Max, sp.Min, Named) and factor.free_symbols for factor in parts.above
            ):
                return f"{sign}{self._fraction(top, bottom)}{rest}"
        below = self._juxtaposed(parts.below, bottom, alone=True)
        if self._in_script and len(parts.below) + bool(bottom) > 1:
            below = bracket(below)
        return sign + self._fraction(self._juxtaposed(parts.above, lead, alone=True), below)

    def _print_Factors(self, product: Factors) -> str:
        factors, sign = list(product.args), ""
        if is_negated(product):
            factors[0], sign = _negative(factors[0]), "-"
        return sign + self._juxtaposed([factor for factor in factors if factor != 1])

    def _print_Ratio(self, ratio: Ratio) -> str:
        above, below = ratio.args
        sign, above = ("-", _negative(above)) if is_negated(ratio) else ("", above)
        if self._in_script:
            return sign + self._fraction(self._juxtaposed([above]), self._base(below))
        return sign + self._fraction(self(above), self(below))

    def _base(self, base: sp.Expr) -> str:
        """Bracketed unless an exponent can follow it as it stands."""
        latex = self(base)
        closed = isinstance(base, sp.Symbol | sp.NumberSymbol | sp.Abs | Named) or base in self.abbreviations
        closed = closed or latex.isdigit() or isinstance(base, Entry) or _is_positive_part(base)
        return latex if closed else bracket(latex)

    def _print_Pow(self, power: sp.Pow) -> str:
        base, exponent = power.args
        if exponent == sp.S.Half:
            return rf"\sqrt{{{self(base)}}}"
        if exponent.is_Number and exponent < 0:
            return self._print_Mul(power)
        latex = self._base(base)
        if latex.endswith((")", ")_{+}", r"\rvert")):
            return f"{latex}^{{{self.flat(exponent)}}}"
        return scripted(latex, "^", self.flat(exponent))

    def _print_exp(self, power: sp.exp) -> str:
        if size(power.args[0]) > 14 and power.args[0] not in self.abbreviations:
            return r"\exp" + bracket(self(power.args[0]))
        return f"{self(sp.E)}^{{{self.flat(power.args[0])}}}"

    def _arguments(self, arguments: Sequence[sp.Basic]) -> str:
        return bracket(", ".join(map(self.small, arguments)))

    def _print_Function(self, call: sp.Function) -> str:
        name = type(call).__name__
        operator = _SPELT.get(name) or rf"\operatorname{{{name}}}"
        if name in _OPERATORS and len(call.args) == 1:
            argument = call.args[0]
            latex = self(argument)
            is_fraction = name == "log" and latex.startswith(r"\frac") and _is_one_fraction(latex)
            if isinstance(argument, sp.Symbol | Entry) or latex.isdigit() or is_fraction:
                return f"{operator} {latex}"
        return operator + self._arguments(call.args)

    def _print_Abs(self, absolute: sp.Abs) -> str:
        inside = absolute.args[0]
        if inside.is_Add and inside.as_coeff_Add()[0] == -1 and (inside + 1).is_Symbol:
            inside = -inside
        return bracket(self(inside), r"\lvert", r"\rvert")

    def _print_Max(self, extreme: sp.Max) -> str:
        if _is_positive_part(extreme):
            return bracket(self(next(part for part in extreme.args if part != 0))) + "_{+}"
        return rf"\{type(extreme).__name__.lower()}" + self._arguments(self.alternatives(extreme))

    _print_Min = _print_Max

    def alternatives(self, extreme: sp.Expr) -> list[sp.Expr]:
        return sorted(extreme.args, key=lambda part: (size(part), part.sort_key()))

    def _print_Named(self, named: Named) -> str:
        role = named.role.rstrip("'")
        name = latex + named.role[len(role) :] if (latex := self._renamed.get(role)) else self.notation.name(named.role)
        return name + (self._arguments(named.arguments) if named.arguments else "")

    def _print_Integral(self, integral: sp.Integral) -> str:
        latex = self._juxtaposed([integral.function])
        for variable, *ends in integral.limits:
            limits = "".join(f"{mark}{{{self.flat(end)}}}" for mark, end in zip("_^", ends, strict=False))
            latex = rf"\int{limits} {latex}\,\mathrm{{d}}{self(variable)}"
        return latex


def _negative(term: sp.Expr) -> sp.Expr:
    return type(term)(_negative(term.args[0]), *term.args[1:]) if isinstance(term, Factors | Ratio) else -term


def _is_positive_part(expression: sp.Basic) -> bool:
    return isinstance(expression, sp.Max) and len(expression.args) == 2 and 0 in expression.args


def _outermost(latex: str) -> str:
    """With nothing left inside braces, and a # for each pair of round brackets."""
    while (flatter := re.sub(r"(\\left)?\([^()]*\)", "#", re.sub(r"\{[^{}]*\}", "", latex))) != latex:
        latex = flatter
    return latex


def _is_one_fraction(latex: str) -> bool:
    return _outermost(latex) == r"\frac"


def _ends_open(latex: str) -> bool:
    """Whether it ends in a function whose argument has no brackets, as in 2 log q."""
    return bool(re.search(rf"(?:{_OPERATOR.pattern}) \\?\w+$", _outermost(latex)))


def _has_open_sum(latex: str) -> bool:
    return bool(re.search(r"\\(sum|max|min)_", _outermost(latex)))
