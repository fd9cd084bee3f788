"""Spots, forecast when they are asked for and averaged by shift. None of this enters the ledger."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, SAMPLE_KIND, describe
from day28.domain.errors import InputError
from day28.domain.messages import Text
from day28.domain.products import products
from day28.domain.shifts import shift_starts
from day28.domain.unfamiliar import unfamiliar
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.far_outside import far_outside
from day28.operations.forecasting.knowledge import for_forecast
from day28.operations.sites.limits import breaches, limits_mpa
from day28.operations.sites.naming import sample_names
from day28.operations.sites.recall import current_samples, remembered
from day28.storage import results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

FORECAST = ["forecast_mpa", "lower_mpa", "upper_mpa"]
USUAL_DAYS, MOST_DAYS = 3, 92
_SHOWN = ("blaine_m2_kg", "residue_", "so3_pct", "loi_pct")


@dataclass(frozen=True)
class Spot:
    """`bad` if it is at risk, outside a limit for single results, or far outside its product's samples."""

    key: int
    sample: str
    sampled_at: datetime
    forecast_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    probability_below: float | None
    bad: bool
    warning: Text | None


@dataclass(frozen=True)
class Shift:
    """The means of a product's spots. They share most of their error, so the interval is not narrowed."""

    start: datetime
    product: str
    mill: str
    forecast_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    limit_mpa: float | None
    inputs: dict[str, float | None]
    spots: list[Spot]

    @property
    def bad_spots(self) -> list[Spot]:
        return [spot for spot in self.spots if spot.bad]


def require_mill(site: Site) -> None:
    if not describe(SAMPLE_KIND, site.kind):
        raise InputError("mill_samples.no_mill", site=site.name)


def forecast_rows(workspace: Workspace, site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """The champion's forecasts of stored samples as they stand. Without a champion they are empty."""
    if rows.empty or not site.champion:
        blank = pd.DataFrame(np.nan, rows.index, [*FORECAST, "probability_below"])
        return blank.assign(limit_mpa=limits_mpa(site, rows), outside_range=[[]] * len(rows))
    # Only here, since forecasting brings scikit-learn with it.
    from day28.operations.forecasting.forecast import forecast_inputs, what_if

    with workspace.read() as connection:
        known = for_forecast(connection, site, rows)
    return what_if(site, load_champion(workspace, site), forecast_inputs(site, known))


def spots_between(workspace: Workspace, site: Site, first: date, last: date) -> pd.DataFrame:
    """The spots of these days. Where a plant makes one product, those that name none are of it."""
    with workspace.read() as connection:
        spots = results.spots(connection, site)
    if spots.empty or site.date_column not in spots:
        return spots.iloc[:0].assign(**{site.date_column: pd.to_datetime([])})
    spots = spots[spots[site.date_column].dt.normalize().between(pd.Timestamp(first), pd.Timestamp(last))]
    made = products(current_samples(workspace, site)).unique()
    if len(made) == 1 and made[0]:
        spots = spots.assign(**{CEMENT_TYPE: products(spots).replace("", made[0])})
    return spots


@remembered(64)
def judged_spots(workspace: Workspace, site: Site, first: date, last: date) -> pd.DataFrame:
    """The spots of these days, oldest first, with their forecasts and what is wrong with each."""
    spots = spots_between(workspace, site, first, last).sort_values(site.date_column, kind="stable")
    if spots.empty:
        return spots
    tested = current_samples(workspace, site).sort_values(site.date_column, kind="stable")
    inputs = [name for name in spots.select_dtypes("number") if site.is_input(name) and name in tested]
    broken = breaches(site, spots).groupby(KEY)["column"].agg(list).to_dict()
    made = forecast_rows(workspace, site, spots)
    table = spots.assign(
        **made[[*FORECAST, "limit_mpa", "probability_below", "outside_range"]],
        sample=sample_names(site, spots),
        product=products(spots),
        mill=spots.reindex(columns=["mill"])["mill"].astype("string").fillna("").astype(object),
        far_outside=far_outside(spots, tested[tested[site.target.column].notna()], inputs),
        outside_limits=[broken.get(key, []) for key in spots.index],
        at_risk=made["probability_below"] >= site.settings.notify_risk,
    )
    return table.assign(bad=table["at_risk"] | table[["far_outside", "outside_limits"]].map(bool).any(axis=1))


def newest_spot_day(workspace: Workspace, site: Site, today: date) -> date | None:
    with workspace.read() as connection:
        times = results.spots(connection, site).reindex(columns=[site.date_column])[site.date_column].dropna()
    return min(times.max().date(), today) if len(times) else None


def spots_by_shift(
    workspace: Workspace, site: Site, today: date, days: int = USUAL_DAYS, last: date | None = None
) -> list[Shift]:
    """The shifts that began in some days up to the `last`, by default the newest spot's. Newest first."""
    require_mill(site)
    if not 1 <= days <= MOST_DAYS:
        raise InputError("mill_samples.too_many_days", most=MOST_DAYS)
    if not (newest := newest_spot_day(workspace, site, today)):
        return []
    last = min(last or newest, newest)
    if last.year < 1900:
        return []
    first = last - timedelta(days - 1)
    # A night shift ends on the next day.
    spots = judged_spots(workspace, site, first - timedelta(1), last + timedelta(1))
    if spots.empty:
        return []
    starts = shift_starts(spots[site.date_column], site.settings.shifts)
    ongoing = (starts == starts.max()) & (last == newest)
    spots = spots.assign(start=starts)[starts.dt.date.between(first, last) | ongoing]
    shown = [name for name in spots if name.startswith(_SHOWN) and spots[name].notna().any()]
    shifts = [
        Shift(
            start.to_pydatetime(),
            product,
            mill,
            **{name: _number(own[name].mean()) for name in (*FORECAST, "limit_mpa")},
            inputs={name: _number(own[name].mean()) for name in shown},
            spots=[_spot(site, int(key), row) for key, row in own.to_dict("index").items()],
        )
        for (start, product, mill), own in spots.groupby(["start", "product", "mill"])
    ]
    return sorted(shifts, key=lambda shift: shift.start, reverse=True)


def _spot(site: Site, key: int, row: dict[str, Any]) -> Spot:
    return Spot(
        key,
        row["sample"],
        row[site.date_column].to_pydatetime(),
        **{name: _number(row[name]) for name in (*FORECAST, "probability_below")},
        bad=bool(row["bad"]),
        warning=unfamiliar(row["outside_range"], site.kind) if row["outside_range"] else None,
    )


def _number(value: float) -> float | None:
    return None if pd.isna(value) else round(float(value), 3)
