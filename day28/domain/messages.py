"""What day28 has to say, as a code with parameters. `presentation` words it for whoever reads it.

A parameter is a number, a date, a user's own text, a `Quantity`, a `ColumnName`, another message, or a
sequence of those. A code that is ever stored is part of the workspace's format, with its parameters' names.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import PurePath
from typing import Any, ClassVar, Self


@dataclass(frozen=True)
class Quantity:
    """A number in one of the catalogue's units. A `difference` of temperatures has no offset."""

    value: float
    unit: str
    difference: bool = False


@dataclass(frozen=True)
class ColumnName:
    """A column of the catalogue or of the site's own, to be shown by its label."""

    name: str
    kind: str


def mpa(value: float) -> Quantity:
    return Quantity(value, "MPa")


class Message:
    """Equal to another with the same code and parameters. `str` words it as the command line would."""

    __slots__ = ("code", "params")

    # The package sets this, since nothing down here may know the words.
    plain_wording: ClassVar[Callable[["Message"], str]]

    def __init__(self, code: str, /, **params: Any) -> None:
        self.code = code
        self.params: Mapping[str, Any] = {name: _frozen(value) for name, value in params.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.code == other.code and self.stored() == other.stored()

    def __hash__(self) -> int:
        return hash((self.code, _hashable(tuple(sorted(self.params.items())))))

    def __repr__(self) -> str:
        params = "".join(f", {name}={value!r}" for name, value in self.params.items())
        return f"Message({self.code!r}{params})"

    def __str__(self) -> str:
        return Message.plain_wording(self)

    def codes(self) -> set[str]:
        """Its own code, and those of the messages inside it."""
        return {self.code}.union(*(part.codes() for part in _messages_in(tuple(self.params.values()))))

    def stored(self) -> dict[str, Any]:
        """As JSON values."""
        return {"code": self.code, "params": {name: _stored(value) for name, value in self.params.items()}}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["code"], **{name: _restored(value) for name, value in stored["params"].items()})

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> Any:
        """A field of a pydantic model is read from, and dumped as, the stored form."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda value: value if isinstance(value, cls) else cls.from_stored(value),
            serialization=core_schema.plain_serializer_function_ser_schema(cls.stored),
        )


Text = str | Message
"""A message, a name that needs no wording, or either after `presentation` has worded a result."""


def verbatim(text: str) -> Message:
    """Text that is not composed here: a person's reason, a library's error, an earlier release's note."""
    return Message("common.verbatim", text=text)


def _frozen(value: Any) -> Any:
    """Plain Python values only, so that a message can be compared, stored and sent to another process."""
    if isinstance(value, Message | ColumnName) or value is None:
        return value
    if isinstance(value, Quantity):
        return Quantity(float(value.value), value.unit, value.difference)
    if isinstance(value, str | PurePath):
        return str(value)
    if isinstance(value, date):
        return value if value == value else None  # NaT
    if hasattr(value, "tolist"):  # NumPy's and pandas' numbers and arrays
        return _frozen(value.tolist())
    if isinstance(value, int | float):
        return value
    return tuple(map(_frozen, value))


def _hashable(value: Any) -> Any:
    """Equal messages must hash alike, and no two NaNs do."""
    if isinstance(value, tuple):
        return tuple(map(_hashable, value))
    value = value.value if isinstance(value, Quantity) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _messages_in(value: Any) -> Iterator[Message]:
    if isinstance(value, Message):
        yield value
    elif isinstance(value, tuple):
        for each in value:
            yield from _messages_in(each)


def _stored(value: Any) -> Any:
    match value:
        case Message():
            return value.stored()
        case Quantity():
            return {"value": _stored(value.value), "unit": value.unit, "difference": value.difference}
        case ColumnName():
            return {"column": value.name, "kind": value.kind}
        case datetime():
            return {"time": value.isoformat()}
        case date():
            return {"day": value.isoformat()}
        case tuple():
            return [_stored(each) for each in value]
        case float() if not math.isfinite(value):
            return {"number": str(value)}  # JSON has no NaN
    return value


def _restored(value: Any) -> Any:
    match value:
        case {"code": _}:
            return Message.from_stored(value)
        case {"value": number, "unit": unit, "difference": difference}:
            return Quantity(_restored(number), unit, difference)
        case {"column": name, "kind": kind}:
            return ColumnName(name, kind)
        case {"time": time}:
            return datetime.fromisoformat(time)
        case {"day": day}:
            return date.fromisoformat(day)
        case {"number": number}:
            return float(number)
        case list():
            return [_restored(each) for each in value]
    return value
