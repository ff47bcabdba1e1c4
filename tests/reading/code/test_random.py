"""A few seeds of the random search over code."""

import pytest

from tests.reading.code.programs import program
from tests.reading.code.search import LIBRARIES, outcome


@pytest.mark.parametrize("seed", range(6, 12))
def test_generated_code_is_read_as_it_computes(seed):
    code = program(seed, LIBRARIES)
    kind, detail = outcome(code, seed)
    assert kind == ("refused rightly" if code.reduction == "coupled" else "read rightly"), f"{detail}\n{code.text}"
