"""Advice, savings and trials, as the caller gets them."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from day28.domain.levers import Sensitivity
from day28.domain.messages import Text

BLOCK_DAYS = 2


@dataclass(frozen=True)
class Strength:
    """A mean strength, or a change in it, with its 90% interval."""

    age_days: int
    mpa: float
    lower_mpa: float
    upper_mpa: float


@dataclass(frozen=True)
class Move:
    column: str
    now: float
    to: float


@dataclass(frozen=True)
class CementAdvice:
    """For one cement on one mill. `heading` is with the levers as they are, and `expected` after the moves.

    These and `effects` have the early ages first and 28 days last. `trend_mpa` is how far the heading
    lies above the newest 28-day results. While there are `doubts`, no move lowers strength.
    """

    product: str
    mill: str
    newest_sample: date
    summary: Text
    set_points: dict[str, float]
    sensitivities: dict[str, Sensitivity]
    reasons: list[Text]
    doubts: list[Text] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    target_mpa: float | None = None
    target_basis: Text | None = None
    heading: list[Strength] = field(default_factory=list)
    effects: list[Strength] = field(default_factory=list)
    expected: list[Strength] = field(default_factory=list)
    trend_mpa: float | None = None


@dataclass(frozen=True)
class Worth:
    """A year's. A figure is None while a price or the tonnage that it needs is missing."""

    clinker_points: float
    clinker_tonnes: float | None
    co2_tonnes: float | None
    grinding_kwh: float | None
    money: float | None


@dataclass(frozen=True)
class SavingStep:
    """`worth` is of all steps up to this one. The next waits for `results_to_verify` at 28 days."""

    set_points: dict[str, float]
    expected_mpa: float
    results_to_verify: int
    worth: Worth


@dataclass(frozen=True)
class Saving:
    """Of one cement, by its mill with the least to spare. `needs` names the settings that are missing."""

    product: str
    mill: str
    surplus_mpa: float | None
    notes: list[Text]
    addition: str | None = None
    worth: Worth | None = None
    steps: list[SavingStep] = field(default_factory=list)
    less_scatter_mpa: float | None = None
    less_scatter: Worth | None = None
    needs: list[Text] = field(default_factory=list)


@dataclass(frozen=True)
class MillAdvice:
    """`set_points` takes each product to each lever's advised value, on the mill of its newest sample.

    `as_of` is the day that it is for. A site whose record ended long ago has a `notice`: this is then how
    things stood at that end, and no advice for today.
    """

    notice: Text | None = field(default=None, kw_only=True)
    as_of: date
    set_points: dict[str, dict[str, float]]
    cements: list[CementAdvice]
    savings: list[Saving]


@dataclass(frozen=True)
class TrialPlan:
    """From `start`, the lever is at `high` for two days, then at `low` for two, and so on."""

    product: str
    mill: str
    column: str
    start: date
    days: int
    low: float
    high: float

    @property
    def end(self) -> date:
        return self.start + timedelta(days=self.days - 1)

    def schedule(self) -> dict[date, float]:
        """
        >>> list(TrialPlan("", "", "blaine_m2_kg", date(2026, 3, 2), 6, 375, 425).schedule().values())
        [425, 425, 375, 375, 425, 425]
        """
        return {
            self.start + timedelta(days=day): self.low if day // BLOCK_DAYS % 2 else self.high
            for day in range(self.days)
        }


@dataclass(frozen=True)
class TrialResult:
    """`lower` and `upper` are the 90% interval at 28 days. Only a `clear` result replaces the assumption."""

    state: Literal["waiting", "not followed", "unclear", "clear"]
    summary: Text
    found: Sensitivity | None = None
    lower: float | None = None
    upper: float | None = None
