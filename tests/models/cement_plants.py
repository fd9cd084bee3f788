"""Simulated plants for the cement estimators' tests."""

from functools import cache

import numpy as np

from day28 import CementRegressor
from day28.domain.kinds import CEMENT
from day28.domain.stages import at_stage
from day28.evaluation.simulator import simulate_plant

TARGET = CEMENT.target.column
_PLANT = simulate_plant(520).dropna(subset=TARGET)
PAST, LATER = _PLANT[:360], _PLANT[360:]


def fit(samples, method="auto", **params):
    return CementRegressor(method, **{"swarm": "2x2"} | params).fit(samples, samples[TARGET])


@cache
def fitted(method):
    return fit(PAST, method)


def rmse(model, samples, day=7):
    return float(np.sqrt(np.nanmean((model.predict(at_stage(samples, day)) - samples[TARGET]) ** 2)))


def widths(model, samples):
    return np.diff(model.predict_interval(samples))[:, 0]


def coverage(model, samples, day=7):
    samples = samples.dropna(subset=TARGET)
    return samples[TARGET].between(*model.predict_interval(at_stage(samples, day)).T).mean()
