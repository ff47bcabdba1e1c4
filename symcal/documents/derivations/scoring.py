"""What the templates in scoring/ read: links, regret forms, explicit bounds, and what the outputs mean."""

from collections.abc import Callable
from typing import Any

from symcal.binary.analysis import Analysis
from symcal.documents.narration import regret
from symcal.errors import Undecided
from symcal.proof.steps import Step, step
from symcal.report import meaning
from symcal.report.workbench import Workbench


def context(report: Any) -> Step:
    """A part that cannot be derived is a step "undecided" with a `reason`."""

    def derived(part: Callable[[Analysis], Step]) -> Step:
        try:
            with Workbench(report).working():
                return part(Workbench(report).solved)
        except Undecided as failure:
            return step("undecided", reason=failure.args[0])

    parts = {"link": regret.link, "regret": regret.regret, "pinsker": regret.pinsker}
    parts |= {"transfer": regret.transfer, "slopes": regret.slopes}
    envelope = derived(lambda _: step("known"))
    return step(
        "scoring",
        known=envelope.rule == "known",
        v=report.loss.variable,
        noun="score" if report.loss.prediction == "score" else "report",
        # The way back is a formula, which the part "link" typesets.
        remarks=tuple(r for r in meaning.remarks(report) if r.topic != "Way back") if envelope.rule == "known" else (),
        **{name: derived(part) if envelope.rule == "known" else envelope for name, part in parts.items()},
    )
