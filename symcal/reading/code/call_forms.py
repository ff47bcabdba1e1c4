"""Find the form in which a function takes its input: the library, the shapes, and two classes or many."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np

from symcal.errors import InputError
from symcal.reading.code.arguments import is_module, name_of
from symcal.reading.code.batches import Coupled, agree, couples_along, separate
from symcal.reading.code.calling import Caller, CallForm, Failed, Numbers
from symcal.reading.code.conventions import has_two_sides
from symcal.reading.code.probes import vectors

_MOST_CLASSES = 30
_USUAL_CLASSES = 3
_Library = Literal["numpy", "torch"]


def coupling(caller: Caller) -> InputError:
    return InputError(
        f"{name_of(caller.function.source)} couples the examples of a batch: its value is not a sum or a mean of one "
        "loss for each example. A ratio over the batch (as in Dice) is not a per-example loss, and neither are weights "
        "taken from the batch, a ranking of its examples, or a root of their mean"
    )


def _libraries(source: object) -> list[_Library]:
    if "torch" not in sys.modules:
        return ["numpy"]
    while hasattr(source, "func"):
        source = source.func
    if is_module(getattr(source, "__self__", source)) or str(getattr(source, "__module__", "")).startswith("torch"):
        return ["torch"]
    return ["numpy", "torch"]


def _binary_layouts(library: _Library) -> Iterator[CallForm]:
    shapes = [((-1,), (-1,)), ((-1, 1), (-1, 1)), ((-1, 1), (-1,))]
    images = [((-1, 1, 1), (-1, 1, 1)), ((-1, 1, 1, 1), (-1, 1, 1, 1)), ((-1, 1, 1, 1), (-1, 1, 1))]
    for shape, label_shape in (*shapes, *images):
        yield from (CallForm(library, shape, label_shape, kind) for kind in (float, int))


def _vector_layouts(library: _Library, k: int) -> Iterator[CallForm]:
    for shape, label_shape in (((-1, k), (-1,)), ((-1, k), (-1, 1)), ((-1, k, 1, 1), (-1, 1, 1))):
        yield CallForm(library, shape, label_shape, int, k)
    for shape in ((-1, k), (-1, k, 1, 1)):
        yield CallForm(library, shape, shape, float, k, one_hot=True)


@dataclass
class _Search:
    """`binary` is the first form that serves for two classes, and `coupling` one in which examples are coupled."""

    base: Caller
    libraries: list[_Library]
    failures: list[str] = field(default_factory=list)
    binary: Caller | None = None
    two_sided: bool = False
    couples_pixels: bool = False
    coupling: Caller | None = None
    takes_vectors: bool = False

    def _separates(self, caller: Caller, points: Sequence[object], labels: Sequence[int]) -> bool:
        try:
            if caller.layout.batched:  # Most forms fail at once, so try one small batch first.
                size = 5 if caller.layout.classes != 5 else 4
                mixed = [labels[-(k % 2)] for k in range(size)]
                caller.values([points[k % len(points)] for k in range(size)], mixed)
            separate(caller, points, labels)
        except Failed as failure:
            self.failures.append(str(failure))
        except Coupled:
            self.coupling = self.coupling or caller
        else:
            return True
        return False

    def try_binary(self, points: Sequence[float], codings: Sequence[tuple[int, ...]]) -> None:
        batched = [layout for library in self.libraries for layout in _binary_layouts(library)]
        single = [CallForm(library, (), (), kind) for library in self.libraries for kind in (int, float)]
        for layout, coding in product((*batched, *single), codings):
            if self.coupling is not None and (not layout.batched or layout.library != self.coupling.layout.library):
                return
            caller = replace(self.base, layout=layout)
            if self._separates(caller, points, coding):
                shapes = ((-1,), (1, -1, 1)) if layout.batched else ()
                pixels = [replace(layout, shape=shape, label_shape=shape, as_pixels=True) for shape in shapes]
                self.couples_pixels = any(
                    couples_along(caller, [one], points, coding)
                    and not (one.shape[-1] == 1 and _only_broadcasts(caller, points, coding))
                    for one in pixels
                )
                self.binary, self.two_sided = caller, has_two_sides(caller, [own[0] for own in codings])
                return

    def vector(self, classes: int, asked: bool = False) -> Caller | None:
        if self.base.function.label is None:
            return None
        points, labels = vectors(classes, "probability", 4), range(classes)
        known = self.binary if self.two_sided else None
        libraries = [known.layout.library] if known else self.libraries
        batched = [layout for library in libraries for layout in _vector_layouts(library, classes)]
        for layout in (*batched, *(CallForm(library, (classes,), (), int, classes) for library in libraries)):
            caller = replace(self.base, layout=layout)
            if (
                layout.one_hot
                and self.coupling
                and not self.coupling.layout.classes
                and _ignores_axes(caller, self.coupling)
            ):
                self.takes_vectors = True
                return None
            if not layout.one_hot and _counts_from_one(caller):
                caller = replace(caller, layout=replace(layout, first_class=1))
            if not _tells_classes_apart(caller, self.failures):
                continue
            self.takes_vectors = True
            if not self._separates(caller, points, labels):
                continue
            if not layout.one_hot:
                return caller
            if self.binary and self.two_sided and not self.couples_pixels and _acts_entrywise(caller, self.binary):
                # Code that insists on an axis of classes is read along it, if the user gave their number.
                return caller if asked and self.binary.layout.shape == (-1, 1) else None
            shapes = ((-1, classes), (classes, -1)) if len(layout.shape) == 2 else ((classes, -1, 1),)
            pixels = [replace(layout, shape=shape, label_shape=shape, as_pixels=True) for shape in shapes]
            # Off the simplex, since on it the denominator of Dice is a constant.
            if not couples_along(caller, pixels, [x * (1 - k / 5) for k, x in enumerate(points)], labels):
                return caller
            self.coupling = self.coupling or caller
        return None


def _ignores_axes(vector: Caller, flat: Caller) -> bool:
    """Whether the code treats one-hot rows as one long binary batch. Their equal sums would hide its coupling."""
    classes = vector.layout.classes or 0
    points, labels = vectors(classes, "probability", 7), [k * k % classes for k in range(7)]
    try:
        as_one_batch = flat.values(np.ravel(points), np.eye(classes, dtype=int)[labels].ravel().tolist())
        return agree(vector.values(points, labels).mean(), as_one_batch.mean())
    except Failed:
        return False


def _tells_classes_apart(caller: Caller, failures: list[str]) -> bool:
    """Whether each label singles out an entry. Binary code also runs on vectors, by broadcasting its label."""
    classes, copies = caller.layout.classes or 0, caller.layout.copies
    points = [*vectors(classes, "probability", 3), *vectors(classes, "score", 3)]
    try:
        caller.values([points[0]] * copies, [classes - 1] * copies)
    except Failed as failure:
        failures.append(str(failure))
        return False

    def changes(label: int, move: Callable[[Numbers], Numbers]) -> bool:
        pairs = ((caller.value(x, label), caller.value(move(x), label)) for x in points)
        return any(np.isfinite(before) and not agree(before, after) for before, after in pairs)

    last = np.arange(classes) == classes - 1
    return any(changes(label, lambda x: np.roll(x, 1)) for label in (0, classes - 1)) and any(
        changes(label, lambda x: np.where(last, x / 2, x)) for label in (classes - 1, 0)
    )


def _counts_from_one(caller: Caller) -> bool:
    """Whether K is a class and K + 1 is not. Trying 0 would not tell: `s[0 - 1]` is the last entry."""
    classes = caller.layout.classes or 0
    points = vectors(classes, "probability", 3)

    def values(label: int) -> list[float]:
        return [caller.value(x, label) for x in points]

    if not np.isfinite(caller.value(points[0], classes)) or agree(last := values(classes), last[0]):
        return False
    beyond = values(classes + 1)
    return not np.isfinite(beyond).any() or (agree(beyond, values(0)) and not agree(beyond, last))


def _only_broadcasts(caller: Caller, points: Sequence[float], labels: Sequence[int]) -> bool:
    """Code that flattens one argument and not the other runs on an image one pixel wide, but only by accident."""
    wider = replace(caller.layout, shape=(1, -1, 2), label_shape=(1, -1, 2), as_pixels=True)
    try:
        replace(caller, layout=wider).values(points[:6], [labels[-1]] * 6)
    except Failed as failure:
        return "broadcast" in str(failure) or "must match the size" in str(failure)
    return False


def _acts_entrywise(vector: Caller, binary: Caller) -> bool:
    """Whether on one-hot labels the code only adds up its binary loss: then that is what it is."""
    points = vectors(vector.layout.classes or 0, "probability", 6)
    sums = np.array([[binary.value(x[0], 1), sum(binary.value(rest, 0) for rest in x[1:])] for x in points])
    values = np.array([vector.value(x, 0) for x in points])
    return bool(np.isfinite(sums).all()) and agree(sums @ np.linalg.lstsq(sums, values)[0], values)


def find_form(base: Caller, points: Sequence[float], labels: tuple[int, int] | None, classes: int | None) -> Caller:
    """`labels` and `classes` are the user's, and settle code that serves for both two classes and many."""
    title = name_of(base.function.source)
    search = _Search(base, _libraries(base.function.source))
    search.try_binary(points, [(1,)] if base.function.label is None else [labels] if labels else [(0, 1), (-1, 1)])
    binary = search.binary if search.two_sided else None
    if binary is not None and labels is not None and not search.couples_pixels:
        return binary
    coupled = search.couples_pixels or (search.coupling is not None and search.binary is None)
    wanted = classes or _USUAL_CLASSES
    if (vector := search.vector(min(wanted, _MOST_CLASSES), asked=classes is not None)) is not None:
        if coupled and vector.layout.one_hot and (labels is not None or (binary is not None and classes is None)):
            raise InputError(
                f"{title} either couples the examples of a batch, as Dice does within an image, and is not "
                "a per-example loss; or its last axis holds classes: then pass classes= (--classes), and no labels"
            )
        if binary is not None and labels is not None:
            return binary
        if binary is not None and classes is None:
            raise InputError(
                f"{title} runs both as a binary loss and as a different loss of a vector of classes: "
                "pass labels= (--labels) for the first, or classes= (--classes) for the second"
            )
        if wanted > _MOST_CLASSES:
            raise InputError(f"code is traced for at most {_MOST_CLASSES} classes, not {wanted}")
        return vector
    if binary is not None and not coupled:
        return binary
    failures = list(search.failures)
    if not search.takes_vectors:
        # Class weights, or a use of two logits, fix the number of classes.
        for other in range(2, _MOST_CLASSES + 1):
            if other != wanted and (found := search.vector(other)) is not None and not found.layout.one_hot:
                if classes is None:
                    return found
                raise InputError(f"{title} takes {other} classes, not {classes}: pass classes={other} (--classes)")
    if coupled:
        raise coupling(base)
    if search.binary is not None:
        return search.binary
    if search.coupling is not None:
        raise coupling(base)
    raise InputError(f"{title} cannot be called as a loss: {_most_telling(failures)}")


def _most_telling(failures: list[str]) -> str:
    """The failure of the form that got furthest, for the others only show that their form was wrong."""

    def progress(failure: str) -> tuple[int, bool]:
        line = failure.partition(" at line ")[2].partition(" ")[0]
        return sys.maxsize if failure.startswith("it ") else int(line or 0), "numpy.ndarray" not in failure

    return max(failures, key=progress)
