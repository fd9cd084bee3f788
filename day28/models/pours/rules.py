"""The trade's own rules for a pour's final strength. Without an early result, each gives the mix's mean."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED_AGE
from day28.domain.early_strengths import result_age
from day28.domain.products import products

_RECENT_RESULTS, _FEWEST_PAIRS = 30, 3


class MixMean:
    """The mean of the mix's last 30 results, or of all mixes' for a new one. Rows come oldest first."""

    def fit(self, pours: pd.DataFrame, strength: pd.Series) -> Self:
        self._pours, self._strength, self._mixes = pours, strength, _mixes(pours)
        return self

    def predict(self, pours: pd.DataFrame) -> np.ndarray:
        mixes = _mixes(pours)

        def recent(values: pd.Series) -> pd.Series:
            values = values.replace(np.inf, np.nan).dropna()
            last = values.groupby(self._mixes).tail(_RECENT_RESULTS)
            return mixes.map(last.groupby(self._mixes).mean()).fillna(values.tail(_RECENT_RESULTS).mean())

        forecast = recent(self._strength)
        for name in sorted(
            filter(result_age, pours.columns.intersection(self._pours.columns)), key=result_age
        ):
            if (self._pours[name] + self._strength).count() >= _FEWEST_PAIRS:
                forecast = self._from_early(self._pours[name], pours[name], recent).fillna(forecast)
        return forecast.to_numpy(float)

    def _from_early(self, known: pd.Series, early: pd.Series, recent: "_Recent") -> pd.Series:
        return recent(self._strength)


_Recent = Callable[[pd.Series], pd.Series]


class MixGain(MixMean):
    """The early result plus the mix's recent gain."""

    def _from_early(self, known: pd.Series, early: pd.Series, recent: _Recent) -> pd.Series:
        return early + recent(self._strength - known)


class MixRatio(MixMean):
    """The early result times the mix's recent ratio."""

    def _from_early(self, known: pd.Series, early: pd.Series, recent: _Recent) -> pd.Series:
        return early * recent(self._strength / known)


class EarlyLine(MixMean):
    """One straight line through all mixes."""

    def _from_early(self, known: pd.Series, early: pd.Series, recent: _Recent) -> pd.Series:
        both = (known + self._strength).notna()
        known, final = known[both], self._strength[both]
        slope = known.cov(final) / known.var() if known.var() > 0 else 0
        return final.mean() + slope * (early - known.mean())


def _mixes(pours: pd.DataFrame) -> pd.Series:
    """A mix that is specified at two ages counts as two."""
    given = pours.reindex(columns=["mix_name", SPECIFIED_AGE]).astype("string")
    return (given["mix_name"].fillna(products(pours)) + " " + given[SPECIFIED_AGE].fillna("")).astype(object)
