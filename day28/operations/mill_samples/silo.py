"""The 28-day strength of a silo or a lot: what was made over some days, weighted by its tonnage."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from day28.decisions.blending import ErrorMemory, blend
from day28.domain.columns import SILO, TONNAGE
from day28.domain.errors import InputError, NotFoundError
from day28.domain.messages import Message, Text
from day28.domain.products import products
from day28.domain.requests import Entered
from day28.domain.sample_kinds import COMPOSITE, DISPATCH, SPOT, sample_kinds
from day28.domain.standards.designations import product_key
from day28.domain.standards.limits import product_name
from day28.operations.forecasting.champion import champion_of
from day28.operations.forecasting.low_readings import low_readings
from day28.operations.mill_samples.spots import FORECAST, forecast_rows, require_mill, spots_between
from day28.operations.sites.limits import product_limit_mpa
from day28.operations.sites.naming import sample_names
from day28.operations.sites.recall import current_samples
from day28.storage import ledger
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_MOST_DAYS, _MOST_PARTS = 366, 3000


class SiloRequest(Entered):
    first_day: date = Field(ge=date(1900, 1, 1))
    last_day: date = Field(le=date(2200, 1, 1))
    product: str | None = Field(default=None, description="Needed where several were made.")
    silo: str | None = Field(default=None, description="Only the samples whose column silo says this.")
    mill: str | None = None
    tonnes: dict[date, Annotated[float, Field(ge=0, le=1e6)]] = Field(
        default_factory=dict, description="What went in on each day, in place of the column tonnage_t."
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not 0 <= (self.last_day - self.first_day).days < _MOST_DAYS:
            raise InputError("mill_samples.bad_days", most=_MOST_DAYS)
        return self


@dataclass(frozen=True)
class SiloPart:
    """One sample or, on a day with no tested sample, the mean of a mill's spots."""

    key: int
    sample: str
    day: date
    kind: str
    tonnes: float | None
    share: float
    measured: bool
    strength_mpa: float
    lower_mpa: float
    upper_mpa: float


@dataclass(frozen=True)
class SiloForecast:
    """The 90% interval is for the weighted mean of the parts' 28-day results. It is no verdict."""

    product: str
    first_day: date
    last_day: date
    tonnes: float | None
    forecast_mpa: float
    lower_mpa: float
    upper_mpa: float
    limit_mpa: float | None
    probability_below: float | None
    measured_share: float
    error_correlation: float
    parts: list[SiloPart]
    notes: Sequence[Text]


def silo_forecast(workspace: Workspace, site: Site, asked: SiloRequest) -> SiloForecast:
    require_mill(site)
    rows, notes = _with_strengths(workspace, site, _standing_for_their_days(_chosen(workspace, site, asked)))
    parts = _parts(rows)
    if len(parts) > _MOST_PARTS:
        raise InputError("mill_samples.too_many_samples", most=_MOST_PARTS)
    tonnes = _tonnes(parts, asked)
    weights = 1 / parts.groupby("day")["day"].transform("size") if tonnes is None else tonnes
    memory = _error_memory(workspace, site, current_samples(workspace, site))
    mean = blend(parts[FORECAST].to_numpy(float), weights.to_numpy(float), _days(parts["day"]), memory)

    product, shares = parts["product"].iloc[0], weights / weights.sum()
    limit = product_limit_mpa(site, product, site.target)
    if tonnes is None:
        notes.append(Message("mill_samples.equal_days"))
    days = pd.date_range(asked.first_day, asked.last_day).difference(parts["day"])
    if unsampled := [day for day in days.date if asked.tonnes.get(day) != 0]:
        notes.append(Message("mill_samples.days_without_samples", count=len(unsampled), first=unsampled[0]))
    if weak := parts.loc[(parts["forecast_mpa"] < limit) & (shares > 0), "sample"].tolist():
        notes.append(Message("mill_samples.weak_parts", count=len(weak), samples=weak[:5]))
    return SiloForecast(
        product,
        asked.first_day,
        asked.last_day,
        None if tonnes is None else float(tonnes.sum()),
        mean.strength_mpa,
        mean.lower_mpa,
        mean.upper_mpa,
        None if np.isnan(limit) else limit,
        None if np.isnan(limit) else mean.probability_below(limit),
        float(shares[parts["measured"]].sum()),
        float(memory.correlation(1)),
        [
            SiloPart(
                int(row.Index),
                row.sample,
                row.day.date(),
                row.kind,
                None if tonnes is None else float(tonnes[row.Index]),
                float(shares[row.Index]),
                bool(row.measured),
                row.forecast_mpa,
                row.lower_mpa,
                row.upper_mpa,
            )
            for row in parts.itertuples()
        ],
        notes,
    )


def unweighed_days(workspace: Workspace, site: Site, asked: SiloRequest) -> list[date]:
    """The days whose tonnage the record lacks."""
    rows = _standing_for_their_days(_chosen(workspace, site, asked))
    return sorted({*rows.loc[rows["tonnes"].isna(), "day"].dt.date})


def _chosen(workspace: Workspace, site: Site, asked: SiloRequest) -> pd.DataFrame:
    """The samples of the days, the product, the silo and the mill."""
    tested = current_samples(workspace, site)
    spots = spots_between(workspace, site, asked.first_day, asked.last_day)
    days = tested[site.date_column].dt.normalize()
    rows = tested[days.between(pd.Timestamp(asked.first_day), pd.Timestamp(asked.last_day))]
    rows = rows.assign(kind=sample_kinds(rows).replace(SPOT, COMPOSITE))
    if len(spots):
        rows = pd.concat([part for part in (rows, spots.assign(kind=SPOT)) if len(part)])
    labels = rows.reindex(columns=["mill", SILO]).astype("string").fillna("").assign(product=products(rows))
    for name, wanted in (("product", asked.product), ("mill", asked.mill), (SILO, asked.silo)):
        if wanted:
            key = product_key if name == "product" else str.casefold
            labels = labels[labels[name].map(key) == key(wanted)]
    if labels.empty:
        raise NotFoundError("mill_samples.no_samples", first=asked.first_day, last=asked.last_day)
    if len(made := labels["product"].unique()) > 1:
        raise InputError("mill_samples.several_products", products=map(product_name, sorted(made)))
    rows = rows.loc[labels.index]
    return rows.assign(
        day=rows[site.date_column].dt.normalize(),
        place=labels["mill"].astype(object),
        tonnes=rows.reindex(columns=[TONNAGE])[TONNAGE].astype(float),
    )


def _standing_for_their_days(rows: pd.DataFrame) -> pd.DataFrame:
    """Dispatch samples and spots test a composite's cement again, so they count only in its absence."""
    if (rows["kind"] != DISPATCH).any():
        rows = rows[rows["kind"] != DISPATCH]
    spots = rows["kind"] == SPOT
    # Where either names no mill, the day alone pairs them.
    by = [rows["day"], rows["place"]] if rows["place"].ne("").all() else [rows["day"]]
    tested = (~spots).groupby(by).transform("sum")
    of_spots = rows["tonnes"].where(spots).groupby(by).transform("sum")
    whole = (rows["tonnes"].notna() | ~spots).groupby(by).transform("all") & spots.groupby(by).transform(
        "any"
    )
    tonnes = rows["tonnes"].fillna((of_spots / tested).where(whole & ~spots))
    return rows.assign(tonnes=tonnes)[~spots | (tested == 0)]


def _with_strengths(
    workspace: Workspace, site: Site, rows: pd.DataFrame
) -> tuple[pd.DataFrame, list[Message]]:
    """A result counts as measured, and one in question at its low reading. The rest are forecast."""
    with workspace.read() as connection:
        low = low_readings(connection, site)
    low = low[low["name"] == site.target.column].set_index(KEY)["low"].reindex(rows.index).astype(float)
    measured = np.fmin(rows.reindex(columns=[site.target.column])[site.target.column].astype(float), low)
    if measured.hasnans:
        champion_of(site, site.target)
    made = forecast_rows(workspace, site, rows[measured.isna()])
    names, notes = sample_names(site, rows), []
    unsure = made.index[made["outside_range"].map(bool).astype(bool)].union(low.dropna().index)
    if len(unsure):
        notes.append(Message("mill_samples.unsure_parts", count=len(unsure), samples=names[unsure][:5]))
    strengths = {name: measured.fillna(made[name].astype(float)) for name in FORECAST}
    return rows.assign(**strengths, sample=names, product=products(rows), measured=measured.notna()), notes


def _parts(rows: pd.DataFrame) -> pd.DataFrame:
    """A day's spots at one mill share their error, so they become one part with their mean interval."""
    alone = rows.index.to_series().where(rows["kind"] != SPOT, -1)
    groups = rows.groupby([rows["day"], rows["place"], alone], sort=False)
    means = {name: groups[name].transform("mean") for name in FORECAST}
    whole = groups["tonnes"].transform("count") == groups["day"].transform("size")
    tonnes = groups["tonnes"].transform("sum").where(whole)
    parts = rows.assign(**means, tonnes=tonnes, measured=groups["measured"].transform("all"))
    return parts[groups.cumcount() == 0].sort_values("day", kind="stable")


def _tonnes(parts: pd.DataFrame, asked: SiloRequest) -> pd.Series | None:
    """None where no part has any. A day's tonnes that were asked for are split as the stored ones are."""
    if idle := [day for day, tonnes in asked.tonnes.items() if tonnes and day not in {*parts["day"].dt.date}]:
        raise InputError("mill_samples.tonnes_without_sample", day=idle[0])
    stored = parts["tonnes"]
    split = stored.where(stored.gt(0).groupby(parts["day"]).transform("all"), 1.0)
    given = parts["day"].dt.date.map(asked.tonnes).astype(float)
    tonnes = (given * split / split.groupby(parts["day"]).transform("sum")).fillna(stored)
    if tonnes.isna().all():
        return None
    if tonnes.hasnans:
        lacking = parts.loc[tonnes.isna(), "day"].dt.date.unique()
        raise InputError("mill_samples.tonnes_lacking", count=len(lacking), days=list(lacking[:5]))
    if not tonnes.sum():
        raise InputError("mill_samples.no_tonnes")
    return tonnes


def _error_memory(workspace: Workspace, site: Site, tested: pd.DataFrame) -> ErrorMemory:
    """From each sample's first forecast: the less that was known, the more the errors hang together."""
    with workspace.read() as connection:
        issued = ledger.entries(connection, site, target=site.target, in_time_only=True)
    first = issued.drop_duplicates(KEY).set_index(KEY)
    width = first["upper_mpa"] - first["lower_mpa"]
    errors = ((tested[site.target.column] - first["forecast_mpa"]) / width.where(width > 0)).dropna()
    dates = tested.loc[errors.index, site.date_column].dropna()
    return ErrorMemory.of(errors[dates.index].to_numpy(float), _days(dates))


def _days(dates: pd.Series) -> np.ndarray:
    return dates.to_numpy("datetime64[D]").astype(float)
