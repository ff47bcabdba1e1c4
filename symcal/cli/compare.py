"""`symcal compare`: whether two losses are the same."""

import json
from typing import Any

import click

from symcal.batch.request import unread
from symcal.cli import DONE, REFUTED, UNDECIDED, parsing
from symcal.cli.loss_argument import request_of
from symcal.cli.row import Row
from symcal.cli.terminal import say, show
from symcal.errors import InputError
from symcal.runtime import workers

_OUTCOMES = {
    "equal": (DONE, "yes"),
    "equivalent": (DONE, "yes"),
    "different": (REFUTED, "no"),
    None: (UNDECIDED, "undecided"),
}


@click.command(cls=parsing.Command, short_help="Tell whether two losses are equal, equivalent or different.")
@click.argument("first")
@click.argument("second")
@click.option("--gradient", is_flag=True, help="SECOND is meant to be the derivative of FIRST.")
@click.option("--logits", is_flag=True, help="Give a loss of probabilities the sigmoid, or softmax, of the scores.")
@click.option("--exact", is_flag=True, help="Exit with 1 unless they are equal.")
@parsing.reading_options
@parsing.json_option
@parsing.timeout_option("for the comparison")
def compare(first: str, second: str, gradient: bool, logits: bool, exact: bool, as_json: bool, **options: Any) -> int:
    """Tell whether two losses are equal, equivalent up to a positive scale and a constant for each label, or different.

    A difference comes with a point at which it shows, and the exit status 1. A --param reaches the losses that have it.
    """
    if [first, second, options["macros"]].count("-") > 1:
        raise InputError("only one input can come from standard input")
    request = request_of(first, options)
    other = request_of(second, {}).source
    result: dict[str, Any] = {}
    try:
        for result, rows in workers.run("symcal.cli.compare_job:compare", request, other, gradient, logits):  # noqa: B007
            show(*() if as_json else rows)
    except workers.Stopped as stop:
        if not result:
            raise unread(stop) from None
        result["reason"] = f"Not decided: {stop}."
    status, tone = _OUTCOMES[result["relation"]]
    if as_json:
        say(json.dumps(result, indent=2))
    else:
        show(Row("", result["relation"] or "undecided", result["reason"], tone))
    return REFUTED if exact and result["relation"] == "equivalent" else status
