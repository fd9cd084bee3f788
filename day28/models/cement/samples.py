"""Samples with a result, in the form that the network and the trees of `tf-xgboost` learn from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from day28.models.cement.encoding import Encoding, Inputs
from day28.models.cement.history import History, robust_sds

_OWN_PLANT_WEIGHT = 3.0
# In standard deviations. A result further out is mistyped, and squared error would let it bend the trees.
_EXCESS_LIMIT = 6.0


def within_type(encoding: Encoding, inputs: Inputs) -> Inputs:
    """Types lie far further apart than samples of one type, and would take up all of a small model."""
    return Inputs(encoding.deviations(inputs), inputs.codes)


@dataclass(frozen=True)
class Samples:
    """`inputs` are within type, and `excess` is the strength above the type's level, in MPa."""

    encoding: Encoding
    type_levels: np.ndarray
    inputs: Inputs
    excess: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, history: History, encoding: Encoding | None = None) -> Self:
        """From a history whose samples all have a result."""
        encoding = encoding or Encoding.of(history)
        inputs = within_type(encoding, encoding.inputs(encoding.matrix(history.table())))
        types, strength = inputs.codes[:, 0], history.strength
        levels = np.full(len(encoding.centres), np.median(strength))
        for code in np.flatnonzero(np.bincount(types, minlength=len(levels))[:-1]):
            levels[code] = np.median(strength[types == code])
        weights = np.ones(len(history.days))
        weights[history.source_rows :] = _OWN_PLANT_WEIGHT if history.source_rows else 1
        excess = history.strength - levels[inputs.codes[:, 0]]
        limit = _EXCESS_LIMIT * robust_sds(excess[:, None])[0]
        return cls(encoding, levels, inputs, excess.clip(-limit, limit), weights)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, inputs=self.inputs.take(rows), excess=self.excess[rows], weights=self.weights[rows]
        )

    def stages_gained(self) -> tuple[np.ndarray, ...]:
        """Rows and stages: each sample on day 0, and again wherever it gained an early strength."""
        encoding, known = self.encoding, ~np.isnan(self.inputs.numbers)
        gained = [known[:, encoding.ages == day].any(axis=1) | (day == 0) for day in encoding.stages]
        return np.nonzero(np.column_stack(gained))

    def at_every_stage(self) -> Self:
        rows, stage = self.stages_gained()
        repeated = self.take(rows)
        return replace(repeated, inputs=self.encoding.at_stage(repeated.inputs, stage))
