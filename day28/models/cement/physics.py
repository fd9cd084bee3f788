"""What holds for cements in general, in round figures. It stands in where a plant's history says nothing.

Strength grows as in EN 1992-1-1, 3.1.2: at `t` days a cement has exp(s (1 - √(28/t))) of its 28-day strength.
The same law carries classes and priors from 28 days to the age of another target.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from day28.domain.standards.designations import recognise
from day28.domain.targets import Target

# Classes, and the figures in MPa below, are for the age at which the law is one.
_CLASS_AGE_DAYS = 28
_TYPICAL_MPA = 50.0
BETWEEN_PLANTS_SD_MPA = 3.0
# The coefficient s: of most cements, of R classes, and of those rich in slag or pozzolan.
USUAL_HARDENING, _RAPID_HARDENING, _SLOW_HARDENING = 0.28, 0.24, 0.42
_HARDENING_SD, _TEST_SD = 0.085, 0.05
_SLOW_FAMILY = re.compile(r"CEM (III|IV|V)|P\.[SPF]")
# A class says where a cement lies: this far above its number, and seldom lower than the least.
_ABOVE_CLASS_MPA, _MIN_USUAL_MPA = 9.0, 41.0
_BARE_CLASS = re.compile(r"(?<![\d.,])([3-6])2[.,]5(?!\d)")
# Masonry cements (EN 413-1, GB/T 3183) and very low heat ones (EN 14216) have classes under 32.5.
_LOW_CLASS = re.compile(
    r"(?<![A-Z])MC[\s_-]*(?P<five>5)(?![\d.,])|(?<![\d.,])(?P<tens>[12])2[.,]5(?!\d)(?!\s*(%|KG))"
    r"|(?<![A-Z])(MC|VLH\D{0,10})[\s_-]*(?P<unpointed>[12])25(?!\d)"
)
_MC_5_MPA = 10.0
# ASTM C91's least 28-day strengths by type. Its cements usually have about 1.5 times as much.
_MASONRY = re.compile(r"MASONRY|MORTAR CEMENT|(?<![A-Z\d])C\W?(91|1329)(?!\d)")
_MASONRY_TYPE = re.compile(r"(?<![A-Z])(?P<said>TYPE\W*)?(?P<type>[NSM])(?![A-Z])")
_MASONRY_MPA, _MASONRY_MARGIN = {"N": 6.2, "S": 14.5, "M": 20.0}, 1.5
# ASTM's other figures are minimums far below what cements reach, and no classes.
_ASTM_MPA, _ANY_CEMENT_MPA = 44.0, 46.0
# Standard deviations of the logarithm of 28-day strength: between cements of one class, and between all.
_CLASS_SD, _ANY_CEMENT_SD = 0.10, 0.17
# Weak classes are about as wide in MPa as strong ones, up to this SD.
_CLASS_SD_MPA, _WIDEST_CLASS_SD = 4.1, 0.3
# Flexural strength is about 0.62 times the compressive strength to the power 2/3.
_FLEXURAL_FACTOR, _FLEXURAL_POWER = 0.62, 2 / 3

# The share of 28-day strength that one more unit of an input gains or loses.
_SLOPES = {
    "blaine_m2_kg": 0.001,
    "clinker_pct": 0.008,
    "so3_pct": 0.04,
    "limestone_pct": -0.009,
    "loi_pct": -0.02,
    "insoluble_residue_pct": -0.007,
}
_RESIDUE_SLOPE = -0.005


class Grade(NamedTuple):
    """What a product's name says: its usual 28-day strength, if any, and its coefficient of hardening."""

    usual_mpa: float | None
    hardening: float

    def prior(self, plant_mpa: float, target: Target) -> tuple[float, float]:
        """The mean and SD of the target's logarithm, where other cements reach `plant_mpa` by then."""
        share = _share_of_class_strength(target, self.hardening)
        if self.usual_mpa:
            mean = self.usual_mpa * share
            sd = np.clip(_CLASS_SD_MPA / self.usual_mpa, _CLASS_SD, _WIDEST_CLASS_SD)
        else:
            mean, sd = (plant_mpa + _ANY_CEMENT_MPA * share) / 2, _ANY_CEMENT_SD
        return np.log(mean), np.hypot(sd, _HARDENING_SD * _age_term(target.age_days))

    def typical_mpa(self, target: Target) -> float:
        """What a cement of a middle class has at the target's age, if it hardens as this one does."""
        return _TYPICAL_MPA * _share_of_class_strength(target, self.hardening)


@lru_cache(maxsize=1024)
def grade_of(product: str | None) -> Grade:
    found = recognise(product or "")
    if found is None or found.standard.kind != "cement":
        name = unicodedata.normalize("NFKC", product or "").upper()
        return Grade(_named_mpa(name), _SLOW_HARDENING if "VLH" in name else USUAL_HARDENING)
    if found.standard.name.startswith("ASTM"):
        return Grade(_ASTM_MPA, USUAL_HARDENING)
    if found.early == "L" or _SLOW_FAMILY.match(found.family):
        return Grade(_usual_mpa(found.strength_mpa), _SLOW_HARDENING)
    return Grade(_usual_mpa(found.strength_mpa), _RAPID_HARDENING if found.early == "R" else USUAL_HARDENING)


def _named_mpa(name: str) -> float | None:
    """From a class in a name that no built-in standard knows."""
    if bare := _BARE_CLASS.search(name):
        return _usual_mpa(int(bare[1]) * 10 + 2.5)
    if low := _LOW_CLASS.search(name):
        tens = low["tens"] or low["unpointed"]
        return int(tens) * 10 + 2.5 + _ABOVE_CLASS_MPA if tens else _MC_5_MPA
    is_masonry, typed = _MASONRY.search(name), _MASONRY_TYPE.search(name)
    if typed and (is_masonry or typed["said"]):
        return _MASONRY_MARGIN * _MASONRY_MPA[typed["type"]]
    return _MASONRY_MARGIN * _MASONRY_MPA["S"] if is_masonry else None


def _usual_mpa(strength_class: float) -> float:
    return max(strength_class + _ABOVE_CLASS_MPA, _MIN_USUAL_MPA)


def between_plants_sd(target: Target) -> float:
    """The SD in MPa between plants at the same inputs. At other ages than 28 days, hardening adds to it."""
    from_hardening = _TYPICAL_MPA * _HARDENING_SD * _age_term(target.age_days)
    return float(_share_of_class_strength(target) * np.hypot(BETWEEN_PLANTS_SD_MPA, from_hardening))


def share_reached(ages: np.ndarray, target: Target, hardening: float = USUAL_HARDENING) -> np.ndarray:
    """The share of its strength at the target's age that a cement has at each age in days."""
    return np.exp(-hardening * (_age_term(ages) - _age_term(target.age_days)))


def share_sd(ages: np.ndarray, target: Target) -> np.ndarray:
    """How far the logarithm of that share differs between cements."""
    return np.hypot(_HARDENING_SD * (_age_term(ages) - _age_term(target.age_days)), _TEST_SD)


def _share_of_class_strength(target: Target, hardening: float = USUAL_HARDENING) -> float:
    return float(np.exp(-hardening * _age_term(target.age_days)))


def _age_term(ages: np.ndarray | int) -> np.ndarray:
    return np.sqrt(_CLASS_AGE_DAYS / ages) - 1


def flexural_law(flexural: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each kind of test, the factor and the power that give its result from the compressive strength."""
    return np.where(flexural, _FLEXURAL_FACTOR, 1), np.where(flexural, _FLEXURAL_POWER, 1)


def slope_of(name: str) -> float:
    """Zero for an input that has no general effect."""
    return _RESIDUE_SLOPE if name.startswith("residue_") else _SLOPES.get(name, 0.0)
