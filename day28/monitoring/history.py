"""A site's results and issued forecasts in one shape, for cement and for concrete alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from day28.domain.columns import Kind
from day28.domain.kinds import SiteKind
from day28.monitoring.measurands import Measurand

FORECAST, ERROR, COVERED, CONFIDENCE = "forecast_mpa", "error_mpa", "covered", "confidence"


class Arranged(NamedTuple):
    """Arrays by sample. `actual` is the strength that answers its forecast."""

    measured: dict[Measurand, np.ndarray]
    products: np.ndarray
    groups: np.ndarray
    actual: np.ndarray


@dataclass(frozen=True)
class History:
    """Both tables are in time order, with `day` (since 1970), `product`, `group` and a column a quantity.

    A group has a level of its own: a cement type from one mill, or a concrete mix.
    """

    kind: Kind
    quantities: list[Measurand]
    products: list[str]
    samples: pd.DataFrame  # also has each sample's last issued forecast, and how it fared
    daily: pd.DataFrame  # a group's median on a day, so that sampling more often raises no more alerts

    @property
    def target(self) -> Measurand:
        return next(each for each in self.quantities if each.is_target)


def build_history(
    kind: SiteKind,
    samples: pd.DataFrame,
    issued: pd.DataFrame,
    as_of: datetime,
    arrange: Callable[[pd.DataFrame], Arranged],
) -> History | None:
    """The dated samples up to `as_of`, or None where there are none."""
    if kind.date_column not in samples:
        return None
    dates = pd.to_datetime(samples[kind.date_column], cache=False).to_numpy("datetime64[D]")
    rows = np.flatnonzero(dates <= np.datetime64(as_of, "D"))
    if not len(rows):
        return None
    rows = rows[np.argsort(dates[rows], kind="stable")]
    samples, days = samples.iloc[rows], dates[rows].astype(int)
    measured, names, groups, actual = arrange(samples)
    codes, products = pd.factorize(names)
    table = pd.DataFrame(
        {"day": days, "product": codes, "group": groups}
        | {quantity.name: values for quantity, values in measured.items()}
        | _outcomes(samples.index, issued, actual),
        index=samples.index,
    )
    daily = table.groupby(["day", "group"], sort=True).median().reset_index().astype({"product": int})
    return History(kind.name, list(measured), list(products), table, daily)


def day_number(moment: date) -> int:
    return int(np.datetime64(moment, "D").astype(int))


def as_date(day: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(days=day)


def as_dates(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.to_datetime(days, unit="D")


def numeric_inputs(samples: pd.DataFrame, inputs: Iterable[str]) -> list[str]:
    return [name for name in inputs if name in samples and pd.api.types.is_numeric_dtype(samples[name])]


def _outcomes(keys: pd.Index, issued: pd.DataFrame, actual: np.ndarray) -> dict[str, np.ndarray]:
    forecast, lower, upper, confidence = np.full((4, len(keys)), np.nan)
    if len(issued):
        last = issued.sort_values(["issued_at", "stage_days"]).drop_duplicates("sample_key", keep="last")
        wanted = last.set_index("sample_key")[[FORECAST, "lower_mpa", "upper_mpa", CONFIDENCE]]
        forecast, lower, upper, confidence = wanted.reindex(keys).to_numpy(float).T
    error = actual - forecast
    covered = np.where(np.isnan(error), np.nan, (lower <= actual) & (actual <= upper))
    return {FORECAST: forecast, ERROR: error, COVERED: covered, CONFIDENCE: confidence}


def numbers(samples: pd.DataFrame, name: str) -> np.ndarray:
    if name not in samples:
        return np.full(len(samples), np.nan)
    return pd.to_numeric(samples[name]).to_numpy(float, na_value=np.nan)


def texts(samples: pd.DataFrame, name: str) -> np.ndarray:
    if name not in samples:
        return np.full(len(samples), "", dtype=object)
    return samples[name].astype("string").to_numpy(object, na_value="")
