"""The simplex of three classes, tinted by the best action and marked where the loss is proved to choose another."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from symcal.documents.plots.curves import dot
from symcal.documents.plots.drawing import BLACK, WHITE, Colour, Drawing, Label, Path, Point, stacked
from symcal.documents.plots.optima import LatticePoint, action_name
from symcal.documents.plots.polygons import CORNERS, SimplexPart, where_least
from symcal.documents.plots.simplex import DARK, SIZE, TINTS, corner_labels, in_triangle
from symcal.model.target import Target
from symcal.runtime.record import Record

_GREY: Colour = (0.45, 0.45, 0.45)
# No two are alike in grey.
_TINTS: tuple[Colour, ...] = (*TINTS, (0.73, 0.62, 0.8), (0.76, 0.52, 0.33))
_ORIGIN = (0.0, 0.0)

# A mark around the origin, and what it stands for.
Meaning = tuple[Path | None, str]
NOT_RULED_OUT: Meaning = None, "Errors are not ruled out where there is no mark."
_ERRS = "some optimal prediction chooses a costlier action"


class KnownErrors(Record):
    """`regions` hold every eta at which an optimum errs, or are None if not known. `witness` is one such eta."""

    regions: list[SimplexPart] | None
    witness: Any = None


def swatch(fill: Colour) -> Path:
    return Path(((-4, -3.5), (4, -3.5), (4, 3.5), (-4, 3.5)), _GREY, 0.4, fill=fill)


def _moved(mark: Path, to: Point) -> Path:
    return replace(mark, points=tuple((x + to[0], y + to[1]) for x, y in mark.points))


def with_key(drawing: Drawing, entries: Sequence[Meaning]) -> Drawing:
    """The meanings go below the drawing, the short ones side by side."""
    places, x, y = [], 10.0, 0.0
    for _, words in entries:
        if x + (length := 20 + 4.6 * len(words)) > SIZE[0] + 10 and x > 10:
            x, y = 10, y - 13
        places.append((x, y))
        x += length
    placed = [((left, up + 5 - y), *entry) for (left, up), entry in zip(places, entries, strict=True)]
    paths = tuple(_moved(mark, at) for at, mark, _ in placed if mark)
    labels = tuple(Label((left + (7 if mark else -4), up), words, "l") for (left, up), mark, words in placed)
    return stacked([drawing, Drawing(SIZE[0], 10 - y, paths, labels)], 4)


def _best_regions(target: Target) -> dict[str, tuple[Point, ...]]:
    """Actions that cost the same share a region."""
    rows, regions = target.cost_matrix(3), {}
    for row in dict.fromkeys(rows):
        if len(corners := where_least(row, rows).corners) > 2:
            names = (action_name(target, target.shown_action(k, 3)) for k, other in enumerate(rows) if other == row)
            regions[" or ".join(names)] = tuple(map(in_triangle, corners))
    return regions


def _shaded(piece: SimplexPart) -> Path:
    points = tuple(map(in_triangle, piece.corners))
    if len(points) == 1:
        return dot(points[0], DARK, DARK)
    return Path(points, DARK, 2.5) if len(points) == 2 else Path(points, DARK, 0.3, fill=DARK)


def of_actions(target: Target, points: Collection[LatticePoint], known: KnownErrors) -> Drawing:
    """If the regions of error are not known, the errors at the `points` and the witness are marked."""
    errors, witness = known.regions, known.witness
    regions, labels = _best_regions(target), corner_labels()
    paths, entries = list[Path](), list[Meaning]()
    for place, (name, outline) in enumerate(regions.items()):
        paths.append(Path(outline, _GREY, 0.4, fill=_TINTS[place % len(_TINTS)]))
        if len(regions) <= len(_TINTS):
            entries.append((swatch(_TINTS[place]), f"best: {name}"))
        else:
            across, up = (sum(axis) / len(outline) for axis in zip(*outline, strict=True))
            labels.append(Label((across, up), name.replace("action ", "")))
    entries = entries or [(None, "the numbers are those of the best actions")]
    if errors:
        paths += map(_shaded, errors)
        paths += [Path((*outline, outline[0]), (0.6, 0.6, 0.6), 0.4) for outline in regions.values()]
        entries.append((swatch(DARK), _ERRS))
    paths.append(Path(tuple(map(in_triangle, (*CORNERS, CORNERS[0]))), thickness=0.8))
    tried = [point for point in points if point.is_assumed] if errors is None else []
    diamond = Path(((-4, 0), (0, -4), (4, 0), (0, 4)), BLACK, 0.8, fill=WHITE)
    kinds = {
        (dot(_ORIGIN, DARK, DARK), _ERRS): [
            point.eta for point in tried if point.optimum and point.optimum.excess != 0
        ],
        (Path(((-2.5, -2), (2.5, -2), (0, 2.5)), DARK, fill=WHITE), "the risk has no lower bound"): [
            point.eta for point in tried if point.is_unbounded
        ],
        (dot(_ORIGIN, _GREY, WHITE), "no optimum was proved"): [point.eta for point in tried if point.reason],
        (dot(_ORIGIN, _GREY, _GREY, 0.7), "outside the assumption"): [p.eta for p in points if not p.is_assumed],
        (diamond, "a proved counterexample"): [witness] if witness and errors is None else [],
    }
    paths += [_moved(mark, in_triangle(eta)) for (mark, _), marked in kinds.items() for eta in marked]
    entries += [kind for kind, marked in kinds.items() if marked]
    if errors is None:
        entries.append(NOT_RULED_OUT)
    return with_key(Drawing(*SIZE, tuple(paths), tuple(labels)), entries)
