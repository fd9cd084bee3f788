"""What needs a site's attention today: the open samples by risk, and the tests that are overdue."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    CEMENT_TARGET,
    DATE,
    STRENGTH,
    TARGET_AGE_DAYS,
    age_when_known,
)
from day28.domain.early_strengths import early_age
from day28.domain.mixes import has_recipe
from day28.domain.unfamiliar import IN_DOUBT, is_new_product
from day28.operations.forecasting.far_outside import far_outside
from day28.operations.forecasting.knowledge import for_forecast
from day28.operations.sites.acceptance import at_age
from day28.operations.sites.limits import limits_mpa
from day28.operations.sites.naming import products, sample_names
from day28.operations.sites.open_samples import ABANDONED, batch_keys, open_samples
from day28.operations.sites.recall import current_samples, remembered
from day28.storage import ledger
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

# Yesterday's breaks are often entered this morning.
GRACE = pd.Timedelta(days=1)
# An early test is expected of a product if most of its last samples had it.
_HABIT_SAMPLES, _HABIT_SHARE = 40, 0.75


@dataclass(frozen=True)
class Today:
    """`waiting` is by sample key, the riskiest first; its forecast is empty where none was issued.

    `current` says whether a forecast knows the sample's results and limit as they now stand.
    """

    samples: int
    newest: pd.Timestamp | None
    waiting: pd.DataFrame
    overdue: pd.DataFrame
    older: pd.DataFrame  # open, but long before the newest sample
    left_behind: pd.DataFrame  # those of them that only a long break in the record has put there
    without_recipe: int  # recent pours that wait for day 28, and cannot be forecast
    threshold: float

    @property
    def risky(self) -> pd.DataFrame:
        return self.waiting[self.waiting["probability_below"] >= self.threshold]

    @property
    def at_risk(self) -> int:
        return len(self.risky)

    @property
    def far_outside(self) -> pd.DataFrame:
        return self.waiting[self.waiting["far_outside"].astype(bool)].sort_values("date", ascending=False)

    @property
    def new_products(self) -> pd.DataFrame:
        """The first open sample of each."""
        new = self.waiting[self.waiting["outside_range"].map(is_new_product).astype(bool)]
        return new.sort_values("date").drop_duplicates("product")

    @property
    def given_up(self) -> int:
        return len(self.older)

    @property
    def without_forecast(self) -> int:
        return int(self.waiting["forecast_mpa"].isna().sum())

    @property
    def outdated(self) -> int:
        return int((~self.waiting["current"]).sum()) - self.without_forecast

    @property
    def without_limit(self) -> int:
        return int((~self.waiting["has_limit"]).sum())

    @property
    def has_limits(self) -> bool:
        return bool(self.waiting["limit_mpa"].notna().any())


@remembered(256)
def site_today(workspace: Workspace, site: Site, today: date) -> Today:
    samples = current_samples(workspace, site)
    dates = samples[DATE[site.kind]]
    forgotten_before = dates.max() - ABANDONED
    listed = open_standing(workspace, site)
    forgotten = listed["date"] < forgotten_before
    waiting, older = listed[~forgotten], listed[forgotten]
    keys = waiting.index
    expected = cement_tests(samples, keys) if site.kind == "cement" else _concrete_tests(site, samples, keys)
    tests = pd.DataFrame(expected, columns=[KEY, "column", AGE]).astype({KEY: "int64", AGE: float})
    tests["due"] = dates[tests[KEY]].dt.normalize().to_numpy() + pd.to_timedelta(tests[AGE], "D")
    overdue = tests[(tests["due"] < pd.Timestamp(today) - GRACE) & ~(tests["due"] < forgotten_before)]
    last_finished = dates[_finished(site, samples)].max()
    return Today(
        len(samples),
        dates.max() if dates.notna().any() else None,
        waiting.sort_values(["probability_below", "date", KEY], ascending=False),
        _named(site, samples, overdue.sort_values("due", ascending=False).set_index(KEY)),
        older.sort_values(["date", KEY], ascending=False),
        older.iloc[:0]
        if last_finished >= forgotten_before
        else older[~(older["date"] < last_finished - ABANDONED)],
        _without_recipe(site, samples[~(dates < forgotten_before)]),
        site.settings.notify_risk,
    )


@remembered(256)
def open_standing(workspace: Workspace, site: Site) -> pd.DataFrame:
    """Every open sample, with the columns of `Today.waiting`."""
    samples = current_samples(workspace, site)
    with workspace.read() as connection:
        known = for_forecast(connection, site, samples)
        waiting = open_samples(site, known)
        keys = waiting.index.tolist()
        issued = ledger.entries(connection, site, keys=keys, latest_only=True, with_inputs=True)
    issued, own = issued.set_index(KEY).reindex(waiting.index), known.loc[waiting.index]
    limits = pd.Series(limits_mpa(site, own), own.index)
    current = issued["stage_days"].eq(waiting["stage_days"]) & issued["limit_mpa"].fillna(0).eq(
        limits.fillna(0)
    )
    inputs = issued.pop("inputs")
    numbers = [name for name in own.select_dtypes("number") if site.is_input(name) and name != AGE]
    finished = known[_finished(site, known)].sort_values(DATE[site.kind], kind="stable")
    current &= _same_inputs(inputs, own, list(dict.fromkeys([*numbers, *filter(early_age, own)])))
    return _named(site, samples, issued).assign(
        date=waiting["date"],
        due=waiting["date"].dt.normalize() + pd.Timedelta(days=TARGET_AGE_DAYS),
        stage_days=issued["stage_days"].fillna(waiting["stage_days"]),
        current=current,
        has_limit=limits.notna(),
        far_outside=far_outside(own, finished, numbers),
    )


def _same_inputs(frozen: pd.Series, samples: pd.DataFrame, numbers: list[str]) -> np.ndarray:
    """Whether each forecast was issued on these numbers, and with the same inputs in doubt."""
    seen = pd.DataFrame(frozen.dropna().tolist(), frozen.dropna().index)
    seen = seen.reindex(samples.index, columns=[*numbers, IN_DOUBT])
    same = np.isclose(seen[numbers].to_numpy(float), samples[numbers].to_numpy(float), equal_nan=True)
    then, now = (
        each[IN_DOUBT].map(str, na_action="ignore").astype("string").to_numpy(object, na_value="")
        for each in (seen, samples)
    )
    return same.all(axis=1) & (then == now)


def _finished(site: Site, samples: pd.DataFrame) -> pd.Series:
    """Which rows hold a 28-day result."""
    return at_age(samples, TARGET_AGE_DAYS)[site.target.column].reindex(samples.index).notna()


def _without_recipe(site: Site, recent: pd.DataFrame) -> int:
    if site.kind == "cement":
        return 0
    tests = recent[~has_recipe(recent)]
    ages = tests.reindex(columns=[AGE])[AGE].fillna(TARGET_AGE_DAYS)
    closed = tests[STRENGTH].notna() & (ages >= TARGET_AGE_DAYS - 1)
    return int((~closed.groupby([tests[DATE[site.kind]], products(tests)], dropna=False).any()).sum())


def _named(site: Site, samples: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    own = samples.loc[table.index.unique()]
    names = {"sample": sample_names(site, own), "product": products(own)}
    return table.assign(**{what: by_key[table.index].to_numpy() for what, by_key in names.items()})


def cement_tests(samples: pd.DataFrame, waiting: pd.Index) -> list[tuple[int, str, float]]:
    """Each open sample's 28-day test, and the early ones that no later result has overtaken."""
    tests = [(key, CEMENT_TARGET, float(TARGET_AGE_DAYS)) for key in waiting]
    early = [name for name in samples if name.startswith("compressive_")]
    early = sorted((name for name in early if age_when_known(name) < TARGET_AGE_DAYS), key=age_when_known)
    finished = samples[samples[CEMENT_TARGET].notna()].sort_values(DATE["cement"]).tail(10 * _HABIT_SAMPLES)
    last = finished[early].notna().assign(product=products(finished)).groupby("product").tail(_HABIT_SAMPLES)
    usual = last.groupby("product").mean().reindex(products(samples.loc[waiting])) >= _HABIT_SHARE
    for position, name in enumerate(early):
        missing = samples.loc[waiting, early[position:]].isna().all(axis="columns")
        tests += [(key, name, age_when_known(name)) for key in waiting[missing & usual[name].to_numpy()]]
    return tests


def _concrete_tests(site: Site, samples: pd.DataFrame, waiting: pd.Index) -> list[tuple[int, str, float]]:
    """The tests that are on record without a strength, and each open batch's at 28 days."""
    planned = samples.reindex(columns=[AGE])[AGE][samples[STRENGTH].isna()].dropna()
    covered = batch_keys(site, samples).reindex(planned.index[planned == TARGET_AGE_DAYS])
    unplanned = [(key, STRENGTH, float(TARGET_AGE_DAYS)) for key in waiting[~waiting.isin(covered)]]
    return [(key, STRENGTH, age) for key, age in planned.items()] + unplanned
