"""The model that a site of pours serves: its pours' and, where it has recipes, theirs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SPECIFIED_AGE
from day28.domain.mixes import has_recipe
from day28.models.base import Attribution
from day28.models.concrete import ConcreteRegressor
from day28.models.distributions import Distribution
from day28.models.formats import read_json, write_json
from day28.models.pours.encoding import days_of
from day28.models.pours.regressor import PourRegressor
from day28.models.table import Rows, Table


class ProductionRegressor(PourRegressor):
    """A question about a recipe goes to `recipes_`: one at another age than the specified, or one with
    neither a date nor a known mix. Without that model, a row's `age_days` stands for its specified age.

    `recipes_hash_` names the tests that it learned from.
    """

    stored_as: ClassVar[str] = "production"
    recipes_: ConcreteRegressor | None = None
    recipes_hash_ = ""

    def with_recipes(self, model: ConcreteRegressor, data_hash: str) -> Self:
        self.recipes_, self.recipes_hash_ = model, data_hash
        self.inputs_ = sorted({*self.inputs_, *model.inputs_})
        return self

    @property
    def of_recipes(self) -> ConcreteRegressor | None:
        return self.recipes_

    def _wanted(self, X: Rows) -> list[str]:
        recipes = self.recipes_._wanted(X) if self.recipes_ else []
        return list(dict.fromkeys([*super()._wanted(X), AGE, *recipes]))

    def _parts(self, table: Table) -> tuple[np.ndarray, Table, Table | None]:
        """Which rows ask about a recipe, the others as pours, and those as the recipes' model reads them."""
        age, specified = table.numbers([AGE, SPECIFIED_AGE]).T
        specified = np.where(specified > 0, specified, self.model_.encoding.final_days)
        age = np.where(np.isnan(age), specified, age)
        pours = replace(table, columns=table.columns | {SPECIFIED_AGE: age})
        asked = np.zeros(table.size, dtype=bool)
        if self.recipes_:
            asked = (age != specified) | (np.isnan(days_of(table)) & (self._pours(table).mix < 0))
        if not (self.recipes_ and asked.any()):
            return asked, pours, None
        rows = pd.DataFrame(table.columns | {AGE: age})
        asked &= has_recipe(rows).to_numpy()
        return asked, pours.take(~asked), self.recipes_._table(rows[asked]) if asked.any() else None

    def _centre(self, table: Table) -> np.ndarray:
        return self._distribution(table).centre

    def _assess(self, table: Table) -> tuple[Distribution, list[list[str]]]:
        asked, pours, mixes = self._parts(table)
        if not (self.recipes_ and mixes):
            return super()._assess(pours)
        (of_pours, outside), (of_mixes, others) = super()._assess(pours), self.recipes_._assess(mixes)
        each = iter(outside), iter(others)
        return _Interleaved(asked, of_pours, of_mixes), [next(each[row]) for row in asked.tolist()]

    def _attribute(self, table: Table) -> Attribution:
        asked, pours, mixes = self._parts(table)
        parts = [(~asked, super()._attribute(pours))] if pours.size else []
        if self.recipes_ and mixes:
            parts.append((asked, self.recipes_._attribute(mixes)))
        names = sorted({name for _, part in parts for name in part.names})
        values, base = np.zeros((table.size, len(names))), np.zeros(table.size)
        for rows, part in parts:
            values[np.ix_(rows, np.searchsorted(names, part.names))] = part.values
            base[rows] = part.base
        return Attribution(names, values, base)

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        write_json(folder, "production", {"recipes_hash": self.recipes_hash_})
        if self.recipes_:
            self.recipes_.save(folder / "recipes")

    def _read(self, folder: Path) -> None:
        super()._read(folder)
        self.recipes_hash_ = read_json(folder, "production")["recipes_hash"]
        self.recipes_ = ConcreteRegressor.load(folder / "recipes") if self.recipes_hash_ else None


@dataclass(frozen=True)
class _Interleaved:
    """`second` has the rows that are `chosen`, and `first` the others."""

    chosen: np.ndarray
    first: Distribution
    second: Distribution

    @property
    def centre(self) -> np.ndarray:
        return self._joined(self.first.centre, self.second.centre)

    def quantile(self, level: float) -> np.ndarray:
        return self._joined(self.first.quantile(level), self.second.quantile(level))

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        strength = np.broadcast_to(strength, len(self.chosen))
        return self._joined(self.first.cdf(strength[~self.chosen]), self.second.cdf(strength[self.chosen]))

    def _joined(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        joined = np.empty(len(self.chosen))
        joined[~self.chosen], joined[self.chosen] = first, second
        return joined
