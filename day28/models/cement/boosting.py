"""The XGBoost side of `tf-xgboost`: its columns, their guidance, the tuning and the quantile trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import xgboost as xgb

from day28.models.cement.encoding import Inputs
from day28.models.cement.extractor import WIDTH, Extractor
from day28.models.cement.samples import Samples
from day28.models.cores import on_all_cores
from day28.models.swarm import Range, Settings, Trial, minimise_in_batches

SPACE = {
    "learning_rate": Range(0.03, 0.3, log=True),
    "max_depth": Range(2, 6, whole=True),
    "min_child_weight": Range(1, 50, log=True),
    "subsample": Range(0.5, 1),
    # Always below 1: without column sampling XGBoost ignores the guidance.
    "colsample_bytree": Range(0.15, 0.7),
    "reg_lambda": Range(0.1, 50, log=True),
    "reg_alpha": Range(0.01, 5, log=True),
}
MAX_ROUNDS = 300
QUANTILES = (0.05, 0.95)

_BOOSTERS = ("trees", "quantile_trees")
_BINS = 32
_CHECK_ROUNDS, _PATIENCE = 10, 20
# A smaller swarm is over in a second, and cannot spare the few winners that giving up loses.
_LARGE_SWARM_TRIALS = 100
# How far the validation RMSE may yet fall by noise alone, as a factor.
_NOISE_MARGIN = 1.005
_ATTENTION_ROWS = 512


@dataclass(frozen=True)
class Examples:
    """What trees learn from."""

    columns: np.ndarray
    strength: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, extractor: Extractor, samples: Samples) -> Self:
        staged = samples.at_every_stage()
        return cls(tree_columns(extractor, staged.inputs), staged.excess, staged.weights)

    def binned(self, guidance: np.ndarray | None) -> xgb.DMatrix:
        return xgb.QuantileDMatrix(
            self.columns,
            self.strength,
            weight=self.weights,
            feature_weights=guidance,
            max_bin=_BINS,
            nthread=1,
        )


def tree_columns(extractor: Extractor, inputs: Inputs) -> np.ndarray:
    """The inputs themselves, which attention can rank, and then the extracted features."""
    return np.hstack([inputs.numbers, inputs.codes, extractor.features(inputs)], dtype=np.float32)


def attention_shares(extractor: Extractor, inputs: Inputs) -> np.ndarray:
    """The share of all attention that each input receives, over samples, heads and attending inputs."""
    thinned = slice(None, None, -(-len(inputs.codes) // _ATTENTION_ROWS))
    return extractor.attention(inputs.take(thinned)).mean(axis=(0, 1, 2), dtype=float)


def guidance(importance: np.ndarray) -> np.ndarray:
    """Each tree column's chance of being offered to a tree: half to the inputs by importance, half latent."""
    shares = np.maximum(importance / importance.sum(), 1e-6)
    return np.concatenate([shares, np.full(WIDTH, 1 / WIDTH)])


def tune(
    training: xgb.DMatrix,
    validation: Examples,
    particles: int,
    iterations: int,
    seed: int,
    monotone: Sequence[bool] = (),
) -> tuple[Settings, float]:
    """The settings, with `rounds`, that have the least validation RMSE, and that RMSE.

    All particles read one binned matrix, and each stops adding trees once they no longer help. A large
    swarm looks after every tree, and gives up a trial that gains too slowly to beat its particle's best.
    """
    held_out = xgb.DMatrix(validation.columns, validation.strength, weight=validation.weights, nthread=1)
    large = particles * iterations >= _LARGE_SWARM_TRIALS
    evaluate_every, min_gain = (1, 0.0) if large else (_CHECK_ROUNDS, 0.001)
    rounds: dict[tuple[float, ...], int] = {}

    def validation_rmse(trial: Trial) -> float:
        settings, to_beat = trial
        booster = xgb.Booster(parameters(settings, seed, monotone), [training, held_out])
        best, best_round, before = np.inf, 0, np.inf
        for done in range(1, MAX_ROUNDS + 1):
            booster.update(training, done - 1)
            if done % evaluate_every == 0:
                rmse = float(booster.eval(held_out).rpartition(":")[2])
                if rmse < best * (1 - min_gain):
                    best, best_round = rmse, done
            if done % _CHECK_ROUNDS == 0:
                # Gains fade at about twice the learning rate, so this is twice what is still to come.
                expected_gain = max(before - rmse, 0) / (_CHECK_ROUNDS * settings["learning_rate"])
                pruned = large and best > to_beat and rmse - expected_gain > to_beat * _NOISE_MARGIN
                if pruned or done - best_round >= _PATIENCE:
                    break
                before = rmse
        rounds[tuple(settings.values())] = best_round
        return best

    found = minimise_in_batches(partial(on_all_cores, validation_rmse), SPACE, particles, iterations, seed)
    return found.settings | {"rounds": rounds[tuple(found.settings.values())]}, found.loss


def fit_trees(
    training: xgb.DMatrix, settings: Settings, seed: int, monotone: Sequence[bool] = ()
) -> xgb.Booster:
    return xgb.train(parameters(settings, seed, monotone), training, int(settings["rounds"]))


def fit_quantile_trees(training: xgb.DMatrix, seed: int) -> xgb.Booster:
    """Trees for the 5% and 95% quantiles. They are kept small, since few results lie in the tails."""
    settings = {"learning_rate": 0.1, "max_depth": 2, "min_child_weight": 60, "colsample_bytree": 0.3}
    objective = {"objective": "reg:quantileerror", "quantile_alpha": list(QUANTILES)}
    return xgb.train(parameters(settings, seed) | objective, training, 15)


def parameters(settings: Settings, seed: int, monotone: Sequence[bool] = ()) -> dict[str, Any]:
    """`monotone` marks the first columns in which the forecast may never fall."""
    tuned: dict[str, Any] = {name: value for name, value in settings.items() if name in SPACE}
    if any(monotone):
        tuned["monotone_constraints"] = f"({','.join(str(int(each)) for each in monotone)})"
    return tuned | {"max_bin": _BINS, "nthread": 1, "seed": seed, "verbosity": 0}


def write_boosters(folder: Path, trees: xgb.Booster, quantile_trees: xgb.Booster) -> None:
    for name, booster in zip(_BOOSTERS, (trees, quantile_trees), strict=True):
        booster.save_model(folder / f"{name}.ubj")


def read_boosters(folder: Path) -> list[xgb.Booster]:
    """The trees and the quantile trees."""
    return [xgb.Booster({"nthread": 1}, model_file=folder / f"{name}.ubj") for name in _BOOSTERS]
