"""The names of a query's columns and tests. If one changes, results can stop arriving with no error."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from day28.domain.messages import Message


@dataclass(frozen=True)
class Names:
    """`columns` and `tests` are as the LIMS writes them; `test_column` is where the tests are named.

    `used` and `gone` give the header of each of day28's columns that the query fills, or no longer does.
    `unknown` headers came after the first pull, and mean nothing to day28.
    `renamed` holds from the loss of a name until all rows have been read, which may wait for an answer.
    """

    columns: list[str] = field(default_factory=list)
    test_column: str | None = None
    tests: list[str] = field(default_factory=list)
    used: dict[str, str] = field(default_factory=dict)
    gone: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    renamed: bool = False

    @classmethod
    def of(cls, bookmark: Mapping[str, Any]) -> Self:
        return cls(**bookmark.get("names", {}))

    def now(self, columns: list[str], test_column: str | None, tests: list[str]) -> Self:
        renamed = self.renamed or not {*self.columns, *self.tests} <= {*columns, *tests}
        return replace(self, columns=columns, test_column=test_column, tests=tests, renamed=renamed)

    def after_reading(self, used: Mapping[str, str], unknown: Collection[str], every_row: bool) -> Self:
        """With the headers that were read. Only `every_row` can show that a column has gone."""
        if not every_row:
            used, unknown = {**self.used, **used}, {*self.unknown, *unknown}
        lacking = self.gone | (self.used if self.renamed else {})
        gone = {column: header for column, header in lacking.items() if column not in used}
        renamed = self.renamed and not every_row
        return replace(self, used=dict(used), gone=gone, unknown=sorted(unknown), renamed=renamed)

    def troubles(self) -> dict[str, tuple[Message, Message]]:
        """By subject: what is amiss, and what to do."""
        gone = {
            f"gone {column}": (Message("lims.name_gone", name=header), Message("lims.restore_name"))
            for column, header in self.gone.items()
        }
        return gone | {
            f"unknown {header}": (Message("lims.name_unknown", name=header), Message("lims.map_name"))
            for header in self.unknown
        }
