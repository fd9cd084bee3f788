"""The table of forecasts that every interface gives. It needs no workspace, so a Bento uses it too."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from day28.domain.kinds import KINDS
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
    low_results: Any = None,
) -> dict[str, Any]:
    """By column, with a value for each row: arrays of numbers, then two lists. A `warning` is a message.

    A row whose own final result may be below the limit, by `low_results`, is taken to miss it.
    """
    made = model.forecast(rows, confidence, limits_mpa, in_doubt)
    risk = made.probability_below
    if low_results is not None and model.target_ == KINDS[model.kind].target:
        risk = np.where(np.asarray(low_results, float) < np.asarray(limits_mpa, float), 1.0, risk)
    return {
        "forecast_mpa": made.forecast_mpa,
        "lower_mpa": made.lower_mpa,
        "upper_mpa": made.upper_mpa,
        "limit_mpa": limits_mpa,
        "probability_below": risk,
        "outside_range": made.outside_range,
        "warning": [unfamiliar(names, model.kind) if names else None for names in made.outside_range],
    }
