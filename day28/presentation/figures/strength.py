"""Measured strength beside forecast strength: over time for cement, over age for concrete."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CEMENT_TYPE, STRENGTH
from day28.domain.mixes import has_recipe
from day28.domain.pours import CAST
from day28.domain.unfamiliar import unfamiliar
from day28.evaluation.folds import in_time_order
from day28.models.base import StrengthRegressor
from day28.operations.forecasting.explain import inputs_for_target
from day28.operations.sites.naming import sample_names
from day28.operations.sites.pour_inputs import pour_inputs
from day28.operations.sites.pours import pour_keys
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
from day28.presentation.voice import PLAIN
from day28.storage.sites import Site

_RECENT_SAMPLES = 200
_CURVES = 6
_OLDEST_DAYS = 91
_AGE_TICKS = [1, 3, 7, 14, 28, 56, 90, 180, 365]


def overview(
    site: Site, model: StrengthRegressor, samples: pd.DataFrame, waiting: pd.DataFrame
) -> list[Figure]:
    """The plots of a run's report. `waiting` holds the open forecasts by sample key."""
    return _OVERVIEWS[site.kind](site, model, samples, waiting)


def _newest_curves(
    site: Site, model: StrengthRegressor, samples: pd.DataFrame, waiting: pd.DataFrame
) -> list[Figure]:
    """Of the open trial mixes, then the newest. Pours are shown over time, as cement is."""
    if not model.needs_recipe:
        pours = pour_inputs(site, samples)
        return _recent_results(site, model, pours.assign(**{CEMENT_TYPE: _commonest(pours)}), waiting)
    batch = pour_keys(site, samples)[has_recipe(samples)]
    keys = list(dict.fromkeys([*waiting.index.intersection(batch, sort=False), *batch.iloc[::-1]]))[:_CURVES]
    return [strength_curve(site, model, samples.loc[batch.index[batch == key]]) for key in keys]


def _commonest(pours: pd.DataFrame) -> pd.Series:
    """Each pour's mix, with the rare ones as one, since colours are few."""
    names = pours.sort_values(CAST).tail(_RECENT_SAMPLES).reindex(columns=["mix_name"])["mix_name"]
    return names.where(
        names.isin(names.value_counts().index[: len(PALETTE) - 1]) | names.isna(), "Other mixes"
    )


def _recent_results(
    site: Site, _model: StrengthRegressor, samples: pd.DataFrame, waiting: pd.DataFrame
) -> list[Figure]:
    """Over time and a colour a type, with the open forecasts."""
    samples = in_time_order(samples, site.date_column).tail(_RECENT_SAMPLES)
    samples = samples.reindex(columns=[site.date_column, CEMENT_TYPE, site.target.column])
    dated = samples[site.date_column].notna().any()
    across = samples[site.date_column] if dated else pd.Series(range(1, len(samples) + 1), samples.index)
    types = samples.groupby(samples[CEMENT_TYPE].astype("string").fillna("Measured"))
    traces = []
    for number, (name, rows) in enumerate(types):
        colour = PALETTE[number % len(PALETTE)]
        measured, made = rows[site.target.column].dropna(), waiting[waiting.index.isin(rows.index)]
        legend = str(name) if len(types) > 1 else "Measured"
        traces.append(points(across[measured.index], measured, legend, colour if len(types) > 1 else INK))
        traces.append(forecast_points(across[made.index], made, colour, showlegend=len(types) == 1))
    along = "" if dated else "Newest samples, in order"
    return [figure(traces, along, f"{site.target.age_days}-day strength, MPa")]


_OVERVIEWS = {"cement": _recent_results, "concrete": _newest_curves}


def curve_if_any(
    site: Site, model: StrengthRegressor, tests: pd.DataFrame, units: ShownUnits
) -> Figure | None:
    """Only a recipe has a curve."""
    drawn = model.of_recipes
    return strength_curve(site, drawn, tests, units, False) if drawn and has_recipe(tests).all() else None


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
    made = model.forecast(inputs_for_target(site, tests).iloc[[0] * len(ages)].assign(**{AGE: ages}))
    lower, centre, upper = units.strength(
        np.array([made.lower_mpa, made.forecast_mpa, made.upper_mpa])
    ).round(2)
    outside = dict.fromkeys(name for names in made.outside_range for name in names if name != AGE)
    warning = unfamiliar(outside, site.kind)
    traces = [
        *band(ages.round(2), lower, upper),
        line(ages.round(2), centre, f"Forecast ({text(PLAIN.say(warning))})" if warning else "Forecast"),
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
