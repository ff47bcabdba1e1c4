"""The facts of a section of the kind `target`, which templates/handouts/targets.tex words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symcal.documents.handouts import binary_targets, vector_targets
from symcal.documents.handouts.giveaways import MINIMIZING
from symcal.documents.handouts.plan import Item, TitledLoss
from symcal.documents.handouts.problems import PosedLoss
from symcal.documents.handouts.subjects import Subjects, decided
from symcal.model.loss import Loss
from symcal.report.analyze import analyze
from symcal.wording.target_words import argument, decoder_in_words

Facts = dict[str, Any]


def _aim(posed: PosedLoss) -> str:
    name = argument(posed.target.costs)
    return name.partition("(")[0] if isinstance(name, str) else "matrix"


def _noise(posed: PosedLoss) -> str | None:
    """Noise is "even" if one rate holds for all pairs of labels."""
    if posed.target.noise is None:
        return None
    rows = posed.target.noise_matrix(posed.classes)
    flips = {chance for true, row in enumerate(rows) for seen, chance in enumerate(row) if seen != true}
    return "even" if len(flips) == 1 else "uneven"


def _topic(posed: PosedLoss) -> tuple[Any, ...]:
    """Sections on one topic get the same heading."""
    return isinstance(posed.loss, Loss), posed.classes, _aim(posed), _noise(posed), posed.target.assumption is None


def _terms(posed: PosedLoss) -> list[str]:
    """What a section must define, unless an earlier one has."""
    is_binary, is_noisy = isinstance(posed.loss, Loss), posed.target.noise is not None
    needed = {
        "calibrated": True,
        "vectors": not is_binary,
        "actions": is_binary and _aim(posed) != "zero-one",
        "tolerant": is_noisy,
        "flips": is_binary and is_noisy,
    }
    return [term for term, is_needed in needed.items() if is_needed]


def _study(given: TitledLoss, posed: PosedLoss, subjects: Subjects, earlier: Sequence[Item]) -> Facts:
    """A loss `is_solved` if its minimizers have been found, and `is_listed` if those of clean labels were shown."""
    is_binary = isinstance(posed.loss, Loss)
    report = analyze(posed.loss, target=posed.target, classes=None if is_binary else posed.classes, timeout=None)
    solving = [before for before in earlier if before.kind in (*MINIMIZING, "target") and given in before.losses]
    shared = {
        "title": subjects.title(given),
        "report": report,
        "is_assumed": posed.target.assumption is not None,
        "is_solved": bool(solving),
        "is_listed": any(not before.posed or before.posed[0].target.noise is None for before in solving),
        "decoder": decoder_in_words(posed.target, posed.loss),
        "calibrated": decided(report.calibrated),
        "tolerant": None if posed.target.noise is None else decided(report.noise_tolerant),
    }
    return shared | (binary_targets.study(report, subjects[given]) if is_binary else vector_targets.study(report))


def target(item: Item, subjects: Subjects, earlier: Sequence[Item]) -> Facts:
    """Each loss is one of the `studies`. Other sections call theirs `losses`, with verdicts on the 0-1 error."""
    first, others = item.posed[0], [before for before in earlier if before.posed]
    is_binary, told = isinstance(first.loss, Loss), {term for before in others for term in _terms(before.posed[0])}
    studies = [_study(*pair, subjects, earlier) for pair in zip(item.losses, item.posed, strict=True)]
    alike = [before for before in others if _topic(before.posed[0]) == _topic(first)]
    return {
        "is_binary": is_binary,
        "aim": _aim(first),
        "noise": _noise(first),
        "is_assumed": first.target.assumption is not None,
        "classes": first.classes,
        "repeat": len(alike),
        "namesakes": sum(before.title is None for before in alike),
        "defines": [term for term in _terms(first) if term not in told],
        "studies": studies,
        "problem": binary_targets.problem(studies) if is_binary else vector_targets.problem(studies, len(alike)),
    }
