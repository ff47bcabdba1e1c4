from pathlib import Path

import pytest

from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan
from symcal.documents.handouts.quiz import contents


@pytest.fixture
def quiz_of():
    """The bytes of quiz.xml, without the time that the PDFs take."""

    def build(name_or_file):
        plan, path = read_plan(name_or_file), Path("quiz.xml")
        return contents(Course(plan, read_options(**plan.options), plan.variant, None), path)[path]

    return build


@pytest.fixture
def quiz(quiz_of, plan_file):
    return lambda text: quiz_of(plan_file(text))
