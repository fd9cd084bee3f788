"""One sample: finding it, its results and their corrections, and how its forecast came to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, DATE, SAMPLE_ID, TARGET, describe, in_order, label
from day28.domain.errors import InputError, NotFoundError
from day28.domain.stages import at_stage, stage_reached, stages
from day28.operations.data.quarantine import sample_history
from day28.operations.data.site_units import Units
from day28.operations.data.typed import typed_value
from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.explain import inputs_for_28_days
from day28.operations.forecasting.forecast import measured_28d, what_if
from day28.operations.sites.limits import limits_mpa
from day28.operations.sites.naming import products, sample_names
from day28.operations.sites.open_samples import batch_keys
from day28.operations.sites.recall import current_samples
from day28.storage import ledger
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class Story:
    """`tests` has the sample's row or, for concrete, those of its whole batch; `own` has just its own."""

    key: int
    name: str
    product: str
    own: pd.DataFrame
    tests: pd.DataFrame
    can_be_forecast: bool
    measured_mpa: float
    limit_mpa: float
    issued: pd.DataFrame
    versions: pd.DataFrame

    def cells(self, site: Site) -> list[dict[str, Any]]:
        """Each column that ever had a value: the `value` in use, if any, and its `versions`, newest first."""
        row = self.own.iloc[0]
        versions = {name: rows[::-1].to_dict("records") for name, rows in self.versions.groupby("column")}
        return [
            {"column": name, "value": row.get(name), "versions": versions[name]}
            for name in in_order(map(str, versions), site.kind)
        ]


def sample_story(workspace: Workspace, site: Site, key: int) -> Story:
    samples = current_samples(workspace, site)
    if key not in samples.index:
        raise NotFoundError(f"{site.name} has no sample {key}; it may belong to a load that was undone")
    own = tests = samples.loc[[key]]
    first: int | None = key
    if site.kind == "concrete":
        batch = batch_keys(site, samples)
        first = int(batch[key]) if key in batch.index else None
        tests = own if first is None else samples.loc[batch.index[batch == first]]
    with workspace.read() as connection:
        issued = ledger.entries(connection, site, keys=[first or key])
    return Story(
        key,
        str(sample_names(site, own).iloc[0]),
        products(own).iloc[0],
        own,
        tests,
        first is not None,
        float(measured_28d(site, tests).get(key, np.nan)),
        float(limits_mpa(site, own)[0]),
        issued,
        sample_history(workspace, site, key),
    )


def stages_not_issued(site: Site, champion: Champion, story: Story) -> pd.DataFrame:
    """What today's model makes of the earlier stages of an open cement sample that arrived all at once.

    A measured sample gets none, since the model may have learned its result.
    """
    own = inputs_for_28_days(site, story.own).dropna(axis="columns", how="all")
    days = [day for day in stages(own) if day not in set(story.issued["stage_days"])]
    days = [day for day in days if day < stage_reached(own)[0]]
    if site.kind != "cement" or not np.isnan(story.measured_mpa) or not days:
        return story.issued[:0]
    staged = pd.concat([at_stage(own, day) for day in days], ignore_index=True)
    return what_if(site, champion, staged).assign(stage_days=days)


def changeable_inputs(site: Site, champion: Champion) -> list[str]:
    """What a what-if can change."""
    return in_order((name for name in champion.model.inputs_ if name != AGE), site.kind)


def as_typed(units: Units, rows: pd.DataFrame | None, names: list[str]) -> dict[str, str]:
    """The first row's values as a form shows them."""
    known = {} if rows is None else rows.iloc[0].dropna()
    return {name: units.text(name, known[name]) if name in known else "" for name in names}


def with_typed(
    site: Site, units: Units, champion: Champion, row: pd.DataFrame, fields: Mapping[str, str]
) -> pd.DataFrame:
    """One row with the typed inputs in place of its own. An empty field means not known, or none in a mix."""
    allowed = changeable_inputs(site, champion)
    shown, changes = as_typed(units, row, allowed), dict[str, Any]()
    for name, text in fields.items():
        if name not in allowed:
            raise InputError(f"the model does not use {label(name, site.kind)[:60]}; leave it out")
        column = describe(name, site.kind)
        if column and column.holds == "text":
            changes[name] = text.strip() or None
        # The form shows rounded values, and one that was left alone must not move the forecast.
        elif text != shown[name]:
            changes[name] = typed_value(units, name, text) if text.strip() else np.nan
    return row.assign(**changes)


def find_samples(workspace: Workspace, site: Site, words: str, only_open: bool) -> pd.DataFrame:
    """The samples whose id, product or date holds each of the words, newest first."""
    samples = current_samples(workspace, site)
    if only_open:
        samples = samples[measured_28d(site, samples).reindex(samples.index).isna()]
    if words.strip():
        ids = samples.reindex(columns=[SAMPLE_ID])[SAMPLE_ID].astype("string")
        ids = ids.fillna("#" + samples.index.to_series().astype("string"))
        days = np.datetime_as_string(samples[DATE[site.kind]].to_numpy(), unit="D")
        known_as = (ids + " " + products(samples) + " " + days.astype(object)).str.casefold()
        for word in words.casefold().split():
            known_as = known_as[known_as.str.contains(word, regex=False)]
        samples = samples.loc[known_as.index]
    return samples.sort_values([DATE[site.kind], KEY], ascending=False)


def listed_samples(workspace: Workspace, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """Some samples with their `sample` name, `product`, 28-day `limit_mpa` and last `forecast_mpa`."""
    with workspace.read() as connection:
        issued = ledger.entries(connection, site, keys=samples.index.tolist(), latest_only=True)
    return samples.assign(
        sample=sample_names(site, samples),
        product=products(samples),
        limit_mpa=limits_mpa(site, samples),
        forecast_mpa=issued.set_index(KEY)["forecast_mpa"].reindex(samples.index),
    )


def strength_columns(site: Site, samples: pd.DataFrame) -> list[str]:
    """The columns that a list of samples shows."""
    if site.kind == "concrete":
        return [name for name in (AGE, TARGET[site.kind]) if name in samples]
    return in_order((name for name in samples if name.startswith("compressive_")), site.kind)
