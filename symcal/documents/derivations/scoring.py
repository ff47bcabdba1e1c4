"""What the templates in scoring/ read: links, regret forms, explicit bounds, and what the outputs mean."""

from collections.abc import Callable
from typing import Any

from symcal.binary.analysis import Analysis
from symcal.documents.narration import regret
from symcal.errors import Undecided
from symcal.proof.steps import Step, step
from symcal.report import meaning
from symcal.report.workbench import Workbench

# The passage of binary/ that derives the minimizer and the Bayes risk.
GROUNDS = "cases"


def _has_plug_in(link: Step, pinsker: Step, transfer: Step) -> bool:
    """Whether the best transfer bound follows from the Pinsker bound, for every prediction."""
    reads_all = pinsker.rule == "constant" and (pinsker["everywhere"] or pinsker["clipped"])
    return bool(reads_all) and link.rule in ("proper", "composite") and transfer.rule == "weight"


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
    found = {name: derived(part) if envelope.rule == "known" else envelope for name, part in parts.items()}
    return step(
        "scoring",
        name=report.loss.name,
        grounds=GROUNDS,
        has_plug_in=_has_plug_in(found["link"], found["pinsker"], found["transfer"]),
        known=envelope.rule == "known",
        v=report.loss.variable,
        noun="score" if report.loss.prediction == "score" else "report",
        # The way back is a formula, which the part "link" typesets.
        remarks=tuple(r for r in meaning.remarks(report) if r.topic != "Way back") if envelope.rule == "known" else (),
        **found,
    )
