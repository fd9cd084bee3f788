"""A forecast's predictive distribution, and two ways of making one more cautious."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Distribution(Protocol):
    """In MPa."""

    @property
    def centre(self) -> np.ndarray: ...

    def quantile(self, level: float) -> np.ndarray: ...

    def cdf(self, strength: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class LowerEnvelope:
    """For each row and at each level, the lowest quantile of several distributions: F = max Fᵢ."""

    distributions: Sequence[Distribution]

    @property
    def centre(self) -> np.ndarray:
        return np.min([distribution.centre for distribution in self.distributions], axis=0)

    def quantile(self, level: float) -> np.ndarray:
        return np.min([distribution.quantile(level) for distribution in self.distributions], axis=0)

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        return np.max([distribution.cdf(strength) for distribution in self.distributions], axis=0)


@dataclass(frozen=True)
class WiderBelow:
    """Reaches `factor` times as far under each forecast. More room above it would lower a high risk."""

    distribution: Distribution
    factor: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.distribution.centre

    def quantile(self, level: float) -> np.ndarray:
        usual = self.distribution.quantile(level)
        return np.maximum(usual - (self.factor - 1) * np.maximum(self.centre - usual, 0), 0)

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        return self.distribution.cdf(strength + (1 - 1 / self.factor) * np.maximum(self.centre - strength, 0))
