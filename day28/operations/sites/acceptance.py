"""Stored samples as the tests that a standard judges."""

import numpy as np
import pandas as pd

from day28.decisions.conformity.criteria import SIDE
from day28.domain.columns import AGE, DATE, SAMPLE_ID, STRENGTH, holds
from day28.domain.standards.designations import product_key
from day28.domain.standards.verdicts import SIDES
from day28.operations.sites.naming import products
from day28.storage.results import KEY
from day28.storage.sites import Site

SAME_TEST = ["sample", "date", "key"]
NAMING = ["sample", "date", "product", "key"]
_AGE_TOLERANCE = 0.04  # a day either way at 28 days
_PLANNED_AGES = np.array([1, 2, 3, 7, 14, 21, 28, 56, 90, 180, 365])


def number_columns(site: Site, samples: pd.DataFrame) -> list[str]:
    return [name for name in samples.select_dtypes("number") if holds(name, site.kind) == "number"]


def named_rows(site: Site, samples: pd.DataFrame, operators: pd.DataFrame | None = None) -> pd.DataFrame:
    """The numbers and their sides, with each row's `sample`, `date`, `product` and that product's `key`."""
    given = samples.reindex(columns=[SAMPLE_ID, DATE[site.kind]])
    ids, names = given[SAMPLE_ID].astype(object), products(samples)
    if (unnamed := ids.isna()).any():
        ids = ids.mask(unnamed, "#" + samples.index.astype(str))
    rows = samples[number_columns(site, samples)].assign(
        sample=ids.astype(str),
        date=pd.to_datetime(given[DATE[site.kind]]).astype("datetime64[ns]"),
        product=names,
        key=names.map({name: product_key(name) for name in names.unique()}),
    )
    if operators is None or operators.empty:
        return rows
    sides = operators.assign(side=operators["operator"].map(SIDES))
    return rows.join(sides.pivot(index=KEY, columns="name", values="side").add_suffix(SIDE))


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


def tests_of(site: Site, rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A cement's test is its row. A concrete's is the mean of the rows that share an id, a cast date and a
    product, with the strength of those at the specified age, under the key of the first of these.
    """
    if site.kind == "cement":
        return rows
    other_age = ~rows.index.isin(at_age(rows, age_days).index)
    rows = rows.copy()
    rows.loc[other_age, rows.columns.intersection([STRENGTH, STRENGTH + SIDE])] = np.nan
    specimens = rows.iloc[np.argsort(other_age, kind="stable")].rename_axis(KEY).reset_index()
    grouped = specimens.groupby(SAME_TEST, dropna=False, sort=False)
    tests = grouped.mean(numeric_only=True).assign(**grouped[[KEY, "product"]].first())
    return tests.reset_index().set_index(KEY).sort_index()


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
