"""What a mill can change, and what each change is assumed to do to strength.

The effects are usual figures for a cement of 50 MPa. A site's own, or its trials, replace them.
"""

import math
from dataclasses import dataclass
from typing import Literal

from day28.domain.columns import describe
from day28.domain.messages import ColumnName, Quantity

BLAINE, RESIDUE, LIMESTONE = "blaine_m2_kg", "residue_45um_pct", "limestone_pct"
EARLY_DAYS, LATE_DAYS = 2, 28
ASSUMED_ERROR = 0.35
"""The standard error of an effect that no trial has measured, as a share of it."""


@dataclass(frozen=True)
class Sensitivity:
    """MPa for one unit more of a lever, at 2 and at 28 days. `error` is a share of the effect."""

    early: float
    late: float
    source: Literal["assumed", "site", "trial"] = "assumed"
    error: float = ASSUMED_ERROR

    def at(self, age_days: float) -> float:
        """Between the two ages the effect goes with the logarithm of age.

        >>> round(Sensitivity(-0.25, -0.6).at(7), 2)
        -0.42
        """
        along = math.log(max(age_days, EARLY_DAYS) / EARLY_DAYS) / math.log(LATE_DAYS / EARLY_DAYS)
        return self.early + min(along, 1) * (self.late - self.early)


@dataclass(frozen=True)
class Lever:
    """A set point is a multiple of `notch`, and moves by `largest_move` at most.

    An addition replaces clinker. One that is not `sure` may do nothing at 28 days, so less of it is no cure.
    """

    column: str
    assumed: Sensitivity
    notch: float
    largest_move: float
    trial_step: float
    is_addition: bool = True
    sure: bool = True
    per: float = 1  # the step for which people quote its effect

    @property
    def name(self) -> ColumnName:
        return ColumnName(self.column, "cement")

    @property
    def stronger(self) -> int:
        """The direction in which strength rises."""
        return 1 if self.assumed.late > 0 else -1

    def amount(self, value: float) -> Quantity:
        column = describe(self.column, "cement")
        return Quantity(value, column.unit if column else "")


LEVERS = {
    lever.column: lever
    for lever in (
        Lever(BLAINE, Sensitivity(0.05, 0.055), 5, 20, 60, is_addition=False, per=10),
        Lever(RESIDUE, Sensitivity(-0.2, -0.4), 0.1, 2, 5, is_addition=False),
        Lever(LIMESTONE, Sensitivity(-0.3, -0.6), 0.25, 1.5, 5),
        Lever("fly_ash_pct", Sensitivity(-0.33, -0.38), 0.25, 1.5, 6),
        Lever("pozzolan_pct", Sensitivity(-0.3, -0.35), 0.25, 1.5, 6),
        Lever("slag_pct", Sensitivity(-0.35, -0.15), 0.5, 2, 8, sure=False),
        Lever("calcined_clay_pct", Sensitivity(-0.3, -0.1), 0.5, 2, 8, sure=False),
    )
}
"""Blaine and residue measure one lever: the residue is used only where Blaine is not logged."""
