"""The written proof for a binary loss, as steps and statements. Each function gives one section."""

from symcal.documents.narration.binary.bounds import calibration, psi
from symcal.documents.narration.binary.optimum import closed_results, minimizer_slopes, optimum
from symcal.documents.narration.binary.risk import conditional_risk, definition, pieces
from symcal.documents.narration.binary.shortcuts import shortest_argument, threshold
from symcal.documents.narration.binary.stationary import local_minima, slope_signs
from symcal.documents.narration.binary.terms import TermWriter
from symcal.documents.narration.binary.witnesses import worked_out

__all__ = [
    "TermWriter",
    "calibration",
    "closed_results",
    "conditional_risk",
    "definition",
    "local_minima",
    "minimizer_slopes",
    "optimum",
    "pieces",
    "psi",
    "shortest_argument",
    "slope_signs",
    "threshold",
    "worked_out",
]
