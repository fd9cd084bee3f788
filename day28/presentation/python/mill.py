"""Mill advice on a table of results."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from day28.decisions.mill.report import MillAdvice
from day28.domain.mill_settings import MillSettings
from day28.operations.decisions.mill_table import table_advice
from day28.presentation.voice import PLAIN


def advise_mill(
    samples: pd.DataFrame,
    targets: Mapping[str, float] | None = None,
    *,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    mill: str | None = None,
    **settings: Any,
) -> MillAdvice:
    """The next move for each cement and mill in a table of dated results, as of its newest sample.

    `targets` are mean 28-day strengths in MPa; a cement without one gets the mean that its standard needs.
    `ranges` gives a lever's least and most. `set_points` is for the newest sample's mill, or for `mill`.
    The other arguments are MillSettings': safety_mpa, sensitivities, prices, products and so on.

    >>> days = pd.date_range("2026-01-01", periods=60)
    >>> samples = pd.DataFrame({"sampled_at": days, "cement_type": "OPC", "blaine_m2_kg": 380.0})
    >>> advice = advise_mill(samples.assign(compressive_28d_mpa=[49.5, 50.5] * 30), {"OPC": 50.8})
    >>> advice.set_points
    {'OPC': {'blaine_m2_kg': 395.0}}
    >>> advice.cements[0].summary
    'raise Blaine fineness from 380 to 395 m²/kg'
    """
    chosen = MillSettings.checked(ranges=dict(ranges or {}), **settings)
    return PLAIN.worded(table_advice(samples, targets or {}, chosen, mill))
