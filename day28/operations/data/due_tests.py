"""The samples that wait for a result, and the test that is due for each."""

from collections.abc import Collection
from datetime import date

import pandas as pd

from day28.domain.columns import (
    AGE,
    DATE,
    SAMPLE_ID,
    STRENGTH,
    TARGET_AGE_DAYS,
    age_when_known,
    describe,
    holds,
    in_order,
)
from day28.operations.sites.naming import products, sample_names
from day28.operations.sites.open_samples import ABANDONED, batch_keys, open_samples
from day28.operations.sites.recall import current_samples, remembered
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_MOST_LISTED, _COMMON_AGES, _FRESH_DAYS = 1000, 8, 2
# A test is usual if half of the product's last samples that are old enough have it.
_HABIT_SAMPLES, _HABIT_SHARE = 40, 0.5


@remembered(16)
def entry_list(workspace: Workspace, site: Site, today: date, entered: int | None = None) -> pd.DataFrame:
    """The open samples, oldest first: `sample`, `product`, `date`, `due` and `older`.

    `older` marks those that were left open long before the site's newest sample. A set of concrete that was
    just broken, or just `entered`, stays listed with that age, since it may have another specimen.
    """
    samples = current_samples(workspace, site)
    dates, keys = samples[DATE[site.kind]], open_samples(site, samples).index
    fresh = pd.Series(dtype=object)
    if site.kind == "concrete":
        sets = specimen_sets(site, samples)
        unfinished = batch_keys(site, samples).isin(keys).reindex(samples.index, fill_value=False)
        age = samples.reindex(columns=[AGE])[AGE].where(samples[STRENGTH].notna())
        just_broken = ((pd.Timestamp(today) - dates).dt.days - age).abs() <= _FRESH_DAYS
        fresh = age[just_broken | (age.index == entered)].dropna().groupby(sets).max().map("{:g}".format)
        keys = fresh.index.union(pd.Index(sets[unfinished | samples[STRENGTH].isna()].unique()))
    own = samples.loc[dates[keys].sort_values(kind="stable", na_position="first").index[-_MOST_LISTED:]]
    due = due_tests(site, samples, own.index, today)
    return pd.DataFrame(
        {
            "sample": sample_names(site, own),
            "product": products(own),
            "date": own[dates.name],
            "due": [fresh.get(key, "") if test == "" else test for key, test in due.items()],
            "older": own[dates.name] < dates.max() - ABANDONED,
        }
    ).rename_axis(KEY)


def specimen_sets(site: Site, tests: pd.DataFrame) -> pd.Series:
    """For each test of concrete, the first test with the same id, product, cast date and recipe."""
    same = tests.reindex(columns=[SAMPLE_ID, DATE["concrete"]]).assign(
        product=products(tests), batch=batch_keys(site, tests)
    )
    keys = tests.index.to_series()
    first = keys.groupby(same.groupby(list(same), dropna=False).ngroup()).transform("min")
    # With neither an id nor a recipe, nothing shows that two tests belong together.
    return first.where(same[[SAMPLE_ID, "batch"]].notna().any(axis="columns"), keys)


def due_tests(site: Site, samples: pd.DataFrame, keys: Collection[int], today: date) -> pd.Series:
    """The missing test that fell due last: a cement's column, or a concrete's age. Empty if none is due."""
    days = (pd.Timestamp(today) - samples[DATE[site.kind]].dt.normalize()).dt.days
    if site.kind == "cement":
        ages = _cement_ages(site, samples)
        done, planned = samples[list(ages)].notna(), None
    else:
        done, planned, ages = _concrete_ages(site, samples, keys)
    old_enough = pd.DataFrame({test: ~(days < age) for test, age in ages.items()}, samples.index, list(ages))
    expected = _usual(done.where(old_enough), products(samples), days, list(keys))
    for test in (test for test, age in ages.items() if age == TARGET_AGE_DAYS and "flexural" not in test):
        expected[test] = True
    if planned is not None:
        expected |= planned.loc[expected.index]
    due = expected & old_enough.loc[expected.index] & ~done.loc[expected.index]
    # A stable sort keeps the lab's order among the tests of one age.
    latest_first = sorted(ages, key=lambda test: (-ages[test], "flexural" in test))
    chosen = due[latest_first].assign(**{"": True}).idxmax(axis="columns")
    return chosen.where(days[chosen.index].notna(), "")


def _cement_ages(site: Site, samples: pd.DataFrame) -> dict[str, float]:
    known = (name for name in samples if describe(name, site.kind) or name in site.own_inputs)
    numbers = (name for name in known if holds(name, site.kind) == "number")
    return {name: age_when_known(name) for name in in_order(numbers, site.kind)}


def _concrete_ages(
    site: Site, tests: pd.DataFrame, keys: Collection[int]
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """Which ages each test's set has measured, and which it has planned."""
    age, sets = tests.reindex(columns=[AGE])[AGE], specimen_sets(site, tests)
    waits = tests[STRENGTH].isna()
    own = age[waits & sets.isin(sets[list(keys)])].dropna()
    common = age.value_counts().index[:_COMMON_AGES]
    ages = {f"{days:g}": float(days) for days in sorted({*own, *common, TARGET_AGE_DAYS})}
    measured, planned = (
        pd.DataFrame({test: sets.isin(sets[rows & (age == days)]) for test, days in ages.items()})
        for rows in (~waits, waits)
    )
    return measured & ~planned, planned, ages


def _usual(done: pd.DataFrame, product: pd.Series, days: pd.Series, keys: list[int]) -> pd.DataFrame:
    """`done` is empty where a sample is too young for a test. A new product takes the site's habit."""
    done = done.astype(float).loc[days.sort_values(ascending=False).index]
    others = done.drop(keys) if len(keys) < len(done) else done
    last = others.groupby(product).tail(_HABIT_SAMPLES)
    shares = last.groupby(product).mean().reindex(product[keys]).set_axis(keys)
    return shares.fillna(last.mean()).fillna(done.mean()) >= _HABIT_SHARE
