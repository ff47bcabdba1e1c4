"""Call the user's loss on examples, with numbers or with symbols, in one of the forms in which code expects them."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symcal.errors import InputError, Undecided
from symcal.reading.code import operations as ops
from symcal.reading.code.arguments import Function, as_tensor
from symcal.reading.code.branches import Untraceable, describe, explore
from symcal.reading.code.numpy_backend.arrays import Plain, Traced, formulas_of, holds_traced, is_traced
from symcal.reading.code.numpy_backend.rebinding import rebound
from symcal.reading.code.operations import Formulas
from symcal.reading.code.torch_backend.support import torch_fault
from symcal.runtime.deadline import check_time

Numbers = NDArray[np.float64]


class Failed(Exception):
    """The user's code raised an exception on some input."""


@dataclass(frozen=True)
class CallForm:
    """`shape` is that of the predictions and `label_shape` that of the labels; -1 is the size of the batch."""

    library: Literal["numpy", "torch"]
    shape: tuple[int, ...]
    label_shape: tuple[int, ...]
    label_type: type = float
    classes: int | None = None
    one_hot: bool = False
    # The examples are the pixels of an image, and the batch holds that image twice.
    as_pixels: bool = False
    # The index that the code gives to the first class.
    first_class: int = 0

    @property
    def batched(self) -> bool:
        return -1 in self.shape

    @property
    def copies(self) -> int:
        """The size of a batch of one repeated example. `squeeze` would break 1, and K would hide mixed-up axes."""
        return 1 if not self.batched else 3 if self.classes == 2 else 2

    def arrange(self, predictions: NDArray[Any], labels: Sequence[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        targets = np.eye(self.classes or 0)[list(labels)] if self.one_hot else np.array(labels) + self.first_class
        return self._shaped(predictions, self.shape), self._shaped(targets, self.label_shape).astype(self.label_type)

    def _shaped(self, rows: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
        classes_first = rows.ndim == 2 and shape[0] == self.classes
        shaped = (rows.T if classes_first else rows).reshape(shape).copy()
        return np.stack([shaped, shaped]) if self.as_pixels else shaped


@dataclass
class Traces:
    """What was seen during one reading: values already computed, and what PyTorch code did."""

    values: dict[tuple[Any, ...], float] = field(default_factory=dict)
    primitives: set[str] = field(default_factory=set)
    cuts_gradient: bool = False
    takes_logarithms: bool = False


@dataclass(frozen=True)
class Caller:
    """`options` are plain values, and `free` holds a sample value for the symbol of each free parameter."""

    function: Function
    layout: CallForm
    options: Mapping[str, Any]
    free: Mapping[str, tuple[sp.Symbol, sp.Expr]]
    logarithms: bool = False
    seen: Traces = field(default_factory=Traces)

    def values(self, predictions: Any, labels: Sequence[int], *, gradient: bool = False) -> Numbers:
        """The function's own output on a batch, or the gradient of its sum."""
        check_time()
        inputs = np.array(predictions, dtype=float)
        inputs, targets = self.layout.arrange(np.log(inputs) if self.logarithms else inputs, labels)
        options = {**self.options, **{name: plain(sample) for name, (_, sample) in self.free.items()}}
        try:
            if self.layout.library == "torch":
                return self._torch(inputs, targets, options, None, gradient)
            output = self.function.call(_unboxed(inputs), _unboxed(targets), options, lambda code: code)
            return np.array(_checked(output, "numpy"), dtype=float)
        except Untraceable as refusal:
            raise InputError(str(refusal)) from None
        except (InputError, Undecided, Failed):
            raise
        except (Exception, SystemExit) as error:
            raise Failed(describe(error)) from error

    def value(self, prediction: Any, label: int, copies: int | None = None) -> float:
        """The mean output on copies of one example, or nan where the code fails."""
        copies = copies or self.layout.copies
        key = (self.layout, self.logarithms, np.array(prediction, dtype=float).tobytes(), label, copies)
        if key not in self.seen.values:
            try:
                self.seen.values[key] = float(self.values([prediction] * copies, [label] * copies).mean())
            except Failed:
                self.seen.values[key] = np.nan
        return self.seen.values[key]

    def formula(self, symbols: Any, sample: Any, label: int, *, gradient: int | None = None) -> sp.Expr:
        """The formula of `value`, or of the entry `gradient` of its gradient. `sample` is any valid prediction."""
        copies = self.layout.copies
        entries = np.array([symbols] * copies, dtype=object)
        entries, targets = self.layout.arrange(
            ops.apply("log", entries) if self.logarithms else entries, [label] * copies
        )

        def run() -> sp.Expr:
            if self.layout.library == "torch":
                inputs = np.array([np.log(sample) if self.logarithms else sample] * copies).reshape(entries.shape)
                output = self._torch(inputs, targets, dict(self.options), entries, gradient is not None)
            else:
                options = {**self.options, **{name: Traced(symbol) for name, (symbol, _) in self.free.items()}}
                result = self.function.call(
                    Traced(entries.copy()), _unboxed(targets.copy().view(Plain)), options, rebound
                )
                output = ops.boxed(sp.nan) if result is None else formulas_of(result)
            if gradient is not None:
                return ops.reduce("sum", output.reshape(copies, -1)[:, gradient]).item()
            return ops.reduce("mean", output).item()

        return explore(run)

    def _torch(
        self, inputs: Numbers, targets: NDArray[Any], options: dict[str, Any], entries: Formulas | None, gradient: bool
    ) -> NDArray[Any]:
        if fault := torch_fault():
            raise Failed(fault)
        import torch

        from symcal.reading.code.torch_backend.tensors import DoublePrecision, Shadow, Watch, training

        shadow = None if entries is None else Shadow()
        with training():
            leaf = torch.tensor(inputs, dtype=torch.float64, requires_grad=gradient)
            prediction, label = leaf.clone(), torch.tensor(targets)
            options = {
                name: as_tensor(name, value, self.function.defaults.get(name)) for name, value in options.items()
            }
            if shadow is not None and entries is not None:
                shadow.write(prediction, entries)
                for name, (symbol, sample) in self.free.items():
                    options[name] = torch.tensor(float(sample), dtype=torch.float64)
                    shadow.write(options[name], ops.boxed(symbol))
            with shadow or DoublePrecision():
                with Watch(prediction, shadow) as watch:
                    output = self.function.call(prediction, label, options, lambda code: code)
                if holds_traced(output):
                    raise Untraceable("a result made from item(), which has no gradient", "return a tensor")
                if output is None and shadow is not None:
                    return ops.boxed(sp.nan)
                if not torch.is_tensor(_checked(output, "torch")):
                    output = (torch.stack if holds_tensors(output) else torch.tensor)(output)
                if gradient:
                    mean = output.mean() if output.requires_grad else 0 * leaf.sum()
                    (output,) = torch.autograd.grad(mean, leaf, allow_unused=True, materialize_grads=True)
        self.seen.cuts_gradient |= watch.cuts_gradient
        self.seen.takes_logarithms |= watch.takes_logarithms
        if shadow is None:
            return output.detach().double().numpy()  # type: ignore[no-any-return]
        self.seen.primitives |= shadow.primitives
        return shadow.read(output)


def plain(number: sp.Expr) -> int | float:
    return int(number) if number.is_Integer else float(number)


def holds_tensors(value: Any) -> bool:
    return isinstance(value, list) and any(map(sys.modules["torch"].is_tensor, value))


def _unboxed(array: NDArray[Any]) -> Any:
    return array if array.ndim else array.item()


def _checked(output: Any, library: str) -> Any:
    if isinstance(output, tuple | dict):
        raise InputError(
            f"the code returns a {type(output).__name__} of {len(output)} values, not one loss; "
            "wrap it in a function that returns the loss alone"
        )
    if callable(output):
        raise InputError("the code returns a function, not a loss; call it first, as in losses.py:make_loss(gamma=2)")
    is_tensor = hasattr(output, "requires_grad")
    if output is None or isinstance(output, str | complex) or is_traced(output) or (is_tensor and library != "torch"):
        raise TypeError(f"it returned {type(output).__name__}, not a real number")
    return output
