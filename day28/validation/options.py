"""How a site's files are read: what the user said, and what earlier files showed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from day28.domain.errors import InputError

_CHOICES = {"dates": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma"), "kind": ("cement", "concrete")}


class UnsettledError(InputError):
    """A file that an option would make readable. A prompt or a form can ask for that option.

    `option` is kind, dates, decimal or map. For map, `headers` are the columns in question.
    """

    def __init__(
        self, message: str, option: str, choices: tuple[str, ...] = (), headers: tuple[str, ...] = ()
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.headers = option, choices or _CHOICES.get(option, ()), headers


@dataclass(frozen=True)
class ReadOptions:
    """`mapping` takes a header to COLUMN, COLUMN:UNIT, input, keep or ignore.

    `dates` and `decimal` settle the columns that can be read in two ways, and `kind` a new site
    whose file does not show whether it is cement or concrete.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    kind: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"--{name} cannot be {getattr(self, name)!r}; use {' or '.join(choices)}")


@dataclass(frozen=True)
class Reading:
    """What a site keeps between loads. Headers are keyed as `vocabulary.header_key` gives them."""

    mapping: dict[str, str] = field(default_factory=dict)
    dates: str | None = None
    decimal: str | None = None
    # For each header met: its column, and the unit or order of dates that its values showed.
    seen: dict[str, dict[str, str]] = field(default_factory=dict)
    # The one spelling under which each cement type is stored.
    spellings: dict[str, str] = field(default_factory=dict)
    # For each of the site's own columns, its header as the file spells it.
    labels: dict[str, str] = field(default_factory=dict)

    @classmethod
    def saved(cls, stored: Mapping[str, Any] | None) -> Self:
        return cls(**(stored or {}))

    def stored(self) -> dict[str, Any]:
        return asdict(self)
