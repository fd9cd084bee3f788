"""The limits that each kind of site can set."""

from dataclasses import dataclass

from day28.domain.columns import Kind
from day28.domain.standards.requirement import Bound


@dataclass(frozen=True)
class KindLimits:
    """`strength_bound` is the one that a product with no designation is asked for."""

    bounds: tuple[Bound, ...]
    strength_bound: Bound
    example_designations: tuple[str, ...]


KINDS: dict[Kind, KindLimits] = {
    "cement": KindLimits(
        ("characteristic_min", "characteristic_max", "min", "max"), "min", ("CEM I 42.5 N",)
    ),
    "concrete": KindLimits(("specified", "min", "max"), "specified", ("C30/37", "4000 psi")),
}
