"""Imputation of the unmeasured inputs m from the measured ones o, under a joint normal model.

    E[xₘ | xₒ] = μₘ - Λₘₘ⁻¹ Λₘₒ (xₒ - μₒ),   Cov[xₘ | xₒ] = Λₘₘ⁻¹,   with precision Λ

μ and Λ come from the EM algorithm: Dempster, Laird and Rubin (1977).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

_EM_ITERATIONS = 8
_MAX_ROWS = 2000
_CHUNK = 2048
# Pseudo-observations with uncorrelated inputs, which keep the correlations of a short history modest.
_PRIOR_SAMPLES = 10


@dataclass(frozen=True)
class GaussianImputer:
    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """Expectation maximisation on the latest rows of standardised values."""
        values = values[-_MAX_ROWS:]
        identity = np.eye(values.shape[1])
        imputer = cls(np.zeros(values.shape[1]), identity)
        for _ in range(_EM_ITERATIONS):
            filled, covariances, pattern_of = imputer._condition(values)
            mean = filled.mean(axis=0)
            sum_of_products = (filled - mean).T @ (filled - mean) + np.tensordot(
                np.bincount(pattern_of), covariances, 1
            )
            covariance = (sum_of_products + _PRIOR_SAMPLES * identity) / (len(values) + _PRIOR_SAMPLES)
            imputer = cls(mean, np.linalg.inv(covariance))
        return imputer

    def impute(self, values: np.ndarray) -> np.ndarray:
        """The values with each gap at its expectation."""
        return self.impute_with_variance(values, np.zeros((values.shape[1],) * 2))[0]

    def impute_with_variance(
        self, values: np.ndarray, slope_products: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Also the variance that each row's gaps add to a linear forecast with these expected b·bᵀ."""
        filled, variance = np.empty(values.shape), np.empty(len(values))
        for start in range(0, len(values), _CHUNK):
            rows = slice(start, start + _CHUNK)
            filled[rows], covariances, pattern_of = self._condition(values[rows])
            variance[rows] = (covariances * slope_products).sum(axis=(1, 2))[pattern_of]
        return filled, variance

    def slopes_without(self, gaps: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """A linear forecast's slopes once these gaps are filled: the measured inputs take over theirs."""
        indirect = self.precision[:, gaps] @ np.linalg.solve(self.precision[gaps][:, gaps], slopes[gaps])
        return np.where(gaps, 0, slopes - indirect)

    def _condition(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The filled values, the covariance of the gaps for each pattern of gaps, and each row's pattern."""
        gaps = np.isnan(values)
        patterns, pattern_of = patterns_of(gaps)
        both = patterns[:, :, None] & patterns[:, None, :]
        covariances = np.linalg.inv(np.where(both, self.precision, np.eye(len(self.mean)))) * both
        centred = np.where(gaps, 0, values - self.mean)
        correction = covariances[pattern_of] @ (centred @ self.precision)[:, :, None]
        return self.mean + centred - correction[:, :, 0], covariances, pattern_of


def patterns_of(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a mask, and each row's position among them."""
    if len(gaps) == 1 or not gaps.size:
        return gaps[:1], np.zeros(len(gaps), dtype=int)
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    _, first, pattern_of = np.unique(
        packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True
    )
    return gaps[first], pattern_of.ravel()
