"""Python neither writes nor reads an integer of more than 4300 digits, so we write such a one as a formula."""

import sympy as sp

_DIGITS = 600
_LIMIT = 10**_DIGITS


def integer_text(n: int, power: str = "**") -> str:
    """Exact, and safe as an operand unless it is negative. Such as "(3**10000)"."""
    if abs(n) < _LIMIT:
        return str(n)
    factors, rest = [], abs(n)
    for prime in sp.primerange(100):
        if times := sp.multiplicity(prime, rest):
            factors.append(f"{prime}{power}{times}")
            rest //= prime**times
    blocks: list[str] = []
    while rest:
        rest, block = divmod(rest, _LIMIT)
        blocks.append(f"{block}*10{power}{_DIGITS * len(blocks)}" if blocks else str(block))
    factors += [] if blocks == ["1"] else [f"({' + '.join(reversed(blocks))})"]
    return f"{'-' * (n < 0)}({'*'.join(factors)})"


def rational_text(number: sp.Rational, power: str = "**") -> str:
    return integer_text(number.p, power) + ("" if number.q == 1 else f"/{integer_text(number.q, power)}")
