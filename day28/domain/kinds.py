"""What tells a cement plant's record from a concrete lab's. Each layer above has its own `kinds` too."""

from dataclasses import dataclass

from day28.domain.columns import Kind
from day28.domain.targets import Target


@dataclass(frozen=True)
class SiteKind:
    name: Kind
    date_column: str
    target: Target


CEMENT = SiteKind("cement", "sampled_at", Target("cement", "compressive_28d_mpa", 28))
CONCRETE = SiteKind("concrete", "cast_at", Target("concrete", "strength_mpa", 28))
KINDS: dict[Kind, SiteKind] = {each.name: each for each in (CEMENT, CONCRETE)}
