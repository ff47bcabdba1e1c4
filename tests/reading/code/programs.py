"""Random loss code in NumPy, PyTorch and plain Python, with the form that it is meant for and its reduction."""

import math
import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

MARGINS = [
    "m.log(1 + m.exp(-{c} * z))",
    "m.exp(-z / {c})",
    "m.relu({c} - z)",
    "m.relu(1 - z) ** 2",
    "1 - m.tanh({c} * z)",
    "m.sqrt({c} + z * z) - z",
    "m.relu(1 - z) - m.relu(-{c} - z)",
    "m.where(z < 0, {c} - z, {c} * m.exp(-z))",
    "m.relu(-z) + m.log(1 + m.exp(-abs(z)))",
]
OF_PROBABILITY = [
    "-m.log(own)",
    "-((1 - own) ** 2) * m.log(own)",
    "(1 - own**0.7) / 0.7",
    "-m.log(own + 0.01)",
    "{c} * (1 - own) - m.log(own)",
    "(1 - own) ** 2",
]
OF_VECTOR = [
    *OF_PROBABILITY,
    "((p - hot) ** 2).sum(-1)",
    "-((0.9 * hot + 0.02) * m.log(p)).sum(-1)",
    "1 - own / m.sqrt((p * p).sum(-1))",
    "-(hot * m.log(p) + (1 - hot) * m.log(1 - p)).sum(-1)",
    "(m.array(WEIGHTS) * (p - hot) ** 2).sum(-1)",
]
SEPARATE = ["loss.mean()", "loss.sum()", "loss", "loss.sum() / len(y)"]
NORMALIZED = ["loss.sum() / (weight + 0 * loss).sum()", "loss.sum() / (1 + (y == 1).sum())"]
COUPLED = [
    "loss.mean() ** 1.01",
    "m.log(1 + loss.sum())",
    "loss.mean() + 1e-3 * ((loss - loss.mean()) ** 2).mean()",
    "0.99 * loss.mean() + 0.01 * loss.max()",
    "(loss * loss).sum() / (1e-3 + loss.sum())",
    "loss / (1 + loss.mean())",
    "loss[loss >= 0.5 * loss.mean()].sum() / len(y)",
    "abs(loss.mean() - LEVEL) + LEVEL",
    "LEVEL - m.relu(LEVEL - loss.mean())",
    "(loss * m.array([0.99**k for k in range(len(y))])).mean()",
    "(loss[:200]).mean()",
]


@dataclass(frozen=True)
class Program:
    """`labels` are as the code writes them, or their positions if it takes them one-hot."""

    text: str
    library: str
    prediction: str
    labels: tuple
    classes: int = 0
    one_hot: bool = False
    column: bool = False
    reduction: str = "separate"

    def function(self, **constants):
        names = {"m": _operations(self.library), **constants}
        exec(self.text, names)
        return names["loss_of"]

    def output(self, function, points, labels):
        """The code's own output on a batch, called as its author meant."""
        if self.library == "plain":
            return np.array([function(x, y) for x, y in zip(np.array(points).tolist(), labels, strict=True)])
        x, y = np.array(points), np.eye(self.classes)[labels] if self.one_hot else np.array(labels)
        x, y = (x, y[:, None]) if self.column else (x, y)
        y = y if self.classes else y.astype(float)
        if self.library == "numpy":
            return np.asarray(function(x, y))
        import torch

        return function(torch.tensor(x), torch.tensor(y)).numpy()


def _operations(library):
    if library == "torch":
        import torch

        module, own = torch, {"relu": torch.relu, "array": lambda x: torch.tensor(x, dtype=torch.float64)}
    elif library == "numpy":
        module, own = np, {"relu": lambda x: np.maximum(x, 0), "array": np.array}
    else:
        return math
    return SimpleNamespace(**own, **{name: getattr(module, name) for name in _SHARED})


_SHARED = ("log", "exp", "tanh", "sqrt", "where", "arange", "eye")


def program(seed, libraries):
    draw = random.Random(seed)
    library, prediction = draw.choice(libraries), draw.choice(["score", "probability"])
    name = draw.choice(["logits", "margin"] if prediction == "score" else ["probs", "y_prob"])
    lines, facts = (_binary if draw.random() < 0.5 else _multiclass)(draw, library, prediction, name)
    reduction = "separate" if library == "plain" else draw.choice(["separate"] * 3 + ["coupled"] * 2 + ["normalized"])
    ends = {"separate": SEPARATE, "normalized": NORMALIZED, "coupled": COUPLED}[reduction]
    lines += ["loss = weight * loss", f"return {'loss' if library == 'plain' else draw.choice(ends)}"]
    body = "\n    ".join(lines).replace("{c}", draw.choice(["0.5", "1", "2", "1.5"]))
    if library == "plain":
        body = body.replace("m.relu(", "max(0, ").replace("m.where(", "(lambda c, a, b: a if c else b)(")
    text = f"def loss_of({name}, y):\n    {body}\n"
    return Program(text, library, prediction, reduction=reduction, **facts)


def _binary(draw, library, prediction, name):
    negative = draw.choice([0, -1]) if prediction == "score" else 0
    positive = "y" if negative == 0 else "((y + 1) / 2)"
    lines = [f"weight = {draw.choice(['1', f'1 + 2 * {positive}', f'0.75 - 0.5 * {positive}'])}"]
    if prediction == "score" and draw.random() < 0.6:
        lines += [f"z = {name} * {'y' if negative else '(2 * y - 1)'}", f"loss = {draw.choice(MARGINS)}"]
    else:
        mixed = f"{positive} * p + (1 - {positive}) * (1 - p)"
        lines += [
            f"p = {name}" if prediction == "probability" else f"p = 1 / (1 + m.exp(-{name}))",
            f"own = {draw.choice([mixed, 'm.where(y == 1, p, 1 - p)'])}",
            f"loss = {draw.choice(OF_PROBABILITY)}",
        ]
    return lines, {"labels": (negative, 1)}


def _multiclass(draw, library, prediction, name):
    classes = draw.choice([2, 3, 3, 4, 5])
    weights = [draw.choice([1.0, 2.0, 0.5, 3.0]) for _ in range(classes)]
    first = draw.choice([0, 0, 0, 1])
    index = "(y - 1)" if first else "y"
    if library == "plain":
        lines = [
            f"p = {name}"
            if prediction == "probability"
            else f"p = [m.exp(s) / sum(map(m.exp, {name})) for s in {name}]",
            f"own, weight = p[{index}], {weights}[{index}]",
            f"loss = {draw.choice(OF_PROBABILITY)}",
        ]
        return lines, {"labels": tuple(range(first, first + classes)), "classes": classes}
    coding = draw.choice(["table", "mask", "column", "one-hot"])
    hot = {
        "table": f"m.eye(p.shape[1])[{index}]",
        "mask": f"1.0 * (m.arange(p.shape[1]) == {index}[:, None])",
        "column": f"1.0 * (m.arange(p.shape[1]) == {index})",
        "one-hot": "y",
    }[coding]
    loss, weight = draw.choice(OF_VECTOR), draw.choice(["1", "(hot * m.array(WEIGHTS)).sum(-1)"])
    if coding == "table" and draw.random() < 0.5:
        weight = f"m.array(WEIGHTS)[{index}]"
    softmax = f"m.exp({name}) / m.exp({name}).sum(-1)[:, None]"
    lines = [
        f"p = {name if prediction == 'probability' else softmax}",
        f"hot = {hot} + 0 * p",
        f"own, weight = (hot * p).sum(-1), {weight}",
        f"loss = {loss}",
    ]
    classes, first = classes if "WEIGHTS" in loss + weight else 3, 0 if coding == "one-hot" else first
    facts = {"classes": classes, "one_hot": coding == "one-hot", "column": coding == "column"}
    return [line.replace("WEIGHTS", str(weights)) for line in lines], {
        "labels": tuple(range(first, first + classes)),
        **facts,
    }
