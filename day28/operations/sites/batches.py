"""The pours that have a recipe."""

import pandas as pd

from day28.domain.mixes import has_recipe
from day28.operations.sites.pours import condition_columns, pour_keys
from day28.storage.sites import Site

__all__ = ["batch_keys", "condition_columns", "specimen_sets"]

specimen_sets = pour_keys


def batch_keys(site: Site, tests: pd.DataFrame) -> pd.Series:
    return pour_keys(site, tests)[has_recipe(tests)]
