"""Which samples still wait for their 28-day strength, and how far each has come."""

from datetime import datetime

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, DATE, TARGET_AGE_DAYS, components
from day28.domain.mixes import has_recipe, mix_ids
from day28.domain.stages import stage_reached
from day28.storage.sites import Site

# A sample this much older than the site's newest was never tested: a new model does not forecast it again.
ABANDONED = pd.Timedelta(days=3 * TARGET_AGE_DAYS)


def open_samples(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """`stage_days` and `date`, by sample key. An open batch of concrete goes by the key of its first test."""
    samples = samples.reindex(
        columns=samples.columns.union([DATE[site.kind], site.target.column], sort=False)
    )
    dates = pd.to_datetime(samples[DATE[site.kind]])
    measured = samples[site.target.column].notna()
    if site.kind == "cement":
        return pd.DataFrame({"stage_days": stage_reached(samples).astype(float), "date": dates})[~measured]

    batch = batch_keys(site, samples)
    ages = samples.reindex(columns=[AGE])[AGE].where(measured)
    stage = ages.where(ages < TARGET_AGE_DAYS).groupby(batch).max().fillna(0)
    waiting = stage.index[~ages.eq(TARGET_AGE_DAYS).groupby(batch).any()].astype("int64")
    return pd.DataFrame({"stage_days": stage[waiting], "date": dates[waiting]}).rename_axis(
        samples.index.name
    )


def batch_keys(site: Site, tests: pd.DataFrame) -> pd.Series:
    """For each test of concrete, the first test of the same mix, curing and cast date.

    A row that lacks its water or its binder is no mix, and is left out.
    """
    tests = tests[has_recipe(tests)]
    if tests.empty:
        return pd.Series(index=tests.index, dtype="int64")
    same = tests.reindex(columns=[*condition_columns(site, tests), DATE["concrete"]]).assign(
        mix=mix_ids(tests)
    )
    groups = same.groupby(list(same), dropna=False).ngroup()
    return pd.Series(np.asarray(tests.index), index=tests.index).groupby(groups).transform("min")


def condition_columns(site: Site, tests: pd.DataFrame) -> list[str]:
    """A concrete's inputs besides the recipe and the age, such as the curing temperature."""
    return [name for name in tests if site.is_input(name) and name not in (AGE, *components(tests))]


def is_late(dates: pd.Series, today: datetime) -> pd.Series:
    """Whether a sample's day 28 has passed."""
    return dates.dt.normalize() + pd.Timedelta(days=TARGET_AGE_DAYS) < pd.Timestamp(today).normalize()
