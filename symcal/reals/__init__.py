"""Functions of one real variable, decided exactly. Nothing here knows about losses.

Signs of functions, signs of constants and limits call each other, so these modules import one another whole.
"""

from symcal.reals.case_split import Case, split_range, union_of
from symcal.reals.cells import NotReal
from symcal.reals.enclosures.enclosure import Enclosure
from symcal.reals.questions import (
    SignCell,
    SignTable,
    check_real,
    enclose,
    is_zero,
    limit,
    rational_between,
    sign_of,
    sign_table,
)

__all__ = [
    "Case",
    "Enclosure",
    "NotReal",
    "SignCell",
    "SignTable",
    "check_real",
    "enclose",
    "is_zero",
    "limit",
    "rational_between",
    "sign_of",
    "sign_table",
    "split_range",
    "union_of",
]
