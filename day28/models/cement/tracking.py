"""A linear regression whose level and slopes move with the plant: a bank of Kalman filters, averaged.

One family of filters takes the plant as steady and the other as moving. Within a family each filter is
weighed by its likelihood; the families are weighed by the forecasts they would have made, 28 days behind
their results. Strengths are in units of the scatter of one result. The design's first `LEVELS` columns
hold 1: a lasting level, then levels that pass within a month and within a week.
"""

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from scipy.special import expit, softmax

LEVELS = 3
IN_SERVICE_DAYS = 10
"""The typical age of a model when it is asked. Forecasts are made for that day."""

_PASSING = slice(1, LEVELS)
_PASSING_DAYS = np.array([30.0, 4.0])
_YEAR = 365

# Standard deviations: of a chemistry slope; of a year's change in the lasting level and in a slope;
# of the month's level and of the week's.
_TRUST = (0.07, 0.2)
_STEADY = list(product(_TRUST, [0.02], [0.005], [0.05], [0.05]))
_MOVING = list(product(_TRUST, (0.15, 1.1), (0.02, 0.1), (0.2, 0.6), [0.6]))
_BANK = np.array(_STEADY + _MOVING)
_IS_STEADY = np.arange(len(_BANK)) < len(_STEADY)

# Neighbouring errors are alike and no filter is quite true, so evidence counts at a fraction.
_LIKELIHOOD_COUNTS, _MISSES_COUNT = 0.15, 0.1
_NEW_PLANT_SLOPE_SD = 0.05
_JUMP_SD, _JUMP_PERIODS = 2.5, 10
# Squared standard scores. The stage that knows most sees a shift best, and the others follow it.
_JUMP_EVIDENCE, _FOLLOWER_JUMP_EVIDENCE = 12.0, 15.0
# A plant acts on results that come sooner than this, so a shift in those usually passes. It counts as lasting
# only from this age, and only in the moving family, which has to earn its weight over as long a horizon.
_LASTING_DAYS = 28
_FINE_WEEKS = 24


@dataclass(frozen=True)
class Prior:
    """For each column: a fixed standard deviation, and its share in the bank's trust and rates of change."""

    fixed: np.ndarray
    trusted: np.ndarray
    level: np.ndarray
    slope: np.ndarray
    new_plant_level: float


@dataclass(frozen=True)
class Results:
    """Rows in order of `days`. After the first `borrowed` of them a new plant begins.

    Each strength became known `label_delay` days after its sample was taken.
    """

    design: np.ndarray
    strength: np.ndarray
    weights: np.ndarray
    days: np.ndarray
    borrowed: int
    label_delay: int


@dataclass(frozen=True)
class Tracked:
    """The coefficients for the coming days, and each row's forecast from before its result was known.

    `jumps` holds, by period, the chance that the lasting level jumped in it.
    """

    coefficients: np.ndarray
    covariance: np.ndarray
    forecasts: np.ndarray
    forecast_variances: np.ndarray
    jumps: dict[int, float]


@dataclass(frozen=True)
class _State:
    day: float
    means: np.ndarray
    covariances: np.ndarray
    deviances: np.ndarray
    family_misses: np.ndarray


def track(results: Results, today: float, prior: Prior, jumps_seen: dict[int, float] | None) -> Tracked:
    """Filter the results. `jumps_seen` are those of the stage that knows most, unless this is that stage."""
    trust, level_change, slope_change = _BANK.T[:3, :, None]
    variances = prior.fixed**2 + (trust * prior.trusted) ** 2
    variances[:, _PASSING] = _BANK[:, 3:] ** 2
    daily = ((level_change * prior.level) ** 2 + (slope_change * prior.slope) ** 2) / _YEAR
    new_plant = np.diag((_NEW_PLANT_SLOPE_SD * prior.slope) ** 2)
    new_plant[0, 0] = prior.new_plant_level**2

    days, borrowed = results.days, results.borrowed
    covariances = variances[:, :, None] * np.eye(variances.shape[1])
    state = _State(days[0], np.zeros(variances.shape), covariances, np.zeros(len(_BANK)), np.zeros(2))
    past: list[_State] = []
    detector, jumps = _JumpDetector(_JUMP_EVIDENCE if jumps_seen is None else _FOLLOWER_JUMP_EVIDENCE), {}
    forecasts, forecast_variances = np.full((2, len(days)), np.nan)
    periods = _periods(days, today)
    horizon = max(results.label_delay, _LASTING_DAYS)
    last_jump_day = days[-1] - (horizon - results.label_delay)
    may_jump = ~_IS_STEADY | (results.label_delay >= _LASTING_DAYS)
    for start, end in pairwise(np.union1d(np.flatnonzero(np.diff(periods)) + 1, [0, borrowed, len(days)])):
        rows, period = slice(start, end), int(periods[start])
        x, y, weight = results.design[rows].copy(), results.strength[rows], results.weights[rows]
        state = _advanced(state, days[rows].mean(), daily)
        if borrowed and start == borrowed:
            state.covariances[:] += new_plant
            past = []
        then = next((old for old in reversed(past) if old.day <= state.day - horizon - 3), None)
        if then is not None:
            then = _advanced(then, state.day, daily)
            coefficients, covariance = _averaged(then)
            forecasts[rows], forecast_variances[rows] = x @ coefficients, ((x @ covariance) * x).sum(axis=1)
            misses = (y - _shares(then) @ then.means @ x.T) ** 2 @ weight
            state.family_misses[:] += misses / (1 + forecast_variances[rows].mean())
        x[:, _PASSING] = _left_in_mean(days[rows])
        jumps[period] = 0.0
        if days[start] <= last_jump_day:
            jumps[period] = detector.chance(state, x, y, weight, (jumps_seen or {}).get(period, 0.0))
        state.covariances[may_jump, 0, 0] += jumps[period] * _JUMP_SD**2
        state = _updated(state, x, y, weight)
        past.append(state)
    state = _advanced(state, today + IN_SERVICE_DAYS, daily)
    if borrowed == len(days):
        state.covariances[:] += new_plant
    return Tracked(*_averaged(state), forecasts, forecast_variances, jumps)


def _periods(days: np.ndarray, today: float) -> np.ndarray:
    """Rows are taken a week at a time, and in longer periods the further back they lie."""
    age = (today - days) / 7 / _FINE_WEEKS
    return np.floor(_FINE_WEEKS * (np.minimum(age, 1) + np.log(np.maximum(age, 1))) + 1e-9)


def _left_in_mean(days: np.ndarray) -> np.ndarray:
    """The share of each passing level's standard deviation that is left in its mean over these days."""
    spans = max(days[-1] - days[0], 0.01) / _PASSING_DAYS
    return np.sqrt(2 * (spans + np.expm1(-spans))) / spans


def _advanced(state: _State, day: float, daily: np.ndarray) -> _State:
    elapsed = day - state.day
    kept, remembered = np.exp(-elapsed / _PASSING_DAYS), np.exp(-elapsed / _YEAR)
    means, covariances = state.means.copy(), state.covariances.copy()
    means[:, _PASSING] *= kept
    covariances[:, _PASSING, :] *= kept[:, None]
    covariances[:, :, _PASSING] *= kept
    diagonal = np.einsum("kii->ki", covariances)
    diagonal += daily * elapsed
    diagonal[:, _PASSING] += _BANK[:, 3:] ** 2 * (1 - kept**2)
    return _State(day, means, covariances, state.deviances * remembered, state.family_misses * remembered)


def _updated(state: _State, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> _State:
    gram = (x.T * weight) @ x
    sharpening = np.eye(len(gram)) + state.covariances @ gram
    covariances = np.linalg.solve(sharpening, state.covariances)
    errors = y - state.means @ x.T
    pull = (errors * weight) @ x
    step = (covariances @ pull[:, :, None])[:, :, 0]
    deviances = errors**2 @ weight - (pull * step).sum(axis=1) + np.linalg.slogdet(sharpening)[1]
    return replace(
        state, means=state.means + step, covariances=covariances, deviances=state.deviances + deviances
    )


def _shares(state: _State) -> np.ndarray:
    """Each filter's weight in the steady family and in the moving one, (2, filters)."""
    evidence = -0.5 * _LIKELIHOOD_COUNTS * state.deviances
    return softmax(np.where([_IS_STEADY, ~_IS_STEADY], evidence, -np.inf), axis=1)


def _averaged(state: _State) -> tuple[np.ndarray, np.ndarray]:
    """The blended coefficients, and their covariance as the moving family, the less sure one, has it."""
    shares = _shares(state)
    mean = softmax(-0.5 * _MISSES_COUNT * state.family_misses) @ shares @ state.means
    apart, moving = state.means - mean, shares[1]
    return mean, np.einsum("k,kij->ij", moving, state.covariances) + (apart.T * moving) @ apart


class _JumpDetector:
    """Notices when the latest periods all missed on one side by more than chance allows."""

    def __init__(self, evidence_needed: float) -> None:
        self._evidence_needed = evidence_needed
        self._surprises = np.zeros(_JUMP_PERIODS)

    def chance(self, state: _State, x: np.ndarray, y: np.ndarray, weight: np.ndarray, least: float) -> float:
        total = weight.sum()
        typical = weight @ x / total
        variances = state.covariances @ typical @ typical + 1 / total
        surprise = _shares(state)[1] @ ((weight @ y / total - state.means @ typical) / np.sqrt(variances))
        surprises = np.append(surprise, self._surprises[:-1])
        evidence = (surprises.cumsum() ** 2 / np.arange(1, _JUMP_PERIODS + 1)).max()
        chance = max(float(expit(2 * (evidence - self._evidence_needed))), least)
        self._surprises = surprises * (1 - chance)
        return chance
