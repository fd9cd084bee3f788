"""The forecast distribution of both concrete methods: Student's t on the square root of strength.

√strength = √centre + scale · T,   T ~ t(dof)
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

MIN_MPA = 0.01


@dataclass(frozen=True)
class SqrtStudentT:
    """Scatter grows with strength, though less than in proportion, and no quantile is negative.

    `scale` is in √MPa.
    """

    centre: np.ndarray
    scale: np.ndarray
    dof: float

    def quantile(self, level: float) -> np.ndarray:
        return np.maximum(np.sqrt(self.centre) + stdtrit(self.dof, level) * self.scale, 0) ** 2

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        distance = np.sqrt(np.maximum(strength, 0)) - np.sqrt(self.centre)
        return np.where(strength > 0, stdtr(self.dof, distance / self.scale), 0.0)
