"""A handout file, checked in full before any mathematics is done."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import sympy as sp

from symcal.documents.handouts import built_in_names, built_in_text
from symcal.documents.handouts.fields import Fields, parsed
from symcal.documents.handouts.problems import PosedLoss, implied_options, posed_losses
from symcal.documents.latex.text import Tex
from symcal.documents.options import read_options
from symcal.errors import InputError, hint
from symcal.model import catalog
from symcal.model.loss import Loss
from symcal.model.target import Target
from symcal.model.vector_loss import VectorLoss
from symcal.multiclass.decoding import probability_vector, tie_order
from symcal.reading import read
from symcal.reading.targets.choices import read_noise
from symcal.reading.targets.numbers import Numbers
from symcal.reals import sign_of
from symcal.report.curve import in_unit_interval
from symcal.report.one_versus_rest import probability_interval
from symcal.runtime.decoding import decode
from symcal.runtime.record import Record
from symcal.symbolic.symbols import exact

FORMAT_VERSION = 1
MOST_CLASSES = 8

# The keys of each kind. One that ends in ! is required.
SECTION_KEYS = {
    "text": "text!",
    "surrogate-risk": "losses",
    "convex-test": "losses",
    "bayes-risks": "losses!",
    "summary": "losses!",
    "psi": "losses",
    "proper-rule": "loss!",
    "explicit-bound": "losses!",
    "links": "losses!",
    "multiclass": "loss!",
    "target": "loss losses target decode noise assume classes",
    "generalization": "",
    "one-versus-rest": "",
    "ranking": "loss! eta ties probabilities",
    "consistency-theorem": "losses probabilities",
    "separation": "loss! classes",
    "common-mistake": "loss! classes ties",
    "takeaway": "",
    "questions": "",
}
EXERCISE_KEYS = {
    **dict.fromkeys(("minimizer", "regions", "bayes-risk", "calibration", "properness", "divergence"), "loss! eta"),
    "psi": "loss!",
    "decode": "loss! eta classes ties",
    "counterexample": "loss! classes ties",
    **dict.fromkeys(("costs", "abstention"), "loss! cost"),
    "noise": "loss! noise eta",
    "parameter": "loss! claim",
    "multiclass": "loss! eta",
    "text": "text! solution!",
}
PARAMETER_CLAIMS = ("calibrated", "convex", "proper", "minimizer_increasing")
_ONLY_ONCE = {"surrogate-risk", "convex-test", "psi", "one-versus-rest", "consistency-theorem", "takeaway", "questions"}
_DOCUMENT_KEYS = ("title", "author", "date", "paper")
_FILE_KEYS = ("version", "extends", *_DOCUMENT_KEYS, "variant", "macros", "proofs")
_TOP_KEYS = (*_FILE_KEYS, "notation", "losses", "sections", "exercises")
_OF_THE_RUN = "this is an option of the command, not a key of the file; give --{}"
_MISPLACED = {key: _OF_THE_RUN.format(key) for key in ("also", "engine", "templates", "timeout", "output")}
_MISPLACED["parts"] = "start each one with the line [[exercises.parts]]"
_READ_KEYS: dict[str, type] = {"neg": str, "prediction": str, "scores": list, "params": dict, "labels": list}
_READ_KEYS["outputs"] = int
_READ_KEYS |= dict.fromkeys(("reward", "gradient", "sum_to_zero"), bool)


class TitledLoss(Record):
    """`source` is the text and the options from which it was read."""

    loss: Loss | VectorLoss
    title: str | None
    source: tuple[str, Mapping[str, Any]] = field(compare=False)


class Item(Record):
    """A section or an exercise. `latex` holds the lecturer's own paragraphs, by key.

    An exercise has its `number` on the sheet. A part has that of its `whole`, whose losses it shares, and a `letter`.
    """

    table: Fields
    kind: str
    title: str | None
    losses: tuple[TitledLoss, ...]
    latex: dict[str, Tex]
    classes: int
    eta: Any = None
    ties: tuple[int, ...] | None = None
    probabilities: Any = None
    cost: Any = None
    claim: str = "calibrated"
    flips: tuple[sp.Rational, sp.Rational] | None = None
    posed: tuple[PosedLoss, ...] = ()
    proofs: bool = True
    points: int | None = None
    number: int = 0
    letter: str = ""
    whole: Item | None = None

    @property
    def label(self) -> str:
        return f"{self.number}({self.letter})" if self.letter else str(self.number)


class Plan(Record):
    top: Fields
    sections: list[Item]
    exercises: list[Item]
    variant: int
    macros: Tex | None
    options: dict[str, Any]

    @property
    def own_latex(self) -> list[tuple[Fields, str, Tex]]:
        """All that the lecturer wrote in LaTeX, with its table and key."""
        macros = [(self.top, "macros", self.macros)] if self.macros else []
        wholes = [item.whole for item in self.exercises if item.whole is not None and item.letter == "a"]
        items = (*self.sections, *wholes, *self.exercises)
        return macros + [(item.table, *entry) for item in items for entry in item.latex.items()]


def _top_table(name_or_file: str | os.PathLike[str]) -> Fields:
    if not isinstance(name_or_file, str | os.PathLike):
        raise InputError(f"a handout is the name of a built-in one or the path of a TOML file, not {name_or_file!r}")
    name = os.fspath(name_or_file)
    if isinstance(name_or_file, str) and name in built_in_names():
        return parsed(built_in_text(name), name)
    try:
        data = Path(name).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        known = "" if Path(name).suffix else f"; nor is it a built-in handout: {hint(name, built_in_names())}"
        raise InputError(f"cannot read {name}: {cause}{known}") from None
    return parsed(decode(data, name), name)


def _refuse_strays(table: Fields, *but: str) -> None:
    """TOML gives a key to the heading above it, so a line added at the end of the file lands in the last table."""
    for key, value in table.values.items():
        # A loss may be called "proofs".
        if key in _FILE_KEYS and key not in but and (key != "proofs" or isinstance(value, bool)):
            raise table.fault(key, "this key is for the whole file, so it must stand above the first [heading]")


def _loss(table: Fields, key: str, source: str, **options: Any) -> TitledLoss:
    try:
        loss = read(source, **options)
    except InputError as error:
        # The reader's advice speaks of the command line.
        value = '"(0, oo)"' if table.values.get("kind") == "parameter" else "2"
        advice = rf"list the loss under [losses] with params = {{ \1 = {value} }}"
        cause = re.sub(r"add --param (\S+?)=.*", advice, str(error))
        raise table.fault(key, re.sub(r"--(neg|prediction|scores|labels|reward)\b", r"the key \1", cause)) from None
    entry = catalog.find(source)
    return TitledLoss(loss, loss.name if entry is None else entry.title, (source, options))


def _named_losses(top: Fields) -> dict[str, TitledLoss]:
    listed, losses = top.table("losses"), {}
    _refuse_strays(listed)
    for name in listed.values:
        if isinstance(source := listed.get(name, str, dict), str):
            losses[name] = _loss(listed, name, source)
            continue
        table = listed.table(name)
        table.allow(("loss", "title", *_READ_KEYS), "a loss")
        options = {key: table.get(key, kind) for key, kind in _READ_KEYS.items() if key in table.values}
        found = _loss(table, "loss", table.get("loss", str, required=True), **options)
        losses[name] = replace(found, title=table.text("title") or found.title)
    return losses


def _losses_of(table: Fields, kind: str, named: Mapping[str, TitledLoss], *, several: bool) -> tuple[TitledLoss, ...]:
    key = "losses" if "losses" in table.values else "loss"
    given = table.get(key, str, list) if several or key == "losses" else table.get(key, str)
    sources = [] if given is None else [given] if isinstance(given, str) else given
    if given == [] or not all(isinstance(source, str) for source in sources):
        raise table.fault(key, "it must list names or formulas, each in quotes")
    losses = []
    for source in sources:
        try:
            losses.append(named.get(source) or _loss(table, key, source, **implied_options(table)))
        except InputError:
            if (advice := hint(source, named)).startswith("did"):
                raise table.fault(key, f"there is no loss {source!r}; {advice}") from None
            raise
        if kind != "target" and isinstance(losses[-1].loss, VectorLoss) != (kind == "multiclass"):
            wanted = "a loss of a whole vector" if kind == "multiclass" else "a binary loss"
            raise table.fault(key, f"{kind} needs {wanted}, and {source!r} is not one")
    return tuple(losses)


def _check_ranges(table: Fields, kind: str, losses: Sequence[TitledLoss]) -> None:
    """Only an exercise on a parameter takes a range, and a part of the lecturer's own beside it."""
    key = "losses" if "losses" in table.values else "loss"
    for names in ([parameter.symbol.name for parameter in given.loss.parameters] for given in losses):
        if kind == "parameter" and len(names) != 1:
            advice = 'list it under [losses] with one range, as in params = { a = "(0, oo)" }'
            raise table.fault(key, f"this kind needs a loss with one free parameter, not {len(names)}; {advice}")
        if names and kind not in ("parameter", "text"):
            cause = f"{names[0]} has a range, but the kind {kind} needs one value for each parameter"
            raise table.fault(key, f"{cause}; only an exercise of the kind parameter takes a range")


def _latex_of(table: Fields) -> dict[str, Tex]:
    return {key: text for key in ("before", "text", "after", "solution") if (text := table.latex(key))}


def _flips(table: Fields) -> tuple[sp.Rational, sp.Rational] | None:
    """The chances that a positive and a negative label are recorded wrongly."""
    if "noise" not in table.values:
        return None
    with table.blamed("noise"):
        try:
            rows = Target(noise=read_noise(table.values["noise"], Numbers({}))).noise_matrix(2)
        except InputError as error:
            raise InputError(str(error).partition(": add --param")[0]) from None
        if len(rows) != 2 or not all(entry.is_Rational for row in rows for entry in row):
            raise InputError("it must be a rate, or two rows of two, in fractions or decimals")
        if not 0 < rows[1][0] + rows[0][1] < 1:
            raise InputError("the chances of the two kinds of wrong label must add up to more than 0 and less than 1")
    return rows[1][0], rows[0][1]


def _item(table: Fields, named: Mapping[str, TitledLoss], *, is_exercise: bool, whole: Item | None = None) -> Item:
    kinds, what = (EXERCISE_KEYS, "exercise") if is_exercise else (SECTION_KEYS, "section")
    if (kind := table.get("kind", str, required=True)) not in kinds:
        other, heading = (SECTION_KEYS, "sections") if is_exercise else (EXERCISE_KEYS, "exercises")
        advice = f"it belongs under [[{heading}]]" if kind in other else hint(kind, kinds)
        raise table.fault("kind", f"there is no {what} of the kind {kind!r}; {advice}")
    keys = kinds[kind].split()
    if whole is not None:
        if kind == "multiclass":
            raise table.fault("kind", "parts share a binary loss, so this must be an exercise of its own")
        if "loss" in table.values:
            raise table.fault("loss", f"all parts share one loss, so give it in {whole.table.path}")
        if "loss!" in keys and not whole.losses:
            raise whole.table.fault("loss", f"this key is missing, and a part of the kind {kind} needs it")
        keys = [key for key in keys if key != "loss!"]
    _refuse_strays(table, "title", *["proofs"] * (not is_exercise))
    common = ("kind", "title", "before", "after", "points" if is_exercise else "proofs")
    table.allow((*common, *(key.rstrip("!") for key in keys)), f"this kind of {what}")
    for key in keys:
        if key.endswith("!") and key[:-1] not in table.values:
            raise table.fault(key[:-1], "this key is missing")
    classes, eta, ties = table.get("classes", int), table.values.get("eta"), table.get("ties", str, list)
    if classes is not None and not 2 <= classes <= MOST_CLASSES:
        raise table.fault("classes", f"it must lie between 2 and {MOST_CLASSES}")
    with table.blamed("eta"):
        if eta is not None and ("ties" in keys or kind == "multiclass"):
            classes = len(eta := probability_vector(eta, classes))
        elif eta is not None and (eta := in_unit_interval(eta, "eta")) in (0, 1):
            raise InputError("it must lie strictly between 0 and 1")
    with table.blamed("ties"):
        ties = None if ties is None else tie_order(ties, classes or 3)
    with table.blamed("probabilities"):
        given = table.get("probabilities", list)
        probabilities = None if given is None else probability_interval(given)
    with table.blamed("cost"):
        cost, most = table.values.get("cost"), sp.Rational(1, 2) if kind == "abstention" else 1
        if cost is not None and (sign_of(cost := exact(cost, "cost")) <= 0 or sign_of(most - cost) <= 0):
            raise InputError(f"it must lie strictly between 0 and {most}")
    if (points := table.get("points", int)) is not None and points < 1:
        raise table.fault("points", "it must be 1 or more")
    latex = _latex_of(table)
    losses = _losses_of(table, kind, named, several=is_exercise) if whole is None else whole.losses
    _check_ranges(table if whole is None else whole.table, kind, losses)
    if (claim := table.get("claim", str) if "claim" in table.values else "calibrated") not in PARAMETER_CLAIMS:
        raise table.fault("claim", f"an exercise cannot ask about {claim!r}; {hint(claim, PARAMETER_CLAIMS)}")
    item = Item(table, kind, table.text("title"), losses, latex, classes or 3, eta, ties, probabilities)
    return replace(
        item, cost=cost, claim=claim, flips=_flips(table) if is_exercise else None, points=points, whole=whole
    )


def _section(table: Fields, named: Mapping[str, TitledLoss], proofs: bool) -> Item:
    item, own = _item(table, named, is_exercise=False), table.get("proofs", bool)
    posed = posed_losses(table, [loss.source for loss in item.losses]) if item.kind == "target" else ()
    return replace(item, posed=posed, proofs=proofs if own is None else own)


def _exercise(table: Fields, named: Mapping[str, TitledLoss], number: int) -> list[Item]:
    """The exercise, or else its parts."""
    if "parts" not in table.values:
        if "part" in table.values:
            raise table.fault("part", "an exercise has no such key; did you mean parts?")
        return [replace(_item(table, named, is_exercise=True), number=number)]
    _refuse_strays(table, "title")
    for key in sorted({"kind", "points"} & set(table.values)):
        raise table.fault(key, "in an exercise with parts, each part has this key")
    table.allow(("loss", "title", "before", "after", "parts"), "an exercise with parts")
    if not 1 <= len(tables := table.tables("parts")) <= len(ascii_lowercase):
        raise table.fault("parts", f"there must be between 1 and {len(ascii_lowercase)} of them")
    losses = _losses_of(table, "an exercise", named, several=True)
    whole = Item(table, "parts", table.text("title"), losses, _latex_of(table), 3)
    parts = [_item(part, named, is_exercise=True, whole=whole) for part in tables]
    whole = replace(whole, points=sum(part.points or 0 for part in parts) or None)
    return [
        replace(part, number=number, letter=letter, whole=whole)
        for part, letter in zip(parts, ascii_lowercase, strict=False)
    ]


def _document_options(top: Fields) -> dict[str, Any]:
    options = {key: top.text(key) for key in _DOCUMENT_KEYS if key in top.values}
    notation = top.table("notation")
    _refuse_strays(notation)
    with top.blamed("paper"):
        read_options(paper=options.get("paper"))
    for role in notation.values:
        with notation.blamed(role):
            read_options(notation={role: notation.get(role, str)})
    with top.blamed():
        return options | {"notation": read_options(notation=notation.values).notation}


def read_plan(name_or_file: str | os.PathLike[str]) -> Plan:
    top = _top_table(name_or_file)
    if (version := top.get("version", int)) != FORMAT_VERSION:
        problem = "the file must start with" if version is None else f"this symcal cannot read {version}, only"
        raise top.fault("version", f"{problem} `version = {FORMAT_VERSION}`")
    for key in sorted(_MISPLACED.keys() & top.values):
        raise top.fault(key, _MISPLACED[key])
    top.allow(_TOP_KEYS, "a handout file")
    layers = [top]
    if (parent := top.get("extends", str)) is not None:
        with top.blamed("extends"):
            layers.insert(0, parsed(built_in_text(parent), f"{top.origin} (from {parent})"))
    options = {key: value for layer in layers for key, value in _document_options(layer).items()}
    named = {name: loss for layer in layers for name, loss in _named_losses(layer).items()}
    tables = {
        key: next((layer.tables(key) for layer in reversed(layers) if key in layer.values), [])
        for key in ("sections", "exercises")
    }
    proofs = top.get("proofs", bool) is not False
    sections = [_section(table, named, proofs) for table in tables["sections"]]
    exercises = [item for k, table in enumerate(tables["exercises"], 1) for item in _exercise(table, named, k)]
    if not sections and not exercises:
        raise top.fault("sections", "there is nothing to write; add [[sections]], [[exercises]] or `extends`")
    for place, section in enumerate(sections):
        if section.kind in _ONLY_ONCE and any(earlier.kind == section.kind for earlier in sections[:place]):
            raise section.table.fault("kind", f"a handout has only one section of the kind {section.kind}")
    if parent is not None:
        used = {id(loss) for item in (*sections, *exercises) for loss in item.losses}
        for name in top.table("losses").values:
            if id(named[name]) not in used:
                raise top.table("losses").fault(name, f"nothing uses it; {hint(name, layers[0].values['losses'])}")
    if (variant := top.get("variant", int) if "variant" in top.values else 1) < 0:
        raise top.fault("variant", "it must not be negative")
    return Plan(top, sections, exercises, variant, top.latex("macros"), options)
