"""Batches that failed: what they must not teach a model about their mix, and what it keeps of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SAMPLE_ID, components
from day28.domain.early_strengths import early_column, result_age
from day28.domain.errors import InputError
from day28.domain.kinds import CONCRETE
from day28.domain.mixes import recipe_ids
from day28.models.concrete.extrapolation import tested_range
from day28.models.concrete.results import Results
from day28.models.formats import read_json, write_json
from day28.models.table import Rows, Table, as_table

# Batches are of one mix within these shares of each component's greatest mass and each descriptor's range.
_WEIGHING, _DESCRIBING = 0.02, 0.2
_MIN_PEERS = 6
# A failure lies under its mix's lower quartile by this factor, and by this many interquartile ranges.
_FAILED_FACTOR, _FAILED_RANGES = 0.75, 3


def failed_results(results: Results) -> np.ndarray:
    """Which lie far under the other results of their mix at that age. Over a quarter of them never do."""
    if len(results) < _MIN_PEERS:
        return np.zeros(len(results), dtype=bool)
    table, days = results.table, results.table.columns[AGE]
    masses, described = table.numbers(results.components), table.numbers(list(results.descriptors))
    described = np.where(np.isnan(described), list(results.descriptors.values()), described)
    steps = np.concatenate([_WEIGHING * masses.max(axis=0), _DESCRIBING * np.ptp(described, axis=0)])
    mix = recipe_ids(np.hstack([masses, described]) / np.where(steps > 0, steps, 1))
    _, group, size = np.unique([mix, np.log(days).round(1)], axis=1, return_inverse=True, return_counts=True)
    if size.max() < _MIN_PEERS:
        return np.zeros(len(results), dtype=bool)
    level = np.log(results.strength + 1) - np.log(tested_range(results, table).law_mpa(table, days) + 1)
    low, high = (pd.Series(level).groupby(group).quantile(share).to_numpy()[group] for share in (0.25, 0.75))
    reach = np.maximum(-np.log(_FAILED_FACTOR), _FAILED_RANGES * (high - low))
    return (size[group] >= _MIN_PEERS) & (level < low - reach)


@dataclass(frozen=True)
class WeakBatches:
    """The early strengths of the weak batches that had no later result, by their `inputs` and name."""

    inputs: list[str] = field(default_factory=list)
    early: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Results, names: np.ndarray, is_weak: Callable[[Table], np.ndarray]) -> Self:
        table, days = results.table, results.table.columns[AGE]
        if not (days < CONCRETE.target.age_days).any():
            return cls()
        inputs = [name for name in table.columns if name != AGE]
        recipes = _recipes(table, inputs)
        tests = pd.DataFrame({"batch": recipes + names, "days": days.round(2), "mpa": results.strength})
        tests = tests[tests.groupby("batch")["days"].transform("max") < CONCRETE.target.age_days]
        if tests.empty:
            return cls()
        means = tests.pivot_table("mpa", "batch", "days").rename(columns=early_column)
        first = tests.reset_index().groupby("batch")["index"].min()[means.index].to_numpy()
        columns = table.take(first).columns
        weak = is_weak(Table(columns | {name: means[name].to_numpy() for name in means}, len(first)))
        batches = pd.Series(names).groupby(recipes).nunique()
        early = {}
        for row, (batch, strengths) in zip(first[weak], means[weak].iterrows(), strict=True):
            early[batch] = strengths.dropna().to_dict()
            # The only batch of a recipe needs no name.
            if batches[recipes[row]] == 1:
                early[recipes[row]] = early[batch]
        return cls(inputs, early)

    def filled_in(self, table: Table, names: np.ndarray) -> Table:
        """With the early strengths of these batches, where a row gives none."""
        columns = dict(table.columns)
        given = ~np.isnan(table.numbers([name for name in columns if result_age(name)])).all(axis=1)
        batches = pd.Series(_recipes(table, self.inputs) + names)
        found = batches[~given & batches.isin(self.early)]
        for name, strengths in pd.DataFrame([self.early[each] for each in found], found.index).items():
            columns[name] = table.numbers([name])[:, 0]
            columns[name][found.index] = strengths
        return Table(columns, table.size)

    def write(self, folder: Path) -> None:
        write_json(folder, "weak_batches", vars(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A model that an earlier version saved has no such file."""
        return cls(**read_json(folder, "weak_batches")) if (folder / "weak_batches.json").exists() else cls()


def _recipes(table: Table, inputs: list[str]) -> np.ndarray:
    values = table.numbers(inputs)
    values[np.isnan(values) & np.isin(inputs, components(inputs))] = 0
    return np.array([repr(row) for row in values.round(3).tolist()], dtype=object)


def batch_names(X: Rows) -> np.ndarray:
    """What tells each row's batch from others of its recipe: its cast date, or else its id, or nothing."""
    names = np.full(len(X), "", dtype=object)
    for column in (SAMPLE_ID, CONCRETE.date_column):
        # Concrete's models need no date, so one that cannot be read is no fault.
        with suppress(InputError):
            for values in as_table(X, "concrete", [column]).columns.values():
                names = np.where(pd.isna(values), names, values.astype(str).astype(object))
    return names
