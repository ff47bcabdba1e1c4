"""The interactive figure as HTML. It needs nothing outside itself and has no ids, so a page may hold any number."""

import re
import warnings
from collections import Counter
from typing import Any

import jinja2

from symcal.documents.conversion import drawings_alone, svg_address
from symcal.documents.options import TEMPLATES, DocumentOptions
from symcal.documents.plots import selection, stops
from symcal.documents.plots.curves import Plot
from symcal.documents.plots.drawing import Drawing, svg_attributes
from symcal.documents.plots.panels import Panels
from symcal.documents.rendering import Document
from symcal.errors import InputError, Undecided
from symcal.model.target import is_classification
from symcal.model.vector_loss import VectorLoss
from symcal.reading.loss_text import loss_text
from symcal.report.workbench import Workbench
from symcal.runtime.scratch import scratch_folder
from symcal.wording.target_words import in_words

_MOVING = ("risk", "minimizer", "bayes_risk")
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES / "plots"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def _scene(report: Any, only: tuple[str, ...], panels: Panels, is_embedded: bool) -> stops.Scene:
    chosen = selection.makers(report, only)
    if not isinstance(report.loss, VectorLoss):
        chosen = chosen if only else {name: chosen[name] for name in _MOVING}
        figures = selection.made(report, chosen, needs_all=bool(only) or is_embedded, if_defined=is_embedded)
        return stops.of_a_binary_loss(report, figures, panels)
    if not selection.has_simplex(report):
        raise InputError("the interactive figure is for a binary loss, or for three classes and no expert")
    if only and "simplex" not in only:
        raise InputError("the interactive figure of a multiclass loss needs simplex, in which the point is moved")
    others = {name: chosen[name] for name in only if name != "simplex"}
    return stops.of_three_classes(report, selection.made(report, others, needs_all=True))


def _box(svg: bytes, drawing: Drawing) -> tuple[float, ...]:
    """Where the image lies in the drawing's own coordinates. It has a margin all round."""
    size = re.search(rb'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    assert size is not None
    width, height = map(float, size.groups())
    return tuple(round(x, 2) for x in ((drawing.width - width) / 2, (drawing.height - height) / 2, width, height))


def _stop(stop: stops.Stop, drawings: dict[str, Drawing]) -> dict[str, Any]:
    """With heights counted from the top, as in SVG."""
    marks = {
        name: [svg_attributes(path, drawings[name].height) for path in paths] for name, paths in stop.marks.items()
    }
    spots = {
        name: [round(across, 2), *(round(drawings[name].height - y, 2) for y in up)]
        for name, (across, *up) in stop.spots.items()
    }
    return {"facts": stop.facts, "shown": {"marks": marks, "spots": spots, "moves": stop.moves}}


def _context(report: Any, options: DocumentOptions, is_embedded: bool = False) -> dict[str, Any]:
    panels, target = Panels(options), Workbench(report).target
    scene = _scene(report, options.only, panels, is_embedded)
    decided = [place for place, stop in enumerate(scene.stops) if "reason" not in stop.facts]
    if reasons := Counter(stop.facts["reason"] for stop in scene.stops if "reason" in stop.facts):
        share, ((commonest, _),) = f"{reasons.total()} of {len(scene.stops)}", reasons.most_common(1)
        if not decided:
            raise Undecided(f"no optimum was proved at any point: {commonest}")
        warnings.warn(f"no optimum was proved at {share} points, as the page says ({commonest})", stacklevel=2)
    drawings = {name: panels.drawn(figure) for name, figure in scene.figures.items()}
    with scratch_folder() as folder:
        images = drawings_alone(Document("", options, drawings=tuple(drawings.values())), folder, "svg")
    return {
        "title": options.title or report.loss.name,
        "formula": loss_text(report.loss),
        "target": {} if is_classification(target) else in_words(target, report.loss),
        "is_embedded": is_embedded,
        "is_binary": not isinstance(report.loss, VectorLoss),
        "has_noise": target.noise is not None,
        "panels": [
            {
                "name": name,
                "image": svg_address(image),
                "box": _box(image, drawings[name]),
                "description": panels.described(figure) if isinstance(figure, Plot) else None,
            }
            for (name, figure), image in zip(scene.figures.items(), images, strict=True)
        ],
        "stops": [_stop(stop, drawings) for stop in scene.stops],
        "first": min(decided, key=lambda place: abs(place - scene.first)),
    }


def figure(report: Any, options: DocumentOptions, *, is_embedded: bool = False) -> str:
    """One element, with its style and its script. Of the options it reads `only`, `title` and `notation`.

    If it `is_embedded`, the page around it states the problem, and holds figure.css and figure.js.
    """
    return _ENVIRONMENT.get_template("figure.html").render(_context(report, options, is_embedded))


def page(report: Any, options: DocumentOptions) -> str:
    return _ENVIRONMENT.get_template("page.html").render(_context(report, options), is_page=True)
