"""The table of forecasts that every interface gives. It needs no workspace, so a Bento uses it too."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from day28.domain.unfamiliar import unfamiliar

if TYPE_CHECKING:
    from day28.models.base import StrengthRegressor
    from day28.models.table import Rows

CONFIDENCE = 0.9


def forecast_table(
    model: "StrengthRegressor",
    rows: "Rows",
    limits_mpa: Any,
    confidence: float = CONFIDENCE,
    in_doubt: Sequence[Sequence[str] | None] = (),
) -> dict[str, Any]:
    """By column, with a value for each row: arrays of numbers, then two lists. A `warning` is a message."""
    made = model.forecast(rows, confidence, limits_mpa, in_doubt)
    return {
        "forecast_mpa": made.forecast_mpa,
        "lower_mpa": made.lower_mpa,
        "upper_mpa": made.upper_mpa,
        "limit_mpa": limits_mpa,
        "probability_below": made.probability_below,
        "outside_range": made.outside_range,
        "warning": [unfamiliar(names, model.kind) if names else None for names in made.outside_range],
    }
