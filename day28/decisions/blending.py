"""The strength of a silo or a lot: a weighted mean of samples whose forecasts err together.

With shares w, the mean is Σ wᵢ xᵢ. Each side of its interval is √(Σᵢⱼ wᵢ hᵢ ρᵢⱼ wⱼ hⱼ), where h is the same
side of a sample's own interval, and 0 for a measured one. Two errors d days apart have the correlation
ρ = a exp(−d/3) + b exp(−d/28). This is the law of propagation of uncertainty for correlated quantities.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.stats import t as student

_FADING_DAYS = np.array([3.0, 28.0])
# Together 0.56 from one day to the next, as the daily strength of real plants has.
_USUAL = np.array([0.45, 0.25])
_USUAL_WORTH_ERRORS = 60
_NEIGHBOURS, _NEWEST_ERRORS, _MOST_SHARED = 60, 1000, 0.95
_FREEDOM, _REACH = 10, 1.812  # Student's t, and half of its 90% interval in scales


@dataclass(frozen=True)
class ErrorMemory:
    """The shares of an error's variance that fade within days (a) and within weeks (b)."""

    shares: np.ndarray

    @classmethod
    def of(cls, errors: np.ndarray, days: np.ndarray) -> Self:
        """By least squares on the products of past errors, leaning on the usual shares while those are few.

        Errors are not centred: a bias that lasts is what a silo's samples share.
        """
        order = np.argsort(days, kind="stable")[-_NEWEST_ERRORS:]
        errors, days = errors[order], days[order]
        if len(errors) < 2 or not errors.any():
            return cls(_USUAL)
        errors = errors / np.sqrt(np.mean(errors**2))
        lags = range(1, min(len(errors), _NEIGHBOURS))
        apart = np.concatenate([days[lag:] - days[:-lag] for lag in lags])
        shared = np.concatenate([errors[lag:] * errors[:-lag] for lag in lags])
        own, _ = nnls(np.exp(-apart[:, None] / _FADING_DAYS), shared)
        own /= max(1, own.sum() / _MOST_SHARED)
        weight = len(errors) / (len(errors) + _USUAL_WORTH_ERRORS)
        return cls(weight * own + (1 - weight) * _USUAL)

    def correlation(self, days_apart: np.ndarray | float) -> np.ndarray:
        """Of the errors of two different samples."""
        return np.exp(-np.abs(np.asarray(days_apart))[..., None] / _FADING_DAYS) @ self.shares


@dataclass(frozen=True)
class Blend:
    strength_mpa: float
    lower_mpa: float
    upper_mpa: float

    def probability_below(self, limit_mpa: float) -> float:
        gap = limit_mpa - self.strength_mpa
        reach = self.upper_mpa - self.strength_mpa if gap > 0 else self.strength_mpa - self.lower_mpa
        if np.isnan(gap):
            return np.nan
        return float(student.cdf(_REACH * gap / reach, _FREEDOM)) if reach else float(gap > 0)


def blend(strengths: np.ndarray, weights: np.ndarray, days: np.ndarray, memory: ErrorMemory) -> Blend:
    """`strengths` has a row a sample: its strength and the two ends of its interval, all three if measured.

    >>> strengths = np.array([[50.0, 50.0, 50.0], [46.0, 43.0, 49.0]])
    >>> blend(strengths, np.array([3000, 1000]), np.array([0.0, 1.0]), ErrorMemory(_USUAL))
    Blend(strength_mpa=49.0, lower_mpa=48.25, upper_mpa=49.75)
    """
    shares = weights / weights.sum()
    centre, lower, upper = strengths.T
    unsure = upper > lower
    together = memory.correlation(days[unsure, None] - days[unsure])
    np.fill_diagonal(together, 1)
    sides = ((shares * side)[unsure] for side in (centre - lower, upper - centre))
    down, up = (float(np.sqrt(side @ together @ side)) for side in sides)
    mean = float(shares @ centre)
    return Blend(mean, mean - down, mean + up)
