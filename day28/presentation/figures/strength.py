"""Measured strength beside forecast strength: over time for cement, over age for concrete."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CEMENT_TARGET, DATE, STRENGTH
from day28.domain.unfamiliar import unfamiliar_warning
from day28.evaluation.folds import in_time_order
from day28.models.base import StrengthRegressor
from day28.operations.forecasting.explain import inputs_for_28_days
from day28.operations.sites.naming import sample_names
from day28.operations.sites.open_samples import batch_keys
from day28.presentation.figures.plots import (
    INK,
    PALETTE,
    Figure,
    band,
    figure,
    forecast_points,
    line,
    points,
    text,
)
from day28.presentation.units import ShownUnits
from day28.storage.sites import Site

_RECENT_SAMPLES = 200
_CURVES = 6
_OLDEST_DAYS = 91
_AGE_TICKS = [1, 3, 7, 14, 28, 56, 90, 180, 365]


def overview(
    site: Site, model: StrengthRegressor, samples: pd.DataFrame, waiting: pd.DataFrame
) -> list[Figure]:
    """Cement's recent results with the open forecasts; or the curves of the open and the newest mixes."""
    if site.kind == "cement":
        return [over_time(in_time_order(samples).tail(_RECENT_SAMPLES), waiting)]
    batch = batch_keys(site, samples)
    keys = list(dict.fromkeys([*waiting.index, *batch.iloc[::-1]]))[:_CURVES]
    return [strength_curve(site, model, samples.loc[batch.index[batch == key]]) for key in keys]


def over_time(samples: pd.DataFrame, forecasts: pd.DataFrame) -> Figure:
    """28-day results, a colour a type, with the forecasts that `forecasts` holds by sample key."""
    samples = samples.reindex(columns=[DATE["cement"], "cement_type", CEMENT_TARGET])
    dated = samples[DATE["cement"]].notna().any()
    across = samples[DATE["cement"]] if dated else pd.Series(range(1, len(samples) + 1), samples.index)
    types = samples.groupby(samples["cement_type"].astype("string").fillna("Measured"))
    traces = []
    for number, (name, rows) in enumerate(types):
        colour = PALETTE[number % len(PALETTE)]
        measured, made = rows[CEMENT_TARGET].dropna(), forecasts[forecasts.index.isin(rows.index)]
        legend = str(name) if len(types) > 1 else "Measured"
        traces.append(points(across[measured.index], measured, legend, colour if len(types) > 1 else INK))
        traces.append(forecast_points(across[made.index], made, colour, showlegend=len(types) == 1))
    return figure(traces, "" if dated else "Newest samples, in order", "28-day strength, MPa")


def strength_curve(
    site: Site,
    model: StrengthRegressor,
    tests: pd.DataFrame,
    units: ShownUnits | None = None,
    titled: bool = True,
) -> Figure:
    """One mix's forecast strength over age, with its band and the results of its `tests`."""
    units = units or ShownUnits(site.kind)
    measured = tests.reindex(columns=[AGE, STRENGTH]).dropna()
    ages = np.geomspace(min([1, *measured[AGE]]), max([_OLDEST_DAYS, *measured[AGE]]), 40)
    made = model.forecast(inputs_for_28_days(site, tests).iloc[[0] * len(ages)].assign(**{AGE: ages}))
    lower, centre, upper = units.strength(
        np.array([made.lower_mpa, made.forecast_mpa, made.upper_mpa])
    ).round(2)
    outside = dict.fromkeys(name for names in made.outside_range for name in names if name != AGE)
    warning = unfamiliar_warning(outside, site.kind)
    traces = [
        *band(ages.round(2), lower, upper),
        line(ages.round(2), centre, f"Forecast ({text(warning)})" if warning else "Forecast"),
        points(measured[AGE], units.strength(measured[STRENGTH]), "Measured", marker={"size": 7}),
    ]
    name = text(sample_names(site, tests).iloc[0])
    heading = {"text": name, "font": {"size": 13}, "x": 0, "xref": "paper", "y": 0.97}
    return figure(
        traces,
        "Age, days",
        f"Strength, {units.strength_unit}",
        xaxis={"type": "log", "tickvals": _AGE_TICKS},
        yaxis={"rangemode": "tozero"},
        height=320,
        **({"title": heading, "margin": {"t": 64}} if titled else {}),
    )
