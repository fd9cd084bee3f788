"""Answers for one site from one model version. It needs no workspace, so a Bento uses it too."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import PRODUCT_COLUMNS, SAMPLE_ID
from day28.domain.unfamiliar import IN_DOUBT, unfamiliar_warning
from day28.models.base import StrengthRegressor
from day28.models.table import Rows
from day28.operations.sites.limits import product_limit_mpa
from day28.services.api.rows import Columns, RowChecker, as_array
from day28.services.errors import FieldError
from day28.storage.sites import Site

# From here on, building a DataFrame costs less than it saves.
_MANY_ROWS = 200


class Forecaster:
    """`check` turns a request's rows into the columns that `forecast` and `explain` take."""

    def __init__(self, site: Site, version: str, model: StrengthRegressor) -> None:
        self.site, self._version, self._model = site, version, model
        self._learned = {*model.inputs_, *model.ranges_.numbers}
        checker = RowChecker(site, self._learned)
        self.check, self.check_texts = checker.check, checker.check_texts
        self._limit_mpa = lru_cache(maxsize=1024)(partial(product_limit_mpa, site))

    def forecast(self, columns: Columns, confidence: float, limit_mpa: float | None) -> dict[str, Any]:
        ids = columns[SAMPLE_ID]
        limits = self._limits(columns) if limit_mpa is None else [limit_mpa] * len(ids)
        made = self._model.forecast(self._for_model(columns), confidence, limits, columns.get(IN_DOUBT, ()))
        _require_finite(made.lower_mpa + made.upper_mpa)
        numbers = (made.forecast_mpa, made.lower_mpa, made.upper_mpa, made.probability_below)
        forecasts = [
            {
                SAMPLE_ID: sample,
                "forecast_mpa": centre,
                "lower_mpa": lower,
                "upper_mpa": upper,
                "limit_mpa": limit,
                "probability_below": risk,
                "outside_range": outside,
                "warning": self._warning(outside),
            }
            for sample, limit, outside, centre, lower, upper, risk in zip(
                ids, limits, made.outside_range, *(values.tolist() for values in numbers), strict=True
            )
        ]
        return {**self._about(columns), "confidence": confidence, "forecasts": forecasts}

    def explain(self, columns: Columns) -> dict[str, Any]:
        rows = self._for_model(columns)
        found = self._model.attribute(rows)
        outside_range = self._model.forecast(rows, in_doubt=columns.get(IN_DOUBT, ())).outside_range
        _require_finite(found.base + found.values.sum(axis=1))
        explanations = [
            {
                SAMPLE_ID: sample,
                "forecast_mpa": base + sum(effects),
                "base_mpa": base,
                "effects_mpa": dict(zip(found.names, effects, strict=True)),
                "outside_range": outside,
                "warning": self._warning(outside),
            }
            for sample, outside, base, effects in zip(
                columns[SAMPLE_ID], outside_range, found.base.tolist(), found.values.tolist(), strict=True
            )
        ]
        return {**self._about(columns), "explanations": explanations}

    def _warning(self, outside_range: list[str]) -> str | None:
        return unfamiliar_warning(outside_range, self.site.kind) if outside_range else None

    def _about(self, columns: Columns) -> dict[str, Any]:
        new = sorted(filter(self.site.is_input, columns.keys() - self._learned))
        simulated = self.site.settings.simulated
        return {"site": self.site.name, "model": self._version, "simulated": simulated, "unlearned": new}

    def _limits(self, columns: Columns) -> list[float]:
        products: list[Any] = [None] * len(columns[SAMPLE_ID])
        for name in filter(columns.__contains__, PRODUCT_COLUMNS):
            products = [first or other for first, other in zip(products, columns[name], strict=True)]
        return list(map(self._limit_mpa, products))

    def _for_model(self, columns: Columns) -> Rows:
        if len(columns[SAMPLE_ID]) < _MANY_ROWS:
            return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        arrays = {name: as_array(name, self.site, values) for name, values in columns.items()}
        return pd.DataFrame(arrays, copy=False)


def _require_finite(answers: np.ndarray) -> None:
    """JSON would carry a number that is none as null, which a caller could take for zero."""
    if not (finite := np.isfinite(answers)).all():
        cause = "the model has no answer so far from all that it has seen; check that no input is missing"
        raise FieldError(("samples", int(finite.argmin())), cause)
