"""Rebuilds the gallery in this folder: python generated/rebuild.py"""

from pathlib import Path

import symcal

NEW_LOSS = "log(1 + exp(-t)) + (1 - t)^2/10"
DERIVATIONS = {
    "hinge": ("The hinge loss", "hinge", {}),
    "logistic": ("The logistic loss", "logistic", {}),
    "new-loss": ("The logistic loss with a quadratic term", NEW_LOSS, {}),
    "ridge-hinge-family": ("The hinge loss with any ridge", "max(0, 1 - t) + c*t^2", {"params": {"c": ">= 0"}}),
    "softmax": ("Softmax cross-entropy", "softmax", {"classes": "K"}),
    "abstention": (
        "Abstaining with the Crammer-Singer loss",
        "crammer-singer",
        {"classes": 3, "target": "abstain(1/2)", "decode": "margin(1/2)"},
    ),
    "label-noise": ("The mean absolute error under label noise", "1 - p[y]", {"classes": 3, "noise": "1/5"}),
}
# One theorem and its proof, as for a paper.
APPENDICES = {
    "appendix-new-loss": ("Calibration of the logistic loss with a quadratic term", NEW_LOSS, "calibrated"),
    "appendix-focal": ("The minimizer of the focal loss increases", "focal", "minimizer_increasing"),
}
TABLES = {
    "margin-losses": ("Margin losses", ["logistic", "exponential", "hinge", "squared", "savage", "zero-one"]),
    "scoring-rules": ("Proper scoring rules", ["log", "brier", "spherical", "boosting"]),
}
# A quiz and a web page are large, and a repository's viewer shows neither.
HANDOUTS = {"one-versus-rest": "slides", "surrogate-calibration": None, "costs-and-noise": None}


def rebuild(folder: Path) -> None:
    documents = [
        (name, title, symcal.analyze(loss, timeout=None, **options))
        for name, (title, loss, options) in DERIVATIONS.items()
    ]
    documents += [(name, title, symcal.table(losses, timeout=None)) for name, (title, losses) in TABLES.items()]
    for name, title, document in documents:
        for suffix in ("tex", "pdf"):
            document.write(folder / f"{name}.{suffix}", title=title)
    for name, (title, loss, finding) in APPENDICES.items():
        report = symcal.analyze(loss, timeout=None)
        for suffix in ("tex", "pdf"):
            report.write(folder / f"{name}.{suffix}", title=title, only=finding)
    symcal.analyze("hinge", timeout=None).prove(folder / "Hinge.v")
    for name, also in HANDOUTS.items():
        symcal.handout(name, folder / name, also=also)


if __name__ == "__main__":
    rebuild(Path(__file__).parent)
