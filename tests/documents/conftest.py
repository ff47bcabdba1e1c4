import pytest

from symcal.documents import read_options
from symcal.documents.rendering import render
from tests.documents.browser import chromium


@pytest.fixture
def page(tmp_path):
    """Renders a body inside the base template."""
    folder = tmp_path / "templates"
    folder.mkdir()

    def rendered(body, context=None, losses=(), **options):
        (folder / "page.tex").write_text(f'<% extends "base.tex" %><% block body %>{body}<% endblock %>', "utf-8")
        return render("page.tex", context or {}, read_options(templates=folder, **options), losses=losses)

    return rendered


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def browser(running):
    yield running
    assert running.seen("Runtime.exceptionThrown") == []
    addresses = [sent["request"]["url"] for sent in running.seen("Network.requestWillBeSent")]
    assert len([address for address in addresses if not address.startswith("data:")]) == 1
