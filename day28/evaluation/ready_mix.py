"""A seeded ready-mix lab, for the demo and for testing monitors. Its data backs no accuracy claim.

Within a mix, 28-day strength has an SD of 8 to 9% of its mean. Part of that is shared by all mixes: the
cement, which wanders over weeks, and the day's sand and weather. The rest is the batch and the test.
Every pour's name begins with SIM.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from day28.domain.errors import InputError

AGES = (7, 28)
SD_SHARE = 0.085
"""The SD of a mix's 28-day tests, as a share of its mean."""

# fck of a cylinder, the class, the share of production, and the mean's distance from fck in MPa.
_GRADES = (
    (30, "C30/37", 0.30, 9.5),
    (25, "C25/30", 0.24, 6.5),
    (35, "C35/45", 0.16, 6.5),
    (20, "C20/25", 0.12, 9.0),
    (40, "C40/50", 0.11, 9.5),
    (45, "C45/55", 0.07, 8.0),
)
_ELEMENTS = ("Slab", "Wall", "Column", "Footing", "Beam")
# SDs of the logarithm of strength.
_CEMENT, _DAY, _BATCH, _SPECIMEN, _GAIN_WANDER, _GAIN = 0.035, 0.025, 0.066, 0.03, 0.015, 0.025
_PER_AIR_PCT, _PER_SLUMP_MM = -0.04, -0.0006
_JOB_DAYS = 45


@dataclass(frozen=True)
class PourShift:
    """A change from `day` on, counted from the start, up to the day `until` or for good.

    `size` is in SDs of a mix's tests; for "spread" it is the factor on the scatter. With `mixes`, a shift
    touches those alone.
    """

    what: Literal["every_age", "28d_only", "spread"]
    day: int
    size: float
    until: int | None = None
    mixes: tuple[str, ...] = ()


def mix_designs(mixes: int = 6) -> pd.DataFrame:
    """By mix name: class, specified and true mean strength, recipe, share of production, and early ratio.

    >>> list(mix_designs(2).index)
    ['M30-1', 'M25-1']
    """
    character = np.random.default_rng(3).standard_normal((mixes, 2))
    series, grade = np.divmod(np.arange(mixes), len(_GRADES))
    specified, classes, shares, margins = (np.array(each)[grade] for each in zip(*_GRADES, strict=True))
    mean = specified + margins + (series > 0) * character[:, 0]
    ash_share = 0.2 * ((grade + series) % 2)
    water = 175.0 - 5 * (series % 3)
    binder = water / (np.log(130 / mean) / np.log(11)) * (1 + 0.4 * ash_share)  # Abrams' law
    return pd.DataFrame(
        {
            "product": classes.astype(object),
            "specified_mpa": specified.astype(float),
            "mean_mpa": mean,
            "early_ratio": 0.72 + 0.002 * (specified - 30) - 0.4 * ash_share + 0.01 * character[:, 1],
            "share": shares / (1 + series) / (shares / (1 + series)).sum(),
            "cement_kg_m3": (binder * (1 - ash_share)).round(),
            "fly_ash_kg_m3": (binder * ash_share).round(),
            "water_kg_m3": water,
            "coarse_aggregate_kg_m3": 1040.0,
            "fine_aggregate_kg_m3": (1320 - water - binder).round(),
        },
        index=pd.Index([f"M{fck}-{each + 1}" for fck, each in zip(specified, series, strict=True)]),
    )


def simulate_lab(
    days: int,
    *,
    seed: int = 0,
    start: str | date = "2023-01-02",
    pours_per_day: float = 3.0,
    mixes: int = 6,
    recipes: bool = False,
    specimens: int = 2,
    misfiled: float = 0.01,
    shifts: Sequence[PourShift] = (),
) -> pd.DataFrame:
    """One row a specimen, oldest pour first, with every result that will ever be reported.

    `pours_per_day` is the mean from Monday to Friday; Saturday has half, and Sunday none. `specimens` are
    broken at each age. The share `misfiled` is written down as another mix; `attrs["misfiled"]` names those
    pours. Shifts leave the random draws as they are.

    >>> simulate_lab(30).groupby(["sample_id", "age_days"]).size().unique().tolist()
    [2]
    """
    if min(days, mixes, specimens) < 1 or pours_per_day <= 0:
        raise InputError("ready_mix.nothing")
    designs, luck = mix_designs(mixes), np.random.default_rng([seed, 4])
    for shift in shifts:
        if shift.what not in (known := ("every_age", "28d_only", "spread")):
            raise InputError("simulator.unknown_shift", what=shift.what, known=known)
        if set(shift.mixes) - set(designs.index):
            raise InputError("ready_mix.mix_not_made", mixes=list(designs.index))
    calendar = pd.date_range(start, periods=days)
    busy = np.array([1, 1, 1, 1, 1, 0.5, 0])[calendar.dayofweek]
    day = np.repeat(np.arange(days), luck.poisson(pours_per_day * busy))
    made, other = luck.choice(mixes, (2, len(day)), p=designs["share"])
    filed = np.where(luck.random(len(day)) < misfiled, other, made)

    def wander(memory: float) -> np.ndarray:
        steps = luck.standard_normal(days)
        steps[1:] *= np.sqrt(1 - memory**2)
        return lfilter([1.0], [1.0, -memory], steps)[day]

    def noise(sd: float) -> np.ndarray:
        return sd * luck.standard_normal(len(day))

    def shifted(what: str, neutral: float) -> np.ndarray:
        sizes = [np.full(len(day), neutral)]
        for shift in (each for each in shifts if each.what == what):
            during = (day >= shift.day) & (day < (np.inf if shift.until is None else shift.until))
            touched = during & designs.index[made].isin(shift.mixes or designs.index)
            sizes.append(np.where(touched, shift.size, neutral))
        return np.array(sizes)

    slump, air = noise(20), noise(0.4)
    batch = noise(_BATCH) + _PER_SLUMP_MM * slump + _PER_AIR_PCT * air
    scatter = shifted("spread", 1.0).prod(axis=0) * (_CEMENT * wander(0.9) + _DAY * wander(0.0) + batch)
    level = designs["mean_mpa"].to_numpy()[made] * np.exp(scatter)
    level *= (1 + SD_SHARE * shifted("every_age", 0.0).sum(axis=0)).clip(0.05)
    early = (
        level * designs["early_ratio"].to_numpy()[made] * np.exp(_GAIN_WANDER * wander(0.98) + noise(_GAIN))
    )
    late = level * (1 + SD_SHARE * shifted("28d_only", 0.0).sum(axis=0)).clip(0.05)

    season = -np.cos(2 * np.pi * (calendar.dayofyear.to_numpy()[day] - 20) / 365)
    written = designs.iloc[filed]
    pours = pd.DataFrame(
        {
            "sample_id": [f"SIM-{number:05d}" for number in range(1, len(day) + 1)],
            "cast_at": calendar[day],
            "mix_name": written.index,
            "product": written["product"].to_numpy(),
            "specified_mpa": written["specified_mpa"].to_numpy(),
            "job": [f"Simulated job {each}" for each in day // _JOB_DAYS + luck.integers(1, 4, len(day))],
            "element": luck.choice(_ELEMENTS, len(day)).astype(object),
            "slump_mm": 5 * ((120 + slump) / 5).round().clip(1),
            "air_pct": (2 + air).round(1).clip(0.3),
            "concrete_temp_c": (19 + 7 * season + noise(2)).round(),
        }
        | {name: written[name].to_numpy() for name in designs if recipes and name.endswith("_kg_m3")}
    )
    true = np.repeat(np.column_stack([early, late]).ravel(), specimens)
    tests = pours.loc[pours.index.repeat(len(AGES) * specimens)].reset_index(drop=True)
    tests["age_days"] = np.tile(np.repeat(AGES, specimens), len(day)).astype(float)
    tests["strength_mpa"] = (true * np.exp(_SPECIMEN * luck.standard_normal(len(true)))).round(1)
    tests.attrs["misfiled"] = tuple(pours["sample_id"][filed != made])
    return tests


def log_on(specimens: pd.DataFrame, day: str | date) -> pd.DataFrame:
    """The log as saved at the end of `day`: later pours are absent, and unbroken specimens are empty."""
    today = pd.Timestamp(day).normalize()
    cast = specimens[specimens["cast_at"] <= today]
    broken = cast["cast_at"] + pd.to_timedelta(cast["age_days"], unit="D") <= today
    return cast.assign(strength_mpa=cast["strength_mpa"].where(broken))


def row_a_pour(specimens: pd.DataFrame) -> pd.DataFrame:
    """The same log with each set's mean in `strength_7d_mpa` and `strength_28d_mpa`."""
    means = specimens.groupby(["sample_id", "age_days"])["strength_mpa"].mean().round(2).unstack()
    pours = specimens.drop(columns=["age_days", "strength_mpa"]).drop_duplicates("sample_id")
    means = means.reindex(columns=list(AGES)).rename(columns=lambda age: f"strength_{age:g}d_mpa")
    return pours.join(means, on="sample_id").reset_index(drop=True)
