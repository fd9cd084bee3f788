"""How far mixes lie beyond the tested ones, and what the strength law expects of them there."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from day28.domain.columns import AGE, WATER
from day28.domain.kinds import CONCRETE
from day28.domain.mixes import STANDARD_CURING_C, TEMPERATURE
from day28.models.concrete.input_space import InputSpace
from day28.models.concrete.results import Results, unseen_components
from day28.models.table import Table

# Errors on held-out mixes already include a step this far beyond the tested range.
_MARGIN = 0.5
# One unit of distance: in the logarithm of age, and in curing temperature.
_AGE_SCALE, _CURING_SCALE_C = 0.7, 10.0
_LEVEL_ROWS = 1200
_SAME_MIX_KG_M3 = 1.01
_MARGIN_FACTOR, _MARGIN_POWER = 1.25, 0.4


def squared_curing_distance(table: Table) -> np.ndarray:
    """From standard curing, for a site that has never recorded its temperature."""
    apart = np.nan_to_num(table.numbers([TEMPERATURE])[:, 0] - STANDARD_CURING_C)
    return _squared(np.abs(apart) / _CURING_SCALE_C)


@dataclass(frozen=True)
class TestedRange:
    """The box that holds the tested mixes, and the textbook law moved to their `level`.

    `open_mixes` have only early results, and `open_levels` are the highest levels that those leave likely.
    """

    space: InputSpace
    low: np.ndarray
    high: np.ndarray
    youngest: float
    oldest: float
    level: float
    open_mixes: KDTree
    open_levels: np.ndarray

    def squared_mix_distance(self, table: Table) -> np.ndarray:
        locations = self.space.locations(table)
        squared = _squared(np.abs(locations - locations.clip(self.low, self.high))).sum(axis=1)
        return (
            squared if TEMPERATURE in self.space.law.descriptors else squared + squared_curing_distance(table)
        )

    def squared_age_distance(self, days: np.ndarray) -> np.ndarray:
        return _squared(np.abs(np.log(days / self.tested_age(days))) / _AGE_SCALE)

    def tested_age(self, days: np.ndarray) -> np.ndarray:
        return days.clip(self.youngest, self.oldest)

    def law_mpa(self, table: Table, days: np.ndarray) -> np.ndarray:
        return self.level * _textbook_mpa(self.space, table, days)

    def share_reached(self, table: Table, days: np.ndarray) -> np.ndarray:
        """Of the 28-day strength."""
        return self.law_mpa(table, days) / self.law_mpa(
            table, np.full(table.size, float(CONCRETE.target.age_days))
        )

    def ceiling_mpa(self, table: Table) -> np.ndarray | float:
        """The most that each row's own early results allow; infinite for a mix that has none."""
        if not self.open_mixes.n:
            return np.inf
        masses = table.numbers([WATER, *self.space.law.families], absent=0)
        mix = self.open_mixes.query(masses, p=np.inf, distance_upper_bound=_SAME_MIX_KG_M3)[1]
        return np.append(self.open_levels, np.inf)[mix] * _textbook_mpa(self.space, table, table.columns[AGE])


def tested_range(seen: Results, table: Table) -> TestedRange:
    """Able to read the components of `table` that no tested mix had."""
    return _tested_range(seen, tuple(unseen_components(table, seen.components)))


@lru_cache(maxsize=32)
def _tested_range(seen: Results, unseen: tuple[str, ...]) -> TestedRange:
    space, sample = InputSpace.of(seen).including(unseen), seen.sample(_LEVEL_ROWS, seed=0)
    locations, days = space.locations(seen.table), seen.table.columns[AGE]
    level = sample.typical_mpa / _textbook_mpa(space, sample.table, sample.table.columns[AGE]).mean()
    box = locations.min(axis=0), locations.max(axis=0), days.min(), days.max()
    return TestedRange(space, *box, level, *_open_mixes(space, seen))


def gain_margin(gain: np.ndarray) -> np.ndarray:
    """The factor by which a mix may outdo the `gain` that the law expects of it until day 28."""
    return _MARGIN_FACTOR * gain**_MARGIN_POWER


def _open_mixes(space: InputSpace, seen: Results) -> tuple[KDTree, np.ndarray]:
    """Each is judged by the mean of its results at its greatest age."""
    days, oldest = seen.table.columns[AGE], np.zeros(seen.mix.max() + 1)
    np.maximum.at(oldest, seen.mix, days)
    rows = (days == oldest[seen.mix]) & (days < CONCRETE.target.age_days)
    latest = seen.take(rows)
    _, first, mix, tests = np.unique(
        seen.mix[rows], return_index=True, return_inverse=True, return_counts=True
    )
    then = _textbook_mpa(space, latest.table, days[rows])
    gain = _textbook_mpa(space, latest.table, np.full(len(latest), float(CONCRETE.target.age_days))) / then
    levels = np.bincount(mix, latest.strength / then * gain_margin(gain)) / tests
    return KDTree(latest.table.numbers([WATER, *space.law.families], absent=0)[first]), levels


def _textbook_mpa(space: InputSpace, table: Table, days: np.ndarray) -> np.ndarray:
    law = space.law
    theta = np.array([mean for mean, _ in law.prior.values()])
    return law.root(law.read(table), days[:, None], theta)[:, 0] ** 2 + 1e-9


def _squared(distance: np.ndarray) -> np.ndarray:
    return np.maximum(distance - _MARGIN, 0) ** 2
