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
def test_a_figure_is_numbered_and_follows_the_proof(page, engine):
    body = (
        "Filler.\n\n" * 25
        + r"""See << ref("two") >>nd.
    \begin{theorem} Claim. \end{theorem}
    << figure(plot, caption="First") >>
    \begin{proof} Because. \end{proof}
    << figure(plot, caption="Second", label="two") >>
    After."""
    )
    first, second = pages_of(page(body, PLOT, engine=engine))
    assert {"2nd", "Claim", "Because"} <= set(first)
    assert "Figure" in second and second["First"] < second["Second"] < second["After"]


def test_a_picture_has_alt_text(page):
    body = '<< figure(plot, caption="A", label="a") >> << figure(plot, plot, alt=alt) >> See << ref("a") >>.'
    document = page(body, PLOT | {"alt": 'Two "lines" <b> [x]'})
    html, markdown = (convert(document, suffix).decode() for suffix in (".html", ".md"))
    assert re.findall(r'alt="(.*?)"', html) == ["A plot of loss against t.", "Two &quot;lines&quot; &lt;b&gt; [x]"]
    assert re.findall(r"!\[(.*)\]\[", markdown) == ["A plot of loss against t.", r'Two "lines" \<b\> \[x\]']
    assert all("Figure 1: A" in text and "See 1." in text and "Figure 2" not in text for text in (html, markdown))


@pytest.mark.parametrize("engine", ["typst", "pdflatex"])
def test_a_table_takes_its_announcement_along(page, engine):
    body = "Filler.\n\n" * 29 + 'Announced.\n<< table(["Head"], [["Row"]] * 7) >>'
    first, second = pages_of(page(body, {}, engine=engine))
    assert "Announced" not in first and second["Announced"] < second["Head"]
