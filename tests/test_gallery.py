import runpy
from pathlib import Path

import pytest

from tests.documents.checks import compile_with_pdflatex

GALLERY = Path(__file__).parent.parent / "generated"


def sources(folder):
    return {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in folder.rglob("*.tex")}


@pytest.mark.slow
def test_the_gallery_is_fresh(tmp_path):
    runpy.run_path(str(GALLERY / "rebuild.py"))["rebuild"](tmp_path)
    fresh, kept = sources(tmp_path), sources(GALLERY)
    stale = sorted(name for name in fresh.keys() | kept.keys() if fresh.get(name) != kept.get(name))
    assert not stale, "run python generated/rebuild.py"


def test_the_gallery_is_whole_and_small():
    assert all(path.with_suffix(".pdf").exists() for path in GALLERY.rglob("*.tex"))
    assert sum(path.stat().st_size for path in GALLERY.rglob("*.*") if path.suffix != ".pyc") < 3_000_000


@pytest.mark.parametrize("name", sorted(sources(GALLERY)))
@pytest.mark.slow
def test_pdflatex_keeps_it_on_the_page(name):
    assert compile_with_pdflatex(GALLERY / name).startswith(b"%PDF")
