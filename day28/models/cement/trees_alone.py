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
from day28.models.cement.imputation import patterns_of
from day28.models.cement.intervals import HALF_WIDTH_90, SplitStudentT
from day28.models.cement.physics import BETWEEN_PLANTS_SD_MPA
from day28.models.cement.samples import within_type
from day28.models.cement.tf_xgboost import BACKGROUND_ROWS
from day28.models.formats import read_part, write_part
from day28.models.shapley import representatives, shapley_values

# In standard deviations from the type's centre: where the curve is read. The middle one is zero.
_GRID = np.linspace(-3, 3, 13)
# Half of the most by which a weaker early strength may raise a forecast.
_TOLERANCE_MPA = 0.145
_SLOPE_SAMPLES = 256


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
    min_half_width: float
    factors: np.ndarray
    recipe: dict[str, float]
    _weights: dict[bytes, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def encoding(self) -> Encoding:
        return self.extractor.encoding

    def distribution(self, matrix: np.ndarray) -> SplitStudentT:
        if not len(matrix):
            return SplitStudentT(*np.empty((3, 0)))
        inputs = self._inputs(matrix)
        measured = ~np.isnan(inputs.numbers) & (self.encoding.ages > 0)
        staged = np.flatnonzero(measured.any(axis=1))
        on_grid = np.where(measured[staged, None], _GRID[:, None], inputs.numbers[staged, None])
        asked = Inputs(
            np.vstack([inputs.numbers, on_grid.reshape(len(staged) * len(_GRID), inputs.numbers.shape[1])]),
            np.vstack([inputs.codes, inputs.codes[staged].repeat(len(_GRID), axis=0)]),
        )
        columns = boosting.tree_columns(self.extractor, asked)
        excess, curves = np.split(self._excess(columns), [len(matrix)])
        if staged.size:
            index = self._strength_index(inputs.numbers[staged], measured[staged])
            monotone = _monotone_at(curves.reshape(len(staged), -1), index)
            excess[staged] = excess[staged].clip(monotone - _TOLERANCE_MPA, monotone + _TOLERANCE_MPA)
            # The interval is that of usual strengths, so that a weaker one never narrows it.
            columns[staged] = columns[len(matrix) + len(_GRID) // 2 :: len(_GRID)]
        scales = self._scales(inputs, columns[: len(matrix)])
        return SplitStudentT(self.type_levels[inputs.codes[:, 0]] + excess, *scales)

    def attribute(self, rows: np.ndarray, background: np.ndarray) -> Attribution:
        """The early strengths share what the curve changes."""

        def of_trees(matrix: np.ndarray) -> np.ndarray:
            inputs = self._inputs(matrix)
            excess = self._excess(boosting.tree_columns(self.extractor, inputs))
            return self.type_levels[inputs.codes[:, 0]] + excess

        few = background[representatives(background, BACKGROUND_ROWS)]
        found = shapley_values(of_trees, rows, few, self.encoding.columns)
        changed = self.distribution(rows).centre - found.base - found.values.sum(axis=1)
        early = np.flatnonzero(self.encoding.ages)
        measured = ~np.isnan(rows[:, early])
        found.values[:, early] += measured * (changed / np.maximum(measured.sum(axis=1), 1))[:, None]
        return found

    def write(self, folder: Path) -> None:
        write_part(folder, "extractor", self.extractor.weights)
        rest = ("type_levels", "attention_shares", "min_half_width", "factors", "recipe")
        write_part(folder, "boosting", {name: getattr(self, name) for name in rest})
        boosting.write_boosters(folder, self.trees, self.quantile_trees)

    @classmethod
    def read(cls, folder: Path, encoding: Encoding) -> Self:
        trees, quantile_trees = boosting.read_boosters(folder)
        extractor = Extractor(encoding, read_part(folder, "extractor"))
        return cls(extractor, trees, quantile_trees, **read_part(folder, "boosting"))

    def _inputs(self, matrix: np.ndarray) -> Inputs:
        return within_type(self.encoding, self.encoding.inputs(matrix, raw_strengths=True))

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
            numbers = np.where(early & ~measured, np.nan, random.normal(size=(_SLOPE_SAMPLES, len(early))))
            # Pairs of samples that differ in their early strengths alone.
            mirrored = np.where(measured, -numbers, numbers)
            codes = random.integers(
                [len(labels) or 1 for labels in self.encoding.labels], size=(_SLOPE_SAMPLES, 2)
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
        half_widths = self.quantile_trees.inplace_predict(columns, validate_features=False) * [-1, 1]
        stage, unseen = encoding.stage(inputs), encoding.unseen(inputs)
        overdue = np.isnan(inputs.numbers) & (encoding.ages <= encoding.stages[stage, None])
        lacking = np.hstack([overdue, unseen]) @ self.attention_shares
        scales = (
            np.maximum(half_widths, self.min_half_width).T
            / HALF_WIDTH_90
            * self.factors[stage]
            * np.sqrt(1 + lacking)
        )
        return np.hypot(scales, max(self.type_levels.std(), BETWEEN_PLANTS_SD_MPA) * unseen[:, 0])


def _monotone_at(curves: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Each row's value at its index, midway between the nearest rising curves above and below its own."""
    above = np.maximum.accumulate(curves, axis=1)
    below = np.minimum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    position = np.interp(index, _GRID, np.arange(len(_GRID)))
    weights = np.maximum(1 - np.abs(position[:, None] - np.arange(len(_GRID))), 0)
    return (weights * (above + below) / 2).sum(axis=1)
