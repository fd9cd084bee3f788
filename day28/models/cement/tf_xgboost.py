"""The `tf-xgboost` method: a Transformer's features and attention guide swarm-tuned XGBoost.

Trees cannot extrapolate and know nothing of time, so they learn only what a linear term leaves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import xgboost as xgb
from scipy.ndimage import uniform_filter1d

from day28.domain.errors import InputError
from day28.models.base import Attribution
from day28.models.cement import boosting
from day28.models.cement.auto import AutoModel
from day28.models.cement.encoding import Encoding, Inputs
from day28.models.cement.extractor import Extractor
from day28.models.cement.history import History, spreads
from day28.models.cement.intervals import Belief
from day28.models.cement.parts import read_part, write_part
from day28.models.cement.samples import Samples, within_type
from day28.models.shapley import representatives, shapley_values

BACKGROUND_ROWS = 12
_MOST_STEPS, _STEPS_A_SAMPLE, _STEPS_A_TRIAL = 600, 3, 25
_CATCH_UP_SHARE = 0.25
_MOST_TUNING_ROWS, _MOST_VALIDATION_ROWS = 4000, 1000
_MOST_TRIAL_ROWS, _MOST_CALIBRATION_ROWS = 10_000, 5000
_LEVEL_ROWS = 41
# In standard deviations. A result further out is mistyped, and squared error would let it bend the trees.
_RESIDUAL_LIMIT = 4.0
# The trees' weight before any test of them, and its standard deviation.
_USUAL_WEIGHT, _WEIGHT_SD = 0.4, 0.3
_LEAST_WEIGHT = 0.1
# How far the quantile trees may narrow and widen one side of the linear term's interval.
_SHAPE_LIMITS = (0.95, 1.5)


@dataclass(frozen=True)
class TfXgboostModel:
    """The forecast is `linear` plus `weight` times `trees`.

    `quantile_trees` give the 5% and 95% points of its error, which stretch each side of the linear term's
    calibrated interval as far as they differ from their mean, `usual_reach`.
    """

    linear: AutoModel
    extractor: Extractor
    trees: xgb.Booster
    quantile_trees: xgb.Booster
    weight: float
    usual_reach: np.ndarray
    attention_shares: np.ndarray
    recipe: dict[str, float]

    @property
    def encoding(self) -> Encoding:
        return self.linear.encoding

    @classmethod
    def fit(
        cls,
        history: History,
        swarm: tuple[int, int],
        seed: int,
        recipe: Mapping[str, float] | None = None,
        pretrained: Extractor | None = None,
    ) -> Self:
        """Learn and tune on the older results, weigh the trees on the latest, then refit on them all."""
        from day28.models.cement import transformer

        if recipe is not None and set(recipe) != {*boosting.SPACE, "rounds", "steps"}:
            raise InputError("models.foreign_recipe")
        linear = AutoModel.fit(history)
        residuals = Residuals.of(linear, history.take(np.flatnonzero(history.measured)))
        samples, rising = residuals.samples, (linear.encoding.ages > 0).tolist()
        training, validation, latest = split_history(len(samples.excess))
        older = np.union1d(training, validation)
        extractor = transformer.untrained(samples.encoding, seed, pretrained)
        if recipe is None:
            # A token swarm asks for a quick fit, so it shortens the extractor's training too.
            steps = min(
                _MOST_STEPS, _STEPS_A_SAMPLE * len(samples.excess), _STEPS_A_TRIAL * swarm[0] * swarm[1]
            )
            validation = validation[-_MOST_VALIDATION_ROWS:]
            extractor, steps = transformer.train(
                extractor, samples.take(training), steps, seed, samples.take(validation)
            )
            tuning = residuals.take(training[-_MOST_TUNING_ROWS:]).guided(extractor)[0]
            held_out = residuals.take(validation).examples(extractor)
            recipe = boosting.tune(tuning, held_out, *swarm, seed, rising)[0] | {"steps": steps}
        else:
            extractor = transformer.train(extractor, samples.take(older), int(recipe["steps"]), seed)[0]
        recipe = dict(recipe)
        trial = residuals.take(older[-_MOST_TRIAL_ROWS:]).guided(extractor)[0]
        unseen = residuals.take(latest[:: -(-len(latest) // _MOST_CALIBRATION_ROWS)]).examples(extractor)
        weight = _earned_weight(boosting.fit_trees(trial, recipe, seed, rising), unseen, len(latest))

        steps = max(round(_CATCH_UP_SHARE * recipe["steps"]), 1)
        extractor = transformer.train(extractor, samples, steps, seed)[0]
        examples, shares = residuals.examples(extractor), boosting.attention_shares(extractor, samples.inputs)
        matrix = examples.binned(boosting.guidance(shares))
        trees = boosting.fit_trees(matrix, recipe, seed, rising)
        errors = examples.strength - weight * trees.predict(matrix)
        blind = boosting.Examples(_blind(linear.encoding, examples.columns), errors, examples.weights)
        matrix = blind.binned(boosting.guidance(shares))
        quantile_trees = boosting.fit_quantile_trees(matrix, seed)
        usual_reach = np.abs(quantile_trees.predict(matrix)).mean(axis=0, dtype=float) + 1e-6
        return cls(linear, extractor, trees, quantile_trees, weight, usual_reach, shares, recipe)

    def belief(self, matrix: np.ndarray) -> Belief:
        inputs = self.encoding.inputs(matrix, believe_strengths=True)
        linear = self.linear.belief_from(inputs)
        if not len(matrix):
            return linear
        columns = _columns(self.extractor, within_type(self.encoding, inputs))
        reach = self.quantile_trees.inplace_predict(_blind(self.encoding, columns), validate_features=False)
        below, above = (np.abs(reach) / self.usual_reach).clip(*_SHAPE_LIMITS).T
        return Belief(linear.centre + self._added(columns), linear.below * below, linear.above * above)

    def attribute(self, rows: np.ndarray, background: np.ndarray) -> Attribution:
        def added(matrix: np.ndarray) -> np.ndarray:
            inputs = self.encoding.inputs(matrix, believe_strengths=True)
            return self._added(_columns(self.extractor, within_type(self.encoding, inputs)))

        linear = self.linear.attribute(rows, background)
        few = background[representatives(background, BACKGROUND_ROWS)]
        trees = shapley_values(added, rows, few, linear.names)
        return Attribution(linear.names, linear.values + trees.values, linear.base + trees.base)

    def write(self, folder: Path) -> None:
        self.linear.write(folder)
        write_part(folder, "extractor", self.extractor.weights)
        rest = ("weight", "usual_reach", "attention_shares", "recipe")
        write_part(folder, "boosting", {name: getattr(self, name) for name in rest})
        boosting.write_boosters(folder, self.trees, self.quantile_trees)

    @classmethod
    def read(cls, folder: Path, encoding: Encoding) -> Self:
        linear, extractor = (
            AutoModel.read(folder, encoding),
            Extractor(encoding, read_part(folder, "extractor")),
        )
        trees, quantile_trees = boosting.read_boosters(folder)
        return cls(linear, extractor, trees, quantile_trees, **read_part(folder, "boosting"))

    def _added(self, columns: np.ndarray) -> np.ndarray:
        return self.weight * self.trees.inplace_predict(columns, validate_features=False).astype(float)


@dataclass(frozen=True)
class Residuals:
    """What the linear term leaves of each sample's result at each stage, (samples, stages) MPa."""

    samples: Samples
    left: np.ndarray

    @classmethod
    def of(cls, linear: AutoModel, history: History) -> Self:
        """The linear term has today's level, so each residual is taken from those around it in time."""
        encoding = linear.encoding
        inputs = encoding.inputs(encoding.matrix(history.table()))
        forecasts = [
            linear.belief_from(encoding.at_stage(inputs, stage)) for stage in range(len(encoding.stages))
        ]
        left = history.strength[:, None] - np.column_stack([belief.centre for belief in forecasts])
        middle, limit = np.median(left, axis=0), _RESIDUAL_LIMIT * spreads(left)
        left = (left - middle).clip(-limit, limit)
        left -= uniform_filter1d(left, _LEVEL_ROWS, axis=0, mode="mirror")
        return cls(Samples.of(history, encoding), left)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.samples.take(rows), self.left[rows])

    def examples(self, extractor: Extractor) -> boosting.Examples:
        """Each sample at every stage that it reached."""
        samples, (rows, stage) = self.samples, self.samples.stages_gained()
        columns = _columns(extractor, samples.inputs)[rows]
        columns[:, : len(samples.encoding.names)] = samples.at_every_stage().inputs.numbers
        return boosting.Examples(columns, self.left[rows, stage], samples.weights[rows])

    def guided(self, extractor: Extractor) -> tuple[xgb.DMatrix, np.ndarray]:
        """The binned examples under the guidance of attention, and the attention that each input gets."""
        shares = boosting.attention_shares(extractor, self.samples.inputs)
        return self.examples(extractor).binned(boosting.guidance(shares)), shares


def _columns(extractor: Extractor, inputs: Inputs) -> np.ndarray:
    """The features are those of day 0, so an early strength reaches the trees only where they must rise."""
    features = extractor.features(extractor.encoding.at_stage(inputs, 0))
    return np.hstack([inputs.numbers, inputs.codes, features], dtype=np.float32)


def _blind(encoding: Encoding, columns: np.ndarray) -> np.ndarray:
    """Without the early strengths: a weaker one must not narrow the interval, and so lower a risk."""
    blind = columns.copy()
    blind[:, np.flatnonzero(encoding.ages)] = 0
    return blind


def _earned_weight(trees: xgb.Booster, unseen: boosting.Examples, samples: int) -> float:
    """The slope of results on the trees' forecasts of them, shrunk toward the usual where they are few."""
    said = trees.inplace_predict(unseen.columns, validate_features=False).astype(float)
    # A sample's stages are nearly one result, so each sample counts once.
    prior = (unseen.strength.var() + 1e-9) / _WEIGHT_SD**2 * len(said) / min(samples, len(said))
    slope = (said @ unseen.strength + prior * _USUAL_WEIGHT) / (said @ said + prior)
    return float(np.clip(slope, _LEAST_WEIGHT, 1))


def split_history(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Training, validation and calibration rows: 60%, 15% and the latest 25%.

    Validation takes short runs from all along the history. Neighbours are too alike for single rows to be
    a fair test, and one long stretch would reward whatever settings happen to hit its level.
    """
    older, latest = np.split(np.arange(count), [round(0.75 * count)])
    held_out = older // np.clip(len(older) // 20, 1, 10) % 5 == 4
    return older[~held_out], older[held_out], latest
