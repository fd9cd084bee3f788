"""Forecasts beyond what a product has shown.

A method answers only for early strengths that are familiar. From the edge of those, the forecast moves as
cements do in general, and the interval widens with the distance:

    forecast = method(clipped inputs) · (early strength / its clipped value)^share · exp(Σ slope · excess)

The share and the slopes of chemistry and fineness are round figures from `physics`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from day28.domain.columns import CEMENT_TYPE, age_when_known
from day28.domain.targets import Target
from day28.models.cement import physics
from day28.models.cement.encoding import Encoding
from day28.models.cement.intervals import SplitStudentT
from day28.models.cement.products import Products, Profile
from day28.models.ranges import widening
from day28.models.table import Table

# How much of its effect an early strength keeps beside a later one.
_EARLIER_WEIGHT = 0.5
# Chemistry and fineness move the forecast only from this many SDs beyond the familiar, and each by at most
# this much of its logarithm. Nearer values are mostly slips of the pen, or changes that the mill made up for.
_FAR_SD, _MAX_LOSS = 2.0, 0.25
# The scale of the error, as a share of how far physics moved the forecast. Much more, and the upper end of
# the interval would rise as the cement weakens.
_PHYSICS_ERROR = 0.15
# The same, upward only, for the gain that the strongest early result would bring if it were true.
_UPSIDE_SHARE = 0.5
# An input that the product never had counts as this many SDs out.
_LACKING_SD = 2.0
# A new product's SDs are in logarithms; they count at a typical strength, beside this scatter of samples.
_SAMPLE_SD = 0.06
# For a weak class, such as a masonry cement, they count at this multiple of its strength.
_REFERENCE_MARGIN = 1.25
_MIN_MPA = 0.05


class _Columns(NamedTuple):
    """What physics says of each column. The highest `rank` is the latest strength, compressive first."""

    early: np.ndarray
    rank: np.ndarray
    share: np.ndarray
    power: np.ndarray
    slopes: np.ndarray


@lru_cache(maxsize=64)
def _columns(names: tuple[str, ...], target: Target) -> _Columns:
    ages = np.array([age_when_known(name) for name in names], dtype=int)
    flexural = np.array([name.startswith("flexural") for name in names], dtype=bool)
    share = physics.share_reached(np.maximum(ages, 1), target) * (ages > 0)
    slopes = np.array([physics.slope_of(name) for name in names])
    return _Columns(ages > 0, 2 * ages - flexural, share, physics.flexural_law(flexural)[1], slopes)


@dataclass(frozen=True)
class Adjustment:
    """How some rows of one product, which are new or have an unfamiliar input, depart from the method.

    `weak` marks the early strengths under the familiar. `effects` are by input, on the logarithm of strength.
    `factor_below` and `factor_above` multiply the scales, and `upside` is a share of the forecast. A new
    product has `new_scale`, and starts from `new_mpa`.
    """

    rows: np.ndarray
    unfamiliar: np.ndarray
    weak: np.ndarray
    effects: np.ndarray
    factor_below: np.ndarray
    factor_above: np.ndarray
    upside: np.ndarray
    new_mpa: float | None
    new_effects: np.ndarray
    new_scale: np.ndarray

    def adjusted(self, distribution: SplitStudentT) -> SplitStudentT:
        """From the method's distribution for these rows."""
        if self.new_mpa:
            distribution = SplitStudentT(
                self.new_mpa * np.exp(self.new_effects.sum(axis=1)), *[self.new_scale] * 2
            )
        centre = distribution.centre * np.exp(self.effects.sum(axis=1))
        error = _PHYSICS_ERROR * np.abs(centre - distribution.centre)
        scale_above = distribution.scale_above * self.factor_above + error + self.upside * distribution.centre
        return SplitStudentT(centre, distribution.scale_below * self.factor_below + error, scale_above)

    def effects_mpa(self, start: np.ndarray) -> np.ndarray:
        """What each input adds on the way from `start`, the method's forecast or else `new_mpa`."""
        effects = self.effects + self.new_effects
        total = effects.sum(axis=1)
        per_unit = np.divide(np.expm1(total), total, out=np.ones(len(total)), where=total != 0)
        return effects * (start * per_unit)[:, None]


@dataclass(frozen=True)
class Extrapolation:
    """`matrix` is what the method is asked. The departures' columns follow `names`."""

    matrix: np.ndarray
    names: list[str]
    adjustments: list[Adjustment]

    def distribution(self, of_method: SplitStudentT) -> SplitStudentT:
        if not self.adjustments:
            return of_method
        parts = np.array([of_method.centre, of_method.scale_below, of_method.scale_above], dtype=float)
        for adjustment in self.adjustments:
            adjusted = adjustment.adjusted(SplitStudentT(*parts[:, adjustment.rows]))
            parts[:, adjustment.rows] = adjusted.centre, adjusted.scale_below, adjusted.scale_above
        return SplitStudentT(*parts)

    def weak_alone(self, table: Table) -> Iterator[tuple[str, np.ndarray, Table]]:
        """For each early strength, the rows in which it is weak, and those rows with no other beside it."""
        early = [name for name in self.names if age_when_known(name) and name in table.columns]
        if not self.adjustments or len(early) < 2:
            return
        has_others = (~np.isnan(table.numbers(early))).sum(axis=1) > 1
        for name in early:
            position = self.names.index(name)
            rows = np.concatenate([each.rows[each.weak[:, position]] for each in self.adjustments])
            if len(rows := rows[has_others[rows]]):
                hidden = {other: np.full(len(rows), np.nan) for other in early if other != name}
                yield name, rows, Table(table.take(rows).columns | hidden, len(rows))

    def mark(self, outside_range: list[list[str]]) -> None:
        """Add the unfamiliar inputs, and the type of a new product, to each row's list."""
        for adjustment in self.adjustments:
            for row, position in zip(*np.nonzero(adjustment.unfamiliar), strict=True):
                if self.names[position] not in (found := outside_range[adjustment.rows[row]]):
                    found.append(self.names[position])
            for row in adjustment.rows if adjustment.new_mpa else ():
                outside_range[row].append(CEMENT_TYPE)


class Extrapolator:
    """Compares samples with what is familiar for their products."""

    def __init__(self, encoding: Encoding, products: Products, target: Target) -> None:
        self._encoding, self._products, self._target = encoding, products, target
        self._profiles: dict[tuple, Profile] = {}

    def extrapolate(self, table: Table) -> Extrapolation:
        encoding, learned = self._encoding, len(self._encoding.names)
        further = sorted(
            name for name in table.columns if age_when_known(name) and name not in encoding.names
        )
        names, matrix = [*encoding.names, *further], encoding.matrix(table)
        values = np.hstack([matrix[:, :learned], table.numbers(further)]) if further else matrix[:, :learned]
        columns, adjustments = _columns(tuple(names), self._target), []
        for product, rows in _by_product(table).items():
            profile, own = self._profile(names, product), values[rows]
            unfamiliar = (own < profile.low) | (own > profile.high) | (profile.lacking & ~np.isnan(own))
            unusual = unfamiliar.any(axis=1) | profile.is_new
            if unusual.any():
                rows, own = rows[unusual], own[unusual]
                adjustments.append(_adjustment(columns, profile, rows, own, unfamiliar[unusual]))
                clipped = np.where(profile.lacking, np.nan, own.clip(profile.floor, profile.high))
                matrix[rows, :learned] = np.where(columns.early, clipped, own)[:, :learned]
        return Extrapolation(matrix, names, adjustments)

    def _profile(self, names: list[str], product: str | None) -> Profile:
        code, grade = self._encoding.type_code(product), physics.grade_of(product)
        key = (code, product is not None, grade, *names)
        if (profile := self._profiles.get(key)) is None:
            profile = self._products.profile(names, code, product is not None, grade, self._target)
            self._profiles = dict([*self._profiles.items(), (key, profile)][-256:])
        return profile


def _by_product(table: Table) -> dict[str | None, np.ndarray]:
    if CEMENT_TYPE not in table.columns:
        return {None: np.arange(table.size)}
    groups: dict[str | None, list[int]] = {}
    for row, product in enumerate(table.columns[CEMENT_TYPE].tolist()):
        groups.setdefault(product, []).append(row)
    return {product: np.array(rows) for product, rows in groups.items()}


def _adjustment(
    columns: _Columns, profile: Profile, rows: np.ndarray, values: np.ndarray, unfamiliar: np.ndarray
) -> Adjustment:
    known = ~np.isnan(values)
    ranks = known * columns.rank
    latest = (ranks > 0) & (ranks == ranks.max(axis=1, keepdims=True, initial=0))
    clipped = values.clip(profile.low, profile.high)
    beyond = np.where(known, values - clipped, 0)
    effects, upside = _strength_effects(columns, profile, values, latest)

    # A new product's chemistry is expected to differ, and its interval already allows for that.
    chemistry = ~columns.early & (not profile.is_new)
    # The later the strength that is known, the less chemistry still has to tell.
    remaining = 1 - (latest * columns.share).sum(axis=1, keepdims=True)
    far = beyond - beyond.clip(-_FAR_SD * profile.sd, _FAR_SD * profile.sd)
    effects += chemistry * remaining * (far * columns.slopes).clip(-_MAX_LOSS, 0)
    squared = (beyond / profile.sd) ** 2
    both = (chemistry * squared + (profile.lacking & known) * _LACKING_SD**2).sum(axis=1)
    weak, strong = ((squared * (columns.early & side)).sum(axis=1) for side in (beyond < 0, beyond > 0))

    new_mpa, new_effects, new_sd = None, np.zeros(values.shape), np.full(len(values), profile.prior_sd)
    if profile.is_new:
        new_mpa = float(np.exp(profile.level))
        new_effects = latest * profile.slope * (np.log(np.where(latest, clipped, 1)) - profile.expected)
        new_sd = np.where(latest.any(axis=1), latest @ profile.posterior_sd, new_sd)
    new_scale = min(profile.typical_mpa, _REFERENCE_MARGIN * np.exp(profile.level)) * np.hypot(
        new_sd, _SAMPLE_SD
    )
    factor_below, factor_above = widening(both + weak), widening(both + strong)
    is_weak = columns.early & (beyond < 0)
    return Adjustment(
        rows,
        unfamiliar,
        is_weak,
        effects,
        factor_below,
        factor_above,
        upside,
        new_mpa,
        new_effects,
        new_scale,
    )


def _strength_effects(
    columns: _Columns, profile: Profile, values: np.ndarray, latest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weakest early strength counts in full. Strong ones count only as far as two or more all agree.

    The target goes as an early strength to the power of the share that is usually reached by then.
    """
    known = columns.early & ~np.isnan(values)
    strength = np.where(known, np.maximum(values, _MIN_MPA), 1)
    clipped = np.where(known, strength.clip(profile.floor, profile.high), 1)
    beyond = np.log(strength / clipped) / columns.power
    own = beyond * columns.share * np.where(latest, 1, _EARLIER_WEIGHT)
    effects, each = np.zeros(values.shape), np.arange(len(values))
    if not values.shape[1]:
        return effects, np.zeros(len(values))
    weakest = own.argmin(axis=1)
    effects[each, weakest] = np.minimum(own[each, weakest], 0)
    agreed = np.where(known, beyond, np.inf).min(axis=1).clip(0, np.log(10))
    effects += latest * columns.share * (agreed * (known.sum(axis=1) > 1))[:, None]
    return effects, _UPSIDE_SHARE * np.expm1((beyond * columns.share).max(axis=1).clip(0))
