"""One record for each elementary function. Readers, the engine and printers all look here."""

from symcal.functions.elementary import ELEMENTARY, function_of
from symcal.functions.record import Function

__all__ = ["ELEMENTARY", "Function", "function_of"]
