"""Which tests of concrete belong together."""

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SAMPLE_ID, components
from day28.domain.mixes import has_recipe, mix_ids
from day28.domain.products import products
from day28.storage.sites import Site


def batch_keys(site: Site, tests: pd.DataFrame) -> pd.Series:
    """For each test of concrete, the first test of the same mix, curing and cast date.

    A row that lacks its water or its binder is no mix, and is left out.
    """
    tests = tests[has_recipe(tests)]
    if tests.empty:
        return pd.Series(index=tests.index, dtype="int64")
    same = tests.reindex(columns=[*condition_columns(site, tests), site.date_column]).assign(
        mix=mix_ids(tests)
    )
    groups = same.groupby(list(same), dropna=False).ngroup()
    return pd.Series(np.asarray(tests.index), index=tests.index).groupby(groups).transform("min")


def condition_columns(site: Site, tests: pd.DataFrame) -> list[str]:
    """A concrete's inputs besides the recipe and the age, such as the curing temperature."""
    return [name for name in tests if site.is_input(name) and name not in (AGE, *components(tests))]


def specimen_sets(site: Site, tests: pd.DataFrame) -> pd.Series:
    """For each test of concrete, the first test with the same id, product, cast date and recipe."""
    same = tests.reindex(columns=[SAMPLE_ID, site.date_column]).assign(
        product=products(tests), batch=batch_keys(site, tests)
    )
    keys = tests.index.to_series()
    first = keys.groupby(same.groupby(list(same), dropna=False).ngroup()).transform("min")
    # With neither an id nor a recipe, nothing shows that two tests belong together.
    return first.where(same[[SAMPLE_ID, "batch"]].notna().any(axis="columns"), keys)
