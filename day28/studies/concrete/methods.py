"""The transfer paper's method, its variants and its comparison models, all on one split."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import STRENGTH
from day28.evaluation.backtest import RIVALS
from day28.models.concrete import ConcreteRegressor
from day28.models.concrete.joint import Alignment, Knobs, Rows, boost, joint_rows
from day28.models.concrete.results import Results
from day28.models.concrete.source import source_results
from day28.models.swarm import Settings
from day28.studies.comparison import AUTO
from day28.studies.learners import LEARNERS
from day28.studies.metrics import outcomes_of
from day28.studies.plan import Budget, Split

TRANSFER = "weighted transfer"
DROPPED = "weighted transfer, source-only components dropped"
SOURCE_ONLY, AUTO_ALONE = "source model alone", "auto without transfer"
BASELINES = ["target-only random forest", "target-only XGBoost"]
ALGORITHMS = {f"transfer with {name}": name for name in ("LightGBM", "XGBoost", "1D CNN", "TabNet")}
YARDSTICKS = [AUTO, *RIVALS["concrete"]]

Forecaster = Callable[[pd.DataFrame], np.ndarray]


def results_of(table: pd.DataFrame) -> Results:
    return source_results(table, list(table.columns.drop(STRENGTH)))


def haste(budget: Budget) -> int:
    """On a small budget the paper's LightGBM goes the same distance in fewer, longer steps."""
    return round(1 / budget.effort)


class Fitter:
    """Fits any of the methods to a split. The alignment learns from the source and the known rows alone."""

    def __init__(
        self, split: Split, source: pd.DataFrame, budget: Budget, knobs: Knobs | None = None
    ) -> None:
        self.split, self.source, self.budget, self.knobs = split, source, budget, knobs or Knobs()
        self._source_results = results_of(source)
        self.alignment = Alignment.of(
            self._source_results, results_of(split.known), self.knobs.drop_source_only
        )
        self._source_rows, self._training = self.alignment.rows(self._source_results, results_of(split.train))
        self._validation = self.rows(split.validation)

    def rows(self, table: pd.DataFrame) -> Rows:
        results = results_of(table)
        return Rows(self.alignment.features(results.table), results.strength)

    @cached_property
    def joint(self) -> Rows:
        """The source, and the weighted bootstrap of the training rows."""
        return joint_rows(self._source_rows, self._training, self.knobs, self.split.seed, haste(self.budget))

    def aligned_model(self, name: str, tuned: Mapping[str, Settings] | None = None) -> Any:
        """A model whose `predict` takes the `x` of `rows`. `tuned` has the settings of the `ALGORITHMS`."""
        seed, budget = self.split.seed, self.budget
        if name in (TRANSFER, DROPPED):
            return boost(self.joint, self._validation, haste(budget), seed=seed)
        if name == SOURCE_ONLY:
            return boost(self._source_rows, None, haste(budget), seed=seed)
        if name in ALGORITHMS:
            return LEARNERS[ALGORITHMS[name]].fit((tuned or {})[name], self.joint, self._validation, seed)
        learner = LEARNERS[name.removeprefix("target-only ")]
        found = learner.tune(self._training, self._validation, budget.concrete_swarm, budget.effort, seed)
        return learner.fit(found.settings, self.rows(self.split.known), None, seed)

    def forecaster(self, name: str, tuned: Mapping[str, Settings] | None = None) -> Forecaster:
        """A function of mixes as the study holds them."""
        if name in (*YARDSTICKS, AUTO_ALONE):
            return yardstick(name, self.split.known, self.source)
        if name == DROPPED and not self.knobs.drop_source_only:
            return Fitter(self.split, self.source, self.budget, Knobs(drop_source_only=True)).forecaster(name)
        model = self.aligned_model(name, tuned)
        return lambda mixes: np.maximum(model.predict(self.rows(mixes).x), 0)


def yardstick(name: str, known: pd.DataFrame, source: pd.DataFrame | None) -> Forecaster:
    inputs, strength = known.drop(columns=STRENGTH), known[STRENGTH]
    if name in RIVALS["concrete"]:
        model = RIVALS["concrete"][name](inputs, strength)
    else:
        model = ConcreteRegressor(source=source, transfer=name == AUTO and source is not None).fit(
            inputs, strength
        )
    return lambda mixes: model.predict(mixes.drop(columns=STRENGTH))


def forecasts(
    split: Split,
    source: pd.DataFrame,
    budget: Budget,
    names: list[str],
    tuned: Mapping[str, Settings] | None = None,
    knobs: Knobs | None = None,
) -> pd.DataFrame:
    fitter = Fitter(split, source, budget, knobs)
    return pd.concat(
        outcomes_of("concrete", split, name, fitter.forecaster(name, tuned)(split.test)) for name in names
    )
