"""The facts of a section of the kind `target`, which templates/handouts/targets.tex words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symcal.documents.handouts import binary_targets, vector_targets
from symcal.documents.handouts.giveaways import MINIMIZING
from symcal.documents.handouts.plan import Item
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
    return isinstance(posed.loss, Loss), _aim(posed), _noise(posed)


def _terms(posed: PosedLoss) -> list[str]:
    """What a section must define, unless an earlier one has."""
    is_binary, is_noisy = isinstance(posed.loss, Loss), posed.target.noise is not None
    return ["calibrated", *["vectors"] * (not is_binary), *["tolerant"] * is_noisy, *["flips"] * (is_noisy & is_binary)]


def target(item: Item, subjects: Subjects, earlier: Sequence[Item]) -> Facts:
    """Each loss is one of the `studies`. Other sections call theirs `losses`, with verdicts on the 0-1 error."""
    first, others = item.posed[0], [before for before in earlier if before.posed]
    is_binary = isinstance(first.loss, Loss)
    solved = {loss for before in earlier if before.kind in (*MINIMIZING, "target") for loss in before.losses}
    reports, studies = [], []
    for given, posed in zip(item.losses, item.posed, strict=True):
        classes = None if is_binary else posed.classes
        reports.append(report := analyze(posed.loss, target=posed.target, classes=classes, timeout=None))
        shared = {
            "title": subjects.title(given),
            "report": report,
            "is_solved": given in solved,
            "decoder": decoder_in_words(posed.target, posed.loss),
            "calibrated": decided(report.calibrated),
            "tolerant": None if posed.target.noise is None else decided(report.noise_tolerant),
        }
        studies.append(
            shared | (binary_targets.study(report, subjects[given]) if is_binary else vector_targets.study(report))
        )
    repeat = sum(_topic(before.posed[0]) == _topic(first) for before in others)
    told = {term for before in others for term in _terms(before.posed[0])}
    defines = [term for term in _terms(first) if term not in told]
    return {
        "is_binary": is_binary,
        "aim": _aim(first),
        "noise": _noise(first),
        "is_assumed": first.target.assumption is not None,
        "classes": first.classes,
        "repeat": repeat,
        "defines": defines,
        "studies": studies,
        "problem": binary_targets.problem(reports[0], studies)
        if is_binary
        else vector_targets.problem(reports[0], repeat),
    }
