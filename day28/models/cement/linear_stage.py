"""One stage's linear forecast, in which a weaker early strength never gives a higher result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from day28.models.cement.imputation import GaussianImputer


class Line(NamedTuple):
    """The forecast for one type and one pattern of gaps, from the deviations that were measured."""

    level: float
    slopes: np.ndarray
    variance: float


@dataclass(frozen=True)
class StageModel:
    """One stage's regression in MPa. Tables by type or mill have a last row for an unseen one."""

    slopes: np.ndarray
    type_levels: np.ndarray
    mill_levels: np.ndarray
    type_variances: np.ndarray
    mill_variances: np.ndarray
    slope_products: np.ndarray

    def line(self, imputer: GaussianImputer, code: int, gaps: np.ndarray, early: np.ndarray) -> Line:
        """Early strengths go together, so one may get a negative slope. The others then speak for it."""
        variance = imputer.impute_with_variance(np.where(gaps, np.nan, 0)[None], self.slope_products)[1][0]
        slopes = imputer.slopes_without(gaps, self.slopes[code])
        while (slopes * early < 0).any():
            gaps = gaps | (np.arange(len(gaps)) == (slopes * early).argmin())
            slopes = imputer.slopes_without(gaps, self.slopes[code])
        level = self.type_levels[code] + (self.slopes[code] - slopes) @ imputer.mean
        return Line(level, slopes, variance + self.type_variances[code])
