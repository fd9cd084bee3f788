"""The columns in which a forecast of concrete finds its own batch's early strengths. No site stores them."""

import re
from functools import lru_cache

_BEFORE_DAY_28 = re.compile(r"compressive_((?:1?\d|2[0-7])(?:\.\d+)?)d_mpa")


def early_column(age_days: float) -> str:
    return f"compressive_{age_days:g}d_mpa"


@lru_cache(maxsize=4096)
def early_age(name: str) -> float:
    """The age in an `early_column`, and zero for any other."""
    return float(match[1]) if (match := _BEFORE_DAY_28.fullmatch(name)) else 0.0
