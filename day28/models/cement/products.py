"""What a model has seen of each product, and so which values of each input are familiar for it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from day28.domain.columns import age_when_known
from day28.domain.targets import Target
from day28.models.cement import physics
from day28.models.cement.encoding import MIN_FOR_CENTRE, Encoding
from day28.models.cement.history import KEPT_RESULTS, History, medians, robust_sds

MIN_RESULTS = 5
"""A product with fewer results is new."""

# In standard deviations: any value this near the centre is familiar, and one that was seen up to the second.
_FAMILIAR_SD, _SEEN_SD = 3.5, 4.0
# A method still answers for an early strength this far under the familiar ones.
_MARGIN_SD = 0.75
# How far an early strength is familiar where it is known only from cements in general.
_PLAUSIBLE_SD = 2.5
# A product's own spread counts equally with that of all products at this many values.
_POOLED_VALUES = 10


class Profile(NamedTuple):
    """One product. The arrays follow `names`, and values from `low` to `high` are familiar.

    The method is asked about early strengths from `floor` to `high`. `lacking` marks the model's inputs that
    this product never had. A new product's log strength has the prior N(`level`, `prior_sd`²). Given one
    early strength e, its posterior is N(`level` + `slope` · (ln e - `expected`), `posterior_sd`²).
    """

    names: list[str]
    low: np.ndarray
    high: np.ndarray
    floor: np.ndarray
    sd: np.ndarray
    lacking: np.ndarray
    is_new: bool
    level: float
    prior_sd: float
    expected: np.ndarray
    slope: np.ndarray
    posterior_sd: np.ndarray
    typical_mpa: float


@dataclass(frozen=True)
class Products:
    """A row for each of the encoding's types, and a last for any type. Columns are the encoding's names."""

    results: np.ndarray
    levels: np.ndarray
    centres: np.ndarray
    sds: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    lacking: np.ndarray

    @classmethod
    def of(cls, history: History, encoding: Encoding) -> Self:
        """Open samples are left out: a run of weak ones must not pass for the product's usual scatter."""
        history = history.take(np.flatnonzero(history.measured))
        matrix = encoding.matrix(history.table())
        values, types = matrix[:, : len(encoding.names)], encoding.codes(matrix)[:, 0]
        members = [types == code for code in range(len(encoding.centres))]
        counts = np.array([(~np.isnan(values[rows])).sum(axis=0) for rows in members])
        # A long history is not remembered whole, but the encoding still has its products' centres.
        own = (counts >= MIN_FOR_CENTRE) | (encoding.centres != encoding.centres[-1])
        own |= np.ptp(encoding.centres, axis=0) == 0 if len(members) <= 2 else False
        pooled = robust_sds(values - encoding.centres[types])
        pooled = np.where(_varies(values), pooled, _sd_of_constant(encoding.centres[-1]))
        sds, lows, highs = np.empty((3, *counts.shape))
        for code, rows in enumerate(members):
            centre, count = encoding.centres[code], counts[code]
            own_sd = robust_sds(values[rows] - centre) * _varies(values[rows])
            sds[code] = np.sqrt((count * own_sd**2 + _POOLED_VALUES * pooled**2) / (count + _POOLED_VALUES))
            # Beyond its limit the encoding clips a value, which must never go unmarked.
            limit = encoding.limits[code] * encoding.scales
            near = np.minimum(_FAMILIAR_SD * sds[code], limit)
            far = np.minimum(_SEEN_SD * np.maximum(sds[code], pooled), limit)
            deviations = values[rows] - centre
            deviations = np.where(np.abs(deviations) <= far, deviations, 0)
            lows[code] = centre + np.minimum(deviations.min(axis=0, initial=0), -near)
            highs[code] = centre + np.maximum(deviations.max(axis=0, initial=0), near)
        lows[-1], highs[-1] = lows.min(axis=0), highs.max(axis=0)
        own[-1] = True
        strength = history.strength[:, None]
        levels = np.concatenate([*(medians(strength[rows]) for rows in members[:-1]), medians(strength)])
        results = np.array([rows.sum() for rows in members])
        centres = np.array([medians(values[rows]) for rows in members])
        return cls(
            results,
            levels,
            centres,
            sds,
            np.where(own, lows, lows[-1]),
            np.where(own, highs, highs[-1]),
            ~own,
        )

    @classmethod
    def from_latest(cls, history: History, encoding: Encoding) -> Self:
        """For a model of format 1, from the latest results, which it keeps."""
        products = cls.of(history, encoding)
        if len(history.days) == KEPT_RESULTS:
            older = ~products.lacking.all(axis=1)
            products.results[older] = np.maximum(products.results[older], MIN_RESULTS)
        return products

    @property
    def plant_mpa(self) -> float:
        return float(self.levels[-1])

    def profile(
        self, names: list[str], code: int, named: bool, grade: physics.Grade, target: Target
    ) -> Profile:
        """`names` are the encoding's and then further early strengths. `named` is false for a blank type."""

        def padded(values: np.ndarray, filling: float) -> np.ndarray:
            return np.concatenate([values, np.full(len(names) - len(values), filling, values.dtype)])

        listed = code < len(self.results) - 1
        results = int(self.results[code]) if listed or not named else 0
        is_new = named and results < MIN_RESULTS
        ages = np.array([age_when_known(name) for name in names], dtype=int)
        early, ages = ages > 0, np.maximum(ages, 1)
        factor, power = physics.flexural_law(np.array([name.startswith("flexural") for name in names]))

        def expected_at(level: float) -> np.ndarray:
            return np.log(factor) + power * (
                level + np.log(physics.share_reached(ages, target, grade.hardening))
            )

        level, prior_sd = grade.prior(self.plant_mpa, target)
        share_sd, offsets = physics.share_sd(ages, target), np.zeros(len(names))
        if not np.isnan(self.levels[code]) and (listed or not named):
            own_level, weight = np.log(max(self.levels[code], 1)), results / (results + 1)
            level += (own_level - level) * (weight if is_new else 1)
            if is_new:
                own_early = np.log(np.maximum(padded(self.centres[code], np.nan), 0.1))
                offsets = weight * np.nan_to_num(own_early - expected_at(own_level))
                shrinkage = np.sqrt(1 + results / 2)
                prior_sd, share_sd = prior_sd / shrinkage, share_sd / shrinkage
            elif listed or len(self.results) == 1:
                prior_sd = 0.0
        expected, sd_total = expected_at(level) + offsets, np.hypot(prior_sd, share_sd)

        lacking = padded(self.lacking[code], False) & (not is_new)
        # A new product's chemistry may be that of any product.
        row = -1 if is_new else code
        low, high, sd = (padded(part[row], np.nan) for part in (self.lows, self.highs, self.sds))
        general = early & (is_new | lacking | np.isnan(low))
        half_width = _PLAUSIBLE_SD * power * sd_total
        low, high = np.where(general, np.exp([expected - half_width, expected + half_width]), [low, high])
        sd = np.where(general, np.exp(expected) * power * sd_total, sd)
        # Half the usual early strength is never ordinary, however widely a product scatters.
        half = (low + high) / 4
        floor = np.where(early & ~general, np.maximum(low - _MARGIN_SD * sd, half), low)
        slope, posterior_sd = (prior_sd / sd_total) ** 2 / power, prior_sd * share_sd / sd_total
        return Profile(
            names,
            np.maximum(low, floor),
            high,
            floor,
            sd,
            lacking,
            is_new,
            level,
            prior_sd,
            expected,
            slope,
            posterior_sd,
            grade.typical_mpa(target),
        )


def _varies(values: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(values, axis=0, initial=-np.inf) > np.fmin.reduce(values, axis=0, initial=np.inf)


def _sd_of_constant(value: np.ndarray) -> np.ndarray:
    return np.where(value == 0, 1, 0.1 * np.abs(value))
