import pytest

from symcal.documents import read_options
from symcal.documents.handouts.course import Course
from symcal.documents.handouts.plan import read_plan


@pytest.fixture
def plan_file(tmp_path):
    def write(text, version="version = 1\n"):
        path = tmp_path / "week.toml"
        path.write_text(version + text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def written(plan_file):
    """The three documents of a file, as LaTeX with their statements."""

    def write(text, variant=1):
        plan = read_plan(plan_file(text))
        return Course(plan, read_options(**plan.options), variant, None).documents()

    return write
