"""What the measured inputs say about the unmeasured ones, under a joint normal model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_ROUNDS = 8
_LEARN_FROM = 2000
_CHUNK = 2048
# Imaginary samples with unrelated inputs, which keep the correlations of a short history modest.
_PRIOR_SAMPLES = 10


@dataclass(frozen=True)
class GapFiller:
    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """Expectation maximisation on the latest rows of standardised values."""
        values = values[-_LEARN_FROM:]
        identity = np.eye(values.shape[1])
        filler = cls(np.zeros(values.shape[1]), identity)
        for _ in range(_ROUNDS):
            filled, doubts, pattern_of = filler._condition(values)
            mean = filled.mean(axis=0)
            scatter = (filled - mean).T @ (filled - mean) + np.tensordot(np.bincount(pattern_of), doubts, 1)
            covariance = (scatter + _PRIOR_SAMPLES * identity) / (len(values) + _PRIOR_SAMPLES)
            filler = cls(mean, np.linalg.inv(covariance))
        return filler

    def fill(self, values: np.ndarray) -> np.ndarray:
        """The values with each gap at its expectation."""
        return self.fill_for(values, np.zeros((values.shape[1],) * 2))[0]

    def fill_for(self, values: np.ndarray, slope_products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Also the variance that each row's gaps add to a linear forecast with these expected b·bᵀ."""
        filled, variance = np.empty(values.shape), np.empty(len(values))
        for start in range(0, len(values), _CHUNK):
            rows = slice(start, start + _CHUNK)
            filled[rows], doubts, pattern_of = self._condition(values[rows])
            variance[rows] = (doubts * slope_products).sum(axis=(1, 2))[pattern_of]
        return filled, variance

    def slopes_without(self, gaps: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """A linear forecast's slopes once these gaps are filled: the measured inputs take over theirs."""
        passed_on = self.precision[:, gaps] @ np.linalg.solve(self.precision[gaps][:, gaps], slopes[gaps])
        return np.where(gaps, 0, slopes - passed_on)

    def _condition(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The filled values, the covariance of the gaps for each pattern of gaps, and each row's pattern."""
        gaps = np.isnan(values)
        patterns, pattern_of = patterns_of(gaps)
        both = patterns[:, :, None] & patterns[:, None, :]
        doubts = np.linalg.inv(np.where(both, self.precision, np.eye(len(self.mean)))) * both
        centred = np.where(gaps, 0, values - self.mean)
        pulled = doubts[pattern_of] @ (centred @ self.precision)[:, :, None]
        return self.mean + centred - pulled[:, :, 0], doubts, pattern_of


def patterns_of(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a mask, and each row's position among them."""
    if len(gaps) == 1 or not gaps.size:
        return gaps[:1], np.zeros(len(gaps), dtype=int)
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    _, first, pattern_of = np.unique(
        packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True
    )
    return gaps[first], pattern_of.ravel()
