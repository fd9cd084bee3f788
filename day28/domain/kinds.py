"""What tells a cement plant's record from a concrete lab's. Each layer above has its own `kinds` too."""

from dataclasses import dataclass

from day28.domain.columns import (
    FRESH_TESTS,
    PLACES,
    SAMPLE_ID,
    SPECIFIED,
    SPECIFIED_AGE,
    STRENGTH,
    Kind,
    describe,
)
from day28.domain.targets import Target


@dataclass(frozen=True)
class SiteKind:
    """`target` is what a site of this kind is judged by. `grouping` columns say which rows make one case."""

    name: Kind
    date_column: str
    target: Target
    grouping: tuple[str, ...] = ()

    def target_for(self, key: str) -> Target | None:
        """The target with this key: the kind's own, or an earlier compressive strength with a column."""
        if key == self.target.key:
            return self.target
        column = describe(key, self.name)
        early = column and Target(self.name, key, column.age_days)
        return early if early and early.key == key and early.age_days < self.target.age_days else None


_OF_A_POUR = (SAMPLE_ID, "mix_name", "product", SPECIFIED, SPECIFIED_AGE, *PLACES, *FRESH_TESTS)
CEMENT = SiteKind("cement", "sampled_at", Target("cement", "compressive_28d_mpa", 28))
CONCRETE = SiteKind("concrete", "cast_at", Target("concrete", STRENGTH, 28), _OF_A_POUR)
KINDS: dict[Kind, SiteKind] = {each.name: each for each in (CEMENT, CONCRETE)}
