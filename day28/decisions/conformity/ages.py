"""Which tests of concrete count as made at the specified age, and which are at an odd one."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SPECIFIED_AGE, STRENGTH
from day28.domain.kinds import CONCRETE
from day28.domain.pours import AGE_TOLERANCE, is_at_age

_PLANNED_AGES = np.array([1, 2, 3, 7, 14, 21, 28, 56, 90, 180, 365])


def judged_ages(rows: pd.DataFrame, age_days: float) -> pd.Series | float:
    """Each row's own specified age, unless another than the usual one is asked for."""
    if SPECIFIED_AGE in rows and age_days == CONCRETE.target.age_days:
        return rows[SPECIFIED_AGE].astype(float).fillna(age_days)
    return age_days


def at_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A table that gives no age at all holds results at the specified one."""
    return rows[is_at_age(rows[AGE], judged_ages(rows, age_days))] if AGE in rows else rows


def is_odd_age(ages: pd.Series, age_days: pd.Series | float) -> pd.Series:
    """Missing, or near the specified age but neither that nor another at which labs plan to test."""
    gaps = np.abs(ages.to_numpy(float)[:, None] - _PLANNED_AGES)
    on_plan = is_at_age(ages, age_days) | (gaps <= AGE_TOLERANCE * _PLANNED_AGES).any(axis=1)
    return ages.isna() | (ages.between(age_days / 2, age_days * 2) & ~on_plan)


def off_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """The strengths of concrete at other ages than the specified, with three marks.

    `odd` is by its age, `later` than specified, and `tested` says that its sample has a result on time.
    Without ids, a planned age belongs to any sample of the same day and product.
    """
    if AGE not in rows or STRENGTH not in rows:
        return rows.iloc[:0].assign(odd=False, later=False, tested=False)
    rows = rows[rows[STRENGTH].notna()]
    specified = judged_ages(rows, age_days)
    on_time, odd = is_at_age(rows[AGE], specified), is_odd_age(rows[AGE], specified)
    pour = rows["sample"].mask(rows["sample"].eq("#" + rows.index.astype(str)) & ~odd, "")
    tested = on_time.groupby([pour, rows["date"], rows["key"]], dropna=False).transform("any")
    return rows.assign(odd=odd, later=rows[AGE] > specified, tested=tested)[~on_time]
