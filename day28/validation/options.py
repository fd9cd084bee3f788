"""What a user can say about how a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from day28.domain.errors import InputError

CHOICES = {"dates": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma"), "kind": ("cement", "concrete")}


@dataclass(frozen=True)
class ReadOptions:
    """`mapping` takes a header to COLUMN, COLUMN:UNIT, input, keep or ignore.

    "SHEET!HEADER" is a header on one sheet. "sheet NAME" and "rows LABEL" can be ignore or samples, and a
    sheet's name can be its product.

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
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise InputError("reading.unknown_choice", option=name, given=given, choices=choices)
