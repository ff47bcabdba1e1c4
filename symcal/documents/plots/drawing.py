"""Vector drawings as data, so that LaTeX and Typst draw the same picture with no graphics package."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from symcal.runtime.record import Record

Point = tuple[float, float]
Colour = tuple[float, float, float]

BLACK: Colour = (0, 0, 0)
WHITE: Colour = (1, 1, 1)


class Path(Record):
    """A line through points, in pt from the bottom left corner. With `fill` it is a polygon."""

    points: tuple[Point, ...]
    colour: Colour | None = BLACK
    thickness: float = 0.5
    dash: tuple[float, ...] = ()
    fill: Colour | None = None


class Label(Record):
    """Text, or mathematics if it is no string. `anchor` is the side at the point: l, r, t, b, two of them or none."""

    at: Point
    content: Any
    anchor: str = ""


class Drawing(Record):
    """A row of plots keeps them as its `parts`, for a page that is too narrow for the row."""

    width: float
    height: float
    paths: tuple[Path, ...]
    labels: tuple[Label, ...]
    description: str = ""
    parts: tuple["Drawing", ...] = ()


def _together(placed: Sequence[tuple[Drawing, Point]]) -> Drawing:
    paths: list[Path] = []
    labels: list[Label] = []
    for drawing, (left, up) in placed:
        paths += [replace(path, points=tuple((x + left, y + up) for x, y in path.points)) for path in drawing.paths]
        labels += [replace(label, at=(label.at[0] + left, label.at[1] + up)) for label in drawing.labels]
    width = max(left + drawing.width for drawing, (left, _) in placed)
    return Drawing(width, max(up + drawing.height for drawing, (_, up) in placed), tuple(paths), tuple(labels))


def side_by_side(drawings: Sequence[Drawing]) -> Drawing:
    lefts = accumulate((drawing.width for drawing in drawings), initial=0.0)
    return _together([(drawing, (left, 0)) for drawing, left in zip(drawings, lefts, strict=False)])


def stacked(drawings: Sequence[Drawing], gap: float) -> Drawing:
    """The first is at the top."""
    ups = accumulate((drawing.height + gap for drawing in reversed(drawings)), initial=0.0)
    return _together([(drawing, (0, up)) for drawing, up in zip(reversed(drawings), ups, strict=False)])


def typeset(drawing: Drawing, as_latex: Callable[[Any], str]) -> Drawing:
    """The drawing with LaTeX for the content of each label."""
    return replace(drawing, labels=tuple(replace(label, content=as_latex(label.content)) for label in drawing.labels))


def _numbers(*values: float) -> str:
    return " ".join(f"{round(value, 2) + 0.0:g}" for value in values)


def _operators(path: Path) -> str:
    """The path in PDF's own drawing operators."""
    words = [_numbers(path.thickness), "w", f"[{_numbers(*path.dash)}] 0 d 1 j"]
    words += [f"{_numbers(*path.colour)} RG"] if path.colour else []
    words += [f"{_numbers(*path.fill)} rg"] if path.fill else []
    for position, point in enumerate(path.points):
        words.append(("\n" if position % 8 == 7 else "") + _numbers(*point) + (" l" if position else " m"))
    return " ".join([*words, "S" if not path.fill else "b" if path.colour else "f"]).replace(" \n", "\n")


def svg_attributes(path: Path, height: float) -> dict[str, str]:
    """Of an SVG `path` on a drawing of this height."""

    def paint(colour: Colour | None) -> str:
        return "none" if colour is None else "#" + bytes(round(255 * part) for part in colour).hex()

    outline = "M" + " ".join(_numbers(x, height - y) for x, y in path.points) + "Z" * bool(path.fill)
    found = {"d": outline, "stroke": paint(path.colour), "stroke-width": _numbers(path.thickness)}
    return found | {"fill": paint(path.fill)} | ({"stroke-dasharray": _numbers(*path.dash)} if path.dash else {})


def picture(drawing: Drawing) -> str:
    """A typeset drawing as LaTeX's built-in picture environment."""
    lines = [rf"{{\setlength{{\unitlength}}{{1bp}}\footnotesize\begin{{picture}}({drawing.width:g},{drawing.height:g})"]
    lines += [rf"\put(0,0){{\symcalink{{{_operators(path)}}}}}" for path in drawing.paths]
    for label in drawing.labels:
        anchor = f"[{label.anchor}]" if label.anchor else ""
        lines.append(rf"\put({_numbers(*label.at).replace(' ', ',')}){{\makebox(0,0){anchor}{{{label.content}}}}}")
    return "\n".join([*lines, r"\end{picture}}"])
