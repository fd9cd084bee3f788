"""What is forecast. A target keys champions and forecasts, and decides which inputs a model may see."""

from dataclasses import dataclass

from day28.domain.columns import Kind, describe


@dataclass(frozen=True)
class Target:
    """The strength in `column` at a test age."""

    kind: Kind
    column: str
    age_days: int

    @property
    def key(self) -> str:
        """Its name in the database, the same for either kind."""
        return f"compressive_{self.age_days}d_mpa"

    def sees(self, name: str) -> bool:
        """Whether a column is known before the target is. A site's own columns are known at once."""
        column = describe(name, self.kind)
        return column is None or (name != self.column and column.age_days < self.age_days)
