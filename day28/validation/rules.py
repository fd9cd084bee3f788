"""A site's named expectations, generated from the column catalogue for the columns that it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, DATE, STRENGTH, WATER, Column, Kind, components, describe, label
from day28.validation import slips
from day28.validation.strengths import product_codes, strengths_of
from day28.validation.suite import Row, Rule

EARLIEST_YEAR = 1900
PLAUSIBLE_MASS_KG_M3 = (1700, 2900)
EARLY_SHARE_OF_AGE = 0.04
_DAY = pd.Timedelta(days=1)
_PLANNED_AHEAD = 366 * _DAY
_FEWEST_FOR_HABIT = 20
_SPREADS_TO_UNUSUAL = 3
_SCATTER_OF_CONCRETE = 0.1


def impossible(column: Column, value: str) -> str:
    low, high = column.possible or (-np.inf, np.inf)
    return f"{column.label} of {value} {column.unit} is impossible (possible: {low:g} to {high:g})"


def earliest_age(age_days: pd.Series) -> pd.Series:
    """How old a sample must be, in days, before its strength at `age_days` can exist."""
    return age_days - np.maximum(1, EARLY_SHARE_OF_AGE * age_days)


@dataclass(frozen=True)
class Rules:
    """The rules for the `wanted` samples. The others show what is usual. Times are the site's, naive."""

    samples: pd.DataFrame
    wanted: pd.Index
    arrived: pd.DataFrame
    kind: Kind
    now: datetime

    def __iter__(self) -> Iterator[Rule]:
        """The first rule that a cell breaks gives its reason."""
        yield from self._possible_values()
        if DATE[self.kind] in self.samples:
            yield from self._dates()
            yield self._due()
        yield self._slips()
        yield from self._cement() if self.kind == "cement" else self._concrete()
        yield self._habits()

    @cached_property
    def _columns(self) -> list[Column]:
        numbers = self.samples.select_dtypes("number")
        return [column for name in numbers if (column := describe(name, self.kind)) and column.possible]

    @cached_property
    def _numbers(self) -> pd.DataFrame:
        return self.samples[[each.name for each in self._columns]].astype(float)

    @cached_property
    def _sound(self) -> pd.DataFrame:
        """Checks across columns see possible values only, so that one typing error blames one cell."""
        limits, values = np.array([each.possible for each in self._columns]).reshape(-1, 2), self._numbers
        return values.where((values.to_numpy() >= limits[:, 0]) & (values.to_numpy() <= limits[:, 1]))

    @cached_property
    def _products(self) -> np.ndarray:
        return product_codes(self.samples, self.kind)

    @cached_property
    def _strengths(self) -> pd.DataFrame:
        table = strengths_of(self.samples, self._sound, self._columns, self._products, self.kind)
        expected = slips.expected_strengths(table, self.kind)
        table["expected"], table["times_expected"] = expected, table["value"] / expected
        return table.join(slips.likely_readings(table, expected))

    @cached_property
    def _entered(self) -> pd.Series:
        """When each of the strengths was first entered."""
        cells = self._strengths
        entered = pd.Series(self.now, cells.index, dtype="datetime64[ns]")
        for name, times in self.arrived.items():
            own = cells.loc[cells["name"] == name, "key"]
            entered[own.index] = pd.to_datetime(times).reindex(own).fillna(self.now).to_numpy()
        return entered

    def _of_wanted(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with one row a sample, or with a column `key`, as a rule takes it."""
        if "key" not in table:
            table = table.rename_axis("key").reset_index()
        everyone = len(self.wanted) == len(self.samples)
        return table if everyone else table[table["key"].isin(self.wanted)].reset_index(drop=True)

    def _possible_values(self) -> Iterator[Rule]:
        table = self._of_wanted(self._numbers)
        for each in self._columns:
            low, high = each.possible or (-np.inf, np.inf)
            title = f"{each.label} is possible: {low:g} to {high:g} {each.unit}"
            reason = partial(_impossible, each)
            yield Rule(title, "quarantined", reason, table, each.name, (low, high), blamed=(each.name,))

    def _dates(self) -> Iterator[Rule]:
        # Only a mix without results may be planned ahead. A day's grace covers an unset time zone.
        date = DATE[self.kind]
        unmeasured = self.now + (_PLANNED_AHEAD if self.kind == "concrete" else 0 * _DAY)
        first_result = self._entered.groupby(self._strengths["key"]).min().reindex(self.samples.index)
        dates = self.samples[[date]].assign(latest_date=first_result.fillna(unmeasured) + _DAY)
        table = self._of_wanted(dates)
        yield Rule(
            f"The date is not before {EARLIEST_YEAR}",
            "quarantined",
            lambda _: f"the date lies before {EARLIEST_YEAR}",
            table,
            date,
            (datetime(EARLIEST_YEAR, 1, 1), None),
            blamed=(date,),
        )
        yield Rule(
            "The date is not in the future" + (", but for a planned mix" if self.kind == "concrete" else ""),
            "quarantined",
            lambda row: f"the date {row[date]:%Y-%m-%d} lay in the future when it was entered",
            table,
            "latest_date",
            above=date,
            blamed=(date,),
        )

    def _due(self) -> Rule:
        table = self._of_wanted(self._strengths[["key", "name", "age"]].assign(entered=self._entered))
        table["date"] = self.samples[DATE[self.kind]].reindex(table["key"]).to_numpy()
        table["age_when_entered"] = (table["entered"] - table["date"]) / _DAY
        table["earliest_age"] = earliest_age(table["age"])
        title = f"Each strength was due when it was first entered, within a day or {EARLY_SHARE_OF_AGE:.0%}"
        return Rule(title, "quarantined", _not_due, table, "age_when_entered", above="earliest_age")

    def _slips(self) -> Rule:
        low, high = slips.BELIEVABLE
        title = f"Each strength is 1/{1 / low:g} to {high:g} times what its product or its sample suggests"
        table = self._of_wanted(self._strengths)
        return Rule(title, "flagged", partial(_slipped, self.kind), table, "times_expected", (low, high))

    def _cement(self) -> Iterator[Rule]:
        table = self._of_wanted(self._sound)
        sets = ("final_set_min", "initial_set_min")
        reason = _worded("final set ({0:g} min) cannot come before initial set ({1:g} min)", *sets)
        title = "Final set does not come before initial set"
        yield Rule(title, "quarantined", reason, table, sets[0], above=sets[1], blamed=sets)
        strengths = [each for each in self._columns if each.name.startswith("compressive_")]
        for each in strengths:
            pair = (each.name, each.name.replace("compressive", "flexural"))
            reason = _worded(f"{each.label} ({{0:g}} MPa) must exceed the flexural ({{1:g}} MPa)", *pair)
            title = f"{each.label} exceeds the flexural"
            yield Rule(
                title, "quarantined", reason, table, pair[0], above=pair[1], or_equal=False, blamed=pair
            )
        table = self._of_wanted(self._without_slips[[each.name for each in strengths]])
        for early, late in combinations(sorted(strengths, key=lambda each: each.age_days), 2):
            pair = (late.name, early.name)
            falls = (
                f"strength falls from {{1:g}} MPa on day {early.age_days} to {{0:g}} on day {late.age_days}"
            )
            title = f"Strength does not fall from day {early.age_days} to day {late.age_days}"
            yield Rule(title, "flagged", _worded(falls, *pair), table, pair[0], above=pair[1], blamed=pair)

    def _concrete(self) -> Iterator[Rule]:
        tests = self._strengths
        tests = tests[tests["possible"] & tests["likely"].isna()].set_index("key")
        means = tests.groupby(["specimens", "age"])["value"].mean()
        before = means.groupby("specimens").shift().rename("before")
        figures = {
            "total_kg_m3": self._sound[components(self._sound)].sum(axis="columns", min_count=2),
            "gain": tests["value"] / tests.join(before, on=["specimens", "age"])["before"],
        }
        table = self._of_wanted(pd.DataFrame(figures, index=self.samples.index))
        title = "The mix weighs {} to {} kg/m³".format(*PLAUSIBLE_MASS_KG_M3)
        reason = _worded(
            "the mix weighs {0:.0f} kg/m³; a component may be missing, or counted twice", "total_kg_m3"
        )
        yield Rule(title, "flagged", reason, table, "total_kg_m3", PLAUSIBLE_MASS_KG_M3, blamed=(WATER,))
        title = f"Strength does not fall with age by more than {_SCATTER_OF_CONCRETE:.0%}"
        reason = _worded("strength falls to {0:.0%} of this mix's at the age before", "gain")
        yield Rule(
            title,
            "flagged",
            reason,
            table,
            "gain",
            (1 - _SCATTER_OF_CONCRETE, None),
            blamed=(STRENGTH,),
        )

    @cached_property
    def _without_slips(self) -> pd.DataFrame:
        sound = self._sound.copy()
        for name, slipped in self._strengths.dropna(subset="likely").groupby("name"):
            sound.loc[slipped["key"], name] = np.nan
        return sound

    def _habits(self) -> Rule:
        """Far outside the product's own range. Quantiles, since mills and seasons make several humps."""
        sound = self._without_slips.drop(columns=AGE, errors="ignore")
        parts = [(sound, self._products)]
        if STRENGTH in sound:
            series = self._strengths.set_index("key")["series"].reindex(sound.index, fill_value=-1)
            parts = [(sound.pop(STRENGTH).to_frame(), series.to_numpy()), *parts]
        wanted = sound.index.isin(self.wanted)
        table = pd.concat(
            [_against_usual(values, groups, wanted) for values, groups in parts], ignore_index=True
        )
        title = f"Each value is within {_SPREADS_TO_UNUSUAL} times the width of its product's usual range"
        reason = partial(_unusual, self.kind)
        return Rule(title, "flagged", reason, table, "widths_outside_usual", (None, _SPREADS_TO_UNUSUAL))


def _against_usual(values: pd.DataFrame, groups: np.ndarray, wanted: np.ndarray) -> pd.DataFrame:
    """One row a wanted value that has a usual range: its group's 5th to 95th percentile."""
    numbers = values.to_numpy()
    low, high = np.full((2, *numbers.shape), np.nan)
    for rows in pd.Series(groups).groupby(groups).indices.values():
        if len(rows) >= _FEWEST_FOR_HABIT and wanted[rows].any():
            own = numbers[rows]
            known = np.flatnonzero((~np.isnan(own)).sum(axis=0) >= _FEWEST_FOR_HABIT)
            if len(known):
                bounds = np.nanquantile(own[:, known], [0.05, 0.95], axis=0, method="nearest")
                low[np.ix_(rows, known)], high[np.ix_(rows, known)] = bounds
    judged = (high > low) & ~np.isnan(numbers) & wanted[:, None]
    row, column = np.nonzero(judged)
    value, low, high = numbers[judged], low[judged], high[judged]
    widths = np.maximum(low - value, value - high) / (high - low)
    # A steady value cannot fall by three widths before it reaches 0, but it can by a slipped decimal point.
    widths[(high < 2 * low) & (value < low / 4)] += _SPREADS_TO_UNUSUAL
    return pd.DataFrame(
        {
            "key": values.index.to_numpy()[row],
            "name": values.columns.to_numpy()[column],
            "value": value,
            "low": low,
            "high": high,
            "widths_outside_usual": widths,
        },
        copy=False,
    )


def _worded(sentence: str, *columns: str) -> "partial[str]":
    return partial(_filled, sentence, columns)


def _filled(sentence: str, columns: tuple[str, ...], row: Row) -> str:
    return sentence.format(*(row[name] for name in columns))


def _impossible(column: Column, row: Row) -> str:
    return impossible(column, f"{row[column.name]:g}")


def _not_due(row: Row) -> str:
    due = row["date"].date() + pd.Timedelta(days=row["age"]).to_pytimedelta()
    return f"a {row['age']:g}-day strength could not exist when it was entered: it is due on {due:%Y-%m-%d}"


def _slipped(kind: Kind, row: Row) -> str:
    cause = "a slipped decimal point" if row["slip"] == slips.DECIMAL_POINT else row["slip"]
    return (
        f"{label(row['name'], kind)} of {row['value']:g} MPa, where about {row['expected']:.3g} is expected, "
        f"looks like {cause}: {row['likely']:.3g} MPa"
    )


def _unusual(kind: Kind, row: Row) -> str:
    column = describe(row["name"], kind)
    assert column
    usual = f"{row['low']:g} to {row['high']:g}"
    return f"{column.label} of {row['value']:g} {column.unit} is far from the usual {usual}"
