"""`tf-xgboost` as model format 1 stored it: trees with no linear term. It is read, and no longer fitted.

Such trees can fall as an early strength rises. Each forecast is therefore kept close to a rising curve,
which is fitted to the trees' own answers for that sample from weak to strong.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import xgboost as xgb

from day28.models.base import Attribution
from day28.models.cement import boosting
from day28.models.cement.encoding import Encoding, Inputs
from day28.models.cement.extractor import Extractor
from day28.models.cement.gaps import patterns_of
from day28.models.cement.intervals import REACH, Belief
from day28.models.cement.parts import read_part, write_part
from day28.models.cement.physics import BETWEEN_PLANTS_SD_MPA
from day28.models.cement.samples import within_type
from day28.models.cement.tf_xgboost import BACKGROUND_ROWS
from day28.models.shapley import representatives, shapley_values

# In standard deviations from the type's centre: where the curve is read. The middle one is zero.
_PROBES = np.linspace(-3, 3, 13)
# Half of the most by which a weaker early strength may raise a forecast.
_LEEWAY_MPA = 0.145
_SLOPE_PROBES = 256


@dataclass(frozen=True)
class TreesAlone:
    """`trees` give the strength less its type's level, and `quantile_trees` the 5% and 95% points of their
    error. `factors` calibrate those for each stage.
    """

    extractor: Extractor
    trees: xgb.Booster
    quantile_trees: xgb.Booster
    type_levels: np.ndarray
    attention_shares: np.ndarray
    least_reach: float
    factors: np.ndarray
    recipe: dict[str, float]
    _weights: dict[bytes, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def encoding(self) -> Encoding:
        return self.extractor.encoding

    def belief(self, matrix: np.ndarray) -> Belief:
        if not len(matrix):
            return Belief(*np.empty((3, 0)))
        inputs = self._inputs(matrix)
        measured = ~np.isnan(inputs.numbers) & (self.encoding.ages > 0)
        staged = np.flatnonzero(measured.any(axis=1))
        probes = np.where(measured[staged, None], _PROBES[:, None], inputs.numbers[staged, None])
        asked = Inputs(
            np.vstack([inputs.numbers, probes.reshape(len(staged) * len(_PROBES), inputs.numbers.shape[1])]),
            np.vstack([inputs.codes, inputs.codes[staged].repeat(len(_PROBES), axis=0)]),
        )
        columns = boosting.tree_columns(self.extractor, asked)
        excess, curves = np.split(self._excess(columns), [len(matrix)])
        if staged.size:
            index = self._strength_index(inputs.numbers[staged], measured[staged])
            rising = _read_rising(curves.reshape(len(staged), -1), index)
            excess[staged] = excess[staged].clip(rising - _LEEWAY_MPA, rising + _LEEWAY_MPA)
            # The interval is that of usual strengths, so that a weaker one never narrows it.
            columns[staged] = columns[len(matrix) + len(_PROBES) // 2 :: len(_PROBES)]
        scales = self._scales(inputs, columns[: len(matrix)])
        return Belief(self.type_levels[inputs.codes[:, 0]] + excess, *scales)

    def attribute(self, rows: np.ndarray, background: np.ndarray) -> Attribution:
        """The early strengths share what the curve changes."""

        def of_trees(matrix: np.ndarray) -> np.ndarray:
            inputs = self._inputs(matrix)
            excess = self._excess(boosting.tree_columns(self.extractor, inputs))
            return self.type_levels[inputs.codes[:, 0]] + excess

        few = background[representatives(background, BACKGROUND_ROWS)]
        found = shapley_values(of_trees, rows, few, self.encoding.columns)
        changed = self.belief(rows).centre - found.base - found.values.sum(axis=1)
        early = np.flatnonzero(self.encoding.ages)
        measured = ~np.isnan(rows[:, early])
        found.values[:, early] += measured * (changed / np.maximum(measured.sum(axis=1), 1))[:, None]
        return found

    def write(self, folder: Path) -> None:
        write_part(folder, "extractor", self.extractor.weights)
        rest = ("type_levels", "attention_shares", "least_reach", "factors", "recipe")
        write_part(folder, "boosting", {name: getattr(self, name) for name in rest})
        boosting.write_boosters(folder, self.trees, self.quantile_trees)

    @classmethod
    def read(cls, folder: Path, encoding: Encoding) -> Self:
        trees, quantile_trees = boosting.read_boosters(folder)
        extractor = Extractor(encoding, read_part(folder, "extractor"))
        return cls(extractor, trees, quantile_trees, **read_part(folder, "boosting"))

    def _inputs(self, matrix: np.ndarray) -> Inputs:
        return within_type(self.encoding, self.encoding.inputs(matrix, believe_strengths=True))

    def _excess(self, columns: np.ndarray) -> np.ndarray:
        return self.trees.inplace_predict(columns, validate_features=False).astype(float)

    def _strength_index(self, numbers: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Each row's early strengths as one number of SDs."""
        patterns, pattern_of = patterns_of(measured)
        weights = np.array([self._strength_weights(pattern) for pattern in patterns])
        return (np.where(measured, numbers, 0) * weights[pattern_of]).sum(axis=1)

    def _strength_weights(self, measured: np.ndarray) -> np.ndarray:
        """How far the trees follow each of these early strengths: never negative, and one in all."""
        from scipy.optimize import nnls

        if (key := measured.tobytes()) not in self._weights:
            random, early = np.random.default_rng(0), self.encoding.ages > 0
            numbers = np.where(early & ~measured, np.nan, random.normal(size=(_SLOPE_PROBES, len(early))))
            # Pairs of samples that differ in their early strengths alone.
            mirrored = np.where(measured, -numbers, numbers)
            codes = random.integers(
                [len(labels) or 1 for labels in self.encoding.labels], size=(_SLOPE_PROBES, 2)
            )
            one, other = (
                self._excess(boosting.tree_columns(self.extractor, Inputs(each, codes)))
                for each in (numbers, mirrored)
            )
            weights = np.zeros(len(early))
            weights[measured] = nnls(numbers[:, measured], one - other)[0] + 1e-6
            self._weights[key] = weights / weights.sum()
        return self._weights[key]

    def _scales(self, inputs: Inputs, columns: np.ndarray) -> np.ndarray:
        encoding = self.encoding
        reach = self.quantile_trees.inplace_predict(columns, validate_features=False) * [-1, 1]
        stage, unseen = encoding.stage(inputs), encoding.unseen(inputs)
        overdue = np.isnan(inputs.numbers) & (encoding.ages <= encoding.stages[stage, None])
        lacking = np.hstack([overdue, unseen]) @ self.attention_shares
        scales = np.maximum(reach, self.least_reach).T / REACH * self.factors[stage] * np.sqrt(1 + lacking)
        return np.hypot(scales, max(self.type_levels.std(), BETWEEN_PLANTS_SD_MPA) * unseen[:, 0])


def _read_rising(curves: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Each row's value at its index, midway between the nearest rising curves above and below its own."""
    above = np.maximum.accumulate(curves, axis=1)
    below = np.minimum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    position = np.interp(index, _PROBES, np.arange(len(_PROBES)))
    nearness = np.maximum(1 - np.abs(position[:, None] - np.arange(len(_PROBES))), 0)
    return (nearness * (above + below) / 2).sum(axis=1)
