"""Read the per-example losses of other libraries, and check each against its own values.

    pip install --no-deps --target ../site timm kornia monai keras segmentation-models-pytorch pytorch-toolbelt \
        torchvision fvcore entmax coral-pytorch namex rich optree h5py markdown-it-py mdurl pillow kornia-rs
    PYTHONPATH=../site:. python tests/benchmarks/libraries.py [WORD ...]

It also needs torch, JAX, optax and scikit-learn. Each loss gets only the arguments that have no default. How its
authors mean it to be called is written in libraries.toml. A word selects the losses whose names hold it.
"""

import os
import sys
import time
import tomllib
import warnings
from collections import Counter
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from inspect import isclass
from pathlib import Path

import numpy as np
from sympy import Rational

import symcal
from symcal.multiclass.forms.expansion import expand
from symcal.reading.code import load

# These import image libraries or compiled parts that no loss needs.
HEAVY = "timm torchvision torchvision.ops fvcore fvcore.nn segmentation_models_pytorch pytorch_toolbelt"
HEAVY += " pytorch_toolbelt.losses pytorch_toolbelt.utils"
SIZE = 7


def skip_heavy_imports():
    os.environ.setdefault("KERAS_BACKEND", "jax")
    for name in HEAVY.split():
        if (spec := find_spec(name)) is not None:
            sys.modules[name] = module_from_spec(spec)
    if "pytorch_toolbelt.utils" in sys.modules:
        vars(sys.modules["pytorch_toolbelt.utils"]).update(vars(import_module("pytorch_toolbelt.utils.support")))


def own_output(function, case, points, labels, classes):
    """The mean output, with the arguments in the shapes and the order that the library documents."""
    form = case["form"].split()
    y = np.eye(classes)[labels] if "one-hot" in form else labels if classes else labels.astype(float)
    y = 2 * y - 1 if "signs" in form else y
    x = points
    if "column" in form:
        x, y = x[:, None], y[:, None]
    if "image" in form:
        x, y = x[..., None, None], y[..., None, None]
    if "torch" in form:
        import torch

        x, y = torch.tensor(x), torch.tensor(y)
    params = case.get("params", {})
    call, params = (function(**params), {}) if isclass(function) else (function, params)
    output = call(y, x, **params) if "label-first" in form else call(x, y, **params)
    return float(np.mean(np.asarray(output)))


def fault(loss, function, case):
    """How the reading differs from the library's loss, if it does."""
    form, classes = case["form"].split(), getattr(loss, "classes", 0)
    if loss.prediction not in form or bool(classes) == ("binary" in form):
        return f"read as a {'multiclass' if classes else 'binary'} loss of a {loss.prediction}"
    random, ratios = np.random.default_rng(0), []
    labels = np.arange(SIZE) % (classes or 2)
    for _ in range(4):
        scores = 1.5 * random.normal(size=(SIZE, (classes or 2) - ("ranks" in form)))
        points = scores if loss.prediction == "score" else np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
        if classes:
            table = expand(loss, classes)
            values = [table.at(table.losses[y], list(map(Rational, x))) for x, y in zip(points, labels, strict=True)]
        else:
            points = points[:, 0]
            values = [(loss.pos if y else loss.neg).subs(loss.variable, x) for x, y in zip(points, labels, strict=True)]
        ratios.append(own_output(function, case, points, labels, classes) / np.mean([float(each) for each in values]))
    allowed = ratios[:1] if any("that factor is left out" in note for note in loss.notes) else (1, SIZE)
    return None if any(np.allclose(ratios, ratio, rtol=1e-4) for ratio in allowed) else f"off by the factors {ratios}"


def outcome(name, case):
    try:
        function = load(name)
    except symcal.InputError as error:
        return "missing", str(error), 0.0
    start = time.process_time()
    try:
        loss = symcal.read(function, params=case.get("params"))
    except symcal.InputError as refusal:
        return "refused", str(refusal), time.process_time() - start
    seconds, found = time.process_time() - start, fault(loss, function, case)
    return ("misread", f"{found}: {loss}", seconds) if found else ("read", "", seconds)


def main():
    warnings.simplefilter("ignore")
    skip_heavy_imports()
    counts = Counter()
    for name, case in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            kind, detail, seconds = outcome(name, case)
            counts[kind] += 1
            print(f"{kind:8}{seconds:5.1f} s  {name}" + (f"\n    {detail}" if detail else ""), flush=True)
    print(dict(counts))
    return bool(counts["misread"] or counts["read"] < 0.9 * counts.total())


if __name__ == "__main__":
    raise SystemExit(main())
