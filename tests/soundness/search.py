"""A long random search that goes on past failures: python -m tests.soundness.search --minutes 20 --log found.jsonl"""

import argparse
import json
import signal
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings

import symcal
from symcal.runtime import deadline
from tests.soundness import properties, strategies
from tests.soundness.referee import Referee, claims_of

TIMEOUT = 4
SLOW = 2
STUCK = 60


class Stuck(BaseException):
    """One check ran far past the time limit."""


def _interrupt(*_):
    raise Stuck


class Search:
    def __init__(self, log):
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
        self.counts["regions"] += self.attempt(case, "regions", lambda: properties.regions_agree(*case, TIMEOUT)) or 0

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
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, required=True, help="gets one JSON line for each finding")
    parser.add_argument("--topics", nargs="+", choices=TOPICS, default=list(TOPICS))
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, _interrupt)
    # Limits count processor time here, so that a busy machine does not show as undecided results.
    deadline.monotonic = time.process_time
    until, batch = time.monotonic() + 60 * options.minutes, 0
    with options.log.open("a") as log:
        search = Search(log)
        while time.monotonic() < until:
            topic = options.topics[batch % len(options.topics)]
            search.run(topic, TOPICS[topic], options.seed * 10**6 + batch, until)
            batch += 1
    print(json.dumps({**search.counts, "processor seconds": round(time.process_time())}, indent=1))
    return any(search.counts[kind] for kind in ("wrong", "crash", "stuck"))


if __name__ == "__main__":
    raise SystemExit(main())
