"""Forecasts results that a model never saw, and sums up how it did."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE
from day28.domain.kinds import KINDS
from day28.domain.production import Practice
from day28.domain.targets import Target
from day28.evaluation.folds import Fold
from day28.evaluation.kinds import EVALUATION
from day28.models import baselines
from day28.models.base import StrengthRegressor
from day28.models.pours import rules

Learner = Callable[[pd.DataFrame, pd.Series], Any]
"""Fits inputs to strengths, and returns something with `predict`."""

RIVALS: dict[Practice, dict[str, Learner]] = {
    "cement": {
        "recent mean": lambda inputs, strength: baselines.RecentMean().fit(inputs, strength),
        "plain regression": lambda inputs, strength: baselines.StageRegression().fit(inputs, strength),
    },
    "concrete": {
        "mean at that age": lambda inputs, strength: baselines.MeanAtAge().fit(inputs, strength),
        "plain regression": lambda inputs, strength: baselines.MixRegression().fit(inputs, strength),
    },
    "pours": {
        "mix mean": lambda inputs, strength: rules.MixMean().fit(inputs, strength),
        "mix gain": lambda inputs, strength: rules.MixGain().fit(inputs, strength),
        "mix ratio": lambda inputs, strength: rules.MixRatio().fit(inputs, strength),
        "plain regression": lambda inputs, strength: rules.EarlyLine().fit(inputs, strength),
    },
}
_COLUMNS = ["method", "unit", "day", "type", "date", "measured", "forecast", "lower", "upper"]


def backtest(
    target: Target, folds: Iterable[Fold], learners: Mapping[str, Learner], practice: Practice | None = None
) -> pd.DataFrame:
    """One row for each method and test row, in MPa. `day` is a stage, or a trial mix's age."""
    parts = []
    for fold in folds:
        cases = EVALUATION[practice or target.kind].cases(fold, target)
        inputs = cases.drop(columns=target.column)
        context = cases.reindex(columns=[CEMENT_TYPE, KINDS[target.kind].date_column, target.column])
        context = context.set_axis(["type", "date", "measured"], axis=1).reset_index()
        for method, learn in learners.items():
            model = learn(fold.train.drop(columns=target.column), fold.train[target.column])
            parts.append(context.assign(method=method, **_forecast(model, inputs.reset_index(drop=True))))
    return pd.concat(parts, ignore_index=True)[_COLUMNS] if parts else pd.DataFrame(columns=_COLUMNS)


def scores(outcomes: pd.DataFrame, by: Iterable[str] = ()) -> pd.DataFrame:
    """RMSE, bias (forecast minus measured), and the 90% interval's coverage and width, for each method."""
    error = (outcomes["forecast"] - outcomes["measured"]).astype(float)
    inside = outcomes["measured"].between(outcomes["lower"], outcomes["upper"]).astype(float)
    terms = outcomes.assign(
        error=error,
        squared=error**2,
        inside=inside.where(outcomes["lower"].notna()),
        width=(outcomes["upper"] - outcomes["lower"]).astype(float),
    )
    table = terms.groupby([*by, "method"]).agg(
        tested=("unit", "nunique"),
        rmse_mpa=("squared", "mean"),
        bias_mpa=("error", "mean"),
        coverage=("inside", "mean"),
        width_mpa=("width", "mean"),
    )
    return table.assign(rmse_mpa=np.sqrt(table["rmse_mpa"])).reset_index()


def _forecast(model: Any, inputs: pd.DataFrame) -> dict[str, Any]:
    if not isinstance(model, StrengthRegressor):
        return {"forecast": model.predict(inputs), "lower": np.nan, "upper": np.nan}
    made = model.forecast(inputs)
    return {"forecast": made.forecast_mpa, "lower": made.lower_mpa, "upper": made.upper_mpa}
