"""A site's results and issued forecasts in one shape, for cement and for concrete alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    CEMENT_TARGET,
    DATE,
    STRENGTH,
    TARGET,
    TARGET_AGE_DAYS,
    Kind,
    age_when_known,
    components,
    describe,
    label,
)
from day28.domain.mixes import has_recipe, mix_ids

FORECAST, ERROR, COVERED, CONFIDENCE = "forecast_mpa", "error_mpa", "covered", "confidence"
# Batching plants weigh to about 2% of a target, and the water moves with the moisture of the sand.
_WEIGHING_SHARE, _WEIGHING_KG_M3 = 0.05, 1.0
_MOST_RECIPES = 500


@dataclass(frozen=True)
class Quantity:
    """Something measured, and the age at which it is."""

    kind: Kind
    column: str
    age_days: float

    @property
    def name(self) -> str:
        """Its column in the history: concrete's one strength column is split by age."""
        return f"strength_{self.age_days:g}d_mpa" if self.kind == "concrete" else self.column

    @property
    def label(self) -> str:
        return f"{self.age_days:g}-day strength" if self.kind == "concrete" else label(self.column, self.kind)

    @property
    def unit(self) -> str:
        column = describe(self.column, self.kind)
        return column.unit if column else ""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def is_strength(self) -> bool:
        return self.age_days > 0

    @property
    def is_target(self) -> bool:
        return self.age_days == TARGET_AGE_DAYS


@dataclass(frozen=True)
class History:
    """Both tables are in time order, with `day` (since 1970), `product`, `group` and a column a quantity.

    A group has a level of its own: a cement type from one mill, or a concrete mix.
    """

    kind: Kind
    quantities: list[Quantity]
    products: list[str]
    samples: pd.DataFrame  # also has each sample's last issued forecast, and how it fared
    daily: pd.DataFrame  # a group's median on a day, so that sampling more often raises no more alerts

    @property
    def target(self) -> Quantity:
        return Quantity(self.kind, TARGET[self.kind], TARGET_AGE_DAYS)


def history(
    kind: Kind, samples: pd.DataFrame, issued: pd.DataFrame, inputs: Iterable[str], as_of: datetime
) -> History | None:
    """The dated samples up to `as_of`, or None where there are none."""
    if DATE[kind] not in samples:
        return None
    dates = pd.to_datetime(samples[DATE[kind]], cache=False).to_numpy("datetime64[D]")
    rows = np.flatnonzero(dates <= np.datetime64(as_of, "D"))
    if not len(rows):
        return None
    rows = rows[np.argsort(dates[rows], kind="stable")]
    samples, days = samples.iloc[rows], dates[rows].astype(int)
    arrange = _cement if kind == "cement" else _concrete
    measured, names, groups, actual = arrange(samples, list(inputs))
    codes, products = pd.factorize(names)
    table = pd.DataFrame(
        {"day": days, "product": codes, "group": groups}
        | {quantity.name: values for quantity, values in measured.items()}
        | _outcomes(samples.index, issued, actual),
        index=samples.index,
    )
    daily = table.groupby(["day", "group"], sort=True).median().reset_index().astype({"product": int})
    return History(kind, list(measured), list(products), table, daily)


def day_number(moment: date) -> int:
    return int(np.datetime64(moment, "D").astype(int))


def as_date(day: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(days=day)


def as_dates(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.to_datetime(days, unit="D")


def numeric_inputs(samples: pd.DataFrame, inputs: Iterable[str]) -> list[str]:
    return [name for name in inputs if name in samples and pd.api.types.is_numeric_dtype(samples[name])]


_Arranged = tuple[dict[Quantity, np.ndarray], np.ndarray, np.ndarray, np.ndarray]
"""By sample: each quantity, the product, the group, and the 28-day strength that answers a forecast."""


def _cement(samples: pd.DataFrame, inputs: list[str]) -> _Arranged:
    measured = {
        Quantity("cement", name, age_when_known(name)): _numbers(samples, name)
        for name in [*numeric_inputs(samples, inputs), CEMENT_TARGET]
    }
    types, mills = (_texts(samples, name) for name in ("cement_type", "mill"))
    groups = pd.factorize(pd.factorize(types)[0] * len(samples) + pd.factorize(mills)[0])[0]
    return measured, types, groups, _numbers(samples, CEMENT_TARGET)


def _concrete(tests: pd.DataFrame, inputs: list[str]) -> _Arranged:
    ages, strength = _numbers(tests, AGE), _numbers(tests, STRENGTH)
    ages = np.where(ages >= 1, ages.round(), ages)
    usual = pd.Series(ages[ages < TARGET_AGE_DAYS]).value_counts().index[:6]
    measured = {
        Quantity("concrete", STRENGTH, float(age)): np.where(ages == age, strength, np.nan)
        for age in [*sorted(usual), TARGET_AGE_DAYS]
    }
    # Tests without a recipe go by their product, so that strength classes are not pooled.
    unknown, products = ~has_recipe(tests).to_numpy(), _texts(tests, "product")
    mixes = pd.factorize(np.where(unknown, -1 - pd.factorize(products)[0], mix_ids(tests)))[0]
    masses = components(tests.columns)
    recipes = tests[masses].to_numpy(float, na_value=0.0)[np.unique(mixes, return_index=True)[1]]
    words = [label(name, "concrete").lower() for name in masses]
    names = [
        "the mix of " + ", ".join(f"{word} {mass:g}" for word, mass in zip(words, row, strict=True) if mass)
        for row in recipes.round(1)
    ]
    # A forecast is issued for a batch, under the key of any one of its tests.
    conditions = [tests[name].to_numpy() for name in inputs if name in tests and name not in (AGE, *masses)]
    batches = pd.Series(np.where(ages == TARGET_AGE_DAYS, strength, np.nan)).groupby(
        [mixes, tests[DATE["concrete"]].to_numpy(), *conditions], dropna=False
    )
    named = np.where(unknown, products, np.array(names, dtype=object)[_as_designed(recipes)[mixes]])
    named = np.where((own_names := _texts(tests, "mix_name")) == "", named, own_names)
    return measured, named, pd.factorize(named)[0], batches.transform("mean").to_numpy()


def _as_designed(recipes: np.ndarray) -> np.ndarray:
    """For each recipe, the first that it equals but for weighing."""
    firsts, left = np.arange(len(recipes)), np.arange(len(recipes))
    for _ in range(_MOST_RECIPES):
        if not len(left):
            break
        first = recipes[left[0]]
        same = (np.abs(recipes[left] - first) <= np.maximum(_WEIGHING_SHARE * first, _WEIGHING_KG_M3)).all(1)
        firsts[left[same]] = left[0]
        left = left[~same]
    return firsts


def _outcomes(keys: pd.Index, issued: pd.DataFrame, actual: np.ndarray) -> dict[str, np.ndarray]:
    forecast, lower, upper, confidence = np.full((4, len(keys)), np.nan)
    if len(issued):
        last = issued.sort_values(["issued_at", "stage_days"]).drop_duplicates("sample_key", keep="last")
        wanted = last.set_index("sample_key")[[FORECAST, "lower_mpa", "upper_mpa", CONFIDENCE]]
        forecast, lower, upper, confidence = wanted.reindex(keys).to_numpy(float).T
    error = actual - forecast
    covered = np.where(np.isnan(error), np.nan, (lower <= actual) & (actual <= upper))
    return {FORECAST: forecast, ERROR: error, COVERED: covered, CONFIDENCE: confidence}


def _numbers(samples: pd.DataFrame, name: str) -> np.ndarray:
    if name not in samples:
        return np.full(len(samples), np.nan)
    return pd.to_numeric(samples[name]).to_numpy(float, na_value=np.nan)


def _texts(samples: pd.DataFrame, name: str) -> np.ndarray:
    if name not in samples:
        return np.full(len(samples), "", dtype=object)
    return samples[name].astype("string").to_numpy(object, na_value="")
