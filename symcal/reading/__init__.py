"""Read a loss from a name, a formula, a SymPy expression or a function."""

from symcal.reading.parameters import parameter_option, read_constant
from symcal.reading.reader import read, read_expression
from symcal.runtime.decoding import decode

__all__ = ["decode", "parameter_option", "read", "read_constant", "read_expression"]
