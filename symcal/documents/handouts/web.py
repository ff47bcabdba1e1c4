"""The handout as a web page."""

from pathlib import Path

from symcal.documents.handouts.course import Course
from symcal.documents.handouts.typesetting import typeset


def contents(course: Course, page: Path) -> dict[Path, bytes]:
    return typeset(course.plan, course.options, {page: course.render("handout.tex", sections=course.sections)})
