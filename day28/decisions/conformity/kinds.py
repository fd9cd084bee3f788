"""How a cement's results and a concrete's become the tests that a standard judges."""

import numpy as np
import pandas as pd

from day28.decisions.conformity.ages import at_age
from day28.decisions.conformity.criteria import SIDE
from day28.domain.columns import SPECIFIED, SPECIFIED_AGE, SPECIMEN, STRENGTH, Kind
from day28.domain.kinds import CEMENT
from day28.domain.pours import pour_keys, set_ids
from day28.domain.standards.stated import usual_strengths

SAME_TEST = ["sample", "date", "key"]
_SAME_STRENGTH_MPA = 0.05
UNIFORMITY_RESULTS = 5
"""The length of uniformity's moving average."""


class CementAcceptance:
    uniformity_columns: tuple[str, ...] = ("compressive_7d_mpa", CEMENT.target.column)

    def by_set(self, rows: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """The `rows` of these `samples`, each named after the set that it belongs to."""
        return rows

    def has_result(self, rows: pd.DataFrame) -> pd.Series:
        return rows.drop(columns=[*SAME_TEST, "product"]).notna().any(axis=1)

    def tests(self, rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
        """A row is a test, with a column for each age."""
        return rows

    def moving_results(self, column: str) -> int:
        """How many results a column's moving average takes; 0 where it has none."""
        return UNIFORMITY_RESULTS if column in self.uniformity_columns else 0


class ConcreteAcceptance:
    uniformity_columns: tuple[str, ...] = ()

    def by_set(self, rows: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """With its pour's specified strength and age.

        A mix that is also sold at another than its usual strength is judged apart there, under another key.
        """
        rows = rows.assign(sample=set_ids(samples).where(lambda ids: ids.notna(), rows["sample"]).astype(str))
        if samples.columns.intersection([SPECIMEN, SPECIFIED, SPECIFIED_AGE]).empty:
            return rows
        pours = pour_keys(samples)
        if SPECIMEN in samples:
            marked = samples[SPECIMEN].notna() & rows["sample"].eq("#" + rows.index.astype(str))
            rows["sample"] = rows["sample"].mask(marked, "#" + pours.astype(str))
        for name in rows.columns.intersection([SPECIFIED, SPECIFIED_AGE]):
            rows[name] = rows[name].groupby(pours).transform("max")
        if SPECIFIED in rows:
            usual = rows["key"].map(usual_strengths(rows.assign(product=rows["key"]))).astype(float)
            rows[SPECIFIED] = rows[SPECIFIED].fillna(usual)
            other = (rows[SPECIFIED] - usual).abs() > _SAME_STRENGTH_MPA
            rows.loc[other, "key"] += rows.loc[other, SPECIFIED].map("@{:.1f}".format).astype(object)
        return rows

    def has_result(self, rows: pd.DataFrame) -> pd.Series:
        return rows[STRENGTH].notna()

    def tests(self, rows: pd.DataFrame, age_days: float) -> pd.DataFrame:
        """A test is the mean of the rows that share an id, a cast date and a product.

        It has the strength of those at the specified age, and the key of the first of these.
        """
        other_age = ~rows.index.isin(at_age(rows, age_days).index)
        rows = rows.copy()
        rows.loc[other_age, rows.columns.intersection([STRENGTH, STRENGTH + SIDE])] = np.nan
        specimens = rows.iloc[np.argsort(other_age, kind="stable")].rename_axis("first row").reset_index()
        grouped = specimens.groupby(SAME_TEST, dropna=False, sort=False)
        tests = grouped.mean(numeric_only=True).assign(**grouped[["first row", "product"]].first())
        return tests.reset_index().set_index("first row").rename_axis(rows.index.name).sort_index()

    def moving_results(self, column: str) -> int:
        return 3


KINDS: dict[Kind, CementAcceptance | ConcreteAcceptance] = {
    "cement": CementAcceptance(),
    "concrete": ConcreteAcceptance(),
}
