"""The papers' comparison models, each with the settings that the swarm may choose for it."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from day28.models.concrete.joint import PATIENCE, Rows, boost
from day28.models.swarm import Optimum, Range, Settings, minimise


@dataclass(frozen=True)
class Learner:
    """`fit` takes settings, training rows, rows to stop early on (or None) and a seed.

    Those that a concrete's transfer uses honour weights and early stopping. The setting `rounds`, up to
    `most_rounds`, counts trees, passes or steps.
    """

    fit: Callable[[Settings, Rows, Rows | None, int], Any]
    space: Mapping[str, Range]
    most_rounds: int = 0

    def tune(
        self, training: Rows, validation: Rows, swarm: tuple[int, int], effort: float, seed: int
    ) -> Optimum:
        """The settings with the least RMSE on the validation rows."""

        def validation_rmse(settings: Settings) -> float:
            errors = self.fit(settings, training, None, seed).predict(validation.x) - validation.y
            return float(np.sqrt(np.mean(errors**2)))

        most = max(self.most_rounds * effort, 2)
        rounds = {"rounds": Range(max(most / 4, 1), most, whole=True)} if self.most_rounds else {}
        return minimise(validation_rmse, {**self.space, **rounds}, *swarm, seed)


def _without_rounds(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name != "rounds"}


def _forest(settings: Settings, rows: Rows, _stop: Rows | None, seed: int) -> Any:
    forest = RandomForestRegressor(settings["rounds"], random_state=seed, **_without_rounds(settings))
    return forest.fit(rows.x, rows.y)


def _lightgbm(settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> Any:
    return boost(rows, stop, rounds=int(settings["rounds"]), seed=seed, **_without_rounds(settings))


def _xgboost(settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> Any:
    from xgboost import XGBRegressor

    trees = XGBRegressor(
        n_estimators=settings["rounds"],
        early_stopping_rounds=PATIENCE if stop else None,
        n_jobs=1,
        random_state=seed,
        **_without_rounds(settings),
    )
    return trees.fit(rows.x, rows.y, sample_weight=rows.weight, eval_set=stop and [stop[:2]], verbose=False)


def _on_scaled(estimator: Any, rows: Rows) -> Any:
    """For learners that take no gaps: a gap is the training mean, and all is standardised."""
    steps = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), estimator)
    return TransformedTargetRegressor(steps, transformer=StandardScaler(), check_inverse=False).fit(
        rows.x.astype(float), rows.y
    )


def _svr(settings: Settings, rows: Rows, _stop: Rows | None, _seed: int) -> Any:
    return _on_scaled(SVR(kernel="rbf", **settings), rows)


def _mlp(settings: Settings, rows: Rows, _stop: Rows | None, seed: int) -> Any:
    network = MLPRegressor(
        hidden_layer_sizes=[settings["width"]],
        alpha=settings["alpha"],
        learning_rate_init=settings["learning_rate"],
        max_iter=settings["rounds"],
        random_state=seed,
    )
    # The number of passes is a tuned setting, so stopping there is no fault.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _on_scaled(network, rows)


def _gradient_boosting(settings: Settings, rows: Rows, _stop: Rows | None, seed: int) -> Any:
    tuned = _without_rounds(settings)
    return _on_scaled(
        GradientBoostingRegressor(n_estimators=settings["rounds"], random_state=seed, **tuned), rows
    )


def _adaboost(settings: Settings, rows: Rows, _stop: Rows | None, seed: int) -> Any:
    tree = DecisionTreeRegressor(max_depth=settings["max_depth"], max_features=settings["max_features"])
    trees = AdaBoostRegressor(
        tree, n_estimators=settings["rounds"], learning_rate=settings["learning_rate"], random_state=seed
    )
    return _on_scaled(trees, rows)


def _cnn(settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> Any:
    from day28.studies.networks import Convolutional

    return Convolutional(settings, rows, stop, seed)


def _tabnet(settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> Any:
    from day28.studies.networks import TabNet

    return TabNet(settings, rows, stop, seed)


def _whole(low: int, high: int) -> Range:
    return Range(low, high, log=True, whole=True)


_RATE = Range(0.02, 0.3, log=True)
_PENALTY = Range(0.1, 30, log=True)
_NETWORK_RATE = Range(0.0005, 0.01, log=True)

LEARNERS = {
    "random forest": Learner(
        _forest, {"max_features": Range(0.1, 1, log=True), "min_samples_leaf": _whole(1, 10)}, 100
    ),
    "LightGBM": Learner(
        _lightgbm,
        {
            "learning_rate": _RATE,
            "num_leaves": _whole(4, 31),
            "min_child_samples": _whole(3, 40),
            "feature_fraction": Range(0.2, 1),
            "lambda_l2": _PENALTY,
        },
        400,
    ),
    "XGBoost": Learner(
        _xgboost,
        {
            "learning_rate": _RATE,
            "max_depth": _whole(2, 6),
            "subsample": Range(0.6, 1),
            "colsample_bytree": Range(0.5, 1),
            "reg_lambda": _PENALTY,
        },
        400,
    ),
    "SVR": Learner(
        _svr,
        {"C": Range(0.1, 30, log=True), "gamma": Range(1e-4, 0.1, log=True), "epsilon": Range(0.01, 0.5)},
    ),
    "MLP": Learner(
        _mlp,
        {"width": _whole(8, 128), "alpha": Range(0.001, 30, log=True), "learning_rate": _NETWORK_RATE},
        150,
    ),
    "gradient boosting": Learner(
        _gradient_boosting,
        {
            "learning_rate": _RATE,
            "max_depth": _whole(2, 6),
            "min_samples_leaf": _whole(1, 30),
            "subsample": Range(0.5, 1),
            "max_features": Range(0.15, 0.7),
        },
        300,
    ),
    "AdaBoost": Learner(
        _adaboost,
        {"learning_rate": Range(0.05, 2, log=True), "max_depth": _whole(2, 8), "max_features": Range(0.2, 1)},
        120,
    ),
    "1D CNN": Learner(
        _cnn,
        {"channels": _whole(8, 32), "learning_rate": _NETWORK_RATE, "decay": Range(0.001, 1, log=True)},
        800,
    ),
    "TabNet": Learner(
        _tabnet,
        {"width": _whole(8, 32), "steps": _whole(1, 3), "learning_rate": Range(0.01, 0.05, log=True)},
        100,
    ),
}
