"""A frozen dataclass that is cheap to define."""

from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """`dataclass` compiles six methods for each class, which slows every start of symcal.

    Subclasses share these instead. `fields` and `replace` work, and so do `default`, `kw_only` and `compare`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    __match_args__: ClassVar[tuple[str, ...]]
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Making one up is slow too.
        dataclass(cls, init=False, repr=False, eq=False)
        cls._defaults = {name: f.default for name, f in cls.__dataclass_fields__.items() if f.default is not MISSING}

    def __init__(self, *values: Any, **named: Any) -> None:
        names = self.__dataclass_fields__
        given = dict(zip(self.__match_args__, values, strict=False), **named)
        vars(self).update(self._defaults, **given)
        if len(given) != len(values) + len(named) or vars(self).keys() != names.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(names) or 'nothing'}")

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name, f in self.__dataclass_fields__.items() if f.compare)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self.__dataclass_fields__)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")
