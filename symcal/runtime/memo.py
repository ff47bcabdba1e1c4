"""Computing a thing once."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


def recall(
    known: dict[Any, Any],
    key: Hashable,
    compute: Callable[[], Value],
    *,
    failures: tuple[type[Exception], ...] = (),
    meanwhile: Exception | None = None,
) -> Value:
    """`failures` are remembered too, and raised again. `meanwhile` is raised if computing a thing asks for it."""
    if key not in known:
        if meanwhile is not None:
            known[key] = meanwhile
        try:
            known[key] = compute()
        except failures as failure:
            known[key] = failure
        except BaseException:
            known.pop(key, None)
            raise
    found: Value = known[key]
    if isinstance(found, Exception):
        raise found.with_traceback(None)
    return found


class lazy(Generic[Value]):
    """An attribute. On Python 3.11, `functools.cached_property` makes the threads of all instances share one lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.name] = self.compute(instance)
        return value
