"""How a lab tests. A cement sample is a row with a column an age; a pour of concrete has a row a test."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from datetime import date

import pandas as pd

from day28.domain.columns import AGE, STRENGTH, Kind, age_when_known, describe, holds, in_order
from day28.domain.mixes import has_recipe
from day28.domain.pours import counted_ages, specified_ages
from day28.domain.products import products
from day28.domain.stages import stage_reached
from day28.operations.sites.pours import pour_keys
from day28.storage.sites import Site

ExpectedTest = tuple[int, str, float]
"""A sample's key, a column and an age."""
TestPlan = tuple[pd.DataFrame, pd.DataFrame | None, dict[str, float]]
"""By sample and test, what is done and what is on record as planned; and each test's age."""

# An early test is expected of a product if most of its last samples had it.
_HABIT_SAMPLES, _HABIT_SHARE = 40, 0.75
_COMMON_AGES, _FRESH_DAYS = 8, 2


class Testing(ABC):
    @abstractmethod
    def open_stages(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        """For each open sample, the greatest age at which it has a result."""

    @abstractmethod
    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        """The strength that answers a forecast, by sample key."""

    @abstractmethod
    def related(self, site: Site, samples: pd.DataFrame, key: int) -> tuple[pd.DataFrame, int | None]:
        """The rows that belong with a sample, and the key of their forecasts if they can have any."""

    @abstractmethod
    def expected_tests(self, site: Site, samples: pd.DataFrame, waiting: pd.Index) -> list[ExpectedTest]:
        """The strength tests that are still to come."""

    @abstractmethod
    def test_plan(self, site: Site, samples: pd.DataFrame, keys: Collection[int]) -> TestPlan:
        """A test is named by a cement's column, or by a concrete's age."""

    def to_enter(
        self, site: Site, samples: pd.DataFrame, waiting: pd.Index, today: date, entered: int | None
    ) -> tuple[pd.Index, pd.Series]:
        """The samples to offer for a new result, and the test of those that may have another specimen."""
        return waiting, pd.Series(dtype=object)


class _Cement(Testing):
    def open_stages(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        return pd.Series(stage_reached(samples), samples.index, float)[samples[site.target.column].isna()]

    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        return samples.reindex(columns=[site.target.column])[site.target.column]

    def related(self, site: Site, samples: pd.DataFrame, key: int) -> tuple[pd.DataFrame, int | None]:
        return samples.loc[[key]], key

    def expected_tests(self, site: Site, samples: pd.DataFrame, waiting: pd.Index) -> list[ExpectedTest]:
        """Each open sample's last test, and the early ones that no later result has overtaken."""
        target = site.target
        tests = [(key, target.column, float(target.age_days)) for key in waiting]
        early = [name for name in samples if name.startswith("compressive_") and target.sees(name)]
        early.sort(key=age_when_known)
        finished = samples[samples[target.column].notna()].sort_values(site.date_column)
        finished = finished.tail(10 * _HABIT_SAMPLES)
        last = finished[early].notna().assign(product=products(finished))
        shares = last.groupby("product").tail(_HABIT_SAMPLES).groupby("product").mean()
        usual = shares.reindex(products(samples.loc[waiting])) >= _HABIT_SHARE
        for position, name in enumerate(early):
            missing = samples.loc[waiting, early[position:]].isna().all(axis="columns")
            tests += [(key, name, age_when_known(name)) for key in waiting[missing & usual[name].to_numpy()]]
        return tests

    def test_plan(self, site: Site, samples: pd.DataFrame, keys: Collection[int]) -> TestPlan:
        known = (name for name in samples if describe(name, site.kind) or name in site.own_inputs)
        numbers = in_order((name for name in known if holds(name, site.kind) == "number"), site.kind)
        return samples[numbers].notna(), None, {name: age_when_known(name) for name in numbers}


class _Concrete(Testing):
    def open_stages(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        pours, age, specified = _by_pour(site, samples)
        age = age.where(samples[STRENGTH].notna())
        stage = age.where(age < specified).groupby(pours).max().fillna(0)
        waits = ~age.eq(specified).groupby(pours).any() & _is_followed(site, samples)[stage.index]
        return stage[waits]

    def measured(self, site: Site, samples: pd.DataFrame) -> pd.Series:
        """The mean of its pour's specimens at the specified age."""
        pours, age, specified = _by_pour(site, samples)
        strength = samples.reindex(columns=[STRENGTH])[STRENGTH]
        return strength.where(age == specified).groupby(pours).transform("mean")

    def related(self, site: Site, samples: pd.DataFrame, key: int) -> tuple[pd.DataFrame, int | None]:
        pours = pour_keys(site, samples)
        own = samples[pours == pours[key]]
        return own, int(pours[key]) if _is_followed(site, own).any() else None

    def expected_tests(self, site: Site, samples: pd.DataFrame, waiting: pd.Index) -> list[ExpectedTest]:
        """The tests that are on record without a strength, and each open pour's at its specified age."""
        pours, age, specified = _by_pour(site, samples)
        planned = samples[STRENGTH].isna() & _ages(samples).notna()
        unplanned = specified[waiting[~waiting.isin(pours[planned & (age == specified)])]]
        return [(key, STRENGTH, days) for key, days in [*_ages(samples)[planned].items(), *unplanned.items()]]

    def test_plan(self, site: Site, samples: pd.DataFrame, keys: Collection[int]) -> TestPlan:
        age, sets, waits = _ages(samples), pour_keys(site, samples), samples[STRENGTH].isna()
        own = age[waits & sets.isin(sets[list(keys)])].dropna()
        common = age.value_counts().index[:_COMMON_AGES]
        ages = {f"{days:g}": float(days) for days in sorted({*own, *common, site.target.age_days})}
        measured, planned = (
            pd.DataFrame({test: sets.isin(sets[rows & (age == days)]) for test, days in ages.items()})
            for rows in (~waits, waits)
        )
        return measured & ~planned, planned, ages

    def to_enter(
        self, site: Site, samples: pd.DataFrame, waiting: pd.Index, today: date, entered: int | None
    ) -> tuple[pd.Index, pd.Series]:
        sets, age = pour_keys(site, samples), _ages(samples).where(samples[STRENGTH].notna())
        unfinished = sets.isin(waiting)
        just_broken = ((pd.Timestamp(today) - samples[site.date_column]).dt.days - age).abs() <= _FRESH_DAYS
        fresh = age[just_broken | (age.index == entered)].dropna().groupby(sets).max().map("{:g}".format)
        return fresh.index.union(pd.Index(sets[unfinished | samples[STRENGTH].isna()].unique())), fresh


TESTING: dict[Kind, Testing] = {"cement": _Cement(), "concrete": _Concrete()}


def _ages(tests: pd.DataFrame) -> pd.Series:
    return tests.reindex(columns=[AGE])[AGE]


def _by_pour(site: Site, tests: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Each row's pour, the age that it counts for, and the age at which its pour is specified."""
    pours = pour_keys(site, tests)
    specified = specified_ages(tests, pours)
    return pours, counted_ages(tests, specified), specified


def _is_followed(site: Site, tests: pd.DataFrame) -> pd.Series:
    """A test with neither a date nor a recipe is only a record: nothing can be forecast of it."""
    return tests.reindex(columns=[site.date_column])[site.date_column].notna() | has_recipe(tests)
