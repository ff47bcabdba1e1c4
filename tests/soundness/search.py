"""A long random search that goes on past failures: python -m tests.soundness.search --minutes 20 --log found.jsonl

It prints its counts at the end, and exits with 1 if it logged anything wrong, conflict, crash or stuck. Each line of
the log has the case, the check, a detail and one of these kinds. Seconds are processor time.

wrong          symcal and the oracle disagree. Either may be at fault: the oracle takes a tail that is flat to 125
               digits for a tie, cannot order minimizers closer than 1e-15, and takes growth as slow as log log for
               a finite limit.
conflict       A verdict failed the self-check, or that check broke down.
crash          symcal raised something other than Undecided or InputError.
refused        symcal raised InputError, although every drawn loss is valid.
undecided      With the reason. Each finding has 4 s, or 2 s for a family or a multiclass loss.
slow, stuck    The verdicts of a loss took over 2 s; one check was stopped after 60 s.
oracle failed  The oracle raised an error of its own.
"""

import argparse
import json
import os
import signal
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings

import symcal
from symcal.report.self_check.conflict import LOG_VARIABLE
from symcal.runtime import deadline
from tests.soundness import properties, strategies, vector_strategies
from tests.soundness.families import FamilyReferee
from tests.soundness.referee import Referee, claims_of

TIMEOUT = 4
SLOW = 2
STUCK = 60
# Seconds after which another topic has its turn, so that all get the same time.
TURN = 30


class Stuck(BaseException):
    """One check ran far past the time limit."""


def _interrupt(*_):
    raise Stuck


class Search:
    def __init__(self, log, conflicts):
        self.conflicts = conflicts
        self.log, self.counts, self.seen = log, Counter(), set()

    def note(self, kind, case, check, detail):
        self.counts[kind] += 1
        print(json.dumps({"kind": kind, "check": check, "case": repr(case), "detail": detail}), file=self.log)
        self.log.flush()

    def attempt(self, case, check, run):
        """The result, or None after logging why there is none."""
        signal.setitimer(signal.ITIMER_PROF, STUCK)
        try:
            return run()
        except symcal.Undecided as failure:
            self.note("undecided", case, check, str(failure))
        except symcal.InputError as failure:
            self.note("refused", case, check, str(failure))
        except (Exception, Stuck) as failure:
            frames = traceback.extract_tb(failure.__traceback__)
            inside = [frame for frame in frames if Path(symcal.__file__).parent in Path(frame.filename).parents]
            place = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed((inside or frames)[-6:]))
            if inside:
                kind = "stuck" if isinstance(failure, Stuck) else "crash"
            else:
                kind = "wrong" if isinstance(failure, AssertionError) else "oracle failed"
            self.note(kind, case, check, f"{failure!r:.400} at {place}")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            for line in self.conflicts.readlines():
                self.note("conflict", case, check, line.strip())
        return None

    def losses(self, problem):
        report = self.attempt(
            problem, "read", lambda: symcal.analyze(problem.pos, timeout=TIMEOUT, **problem.arguments)
        )
        if report is None:
            return
        start, claims, decided = time.process_time(), claims_of(problem), []
        for claim in claims:
            if self.attempt(problem, claim, partial(_holds, report, claim)) is not None:
                decided.append(claim)
            elif claim == "calibrated":
                break  # The other claims rest on the same envelope.
        self.counts.update({"verdicts": len(claims), "verdicts not reached": len(claims) - len(decided)})
        if (seconds := time.process_time() - start) > SLOW:
            self.note("slow", problem, "verdicts", f"{seconds:.1f} s")
        referee = self.attempt(problem, "oracle", lambda: Referee(problem, report))
        for name, check in referee.checks().items() if referee else ():
            if name in decided or (name not in claims and "calibrated" in decided):
                self.attempt(problem, name, check)

    def laws(self, pair):
        self.attempt(pair, "law", lambda: properties.same_verdicts(*pair, TIMEOUT))

    def functions(self, problem):
        for check in (properties.sign_table_matches, properties.limits_match):
            with deadline.time_limit(TIMEOUT):
                self.attempt(problem, check.__name__, partial(check, problem))

    def families(self, case):
        referee = self.attempt(case, "read", lambda: FamilyReferee(case, SLOW))
        if referee is None:
            return
        for name, check in referee.checks().items():
            start = time.process_time()
            self.attempt(case, name, check)
            self.counts["verdicts"] += name != "curves"
            if time.process_time() - start > SLOW * 0.8:
                break  # The other claims would be as slow.
        self.counts["members judged"] += referee.compared

    multiclass = multiclass_families = families

    def run(self, topic, strategy, start, until):
        @seed(start)
        @settings(
            max_examples=120, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
        )
        @given(strategy)
        def collect(case):
            cases.append(case)

        cases = []
        collect()
        # Hypothesis follows each fresh example with near copies of it, which would teach little.
        for case in cases[::-6]:
            if time.monotonic() < until and case not in self.seen:
                self.seen.add(case)
                self.counts[topic] += 1
                getattr(self, topic)(case)


def _holds(report, claim):
    return bool(getattr(report, claim))


TOPICS = {
    "losses": strategies.problems(3),
    "laws": strategies.laws(),
    "functions": strategies.functions(),
    "families": strategies.families(),
    "multiclass": vector_strategies.cases(),
    "multiclass_families": vector_strategies.cases(free=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, required=True, help="gets one JSON line for each finding")
    parser.add_argument("--topics", nargs="+", choices=TOPICS, default=list(TOPICS))
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, _interrupt)
    # Limits count processor time here, so that a busy machine does not show as undecided results.
    deadline.monotonic = time.process_time
    until, batch = time.monotonic() + 60 * options.minutes, 0
    spent = dict.fromkeys(options.topics, 0.0)
    with options.log.open("a") as log, tempfile.NamedTemporaryFile("r", encoding="utf-8") as conflicts:
        os.environ[LOG_VARIABLE] = conflicts.name
        search = Search(log, conflicts)
        while (start := time.monotonic()) < until:
            topic = min(spent, key=spent.get)
            search.run(topic, TOPICS[topic], options.seed * 10**6 + batch, min(until, start + TURN))
            spent[topic] += time.monotonic() - start
            batch += 1
    print(json.dumps({**search.counts, "processor seconds": round(time.process_time())}, indent=1))
    return any(search.counts[kind] for kind in ("wrong", "conflict", "crash", "stuck"))


if __name__ == "__main__":
    raise SystemExit(main())
