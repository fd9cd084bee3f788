"""The level and the gains together.

With an early result, the forecast is the gain from the latest one. As cast, it is the gain from the expected
level, and with a small chance that of a stray.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from day28.models.formats import read_part, write_part
from day28.models.pours.distribution import Mixture
from day28.models.pours.encoding import Encoding, Pours
from day28.models.pours.gain import WEAK_SD, Gain
from day28.models.pours.kalman import Expected, State
from day28.models.pours.level import Level, Scale
from day28.models.pours.maturity import NOMINAL_DAYS, root_share
from day28.models.pours.strays import Strays

_PAIRS_FOR_A_GAIN, _MOST_GAINS = 15, 3
# The relative error of bringing a result to another age, as a share of the factor's logarithm.
_CONVERSION_ERROR = 0.3
# A result far over its mix's may be another pour's. This is the chance left that the pour is a usual one.
_MISLABELLED = 0.1
# The SD that is added for each √MPa that a result lies further out than a weak one.
_FAR_ERROR = 0.12
_ODD_SD = 3.5


@dataclass(frozen=True)
class AutoModel:
    """`gains` are by the place of their nominal age.

    `gain_share` is how much of the gain's SD a forecast as cast adds to the level's. A level that was learned
    from final results holds it already.
    """

    encoding: Encoding
    level: Level
    gains: dict[int, Gain]
    gain_share: float

    @classmethod
    def fit(cls, encoding: Encoding, pours: Pours, final: np.ndarray) -> Self:
        """From pours in time order, and their final √MPa or NaN."""
        mixes = len(encoding.mixes)
        level = Level.fit(pours, final, mixes, len(encoding.plants))
        scale, pairs = level.scale, np.isfinite(pours.early) & np.isfinite(final)[:, None]
        counts, gains = pairs.sum(axis=0), {}
        common = [age for age in np.argsort(-counts)[:_MOST_GAINS] if counts[age] >= _PAIRS_FOR_A_GAIN]
        for age in {scale.age, *map(int, common)}:
            own = pours.take(pairs[:, age])
            early, expected = own.early[:, age] * scale.factors[age], level.expected_before(own)
            gains[age] = Gain.fit(scale, own, early, expected, final[pairs[:, age]], mixes).rising(
                level.state.scatter
            )
        tested_early = np.isfinite(pours.early).any(axis=1)
        tested = tested_early | np.isfinite(final)
        return cls(encoding, level, gains, float(np.sqrt(tested_early.sum() / max(tested.sum(), 1))))

    def distribution(self, pours: Pours) -> tuple[Mixture, np.ndarray]:
        """And which rows have an early result that is far from their mix's."""
        made, (ages, early) = self.as_cast(pours), self._latest(pours)
        far = np.zeros(len(early), dtype=bool)
        for age in np.unique(ages[~np.isnan(early)]):
            rows = (ages == age) & ~np.isnan(early)
            mean, sd, excess, stray = self._from_early(pours.take(rows), age, early[rows])
            made.means[:, rows] = mean, np.minimum(made.means[0, rows], mean)
            made.sds[:, rows] = sd, np.maximum(made.sds[0, rows], sd)
            made.centre[rows], made.odd[rows] = mean**2, np.where(excess > 0, _MISLABELLED * stray, 0)
            far[rows] = np.abs(excess) > _ODD_SD
        return made, far

    def as_cast(self, pours: Pours) -> Mixture:
        level, strays, gain = self.level.expected(pours), self.level.strays, self.gains[self.level.scale.age]
        high, low = (gain.means(pours, level.mean + side * level.sd, level) for side in (1, -1))
        sd = (high - low) / 2 * self.level.state.calibration[pours.mix]
        sds = [sd, np.maximum(sd, (high - low) / 2 * strays.sd / level.sd)]
        sds = np.hypot(sds, self.gain_share * gain.sds(pours, level.mean, level))
        centre, means = self._centres(pours, level)
        return Mixture(centre, means, sds, strays.rates[pours.mix])

    def centre_as_cast(self, pours: Pours) -> np.ndarray:
        return self._centres(pours, self.level.expected(pours))[0]

    def _centres(self, pours: Pours, level: Expected) -> tuple[np.ndarray, np.ndarray]:
        """The mean in MPa, and in √MPa those of a usual pour and of a stray."""
        gain, strays = self.gains[self.level.scale.age], self.level.strays
        usual = gain.means(pours, level.mean, level)
        stray = gain.means(pours, np.full(len(usual), strays.mean), level)
        return usual**2 + strays.rates[pours.mix] * (stray**2 - usual**2), np.array([usual, stray])

    def _latest(self, pours: Pours) -> tuple[np.ndarray, np.ndarray]:
        """Each row's latest nominal age, and that result on the level's scale."""
        ages = (np.isfinite(pours.early) * np.arange(1, len(NOMINAL_DAYS) + 1)).argmax(axis=1)
        return ages, pours.early[np.arange(len(ages)), ages] * self.level.scale.factors[ages]

    def _from_early(self, pours: Pours, age: int, early: np.ndarray) -> tuple[np.ndarray, ...]:
        """Mean, SD, the result's excess over its mix in SDs, and its chance of being a stray."""
        level, shares = self.level.expected_before(pours), np.log(root_share(NOMINAL_DAYS))
        nearest = min(self.gains, key=lambda other: abs(shares[other] - shares[age]))
        gain, excess = self.gains[nearest], early - level.mean
        conversion = _CONVERSION_ERROR * abs(shares[nearest] - shares[age]) * early
        far = _FAR_ERROR * np.maximum(np.abs(excess) - WEAK_SD * level.sd, 0)
        sd = np.sqrt(gain.sds(pours, early, level) ** 2 + conversion**2 + far**2)
        stray = self.level.strays.chance(pours.mix, early, excess, level.sd)
        return gain.means(pours, early, level), sd, excess / np.hypot(level.sd, conversion), stray

    def write(self, folder: Path) -> None:
        level = self.level
        parts: dict[str, Any] = {"encoding": self.encoding, "scale": level.scale, "strays": level.strays}
        parts |= {
            "level_state": level.state,
            **{f"gain_{age}": gain.state for age, gain in self.gains.items()},
        }
        for name, part in parts.items():
            write_part(folder, f"pours_{name}", vars(part))
        for age, gain in self.gains.items():
            write_part(folder, f"pours_line_{age}", {"knots": gain.knots, "usual": gain.usual})
        rest = {
            "keys": level.keys,
            "before": level.before,
            "ages": list(self.gains),
            "gain_share": self.gain_share,
        }
        write_part(folder, "pours", rest)

    @classmethod
    def read(cls, folder: Path) -> Self:
        def part(name: str) -> dict[str, Any]:
            return read_part(folder, f"pours_{name}")

        rest, scale = read_part(folder, "pours"), Scale(**part("scale"))
        level = Level(
            scale, State(**part("level_state")), Strays(**part("strays")), rest["keys"], rest["before"]
        )
        gains = {
            age: Gain(scale, state=State(**part(f"gain_{age}")), **part(f"line_{age}"))
            for age in rest["ages"]
        }
        return cls(Encoding(**part("encoding")), level, gains, rest["gain_share"])
