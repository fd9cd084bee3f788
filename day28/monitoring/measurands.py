"""What is charted: a column, and the test age at which it is measured."""

from dataclasses import dataclass

from day28.domain.columns import describe
from day28.domain.messages import ColumnName, Message
from day28.domain.targets import Target


@dataclass(frozen=True)
class Measurand:
    """`target` is the site's. A column that holds strengths of several ages is `split_by_age`."""

    target: Target
    column: str
    age_days: float
    split_by_age: bool = False

    @property
    def name(self) -> str:
        """Its column in the history."""
        return f"strength_{self.age_days:g}d_mpa" if self.split_by_age else self.column

    @property
    def label(self) -> Message:
        if self.split_by_age:
            return Message("drift.strength_at", age=self.age_days)
        return Message("drift.column", column=ColumnName(self.column, self.target.kind))

    @property
    def unit(self) -> str:
        column = describe(self.column, self.target.kind)
        return column.unit if column else ""

    @property
    def title(self) -> Message:
        return with_unit(self.label, self.unit)

    @property
    def is_strength(self) -> bool:
        return self.age_days > 0

    @property
    def is_target(self) -> bool:
        return self.age_days == self.target.age_days


def with_unit(label: Message, unit: str) -> Message:
    """The title of a column of plain numbers, which are in the catalogue's unit."""
    return Message("drift.with_unit", label=label, unit=unit) if unit else label
