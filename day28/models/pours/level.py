"""The level: what a pour's early strength is expected to be, from its mix, its day and its fresh tests."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from day28.models.pours.encoding import Pours
from day28.models.pours.kalman import Expected, State
from day28.models.pours.maturity import NOMINAL_DAYS, root_share
from day28.models.pours.strays import Strays
from day28.models.pours.variances import FIXED, Design

# In √MPa, where 0.1 is about 1 MPa: ordinary control, with an SD of 3 MPa within a mix.
_PRIOR_SD = {
    "noise": 0.18,
    "day": 0.08,
    "batch": 0.08,
    "weeks": 0.08,
    "months": 0.1,
    "drift": 0.08,
    "mix": 0.25,
    "vague": 0.6,
    "fresh": 0.03,
    "season": 0.05,
    "plant": 0.1,
}
_USUAL_AGE = 2  # 7 days
_PRIOR_PAIRS, _PACES = 2, (0.3, 3.0)
_CONVERTED_WEIGHT, _LEAST_WEIGHT = 0.7, 1e-3
_KEY_DAYS = 1000


def shared_terms(pours: Pours, plants: int) -> list[tuple[str, np.ndarray]]:
    """The fresh tests, the time of year and the plant, each with the group of its variance."""
    angle = 2 * np.pi * pours.day / 365.25
    return [
        *(("fresh", values) for values in pours.fresh.T),
        *(("season", wave(angle)) for wave in (np.sin, np.cos)),
        *(("plant", pours.plant == plant) for plant in range(plants)),
    ]


def as_design(pours: Pours, terms: list[tuple[str, np.ndarray]], vague: np.ndarray) -> Design:
    groups, columns = zip(*terms, strict=True)
    return Design(pours.day, pours.mix, vague, np.column_stack(columns), list(groups))


@dataclass(frozen=True)
class Scale:
    """The level is that of the nominal age with most results, `age`. `factors` bring the others to it.

    `centre` is the mean √MPa that classes and recipes promise, and `mean` that of the level's results.
    """

    age: int
    factors: np.ndarray
    centre: float
    mean: float
    plants: int

    @classmethod
    def of(cls, pours: Pours, final: np.ndarray, plants: int) -> tuple[Self, np.ndarray, np.ndarray]:
        """With it come each pour's result on this scale, and whether it was converted."""
        counts = np.isfinite(pours.early).sum(axis=0)
        age = int(counts.argmax()) if counts.any() else _USUAL_AGE
        own = pours.early[:, age]
        factors = root_share(NOMINAL_DAYS[age]) / root_share(np.r_[NOMINAL_DAYS, 28])
        others = _by_age(pours, final).T
        if NOMINAL_DAYS[age] < 28:
            # An age that the lab seldom tests follows its own pace up to day 28, and not the usual one.
            pace = np.log(_ratio(own, others[-1], factors[-1])) / np.log(factors[-1])
            paced = factors ** np.clip(pace, *_PACES)
        else:
            paced = factors
        factors = np.array(
            [_ratio(own, *each) for each in zip(others, [*paced[:-1], factors[-1]], strict=True)]
        )
        roots = cls(age, factors, 0, 0, plants).results(pours, final)
        promised = _promised(pours)[np.isfinite(roots)]
        centre = np.nanmean(promised) if np.isfinite(promised).any() else np.nanmean(roots) / factors[-1]
        return cls(age, factors, float(centre), float(np.nanmean(roots)), plants), roots, np.isnan(own)

    def results(self, pours: Pours, final: np.ndarray) -> np.ndarray:
        """Each pour's result at the level's age, or else its latest one, converted."""
        roots = pours.early[:, self.age]
        for converted in (_by_age(pours, final) * self.factors).T[::-1]:
            roots = np.where(np.isnan(roots), converted, roots)
        return roots

    def design(self, pours: Pours) -> tuple[Design, np.ndarray]:
        """And each row's prior mean."""
        by_class, by_recipe, additions = pours.traits.T
        promised = np.nan_to_num(_promised(pours) - self.centre)
        fixed = [
            np.ones(len(promised)),
            0.4 * promised,
            0.3 * np.nan_to_num(by_class - by_recipe),
            np.nan_to_num(additions),
            0.3 * np.isnan(by_recipe),
            0.5 * (vague := np.isnan(by_class) & np.isnan(by_recipe)),
        ]
        terms = [*((FIXED, values) for values in fixed), *shared_terms(pours, self.plants)]
        return as_design(pours, terms, vague), self.mean + self.factors[-1] * promised


@dataclass(frozen=True)
class Level:
    """`keys` are the days and mixes that it has learned from. `before` is what it expected on each.

    A pour is set against that, since the last state already holds its own result.
    """

    scale: Scale
    state: State
    strays: Strays
    keys: np.ndarray
    before: np.ndarray

    @classmethod
    def fit(cls, pours: Pours, final: np.ndarray, mixes: int, plants: int) -> Self:
        """From pours in time order."""
        scale, roots, converted = Scale.of(pours, final, plants)
        tested = np.isfinite(roots)
        pours, roots = pours.take(tested), roots[tested]
        strays, chance, excess = Strays.fit(pours.mix, roots, mixes)
        # A weak result may be a real failure, so it always pulls its mix down.
        weight = np.where(excess > 0, np.maximum((1 - chance) ** 2, _LEAST_WEIGHT), 1)
        weight *= np.where(converted[tested], _CONVERTED_WEIGHT, 1)
        design, prior = scale.design(pours)
        state, before = State.fit(design, roots - prior, weight, _PRIOR_SD, mixes)
        keys, first = np.unique(_keys(pours), return_index=True)
        moved = before.mean - design.terms @ state.mean[: len(design.groups)]
        return cls(scale, state, strays, keys, np.array([moved[first], before.variance[first]]))

    def expected(self, pours: Pours) -> Expected:
        design, prior = self.scale.design(pours)
        found = self.state.expected(design)
        return replace(found, mean=found.mean + prior)

    def expected_before(self, pours: Pours) -> Expected:
        """Without the results of each pour's own day, or of later ones."""
        (design, prior), keys = self.scale.design(pours), _keys(pours)
        found, place = (
            self.state.expected(design),
            np.searchsorted(self.keys, keys).clip(0, len(self.keys) - 1),
        )
        learned, (moved, variance) = (self.keys[place] == keys) & (pours.mix >= 0), self.before[:, place]
        then = moved + design.terms @ self.state.mean[: len(design.groups)]
        mean, variance = np.where(learned, [then, variance], [found.mean, found.variance])
        return Expected(mean + prior, variance, found.scatter)


def _ratio(own: np.ndarray, other: np.ndarray, prior: float) -> float:
    """The median ratio of the pours that have both results, drawn toward a `prior` one while they are few."""
    if not (pairs := (both := (own > 0) & (other > 0)).sum()):
        return prior
    return float(prior + pairs / (pairs + _PRIOR_PAIRS) * (np.median(own[both] / other[both]) - prior))


def _by_age(pours: Pours, final: np.ndarray) -> np.ndarray:
    """The early results, and last the final one as at 28 days."""
    return np.column_stack([pours.early, final / root_share(pours.final_days)])


def _promised(pours: Pours) -> np.ndarray:
    by_class, by_recipe = pours.traits[:, 0], pours.traits[:, 1]
    return np.where(np.isnan(by_recipe), by_class, by_recipe)


def _keys(pours: Pours) -> np.ndarray:
    return pours.day * _KEY_DAYS + pours.mix
