"""Where a cement's strength stands, net of the levers, from its early and its 28-day results.

The result of day t at age a is

    y[a, t] = mean[a] + effect[a] · (x[t] - x_now) + loading[a] (slow[t] + fast[t]) + drift[a, t] + test error

`slow` is the clinker's wander, `fast` its scatter from day to day, and `drift` lets an early age part from
day 28. Each is a first-order autoregression, whose size is chosen by likelihood, so a steady mill is
averaged over months and a wandering one over days. This is a Kalman filter's model (Durbin and Koopman,
Time Series Analysis by State Space Methods), solved at once through its banded precision matrix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import cholesky_banded, solve_triangular
from scipy.linalg.lapack import dtbtrs
from scipy.ndimage import median_filter

from day28.decisions.mill.history import History, short_term_sd, strength_column
from day28.domain.levers import LATE_DAYS, Sensitivity

FEWEST_RESULTS = 10
Z_90 = 1.645
_MEMORY_DAYS = (60.0, 1.5, 90.0)  # slow, fast, drift
_SIZES_MPA = ((0.15, 0.35, 0.7, 1.2, 2.0, 3.2, 5.0), (0.2, 0.45, 0.75, 1.2, 2.0), (0.25, 0.5, 1.0, 2.0))
_LEAST_TEST_ERROR_MPA, _OUTLIER_SDS = 0.3, 4.0
_JUMPS_DAYS_AGO, _JUMP_MPA, _JUMP_LOG_ODDS = (5, 8, 12, 18, 27, 40, 60), 3.0, 4.0
_UNKNOWN_MEAN_MPA, _EARLY_EFFECT_ERROR = 30.0, 0.3


@dataclass(frozen=True)
class Estimate:
    mean: float
    sd: float


@dataclass(frozen=True)
class Solved:
    """`gram` is D' V⁻¹ D for the terms and, last, the results. The rest is for the last day's states."""

    gram: np.ndarray
    log_det: float
    last_rows: np.ndarray
    last_factor: np.ndarray

    def posterior(self, terms: list[int], sds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The mean and covariance of these terms' coefficients, and the log likelihood with them."""
        precision = self.gram[np.ix_(terms, terms)] + np.diag(sds[terms] ** -2.0)
        covariance = np.linalg.inv(precision)
        mean = covariance @ self.gram[terms, -1]
        log_det = self.log_det + np.linalg.slogdet(precision)[1] + 2 * np.log(sds[terms]).sum()
        return mean, covariance, -(log_det + self.gram[-1, -1] - mean @ self.gram[terms, -1]) / 2


class StrengthModel:
    """Of a history with enough 28-day results. It runs `ahead` days past the newest sample."""

    def __init__(self, history: History, effects: Mapping[str, Sensitivity], ahead: int = 0) -> None:
        self.history, self.effects, self.days = history, effects, history.days + ahead
        self.ages = [
            a for a in history.ages if len(history.measured_on(strength_column(a))) >= FEWEST_RESULTS
        ]
        self.net = np.full((self.days, len(self.ages)), np.nan)
        away = {name: history.filled(name) - history.settings[name].value for name in effects}
        for place, age in enumerate(self.ages):
            levers = sum(effects[name].at(age) * values for name, values in away.items())
            self.net[: history.days, place] = _without_outliers(history.daily[strength_column(age)] - levers)
        self.centre = np.nanmean(self.net, axis=0)
        self.short_term = np.array([max(short_term_sd(each), _LEAST_TEST_ERROR_MPA) for each in self.net.T])
        self.loading = np.array([self._loading(place) for place in range(len(self.ages))])
        early = np.eye(len(self.ages))[:, :-1]
        self.reads = np.column_stack([self.loading, self.loading, early])

    def levels(self) -> dict[int, Estimate]:
        """The mean strength at each age on the last day, with the levers where they are now.

        An addition's past steps may have done more or less than was assumed, and the clinker may have jumped.
        Both are allowed for here. Neither changes a sensitivity, since operators step when the clinker does.
        """
        terms, sds = self._means()
        for lever in self.history.levers:
            if lever.is_addition:
                name = lever.column
                held = median_filter(self.history.filled(name), 5, mode="nearest")
                more = self._lever_terms(
                    name, held - self.history.settings[name].value, self.effects[name].error
                )
                terms, sds = terms + more[0], sds + more[1]
        sizes, kept = self._likeliest_sizes(terms, sds), list(range(len(terms)))
        since = self.history.days - np.array(_JUMPS_DAYS_AGO)
        terms += [np.outer(np.arange(self.days) >= day, self.loading) for day in since]
        solved, priors = self._solve(self._stacked(terms), sizes), np.array(sds + [_JUMP_MPA] * len(since))
        odds = [solved.posterior([*kept, jump], priors)[2] for jump in range(len(kept), len(terms))]
        now = np.zeros((len(self.ages), len(kept)))
        now[:, : len(self.ages)] = np.eye(len(self.ages))
        if max(odds) > solved.posterior(kept, priors)[2] + _JUMP_LOG_ODDS:
            kept, now = [*kept, len(kept) + int(np.argmax(odds))], np.column_stack([now, self.loading])
        mean, covariance, _ = solved.posterior(kept, priors)
        states = solve_triangular(solved.last_factor, self.reads.T, lower=True).T
        rest = now - states @ solved.last_rows[:, kept]
        level = self.centre + states @ solved.last_rows[:, -1] + rest @ mean
        sd = np.sqrt((states**2).sum(axis=1) + ((rest @ covariance) * rest).sum(axis=1))
        return {age: Estimate(float(level[at]), float(sd[at])) for at, age in enumerate(self.ages)}

    def step_response(self, column: str, steps: np.ndarray) -> tuple[Estimate, Estimate]:
        """How many times the given effect these deliberate steps had, at the first age and at day 28."""
        (terms, sds), (more, more_sds) = self._means(), self._lever_terms(column, steps, 5.0)
        common, terms, sds = len(terms), terms + more, sds + more_sds
        solved = self._solve(self._stacked(terms), self._likeliest_sizes(terms, sds))
        mean, covariance, _ = solved.posterior(list(range(len(terms))), np.array(sds))
        early, late = (
            Estimate(1 + float(mean[part].sum()), float(np.sqrt(covariance[part, part].sum())))
            for part in (slice(common, common + 2), slice(common, common + 1))
        )
        return early, late

    def recent_mean(self, days: int) -> float:
        """Of the newest 28-day results, as they would have been with the levers where they are now."""
        late = self.net[:, -1]
        last = np.flatnonzero(~np.isnan(late))[-1]
        return float(np.nanmean(late[max(last + 1 - days, 0) :]))

    def _means(self) -> tuple[list[np.ndarray], list[float]]:
        terms = [np.broadcast_to(row, self.net.shape) for row in np.eye(len(self.ages))]
        return terms, [_UNKNOWN_MEAN_MPA] * len(terms)

    def _lever_terms(self, column: str, steps: np.ndarray, sd: float) -> tuple[list[np.ndarray], list[float]]:
        """A factor on the lever's effect at all ages, and a further one at each early age."""
        padded, effect = np.pad(steps, (0, self.days - len(steps))), self.effects[column]
        every = np.outer(padded, [effect.at(age) for age in self.ages])
        early = [every * row for row in np.eye(len(self.ages))[:-1]]
        return [every, *early], [sd] + [_EARLY_EFFECT_ERROR] * len(early)

    def _loading(self, place: int) -> float:
        """MPa at this age for one at 28 days. Neighbouring days are compared, which share no test error."""
        if self.ages[place] == LATE_DAYS:
            return 1.0
        usual = np.sqrt(max(self.centre[place] / self.centre[-1], 0.01))
        pairs = self.net[:, [place, -1]]
        if len(pairs := pairs[~np.isnan(pairs).any(axis=1)]) < FEWEST_RESULTS:
            return float(usual)
        early, late = (pairs - pairs.mean(axis=0)).T
        shared, own = np.mean(early[1:] * late[:-1]), max(np.mean(late[1:] * late[:-1]), 0)
        return float(np.clip((shared + usual) / (own + 1), 0.3, 1.2))

    def _stacked(self, terms: list[np.ndarray]) -> np.ndarray:
        return np.stack([*terms, np.nan_to_num(self.net - self.centre)], axis=-1)

    def _likeliest_sizes(self, terms: list[np.ndarray], sds: list[float]) -> list[float]:
        """Climbs the grid from its middle, one size at a time."""
        columns, priors, every = self._stacked(terms), np.array(sds), list(range(len(terms)))
        tried: dict[tuple[int, ...], float] = {}

        def sizes(at: tuple[int, ...]) -> list[float]:
            return [grid[place] for grid, place in zip(_SIZES_MPA, at, strict=True)]

        def likelihood(at: tuple[int, ...]) -> float:
            if at not in tried:
                tried[at] = self._solve(columns, sizes(at)).posterior(every, priors)[2]
            return tried[at]

        best: tuple[int, ...] = (3, 2, 1)
        for axis, way in product((0, 1, 2, 0), (1, -1)):
            while 0 <= best[axis] + way < len(_SIZES_MPA[axis]):
                beside = (*best[:axis], best[axis] + way, *best[axis + 1 :])
                if likelihood(beside) <= likelihood(best):
                    break
                best = beside
        return sizes(best)

    def _solve(self, columns: np.ndarray, sizes: list[float]) -> Solved:
        states = self.reads.shape[1]
        kind = np.minimum(np.arange(states), 2)
        keep, variance = np.exp(-1 / np.array(_MEMORY_DAYS))[kind], np.square(sizes)[kind]
        shock = variance * (1 - keep**2)
        test_error = self.short_term**2 - self.loading**2 * variance[1] * (1 - keep[1])
        test_error = np.maximum(test_error, self.short_term**2 / 4)
        measured = ~np.isnan(self.net)
        weight = measured / test_error

        bands = np.zeros((states + 1, self.days, states))
        for below in range(states):
            bands[below, :, : states - below] = weight @ (
                self.reads[:, below:] * self.reads[:, : states - below]
            )
        bands[0] += (1 + keep**2) / shock
        bands[0, [0, -1]] -= keep**2 / shock
        bands[states, :-1] = -keep / shock
        factor = cholesky_banded(bands.reshape(states + 1, -1), lower=True, check_finite=False)
        weighted, count = columns * weight[:, :, None], columns.shape[-1]
        rows = dtbtrs(factor, (self.reads.T @ weighted).reshape(-1, count), uplo="L")[0]
        gram = columns.reshape(-1, count).T @ weighted.reshape(-1, count) - rows.T @ rows
        log_det = 2 * np.log(factor[0]).sum() + measured.sum(axis=0) @ np.log(test_error)
        log_det += np.log(variance).sum() + (self.days - 1) * np.log(shock).sum()
        row, column = np.tril_indices(states)
        last = np.zeros((states, states))
        last[row, column] = factor[row - column, column - states]
        return Solved(gram, float(log_det), rows[-states:], last)


def _without_outliers(daily: np.ndarray) -> np.ndarray:
    """A lone result far from its neighbours counts as if it were nearer."""
    known = ~np.isnan(daily)
    near = median_filter(daily[known], 5, mode="mirror")
    reach = _OUTLIER_SDS * max(short_term_sd(daily), _LEAST_TEST_ERROR_MPA)
    tamed = daily.copy()
    tamed[known] = np.clip(daily[known], near - reach, near + reach)
    return tamed
