"""Simulated sites and ledgers for the monitoring tests."""

import numpy as np
import pandas as pd

from day28.domain.columns import is_input
from day28.domain.kinds import CEMENT
from day28.evaluation.simulator import workbook_on
from day28.monitoring.watch import watch

START = pd.Timestamp("2023-01-01")
NO_FORECASTS = pd.DataFrame()


def on(day):
    return START + pd.Timedelta(days=day)


def inputs_of(samples, kind="cement"):
    return [name for name in samples if is_input(name, kind)]


def watched_on(plant, day, issued=NO_FORECASTS, **options):
    return watch("cement", workbook_on(plant, on(day)), issued, inputs_of(plant), on(day), **options)


def since(watched, day):
    return [episode for episode in watched.episodes if episode.raised_at >= on(day)]


def ledger(forecast, issued_at, reach=1.645, stage=3):
    return pd.DataFrame(
        {
            "sample_key": forecast.index,
            "issued_at": issued_at,
            "stage_days": stage,
            "model": "v1",
            "forecast_mpa": forecast,
            "lower_mpa": forecast - reach,
            "upper_mpa": forecast + reach,
            "confidence": 0.9,
        }
    ).dropna()


def honest_ledger(plant):
    """Forecasts whose errors on this plant have an SD of 1 MPa."""
    noise = np.random.default_rng(0).standard_normal(len(plant))
    return ledger(plant[CEMENT.target.column] + noise, plant["sampled_at"] + pd.Timedelta(days=3))


def ready_mix(days, drop_from=None):
    """Two mixes cast daily and tested at 7 and 28 days; the richer one may lose 4 MPa."""
    luck = np.random.default_rng(0)
    rows = [
        {
            "cast_at": on(day),
            "cement_kg_m3": cement,
            "water_kg_m3": 170.0,
            "age_days": age,
            "strength_mpa": cement / 10 * share
            + luck.normal(0, 1.5)
            - 4 * (cement == 400 and drop_from is not None and day >= drop_from),
        }
        for day in range(days)
        for cement in (300.0, 400.0)
        for age, share in ((7, 0.7), (28, 1.0))
        if day + age <= days
    ]
    return pd.DataFrame(rows)
