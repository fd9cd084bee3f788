"""A Kalman filter over the days of a log, for the model in `variances`.

The state holds β, the site's two levels, and each mix's effect and drift, so time and memory grow in step
with the rows. A day's results enter together. Durbin and Koopman, Time series analysis by state space
methods, chapter 4.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg.blas import dgemm
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.special import ndtri

from day28.models.pours.variances import HUBER_LIMIT, TIME_SCALES, Design, learn_variances

_ROWS_A_STEP, _ROWS_A_PRODUCT = 64, 4096
_LEAST_ERRORS, _PRIOR_ERRORS, _PRIOR_ERRORS_OF_MIX = 150, 20, 25
# With few results the variances themselves are in doubt.
_PRIOR_CALIBRATION = 1.1
_WILD_SD = 3.0


@dataclass(frozen=True)
class Expected:
    """Of each row: its mean, the variance of that mean, and that of one result around it."""

    mean: np.ndarray
    variance: np.ndarray
    scatter: np.ndarray

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.variance + self.scatter)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.mean[rows], self.variance[rows], self.scatter[rows])


@dataclass(frozen=True)
class State:
    """The posterior on the last `day`, in the order β, weeks, months, mixes, drifts.

    `calibration` scales each mix's SD to its recent forward errors; its last entry is for a new mix.
    """

    day: float
    mean: np.ndarray
    covariance: np.ndarray
    prior_variance: np.ndarray
    variances: dict[str, float]
    calibration: np.ndarray

    @classmethod
    def fit(
        cls, design: Design, y: np.ndarray, weight: np.ndarray, prior_sd: Mapping[str, float], mixes: int
    ) -> tuple[Self, Expected]:
        """From rows in time order. With it comes what was expected of each row before its day."""
        variances = learn_variances(design, y, weight, prior_sd)
        vague = np.zeros(mixes + 1)
        vague[design.mix] = design.vague
        prior = np.concatenate(
            [
                [variances.get(group, 1.0) for group in (*design.groups, "weeks", "months")],
                variances["mix"] + variances["vague"] * vague[:-1],
                np.full(mixes, variances["drift"]),
            ]
        )
        start = cls(0.0, np.zeros(len(prior)), np.diag(prior), prior, variances, np.ones(mixes + 1))
        mean, covariance, before = start._filtered(design, y, weight)
        usual = weight > 0.5
        calibration = _calibration(((y - before.mean) / before.sd)[usual], design.mix[usual], mixes)
        return cls(float(design.day.max(initial=0)), mean, covariance, prior, variances, calibration), before

    def means(self, design: Design) -> np.ndarray:
        places, loadings = self._decayed(design)
        return (loadings * self.mean[places]).sum(axis=1)

    def expected(self, design: Design) -> Expected:
        """A day before the last is taken like one as far after it."""
        places, loadings = self._decayed(design)
        fresh = self._loadings(design)[1] ** 2 - loadings**2
        variance = (fresh * self.prior_variance[places]).sum(axis=1) + self._of_new_mix(design)
        for start in range(0, len(places), _ROWS_A_PRODUCT):
            rows = slice(start, start + _ROWS_A_PRODUCT)
            block = self.covariance[places[rows, :, None], places[rows, None, :]]
            variance[rows] += np.einsum("ni,nij,nj->n", loadings[rows], block, loadings[rows])
        mean = (loadings * self.mean[places]).sum(axis=1)
        return Expected(mean, variance, np.full(len(mean), self.scatter))

    @property
    def _mixes(self) -> int:
        return len(self.calibration) - 1

    @property
    def scatter(self) -> float:
        """The variance of one result around its mix's level."""
        return sum(self.variances[name] for name in ("noise", "day", "batch"))

    def _rates(self) -> np.ndarray:
        """How fast each entry of the state forgets, a day."""
        mixes, days = self._mixes, TIME_SCALES
        constant = np.zeros(len(self.mean) - 2 - 2 * mixes)
        return np.r_[
            constant, 1 / days["weeks"], 1 / days["months"], [0] * mixes, [1 / days["drift"]] * mixes
        ]

    def _of_new_mix(self, design: Design) -> np.ndarray:
        own = self.variances["mix"] + self.variances["drift"] + self.variances["vague"] * design.vague
        return np.where(design.mix < 0, own, 0)

    def _loadings(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the entries of the state that it reads, and their factors."""
        size, shared, known = len(design.day), design.terms.shape[1] + 2, design.mix >= 0
        own = np.where(known[:, None], shared + design.mix[:, None] + [0, self._mixes], 0)
        places = np.hstack([np.broadcast_to(np.arange(shared), (size, shared)), own])
        return places, np.column_stack([design.terms, np.ones((size, 2)), known, known])

    def _decayed(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        places, loadings = self._loadings(design)
        return places, loadings * np.exp(-np.abs(design.day - self.day)[:, None] * self._rates()[places])

    def _filtered(
        self, design: Design, y: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Expected]:
        mean, covariance, rates = self.mean, np.asfortranarray(self.covariance), self._rates()
        (places, loadings), new = self._loadings(design), self._of_new_mix(design)
        day, mix, variances, diagonal = design.day, design.mix, self.variances, np.arange(len(mean))
        noise, scatter = variances["noise"] * (1 / weight - 1), self.scatter
        means, spreads = np.empty(len(y)), np.empty(len(y))
        steps = np.union1d(np.flatnonzero(np.diff(day)) + 1, np.r_[0 : len(y) : _ROWS_A_STEP, len(y)])
        for start, end in pairwise(steps):
            rows = slice(start, end)
            kept = np.exp((day[max(start - 1, 0)] - day[start]) * rates)
            mean = mean * kept
            covariance *= kept
            covariance *= kept[:, None]
            covariance[diagonal, diagonal] += self.prior_variance * (1 - kept**2)

            reads = np.einsum("nk,nkd->nd", loadings[rows], covariance.T[places[rows]])
            joint = np.einsum("nk,mnk->nm", loadings[rows], reads[:, places[rows]])
            means[rows] = (loadings[rows] * mean[places[rows]]).sum(axis=1)
            spreads[rows] = joint.diagonal() + new[rows]
            error, sd = y[rows] - means[rows], np.sqrt(spreads[rows] + scatter)
            wild = np.maximum(np.abs(error) / (HUBER_LIMIT * sd) - 1, 0) * sd**2
            joint += variances["day"] + variances["batch"] * (mix[rows, None] == mix[rows])
            joint.flat[:: end - start + 1] += variances["noise"] + new[rows] + np.maximum(noise[rows], wild)

            whitened = dtrtrs(dpotrf(joint, lower=True)[0], np.column_stack([error, reads]), lower=True)[0]
            gain = whitened[:, 1:]
            mean = mean + whitened[:, 0] @ gain
            covariance = dgemm(-1.0, gain, gain, 1.0, covariance, trans_a=True, overwrite_c=True)
        return mean, np.ascontiguousarray(covariance), Expected(means, spreads, np.full(len(y), scatter))


def _calibration(errors: np.ndarray, mix: np.ndarray, mixes: int) -> np.ndarray:
    """The factor that puts 90% of the recent standardised `errors` inside, and each mix's share of it."""
    recent = np.abs(errors[-max(_LEAST_ERRORS, len(errors) // 10) :])
    measured = np.quantile(recent, 0.9) / ndtri(0.95) if len(recent) else 0
    site = (len(recent) * measured + _PRIOR_ERRORS * _PRIOR_CALIBRATION) / (len(recent) + _PRIOR_ERRORS)
    squares = pd.Series(np.minimum(np.abs(errors), _WILD_SD * site) ** 2)
    by_mix = (squares / squares.mean()).groupby(mix).agg(["sum", "count"]).reindex(range(mixes + 1)).fillna(0)
    share = (by_mix["sum"] + _PRIOR_ERRORS_OF_MIX) / (by_mix["count"] + _PRIOR_ERRORS_OF_MIX)
    return site * np.sqrt(share.to_numpy())
