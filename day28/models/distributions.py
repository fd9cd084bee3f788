"""What a model believes about each row's strength, and two ways of believing less."""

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
class Lowest:
    """For each row and at each level, the least hopeful of several beliefs."""

    beliefs: Sequence[Distribution]

    @property
    def centre(self) -> np.ndarray:
        return np.min([belief.centre for belief in self.beliefs], axis=0)

    def quantile(self, level: float) -> np.ndarray:
        return np.min([belief.quantile(level) for belief in self.beliefs], axis=0)

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        return np.max([belief.cdf(strength) for belief in self.beliefs], axis=0)


@dataclass(frozen=True)
class WiderBelow:
    """Reaches `factor` times as far under each forecast. More room above it would lower a high risk."""

    belief: Distribution
    factor: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.belief.centre

    def quantile(self, level: float) -> np.ndarray:
        usual = self.belief.quantile(level)
        return np.maximum(usual - (self.factor - 1) * np.maximum(self.centre - usual, 0), 0)

    def cdf(self, strength: np.ndarray) -> np.ndarray:
        return self.belief.cdf(strength + (1 - 1 / self.factor) * np.maximum(self.centre - strength, 0))
