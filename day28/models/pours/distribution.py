"""A pour's forecast distribution: on √strength, Student's t for the usual case and another for an odd one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

_DOF = 7
# The scale at which 90% lie as far out as under a normal distribution.
_SCALE_BY_SD = ndtri(0.95) / stdtrit(_DOF, 0.95)
_BISECTIONS = 24


@dataclass(frozen=True)
class Mixture:
    """`means` and `sds` are (2, rows), in √MPa. `odd` is the weight of the second."""

    centre: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    odd: np.ndarray

    def quantile(self, level: float) -> np.ndarray:
        low, high = np.sort(self.means + stdtrit(_DOF, level) * _SCALE_BY_SD * self.sds, axis=0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            under = self._below(middle) < level
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        return np.maximum((low + high) / 2, 0) ** 2

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        return np.where(strength > 0, self._below(np.sqrt(np.maximum(strength, 0))), 0.0)

    def _below(self, roots: np.ndarray) -> np.ndarray:
        usual, odd = stdtr(_DOF, (roots - self.means) / (_SCALE_BY_SD * self.sds))
        return usual + self.odd * (odd - usual)
