"""The gain: a pour's final strength, given an early one. Both are in √MPa.

    final = f(early) + γ surprise + δ shift + effects of mix, time and fresh tests

f is a line with a few bends. The surprise is the part of the early result that its mix's level does not
explain. Some of that is testing error, so γ is negative. A result far out is no testing error, and its
surprise fades to nothing. The shift is how far the mix's level has moved from its usual one. It has a slope
of its own, since the weather moves early strength more than final strength.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from day28.models.pours.encoding import Pours
from day28.models.pours.kalman import Expected, State
from day28.models.pours.level import Scale, as_design, shared_terms
from day28.models.pours.maturity import root_share
from day28.models.pours.variances import FIXED, Design

# In √MPa: about 1.8 MPa around a mix's own line.
_PRIOR_SD = {
    "noise": 0.12,
    "day": 0.04,
    "batch": 0.04,
    "weeks": 0.04,
    "months": 0.05,
    "drift": 0.03,
    "mix": 0.06,
    "vague": 0.02,
    "fresh": 0.015,
    "season": 0.03,
    "plant": 0.04,
    "bend": 0.08,
}
# Stronger mixes gain a smaller share, so the line is flatter than a ratio.
_PRIOR_SLOPE_SHARE, _SLOPE_SD = 0.92, 0.2
# Two sets from one batch differ by about 3%. The less a lab's results scatter, the more of it is that.
_TESTING_SD, _MOST_TESTING_SHARE, _SURPRISE_SD = 0.08, 0.75, 0.3
_SHIFT_SD, _FADES_AT_SD = 0.3, 3.0
# Under this many SDs below its mix, a result lowers the forecast by at least this slope.
WEAK_SD, _BELIEVED_SLOPE = 2.5, 0.9


@dataclass(frozen=True)
class Gain:
    """For one nominal early age. `early` strengths are on the level's `scale`; f bends at the `knots`.

    `usual` is each mix's median early strength, and last NaN for a new one.
    """

    scale: Scale
    knots: np.ndarray
    usual: np.ndarray
    state: State

    @classmethod
    def fit(
        cls, scale: Scale, pours: Pours, early: np.ndarray, level: Expected, final: np.ndarray, mixes: int
    ) -> Self:
        """From pours in time order that have both results. There may be none."""
        knots = np.quantile(early, [0.15, 0.5, 0.85]) if len(early) else np.full(3, scale.mean)
        usual = np.r_[pd.Series(early).groupby(pours.mix).median().reindex(range(mixes)), np.nan]
        design, prior = _design(scale, knots, usual, pours, early, level)
        return cls(
            scale, knots, usual, State.fit(design, final - prior, np.ones(len(final)), _PRIOR_SD, mixes)[0]
        )

    def means(self, pours: Pours, early: np.ndarray, level: Expected) -> np.ndarray:
        """A weak result is believed even at a lab whose early results usually say little."""
        found, floor = self._line(pours, early, level), level.mean - WEAK_SD * level.sd
        if (weak := early < floor).any():
            at_floor = self._line(pours.take(weak), floor[weak], level.take(weak))
            found[weak] = np.minimum(found[weak], at_floor - _BELIEVED_SLOPE * (floor - early)[weak])
        return np.maximum(found, 0)

    def sds(self, pours: Pours, early: np.ndarray, level: Expected) -> np.ndarray:
        design = _design(self.scale, self.knots, self.usual, pours, early, level)[0]
        return self.state.expected(design).sd * self.state.calibration[pours.mix]

    def _line(self, pours: Pours, early: np.ndarray, level: Expected) -> np.ndarray:
        design, prior = _design(self.scale, self.knots, self.usual, pours, early, level)
        return prior + self.state.means(design)

    def rising(self, scatter: float) -> Self:
        """With γ, δ and the bends held where a stronger early result cannot lower a forecast."""
        mean = self.state.mean.copy()
        slope = _PRIOR_SLOPE_SHARE / self.scale.factors[-1] + _SLOPE_SD * mean[0]
        if slope < 0:
            mean[0], slope = mean[0] - slope / _SLOPE_SD, 0
        mean[2:5] = np.maximum(mean[2:5], -slope / 4)
        least = slope + min(mean[2], mean[3] + min(mean[4], 0), 0)
        prior = _prior_surprise(self.scale, np.array(scatter))
        mean[1] = (np.clip(prior + _SURPRISE_SD * mean[1], -least, least) - prior) / _SURPRISE_SD
        mean[5] = np.clip(mean[5], -least / _SHIFT_SD, least / _SHIFT_SD)
        return replace(self, state=replace(self.state, mean=mean))


def _prior_surprise(scale: Scale, scatter: np.ndarray) -> np.ndarray:
    """γ if the testing error said nothing of the final strength, and the rest of the `scatter` all."""
    return -_PRIOR_SLOPE_SHARE / scale.factors[-1] * np.minimum(_TESTING_SD**2 / scatter, _MOST_TESTING_SHARE)


def _design(
    scale: Scale, knots: np.ndarray, usual: np.ndarray, pours: Pours, early: np.ndarray, level: Expected
) -> tuple[Design, np.ndarray]:
    """And each row's prior mean. `Gain.rising` reads the first six terms by their places."""
    excess, above = early - level.mean, early - scale.mean
    ordinary = excess / (1 + (excess / (_FADES_AT_SD * level.sd)) ** 6)
    if len(known := usual[np.isfinite(usual)]):
        # A strong result is taken at its word only as far as the site's mixes reach, listed or not.
        ordinary = np.fmax(ordinary, excess - (known.max() + known.std() - usual[pours.mix]))
    surprise = ordinary * level.scatter / level.sd**2
    shift = np.nan_to_num(level.mean + ordinary - surprise - usual[pours.mix])
    terms = [
        (FIXED, _SLOPE_SD * above),
        (FIXED, _SURPRISE_SD * surprise),
        ("bend", np.minimum(early - knots[0], 0)),
        *(("bend", np.maximum(early - knot, 0)) for knot in knots[1:]),
        (FIXED, _SHIFT_SD * shift),
        (FIXED, np.full(len(early), 0.3)),
        (FIXED, 0.25 * np.log(pours.final_days / 28)),
        (FIXED, 0.5 * np.nan_to_num(pours.traits[:, 2])),
        *shared_terms(pours, scale.plants),
    ]
    prior = (scale.mean + _PRIOR_SLOPE_SHARE * above) * root_share(pours.final_days) / scale.factors[-1]
    return as_design(pours, terms, np.zeros(len(early), dtype=bool)), prior + _prior_surprise(
        scale, level.scatter
    ) * surprise
