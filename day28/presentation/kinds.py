"""What pages and reports show differently for a cement plant and for a concrete lab."""

from dataclasses import dataclass

from day28.domain.columns import Kind


@dataclass(frozen=True)
class KindShown:
    day_axis: str


KINDS: dict[Kind, KindShown] = {
    "cement": KindShown(day_axis="Days since sampling"),
    "concrete": KindShown(day_axis="Age, days"),
}
