"""Stored samples as the tests that a standard judges."""

import pandas as pd

from day28.domain.columns import AGE, DATE, SAMPLE_ID, holds
from day28.domain.standards.designations import product_key
from day28.operations.sites.naming import products
from day28.storage.results import KEY
from day28.storage.sites import Site

SAME_TEST = ["sample", "date", "key"]
_AGE_TOLERANCE = 0.04  # a day either way at 28 days


def named_rows(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """The numbers, with each row's `sample`, `date`, `product` and that product's `key`."""
    numeric = [name for name in samples.select_dtypes("number") if holds(name, site.kind) == "number"]
    given = samples.reindex(columns=[SAMPLE_ID, DATE[site.kind]])
    ids, names = given[SAMPLE_ID].astype(object), products(samples)
    return samples[numeric].assign(
        sample=ids.where(ids.notna(), "#" + samples.index.astype(str)).astype(str),
        date=pd.to_datetime(given[DATE[site.kind]]).astype("datetime64[ns]"),
        product=names,
        key=names.map({name: product_key(name) for name in names.unique()}),
    )


def at_age(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """A table that gives no age at all holds results at the specified one."""
    return rows[(rows[AGE] - age_days).abs() <= _AGE_TOLERANCE * age_days] if AGE in rows else rows


def concrete_tests(rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
    """The mean of the specimens that share an id, a cast date and a product, under the first one's key."""
    specimens = at_age(rows, age_days).rename_axis(KEY).reset_index()
    grouped = specimens.groupby(SAME_TEST, dropna=False, sort=False)
    tests = grouped.mean(numeric_only=True).assign(**grouped[[KEY, "product"]].first())
    return tests.reset_index().set_index(KEY)
