"""The cement paper's method, its ablations and its comparison models, all on one split's `Features`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import xgboost as xgb

from day28.models.cement import boosting
from day28.models.cement.extractor import WIDTH
from day28.models.concrete.joint import Rows
from day28.models.swarm import Settings
from day28.studies.cement.features import Features
from day28.studies.learners import LEARNERS
from day28.studies.plan import Budget, Split
from day28.studies.tuning import settings_table

TF_XGBOOST, XGBOOST = "TF-XGBoost", "XGBoost"
LINEAR_HEAD, UNGUIDED, FOREST_GUIDED = (
    "TF with a linear head",
    "TF-XGBoost unguided",
    "TF-XGBoost guided by a forest",
)
META_LEARNERS = [f"TF + {name}" for name in ("random forest", "LightGBM", "SVR", "MLP")]
OTHER_METHODS = ["gradient boosting", "AdaBoost", "1D CNN"]

_RANKING_FOREST = {"rounds": 50, "max_features": 0.33, "min_samples_leaf": 3}


@dataclass(frozen=True)
class Method:
    """`extracted` says whether it sees the Transformer's features beside the inputs."""

    learner: str
    extracted: bool
    guide: Literal["attention", "forest", None] = None


METHODS = {
    TF_XGBOOST: Method(XGBOOST, True, "attention"),
    XGBOOST: Method(XGBOOST, False),
    UNGUIDED: Method(XGBOOST, True),
    FOREST_GUIDED: Method(XGBOOST, True, "forest"),
    **{name: Method(name.removeprefix("TF + "), True) for name in META_LEARNERS},
    **{name: Method(name, False) for name in OTHER_METHODS},
}


def tuned_as(name: str) -> str:
    """As in the paper, the ablations keep the whole method's settings."""
    return TF_XGBOOST if name in (LINEAR_HEAD, UNGUIDED, FOREST_GUIDED) else name


class Fitter:
    """Fits any of the methods to a split's training rows. Forecasts take `features.columns`."""

    def __init__(self, split: Split, trained: pd.DataFrame) -> None:
        self.features, self.seed = Features.restored(split, trained), split.seed
        self.rows = self.features.rows(split.train)
        self.attention_shares = self.features.attention_shares(split.train)

    def fit(self, name: str, settings: Settings) -> Callable[[np.ndarray], np.ndarray]:
        if name == LINEAR_HEAD:
            return self._linear_head()
        method = METHODS[name]
        if method.learner == XGBOOST:
            predict = self.trees(name, settings).inplace_predict
        else:
            predict = (
                LEARNERS[method.learner].fit(settings, _seen(method, self.rows), None, self.seed).predict
            )
        return predict if method.extracted else lambda columns: predict(columns[:, :-WIDTH])

    def trees(self, name: str, settings: Settings) -> xgb.Booster:
        return boosting.fit_trees(self._binned(METHODS[name]), settings, self.seed)

    def quantile_trees(self, settings: Settings) -> xgb.Booster:
        """The paper's interval: its XGBoost with the loss of the 5% and 95% quantiles, uncalibrated."""
        objective = {"objective": "reg:quantileerror", "quantile_alpha": list(boosting.QUANTILES)}
        parameters = boosting.parameters(settings, self.seed) | objective
        return xgb.train(parameters, self._binned(METHODS[TF_XGBOOST]), int(settings["rounds"]))

    def tune(self, name: str, validation: Rows, budget: Budget) -> tuple[Settings, float]:
        """Every method gets the same swarm, validation rows and fitness."""
        method = METHODS[name]
        validation = _seen(method, validation)
        if method.learner == XGBOOST:
            return boosting.tune(self._binned(method), _examples(validation), *budget.cement_swarm, self.seed)
        found = LEARNERS[method.learner].tune(
            _seen(method, self.rows), validation, budget.cement_swarm, budget.effort, self.seed
        )
        return found.settings, found.loss

    def _binned(self, method: Method) -> xgb.DMatrix:
        importance = self.attention_shares
        if method.guide == "forest":
            inputs = _seen(METHODS[XGBOOST], self.rows)
            forest = LEARNERS["random forest"].fit(_RANKING_FOREST, inputs, None, self.seed)
            importance = forest.feature_importances_ + 1e-9
        guidance = boosting.guidance(importance) if method.guide else None
        return _examples(_seen(method, self.rows)).binned(guidance)

    def _linear_head(self) -> Callable[[np.ndarray], np.ndarray]:
        def in_mpa(columns: np.ndarray) -> np.ndarray:
            return self.features.extractor.head(columns[:, -WIDTH:]) * self.rows.y.std()

        level = np.mean(self.rows.y - in_mpa(self.rows.x))
        return lambda columns: level + in_mpa(columns)


def tune(split: Split, name: str, budget: Budget, trained: pd.DataFrame) -> pd.DataFrame:
    fitter = Fitter(split, trained)
    found = fitter.tune(name, fitter.features.rows(split.validation), budget)
    return settings_table(name, *found).assign(protocol=split.protocol)


def _seen(method: Method, rows: Rows) -> Rows:
    return rows if method.extracted else Rows(rows.x[:, :-WIDTH], rows.y)


def _examples(rows: Rows) -> boosting.Examples:
    return boosting.Examples(rows.x, rows.y, np.ones(len(rows.y)))
