"""How large an input may be. Each limit is far above real use, and is checked before the work that it bounds."""

from itertools import accumulate

from symcal.errors import InputError

LENGTH = 20_000
NESTING = 64
CLAUSES = 100
PIECES = 500
TERMS = 1000
EXPONENT = 1000
DEGREE = 10_000
DIGITS = 400
# These two bound what macros and definitions expand to.
SIZE = 20_000
DEPTH = 200


def check_length(text: str) -> None:
    if len(text) > LENGTH:
        raise InputError(f"the formula is too long: {len(text):,} characters, and the limit is {LENGTH:,}")


def check_nesting(text: str) -> None:
    steps = ((each in "([{") - (each in ")]}") for each in text)
    if max(accumulate(steps, lambda depth, step: max(0, depth + step), initial=0)) > NESTING:
        raise InputError(f"brackets are nested too deeply: the limit is {NESTING}")
