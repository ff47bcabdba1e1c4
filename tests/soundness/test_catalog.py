"""Every binary entry of the catalog, as symcal reads it, against the oracle."""

import pytest

import symcal
from symcal.model import catalog
from tests.soundness.formulas import spelled
from tests.soundness.oracle import Problem
from tests.soundness.referee import Referee, claims_of


@pytest.mark.parametrize("name", [entry.name for entry in catalog.entries() if entry.kind != "multiclass"])
def test_entry_is_decided_and_right(name):
    report = symcal.analyze(name, timeout=60)
    loss = report.loss
    scores = (str(loss.low), str(loss.high)) if loss.prediction == "score" else None
    problem = Problem(spelled(loss.pos), spelled(loss.neg), loss.variable.name, scores)
    referee = Referee(problem, report, thorough=False)
    for claim in claims_of(problem):
        referee.verdict(claim)
    referee.bayes_risk()
