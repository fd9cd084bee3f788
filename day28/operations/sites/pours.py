"""A concrete site's tests as pours, with the site's own inputs."""

import pandas as pd

from day28.domain import pours
from day28.domain.columns import AGE, components
from day28.storage.sites import Site


def pour_keys(site: Site, tests: pd.DataFrame) -> pd.Series:
    """For each of the site's tests, the key of its pour. Give it all of them: ids are read by habit."""
    return pours.pour_keys(tests, condition_columns(site, tests))


def pour_table(site: Site, tests: pd.DataFrame, keys: pd.Series | None = None) -> pd.DataFrame:
    """A row a pour: see `day28.domain.pours.pour_table`."""
    return pours.pour_table(tests, condition_columns(site, tests), keys)


def condition_columns(site: Site, tests: pd.DataFrame) -> list[str]:
    """A concrete's inputs besides the recipe and the age, such as the curing temperature."""
    return [name for name in tests if site.is_input(name) and name not in (AGE, *components(tests))]
