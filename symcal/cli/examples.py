"""`--eta` and `--ties`: a worked example, or a counterexample to a tie rule."""

from dataclasses import fields
from typing import Any

from symcal.cli.row import Row
from symcal.cli.screen import undecided_row
from symcal.errors import InputError, Undecided
from symcal.multiclass.decoding import probability_vector, tie_order
from symcal.report import serialize
from symcal.wording import numbers

_LONGEST_VECTOR = 12


def check_example(report: Any, eta: str | None, ties: str | None) -> None:
    """Refuses bad options before anything is printed."""
    if report.loss.parameters:
        names = " and ".join(parameter.symbol.name for parameter in report.loss.parameters)
        raise InputError(f"a worked example needs a value for {names}")
    is_binary = hasattr(report, "counterexample")
    if eta is None and not is_binary:
        raise InputError("for a multiclass loss, --ties needs --eta")
    classes = report.classes if isinstance(report.classes, int) else None
    if eta is not None:
        classes = len(probability_vector(eta, None if is_binary else classes))
    if ties not in (None, "first", "last"):
        tie_order(ties, classes or len(ties.split(",")))


def worked_example(report: Any, eta: str | None, ties: str | None) -> tuple[dict[str, Any] | None, list[Row]]:
    """As JSON, and for the screen."""
    rule = ties or "first"
    said = f"ties go to the {rule} class" if rule in ("first", "last") else f"ties go in the order {rule}"
    title = f"{'Example' if eta else 'Counterexample'}{' of one-versus-rest' * hasattr(report, 'counterexample')}"
    heading = [Row(""), Row("", "", f"{title}; {said}")]
    try:
        found = report.counterexample(ties=rule) if eta is None else report.example(eta, ties=rule)
    except Undecided as failure:
        return {"reason": f"Not decided: {failure}."}, [
            *heading,
            undecided_row("example", failure),
        ]
    if found is None:
        return None, [*heading, Row("counterexample", "", "none: every optimal prediction picks a likeliest class")]
    is_limit = any(entry.is_infinite for entry in found.prediction)
    rows = [
        Row("probabilities eta", "", _vector(found.eta)),
        Row("optimal prediction", "", _vector(found.prediction) + ", as a limit" * is_limit),
        Row("its risk", "", _entry(found.bayes_risk)),
        Row("decoded class", "", f"{found.decoded}, which is {'a' if found.excess == 0 else 'not a'} likeliest one"),
        Row("excess error", "", _entry(found.excess)),
    ]
    facts = {field.name: serialize.value(getattr(found, field.name)) for field in fields(found)}
    return {**facts, "ties": list(found.ties), "decoded": found.decoded}, [*heading, *rows]


def _entry(number: Any) -> str:
    if number.is_infinite or (number.is_Rational and len(str(number)) < 12):
        return numbers.number(number)
    return numbers.decimal(number, 4)


def _vector(entries: tuple[Any, ...]) -> str:
    parts = [_entry(entry) for entry in entries[:_LONGEST_VECTOR]]
    return f"({', '.join(parts if len(parts) == len(entries) else [*parts, '...', _entry(entries[-1])])})"
