"""The length of derivations over binary.toml, and their asserted signs: python -m tests.benchmarks.documents [ID ...].

Exits with 1 if a target is missed. It needs pdfinfo (poppler-utils).
"""

import argparse
import re
import subprocess
import sys

from symcal.documents import derivation, read_options
from symcal.documents.conversion import convert
from tests.answer_keys import cases, report_of
from tests.documents.asserted_signs import signs_of


def pages(report, **options):
    pdf = convert(derivation(report, read_options(**options)), ".pdf")
    info = subprocess.run(["pdfinfo", "-"], input=pdf, capture_output=True, check=True).stdout
    return int(re.search(rb"^Pages:\s+(\d+)", info, re.MULTILINE)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", help="the cases to derive; all by default")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    given = parser.parse_args()
    chosen = [case.values[0] for case in cases("binary") if not given.ids or case.id in given.ids][:: given.every]
    if not chosen:
        parser.error("binary.toml has no such case")
    whole, alone, asserted, signs = {}, {}, 0, 0
    print(f"{'case':36} default  --only calibrated  asserted signs")
    for case in chosen:
        name, report = case["id"], report_of(case)
        whole[name], alone[name] = pages(report), pages(report, only="calibrated")
        bare, total = signs_of(report)
        asserted, signs = asserted + bare, signs + total
        print(f"{name:36} {whole[name]:7}  {alone[name]:17}  {bare:8} of {total}", flush=True)
    short = sum(count <= 7 for count in whole.values())
    targets = {
        f"--only calibrated takes at most 2 pages (most: {max(alone.values())})": max(alone.values()) <= 2,
        "hinge and logistic take at most 5": all(whole.get(name, 0) <= 5 for name in ("hinge", "logistic")),
        f"nine in ten take at most 7 ({short} of {len(whole)})": short >= 0.9 * len(whole),
        f"under 5% of the signs are only asserted ({asserted} of {signs})": asserted < 0.05 * signs,
    }
    for target, is_met in targets.items():
        print("met   " if is_met else "MISSED", target)
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
