"""Pours whose strength is not that of the mix that they are filed under.

    result ~ (1 - ε) N(median of its mix's neighbours in time, s²) + ε N(site's mean, site's variance + 9 s²)

Each mix has its own ε. The medians follow a lasting change, so a mix that has moved has no strays.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_NEIGHBOURS, _LEAST_NEIGHBOURS = 21, 5
_ITERATIONS = 12
_PRIOR_RATE, _PRIOR_POURS, _MOST_RATE = 0.01, 15, 0.4
_HALF_LIFE_POURS = 40
_LEAST_SD, _WIDE_SDS = 0.05, 3.0


@dataclass(frozen=True)
class Strays:
    """`rates` has ε by mix, and last that of a new mix. `mean` and `sd` are those of a stray, in √MPa."""

    rates: np.ndarray
    mean: float
    sd: float

    @classmethod
    def fit(cls, mix: np.ndarray, roots: np.ndarray, mixes: int) -> tuple[Self, np.ndarray, np.ndarray]:
        """From results in time order. With it come each row's chance of being a stray, and its excess."""
        group = np.where(mix < 0, mixes, mix)
        by_mix = pd.Series(roots).groupby(group)
        medians = by_mix.rolling(_NEIGHBOURS, _LEAST_NEIGHBOURS, center=True).median().droplevel(0)
        excess = np.where(mix < 0, np.nan, roots - medians.sort_index().to_numpy())
        judged, excess = ~np.isnan(excess), np.nan_to_num(excess)
        recency = judged * 0.5 ** (by_mix.cumcount(ascending=False).to_numpy() / _HALF_LIFE_POURS)
        sd = max(1.48 * np.median(np.abs(excess[judged])), _LEAST_SD) if judged.any() else roots.std()
        found = cls(np.full(mixes + 1, _PRIOR_RATE), float(roots.mean()), _wide(roots, sd))
        chance = np.zeros(len(roots))
        for _ in range(_ITERATIONS if judged.any() else 0):
            chance = judged * found.chance(group, roots, excess, sd)
            usual = judged * (1 - chance)
            sd = max(np.sqrt(usual @ excess**2 / max(usual.sum(), 1)), _LEAST_SD)
            site = (chance.sum() + _PRIOR_RATE * _PRIOR_POURS) / (judged.sum() + _PRIOR_POURS)
            strays, pours = (np.bincount(group, each, mixes + 1) for each in (chance * recency, recency))
            rates = np.minimum((strays + site * _PRIOR_POURS) / (pours + _PRIOR_POURS), _MOST_RATE)
            found = cls(rates, found.mean, _wide(roots, sd))
        return found, chance, excess

    def chance(
        self, mix: np.ndarray, roots: np.ndarray, excess: np.ndarray, sd: float | np.ndarray
    ) -> np.ndarray:
        """That each result is a stray, given its `excess` over its mix and the `sd` of that."""
        rate = self.rates[mix]
        odds = np.log(rate / (1 - rate) * sd / self.sd)
        odds += ((excess / sd) ** 2 - ((roots - self.mean) / self.sd) ** 2) / 2
        return (1 + np.tanh(odds / 2)) / 2


def _wide(roots: np.ndarray, sd: float) -> float:
    return float(np.hypot(roots.std(), _WIDE_SDS * max(sd, _LEAST_SD)))
