"""A simulated mill whose true sensitivities are known."""

import numpy as np
import pandas as pd

PRODUCT, BLAINE, LIMESTONE, LATE = (
    "CEM II/A-LL 42.5 R",
    "blaine_m2_kg",
    "limestone_pct",
    "compressive_28d_mpa",
)
END = pd.Timestamp("2026-06-30")


def samples(
    days=200, *, level=52.0, blaine=400.0, limestone=12.0, per_blaine=0.055, end=END, seed=0, clinker=0.0
):
    """The levers and the `clinker`'s effect may be arrays by day. A strength is there once it is due."""
    rng = np.random.default_rng(seed)
    blaine, limestone = blaine + rng.normal(0, 4, days), limestone + rng.normal(0, 0.25, days)
    effect = per_blaine * (blaine - 400) - 0.6 * (limestone - 12) + clinker + rng.normal(0, 0.4, days)
    table = pd.DataFrame({"sample_id": [f"S{day}" for day in range(days)], "cement_type": PRODUCT})
    table = table.assign(
        sampled_at=pd.date_range(end=end, periods=days), **{BLAINE: blaine, LIMESTONE: limestone}
    )
    for age, mean, share in ((2, 28.0, 0.65), (7, 41.0, 0.85), (28, level, 1.0)):
        strengths = mean + share * effect + rng.normal(0, 0.8, days)
        table[f"compressive_{age}d_mpa"] = np.where(np.arange(days) < days - age, strengths, np.nan)
    return table.round(dict.fromkeys(table.select_dtypes("number"), 1))


def stepped(before, after, last, days=200):
    return np.where(np.arange(days) < days - last, before, after)
