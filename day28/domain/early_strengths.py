"""The columns in which a forecast of concrete finds its own batch's early strengths. No site stores them."""

import re
from functools import lru_cache

_EARLY = re.compile(r"compressive_(\d{1,5}(?:\.\d+)?)d_mpa")
_OF_A_POUR = re.compile(r"strength_(\d{1,5}(?:\.\d+)?)d_mpa")


def early_column(age_days: float) -> str:
    return f"compressive_{age_days:g}d_mpa"


@lru_cache(maxsize=4096)
def early_age(name: str) -> float:
    """The age in an `early_column`, and zero for any other."""
    return float(match[1]) if (match := _EARLY.fullmatch(name)) else 0.0


@lru_cache(maxsize=4096)
def result_age(name: str) -> float:
    """The age in a pour's column such as `strength_7d_mpa`, or in an `early_column`; zero for any other."""
    return float(match[1]) if (match := _OF_A_POUR.fullmatch(name)) else early_age(name)
