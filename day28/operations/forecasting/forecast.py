"""Forecasts: issued ones for stored samples, which are frozen in the ledger, and what-ifs, which are not."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from numpy.typing import ArrayLike

from day28.domain.columns import AGE, SAMPLE_ID, TARGET_AGE_DAYS
from day28.domain.unfamiliar import IN_DOUBT
from day28.operations.forecasting.champion import CONFIDENCE, Champion, load_champion
from day28.operations.forecasting.explain import inputs_for_28_days
from day28.operations.forecasting.knowledge import for_forecast
from day28.operations.forecasting.today import open_standing
from day28.operations.locks import site_lock
from day28.operations.records import as_records
from day28.operations.sites.features import site_features
from day28.operations.sites.limits import limits_mpa
from day28.operations.sites.naming import naming_columns, products, sample_names
from day28.operations.sites.open_samples import ABANDONED, batch_keys, is_late, open_samples
from day28.operations.sites.recall import current_samples
from day28.storage import ledger, results
from day28.storage.ledger import EARLY_TESTS
from day28.storage.quarantine import unknown_recipes
from day28.storage.results import KEY
from day28.storage.sites import Site, get_site, site_time
from day28.storage.workspace import Workspace


def what_if(
    site: Site,
    champion: Champion,
    inputs: pd.DataFrame,
    confidence: float = CONFIDENCE,
    limit_mpa: ArrayLike | None = None,
) -> pd.DataFrame:
    """The champion's forecasts for any rows, against the site's limits unless one is given.

    A column `in_doubt` has each row's inputs that are quarantined or in question.
    """
    limits = limits_mpa(site, inputs) if limit_mpa is None else np.broadcast_to(limit_mpa, len(inputs))
    made = champion.model.forecast(inputs, confidence, limits, list(inputs.get(IN_DOUBT, ())))
    table = pd.DataFrame({**vars(made), "limit_mpa": limits}, index=inputs.index)
    return table[
        ["forecast_mpa", "lower_mpa", "upper_mpa", "limit_mpa", "probability_below", "outside_range"]
    ]


def stored_inputs(workspace: Workspace, site: Site, keys: list[int]) -> pd.DataFrame:
    """What the online store holds of some samples, as inputs for their 28-day forecast, with `in_doubt`."""
    stored = site_features(workspace, site).online(keys)
    # The other tests of a batch of concrete count too.
    others = current_samples(workspace, site) if site.kind == "concrete" else None
    with workspace.read() as connection:
        return forecast_inputs(site, for_forecast(connection, site, stored, others))


def forecast_inputs(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """`inputs_for_28_days` of samples from `for_forecast`, with what that says of their standing."""
    return inputs_for_28_days(site, samples).assign(**samples.filter([IN_DOUBT, EARLY_TESTS]))


def issue_forecasts(
    workspace: Workspace, site_name: str, now: datetime, known: pd.DataFrame | None = None
) -> int:
    """Forecast each open sample whose inputs, limit or model are new to the ledger. Returns how many.

    A replay gives the samples as `known` at `now`, since the online store holds only the latest values.
    """
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        champion = load_champion(workspace, site)
        with workspace.read() as connection:
            # Not as of `now`: the champion may have learned a result that came while this run waited.
            samples = for_forecast(
                connection, site, results.samples(connection, site) if known is None else known
            )
            waiting = open_samples(site, samples).drop(unknown_recipes(connection, site), errors="ignore")
            last = ledger.entries(
                connection, site, keys=waiting.index.tolist(), latest_only=True, with_inputs=True
            )
        if waiting.empty:
            return 0

        if known is None:
            inputs = stored_inputs(workspace, site, waiting.index.tolist())
        else:
            inputs = forecast_inputs(site, samples.loc[waiting.index])
        entries = what_if(
            site, champion, inputs, limit_mpa=limits_mpa(site, samples.loc[inputs.index])
        ).assign(
            issued_at=now,
            model=champion.version.version,
            stage_days=waiting["stage_days"],
            inputs=_frozen(inputs),
            confidence=CONFIDENCE,
            late=is_late(waiting["date"], site_time(site, now)),
        )
        last = last.set_index(KEY).reindex(entries.index)
        abandoned = waiting["date"] < waiting["date"].max() - ABANDONED
        fresh = entries[
            entries["inputs"].ne(last["inputs"])
            | entries["limit_mpa"].fillna(0).ne(last["limit_mpa"].fillna(0))
            | (entries["model"].ne(last["model"]) & ~(abandoned & entries["late"]))
        ].reset_index()
        with workspace.write() as connection:
            ledger.append(connection, site, as_records(fresh))
        return len(fresh)


def issued_forecasts(workspace: Workspace, site: Site, latest_only: bool) -> pd.DataFrame:
    """The ledger, with what names each sample and the 28-day strength where it has since been measured.

    `withdrawn` says why a forecast no longer stands. Among the samples' latest there is such a one only
    where its sample has its result, and merely its model was withdrawn.
    """
    with workspace.read() as connection:
        samples = results.samples(connection, site)
        entries = ledger.entries(connection, site, withdrawn_too=True)
    measured = measured_28d(site, samples)
    entries = entries[entries[KEY].isin(samples.index)]
    if latest_only:
        answered = entries["withdrawn"].eq(ledger.MODEL_WITHDRAWN) & entries[KEY].map(measured).notna()
        entries = entries[entries["withdrawn"].isna() | answered].drop_duplicates(KEY, keep="last")
    entries = entries.sort_values(KEY, kind="stable")
    issued_at = entries["issued_at"].dt.tz_convert(site.settings.timezone).dt.tz_localize(None).dt.floor("s")
    table = samples[naming_columns(site, samples)].join(
        entries.assign(issued_at=issued_at).set_index(KEY), how="right"
    )
    if table.reindex(columns=[SAMPLE_ID])[SAMPLE_ID].isna().any():
        table.insert(0, "sample", sample_names(site, samples).reindex(table.index).to_numpy())
    table["measured_mpa"] = measured.reindex(table.index).to_numpy()
    if latest_only:
        table["out_of_date"] = open_standing(workspace, site)["current"].reindex(table.index).eq(False)
    table["withdrawn"] = table.pop("withdrawn")
    return table.round(3).reset_index(drop=True)


def open_forecasts(connection: sa.Connection, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """The latest issued forecast of each open sample, newest first, with its `sample` name and `date`."""
    waiting = open_samples(site, samples)
    latest = ledger.entries(connection, site, keys=waiting.index.tolist(), latest_only=True).set_index(KEY)
    own = samples.loc[latest.index]
    table = latest.assign(
        sample=sample_names(site, own), date=waiting["date"][latest.index], product=products(own)
    )
    return table.sort_values(["date", KEY], ascending=False)


def measured_28d(site: Site, samples: pd.DataFrame) -> pd.Series:
    """The 28-day strength that answers a forecast, by sample key: for concrete, its batch's mean."""
    known = samples.reindex(columns=[site.target.column, AGE])
    strength = known[site.target.column]
    if site.kind == "cement":
        return strength
    batch = batch_keys(site, samples)
    return batch.map(strength.where(known[AGE] == TARGET_AGE_DAYS).groupby(batch).mean())


def _frozen(inputs: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's measured inputs as JSON values."""
    return [
        {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in row.items()
            if isinstance(value, list) or pd.notna(value)
        }
        for row in inputs.to_dict("records")
    ]
