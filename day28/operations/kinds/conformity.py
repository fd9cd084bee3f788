"""Which samples a conformity assessment still waits for, and what their forecasts are set against."""

import pandas as pd
import sqlalchemy as sa

from day28.decisions.conformity.ages import at_age
from day28.decisions.conformity.kinds import SAME_TEST
from day28.decisions.conformity.period import Period
from day28.domain.columns import AGE, SPECIFIED_AGE, STRENGTH, Kind
from day28.domain.pours import RESULT, specified_ages
from day28.domain.specimens import WithinTestScatter, same_test, specimens_by_test, within_test_scatter
from day28.operations.kinds.testing import TESTING
from day28.operations.sites.open_samples import open_samples
from day28.operations.sites.pours import pour_keys, pour_table
from day28.storage.sites import Site
from day28.storage.specimens import written_specimens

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

    def testing_scatter(
        self, site: Site, samples: pd.DataFrame, period: Period, connection: sa.Connection | None = None
    ) -> WithinTestScatter | None:
        return None


class ConcreteAwaiting:
    def unbroken(self, site: Site, samples: pd.DataFrame, rows: pd.DataFrame, age_days: float) -> pd.Index:
        """None where strength is asked for at another age than is forecast."""
        if age_days != site.target.age_days:
            return rows.index[:0]
        pours, keys = pour_keys(site, samples), open_samples(site, samples).index
        # A test with neither a date nor a recipe is open while its strength is blank.
        tests = at_age(rows[rows["date"].isna() & ~pours.isin(keys)], age_days)
        broken = tests[STRENGTH].groupby(pours).transform("count")
        keys = keys.union(tests[broken == 0].drop_duplicates(SAME_TEST).index)
        # A pour that was broken too late has no specimens left, and is named for that.
        ages = samples.reindex(columns=[AGE])[AGE]
        late = pours[samples[STRENGTH].notna() & (ages > specified_ages(samples, pours))]
        planned = pours[samples[STRENGTH].isna()]
        return keys[~keys.isin(late) | keys.isin(planned)]

    def tests_lacking(self, site: Site, samples: pd.DataFrame, keys: pd.Index) -> list[Test]:
        ages = samples.reindex(keys, columns=[SPECIFIED_AGE])[SPECIFIED_AGE].fillna(site.target.age_days)
        return [(key, STRENGTH, age) for key, age in zip(keys, ages, strict=True)]

    def to_forecast(self, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        return samples.assign(**{AGE: site.target.age_days})

    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        return pour_table(site, samples)[RESULT].dropna()

    def testing_scatter(
        self, site: Site, samples: pd.DataFrame, period: Period, connection: sa.Connection | None = None
    ) -> WithinTestScatter | None:
        """Of the period's tests at the specified age. Only the record has specimens side by side."""
        judged = at_age(period.rows[period.reaches(period.rows["date"])], period.request.age_days)
        written = pd.Series(dtype=object) if connection is None else written_specimens(connection, site)
        tests = same_test(samples, pour_keys(site, samples))
        return within_test_scatter(specimens_by_test(judged, tests, written))


AWAITING: dict[Kind, CementAwaiting | ConcreteAwaiting] = {
    "cement": CementAwaiting(),
    "concrete": ConcreteAwaiting(),
}
