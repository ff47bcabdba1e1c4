import re
import shutil
import subprocess

import pytest

from symcal import t
from symcal.documents.conversion import convert
from symcal.documents.plots.curves import Plot, PlotLine

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed (poppler-utils)")
PLOT = {"plot": Plot(t, "loss", (PlotLine((((0, 0), (1, 1)),)),))}


def pages_of(document):
    """For each page, the height at which each word stands."""
    if document.options.engine == "pdflatex" and not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    done = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=convert(document, ".pdf"), capture_output=True)
    pages = done.stdout.decode().split("<page ")[1:]
    return [{word: float(y) for y, word in re.findall(r'yMin="([\d.]+)".*>(\w+)\W*</word>', page)} for page in pages]


@pytest.mark.parametrize("engine", ["typst", "pdflatex"])
def test_text_closes_up_behind_a_plot_that_moves_on(page, engine):
    body = "Filler.\n\n" * 27 + 'Before.\n\n<< figure(plot, caption="Caption") >>\n\nAfter.'
    first, second = pages_of(page(body, PLOT, engine=engine))
    assert "Caption" in second and 15 < first["After"] - first["Before"] < 30


@pytest.mark.parametrize("engine", ["typst", "pdflatex"])
def test_a_table_takes_its_announcement_along(page, engine):
    body = "Filler.\n\n" * 29 + 'Announced.\n<< table(["Head"], [["Row"]] * 7) >>'
    first, second = pages_of(page(body, {}, engine=engine))
    assert "Announced" not in first and second["Announced"] < second["Head"]
