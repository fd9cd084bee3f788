"""Which samples a conformity assessment still waits for, and what their forecasts are set against."""

import pandas as pd

from day28.decisions.conformity.ages import at_age
from day28.decisions.conformity.kinds import SAME_TEST
from day28.domain.columns import AGE, STRENGTH, Kind
from day28.operations.kinds.testing import TESTING
from day28.operations.sites.batches import batch_keys
from day28.operations.sites.open_samples import open_samples
from day28.storage.sites import Site

Test = tuple[int, str, float]
"""A sample's key, a column and an age in days."""


class CementAwaiting:
    def unbroken(self, site: Site, samples: pd.DataFrame, rows: pd.DataFrame, age_days: float) -> pd.Index:
        """The samples that lack the test of the site's target."""
        return open_samples(site, samples).index

    def tests_lacking(self, site: Site, samples: pd.DataFrame, keys: pd.Index) -> list[Test]:
        return TESTING[site.kind].expected_tests(site, samples, keys)

    def to_forecast(self, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        return samples

    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        """The target, by the key under which it was forecast."""
        return samples[site.target.column]


class ConcreteAwaiting:
    def unbroken(self, site: Site, samples: pd.DataFrame, rows: pd.DataFrame, age_days: float) -> pd.Index:
        """None where strength is specified at another age than is forecast."""
        if age_days != site.target.age_days:
            return rows.index[:0]
        # Acceptance records often give no recipe; there a test is open while its strength is blank.
        batches = batch_keys(site, samples)
        tests = at_age(rows.drop(batches.index), age_days)
        broken = tests.groupby(SAME_TEST, dropna=False)[STRENGTH].transform("count")
        keys = open_samples(site, samples).index.union(tests[broken == 0].drop_duplicates(SAME_TEST).index)
        # A batch that was broken a day early or late has had its test.
        tested = at_age(rows, age_days)[STRENGTH].dropna().index
        return keys[~keys.isin(batches.reindex(tested))]

    def tests_lacking(self, site: Site, samples: pd.DataFrame, keys: pd.Index) -> list[Test]:
        return [(key, STRENGTH, site.target.age_days) for key in keys]

    def to_forecast(self, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        return samples.assign(**{AGE: site.target.age_days})

    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        tested = at_age(samples, site.target.age_days)[STRENGTH]
        return tested.groupby(batch_keys(site, samples)).mean().rename(index=int)


AWAITING: dict[Kind, CementAwaiting | ConcreteAwaiting] = {
    "cement": CementAwaiting(),
    "concrete": ConcreteAwaiting(),
}
