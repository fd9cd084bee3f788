"""From named columns to the arrays that the models of pours read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED, SPECIFIED_AGE, components
from day28.domain.early_strengths import result_age
from day28.domain.pours import CAST
from day28.models.pours.maturity import early_results
from day28.models.pours.mixes import mix_keys, traits
from day28.models.table import Table

PLANT = "plant"
# The filter's cost a row grows with the square of this. Older mixes answer from their class and recipe.
_MOST_MIXES, _MOST_PLANTS = 400, 30
_UNDATED_AHEAD_DAYS = 1
_CLIP_SD = 4.0
_OWN_CLASS_SHARE = 0.75


@dataclass(frozen=True)
class Pours:
    """Strengths are in √MPa. `mix` and `plant` are -1 where new.

    `traits` are those of `mixes.traits`. `fresh` has the fresh tests and the lab's own numbers, in SDs from
    the usual ones of the mix. `early` has a column for each nominal age.
    """

    day: np.ndarray
    mix: np.ndarray
    plant: np.ndarray
    traits: np.ndarray
    fresh: np.ndarray
    final_days: np.ndarray
    early: np.ndarray
    latest_column: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Encoding:
    """`usual_traits` and `usual_fresh` have a row a mix, and a last one for a new mix.

    So has `own_class`: that of three in four of the mix's pours, or NaN where a name covers several classes.
    """

    mixes: list[str]
    labels: list[str]
    plants: list[str]
    fresh_names: list[str]
    usual_traits: np.ndarray
    own_class: np.ndarray
    usual_fresh: np.ndarray
    fresh_sd: np.ndarray
    last_day: float
    final_days: float

    @classmethod
    def of(cls, table: Table, final_days: float) -> Self:
        """From a table in time order."""
        keys = pd.Series(mix_keys(table), dtype=object)
        newest = keys.drop_duplicates(keep="last").tail(_MOST_MIXES)
        mixes, names = newest.tolist(), table.columns.get("mix_name", table.columns.get("product"))
        others = (SPECIFIED, SPECIFIED_AGE, *components(table.columns))
        fresh_names = [
            name
            for name, values in table.columns.items()
            if values.dtype.kind == "f" and not (name in others or result_age(name) or np.isnan(values).all())
        ]
        fresh = pd.DataFrame(table.numbers(fresh_names))
        usual = fresh.groupby(keys).median().reindex([*mixes, None]).fillna(fresh.median())
        deviations = (fresh - fresh.groupby(keys).transform("median")).abs()
        # One typing error must not set the scale.
        sd = (deviations.clip(upper=deviations.quantile(0.98), axis="columns") ** 2).mean() ** 0.5
        plants = pd.Series(table.columns.get(PLANT, ()), dtype=object).value_counts().index[:_MOST_PLANTS]
        known = pd.DataFrame(traits(table))
        usual_class = known[0].groupby(keys).median()
        share = known[0].eq(keys.map(usual_class)).where(known[0].notna()).astype(float).groupby(keys).mean()
        return cls(
            mixes,
            [(names is not None and names[row]) or "" for row in newest.index],
            plants.tolist(),
            fresh_names,
            known.groupby(keys).last().reindex([*mixes, None]).to_numpy(),
            usual_class.where(share >= _OWN_CLASS_SHARE).reindex([*mixes, None]).to_numpy(),
            usual.to_numpy(),
            sd.where(sd > 0, np.inf).to_numpy(),
            float(np.nanmax(days_of(table), initial=0)),
            final_days,
        )

    def pours(self, table: Table) -> Pours:
        """A row that names a known mix need not repeat its class or recipe."""
        mix = _codes(mix_keys(table), self.mixes)
        given, days = traits(table), days_of(table)
        given = np.where(np.isnan(given), self.usual_traits[mix], given)
        # A mix is no stronger for being sold at a higher strength.
        given[:, 0] = np.fmin(given[:, 0], self.own_class[mix])
        fresh = np.nan_to_num((table.numbers(self.fresh_names) - self.usual_fresh[mix]) / self.fresh_sd)
        ages = table.numbers([SPECIFIED_AGE])[:, 0]
        final_days = np.where(ages > 0, ages, self.final_days)
        return Pours(
            np.where(np.isnan(days), self.last_day + _UNDATED_AHEAD_DAYS, days),
            mix,
            _codes(list(table.columns.get(PLANT, [None] * table.size)), self.plants),
            given,
            fresh.clip(-_CLIP_SD, _CLIP_SD),
            final_days,
            *early_results(table, final_days),
        )


def days_of(table: Table) -> np.ndarray:
    """Days since 1970, and NaN without a date."""
    dates = table.columns.get(CAST, np.full(table.size, np.datetime64("NaT", "s")))
    return np.where(np.isnat(dates), np.nan, dates.astype("datetime64[D]").astype(float))


def dated(table: Table) -> Table:
    """An undated row takes the date of the row before it. A log without any counts as one pour a day."""
    days = pd.Series(days_of(table)).ffill().bfill().fillna(pd.Series(np.arange(table.size, dtype=float)))
    dates = days.to_numpy("int64").astype("datetime64[D]").astype("datetime64[s]")
    return replace(table, columns=table.columns | {CAST: dates})


def _codes(names: Sequence[str | None], known: list[str]) -> np.ndarray:
    places: dict[str | None, int] = {name: place for place, name in enumerate(known)}
    return np.array([places.get(name, -1) for name in names], dtype=int)
