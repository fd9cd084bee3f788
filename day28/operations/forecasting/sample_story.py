"""One sample: its results and their corrections, and how its forecast came to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from day28.domain.bounds import operator_of
from day28.domain.columns import AGE, describe, in_order
from day28.domain.early_strengths import early_age
from day28.domain.errors import InputError, NotFoundError
from day28.domain.messages import ColumnName, Message
from day28.domain.products import products
from day28.domain.sample_kinds import CLINKER
from day28.domain.stages import at_stage, stage_reached
from day28.domain.targets import Target
from day28.domain.units import Units
from day28.operations.data.quarantine import sample_history
from day28.operations.data.typed import typed_value
from day28.operations.data.withdrawals import withdrawn_samples
from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.forecast import forecast_inputs, what_if
from day28.operations.forecasting.knowledge import for_forecast
from day28.operations.kinds.forecasting import FORECASTING
from day28.operations.kinds.testing import TESTING
from day28.operations.sites.early_strength import early_limits, open_early
from day28.operations.sites.limits import limits_mpa
from day28.operations.sites.naming import sample_names
from day28.operations.sites.open_samples import measured_results
from day28.operations.sites.recall import current_samples, every_sample
from day28.storage import ledger, results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

WITHDRAWAL = ["reason", "withdrawn_at", "withdrawn_by"]


@dataclass(frozen=True)
class EarlyStrength:
    """One that the sample's product is limited in. `forecast` is the last that stands."""

    target: Target
    limit_mpa: float
    measured_mpa: float
    is_open: bool
    forecast: dict[str, Any] | None

    def is_at_risk(self, threshold: float) -> bool:
        return bool(self.is_open and self.forecast and self.forecast["probability_below"] >= threshold)


@dataclass(frozen=True)
class Story:
    """`tests` has the sample's row or, for concrete, those of its whole batch; `own` has just its own.

    `believed` is `own` as forecasts take it, from `for_forecast`.
    `every_forecast` includes the withdrawn ones. A withdrawn sample has a `withdrawal`, and its last values.
    """

    key: int
    name: str
    product: str
    own: pd.DataFrame
    believed: pd.DataFrame
    tests: pd.DataFrame
    can_be_forecast: bool
    measured_mpa: float
    limit_mpa: float
    every_forecast: pd.DataFrame
    versions: pd.DataFrame
    withdrawal: dict[str, Any] | None
    early: list[EarlyStrength]
    set_apart: str | None  # its kind, if it is a spot or clinker

    @property
    def about_kind(self) -> Message | None:
        return Message("mill_samples.about_kind", kind=self.set_apart) if self.set_apart else None

    @property
    def issued(self) -> pd.DataFrame:
        """The forecasts that stand."""
        return self.every_forecast[self.every_forecast["withdrawn"].isna() & (self.withdrawal is None)]

    @property
    def is_open(self) -> bool:
        return bool(np.isnan(self.measured_mpa))

    @property
    def forecast(self) -> dict[str, Any] | None:
        """The last one that was issued."""
        return self.issued.tail(1).to_dict("records")[0] if len(self.issued) else None

    @property
    def outside_range(self) -> list[str]:
        """The unfamiliar inputs of its last forecast, and of those of early strengths that are to come."""
        made = filter(None, (self.forecast, *(each.forecast for each in self.early if each.is_open)))
        return list(dict.fromkeys(name for forecast in made for name in forecast["outside_range"]))

    def cells(self, site: Site) -> list[dict[str, Any]]:
        """Each column that ever had a value: its `value` and `operator`, and its `versions`, newest first."""
        row, cells = self.own.iloc[0], []
        by_column = {name: rows[::-1].to_dict("records") for name, rows in self.versions.groupby("column")}
        for name in in_order(map(str, by_column), site.kind):
            versions, value = by_column[name], row.get(name)
            live = [version for version in versions if pd.isna(version["undone_at"])]
            written = next((version["value"] for version in live if isinstance(version["value"], str)), "")
            cells.append(
                {
                    "column": name,
                    "value": value,
                    "operator": operator_of(written) if isinstance(value, float) and pd.notna(value) else "",
                    "versions": versions,
                    "standing": live[0] if live else None,
                    "corrected": len({version["value"] for version in live} - {None}) > 1,
                }
            )
        return cells


def last_values(site: Site, withdrawn: pd.DataFrame) -> pd.DataFrame:
    """`withdrawn_samples` in the form of `current_samples`."""
    date = site.date_column
    names = withdrawn.columns.difference(WITHDRAWAL, sort=False).union([date, site.target.column], sort=False)
    return withdrawn.reindex(columns=names).astype({date: "datetime64[ns]"}).rename_axis(KEY)


def sample_story(workspace: Workspace, site: Site, key: int) -> Story:
    samples, withdrawal = current_samples(workspace, site), None
    with workspace.read() as connection:
        if apart := results.set_apart(connection, site).get(key):
            samples = results.with_clinker_inputs(connection, site, every_sample(workspace, site).loc[[key]])
    if key not in samples.index:
        gone = withdrawn_samples(workspace, site)
        if key not in gone.index:
            raise NotFoundError("forecasts.unknown_sample", site=site.name, key=key)
        samples, withdrawal = last_values(site, gone.loc[[key]]), gone.loc[key, WITHDRAWAL].to_dict()
    own, (tests, first) = samples.loc[[key]], TESTING[site.kind].related(site, samples, key)
    with workspace.read() as connection:
        issued = ledger.entries(connection, site, target=site.target, keys=[first or key], withdrawn_too=True)
        cautious = for_forecast(connection, site, tests, None if len(tests) == 1 else samples)
        early = [] if withdrawal or apart else _early_strengths(connection, site, own, cautious.loc[[key]])
    return Story(
        key,
        str(sample_names(site, own).iloc[0]),
        products(own).iloc[0],
        own,
        cautious.loc[[key]],
        tests.assign(**{name: cautious[name] for name in cautious if name not in tests and early_age(name)}),
        first is not None and not withdrawal and apart != CLINKER,
        np.nan if withdrawal else float(measured_results(site, tests).get(key, np.nan)),
        np.nan if apart == CLINKER else float(limits_mpa(site, own)[0]),
        issued,
        sample_history(workspace, site, key),
        withdrawal,
        early,
        apart,
    )


def _early_strengths(
    connection: sa.Connection, site: Site, own: pd.DataFrame, believed: pd.DataFrame
) -> list[EarlyStrength]:
    waiting, found = open_early(site, believed), []
    for target, limit in early_limits(site, products(own).iloc[0]).items():
        last = ledger.entries(connection, site, target=target, keys=own.index.tolist(), latest_only=True)
        measured = float(own.iloc[0].get(target.column, np.nan))
        forecast = next(iter(last.to_dict("records")), None)
        if target in waiting or forecast or pd.notna(measured):
            found.append(EarlyStrength(target, limit, measured, target in waiting, forecast))
    return found


def stages_not_issued(site: Site, champion: Champion, story: Story) -> pd.DataFrame:
    """What today's model makes of the earlier stages of an open cement sample that arrived all at once.

    A measured sample gets none, since the model may have learned its result.
    """
    own = forecast_inputs(site, story.believed).dropna(axis="columns", how="all")
    issued = set(story.issued["stage_days"])
    days = [day for day in FORECASTING[site.kind].passed_stages(own) if day not in issued]
    if not (story.is_open and days):
        return story.issued[:0]
    staged = pd.concat([at_stage(own, day) for day in days], ignore_index=True)
    return what_if(site, champion, staged).assign(stage_days=days)


def spot_forecast(site: Site, champion: Champion, story: Story) -> dict[str, Any] | None:
    """A spot's forecast is not in the ledger, and is made when it is asked for."""
    if not story.set_apart:
        return None
    made = what_if(site, champion, forecast_inputs(site, story.believed))
    return made.assign(stage_days=stage_reached(story.own)).to_dict("records")[0]


def changeable_inputs(site: Site, champion: Champion) -> list[str]:
    """What a what-if can change."""
    return in_order((name for name in champion.model.inputs_ if name != AGE), site.kind)


def with_typed(
    site: Site, units: Units, champion: Champion, row: pd.DataFrame, fields: Mapping[str, str]
) -> pd.DataFrame:
    """One row with the typed inputs in place of its own. An empty field means not known, or none in a mix."""
    allowed = changeable_inputs(site, champion)
    changes: dict[str, Any] = {}
    for name, text in fields.items():
        if name not in allowed:
            raise InputError("forecasts.unused_input", column=ColumnName(name[:60], site.kind))
        column = describe(name, site.kind)
        if column and column.holds == "text":
            changes[name] = text.strip() or None
        elif text.strip() or name in row:
            changes[name] = typed_value(units, name, text) if text.strip() else np.nan
    return row.assign(**changes)
