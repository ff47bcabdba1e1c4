"""In a worker: read two losses, say how, and compare them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from symcal.batch import job
from symcal.batch.request import Request
from symcal.cli import screen
from symcal.cli.row import Row
from symcal.model.loss import Loss
from symcal.report.comparison.compare import compare_losses
from symcal.report.comparison.pairing import read_both, slopes
from symcal.report.comparison.result import Comparison


def compare(request: Request, other: Any, gradient: bool, logits: bool) -> Iterator[tuple[dict[str, Any], list[Row]]]:
    sources, arguments = job.loaded(replace(request, source=[request.source, other]))
    first, second = read_both(sources[0], sources[1], gradient, arguments)
    shown = slopes(second) if gradient and isinstance(second, Loss) else second
    titles = "The first", "The second, a derivative," if gradient else "The second"
    rows = [row for title, loss in zip(titles, (first, shown), strict=True) for row in screen.loss_rows(title, loss)]
    yield Comparison(None, "", losses=(first, second)).to_dict(), [*rows, Row("")]
    with job.limited(request.seconds):
        found = compare_losses(first, second, gradient=gradient, logits=logits, classes=arguments.get("classes"))
        yield found.to_dict(), []
