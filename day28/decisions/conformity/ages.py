"""Which tests of concrete count as made at the specified age, and which are at an odd one."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, STRENGTH

_AGE_TOLERANCE = 0.04  # a day either way at 28 days
_PLANNED_AGES = np.array([1, 2, 3, 7, 14, 21, 28, 56, 90, 180, 365])


def is_at_age(ages: pd.Series, age_days: float) -> pd.Series:
    return (ages - age_days).abs() <= _AGE_TOLERANCE * age_days


def at_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A table that gives no age at all holds results at the specified one."""
    return rows[is_at_age(rows[AGE], age_days)] if AGE in rows else rows


def is_odd_age(ages: pd.Series, age_days: float) -> pd.Series:
    """Missing, or near the specified age but neither that nor another at which labs plan to test."""
    planned = np.r_[_PLANNED_AGES, age_days]
    on_plan = (np.abs(ages.to_numpy(float)[:, None] - planned) <= _AGE_TOLERANCE * planned).any(axis=1)
    return ages.isna() | (ages.between(age_days / 2, age_days * 2) & ~on_plan)


def off_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """The strengths of concrete at other ages than the specified, with three marks.

    `odd` is by its age, `later` than specified, and `tested` says that its sample has a result on time.
    Without ids, a planned age belongs to any sample of the same day and product.
    """
    if AGE not in rows or STRENGTH not in rows:
        return rows.iloc[:0].assign(odd=False, later=False, tested=False)
    rows = rows[rows[STRENGTH].notna()]
    on_time, odd = is_at_age(rows[AGE], age_days), is_odd_age(rows[AGE], age_days)
    pour = rows["sample"].mask(rows["sample"].eq("#" + rows.index.astype(str)) & ~odd, "")
    tested = on_time.groupby([pour, rows["date"], rows["key"]], dropna=False).transform("any")
    return rows.assign(odd=odd, later=rows[AGE] > age_days, tested=tested)[~on_time]
