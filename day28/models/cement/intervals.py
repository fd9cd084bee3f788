"""A cement forecast's distribution, and the calibration of its width on errors made out of sample."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

# Test results have heavier tails than a normal distribution.
_FREEDOM = 10
_LEVEL = 0.9
REACH = float(stdtrit(_FREEDOM, (1 + _LEVEL) / 2))
"""Half of a 90% interval, in units of a `Belief`'s scale."""

_LONG_HALF_LIFE_DAYS, _SHORT_HALF_LIFE_DAYS = 365, 60
_CHANCE_EVIDENCE = 2.0
_PRIOR_ERRORS = 20


@dataclass(frozen=True)
class Belief:
    """Student's t about the forecast, with a scale in MPa for each side."""

    centre: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def quantile(self, level: float) -> np.ndarray:
        scale = self.below if level < 0.5 else self.above
        return np.maximum(self.centre + scale * stdtrit(_FREEDOM, level), 0)

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        excess = strength - self.centre
        return stdtr(_FREEDOM, excess / np.where(excess < 0, self.below, self.above))

    def with_rows(self, rows: np.ndarray, theirs: "Belief") -> Self:
        parts = np.array([self.centre, self.below, self.above], dtype=float)
        parts[:, rows] = theirs.centre, theirs.below, theirs.above
        return type(self)(*parts)

    def widened(self, doubt_mpa: float) -> Self:
        return replace(self, below=np.hypot(self.below, doubt_mpa), above=np.hypot(self.above, doubt_mpa))


def calibration_factor(errors: np.ndarray, days: np.ndarray, expected: float = 1.0) -> float:
    """What to multiply scales by, so that 90% of these `errors` (in scales) would have been covered.

    This is a conformal quantile in which recent errors weigh more. Few errors lean on `expected`, and the
    last months take over from the last year as far as they differ from it by more than chance.
    """
    if not errors.size:
        return expected
    lasting, _ = _conformal(errors, days, _LONG_HALF_LIFE_DAYS, expected)
    lately, count = _conformal(errors, days, _SHORT_HALF_LIFE_DAYS, lasting)
    evidence = count * np.log(lately / lasting) ** 2
    return float(lasting + (lately - lasting) * evidence / (evidence + _CHANCE_EVIDENCE))


def _conformal(
    errors: np.ndarray, days: np.ndarray, half_life: float, expected: float
) -> tuple[float, float]:
    """The factor, and the number of errors that it effectively rests on."""
    weights = 0.5 ** ((days.max() - days) / half_life)
    count = weights.sum() ** 2 / (weights**2).sum()
    level = min(_LEVEL * (1 + 1 / count), 1)
    found = np.quantile(np.abs(errors), level, weights=weights, method="inverted_cdf") / REACH
    return np.sqrt((count * found**2 + _PRIOR_ERRORS * expected**2) / (count + _PRIOR_ERRORS)), count
