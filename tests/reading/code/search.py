"""Read random code, and compare with its own values: python -m tests.reading.code.search --minutes 3"""

import argparse
import itertools
import time
from collections import Counter
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from symcal.errors import InputError
from symcal.reading import read
from symcal.reading.code.class_sums import written_out
from tests.reading.code.programs import program

LIBRARIES = ["numpy", "plain", *(["torch"] if find_spec("torch") else [])]


def _batch(code, random, size):
    labels = [*code.labels, *random.choice(code.labels, size - len(code.labels)).tolist()]
    scores = 1.5 * random.normal(size=(size, code.classes or 2))
    points = scores if code.prediction == "score" else np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    return (points if code.classes else points[:, 0]), labels


def _value(loss, code, point, label):
    if code.classes:
        return float(written_out(loss.formula, point.tolist(), code.labels.index(label)))
    return float((loss.pos if label == 1 else loss.neg).subs(loss.variable, point))


def outcome(code, seed):
    """The kind of result, and its detail. Only "wrong" is a misreading."""
    random = np.random.default_rng(seed)
    points, labels = _batch(code, random, 7)
    # A cap or a floor must lie within the range of the loss, or it would couple nothing.
    uncut = replace(code, text=code.text.rpartition("return")[0] + "return loss")
    function = code.function(LEVEL=float(code.output(uncut.function(), points, labels).mean()))
    try:
        loss = read(function)
    except InputError as refusal:
        is_due = code.reduction == "coupled" and "couples" in str(refusal)
        return "refused rightly" if is_due else "refused", str(refusal)
    if code.reduction == "coupled":
        return "wrong", f"accepted as {loss}"
    if (loss.prediction, getattr(loss, "classes", 0)) != (code.prediction, code.classes):
        return "wrong", f"read as {loss}"
    ratios = []
    for _ in range(3):
        points, _ = _batch(code, random, 7)
        output = code.output(function, points, labels)
        values = np.array([_value(loss, code, *example) for example in zip(points, labels, strict=True)])
        if output.size > 1 and not np.allclose(output, values, rtol=1e-6, atol=1e-9):
            return "wrong", f"{loss} gives {values}, and the code {output}"
        ratios.append(output.mean() / values.mean())
    allowed = ratios[:1] if code.reduction == "normalized" and ratios[0] > 0 else (1, len(labels))
    if any(np.allclose(ratios, ratio, rtol=1e-6) for ratio in allowed):
        return "read rightly", ""
    return "wrong", f"the code is {ratios} times {loss}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    until, counts = time.monotonic() + 60 * options.minutes, Counter()
    for seed in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count(options.seed * 10**6)):
        code = program(seed, LIBRARIES)
        try:
            kind, detail = outcome(code, seed)
        except Exception as error:
            kind, detail = "crash", repr(error)
        counts[kind] += 1
        if not kind.endswith("rightly"):
            print(f"{kind}, seed {seed}, {code.library}: {detail}\n{code.text}", flush=True)
    print(dict(counts), f"in {time.process_time():.0f} processor seconds")
    return bool(counts["wrong"] or counts["crash"])


if __name__ == "__main__":
    raise SystemExit(main())
