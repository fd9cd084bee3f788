"""The chance that a period will conform once its open samples are broken. Never part of a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.decisions.conformity.criteria import Criterion
from day28.domain.messages import Text

DRAWS = 4000
USUAL_CORRELATION = 0.5
FADING_DAYS = 28
_USUAL_WORTH_ERRORS = 30
_FREEDOM = 10
_REACH = 1.812  # Student's t with that freedom: half of a 90% interval, in scales
_NUMBERS_AT_ONCE = 2_000_000
_LONG_PERIOD_RESULTS = 2000
_NEIGHBOURS = 200


@dataclass(frozen=True)
class Outlook:
    """`forecast_samples` of the open ones have a forecast; the others follow the product's own results."""

    probability: float
    open_samples: int
    forecast_samples: int
    error_correlation: float
    by_rule: dict[Text, float]
    left_out: list[Text]


def error_correlation(errors: np.ndarray, days: np.ndarray) -> float:
    """How alike two samples' errors are on the same day, leaning on the usual figure while errors are few.

    Errors are not centred: a bias that lasts is what open samples share.
    """
    order = np.argsort(days, kind="stable")
    size = np.sqrt(np.mean(errors**2)) if len(errors) else 0
    if not size:
        return USUAL_CORRELATION
    errors, days = errors[order] / size, days[order]
    shared = possible = 0.0
    for lag in range(1, min(len(errors), _NEIGHBOURS)):
        kept = _kept(days[lag:] - days[:-lag])
        shared, possible = shared + kept @ (errors[lag:] * errors[:-lag]), possible + kept @ kept
    if possible < 1:
        return USUAL_CORRELATION
    weight = len(errors) / (len(errors) + _USUAL_WORTH_ERRORS)
    return float(weight * np.clip(shared / possible, 0, 0.95) + (1 - weight) * USUAL_CORRELATION)


def with_own_scatter(waiting: pd.DataFrame, measured: np.ndarray) -> pd.DataFrame:
    """Samples without a forecast get the mean and the scatter of the measured ones."""
    mean, reach = measured.mean(), _REACH * measured.std(ddof=1) * np.sqrt(1 + 1 / len(measured))
    return waiting.fillna({"forecast_mpa": mean, "lower_mpa": mean - reach, "upper_mpa": mean + reach})


def chances(
    criteria: Sequence[Criterion], strengths: np.ndarray, waiting: pd.DataFrame, correlation: float
) -> tuple[float, list[float]]:
    """The share of simulated outcomes in which all criteria hold, and in which each does.

    `waiting` is in time order, with `day`, 90% forecasts and each sample's `place` among the `strengths`.
    """
    rng = np.random.default_rng(0)
    first = min(int(each.rows[0]) for each in criteria)
    strengths, places = strengths[first:], waiting["place"].to_numpy() - first
    draws = DRAWS if len(strengths) < _LONG_PERIOD_RESULTS else DRAWS // 4
    batch = max(_NUMBERS_AT_ONCE // len(strengths), 1)
    runs = [slice(each.rows[0] - first, each.rows[-1] - first + 1) for each in criteria]
    held = []
    for done in range(0, draws, batch):
        drawn = _draw(waiting, correlation, min(batch, draws - done), rng)
        outcomes = np.tile(strengths, (len(drawn), 1))
        outcomes[:, places] = drawn
        held.append([each.rule.holds(outcomes[:, run]) for each, run in zip(criteria, runs, strict=True)])
    table = np.hstack(held)
    return float(table.all(axis=0).mean()), table.mean(axis=1).tolist()


def _kept(days_apart: np.ndarray) -> np.ndarray:
    return np.exp(-days_apart / FADING_DAYS)


def _draw(waiting: pd.DataFrame, correlation: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, samples) strengths. An error is a part of its own plus a shared one that wanders in time."""
    shared, own = rng.standard_normal((2, len(waiting), count))
    for position, kept in enumerate(_kept(np.diff(waiting["day"].to_numpy())), start=1):
        shared[position] = kept * shared[position - 1] + np.sqrt(1 - kept**2) * shared[position]
    errors = (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own).T
    errors *= np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1))) / _REACH
    centre, lower, upper = waiting[["forecast_mpa", "lower_mpa", "upper_mpa"]].to_numpy(dtype=float).T
    return centre + errors * np.where(errors < 0, centre - lower, upper - centre)
