"""The simple forecasts that a lab could make in a spreadsheet. A model has to beat them to be of use."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from day28.domain.columns import AGE, age_when_known, components
from day28.domain.stages import stage_reached

_RECENT_RESULTS = 30


class RecentMean:
    """Cement: the mean of the last 30 results of the same type. Rows come oldest first."""

    def fit(self, samples: pd.DataFrame, strength: pd.Series) -> Self:
        measured = strength.dropna()
        by_type = measured.groupby(_types(samples).loc[measured.index])
        self._means = by_type.apply(lambda results: results.tail(_RECENT_RESULTS).mean())
        self._overall = measured.tail(_RECENT_RESULTS).mean()
        return self

    def predict(self, samples: pd.DataFrame) -> np.ndarray:
        return _types(samples).map(self._means).fillna(self._overall).to_numpy(float)


class StageRegression:
    """Cement: one ridge regression for each stage, on the inputs known by then."""

    def fit(self, samples: pd.DataFrame, strength: pd.Series) -> Self:
        self._inputs = samples.select_dtypes(exclude="datetime")[strength.notna()]
        self._strength = strength.dropna()
        return self

    def predict(self, samples: pd.DataFrame) -> np.ndarray:
        reached, forecast = stage_reached(samples), np.empty(len(samples))
        for day in np.unique(reached):
            known = [name for name in self._inputs if age_when_known(name) <= day]
            rows = reached == day
            forecast[rows] = _ridge(self._inputs[known], self._strength, samples.loc[rows, known])
        return forecast


class MeanAtAge:
    """Concrete: the site's mean strength at that age, interpolated on a logarithmic scale."""

    def fit(self, mixes: pd.DataFrame, strength: pd.Series) -> Self:
        self._means = strength.groupby(np.log(mixes[AGE])).mean().dropna()
        return self

    def predict(self, mixes: pd.DataFrame) -> np.ndarray:
        return np.interp(np.log(mixes[AGE]), self._means.index, self._means)


class MixRegression:
    """Concrete: a ridge regression on the components, the site's own inputs and the logarithm of age."""

    def fit(self, mixes: pd.DataFrame, strength: pd.Series) -> Self:
        self._inputs, self._strength = self._terms(mixes)[strength.notna()], strength.dropna()
        return self

    def predict(self, mixes: pd.DataFrame) -> np.ndarray:
        return np.maximum(_ridge(self._inputs, self._strength, self._terms(mixes)), 0)

    @staticmethod
    def _terms(mixes: pd.DataFrame) -> pd.DataFrame:
        masses = dict.fromkeys(components(mixes), 0)
        return mixes.select_dtypes("number").fillna(masses).assign(**{AGE: np.log(mixes[AGE])})


def _types(samples: pd.DataFrame) -> pd.Series:
    return samples.reindex(columns=["cement_type"])["cement_type"].astype("string").fillna("")


def _ridge(inputs: pd.DataFrame, strength: pd.Series, new: pd.DataFrame) -> np.ndarray:
    """Scaled by deciles and clipped, so that a typing error does not hand the model an easy win."""
    if inputs.columns.empty or len(inputs) < 3:
        return np.full(len(new), strength.mean())
    known = pd.get_dummies(inputs, dtype=float)
    asked = pd.get_dummies(new, dtype=float).reindex(columns=known.columns, fill_value=0.0)
    low, centre, high = known.quantile([0.1, 0.5, 0.9]).to_numpy()
    spread = np.where(high > low, (high - low) / 2.56, 1)

    def scaled(values: pd.DataFrame) -> np.ndarray:
        return np.nan_to_num(np.clip((values.to_numpy() - centre) / spread, -4, 4))

    return RidgeCV(np.logspace(-1, 3, 9)).fit(scaled(known), strength).predict(scaled(asked))
